"""What the character stands on."""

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


@dataclass(frozen=True)
class Floor:
    """Level and endless."""

    height: float = 0.0

    def heights(self, points: Array, near: float) -> Array:
        return np.full(points.shape[:-1], self.height)
