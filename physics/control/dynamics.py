"""The equations of motion, M·q̈ + h = τ + Jᵀ·f, and the Jacobians that tasks need.

The 37 degrees of freedom are the velocity of the pelvis's centre of mass in the world, then each segment's angular
velocity relative to its parent, in its own frame. Time goes to numpy's overhead for each call, so what is done to every
segment or point is written below for one of them, and turned into a table. The tests hold a plain version.
"""

import functools
from dataclasses import dataclass

import numpy as np

from ..body.body import Body
from ..body.segments import COUNT, FOOT, GRAVITY, HINGES, PARENTS, SHIN
from ..maths import Array
from ..maths.products import matrix_product
from ..maths.rotations import apply, from_quaternions, skew
from ..maths.tables import linear_table, quadratic_table
from ..world.state import State

# Of each segment's three axes, those that it is free to turn about.
FREE = np.array([3 * segment + axis for segment in range(COUNT) for axis in ((1,) if segment in HINGES else range(3))])
DOFS = 3 + len(FREE)
OWNERS, DRIVEN = FREE // 3, FREE[3:]
KNEES = [3 + int(np.flatnonzero(OWNERS == shin)[0]) for shin in SHIN]  # among the degrees of freedom

# Tracked points: each segment's centre of mass, each joint, the corners of both soles, the whole centre of mass.
CENTRES, JOINTS, CORNERS = slice(0, COUNT), slice(COUNT, 2 * COUNT), slice(2 * COUNT, 2 * COUNT + 8)
CENTRE = CORNERS.stop
POINTS = CENTRE + 1
MOTIONS = COUNT + POINTS  # each segment's turning, and then each point's moving
SOLES = {foot: slice(COUNT + CORNERS.start + 4 * s, COUNT + CORNERS.start + 4 * s + 4) for s, foot in enumerate(FOOT)}


def _ancestry() -> Array:
    """[a, b] is 1 if b is a, or carries it."""
    table = np.eye(COUNT)
    for segment in range(1, COUNT):
        table[segment] += table[PARENTS[segment]]
    return table


ANCESTRY = _ancestry()
_PARENT = np.array([0, *PARENTS[1:]])
_POINT_OWNERS = [*range(COUNT), *range(COUNT), *[FOOT[0]] * 4, *[FOOT[1]] * 4]


@dataclass(slots=True)
class Snapshot:
    """The body at one instant. A `drift` is an acceleration that it would have with q̈ = 0."""

    rotations: Array  # (14, 3, 3) segment to world
    angular_velocities: Array  # (14, 3) in the world
    positions: Array  # (POINTS, 3)
    velocities: Array  # (POINTS, 3)
    motions: Array  # (MOTIONS, 3, DOFS + 1): times (q̈, 1), accelerations. A segment's is angular, in its own frame
    mass_matrix: Array  # (DOFS, DOFS)
    bias: Array  # (DOFS,) gravity and velocity terms
    expected: complex = 0j  # m/s over the ground that a push, felt now, is expected still to add

    @property
    def jacobians(self) -> Array:
        return self.motions[COUNT:, :, :DOFS]

    @property
    def drifts(self) -> Array:
        return self.motions[COUNT:, :, DOFS]

    @property
    def spin_jacobians(self) -> Array:
        return self.motions[:COUNT, :, :DOFS]

    @property
    def spin_drifts(self) -> Array:
        return self.motions[:COUNT, :, DOFS]

    def motions_at(self, segment: int, points: Array) -> Array:
        """As rows (k, 3, DOFS + 1) of `motions`, for any points (k, 3) of a segment, given in the world."""
        arms, whirl = points - self.positions[segment], skew(self.angular_velocities[segment])
        motions: Array = self.motions[COUNT + segment] - skew(arms) @ self.rotations[segment] @ self.motions[segment]
        motions[..., DOFS] += arms @ whirl @ whirl
        return motions

    def velocity_at(self, segment: int, point: Array) -> Array:
        return self.velocities[segment] + np.cross(self.angular_velocities[segment], point - self.positions[segment])


def joint_rates(now: Snapshot) -> Array:
    """(14, 3) each segment's angular velocity against its parent, in its own frame."""
    spins = now.angular_velocities.copy()
    spins[1:] -= now.angular_velocities[list(PARENTS[1:])]
    return apply(now.rotations.swapaxes(1, 2), spins)


# A point is described by a row of 12: its position, velocity and drift, two unused numbers, and a 1. A twist is a
# velocity at the world's origin, a spin, and the share of the drift that it includes.
_ROW, _TWIST = 12, 7
_OWN_SPIN, _OWN_DRIFT, _ONE = 9, 10, 11
_PARENT_SPIN = 8  # where it starts among the numbers that describe a segment


def _segment(numbers: Array) -> Array:
    """From a quaternion, a spin, a 1 and the parent's spin: the rotation, and what makes a point's row of a lever.

    Its spin and its spin's drift come with that, to be turned into its frame by the same product.
    """
    quaternion, spin, one, parent_spin = np.split(numbers, [4, 7, _PARENT_SPIN])
    turn, drift = skew(spin), skew(parent_spin) @ spin
    blocks = [one * one * np.eye(3), one * turn, skew(drift) + turn @ turn, one * spin, drift, np.zeros(3)]
    return np.concatenate([from_quaternions(quaternion[None]).ravel(), np.vstack(blocks).T.ravel()])


def _point_motion(lead: float, row: Array) -> Array:
    """(3, 7) from a twist to the acceleration of a point, where it will be in `lead` seconds."""
    return np.column_stack([row[_ONE] * np.eye(3), -skew(row[:3] + lead * row[3:6]), row[6:9]])


def _segment_motion(frame: Array) -> Array:
    """(3, 7) from a twist to a segment's angular acceleration, given the rows of its three axes."""
    rows = frame.reshape(3, _ROW)
    return np.column_stack([np.zeros((3, 3)), rows[:, :3], rows[:, _OWN_DRIFT]])


def _twists_about(lead: float, row: Array) -> Array:
    """(3, 7) the twists of turning about the world's axes through such a point."""
    return np.column_stack([-skew(row[:3] + lead * row[3:6]), row[_ONE] * np.eye(3), np.zeros(3)])


@functools.lru_cache(maxsize=16)
def _point_tables(lead: float) -> list[Array]:
    return [linear_table(functools.partial(each, lead), _ROW) for each in (_point_motion, _twists_about)]


def _factors(columns: Array) -> Array:
    """Where (products, 14) each factor lies, among every segment's numbers but its parent's spin."""
    parents = (columns >= _PARENT_SPIN)[:, None]
    return np.where(parents, _PARENT * _PARENT_SPIN - 4, np.arange(COUNT) * _PARENT_SPIN) + columns[:, None]


_FIRST, _SECOND, _SEGMENT = quadratic_table(_segment, _PARENT_SPIN + 3)
# The drift that a joint adds is handed down to every segment that it carries.
_HANDED_DOWN = np.flatnonzero(_SECOND >= _PARENT_SPIN)
_FIRST, _SECOND = _factors(_FIRST), _factors(_SECOND)
_SEGMENT_MOTION = linear_table(_segment_motion, 3 * _ROW)
_ANCHORS = np.array([0, *range(JOINTS.start + 1, JOINTS.stop)])  # the pelvis turns about its centre of mass
_SPEEDS_AND_DRIFT = np.array([0, 1, 2, *(3 + FREE), 3 + 3 * COUNT])
_NEXT_SPIN, _LAST_SPIN = (
    np.roll(np.arange(3 * COUNT).reshape(-1, 3), -n, 1).ravel() * _ROW + _OWN_SPIN for n in (1, 2)
)
_ONES = np.ones((COUNT, 1))


def _levers(body: Body) -> Array:
    """[p, s] is the part (3,) of the way from the pelvis's centre of mass to point p that lies in segment s."""
    local = np.concatenate([body.centres, np.zeros((COUNT, 3)), body.soles[0].corners, body.soles[1].corners])
    levers = np.zeros((POINTS, COUNT, 3))
    for point, segment in enumerate(_POINT_OWNERS):
        levers[point, segment] = local[point]
        while segment:
            levers[point, PARENTS[segment]] = body.offsets[segment]
            segment = PARENTS[segment]
    levers[:, 0] -= body.centres[0]
    levers[CENTRE] = np.tensordot(body.masses / body.mass, levers[CENTRES], 1)
    return levers


class Dynamics:
    """M = Σ Jᵀ·I·J and h = Σ Jᵀ·(I·J̇·q̇ + ω × Iω − m·g) over the segments: Kane's form of the Newton-Euler equations."""

    def __init__(self, body: Body) -> None:
        self._levers = np.column_stack([_levers(body).reshape(POINTS, -1), np.ones(POINTS)])
        self._shares = body.masses / body.mass
        weights = np.concatenate([body.inertias.ravel(), np.repeat(body.masses, 3)])
        self._weights = weights[:, None].repeat(DOFS + 1, axis=1)
        self._gyroscopic = (np.roll(body.inertias, -2, 1) - np.roll(body.inertias, -1, 1)).ravel()
        self._loads = np.zeros(6 * COUNT)  # on each segment whatever it accelerates: Euler's torque, and its weight
        self._loads[3 * COUNT + 2 :: 3] = body.masses * GRAVITY
        self._moved_by = np.ones((MOTIONS, 3, DOFS + 1))
        self._moved_by[:-1, :, 3:DOFS] = ANCESTRY[[*range(COUNT), *_POINT_OWNERS]][:, None, OWNERS]
        self._frames = np.zeros((3 * COUNT + 1, _ROW))  # a row for each axis of each segment, and one for the pelvis
        self._frames[-1, _ONE] = 1
        self._twists = np.zeros((3 * COUNT + 4, _TWIST))
        self._twists[:3, :3], self._twists[-1, -1] = np.eye(3), 1
        self._by_twist = np.empty((MOTIONS, 3 * _TWIST))

    def snapshot(self, state: State, lead: float = 0.0) -> Snapshot:
        """With a `lead`, forces get the leverage that they will have so many seconds from now."""
        numbers = np.concatenate((state.orientations, state.angular_velocities, _ONES), axis=1)
        products = numbers.take(_FIRST) * numbers.take(_SECOND)
        products[_HANDED_DOWN] = matrix_product(products.take(_HANDED_DOWN, 0), ANCESTRY.T)
        segments = matrix_product(products.T, _SEGMENT)
        rotations = segments[:, :9].reshape(COUNT, 3, 3).copy()
        inverses, frames = rotations.transpose(0, 2, 1), self._frames
        np.matmul(inverses, segments[:, 9:].reshape(COUNT, 3, _ROW), out=frames[:-1].reshape(COUNT, 3, _ROW))
        frames[-1, :3], frames[-1, 3:6] = state.position, state.velocity
        points = matrix_product(self._levers, frames)

        motions = self._motions(inverses, points, lead)
        segments = motions[: 2 * COUNT].reshape(-1, DOFS + 1)  # each one's turning, and its centre's moving
        np.multiply(frames.take(_NEXT_SPIN) * frames.take(_LAST_SPIN), self._gyroscopic, out=self._loads[: 3 * COUNT])
        forces = segments * self._weights
        forces[:, DOFS] += self._loads
        equations = matrix_product(segments.T, forces)
        mass_matrix, bias = equations[:DOFS, :DOFS], equations[:DOFS, DOFS]
        return Snapshot(rotations, state.angular_velocities, points[:, :3], points[:, 3:6], motions, mass_matrix, bias)

    def _motions(self, inverses: Array, points: Array, lead: float) -> Array:
        """Each speed is a twist, which moves whatever its joint carries."""
        point_motion, twists_about = _point_tables(lead)
        about_joints = matrix_product(points.take(_ANCHORS, 0), twists_about).reshape(COUNT, 3, _TWIST)
        np.matmul(inverses, about_joints, out=self._twists[3:-1].reshape(COUNT, 3, _TWIST))
        by_twist = self._by_twist
        matrix_product(self._frames[:-1].reshape(COUNT, -1), _SEGMENT_MOTION, by_twist[:COUNT])
        matrix_product(points, point_motion, by_twist[COUNT:])
        twists = self._twists.take(_SPEEDS_AND_DRIFT, 0)
        motions = matrix_product(by_twist.reshape(-1, _TWIST), twists.T).reshape(MOTIONS, 3, DOFS + 1)
        motions *= self._moved_by
        flat = motions.reshape(MOTIONS, -1)
        self._shares.dot(flat[COUNT : 2 * COUNT], out=flat[-1])
        return motions
