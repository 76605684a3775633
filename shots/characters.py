"""Read a rig as a character, walking or standing. The scene is left as found."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..mannequin import Proportions, WalkStyle, run
from ..mannequin.walk import skeleton_in, walk_poses
from ..physics.motion.clips import Hints
from ..physics.motion.cycle import find_cycle
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.blender.provenance import Origin
from ..retarget.measure.measure import measure
from ..retarget.measure.parts import Loop
from ..retarget.measure.walks import BUILT_IN_RUN, BUILT_INS, SourceWalk, read_other_walk
from ..runtime.aside import aside
from ..runtime.background import drained
from ..runtime.digest import remembered
from ..runtime.progress import Steps

BUILT_IN_FRAMES = 64


def _built_in(name: str) -> SourceWalk:
    proportions, style, frames = Proportions(), WalkStyle(), np.arange(BUILT_IN_FRAMES + 1.0)
    roles, phase = {bone.role: name for name, bone in proportions.bones.items() if bone.role}, frames / BUILT_IN_FRAMES
    runs = name == BUILT_IN_RUN
    poses = run.run_poses(proportions, phase) if runs else walk_poses(proportions, style, phase)
    measured = measure(skeleton_in(proportions, poses), roles)
    interval = (run.PERIOD if runs else style.period) / BUILT_IN_FRAMES
    cycle = find_cycle(measured.body, measured.clip(interval), Hints(run=runs))
    return SourceWalk(
        measured, Loop(interval, replace(cycle, travel=run.STRIDE * measured.body.leg) if runs else cycle), frames
    )


def read_source_steps(origin: Origin, bones: Mapping[str, str]) -> Steps[SourceWalk]:
    """The cycle of an origin that has a source."""
    if origin.source in BUILT_INS:
        return (yield from aside(remembered, _built_in, origin.source))
    return (yield from read_other_walk(origin, bones))


def read_walking_steps(
    rig: Any, origin: Origin, source_bones: Mapping[str, str] | None = None, **keywords: Any
) -> Steps[RiggedCharacter]:
    walk = None if origin.source is None else (yield from read_source_steps(origin, source_bones or {}))
    return (yield from read_character_steps(rig, origin, walk, **keywords))


def read_standing_steps(rig: Any, stature: float | None, bones: Mapping[str, str] | None) -> Steps[RiggedCharacter]:
    check.require_armature(rig)
    stature = check.optional("stature", stature, 0.1, 20, "metres")
    return read_character_steps(rig, Origin(), stature=stature, bones=check.bone_choices("bones", bones))


read_standing = drained(read_standing_steps)
