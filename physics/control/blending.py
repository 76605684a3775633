"""A new behaviour's reference, eased in from the posture and the motion that the body has."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..body.joints import local_rotations
from ..body.segments import CHEST, COUNT, PARENTS, THIGH
from ..maths import Array
from ..maths.rotations import apply, from_vectors
from .dynamics import Snapshot
from .tasks import AIMED, Posture

_ROWS = [*range(THIGH[0]), COUNT + AIMED.index(CHEST)]  # all above the legs
_RATE, _SPENT = 8.0, 8.0  # 1/s for the standard body, and the time constants after which nothing is left


def fading(offset: Array, velocity: Array, rate: float, time: float) -> Array:
    """A critically damped offset and its two derivatives, stacked."""
    decay, slope = math.exp(-rate * time), velocity + rate * offset
    value = offset + slope * time
    return decay * np.array([value, slope - rate * value, rate * (rate * value - 2 * slope)])


@dataclass(frozen=True)
class Blend:
    start: float  # s
    rate: float
    offsets: Array  # rotation vectors from the reference, in each segment's frame
    velocities: Array

    @classmethod
    def into(cls, posture: Posture, now: Snapshot, time: float, size: float) -> "Blend":
        spins = now.angular_velocities.copy()
        spins[1:] -= now.angular_velocities[list(PARENTS[1:])]
        segments = [*_ROWS[:-1], CHEST]
        spins = np.vstack([spins[_ROWS[:-1]], now.angular_velocities[CHEST]])
        rotations = np.concatenate([local_rotations(now.rotations)[_ROWS[:-1]], now.rotations[None, CHEST]])
        offsets = Rotation.from_matrix(posture.rotations[_ROWS].swapaxes(1, 2) @ rotations).as_rotvec()
        rates = apply(now.rotations[segments].swapaxes(1, 2), spins) - posture.velocities[_ROWS]
        return cls(time, _RATE / math.sqrt(size), offsets, rates)

    def shown(self, posture: Posture, time: float) -> Posture:
        if (time - self.start) * self.rate > _SPENT:
            return posture
        offsets = fading(self.offsets, self.velocities, self.rate, time - self.start)
        rotations, velocities, accelerations = (each.copy() for each in posture)
        rotations[_ROWS] = rotations[_ROWS] @ from_vectors(offsets[0])
        velocities[_ROWS] += offsets[1]
        accelerations[_ROWS] += offsets[2]
        return Posture(rotations, velocities, accelerations)
