"""What the character stands on."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.ndimage import grey_closing

from ..maths import Array

_BESIDE = 0.15  # m under a surface, from which a pad is beside it and not in it


class Ground(Protocol):
    def heights(self, points: Array, near: float) -> Array:
        """The height (...) of the ground at points (..., 2), NaN where there is none.

        Where there are several levels, it is the one that a walker whose feet are at height `near` would step on.
        """
        ...

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        """The keys of the pieces of mesh within a distance of a point (3,). Only those are given to the simulator."""
        ...

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        """Vertices (n, 3) and triangles (m, 3), at most 8000 and 10000 of them."""
        ...


@dataclass(frozen=True)
class Floor:
    """Level and endless. The simulator has a shape of its own for it, so it has no patches."""

    height: float = 0.0

    def heights(self, points: Array, near: float) -> Array:
        return np.full(points.shape[:-1], self.height)

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        return ()

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        raise KeyError(key)


def follow(ground: Ground, points: Array, near: float, chunk: int) -> Array:
    """The heights (n,) under a line of points (n, 2), for a walker who starts at `near` and climbs with the ground.

    The level is taken afresh every `chunk` points.
    """
    heights = np.empty(len(points))
    for start in range(0, len(points), chunk):
        part = heights[start : start + chunk] = ground.heights(points[start : start + chunk], near)
        near = near if np.isnan(part[-1]) else float(part[-1])
    return heights


def heights_under(ground: Ground, points: Array, level: float) -> Array:
    """Of the surface under each of a body's pads (..., pads, 3), near the height `level`."""
    heights = np.nan_to_num(ground.heights(points[..., :2], level), nan=-1e3)
    return np.where(
        heights - points[..., 2] > _BESIDE + np.ptp(points[..., 2]) / 8, np.minimum(heights, level), heights
    )


def bridged(heights: Array, count: int) -> Array:
    """Heights (n,) along a line, with every dip or gap of up to `count` samples filled: a foot steps over those."""
    closed: Array = grey_closing(np.nan_to_num(heights, nan=-np.inf), count + 1 + count % 2, mode="nearest")
    return np.where(np.isinf(closed), np.nan, closed)


def as_points(places: Array) -> Array:
    """Complex numbers (...) as points (..., 2)."""
    return np.stack([places.real, places.imag], axis=-1)
