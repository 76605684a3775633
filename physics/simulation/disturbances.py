"""What a scenario may do to the character from outside."""

from dataclasses import dataclass

from ..body.segments import CHEST


@dataclass(frozen=True)
class PushForce:
    """A steady force on one segment."""

    time: float  # s at which it starts; with a `phase`, the earliest that it may
    direction: tuple[float, float, float]  # a unit vector in the world
    impulse: float  # N·s for each kilogram of the whole body
    duration: float = 0.2  # s
    segment: int = CHEST
    point: tuple[float, float, float] | None = None  # in the segment's frame; None is its centre of mass
    phase: float | None = None  # the share of the cycle after a left heel strike on which its middle falls
