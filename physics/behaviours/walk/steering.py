"""How far one step moves and turns a walker who follows a route. Points are complex numbers, X + iY."""

import cmath
import math
from dataclasses import dataclass

from ...body.segments import GRAVITY, OUTWARD
from ...maths.curves import clamp
from ...maths.rotations import wrap
from ...navigation.route import Route

NEAR = 0.25  # m from the goal within which it is reached without turning towards it

_LAST_STEP, _LONGEST_LAST_STEP = 0.65, 0.47  # of a full step, and in m
_OPENING = math.radians(50)  # the most that one step turns, toes out
_CLOSING = (math.radians(15), math.radians(32))  # and toes in: with the feet abreast, and a full step apart
_ASTRAY = math.radians(55)  # of heading still to turn, at which a step goes nowhere
_ABOUT = (math.radians(22), math.radians(68))  # the same, in and out, for a turn on the spot
_DODGE = 0.3  # m that a step moves outwards, to get past someone
_FACING = math.radians(4)  # from a way that it is to face, which will do
_LOOKAHEAD = 1.3  # m along the route at which a walker who is off it aims
_SIDESTEP = 0.05  # m that a step moves sideways towards the route
_WIDEST, _NARROWEST = 0.15, -0.01  # m outwards, for a step that only corrects the place of a stand
_SHORTEST_CHORD = 0.2  # m of route over which its direction is taken
_CORNERING = 0.13 * GRAVITY  # m/s²
_STRAIGHT = 1e-3  # 1/m
_INWARD = 0.15  # of a step's length, that it may move towards the standing foot
_APART = 0.7  # m of step at which the feet are well past each other
_LAST_BUT_ONE = 0.58  # of what is left, when two steps will do


@dataclass(frozen=True)
class Intent:
    """A step, before the route has had its say."""

    side: int
    place: complex  # of the walker
    heading: float
    length: float  # m at most
    full: float  # m, of a step at the pace
    duration: float  # s
    dodging: bool = False


class Steering:
    def __init__(self, size: float, turn_rate: float) -> None:
        self._size, self._turn_rate = size, turn_rate

    def cornering_speed(self, bend: float) -> float:
        """The m/s at which a curvature can be walked: the turning rate is limited, and so is the lean."""
        return min(self._turn_rate / bend, math.sqrt(_CORNERING / bend)) if bend > _STRAIGHT else math.inf

    def last_step(self, full: float) -> float:
        """The longest step from which a walker can stop."""
        return min(_LAST_STEP * full, _LONGEST_LAST_STEP * self._size)

    def steer(self, route: Route, distance: float, stop: float, step: Intent, slack: float) -> tuple[complex, float]:
        """The move and the turn from `distance` along the route, on the way to within `slack` of a `stop`."""
        size, outward = self._size, OUTWARD[step.side]
        goal = route.at(stop) - step.place
        left = max(stop - distance, abs(goal))
        if left < NEAR * size:
            error = 0.0 if route.facing is None else wrap(route.facing - step.heading)
            limit = _ABOUT[error * outward > 0]
            turn = clamp(error, -limit, limit) if abs(error) > _FACING else 0.0
            return (0j if abs(goal) < slack else self._edge_towards(goal, step)), turn

        length = min(step.length, _braking(left, self.last_step(step.full)))
        span = max(length, _SHORTEST_CHORD * size) / 2
        closing_in = distance + length + span > stop
        if closing_in:
            wanted = cmath.phase(goal)
        else:
            length = min(length, step.duration * self.cornering_speed(_bend(route, distance, length, span, stop)))
            there = distance + length
            tangent = route.heading(max(there - span, distance), there + span)
            along = route.heading(distance, distance + span)
            beside = ((step.place - route.at(distance)) * cmath.rect(1, -along)).imag
            beyond = beside - clamp(beside, -_SIDESTEP * size, _SIDESTEP * size)
            wanted = tangent - math.atan(beyond / (_LOOKAHEAD * size))
        error = wrap(wanted - step.heading)
        turn = self._turn(error, length, step)
        length *= max(0.0, 1 - abs(error - turn) / _ASTRAY) ** 2
        # Aim the step at the route, as far as the feet can go sideways.
        facing = cmath.rect(1, step.heading + turn / 2)
        aim = goal if closing_in else route.at(distance + length) - step.place
        inward = min(_SIDESTEP * size, _INWARD * length)
        sideways = outward * clamp(
            outward * (aim / facing).imag, -inward, min((_DODGE if step.dodging else 2 * _SIDESTEP) * size, length)
        )
        return complex(math.sqrt(max(length**2 - sideways**2, 0)), sideways) * facing, turn

    def _turn(self, error: float, length: float, step: Intent) -> float:
        # A foot that turns in closes on the other, unless it lands well past it.
        apart = length / self._size / _APART if abs(error) < _ASTRAY else 0.0
        closing = _CLOSING[0] + min(apart, 1) * (_CLOSING[1] - _CLOSING[0])
        limits = _ABOUT if abs(error) > _ASTRAY + _ABOUT[0] else (closing, _OPENING)
        limit = min(self._turn_rate * step.duration, limits[error * OUTWARD[step.side] > 0])
        return clamp(error, -limit, limit)

    def _edge_towards(self, goal: complex, step: Intent) -> complex:
        facing, outward = cmath.rect(1, step.heading), OUTWARD[step.side]
        own = goal / facing
        sideways = outward * clamp(outward * own.imag, _NARROWEST * self._size, _WIDEST * self._size)
        return complex(own.real, sideways) * facing


def _braking(left: float, last: float) -> float:
    """The longest step that leaves a shorter last one, and not a scrap."""
    if left < last:
        return left
    return max(_LAST_BUT_ONE * left, left - last)


def _bend(route: Route, distance: float, length: float, span: float, stop: float) -> float:
    """The route's curvature (1/m) through this step and the next."""
    there = distance + length
    turn = route.heading(there, min(there + 2 * span, stop)) - route.heading(distance, there + 1e-6)
    return abs(wrap(turn)) / (length / 2 + span)
