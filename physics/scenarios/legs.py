"""Legs of a shot that are walked or run without a stop: their one course, and the speeds that keep their times."""

import cmath
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.walk.pace import Pace
from ..maths import Array
from ..motion.clips import Placement
from ..navigation.course import Namer, in_metres, target_course
from ..navigation.route import Course, FixedCourse, Route
from ..world.ground import Ground, as_points, follow
from .beats import Beat, Leg, Turning
from .gait_changes import Running

THERE = 0.15  # m of the hips from a place, for the standard body, at which it has arrived
PUNCTUAL = 0.06  # s
_SETTING_OFF, _STOPPING, _CHANGING = (
    0.75,
    0.5,
    0.3,
)  # s that starting and stopping add, and that a change of speed takes
_TRIES = 6
_DOTS = 4  # to a leg's length, on a route that is drawn
_DAWDLE, _MARGIN = 0.8, 0.1  # s early that it simply waits out; s early that one that was late aims for
_PASSED = 0.5  # legs within which a place that it turns from has been passed


def flowing(beats: Sequence[Beat]) -> list[Leg]:
    """The first of the beats, and those after it that one walker can take in its stride."""
    first = beats[0]
    assert isinstance(first, Leg)
    legs, running = [first], first.running
    for beat in beats[1:]:
        if not (isinstance(beat, Leg) and beat.fixed and legs[-1].fixed and beat.gait is first.gait):
            break
        keyed = any(np.ndim(value) for each in (first, beat) for value in vars(each.pace).values())
        alike = (
            not keyed
            and replace(beat.pace, speed=None) == replace(first.pace, speed=None)
            and beat.piece == first.piece
        )
        if not alike or not _compatible(running, beat.running):
            break
        legs, running = [*legs, beat], running or beat.running
    return legs


def _compatible(first: Running | None, second: Running | None) -> bool:
    """Whether two legs have the same run, or one has a run to break into and the other only walks."""
    if first and second:
        return first.gait is second.gait and first.own == second.own and first.facing is second.facing
    return not any(each.own for each in (first, second) if each)


def course_of(legs: list[Leg], place: complex, heading: float, leg: float, name: Namer) -> tuple[Course, list[float]]:
    """From a place, and the distance along it at which each of the legs ends."""
    if (first := legs[0]).places is None and first.path is None:
        return FixedCourse(Route.ahead_of_place(place, heading, leg)), [np.inf]
    if not first.fixed:
        assert first.places is not None
        course = target_course(first.places, leg, first.outlines, False, name)
        return course, [abs(complex(*first.places[-1, 1:]) - place)]
    parts = [as_points(np.array([place]))]
    for each in legs:
        rows = each.places if each.path is None else np.append(0, each.path[0])[None]
        assert rows is not None
        way = target_course(rows, leg, each.outlines, False, name)(0.0, complex(*parts[-1][-1])).points_from(0)
        # A path that begins about where the character is needs no way to it.
        onto = way if each.path is None or np.linalg.norm(way[-1] - way[0]) > leg / 2 else way[:0]
        parts.append(onto if each.path is None else np.concatenate([onto, each.path]))
    lengths = np.cumsum(np.linalg.norm(np.diff(points := np.concatenate(parts), axis=0), axis=1))
    return FixedCourse(Route(points, leg)), lengths[np.cumsum([len(each) for each in parts[1:]]) - 1].tolist()


def plan_route(beats: Sequence[Beat], placement: Placement, ground: Ground | None, leg: float) -> Array:
    """The points (n, 3) of the way that the beats would take, if nothing disturbed them."""
    (x, y, level), heading = placement.position, placement.heading
    points = [complex(x, y)]
    for beat in beats:
        if isinstance(beat, Turning):
            faced = (
                complex(*beat.towards.at(0.0)[:2]) - points[-1] if beat.towards else cmath.rect(1, heading + beat.angle)
            )
            heading = cmath.phase(faced)
        elif isinstance(beat, Leg) and beat.seconds is not None:
            points.append(points[-1] + cmath.rect(beat.pace.top_speed * beat.seconds, heading))
        elif isinstance(beat, Leg):
            course = course_of([beat], points[-1], heading, leg, in_metres)[0]
            route = course(0.0 if beat.places is None else beat.places[-1, 0], points[-1])
            points += [route.at(each) for each in np.linspace(0, route.end, int(route.end / leg * _DOTS) + 2)]
            heading = cmath.phase(points[-1] - points[-2])
    flat = as_points(np.array(points))
    heights = np.full(len(flat), level) if ground is None else follow(ground, flat, level, 1)
    return np.column_stack([flat, np.nan_to_num(heights, nan=level)])


def first_guess(legs: list[Leg], ends: list[float], time: float) -> tuple[Array, Array]:
    """Each leg's speed, and the time at which it will end."""
    speeds, times = [], [time + _SETTING_OFF]
    for each, length in zip(legs, np.diff([0, *ends]), strict=True):
        usual = float(
            np.mean(each.pace.speed[:, 1]) if isinstance(each.pace.speed, np.ndarray) else each.pace.speed or 0
        )
        spare = None if each.time is None else each.time - times[-1] - _STOPPING * (each is legs[-1])
        speeds.append(usual if spare is None else float(np.clip(length / max(spare, 1e-3), *each.speeds)))
        times.append(times[-1] + (length / speeds[-1] if each.seconds is None else each.seconds))
    return np.array(speeds), np.array(times[1:])


def pace_of(legs: list[Leg], speeds: Array, times: Array, began: float = 0.0) -> Pace:
    """A leg that is slower than the one before has slowed by its start. Keyed speeds count from when it `began`."""
    if isinstance(keyed := legs[0].pace.speed, np.ndarray):
        return replace(legs[0].pace, speed=np.asfortranarray(keyed + (began, 0)))
    if len(legs) == 1:
        return replace(legs[0].pace, speed=float(speeds[0]))
    starts = np.maximum.accumulate(times[:-1] - _CHANGING * 2 * np.maximum(-np.diff(speeds), 0))
    rows = np.column_stack([(starts[:, None] + (0, 1e-3)).ravel(), speeds.repeat(2)[1:-1]])
    return replace(legs[0].pace, speed=np.asfortranarray(rows))


class Timetable(NamedTuple):
    speeds: Array  # of each leg
    times: Array  # at which each ends
    delay: float = 0.0  # s before it sets off


def punctual(
    legs: list[Leg], ends: list[float], time: float, rehearse: Callable[[Timetable], Steps[Array]] | None
) -> Steps[Timetable]:
    """As `first_guess`, corrected by rehearsals, each of which gives the time at which every leg ended.

    Steps come in whole numbers, so speed alone cannot make a time. The rest is made up by setting off later.
    """
    table, wanted = (
        Timetable(*first_guess(legs, ends, time)),
        np.array([np.nan if e.time is None else e.time for e in legs]),
    )
    best, bounds, timed = (np.inf, table), np.transpose([each.speeds for each in legs]), np.isfinite(wanted)
    for _ in range(_TRIES * timed.any()):
        if not rehearse or not np.isfinite(taken := (yield from rehearse(table))).all():
            break
        late, (speeds, _, delay), first = np.nan_to_num(taken - wanted), table, int(timed.argmax())
        best = min(best, (float(np.abs(late).max()), table), key=lambda each: each[0])
        # Each leg makes up what has been lost since the last one with a time.
        own = late.copy()
        own[timed] = np.diff(late[timed], prepend=0)
        shift = np.cumsum(own)
        if own[first] < delay and (own[first] > -_DAWDLE or speeds[first] <= bounds[0, first]):
            delay, own[first] = delay - own[first], 0
        own[first] += _MARGIN * (own[first] > 0)
        varied = np.clip(speeds * (1 + own / np.maximum(np.diff([0, *ends]) / speeds - own, _SETTING_OFF)), *bounds)
        if best[0] < PUNCTUAL or (np.allclose(varied, speeds, rtol=1e-3) and delay == table.delay):
            break
        table = Timetable(varied, taken - shift, delay)
    return best[1]


class Milestones:
    """When the hips come to each of some places in turn."""

    def __init__(self, size: float, leg: float) -> None:
        self._there, self._near, self._gap = THERE * size, _PASSED * leg, np.inf

    def reached(self, hips: complex, goal: complex, last: bool) -> bool:
        """One that is not the `last` has been reached as it is left behind, too."""
        before, self._gap = self._gap, abs(goal - hips)
        if reached := self._gap < self._there or (not last and before < min(self._gap, self._near)):
            self._gap = np.inf
        return reached
