"""A foot in the air: the cycle's own path about the centre of mass, bent to leave and to meet the ground.

A foot is six numbers: its ankle's place, and its yaw, roll and pitch. With two rates under them they make a (3, 6).
"""

import cmath
import math

import numpy as np

from ...body.body import Body
from ...body.foot import YAW
from ...body.segments import FOOT
from ...control.dynamics import JOINTS, Snapshot
from ...maths import Array
from ...maths.rotations import wrap

_ROLL, _PITCH = 4, 5


def attitude(foot: Array) -> list[float]:
    """Its rotation as nine numbers, and then roughly its angular velocity and acceleration in its own frame."""
    (yaw, roll, pitch), *rates = foot[:, YAW:].tolist()
    (cy, sy), (cr, sr), (cp, sp) = ((math.cos(angle), math.sin(angle)) for angle in (yaw, roll, pitch))
    rotation = [
        *(cy * cp - sy * sr * sp, -sy * cr, cy * sp + sy * sr * cp),
        *(sy * cp + cy * sr * sp, cy * cr, sy * sp - cy * sr * cp),
        *(-cr * sp, sr, cr * cp),
    ]
    first, second = ([cp * r - sp * cr * y, p + sr * y, sp * r + cp * cr * y] for y, r, p in rates)
    return rotation + first + second


def sensed(now: Snapshot, side: int, near: Array) -> Array:
    """(2, 6) how a foot is and moves, with its angles within half a turn of those of `near` (6,)."""
    rotation, ankle = now.rotations[FOOT[side]], JOINTS.start + FOOT[side]
    yaw = near.item(YAW) + wrap(math.atan2(-rotation[0, 1], rotation[1, 1]) - near.item(YAW))
    pitch = near.item(_PITCH) + wrap(math.atan2(-rotation[2, 0], rotation[2, 2]) - near.item(_PITCH))
    spin = now.angular_velocities[FOOT[side]]
    level = complex(spin[0], spin[1]) * cmath.rect(1, -yaw)
    return np.array(
        [
            [*now.positions[ankle], yaw, math.asin(max(min(rotation[2, 1], 1), -1)), pitch],
            [*now.velocities[ankle], spin[2], level.real, level.imag],
        ]
    )


def on_hold(body: Body, side: int, hold: Array, pitch: float) -> list[float]:
    """The six numbers of a foot that rocks on a hold."""
    sole, (x, y, z, yaw, slope, camber) = body.soles[side], hold.tolist()
    edge, whole = sole.ball if pitch > 0 else sole.heel, pitch + slope
    ahead = edge * (math.cos(slope) - math.cos(whole)) + sole.depth * math.sin(whole)
    above = edge * (math.sin(whole) - math.sin(slope)) + sole.depth * math.cos(whole)
    aside = cmath.rect(1, yaw) * complex(ahead, -sole.depth * math.sin(camber))
    return [x + aside.real, y + aside.imag, z + above, yaw, camber, whole]


def easing(share: float, seconds: float) -> tuple[float, float, float]:
    """From 0 to 1 as the share goes through so many seconds, with its two rates."""
    if not 0 < share < 1:
        return float(share >= 1), 0.0, 0.0
    rest = 1 - share
    return share * share * (3 - 2 * share), 6 * share * rest / seconds, 6 * (rest - share) / seconds**2


def matching(left: float, seconds: float) -> tuple[float, float, float]:
    """A path that is zero `seconds` before the end, and zero again at the end, where its rate is 1."""
    if left >= seconds:
        return 0.0, 0.0, 0.0
    gone = 1 - max(left, 0) / seconds
    return -left * gone * gone, gone * (3 * gone - 2), (6 * gone - 2) / seconds * (left > 0)
