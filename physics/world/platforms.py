"""Ground that moves: lifts, trains, boats and conveyors."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..maths import Array
from .ground import Ground
from .terrain import Terrain


@dataclass(frozen=True)
class Platform:
    """One rigid piece, which follows its poses whatever stands on it."""

    name: str
    terrain: Terrain  # as it lies at the start
    vertices: Array  # (n, 3) likewise
    triangles: Array
    interval: float  # s between poses
    moves: Array  # (k, 4, 4) each takes it from where it starts to where it then is


class Deck(NamedTuple):
    """How a platform is moving."""

    move: Array  # (4, 4) from where it started
    velocity: Array  # (3,) of the point of it that is at the world's origin
    spin: Array  # (3,)

    def velocity_at(self, point: Array) -> Array:
        return np.asarray(self.velocity + np.cross(self.spin, point))


AT_REST = Deck(np.eye(4), np.zeros(3), np.zeros(3))


def topmost(heights: Array, near: float, headroom: float) -> Array:
    """Of several pieces' heights (pieces, ...): the highest within the headroom, or else the lowest above it."""
    low = np.fmax.reduce(np.where(heights <= near + headroom, heights, np.nan))
    return np.where(np.isnan(low), np.fmin.reduce(heights), low)


@dataclass(frozen=True)
class MovingGround:
    """Its heights are those at the start. Only what is `still` has patches; the simulator has the platforms whole."""

    still: Ground | None
    platforms: tuple[Platform, ...]
    headroom: float

    @property
    def pieces(self) -> list[Ground | None]:
        """The platforms, and last of all what is still."""
        return [*(each.terrain for each in self.platforms), self.still]

    def heights(self, points: Array, near: float) -> Array:
        return topmost(np.array([each.heights(points, near) for each in self.pieces if each]), near, self.headroom)

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        return self.still.patches_near(point, radius) if self.still else ()

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        assert self.still
        return self.still.patch(key)
