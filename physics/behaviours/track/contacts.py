"""What a clip rests on at each knot, found by height and speed, and the travel that its feet imply."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation, binary_opening, label, median_filter

from ...body.segments import FOOT, GRAVITY, SHIN
from ...control.kinematics import SOLE_POINTS, Pads
from ...maths import Array
from ...maths.curves import blur
from ...maths.rotations import logarithms

# For the standard body.
_HIGH, _FAST, _HURRIED = 0.06, 1.3, 0.55  # m, m/s, and that much more for each m/s of the body: each alone is too much
_RESTING = (0.05, 1.2, 1.0)  # the same, for anything but a foot
_ROCKED = 0.022  # m by which one edge of a sole is higher, from which it is off the ground
_PERCH, _TIPTOE = 10, 0.1  # knots that can be spent on edges; m under which a raised edge may be put down
_BORNE = 0.2  # m under which a body that is not falling must be resting on something
_FALLING = 0.45  # of gravity
_UPTURNED, _UPRIGHT = -0.3, 0.45  # cosines: of a sole that faces up, and of a shin whose ankle cannot be resting
_SPINNING, _SPUN = 0.8, 0.3  # rad/s of a planted foot, and rad in all, from which it pivots
_TREADMILL = 0.25  # m/s of the lowest foot for most of a second, from which the clip is on the spot
_TWO = np.ones((2, 1), bool)


@dataclass(frozen=True)
class Correction:
    """The user's word that a foot is on the ground, or off it."""

    side: int
    time: float  # s into the clip
    duration: float
    down: bool


def runs_of(marks: Array) -> list[Array]:
    """The indices of each stretch of true values."""
    labels, count = label(marks)
    return np.split(np.flatnonzero(marks), np.bincount(labels)[1:-1].cumsum()) if count else []


def edges_of(values: Array) -> Array:
    """(knots, side, heel or ball, ...) from values for each pad."""
    return np.asarray(values[:, :SOLE_POINTS].reshape(len(values), 2, 2, 2, *values.shape[2:]).mean(axis=3))


def _tidied(down: Array) -> Array:
    return np.asarray(binary_opening(binary_closing(np.pad(down, ((3, 3), (0, 0)), "edge"), _TWO), _TWO)[3:-3])


@dataclass(frozen=True)
class PadMotion:
    """A clip's pads over the ground."""

    size: float
    interval: float
    begins: float  # s into the clip, of the first knot
    pads: Pads
    centre: Array  # (knots, 3) of mass
    rotations: Array  # (knots, 14, 3, 3)
    points: Array  # (knots, pads, 3)
    heights: Array  # (knots, pads)

    def speeds(self, points: Array) -> Array:
        """The lesser of those before and after each knot, so that a landing counts from its first."""
        steps = np.linalg.norm(np.diff(points, axis=0), axis=-1) / self.interval
        return np.asarray(np.minimum(np.concatenate([steps[:1], steps]), np.concatenate([steps, steps[-1:]])))

    def implied_travel(self) -> Array:
        """(knots, 3) what must be added to a clip on the spot, for the ground not to move under its feet."""
        count, low = len(self.points), edges_of(self.heights).reshape(-1, 4)
        low = np.maximum(low[1:], low[:-1])
        steps = np.diff(edges_of(self.points).reshape(count, 4, 3), axis=0)[
            np.arange(count - 1), low.argmin(axis=1), :2
        ]
        knots = np.flatnonzero(low.min(axis=1) < _HIGH / 2 * self.size)
        if len(knots) < 2:
            return np.zeros((count, 3))
        usual = median_filter(steps[knots], (2 * round(min(0.5 / self.interval, len(knots) / 2)) + 1, 1))
        usual *= np.linalg.norm(usual, axis=1, keepdims=True) > _TREADMILL * self.size**0.5 * self.interval
        steps = np.column_stack([np.interp(np.arange(count - 1), knots, each) for each in usual.T])
        return np.pad(-blur(steps, 0.1 / self.interval).cumsum(axis=0), ((1, 0), (0, 1)))

    def _scores(self) -> tuple[Array, Array]:
        """For each foot and then each other pad: how unlike resting it is, from 0 to 1 and beyond, and its height."""
        pace, rest = self.size**0.5, slice(SOLE_POINTS, None)
        hurry = np.linalg.norm(np.gradient(self.centre, self.interval, axis=0), axis=1)[:, None]
        low = edges_of(self.heights)
        feet = self.speeds(edges_of(self.points)) / (_FAST * pace + _HURRIED * hurry[..., None])
        feet = (feet + np.maximum(low, 0) / (_HIGH * self.size)).min(axis=2)
        feet[self.rotations[:, FOOT, 2, 2] < _UPTURNED] = np.inf
        others = self.speeds(self.points[:, rest]) / (_RESTING[1] * pace + _RESTING[2] * hurry)
        others += np.maximum(self.heights[:, rest], 0) / (_RESTING[0] * self.size)
        for side, shin in enumerate(SHIN):
            ankle = np.flatnonzero(self.pads.segments[rest] == shin)[-1]
            others[(self.rotations[:, shin, 2, 2] > _UPRIGHT) | (feet[:, side] < 1), ankle] = np.inf
        return np.column_stack([feet, others]), np.column_stack([low.min(axis=2), self.heights[:, rest]])

    def down(self, bias: float = 1.0, longer: int = 0, corrections: tuple[Correction, ...] = ()) -> Array:
        """(knots, pads). A `bias` above 1 finds more, and each flight is cut by `longer` knots at both ends."""
        scores, lows = self._scores()
        down, near = _tidied(scores < bias), lows < _BORNE * self.size
        rise = blur(np.gradient(np.gradient(self.centre[:, 2:], axis=0), axis=0), 0.7)[:, 0] / self.interval**2
        needy = ~down.any(axis=1) & (rise > -_FALLING * GRAVITY / bias) & (near & np.isfinite(scores)).any(axis=1)
        down[needy, blur(np.where(near, scores.clip(0, 5), 10), 0.7).argmin(axis=1)[needy]] = True
        down = _tidied(down)
        for _ in range(longer):
            down |= binary_dilation(down, np.ones((3, 1), bool)) & ~down.any(axis=1, keepdims=True)
        times = self.begins + np.arange(len(down)) * self.interval
        for each in corrections:
            down[np.abs(times - each.time - each.duration / 2) <= (each.duration + self.interval) / 2, each.side] = (
                each.down
            )
        return np.column_stack([self._corners(down[:, :2], down[:, 2:].any(axis=1)), down[:, 2:]])

    def _corners(self, feet: Array, propped: Array) -> Array:
        """(knots, 8) those of the `feet` (knots, 2) that are down. Something else is down too where it is `propped`."""
        heights = edges_of(self.heights)
        tilts = heights - heights.min(axis=2, keepdims=True)
        edges = median_filter(tilts < _ROCKED * self.size, (3, 1, 1), mode="nearest")
        edges = (edges | ~edges.any(axis=2, keepdims=True)) & feet[..., None]
        # A simulated foot has no toes to balance on, so the body cannot stay on edges alone.
        for knots in runs_of(feet.any(axis=1) & ~edges.all(axis=2).any(axis=1) & ~propped):
            if len(knots) > _PERCH:
                edges[knots] |= (feet[knots] & (tilts[knots].max(axis=2) < _TIPTOE * self.size))[..., None]
        corners = edges.repeat(2, axis=2)
        turns = logarithms(self.rotations[1:, FOOT] @ self.rotations[:-1, FOOT].swapaxes(-1, -2))[..., 2]
        turns = blur(np.vstack([turns, turns[-1:]]), 1.0)
        for side in (0, 1):
            spinning = feet[:, side] & (np.abs(turns[:, side]) > _SPINNING / self.size**0.5 * self.interval)
            for knots in runs_of(spinning):
                if abs(turns[knots, side].sum()) > _SPUN:  # on one corner, friction does not resist it
                    own = self.heights[knots, 4 * side : 4 * side + 4].mean(axis=0) + _ROCKED * np.array([1, 1, 0, 0])
                    corners[knots, side] = np.arange(4) == own.argmin()
        return np.asarray(corners.reshape(-1, SOLE_POINTS))
