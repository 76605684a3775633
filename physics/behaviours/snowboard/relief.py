"""The body's course over the snow that lies along the plan: over rolls, through the air, and down again.

The body's height and its upright direction are each a smoothing spline of the ground's, from where the body now is
(preview control, as in Kajita 2003). The legs take up the difference. In a flight the height falls freely and the
upright direction turns at a steady rate, so the turn that meets the landing slope is begun before the lip.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ...body.segments import GRAVITY
from ...maths import Array, stable
from ...world.ground import Ground
from .pendulum import HEADING, LEAN, Flight, PendulumModel, SnowAhead, X, Y
from .planner import KNOTS, MIDDLES, TIMES
from .surface import PROBES, Slope, normals_of

# For the standard body.
_RATE = 7.0  # 1/s, critically damped
_FOLLOWING = 0.4  # the share of the board's rise over a bump that the legs pass on at once
_TRAVEL = 0.15  # m that they give before they pass on all of it
_HARDEST = 16.0  # m/s² beyond the weight that they give in a deep crouch
_FOLDED = 0.1  # m below the usual height at which a landing should end
_STROKE = 0.2  # m in which it is stopped, to judge the strength that it takes
_MOST_EXERTION = 4.0
LAUNCHING = 13.0  # m/s² on a ramp, where a knee at its limit would pitch the body
_LEANING = 0.77  # the cosine of the lean from which they have least to spare
_LIGHTEST = 6.5  # m/s² with which they give way
REACH = 0.15  # m that they stretch to keep the board on the snow
_HEAVING, _TILTING = 6.0, 2.5  # rad/s: rolls that pass faster are left to the legs, in height and in tilt
_STEP = 0.05  # s
_TIMES = np.arange(0, TIMES[-1] + 2 * _STEP, _STEP)
_COUNT = len(_TIMES) - 1
_LAGS = _TIMES[1:, None] - _TIMES[:-1] - _STEP / 2
_MOVES = _STEP * np.maximum(_LAGS, 0)  # from the acceleration in each step to the place after each
_FLOWN = np.maximum(_TIMES - _TIMES[:, None], 0)  # s from each step to each later one
_SURVEYED = np.arange(0, len(_TIMES), 2)  # the steps at which the snow's tilt is measured
_AROUND = 0.4  # m to either side, over which it is
_STEEPEST = 0.6  # the cosine of the slope beyond which it is a drop or a wall
_WALL = 0.3  # m that the ground rises in one step, beyond a slope of 45°, where it cannot be ridden
_CLEARANCE = 0.3  # m by which a body on stiff legs would clear the snow, from which the rider takes to the air
_POPPED = 0.1  # the same, where the line takes a jump
_RUN_UP = 3  # steps over which the slope of a take-off is measured
_POPPING, _POP = 0.4, 0.07  # s before a lip in which the legs stretch, and m by which they do
_STIFFENING = 40.0  # times the usual care for the legs' length, at the lip
_SET = 0.1  # s before a lip by which the body has its spin for the flight
_RAMP = 0.7  # s before a lip in which the body keeps nearer to square with the snow
_PASSES = 4  # of the search for the steps in which the legs are at a limit
_RIGID = 1e4  # times the usual cost of an acceleration, for one that is not to be had
_MATCHING = 8.0  # times the usual weight of the snow's tilt, on a ramp and at a landing
_SURE = 1.4  # s ahead at which bumps count for a third, since the plan will not pass just there
_CERTAINTY = stable.exp(-((MIDDLES / _SURE) ** 2))


def exertion(impact: float) -> float:
    """The strength that it takes to land at this speed into the snow."""
    return min(max((impact * impact / 2 / _STROKE + GRAVITY) / (_HARDEST + GRAVITY), 1.0), _MOST_EXERTION)


def absorbing(stretch: float, sinking: float) -> float:
    """The even push that stops a body before the legs are folded."""
    return max(sinking, 0) ** 2 / 2 / max(stretch + _FOLDED, _FOLDED / 4)


def hardest(upright: Any, strength: float = 1.0) -> Any:
    """m/s² beyond the weight that the legs can give, at the cosine of a lean."""
    return strength * (_HARDEST + GRAVITY) * np.maximum(upright, _LEANING) ** 2 - GRAVITY


def spring(error: float, body: float, board: float, agility: float = 1.0, planned: float = 0.0) -> float:
    """The upward acceleration that legs give a body that is `error` too low, when it and the board rise at these."""
    rate = _RATE / agility
    following = min(_FOLLOWING + (1 - _FOLLOWING) * abs(error) / _TRAVEL, 1.0)
    return max(planned + rate * (rate * error + 2 * (following * board - body)), -_LIGHTEST)


class Heave(NamedTuple):
    """Along the snow's normal, for the standard body."""

    stretch: float = 0.0  # m by which the body is further from the snow than usual
    body: float = 0.0  # m/s at which it rises
    board: float = 0.0  # and at which the board does
    push: float = 0.0  # m/s² that the legs give it, beyond its weight


@dataclass(frozen=True)
class Glide:
    """What the body is to do until the next survey, in the world's axes and the standard body's times."""

    heaves: Array  # (2, 4) a `Heave` now, and after one step
    tilting: Array  # (3,) the rate of its upright direction
    swinging: Array  # (3,) and the acceleration
    banking: Array  # (3,) the rate of the snow's normal under the board
    landing: Array  # (3,) the snow's normal where the next flight ends, or else here
    flight: Flight  # infinitely far off if there is none

    def heave(self, age: float) -> Heave:
        return Heave(*(self.heaves[0] + (self.heaves[1] - self.heaves[0]) * (age / _STEP)).tolist())


class Footing(NamedTuple):
    """Where the survey starts."""

    foot: Array  # (3,) the board's place in the world
    normal: Array  # (3,) the body's upright direction
    tilting: Array  # (3,) its rate
    heave: Heave
    airborne: bool
    jumping: bool  # whether the line takes a jump here


def look_ahead(
    ground: Ground, scale: float, build: PendulumModel, plan: Array, start: Footing
) -> tuple[SnowAhead, Glide | None]:
    """There is no glide on a plane, while the board is on it."""
    foot, normal, tilting, heave, airborne, jumping = start
    if isinstance(ground, Slope) and not airborne:
        return SnowAhead(normal[:, None].repeat(KNOTS, axis=1), np.zeros((2, KNOTS)), np.ones(KNOTS)), None
    path, snows = _survey(ground, scale, build, plan, foot, normal)
    gap = -path[0].dot(normal)
    least = _POPPED if jumping else _CLEARANCE
    first, last = _flight((path - path[0]).dot(normal), GRAVITY * normal[2], heave, gap, airborne, least)
    flying = (np.arange(_COUNT) >= first) & (np.arange(_COUNT) < last)

    normals, swings = _uprights(snows, normal, tilting, first, last)
    moves = np.diff(path, axis=0)
    floors = np.append(0, np.cumsum((moves * (normals[1:] + normals[:-1])).sum(axis=1) / 2))
    floors[1:] -= gap * airborne
    curving = (moves * np.diff(normals, axis=0)).sum(axis=1) / _STEP**2
    weights = GRAVITY * normals[1:, 2]
    uprightness = stable.cos(np.interp(_TIMES[1:], TIMES, np.clip(plan[LEAN], -1, 1)))
    coasting = heave.stretch + heave.body * _TIMES[1:] + _MOVES.dot(curving) - floors[1:]
    popping = _POP * np.clip(1 - (first * _STEP - _TIMES[1:]) / _POPPING, 0, 1) ** 2 * (_TIMES[1:] <= first * _STEP)
    lows, highs = np.where(flying, -weights, -_LIGHTEST), np.where(flying, -weights, hardest(uprightness))
    highs[:first] = np.minimum(highs[:first], LAUNCHING)
    popping *= first < last
    cares = ~flying * _HEAVING**4 / uprightness**2 * (1 + _STIFFENING * popping / _POP)
    pushes = _pushes(popping - coasting, cares, lows, highs)
    stretches = np.append(heave.stretch, coasting + _MOVES.dot(pushes))

    broad, tilts = _at_knots(normals), _at_knots(snows[:, :2] / snows[:, 2:] - normals[:, :2] / normals[:, 2:])
    # A change of gradient along the fall line is a smaller turn of the normal.
    tilts = (tilts - broad[:2] * (tilts * broad[:2]).sum(axis=0) / (1 + broad[2])) * broad[2]
    loads = np.append(0, np.cumsum(1 + pushes / weights)) * _STEP
    presses = np.diff(np.interp(TIMES, _TIMES, loads)) / np.diff(TIMES)
    aloft = np.interp(MIDDLES, _TIMES[:-1] + _STEP / 2, flying)
    felt, legs = _CERTAINTY * (1 - aloft), np.clip(stretches, -2 * REACH, REACH)
    landing = snows[min(last + 1, _COUNT) if first < last else 0]
    outlook = SnowAhead(
        broad,
        tilts * felt,
        1 + (presses - 1) * (_CERTAINTY if first == last else 1),
        _at_knots(np.gradient(normals[:, :2], _STEP, axis=0)),
        np.interp(MIDDLES, _TIMES, legs) * felt,
        np.interp(MIDDLES, _TIMES, np.gradient(legs, _STEP)) * felt,
        Flight(first * _STEP, last * _STEP, complex(*(landing - normals[first])[:2])) if first < last else None,
    )
    rises = heave.body + np.array([0, _STEP * (pushes[0] + curving[0])])
    heaves = np.column_stack([stretches[:2], rises, np.diff(floors[:3]) / _STEP, pushes[:2]])
    banking = (snows[2] - snows[0]) / (2 * _STEP) * (not flying[:3].any())
    return outlook, Glide(heaves, tilting, swings[0], banking, landing, outlook.flight or Flight(np.inf, np.inf, 0j))


def _at_knots(rows: Array) -> Array:
    return np.array([np.interp(MIDDLES, _TIMES, each) for each in rows.T])


def _survey(
    ground: Ground, scale: float, build: PendulumModel, plan: Array, foot: Array, normal: Array
) -> tuple[Array, Array]:
    """The snow along the plan: its places (n, 3) from the board, for the standard body, and its normals (n, 3).

    Past the ground's edge or a wall, the slope is taken to go on as it is here.
    """
    offsets = build.height_at(plan[LEAN]) * stable.tan(np.clip(plan[LEAN], -1, 1))
    places = plan[X] + 1j * plan[Y] - 1j * offsets * stable.turn(plan[HEADING])
    places = np.append(places, 2 * places[-1] - places[-2]) - places[0]
    steps = np.interp(_TIMES, np.append(TIMES, 2 * TIMES[-1] - TIMES[-2]), places).view(float).reshape(-1, 2)
    points = scale * steps + foot[:2]
    around = points[_SURVEYED, None] + scale * _AROUND * PROBES[1:]
    heights = ground.heights(np.concatenate([points, around.reshape(-1, 2)]), foot[2])
    tilts, rises = normals_of(heights[len(points) :].reshape(-1, 4), scale * _AROUND), heights[: len(points)]
    rises, even = (rises - foot[2]) / scale, -steps.dot(normal[:2]) / normal[2]
    walled = np.append(False, np.logical_or.accumulate(np.diff(rises) > _WALL + np.hypot(*np.diff(steps, axis=0).T)))
    known, sound = ~np.isnan(rises) & ~walled, tilts[:, 2] > _STEEPEST
    if not (known.any() and sound.any()):
        return np.column_stack([steps, even]), np.tile(normal, (len(steps), 1))
    rises = even + np.interp(_TIMES, _TIMES[known], (rises - even)[known])
    snows = [np.interp(_TIMES, _TIMES[_SURVEYED[sound]], each) for each in tilts[sound].T]
    return np.column_stack([steps, rises]), np.array(snows).T


def _flight(floors: Array, weight: float, heave: Heave, gap: float, airborne: bool, least: float) -> tuple[int, int]:
    """The first step of the next flight, and the first after it. They are equal if none would clear the `least`."""
    if airborne:
        over = heave.stretch + gap + heave.body * _TIMES - weight / 2 * _TIMES**2 - floors
        down = (over < REACH) & (np.gradient(over) < 0)
        return 0, int(down.argmax()) if down.any() else _COUNT
    behind = np.concatenate([-heave.board * _STEP * np.arange(_RUN_UP, 0, -1), floors[:-_RUN_UP]])
    arcs = floors[:, None] + ((floors - behind) / (_RUN_UP * _STEP))[:, None] * _FLOWN - weight / 2 * _FLOWN**2
    over = (arcs - floors) * (_FLOWN > 0)
    aloft = np.logical_and.accumulate(over >= 0, axis=1)
    clearances = (over * aloft).max(axis=1)
    if not (high := clearances > least).any():
        return 0, 0
    first = int(high.argmax())
    first += int(
        np.argmax(clearances[first : first + 2 * _RUN_UP] - 1e-3 * np.arange(2 * _RUN_UP)[: _COUNT + 1 - first])
    )
    return first, min(int(aloft[first].sum()), _COUNT)


def _smooth(wanted: Array, weights: Array, costs: Array, usual: Array | float = 0.0) -> Array:
    """The accelerations that bring a body from rest nearest to the `wanted` places, at these costs for each."""
    weighted = _MOVES.T * weights
    normal = weighted.dot(_MOVES)
    normal.flat[:: _COUNT + 1] += costs
    found: Array = dposv(normal, weighted.dot(wanted) + usual)[1]
    return found


def _uprights(snows: Array, normal: Array, tilting: Array, first: int, last: int) -> tuple[Array, Array]:
    """The body's upright direction (n, 3), and its acceleration in each step."""
    weights, costs = np.full(_COUNT, _TILTING**4), np.ones(_COUNT)
    if first < last:
        early = max(first - round(_SET / _STEP), 0)
        weights[max(first - round(_RAMP / _STEP), 0) : early] *= _MATCHING
        weights[early:last], costs[early:last] = 0, _RIGID
        weights[last : last + _RUN_UP] *= _MATCHING
    coasting = normal + tilting * _TIMES[1:, None]
    swings = _smooth(snows[1:] - coasting, weights, costs)
    normals = np.vstack([normal, coasting + _MOVES.dot(swings)])
    return normals / np.sqrt((normals * normals).sum(axis=1, keepdims=True)), swings


def _pushes(wanted: Array, cares: Array, lows: Array, highs: Array) -> Array:
    """The legs' push in each step beyond the body's weight, within what they can give."""
    held, pushes = lows == highs, lows
    for _ in range(_PASSES):
        found = _smooth(wanted, cares, np.where(held, _RIGID**2, 1.0), held * pushes * _RIGID**2)
        pushes = np.minimum(np.maximum(found, lows), highs)
        if not (beyond := (pushes != found) & ~held).any():
            break
        held = held | beyond
    return pushes
