"""Critically damped springs whose force is worked out now and then, and held in between."""

import math
from typing import NamedTuple


class Spring(NamedTuple):
    stiffness: float  # 1/s²
    damping: float  # 1/s

    @classmethod
    def critical(cls, stiffness: float) -> "Spring":
        return cls(stiffness, 2 * math.sqrt(stiffness))

    def held_twice(self, tick: float) -> "Spring":
        """The spring that, held for two ticks, lets an error die away as fast as this one held for one.

        The same stiffness held for longer would overshoot. Over two ticks each pole of the sampled system is squared.
        """
        trace = 2 - self.damping * tick - self.stiffness * tick**2 / 2
        determinant = 1 - self.damping * tick + self.stiffness * tick**2 / 2
        trace, determinant, hold = trace**2 - 2 * determinant, determinant**2, 2 * tick
        return Spring((1 - trace + determinant) / hold**2, (3 - trace - determinant) / (2 * hold))

    def by_hold(self, tick: float) -> "tuple[Spring, Spring]":
        """To be indexed by whether the torques last for two ticks."""
        return self, self.held_twice(tick)
