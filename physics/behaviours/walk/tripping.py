"""A swinging foot that is stopped: early in its swing it is lifted over, and late it is put down short (Eng 1994)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.segments import FOOT
from ...control.dynamics import JOINTS, Snapshot
from ...maths import Array
from ...world.clutter import Cluttered
from ...world.ground import Ground, as_points
from .balance import Landing
from .track import Point

_LOOKS = np.arange(0.0, 0.9, 0.02)  # m ahead of the ankle
_PROUD, _TALLEST = 0.03, 0.33  # m over the ground, from which something is in the way, and beyond which it is a wall
_LATE = 0.12  # m past the standing foot, from which a foot is put down
_CLEAR, _BACK, _BEYOND = 0.2, 0.06, 0.03  # m over it, drawn back from it, and between it and a heel that has passed
_LIFTING, _LOWERING = 0.36, 0.1  # s until it lands
_GRAZE = 0.04  # m under its top, from which a rising foot may start forwards
_BERTH, _HEADROOM = 0.05, 0.1  # m by which later steps take it to be wider and higher
_QUICKEST = 2.5  # of the clock
_STIFFNESS = 550.0  # 1/s²


class Trip(NamedTuple):
    """Distances are those of the ankle, along the way that it faces."""

    stopped: complex  # where the ankle was
    facing: complex
    passed: float  # m on, at which the heel is over the far edge
    over: float | None  # the height of the ankle that clears it; None is to put the foot down
    top: float
    size: float
    rate: float  # of the step's clock

    def landing(self, wanted: complex) -> complex:
        """The nearest place to the one that balance wants, on the right side of the obstacle."""
        own = (wanted - self.stopped) / self.facing
        ahead = -_BACK * self.size if self.over is None else max(own.real, self.passed + _BEYOND * self.size)
        return self.stopped + complex(ahead, own.imag) * self.facing

    def steer(
        self, ankle: tuple[Point, Point, Point], rate: float, sole: float, shift: list[complex], rise: list[float]
    ) -> None:
        """Set the accelerations of the offsets from the reference's `ankle`, until the foot is past.

        `sole` is the real height of its lowest corner.
        """
        path = [complex(x, y) * rate**n for n, (x, y, _) in enumerate(ankle)]
        gone, speed = (((path[n] + shift[n] - self.stopped * (not n)) / self.facing).real for n in (0, 1))
        stiffness, height, climb = _STIFFNESS / self.size, ankle[0][2] + rise[0], ankle[1][2] * rate + rise[1]
        if self.over is None or gone + speed / stiffness**0.5 > self.passed:
            return
        rise[2] = stiffness * (self.over - height) - 2 * stiffness**0.5 * climb - ankle[2][2] * rate**2
        if gone < _BACK * self.size and sole < self.top - _GRAZE * self.size:
            back = stiffness * (-_BACK * self.size - gone) - 2 * stiffness**0.5 * speed
            shift[2] += (back - ((shift[2] + path[2]) / self.facing).real) * self.facing


def given_room(ground: Cluttered, size: float) -> Ground:
    """For steps that are too hurried to be exact."""
    return replace(ground, berth=_BERTH * size, lift=_HEADROOM * size)


def plan_trip(body: Body, ground: Ground, now: Snapshot, landing: Landing, holds: Array, left: float) -> Trip | None:
    """For a foot that was to land in `left` seconds. None if nothing stands before it."""
    side, size, level = landing.side, body.size, holds.item(landing.side, 2)
    sole, ankle = body.soles[side], complex(*now.positions[JOINTS.start + FOOT[side], :2])
    line = _LOOKS[:, None] * size + 1j * (sole.middle + sole.half_width * np.array([-1.3, 0, 1.3]))
    heights = np.nan_to_num(ground.heights(as_points(ankle + line * landing.facing), level), nan=level).max(axis=1)
    if not len(proud := np.flatnonzero(heights > level + _PROUD * size)):
        return None
    ahead = ((ankle - landing.standing) / landing.facing).real
    top, lifts = float(heights.max()), ahead < _LATE * size and heights.max() < level + _TALLEST * size
    over = top + sole.depth + _CLEAR * size if lifts else None
    return Trip(
        ankle,
        landing.facing,
        float(_LOOKS[proud[-1]] * size - sole.heel),
        over,
        top,
        size,
        min(left / size**0.5 / (_LIFTING if lifts else _LOWERING), _QUICKEST),
    )
