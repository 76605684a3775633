"""A bake borrows an object: its action, its playback settings and its keyed values. It gives all of them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ...host import bpy
from . import actions
from .provenance import Loan, Provenance, active_action, recall, remember
from .relays import add_relays, remove_relays
from .stage import PLAIN_PLAYBACK
from .underlay import add_underlay, needs_underlay, remove_underlay, underlaid
from .values import get_values, set_values


def _borrowed() -> tuple[str, ...]:
    return (*PLAIN_PLAYBACK, "use_nla", *["last_slot_identifier"] * actions.has_slots())


def lend(subject: Any, action: Any) -> list[str]:
    """Make a bake the action that the object plays, and note in it what the object had. Gives any warnings."""
    give_back(subject)
    unwire(subject)
    had_data, data = subject.animation_data is not None, subject.animation_data or subject.animation_data_create()
    data.use_tweak_mode = False
    keyed = [(each.data_path, each.array_index) for each in actions.curves_of(subject, action)]
    add_relays(subject, set(keyed))
    loan = Loan(
        data.action,
        (data.action_slot.handle if data.action_slot else 0) if actions.has_slots() else None,
        {name: getattr(data, name) for name in _borrowed()},
        next((track.name for track in data.nla_tracks if track.is_solo), ""),
        had_data,
        get_values(subject, keyed),
        bool(data.action and not data.action.use_fake_user and not data.action.library),
    )
    remember(action, replace(recall(action) or Provenance(), loan=loan))
    if underlay := needs_underlay(subject, loan.values):
        data.use_nla |= all(track.mute for track in data.nla_tracks)
        add_underlay(subject, loan.values)
    _put(subject, action)
    warnings = [
        f"The {name.replace('_', ' ')} of '{subject.name}' is {value} while the bake plays, so that it plays in full."
        for name, value in PLAIN_PLAYBACK.items()
        if loan.settings[name] != value
    ]
    if underlay and not data.use_nla:
        warnings.append(f"The NLA of '{subject.name}' is off. Drop the take before you assign another action.")
    if loan.solo:
        warnings.append(f"The NLA track '{loan.solo}' is not solo while the bake plays, as that would hide it.")
    if subject.type == "ARMATURE" and subject.data.pose_position == "REST":
        warnings.append("The armature shows its Rest Position. Switch it to Pose Position to see the bake.")
    return warnings


def _put(subject: Any, action: Any) -> None:
    data = subject.animation_data or subject.animation_data_create()
    for track in [track for track in data.nla_tracks if track.is_solo]:
        track.is_solo = False
    for name, value in PLAIN_PLAYBACK.items():
        setattr(data, name, value)
    if (loan := (recall(action) or Provenance()).loan).shielded and loan.action:
        loan.action.use_fake_user = True  # or saving would discard it, if the bake were deleted by hand
    actions.assign(subject, action)
    bpy.context.view_layer.update()


def unwire(subject: Any) -> None:
    """Remove what lets the user's own actions play while a bake is on loan."""
    remove_underlay(subject)
    remove_relays(subject)


def give_back(subject: Any, action: Any = None) -> None:
    """End the loan of a bake; by default, of the active action if that is one. The caller updates the scene."""
    action = action or active_action(subject)
    if (provenance := recall(action)) is None:
        return
    loan, data = provenance.loan, subject.animation_data
    data.use_tweak_mode = False
    if data.action not in (None, action, loan.action) and data.action.users == 1:
        data.action.use_fake_user = True  # Blender made it for keys that the user set meanwhile
    data.action = None
    unwire(subject)
    for name, value in loan.settings.items():
        if name in _borrowed():
            setattr(data, name, value)
    actions.assign(subject, loan.action, loan.slot)
    if loan.shielded and loan.action:
        loan.action.use_fake_user = False
    if track := data.nla_tracks.get(loan.solo):
        track.is_solo = True
    set_values(subject, loan.values)
    if not (loan.had_data or data.drivers or data.nla_tracks):
        subject.animation_data_clear()


@contextmanager
def unbaked(subject: Any) -> Iterator[None]:
    """The object as the user made it, for a while."""
    if (provenance := recall(baked := active_action(subject))) is None:
        yield
        return
    values = get_values(subject, provenance.loan.values)
    wired = bool(underlaid(subject))
    give_back(subject)
    try:
        yield
    finally:
        if wired:
            lend(subject, baked)
        _put(subject, baked)
        set_values(subject, values)
