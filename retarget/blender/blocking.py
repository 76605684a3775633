"""Play an action that is blocked out as held poses as the smooth motion through those poses."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ...host import bpy
from ...physics.maths import Array
from ...runtime.background import holding
from . import actions
from .stage import Stage

CONSTANT = 0  # Blender's number for that interpolation
MOVED = 1e-4  # a smaller change of a channel is rounding
VISIBLE = 5e-3  # a channel with a smaller range is as good as still
SNAP = 1.3  # frames: a change between holds that takes no longer is a cut
LEAST_BLOCKED = 0.15  # of the channels that move; with fewer, the cuts are meant, as on a prop
SAME = 0.02  # of a channel's range: it has come back to its first value
POSING = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")


@contextmanager
def splined(stage: Stage) -> Iterator[bool]:
    """If the stage plays held poses, it plays a smooth copy of them meanwhile. Gives whether it does."""
    data = stage.rig.animation_data
    action = data.action if data else None
    if action is None or not _is_blocked(_posing_curves(stage.rig, action)):
        yield False
        return
    with holding(), ExitStack() as undo:
        copy = action.copy()
        undo.callback(bpy.data.actions.remove, copy)
        undo.callback(stage.play, action)
        stage.play(copy)
        _spline(_posing_curves(stage.rig, copy))
        yield True


def closing_frame(curves: list[Any]) -> float | None:
    """For held poses of which the last is not the first again: the frame at which the first would return."""
    curves = [curve for curve in curves if _poses(curve)]
    return _closing(_channels(curves)) if _is_blocked(curves) else None


def _poses(curve: Any) -> bool:
    return curve.data_path.rpartition(".")[2] in POSING and not curve.mute and len(curve.keyframe_points) > 1


def _posing_curves(rig: Any, action: Any) -> list[Any]:
    return list(filter(_poses, actions.curves_of(rig, action)))


def _keys(curve: Any) -> Array:
    """(n, 2) frames and values."""
    keys = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", keys)
    return keys.reshape(-1, 2).astype(float)


def _moves(curve: Any) -> bool:
    return bool(np.ptp(_keys(curve)[:, 1]) > VISIBLE)


def _steppers(curve: Any) -> list[Any]:
    return [modifier for modifier in curve.modifiers if modifier.type == "STEPPED" and not modifier.mute]


def _cuts(curve: Any) -> Array:
    """The frames at which a curve that only holds and cuts takes a new value. Empty for any other."""
    frames, values = _keys(curve).T
    if not _moves(curve):
        return frames[:0]
    moves, spans = np.abs(np.diff(values)) > MOVED, np.diff(frames)
    kinds = np.empty(len(frames), np.int32)
    curve.keyframe_points.foreach_get("interpolation", kinds)
    if (kinds[:-1] == CONSTANT)[moves].all():
        return np.asarray(frames[1:][moves])
    # Exporters write held poses as a key on each frame, and some animators key each pose twice.
    snaps = (spans[moves] <= SNAP).all() and not (moves[1:] & moves[:-1]).any()
    return frames[1:][moves] if snaps and moves.sum() > 1 else frames[:0]


def _is_blocked(curves: list[Any]) -> bool:
    moving = list(filter(_moves, curves))
    return sum(bool(_steppers(curve) or len(_cuts(curve))) for curve in moving) > LEAST_BLOCKED * len(moving)


def _channels(curves: list[Any]) -> list[tuple[list[Any], Array, Array]]:
    """For each location or rotation that holds and cuts: its curves, the frames of its poses, and its values there."""
    paths: dict[str, list[Any]] = defaultdict(list)
    for curve in curves:
        if len(_cuts(curve)) or not _moves(curve):
            paths[curve.data_path].append(curve)
    cuts = {path: np.concatenate([_cuts(curve) for curve in group]) for path, group in paths.items()}
    posed = np.unique(np.concatenate([[], *cuts.values()]))
    found = []
    for path, group in paths.items():
        if not len(cuts[path]):
            continue
        # A channel that is keyed in a pose belongs to it, even if it has the value that it had in the last.
        keyed = np.unique(np.concatenate([_keys(curve)[:, 0] for curve in group]))
        frames = np.union1d(keyed[:1], np.intersect1d(keyed, posed))
        values = np.array([np.interp(frames, *_keys(curve).T) for curve in group]).T
        found.append((group, frames, _without_flips(path, values)))
    return found


def _without_flips(path: str, values: Array) -> Array:
    """A held pose looks the same with its quaternion negated or a turn added, but the way to it does not."""
    if path.endswith("rotation_quaternion") and values.shape[1] == 4:
        agreement = np.append(1.0, (values[1:] * values[:-1]).sum(axis=1))
        return np.asarray(values * np.cumprod(np.where(agreement < 0, -1.0, 1.0))[:, None])
    return np.unwrap(values, axis=0) if path.endswith("rotation_euler") else values


def _returns(values: Array) -> bool:
    return bool(np.linalg.norm(values[-1] - values[0]) <= SAME * np.linalg.norm(np.ptp(values, axis=0)))


def _closing(channels: list[tuple[list[Any], Array, Array]]) -> float | None:
    if not channels or 2 * sum(_returns(values) for _, _, values in channels) >= len(channels):
        return None
    posed = np.unique(np.concatenate([frames for _, frames, _ in channels]))
    return float(posed[-1] + np.median(np.diff(posed)))


def _spline(curves: list[Any]) -> None:
    for curve in curves:
        for modifier in _steppers(curve):
            modifier.mute = True
    channels = _channels(curves)
    closing = _closing(channels)
    for group, frames, values in channels:
        path, rises = group[0].data_path, np.diff(values, axis=0)
        travels = ((rises > 0).all(axis=0) | (rises < 0).all(axis=0)) & path.endswith("location") & (len(frames) > 2)
        if closing is not None:
            onward = (values[-1] - values[0]) * (closing - frames[0]) / (frames[-1] - frames[0])
            values = _without_flips(path, np.vstack([values, values[0] + onward * travels]))
            frames = np.append(frames, closing)
        for curve, column, onwards in zip(group, values.T, travels, strict=True):
            _rekey(curve, frames, column, onwards or _returns(values))


def _rekey(curve: Any, frames: Array, values: Array, loops: bool) -> None:
    """Blender's own smooth keys. One that `loops` gets a neighbour beyond each end, so that it does not ease there."""
    keys = np.column_stack([frames, values])
    if loops:
        period = keys[-1] - keys[0]
        keys = np.vstack([keys[-2] - period, keys, keys[1] + period])
        if any(modifier.type == "CYCLES" for modifier in curve.modifiers):
            keys = keys[1:-1]  # Blender then looks across the seam itself
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys))
    curve.keyframe_points.foreach_set("co", keys.astype(np.float32).ravel())
    curve.update()
