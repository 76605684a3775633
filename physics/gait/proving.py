"""A short trial walk, for a gait so far from a person's that it may not hold up."""

from ..body import Body
from ..motion import Take
from ..scenarios import drain
from ..scenarios.walk import WalkRequest, simulate_walk
from .gait import Gait

_CYCLES = 3.5
_FORGIVEN = 1  # stumbles after the first cycle


def holds_up(body: Body, gait: Gait) -> bool:
    """Whether the body walks this gait on level ground, from mid-stride, without falling or stumbling."""
    take: Take = drain(simulate_walk(body, gait, WalkRequest(seconds=_CYCLES * gait.period, mid_stride=True)))
    return take.fall_time is None and sum(time > gait.period for time in take.report["stumbles"]) <= _FORGIVEN
