"""The height of the centre of mass through a jump: down, a push, a parabola, the push in reverse, and up again."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from scipy.optimize import brentq

from ...body.segments import GRAVITY
from ...maths import Array, stable

_SHARE = Polynomial([0, 1])
_FADE = _SHARE**8  # the ground force dies away as the legs run out
# Acceleration over a push from the bottom, before it fades. A landing, read backwards, is gentle at the bottom.
THRUSTING, ABSORBING = 1 - 0.1 * (1 - _SHARE) ** 2, 1 - 0.7 * (1 - _SHARE) ** 3
_BRISK, _LEISURELY = 11.0, 17.0  # acceleration × time² / depth at the bottom; above 20 a dip would begin by rising
_SOONEST = 0.8  # s per √m of depth: any sooner, and the feet would all but leave the ground on the way down


@dataclass(frozen=True)
class PushOff:
    """From rest at the bottom to free flight."""

    seconds: float
    path: Polynomial  # m above the bottom, by the share of the time

    @classmethod
    def reaching(cls, speed: float, stroke: float, shape: Polynomial) -> "PushOff":
        """The push that has an upward `speed` after rising by `stroke`."""
        drive, drag = shape * (1 - _FADE), GRAVITY * _FADE

        gain, loss, rise, fall = (curve.integ(order)(1) for order in (1, 2) for curve in (drive, drag))

        def effort(seconds: float) -> float:
            return float((speed / seconds + loss) / gain)

        seconds = brentq(lambda time: time**2 * (effort(time) * rise - fall) - stroke, 1e-4, 1e2)
        return cls(seconds, (effort(seconds) * drive - drag).integ(2) * seconds**2)

    @property
    def first(self) -> float:
        """The acceleration at the bottom."""
        return float(self.path.deriv(2)(0)) / self.seconds**2

    def sinking(self, depth: float, seconds: float, shares: Array) -> Array:
        """The heights above the bottom on a way down from rest that runs smoothly into this push."""
        cubes = stable.power(shares, 3)
        eased = cubes * (10 - 15 * shares + 6 * shares**2)
        return depth * (1 - eased) + self.first * seconds**2 * cubes * (1 - shares) ** 2 / 2

    def time_to_sink(self, depth: float) -> float:
        return max(math.sqrt(_BRISK * depth / self.first), _SOONEST * math.sqrt(depth))

    def time_to_rise(self, depth: float) -> float:
        return math.sqrt(_LEISURELY * depth / self.first)


@dataclass(frozen=True)
class Levels:
    """Heights of the centre of mass, in the order in which it passes them."""

    start: float
    dip: float
    lift_off: float
    apex: float
    touchdown: float
    squat: float
    end: float


def rise_and_fall(levels: Levels, counts: tuple[int, ...], rest: float, tempo: float) -> tuple[Array, Array]:
    """Times and heights, with `counts` samples in each state and one more at the end. `tempo` hastens the dip."""
    up, down = (math.sqrt(2 * GRAVITY * (levels.apex - level)) for level in (levels.lift_off, levels.touchdown))
    thrust = PushOff.reaching(up, levels.lift_off - levels.dip, THRUSTING)
    landing = PushOff.reaching(down, levels.touchdown - levels.squat, ABSORBING)
    sunk, risen, flight = levels.start - levels.dip, levels.end - levels.squat, (up + down) / GRAVITY
    dip, recovery = thrust.time_to_sink(sunk) / tempo, landing.time_to_rise(risen)
    shares = [np.arange(count) / count for count in counts]
    heights = [
        np.full(counts[0], levels.start),
        levels.dip + thrust.sinking(sunk, dip, shares[1]),
        levels.dip + thrust.path(shares[2]),
        levels.apex - GRAVITY / 2 * (shares[3] * flight - up / GRAVITY) ** 2,
        levels.squat + landing.path(1 - shares[4]),
        levels.squat + landing.sinking(risen, recovery, 1 - shares[5]),
        np.array([levels.end]),
    ]
    spans = np.array([rest, dip, thrust.seconds, flight, landing.seconds, recovery])
    return np.append(0, np.cumsum(np.repeat(spans / counts, counts))), np.concatenate(heights)
