"""What a walk measured about itself: its speed, its steps, and how it took each push."""

import bisect
import cmath

import numpy as np

from ..behaviours.walk.walker import Footfall
from ..body.body import Body
from ..body.segments import COUNT
from ..maths import Array
from ..maths.rotations import apply, from_quaternions
from ..motion.report import PushReport
from ..motion.take import Take
from ..navigation.route import Route

_DETOUR_STEPS = 8
_GLANCE = 6  # samples between first looks for the furthest
_QUIET_STEPS = 2  # in a row, after which a recovery is over
_LONGEST_RECOVERY = 6.0  # s


def centres_of_mass(body: Body, take: Take, samples: slice) -> Array:
    rotations = from_quaternions(take.orientations[samples].reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    centres = body.joints(take.root[samples], rotations) + apply(rotations, body.centres)
    result: Array = body.masses @ centres / body.mass
    return result


def walking_speed(take: Take, footfalls: tuple[Footfall, ...]) -> float:
    """The median over whole strides, which leaves out the start and the stop."""
    samples = np.array([round(footfall.time / take.interval) for footfall in footfalls], dtype=int)
    if len(samples) < 3:
        return 0.0
    strides = np.linalg.norm(take.root[samples[2:], :2] - take.root[samples[:-2], :2], axis=1)
    return float(np.median(strides / (samples[2:] - samples[:-2])) / take.interval)


def furthest_stray(take: Take, landings: tuple[Footfall, ...]) -> tuple[float, float]:
    """The furthest that the hips were from their route as a foot landed, and when."""
    strays = [(0.0, 0.0)]
    for footfall in landings:
        place = complex(*take.root[min(round(footfall.time / take.interval), len(take.root) - 1), :2])
        route, reach = footfall.route, 1 + abs(place - footfall.route.at(footfall.distance))
        near = route.nearest(place, max(footfall.distance - reach, 0), footfall.distance + reach)
        strays.append((abs(place - route.at(near)), footfall.time))
    return max(strays)


def _furthest(route: Route, distance: float, leg: float, places: Array) -> tuple[float, int]:
    """How far to one side of the route a smooth path gets, and at which sample. It starts near `distance`."""

    def beside(sample: int, near: float) -> tuple[float, int, float]:
        place = complex(places[sample])
        near = route.nearest(place, max(near - leg, 0), near + leg)
        along = route.heading(max(near - leg / 4, 0), near + leg / 4)
        return abs(((place - route.at(near)) * cmath.rect(1, -along)).imag), sample, near

    glances = [beside(0, distance)]
    for sample in (*range(_GLANCE, len(places), _GLANCE), len(places) - 1):
        glances.append(beside(sample, glances[-1][2]))
    _, middle, near = max(glances)
    around = range(max(middle - _GLANCE, 0), min(middle + _GLANCE, len(places)))
    return max(beside(sample, near) for sample in around)[:2]


def push_report(
    body: Body, take: Take, footfalls: tuple[Footfall, ...], start: float, end: float, rehearsed: bool = False
) -> PushReport:
    """For a push at `start`, whose effects are followed until `end`, when the next one comes.

    The detour is the furthest that the centre of mass gets to either side of its route in the next eight steps.
    """
    end = min(end, start + _LONGEST_RECOVERY * max(body.size, 1) ** 0.5)
    since, until = (bisect.bisect_right(footfalls, time, key=lambda each: each.time) for time in (start, end))
    before, after = footfalls[since - 1], [each for each in footfalls[since:until] if each.landed and each.time < end]
    fall = next((each.time for each in take.falls if each.time >= start or each.up is None), end)
    fell = start <= fall < end
    last = min(end, after[_DETOUR_STEPS - 1].time if len(after) >= _DETOUR_STEPS else end, fall)
    first = min(round(start / take.interval), len(take.root) - 1)
    centres = centres_of_mass(body, take, slice(first, max(round(last / take.interval), first + 1)))
    detour, sample = _furthest(before.route, before.distance, body.leg, centres[:, 0] + 1j * centres[:, 1])
    peak = start + sample * take.interval
    wary = "".join("x" if footfall.wary else "." for footfall in after[1:]) + "." * _QUIET_STEPS
    steps = wary.index("." * _QUIET_STEPS)
    # A step is counted from its foot's landing to the next, since that is when it turns the body back.
    return {
        "time": start,
        "detour": detour,
        "detour_step": max(sum(footfall.time <= peak for footfall in after), 1),
        "steps_to_recover": None if fell else steps + bool(after and (steps or after[0].wary)),
        "fell": fell,
        "rehearsed": rehearsed,
    }
