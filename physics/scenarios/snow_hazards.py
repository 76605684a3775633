"""Ground that a snowboarder cannot ride, found along the way that the board went."""

import math
from typing import NamedTuple

import numpy as np

from ..maths import Array
from ..world.ground import Ground, follow

# For the standard body.
_SPACING = 0.25  # m
_AHEAD = 2.0  # m beyond the place of a fall
_WALL, _CLIFF = 0.45, 2.5  # m of rise and of drop within `_ABRUPT` samples
_ABRUPT = 2
_LONG = 24  # samples over which a slope is too steep
_STEEPEST = math.tan(math.radians(36))
_ROUGHEST = 0.07  # m RMS of bumps that are about as long as `_BUMP` samples, over `_LONG` of them
_BUMP = 6
_CHUNK = 8  # samples after which the ground's level is taken afresh


class Hazard(NamedTuple):
    sample: int  # of the take
    place: Array  # (3,)
    name: str
    fix: str


def hazards(ground: Ground, places: Array, flying: Array, scale: float) -> list[Hazard]:
    """The first of each kind, in order. `places` (n, 3) are the board's, and it is in the air where `flying`."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(places[:, :2], axis=0), axis=1))) / scale
    marks = np.arange(0, along[-1], _SPACING)
    if len(marks) <= _CHUNK:
        return []
    points = np.column_stack([np.interp(marks, along, each) for each in places[:, :2].T])
    onward = np.arange(1, _AHEAD / _SPACING + 1)[:, None] * (points[-1] - points[-1 - _CHUNK]) / _CHUNK
    points, samples = (
        np.vstack([points, points[-1] + onward]),
        np.append(along.searchsorted(marks), [len(along) - 1] * len(onward)),
    )
    heights, aloft = follow(ground, points, places[0, 2], _CHUNK) / scale, flying[samples]
    steps = heights[_ABRUPT:] - heights[:-_ABRUPT]
    kinds = [
        (steps > _WALL, "a wall", "Lead the run round it"),
        (steps < -_CLIFF, "a cliff", "Lead the run round it, or give it a steep landing"),
    ]
    if len(heights) > _LONG + 2 * _BUMP:
        window = np.ones(_LONG) / _LONG
        bumps = (heights[_BUMP:-_BUMP] - (heights[: -2 * _BUMP] + heights[2 * _BUMP :]) / 2) / 2
        broken = aloft | np.pad(kinds[0][0] | kinds[1][0], (_ABRUPT, 0))
        ridden = np.convolve(broken, np.ones(_LONG + 2 * _BUMP), "valid") == 0
        steep = (heights[:-_LONG] - heights[_LONG:])[: len(ridden)] > _STEEPEST * _LONG * _SPACING
        rough = np.convolve(bumps * bumps, window, "valid") > _ROUGHEST**2
        kinds.append((steep & ridden, "a slope too steep to hold the speed on", "Keep the run under 35°"))
        kinds.append((rough & ridden, "bumps too sharp for the legs", "Smooth them, or lower the speed"))
    firsts = sorted((int(found.argmax()), name, fix) for found, name, fix in kinds if found.any())
    return [Hazard(int(samples[at]), np.append(points[at], heights[at] * scale), *words) for at, *words in firsts]
