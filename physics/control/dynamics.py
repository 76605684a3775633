"""The equations of motion, M·q̈ + h = τ + Jᵀ·f, and the Jacobians that tasks need.

The 37 speeds are the velocity of the pelvis's centre of mass in the world, then each segment's angular velocity
relative to its parent, in its own frame. Time goes to numpy's overhead, so everything is batched over segments.
"""

from dataclasses import dataclass

import numpy as np

from ..body import Body
from ..rotations import from_quaternions, skew
from ..segments import COUNT, FOOT, GRAVITY, HINGES, PARENTS, Array
from ..world import State

# Of each segment's three axes, those that it is free to turn about.
FREE = np.array([3 * segment + axis for segment in range(COUNT) for axis in ((1,) if segment in HINGES else range(3))])
SPEEDS = 3 + len(FREE)
OWNERS = FREE // 3

# Tracked points: each segment's centre of mass, each joint, the corners of both soles, the whole centre of mass.
CENTRES, JOINTS, CORNERS = slice(0, COUNT), slice(COUNT, 2 * COUNT), slice(2 * COUNT, 2 * COUNT + 8)
CENTRE = CORNERS.stop
POINTS = CENTRE + 1


def _ancestry() -> Array:
    """[a, b] is 1 if b is a, or carries it."""
    table = np.eye(COUNT)
    for segment in range(1, COUNT):
        table[segment] += table[PARENTS[segment]]
    return table


_ANCESTRY = _ancestry()
_PARENT = np.array([0, *PARENTS[1:]])
_POINT_OWNERS = [*range(COUNT), *range(COUNT), *[FOOT[0]] * 4, *[FOOT[1]] * 4]


@dataclass(slots=True)
class Snapshot:
    """The body at one instant. A `drift` is an acceleration that it would have with q̈ = 0."""

    rotations: Array  # (14, 3, 3) segment to world
    spins: Array  # (14, 3) in the world
    positions: Array  # (POINTS, 3)
    velocities: Array  # (POINTS, 3)
    drifts: Array  # (POINTS, 3)
    jacobians: Array  # (POINTS, 3, SPEEDS)
    spin_drifts: Array  # (14, 3) in each segment's frame
    spin_jacobians: Array  # (14, 3, SPEEDS) in each segment's frame
    mass_matrix: Array  # (SPEEDS, SPEEDS)
    bias: Array  # (SPEEDS,) gravity and velocity terms
    expected: complex = 0j  # m/s over the ground that a push, felt now, is expected still to add


class Dynamics:
    def __init__(self, body: Body) -> None:
        local = np.concatenate([body.centres, np.zeros((COUNT, 3)), body.soles[0].corners, body.soles[1].corners])
        # levers[s, :, p] is the part of the way from the pelvis's centre of mass to point p that lies in segment s.
        levers = np.zeros((COUNT, 3, POINTS))
        for point, segment in enumerate(_POINT_OWNERS):
            levers[segment, :, point] = local[point]
            while segment:
                levers[PARENTS[segment], :, point] = body.offsets[segment]
                segment = PARENTS[segment]
        levers[0] -= body.centres[0][:, None]
        self._shares = body.masses / body.mass
        levers[:, :, CENTRE] = levers[:, :, CENTRES] @ self._shares
        self._levers = levers.reshape(3 * COUNT, POINTS)
        self._inertias = body.inertias
        self._weights = np.concatenate([np.repeat(body.masses, 3), body.inertias.ravel()])[:, None].repeat(
            SPEEDS, axis=1
        )
        self._moves = np.zeros((POINTS, 3, SPEEDS))
        self._moves[:CENTRE] = np.hstack([np.ones((CENTRE, 3)), _ANCESTRY[_POINT_OWNERS][:, OWNERS]])[:, None]
        self._turns = np.hstack([np.zeros((COUNT, 3)), _ANCESTRY[:, OWNERS]])[:, None].repeat(3, axis=1)
        # The pelvis turns about its centre of mass; every other segment about its joint.
        self._anchors = np.where(OWNERS == 0, 0, OWNERS + JOINTS.start)
        self._twists = np.zeros((2, 3, SPEEDS))  # per speed: the spin, and the velocity at the pelvis's centre
        self._twists[1, :, :3] = np.eye(3)
        self._frames = np.empty((3, COUNT, 3, 3))

    def snapshot(self, state: State) -> Snapshot:
        rotations = from_quaternions(state.orientations)
        inverses = rotations.transpose(0, 2, 1).copy()
        spins = state.spins[:, :, None]
        crosses = skew(state.spins)
        spin_drifts = _ANCESTRY.dot((crosses.take(_PARENT, 0) @ spins)[:, :, 0])

        frames = self._frames
        frames[0] = rotations
        np.matmul(crosses, rotations, out=frames[1])
        np.matmul(skew(spin_drifts) + crosses @ crosses, rotations, out=frames[2])
        places, velocities, drifts = (
            frames.transpose(0, 2, 1, 3).reshape(9, -1).dot(self._levers).reshape(3, 3, -1).transpose(0, 2, 1).copy()
        )

        axes = inverses.reshape(-1, 3).take(FREE, 0)
        arms = skew(places)
        twists = self._twists
        twists[0, :, 3:] = axes.T
        twists[1, :, 3:] = (arms.take(self._anchors, 0) @ axes[:, :, None])[:, :, 0].T
        jacobians = (twists[1] - arms.reshape(-1, 3).dot(twists[0]).reshape(POINTS, 3, SPEEDS)) * self._moves
        jacobians[CENTRE] = self._shares.dot(jacobians[CENTRES].reshape(COUNT, -1)).reshape(3, SPEEDS)
        spin_jacobians = inverses.reshape(-1, 3).dot(twists[0]).reshape(COUNT, 3, SPEEDS) * self._turns

        own_spins = (inverses @ spins)[:, :, 0]
        own_drifts = (inverses @ spin_drifts[:, :, None])[:, :, 0]
        gyroscopic = (skew(own_spins) @ (self._inertias * own_spins)[:, :, None])[:, :, 0] / self._inertias
        stacked = np.concatenate([jacobians[CENTRES], spin_jacobians]).reshape(-1, SPEEDS)
        weighted = (stacked * self._weights).T
        free = np.concatenate([drifts[CENTRES], own_drifts + gyroscopic])
        free[CENTRES, 2] += GRAVITY
        return Snapshot(
            rotations,
            state.spins,
            places + state.position,
            velocities + state.velocity,
            drifts,
            jacobians,
            own_drifts,
            spin_jacobians,
            weighted.dot(stacked),
            weighted.dot(free.ravel()),
        )
