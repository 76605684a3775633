"""The reference motions of recent steps, to be used again. A steady walk asks for nearly the same two over and over."""

import cmath
from typing import NamedTuple

import numpy as np

from ...body.foot import YAW
from ...maths import Array
from .steps import Stance, Step
from .track import Track

_KEPT = 8
# How far a step may be from the one that a track was made for. Balance takes up the difference, as it does any other.
_PLACE, _YAW = 0.003, 0.01  # m and rad, of the feet now; as much again for each step ahead
_CENTRE, _HEIGHT, _CLIMB = 0.006, 0.002, 0.02  # m, m and m/s
_TIME, _VIGOUR, _CROUCH = 0.004, 0.005, 0.002  # s, a share and rad
_TURNING, _EXACT = 0.02, 1e-3  # rad/s; and for what should not differ at all


class Situation(NamedTuple):
    """All that a track on a level floor depends on, as seen from the feet."""

    marks: Array  # each in units of how far it may be off
    origin: complex
    heading: float
    phase: float
    duration: float

    @classmethod
    def of(cls, stance: Stance, steps: list[Step], size: float) -> "Situation":
        assert stance.height is not None
        origin, facing = complex(*stance.holds[:, :2].sum(axis=0).tolist()) / 2, cmath.rect(1, stance.heading)
        centre, moment = (complex(*stance.centre.tolist()) - origin) / facing, cmath.rect(1, cmath.tau * stance.phase)
        marks = [
            *(value / (_CENTRE * size) for value in (centre.real, centre.imag)),
            *(value / _EXACT for value in (moment.real, moment.imag, stance.load)),
            stance.height[0] / (_HEIGHT * size),
            stance.height[1] / (_CLIMB * size),
            stance.turning / _TURNING,
        ]
        stages: list[Stance | Step] = [stance, *steps]
        for later, each in enumerate(stages, 1):
            marks += each.vigour / (later * _VIGOUR), each.crouch / _CROUCH
            for x, y, _, yaw in each.holds[:, : YAW + 1].tolist():
                place = (complex(x, y) - origin) / facing / (later * _PLACE * size)
                marks += place.real, place.imag, (yaw - stance.heading) / (later * _YAW)
        for later, step in enumerate(steps, 1):
            marks += (step.side or 0) / _EXACT, step.transfer / (later * _TIME), step.swing / (later * _TIME)
        return cls(np.array(marks), origin, stance.heading, stance.phase, steps[0].duration)


class ReferenceCache(NamedTuple):
    known: tuple[tuple[Situation, Track], ...] = ()

    def recall(self, now: Situation) -> Track | None:
        """The track that was made for the most similar situation, moved to this one, if it is similar enough."""
        gaps = [np.abs(then.marks - now.marks).max() for then, _ in self.known]
        if not gaps or min(gaps) > 1:
            return None
        then, track = self.known[gaps.index(min(gaps))]
        turn = now.heading - then.heading
        shift = now.origin - then.origin * cmath.rect(1, turn)
        return track.moved(turn, shift, now.phase - then.phase, now.duration / then.duration)

    def having(self, situation: Situation, track: Track) -> "ReferenceCache":
        return ReferenceCache(((situation, track), *self.known[: _KEPT - 1]))
