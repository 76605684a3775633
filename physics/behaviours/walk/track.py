"""One step of reference motion, as a table that a control tick reads with a single interpolation."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...body.segments import COUNT, PELVIS
from ...control.tasks import TURNS, Posture
from ...maths import Array, stable
from ...maths.curves import clamp

# A row holds rotations, spins, four points (the centre of mass, the hips, both ankles) and their velocities, both
# feet's pitches, the phase, the heading and its rate. Then comes the forcing, for torques that last one tick and again
# for two: the spins' rates, the points' accelerations, the centre of pressure and the left foot's load.
_SPINS, _POINTS, _FACTS, _FORCING = np.cumsum([9 * TURNS, 3 * TURNS, 24, 5]).tolist()
_PHASE, _HEADING = _FACTS + 2, _FACTS + 3
_ACCELERATIONS, _PRESSURE, _FORCING_WIDTH = np.cumsum([3 * TURNS, 12, 3]).tolist()
_FORCINGS = (_FORCING, _FORCING + _FORCING_WIDTH)
# The columns of X, for each position over the ground and for every vector in the world's axes, and how far on Y is.
_PLACES = np.array([*range(_POINTS, _POINTS + 12, 3), *(start + _PRESSURE for start in _FORCINGS)])
_RATES = [*range(_POINTS + 12, _FACTS, 3), *(s + x for s in _FORCINGS for x in range(_ACCELERATIONS, _PRESSURE, 3))]
_AXES = [9 * turn + axis for turn in (PELVIS, *range(COUNT, TURNS)) for axis in range(3)]
_XS = np.array([*_PLACES, *_RATES, *_AXES])
_YS = _XS + np.where(_XS < _SPINS, 3, 1)

Point = list[float]


class ReferenceSample(NamedTuple):
    """The reference at one instant. Each triple is a position, a velocity and an acceleration."""

    posture: Posture
    centre: tuple[complex, complex, complex]  # of mass, over the ground, as X + iY
    hips: tuple[Point, Point, Point]
    ankles: tuple[tuple[Point, Point, Point], tuple[Point, Point, Point]]
    load: float  # on the left foot
    pressure: complex
    pitches: Point
    heading: float
    turning: float


@dataclass(frozen=True)
class Track:
    interval: float  # s between rows
    frequency: float  # 1/s, of the body as a pendulum
    table: Array  # its last rows lie just past the step's end

    @classmethod
    def of(
        cls,
        interval: float,
        tick: float,
        frequency: float,
        turns: tuple[Array, ...],
        points: tuple[Array, ...],
        facts: Array,
        support: Array,
    ) -> "Track":
        """From rotations and points, each with two derivatives, and the other columns in a row's order."""
        count = len(facts)
        forcing = np.hstack([turns[2].reshape(count, -1), points[2].reshape(count, -1), support])
        change = np.diff(forcing, axis=0, append=forcing[-1:]) * (tick / interval)
        # A torque is held, so the forces and accelerations to aim for are those at the middle of that time.
        parts = (*turns[:2], *points[:2], facts, forcing + change / 2, forcing + change)
        return cls(interval, frequency, np.hstack([part.reshape(count, -1) for part in parts]))

    def at(self, time: float, two_ticks: bool = False) -> ReferenceSample:
        index, share = self._locate(time)
        row = np.dot((1 - share, share), self.table[index : index + 2])
        forcing = _FORCINGS[two_ticks]
        p, a = row[_POINTS:_FORCING].tolist(), row[forcing + _ACCELERATIONS : forcing + _FORCING_WIDTH].tolist()
        rates = row[_SPINS:_POINTS].reshape(TURNS, 3), row[forcing : forcing + _ACCELERATIONS].reshape(TURNS, 3)
        return ReferenceSample(
            Posture(row[:_SPINS].reshape(TURNS, 3, 3), *rates),
            (complex(p[0], p[1]), complex(p[12], p[13]), complex(a[0], a[1])),
            (p[3:6], p[15:18], a[3:6]),
            ((p[6:9], p[18:21], a[6:9]), (p[9:12], p[21:24], a[9:12])),
            clamp(a[14], 0.0, 1.0),
            complex(a[12], a[13]),
            p[24:26],
            p[27],
            p[28],
        )

    def phase(self, time: float) -> float:
        index, share = self._locate(time)
        phase: float = (1 - share) * self.table.item(index, _PHASE) + share * self.table.item(index + 1, _PHASE)
        return phase

    def _locate(self, time: float) -> tuple[int, float]:
        position = time / self.interval
        index = min(max(int(position), 0), len(self.table) - 2)
        return index, position - index

    def moved(self, turn: float, shift: complex, cycles: float, stretch: float) -> "Track":
        """The same step turned about the world's Z axis, then shifted, some cycles later, and a trifle longer."""
        table = self.table.copy()
        vectors = stable.product(table.take(_XS, 1) + 1j * table.take(_YS, 1), stable.turn(turn))
        vectors[:, : len(_PLACES)] += shift
        table[:, _XS], table[:, _YS] = vectors.real, vectors.imag
        table[:, _PHASE : _HEADING + 1] += cycles, turn
        return replace(self, interval=self.interval * stretch, table=table)
