"""Where to lean, how far to edge and how much to skid, for a rider seen as a pendulum over the board.

Everything here is for the standard body: lengths are divided by the body's size, and times and speeds by its root.
Complex numbers are vectors along the snow in the board's frame: towards the nose, and to the left.

A snow force F under a load N acts along a line that passes the height h of the centre of mass at `support` =
edge + h·F/N to the side of the board's middle. The body tips away from that point, so the edge angle, which sets F,
is the rider's balance. Where the board points sets how much of F turns the rider, and how much slows them.
"""

import cmath
import math
from dataclasses import dataclass
from enum import Enum

from ..segments import GRAVITY
from .grip import softness
from .line import Line
from .surface import Snow, settled

_REACH = 0.85  # m from the board to the centre of mass
_FULL_LEAN = 0.6  # m
_ON_EDGE = 0.1  # rad
_CREEPING = 0.7  # m/s
_RELENTING = 8.0  # times as fast as the lean grew, that it is given up
_EASING = 4.5  # m/s from which the end of a stop is prepared
_FALLING = 0.25  # s ahead at which the side of a lean is judged
_MOST_WANTING = 0.3  # rad
_FLAT = 0.02  # rad of edge angle that is not worth lifting the other edge for
_LEAST_TRUST = 0.1
_LEAST_FORCE = 0.5  # m/s²
# Shares of the snow's hold.
_PLANNED_HOLD, _BRAKING_HOLD, _TURNING_HOLD = 0.45, 0.55, 0.6


class Move(Enum):
    LEAN = "lean"  # a carved turn: the edge does the steering
    TWIST = "twist"  # a skidded one: the trunk twists the board across its path
    CHANGE = "change"  # from one edge to the other
    RECOVER = "recover"  # off balance, so the line must wait
    AIR = "air"
    BRAKE = "brake"
    REST = "rest"


@dataclass(frozen=True)
class Technique:
    """Fitted on a rigid rider of varied proportions, over many slopes, snows and courses."""

    # Following the line.
    line_stiffness: float = 2.09  # 1/s²
    line_damping: float = 2.39  # 1/s
    most_correction: float = 5.0  # m/s²
    steering_speed: float = 8.02  # m/s from which the line is followed in earnest
    preview: float = 0.42  # s
    eagerness: float = 4.01  # 1/s at which the wanted force follows the line's
    hardest_turn: float = 8.35  # m/s²
    tightest: float = 0.78  # times the sidecut's curvature, when carving
    # Speed.
    horizon: float = 14.0  # m of the line ahead that a skid is chosen for
    speed_gain: float = 0.1  # 1/s
    shedding: float = 3.11  # times what the slope gives, that a skid is sized for
    shed0: float = -0.92  # m/s² that a carved turn sheds by itself
    least_skid: float = 0.19  # rad in a full turn
    most_skid: float = 0.66  # rad
    twisting_skid: float = 0.3  # rad from which a turn is twisted
    # Balance.
    lean_rate: float = 5.36  # 1/s
    fastest_lean: float = 1.2  # m/s
    lag: float = 0.17  # s that the edge takes to bite
    follow: float = 0.75  # times the lean's rate, at which the edge angle goes with it
    anticipation: float = 0.8  # the share of the wanted lean's rate that is followed
    gyration: float = 0.23  # m², the body's inertia about its centre of mass for each kilogram
    least_given: float = 0.51  # the share of its grip that an edge is trusted to give
    edging_force: float = 1.51  # m/s² by which the weight is wholly over an edge
    furthest_lean: float = 0.55  # m
    off_balance: float = 0.3  # m of lean, with where it is heading
    trust: float = 1.21  # the share of a turn's lean that is taken before the board skids that way
    wariness: float = 2.96  # less of it for each rad that it still skids the other way
    foresight: float = 0.33  # s ahead at which that skid is judged
    squarest: float = 0.65  # the least share of the snow's force that is counted on to turn the rider
    # Heading. The skid that is wanted follows the lean, since both come of the same edge.
    skid_gain: float = 0.55
    skid_plan: float = -0.4  # and the force that is wanted
    skid_rate: float = 1.72
    swerving: float = 0.74  # times the path's rate of turn
    swinging: float = 0.2  # times the angle at which the board swings back under the body
    unwinding: float = 0.27  # 1/s² at which a skid is wound back before the edge is given up
    heading_stiffness: float = 8.61  # 1/s²
    heading_damping: float = 10.02  # 1/s
    pivot: float = 0.08  # m²: a shift of weight times a force, over the yaw acceleration that they give
    feeble: float = 3.85  # (m/s²)² of snow force under which a shift of weight is not worth making
    set_back: float = 0.75  # times the shift that would take up the drag
    most_shift: float = 0.11  # m
    twist_gain: float = 0.87
    twist_damping: float = -0.11  # s
    twist_lean: float = 0.35  # 1/m
    pivoting: float = 1.5  # rad of twist for each that an edge lacks of `pivot_slip`
    pivot_slip: float = 0.0  # rad
    most_twist: float = 0.6  # rad
    twist_share: float = 0.45  # of a twist, by which the whole body's heading differs from the board's
    swing: float = 0.92  # rad of heading that is chased at once
    # Stopping.
    braking: float = 5.23  # m/s²
    stopping: float = 0.98  # 1/s
    last_push: float = 1.19  # m/s² that are kept up to the very end
    easing: float = 0.95  # 1/s at which the last of the slip is taken off
    firmness: float = 0.05  # of gravity's pull, that is leaned for beyond that
    braking_lean: float = 0.64  # m
    insisting: float = 0.03  # m/s at which the lean grows, while the board still creeps
    entry: float = 0.86  # the share of the braking force that is leaned for while the board comes round
    squaring: float = 0.49  # of the heading's error
    swing_rate: float = 1.7  # 1/s
    rest: float = 0.12  # m/s


@dataclass(frozen=True)
class Sense:
    place: complex  # of the centre of mass, on the map
    travel: complex  # its velocity on the map
    velocity: complex
    gravity: complex  # m/s²
    lean: float  # m that the centre of mass is to the left of the board's middle
    lean_rate: float
    height: float  # m
    twist: float  # rad of the chest to the left, from its usual place
    spin: float  # rad/s of the whole body to the left
    airborne: bool = False

    @property
    def upright(self) -> float:
        """The cosine of the lean, and so about that of the edge angle."""
        return self.height / math.hypot(self.lean, self.height)

    @property
    def pressure(self) -> float:
        """m/s² of gravity into the snow."""
        return math.sqrt(max(GRAVITY**2 - abs(self.gravity) ** 2, 1.0))


@dataclass(frozen=True)
class Command:
    roll: float  # rad, positive on the left edge
    roll_rate: float
    lean: float  # m, where the centre of mass should be
    tipping: float  # m/s² of the lean
    shift: float  # m that the centre of mass should be towards the nose
    twist: float  # rad


@dataclass(frozen=True)
class Heading:
    """Where the board should point."""

    error: float  # rad
    spin: float  # rad/s
    urge: float = 0.0  # rad/s² beyond what closes those
    twist: float = 0.0  # rad, likewise


class Steering:
    """Follows a line, and then stops."""

    def __init__(self, line: Line, snow: Snow, edge: float, sidecut: float, limit: float, technique: Technique) -> None:
        """`edge` is half the board's width, and `limit` the speed to keep to."""
        self.line, self._snow, self._edge, self._sidecut, self._limit = line, snow, edge, sidecut, limit
        self._technique, self.move, self.sample, self.balanced = technique, Move.LEAN, 0, True
        self._force = self._force_rate = self._skid = self._lean = self._side = self._insisting = 0.0
        self._peak = 1.0

    @property
    def braking(self) -> bool:
        return self._side != 0

    def brake(self) -> None:
        """Carry the present turn on, until the board is across the slope and at rest."""
        self._side = self._side or math.copysign(1, self._force + 2 * self._force_rate / self._technique.eagerness)

    def command(self, sense: Sense, tick: float) -> Command:
        how, speed = self._technique, abs(sense.velocity)
        self.sample = self.line.locate(sense.place, self.sample)
        self.balanced = abs(sense.lean - self._lean + sense.lean_rate / how.lean_rate / 2) < how.off_balance
        self.move = self._choose(sense)
        earnest = min(speed / how.steering_speed, 1.0)
        # At a crawl the direction of travel means little, and the board's own takes its place.
        course = sense.velocity + (1 - earnest) ** 2
        slip = -cmath.phase(course)
        swerve = (self._force + (sense.gravity / course).imag * abs(course)) / max(speed, how.steering_speed / 2)
        heading = self._stop(sense, tick) if self.braking else self._turn(sense, earnest, slip, swerve, tick)

        # An edge holds only against a slip, so the rider does not lean on it until the board has come round.
        coming = math.copysign(1, self._force) * (slip + how.foresight * (sense.spin - swerve))
        share = min(max(how.trust + how.wariness * coming * earnest, _LEAST_TRUST), 1.0)
        share /= 1.0 if self.braking else max(math.cos(slip), how.squarest)
        roll, roll_rate, tipping = self.balance(
            sense, *self._lean_for(sense, share * self._force, share * self._force_rate)
        )
        return Command(roll, roll_rate, self._lean, tipping, *self._pivot(sense, heading))

    def _lean_for(self, sense: Sense, force: float, rate: float) -> tuple[float, float]:
        """The lean that a force across the board holds up, and its rate."""
        moving = abs(sense.velocity.imag) / 2 if self.braking else abs(sense.velocity)
        how, edge = self._technique, self._edge * sense.upright * (1 - settled(moving))
        edging, furthest = (
            math.tanh(force / how.edging_force),
            (how.braking_lean if self.braking else how.furthest_lean) * math.hypot(sense.lean, sense.height) / _REACH,
        )
        lean = self._side * self._insisting + edge * edging + sense.height * force / sense.pressure
        rate *= how.anticipation * (edge * (1 - edging**2) / how.edging_force + sense.height / sense.pressure)
        self._lean = _within(lean, furthest)
        return self._lean, rate * (abs(lean) < furthest)

    def balance(self, sense: Sense, lean: float, lean_rate: float) -> tuple[float, float, float]:
        """The edge angle that brings the body to a lean, its rate, and the lean's acceleration."""
        how = self._technique
        closing = _within(how.lean_rate / 2 * (lean - sense.lean) + lean_rate, how.fastest_lean)
        tipping = 2 * how.lean_rate * (closing - sense.lean_rate)
        support = sense.lean + how.lag * sense.lean_rate - tipping * how.gyration / (sense.pressure * sense.height)
        side = math.copysign(1, support)
        # An edge that is hardly slipping gives little of its grip, so it is set harder.
        slip = max(side * (sense.lean_rate - sense.velocity.imag), 0.0)
        given = max(slip / (slip + softness(sense.velocity.real)), how.least_given)
        roll = self._snow.at(abs(sense.velocity)).edge_for(
            (abs(support) - self._edge * sense.upright) / sense.height / given
        )
        # In a stop, the downhill edge would trip the rider.
        roll *= roll > _FLAT and side * self._side >= 0
        return side * roll, how.follow * sense.lean_rate / sense.height * min(roll / _ON_EDGE, 1.0), tipping

    def _pivot(self, sense: Sense, heading: Heading) -> tuple[float, float]:
        """The shift of weight that turns the whole body, and the twist that turns the board meanwhile."""
        how = self._technique
        error, lagging = _within(heading.error, how.swing) - how.twist_share * sense.twist, heading.spin - sense.spin
        yaw = heading.urge + how.heading_stiffness * error + how.heading_damping * lagging
        grip = math.copysign(max(abs(sense.lean) - self._edge / 2, 0.0), sense.lean) * sense.pressure / sense.height
        twist = heading.twist - how.twist_gain * error - how.twist_damping * lagging
        # Drag at the board would pitch the rider onto the nose.
        speed = abs(sense.velocity)
        drag = self._snow.drag * sense.height + self._snow.at(speed).plough * max(abs(sense.lean) - self._edge, 0.0)
        shift = _within(-how.pivot * yaw * grip / (grip**2 + how.feeble), how.most_shift)
        moving = 1 - settled(speed)
        working = moving if self.braking else 1.0
        return working * (shift - how.set_back * drag * moving), working * _within(twist, how.most_twist)

    def _choose(self, sense: Sense) -> Move:
        how = self._technique
        if sense.airborne:
            return Move.AIR
        if self.braking:
            return Move.REST if abs(sense.velocity) < how.rest else Move.BRAKE
        if not self.balanced:
            return Move.RECOVER
        if abs(self._force) < how.edging_force:
            return Move.CHANGE
        return Move.TWIST if self._skid > how.twisting_skid else Move.LEAN

    def _follow(self, force: float, tick: float) -> None:
        rate = self._technique.eagerness
        self._force_rate += tick * (rate**2 * (force - self._force) - 2 * rate * self._force_rate)
        self._force += tick * self._force_rate

    def _turn(self, sense: Sense, earnest: float, slip: float, swerve: float, tick: float) -> Heading:
        how, speed = self._technique, abs(sense.velocity)
        hardest = min(how.hardest_turn, _TURNING_HOLD * self._snow.hold * sense.pressure)
        self._follow(_within(self._wanted(sense, earnest), hardest), tick)
        self._pace(speed, sense.pressure, tick)

        lean, rate, skid = sense.lean, sense.lean_rate, self._skid
        full = min(
            self._edge + math.hypot(lean, sense.height) * math.sin(math.atan2(self._peak, sense.pressure)), _FULL_LEAN
        )
        share = how.skid_gain * lean / full + how.skid_plan * self._force / self._peak
        # The board swings back under a rising body, so its path is not the body's.
        rising = rate * min(abs(lean) / how.off_balance, 1.0) * (rate * lean < 0)
        # If the edge that the body is falling towards has no slip to grip, a quick twist gives it some.
        side = math.copysign(1, lean + _FALLING * rate)
        slipping = side * (rate - sense.velocity.imag) / max(speed, how.steering_speed / 2)
        wanting = min(max(how.pivot_slip - slipping, 0.0), _MOST_WANTING)
        return Heading(
            skid * _within(share, 1.0) - slip - how.swinging * rising / max(speed, how.steering_speed),
            how.swerving * swerve + skid * how.skid_rate * self._force_rate / self._peak,
            -how.unwinding * skid * _within(lean / full, 1.0),
            -how.twist_lean * skid * lean - how.pivoting * side * wanting * min(abs(rate), 1.0),
        )

    def _wanted(self, sense: Sense, earnest: float) -> float:
        """The force to the left of the path that would keep the rider on the line."""
        how, line, here = self._technique, self.line, self.sample
        soon, heading = line.ahead(here, abs(sense.travel) * how.preview), line.headings.item(here)
        offset, drift = ((sense.place - line.points.item(here)) / heading).imag, (sense.travel / heading).imag
        correction = -earnest * (earnest * how.line_stiffness * offset + how.line_damping * drift)
        turn = abs(sense.velocity) ** 2 * line.bends.item(soon) + _within(correction, how.most_correction)
        return self._feasible(sense, turn) - float(line.pulls.item(soon).imag)

    def _feasible(self, sense: Sense, turn: float) -> float:
        """A slow rider who leans further than the board can turn has no way back up."""
        return _within(turn, abs(sense.velocity) ** 2 * self._technique.tightest / self._sidecut)

    def _pace(self, speed: float, pressure: float, tick: float) -> None:
        """Choose the skid that sheds what the slope gives over the next stretch, and any speed over the limit."""
        how, line = self._technique, self.line
        stretch = slice(self.sample, line.ahead(self.sample, how.horizon) + 1, 2)
        bends, pulls = line.bends[stretch].tolist(), line.pulls[stretch].tolist()
        hardest = min(how.hardest_turn, _PLANNED_HOLD * self._snow.hold * pressure)
        limit = min(self._limit, math.sqrt(hardest / (max(map(abs, bends)) + 1e-6)))
        forces = [abs(speed**2 * bend - pull.imag) for bend, pull in zip(bends, pulls, strict=True)]
        gain = sum(pulls).real / len(pulls) - self._snow.drag * pressure - how.shed0
        slowing = how.shedding * gain + how.speed_gain * (speed - limit)
        skid = min(max(math.atan2(slowing, sum(forces) / len(forces) + _LEAST_FORCE), how.least_skid), how.most_skid)
        self._skid += (skid - self._skid) * tick * how.eagerness / 2
        self._peak += (max(*forces, how.edging_force) - self._peak) * tick * how.eagerness / 2

    def _stop(self, sense: Sense, tick: float) -> Heading:
        """Put the board square to the force that would cancel gravity and slow the rider."""
        how, side, speed = self._technique, self._side, abs(sense.velocity)
        most = min(how.braking, max(_BRAKING_HOLD * self._snow.hold * sense.pressure - abs(sense.gravity), 1.0))
        rate = min(how.stopping + how.last_push / (speed + how.rest), most / (speed + 1e-9))
        wanted = -sense.gravity - rate * sense.velocity
        error = cmath.phase(wanted / (1j * side))
        if side * error < -math.pi / 2:
            error += side * math.tau
        self._follow(side * abs(wanted) * max(math.cos(min(abs(error), math.pi / 2)), how.entry), tick)
        # Once the board no longer slips, a rider who still leans into the hill cannot get back up.
        slip, carve = max(-side * sense.velocity.imag, 0.0), sense.velocity.real**2 / self._sidecut
        if speed < _EASING / 2:
            gain = how.insisting * (1 if slip > _CREEPING else -_RELENTING)
            self._insisting = min(max(self._insisting + tick * gain, 0.0), self._edge)
        held = -side * sense.gravity.imag + how.easing * slip + carve / 4 + how.firmness * abs(sense.gravity)
        if speed < _EASING and side * self._force > held:
            self._force, self._force_rate = side * held, 0.0
        return Heading(how.squaring * error, how.swing_rate * _within(how.squaring * error, how.swing))


def _within(value: float, most: float) -> float:
    return max(min(value, most), -most)
