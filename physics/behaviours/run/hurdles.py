"""A running jump, as the runner needs it. Distances are metres along the route."""

import math
from dataclasses import dataclass

from ...body.segments import GRAVITY

# For the standard body.
LONGEST_FLIGHT, _SHORTEST_FLIGHT = 0.56, 0.26  # s
_BEFORE, _BEYOND = 0.13, 0.25  # m from an edge to the pivot of the foot that takes off, and of the one that lands
_EARLY = 0.58  # the share of a jump's spare length that lies before the obstacle
_TUCK = 0.33  # m of an obstacle's height that the legs clear by folding alone
_OVER = 0.07  # m by which they clear it
_BESIDE, _RAMPS = 0.12, (1.0, 0.3)  # m to either side of it that a foot is kept up, and in which it rises and falls


@dataclass(frozen=True)
class Hurdle:
    """What is crossed in the air. With a `time`, the runner takes off wherever it then is."""

    size: float  # of the body
    start: float
    end: float
    height: float = 0.0  # m over the take-off, that the feet clear
    time: float | None = None
    solid: bool = False  # whether `start` and `end` are edges to keep off. Otherwise `start` is the take-off
    reach: float = 0.0  # m that the jump is asked to go

    @property
    def least_flight(self) -> float:
        rise = max(self.height - _TUCK * self.size, 0)
        return max(2 * math.sqrt(2 * rise / GRAVITY), _SHORTEST_FLIGHT * self.size**0.5)

    @property
    def width(self) -> float:
        """The least from the foot that takes off to the one that lands."""
        return max(self.end - self.start + (_BEFORE + _BEYOND) * self.size if self.solid else 0, self.reach)

    def take_off(self, speed: float, contact: float, distance: float, time: float) -> float:
        """For a runner who is at this distance and time."""
        if self.time is not None:
            return distance + speed * (self.time - time - contact)
        if not self.solid:
            return self.start
        spare = max(self.reach, speed * (contact + self.least_flight)) - self.end + self.start
        return self.start - _BEFORE * self.size - max(spare - (_BEFORE + _BEYOND) * self.size, 0) * _EARLY

    def flight(self, speed: float, contact: float, distance: float) -> float:
        """Seconds in the air, from a take-off at this distance."""
        span = max(self.end + _BEYOND * self.size - distance if self.solid else 0, self.reach)
        return min(max(span / speed - contact, self.least_flight), LONGEST_FLIGHT * self.size**0.5)

    def floor(self, gone: float, start: float, span: float) -> tuple[float, float]:
        """The height that a foot must keep, `gone` metres into a jump of `span` from `start`, and its gradient."""
        first, last = (self.start - start, self.end - start) if self.solid else (span / 2, span / 2)
        first, last = first - _BESIDE * self.size, last + _BESIDE * self.size
        ramp = _RAMPS[0] * self.size if gone < first else min(_RAMPS[1] * self.size, span - last)
        share = (gone - min(max(gone, first), last)) / max(ramp, 1e-3)
        if abs(share) >= 1 or not self.height:
            return 0.0, 0.0
        top = (self.height + _OVER * self.size) / 2
        return top * (1 + math.cos(math.pi * share)), -top * math.pi * math.sin(math.pi * share) / max(ramp, 1e-3)
