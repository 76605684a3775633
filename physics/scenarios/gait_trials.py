"""Short trial walks, to choose among versions of a gait that is so far from a person's that it may not hold up."""

import math
from collections.abc import Iterable

import numpy as np

from ...runtime.background import complete
from ..behaviours.walk.fit import GaitFit
from ..behaviours.walk.gait import Gait
from ..body.body import Body
from ..body.segments import SHIN, THIGH
from ..maths import stable
from ..maths.curves import look_up
from ..maths.rotations import from_quaternions
from ..motion.clips import Cycle
from .walk import WalkRequest, simulate_walk

_CYCLES, _SHORTEST = 4.5, 8.0  # and s
_STUMBLING = math.radians(20)  # of leg error, which is as bad as stumbling at every step
_GOOD, _BETTER = math.radians(12), math.radians(0.3)
_LEGS = list(THIGH + SHIN)


def trial_cost(body: Body, cycle: Cycle, gait: Gait) -> float:
    """The mean angle of the simulated legs from the cycle's, plus something for stumbles; infinite for a fall.

    The trial starts and ends standing, which is the hardest part for a brisk gait.
    """
    take = complete(
        simulate_walk(body, gait, WalkRequest(seconds=max(_CYCLES * gait.period, _SHORTEST * body.size**0.5)))
    )
    if take.fall_time is not None:
        return math.inf
    steady = (take.phase > take.phase[0] + 1.2) & (take.phase < take.phase[-1] - 1)
    if not steady.any():
        return math.inf
    walked = from_quaternions(take.orientations[steady][:, _LEGS].reshape(-1, 4))[:, :, 2]
    shown = cycle.rotations[..., 2][:, _LEGS]
    wanted = look_up(np.concatenate([shown, shown[:1]]), take.phase[steady] % 1).reshape(-1, 3)
    error = 2 * stable.arcsin(np.minimum(np.linalg.norm(walked - wanted, axis=1) / 2, 1)).mean()
    return float(error + _STUMBLING * len(take.report["stumbles"]) / take.report["steps"])


def best_proven(body: Body, cycle: Cycle, fits: Iterable[GaitFit]) -> GaitFit:
    """Try ever tamer fits while that helps. If none holds up it is the first, whose fall will say so."""
    best, least = None, math.inf
    for fit in fits:
        cost = trial_cost(body, cycle, fit.gait)
        if best is None or cost < least - _BETTER:
            best, least = fit, cost
        elif least < math.inf:
            break
        if least < _GOOD:
            break
    assert best is not None
    return best
