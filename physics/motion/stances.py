"""When each foot of a cycle carries the body, whether or not the cycle has flight. The cycle travels along +X."""

from typing import NamedTuple

import numpy as np

from ..body.body import Body
from ..body.segments import GRAVITY
from ..maths.rotations import apply
from .clips import Cycle
from .contacts import Plant, find_plants, ground_travel, sole_edges, swept_stride
from .speed import RUN_FROUDE, is_run
from .tables import ROWS, tabled

_AROUND = 0.06  # of the cycle to either side of a stance's middle, over which the ground's speed and level are read
_LOW = 0.045  # legs over that level, under which a foot may be planted
_BOUNDING = 0.12  # of a walk's cycle in the air, from which that is meant
_CARRIED = 0.6  # of that speed, from which it is


class Stances(NamedTuple):
    middles: tuple[float, float]  # the phases at which the body passes over each sole
    duties: tuple[float, float]  # the share of the cycle for which each is down
    stride: float  # m


def bounds(body: Body, cycle: Cycle) -> bool:
    """Whether a brisk walk rises clear of the ground in each step, as a cartoon's does."""
    heights, plants = sole_edges(body, cycle)[..., 2].min(axis=(1, 2)), find_plants(body, cycle, firm=False)
    aloft = heights > np.quantile(heights, 0.25) + _LOW * body.leg
    froude = (ground_travel(body, cycle, plants) / cycle.period) ** 2 / (GRAVITY * body.leg)
    if (aloft & np.roll(aloft, len(aloft) // 2)).mean() < _BOUNDING or froude < RUN_FROUDE[1]:
        return False
    return bool(cycle.root[aloft, 2].mean() > cycle.root[~aloft, 2].mean() + _LOW * body.leg)


def find_stances(body: Body, cycle: Cycle, given: tuple[Plant | None, Plant | None] = (None, None)) -> Stances:
    """A foot's plant, if it is `given`, stands in for what would be found."""
    if not bounds(body, cycle) and (walked := _of_a_walk(body, cycle, given)):
        return walked
    centres = body.joints(cycle.root, cycle.rotations) + apply(cycle.rotations, body.centres)
    edges = tabled(sole_edges(body, cycle))[:-1]
    ahead = edges[..., 0].mean(axis=2) - tabled(centres[..., 0] @ body.masses / body.mass)[:-1, None]
    ahead -= ahead.mean(axis=0) - ahead.mean()  # in a sidestep one foot always leads
    lower = edges[..., 2].argmin(axis=2)[..., None]
    moves = np.take_along_axis(edges[..., 0] - np.roll(edges[..., 0], -1, axis=0), lower, axis=2)[..., 0] * ROWS
    found = []
    for side in (0, 1):
        first, last = int(ahead[:, side].argmax()), int(ahead[:, side].argmin())
        sweep = np.arange(first, first + max((last - first) % ROWS, 4)) % ROWS
        span = np.ptp(ahead[:, side])
        under = np.clip(0, ahead[last, side] + 0.35 * span, ahead[first, side] - 0.25 * span)
        middle = int(sweep[np.abs(ahead[sweep, side] - under).argmin()])
        rows = (middle + np.arange(ROWS) - ROWS // 2) % ROWS
        heights, speeds = edges[rows, side, :, 2].min(axis=1), moves[rows, side]
        near = np.abs(np.arange(ROWS) - ROWS // 2) < _AROUND * ROWS
        ground = float(np.median(speeds[near]))
        down = (heights < np.median(heights[near]) + _LOW * body.leg) & (speeds > _CARRIED * ground)
        own = given[side]
        duty = (own[1] - own[0]) % 1 if own else float(down.mean())
        found.append(((own[0] + duty / 2) % 1 if own else middle / ROWS, duty, ground))
    middles, duties, strides = zip(*found, strict=True)
    return Stances(middles, duties, cycle.travel or sum(strides) / 2)


def _of_a_walk(body: Body, cycle: Cycle, given: tuple[Plant | None, Plant | None]) -> Stances | None:
    """As the walker would find them, which suits feet that are keyed loosely. None for a run."""
    left, right = (own or found for own, found in zip(given, find_plants(body, cycle, firm=False), strict=True))
    stride = cycle.travel or min(ground_travel(body, cycle, (left, right)), swept_stride(body, cycle, (left, right)))
    if is_run(body, cycle) or (stride / cycle.period) ** 2 > RUN_FROUDE[0] * GRAVITY * body.leg:
        return None
    first, second = ((lift - strike) % 1 for strike, lift in (left, right))
    middles = (left[0] + first / 2) % 1, (right[0] + second / 2) % 1
    return Stances(middles, (max(first, 0.5), max(second, 0.5)), stride)
