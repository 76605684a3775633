"""Samples of a clip that are no part of its motion: held ends, calibration poses, and stray keys."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..maths import Array

STILL = 1e-5  # legs a sample: a held pose
EXACT = 1e-3  # legs: a key that repeats another
POP = 4.0  # times the clip's brisk rate of change: a cut to another pose, not motion
POP_ZONE = 0.1  # the share of the clip, at each end, in which a calibration pose is looked for
BRISK = 75  # the percentile of the rates of change that is brisk
NEARBY = 49  # samples among which a rate is brisk
LEAST_POP = 0.1  # legs
LONGEST_PAUSE = 3  # samples between the cut to a stray pose and the cut back
LONGEST_GLITCH = 10  # samples
RETURNED = 0.5  # of the way that a glitch goes there and back, the most that lies between its ends
FEWEST_SAMPLES = 5


def _rates(poses: Array) -> Array:
    return np.asarray(np.linalg.norm(np.diff(poses, axis=0), axis=1))


def _pops(rates: Array) -> Array:
    nearby = sliding_window_view(np.pad(rates, NEARBY // 2, mode="wrap"), NEARBY)
    return np.flatnonzero(rates > POP * np.percentile(nearby, BRISK, axis=1) + STILL)


def moving_part(poses: Array) -> tuple[int, int]:
    """The slice of `poses` (n, k), in legs, that is left without held poses and calibration poses at either end."""
    rates = _rates(poses)
    moving = np.flatnonzero(rates > STILL)
    if len(moving) < FEWEST_SAMPLES:
        return 0, len(poses)
    begin, end = int(moving[0]), int(moving[-1]) + 1
    zone = max(POP_ZONE * (end - begin), 1)
    pops = begin + _pops(rates[begin:end])
    early, late = pops[pops < begin + zone], pops[pops >= end - zone]
    if np.linalg.norm(poses[end] - poses[begin]) < EXACT and not (len(early) and len(late)):
        return begin, end + 1  # a loop with a snap in it
    return int(early[-1]) + 1 if len(early) else begin, (int(late[0]) if len(late) else end) + 1


def find_glitches(poses: Array) -> Array:
    """The samples in which the pose jumps away and comes straight back, as at a stray key or a flip of an IK knee."""
    rates = _rates(poses)
    pops = _pops(rates)
    found: list[int] = []
    for run in np.split(pops, np.flatnonzero(np.diff(pops) > LONGEST_PAUSE + 1) + 1):
        if len(run) < 2 or run[-1] - run[0] > LONGEST_GLITCH:
            continue
        before, after = run[0], run[-1] + 1
        way = rates[before:after].sum()
        if way > 2 * LEAST_POP and np.linalg.norm(poses[after] - poses[before]) < RETURNED * way:
            found += range(before + 1, after)
    return np.array(found, dtype=int)


def bridged(values: Array, glitches: Array) -> Array:
    """`values` (n, ...) with a straight line across each glitch."""
    sound = np.setdiff1d(np.arange(len(values)), glitches)
    after = np.searchsorted(sound, glitches)
    low, high = sound[after - 1], sound[after]
    share = ((glitches - low) / (high - low)).reshape(-1, *[1] * (values.ndim - 1))
    mended = values.copy()
    mended[glitches] = values[low] + share * (values[high] - values[low])
    return mended
