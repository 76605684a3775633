"""The vocabulary of a runner's plan."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...maths import Array
from .gait import FLATTENING, FootRoll, rocking
from .hurdles import Hurdle


@dataclass(frozen=True)
class Orders:
    """What is asked of a runner."""

    speed: Callable[[float], float]  # m/s at a time
    slowest: float  # m/s down to which it keeps to its own cycle
    parting: float  # m/s at which a walk then takes over
    deadline: float = math.inf  # s by which that must have
    facing: Callable[[float, complex], float] | None = None  # at a time, from a place; None is as the cycle faces
    hurdles: tuple[Hurdle, ...] = ()
    exertion: float = 1.0  # times its strength, that it has for their take-offs and landings


@dataclass(frozen=True)
class RunStep:
    """From one foot's landing to the other's."""

    side: int
    hold: Array  # (6,)
    time: float  # s at which it lands
    distance: float  # m along the route
    heading: float  # rad that the body faces by then
    velocity: complex = 0j  # from this foot to the next
    duration: float = 0.0
    contact: float = 0.0  # s for which the foot is down, which may last into the next step
    rock: float = 0.0  # the share of the cycle's rocking that it has
    slant: float = 0.0  # rad by which it goes further to the left than the cycle does, for the way that it faces
    wait: float = 0.0  # s of it in which the weight is still being moved from a stand
    hurdle: Hurdle | None = None  # that it takes off for
    absorbs: bool = False  # whether it lands from one
    passed: int = 0  # hurdles
    last: bool = False  # a walk takes over as it ends

    @property
    def place(self) -> complex:
        return complex(self.hold.item(0), self.hold.item(1))

    @property
    def end(self) -> float:
        return self.time + self.duration

    @property
    def overlap(self) -> float:
        """Seconds for which the foot stays down after the next has landed; negative for a flight."""
        return self.contact - self.duration

    def share(self, time: float) -> float:
        """Of the foot's roll, this long after it landed. From a stand it starts flat."""
        gone = max(time - self.wait, 0) / (self.contact - self.wait)
        return FLATTENING + (1 - FLATTENING) * gone if self.wait else gone

    def pitches(self, foot: FootRoll) -> tuple[float, float]:
        return self.rock * foot.pitches[0], self.rock * foot.pitches[1]

    def pitch(self, foot: FootRoll, time: float) -> tuple[float, float, float]:
        """With its two rates."""
        (pitch, rate, change), seconds = rocking(self.pitches(foot), self.share(time)), self.contact - self.wait
        return pitch, rate / seconds, change / seconds**2
