"""What a startled body does before it thinks: the trunk gives, the head lags, and the arms fly out or windmill."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..body.segments import CHEST, FOREARM, HEAD, OUTWARD, PELVIS, UPPER_ARM
from ..maths import Array
from ..maths.curves import clamp
from .gestures import UPPER

_ONSET, _FULL = 0.07, 0.3  # m by which the capture point is off its plan
_FELT = 0.45  # s: a push that will add so many m/s alarms as an error of this many times the metres does
_RISING, _FADING = 0.08, 0.55  # s
_FAINT = 0.01
_ARMS_OUT, _ARMS_AGAINST, _ELBOWS = 0.9, 0.35, 0.5  # rad
_UNEVEN = 0.15  # by which one arm does more than the other
_TUCK, _LAG = 0.45, 0.5  # rad that the chin comes down, going over backwards; that the head is left behind
_GIVE = (0.52, 0.34)  # rad of the chest, ahead and aside
_AWAY, _TWIST, _TRAILING = 0.15, 0.85, 0.3  # rad of the chest, and of the arm, as it slips past someone
_CLOSE, _TIRING = 0.8, 0.3  # the level from which the arms windmill; s in which they take that up
_WHIRL, _CIRCLE = 12.0, 0.45  # rad/s, and rad of radius


class Reflex(NamedTuple):
    level: float = 0.0  # from 0 to 1
    lurch: complex = 0j  # the level, in the direction that the body is going over
    settled: complex = 0j  # the lurch, as far as the head has caught up with it
    windmill: float = 0.0  # from 0 to 1
    angle: float = 0.0  # rad round the windmill

    def after(self, error: complex, felt: complex, heading: float, seconds: float, size: float) -> "Reflex":
        """`error` is the capture point's, and `felt` the velocity that a push is expected to add."""
        error = max(error / size, felt * _FELT / size**0.5, key=abs)
        alarm = clamp((abs(error) - _ONSET) / (_FULL - _ONSET), 0.0, 1.0)
        if not alarm and self.level < _FAINT:
            return Reflex() if self.level else self
        rate = seconds / math.sqrt(size)
        share = rate / (_RISING if alarm > self.level else _FADING)
        level = self.level + (alarm - self.level) * share
        lurch = self.lurch + (cmath.rect(alarm, cmath.phase(error)) - self.lurch) * share
        windmill = self.windmill + ((level > _CLOSE) - self.windmill) * rate / _TIRING
        # Arms that go round the way that the body is toppling turn it back.
        angle = self.angle + _WHIRL * rate * math.tanh(4 * (lurch * cmath.rect(1, -heading)).real)
        return Reflex(level, lurch, self.settled + (lurch - self.settled) * rate / (2 * _RISING), windmill, angle)

    def turns(self, heading: float, show: float, arms: bool) -> Array:
        """(UPPER, 3) as a gesture's. `show` is a factor on all of them."""
        turns, level = np.zeros((UPPER, 3)), self.level
        lurch, lag = (each * cmath.rect(1, -heading) for each in (self.lurch, self.lurch - self.settled))
        turns[CHEST, :2] = -_GIVE[1] * lurch.imag, _GIVE[0] * lurch.real
        turns[HEAD, :2] = -turns[CHEST, :2] / 2 + _LAG * np.array([lag.imag, -lag.real])
        turns[HEAD, 1] += _TUCK * min(lurch.real, 0) ** 2
        for side, outward in enumerate(OUTWARD * arms):
            circle = cmath.rect(_CIRCLE * self.windmill, self.angle + side * math.pi / 2)
            out = _ARMS_OUT * level * (1 + _UNEVEN * outward) + _CIRCLE * self.windmill + circle.real
            turns[UPPER_ARM[side], 0] = outward * out - _ARMS_AGAINST * lurch.imag
            turns[UPPER_ARM[side], 1] = _ARMS_AGAINST * (lurch.real - level) - circle.imag
            turns[FOREARM[side], 1] = -_ELBOWS * level * (1 - _UNEVEN * outward)
        return np.asarray(show * turns)


def shrug(side: float) -> Array:
    """Turns that draw a shoulder back and away, to slip past someone: the left one at 1, and the right at -1."""
    turns = np.zeros((UPPER, 3))
    turns[CHEST], turns[PELVIS, 2], turns[HEAD, 2] = (
        (_AWAY * side, 0, _TWIST * side),
        _TWIST / 4 * side,
        -_TWIST / 2 * side,
    )
    turns[UPPER_ARM[side < 0], 1] = _TRAILING * abs(side)
    return turns
