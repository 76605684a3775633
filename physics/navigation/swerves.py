"""Bends in a route that keep one character clear of another. Points are complex numbers, X + iY."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..maths.curves import ease
from ..world.ground import as_points
from .route import Course, Route

_REACH, _FLAT, _GRAIN = 3.2, 0.5, 0.15  # legs along a route over which a bend dies away, is whole, and is drawn


class Swerve(NamedTuple):
    place: complex  # where the two would have met
    shift: complex  # m by which this one is to be aside there


@dataclass
class SwervingCourse:
    course: Course
    swerves: tuple[Swerve, ...]
    leg: float
    _latest: tuple[Route, Route] | None = None

    def __call__(self, time: float, place: complex) -> Route:
        route = self.course(time, place)
        if self._latest is None or self._latest[0] is not route:
            self._latest = route, self._bent(route)
        return self._latest[1]

    def _bent(self, route: Route) -> Route:
        """Its start and its end stay where they are."""
        leg = self.leg
        middles = [route.nearest(each.place, 0, route.end) for each in self.swerves]
        near = [
            (at, each.shift)
            for at, each in zip(middles, self.swerves, strict=True)
            if abs(route.at(at) - each.place) < 2 * leg
        ]
        if not near:
            return route
        last = min(max(at for at, _ in near) + _REACH * leg, route.end)
        distances = np.linspace(0, last, round(last / _GRAIN / leg) + 2)
        shifts = sum(shift * ease((_REACH - np.abs(distances - at) / leg) / (_REACH - _FLAT)) for at, shift in near)
        places = route.along(distances) + shifts * ease(np.minimum(distances, route.end - distances) / leg)
        return Route(np.concatenate([as_points(places), route.points_from(last)]), leg, route.onward, route.final)
