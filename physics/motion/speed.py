"""The stride and the period nearest to a cycle's that a body can walk, with a warning for each change."""

import math
from dataclasses import replace

import numpy as np

from ...errors import CycleError
from ..body.body import Body
from ..body.segments import GRAVITY
from .clips import Cycle
from .contacts import SHORTEST_STEP, Plant, find_plants, flight_share, ground_travel, swept_stride
from .stepping import SIDEWAYS, slant

FROUDE_RANGE = (0.0005, 0.45)  # v² / (g · leg): from 0.065 to 1.9 m/s on a 0.85 m leg

RUN_FROUDE = (0.8, 0.3)  # from which a cycle with flight is a run, and one that is named as one
_QUICKEST = 0.62  # s for a cycle on a 0.85 m leg
_SHORTEST_STRIDE = 0.06  # legs
_SKATING = (0.65, 1.5)  # of the stride that the feet make: beyond these, a clip's travel is not its stride
_NOTICEABLE = 0.05


def is_run(body: Body, cycle: Cycle) -> bool:
    """A cartoon's walk may be as fast and as airborne, so it takes a name or a runner's bounce."""
    plants = find_plants(body, cycle, firm=False)
    speed, flight = ground_travel(body, cycle, plants) / cycle.period, flight_share(plants)
    if flight <= 0 or cycle.hints.walk:
        return False
    # A runner's hips are lowest over the planted foot, where a walker's are highest (Cavagna 1977).
    middles = [int((strike + (lift - strike) % 1 / 2) % 1 * len(cycle.root)) for strike, lift in plants]
    bounces = cycle.travel is not None and (cycle.root[middles, 2] < cycle.root[:, 2].mean()).all()
    return speed**2 > RUN_FROUDE[cycle.hints.run] * GRAVITY * body.leg and bool(cycle.hints.run or bounces)


def is_walk(body: Body, cycle: Cycle) -> bool:
    """Whether it is one for the walker. The runner steps any other."""
    return slant(cycle) <= SIDEWAYS and not is_run(body, cycle)


def walkable_speed(
    body: Body, cycle: Cycle, plants: tuple[Plant, Plant], speed_gain: float
) -> tuple[Cycle, float, float, list[str]]:
    """The cycle, less any travel that its feet belie; the stride in m; the period in s; and the warnings."""
    warnings, on_the_spot = [], replace(cycle, travel=None)
    shown = ground_travel(body, on_the_spot, plants)
    stride = min(shown, swept_stride(body, cycle, plants))
    if cycle.travel is not None and _SKATING[0] * stride < cycle.travel < _SKATING[1] * shown:
        stride = shown = cycle.travel
    elif cycle.travel is not None:
        warnings.append(
            f"The cycle travels {cycle.travel:.2f} m, but its feet step {shown:.2f} m, so they skate. "
            "The stride is taken from the feet."
        )
        cycle = on_the_spot
    if stride < _SHORTEST_STRIDE * body.leg:
        raise CycleError(
            "The planted feet of this cycle do not move back under the body, so it marks time and goes nowhere. "
            "Pick a forward walk, or correct the contact frames."
        )
    if (flight := flight_share(plants)) > _NOTICEABLE:
        shorter = f", which makes the stride {stride:.2f} m instead of {shown:.2f} m"
        warnings.append(
            f"The cycle has no foot planted for {flight:.0%} of the time, and a walk needs one. Each foot stays down "
            f"until the other has landed{shorter * (stride < (1 - _NOTICEABLE) * shown)}."
        )
    elif stride < (1 - _NOTICEABLE) * shown:
        warnings.append(f"The planted feet move unevenly, so the stride is {stride:.2f} m instead of {shown:.2f} m.")
    if (step := 0.5 - abs((plants[1][0] - plants[0][0]) % 1 - 0.5)) < SHORTEST_STEP - _NOTICEABLE / 2:
        warnings.append(
            f"One step takes only {step:.0%} of the cycle, which is hard to balance. Its foot stays down for "
            f"longer, so that it takes {SHORTEST_STEP:.0%}."
        )
    return cycle, *_within_reach(body, stride, cycle.period / speed_gain, warnings), warnings


def _within_reach(body: Body, stride: float, period: float, warnings: list[str]) -> tuple[float, float]:
    """A cycle that is too fast keeps its cadence as far as legs can, and gives up stride."""
    slowest, fastest = np.sqrt(np.array(FROUDE_RANGE) * GRAVITY * body.gravity * body.leg).tolist()
    new_period = min(max(period, _QUICKEST * math.sqrt(body.size / body.gravity)), stride / slowest)
    new_stride = min(stride, fastest * new_period)
    changes = [f"its stride is shortened from {stride:.2f} to {new_stride:.2f} m"] * (new_stride != stride)
    changes += [f"it is retimed from {period:.2f} to {new_period:.2f} s"] * (new_period != period)
    if changes:
        warnings.append(
            f"The cycle takes {120 / period:.0f} steps a minute at {stride / period:.2f} m/s, which this body cannot "
            f"walk, so {' and '.join(changes)}. It moves at {new_stride / new_period:.2f} m/s."
        )
    return new_stride, new_period
