"""What a baked action remembers, so that the next bake reads the cycle again and not this bake."""

import json
from dataclasses import dataclass, field
from typing import Any

from ...errors import SettingError
from . import actions
from .actions import Address

KEY = "surefoot"
VERSION = 1


@dataclass(frozen=True)
class Origin:
    """Where a motion comes from. The fields are the arguments of `api.walk` of the same names."""

    cycle: Any = None
    frames: tuple[float, float] | None = None
    source: Any = None  # an armature object, or the name of a built-in walk
    source_fps: float | None = None


@dataclass(frozen=True)
class Provenance:
    origin: Origin = Origin()
    covered: dict[Address, float] = field(default_factory=dict)  # the rig's values before the bake's keys hid them


def remember(action: Any, provenance: Provenance) -> None:
    origin = provenance.origin
    record = {
        "version": VERSION,
        "covered": json.dumps([[*address, value] for address, value in provenance.covered.items()]),
        **{name: value for name, value in vars(origin).items() if value is not None},
    }
    action[KEY] = record


def recall(action: Any) -> Provenance | None:
    """None if the action is not a bake."""
    record = action.get(KEY) if action else None
    if not hasattr(record, "get") or record is None:
        return None
    try:
        if record["version"] > VERSION:
            raise SettingError(f"'{action.name}' was baked by a newer Surefoot. Update it, or assign the cycle again.")
        covered = {(str(path), int(index)): float(value) for path, index, value in json.loads(record["covered"])}
        frames = (float(record["frames"][0]), float(record["frames"][1])) if "frames" in record else None
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise SettingError(
            f"The '{KEY}' property of the action '{action.name}' is damaged. Assign the cycle to the rig again."
        ) from error
    return Provenance(Origin(record.get("cycle"), frames, record.get("source"), record.get("source_fps")), covered)


def active_action(rig: Any) -> Any:
    return rig.animation_data.action if rig.animation_data else None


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
