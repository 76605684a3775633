"""What the simulator tells of a body, and what it can be told."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..body.segments import FOOT, FOREARM, OUTWARD, SHIN, THIGH, UPPER_ARM
from ..maths import Array

_FEET = frozenset(FOOT)
_SIDES = {segment: OUTWARD[side] for pair in (UPPER_ARM, FOREARM, THIGH, SHIN) for side, segment in enumerate(pair)}


@dataclass(frozen=True)
class State:
    """In the world's axes."""

    position: Array  # (3,) of the pelvis's centre of mass
    velocity: Array  # (3,) of that point
    orientations: Array  # (14, 4) as x, y, z, w
    angular_velocities: Array  # (14, 3) angular velocities


class Contacts(NamedTuple):
    """What a character senses. Whether that is a fall is for its behaviour to say."""

    ground: frozenset[int]  # its segments that touch the ground
    others: frozenset[tuple[int, int]]  # a segment, and the id of the prop or the character that it touches
    force: tuple[float, float, float]  # N from the ground, normal forces and friction
    jolt: complex = 0j  # N over the ground from the others, along their normals
    crowded: bool = False  # whether one of them is a character
    aboard: frozenset[tuple[int, int]] = frozenset()  # those on the ground that are on a platform, with its number

    @property
    def feet(self) -> tuple[bool, bool]:
        """Whether each touches anything."""
        touching = self.ground.union(segment for segment, _ in self.others) if self.others else self.ground
        return FOOT[0] in touching, FOOT[1] in touching

    @property
    def brushed(self) -> float:
        """1 if another character touches more of its left limbs than its right, -1 if fewer, and otherwise 0."""
        return float(np.sign(sum(_SIDES.get(segment, 0) for segment, _ in self.others))) if self.crowded else 0.0

    @property
    def beyond_feet(self) -> bool:
        return not self.ground <= _FEET


class Servo(NamedTuple):
    """Joint motors. Bullet solves them with the contacts, so they stay calm wherever the body touches the ground."""

    pose: Array  # (14, 3, 3) joint rotations
    limits: Array  # (14,) N·m
    rate: float  # 1/s at which the joints close on the pose
