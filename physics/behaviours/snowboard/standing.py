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
_RIGHTING = 2.0  # m that the weight is moved on a fast board, for each m of error
_NARROW = 1.1  # of the way to its edge, beyond which that will not do
_SPARE = 0.08  # rad


class SnowContact(NamedTuple):
    normal: list[float]  # of the snow, with its bumps left out
    airborne: bool
    bed: float  # how far the board has settled in, from 0 to 1
    travel: complex  # the body's velocity on the map
    load: float  # m/s² with which the legs last pushed
    shove: float  # the snow's force to the left, for each newton of load
    turning: float  # rad/s about the normal, if it were rigid
    pitching: float  # and towards the nose
    pike: float  # see `Air.pike`
    tilt: complex  # on the map, from the normal of the snow that it lands on to the line from the board to the body


def capture(build: PendulumModel, state: Array, normal: list[float]) -> float:
    """m to the left of its middle that a board which stuck now would have to be pressed, for the rider to come to rest
    over it (Pratt 2006)."""
    (x, y, z), lean, board = normal, state.item(LEAN), cmath.rect(1, state[HEADING])
    height: float = build.height_at(lean)
    inertia = height * height + build.rolling
    momentum: float = height * (complex(state[VX], state[VY]) / board).imag + build.rolling * state.item(TIPPING)
    beside: float = height * (math.tan(lean) + (complex(x, y) / board).imag / z)
    return beside + momentum * math.sqrt(height / (inertia * GRAVITY * z))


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


def flat(build: PendulumModel, state: Array, footing: SnowContact, tipping: float = 0.0) -> float | None:
    """The control EDGE with which a fast, flat board rights the body, or None if it is too narrow for that.

    Under a heavy load the body topples within a few ticks, which is too soon for a plan.
    """
    lean, height = state.item(LEAN), build.height
    rate = math.sqrt(max(footing.load, GRAVITY / 2) * height / build.rolling)
    captured = height * (math.tan(lean) - footing.shove + state.item(TIPPING) / rate) / build.edge
    wanted = 2 * height * tipping / rate / build.edge
    return FLAT * max(min(_RIGHTING * (captured - wanted) + wanted / 2, 1.0), -1.0) if abs(captured) < _NARROW else None
