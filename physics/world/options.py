"""How finely a shot is simulated, and the short cuts that it takes for speed. See docs/method/speed.md."""

import math
from dataclasses import dataclass

from ..body.body import Body
from .ground import Floor, Ground

TICK = 1 / 80  # s between control decisions, for the standard body
SUBSTEPS = 3
_SETTLING = (1.0, 0.4)  # s on a mesh, which must be loaded again each time, and on the level floor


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
    settling: float = 0.0  # s between times at which the world is settled, from which a later bake may resume
    fists: bool = False  # hands meet other characters, as there are some

    @classmethod
    def of(
        cls, body: Body, ground: Ground, fineness: float = 1, walking: bool = False, delicate: bool = False
    ) -> "SimulationOptions":
        """All that are safe. A `delicate` gait only just stays up. Colliders change none, or they would be foreseen."""
        level, tick = isinstance(ground, Floor), tick_of(body) / fineness
        settling = _SETTLING[level] * walking
        return cls(tick, not delicate, 2 if level else SUBSTEPS, level and not delicate, level and walking, settling)
