"""Read and measure one armature, walking or standing."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...errors import CycleError
from ...physics.maths import Array
from ...runtime.background import aside
from ...runtime.digest import remembered
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.actions import Address
from ..blender.provenance import current_bake, recall
from ..blender.sample import Samples, read_rig
from ..blender.skeleton import Skeleton
from ..blender.skin import Skin
from ..blender.stage import Stage
from ..recognise.choices import stored_choices
from ..recognise.humanoid import recognise
from .measure import Measured, measure

MOST_FRAMES = 100_000
MOST_POSES = 400_000  # bones times samples held at once, which is 100 MB
FEWEST_SAMPLES = 48  # hand-keyed curves are read between frames to get this many
DENSE_KEYS = 12  # evenly spaced, this many keys are a recording, and are read where they lie


@dataclass(frozen=True)
class Reading:
    skeleton: Skeleton
    samples: Samples
    measured: Measured
    frames: Array  # of the samples
    bones: Mapping[str, str]  # by role
    warnings: tuple[str, ...]


def uncover(stage: Stage) -> dict[Address, float]:
    """Put back the values that an earlier bake's keys hide, so that baking twice gives the same keys."""
    provenance = recall(current_bake(stage.rig))
    stage.play(None)
    covered = provenance.loan.values if provenance else {}
    for (path, index), value in covered.items():
        stage.set(path, index, value)
    return covered


def sample_times(rig: Any, action: Any, frames: tuple[float, float] | None) -> tuple[Array, list[str]]:
    """Evenly spaced frames that cover the range, or the action's own."""
    curves = actions.curves_of(rig, action)
    if not actions.count_bone_curves(rig, curves):
        raise CycleError(
            f"The action '{action.name}' animates no bone of '{rig.name}'. If it was made for another armature, "
            "pick that one under Surefoot > Source."
        )
    first, last = frames or _keyed_range(action, curves)
    if last - first > MOST_FRAMES:
        raise CycleError(
            f"The cycle has {last - first:,.0f} frames; Surefoot reads up to {MOST_FRAMES:,}. Give a shorter range."
        )
    if last <= first:
        raise CycleError(f"The action '{action.name}' holds a single pose. Pick a walk under Surefoot > Cycle.")
    densest = max((curve.keyframe_points for curve in curves), key=len)
    keys = np.empty(2 * len(densest), np.float32)
    densest.foreach_get("co", keys)
    gaps = np.diff(keys[::2][(keys[::2] > first - 0.01) & (keys[::2] < last + 0.01)])
    recorded = len(gaps) >= DENSE_KEYS and np.ptp(gaps) < 0.02 * gaps.mean() and gaps.sum() > last - first - 0.02
    steps = len(gaps) if recorded else max(round(last - first), 1)
    if not recorded:
        steps *= math.ceil(FEWEST_SAMPLES / steps)
    times = np.linspace(first, last, steps + 1)
    most = max(MOST_POSES // len(rig.data.bones), 2 * FEWEST_SAMPLES)
    if len(times) <= most:
        return times, []
    return times[:most], [f"Only frames {first:g} to {times[most - 1]:.0f} were searched for a cycle."]


def _keyed_range(action: Any, curves: list[Any]) -> tuple[float, float]:
    if action.use_frame_range:
        return action.frame_start, action.frame_end
    ranges = np.array([curve.range() for curve in curves if not curve.is_empty] or [(0.0, 0.0)])
    return float(ranges.min()), float(ranges.max())


def read(stage: Stage, frames: Array, bones: Mapping[str, str], stature: float | None) -> Steps[Reading]:
    """The rig in whatever the stage is playing."""
    chosen, units = {**stored_choices(stage.rig), **bones}, bpy.context.scene.unit_settings
    unit_length = 1.0 if units.system == "NONE" else units.scale_length
    skeleton, skin, samples = yield from read_rig(stage, frames)
    origin = samples.objects[0, :3, 3]
    measured, found, warnings = yield from aside(
        remembered, _sized_up, skeleton, skin, chosen, unit_length, stature, origin
    )
    return Reading(skeleton, samples, measured, frames, found, warnings)


def _sized_up(
    skeleton: Skeleton, skin: Skin, chosen: dict[str, str], unit_length: float, stature: float | None, origin: Array
) -> tuple[Measured, Mapping[str, str], tuple[str, ...]]:
    bone_map, warnings = recognise(skeleton, chosen)
    measured = measure(skeleton, bone_map.bones, skin, unit_length=unit_length, stature=stature, origin=origin)
    return measured, bone_map.bones, (*warnings, *measured.warnings)
