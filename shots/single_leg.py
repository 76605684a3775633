"""The single-leg model in the API: size it from a rig, simulate it, and bake it onto two bones."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.interpolate import interp1d
from scipy.spatial.transform import Rotation

from .. import arguments as check
from ..errors import RigError, SettingError
from ..physics.behaviours.jump.single_leg.leg import SingleLeg
from ..physics.behaviours.jump.single_leg.motion import STEP, LegMotion, simulate
from ..physics.maths import Array, stable
from ..physics.maths.transforms import compose
from ..retarget.blender import actions
from ..retarget.blender.actions import Curves
from ..retarget.blender.clock import key_frames, scene_fps
from ..retarget.blender.keys import transform_curves, write_action
from ..retarget.blender.lending import lend
from ..retarget.blender.provenance import Provenance, remember, walk_of
from ..takes.playing import release, stop
from .characters import read_standing

LONGEST = 600.0  # s


def single_leg(rig: Any, *, stature: float | None = None, bones: Mapping[str, str] | None = None) -> SingleLeg:
    """One of the rig's legs, carrying half of its body."""
    return SingleLeg.of(read_standing(rig, stature, bones).body)


def simulate_leg(
    leg: SingleLeg,
    *,
    seconds: float = 2.0,
    height: float = 0.1,
    knee: float = 30.0,
    drive: Callable[[float, Array, Array], Sequence[float]] | None = None,
) -> LegMotion:
    """Drop a leg from rest, with its foot `height` metres up and its knee bent by `knee` degrees.

    `drive(time, positions, rates)` gives the torques at hip and knee. See docs/reference/single-leg.md.
    """
    if not isinstance(leg, SingleLeg):
        raise SettingError(f"leg must be an api.SingleLeg, such as api.single_leg(rig) gives, not {check.shown(leg)}.")
    if drive is not None and not callable(drive):
        raise SettingError(f"drive must be a function of time, positions and rates, not {check.shown(drive)}.")
    start = leg.bent(np.radians([check.number("knee", knee, 0, 170, "degrees")]))
    start[0] = check.number("height", height, 0, 100, "metres")
    start[0] -= min(leg.heights(start).min(), 0)

    def torques(time: float, positions: Array, rates: Array) -> Array:
        given = (0, 0) if drive is None else drive(time, positions[:, 0], rates[:, 0])
        if np.shape(given) != (2,):
            raise SettingError(f"drive must return two torques, for the hip and the knee, not {check.shown(given)}.")
        return np.array([[check.number("A torque from drive", torque, -1e6, 1e6, "N·m")] for torque in given])

    motion = simulate(leg, start, np.zeros_like(start), check.number("seconds", seconds, STEP, LONGEST), torques)
    return LegMotion(leg, motion.times, motion.positions[..., 0], motion.rates[..., 0], motion.forces[..., 0])


def bake_leg(rig: Any, *, motion: LegMotion, thigh: str, shank: str) -> Any:
    """Key a leg's motion on two bones, scaled to their length, and give the new action.

    The floor is under the shank's tail in the rest pose, and the knee points along the armature's −Y.
    """
    check.require_editable(rig)
    if not isinstance(motion, LegMotion):
        raise SettingError(f"motion must be what api.simulate_leg returns, not {check.shown(motion)}.")
    thigh, shank = (name if isinstance(name, str) else check.shown(name) for name in (thigh, shank))
    upper, lower = ({bone.name: bone for bone in rig.data.bones}.get(name) for name in (thigh, shank))
    if upper is None or lower is None or lower.parent != upper or upper.use_connect:
        raise RigError(f"'{rig.name}' needs an unconnected bone {thigh!r} with a child {shank!r}. Check the names.")
    hip, knee, foot = (np.array(point) for point in (upper.head_local, lower.head_local, lower.tail_local))
    lengths = np.linalg.norm([knee - hip, foot - knee], axis=1)
    if not lengths.all():
        raise RigError(f"The bones {thigh!r} and {shank!r} start at the same point. Move the shank's head to the knee.")
    frames = np.arange(math.floor(motion.times[-1] * scene_fps() + 1e-6) + 1.0)
    height, *angles = interp1d(motion.times, motion.positions)(np.minimum(frames / scene_fps(), motion.times[-1]))
    heads = np.tile([*hip[:2], foot[2]], (len(frames), 1))
    heads[:, 2] += height * lengths.sum() / (motion.leg.thigh + motion.leg.shank) + lengths @ stable.cos(angles)
    curves: Curves = {}
    carried: Array = np.eye(4)
    for bone, along, angle in zip((upper, lower), (knee - hip, foot - knee), angles, strict=True):
        rest = np.array(bone.matrix_local)
        turn = Rotation.from_rotvec(np.outer(angle, (-1, 0, 0))) * Rotation.align_vectors([(0, 0, -1)], [along])[0]
        pose = compose(turn.as_matrix() @ rest[:3, :3], heads)
        mode = rig.pose.bones[bone.name].rotation_mode
        curves |= transform_curves(actions.bone_path(bone.name) + ".", np.linalg.inv(carried @ rest) @ pose, mode)
        carried, heads = pose @ np.linalg.inv(rest), heads + turn.apply(along)
    action = write_action(f"{rig.name} Surefoot Leg", rig, key_frames(len(frames)), curves)
    remember(action, Provenance(walk_of(rig)))
    left = stop(rig)
    lend(rig, action)
    release(left)
    return action
