"""Where the next few feet go, to follow a route at a pace. Points are complex numbers, X + iY.

A walker is imagined midway between the feet. Each step turns it a little and moves it on, and a foot is put beside it.
The plan starts again from the real feet at every landing, so whatever throws the body off its route is walked back.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..body import Body
from ..curves import clamp
from ..gait.foot import YAW
from ..gait.gait import Gait
from ..rotations import wrap
from ..route import Route
from ..segments import GRAVITY, OUTWARD, THIGH, Array
from .footholds import Footholds
from .pace import Pace, step_times, value_at
from .steps import Stance, Step

# The route to follow at a time, from a place. A new route is followed from its start.
Course = Callable[[float, complex], Route]

_HORIZON = 3  # steps
_REST = 0.45  # s
_SETTING_OFF = 1.45  # time constants of the body as a pendulum, in which weight leaves the first foot
_SETTLING = 2.2  # time constants from the last landing to standing still
_FIRST_STEP, _GAIN = 0.6, 0.4  # of a full step: the longest from rest, and the most added to the one before
_LAST_STEP = 0.65  # of a full step
_OPENING, _CLOSING = math.radians(50), math.radians(18)  # the most that one step turns, toes out and toes in
_ASTRAY = math.radians(55)  # of heading still to turn, at which a step goes nowhere
_LOOKAHEAD = 1.3  # m along the route at which a walker who is off it aims
_SIDESTEP = 0.05  # m that a step moves sideways towards the route
_SHUFFLE = 0.25  # m from the goal within which it is reached without turning towards it
_ARRIVED, _DISLODGED = 0.03, 0.08  # m from the goal at which the walker stops, and at which it sets off again
_TOGETHER = 0.07  # m and, ten times over, rad that a foot may be from its place in a stand
_CORNERING = 0.13 * GRAVITY  # m/s²
_MOST_VIGOUR = 1.15


@dataclass(frozen=True)
class Progress:
    """Where the walker is, between two steps."""

    time: float
    side: int | None  # the foot to move next; None at rest, when either may
    length: float  # m, of the step just taken
    distance: float  # m along the route
    stop: int = 0  # the index of the route's next stop


class Footsteps:
    def __init__(self, body: Body, gait: Gait, footholds: Footholds, pace: Pace, deadline: float) -> None:
        """`deadline` is the time by which the walker must stand still."""
        self._body, self._gait, self._footholds, self._pace, self._deadline = body, gait, footholds, pace, deadline
        self._size, self._time_scale = body.size, body.size**0.5
        self._lag = math.sqrt(body.centre_height / GRAVITY)
        self._standing_track = max(gait.tracks[0], 1.05 * body.offsets[THIGH[0], 1])
        self._middle = sum(sole.heel + sole.ball for sole in body.soles) / 4  # of the soles, ahead of the ankles

    def beside(self, side: int, heading: float, vigour: float) -> complex:
        """From the walker to a foot."""
        track = self._standing_track + min(vigour, 1) * (self._gait.tracks[0] - self._standing_track)
        return complex(-self._middle, OUTWARD[side] * track) * cmath.rect(1, heading)

    def walker(self, holds: Array, side: int, vigour: float) -> tuple[complex, float]:
        """The walker's place and heading, from the foot on this side."""
        heading = holds[side, YAW] - self._gait.toe_out[side]
        return complex(*holds[side, :2]) - self.beside(side, heading, vigour), heading

    def plan(self, route: Route, stance: Stance, progress: Progress, first: Step | None = None) -> list[Step]:
        """The next steps. `first`, if given, is one that balance demands."""
        steps, holds, vigour = [], stance.holds, stance.vigour
        for _ in range(_HORIZON):
            step = first or self._next(route, holds, vigour, progress)
            progress, first = self.advance(route, step, progress), None
            holds, vigour = step.holds, step.vigour
            steps.append(step)
        return steps

    def advance(self, route: Route, step: Step, progress: Progress) -> Progress:
        """The progress after a step."""
        time = progress.time + step.duration
        if step.side is None:
            return replace(progress, time=time, side=None, length=0.0)
        place, heading = self.walker(step.holds, step.side, step.vigour)
        before, _ = self.walker(step.holds, 1 - step.side, step.vigour)
        stop, reach = progress.stop, 2 * self._body.leg
        since = route.stops[stop - 1] if stop else 0.0
        distance = route.nearest(
            place, max(progress.distance - reach / 4, since), min(progress.distance + reach, route.stops[stop])
        )
        if stop + 1 < len(route.stops) and route.stops[stop] - distance < _DISLODGED * self._size:
            stop, distance = stop + 1, route.stops[stop]
        return Progress(time, 1 - step.side, ((place - before) * cmath.rect(1, -heading)).real, distance, stop)

    def in_place(self, holds: Array, side: int, time: float) -> Step:
        """A step that puts one foot beside the other, for balance to make something of."""
        place, heading = self.walker(holds, 1 - side, 0.0)
        return self._step(holds, side, place, heading, 0.0, step_times(self._gait, side, self._brisk()), time)

    def _brisk(self) -> float:
        """The stretch of time that gives an everyday cadence, or the cycle's if that is quicker."""
        return min(1.0, 1.1 * self._time_scale / self._gait.period)

    def _next(self, route: Route, holds: Array, vigour: float, progress: Progress) -> Step:
        resting, gait = progress.side is None, self._gait
        side = self._first_foot(route, holds, progress) if progress.side is None else progress.side
        place, heading = self.walker(holds, 1 - side, vigour)
        stride, stretch = self._pace.stride_and_time(self._body, gait, progress.time + gait.period / 4)
        transfer, swing = step_times(gait, side, stretch if stride else self._brisk())
        if resting:
            transfer = max(transfer, _SETTING_OFF * self._lag)
        full = gait.steps[side] * stride
        length = min(full, max(progress.length + _GAIN * full, _FIRST_STEP * full))
        # Time left once this step, the one that closes the feet, and the settling are over.
        closing = sum(step_times(gait, 1 - side, self._brisk()))
        spare = self._deadline - progress.time - transfer - swing - closing - _SETTLING * self._lag
        if spare < 0:
            length = 0.0
        elif spare < transfer + swing:
            length = min(length, _LAST_STEP * full)

        move, turn = 0j, 0.0
        if length:
            move, turn = self._steer(route, progress, place, heading, side, length, full, transfer + swing)
        if not move and not turn:
            if resting or self._together(holds, side, place, heading):
                crouch = value_at(self._pace.crouch, progress.time + _REST * self._time_scale)
                return Step(None, holds, _REST * self._time_scale, 0.0, 0.0, crouch)
            transfer, swing = step_times(gait, side, min(stretch, self._brisk()))
        ahead = (move * cmath.rect(1, -heading - turn / 2)).real
        return self._step(holds, side, place + move, heading + turn, ahead, (transfer, swing), progress.time)

    def _step(
        self,
        holds: Array,
        side: int,
        place: complex,
        heading: float,
        length: float,
        times: tuple[float, float],
        time: float,
    ) -> Step:
        own, holds = self._gait.steps[side], holds.copy()
        foot = place + self.beside(side, heading, max(length, 0) / own)
        holds[side] = self._footholds.choose(side, foot, heading + self._gait.toe_out[side], holds[1 - side], length)
        length += ((complex(*holds[side, :2]) - foot) * cmath.rect(1, -heading)).real
        vigour = clamp(length / own, 0, _MOST_VIGOUR)
        return Step(side, holds, *times, vigour, value_at(self._pace.crouch, time + sum(times)))

    def _together(self, holds: Array, side: int, place: complex, heading: float) -> bool:
        off = abs(complex(*holds[side, :2]) - place - self.beside(side, heading, 0.0)) / self._size
        return bool(off < _TOGETHER and abs(holds[side, YAW] - self._gait.toe_out[side] - heading) < 3 * _TOGETHER)

    def _first_foot(self, route: Route, holds: Array, progress: Progress) -> int:
        """The foot on the side that the route lies to."""
        place, heading = self.walker(holds, 0, 0.0)
        aim = route.at(min(progress.distance + self._body.leg, route.stops[progress.stop]))
        return int(((aim - place) * cmath.rect(1, -heading)).imag < -_TOGETHER * 2 * self._size)

    def _steer(
        self,
        route: Route,
        at: Progress,
        place: complex,
        heading: float,
        side: int,
        length: float,
        full: float,
        duration: float,
    ) -> tuple[complex, float]:
        """How far the walker moves, and how far it turns."""
        size, stop = self._size, float(route.stops[at.stop])
        goal, left = route.at(stop) - place, stop - at.distance
        if left < _SHUFFLE * size and abs(goal) < _SHUFFLE * size:
            if abs(goal) < (_DISLODGED if at.side is None else _ARRIVED) * size:
                return 0j, 0.0
            own = goal * cmath.rect(1, -heading)
            sideways = OUTWARD[side] * clamp(OUTWARD[side] * own.imag, -0.01 * size, 0.15 * size)
            return complex(own.real, sideways) * cmath.rect(1, heading), 0.0

        left = max(left, abs(goal))
        if left < (1 + _LAST_STEP) * full:
            length = min(length, left if left < _LAST_STEP * full else max(0.58 * left, left - _LAST_STEP * full))
        span = max(length, 0.2 * size) / 2
        there = min(at.distance + length, stop)
        if there + span > stop:
            tangent = wanted = cmath.phase(goal)
            beside = 0.0
        else:
            along = route.heading(at.distance, there + 1e-6)
            tangent = route.heading(max(there - span, at.distance), there + span)
            beside = ((place - route.at(at.distance)) * cmath.rect(1, -along)).imag
            wanted = tangent - math.atan(
                (beside - clamp(beside, -_SIDESTEP * size, _SIDESTEP * size)) / (_LOOKAHEAD * size)
            )
            # Slow down for a bend: the turning rate is limited, and so is the lean.
            bend = abs(wrap(route.heading(there, min(there + 2 * span, stop)) - along)) / (length + span)
            if bend > 1e-3:
                length = min(length, duration * min(self._pace.turn_rate / bend, math.sqrt(_CORNERING / bend)))
        error = wrap(wanted - heading)
        limit = min(self._pace.turn_rate * duration, _OPENING if error * OUTWARD[side] > 0 else _CLOSING)
        turn = clamp(error, -limit, limit)
        length *= max(0.0, 1 - abs(error - turn) / _ASTRAY) ** 2
        # Aim the step at the route, as far as the feet can go sideways.
        facing = cmath.rect(1, heading + turn / 2)
        aim = goal if there + span > stop else route.at(at.distance + length) - place
        outward = OUTWARD[side] * (aim / facing).imag
        inward = min(_SIDESTEP * size, 0.15 * length)
        sideways = OUTWARD[side] * clamp(outward, -inward, 2 * _SIDESTEP * size if length else 0.0)
        return complex(math.sqrt(max(length**2 - sideways**2, 0)), sideways) * facing, turn
