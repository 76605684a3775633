"""Bend each swing, as little as will do, so that the whole foot clears the ground between its two holds."""

import functools

import numpy as np
from scipy.optimize import nnls

from ...body.body import Body
from ...body.foot import hold_frames, rocker, sole_table
from ...maths import Array, stable
from ...maths.rotations import about, apply
from ...world.ground import Floor, Ground
from .timeline import Timeline

_CLEARANCE = 0.03  # m over anything that stands proud of the holds
_WARINESS = 0.25  # of the range of heights under a swing, kept as clearance
_BERTH = 0.025  # m ahead of the toes and behind the heel, in mid-swing
_NEGLIGIBLE = 0.002  # m
_FADE = 0.3  # of a swing, at each end, over which the clearance and the berth shrink to nothing
_WAITS = (1.0, 1.7, 2.6, 3.8)  # powers of the progress: the higher, the longer a foot rises before it sets off
_RETREAT = 0.04  # m that a waiting foot is drawn back from the riser
_SHARPEST = 5.0  # m that a foot can gain in the square of a share of its swing
_TAUTNESS = 0.12  # of a swing: beyond this from an obstacle, the foot is drawn back to its own arc
_MISS_COST = 3e7  # of a square metre that is not cleared, against the mean square of acceleration for each swing²


def swerves(ground: Ground, body: Body, line: Timeline, holds: Array, pitch: Array, progress: Array) -> Array | float:
    """What to add to the positions (n, 2, 3) of `holds`, which have gone a share `progress` (n, 2) of their way."""
    if isinstance(ground, Floor):
        return 0.0
    moves = np.zeros((len(holds), 2, 3))
    ankles = rocker(sole_table(body.soles), pitch, line.swings)
    for side in (0, 1):
        aloft = np.flatnonzero((line.swings[:, side] > 0) & (line.swings[:, side] < 1 - 1e-6))
        for rows in np.split(aloft, np.flatnonzero(np.diff(aloft) > 1) + 1):
            if len(rows) > 2:
                ends = np.array([line.origins[rows[0], side], line.targets[rows[0], side]])
                shares = line.swings[rows, side]
                points = _outline(body, side, holds[rows, side], ankles[rows, side], pitch[rows, side], shares)
                moves[rows, side] = _swerve(ground, body.size, points, ends, shares, progress[rows, side].clip(0, 1))
    return moves


def _fade(shares: Array) -> Array:
    return np.minimum(np.minimum(shares, 1 - shares) / _FADE, 1)[:, None]


def _outline(body: Body, side: int, holds: Array, ankles: Array, pitch: Array, shares: Array) -> Array:
    """Points (n, 10, 3) along both edges of the sole, from heel to toe tip."""
    sole = body.soles[side]
    stations = np.repeat([*np.linspace(sole.heel, sole.ball, 4), sole.tip], 2)
    own = np.column_stack([stations, sole.middle + sole.half_width * np.tile((-1, 1), 5), np.full(10, -sole.depth)])
    points = ankles[:, None] + apply(about(1, pitch)[:, None], own)
    # Toes stay bent, and so reach further, until the foot is well off the ground.
    points[:, -2:, 0] = points[:, -4:-2, 0] + sole.tip - sole.ball
    points[:, -2:, 2] = np.maximum(points[:, -2:, 2], 0)
    points[:, :2, 0] -= _BERTH * body.size * _fade(shares)
    points[:, -2:, 0] += _BERTH * body.size * _fade(shares)
    return holds[:, None, :3] + apply(hold_frames(holds)[:, None], points)


def _swerve(ground: Ground, size: float, points: Array, ends: Array, shares: Array, progress: Array) -> Array:
    """The moves (n, 3) for one swing between two holds (2, 6)."""
    normals = hold_frames(ends)[..., 2]
    limit = _SHARPEST * size * np.minimum(shares, 1 - shares) ** 2

    def attempt(warped: Array) -> tuple[float, Array]:
        moves = np.zeros((len(shares), 3))
        moves[:, :2] = np.outer(warped - progress, ends[1, :2] - ends[0, :2])
        places = points[..., :2] + moves[:, None, :2]
        heights = ground.heights(places, float(ends[:, 2].max()))
        planes = ((ends[:, :3] * normals).sum(axis=1) - places @ normals[:, :2].T) / normals[:, 2]
        # Level ground leaves the gait's own swing alone. Any slope or unevenness earns some room for error.
        proud = np.fmax(heights - planes.min(axis=2), _WARINESS * np.ptp(np.nan_to_num(heights, nan=ends[0, 2])))
        clearance = np.minimum(proud, _CLEARANCE * size) * _fade(shares)
        needs = np.fmax(heights + clearance - points[..., 2] - _NEGLIGIBLE * size, 0).max(axis=1)
        moves[:, 2] = _arch(np.minimum(needs, limit))
        bends = np.diff(moves, 2, axis=0, prepend=0, append=0) * len(shares) ** 2
        return float((bends**2).mean() + _MISS_COST * (np.maximum(needs - limit, 0) ** 2).mean()), moves

    best = attempt(progress)
    # Going up, the toes must wait to rise past the riser. Going down, the heel must be past it early.
    climbing = ends[1, 2] >= ends[0, 2]
    distance = max(float(np.linalg.norm(ends[1, :2] - ends[0, :2])), _RETREAT * size)
    retreat = _RETREAT * size / distance * stable.sin(np.pi * np.minimum(shares / (2 * _FADE), 1)) ** 2
    for power in _WAITS[1:]:
        if best[1][:, 2].max() < _CLEARANCE * size:
            break
        option = attempt(stable.power(progress, power) - retreat if climbing else 1 - stable.power(1 - progress, power))
        best = min(best, option, key=lambda each: each[0])
    return best[1]


def _arch(needs: Array) -> Array:
    """The smoothest heights that are at least `needs`, and that start and end at rest at zero."""
    if not needs.any():
        return needs
    root, inverse = _beam(len(needs))
    arch: Array = root @ (root.T @ nnls(root.T, inverse @ needs, maxiter=50 * len(needs))[0])
    return np.maximum(arch, needs)


@functools.lru_cache(maxsize=64)
def _beam(count: int) -> tuple[Array, Array]:
    """The Cholesky factor of the compliance of a beam clamped at both ends, and its inverse."""
    padded = np.eye(count + 4)[:, 2:-2]
    bend, stretch = np.diff(padded, 2, axis=0), np.diff(padded, axis=0) / (_TAUTNESS * count)
    root = np.linalg.cholesky(np.linalg.inv(bend.T @ bend + stretch.T @ stretch))
    return root, np.linalg.inv(root)
