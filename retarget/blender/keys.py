"""Turn transforms into curve values, and write curves in bulk."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...host import bpy
from ...physics.maths import Array, stable
from ...physics.maths.transforms import dot, split, to_quaternions, unit
from ...runtime.background import drained, holding, pause
from ...runtime.progress import Steps
from . import actions
from .actions import Address, Curves

LINEAR = 1  # Blender's number for that interpolation
SEAM = 1e-4  # ends of a looping channel that differ by less are meant to be equal
STEADY = 2e-6  # a channel that varies less is rounding noise, and gets one key
LONGEST_NAME = 63  # bytes
# In the order in which they must be set.
KEY_FIELDS = (
    "co", "interpolation", "easing", "back", "amplitude", "period", "type",
    "handle_left_type", "handle_right_type", "handle_left", "handle_right",
)  # fmt: skip


def rotation_channel(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def transform_curves(prefix: str, bases: Array, mode: str) -> Curves:
    """Location, rotation in the owner's own mode, and scale, with no flips between frames."""
    rotations, scales = split(bases)
    channels = {"location": bases[:, :3, 3], rotation_channel(mode): _encode(rotations, mode), "scale": scales}
    return {
        (prefix + name, index): column for name, values in channels.items() for index, column in enumerate(values.T)
    }


def _encode(matrices: Array, mode: str) -> Array:
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        return to_eulers(matrices, mode)
    quaternions = to_quaternions(matrices)
    agreement = np.append(quaternions[0, 0], dot(quaternions[1:], quaternions[:-1]))
    quaternions *= np.cumprod(np.where(agreement < 0, -1.0, 1.0))[:, None]
    if mode == "QUATERNION":
        return quaternions
    sines = np.linalg.norm(quaternions[:, 1:], axis=1)
    turned = np.flatnonzero(sines > 1e-7)
    if not len(turned):
        return np.tile([0.0, 0.0, 1.0, 0.0], (len(sines), 1))
    # No rotation has no axis: it borrows the next frame's that has one.
    axes = unit(quaternions[turned[np.searchsorted(turned, np.arange(len(sines))).clip(max=len(turned) - 1)], 1:])
    # The axis reverses as a rotation passes through zero; a negative angle about the old axis is the same rotation.
    signs = np.cumprod(np.where(np.append(1.0, dot(axes[1:], axes[:-1])) < 0, -1.0, 1.0))
    return np.column_stack([2 * np.unwrap(stable.arctan2(sines * signs, quaternions[:, 0])), axes * signs[:, None]])


def to_eulers(matrices: Array, mode: str) -> Array:
    i, j, k = order = ["XYZ".index(axis) for axis in mode]
    parity = 1.0 if mode in "XYZXY" else -1.0
    middle = stable.arctan2(-matrices[:, k, i], np.hypot(matrices[:, i, i], matrices[:, j, i]))
    first = stable.arctan2(matrices[:, k, j], matrices[:, k, k])
    # The last angle follows from the first, so the pair is right even in gimbal lock, where each alone is noise.
    sine, cosine = stable.sin(first), stable.cos(first)
    last = stable.arctan2(
        sine * matrices[:, i, k] - cosine * matrices[:, i, j], cosine * matrices[:, j, j] - sine * matrices[:, j, k]
    )
    angles = parity * np.column_stack([first, middle, last])
    # Each rotation has two sets of angles. Swap between them whenever the other is nearer to the frame before.
    other = angles * (1, -1, 1) + np.pi
    staying, swapping = (stable.cos(each[1:] - angles[:-1]).sum(axis=1) for each in (angles, other))
    swapped = np.cumsum(np.append(False, swapping > staying)) % 2 == 1
    return np.unwrap(np.where(swapped[:, None], other, angles), axis=0)[:, np.argsort(order)]


def key_count(values: Array) -> int:
    return len(values) if len(values) > 1 and values.max() - values.min() > STEADY else 1


@contextmanager
def draft(action: Any) -> Iterator[Any]:
    """A new action, which is deleted if the work is refused or cancelled."""
    with holding():
        try:
            yield action
        except BaseException:
            bpy.data.actions.remove(action)
            raise


def numbered(name: str) -> str:
    """A name that no action has: "Walk", then "Walk 2", where Blender would give "Walk.001"."""
    endings = ("" if number == 1 else f" {number}" for number in itertools.count(1))
    names = (name.encode()[: LONGEST_NAME - len(end)].decode(errors="ignore") + end for end in endings)
    return next(each for each in names if each not in bpy.data.actions)


def write_action_steps(
    name: str, rig: Any, frames: Array, curves: Mapping[Address, Array], kept: Sequence[Any] = ()
) -> Steps[Any]:
    """A new action, not yet assigned. It also has copies of the `kept` F-curves that `curves` does not replace."""
    with draft(bpy.data.actions.new(name)) as action:
        actions.new_curves(action, rig)
        owners = {actions.bone_path(bone): bone for bone in actions.bone_names(rig)}
        points, linear = np.repeat(frames, 2).astype(np.float32), np.full(len(frames), LINEAR, np.int32)
        holder = actions.curve_holder(action)
        for old in kept:
            if (old.data_path, old.array_index) not in curves:
                _copy_curve(old, holder.fcurves.new(old.data_path, index=old.array_index))
        for (path, index), values in curves.items():
            for share in pause():
                yield share
                holder = actions.curve_holder(action)  # raises, where a stale one would crash, if it has been deleted
            curve = holder.fcurves.new(path, index=index)
            owner = owners.get(actions.owner_path(path), "Object Transforms")
            curve.group = holder.groups.get(owner) or holder.groups.new(owner)
            count = key_count(values)
            keys, points[1 : 2 * count : 2] = curve.keyframe_points, values[:count]
            keys.add(count)
            keys.foreach_set("co", points[: 2 * count])
            keys.foreach_set("interpolation", linear[:count])
            curve.update()
    return action


write_action = drained(write_action_steps)


def _copy_curve(old: Any, new: Any) -> None:
    new.keyframe_points.add(len(old.keyframe_points))
    for theirs, ours in zip(old.keyframe_points, new.keyframe_points, strict=True):
        for name in KEY_FIELDS:
            setattr(ours, name, getattr(theirs, name))
    for name in ("extrapolation", "mute", "auto_smoothing"):
        setattr(new, name, getattr(old, name))
    for modifier in old.modifiers:
        copy = new.modifiers.new(modifier.type)
        for each in modifier.bl_rna.properties:
            if not each.is_readonly:
                setattr(copy, each.identifier, getattr(modifier, each.identifier))
    new.update()


def repeat(rig: Any, action: Any) -> None:
    """Make a bake whose ends meet play for ever. Whatever travels goes on from where it got to."""
    for curve in actions.curves_of(rig, action):
        if len(curve.keyframe_points) > 1:
            modifier, (first, last) = curve.modifiers.new("CYCLES"), (curve.keyframe_points[end] for end in (0, -1))
            if abs(last.co.y - first.co.y) > SEAM:
                modifier.mode_before = modifier.mode_after = "REPEAT_OFFSET"
            else:
                last.co.y = first.co.y
