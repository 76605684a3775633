"""The task for a foot, on the ground or in the air."""

import cmath
import math

import numpy as np

from ..body import Body
from ..gait.foot import YAW, hold_frames
from ..rotations import wrap
from ..segments import FOOT, Array
from .dynamics import CORNERS, JOINTS, Snapshot
from .gains import Gains
from .whole_body import Footing

_ANKLE = (0.0, 0.0, 0.0, 0.0, 1.0)
_AIRBORNE = (False,) * 4
_ROCKING = 0.015  # rad of pitch beyond which a foot turns on one edge
_FURTHEST_PRESS = 8  # times the height of a touch; a foot that is higher is not brought down any harder
_LEAVING = 0.025  # m/s
_LIGHTEST = 0.02  # of the weight: a foot that is down may always carry some


def _corners(side: int) -> slice:
    return slice(CORNERS.start + 4 * side, CORNERS.start + 4 * side + 4)


class Feet:
    def __init__(self, body: Body, gains: Gains) -> None:
        self._soles, self._touch = body.soles, gains.touch * body.size
        self._fastest, self._leaving = gains.fastest_swing, _LEAVING * body.size**0.5
        self._stiffness = gains.foot_stiffness / body.size
        self._damping, self._friction = 2 * math.sqrt(self._stiffness), gains.planted_damping / body.size**0.5

    def swinging(self, now: Snapshot, side: int, aim: list[list[float]], surface: Array, care: float = 0.0) -> Footing:
        """Carry the ankle along `aim`: its position, velocity and acceleration."""
        ankle = JOINTS.start + FOOT[side]
        acceleration = [
            feed + self._stiffness * (place - position) + self._damping * (speed - velocity)
            for place, speed, feed, position, velocity in zip(
                *aim, now.positions[ankle].tolist(), now.velocities[ankle].tolist(), strict=True
            )
        ]
        if (size := math.hypot(*acceleration)) > self._fastest:
            acceleration = [value * self._fastest / size for value in acceleration]
        return Footing(_AIRBORNE, _ANKLE, acceleration, 0.0, surface, care)

    def planted(self, now: Snapshot, side: int, hold: Array, surface: Array, pitch: float, load: float) -> Footing:
        """Keep still whichever part of the sole is down, and press it down if none is."""
        normal = surface[:, 2]
        heights = (now.positions[_corners(side)] - hold[:3]).dot(normal).tolist()
        lowest = min(heights)
        velocities = now.velocities[_corners(side)]
        rises = velocities.dot(normal).tolist()
        # A corner that is on its way up may still be near the ground, but it has nothing to push on.
        leaving = rises[heights.index(lowest)] + self._leaving
        down = [h < max(lowest, 0) + self._touch and rise < leaving for h, rise in zip(heights, rises, strict=True)]
        edge = (2, 3) if pitch > _ROCKING else (0, 1) if pitch < -_ROCKING else ()
        turning = [corner for corner in edge if down[corner]] or [corner for corner in range(4) if down[corner]]
        pivot = [(corner in turning) / len(turning) for corner in range(4)]
        acceleration = np.dot(pivot, velocities) * -self._friction
        if lowest > self._touch / 5:
            acceleration -= self._stiffness * min(lowest + self._touch / 2, _FURTHEST_PRESS * self._touch) * normal
        tilted = 0.0 if edge else min(abs(heights[0] + heights[1] - heights[2] - heights[3]) / (2 * self._touch), 1.0)
        corners = tuple(down) if lowest < self._touch else _AIRBORNE
        return Footing(corners, (*pivot, 0.0), acceleration.tolist(), max(load, _LIGHTEST), surface, tilted)

    def gap(self, now: Snapshot, side: int, hold: Array) -> float:
        """The height of the sole's lowest corner over a hold."""
        return float(((now.positions[_corners(side)] - hold[:3]) @ hold_frames(hold)[:, 2]).min())

    def place(self, now: Snapshot, side: int, hold: Array) -> tuple[complex, float]:
        """Where a foot that is on or near `hold` really is: its place and its yaw, were it laid flat."""
        sole, corners = self._soles[side], now.positions[_corners(side)].tolist()
        across = complex(*now.rotations[FOOT[side], :2, 1].tolist())
        yaw = hold[YAW] + wrap(cmath.phase(across / 1j) - hold[YAW])
        tilt = math.cos(hold[YAW + 1])
        on_ball = corners[2][2] + corners[3][2] - corners[0][2] - corners[1][2] < -2 * (
            sole.ball - sole.heel
        ) * math.sin(hold[YAW + 1])
        (ax, ay, _), (bx, by, _) = corners[2:] if on_ball else corners[:2]
        edge = complex((sole.ball if on_ball else sole.heel) * tilt, sole.middle)
        return complex(ax + bx, ay + by) / 2 - edge * cmath.rect(1, yaw), yaw
