"""Which cycle the panel's Bake would walk with, found without reading it."""

from typing import Any

from ..errors import SurefootError
from ..retarget import actions
from ..retarget.provenance import active_action, current_bake, recall

BUILT_IN = "Built-in Walk"


def is_unanimated(rig: Any) -> bool:
    """Whether nothing could give it a cycle, so that it walks with the built-in one."""
    if rig.surefoot.cycle or rig.surefoot.source:
        return False
    if provenance := recall(current_bake(rig)):
        return provenance.origin.cycle is None
    action = active_action(rig)
    return not (action and actions.curves_of(rig, action)) and not actions.strips_of(rig)


def cycle_name(rig: Any) -> str:
    """Empty if there is a choice to make."""
    try:
        if is_unanimated(rig):
            return BUILT_IN
        owner = rig.surefoot.source or rig
        action = rig.surefoot.cycle or current_bake(owner) or active_action(owner)
        if provenance := recall(action):
            action = provenance.origin.cycle
    except SurefootError:
        return ""
    return str(action.name) if action else ""
