"""Put a bake on an object, and take it off again."""

from typing import Any

import bpy

from . import actions
from .provenance import active_action, current_bake, recall
from .stage import PLAIN_PLAYBACK
from .values import set_values


def install(rig: Any, action: Any) -> list[str]:
    """Make the action the one that the scene plays."""
    warnings = []
    data = rig.animation_data or rig.animation_data_create()
    data.use_tweak_mode = False
    if data.action and data.action.users == 1 and not data.action.library and not recall(data.action):
        data.action.use_fake_user = True  # or saving would discard it once the bake is deleted
    for track in data.nla_tracks:
        if track.is_solo:
            track.is_solo = False
            warnings.append(f"The NLA track '{track.name}' is no longer solo, as that would hide the bake.")
    for name, value in PLAIN_PLAYBACK.items():
        if getattr(data, name) != value:
            setattr(data, name, value)
            warnings.append(
                f"The {name.replace('_', ' ')} of '{rig.name}' was set to {value}, so the bake plays in full."
            )
    if rig.type == "ARMATURE" and rig.data.pose_position == "REST":
        warnings.append("The armature shows its Rest Position. Switch it to Pose Position to see the bake.")
    actions.assign(rig, action)
    bpy.context.view_layer.update()
    return warnings


def lift(subject: Any) -> None:
    """Stop playing a bake, and put back the values that its keys covered."""
    if provenance := recall(current_bake(subject)):
        subject.animation_data.use_tweak_mode = False
        subject.animation_data.action = None
        set_values(subject, provenance.covered)


def unbake(subject: Any) -> None:
    """Give the object back the action and the values that it had before it was baked."""
    if provenance := recall(active_action(subject)):
        actions.assign(subject, provenance.origin.cycle)
        set_values(subject, provenance.covered)
