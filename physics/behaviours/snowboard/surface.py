"""Kinds of snow, and an even slope to put them on."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...maths import Array, stable
from ...world.ground import Ground

_TILE = 16.0  # m, the side of each piece of an even slope that the simulator is given
_RELEASE = (math.radians(70), math.radians(80))  # edge angles between which the boots lift the edge out of the snow
BED = 1.0  # more grip across a board that has settled, flat or not
BED_DRAG = 0.4  # along it, for each newton across it
YIELD = 0.17  # rad of slip angle at which an edge gives 71% of its grip
PROBE = 0.01  # m to either side, over which the ground's tilt is measured
SURVEY = 2.5  # m, the same when bumps are not to count, for the standard body
PROBES = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


@dataclass(frozen=True)
class Snow:
    """Each figure is a force along the snow, for each newton that presses the board into it."""

    drag: float  # along the board, at any speed
    base: float  # across a flat board
    bite: float  # more across it, times the tangent of a small edge angle
    hold: float  # across it, at most

    def edged(self, tangent: Any) -> Any:
        """The grip that an edge adds to the base's, at the tangent of its angle."""
        most = self.hold - self.base
        return most * stable.tanh(self.bite / most * tangent)

    def grip(self, edge: float) -> float:
        """The most that the snow pushes towards the side that the board leans to, at an edge angle in radians."""
        if edge >= _RELEASE[1]:
            return 0.0
        held = min((_RELEASE[1] - edge) / (_RELEASE[1] - _RELEASE[0]), 1.0)
        return held * (self.base + float(self.edged(math.tan(edge))))


SNOWS = {
    "ICE": Snow(drag=0.03, base=0.07, bite=1.05, hold=1.0),
    "HARD": Snow(drag=0.05, base=0.1, bite=1.0, hold=1.6),
    "GROOMED": Snow(drag=0.07, base=0.13, bite=1.05, hold=2.4),
    "POWDER": Snow(drag=0.11, base=0.2, bite=0.95, hold=1.6),
}


@dataclass(frozen=True)
class Slope:
    """An endless plane through a point, falling along −Y."""

    angle: float  # rad
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def heights(self, points: Array, near: float) -> Array:
        return self.origin[2] + (points[..., 1] - self.origin[1]) * math.tan(self.angle)

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        xs, ys = (range(math.floor((at - radius) / _TILE), math.floor((at + radius) / _TILE) + 1) for at in point[:2])
        return [(x, y) for x in xs for y in ys]

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        corners = _TILE * (np.array(key) + [(0, 0), (1, 0), (1, 1), (0, 1)])
        return np.column_stack([corners, self.heights(corners, 0.0)]), np.array([(0, 1, 2), (0, 2, 3)])


def tangent_planes(ground: Ground, points: Array, near: float, reach: float = PROBE) -> tuple[Array, Array]:
    """The ground's heights (n,) and normals (n, 3) at points (n, 2), NaN where there is none.

    The tilt is measured over `reach` to either side.
    """
    heights = ground.heights(points[:, None] + PROBES * reach, near)
    return heights[:, 0], normals_of(heights[:, 1:], reach)


def normals_of(heights: Array, reach: Array | float) -> Array:
    """(n, 3) from the heights (n, 4) at the outer `PROBES`."""
    normals = np.ones((len(heights), 3))
    normals[:, :2] = (heights[:, 1::2] - heights[:, ::2]) / (2 * reach)
    unit: Array = normals / np.sqrt((normals * normals).sum(axis=1, keepdims=True))
    return unit
