"""Read and measure one armature, walking or standing."""

import math
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...errors import CycleError
from ...host import bpy
from ...physics.maths import Array
from ...physics.motion.clips import Hints
from ...runtime.aside import aside
from ...runtime.digest import remembered
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.actions import Address
from ..blender.blocking import closing_frame, splined
from ..blender.lending import unbaked
from ..blender.provenance import active_action, current_bake, recall
from ..blender.sample import Samples, read_rig
from ..blender.skeleton import Skeleton
from ..blender.skin import Skin
from ..blender.stage import Stage
from ..blender.wiring import control_objects
from ..recognise.choices import stored_choices
from ..recognise.humanoid import recognise
from .measure import Measured, measure
from .walk_names import named_as_run, named_as_walk

MOST_FRAMES = 100_000
MOST_POSES = 400_000  # bones times samples held at once, which is 100 MB
FEWEST_SAMPLES = 48  # hand-keyed curves are read between frames to get this many
SAME_FRAME = 0.01
ALL_KEYS = 0.9  # of the keyed range: a range this long leaves out nothing that would complete a cycle
DENSE_KEYS = 12  # evenly spaced, this many keys are a recording, and are read where they lie

BLOCKED = "The cycle is blocked out as held poses. It is read as smooth motion through them, on the same frames."


@dataclass(frozen=True)
class Reading:
    skeleton: Skeleton
    samples: Samples
    measured: Measured
    frames: Array  # of the samples
    bones: Mapping[str, str]  # by role
    warnings: tuple[str, ...]
    hints: Hints = Hints()
    on_every_frame: bool = False  # whether the action has a key on each, as a recording has that was not retimed


def uncover(stage: Stage) -> dict[Address, float]:
    """Put back the values that an earlier bake's keys hide, so that baking twice gives the same keys."""
    provenance = recall(current_bake(stage.rig))
    stage.play(None)
    covered = provenance.loan.values if provenance else {}
    for control in filter(active_action, control_objects(stage.rig)):
        stage.meanwhile(("unbaked", control), partial(unbaked, control))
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
    gaps = _recorded_gaps(curves, first, last)
    recorded = len(gaps) > 0
    steps = len(gaps) if recorded else max(round(last - first), 1)
    if not recorded:
        steps *= math.ceil(FEWEST_SAMPLES / steps)
    times = np.linspace(first, last, steps + 1)
    most = max(MOST_POSES // len(rig.data.bones), 2 * FEWEST_SAMPLES)
    if len(times) <= most:
        return times, []
    return times[:most], [f"Only frames {first:g} to {times[most - 1]:.0f} were searched for a cycle."]


def _recorded_gaps(curves: list[Any], first: float, last: float) -> Array:
    """The frames between the keys, if those are many, evenly spaced, and cover the range. Otherwise empty."""
    densest = max((curve.keyframe_points for curve in curves), key=len)
    keys = np.empty(2 * len(densest), np.float32)
    densest.foreach_get("co", keys)
    gaps = np.diff(keys[::2][(keys[::2] > first - SAME_FRAME) & (keys[::2] < last + SAME_FRAME)])
    even = len(gaps) >= DENSE_KEYS and np.ptp(gaps) < 0.02 * gaps.mean()
    return gaps if even and gaps.sum() > last - first - 2 * SAME_FRAME else gaps[:0]


def _keyed_range(action: Any, curves: list[Any]) -> tuple[float, float]:
    if action.use_frame_range:
        return action.frame_start, action.frame_end
    ranges = np.array([_played_range(curve) for curve in curves if not curve.is_empty] or [(0.0, 0.0)])
    return float(ranges.min()), max(float(ranges.max()), closing_frame(curves) or -math.inf)


def _played_range(curve: Any) -> tuple[float, float]:
    """A curve that a Cycles modifier mirrors is keyed for only half of its period."""
    first, last = curve.range()
    mirrored = any(each.type == "CYCLES" and each.mode_after == "MIRROR" and not each.mute for each in curve.modifiers)
    return first, last + (last - first) * mirrored


def read(
    stage: Stage, frames: Array, bones: Mapping[str, str], stature: float | None, acted: bool = False
) -> Steps[Reading]:
    """The rig in whatever the stage is playing: a cycle, or a clip that is `acted` out in the scene."""
    chosen, units = {**stored_choices(stage.rig), **bones}, bpy.context.scene.unit_settings
    unit_length = 1.0 if units.system == "NONE" else units.scale_length
    keying = _keying(stage.rig, frames)
    with nullcontext(False) if acted else splined(stage) as blocked:
        skeleton, skin, samples = yield from read_rig(stage, frames, not acted)
    origin = samples.objects[0, :3, 3]
    size_up = _sized_up if acted else partial(remembered, _sized_up)  # a clip is too large to keep
    measured, found, warnings = yield from aside(size_up, skeleton, skin, chosen, unit_length, stature, origin, acted)
    return Reading(skeleton, samples, measured, frames, found, (*warnings, *[BLOCKED] * blocked), *keying)


def _keying(rig: Any, frames: Array) -> tuple[Hints, bool]:
    """What the action that is playing says of itself, and whether it has a key on each of these frames."""
    action = active_action(rig)
    if not (curves := actions.curves_of(rig, action) if action else []):
        return Hints(), False
    first, last = _keyed_range(action, curves)
    whole = bool(frames[-1] - frames[0] >= ALL_KEYS * (last - first))
    gaps = _recorded_gaps(curves, frames[0], frames[-1])
    on_every_frame = bool(len(gaps) and abs(gaps.mean() - 1) < SAME_FRAME)
    return Hints(named_as_walk(action.name), named_as_run(action.name), whole), on_every_frame


def _sized_up(
    skeleton: Skeleton,
    skin: Skin,
    chosen: dict[str, str],
    unit_length: float,
    stature: float | None,
    origin: Array,
    acted: bool,
) -> tuple[Measured, Mapping[str, str], tuple[str, ...]]:
    bone_map, warnings = recognise(skeleton, chosen)
    measured = measure(
        skeleton, bone_map.bones, skin, unit_length=unit_length, stature=stature, origin=origin, acted=acted
    )
    return measured, bone_map.bones, (*warnings, *measured.warnings)
