"""Read a rig as a character, walking or standing. The scene is left as found."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import arguments as check
from ..mannequin import Proportions, WalkStyle
from ..mannequin.walk import walk_skeleton
from ..physics.motion.cycle import find_cycle
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.blender.provenance import Origin
from ..retarget.measure.measure import measure
from ..retarget.measure.parts import Loop
from ..retarget.measure.walks import BUILT_IN_WALK, Walk, read_other_walk
from ..runtime.background import aside, drained
from ..runtime.digest import remembered
from ..runtime.progress import Steps

BUILT_IN_FRAMES = 64


def _built_in_walk() -> Walk:
    proportions, style, frames = Proportions(), WalkStyle(), np.arange(BUILT_IN_FRAMES + 1.0)
    roles = {bone.role: name for name, bone in proportions.bones.items() if bone.role}
    measured = measure(walk_skeleton(proportions, style, frames / BUILT_IN_FRAMES), roles)
    interval = style.period / BUILT_IN_FRAMES
    return Walk(measured, Loop(interval, find_cycle(measured.body, measured.clip(interval))), frames)


def read_walking_steps(
    rig: Any, origin: Origin, source_bones: Mapping[str, str] | None = None, **keywords: Any
) -> Steps[RiggedCharacter]:
    walk = None
    if origin.source == BUILT_IN_WALK:
        walk = yield from aside(remembered, _built_in_walk)
    elif origin.source is not None:
        walk = yield from read_other_walk(origin, source_bones or {})
    return (yield from read_character_steps(rig, origin, walk, **keywords))


def read_standing_steps(rig: Any, stature: float | None, bones: Mapping[str, str] | None) -> Steps[RiggedCharacter]:
    check.require_armature(rig)
    stature = check.optional("stature", stature, 0.1, 20, "metres")
    return read_character_steps(rig, Origin(), stature=stature, bones=check.bone_choices("bones", bones))


read_standing = drained(read_standing_steps)
