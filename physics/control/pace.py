"""From the speed and stride that are asked for to the length and duration of a step."""

from dataclasses import dataclass

import numpy as np

from ..body import Body
from ..gait.gait import Gait
from ..segments import Array

# A number, or rows of (time, value) that are interpolated linearly.
Schedule = float | Array

_STRIDE_POWER = 0.55  # people's stride grows with about this power of their speed (Kuo 2001 gives 0.42 to 0.58)
_LONGEST_STEP = 1.05  # legs, unless the cycle's own is longer
_SLOWEST_CADENCE = 0.62  # of the cycle's; below it, only the stride shrinks
_STILL = 0.03  # of the cycle's speed, below which the character pauses
_LONGEST_TRANSFER = 0.5  # of a step


def value_at(schedule: Schedule, time: float) -> float:
    return float(np.interp(time, schedule[:, 0], schedule[:, 1]) if isinstance(schedule, np.ndarray) else schedule)


@dataclass(frozen=True)
class Pace:
    speed: Schedule | None = None  # m/s; None is the cycle's
    stride: Schedule | None = None  # a factor of the cycle's; None follows the speed
    crouch: Schedule = 0.0  # rad
    turn_rate: float = float(np.radians(90))  # rad/s

    def speed_at(self, gait: Gait, time: float) -> float:
        return gait.speed if self.speed is None else value_at(self.speed, time)

    def stride_and_time(self, body: Body, gait: Gait, time: float) -> tuple[float, float]:
        """The factors on the length and on the duration of the cycle's steps. A pause has no length."""
        ratio = self.speed_at(gait, time) / gait.speed
        if ratio < _STILL:
            return 0.0, 1.0
        if self.stride is not None:
            stride = value_at(self.stride, time)
        else:
            longest = max(1.0, _LONGEST_STEP * body.leg / max(gait.steps))
            stride = min(ratio**_STRIDE_POWER, ratio / _SLOWEST_CADENCE, longest)
        return stride, stride / ratio


def step_times(gait: Gait, side: int, stretch: float) -> tuple[float, float]:
    """Seconds on both feet and on one. As in people, a slower step spends more of its time on both."""
    transfer, swing = gait.timing.transfer(side), gait.timing.swing(side)
    share = min(transfer / (transfer + swing) * max(stretch, 1) ** 0.5, _LONGEST_TRANSFER)
    duration = (transfer + swing) * gait.period * stretch
    return share * duration, (1 - share) * duration
