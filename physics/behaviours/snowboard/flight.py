"""The rider as a mass on the spring of its legs: over bumps, through the air, and down again."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from ...body.segments import GRAVITY
from ...maths import Array, stable
from ...world.ground import Ground
from .pendulum import HEADING, LEAN, PendulumModel, SnowAhead, X, Y
from .planner import KNOTS, MIDDLES, TIMES
from .surface import PROBES, SURVEY, Slope, normals_of

# For the standard body.
_RATE = 7.0  # 1/s, critically damped
_FOLLOWING = 0.4  # the share of the board's rise over a bump that the legs pass on at once
_TRAVEL = 0.15  # m that they give before they pass on all of it
_HARDEST = 18.0  # m/s² with which they stop a landing, beyond the weight
_LIGHTEST = 6.5  # m/s² with which they give way
_REACH = 0.17  # m that they stretch to keep the board on the snow
_STEP = 0.04  # s
_BOARD = 3  # steps in which half a board passes a place
_CLIFF = 0.12  # m of drop in a step
_TIMES = np.arange(0, TIMES[-1] + 2 * _STEP, _STEP)
_STEEPEST = 0.7  # the cosine of the slope beyond which it is a drop
# The steps at which the broad slope is surveyed, and then the bumps.
_BROAD = np.linspace(0, len(_TIMES) - 1, 8).astype(int)
_SURVEYED = np.concatenate([_BROAD, np.round(MIDDLES / _STEP).astype(int)])
_REACHES = np.array([SURVEY] * len(_BROAD) + [0.3] * KNOTS)[:, None]


def spring(error: float, body: float, board: float, agility: float = 1.0) -> float:
    """The upward acceleration that legs give a body that is `error` too low, when it and the board rise at these."""
    rate = _RATE / agility
    following = min(_FOLLOWING + (1 - _FOLLOWING) * abs(error) / _TRAVEL, 1.0)
    return max(min(rate * (rate * error + 2 * (following * board - body)), _HARDEST), -_LIGHTEST)


def look_ahead(
    ground: Ground,
    scale: float,
    build: PendulumModel,
    plan: Array,
    foot: Array,
    normal: Array,
    height: float,
    rise: float,
) -> SnowAhead:
    """`foot` (3,) is the board's place in the world. The body is `height` over its usual place above that, and rises
    along the snow's `normal` at `rise`, both for the standard body."""
    if isinstance(ground, Slope) and abs(rise) < _REACH * _RATE:
        return SnowAhead(normal[:, None].repeat(KNOTS, axis=1), np.zeros((2, KNOTS)), np.ones(KNOTS))
    offsets = build.height_at(plan[LEAN]) * stable.tan(np.clip(plan[LEAN], -1, 1))
    places = scale * (plan[X] + 1j * plan[Y] - 1j * offsets * stable.turn(plan[HEADING]))
    points = np.interp(_TIMES, TIMES, places - places[0]).view(float).reshape(-1, 2) + foot[:2]
    reaches = scale * _REACHES
    around = points[_SURVEYED, None] + reaches[:, None] * PROBES[1:]
    heights = ground.heights(np.concatenate([points, around.reshape(-1, 2)]), foot[2])
    normals = normals_of(heights[len(points) :].reshape(-1, 4), reaches)
    normals = np.where(normals[:, 2:] > _STEEPEST, normals, normal)
    normals[0] = normal
    # How far the snow rises in each step, against the slope that it would have without its bumps.
    slopes = np.array([np.interp(_TIMES, _TIMES[_BROAD], each) for each in normals[:-KNOTS].T])
    moves = np.diff(np.vstack([points.T, heights[: len(points)]])) / scale
    lifts, turns = (np.nan_to_num(each.sum(axis=0)) for each in (moves * slopes[:, 1:], moves * np.diff(slopes)))
    height += np.nan_to_num(foot[2] - heights[0]) * normal[2] / scale
    loads = [0.0]
    # A board bears nothing from when its middle is over a brink until its tail has left it.
    steps = np.array([lifts, minimum_filter1d(lifts, _BOARD), turns, GRAVITY * slopes[2, 1:]]).T.tolist()
    for lift, drop, turn, weight in steps:
        load = (weight + spring(-height, rise, lift / _STEP * (lift < _REACH))) * (height < _REACH and drop > -_CLIFF)
        rise += _STEP * (load - weight) + turn / _STEP
        height += _STEP * rise - lift
        loads.append(loads[-1] + load / weight * _STEP)
    presses = np.diff(np.interp(TIMES, _TIMES, loads)) / np.diff(TIMES)
    broad = slopes[:, _SURVEYED[-KNOTS:]]
    return SnowAhead(broad, (normals[-KNOTS:, :2].T - broad[:2]) / broad[2], presses)
