"""Make one period of any sampled motion loop, with no step in position or velocity at the seam."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline, PPoly

from ..maths import Array, stable

SEAM = 0.08  # of a cycle, on each side of the seam: where a kink in velocity is rounded off
MOST_MISSING = 0.15  # of a period: what may lie between the last key and the repeat of the first
ON_SAMPLE = 0.01  # of an interval: a time this close to a sample is on it


def cut(
    values: Array, interval: float, start: float, period: float, samples: int, skipped: Sequence[int] = ()
) -> Array:
    """`values` (n, ...) at `samples + 1` even times from `start` to `start + period`, both included.

    A cycle whose last key does not repeat its first ends after the last sample. It gets there at the mean of the
    velocities on both sides of the seam or, if that is far, by going back to its first value.
    """
    first = max(int(np.floor(start / interval + ON_SAMPLE)), 0)
    last = min(int(np.ceil((start + period) / interval - ON_SAMPLE)), len(values) - 1)
    rows = np.setdiff1d(np.arange(first, last + 1), skipped)
    times, known = rows * interval, np.asarray(values[rows], dtype=float)
    missing, wanted = start + period - times[-1], start + np.linspace(0, period, samples + 1)
    if missing <= ON_SAMPLE * interval:
        return np.asarray(CubicSpline(times, known)(wanted))
    if missing > MOST_MISSING * period + interval:
        loop = CubicSpline(np.append(times, times[0] + period), np.concatenate([known, known[:1]]), bc_type="periodic")
        return np.asarray(loop(wanted))
    step = (known[1] - known[0] + known[-1] - known[-2]) / 2
    known = np.concatenate([known, [known[-1] + missing / interval * step]])
    return np.asarray(CubicSpline(np.append(times, start + period), known)(wanted))


def close(path: Array) -> Array:
    """Close `path` (samples + 1, ...), whose last row is one period after its first, and drop that row.

    The gap is spread evenly over the cycle, which changes the velocities least and also takes out steady travel.
    """
    samples = len(path) - 1
    phase = np.linspace(0, 1, samples + 1).reshape(-1, *[1] * (path.ndim - 1))
    loop = path - (phase - 0.5) * (path[-1] - path[0])
    # Second-order differences on each side, so that smooth acceleration through the seam is not taken for a kink.
    leaving = (4 * loop[1] - 3 * loop[0] - loop[2]) * samples / 2
    arriving = (3 * loop[-1] - 4 * loop[-2] + loop[-3]) * samples / 2
    distance = np.minimum(np.minimum(phase, 1 - phase) / SEAM, 1)
    return np.asarray(loop - (arriving - leaving) * SEAM / 6 * stable.power(1 - distance, 3))[:-1]


def play_loop(closed: Array, phase: Array) -> Array:
    """Values (samples, ...) of one closed period at any phases, by a periodic cubic spline."""
    spline = _unit_spline(len(closed))
    return np.asarray(PPoly.construct_fast(np.tensordot(spline.c, closed, 1), spline.x)(phase % 1))


@functools.lru_cache(maxsize=4)
def _unit_spline(samples: int) -> CubicSpline:
    """A spline is linear in its values, so one that has a column for each sample serves for all."""
    return CubicSpline(np.linspace(0, 1, samples + 1), np.eye(samples)[[*range(samples), 0]], bc_type="periodic")


def nearest_rotations(matrices: Array) -> Array:
    """The rotation closest to each of (..., 3, 3)."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def close_loop(
    values: Array, interval: float, start: float, period: float, samples: int, skipped: Sequence[int] = ()
) -> Array:
    """One closed period of `values` (n, ...), such as locations or scales. Row i is at phase i / samples."""
    return close(cut(values, interval, start, period, samples, skipped))


def close_rotations(rotations: Array, interval: float, start: float, period: float, samples: int) -> Array:
    """The same for rotation matrices (n, ..., 3, 3), each relative to its parent.

    Blending the matrices' entries keeps a hinge on its axis, and copes with a prop that spins right round.
    """
    return nearest_rotations(close_loop(rotations, interval, start, period, samples))
