"""Short trial walks, to choose among versions of a gait that is so far from a person's that it may not hold up."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...runtime.background import complete
from ..behaviours.walk.fit import GaitFit, leg_directions
from ..behaviours.walk.gait import Gait
from ..body.body import Body
from ..body.segments import SHIN, THIGH
from ..maths import stable
from ..maths.curves import look_up
from ..maths.rotations import from_quaternions
from ..motion.clips import Cycle
from .walk import WalkRequest, simulate_walk

_CYCLES, _SHORTEST = 6.5, 8.0  # and s
_GOOD, _BETTER = math.radians(11.5), math.radians(0.3)
_LUCKY = 0.01  # of trouble, which is less than any stumble
_LEGS = list(THIGH + SHIN)


class Trial(NamedTuple):
    """A lower one is better."""

    trouble: float  # the share of the steps that were stumbles; over 1 for a fall, and more for an early one
    error: float = math.inf  # rad, the mean angle of the simulated legs from the cycle's


def try_gait(body: Body, cycle: Cycle, gait: Gait) -> Trial:
    """It starts and ends standing, which is the hardest part for a brisk gait."""
    seconds = max(_CYCLES * gait.period, _SHORTEST * body.size**0.5)
    take = complete(simulate_walk(body, gait, WalkRequest(seconds=seconds, after_fall=0, lying=0)))
    if take.fall_time is not None:
        return Trial(2 - take.fall_time / seconds)
    steady = (take.phase > take.phase[0] + 1.2) & (take.phase < take.phase[-1] - 1)
    if not steady.any():
        return Trial(1.0)
    walked = from_quaternions(take.orientations[steady][:, _LEGS].reshape(-1, 4))[:, :, 2].reshape(-1, len(_LEGS), 3)
    shown = cycle.rotations[..., 2][:, _LEGS]
    wanted = look_up(np.concatenate([shown, shown[:1]]), take.phase[steady] % 1)
    apart = np.linalg.norm(leg_directions(body, walked) - leg_directions(body, wanted), axis=2)
    error = 2 * stable.arcsin(np.minimum(apart / 2, 1)).mean()
    return Trial(len(take.report["stumbles"]) / take.report["steps"], float(error))


def best_proven(body: Body, cycle: Cycle, fits: Iterable[GaitFit]) -> GaitFit:
    """Try ever tamer fits until one holds up and is like the cycle, or is less like it than the last that held up."""
    tried: list[tuple[Trial, GaitFit]] = []
    for fit in fits:
        trial = try_gait(body, cycle, fit.gait)
        if trial.trouble:  # then a wilder one that held up was lucky
            tried = [(each._replace(trouble=each.trouble or min(trial.trouble, _LUCKY)), old) for each, old in tried]
        best = min((each for each, _ in tried), default=Trial(math.inf))
        tried.append((trial, fit))
        if not trial.trouble and (trial.error < _GOOD or (not best.trouble and trial.error > best.error - _BETTER)):
            break
    return min(tried, key=lambda each: each[0])[1]
