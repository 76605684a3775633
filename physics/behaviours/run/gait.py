"""A cycle in any direction, with or without flight, made ready to be laid over any footsteps.

Everything is in the frame of the way that the body faces. Pairs are for the left and the right.
"""

import math
from dataclasses import dataclass

from ...body.segments import GRAVITY
from ...maths import Array
from ...maths.curves import clamp
from ...motion.stepping import SIDEWAYS

LEAST_DUTY = 0.27  # of the cycle on each foot, which takes 2.9 body weights
LONGEST_CONTACT = 0.98  # legs that the body passes over one foot in a run
FLATTENING, _HEEL_OFF = 0.25, 0.45  # of the time on a foot: by which it is flat, and from which it rocks
_EDGE = 0.1  # rad of pitch by which a foot is on an edge
# For a run (Hamner and Delp 2013) and for a walk (Kuo 2001).
_CADENCE, _CONTACT = (0.2, 0.45), (0.46, 0.5)  # powers of the speed
_SLOWEST = (0.35, 0.7)  # of the cycle's speed, under which only the steps shrink
_GROUNDED, _PLOD = 0.93, 0.46  # of a step that a slow runner's foot is down, and the most s of that for a leg of 1 m
_PLODDING = (1.0, 0.62)  # the roots of the Froude numbers between which a runner's flight all but ends


def rocking(pitches: tuple[float, float], share: float) -> tuple[float, float, float]:
    """The pitch of a foot that lands and leaves at these, with two derivatives by the share of its time down."""
    first, last = pitches
    if share < FLATTENING:
        left = 1 - share / FLATTENING
        return first * left * left, -2 * first * left / FLATTENING, 2 * first / FLATTENING**2
    gone, span = (share - _HEEL_OFF) / (1 - _HEEL_OFF), 1 - _HEEL_OFF
    return (last * gone * gone, 2 * last * gone / span, 2 * last / span**2) if gone > 0 else (0.0, 0.0, 0.0)


def pressure_along(pitches: tuple[float, float], share: float) -> float:
    """Where such a foot is pressed, from 0 at the heel to 1 at the ball."""
    first, last = (0.5 + 0.5 * math.tanh(pitch / _EDGE) for pitch in pitches)
    middle = 0.3 + 0.2 * (first + last)
    if share < FLATTENING:
        return first + (middle - first) * (share / FLATTENING) ** 2
    return middle + (last - middle) * min((share - FLATTENING) / (_HEEL_OFF - FLATTENING), 1.0)


def row(table: Array, share: float) -> Array:
    """Of a table whose first and last rows stand for 0 and 1."""
    position = share * (len(table) - 1)
    index = min(int(position), len(table) - 2)
    between: Array = table[index] + (position - index) * (table[index + 1] - table[index])
    return between


@dataclass(frozen=True)
class FootRoll:
    """How one foot meets the ground."""

    strike: float  # the phase
    track: complex  # m from the line of travel to its pivot
    yaw: float
    pitches: tuple[float, float]  # as it lands and as it leaves
    pivot: complex  # m from the hold to the mean centre of pressure


@dataclass(frozen=True)
class RunGait:
    """Tables run over the phase from 0 to 1 inclusive, and their rates are by the phase."""

    period: float  # s
    velocity: complex  # m/s
    duty: float  # the share of the cycle for which each foot is down
    feet: tuple[FootRoll, FootRoll]
    lead: float  # the share of a foot's time on the ground that passes before the body is over its pivot
    lengths: tuple[float, float]  # m from a pivot to the centre of mass, as the foot lands and as it leaves
    slack: float  # m longer that the leg could be as it lands
    heavy: float  # of the weight, that the ground bears besides it while a walk is on both feet
    posture: Array  # (phase, 15, 15) each joint and then the chest: its rotation, velocity and acceleration
    swings: Array  # (phase, side, 3, 6) the ankle from the centre of mass, and yaw, roll and pitch; and two rates
    low: Array  # (side, 6) where each is as the body passes over it
    momenta: Array  # (phase,) m² of angular momentum for each kilogram and cycle, as the way that it tips the body
    arms: Array  # (side, share of the step on the ground) m by which the ground's force must miss the centre of mass
    poses: Array  # (n, 14, 3, 3) the cycle's own and the repaired ones, which the body must be free to take
    sink: float  # m/s at which the body comes down onto a foot
    fastest: float  # m/s that it may be asked for
    effort: float = 1.0  # a factor on how hard it speeds up, slows and turns
    strength: float = 1.0  # the least with which it holds up
    warnings: tuple[str, ...] = ()

    @property
    def speed(self) -> float:
        return abs(self.velocity)

    @property
    def stride(self) -> float:
        return self.speed * self.period

    @property
    def slant(self) -> float:
        """rad to the left, from the way that it faces to the way that it goes."""
        return math.atan2(self.velocity.imag, self.velocity.real)

    @property
    def forward(self) -> bool:
        return abs(self.slant) < SIDEWAYS

    @property
    def flies(self) -> bool:
        return self.duty < 0.5

    def plodding(self, speed: float, leg: float) -> float:
        """From 0 in a full run to 1 in one that is about to become a walk."""
        first = min(_PLODDING[0] * math.sqrt(GRAVITY * leg), 0.85 * self.speed)
        return clamp((1 - speed / first) / (1 - _PLODDING[1]), 0, 1)

    def times(self, speed: float, leg: float) -> tuple[float, float]:
        """Seconds from one landing to the next, and that a foot is down for."""
        walks = not self.flies
        ratio = max(speed / self.speed, _SLOWEST[walks])
        step = self.period / 2 * ratio ** -_CADENCE[walks]
        contact = self.duty * self.period * ratio ** -_CONTACT[walks]
        if walks:
            return step, contact
        step += self.plodding(speed, leg) * min(_PLOD * math.sqrt(leg) - step, 0)
        contact += self.plodding(speed, leg) * max(_GROUNDED * step - contact, 0)
        contact = min(contact, LONGEST_CONTACT * leg / max(speed, 1e-6), _GROUNDED * step)
        return min(step, contact / 2 / LEAST_DUTY), contact
