"""Triangles (n, 3, 3) and lines (n, 2, 3) for the things that are drawn."""

from functools import cache

import numpy as np

from ..physics.maths import Array, stable

AROUND, RINGS = 12, 4  # points around a capsule, and rings in each of its caps
BARB = 0.12  # of an arrow's length
LIGHT = np.array([0.3, -0.5, 0.81])


@cache
def _ball() -> tuple[Array, Array]:
    """The corners (n, 3, 3) of a unit ball that is split at its equator, and whether each is of the upper half."""
    quarter = np.linspace(0, np.pi / 2, RINGS)
    rise, turn = np.meshgrid(np.append(-quarter[::-1], quarter), np.linspace(0, 2 * np.pi, AROUND + 1), indexing="ij")
    upper = np.broadcast_to((np.arange(2 * RINGS) >= RINGS)[:, None], rise.shape)
    grid = np.dstack(
        [stable.cos(rise) * stable.cos(turn), stable.cos(rise) * stable.sin(turn), stable.sin(rise), upper]
    )
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4, 4)
    triangles = split_quads(quads)
    return triangles[..., :3], triangles[..., 3].astype(int)


def split_quads(quads: Array) -> Array:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, quads.shape[-1])


def capsules(ends: Array, radii: Array) -> tuple[Array, Array]:
    """For `ends` (k, 2, 3): triangles that face outwards, and how brightly each corner is lit, from 0 to 1."""
    axes = ends[:, 1] - ends[:, 0] + (0, 0, 1e-9)  # a ball has both ends in one place
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    across = np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    corners, upper = _ball()
    normals = np.einsum("tci,kij->ktcj", corners, np.stack([across, np.cross(axes, across), axes], axis=1))
    points = ends[:, upper] + normals * radii[:, None, None, None]
    return points.reshape(-1, 3, 3), (normals @ LIGHT).reshape(-1, 3) / 2 + 0.5


def arrow(tail: Array, tip: Array) -> Array:
    back = BARB * (tail - tip)
    sides = [np.cross(back, 0.4 * axis) for axis in np.eye(3)[np.argsort(np.abs(back))[:2]]]
    return np.array([(tail, tip), *((tip, tip + back + way * side) for side in sides for way in (-1, 1))])


def strip(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)
