"""Balance on a board that is too slow to steer: as on the ground, by where the weight presses on it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ...body.segments import GRAVITY
from ...maths import Array
from .gains import SteeringGains
from .pendulum import CONTROLS, EASING, FLAT, HEADING, LEAN, TIPPING, VX, VY, PendulumModel

_SUPPLE, _SUPPLEST = 0.22, 0.62  # rad that the body may lean over a flat board: beyond the slope's angle, and in all
BEDDED = 0.5  # of the way, from which a board holds even when flat
_SPARE = 0.08  # rad


class SnowContact(NamedTuple):
    normal: list[float]  # of the snow, with its bumps left out
    airborne: bool
    bed: float  # how far the board has settled in, from 0 to 1


def capture(build: PendulumModel, state: Array, normal: list[float]) -> float:
    """m to the left of its middle that a board which stuck now would have to be pressed, for the rider to come to rest
    over it (Pratt 2006)."""
    (x, y, z), lean, board = normal, state.item(LEAN), cmath.rect(1, state[HEADING])
    height: float = build.height_at(lean)
    inertia = height * height + build.rolling
    momentum: float = height * (complex(state[VX], state[VY]) / board).imag + build.rolling * state.item(TIPPING)
    beside: float = height * (math.tan(lean) + (complex(x, y) / board).imag / z)
    return beside + momentum * math.sqrt(height / (inertia * GRAVITY * z))


def caught(build: PendulumModel, gains: SteeringGains, state: Array, normal: list[float], side: float) -> bool:
    """Whether a rider who slides on the edge to this side should set it now. On a steep slope it bites late."""
    share = gains.catch - gains.catch_slope * math.hypot(*normal[:2]) / normal[2]
    return side * capture(build, state, normal) > share * build.edge


def stand(
    build: PendulumModel, gains: SteeringGains, state: Array, rates: Array, footing: SnowContact, stopping: bool
) -> Array:
    """The controls' accelerations. In a stop the edge is set until the board has bedded in, and is laid down as the
    body comes up."""
    (x, y, z), lean = footing.normal, abs(state[LEAN])
    slope = math.atan(abs((complex(x, y) / cmath.rect(z, state[HEADING])).imag))
    roll = lean + _SPARE if stopping and footing.bed < BEDDED else lean - min(slope + _SUPPLE, _SUPPLEST)
    if roll > _SPARE:
        edge = math.copysign(FLAT + EASING + roll, state[LEAN])
    else:
        edge = FLAT * max(min(gains.standing_gain * capture(build, state, footing.normal) / build.edge, 1.0), -1.0)
    stiff = np.array(gains.settling)
    accelerations: Array = stiff * (stiff * (np.array([edge, 0, 0]) - state[CONTROLS]) - 2 * rates)
    return accelerations
