"""The normal equations of a least squares over a row of knots, in which a residual joins three at most."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbsv

from ...control.dynamics import DOFS
from ...maths import Array
from .reference import HORIZON

DIAGONAL = np.arange(DOFS)


class Rows(NamedTuple):
    """Weighted residuals (knots, k), with their Jacobians (knots, k, 37) by knots in a row."""

    residuals: Array
    jacobians: tuple[Array, ...]
    shift: int = 0  # from a residual's own knot to the first of those


class Normal:
    """`blocks[k]` joins each knot to the one k later. The first knot is given, not solved for."""

    def __init__(self) -> None:
        self._strips = np.zeros((HORIZON + 2, DOFS, 4 * DOFS))  # with a knot before the first
        self._gradient, self.cost = np.zeros((HORIZON + 2, DOFS)), 0.0
        self._blocks = [self._strips[..., k * DOFS : (k + 1) * DOFS] for k in range(3)]
        self.blocks, self.gradient = [block[1:] for block in self._blocks], self._gradient[1:]

    def with_rows(self, rows: Rows) -> "Normal":
        twin = Normal()
        twin._strips[:], twin._gradient[:], twin.cost = self._strips, self._gradient, self.cost
        twin.add(rows)
        return twin

    def add(self, rows: Rows) -> None:
        count = len(rows.residuals)
        for index, jacobian in enumerate(rows.jacobians):
            at, turned = slice(first := 1 + rows.shift + index, first + count), jacobian.swapaxes(1, 2).copy()
            self._gradient[at] += (turned @ rows.residuals[..., None])[..., 0]
            for apart, other in enumerate(rows.jacobians[index:]):
                self._blocks[apart][at] += turned @ other
        self.cost += float(np.square(rows.residuals).sum())

    def add_diagonal(self, residuals: Array, weights: Array, stencil: tuple[int, ...], shift: int) -> None:
        """For residuals that are this `stencil` of each unknown alone. `weights` are on their squares."""
        for index, factor in enumerate(stencil):
            at = slice(first := 1 + shift + index, first + len(residuals))
            self._gradient[at] += factor * weights * residuals
            for apart, other in enumerate(stencil[index:]):
                self._blocks[apart][at, DIAGONAL, DIAGONAL] += factor * other * weights
        self.cost += float((weights * residuals**2).sum())

    def solve(self) -> tuple[Array, float]:
        """The step (knots, 37), and the cost that is expected after it."""
        strips, gradient = self._strips[2:], self._gradient[2:].ravel()
        knot, row, column = strips.strides
        band = np.lib.stride_tricks.as_strided(strips, (HORIZON, DOFS, 3 * DOFS), (knot, row + column, column))
        _, step, failed = dpbsv(band.reshape(-1, 3 * DOFS).T, -gradient, lower=1, overwrite_ab=1)
        if failed or not np.isfinite(step).all():
            return np.zeros((HORIZON + 1, DOFS)), np.inf
        return np.vstack([np.zeros(DOFS), step.reshape(HORIZON, DOFS)]), self.cost + float(gradient @ step)
