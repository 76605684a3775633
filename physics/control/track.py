"""One step of reference motion, as a table that a control tick reads with a single interpolation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..segments import Array
from .whole_body import TURNS

# Rows of a cue's points.
CENTRE, HIPS, ANKLES = 0, 1, (2, 3)
_ROTATIONS, _SPINS, _SPIN_RATES, _POINTS = np.cumsum([9 * TURNS, 3 * TURNS, 3 * TURNS, 36]).tolist()


class Cue(NamedTuple):
    """The reference at one instant. Points over the ground are complex numbers, X + iY."""

    rotations: Array  # (TURNS, 3, 3)
    spins: Array  # (TURNS, 3)
    spin_rates: Array  # (TURNS, 3)
    points: list[list[list[float]]]  # [position, velocity, acceleration][centre, hips, left ankle, right ankle][axis]
    load: float  # on the left foot
    pressure: complex
    pitches: tuple[float, float]
    phase: float
    heading: float
    turning: float

    def centre(self, order: int) -> complex:
        """The centre of mass over the ground, or its first or second derivative."""
        x, y, _ = self.points[order][CENTRE]
        return complex(x, y)


@dataclass(frozen=True)
class Track:
    interval: float  # s between rows
    frequency: float  # 1/s, of the body as a pendulum
    table: Array  # its last row lies just past the step's end

    @classmethod
    def of(
        cls,
        interval: float,
        tick: float,
        frequency: float,
        turns: tuple[Array, ...],
        points: tuple[Array, ...],
        facts: Array,
    ) -> "Track":
        """From rotations and points, each with two derivatives, and columns for the rest of a cue in its order."""
        # A torque is held for a whole tick, so the forces and accelerations to aim for are those at the tick's middle.
        for forcing in (turns[2], points[2], facts[:, :3]):
            forcing[:-1] += (forcing[1:] - forcing[:-1]) * (tick / 2 / interval)
        return cls(interval, frequency, np.hstack([part.reshape(len(facts), -1) for part in (*turns, *points, facts)]))

    def at(self, time: float) -> Cue:
        position = time / self.interval
        index = min(max(int(position), 0), len(self.table) - 2)
        share = position - index
        row = np.dot((1 - share, share), self.table[index : index + 2])
        load, x, y, left, right, phase, heading, turning = row[_POINTS:].tolist()
        return Cue(
            row[:_ROTATIONS].reshape(TURNS, 3, 3),
            row[_ROTATIONS:_SPINS].reshape(TURNS, 3),
            row[_SPINS:_SPIN_RATES].reshape(TURNS, 3),
            row[_SPIN_RATES:_POINTS].reshape(3, 4, 3).tolist(),
            min(max(load, 0.0), 1.0),
            complex(x, y),
            (left, right),
            phase,
            heading,
            turning,
        )
