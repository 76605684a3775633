"""Jumps within a walk. The walker stops, a jumper takes the body over, and a new walker goes on from where it lands."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.jump.leaps import Leap, Log, leap_from
from ..behaviours.jump.stands import stand_now
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..body.model import Model
from ..control.dynamics import CENTRE
from ..maths import Array, stable
from ..navigation.course import Namer, in_metres, rejoining
from ..navigation.route import Course, Route
from ..simulation.character import Character
from ..simulation.sequence import Stage
from ..simulation.simulation import Simulation
from ..world.clutter import Cluttered
from ..world.ground import Ground, as_points
from .jump import jumping_model, reach_of

_GRAIN, _MOST_POINTS = 0.03, 20_000  # legs between the points of a part of a route, and their number
_SHORTEST = 0.01  # legs of route

# A walker for a course, which must stand still by a time. If a second is given, it is done once it stands from then on.
Hire = Callable[[Course, float, float | None], Walker]


@dataclass(frozen=True)
class Stop:
    """When a jump comes: at a `time` in seconds, or where the route passes nearest to a `place`, X + iY."""

    leap: Leap
    time: float | None = None
    place: complex | None = None
    name: Namer = in_metres
    solid: Array | None = None  # (n, 3) the vertices of the mesh that marks the place, which a runner clears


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


class Itinerary:
    """A walk as stages: a walker, and then for each stop a jump and another walker."""

    def __init__(self, stops: tuple[Stop, ...], course: Course, deadline: float, leg: float, hire: Hire) -> None:
        self.pending, self._course, self._deadline, self._leg, self._hire = list(stops), course, deadline, leg, hire
        self.walkers, self.log = list[Walker](), Log()
        self._route: Route | None = None
        self._start = 0.0  # m along it at which the present walker set off

    def stages(self, place: complex) -> list[Stage]:
        self.walkers = [self._walker(0.0, place) if self.pending else self._hire(self._course, self._deadline, None)]
        return [self.walkers[0], *(self._jump, self._walk_on) * len(self.pending)]

    def _walker(self, time: float, place: complex, ground: Ground | None = None) -> Walker:
        """One that goes from a place to the next jump, or to the end, and round any clutter on the `ground`."""
        route, stop = self._course(time, place), self.pending[0] if self.pending else None
        if route is not self._route:
            self._route, self._start = route, 0.0
        end = None if stop is None or stop.place is None else route.nearest(stop.place, self._start, route.length)
        part = route if end is None and not self._start else _part(route, self._start, end, self._leg)

        if isinstance(ground, Cluttered):
            part = rejoining(part, place, ground.in_the_way(self._leg), self._leg)

        def course(now: float, here: complex) -> Route:
            latest = route if end is not None else self._course(max(now, time), here)
            return part if latest is route else latest

        due = stop.time if stop else None
        return self._hire(course, self._deadline if due is None else min(due, self._deadline), due)

    def _jump(self, simulation: Simulation, character: Character) -> Steps[None]:
        stop, stand = self.pending.pop(0), stand_now(character.now, character.playhead().holds)
        reach = reach_of(character.model.body, character.conditions, simulation.time)
        return leap_from(simulation, character, reach, stand, stop.leap, self.log, stop.name)

    def resume(self, simulation: Simulation, character: Character) -> None:
        """After a fall. One in a jump needs nothing, as the next stage walks on from wherever it ended."""
        if character.events.stages % 2:
            self._walk_on(simulation, character)

    def _walk_on(self, simulation: Simulation, character: Character) -> None:
        walker, here = self.walkers[-1], complex(*character.now.positions[CENTRE, :2])
        self._route = self._route or walker.route
        passed = self._start + walker.progress.distance
        self._start = self._route.nearest(here, passed, passed + abs(here - walker.place_now) + self._leg)
        self.walkers.append(self._walker(simulation.time, here, character.ground if character.falls else None))
        character.switch(self.walkers[-1])
