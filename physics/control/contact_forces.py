"""Contact forces that only push: a non-negative least squares, solved through its small dual."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import dposv
from scipy.optimize import nnls

from ..maths import Array, stable

_ROUNDS = 10


def solve_forces(
    compliance: Array, edges: Array, ease: Array, wanted: Array, active: Array
) -> tuple[Array, Array, Array]:
    """Minimise rᵀ·compliance⁻¹·r + Σ λ²/ease over λ ≥ 0, where r = wanted − edges·λ.

    Returns λ, the multipliers y = compliance⁻¹·r, and the edges in use. At the optimum λ = ease·max(edgesᵀ·y, 0), so
    once those edges are known, y is one small linear solve. `active` guesses them: the last tick's are nearly right.
    """
    weighted = edges * ease
    for _ in range(_ROUNDS):
        multipliers = dposv(compliance + (weighted * active).dot(edges.T), wanted)[1]
        forces = multipliers.dot(weighted)
        pushing = forces > 0.0
        if pushing.tobytes() == active.tobytes():
            return forces * pushing, multipliers, pushing
        active = pushing
    forces, multipliers = solve_forces_plainly(compliance, edges, ease, wanted)
    return forces, multipliers, forces > 0


def solve_forces_plainly(compliance: Array, edges: Array, ease: Array, wanted: Array) -> tuple[Array, Array]:
    """The same by Lawson and Hanson's method, which always ends but takes ten times as long."""
    forces, usable = np.zeros(len(ease)), ease > 0
    if usable.any():
        lower = cholesky(compliance, lower=True)
        whitened = solve_triangular(lower, np.column_stack([edges[:, usable], wanted]), lower=True)
        matrix = np.vstack([whitened[:, :-1], np.diag(stable.power(ease[usable], -0.5))])
        forces[usable] = nnls(matrix, np.concatenate([whitened[:, -1], np.zeros(usable.sum())]), maxiter=1000)[0]
    return forces, np.linalg.solve(compliance, wanted - edges @ forces)
