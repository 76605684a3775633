"""Where the next few feet go, to follow a route at a pace. Points are complex numbers, X + iY.

A walker is imagined midway between the feet. Each step turns it a little and moves it on, and a foot is put beside it.
The plan starts again from the real feet at every landing, so whatever throws the body off its route is walked back.
"""

import cmath
import copy
import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...body.body import Body
from ...body.foot import SLOPE, YAW, hold_frames
from ...body.segments import GRAVITY, OUTWARD, THIGH
from ...control.footholds import Footholds
from ...maths import Array
from ...maths.curves import clamp, ease, value_at
from ...navigation.route import Course, Route
from ...world.ground import Ground
from . import cautions
from .gait import Gait
from .pace import Pace, Trim, step_times
from .steering import NEAR, Intent, Steering
from .steps import Stance, Step

_HORIZON = 3  # steps
_PACED = 2  # of them ask for the pace; the rest keep it. They barely bear on the first, and would lengthen a re-bake
_REST, _FIRST_REST = 0.45, 0.15  # s
_EVERYDAY = 1.1  # s, the period of an everyday walk
_SETTING_OFF = 1.45  # time constants of the body as a pendulum, in which weight leaves the first foot
_SETTLING = 2.2  # time constants from the last landing to standing still
_FIRST_STEP, _BRAKING = 0.6, 0.4  # of a full step: the longest from rest, and the most taken off the one before
_ARRIVED, _DISLODGED = 0.04, 0.09  # m from the goal at which the walker stops, and at which it sets off again
_MOST_TRIES = 3  # steps near the goal, after which the walker takes it that the ground allows no nearer stand
_TOGETHER, _ALIGNED = 0.07, 0.3  # m and rad that a foot may be from its place in a stand
_SHY = 0.4  # m short of a brink at which the walker stops
_TURNING = 0.85  # of an everyday step's time, in a turn on the spot
_MOST_VIGOUR = 1.15
_CRUISING = 0.97  # of a full step, from which a step was not shortened on purpose
_CLIMB = 0.22  # m of height passed in one swing, from which it is wholly on stairs
_STANDING_WIDTH = 1.05  # of the hips


@dataclass(frozen=True)
class Progress:
    """Where the walker is, between two steps."""

    time: float
    side: int | None  # the foot to move next; None at rest, when either may
    length: float  # m, of the step just taken
    distance: float  # m along the route
    stop: int = 0  # the index of the route's next stop
    tries: int = 0  # steps in a row that have ended near the goal
    arrived: bool = False  # at rest at the end of the route, or as far along it as the ground goes
    aside: complex = 0j  # m by which it keeps off its route, to get past someone
    trim: Trim = field(default_factory=Trim)
    cruise: tuple[float, float, float] | None = None  # of a step at full pace: its start, due duration, share of length
    warnings: tuple[tuple[float, str], ...] = ()  # the time at which each trouble began, and what it is
    troubles: tuple[tuple[float, str], ...] = ()  # the time at which each was last met


def _ledge(start: Array, end: Array) -> float:
    """The height between two holds that the slope of neither accounts for."""
    if start[2] == end[2] and not start[SLOPE:].any():
        return 0.0
    return float(np.abs(hold_frames(np.array([start, end]))[..., 2] @ (end[:3] - start[:3])).min())


class FootstepPlanner:
    """All that a walker learns of its course, its pace and its deadline, it learns from this."""

    def __init__(
        self, body: Body, gait: Gait, ground: Ground, course: Course, pace: Pace, deadline: float = math.inf
    ) -> None:
        """`deadline` is the time by which the walker must stand still."""
        self._body, self._gait, self._course, self._pace, self.deadline = body, gait, course, pace, deadline
        self.footholds = Footholds(body, ground)
        self._size, self._time_scale = body.size, body.size**0.5
        self._steering = Steering(body.size, pace.turn_rate)
        self._lag = math.sqrt(body.centre_height / GRAVITY)
        self._standing_track = max(gait.tracks[0], _STANDING_WIDTH * body.offsets.item(THIGH[0], 1))
        self._middle = sum(sole.heel + sole.ball for sole in body.soles) / 4  # of the soles, ahead of the ankles
        self._everyday = _EVERYDAY * self._time_scale / gait.period  # the stretch of time that gives that period
        self._brisk = min(1.0, self._everyday)

    def over(self, footholds: Footholds) -> Self:
        """One that knows another ground."""
        twin = copy.copy(self)
        twin.footholds = footholds
        return twin

    def route(self, time: float, place: complex) -> Route:
        return self._course(time, place)

    def set_off(
        self, place: complex, height: float, heading: float, moving: bool
    ) -> tuple[Stance, Progress, Step | None]:
        """The start of a walk, standing or in mid-stride, and the first step if that is not for `plan` to choose."""
        gait, holds = self._gait, np.empty((2, 6))
        vigour = self._pace.stride_and_time(self._body, gait, 0.0)[0] if moving else 0.0
        length = gait.steps[0] * vigour
        for side, ahead in enumerate((length / 2, -length / 2)):
            foot = place + cmath.rect(ahead, heading) + self.beside(side, heading, vigour)
            holds[side] = self.footholds.first(side, foot, heading + gait.toe_out[side], height)
        crouch, phase = value_at(self._pace.crouch, 0.0), gait.timing.strikes[0 if vigour else 1]
        # The ground may have moved the feet from where they were asked to be.
        middle = (self.walker(holds, 0, vigour)[0] + self.walker(holds, 1, vigour)[0]) / 2
        centre, load = np.array([middle.real, middle.imag]), 0.0 if vigour else 0.5
        stance = Stance(holds, load, heading, 0.0, min(vigour, _MOST_VIGOUR), crouch, phase, centre, None)
        # A moment's rest comes first, so that the weight can start to shift from a true standstill.
        first = None if vigour else Step(None, holds, _FIRST_REST * self._time_scale, 0.0, 0.0, crouch)
        return stance, Progress(0.0, 1 if vigour else None, length, length / 2), first

    def beside(self, side: int, heading: float, vigour: float) -> complex:
        """From the walker to a foot."""
        track = self._standing_track + min(vigour, 1) * (self._gait.tracks[0] - self._standing_track)
        return complex(-self._middle, OUTWARD[side] * track) * cmath.rect(1, heading)

    def walker(self, holds: Array, side: int, vigour: float) -> tuple[complex, float]:
        """The walker's place and heading, from the foot on this side."""
        heading = holds.item(side, YAW) - self._gait.toe_out[side]
        return complex(holds.item(side, 0), holds.item(side, 1)) - self.beside(side, heading, vigour), heading

    def plan(self, route: Route, stance: Stance, progress: Progress, first: Step | None = None) -> list[Step]:
        """The next steps. `first`, if given, is one that balance demands."""
        steps, holds, vigour = [], stance.holds, stance.vigour
        end = self._end(route, holds, progress)
        for number in range(_HORIZON):
            if number < _PACED:
                time = progress.time
            step = first or self._next(route, end, holds, vigour, progress, time)
            progress, first = self._after(route, end, step, progress), None
            holds, vigour = step.holds, step.vigour
            steps.append(step)
        return steps

    def advance(self, route: Route, step: Step, progress: Progress) -> Progress:
        """The progress after a step that has really been taken."""
        end = self._end(route, step.holds, progress)
        after = self._after(route, end, step, progress)
        there = after.side is None and self._gap(route, end, step.holds, after) < NEAR * self._size
        wanted = self._pace.speed_at(self._gait, progress.time)
        met = {
            cautions.BRINK: there and end < route.end,
            cautions.TIGHT: after.stop > progress.stop
            or cautions.too_tight(self._steering, route, progress.distance, after.distance, wanted),
            cautions.HURRIED: self._pace.hurried(self._body, self._gait, progress.time),
            cautions.STEEP: step.side is not None and cautions.too_steep(step.holds, self._size),
        }
        warnings, troubles = list(progress.warnings), {text: time for time, text in progress.troubles}
        for text in (text for text, now in met.items() if now):
            if after.time - troubles.get(text, -math.inf) > cautions.EPISODE:
                warnings.append((after.time, text))
            troubles[text] = after.time
        latest = tuple((time, text) for text, time in troubles.items())
        after = replace(after, arrived=there and route.final, warnings=tuple(warnings), troubles=latest)
        return self._learn(route, step, progress, after)

    def _learn(self, route: Route, step: Step, before: Progress, after: Progress) -> Progress:
        """Trim the pace. How long a step really lasted shows only in the time at which the next began."""
        trim, cruise = before.trim, None
        if before.cruise:
            start, duration, share = before.cruise
            trim = trim.after(share, (before.time - start) / duration)
        if step.side is not None and before.side is not None:
            stride, stretch = self._factors(before.time)
            full = self._gait.steps[step.side] * stride
            duration = sum(step_times(self._gait, step.side, stretch))
            on_time = math.isclose(step.duration, duration * before.trim.duration)
            full_length = step.vigour > _CRUISING * min(stride * before.trim.length, _MOST_VIGOUR) > 0
            # The route to a moving goal is new at each step, so distances along it cannot be compared.
            if on_time and full_length and route.final:
                cruise = (before.time, duration, (after.distance - before.distance) / full)
        return replace(after, trim=trim, cruise=cruise)

    def _factors(self, time: float) -> tuple[float, float]:
        """On the length and the duration of a step that starts at a time."""
        return self._pace.stride_and_time(self._body, self._gait, time + self._gait.period / 4)

    def _end(self, route: Route, holds: Array, progress: Progress) -> float:
        """How far along the route there is ground to walk on, as far as can be seen from here."""
        brink = self.footholds.brink(route, progress.distance, float(holds[:, 2].max()))
        return clamp(brink - _SHY * self._size, 0.0, route.length)

    def _gap(self, route: Route, end: float, holds: Array, progress: Progress) -> float:
        """From between the feet to the end of the walk."""
        place = (self.walker(holds, 0, 0.0)[0] + self.walker(holds, 1, 0.0)[0]) / 2
        return max(end - progress.distance, abs(route.at(end) - place))

    def _after(self, route: Route, end: float, step: Step, progress: Progress) -> Progress:
        time, stop, reach = progress.time + step.duration, progress.stop, 2 * self._body.leg
        side = step.side or 0
        place, heading = self.walker(step.holds, side, step.vigour)
        before, _ = self.walker(step.holds, 1 - side, step.vigour)
        since = route.stops.item(stop - 1) if stop else 0.0
        distance = route.nearest(
            place, max(progress.distance - reach / 4, since), min(progress.distance + reach, route.stops[stop])
        )
        if stop + 1 < len(route.stops) and route.stops[stop] - distance < NEAR * self._size / 2:
            stop, distance = stop + 1, route.stops.item(stop)
        near = max(end - distance, abs(route.at(end) - place)) < NEAR * self._size
        progress = replace(progress, time=time, distance=distance, stop=stop, arrived=False)
        if step.side is None:
            return replace(progress, side=None, length=0.0, tries=progress.tries * near)
        length = ((place - before) * cmath.rect(1, -heading)).real
        return replace(progress, side=1 - side, length=length, tries=(progress.tries + 1) * near)

    def in_place(self, holds: Array, side: int, time: float) -> Step:
        """A step that puts one foot beside the other, for balance to make something of."""
        place, heading = self.walker(holds, 1 - side, 0.0)
        return self._step(holds, side, place, heading, 0.0, step_times(self._gait, side, self._brisk), time)

    def _next(self, route: Route, end: float, holds: Array, vigour: float, progress: Progress, time: float) -> Step:
        """At the pace that is asked for at `time`."""
        resting, gait, stop = progress.side is None, self._gait, min(float(route.stops[progress.stop]), end)
        side = self._first_foot(route, holds, progress) if progress.side is None else progress.side
        place, heading = self.walker(holds, 1 - side, vigour)
        stride, stretch = self._factors(time)
        transfer, swing = (progress.trim.duration * each for each in step_times(gait, side, stretch))
        if resting:
            transfer = max(transfer, _SETTING_OFF * self._lag)
        full = gait.steps[side] * stride * progress.trim.length
        move, turn = 0j, 0.0
        if length := self._longest(progress, side, full, transfer + swing):
            intent = Intent(side, place - progress.aside, heading, length, full, transfer + swing, bool(progress.aside))
            slack = NEAR if progress.tries >= _MOST_TRIES else _DISLODGED if resting else _ARRIVED
            move, turn = self._steering.steer(route, progress.distance, stop, intent, slack * self._size)
        closing = not move and not turn
        if closing or (route.facing is not None and not resting):
            transfer, swing = step_times(
                gait, side, min(stretch, self._brisk * (1 if route.facing is None else _TURNING))
            )
        ahead = (move * cmath.rect(1, -heading - turn / 2)).real
        step = self._step(holds, side, place + move, heading + turn, ahead, (transfer, swing), time)
        if closing and (resting or self._needless(holds[side], step.holds[side], route)):
            crouch = value_at(self._pace.crouch, time + _REST * self._time_scale)
            return Step(None, holds, _REST * self._time_scale, 0.0, 0.0, crouch)
        return step

    def _longest(self, progress: Progress, side: int, full: float, duration: float) -> float:
        """The longest step that speeding up allows, and that still lets the walker stand by the deadline."""
        last = progress.length * self._gait.steps[side] / self._gait.steps[1 - side]  # as this side would take it
        length = min(full, max(last + self._gait.pickup * full, _FIRST_STEP * full))
        # Time left once this step, the one that closes the feet, and the settling are over.
        closing = sum(step_times(self._gait, 1 - side, self._brisk))
        spare = self.deadline - progress.time - duration - closing - _SETTLING * self._lag
        if spare < 0:
            return 0.0
        steps_left = min(spare, _HORIZON * duration) // duration
        return min(length, self._steering.last_step(full) + _BRAKING * full * steps_left)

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
        own, after = self._gait.steps[side], holds.copy()
        foot = place + self.beside(side, heading, max(length, 0) / own)
        yaw = heading + self._gait.toe_out[side]
        turn = heading - self.walker(holds, 1 - side, 0.0)[1]
        foot += self.footholds.give_way(side, foot, yaw, holds[1 - side], turn)
        after[side] = self.footholds.choose(side, foot, yaw, holds, length)
        length += ((complex(*after[side, :2]) - foot) * cmath.rect(1, -heading)).real
        # On stairs a step takes an everyday time, whatever the cycle's. A quicker foot would clip the edges.
        if climb := float(ease(np.array(_ledge(holds[side], after[side]) / (_CLIMB * self._size)))):
            usual = step_times(self._gait, side, self._everyday)
            transfer, swing = (time + climb * (other - time) for time, other in zip(times, usual, strict=True))
            times = transfer, swing
        vigour = clamp(length / own, 0, _MOST_VIGOUR)
        return Step(side, after, *times, vigour, value_at(self._pace.crouch, time + sum(times)))

    def _needless(self, hold: Array, planned: Array, route: Route) -> bool:
        aligned = _ALIGNED if route.facing is None else _ALIGNED / 3
        return math.dist(hold[:2], planned[:2]) < _TOGETHER * self._size and abs(hold[YAW] - planned[YAW]) < aligned

    def _first_foot(self, route: Route, holds: Array, progress: Progress) -> int:
        """The foot on the side that the route lies to."""
        place, heading = self.walker(holds, 0, 0.0)
        if route.facing is not None:
            return int(math.sin(route.facing - heading) < 0)
        aim = route.at(min(progress.distance + self._body.leg, route.stops[progress.stop]))
        return int(((aim - place) * cmath.rect(1, -heading)).imag < -_TOGETHER * self._size)
