"""The user's own constraints, such as a look-at, that work over any animation. A bake keys underneath them."""

from collections.abc import Collection
from typing import Any

from .wiring import TRACKING, live_constraints


def _outside(rig: Any, constraint: Any) -> set[Any]:
    """Its targets that do not travel with the rig."""

    def carried(subject: Any) -> bool:
        return subject == rig or (subject.parent is not None and carried(subject.parent))

    holders = [constraint, *getattr(constraint, "targets", ())]
    return {target for each in holders if (target := getattr(each, "target", None)) and not carried(target)}


def looks_outside(rig: Any) -> bool:
    return any(_outside(rig, each) for bone in rig.pose.bones for each in bone.constraints)


def find_overlays(rig: Any, walking: Collection[str]) -> list[tuple[str, Any]]:
    """Each with its bone's name. `walking` are the bones that the hips and the legs depend on.

    Where other objects drive the legs too, they are the rig's controls: only an aim at something else is the user's.
    """
    found = [(bone.name, each) for bone in rig.pose.bones for each in bone.constraints if _outside(rig, each)]
    driving = [each for name in walking for each in live_constraints(rig.pose.bones[name])]
    controls = {target for each in driving for target in _outside(rig, each)}
    return [
        (name, each)
        for name, each in found
        if each.enabled and name not in walking
        if not controls or (each.type in TRACKING and not _outside(rig, each) & controls)
    ]
