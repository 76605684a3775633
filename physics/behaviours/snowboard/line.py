"""The line that the board aims for: a smooth curve through the gates, with turns wherever it is long.

Places are complex numbers, seen from above. Lengths are for the standard body.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ...body.segments import GRAVITY
from ...maths import Array, stable
from ...world.ground import Ground, as_points
from .jumps import SPACING, straights
from .surface import PROBE, PROBES, SURVEY

TURN = 12.0  # m from one turn's apex to the next, where no gate says otherwise
CRUISE = 6.5  # m/s that such turns suit
_SLOWEST, _FASTEST = 0.6, 2.5  # times their force
_SWING = 1.9  # m to either side in such turns
_SPACING = 0.25  # m between samples
_LEAST_DROP = 2.0  # m down the fall line from one gate to the next
_WIDEST = math.tan(math.radians(55))  # of a traverse, from the fall line
_TIGHTEST = 14.0  # m: over a drop of d, a rider can get d² / this to one side
_SHORTEST = 14.5  # m from one turn to the next, times the root of the gradient
_STEEP = 0.5  # the gradient beyond which that grows no more
_CRAMPED = 1.45  # times too many turns for a stretch, that are better left out
_LONGEST = 1.4  # turns, beyond which a turn is made no wider
_WIDE = 1.4  # times the first turn's bearing from the fall line
_AWAY = 0.35  # rad, at most
_BANKED, _UNDERFOOT = 0.08, 0.75  # the steepest gradient across a board at the start, and m over which it is measured
_GENTLE = (0.23, 0.4)  # gradients between which that is given up
_SPARSE = 8  # samples between those at which the slope is measured
_KNOTS, _JOINING = 2.0, 4.0  # m between the knots of a drawn path, and in which the line joins a path or a straight
_DRAWN = 0.35  # how much all of a path counts, beside a gate
_RUNNING = 1.25  # times the speed limit, that a rider has at the end of a run-up
_FOLLOWED = 200  # samples
_NEAR = 1.5  # m along the line within which a gate counts
_FAR = 28 * _NEAR  # beyond which its share is exactly zero
_INSIDE = 0.15  # m that the board passes inside a full turn's gate
_FULL_TURN = math.radians(40)
_STRAIGHT = math.radians(16)  # a gate that bends the course less than this makes no turn
_BROAD = np.array([SURVEY, 7.0, 12.0])  # m to either side, over which rolls in the ground even out
_LEVEL = 0.02  # the gradient under which ground has no fall line


_Knot = tuple[float, int, complex]  # metres along the course, its index in the weave or less than 0, and its place


@dataclass(frozen=True)
class Line:
    """One entry for each sample."""

    points: Array  # complex
    headings: Array  # complex, of length 1
    bends: Array  # 1/m along the snow, positive to the left
    normals: Array  # (3, samples) of the snow, with its bumps left out
    nearness: Array  # 1 at a gate, and 0 away from any
    steepness: Array  # the gradient, with only its small bumps left out
    straight: Array  # whether it is the run-up to a jump, the flight or the run-out
    finish: int | None  # the sample at which a drawn path ends
    gates: tuple[int | None, ...]  # the sample at which each gate is passed; None for one that is not ridden to
    ends: bool  # whether it stops because the slope does

    def locate(self, place: complex, last: int) -> int:
        """The nearest sample, from `last` on."""
        return last + int(stable.modulus(self.points[last : last + 12] - place).argmin())

    def follow(self, places: Array, first: int) -> Array:
        """The nearest sample to each of a row of places that goes on from the sample `first`."""
        near = self.points[first : first + _FOLLOWED : 2]
        return first + 2 * np.maximum.accumulate(stable.modulus(near - places[:, None]).argmin(axis=1))

    def ahead(self, sample: int, metres: float) -> int:
        return min(sample + round(metres / _SPACING), len(self.points) - 1)

    def left(self, sample: int) -> float:
        """Metres to the end."""
        return (len(self.points) - 1 - sample) * _SPACING


class Hill:
    """The ground at the standard body's scale."""

    def __init__(self, ground: Ground, size: float, level: float) -> None:
        self._ground, self._size, self._level = ground, size, level

    def survey(self, places: Array, reaches: Array = _BROAD) -> tuple[Array, Array]:
        """Heights, and gradients as complex numbers that point downhill. Both are NaN off the ground.

        A gradient is the least-squares fit to the ground at those of the `reaches` that have some on both sides.
        """
        points, spans = as_points(places) * self._size, np.append(reaches * self._size, PROBE)
        around = points[:, None, None] + spans[:, None, None] * PROBES[1:]
        heights = self._ground.heights(around, self._level)
        drops = heights[..., 1::2] - heights[..., ::2]
        spread = (2 * spans[:, None] ** 2 * ~np.isnan(drops)).sum(axis=1)
        gradients = np.nansum(drops * spans[:, None], axis=1) / np.where(spread > 0, spread, np.nan)
        return self.heights(places), gradients @ (1, 1j)

    def fall(self, place: complex) -> complex | None:
        """The direction of the fall line, or None where there is none."""
        gradient = complex(self.survey(np.array([place]))[1][0])
        return gradient / abs(gradient) if abs(gradient) > _LEVEL else None

    def heights(self, places: Array) -> Array:
        return self._ground.heights(as_points(places) * self._size, self._level) / self._size

    def height(self, place: complex) -> float:
        return float(self.heights(np.array([place]))[0])


def plan_line(
    hill: Hill,
    start: complex,
    down: complex,
    gates: list[complex],
    length: float,
    speed: float,
    agility: float = 1.0,
    slack: float = 0.0,
    cutting: bool = False,
) -> tuple[Line, list[str]]:
    """A line of at least `length`, if the slope lasts, and for each gate what is wrong with it, or "".

    It passes inside the gates by up to `slack`, if it then leaves fewer of them out, or is `cutting`.
    """
    steepness = abs(hill.survey(np.array([start]))[1][0])
    shortest = _SHORTEST * math.sqrt(min(steepness, _STEEP)) / agility
    aims, faults = _aims(hill, start, down, gates, shortest)
    if gates and (cutting or len(aims) < len(gates)):
        eased = _aims(hill, start, down, _cut(start, down, gates, slack), shortest)
        aims, faults = eased if len(eased[0]) + cutting > len(aims) else (aims, faults)
    knots, owners = _weave(start, down, list(aims.values()), TURN / math.sqrt(agility))
    course = [start, *aims.values()]
    ends = _run_out(hill, knots, down, length, speed, TURN / math.sqrt(agility))
    course.append(course[-1] + (hill.fall(course[-1]) or down) * abs(knots[-1] - course[-1]))
    knots, owners, jumps = _straighten(hill, knots, owners, np.array(course), speed)
    places = np.array(knots)
    chords = np.diff(places) / stable.modulus(np.diff(places))
    bends = stable.angle(chords[1:] / chords[:-1])
    inside = stable.product(_INSIDE * np.clip(bends / _FULL_TURN, -1, 1) * 1j * chords[:-1], stable.turn(bends / 2))
    places[owners] += inside[np.array(owners, dtype=int) - 1]

    # A slow board turns poorly, so on a gentle slope the rider sets off aimed wide of the first turn.
    aside = np.clip(_WIDE * cmath.phase(chords[0] / down), -_AWAY, _AWAY) * np.interp(steepness, _GENTLE, (1, 0))
    line = _line(hill, places, down * cmath.rect(1, aside), owners, jumps, ends)
    passed = dict(zip(aims, line.gates, strict=True))
    return replace(line, gates=tuple(passed.get(index) for index in range(len(gates)))), faults


def path_line(hill: Hill, path: Array, length: float, speed: float, agility: float = 1.0) -> Line:
    """The line along a drawn path, and on down the fall line from its end."""
    along = _lengths(path)
    marks = np.linspace(0, along[-1], max(round(along[-1] / _KNOTS), 1) + 1)
    knots = np.interp(marks[(marks == 0) | (marks >= min(_JOINING, along[-1]))], along, path).tolist()
    last, first = len(knots) - 1, (knots[1] - knots[0]) / abs(knots[1] - knots[0])
    onward = (knots[-1] - knots[-2]) / abs(knots[-1] - knots[-2])
    knots.append(knots[-1] + _KNOTS * onward)
    ends = _run_out(hill, knots, onward, length, speed, TURN / math.sqrt(agility))
    line = _line(hill, np.array(knots), first, [last], _jumps(hill, path, speed)[2], ends)
    drawn = np.arange(len(line.points)) <= (line.gates[0] or 0)
    return replace(line, nearness=_DRAWN * drawn, gates=(), finish=line.gates[0])


def _lengths(places: Array) -> Array:
    return np.append(0, np.cumsum(stable.modulus(np.diff(places))))


def _jumps(hill: Hill, course: Array, speed: float) -> tuple[Array, list[tuple[float, float]], Array]:
    """Evenly spaced places along a course, the metres of it that jumps take up, and the places within those."""
    along = _lengths(course)
    marks = np.arange(0, along[-1], SPACING)
    places = np.interp(marks, along, course)
    spans = straights(hill.heights(places), _RUNNING * speed)
    return places, spans, places[np.any([(a < marks) & (marks < b) for a, b in [(0, 0), *spans]], axis=0)]


def _straighten(
    hill: Hill, knots: list[complex], owners: list[int], course: Array, speed: float
) -> tuple[list[complex], list[int], Array]:
    """The knots with no turns where the course crosses a jump, which of them are gates, and the jumps' places."""
    places, spans, jumps = _jumps(hill, course, speed)
    if not spans:
        return knots, owners, jumps
    fixed, marks = {0, *owners}, [SPACING * int(stable.modulus(places - knot).argmin()) for knot in knots]
    rows = [
        (mark, index, knot)
        for index, (mark, knot) in enumerate(zip(marks, knots, strict=True))
        if index in fixed or not any(a - _JOINING < mark < b + _JOINING for a, b in spans)
    ]
    for mark in np.concatenate([np.linspace(a, b, round((b - a) / _JOINING) + 1) for a, b in spans]).tolist():
        if 0 < mark < SPACING * len(places) and all(abs(mark - row[0]) > _KNOTS for row in rows):
            rows.append((mark, -1, places.item(int(mark / SPACING))))
    for first, last in (np.clip(np.array(spans) / SPACING, 0, len(places) - 1).astype(int)).tolist():
        rows = _checked(hill, rows, places[first : last + 1], SPACING * last, fixed, speed)
    rows.sort(key=lambda row: row[:2])
    return [row[2] for row in rows], [at for at, row in enumerate(rows) if row[1] in owners], jumps


def _checked(hill: Hill, rows: list[_Knot], jump: Array, end: float, fixed: set[int], speed: float) -> list[_Knot]:
    """With longer turns from the end of a jump to the next gate, as the rider lands fast."""
    later = [row for row in rows if row[1] in fixed and row[0] > end]
    if not later or len(jump) < 2:
        return rows
    (mark, _, gate), start = min(later, key=lambda row: row[0]), jump.item(-1)
    top, bottom = np.nan_to_num(hill.heights(jump[[0, -1]])).tolist()
    landed = math.sqrt(speed**2 + GRAVITY * max(top - bottom, 0))
    knots = _weave(start, (gate - start) / abs(gate - start), [gate], TURN * max(landed / CRUISE, 1))[0][1:-1]
    turns = [(end + (mark - end) * ((knot - start) / (gate - start)).real, -2, knot) for knot in knots]
    return [row for row in rows if not (row[1] >= 0 and end < row[0] < mark)] + turns


def _line(hill: Hill, places: Array, away: complex, owners: list[int], jumps: Array, ends: bool) -> Line:
    """A spline through the places, of which `owners` are gates. It sets off as nearly along `away` as a board can."""
    start, along = places.item(0), _lengths(places)
    # A board at rest tips its rider over unless it points nearly down the snow that it lies on.
    under = hill.survey(np.array([start]), np.array([_UNDERFOOT]))[1].item(0)
    widest = math.asin(min(_BANKED / (abs(under) + 1e-9), 1))
    away = cmath.rect(1, cmath.phase(under) + np.clip(cmath.phase(away / under), -widest, widest)) if under else away
    spline = CubicSpline(along, as_points(places), bc_type=((1, (away.real, away.imag)), "natural"))
    samples = np.arange(0, along[-1], _SPACING)
    points, speeds, turns = (spline(samples, order) @ (1, 1j) for order in range(3))
    headings = speeds / stable.modulus(speeds)
    gradients = np.interp(samples, samples[::_SPARSE], np.nan_to_num(hill.survey(points[::_SPARSE])[1]))
    normals = np.array([gradients.real, gradients.imag, np.ones(len(points))]) / np.sqrt(
        1 + stable.modulus(gradients) ** 2
    )
    # From the map to the slope: a bend about the vertical is a gentler one about the snow's normal.
    bends = (turns / headings).imag / stable.modulus(speeds) ** 2 / normals[2]
    bends /= stable.power(1 + (gradients / headings).real ** 2, 1.5)
    nearness = np.zeros(len(samples))
    for at in along[owners]:
        near = slice(*samples.searchsorted((at - _FAR, at + _FAR)))
        nearness[near] += stable.exp(-(((samples[near] - at) / _NEAR) ** 2))
    near_slopes = stable.modulus(np.nan_to_num(hill.survey(points[::_SPARSE], _BROAD[:1] / 2)[1], nan=1.0))
    steepness, straight = np.interp(samples, samples[::_SPARSE], near_slopes), np.zeros(len(points), bool)
    for place in jumps.tolist():
        straight |= stable.modulus(points - place) < _NEAR
    gates = tuple(np.searchsorted(samples, along[owners]).tolist())
    return Line(points, headings, bends, normals, np.minimum(nearness, 1), steepness, straight, None, gates, ends)


def _cut(start: complex, down: complex, gates: list[complex], slack: float) -> list[complex]:
    """The gates, each moved across the fall line by up to `slack`, towards the middle of the course."""
    sides = (np.array([start, *gates]) / down).imag
    around = np.append(sides, sides[-2])
    middles = (around[:-2] + 2 * around[1:-1] + around[2:]) / 4
    moved: list[complex] = (gates + 1j * down * np.clip(middles - sides[1:], -slack, slack)).tolist()
    return moved


class _Aim(NamedTuple):
    gate: int
    place: complex
    down: complex  # the fall line before it
    side: float  # rad, of the last turn before it
    since: float  # m from that turn


def _aims(
    hill: Hill, start: complex, first: complex, gates: list[complex], shortest: float
) -> tuple[dict[int, complex], list[str]]:
    """As near to each gate as a rider can get, by its index.

    A gate that turns the other way too soon after the last turn is left out, as short turns shed no speed. That shows
    only once the next aim is known, so the search then goes back by one aim.
    """
    aims, faults, left_out = [_Aim(-1, start, first, 0.0, 0.0)], [""] * len(gates), set[int]()
    index, down = 0, first
    while index <= len(gates):
        last, before, chord = aims[-1], down, first
        if index < len(gates):
            down = hill.fall((last.place + gates[index]) / 2) or down
            place, faults[index] = _reach(hill, last, gates[index], down, index in left_out)
            if place is None:
                index += 1
                continue
            chord = place - last.place
        side, since = last.side, last.since
        if len(aims) > 1:
            bend = cmath.phase(chord / (last.place - aims[-2].place))
            if since < shortest and (last.gate - 1 in left_out or (abs(bend) > _STRAIGHT and bend * side < 0)):
                left_out.add(aims.pop().gate)
                index, down = last.gate, last.down
                continue
            if abs(bend) > _STRAIGHT:
                side, since = bend, 0.0
        if index < len(gates) and place is not None:
            aims.append(_Aim(index, place, before, side, since + abs(chord)))
        index += 1
    return {aim.gate: aim.place for aim in aims[1:]}, faults


def _reach(hill: Hill, last: _Aim, gate: complex, down: complex, left_out: bool) -> tuple[complex | None, str]:
    """Where to aim for a gate, if anywhere, and what is wrong with it."""
    step, height = (gate - last.place) / down, hill.height(gate)
    room = min(_WIDEST * step.real, step.real**2 / _TIGHTEST)
    if math.isnan(height):
        return None, "it is off the ground"
    if step.real <= 0 or height > hill.height(last.place) + _LEVEL * abs(step):
        return None, "it is uphill of the start" if last.gate < 0 else "it is uphill of the gate before it"
    if left_out:
        return None, "the turn to it is too sharp"
    if step.real < _LEAST_DROP:
        return None, "it is hardly any further down the slope"
    place = last.place + down * complex(step.real, max(min(step.imag, room), -room))
    return place, "the turn to it is too sharp" if abs(step.imag) > room else ""


def _weave(start: complex, down: complex, aims: list[complex], turn: float) -> tuple[list[complex], list[int]]:
    """The aims with turns between them, since only a turning board can shed speed; and which of these are the aims.

    A gate where the course bends is a turn's apex. Any other is passed between two turns.
    """
    places = [start, *aims]
    chords = [*(b - a for a, b in zip(places, aims, strict=False)), down]
    bends = [cmath.phase(b / a) for a, b in zip(chords, chords[1:], strict=False)]
    apexes = [math.copysign(1, bend) * (abs(bend) > _STRAIGHT) for bend in bends]
    # The wave's phase in quarters: 1 at the apex of a turn to the left, and 3 at that of one to the right.
    knots, owners, phase = [start], [], 3 if apexes and apexes[0] > 0 else 1
    for index, (chord, apex) in enumerate(zip(chords, apexes, strict=False)):
        ends, wanted = ((2 - apex,) if apex else (0, 2)), 2 * abs(chord) / turn
        counts = [count for count in range(1, math.ceil(wanted) + 5) if (phase + count) % 4 in ends]
        count = min(counts, key=lambda each: abs(math.log(each / wanted)))
        if count < _CRAMPED * wanted:
            swing = _SWING * min(2 * abs(chord) / count / TURN, _LONGEST) ** 2
            sides = stable.sin(np.pi / 2 * (phase + np.arange(count + 1)))
            offsets = swing * (np.linspace(sides[0], sides[-1], count + 1) - sides)
            for step in (step for step in range(1, count) if (phase + step) % 2):
                knots.append(places[index] + chord * (step / count + 1j * offsets[step] / abs(chord)))
        phase = (phase + count) % 4
        owners.append(len(knots))
        knots.append(aims[index])
    return knots, owners


def _run_out(hill: Hill, knots: list[complex], down: complex, length: float, speed: float, turn: float) -> bool:
    """Add turns down the fall line. Returns whether the slope ended first."""
    # Long turns let a rider go fast, and wide ones hold a rider back.
    haste = min(max((speed / CRUISE) ** 2, _SLOWEST), _FASTEST)
    turn, swing = turn * max(haste, 1), _SWING * (turn / TURN) ** 2 / min(haste, 1)
    down = hill.fall(knots[-1]) or down
    side = -math.copysign(1, ((knots[-1] - knots[-2]) / down).imag) if len(knots) > 1 else 1.0
    middle = knots[-1] + (1j * down * side * swing if len(knots) > 1 else 0)
    for _ in range(max(math.ceil((length - stable.modulus(np.diff(knots)).sum()) / turn), 3)):
        steps = middle + down * np.linspace(0, turn, 13)[1:]
        if (missing := np.isnan(hill.survey(steps)[0])).any():
            knots.append(complex(steps[missing.argmax()]))
            return True
        middle += down * turn
        knots.append(middle + 1j * down * side * swing)
        down, side = hill.fall(middle) or down, -side
    return False
