"""Jumps within a walk. The walker stops, a jumper takes the body over, and a new walker goes on from where it lands."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import numpy as np

from ..behaviours.jump.leaps import Leap, Log, leap_from
from ..behaviours.jump.stands import stand_now
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..body.model import Model
from ..control.dynamics import CENTRE, Snapshot
from ..maths import Array, stable
from ..motion.take import Take
from ..navigation.course import Namer, in_metres
from ..navigation.route import Course, Route
from ..simulation.simulation import Simulation
from ..world.ground import Ground, as_points
from .jump import jumping_model, reach_of

_STILL = 0.05  # m/s of the centre of mass
_GRAIN, _MOST_POINTS = 0.03, 20_000  # legs between the points of a part of a route, and their number
_SHORTEST = 0.01  # legs of route

# A walker for a course, which must stand still by a time.
Hire = Callable[[Course, float], Walker]


@dataclass(frozen=True)
class Stop:
    """When a jump comes: at a `time` in seconds, or where the route passes nearest to a `place`, X + iY."""

    leap: Leap
    time: float | None = None
    place: complex | None = None
    name: Namer = in_metres


def model_for(body: Body, poses: Array, stops: tuple[Stop, ...]) -> Model:
    return jumping_model(body, [stop.leap.graph for stop in stops], poses)


def _part(route: Route, start: float, end: float | None, leg: float) -> Route:
    """From one distance to another, or to the route's own end."""
    last = max(route.end if end is None else end, start + _SHORTEST * leg)
    distances = np.linspace(start, last, min(math.ceil((last - start) / (_GRAIN * leg)) + 1, _MOST_POINTS))
    places = route.along(distances)
    if (
        abs(places[-1] - places[0]) + stable.modulus(np.diff(places)).sum() < _SHORTEST * leg
    ):  # all of it lies past the end
        places = route.at(route.end) + np.array([0, _SHORTEST * leg]) * stable.turn(route.heading(0, route.end))
    return Route(as_points(places), leg, route.onward and end is None, route.final or end is not None)


class Interludes:
    """The jumps that are still to come, in the order given."""

    def __init__(
        self, stops: tuple[Stop, ...], ground: Ground, course: Course, deadline: float, leg: float, hire: Hire
    ) -> None:
        self.pending, self._ground, self._course, self._deadline = list(stops), ground, course, deadline
        self._leg, self._hire, self._log = leg, hire, Log()
        self._route: Route | None = None
        self._start = 0.0  # m along it at which the present walker set off

    def walker(self, time: float, place: complex) -> Walker:
        """One that goes from a place to the next jump, or to the end."""
        route, stop = self._course(time, place), self.pending[0] if self.pending else None
        if route is not self._route:
            self._route, self._start = route, 0.0
        end = None if stop is None or stop.place is None else route.nearest(stop.place, self._start, route.length)
        part = route if end is None and not self._start else _part(route, self._start, end, self._leg)

        def course(now: float, here: complex) -> Route:
            latest = route if end is not None else self._course(max(now, time), here)
            return part if latest is route else latest

        due = math.inf if stop is None or stop.time is None else stop.time
        return self._hire(course, min(due, self._deadline))

    def due(self, simulation: Simulation) -> bool:
        walker = simulation.controller
        if not self.pending or simulation.story.lost is not None or not isinstance(walker, Walker):
            return False
        stop = self.pending[0]
        there = walker.arrived if stop.time is None else walker.resting and simulation.time >= stop.time
        return there and not simulation.two_ticks and bool(np.linalg.norm(simulation.now.velocities[CENTRE]) < _STILL)

    def jump(self, simulation: Simulation) -> Generator[float, None, None]:
        stop, before, body = self.pending.pop(0), simulation.controller, simulation.world.model.body
        assert isinstance(before, Walker) and self._route is not None
        usual = simulation.whole_body, simulation.is_lost
        start, reach = stand_now(simulation.now, before.holds), reach_of(body, simulation.conditions, simulation.time)
        yield from leap_from(simulation, self._ground, reach, start, stop.leap, self._log, stop.name)
        simulation.whole_body, simulation.is_lost = usual
        if simulation.story.lost is not None:
            simulation.controller = before
            return
        landed, here = stand_now(simulation.now, simulation.controller.holds), _place(simulation.now)
        passed = self._start + before.progress.distance
        self._start = self._route.nearest(here, passed, passed + abs(here - complex(*start.centre[:2])) + self._leg)
        simulation.controller = after = self.walker(simulation.time, here)
        after.start(here, float(landed.holds[:, 2].mean()), landed.heading, moving=False)
        after.progress = replace(after.progress, time=simulation.time, warnings=before.progress.warnings)
        after.footfalls = (*before.footfalls, after.footfalls[0]._replace(time=simulation.time))

    def reported(self, take: Take) -> Take:
        end = (len(take.root) - 1) * take.interval
        missed = [(end, "The take ended before one of its jumps. Make it longer, or jump sooner.")] * bool(self.pending)
        events = sorted([*take.events, *self._log.events, *(missed if take.fall_time is None else ())])
        return replace(take, report=take.report | {"jumps": self._log.jumps}, events=tuple(events))


def _place(now: Snapshot) -> complex:
    return complex(*now.positions[CENTRE, :2])
