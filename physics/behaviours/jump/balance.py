"""The sway and lean that make a sequence of poses possible.

On the ground, the moment about the centre of mass must come from pressure under the soles. In the air there is none,
and no sideways force. Both are linear in small changes to the centre of mass's path and to the trunk's attitude, so
the whole jump is one sparse least squares. It finds the lean before a long jump, and the wind-up before a turn.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ...body.segments import GRAVITY
from ...maths import Array

FREEDOMS = 5  # the centre of mass's X and Y, then the trunk's turn about X, Y and Z
# What counts as one unit of cost, for the standard body.
_FLAT, _ON_TOES, _TWIST = 0.03, 0.004, 0.03  # m of centre of pressure from its place; and of lever about the vertical
_LEAST_LOAD = 0.05  # body weights, which is all that the air is allowed
_DRIFT = 0.003  # m/s² sideways in the air
_SWAY = 3.0  # m/s² sideways on the ground
_LEAN = np.array([0.12, 0.15, 0.4])  # rad from the pose
_LURCH = 25.0  # rad/s²
_PINNED = 1e-4  # m or rad, at either end


@dataclass(frozen=True)
class JumpMotion:
    """A jump as it is so far. Momenta are per kg, and lie between the samples."""

    times: Array  # (n,)
    centre: Array  # (n, 3)
    lean: Array  # (n, 3) rotation vectors in the world
    momentum: Array  # (n − 1, 3)
    response: Array  # (n − 1, 3, FREEDOMS) momentum for a unit rate of each freedom
    pressure: Array  # (n, 3) where the ground should push
    on_toes: Array  # (n,) from 0 to 1
    airborne: Array  # (n,) bool


def _blocks(blocks: Array) -> sparse.bsr_matrix:
    return sparse.bsr_matrix((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1)))


def _each(matrix: sparse.spmatrix, width: int) -> sparse.csr_matrix:
    return sparse.kron(matrix, sparse.identity(width), format="csr")


def correction(motion: JumpMotion, ends: Array, size: float) -> Array:
    """The change (n, FREEDOMS) to make. The centre of mass starts and finishes at rest over `ends` (2, 2)."""
    count, steps = len(motion.times), np.diff(motion.times)
    spans = (steps[1:] + steps[:-1]) / 2
    rate = sparse.diags([-1 / steps, 1 / steps], [0, 1], (count - 1, count))
    change = sparse.diags([-1 / spans, 1 / spans], [0, 1], (count - 2, count - 1))
    second, inner = change @ rate, sparse.eye(count - 2, count, 1)

    force = second @ motion.centre + (0, 0, GRAVITY)
    arm, airborne = (motion.centre - motion.pressure)[1:-1], motion.airborne[1:-1]
    arm[airborne] = 0
    moment = change @ motion.momentum + np.cross(arm, force)
    by_place, by_force = np.zeros((2, count - 2, 3, FREEDOMS))
    for axis, unit in enumerate(np.eye(3)[:2]):
        by_place[:, :, axis], by_force[:, :, axis] = np.cross(unit, force) * ~airborne[:, None], np.cross(arm, unit)
    accelerations = _each(second, FREEDOMS)
    moments = _each(change, 3) @ _blocks(motion.response) @ _each(rate, FREEDOMS)
    moments += _blocks(by_place) @ _each(inner, FREEDOMS) + _blocks(by_force) @ accelerations

    toes = np.where(airborne, 1.0, motion.on_toes[1:-1])
    slack = _FLAT + (_ON_TOES - _FLAT) * toes
    levers = size * np.column_stack([slack, slack, np.where(airborne, _ON_TOES, _TWIST)])
    load = np.maximum(force[:, 2:], _LEAST_LOAD * GRAVITY)
    smooth = np.full((count - 2, FREEDOMS), _LURCH / size)
    smooth[:, :2] = np.where(airborne, _DRIFT, _SWAY)[:, None]
    near = np.tile([np.inf, np.inf, *_LEAN], (count, 1))
    near[[0, 1, -2, -1]] = _PINNED
    values = np.hstack([motion.centre[:, :2], motion.lean])
    astray = values.copy()
    astray[:2, :2] -= ends[0]
    astray[-2:, :2] -= ends[1]

    root = np.sqrt(np.concatenate([spans[:1], spans, spans[-1:]]))[:, None]
    weights = np.concatenate(
        [part.ravel() for part in (root[1:-1] / (levers * load), root[1:-1] / smooth, root / near)]
    )
    matrix = sparse.diags(weights) @ sparse.vstack([moments, accelerations, sparse.identity(values.size)])
    residual = weights * np.concatenate([moment.ravel(), (second @ values).ravel(), astray.ravel()])
    step: Array = spsolve((matrix.T @ matrix).tocsc(), -matrix.T @ residual, permc_spec="NATURAL")
    return step.reshape(count, FREEDOMS)
