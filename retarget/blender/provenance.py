"""What a baked action remembers: the cycle, which the next bake reads again, and what it borrowed."""

import json
from dataclasses import dataclass, field
from typing import Any

from ...errors import SettingError
from . import actions
from .actions import Address

KEY = "surefoot"
VERSION = 2


@dataclass(frozen=True)
class Origin:
    """Where a motion comes from. The fields are the arguments of `api.walk` of the same names."""

    cycle: Any = None
    frames: tuple[float, float] | None = None
    source: Any = None  # an armature object, or the name of a built-in walk
    source_fps: float | None = None


@dataclass(frozen=True)
class Loan:
    """What an object had when a bake was last put on it."""

    action: Any = None
    slot: int | None = None  # the handle of that action's slot: 0 for none, and None if it is not known
    settings: dict[str, Any] = field(default_factory=dict)  # of its animation data
    solo: str = ""  # the name of an NLA track
    had_data: bool = True  # whether it had animation data at all
    values: dict[Address, float] = field(default_factory=dict)  # of all that the bake keys
    shielded: bool = False  # whether the action has a fake user only for as long as the loan lasts


@dataclass(frozen=True)
class Provenance:
    origin: Origin = Origin()
    loan: Loan = Loan()
    rig: Any = None  # for a prop's bake, the character whose take moves it


def remember(action: Any, provenance: Provenance) -> None:
    loan = provenance.loan
    plain = {"slot": loan.slot, "settings": loan.settings, "solo": loan.solo, "had_data": loan.had_data}
    plain["shielded"] = loan.shielded
    blocks = vars(provenance.origin) | {"replaced": loan.action, "rig": provenance.rig}
    action[KEY] = {
        "version": VERSION,
        "loan": json.dumps(plain),
        "covered": json.dumps([[*address, value] for address, value in loan.values.items()]),
        **{name: value for name, value in blocks.items() if value is not None},
    }


def recall(action: Any) -> Provenance | None:
    """None if the action is not a bake."""
    record = action.get(KEY) if action else None
    if not hasattr(record, "get") or record is None:
        return None
    try:
        if record["version"] > VERSION:
            raise SettingError(f"'{action.name}' was baked by a newer Surefoot. Update it, or assign the cycle again.")
        values = {(str(path), int(index)): float(value) for path, index, value in json.loads(record["covered"])}
        frames = (float(record["frames"][0]), float(record["frames"][1])) if "frames" in record else None
        origin = Origin(record.get("cycle"), frames, record.get("source"), record.get("source_fps"))
        if record["version"] == 1:
            loan = Loan(_replaced_in_version_1(action, origin), values=values)
        else:
            loan = Loan(record.get("replaced"), **json.loads(record["loan"]), values=values)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise SettingError(
            f"The '{KEY}' property of the action '{action.name}' is damaged. Assign the cycle to the rig again."
        ) from error
    return Provenance(origin, loan, record.get("rig"))


def _replaced_in_version_1(action: Any, origin: Origin) -> Any:
    if (take := action.get("surefoot_take")) is not None:
        return take.get("source")
    return origin.cycle if origin.source is None else None


def active_action(rig: Any) -> Any:
    return rig.animation_data.action if rig.animation_data else None


def remembered_slot(rig: Any) -> str:
    """The identifier of the slot that the rig played before any bake."""
    if not actions.has_slots() or not rig.animation_data:
        return ""
    provenance = recall(current_bake(rig))
    loan = provenance.loan if provenance else Loan()
    slots = [slot for slot in loan.action.slots if slot.handle == loan.slot] if loan.action else []
    if provenance and slots and provenance.origin.cycle == loan.action:
        return str(slots[0].identifier)
    return str(rig.animation_data.last_slot_identifier)


def current_bake(rig: Any) -> Any:
    """The bake that the rig plays: its active action or, if that holds no motion, the top one in the NLA."""
    action = active_action(rig)
    if action and (KEY in action or actions.curves_of(rig, action)):
        return action if KEY in action else None
    tracks = [track for track in rig.animation_data.nla_tracks if not track.mute] if rig.animation_data else []
    played = [strip.action for track in tracks for strip in track.strips if strip.action and not strip.mute]
    return next((action for action in reversed(played) if KEY in action), None)


def walk_of(rig: Any) -> Origin:
    """The cycle that a walk would use now. A bake with no cycle remembers it, so that a later walk still finds it."""
    if provenance := recall(current_bake(rig)):
        return provenance.origin
    action = active_action(rig)
    return Origin(action if action and actions.curves_of(rig, action) else None)
