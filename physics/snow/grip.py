"""The snow's forces on the four corners: Coulomb friction, weak along an edge and strong across it.

They lie in the snow's surface and oppose each corner's slip, so they neither lift the board nor give it energy. The
board is far too light for a force worked out from its present slip: that would reverse the slip within a tick. So the
forces are solved against the slip that the whole body's equations of motion predict for the tick's end.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from ..rotations import cross
from ..segments import Array
from .board import Board, Lie, Linkage
from .surface import Snow

_BENDING = math.radians(10)  # edge angle by which the board has bent into its whole arc
_TIGHTEST = 0.5  # of the sidecut's radius
_YIELD = 0.03  # rad of slip angle at which an edge gives half of its grip
_CREEP = 0.004  # m/s of slip at which it does so at rest
_MOST_SHARE = 1.8  # times its own load, that the lighter end of an edge grips as if it had
_NEAR = 0.01  # m over the snow within which a corner may touch it in this tick
_SWEEPS = 30
_SETTLED = 2e-3  # of the load, the change in a sweep at which to stop
_MEAN = 2 / 3  # of a tick's change in velocity that shows in its travel, over Bullet's substeps
_SIDES = (1.0, 1.0, -1.0, -1.0)


@dataclass(frozen=True)
class Grip:
    forces: Array  # (4, 3) N along the snow
    loads: Array  # (4,) N with which each corner is expected to press on it


def curvature(board: Board, roll: float) -> float:
    """1/m of the arc that the board carves at an edge angle, positive to the left."""
    return max(min(roll / _BENDING, 1.0), -1.0) / (board.sidecut * max(math.cos(roll), _TIGHTEST))


def softness(run: float, size: float = 1.0) -> float:
    """The slip in m/s at which a corner meets half of its grip, when it runs along its edge at `run`."""
    return _CREEP * math.sqrt(size) + _YIELD * abs(run)


def edge_axes(board: Board, lie: Lie) -> Array:
    """(4, 3, 3): at each corner the snow's normal, then the directions across its edge and along it."""
    turns = (board.corners[:, 0] * curvature(board, lie.roll))[:, None]
    along = lie.frame[:, 0] + np.tan(turns) * lie.frame[:, 1]
    across = cross(lie.normals, along)
    across /= np.sqrt((across * across).sum(axis=1, keepdims=True))
    return np.stack([lie.normals, across, cross(across, lie.normals)], axis=1)


def limits(snow: Snow, roll: float) -> tuple[float, float]:
    """The most grip to the right, as a negative number, and to the left."""
    edged = snow.grip(abs(roll))
    flat = min(snow.base, edged)
    return (-flat, edged) if roll > 0 else (-edged, flat)


def sliding_ratios(snow: Snow, board: Board, lie: Lie, size: float) -> Array:
    """(4, 3) the force that each corner would meet at its present slip, for each newton of load."""
    axes, (low, high) = edge_axes(board, lie), limits(snow, lie.roll)
    _, slips, runs = (axes @ lie.speeds[:, :, None])[:, :, 0].T
    soft = np.array([softness(run, size) for run in runs.tolist()])
    across = np.where(slips < 0, high, low) * np.abs(slips) / (np.abs(slips) + soft)
    return (
        across[:, None] * axes[:, 1]
        - ((snow.drag + snow.plough * np.abs(across)) * runs / (np.abs(runs) + softness(0, size)))[:, None] * axes[:, 2]
    )


def limp_grip(snow: Snow, board: Board, lie: Lie, loads: Array, tick: float, size: float) -> Grip:
    """For a fallen rider, whose joints cannot be predicted: no more than would stop the bare board in a tick."""
    forces = sliding_ratios(snow, board, lie, size) * loads[:, None]
    sizes = np.linalg.norm(forces, axis=1) + 1e-12
    slips = np.maximum(-(forces * lie.speeds).sum(axis=1), 0) / sizes
    return Grip(forces * np.minimum(board.mass / 8 * slips / tick / sizes, 1)[:, None], loads)


def solve_grip(
    snow: Snow, board: Board, lie: Lie, linkage: Linkage, drive: Array, tick: float, size: float, last: Grip
) -> Grip:
    """`drive` is the generalised force of the joints for the coming tick, and `last` is the previous answer."""
    rising = (lie.normals * lie.speeds).sum(axis=1)
    near = np.flatnonzero(lie.gaps + tick * np.minimum(rising, 0) < _NEAR * size)
    forces, loads = np.zeros((4, 3)), np.zeros(4)
    if not len(near):
        return Grip(forces, loads)
    axes = edge_axes(board, lie)[near]
    rows = np.concatenate([linkage.bindings, (axes @ linkage.corners[near]).reshape(3 * len(near), -1)])
    pushes = np.column_stack([rows[:, :-1].T, drive - linkage.bias])
    answers = rows[:, :-1] @ dposv(linkage.mass_matrix, pushes)[1]
    answers[:, -1] += rows[:, -1]
    # The bindings take whatever force keeps the feet together.
    answers = tick * (answers[6:, 6:] - answers[6:, :6] @ dposv(answers[:6, :6], answers[:6, 6:])[1])
    before = (axes @ lie.speeds[near, :, None]).ravel()
    free = before + answers[:, -1]
    free[::3] += np.maximum(lie.gaps[near], 0) / tick
    guess = (axes @ last.forces[near, :, None]).ravel()
    guess[::3] = last.loads[near]
    soft = [(softness(run, size), softness(0, size)) for run in before[2::3].tolist()]
    # The nose cuts the groove and the tail runs in it, so the more snow is thrown, the more of the grip is the nose's.
    shares = ((1 + np.sign(board.corners[:, 0]) * snow.plough * abs(math.sin(lie.roll))) / 2).tolist()
    found = _sweep(answers[:, :-1], free, guess, limits(snow, lie.roll), snow, soft, near.tolist(), shares)
    # A slip that changes sides within the tick has gone the force's way for part of it.
    travel = before + _MEAN * (free + answers[:, :-1] @ found - before)
    loads[near] = found[::3]
    found[found * travel > 0] = 0
    forces[near] = (found.reshape(-1, 1, 3)[:, :, 1:] @ axes[:, 1:])[:, 0]
    return Grip(forces, loads)


def _sweep(
    response: Array,
    free: Array,
    guess: Array,
    grips: tuple[float, float],
    snow: Snow,
    soft: list[tuple[float, float]],
    near: list[int],
    shares: list[float],
) -> Array:
    """Projected Gauss-Seidel, over each corner's load, its force across the edge and its force along it."""
    low, high = grips
    own, columns, forces = response.diagonal().tolist(), response.T.copy(), guess.tolist()
    speeds = free + response @ guess

    def resist(row: int, least: float, most: float, soft: float) -> float:
        """The force that is limit · slip / (slip + soft), at the slip that it leaves: a quadratic's lesser root."""
        slip = speeds.item(row) - own[row] * forces[row]
        limit = most if slip < 0 else least
        middle = abs(slip) + soft + own[row] * abs(limit)
        return 2 * limit * abs(slip) / (middle + math.sqrt(middle**2 - 4 * own[row] * abs(limit * slip)))

    def settle(row: int, new: float) -> float:
        if change := new - forces[row]:
            forces[row] = new
            np.add(speeds, columns[row] * change, out=speeds)
        return abs(change)

    for _ in range(_SWEEPS):
        change = 0.0
        for index, corner in enumerate(near):
            row = 3 * index
            change += settle(row, max(forces[row] - speeds.item(row) / own[row], 0.0))
            load = forces[row]
            # A rigid board cuts as deep at both ends, so they share the grip evenly while both are loaded. That is
            # why weight on the nose lets the tail hold, and weight on the tail swings it out.
            edge = sum(forces[3 * i] for i, other in enumerate(near) if _SIDES[other] == _SIDES[corner])
            pressed = min(edge * shares[corner], _MOST_SHARE * load)
            change += settle(row + 1, resist(row + 1, low * pressed, high * pressed, soft[index][0]))
            drag = snow.drag * load + snow.plough * abs(forces[row + 1])
            change += settle(row + 2, resist(row + 2, -drag, drag, soft[index][1]))
        if change <= _SETTLED * sum(forces[::3]):
            break
    return np.array(forces)
