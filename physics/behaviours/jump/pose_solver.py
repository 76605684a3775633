"""Whole poses from a centre of mass, an upper body and two feet, for many instants at once."""

from dataclasses import dataclass

import numpy as np

from ...body.body import Body
from ...body.joints import world_rotations
from ...body.leg_ik import LegIK
from ...body.segments import FOOT, PELVIS, SHIN, THIGH
from ...maths import Array, stable
from ...maths.curves import soft_positive
from ...maths.rotations import about, apply, cross, vee

_ROUNDS = 5
_CARRIED = 0.82  # m that the centre of mass moves for each m of the hips, with the feet held
_ANKLE = np.radians(42)  # of forward lean of the shin over the foot, beyond which the heel rises
_EASING = 0.12  # rad


@dataclass(frozen=True)
class Soles:
    """Arrays are (n, side, ...)."""

    balls: Array  # the middle of the edge that a foot rocks on
    frames: Array  # of the foot, were it flat
    pitches: Array  # the least, with the heel up


@dataclass(frozen=True)
class Poses:
    joints: Array  # (n, 14, 3)
    rotations: Array  # (n, 14, 3, 3) segment to world
    centres: Array  # (n, 14, 3)
    pitches: Array  # (n, 2)
    ankles: Array  # (n, 2, 3) where they are wanted, even if that is out of reach


class PoseSolver:
    def __init__(self, body: Body) -> None:
        self.body, self.legs = body, LegIK(body)
        self.balls = np.array([(sole.ball, sole.middle, -sole.depth) for sole in body.soles])  # from the ankles
        self._shares = body.masses / body.mass

    def centre(self, joints: Array, rotations: Array) -> Array:
        centre: Array = self._shares @ (joints + apply(rotations, self.body.centres))
        return centre

    def over_feet(self, rotations: Array) -> Array:
        """The centre of mass of a pose (14, 3, 3), from midway between the balls of its feet."""
        joints = self.body.joints(np.zeros(3), rotations)
        balls = joints[list(FOOT)] + apply(rotations[list(FOOT)], self.balls)
        return self.centre(joints, rotations) - balls.mean(axis=0)

    def solve(self, centre: Array, local: Array, soles: Soles) -> Poses:
        """Bend the legs of joint rotations (n, 14, 3, 3) so that the centre of mass (n, 3) is where it should be."""
        body, rotations, pitches = self.body, world_rotations(local), soles.pitches
        root = centre - self.centre(body.joints(np.zeros(3), rotations), rotations)
        sockets = apply(rotations[:, PELVIS, None], body.offsets[list(THIGH)])
        axes, none = soles.frames[..., 1] + 0.5 * rotations[:, PELVIS, None, :, 1], np.zeros_like(pitches)
        for _ in range(_ROUNDS):
            rotations[:, FOOT] = feet = soles.frames @ about(1, pitches)
            ankles, used = soles.balls - apply(feet, self.balls), pitches
            thighs, knees, _ = self.legs.solve(root[:, None] + sockets, ankles, axes, none, none, none)
            rotations[:, THIGH], rotations[:, SHIN] = thighs, thighs @ about(1, knees)
            joints = body.joints(root, rotations)
            miss = centre - self.centre(joints, rotations)
            root = root + miss / _CARRIED
            shins = apply(soles.frames.swapaxes(-1, -2), rotations[:, SHIN][..., 2])
            lean = stable.arctan2(shins[..., 0], shins[..., 2])
            pitches = soles.pitches + soft_positive(lean - _ANKLE - soles.pitches, _EASING)
        joints += miss[:, None]
        return Poses(joints, rotations, joints + apply(rotations, body.centres), used, ankles)

    def swept(self, first: Poses, second: Poses, a: slice, b: slice) -> Array:
        """Angular momentum about the centre of mass (n, 3), per kg, of going from `first[a]` to `second[b]` in 1 s."""
        arms = [poses.centres[part] for poses, part in ((first, a), (second, b))]
        before, after = (arm - (self._shares @ arm)[:, None] for arm in arms)
        frames = first.rotations[a]
        angular_velocities = apply(frames, self.body.inertias * vee(frames.swapaxes(-1, -2) @ second.rotations[b]))
        return self._shares @ cross(before, after) + angular_velocities.sum(axis=1) / self.body.mass
