"""Joint torques from tasks: one weighted least squares in the accelerations and the contact forces.

The pelvis has no motor, so its six equations of motion are constraints that only contact forces can meet. A joint at
its torque limit, or a knee about to lock, adds constraints of the same form, and the problem is solved again.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrs

from ..body.body import Sole
from ..body.model import Model
from ..body.segments import CHEST, COUNT, FOOT, FOREARM, PARENTS, PELVIS, SHIN, THIGH, UPPER_ARM
from ..maths import Array
from ..maths.rotations import vee
from ..world.bullet import tick_of
from .contact_forces import solve_forces
from .dynamics import CENTRE, CORNERS, DOFS, FREE, JOINTS, MOTIONS, OWNERS, Snapshot
from .gains import Gains
from .springs import Spring

# Rotation tasks: each segment against its parent, then these against the world.
AIMED = (CHEST, *FOOT)
TURNS = COUNT + len(AIMED)
_CHILDREN = np.array([*range(COUNT), *AIMED])
_BASES = np.array([COUNT, *PARENTS[1:], *[COUNT] * len(AIMED)])  # COUNT stands for the world
_RELATIVE = np.eye(COUNT + 1)[_CHILDREN, :COUNT] - np.eye(COUNT + 1)[_BASES, :COUNT]
# The least squares has three rows for each of these motions, the two feet's in between, and then one for each joint.
_FIRST_MOTIONS, _FEET = (COUNT + CENTRE, COUNT + JOINTS.start), (2, 3)
_TASKS = len(_FIRST_MOTIONS) + len(_FEET) + len(AIMED)
_MOVING_ROWS, _TASK_ROWS = 3 * (_TASKS - len(AIMED)), 3 * _TASKS
_TURNED = np.array([*range(3 * COUNT, 3 * TURNS), *FREE])
_SOLES = slice(COUNT + CORNERS.start, COUNT + CORNERS.stop)
_EDGES = 32  # of the friction pyramids at the corners of both soles
_IDENTITY, _ZEROS = np.eye(2 * DOFS), np.zeros(DOFS)
_KNEES = [3 + int(np.flatnonzero(OWNERS == shin)[0]) for shin in SHIN]
_AXES = {int(axis): index for index, axis in enumerate(FREE)}
_DRIVEN = FREE[3:]
_ONES = np.ones(3)
_STANDARD_SOLE = 0.21  # m from heel to ball
_PASSES = 3
_SLACK = 1e-9  # keeps the constraints' matrix definite when they conflict


class Footing(NamedTuple):
    """What one foot is asked to do."""

    corners: tuple[bool, ...]  # which of the sole's four may push; none in the air
    pivot: tuple[float, ...]  # the point that `acceleration` is for, as weights of the corners and then the ankle
    acceleration: Sequence[float]
    load: float  # the share of the weight that it should carry
    surface: Array  # (3, 3) the frame of the ground under it, with Z the normal; longer X and Y grant more grip
    care: float = 0.0  # from 0 to 1: in the air, how near the ground it is; planted, how badly it should lie flat


@dataclass(frozen=True)
class Tasks:
    acceleration: tuple[float, float, float]  # of the centre of mass in X and Y, and of the hips in Z
    feet: tuple[Footing, Footing]
    rotations: Array  # (TURNS, 3, 3)
    angular_velocities: Array  # (TURNS, 3) each in its own segment's frame
    angular_accelerations: Array  # (TURNS, 3)
    extra: tuple[Array, Array] | None = None  # further tasks, already weighted: rows (k, SPEEDS) and their targets (k,)
    two_ticks: bool = False  # whether the torques are to serve for two ticks, which calls for softer springs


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
        joint, foot, self._stops = (
            Spring.critical(stiffness / size).by_hold(tick_of(body))
            for stiffness in (gains.posture_stiffness, gains.foot_stiffness, gains.stop_stiffness)
        )
        # [lasting, stiffness or damping, task, axis]
        springs = np.array([joint] * (TURNS - 2) + [foot] * 2).transpose(1, 2, 0)[..., None].repeat(3, axis=3)
        self._springs = [tuple(each) for each in springs]

        posture = np.full(COUNT, gains.upper_body_weight)
        posture[list(THIGH + FOOT)], posture[list(SHIN)] = gains.leg_weight, gains.knee_weight
        posture[PELVIS], posture[list(UPPER_ARM + FOREARM)] = gains.pelvis_weight, gains.arm_weight
        # Angular accelerations grow as a body shrinks, and linear ones do not.
        self._rows = np.zeros((_TASK_ROWS + len(FREE), DOFS + 1))  # times (q̈, −1), each should be zero
        self._rows[_TASK_ROWS:, 3:DOFS] = np.eye(len(FREE))
        self._row_weights = np.concatenate([np.zeros(_TASK_ROWS), posture[OWNERS] * size])
        self._size = size
        # The longer a foot is, the further its rocking moves the leg, and the more the leg's tasks resist it.
        self._long_feet = max((body.soles[0].ball - body.soles[0].heel) / (_STANDARD_SOLE * size), 1.0)

        grip = friction * gains.grip
        self._pyramid = body.mass * np.array([(x, y, 1) for x in (grip, -grip) for y in (grip, -grip)])
        self._torsions = [
            _torsions(sole, gains.torsion_weight * self._pyramid / body.mass / size) for sole in body.soles
        ]
        wide = (1 + gains.sole_width) / 2
        self._narrow = np.kron(np.eye(2), [[wide, 1 - wide], [1 - wide, wide]])
        self._chosen = np.zeros((_TASKS, MOTIONS))
        self._chosen[[0, 1, *range(-len(AIMED), 0)], [*_FIRST_MOTIONS, *AIMED]] = 1
        ends = [[*range(CORNERS.start + 4 * s, CORNERS.start + 4 * s + 4), JOINTS.start + FOOT[s]] for s in (0, 1)]
        self._pivots = (np.array(ends) + COUNT + MOTIONS * np.array(_FEET)[:, None]).ravel()  # in the flat `_chosen`
        self._surfaces: tuple[object, object] = (None, None)  # those for which `_directions` holds
        self._footprints: dict[tuple[bool, ...], tuple[Array, Array]] = {}
        self._frames = np.tile(np.eye(3), (COUNT + 1, 1, 1))
        self._active = np.ones(_EDGES, dtype=bool)

    def torques(self, now: Snapshot, tasks: Tasks, strength: float) -> Array:
        """Torques (14, 3), each in its segment's frame and within its limit."""
        self._frames[:COUNT] = now.rotations
        own = self._frames.take(_CHILDREN, 0).transpose(0, 2, 1)
        inverse = own @ self._frames.take(_BASES, 0)
        angular_velocities = (own @ _RELATIVE.dot(now.angular_velocities)[:, :, None])[:, :, 0]
        stiffness, damping = self._springs[tasks.two_ticks]
        turns = (
            tasks.angular_accelerations
            + stiffness * vee(inverse @ tasks.rotations)
            + damping * (tasks.angular_velocities - angular_velocities)
        )
        factor, free = self._least_squares(now, tasks, turns)
        edges, ease = self._contacts(now, tasks)
        floors = [
            self._knee_floor(inverse[shin], angular_velocities.item(shin, 1), self._stops[tasks.two_ticks])
            for shin in SHIN
        ]
        return self._constrain(now, factor, free, edges, ease, floors, self._limits * strength)

    def _least_squares(self, now: Snapshot, tasks: Tasks, turns: Array) -> tuple[Array, Array]:
        """The Cholesky factor of the tasks' normal equations, and the accelerations that would suit them best."""
        left, right = tasks.feet
        rows, weights = self._rows, self._row_weights
        self._chosen.put(self._pivots, left.pivot + right.pivot)
        self._chosen.dot(now.motions.reshape(MOTIONS, -1), out=rows[:_TASK_ROWS].reshape(_TASKS, -1))
        x, y, z = tasks.acceleration
        moves = (x, y, 0.0, 0.0, 0.0, z, *left.acceleration, *right.acceleration)
        rows[_TASK_ROWS:, DOFS] = 0.0
        wanted = rows[:, DOFS]
        np.subtract(np.concatenate((moves, turns.take(_TURNED))), wanted, out=wanted)
        weights[:_TASK_ROWS] = self._weights(left, right)
        weighted = rows * weights[:, None]
        if tasks.extra is not None:
            weighted = np.vstack([weighted, np.column_stack(tasks.extra)])
        normal = weighted.T.dot(weighted)
        factor, free, _ = dposv(normal[:DOFS, :DOFS], normal[DOFS, :DOFS])
        return factor, free

    def _weights(self, left: Footing, right: Footing) -> list[float]:
        """The weight of each task's row. A foot on its ball is let go as the weight leaves it."""
        gains, size = self._gains, self._size
        # With nothing to push on, the hips could only be raised by throwing the limbs down.
        height = gains.height_weight if True in left.corners or True in right.corners else 0.0
        moves, turns = (
            [gains.centre_weight, gains.centre_weight, 0.0, 0.0, 0.0, height],
            [gains.chest_weight * size] * 3,
        )
        for foot in (left, right):
            rocking = gains.rocking_weight + foot.care * (gains.flattening_weight - gains.rocking_weight)
            firm = gains.care * foot.care
            if True in foot.corners:
                firm = 1.0 if True in foot.corners[:2] else min(foot.load / gains.firm_load, 1.0)
            moves += [gains.swing_weight + firm * (gains.planted_weight - gains.swing_weight)] * 3
            loose = (1 - firm) * gains.swing_turn_weight
            twist = size * (loose + firm * gains.planted_turn_weight)
            turns += (twist, size * (loose + firm * rocking * self._long_feet), twist)
        return moves + turns

    def _contacts(self, now: Snapshot, tasks: Tasks) -> tuple[Array, Array]:
        """The generalised force (SPEEDS, 32) along each edge of each corner's friction pyramid, and how cheap it is.

        Any further rows are weighted sums of the forces that should be small.
        """
        left, right = tasks.feet
        if left.surface is not self._surfaces[0] or right.surface is not self._surfaces[1]:
            self._surfaces, self._directions = (
                (left.surface, right.surface),
                self._edges_on(left.surface, right.surface),
            )
        if (down := left.corners + right.corners) not in self._footprints:
            self._footprints[down] = self._footprint(left.corners, right.corners)
        torsions, usable = self._footprints[down]
        edges = np.empty((DOFS + 2, _EDGES))
        now.motions[_SOLES].reshape(-1, DOFS + 1).T.dot(self._directions, out=edges[:-1])
        edges[DOFS:] = torsions
        return edges, np.dot((left.load, right.load), usable)

    def _edges_on(self, *surfaces: Array) -> Array:
        """The forces (24, 32) on the corners for each edge, which acts a little way in from the sole's side."""
        forces = np.zeros((2, 4, 3, 2, 4, 4))
        for side, surface in enumerate(surfaces):
            forces[side, :, :, side] = self._narrow[:, None, :, None] * surface.dot(self._pyramid.T)[:, None]
        return forces.reshape(-1, _EDGES)

    def _footprint(self, *corners: tuple[bool, ...]) -> tuple[Array, Array]:
        """For each foot and edge (2, 32): the moment about the normal, and the ease for each share of the weight."""
        own = np.eye(2).repeat(_EDGES // 2, axis=1)
        torsions = np.concatenate([self._torsions[side][corners[side]] for side in (0, 1)])
        return own * torsions, own * np.repeat(corners, 4) / self._gains.force_weight**2

    def _knee_floor(self, inverse: Array, rate: float, stop: Spring) -> float:
        """The least acceleration that still lets a knee stop short of straight."""
        angle = math.atan2(inverse.item(2, 0), inverse.item(0, 0)) - self._gains.straightest_knee
        return -stop.stiffness * angle - stop.damping * rate

    def _constrain(
        self, now: Snapshot, factor: Array, free: Array, edges: Array, ease: Array, floors: list[float], limits: Array
    ) -> Array:
        mass, bias, soft = now.mass_matrix, now.bias, len(edges) - DOFS
        # Each constraint is rows · q̈ + offsets = pushes · forces. The soft ones come first, and have only pushes.
        rows, offsets, pushes = mass[:6], bias[:6], np.concatenate((edges[DOFS:], edges[:6]))
        held: set[int] = set()
        torques = np.zeros((COUNT, 3))
        for _ in range(_PASSES):
            response = dpotrs(factor, rows.T)[0]
            compliance = _IDENTITY[: len(pushes), : len(pushes)].copy()
            compliance[soft:, soft:] = rows.dot(response)
            if held:
                compliance += _SLACK * np.diag(compliance.diagonal())
            wanted = np.concatenate((_ZEROS[:soft], rows.dot(free) + offsets))
            forces, multipliers, self._active = solve_forces(compliance, pushes, ease, wanted, self._active)
            accelerations = free - response.dot(multipliers[soft:])
            torques.put(_DRIVEN, (mass.dot(accelerations) + bias - edges[:DOFS].dot(forces))[6:])
            sizes = np.sqrt(np.square(torques).dot(_ONES))
            axes = []
            for segment in (sizes > limits).nonzero()[0].tolist():
                # Only the hardest-working axis is given up, so that a spent ankle still holds its foot's heading.
                hardest = _AXES[3 * segment + int(np.abs(torques[segment]).argmax())]
                torques[segment] *= limits[segment] / sizes[segment]
                if hardest not in held:
                    axes.append(hardest)
            held.update(axes)
            locking = [s for s in (0, 1) if _KNEES[s] - 3 not in held and accelerations.item(_KNEES[s]) < floors[s]]
            if not axes and not locking:
                break
            held.update(_KNEES[side] - 3 for side in locking)
            speeds = [3 + axis for axis in axes]
            rows = np.concatenate([rows, mass[speeds], _IDENTITY[[_KNEES[side] for side in locking], :DOFS]])
            spent = bias[speeds] - torques.take(FREE[axes])
            offsets = np.concatenate([offsets, spent, [-floors[side] for side in locking]])
            pushes = np.concatenate([pushes, edges[speeds], np.zeros((len(locking), len(ease)))])
        return torques
