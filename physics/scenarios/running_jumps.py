"""Which of a shot's jumps are taken at a run, and what each must clear."""

import math

import numpy as np

from ..behaviours.run.hurdles import Hurdle
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..body.body import Body
from ..maths import Array
from ..navigation.route import Route
from ..world.ground import Ground, as_points, follow
from .gait_changes import Running
from .jump_in_walk import Stop

# For the standard body.
_GRAIN = 0.04  # m between looks at the ground
_BEHIND, _AHEAD = 0.7, 1.5  # m around a jump's place within which an edge is taken to be what it is for
_WIDEST = 7.0  # m that are looked across
_ABRUPT, _LEAST = 0.08, 0.15  # m of rise or drop between two looks that is an edge, and in all that is worth a jump
_LOOK, _LONGEST = 0.25, 1800.0  # s between looks at the speed, and in all


def sort_jumps(
    body: Body, gait: Gait, running: Running, pace: Pace, route: Route, stops: tuple[Stop, ...]
) -> tuple[tuple[Stop, ...], tuple[Stop, ...]]:
    """Those that it stops for, and those that it takes at a run. A turn, hops and poses need a stand."""
    speed, kinds = running.speeds(pace, gait), (list[Stop](), list[Stop]())
    for stop in stops:
        time, covered = stop.time or 0.0, 0.0
        distance = 0.0 if stop.place is None else route.nearest(stop.place, 0, route.length)
        while (covered := covered + speed(time) * _LOOK) < distance and time < _LONGEST:
            time += _LOOK
        plain = stop.leap.hops == 1 and not stop.leap.turn and not any(state.own for state in stop.leap.graph)
        kinds[plain and running.gait.flies and speed(time) > running.threshold(body, gait)].append(stop)
    return tuple(kinds[0]), tuple(kinds[1])


def hurdles_on(
    body: Body, ground: Ground, route: Route, level: float, stops: tuple[Stop, ...], until: float | None
) -> tuple[Hurdle, ...]:
    """Those of the jumps that lie on this part of the way, for a runner who stops at the time `until`."""
    found, passed = [], 0.0
    for stop in stops:
        leap = stop.leap
        if stop.place is None:
            if until is None or (stop.time or 0) < until:
                found.append(
                    Hurdle(body.size, -math.inf, -math.inf, leap.height or 0.0, stop.time, reach=leap.distance)
                )
        elif passed < (start := route.nearest(stop.place, passed, route.length)) < route.length:
            marks = np.linspace(passed, start, math.ceil((start - passed) / body.leg) + 2)
            level = float(np.nan_to_num(follow(ground, as_points(route.along(marks)), level, 2), nan=level)[-1])
            found.append(_hurdle(body, ground, route, level, start, stop))
            passed = start
    return tuple(found)


def _hurdle(body: Body, ground: Ground, route: Route, level: float, start: float, stop: Stop) -> Hurdle:
    size, height, reach = body.size, stop.leap.height or 0.0, stop.leap.distance
    if stop.leap.target is not None:
        reach = route.nearest(complex(*stop.leap.target[:2]), start, route.length) - start
    if stop.solid is not None and np.ptp(stop.solid[:, 2]) > _LEAST * size:
        way = route.at(start + size) - route.at(start - size)
        along = start + ((stop.solid[:, :2] @ (1, 1j) - route.at(start)) / way).real * abs(way)
        beside = ground.heights(as_points(route.along(np.array([along.min() - _BEHIND * size]))), level)
        top = stop.solid[:, 2].max() - np.nan_to_num(beside, nan=level).item(0)
        if top > _LEAST * size:
            return Hurdle(
                size, float(along.min()), float(along.max()), max(float(top), height), solid=True, reach=reach
            )
    marks = start + size * np.arange(-_BEHIND, _WIDEST, _GRAIN)
    if edges := _edges(ground, route, marks, level, size, int((_BEHIND + _AHEAD + reach / size / 2) / _GRAIN)):
        first, last, top = edges
        return Hurdle(size, first, last, max(top, height), solid=True, reach=reach)
    return Hurdle(size, start, start, height, reach=reach)


def _edges(
    ground: Ground, route: Route, marks: Array, level: float, size: float, within: int
) -> tuple[float, float, float] | None:
    """Where the first gap or obstacle within so many marks begins and ends, and its height."""
    heights = np.nan_to_num(ground.heights(as_points(route.along(marks)), level + size / 2), nan=-1e3)
    steps = np.flatnonzero(np.abs(np.diff(heights)) > _ABRUPT * size)
    if not len(steps) or steps[0] > within:
        return None
    first, base = int(steps[0]), heights[steps[0]]
    back = [
        int(each)
        for each in steps[1:]
        if abs(heights[each + 1] - base) < 3 * _LEAST * size
        and abs(heights[each + 1] - base) < abs(heights[each] - base)
    ]
    last = back[0] if back else first
    between = heights[first + 1 : last + 2] - base
    if np.abs(between).max() < _LEAST * size or (not back and between[0] < -100):
        return None
    return marks.item(first), marks.item(last + 1), max(float(between.max()), 0.0)
