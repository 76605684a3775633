"""`api.reduce_keys`: a copy of a take with few Bézier keys, checked against Blender's own evaluation."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.maths import Array
from ..physics.maths.transforms import split
from ..retarget.blender import actions
from ..retarget.blender.clock import scene_range, stretch
from ..retarget.blender.keys import draft, numbered
from ..retarget.blender.sample import ordered_bones, sample_frames
from ..retarget.blender.stage import CHANNELS, staged
from ..retarget.measure.reading import uncover
from ..runtime.aside import aside
from ..runtime.background import drained, pause
from ..runtime.progress import Steps
from . import record
from .hermite import fewest_knots, slopes_of
from .shelf import chosen, play_take

BEZIER, ALIGNED = 2, 3  # Blender's numbers for that interpolation and that kind of handle
FLESH = 0.06  # of the rig's size: how far around each joint the tolerance holds
FIRST_SHARE = 0.4  # of the tolerance for each channel, as errors add up along a limb
MOST_PASSES = 8
SHORT_OF = 0.85  # of the tolerance, at which a further pass aims

Channels = dict[str, dict[int, Array]]  # by data path and index, a value for each frame


@dataclass(frozen=True)
class Reduction:
    action: Any  # a new take, which is playing
    keys_before: int
    keys_after: int
    error: float  # m, the furthest that any joint, or the flesh around it, is from where it was on any frame


def reduce_keys_steps(rig: Any, *, take: Any = None, tolerance: float = 0.01) -> Steps[Reduction]:
    """Copy a take with as few keys as keep it within `tolerance` metres on every frame. See docs/guide/takes.md."""
    action = chosen(rig, take)
    kept, simulated = record.read(rig, action), record.simulated(action)
    tolerance = check.number("tolerance", tolerance, 1e-4, 1, "metres")
    unit = simulated.metres_per_unit if simulated else bpy.context.scene.unit_settings.scale_length
    first, last = scene_range(action)
    frames = np.arange(first, last + 1.0) * stretch()
    with ExitStack() as drafts:
        reduced = drafts.enter_context(draft(action.copy()))
        error = yield from _reduce_rig(rig, reduced, frames, tolerance / unit)
        props = [(prop, drafts.enter_context(draft(baked.copy()))) for prop, baked in kept.props]
        for prop, baked in props:
            channels = yield from _read(prop, baked, frames)
            size = float(np.linalg.norm(np.abs(prop.bound_box).max(axis=0) * prop.matrix_world.to_scale()))
            size = size or 4 * FLESH * max(rig.dimensions)  # an empty is a control, and turns a foot or a hand
            levers = {path: _lever(path, size, _parent_scale(prop)) for path in channels}
            yield from _thin(prop, baked, frames, channels, levers, FIRST_SHARE * tolerance / unit)
    before, after = (sum(len(c.keyframe_points) for c in actions.curves_of(rig, each)) for each in (action, reduced))
    said = f"Reduced from {before:,} keys to {after:,}, within {error * unit * 100:.2f} cm."
    outcome = kept.outcome._replace(details=[*kept.outcome.details, said])
    reduced.name = numbered(f"{action.name} Reduced")
    record.write(reduced, replace(kept, outcome=outcome, props=props), simulated)
    play_take(rig, take=reduced)
    return Reduction(reduced, before, after, error * unit)


reduce_keys = drained(reduce_keys_steps)


def _reduce_rig(rig: Any, action: Any, frames: Array, tolerance: float) -> Steps[float]:
    """Gives the error that is left. Both are in the scene's units."""
    channels = yield from _read(rig, action, frames)
    with staged(rig) as stage:
        uncover(stage)
        names = [bone.name for bone in rig.data.bones if bone.use_deform] or actions.bone_names(rig)
        flesh, levers = _levers(rig, names, channels)

        def points() -> Steps[Array]:
            stage.play(None)
            stage.play(action)
            return (yield from aside(_around, (yield from sample_frames(stage, frames, names)).poses, flesh))

        wanted, share = (yield from points()), FIRST_SHARE
        for passes_left in reversed(range(MOST_PASSES)):
            yield from _thin(rig, action, frames, channels, levers, share * tolerance * bool(passes_left))
            error = float(np.linalg.norm((yield from points()) - wanted, axis=-1).max())
            if error <= tolerance:
                return error
            share *= SHORT_OF * tolerance / error
    raise SettingError(f"'{rig.name}' does not pose the same twice, so no tolerance can be kept. Check its drivers.")


def _around(poses: Array, flesh: float) -> Array:
    """(frames, bones, 7, 3): each joint, and the points at a distance along and against each of its axes."""
    axes = flesh * split(poses.reshape(-1, 4, 4))[0].reshape(*poses.shape[:2], 3, 3).swapaxes(-1, -2)
    points: Array = poses[..., None, :3, 3] + np.concatenate([0 * axes[..., :1, :], axes, -axes], axis=-2)
    return points


def _levers(rig: Any, shown: list[str], channels: Channels) -> tuple[float, dict[str, float]]:
    """The flesh's thickness, and for each path, about how far a change of one in it moves anything."""
    scale, bones = float(np.abs(rig.matrix_world.to_scale()).max()), ordered_bones(rig)
    heads = {bone.name: np.array(bone.head_local) * scale for bone in bones}
    size = float(np.ptp([heads[name] for name in shown], axis=0).max())
    reaches = dict.fromkeys(heads, FLESH * size)
    for bone in reversed(bones):
        if parent := bone.parent:
            through = reaches[bone.name] + float(np.linalg.norm(heads[bone.name] - heads[parent.name]))
            reaches[parent.name] = min(max(reaches[parent.name], through), size)
    # A control has no children to tell what it moves.
    least = {bone.name: 0 if bone.use_deform else 4 * FLESH * size for bone in bones}
    by_path = {actions.bone_path(name): (max(reach, least[name]), scale) for name, reach in reaches.items()}
    whole = size, _parent_scale(rig)
    return FLESH * size, {path: _lever(path, *by_path.get(actions.owner_path(path), whole)) for path in channels}


def _lever(path: str, reach: float, scale: float) -> float:
    return scale if path.endswith("location") else reach * (2 if path.endswith("quaternion") else 1)


def _parent_scale(subject: Any) -> float:
    return float(np.abs((subject.matrix_world @ subject.matrix_basis.inverted_safe()).to_scale()).max())


def _read(owner: Any, action: Any, frames: Array) -> Steps[Channels]:
    """The transforms that move. Other curves may be switches, which must not be smoothed."""
    channels: Channels = defaultdict(dict)
    for curve in actions.each_curve(owner, action):
        if curve.data_path.rpartition(".")[2] in CHANNELS and len(curve.keyframe_points) > 1:
            channels[curve.data_path][curve.array_index] = np.array([curve.evaluate(frame) for frame in frames])
        yield from pause()
    return channels


def _knots(channels: Channels, levers: dict[str, float], tolerance: float) -> dict[str, Array]:
    columns = {path: np.column_stack(list(axes.values())) for path, axes in channels.items()}
    return {path: fewest_knots(values * levers[path], tolerance) for path, values in columns.items()}


def _thin(
    owner: Any, action: Any, frames: Array, channels: Channels, levers: dict[str, float], tolerance: float
) -> Steps[None]:
    """The axes of one location or rotation share their frames, as if they had been keyed by hand."""
    knots = yield from aside(_knots, dict(channels), levers, tolerance)
    for curve in actions.each_curve(owner, action):
        if (values := channels.get(curve.data_path, {}).get(curve.array_index)) is not None:
            kept = knots[curve.data_path]
            _write(curve, frames[kept], values[kept], slopes_of(values)[kept] / stretch())
        yield from pause()


def _write(curve: Any, frames: Array, values: Array, slopes: Array) -> None:
    """Handles a third of the way to the next key make Blender's Bézier the same cubic."""
    keys, thirds = curve.keyframe_points, np.diff(frames) / 3 if len(frames) > 1 else np.ones(1)
    keys.clear()
    keys.add(len(frames))
    for name, kind in (("interpolation", BEZIER), ("handle_left_type", ALIGNED), ("handle_right_type", ALIGNED)):
        keys.foreach_set(name, np.full(len(frames), kind, np.int32))
    reaches = {"co": 0, "handle_left": -np.append(thirds[0], thirds), "handle_right": np.append(thirds, thirds[-1])}
    for name, reach in reaches.items():
        keys.foreach_set(name, np.column_stack([frames + reach, values + reach * slopes]).astype(np.float32).ravel())
    curve.update()
