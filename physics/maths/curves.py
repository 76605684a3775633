"""Small shaping functions that gaits and plans share."""

import functools

import numpy as np
from scipy.ndimage import correlate1d

from . import Array, stable

# A number, or rows of (time, value) that are interpolated linearly.
Schedule = float | Array


def value_at(schedule: Schedule, time: float) -> float:
    return float(np.interp(time, schedule[:, 0], schedule[:, 1]) if isinstance(schedule, np.ndarray) else schedule)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def ease(x: Array) -> Array:
    """Rises from 0 at x ≤ 0 to 1 at x ≥ 1, with no slope at either end."""
    x = np.minimum(np.maximum(x, 0.0), 1.0)
    return x * x * (3 - 2 * x)


def take_up(x: Array) -> Array:
    """The share of the weight on a foot that has landed, as x runs from 0 to 1 through the time on both feet.

    As in people, most of it arrives early. That lets the hips be well over the landing foot.
    """
    rest = 1 - np.minimum(np.maximum(x, 0.0), 1.0)
    return 1 - stable.power(rest, 5) * (6 - 5 * rest)


def soft_positive(x: Array, width: float) -> Array:
    """max(x, 0) with its corner rounded over ± `width`."""
    inside = np.minimum(np.maximum(x + width, 0.0), 2 * width)
    return inside * inside / (4 * width) + np.maximum(x - width, 0.0)


@functools.lru_cache(maxsize=8)
def _bell(width: float) -> Array:
    reach = round(4 * width)
    bell = stable.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.asarray(bell / bell.sum())


def blur(values: Array, width: float) -> Array:
    """Gaussian smoothing of a short table (n, k) along its first axis; `width` is in samples."""
    return np.asarray(correlate1d(values, _bell(width), axis=0, mode="nearest"))


def look_up(table: Array, fractions: Array) -> Array:
    """Rows of a table whose first and last rows stand for 0 and 1, interpolated linearly."""
    position = fractions * (len(table) - 1)
    index = np.minimum(position.astype(int), len(table) - 2)
    low = table[index]
    return low + (position - index).reshape(fractions.shape + (1,) * (table.ndim - 1)) * (table[index + 1] - low)


def differentiate(values: Array, interval: float) -> tuple[Array, Array]:
    """First and second derivatives along the first axis, by central differences."""
    steps = (values[1:] - values[:-1]) / interval
    return rates_from_steps(steps, interval)


def rates_from_steps(steps: Array, interval: float) -> tuple[Array, Array]:
    """Velocity and acceleration at n samples, from the n − 1 mean velocities between them."""
    velocity, acceleration = np.empty((2, len(steps) + 1, *steps.shape[1:]))
    velocity[1:-1] = (steps[1:] + steps[:-1]) / 2
    acceleration[1:-1] = (steps[1:] - steps[:-1]) / interval
    velocity[0], velocity[-1] = 2 * steps[0] - velocity[1], 2 * steps[-1] - velocity[-2]
    acceleration[0], acceleration[-1] = acceleration[1], acceleration[-2]
    return velocity, acceleration
