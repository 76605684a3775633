"""Inverse kinematics for the whole body on the ground: the pose nearest to a wanted one that rests on given pads."""

from dataclasses import dataclass

import numpy as np

from ..body.model import Model
from ..body.segments import COUNT, FOOT, PELVIS, THIGH
from ..maths import Array
from ..maths.rotations import from_vectors, logarithms
from ..world.ground import Ground, heights_under
from .dynamics import DOFS, FREE, OWNERS
from .kinematics import Knots, Pads

# Tolerances, for the standard body: each is the error that costs as much as any other.
_TURNED = np.full(COUNT, 0.3)  # rad of each joint
_TURNED[: THIGH[0] // 2], _TURNED[list(FOOT)] = 0.12, 0.5
_SHIFTED, _PINNED, _BALANCED = 0.25, 0.004, 0.012  # m: of the pelvis, of a pad, and of the centre of mass
_STRAINED, _SPARE = 0.02, 0.04  # rad past a joint's range, less what is kept spare
_DAMPING, _LONGEST = 12.0, 0.35  # of a step, and its size in rad or m


@dataclass(frozen=True)
class Wishes:
    """Each array has a row for each pose. Where a number is NaN, anything will do."""

    root: Array  # (n, 3)
    local: Array  # (n, 14, 3, 3)
    down: Array  # (n, pads) bool
    places: Array  # (n, pads, 2) over the ground
    room: Array  # (n, pads) m under those that are not down
    balance: Array  # (n, pads) the shares of the mean that the centre of mass is to be over; zero leaves it free


class Poser:
    """Gauss-Newton steps, for many poses at once."""

    def __init__(self, model: Model, pads: Pads, ground: Ground) -> None:
        self._model, self.pads, self._ground = model, pads, ground
        self._middles, self.size = from_vectors(model.ranges.middles), model.body.size

    def points(self, root: Array, local: Array) -> Array:
        """(n, pads, 3) the underside of each."""
        knots = Knots(self._model.body, root, local)
        return self.pads.lowest(knots.joints, knots.rotations)

    def floors(self, points: Array) -> Array:
        return heights_under(self._ground, points, float(points[..., 2].min()))

    def solve(self, wishes: Wishes, rounds: int) -> tuple[Array, Array]:
        """The roots and the joints' rotations."""
        root, local, turned = wishes.root, wishes.local, np.zeros((len(wishes.root), 3 * COUNT))
        for _ in range(rounds):
            residuals, jacobians = self._rows(wishes, root, local)
            normal = jacobians.swapaxes(1, 2) @ jacobians + _DAMPING * np.eye(DOFS)
            step = -np.linalg.solve(normal, jacobians.swapaxes(1, 2) @ residuals[..., None])[..., 0]
            step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST, 1)
            turned[:, FREE] = step[:, 3:]
            root, local = root + step[:, :3], local @ from_vectors(turned.reshape(-1, COUNT, 3))
        return root, local

    def _rows(self, wishes: Wishes, root: Array, local: Array) -> tuple[Array, Array]:
        body, count = self._model.body, len(root)
        knots, eye = Knots(body, root, local), np.eye(DOFS)
        points = self.pads.lowest(knots.joints, knots.rotations)
        moves = knots.jacobians(self.pads.segments, points + self.pads.radii[:, None] * (0, 0, 1))
        astray = np.hstack([root - wishes.root, self._turns(wishes.local, local)])
        gaps = points[..., 2] - self.floors(points) - wishes.room * ~wishes.down
        slips, pinned = (points[..., :2] - wishes.places).reshape(count, -1), 1 / (_PINNED * body.size)
        shares, strains = wishes.balance[:, None], self._strains(local)
        parts = [
            (astray, eye, 1 / np.append(np.full(3, _SHIFTED * body.size), _TURNED[OWNERS])),
            (gaps, moves[:, :, 2], pinned * (wishes.down | (gaps < 0))),
            (np.nan_to_num(slips), moves[:, :, :2].reshape(count, -1, DOFS), pinned * np.isfinite(slips)),
            (
                (knots.centre - (shares @ points)[:, 0])[:, :2],
                (knots.centre_jacobians - (shares @ moves.reshape(count, -1, 3 * DOFS)).reshape(count, 3, DOFS))[:, :2],
                shares.sum(axis=2) / (_BALANCED * body.size),
            ),
            (strains, eye[3:], (strains != 0) / _STRAINED),
        ]
        weights = [np.broadcast_to(weight, errors.shape) for errors, _, weight in parts]
        return (
            np.hstack([errors * weight for (errors, _, _), weight in zip(parts, weights, strict=True)]),
            np.hstack([rows * weight[..., None] for (_, rows, _), weight in zip(parts, weights, strict=True)]),
        )

    @staticmethod
    def _turns(start: Array, end: Array) -> Array:
        return logarithms(start.swapaxes(-1, -2) @ end).reshape(len(end), -1)[:, FREE]

    def _strains(self, local: Array) -> Array:
        """(n, 34) how far each axis is past its range, with its sign."""
        ranges = self._model.ranges
        excess = np.maximum(ranges.excess(local) + np.minimum(_SPARE, ranges.spans), 0)
        excess[:, PELVIS] = 0
        return np.asarray(excess.reshape(len(local), -1)[:, FREE] * np.sign(self._turns(self._middles[None], local)))
