"""Where a walk goes: along a path, or to a target. Everything is in the character's metres, with Z up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...errors import SettingError
from ..maths import Array, stable
from ..motion.clips import Placement
from ..world.ground import Ground, as_points, bridged, follow
from .detours import Obstacle, shortest_way
from .route import Course, FixedCourse, Route

# Words for a point (3,), so that a caller can name it in the user's own units.
Namer = Callable[[Array], str]

_SHORTEST = 1e-3  # legs of path
_FIRST_CHORD = 0.1  # legs of path that set the heading at its start
_SURVEY, _CHUNK = 0.1, 8  # legs between looks at the ground, and looks between changes of level
_STEPPED_OVER = 3  # looks: a foot's length
LONGEST_PATH = 10_000.0  # m; the longest take covers about half
_BERTHS = (0.7, 0.42)  # legs from the hips to an obstacle: in the open, and where that would close a gap
_SQUEEZE = 1.5  # legs of detour that are worth the narrower berth
_ANTICIPATION = 1.5  # s by which a moving target is led: about as far ahead as footsteps are planned
_REJOINED, _REJOINING = 8.0, 80  # legs of a route that are searched for things in the way, at so many points
_MOVED = 0.03  # legs that a target moves before the way to it is found again


def in_metres(point: Array) -> str:
    return f"X {point[0]:.2f} m, Y {point[1]:.2f} m"


def in_units(scale: float, point: Array) -> str:
    return f"X {point[0] / scale:.2f}, Y {point[1] / scale:.2f}"


def path_course(points: Array, leg: float, cyclic: bool = False, mid_stride: bool = False) -> tuple[Course, Placement]:
    """The course along points (n, 3), and the placement at its start. A cyclic path is one lap.

    The path may cross itself. Only the first point's height counts.
    """
    if not np.isfinite(points).all():
        raise SettingError("The path has points that are not numbers. Check the curve's points and its scale.")
    if len(points) < 2 or np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).sum() < _SHORTEST * leg:
        raise SettingError("The path has no length when seen from above. Give the curve two points that lie apart.")
    if (length := np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).sum()) > LONGEST_PATH:
        raise SettingError(
            f"The path is {length:,.0f} m long, and Surefoot follows up to {LONGEST_PATH:,.0f}. "
            "Shorten it, and check its scale."
        )
    line = np.concatenate([points, points[:1]]) if cyclic else points
    route, (x, y, z) = Route(line[:, :2], leg, onward=mid_stride), points[0].tolist()
    return FixedCourse(route), Placement((x, y, z), route.heading(0, min(_FIRST_CHORD * leg, route.end / 4)))


def target_course(
    positions: Array, leg: float, obstacles: Sequence[Array] = (), mid_stride: bool = False, name: Namer = in_metres
) -> Course:
    """The course to a target with rows of (time, X, Y); one row is a target that stays put.

    Each obstacle is its points (k, 2) seen from above, and is passed outside their convex outline. A target within one
    is approached as nearly as that allows. The course raises SettingError if obstacles leave no way.
    """
    if not len(positions) or not all(np.isfinite(values).all() for values in (positions, *obstacles)):
        raise SettingError("The target or an obstacle is at a place that is not a number. Check its location.")
    return _Pursuit(positions, leg, [points for points in obstacles if len(points)], mid_stride, name)


def rejoining(route: Route, place: complex, outlines: Sequence[Array], leg: float) -> Route:
    """From a place, round things with these points (k, 2), and onto the route beyond them."""
    obstacles = [Obstacle.around(points, _BERTHS[0] * leg) for points in outlines]
    ahead = as_points(route.along(distances := np.linspace(0, min(route.end, _REJOINED * leg), _REJOINING)))
    if not (blocked := [row for row, point in enumerate(ahead) if any(each.depth(point) > 0 for each in obstacles)]):
        return route
    beyond = distances[min(blocked[-1] + _REJOINING // 10, _REJOINING - 1)]
    start, rest = as_points(np.array(place)), route.points_from(beyond)
    if (way := shortest_way(start, rest[0], obstacles)) is None:
        return route
    return Route(np.concatenate([way, rest]), leg, route.onward, route.final)


class _Pursuit:
    def __init__(self, positions: Array, leg: float, outlines: list[Array], onward: bool, name: Namer) -> None:
        self._times, self._places = positions[:, 0], positions[:, 1] + 1j * positions[:, 2]
        self._leg, self._onward, self._name = leg, onward, name
        self._obstacles = [[Obstacle.around(points, berth * leg) for points in outlines] for berth in _BERTHS]
        away = np.flatnonzero(stable.modulus(self._places - self._places[-1]) > _MOVED * leg)
        self._settled = float(self._times[away[-1] + 1]) if len(away) else -math.inf
        self._latest: tuple[complex, Route] | None = None

    def __call__(self, time: float, place: complex) -> Route:
        final = time + _ANTICIPATION >= self._settled
        goal = complex(self._places[-1] if final else np.interp(time + _ANTICIPATION, self._times, self._places))
        if self._latest:
            before, route = self._latest
            if route.final == final and abs(goal - before) < _MOVED * self._leg:
                return route
        route = Route(self._way(*as_points(np.array([place, goal]))), self._leg, self._onward and final, final)
        self._latest = goal, route
        return route

    def _way(self, start: Array, goal: Array) -> Array:
        for obstacle in self._obstacles[-1]:
            goal = obstacle.way_out(goal)
        if np.linalg.norm(goal - start) < _SHORTEST * self._leg:
            return np.array([start, start + (_SHORTEST * self._leg, 0)])
        ways = [
            (np.linalg.norm(np.diff(way, axis=0), axis=1).sum() + rank * _SQUEEZE * self._leg, way)
            for rank, obstacles in enumerate(self._obstacles)
            if (way := shortest_way(start, goal, obstacles)) is not None
        ]
        if not ways:
            raise SettingError(
                f"The obstacles leave no way to the target at {self._name(np.append(goal, 0))}. "
                "Move one, or give a path instead."
            )
        return min(ways, key=lambda option: option[0])[1]


def place_on(
    ground: Ground, placement: Placement, leg: float, path: Route | None = None, name: Namer = in_metres
) -> Placement:
    """The placement, moved up or down onto the ground.

    Raises SettingError, naming the place, if there is no ground under it or somewhere under the path.
    """
    x, y, z = placement.position
    points = np.array([[x, y]])
    if path:
        distances = np.linspace(0, path.end, math.ceil(path.end / (_SURVEY * leg)) + 1)
        points = np.concatenate([points, as_points(path.along(distances))])
    height = float(ground.heights(points[0], z))
    if math.isnan(height):
        raise SettingError(
            f"There is no ground under the start of the walk, at {name(np.array([x, y, z]))}. "
            f"Move the {'path' if path else 'character'} over the ground, or extend the ground."
        )
    heights = bridged(follow(ground, points, height, _CHUNK), _STEPPED_OVER)
    if len(gaps := np.flatnonzero(np.isnan(heights))):
        raise SettingError(
            f"There is no ground under the path at {name(np.append(points[gaps[0]], heights[gaps[0] - 1]))}. "
            "Move the path over the ground, or extend the ground."
        )
    return replace(placement, position=(x, y, height))
