"""Paths for the body's mass that its feet can support."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg.lapack import dgtsv, dpbsv

from ..segments import GRAVITY, Array

_DEEPEST_DROP = 0.55 * GRAVITY  # m/s²; any faster and the feet would be too light to grip
_STEEPEST_RISE = 0.7 * GRAVITY
_SPREAD = 3.5  # of the smoothing's lag
_FIRM = 1e2  # the weight of a ceiling, against 1 for the wanted height
_FIXED = 1e7
_ROUNDS = 8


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
    wanted: Array, ceiling: Array, interval: float, lag: float, start: tuple[float, float] | None
) -> Array:
    """Heights near `wanted` and under `ceiling`, smoothed over `lag` seconds, from a height and a vertical speed."""
    count = len(wanted)
    times = interval * np.arange(count)
    # Whatever lowers the hips for a moment lowers them gently before and after it.
    bell = np.exp(-0.5 * (np.arange(1 - count, count) * interval / (_SPREAD * lag)) ** 2)
    bells = sliding_window_view(bell, count)[::-1]
    deficits = np.maximum(wanted - ceiling, 0)
    if start is not None:
        deficits[0] = max(deficits[0], wanted[0] - start[0] - GRAVITY * lag**2)
        ceiling = np.maximum(ceiling, start[0] + start[1] * times - _DEEPEST_DROP / 3 * times**2)
    weights, targets = np.ones(count), wanted - (bells * deficits).max(axis=1)
    stiffness = np.full(count - 2, (lag / interval) ** 4)
    for _ in range(_ROUNDS):
        bands = np.zeros((3, count))
        bands[0] = weights + np.convolve(stiffness, (1, 4, 1))
        bands[1, :-1] = np.convolve(stiffness, (-2, -2))
        bands[2, :-2] = stiffness
        right = weights * targets
        if start is not None:
            # The slope at the start, to second order.
            slope = np.array([-1.5, 2.0, -0.5])
            bands[0, :3] += _FIXED * (slope**2 + (1, 0, 0))
            bands[1, :2] += _FIXED * slope[:2] * slope[1:]
            bands[2, 0] += _FIXED * slope[0] * slope[2]
            right[:3] += _FIXED * (slope * start[1] * interval + (start[0], 0, 0))
        heights: Array = dpbsv(bands, right, lower=1)[1]
        over = (heights > ceiling + 1e-3) & (weights == 1)
        lift = (heights[2:] - 2 * heights[1:-1] + heights[:-2]) / interval**2
        harsh = (lift < -_DEEPEST_DROP) | (lift > _STEEPEST_RISE)
        if harsh.any():
            stiffness *= 1 + np.minimum(np.convolve(harsh, np.hanning(9), "same"), 2)
        elif not over.any():
            break
        # Only the peak of each excess is pinned; its flanks usually follow.
        excess = heights - ceiling
        over[1:-1] &= (excess[1:-1] >= excess[:-2]) & (excess[1:-1] >= excess[2:])
        weights[over], targets[over] = _FIRM, ceiling[over]
    return heights
