"""What a body does once balance is lost: reach out, protect the head, give way at the knees, and lie still."""

import math
from dataclasses import dataclass

import numpy as np

from ..body.model import Model
from ..body.segments import ABDOMEN, CHEST, COUNT, FOREARM, GRAVITY, HEAD, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ..control.dynamics import CENTRE, CENTRES, CORNERS, JOINTS, Snapshot
from ..maths import Array, stable
from ..maths.rotations import from_vectors

_LOWEST_HIPS = 0.47  # legs above the lower foot
_STEEPEST_TRUNK = 0.3  # cosine of its angle from upright
_FORESEEN = 0.1  # s ahead that its tipping and sinking are foreseen
_FURTHEST = 0.9  # heights of the centre of mass that it may lie beyond the nearest sole
_FASTEST = 1.35  # the square root of the Froude number, at which no step on the ground catches up
_BRACING = 0.35  # s after the first impact for which the limbs still push back
_RELAXING = 0.9  # s over which they then go slack
_RATE = 18.0  # 1/s at which joints close on the protective pose
_EFFORT = np.full(COUNT, 0.4)  # of each joint's strength
_EFFORT[[HEAD, *UPPER_ARM, *FOREARM]] = 1.0
_TONE = 0.025  # of each joint's strength, left as friction once it lies
_PASSIVE = 0.004  # and even at no strength


def lost(model: Model, now: Snapshot) -> bool:
    """Whether the body is past saving by any step."""
    body, corners, (x, y, _) = model.body, now.positions[CORNERS].tolist(), now.positions[CENTRE].tolist()
    (ahead, aside, upright), (roll, pitch, _) = (
        now.rotations[CHEST, :, 2].tolist(),
        now.angular_velocities[CHEST].tolist(),
    )
    soon, height = _FORESEEN * body.size**0.5, body.centre_height
    if upright < 2 * _STEEPEST_TRUNK:
        upright += soon * min(roll * aside - pitch * ahead, 0) / 2
    hips = now.positions.item(JOINTS.start, 2) + 1.2 * soon * min(now.velocities.item(JOINTS.start, 2), 0)
    return (
        hips - min(corner[2] for corner in corners) < _LOWEST_HIPS * body.leg
        or upright < _STEEPEST_TRUNK
        or math.hypot(*now.velocities[CENTRE, :2].tolist()) > _FASTEST * math.sqrt(GRAVITY * height)
        or min(math.hypot(corner[0] - x, corner[1] - y) for corner in corners) > _FURTHEST * height
    )


@dataclass(frozen=True)
class Brace:
    """Arguments for `World.hold`."""

    pose: Array
    limits: Array
    rate: float


def brace(model: Model, now: Snapshot, since_impact: float, strength: float) -> Brace:
    """`since_impact` is in seconds, and zero until something other than a foot has hit the ground."""
    scale = model.body.size**0.5
    effort = float(np.clip(1 - (since_impact / scale - _BRACING) / _RELAXING, 0, 1)) ** 2
    limits = model.torque_limits * (strength * (effort * _EFFORT + _TONE) + _PASSIVE)
    return Brace(from_vectors(_protective_pose(model, now)), limits, effort * _RATE / scale)


def _protective_pose(model: Model, now: Snapshot) -> Array:
    """Joint rotation vectors (14, 3) for a fall in the direction that the body is going."""
    # The head is what must not hit, so it is the head's way that counts.
    going = now.velocities[CENTRES][HEAD] * (1, 1, 0)
    towards = now.rotations[CHEST].T @ (going / max(np.linalg.norm(going), 1.0) + (0, 0, -1.2))
    ahead, aside = towards[:2] / max(np.linalg.norm(towards[:2]), 0.3)
    pose = np.zeros((COUNT, 3))
    # The trunk and the head curl away from the ground.
    pose[[ABDOMEN, CHEST]] = (0.15 * aside, 0.1 - 0.15 * ahead, 0)
    pose[HEAD] = (0.45 * aside, -0.55 * ahead, 0)
    for side, outward in enumerate(OUTWARD):
        near = max(outward * aside, 0)
        reach = np.array(
            [
                max(ahead, 0.6 * ahead) + 0.7 * max(-outward * aside, 0),
                outward * (0.35 + 0.7 * near),
                0.45 * ahead - 0.2,
            ]
        )
        reach /= np.linalg.norm(reach)
        axis = np.array([reach[1], -reach[0], 0])
        pose[UPPER_ARM[side]] = axis / np.linalg.norm(axis) * stable.arccos(-reach[2])
        pose[FOREARM[side], 1] = -0.55
        bend = 0.15 * outward  # no two legs do quite the same
        pose[THIGH[side]] = (0.1 * outward, -0.55 + 0.3 * ahead - bend, 0)
        pose[SHIN[side], 1] = 0.8 + 2 * bend
    pose[PELVIS] = 0
    return np.clip(pose, model.ranges.middles - model.ranges.spans, model.ranges.middles + model.ranges.spans)
