"""The actions of a file that an armature could walk with, found without reading their motion."""

from typing import Any

from ...host import bpy
from ..blender import actions
from ..blender.provenance import KEY, active_action
from .walk_names import named_as_plain_walk, named_as_walks

LEAST_FIT = 0.7  # the share of an action's bone curves that are this rig's, if it was made for this rig


def playing(rig: Any, active: bool = True) -> Any:
    """The active action, unless it only holds the keys of a setting; or else the NLA's, if that has just one."""
    action = active_action(rig)
    if active and action and (actions.curves_of(rig, action) or not actions.setting_curves(rig)):
        return action
    layered = {strip.action for strip in actions.strips_of(rig)}
    return layered.pop() if len(layered) == 1 else None


def spare_actions(rig: Any) -> list[Any]:
    """Those that were made for this rig, with the likeliest walks first."""
    free = _not_taken(rig)
    return [free[name] for name in dict.fromkeys([*named_as_walks(free), *free]) if _fits(rig, free[name])]


def spare_walk(rig: Any) -> Any:
    """The first of those, if it is named as a plain walk."""
    free = _not_taken(rig)
    walks = (free[name] for name in named_as_walks(free) if named_as_plain_walk(name))
    return next((action for action in walks if _fits(rig, action)), None)


def _played(rig: Any) -> set[Any]:
    return {active_action(rig), *(strip.action for strip in actions.strips_of(rig))}


def _not_taken(rig: Any) -> dict[str, Any]:
    """By name. Another armature's action may name the same bones, and yet suppose another rest pose."""
    others = [each for each in bpy.data.objects if each.type == "ARMATURE" and each.data != rig.data]
    taken = set().union(*map(_played, others))
    bakes = [action[KEY] for action in taken if action and hasattr(action.get(KEY), "get")]
    taken = (taken | {bake.get("cycle") for bake in bakes}) - _played(rig)
    taken |= {action for action in bpy.data.actions if actions.UNDERLAY in action}
    return {action.name: action for action in bpy.data.actions if KEY not in action and action not in taken}


def _fits(rig: Any, action: Any) -> bool:
    curves = [curve for curve in actions.curves_of(rig, action) if actions.owner_path(curve.data_path)]
    return actions.count_bone_curves(rig, curves) > LEAST_FIT * len(curves)
