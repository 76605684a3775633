"""Paths for the body's mass that its feet can support."""

import numpy as np
from scipy.linalg.lapack import dgtsv, dpbsv

from ...body.segments import GRAVITY
from ...maths import Array, stable

_SPREAD = 3.5  # of the smoothing's lag
_FIRM = 2e2  # the weight of a ceiling, against 1 for the wanted height
_STRICT = 600.0  # the weight of a bound on acceleration, against 1 for smoothness
_SLOPE = np.array([-1.5, 2.0, -0.5])  # at the first of three samples
_BEND = np.array([1.0, -2.0, 1.0])
_BAND, _NEXT_BAND = _BEND**2, _BEND[1:] * _BEND[:-1]  # of a bend's square, on the diagonal and next to it
_FIXED = 1e7  # the weight of the starting height and speed, and below, the bands that they add
_ANCHOR = _FIXED * np.array([_SLOPE**2 + (1, 0, 0), [*_SLOPE[:2] * _SLOPE[1:], 0], [_SLOPE[0] * _SLOPE[2], 0, 0]])
_TIGHTENING = 3.5  # of that weight, from one round to the next
_SOFT_ROUNDS, _FREE_ROUNDS, _ROUNDS = 5, 9, 30


def balanced_path(pressure: Array, lags: Array, interval: float, start: Array, capture: Array) -> Array:
    """The path c (n, 2) with c − lags·c̈ = pressure, from `start`, that ends with the capture point at `capture`.

    With lags = height / (g + z̈) this is the zero-moment equation for a varying height (Kagami 2002). Fixing the
    capture point at the end, and not the velocity at the start, picks the one solution that does not fall over.
    """
    couplings = lags / interval**2
    below, diagonal, above, right = -couplings[1:], 1 + 2 * couplings, -couplings[:-1], pressure.copy()
    diagonal[0], above[0], right[0] = 1.0, 0.0, start
    lead = np.sqrt(couplings[-1])
    below[-1], diagonal[-1], right[-1] = -lead, 1 + lead, capture
    path: Array = dgtsv(below, diagonal, above, right)[3]
    return path


def smooth_height(
    wanted: Array,
    ceiling: Array,
    bounds: tuple[float, Array],
    interval: float,
    lag: float,
    start: tuple[float, float] | None,
) -> Array:
    """Heights near `wanted` and under `ceiling`, smoothed over `lag` seconds, from a height and a vertical speed.

    `bounds` are the fastest that they may drop, and at each sample the upward acceleration that the legs can give.
    """
    count = len(wanted)
    times = interval * np.arange(count)
    anchor, anchor_pull = np.zeros((3, count)), np.zeros(count)
    deficits = np.maximum(wanted - ceiling, 0)
    if start is not None:
        deficits[0] = max(deficits[0], wanted[0] - start[0] - GRAVITY * lag**2)
        ceiling = np.maximum(ceiling, start[0] + start[1] * times - bounds[0] / 3 * times**2)
        anchor[:, :3], anchor_pull[:3] = _ANCHOR, _FIXED * (_SLOPE * start[1] * interval + (start[0], 0, 0))
    # Whatever lowers the hips for a moment lowers them gently before and after it.
    lowered = deficits.nonzero()[0]
    bells = stable.exp(-0.5 * ((times - times[lowered, None]) / (_SPREAD * lag)) ** 2)
    targets = wanted - (bells * deficits[lowered, None]).max(axis=0, initial=0.0) + anchor_pull
    anchor[0] += 1

    # A convex problem, with each bound a stiff spring once it is passed. Newton's method settles which are.
    smoothness, low, high = (lag / interval) ** 4, -bounds[0] * interval**2, bounds[1][1:-1] * interval**2
    over, beyond = np.zeros(count, dtype=bool), np.zeros(count - 2)
    for attempt in range(_ROUNDS):
        # Starting gently finds nearly the right bounds before they are made stiff.
        firmness = min(_TIGHTENING ** (attempt - _SOFT_ROUNDS), 1.0)
        strictness = _STRICT * firmness * np.abs(beyond)
        stiffness = smoothness * (1 + strictness)
        bands = anchor.copy()
        bands[0] += _FIRM * over + np.correlate(stiffness, _BAND, "full")
        bands[1, :-1] += np.correlate(stiffness, _NEXT_BAND, "full")
        bands[2, :-2] += stiffness
        pulls = smoothness * strictness * np.where(beyond > 0, high, low)
        right = targets + _FIRM * np.where(over, ceiling, 0) + np.correlate(pulls, _BEND, "full")
        heights: Array = dpbsv(bands, right, lower=1)[1]
        bends = np.correlate(heights, _BEND)
        before, over, beyond = (over, beyond), heights > ceiling, (bends > high) * 1.0 - (bends < low)
        if attempt >= _FREE_ROUNDS:
            # Newton's method can go round in circles. From here on a bound that has been met is kept, which cannot.
            over, beyond = over | before[0], np.where(before[1], before[1], beyond)
        settled = firmness == 1 or not beyond.any()
        if settled and over.tobytes() == before[0].tobytes() and beyond.tobytes() == before[1].tobytes():
            break
    return heights
