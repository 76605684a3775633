"""The tasks and the support for a foot, on the ground or in the air."""

import cmath
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.body import Body
from ..body.foot import YAW
from ..body.segments import FOOT
from ..maths import Array, stable
from ..maths.rotations import wrap
from ..world.options import tick_of
from .dynamics import CORNERS, JOINTS, Snapshot
from .gains import Gains
from .springs import Spring
from .tasks import PointTask, Posture, Support, Task

_ANKLE = (0.0, 0.0, 0.0, 0.0, 1.0)
_AIRBORNE = (False,) * 4
_ROCKING = 0.015  # rad of pitch beyond which a foot turns on one edge
_FURTHEST_PRESS = 8  # times the height of a touch; a foot that is higher is not brought down any harder
_LEAVING = 0.025  # m/s
_LIGHTEST = 0.02  # of the weight: a foot that is down may always carry some
_HEEL, _BALL = (0, 1), (2, 3)
_CORNERS = tuple(slice(CORNERS.start + 4 * side, CORNERS.start + 4 * side + 4) for side in (0, 1))
_POINTS = tuple((*range(each.start, each.stop), JOINTS.start + foot) for each, foot in zip(_CORNERS, FOOT, strict=True))
_STANDARD_SOLE = 0.21  # m from heel to ball


class FootGoal(NamedTuple):
    move: PointTask
    turn: tuple[float, float, float]  # the weights of its attitude
    support: Support


def foot_tasks(feet: Sequence[FootGoal], posture: Posture) -> list[Task]:
    """`posture` is a reference motion's, with rows for the feet against the world."""
    return [*[foot.move for foot in feet], *[posture.aim(foot.support.segment, foot.turn) for foot in feet]]


def holds_under(now: Snapshot) -> Array:
    """Level footholds (2, 6) under the ankles, as high as each sole's lowest corner."""
    holds, left = np.zeros((2, 6)), now.rotations[list(FOOT), :, 1]
    holds[:, :2], holds[:, YAW] = now.positions[JOINTS][list(FOOT), :2], stable.arctan2(-left[:, 0], left[:, 1])
    holds[:, 2] = now.positions[CORNERS, 2].reshape(2, 4).min(axis=1)
    return holds


@functools.cache
def _pivot(down: tuple[bool, ...], edge: tuple[int, ...]) -> tuple[float, ...]:
    """The middle of the corners that are down, and of those on the edge that the foot should rock on if any is."""
    turning = [corner for corner in edge if down[corner]] or [corner for corner in range(4) if down[corner]]
    return (*((corner in turning) / len(turning) for corner in range(4)), 0.0)


class Feet:
    def __init__(self, body: Body, gains: Gains, two_ticks: bool = False) -> None:
        """With `two_ticks`, its tasks are for torques that are held for two ticks."""
        tick = tick_of(body)
        self._soles, self._touch = body.soles, gains.touch * body.size
        self._tilt = self._touch * max(body.footprint)  # the corners of a large sole differ more on the same ground
        self._fastest, self._leaving = gains.fastest_swing, _LEAVING * body.size**0.5
        self._stiffness, self._damping = Spring.critical(gains.foot_stiffness / body.size).by_hold(tick)[two_ticks]
        friction = gains.planted_damping / body.size**0.5
        self._friction = friction * (1 - two_ticks * friction * tick / 2)
        # The longer a foot is, the further its rocking moves the leg, and the more the leg's tasks resist it.
        self._gains, self._long = (
            gains,
            max((body.soles[0].ball - body.soles[0].heel) / (_STANDARD_SOLE * body.size), 1.0),
        )

    def _goal(
        self, side: int, support: Support, pivot: tuple[float, ...], acceleration: list[float], care: float
    ) -> FootGoal:
        """`pivot` weighs the corners and then the ankle. A foot on its ball is let go as the weight leaves it.

        `care` is from 0 to 1: in the air, how near the ground it is; planted, how badly it should lie flat.
        """
        gains, firm = self._gains, self._gains.care * care
        if True in support.active:
            firm = 1.0 if True in support.active[:2] else min(support.load / gains.firm_load, 1.0)
        rocking = gains.rocking_weight + care * (gains.flattening_weight - gains.rocking_weight)
        move, loose = (
            gains.swing_weight + firm * (gains.planted_weight - gains.swing_weight),
            (1 - firm) * gains.swing_turn_weight,
        )
        twist, pitch = loose + firm * gains.planted_turn_weight, loose + firm * rocking * self._long
        return FootGoal(
            PointTask(_POINTS[side], acceleration, (move, move, move), pivot), (twist, pitch, twist), support
        )

    def swinging(
        self, now: Snapshot, side: int, aim: Sequence[Sequence[float]], surface: Array, care: float = 0.0
    ) -> FootGoal:
        """Carry the ankle along `aim`: its position, velocity and acceleration."""
        ankle, stiffness, damping = JOINTS.start + FOOT[side], self._stiffness, self._damping
        acceleration = [
            feed + stiffness * (place - position) + damping * (speed - velocity)
            for place, speed, feed, position, velocity in zip(
                *aim, now.positions[ankle].tolist(), now.velocities[ankle].tolist(), strict=True
            )
        ]
        if (size := math.hypot(*acceleration)) > self._fastest:
            acceleration = [value * self._fastest / size for value in acceleration]
        return self._goal(side, Support(FOOT[side], _AIRBORNE, surface, 0.0), _ANKLE, acceleration, care)

    def planted(self, now: Snapshot, side: int, hold: Array, surface: Array, pitch: float, load: float) -> FootGoal:
        """Keep still whichever part of the sole is down, and press it down if none is."""
        (x, y, z, *_), (nx, ny, nz), touch = hold.tolist(), surface[:, 2].tolist(), self._touch
        level, velocities = x * nx + y * ny + z * nz, now.velocities[_CORNERS[side]].tolist()
        heights = [x * nx + y * ny + z * nz - level for x, y, z in now.positions[_CORNERS[side]].tolist()]
        rises = [x * nx + y * ny + z * nz for x, y, z in velocities]
        lowest = min(heights)
        # A corner that is on its way up may still be near the ground, but it has nothing to push on.
        highest, leaving = max(lowest, 0) + self._tilt, rises[heights.index(lowest)] + self._leaving
        down = tuple([h < highest and rise < leaving for h, rise in zip(heights, rises, strict=True)])
        edge = _BALL if pitch > _ROCKING else _HEEL if pitch < -_ROCKING else ()
        a, b, c, d, _ = pivot = _pivot(down, edge)
        press = self._stiffness * min(lowest + touch / 2, _FURTHEST_PRESS * touch) if lowest > touch / 5 else 0.0
        acceleration = [
            -self._friction * (a * first + b * second + c * third + d * fourth) - press * normal
            for first, second, third, fourth, normal in zip(*velocities, (nx, ny, nz), strict=True)
        ]
        tilted = 0.0 if edge else min(abs(heights[0] + heights[1] - heights[2] - heights[3]) / (2 * touch), 1.0)
        support = Support(FOOT[side], down if lowest < touch else _AIRBORNE, surface, max(load, _LIGHTEST))
        return self._goal(side, support, pivot, acceleration, tilted)

    def on_corners(
        self, now: Snapshot, side: int, wanted: Sequence[bool], floors: Array, surface: Array, load: float
    ) -> FootGoal:
        """As `planted`, for a plan that says which corners are to be down, and the height of the ground under each."""
        heights = now.positions[_CORNERS[side], 2] - floors
        lowest, sunk = float(heights[list(wanted)].min()), min(float(heights.min()), 0.0)
        near = heights < max(lowest, 0) + self._tilt
        down = tuple((near & wanted).tolist())
        pivot = _pivot(down, ())
        acceleration = -self._friction * np.dot(pivot[:4], now.velocities[_CORNERS[side]])
        if lowest > self._touch / 5:
            acceleration[2] -= self._stiffness * min(lowest + sunk + self._touch / 2, _FURTHEST_PRESS * self._touch)
        support = Support(FOOT[side], down if lowest < self._touch else _AIRBORNE, surface, max(load, _LIGHTEST))
        tilted = min(float(np.ptp(heights[list(wanted)])) / self._touch, 1.0)
        return self._goal(side, support, pivot, acceleration.tolist(), tilted)

    def gap(self, now: Snapshot, side: int, hold: Array, surface: Array) -> float:
        """The height of the sole's lowest corner over a hold."""
        return float(min((now.positions[_CORNERS[side]] - hold[:3]).dot(surface[:, 2]).tolist()))

    def place(self, now: Snapshot, side: int, hold: Array) -> tuple[complex, float]:
        """Where a foot that is on or near `hold` really is: its place and its yaw, were it laid flat."""
        sole, corners = self._soles[side], now.positions[_CORNERS[side]].tolist()
        across = complex(*now.rotations[FOOT[side], :2, 1].tolist())
        yaw = hold[YAW] + wrap(cmath.phase(across / 1j) - hold[YAW])
        tilt = math.cos(hold[YAW + 1])
        on_ball = corners[2][2] + corners[3][2] - corners[0][2] - corners[1][2] < -2 * (
            sole.ball - sole.heel
        ) * math.sin(hold[YAW + 1])
        (ax, ay, _), (bx, by, _) = corners[2:] if on_ball else corners[:2]
        edge = complex((sole.ball if on_ball else sole.heel) * tilt, sole.middle)
        return complex(ax + bx, ay + by) / 2 - edge * cmath.rect(1, yaw), yaw
