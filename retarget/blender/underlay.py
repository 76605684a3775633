"""An NLA track that holds the user's own values of all that a take keys on a control rig.

Blender leaves a value where its last key put it. An old action keys only a few controls, so after a take it would play
with the others wherever the take left them, and with any constraint that the take switched off still off. Under any
action that does not key them, the NLA puts them back. That needs neither the add-on nor scripts.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...host import bpy
from . import actions
from .actions import UNDERLAY, Address
from .provenance import KEY, active_action
from .relays import SWITCH
from .stage import CHANNELS
from .values import get_values, set_values

NAME = "Surefoot Own Pose"


def needs_underlay(rig: Any, keyed: Mapping[Address, float]) -> bool:
    """Whether a take that keys these would spoil the rig, or any of its actions, for use without the take."""
    if not rig.pose:
        return False
    if any(".constraints[" in path and path.endswith(".enabled") or SWITCH in path for path, _ in keyed):
        return True
    constraints = [each for bone in rig.pose.bones for each in bone.constraints]
    own = (action for action in bpy.data.actions if KEY not in action and UNDERLAY not in action)
    return any(each.type == "IK" or getattr(each, "target", None) == rig for each in constraints) and any(
        actions.count_bone_curves(rig, actions.curves_of(rig, action)) for action in own
    )


def add_underlay(rig: Any, values: Mapping[Address, float]) -> None:
    """A new track can only go on top. So this one combines, and adds nothing to what the user's own strips animate."""
    from .keys import write_action  # here, since it needs scipy and this file loads with the add-on

    data = rig.animation_data
    played = {strip.action for strip in actions.strips_of(rig) if KEY not in strip.action}
    theirs = {curve.data_path for action in played for curve in actions.curves_of(rig, action)}
    curves = {
        (path, index): np.array([_neutral(path, index) if path in theirs else value])
        for (path, index), value in values.items()
        if path not in theirs or path.rpartition(".")[2] in CHANNELS
    }
    action = write_action(f".{NAME}", rig, np.ones(1), curves)  # the dot keeps it out of Blender's lists
    action[UNDERLAY] = True
    active, track = data.nla_tracks.active, data.nla_tracks.new()
    strip = track.strips.new(NAME, 1, action)
    if actions.has_slots():
        strip.action_slot = action.slots[0]
    track.name, strip.blend_type, strip.extrapolation = NAME, "COMBINE", "HOLD"
    track.select = strip.select = False
    data.nla_tracks.active, track.lock = active, True


def _neutral(path: str, index: int) -> float:
    return float(path.endswith("scale") or (path.rpartition("_")[2], index) in (("quaternion", 0), ("angle", 2)))


def underlaid(rig: Any) -> dict[Address, float]:
    """The values that it holds."""
    held = [strip.action for track in _tracks(rig) for strip in track.strips if _is_underlay(strip)]
    return {(c.data_path, c.array_index): c.evaluate(1) for action in held for c in actions.curves_of(rig, action)}


def remove_underlay(rig: Any) -> None:
    """The rig keeps the values that it showed."""
    if not (values := underlaid(rig)):
        return
    playing = actions.curves_of(rig, action) if (action := active_action(rig)) else []
    set_values(rig, values | get_values(rig, [(curve.data_path, curve.array_index) for curve in playing]))
    for track in _tracks(rig):
        for strip in [strip for strip in track.strips if _is_underlay(strip)]:
            action = strip.action
            track.strips.remove(strip)
            if not action.users:
                bpy.data.actions.remove(action)
        if not track.strips:
            rig.animation_data.nla_tracks.remove(track)


def _is_underlay(strip: Any) -> bool:
    return bool(strip.action) and UNDERLAY in strip.action


def _tracks(rig: Any) -> list[Any]:
    tracks = rig.animation_data.nla_tracks if rig.animation_data else ()
    return [track for track in tracks if any(map(_is_underlay, track.strips))]
