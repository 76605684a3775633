"""Kinds of snow, and an even slope to put them on."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..ground import Ground
from ..segments import Array

_TILE = 8.0  # m, the side of each piece of an even slope that the simulator is given
_RELEASE = (math.radians(70), math.radians(80))  # edge angles between which the boots lift the edge out of the snow
_SETTLING = 0.77  # m/s at which the board has half settled into the snow, for the standard body
_SETTLED = 0.73  # more grip across a flat board, once it has
_SPRAYING = 5.1  # m/s from which drag grows with the cube of speed
_MOST_SPRAY = 5.0  # times
_THROWING = 6.5  # m/s at which `plough` is stated
_LEAST_THROW, _MOST_THROW = 0.2, 1.7  # times that
_PROBE = 0.01  # m to either side, over which the ground's tilt is measured
_PROBES = _PROBE * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


def settled(speed: float) -> float:
    """How far a board has sunk into a bed of its own: 1 at rest, and nearly 0 from a walking pace."""
    return 1 / (1 + (speed / _SETTLING) ** 2)


@dataclass(frozen=True)
class Snow:
    """Each figure is a force along the snow, for each newton that presses the board into it."""

    drag: float  # along the board
    base: float  # across a flat board
    bite: float  # more across it, times the tangent of the edge angle
    hold: float  # across it, at most
    plough: float = 0.32  # along an edge, for each newton across it: the work of throwing snow aside

    def at(self, speed: float) -> "Snow":
        """As the standard body finds it at a speed. A faster edge throws the snow further."""
        thrown = min(_LEAST_THROW + (1 - _LEAST_THROW) * (speed / _THROWING) ** 2, _MOST_THROW)
        drag, base = (
            self.drag * min(max((speed / _SPRAYING) ** 3, 1.0), _MOST_SPRAY),
            self.base + _SETTLED * settled(speed),
        )
        return replace(self, drag=drag, base=base, plough=self.plough * thrown)

    def grip(self, edge: float) -> float:
        """The most that the snow pushes towards the side that the board leans to, at an edge angle in radians."""
        if edge >= _RELEASE[1]:
            return 0.0
        held = min((_RELEASE[1] - edge) / (_RELEASE[1] - _RELEASE[0]), 1.0)
        return held * min(self.base + self.bite * math.tan(edge), self.hold)

    def edge_for(self, grip: float) -> float:
        """The least edge angle that gives this grip, or as much of it as there is."""
        return math.atan2(max(min(grip, self.hold) - self.base, 0.0), self.bite)


SNOWS = {
    "ICE": Snow(drag=0.03, base=0.12, bite=0.84, hold=1.0),
    "HARD": Snow(drag=0.05, base=0.2, bite=1.05, hold=1.6),
    "GROOMED": Snow(drag=0.07, base=0.26, bite=1.15, hold=2.6),
    "POWDER": Snow(drag=0.11, base=0.4, bite=1.2, hold=1.8),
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


def tangent_planes(ground: Ground, points: Array, near: float, reach: float = _PROBE) -> tuple[Array, Array]:
    """The ground's heights (n,) and normals (n, 3) at points (n, 2), NaN where there is none.

    The tilt is measured over `reach` to either side.
    """
    heights = ground.heights(points[:, None] + _PROBES * (reach / _PROBE), near)
    normals = np.ones((len(points), 3))
    normals[:, :2] = (heights[:, 2::2] - heights[:, 1::2]) / (2 * reach)
    return heights[:, 0], normals / np.sqrt((normals * normals).sum(axis=1, keepdims=True))
