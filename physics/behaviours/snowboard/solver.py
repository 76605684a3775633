"""Joint torques for a body on a sliding board: a least squares in its accelerations and in the snow's forces.

The pelvis has no motor, so its six equations of motion are constraints, and so is the snow's law at each end of the
board. An end that would have to pull, a joint at its torque limit and a knee about to lock add more, and the problem is
solved again.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgesv

from ...body.model import Model
from ...body.segments import COUNT, PARENTS, SHIN
from ...control.dynamics import DOFS, DRIVEN, FREE, KNEES, Snapshot
from ...control.gains import Gains
from ...maths import Array
from ...maths.rotations import vee
from .board import Linkage

_UNKNOWNS = DOFS + 6  # then for nose and tail: the load, and the forces across and along, for each kilogram
_PARENTS = np.array([0, *PARENTS[1:]])
_SPEED_OF = {int(axis): 3 + index for index, axis in enumerate(FREE)}
_PASSES = 3
_FLAILING = 0.1  # of the largest torque limit
_SLACK = 1e-6  # keeps the matrix regular when constraints conflict
_STRAIGHTEST = 0.2  # rad


@dataclass(frozen=True)
class End:
    """The snow's law at one end of the board. A force is ratio · load − damping · acceleration."""

    gap: float  # m over the snow
    rise: float  # m/s
    down: bool
    ratios: tuple[float, float]  # across and along
    dampings: tuple[float, float]  # kg/kg


@dataclass(frozen=True)
class BoardTasks:
    linkage: Linkage
    rows: Array  # (k, SPEEDS + 1) weighted, such that rows @ (accelerations, 1) should be zero
    joints: Array  # (14, 3, 3) the rotation of each, less the pelvis's
    angular_velocities: Array  # (14, 3) and its rate
    angular_accelerations: Array  # (14, 3) and its acceleration
    posture: Array  # (SPEEDS,) the squared weight of each axis of those
    contacts: Array  # (6, SPEEDS + 1) the acceleration of each end: normal, across, along
    ends: tuple[End, End]


class BoardSolver:
    def __init__(self, model: Model, gains: Gains) -> None:
        self.strained = False  # whether the last torques met any limit
        self._limits, self._mass, size = model.torque_limits, model.body.mass, model.body.size
        self._stiffness, self._stop = gains.posture_stiffness / size, gains.stop_stiffness / size

    def torques(self, now: Snapshot, tasks: BoardTasks, boots: Array, strength: float) -> Array:
        """Torques (14, 3), each in its segment's frame: the boots', and the muscles' within their limits."""
        own = now.rotations.transpose(0, 2, 1)
        inverse = own @ now.rotations.take(_PARENTS, 0)
        angular_velocities = (own @ (now.angular_velocities - now.angular_velocities.take(_PARENTS, 0))[:, :, None])[
            :, :, 0
        ]
        turns = self._stiffness * vee(inverse @ tasks.joints) + 2 * math.sqrt(self._stiffness) * (
            tasks.angular_velocities - angular_velocities
        )
        turns += tasks.angular_accelerations

        # Each row of `laws` times (unknowns, 1) is the torque on that speed, for each kilogram.
        laws = np.concatenate([tasks.linkage.mass_matrix, tasks.contacts[:, :-1], [tasks.linkage.bias]]).T / self._mass
        laws[6:, -1] -= boots.take(DRIVEN) / self._mass
        laws[:, DOFS:-1] *= -self._mass
        normal = tasks.rows.T.dot(tasks.rows)
        wanted = -normal[:-1, -1]
        wanted[3:] += tasks.posture[3:] * turns.take(FREE)
        normal = normal[:-1, :-1] + np.diag(tasks.posture)
        rows = [laws[:6], self._snow(tasks)]
        held = {DOFS + 3 * index for index, end in enumerate(tasks.ends) if not end.down}
        floors = [self._knee_floor(inverse[shin], angular_velocities.item(shin, 1)) for shin in SHIN]
        limits, best, least_excess = self._limits * strength, np.zeros((COUNT, 3)), math.inf
        rows += [_fixed(unknown, 0.0) for unknown in held]
        for _ in range(_PASSES):
            found, torques, count = _solve(normal, wanted, np.concatenate(rows)), np.zeros((COUNT, 3)), len(held)
            torques.put(DRIVEN, laws[6:].dot(found) * self._mass)
            sizes = np.sqrt((torques * torques).sum(axis=1))
            over = (sizes > limits).nonzero()[0].tolist()
            excess = sum(sizes[segment] - limits[segment] for segment in over)
            # To throw the rest of the body about is worse than to let the tasks go unmet.
            if excess > least_excess + _FLAILING * limits.max():
                break
            best, least_excess = torques, excess
            for unknown, least in zip((DOFS, DOFS + 3, *KNEES), (0.0, 0.0, *floors), strict=True):
                if unknown not in held and found.item(unknown) < least:
                    held.add(unknown)
                    rows.append(_fixed(unknown, least))
            for segment in over:
                # Only the hardest-working axis is given up.
                axis = int(np.abs(torques[segment]).argmax())
                torques[segment] *= limits[segment] / sizes[segment]
                if (speed := _SPEED_OF[3 * segment + axis]) not in held:
                    held.add(speed)
                    rows.append(laws[speed : speed + 1].copy())
                    rows[-1][0, -1] -= torques[segment, axis] / self._mass
            if len(held) == count:
                break
        self.strained = bool(held)
        return best + boots

    def _snow(self, tasks: BoardTasks) -> Array:
        """Four rows that tie the forces along the snow to the loads, which the ends that are down share evenly."""
        rows, share = np.zeros((4, _UNKNOWNS + 1)), 1 / max(sum(end.down for end in tasks.ends), 1)
        for index, end in enumerate(tasks.ends):
            for axis, (ratio, damping) in enumerate(zip(end.ratios, end.dampings, strict=True)):
                row, own, scale = rows[2 * index + axis], 3 * index + axis + 1, 1 / (1 + damping)
                row[DOFS + own] = scale
                if end.down:
                    row[:DOFS] = damping * scale * tasks.contacts[own, :-1]
                    row[-1] = damping * scale * tasks.contacts.item(own, -1)
                    row[DOFS] = row[DOFS + 3] = -ratio * share * scale
        return rows

    def _knee_floor(self, inverse: Array, rate: float) -> float:
        """The least acceleration that still lets a knee stop short of straight."""
        angle = math.atan2(inverse.item(2, 0), inverse.item(0, 0)) - _STRAIGHTEST
        return -self._stop * angle - 2 * math.sqrt(self._stop) * rate


def _fixed(unknown: int, value: float) -> Array:
    row = np.zeros((1, _UNKNOWNS + 1))
    row[0, unknown], row[0, -1] = 1.0, -value
    return row


def _solve(normal: Array, wanted: Array, rows: Array) -> Array:
    """The unknowns and a final 1, from the Karush-Kuhn-Tucker equations."""
    size = _UNKNOWNS + len(rows)
    matrix = np.zeros((size, size))
    matrix.flat[:: size + 1] = -(_SLACK**2)
    matrix[:DOFS, :DOFS] = normal
    matrix.flat[DOFS * (size + 1) : _UNKNOWNS * (size + 1) : size + 1] = _SLACK
    matrix[_UNKNOWNS:, :_UNKNOWNS] = rows[:, :-1]
    matrix[:_UNKNOWNS, _UNKNOWNS:] = rows[:, :-1].T
    found: Array = dgesv(matrix.T, np.concatenate([wanted, np.zeros(6), -rows[:, -1]]), overwrite_a=1)[2]
    found[_UNKNOWNS] = 1.0
    return found[: _UNKNOWNS + 1]
