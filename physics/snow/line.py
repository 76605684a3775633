"""The line that the rider's centre of mass aims for: a smooth curve through the gates, with turns wherever it is long.

Places are complex numbers, seen from above. Lengths are for the standard body.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from ..ground import Ground, as_points
from ..segments import GRAVITY, Array
from .surface import tangent_planes

TURN = 12.0  # m from one turn's apex to the next, where no gate says otherwise
CRUISE = 6.5  # m/s that such turns suit
_SLOWEST, _FASTEST = 0.6, 2.5  # times their force
_SWING = 1.9  # m to either side in such turns
_SPACING = 0.25  # m between samples
_SURVEY = 2.0  # m to either side over which the fall line is judged, so that bumps do not count
_LEAST_DROP = 2.0  # m down the fall line from one gate to the next
_WIDEST = math.tan(math.radians(55))  # of a traverse, from the fall line
_TIGHTEST = 19.0  # m: over a drop of d, a rider can get d² / this to one side
_INSIDE = 0.6  # m that the centre of mass passes inside a full turn's gate, since the board swings wide of it
_FULL_TURN = math.radians(40)
_STRAIGHT = math.radians(16)  # a gate that bends the course less than this makes no turn
_GENTLE = 0.25  # the gradient on which the rider sets off straight down
_AWAY = math.radians(18)
_LEVEL = 0.02  # the gradient under which ground has no fall line


@dataclass(frozen=True)
class Line:
    """One entry for each sample."""

    points: Array  # complex
    headings: Array  # complex, of length 1
    bends: Array  # 1/m along the snow, positive to the left
    pulls: Array  # m/s² of gravity along the snow, as a complex number: along the line, and to its left
    gates: tuple[int | None, ...]  # the sample at which each gate is passed; None for one that is not ridden to
    ends: bool  # whether it stops because the slope does

    def locate(self, place: complex, last: int) -> int:
        """The nearest sample, from `last` on."""
        return last + int(np.abs(self.points[last : last + 12] - place).argmin())

    def ahead(self, sample: int, metres: float) -> int:
        return min(sample + round(metres / _SPACING), len(self.points) - 1)

    def left(self, sample: int) -> float:
        """Metres to the end."""
        return (len(self.points) - 1 - sample) * _SPACING


class Hill:
    """The ground at the standard body's scale."""

    def __init__(self, ground: Ground, size: float, level: float) -> None:
        self._ground, self._size, self._level = ground, size, level

    def survey(self, places: Array) -> tuple[Array, Array]:
        """Heights, and gradients as complex numbers that point downhill. Both are NaN off the ground."""
        points = as_points(places) * self._size
        heights, normals = tangent_planes(self._ground, points, self._level, _SURVEY * self._size)
        if (rim := np.isnan(normals[:, 2]) & ~np.isnan(heights)).any():
            normals[rim] = tangent_planes(self._ground, points[rim], self._level)[1]
        return heights / self._size, (normals[:, :2] / normals[:, 2:]) @ (1, 1j)

    def fall(self, place: complex) -> complex | None:
        """The direction of the fall line, or None where there is none."""
        gradient = complex(self.survey(np.array([place]))[1][0])
        return gradient / abs(gradient) if abs(gradient) > _LEVEL else None

    def height(self, place: complex) -> float:
        return float(self.survey(np.array([place]))[0][0])


def plan_line(
    hill: Hill, start: complex, down: complex, gates: list[complex], length: float, speed: float
) -> tuple[Line, list[str]]:
    """A line of at least `length`, if the slope lasts, and for each gate what is wrong with it, or ""."""
    aims, faults = _aims(hill, start, down, gates)
    knots, owners = _weave(start, down, list(aims.values()))
    ends = _run_out(hill, knots, down, length, speed)
    places = np.array(knots)
    chords = np.diff(places) / np.abs(np.diff(places))
    bends = np.angle(chords[1:] / chords[:-1])
    inside = _INSIDE * np.clip(bends / _FULL_TURN, -1, 1) * 1j * chords[:-1] * np.exp(0.5j * bends)
    places[owners] += inside[np.array(owners, dtype=int) - 1]

    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(places)))])
    # On a steep slope the rider sets off away from the first gate, so as to be turning, and slowing, at once.
    steep = np.clip((abs(hill.survey(places[:1])[1][0]) - _GENTLE) / _GENTLE, -1, 1.5)
    away = down * cmath.rect(1, -_AWAY * steep * math.copysign(1, (chords[0] / down).imag))
    spline = CubicSpline(along, as_points(places), bc_type=((1, (away.real, away.imag)), "natural"))
    samples = np.arange(0, along[-1], _SPACING)
    points, speeds, turns = (spline(samples, order) @ (1, 1j) for order in range(3))
    headings = speeds / np.abs(speeds)
    gradients = np.nan_to_num(hill.survey(points)[1]) / headings
    # From the map to the slope: a bend about the vertical is a gentler one about the snow's normal.
    normal, stretch = np.sqrt(1 + np.abs(gradients) ** 2), np.sqrt(1 + gradients.real**2)
    bends = (turns / headings).imag / np.abs(speeds) ** 2 * normal / stretch**3
    pulls = GRAVITY * (gradients.real + 1j * gradients.imag / normal) / stretch
    passed = dict(zip(aims, np.searchsorted(samples, along[owners]).tolist(), strict=True))
    return Line(points, headings, bends, pulls, tuple(passed.get(i) for i in range(len(gates))), ends), faults


def _aims(hill: Hill, start: complex, down: complex, gates: list[complex]) -> tuple[dict[int, complex], list[str]]:
    """As near to each gate as a rider can get, by its index."""
    aims: dict[int, complex] = {}
    faults, last = [], start
    for index, gate in enumerate(gates):
        down = hill.fall((last + gate) / 2) or down
        step, height = (gate - last) / down, hill.height(gate)
        room = min(_WIDEST * step.real, step.real**2 / _TIGHTEST)
        if math.isnan(height):
            faults.append("it is off the ground")
        elif step.real <= 0 or height > hill.height(last) + _LEVEL * abs(step):
            faults.append("it is uphill of the gate before it" if aims else "it is uphill of the start")
        elif step.real < _LEAST_DROP:
            faults.append("it is hardly any further down the slope")
        else:
            faults.append("the turn to it is too sharp" if abs(step.imag) > room else "")
            last = aims[index] = last + down * complex(step.real, max(min(step.imag, room), -room))
    return aims, faults


def _weave(start: complex, down: complex, aims: list[complex]) -> tuple[list[complex], list[int]]:
    """The aims with turns between them, since only a turning board can shed speed; and which of these are the aims."""
    places = [start, *aims]
    chords = [down, *(b - a for a, b in zip(places, aims, strict=False)), down]
    bends = [0.0, *(cmath.phase(b / a) for a, b in zip(chords[1:], chords[2:], strict=False))]
    knots, owners, side = [start], [], 1.0
    for index, aim in enumerate(aims):
        chord, (before, after) = aim - places[index], bends[index : index + 2]
        count = max(round(abs(chord) / TURN), 1)
        if abs(before) > _STRAIGHT:
            side = math.copysign(1, before)
        if abs(before) < _STRAIGHT and abs(after) < _STRAIGHT:
            shares = [(i + 0.5) / count for i in range(count)][not index :]
        else:
            if abs(before) < _STRAIGHT:
                side = math.copysign(1, after) * (-1) ** (count - 1) * -1
            shares = [i / count for i in range(1, count)]
        for share in shares:
            knots.append(places[index] + chord * (share + 1j * side * _SWING / max(abs(chord), TURN**2 / abs(chord))))
            side = -side
        owners.append(len(knots))
        knots.append(aim)
    return knots, owners


def _run_out(hill: Hill, knots: list[complex], down: complex, length: float, speed: float) -> bool:
    """Add turns down the fall line. Returns whether the slope ended first."""
    # Long turns let a rider go fast, and wide ones hold a rider back.
    haste = min(max((speed / CRUISE) ** 2, _SLOWEST), _FASTEST)
    turn, swing = TURN * max(haste, 1), _SWING / min(haste, 1)
    down = hill.fall(knots[-1]) or down
    side = -math.copysign(1, ((knots[-1] - knots[-2]) / down).imag) if len(knots) > 1 else 1.0
    middle = knots[-1] + (1j * down * side * swing if len(knots) > 1 else 0)
    for _ in range(max(math.ceil((length - np.abs(np.diff(knots)).sum()) / turn), 3)):
        steps = middle + down * np.linspace(0, turn, 13)[1:]
        if (missing := np.isnan(hill.survey(steps)[0])).any():
            knots.append(complex(steps[missing.argmax()]))
            return True
        middle += down * turn
        knots.append(middle + 1j * down * side * swing)
        down, side = hill.fall(middle) or down, -side
    return False
