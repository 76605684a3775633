"""What the character stands on."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .segments import Array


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
