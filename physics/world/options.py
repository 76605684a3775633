"""How finely a shot is simulated, and the short cuts that it takes for speed. See docs/speed.md."""

import math
from dataclasses import dataclass

from ..body.body import Body
from .ground import Floor, Ground

TICK = 1 / 80  # s between control decisions, for the standard body
SUBSTEPS = 3


def tick_of(body: Body) -> float:
    """A small body moves sooner, so it is stepped more finely."""
    return TICK * min(1.0, math.sqrt(body.size))


@dataclass(frozen=True)
class SimulationOptions:
    """The defaults take no short cut."""

    tick: float = TICK  # s
    two_ticks: bool = False  # torques serve for two ticks while a step goes to plan
    calm_substeps: int = SUBSTEPS  # in such a tick
    reference_cache: bool = False  # a step's reference motion is used again for a like step
    raised_plates: bool = False  # the plates that guard the soles against edges are kept clear of the floor
    checkpoints: bool = False  # the world is settled now and then, so that a later bake can resume from there

    @classmethod
    def of(
        cls, body: Body, ground: Ground, fineness: float = 1, bare: bool = False, delicate: bool = False
    ) -> "SimulationOptions":
        """All that are safe. A `bare` shot is only a walk, with no props. A `delicate` gait only just stays up."""
        level, tick = isinstance(ground, Floor), tick_of(body) / fineness
        return cls(tick, not delicate, 2 if level else SUBSTEPS, level and not delicate, level and bare, bare)
