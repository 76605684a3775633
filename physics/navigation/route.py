"""A line over the ground to walk along. Points are complex numbers, X + iY, in metres."""

import cmath
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..maths import Array, stable
from ..motion.clips import Placement

_CORNER = np.radians(50)  # turned within `_CORNER_SPAN`, at which a walker stops and steps round
_CORNER_SPAN = 0.25  # legs
_ENDLESS, _NOWHERE = 1e6, 1e-3  # m and legs


class Route:
    def __init__(
        self, points: Array, leg: float, onward: bool = False, final: bool = True, facing: float | None = None
    ) -> None:
        """`points` (n, 2) has at least two that differ.

        An `onward` route carries straight on after its last point. One that is not `final` leads to a goal that will
        move again. At its end a walker turns to any `facing`.
        """
        places = points[:, 0] + 1j * points[:, 1]
        places = places[np.concatenate([[True], stable.modulus(np.diff(places)) > 1e-9])]
        self.onward, self.final, self.facing = onward, final, facing
        if onward:
            places = np.append(places, places[-1] + cmath.rect(_ENDLESS, cmath.phase(places[-1] - places[-2])))
        self._places = places
        self._distances = np.concatenate([[0], np.cumsum(stable.modulus(np.diff(self._places)))])
        self.length = float(self._distances[-1])
        self.end = float(self._distances[-2]) if onward else self.length  # m to the last of the points
        self.stops = np.array([*self._corners(_CORNER_SPAN * leg), self.length])

    @classmethod
    def ahead_of(cls, placement: Placement, leg: float) -> "Route":
        return cls.ahead_of_place(complex(*placement.position[:2]), placement.heading, leg)

    @classmethod
    def ahead_of_place(cls, place: complex, heading: float, leg: float, length: float = _ENDLESS) -> "Route":
        start = np.array([place.real, place.imag])
        return cls(np.array([start, start + length * np.array([stable.cos(heading), stable.sin(heading)])]), leg)

    @classmethod
    def at_place(cls, place: complex, heading: float, leg: float, turns: bool) -> "Route":
        """One that leads nowhere. If it `turns`, that is to the heading."""
        route = cls.ahead_of_place(place, heading, leg, _NOWHERE * leg)
        route.facing = heading if turns else None
        return route

    def _corners(self, span: float) -> list[float]:
        turns = stable.angle(np.diff(self._places)[1:] / np.diff(self._places)[:-1])
        at, total = self._distances[1:-1], np.concatenate([[0], np.cumsum(turns)])
        near = np.abs(total[np.searchsorted(at, at + span / 2)] - total[np.searchsorted(at, at - span / 2)])
        sharp = np.flatnonzero(near > _CORNER)
        groups = np.split(sharp, np.flatnonzero(np.diff(at[sharp]) > span) + 1) if len(sharp) else []
        corners = [float(np.average(at[group], weights=np.abs(turns[group]) + 1e-9)) for group in groups]
        return [corner for corner in corners if span < corner < self.length - span]

    def at(self, distance: float) -> complex:
        return complex(np.interp(distance, self._distances, self._places))

    def along(self, distances: Array) -> Array:
        places: Array = np.interp(distances, self._distances, self._places)
        return places

    def points_from(self, distance: float) -> Array:
        """(n, 2) from a distance to the last."""
        places = np.append(
            self.at(distance), self._places[(self._distances > distance) & (self._distances <= self.end)]
        )
        return np.column_stack([places.real, places.imag])

    def heading(self, start: float, end: float) -> float:
        """Of the chord between two distances along the route."""
        return cmath.phase(self.at(end) - self.at(start))

    def nearest(self, point: complex, low: float, high: float) -> float:
        """The distance between `low` and `high` at which the route comes nearest to a point."""
        first = min(max(int(self._distances.searchsorted(low, "right")) - 1, 0), len(self._places) - 2)
        last = max(int(self._distances.searchsorted(high)), first + 1)
        places, distances = self._places[first : last + 1], self._distances[first : last + 1]
        if len(places) == 2:
            (start, end), (near, far) = places.tolist(), distances.tolist()
            return float(min(max(near + ((point - start) / (end - start)).real * (far - near), near, low), far, high))
        directions = (places[1:] - places[:-1]) / (distances[1:] - distances[:-1])
        along = distances[:-1] + ((point - places[:-1]) / directions).real
        along = np.minimum(np.maximum(along, np.maximum(distances[:-1], low)), np.minimum(distances[1:], high))
        return float(along[np.argmin(stable.modulus(places[:-1] + directions * (along - distances[:-1]) - point))])


# The route to follow at a time, from a place. A new route is followed from its start.
Course = Callable[[float, complex], Route]


@dataclass(frozen=True)
class FixedCourse:
    """Unlike a lambda, it can be sent to a worker."""

    route: Route

    def __call__(self, time: float, place: complex) -> Route:
        return self.route
