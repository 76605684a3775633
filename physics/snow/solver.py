"""The whole-body solver, for feet that stand on a sliding board instead of on the ground."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from ..control.dynamics import FREE, OWNERS, Snapshot
from ..control.gains import Gains
from ..control.whole_body import Tasks, WholeBody
from ..model import Model
from ..segments import Array
from .board import Linkage


@dataclass(frozen=True, kw_only=True)
class BoardTasks(Tasks):
    """Of the inherited tasks only the joints' rotations are used."""

    linkage: Linkage
    rows: Array  # (k, SPEEDS + 1) weighted, such that rows @ (accelerations, 1) should be zero
    posture: Array  # (14,) the weight of each joint's rotation
    edges: Array  # (SPEEDS, n) the generalised forces that the snow can give
    ease: Array  # (n,) 1 for those of corners that are down, and else 0


class BoardBody(WholeBody):
    def __init__(self, model: Model, gains: Gains, edges: int) -> None:
        super().__init__(model, gains, friction=0.0)
        self._active = np.ones(edges, dtype=bool)

    def torques(self, now: Snapshot, tasks: Tasks, strength: float) -> Array:
        assert isinstance(tasks, BoardTasks)
        loaded = replace(now, mass_matrix=tasks.linkage.mass_matrix, bias=tasks.linkage.bias)
        return super().torques(loaded, tasks, strength)

    def _least_squares(self, now: Snapshot, tasks: Tasks, turns: Array) -> tuple[Array, Array]:
        assert isinstance(tasks, BoardTasks)
        # Where the whole body goes is left to the snow; the small weight only keeps the matrix definite.
        posture = np.concatenate([np.full(3, 1e-3), (tasks.posture[OWNERS] * self._size) ** 2])
        normal = tasks.rows[:, :-1].T @ tasks.rows
        gradient = -normal[:, -1]
        gradient[3:] += posture[3:] * turns.ravel()[FREE]
        factor = dpotrf(normal[:, :-1] + np.diag(posture), clean=0)[0]
        return factor, dpotrs(factor, gradient)[0]

    def _contacts(self, now: Snapshot, tasks: Tasks) -> tuple[Array, Array]:
        assert isinstance(tasks, BoardTasks)
        return tasks.edges, tasks.ease / self._gains.force_weight**2
