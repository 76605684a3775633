"""From the speed and stride that are asked for to the length and duration of a step."""

import math
from dataclasses import dataclass

import numpy as np

from ...body.body import Body
from ...maths.curves import Schedule, clamp, value_at
from .gait import Gait

_STRIDE_POWER = 0.55  # people's stride grows with about this power of their speed (Kuo 2001 gives 0.42 to 0.58)
_LONGEST_STEP = 0.94  # legs, unless the cycle's own is longer
_SLOWEST_CADENCE = 0.62  # of the cycle's; below it, only the stride shrinks
_QUICKEST_STEP, _QUICKEST_CYCLE = 0.31, 0.6  # s, or the share of a quick cycle's own step if that is less
_STILL = 0.03  # of the cycle's speed, below which the character pauses
_LEARNING, _MOST_TRIM = 0.35, 0.2  # the share of a miss that the next step makes good, and the most in all
_STUMBLE = 0.3  # a miss too large to learn from
_SLOWEST_TRANSFER = 3.2  # of the cycle's; any slower and the hips must dip to reach over each foot in turn
_LONGEST_TRANSFER = 0.5  # of a step


@dataclass(frozen=True)
class Pace:
    speed: Schedule | None = None  # m/s; None is the cycle's
    stride: Schedule | None = None  # a factor of the cycle's; None follows the speed
    crouch: Schedule = 0.0  # rad
    turn_rate: float = float(np.radians(90))  # rad/s
    fastest: float = math.inf  # m/s, beyond which something else than the walk makes the speed

    @property
    def top_speed(self) -> float:
        """That is asked for; 0 if none is."""
        return float(np.max(self.speed[:, 1]) if isinstance(self.speed, np.ndarray) else self.speed or 0)

    def speed_at(self, gait: Gait, time: float) -> float:
        return min(gait.speed if self.speed is None else value_at(self.speed, time), self.fastest)

    def shortest_stride(self, body: Body, gait: Gait, time: float) -> float:
        """The factor below which the speed would need quicker steps than legs can take."""
        quickest = min(2 * _QUICKEST_STEP * body.size**0.5, _QUICKEST_CYCLE * gait.period)
        return float(self.speed_at(gait, time) * quickest / gait.stride)

    def hurried(self, body: Body, gait: Gait, time: float) -> bool:
        """Whether the stride that is asked for has to give way to the speed."""
        return self.stride is not None and value_at(self.stride, time) < self.shortest_stride(body, gait, time)

    def stride_and_time(self, body: Body, gait: Gait, time: float) -> tuple[float, float]:
        """The factors on the length and on the duration of the cycle's steps. A pause has no length."""
        ratio = self.speed_at(gait, time) / gait.speed
        if ratio < _STILL:
            return 0.0, 1.0
        if self.stride is not None:
            stride = max(value_at(self.stride, time), self.shortest_stride(body, gait, time))
        else:
            longest = max(1.0, _LONGEST_STEP * body.leg / max(gait.steps))
            stride = min(ratio**_STRIDE_POWER, ratio / _SLOWEST_CADENCE, longest)
        return stride, stride / ratio


@dataclass(frozen=True)
class Trim:
    """Hurried feet land a little short and late. These factors on the plan, learnt on the way, make that good."""

    length: float = 1.0
    duration: float = 1.0

    def after(self, length: float, duration: float) -> "Trim":
        """From a step at full pace that had these shares of the length and duration that were asked for."""
        if max(abs(length - 1), abs(duration - 1)) > _STUMBLE:
            return self
        pairs = ((self.length, length), (self.duration, duration))
        return Trim(*(clamp(trim + _LEARNING * (1 - share), 1 - _MOST_TRIM, 1 + _MOST_TRIM) for trim, share in pairs))


def step_times(gait: Gait, side: int, stretch: float) -> tuple[float, float]:
    """Seconds on both feet and on one. As in people, a slower step spends more of its time on both."""
    transfer, swing = gait.timing.transfer(side), gait.timing.swing(side)
    share = min(transfer / (transfer + swing) * max(stretch, 1) ** 0.5, _LONGEST_TRANSFER)
    duration = (transfer + swing) * gait.period * stretch
    both = min(share * duration, _SLOWEST_TRANSFER * transfer * gait.period)
    return both, duration - both
