"""A character's physical counterpart, as plain numbers in metres and kilograms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths import Array
from .segments import COUNT, FOOT, FOREARM, PARENTS, SHIN

# Constants elsewhere are stated for a body of this size, and scaled from it.
STANDARD_MASS = 70.0  # kg
STANDARD_LEG = 0.85  # m, hip to knee to ankle
_HUMAN_SOLE = (0.22, 0.15)  # m from heel to ball, and across


@dataclass(frozen=True)
class Sole:
    """The rigid rectangle that a foot stands on, in the foot's frame (origin at the ankle)."""

    heel: float  # X of the edge that the foot rocks on when its toes are up; negative
    ball: float  # X of the edge that it rocks on when its heel is up: under the toe joint, or the tip if it has none
    tip: float  # X of the end of the toes, which bend and carry no load, but must clear the ground in swing
    middle: float  # Y of the centre line
    half_width: float
    depth: float  # height of the ankle above the sole

    @property
    def corners(self) -> Array:
        """(4, 3): the two heel corners, then the two ball corners."""
        edges = (self.middle - self.half_width, self.middle + self.half_width)
        return np.array([(x, y, -self.depth) for x in (self.heel, self.ball) for y in edges])


@dataclass(frozen=True)
class Body:
    """Arrays have one row for each segment, in that segment's frame unless noted.

    The pelvis's origin is midway between the hips, which lie on its Y axis. Knees, ankles and elbows lie straight
    down their parent's Z axis. The head segment starts at the base of the neck; a forearm includes its hand.
    """

    offsets: Array  # (14, 3) where the segment's joint is in its parent's frame; zero for the pelvis
    masses: Array  # (14,)
    centres: Array  # (14, 3) centres of mass
    inertias: Array  # (14, 3) about the centre of mass, along the segment's axes
    capsules: Array  # (14, 2, 3) the centres of the two ends of each collision capsule
    radii: Array  # (14,)
    soles: tuple[Sole, Sole]
    stature: float
    rigid: tuple[int, ...] = ()  # the segments whose joints do not bend, as the rig has no bone there
    kneeless: bool = False  # the rig shows each leg as one straight bone
    least_strength: float = 1.0  # that its gait was found to need
    gravity: float = 1.0  # as a share of Earth's
    muscle: float = 1.0  # a factor on every torque limit
    flesh: Array | None = None  # (balls, 5) the segment, centre and radius of each ball that fills its mesh

    @property
    def tempo(self) -> float:
        """The seconds in which a body on Earth does what this one does in one."""
        return float(self.gravity**0.5)

    @cached_property
    def mass(self) -> float:
        return float(self.masses.sum())

    @cached_property
    def leg(self) -> float:
        """Hip to knee to ankle, the mean of both sides."""
        return float(np.linalg.norm(self.offsets[list(SHIN + FOOT)], axis=1).sum() / 2)

    @cached_property
    def size(self) -> float:
        """The factor for lengths. Times scale by its square root."""
        return self.leg / STANDARD_LEG

    @cached_property
    def footprint(self) -> tuple[float, float]:
        """How many times longer and wider its soles are, for its legs, than the largest of a person. At least 1."""
        sole = self.soles[0]
        sizes = np.array([sole.ball - sole.heel, 2 * sole.half_width]) / self.size / _HUMAN_SOLE
        return max(float(sizes[0]), 1.0), max(float(sizes[1]), 1.0)

    @cached_property
    def centre_height(self) -> float:
        """Of the centre of mass over the soles, in the zero pose."""
        joints = self.joints(np.zeros(3), np.tile(np.eye(3), (COUNT, 1, 1)))
        return float(self.masses @ (joints + self.centres)[:, 2] / self.mass + self.leg + self.soles[0].depth)

    def joints(self, root: Array, rotations: Array) -> Array:
        """World joint positions (..., 14, 3) from the pelvis's origin (..., 3) and world rotations (..., 14, 3, 3)."""
        from_root = rotations.reshape(-1, 9 * COUNT).dot(self._joint_table).reshape(rotations.shape[:-1])
        return from_root + np.asarray(root)[..., None, :]

    @cached_property
    def _joint_table(self) -> Array:
        """The way from the pelvis's origin to each joint is linear in the rotations' elements."""
        levers = np.zeros((COUNT, COUNT, 3))  # [j, s] is the part of the way to joint j that lies in segment s
        for joint in range(1, COUNT):
            levers[joint] = levers[PARENTS[joint]]
            levers[joint, PARENTS[joint]] = self.offsets[joint]
        return np.einsum("jsk,ab->sakjb", levers, np.eye(3)).reshape(9 * COUNT, 3 * COUNT)


def flesh_of(body: Body) -> Array:
    """What it lies on: two or more balls for each segment, of which a limb's first is nearer the trunk."""
    if body.flesh is not None:
        return body.flesh
    return np.column_stack([np.arange(COUNT).repeat(2), body.capsules.reshape(-1, 3), body.radii.repeat(2)])


def wrists_of(body: Body) -> Array:
    """(2, 3) each in its forearm's frame."""
    flesh = flesh_of(body)
    return np.array([flesh[flesh[:, 0] == arm][-1, 1:4] for arm in FOREARM])
