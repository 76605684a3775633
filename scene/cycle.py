"""Which cycle the panel's Bake would walk with, found without reading it."""

from typing import Any

import bpy

from ..errors import SurefootError
from ..retarget.blender import actions
from ..retarget.blender.provenance import KEY, active_action, current_bake, recall
from ..retarget.measure.spare_actions import playing, spare_walk
from ..retarget.measure.walk_names import named_as_run, named_as_walks

BUILT_IN = "Built-in Walk"


def is_unanimated(rig: Any) -> bool:
    """Whether nothing could give it a cycle, so that it walks with the built-in one."""
    if rig.surefoot.cycle or rig.surefoot.source:
        return False
    if provenance := recall(current_bake(rig)):
        return provenance.origin.cycle is None
    action = active_action(rig)
    return not (action and actions.curves_of(rig, action)) and not actions.strips_of(rig) and not spare_walk(rig)


def cycle_name(rig: Any) -> str:
    """Empty if there is a choice to make."""
    try:
        if is_unanimated(rig):
            return BUILT_IN
        owner = rig.surefoot.source or rig
        action = rig.surefoot.cycle or current_bake(owner) or playing(owner) or spare_walk(owner)
        if provenance := recall(action):
            action = provenance.origin.cycle
    except SurefootError:
        return ""
    return str(action.name) if action else ""


def cycles_of(rig: Any) -> tuple[list[Any], list[Any]]:
    """The actions that animate its source: those named as walks or runs, the likeliest first, and the others."""
    owner = rig.surefoot.source or rig
    own = {
        action.name: action
        for action in bpy.data.actions
        if KEY not in action and not action.name.startswith(".")
        if actions.count_bone_curves(owner, actions.curves_of(owner, action))
    }
    likely = dict.fromkeys([*named_as_walks(own), *filter(named_as_run, own)])
    return [own[name] for name in likely], [action for name, action in own.items() if name not in likely]


def suggested_cycle(rig: Any) -> Any:
    """Another of the rig's actions that is named as a walk, or None."""
    owner, tried = rig.surefoot.source or rig, cycle_name(rig)
    others = {action.name: action for action in bpy.data.actions if KEY not in action and action.name != tried}
    walks = (others[name] for name in named_as_walks(others))
    return next((walk for walk in walks if actions.count_bone_curves(owner, actions.curves_of(owner, walk))), None)
