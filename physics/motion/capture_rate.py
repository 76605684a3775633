"""Tell motion capture that plays at the wrong frame rate from a walk that is meant to be slow."""

import math

import numpy as np

from ..body.body import Body
from .clips import Cycle
from .contacts import find_plants, ground_travel

CAPTURE_RATES = (120, 240)  # frames a second
# In seconds for a 0.85 m leg.
USUAL_PERIODS = (0.75, 1.9)
SLOW, SLOWEST = 3.2, 5.0
FULL_STRIDE = 1.1  # legs; people who walk slowly take shorter ones
BALANCED_SWAY = 0.09  # legs from side to side: the least that brings the weight over each foot in turn
ONE_CYCLE = 1.1  # periods in a clip that is a loop


def capture_rate(body: Body, cycle: Cycle, frames: float, duration: float) -> int | None:
    """The rate at which a cycle that has a key on each of its `frames` must have been recorded, if not the one assumed.

    A body that stands on one foot for over a second must bring its weight over that foot. If it takes full strides
    and does not, it was moving faster. An animator's loop on the spot need obey no such law, so that counts as
    recorded only if it is slower than any that is made by hand. `duration` is the whole clip's.
    """
    period, tempo = cycle.period, math.sqrt(body.size)
    if period < SLOWEST * tempo:
        recorded = cycle.travel is not None or duration > ONE_CYCLE * period and cycle.gap > 1e-3
        stride = ground_travel(body, cycle, find_plants(body, cycle, firm=False))
        hurried = stride > FULL_STRIDE * body.leg and np.ptp(cycle.root[:, 1]) < BALANCED_SWAY * body.leg
        if period < SLOW * tempo or not (recorded and hurried):
            return None
    return next((rate for rate in CAPTURE_RATES if USUAL_PERIODS[0] < frames / rate / tempo < USUAL_PERIODS[1]), None)
