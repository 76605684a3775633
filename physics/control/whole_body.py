"""Joint torques from tasks: one weighted least squares in the accelerations and the contact forces.

The pelvis has no motor, so its six equations of motion are constraints that only contact forces can meet. A joint at
its torque limit, or a knee about to lock, adds constraints of the same form, and the problem is solved again.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from ..body import Sole
from ..model import Model
from ..rotations import vee
from ..segments import CHEST, COUNT, FOOT, FOREARM, PARENTS, PELVIS, SHIN, THIGH, UPPER_ARM, Array
from .contact_forces import solve_forces
from .dynamics import CENTRE, CORNERS, FREE, JOINTS, OWNERS, POINTS, SPEEDS, Snapshot
from .gains import Gains

# Rotation tasks: each segment against its parent, then these against the world.
AIMED = (CHEST, *FOOT)
TURNS = COUNT + len(AIMED)
_CHILDREN = np.array([*range(COUNT), *AIMED])
_BASES = np.array([COUNT, *PARENTS[1:], *[COUNT] * len(AIMED)])  # COUNT stands for the world
_RELATIVE = np.eye(COUNT + 1)[_CHILDREN, :COUNT] - np.eye(COUNT + 1)[_BASES, :COUNT]
_AIMED = np.array(AIMED)
_KNEES = [3 + int(np.flatnonzero(OWNERS == shin)[0]) for shin in SHIN]
_AXES = {int(axis): index for index, axis in enumerate(FREE)}
_DRIVEN = FREE[3:]
_ONES = np.ones(3)
_STANDARD_SOLE = 0.21  # m from heel to ball
_PASSES = 3
_SLACK = 1e-9  # keeps the constraints' matrix definite when they conflict


@dataclass(frozen=True)
class Footing:
    """What one foot is asked to do."""

    corners: tuple[bool, ...]  # which of the sole's four may push; none in the air
    pivot: tuple[float, ...]  # the point that `acceleration` is for, as weights of the corners and then the ankle
    acceleration: list[float]
    load: float  # the share of the weight that it should carry
    surface: Array  # (3, 3) the frame of the ground under it, with Z the normal; longer X and Y grant more grip
    care: float = 0.0  # from 0 to 1: in the air, how near the ground it is; planted, how badly it should lie flat


@dataclass(frozen=True)
class Tasks:
    acceleration: tuple[float, float, float]  # of the centre of mass in X and Y, and of the hips in Z
    feet: tuple[Footing, Footing]
    rotations: Array  # (TURNS, 3, 3)
    spins: Array  # (TURNS, 3) each in its own segment's frame
    spin_rates: Array  # (TURNS, 3)
    extra: tuple[Array, Array] | None = None  # further tasks, already weighted: rows (k, SPEEDS) and their targets (k,)


def _torsions(sole: Sole, pyramid: Array) -> dict[tuple[bool, ...], Array]:
    """For each set of corners that may be down, the moment (16,) of each edge about the normal at their middle."""
    table = {}
    for down in itertools.product((False, True), repeat=4):
        arms = sole.corners - (sole.corners[list(down)].mean(axis=0) if any(down) else 0)
        table[down] = np.cross(arms[:, None], pyramid)[..., 2].ravel()
    return table


class WholeBody:
    def __init__(self, model: Model, gains: Gains, friction: float) -> None:
        body = model.body
        self._gains, self._limits, size = gains, model.torque_limits, body.size
        stiffness = np.full((TURNS, 1), gains.posture_stiffness / size)
        stiffness[-2:] = gains.foot_stiffness / size
        self._stiffness, self._damping = stiffness, 2 * np.sqrt(stiffness)
        self._stop = gains.stop_stiffness / size

        posture = np.full(COUNT, gains.upper_body_weight)
        posture[list(THIGH + FOOT)], posture[list(SHIN)] = gains.leg_weight, gains.knee_weight
        posture[PELVIS], posture[list(UPPER_ARM + FOREARM)] = gains.pelvis_weight, gains.arm_weight
        # Angular accelerations grow as a body shrinks, and linear ones do not.
        self._posture = np.concatenate([np.zeros(3), (posture[OWNERS] * size) ** 2])
        self._posture_matrix = np.diag(self._posture)
        self._size = size
        # The longer a foot is, the further its rocking moves the leg, and the more the leg's tasks resist it.
        self._long_feet = max((body.soles[0].ball - body.soles[0].heel) / (_STANDARD_SOLE * size), 1.0)

        grip = friction * gains.grip
        self._pyramid = body.mass * np.array([(x, y, 1) for x in (grip, -grip) for y in (grip, -grip)])
        self._torsions = [
            _torsions(sole, gains.torsion_weight * self._pyramid / body.mass / size) for sole in body.soles
        ]
        wide = (1 + gains.sole_width) / 2
        self._narrow = np.kron(np.eye(4), [[wide, 1 - wide], [1 - wide, wide]])
        self._chosen = np.zeros((4, POINTS))
        self._chosen[0, CENTRE] = self._chosen[1, JOINTS.start] = 1
        ends = [[*range(CORNERS.start + 4 * s, CORNERS.start + 4 * s + 4), JOINTS.start + FOOT[s]] for s in (0, 1)]
        self._pivots = (np.array(ends) + [[2 * POINTS], [3 * POINTS]]).ravel()  # in the flattened `_chosen`
        self._frames = np.tile(np.eye(3), (COUNT + 1, 1, 1))
        self._active = np.ones(32, dtype=bool)

    def torques(self, now: Snapshot, tasks: Tasks, strength: float) -> Array:
        """Torques (14, 3), each in its segment's frame and within its limit."""
        self._frames[:COUNT] = now.rotations
        own = self._frames.take(_CHILDREN, 0).transpose(0, 2, 1)
        inverse = own @ self._frames.take(_BASES, 0)
        spins = (own @ _RELATIVE.dot(now.spins)[:, :, None])[:, :, 0]
        turns = (
            tasks.spin_rates + self._stiffness * vee(inverse @ tasks.rotations) + self._damping * (tasks.spins - spins)
        )
        factor, free = self._least_squares(now, tasks, turns)
        edges, ease = self._contacts(now, tasks)
        floors = [self._knee_floor(inverse[shin], spins.item(shin, 1)) for shin in SHIN]
        return self._constrain(now, factor, free, edges, ease, floors, self._limits * strength)

    def _least_squares(self, now: Snapshot, tasks: Tasks, turns: Array) -> tuple[Array, Array]:
        """The Cholesky factor of the tasks' normal equations, and the accelerations that would suit them best."""
        left, right = tasks.feet
        chosen = self._chosen
        chosen.put(self._pivots, left.pivot + right.pivot)
        moves = chosen.dot(now.jacobians.reshape(POINTS, -1)).reshape(12, SPEEDS)
        drifts = chosen.dot(now.drifts).ravel()
        moves[3:5], drifts[3:5] = moves[:2], drifts[:2]
        rows = np.concatenate([moves[3:], now.spin_jacobians.take(_AIMED, 0).reshape(9, SPEEDS)])
        aims = (turns[COUNT:] - now.spin_drifts.take(_AIMED, 0)).ravel()
        wanted = np.concatenate([[*tasks.acceleration, *left.acceleration, *right.acceleration], aims])
        wanted[:9] -= drifts[3:]
        weighted = rows.T * self._weights(left, right)
        if tasks.extra is not None:
            more, targets = tasks.extra
            rows, weighted, wanted = np.vstack([rows, more]), np.hstack([weighted, more.T]), np.append(wanted, targets)
        gradient = weighted.dot(wanted)
        gradient[3:] += self._posture[3:] * turns.take(FREE)
        factor = dpotrf(weighted.dot(rows) + self._posture_matrix, clean=0)[0]
        return factor, dpotrs(factor, gradient)[0]

    def _weights(self, *feet: Footing) -> Array:
        """The squared weight of each task's row. A foot on its ball is let go as the weight leaves it."""
        gains, moves, turns = self._gains, [], [self._gains.chest_weight * self._size] * 3
        for foot in feet:
            rocking = gains.rocking_weight + foot.care * (gains.flattening_weight - gains.rocking_weight)
            firm = gains.care * foot.care
            if any(foot.corners):
                firm = 1.0 if any(foot.corners[:2]) else min(foot.load / gains.firm_load, 1.0)
            moves += [gains.swing_weight + firm * (gains.planted_weight - gains.swing_weight)] * 3
            twist, rock = (
                self._size * (gains.swing_turn_weight + firm * (planted - gains.swing_turn_weight))
                for planted in (gains.planted_turn_weight, rocking * self._long_feet)
            )
            turns += (twist, rock, twist)
        # With nothing to push on, the hips could only be raised by throwing the limbs down.
        height = gains.height_weight if any(feet[0].corners + feet[1].corners) else 0.0
        return np.square([gains.centre_weight, gains.centre_weight, height, *moves, *turns])

    def _contacts(self, now: Snapshot, tasks: Tasks) -> tuple[Array, Array]:
        """The generalised force (SPEEDS, 32) along each edge of each corner's friction pyramid, and how cheap it is.

        Any further rows are weighted sums of the forces that should be small.
        """
        corners = self._narrow.dot(now.jacobians[CORNERS].reshape(8, -1)).reshape(2, 4, 3, SPEEDS)
        pyramids = self._pyramid @ np.array([foot.surface.T for foot in tasks.feet])
        cost = self._gains.force_weight**2
        ease = [foot.load * on / cost for foot in tasks.feet for on in foot.corners]
        edges = np.zeros((SPEEDS + 2, 32))
        edges[:SPEEDS] = (pyramids[:, None] @ corners).reshape(32, SPEEDS).T
        edges[SPEEDS, :16], edges[SPEEDS + 1, 16:] = (self._torsions[s][tasks.feet[s].corners] for s in (0, 1))
        return edges, np.array(ease).repeat(4)

    def _knee_floor(self, inverse: Array, rate: float) -> float:
        """The least acceleration that still lets a knee stop short of straight."""
        angle = math.atan2(inverse.item(2, 0), inverse.item(0, 0)) - self._gains.straightest_knee
        return -self._stop * angle - 2 * math.sqrt(self._stop) * rate

    def _constrain(
        self, now: Snapshot, factor: Array, free: Array, edges: Array, ease: Array, floors: list[float], limits: Array
    ) -> Array:
        edges, soft = edges[:SPEEDS], edges[SPEEDS:]
        rows = np.concatenate([np.zeros((len(soft), SPEEDS)), now.mass_matrix[:6]])
        targets, pushes = np.concatenate([np.zeros(len(soft)), -now.bias[:6]]), np.concatenate([soft, edges[:6]])
        held: set[int] = set()
        torques = np.zeros((COUNT, 3))
        for _ in range(_PASSES):
            response = dpotrs(factor, rows.T)[0]
            compliance = rows.dot(response)
            compliance.flat[: len(soft) * (len(rows) + 1) : len(rows) + 1] = 1.0
            if held:
                compliance += _SLACK * np.diag(compliance.diagonal())
            forces, multipliers = solve_forces(compliance, pushes, ease, rows.dot(free) - targets, self._active)
            self._active = forces > 0
            accelerations = free - response.dot(multipliers)
            torques.put(_DRIVEN, (now.mass_matrix.dot(accelerations) + now.bias - edges.dot(forces))[6:])
            sizes = np.sqrt(np.square(torques) @ _ONES)
            axes = []
            for segment in (sizes > limits).nonzero()[0].tolist():
                # Only the hardest-working axis is given up, so that a spent ankle still holds its foot's heading.
                hardest = _AXES[3 * segment + int(np.abs(torques[segment]).argmax())]
                torques[segment] *= limits[segment] / sizes[segment]
                if hardest not in held:
                    axes.append(hardest)
            held.update(axes)
            locking = [s for s in (0, 1) if _KNEES[s] - 3 not in held and accelerations[_KNEES[s]] < floors[s]]
            if not axes and not locking:
                break
            held.update(_KNEES[side] - 3 for side in locking)
            speeds = [3 + axis for axis in axes]
            rows = np.concatenate([rows, now.mass_matrix[speeds], np.eye(SPEEDS)[[_KNEES[s] for s in locking]]])
            spare = torques.ravel()[FREE[axes]] - now.bias[speeds]
            targets = np.concatenate([targets, spare, [floors[side] for side in locking]])
            pushes = np.concatenate([pushes, edges[speeds], np.zeros((len(locking), len(ease)))])
        return torques
