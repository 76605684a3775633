"""What a shot does to a character from outside: pushes, and the hand of Assist."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Body
from ..body.segments import CHEST, GRAVITY, PELVIS
from ..control.bracing import braced
from ..control.dynamics import CENTRE, CENTRES, JOINTS, Snapshot
from ..control.gains import Gains
from ..maths import Array

_ASSIST_STIFFNESS = 60.0  # 1/s²
_MOST_ASSIST = 3.0  # body weights

Force = tuple[int, Array, Array]  # a segment, and a force and its point in the world


@dataclass(frozen=True)
class PushForce:
    """A steady force on one segment."""

    time: float  # s at which it starts; with a `phase`, the earliest that it may
    direction: tuple[float, float, float]  # a unit vector in the world
    impulse: float  # N·s for each kilogram of the whole body
    duration: float = 0.2  # s
    segment: int = CHEST
    point: tuple[float, float, float] | None = None  # in the segment's frame; None is its centre of mass
    phase: float | None = None  # the share of the cycle after a left heel strike on which its middle falls

    def turned(self, turn: complex) -> "PushForce":
        way = complex(*self.direction[:2]) * turn
        return replace(self, direction=(way.real, way.imag, self.direction[2]))


Acting = Sequence[tuple[PushForce, float]]  # pushes that have begun and not ended, with the times at which they began


def push_forces(pushes: Acting, mass: float, now: Snapshot, time: float, tick: float) -> Iterator[Force]:
    for push, start in pushes:
        # The share of this tick that the push covers, so that its impulse is exact.
        if (covered := min(start + push.duration, time + tick) - max(start, time)) > 0:
            point = now.positions[CENTRES][push.segment]
            if push.point is not None:
                point = now.positions[JOINTS][push.segment] + now.rotations[push.segment] @ push.point
            yield push.segment, mass * push.impulse / push.duration * covered / tick * np.array(push.direction), point


def felt(pushes: Acting, mass: float, now: Snapshot, time: float, tick: float, gains: Gains) -> Snapshot:
    """The character braces against the force on it, and supposes that it will last about as long as shoves do."""
    expected = 0j
    for push, start in pushes:
        left = max(start + gains.expected_push - time, 0)
        expected += complex(*push.direction[:2]) * push.impulse / max(push.duration, left) * left
    for segment, force, point in push_forces(pushes, mass, now, time, tick):
        now = braced(now, segment, gains.bracing * force, point)
    return replace(now, expected=expected)


def aid_forces(body: Body, now: Snapshot, force: Array, couple: Array) -> tuple[Force, ...]:
    """The same hand on the pelvis, where a plan says how much it is to give. A couple is two opposite forces."""
    middle = now.positions[PELVIS]
    lever = np.cross(couple, np.eye(3)[np.abs(couple).argmin()]) + 1e-12
    lever *= body.stature / 4 / np.linalg.norm(lever)
    turning = np.cross(couple, lever) / (2 * lever.dot(lever))
    return (PELVIS, force, middle), (PELVIS, turning, middle + lever), (PELVIS, -turning, middle - lever)


def assist_forces(body: Body, assist: float, now: Snapshot, astray: Array, chest: Array) -> tuple[Force, ...]:
    """The unseen hand, only if asked for: it draws the body back to its plan and holds the trunk up."""
    stiffness, lever, up = assist * _ASSIST_STIFFNESS / body.size, body.stature / 4, now.rotations[CHEST, :, 2]
    force = -body.mass * stiffness * astray
    force *= min(1, _MOST_ASSIST * assist * body.mass * GRAVITY / (float(np.linalg.norm(force)) + 1e-9))
    tipping = np.cross(now.angular_velocities[CHEST], (0, 0, 1))
    righting = body.mass / 4 * lever * (stiffness * (chest[:, 2] - up) - math.sqrt(stiffness) * tipping)
    return (PELVIS, force - righting, now.positions[CENTRE]), (CHEST, righting, now.positions[CENTRE] + lever * up)
