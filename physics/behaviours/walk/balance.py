"""Balance by the capture point, ξ = c + ċ/ω: the place over which the body would come to rest (Pratt 2006).

Its error is spent first on moving the centre of pressure within the soles, then on moving the next footstep, and then
on stepping sooner (Englsberger 2015, Khadiv 2020). Points are complex numbers, X + iY.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from ...body.body import Body
from ...body.foot import YAW
from ...body.segments import CHEST, GRAVITY, OUTWARD
from ...control.dynamics import CENTRE, CORNERS, JOINTS, Snapshot
from ...control.gains import Gains
from ...maths import Array
from ...maths.curves import clamp
from .crossing import passing_width
from .track import ReferenceSample

_RATES = (0.8, 1.25, 1.55, 1.9, 2.3)  # of the step's clock, besides its own
_MOST_SLACK = 2.5
_UNLOADED = 0.02  # of the weight
_SMALL = 0.04  # m of moved footstep that is not worth a change of timing
_LOWEST_HIPS = 0.47  # legs above the lower foot
_STEEPEST_TRUNK = 0.3  # cosine of its angle from upright
_FORESEEN = 0.1  # s ahead that its tipping and sinking are foreseen
_FURTHEST = 0.9  # heights of the centre of mass that it may lie beyond the nearest sole
_FASTEST = 1.35  # the square root of the Froude number, at which no step on the ground catches up
_SINKING = 1.2  # times further ahead that the hips' sinking is foreseen
_PAST = 0.07  # m between one foot and another that is in line behind it
_SETTLED = 0.6  # time constants before a landing, in which the sole's help no longer grows
_WIDER, _LONGER = 0.4, 0.15  # m by which a step may always exceed the planned one
_NARROWEST = 0.7  # of the passing width, for a gait that is itself narrower


@dataclass(frozen=True)
class Landing:
    """What is known of the next landing, as the reference has it."""

    side: int
    place: complex  # of the foot's hold
    standing: complex  # the other foot's hold
    facing: complex  # a unit vector
    capture: complex
    transfer: float  # s on both feet after it
    swing: float  # s that the foot is in the air


class StepState(NamedTuple):
    """How things stand, part of the way through a step."""

    capture: complex
    planned: complex  # the reference's capture point
    frequency: float  # 1/s
    left: float  # s of the reference until the landing
    foot: complex  # where the swinging foot is
    foot_velocity: complex


class Nudge(NamedTuple):
    """A rehearsal's say in one step."""

    shift: complex  # m ahead and to the left, beyond what balance asks for
    rate: float


class Choice(NamedTuple):
    shift: complex  # of the footstep
    rate: float  # of the step's clock
    error: complex  # of the capture point, as it bears on the landing at that rate
    cost: float


class SupportPolygon(NamedTuple):
    """The part of a sole that may be pressed on, as it lies on the ground."""

    middle: complex
    facing: complex
    half_length: float
    half_width: float


Soles = tuple[SupportPolygon, SupportPolygon]


def within(soles: Soles, point: complex, load: float, margin: float) -> complex:
    """The nearest point that the loaded feet can press on, to within a margin. `load` is the left foot's share."""
    centre, facing, length, width = soles[load < 1 - _UNLOADED]
    if _UNLOADED < load < 1 - _UNLOADED:
        if between := soles[0].middle - centre:
            centre += between * clamp(((point - centre) / between).real, 0, 1)
        facing = cmath.rect(1, cmath.phase(facing + soles[0].facing))
    own, length, width = (point - centre) / facing, length + margin, width + margin
    return centre + facing * complex(clamp(own.real, -length, length), clamp(own.imag, -width, width))


def lost(body: Body, now: Snapshot) -> bool:
    """Whether the body is past saving by any step."""
    corners, (x, y, _) = now.positions[CORNERS].tolist(), now.positions[CENTRE].tolist()
    (ahead, aside, upright), (roll, pitch, _) = (
        now.rotations[CHEST, :, 2].tolist(),
        now.angular_velocities[CHEST].tolist(),
    )
    soon, height = _FORESEEN * body.size**0.5, body.centre_height
    if upright < 2 * _STEEPEST_TRUNK:
        upright += soon * min(roll * aside - pitch * ahead, 0) / 2
    hips = now.positions.item(JOINTS.start, 2) + _SINKING * soon * min(now.velocities.item(JOINTS.start, 2), 0)
    return (
        hips - min(corner[2] for corner in corners) < _LOWEST_HIPS * body.leg
        or upright < _STEEPEST_TRUNK
        or math.hypot(*now.velocities[CENTRE, :2].tolist()) > _FASTEST * math.sqrt(GRAVITY * height)
        or min(math.hypot(corner[0] - x, corner[1] - y) for corner in corners) > _FURTHEST * height
    )


class Balance:
    """ξ̇ = ω·(ξ − p) for a centre of pressure p, so an error in ξ grows by e^(ω·t) until a foot is put under it."""

    def __init__(self, body: Body, gains: Gains) -> None:
        self._gains, self._size, self._soles = gains, body.size, body.soles
        self._footprint = body.footprint
        self.passing = passing_width(body)  # m between the ankles, abreast
        self.clearing = max(sole.ball - sole.heel for sole in body.soles) + _PAST * body.size  # and in line

    def soles_on(self, holds: Array) -> Soles:
        soles = []
        for sole, (x, y, _, yaw) in zip(self._soles, holds[:, : YAW + 1].tolist(), strict=True):
            facing = cmath.rect(1, yaw)
            middle = complex(x, y) + facing * complex((sole.heel + sole.ball) / 2, sole.middle)
            soles.append(
                SupportPolygon(middle, facing, (sole.ball - sole.heel) / 2, sole.half_width * self._gains.sole_width)
            )
        return soles[0], soles[1]

    def pressure_shift(self, error: complex, sample: ReferenceSample, soles: Soles) -> complex:
        """How far to move the centre of pressure from the reference's."""
        wanted = sample.pressure + self._gains.capture_gain * error
        return within(soles, wanted, sample.load, self._gains.lunge * self._size) - sample.pressure

    def choose_step(self, outlook: StepState, landing: Landing, nudge: Nudge | None = None) -> Choice:
        """The cheapest place and time for the next landing."""
        if nudge is not None:
            return self._option(outlook, landing, nudge.rate, nudge.shift * self._size * landing.facing)
        usual = self._option(outlook, landing, 1.0)
        if usual.cost < (_SMALL * self._size) ** 2:
            return usual
        fastest = max(landing.swing / (self._gains.quickest_swing * self._size**0.5), 1.0)
        rates = sorted({min(rate, fastest) for rate in _RATES} - {1.0})
        return min((usual, *(self._option(outlook, landing, rate) for rate in rates)), key=lambda choice: choice.cost)

    def _option(self, outlook: StepState, landing: Landing, rate: float, extra: complex = 0j) -> Choice:
        gains, size = self._gains, self._size
        growth = math.exp(outlook.frequency * outlook.left)
        # The fixed centre of pressure that would carry the reference to its landing.
        pivot = (outlook.planned * growth - landing.capture) / (growth - 1)
        grown = growth ** (1 / rate)
        miss = pivot + (outlook.capture - pivot) * grown - landing.capture
        # Early in a slow step there is time for the whole sole to do its work.
        slack = gains.sole_slack * size * clamp(outlook.frequency * outlook.left - _SETTLED, 1.0, _MOST_SLACK)
        if outlook.left > landing.swing:
            slack = max(slack, gains.both_soles_slack * size)
        own, (long, wide) = miss / landing.facing, self._footprint
        reach = math.hypot(own.real / long, own.imag / wide)
        relief = miss * min(1.0, slack * (grown - 1) / reach) if reach else 0j
        # The new foot takes the weight only gradually, and the error grows meanwhile.
        wanted = (miss - relief) * math.exp(outlook.frequency * landing.transfer * gains.lateness) + extra

        outward = 1j * landing.facing * OUTWARD[landing.side]
        crossing = self.passing - ((landing.place + wanted - landing.standing) / outward).real
        carried = clamp(min(crossing, -(wanted / outward).real), 0, gains.carry * size)
        wanted += outward * carried

        # A foot that must stop after `airborne` seconds can reach a disc around where half its speed would take it.
        airborne = min(outlook.left, landing.swing) / rate
        coasting = outlook.foot + outlook.foot_velocity * airborne / 2
        spare = gains.foot_acceleration * airborne**2 / 4
        if rate <= 1:
            spare = max(spare, abs(landing.place - coasting))
        place = self.reachable(landing.place + wanted, landing)
        if abs(place - coasting) > spare:
            place = self.reachable(coasting + cmath.rect(spare, cmath.phase(place - coasting)), landing)

        shift = place - landing.place
        missing = abs(wanted - shift) ** 2 + max(abs(place - coasting) - spare, 0) ** 2
        cost = abs(shift) ** 2 + (2 * carried) ** 2 + gains.missing_cost**2 * missing
        return Choice(shift, rate, miss / grown, cost + (gains.haste_cost * size) ** 2 * abs(rate - 1))

    def reachable(self, place: complex, landing: Landing) -> complex:
        """The nearest place that the leg can span to, and that is not on the standing foot."""
        gains, size, outward = self._gains, self._size, OUTWARD[landing.side]
        own, planned = ((point - landing.standing) / landing.facing for point in (place, landing.place))
        widest = max(gains.widest_step * size, abs(planned.imag) + _WIDER * size)
        ahead = max(own.real, -gains.longest_back_step * size)
        aside = clamp(outward * own.imag, -gains.deepest_cross * size, widest)
        passing = min(self.passing, max(outward * planned.imag, _NARROWEST * self.passing))
        clearing = self.clearing + gains.cross_ahead * max(passing - aside, 0) * (ahead > 0)
        if aside < passing and abs(ahead) < clearing:
            if passing - aside < clearing - abs(ahead):
                aside = passing
            else:
                ahead = math.copysign(clearing, ahead)
        own = complex(ahead, outward * aside)
        longest = max(gains.longest_step * size, abs(planned) + _LONGER * size)
        return landing.standing + landing.facing * own * min(1, longest / abs(own))
