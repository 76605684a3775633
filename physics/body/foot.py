"""A foot as a place on the ground and a rocking angle.

A hold is six numbers: the point of the ground under the ankle of the flat foot, then its yaw, and the pitch and roll of
the ground there. The foot's own pitch is positive with the heel up, when it rocks on the ball, and negative with the
toes up, when it rocks on the heel. A planted foot changes only its pitch, so it cannot slide.
"""

import numpy as np

from ..maths import Array, stable
from ..maths.rotations import about
from .body import Sole

YAW, SLOPE, CAMBER = 3, 4, 5
_MOST_ROCK, _HIGHEST_ROCK = 1.4, 0.21  # rad, and the legs by which that may raise the ankle
_ROUNDING = 0.3  # rad of pitch over which the pivot passes from heel to ball in mid-air


def hold_frames(holds: Array) -> Array:
    """The frames (..., 3, 3) of flat feet on holds (..., 6)."""
    if not holds[..., SLOPE:].any():
        return about(2, holds[..., YAW])
    return about(2, holds[..., YAW]) @ about(1, holds[..., SLOPE]) @ about(0, holds[..., CAMBER])


def heading_on(holds: Array) -> float:
    """The way that a body on two holds (2, 6) faces: midway between its feet."""
    return float(holds[0, YAW] + stable.angle(stable.turn(holds[1, YAW] - holds[0, YAW])) / 2)


def sole_table(soles: tuple[Sole, Sole]) -> Array:
    """Rows of heel, ball and depth, with a column for each side."""
    return np.array([(sole.heel, sole.ball, sole.depth) for sole in soles]).T


def rocker(soles: Array, pitch: Array, swing: Array) -> Array:
    """The ankles (n, 2, 3) in their holds' frames. `swing` (n, 2) runs from 0 to 1 in the air, and is 0 otherwise."""
    heel, ball, depth = soles
    pivot = (ball + heel) / 2 + (ball - heel) / 2 * stable.tanh(pitch / (4 * _ROUNDING * swing * (1 - swing) + 1e-6))
    cos, sin = stable.cos(pitch), stable.sin(pitch)
    ankles = np.zeros((*pitch.shape, 3))
    ankles[..., 0], ankles[..., 2] = pivot * (1 - cos) + depth * sin, pivot * sin + depth * cos
    return ankles


def furthest_rocks(sole: Sole, leg: float) -> tuple[float, float]:
    """The pitches to which a planted foot may rock, onto its heel and onto its ball. A long foot would be a stilt."""
    pitches = np.linspace(0, _MOST_ROCK, 16)
    rises = np.outer((-sole.heel, sole.ball), stable.sin(pitches)) - sole.depth * (1 - stable.cos(pitches))
    heel, ball = (np.interp(_HIGHEST_ROCK * leg, np.maximum.accumulate(rise), pitches) for rise in rises)
    return float(heel), float(ball)


def lowest_edge(soles: Array, pitch: Array) -> Array:
    """How far (n, 2) the lower of heel and ball lies under the ankle."""
    heel, ball, depth = soles
    sin = stable.sin(pitch)
    return np.maximum(heel * sin, ball * sin) + depth * stable.cos(pitch)
