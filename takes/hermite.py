"""Few cubic spans that stay close to evenly spaced samples."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..physics.maths import Array

_SPANS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 128)  # samples


def slopes_of(values: Array) -> Array:
    """For each sample of (n, channels)."""
    slopes: Array = np.gradient(values, axis=0) if len(values) > 1 else np.zeros_like(values)
    return slopes


def _errors(values: Array, slopes: Array, span: int, starts: Array) -> Array:
    """For spans from these samples: the furthest that each strays, over all channels together."""
    t = np.linspace(0, 1, span + 1)
    basis = np.array([(1 + 2 * t) * (1 - t) ** 2, span * t * (1 - t) ** 2, t**2 * (3 - 2 * t), span * t**2 * (t - 1)])
    ends = np.stack([values[starts], slopes[starts], values[starts + span], slopes[starts + span]], axis=-1)
    gaps = ends @ basis - sliding_window_view(values, span + 1, axis=0)[starts]
    errors: Array = np.sqrt((gaps**2).sum(axis=1).max(axis=1))
    return errors


def fewest_knots(values: Array, tolerance: float) -> Array:
    """The samples to keep, with their `slopes_of`, so that the curve passes within `tolerance` of all the others."""
    count, slopes = len(values), slopes_of(values)
    if count > 2 and _errors(values, slopes, count - 1, np.zeros(1, int))[0] <= tolerance:
        return np.array([0, count - 1])
    spans_from: list[list[int]] = [[1] for _ in range(count)]
    starts = np.arange(count)
    for span in _SPANS:
        starts = starts[starts + span < count]
        if not len(starts):
            break
        errors = _errors(values, slopes, span, starts)
        for start in starts[errors <= tolerance].tolist():
            spans_from[start].append(span)
        starts = starts[errors <= 4 * tolerance]  # a span that is far off does not come right by growing
    # The shortest path to the end, found backwards.
    steps, onward = [0] * count, [count - 1] * count
    for start in range(count - 2, -1, -1):
        onward[start] = min((start + span for span in spans_from[start]), key=steps.__getitem__)
        steps[start] = steps[onward[start]] + 1
    knots = [0]
    while knots[-1] < count - 1:
        knots.append(onward[knots[-1]])
    return np.array(knots)
