"""What a scenario may do to the character from outside."""

from dataclasses import dataclass

from .segments import CHEST, Array


@dataclass(frozen=True)
class Shove:
    """A steady force on one segment."""

    time: float  # s at which it starts; with a `phase`, the earliest that it may
    direction: tuple[float, float, float]  # a unit vector in the world
    impulse: float  # N·s for each kilogram of the whole body
    duration: float = 0.2  # s
    segment: int = CHEST
    point: tuple[float, float, float] | None = None  # in the segment's frame; None is its centre of mass
    phase: float | None = None  # the share of the cycle after a left heel strike on which its middle falls


@dataclass(frozen=True)
class Collider:
    """A rigid object. It follows its poses; one with a mass is let go when they end or when the character meets it."""

    name: str
    vertices: Array  # (n, 3) in its own frame, in metres
    triangles: Array  # (m, 3); an object that moves collides as its convex hull
    interval: float  # s between poses, from time zero
    positions: Array  # (k, 3); one row if it is not animated
    orientations: Array  # (k, 4) as x, y, z, w
    mass: float | None = None  # kg
