"""The snow's forces on the four corners: Coulomb friction, weak along an edge and strong across it.

They lie in the snow's surface and oppose each corner's slip, so they neither lift the board nor give it energy. The
board is far too light for a force worked out from its present slip: that would reverse the slip within a tick. So the
forces are solved against the slip that the whole body's equations of motion predict for the tick's end.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from ...body.segments import GRAVITY
from ...maths import Array
from .board import BENDING, Board, BoardState, Linkage
from .surface import BED, BED_DRAG, YIELD, Snow

_TIGHTEST = 0.36  # of the sidecut's radius
_CREEP = 0.002  # m/s of slip at which a board at rest meets most of its grip
_MOST_SHARE = 5.0  # times its own load, that the lighter end of an edge grips as if it had
_NEAR = 0.002  # m over the snow within which a corner may touch it in this tick
_DOUBT = 0.4  # m/s by which a corner's slip may be other than forecast
_JOLT = 12.0  # board weights by which the load may grow in a tick, up to three times that in all
_STICKING = 4.0  # m/s along the edge, under which its full grip is there at any slip
_LEAST_LIMIT = 0.01
_SWEEPS = 25
_SETTLED = 3e-3  # of the load, the change in a sweep at which to stop


@dataclass(slots=True)
class Law:
    """The snow's law at one instant. A corner meets limit · slip / √(slip² + softness²), for each newton of load."""

    axes: Array  # (4, 3, 3): at each corner the snow's normal, then the directions across its edge and along it
    speeds: Array  # (4, 3) of each corner along those
    right: float  # the limit across, negative
    left: float
    drag: float  # the limit along
    bed_drag: float  # more, for each newton across
    creep: float  # m/s, the softness along

    def softness(self, run: float) -> float:
        return self.creep + YIELD * abs(run)

    def damping(self, slip: float, run: float) -> tuple[float, float]:
        """s/m: the force across and along for each m/s of these, and each newton of load."""
        across = (self.left if slip < 0 else -self.right) / math.hypot(slip, self.softness(run))
        return across, (self.drag + self.bed_drag * across * abs(slip)) / math.hypot(run, self.creep)

    def limits(self, grip: "Grip") -> tuple[Array, float]:
        """For plain Coulomb friction: the limit across at each corner (4,), and the limit along."""
        (_, slips, runs), (load, pull, _) = self.speeds.T, grip.own.sum(axis=0).tolist()
        sticking = 1 / (1 + np.square(runs * _CREEP / self.creep / _STICKING))
        leftwards = np.where(sticking > 0.5, pull or -slips.sum(), -slips) > 0
        softness = self.creep + YIELD * np.abs(runs)
        shares = np.maximum(np.abs(slips) / np.sqrt(slips * slips + softness * softness), sticking)
        across = np.maximum(shares * np.where(leftwards, self.left, -self.right), _LEAST_LIMIT)
        return across, self.drag + self.bed_drag * abs(pull) / max(load, 1e-9)


@dataclass(frozen=True)
class Grip:
    forces: Array  # (4, 3) N along the snow
    own: Array  # (4, 3) along each corner's axes, so with the load that is expected on it first


NO_GRIP = Grip(np.zeros((4, 3)), np.zeros((4, 3)))


def curvature(board: Board, roll: float) -> float:
    """1/m of the arc that the board carves at an edge angle, positive to the left."""
    return roll / math.hypot(roll, BENDING) / (board.sidecut * max(math.cos(roll), _TIGHTEST))


def law_of(snow: Snow, board: Board, lie: BoardState, bed: float) -> Law:
    """`bed` is how far the board has settled in, from 0 to 1."""
    turn = math.tan(board.corners.item(0, 0) * curvature(board, lie.roll))
    (hx, hy, hz), (lx, ly, lz) = lie.rotation[:, 0].tolist(), lie.frame[:, 1].tolist()
    rows: list[float] = []
    for (nx, ny, nz), bend in zip(lie.normals.tolist(), (turn, -turn, turn, -turn), strict=True):
        x, y, z = hx + bend * lx, hy + bend * ly, hz + bend * lz
        x, y, z = ny * z - nz * y, nz * x - nx * z, nx * y - ny * x
        size = math.hypot(x, y, z) + 1e-12
        x, y, z = x / size, y / size, z / size
        rows += (nx, ny, nz, x, y, z, y * nz - z * ny, z * nx - x * nz, x * ny - y * nx)
    axes, pace = np.array(rows).reshape(4, 3, 3), math.sqrt(board.scale)
    edged = snow.grip(abs(lie.roll))
    flat, edged = min(snow.base, edged) + BED * bed, edged + BED * bed
    right, left = (-flat, edged) if lie.roll > 0 else (-edged, flat)
    return Law(axes, (axes @ lie.speeds[:, :, None])[:, :, 0], right, left, snow.drag, BED_DRAG * bed, _CREEP * pace)


def foreseen(grip: Grip, law: Law, board: Board, loads: Array) -> bool:
    """Whether the forces resist the board whatever a tick brings: its load is steady, and it is too fast to stick."""
    forces, load = grip.own[:, 1:], sum(grip.own[:, 0].tolist())
    doubt = _DOUBT * math.sqrt(board.scale * np.vdot(forces, forces))
    steady = load < _JOLT * board.mass * GRAVITY + min(sum(loads.tolist()), _JOLT * 2 * board.mass * GRAVITY)
    return steady and bool(-np.vdot(forces, law.speeds[:, 1:]) >= doubt)


def solve_grip(
    law: Law, board: Board, lie: BoardState, linkage: Linkage, drive: Array, tick: float, last: Grip
) -> Grip:
    """`drive` is the generalised force of the joints for the coming tick, and `last` is the previous answer."""
    gaps, speeds = lie.gaps.tolist(), law.speeds.tolist()
    near = [at for at in range(4) if gaps[at] + 2 * tick * min(speeds[at][0], 0) < _NEAR * board.scale]
    if not near:
        return NO_GRIP
    axes = law.axes.take(near, 0)
    rows = np.concatenate([linkage.bindings, (axes @ linkage.corners.take(near, 0)).reshape(3 * len(near), -1)])
    jacobians = rows[:, :-1]
    answers = jacobians.dot(dposv(linkage.mass_matrix, np.concatenate([jacobians, [drive - linkage.bias]]).T)[1])
    answers[:, -1] += rows[:, -1]
    # The bindings take whatever force keeps the feet together.
    answers = tick * (answers[6:, 6:] - answers[6:, :6].dot(dposv(answers[:6, :6], answers[:6, 6:])[1]))
    before, guess = law.speeds.take(near, 0).ravel(), last.own.take(near, 0).ravel()
    after = before + answers[:, -1] + answers[:, :-1].dot(guess)
    after[::3] += [max(gaps[at], 0) / tick for at in near]
    found = _sweep(law, near, answers[:, :-1].tolist(), after.tolist(), guess.tolist())
    own = np.zeros((4, 3))
    own[near] = np.reshape(found, (-1, 3))
    return Grip((own[:, None, 1:] @ law.axes[:, 1:])[:, 0], own)


def _sweep(
    law: Law, near: list[int], response: list[list[float]], speeds: list[float], forces: list[float]
) -> list[float]:
    """Projected Gauss-Seidel, over each corner's load, its force across the edge and its force along it."""
    softness = [law.softness(law.speeds.item(corner, 2)) for corner in near]
    mates = [3 * near.index(corner ^ 1) if corner ^ 1 in near else None for corner in near]
    for _ in range(_SWEEPS):
        change = 0.0
        for row, column in enumerate(response):
            own, (index, kind) = column[row], divmod(row, 3)
            slip = speeds[row] - own * forces[row]
            if kind == 0:
                new = max(-slip / own, 0.0)
            else:
                load, mate = forces[3 * index], mates[index]
                # A rigid board cuts as deep at both ends, so they share the grip evenly while both are loaded. That is
                # why weight on the nose lets the tail hold, and weight on the tail swings it out.
                other = 0.0 if mate is None else forces[mate]
                pressed = min(max((load + other) / 2, load + other - _MOST_SHARE * other), _MOST_SHARE * load)
                if kind == 1:
                    limit, soft = pressed * (law.left if slip < 0 else -law.right), softness[index]
                else:
                    limit, soft = law.drag * pressed + law.bed_drag * abs(forces[row - 1]), law.creep
                # Near the present slip the law is limit · slip / (|slip| + soft), which gives a quadratic in the force.
                soft = math.hypot(speeds[row], soft) - abs(speeds[row])
                middle = abs(slip) + soft + own * limit
                new = -2 * limit * slip / (middle + math.sqrt(max(middle * middle - 4 * own * limit * abs(slip), 0)))
            if step := new - forces[row]:
                forces[row] = new
                speeds = [speed + step * each for speed, each in zip(speeds, column, strict=False)]
                change += abs(step)
        if change <= _SETTLED * sum(forces[::3]):
            break
    return forces
