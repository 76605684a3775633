"""Small shaping functions that gaits and plans share."""

import numpy as np

from .segments import Array


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def ease(x: Array) -> Array:
    """Rises from 0 at x ≤ 0 to 1 at x ≥ 1, with no slope at either end."""
    x = np.minimum(np.maximum(x, 0.0), 1.0)
    return x * x * (3 - 2 * x)


def soft_positive(x: Array, width: float) -> Array:
    """max(x, 0) with its corner rounded over ± `width`."""
    inside = np.minimum(np.maximum(x + width, 0.0), 2 * width)
    return inside * inside / (4 * width) + np.maximum(x - width, 0.0)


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
