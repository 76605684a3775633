"""Wrists and fingers. Like the toes they are moved by the simulated body, and do not move it back.

A relaxed hand is a damped pendulum on the end of its forearm. One that is down opens and lies flat, and neither it nor
what it holds goes through the ground.
"""

import numpy as np
from scipy.linalg import solve_banded

from ...physics.body.body import Body, wrists_of
from ...physics.body.segments import COUNT, FOREARM, GRAVITY
from ...physics.maths import Array, stable
from ...physics.maths.curves import ease, look_up
from ...physics.maths.rotations import from_quaternions, from_vectors, logarithms
from ...physics.maths.transforms import Z, across, dot, move, rotate, transpose, turn, unit, unrotate, yaw
from ...physics.motion.take import Take
from ..measure.hands import HandShape

RELAXED = ("Jumper", "TimedPoses", "Snowboarder", "Fall", "GetUp")  # the behaviours in which the hands hang loose
_FADE = 0.2  # s in which they let go, or take hold again
_SWING, _DAMPING, _DROOP, _LOOSEST = 15.0, 0.55, 0.35, 0.8  # rad/s; of critical; rad under its own weight; rad
_SIDEWAYS = 0.4  # of that, in the plane of the palm
_CURL, _TENODESIS = 0.3, 0.35  # rad of each joint of a relaxed finger, and less for each rad that the wrist bends
_NEAR, _DOWN = 0.3, 0.1  # legs over the ground from which a hand begins to turn flat, and is
_STEEP, _BENT_BACK = (0.15, 0.5), (-0.6, -0.3)  # sines of a forearm that leans on it; cosines of its wrist's bend
_STEPS, _STEP, _RETURN = 10, 0.2, 12.0  # in a frame to clear the ground; rad in each; 1/s at which that is undone


def shares_of(moments: Array, spans: list[tuple[float, float]]) -> Array:
    """(n,) from 0 to 1: how far each moment is within the spans, in seconds. It never looks ahead."""
    ramps = [(ease((moments - start) / _FADE) if start else 1) - ease((moments - end) / _FADE) for start, end in spans]
    return np.asarray(np.sum([np.zeros(len(moments)), *ramps], axis=0)).clip(0, 1)


def play_hand(
    body: Body, take: Take, side: int, shape: HandShape, forearm: Array, tips: Array, moments: Array
) -> tuple[Array, Array]:
    """For each frame: the rotations (2, 3, 3) of the forearm's twist and of the hand, and the fingers' pose.

    `tips` (n, 2, 4, 4) are those as the cycle has them. A pose is its share from 0 to 1, and the rad of its curl.
    """
    spans = [
        (each.start, each.end if each.end < moments[-1] else np.inf) for each in take.spans if each.behaviour in RELAXED
    ]
    loose, (twist, hand) = shares_of(moments, spans), tips[..., :3, :3].swapaxes(0, 1)
    if not loose.any():
        return tips[..., :3, :3], np.zeros((len(moments), 2))
    places = np.minimum(moments / take.interval / (len(take.root) - 1), 1)
    hanging = loose[:, None] * look_up(_pendulum(body, take, side, shape), places) * (0.3 if shape.holds else 1)
    own, hand = hand, from_vectors(hanging) @ hand
    curl = _CURL - _TENODESIS * hanging @ np.cross(shape.along, shape.palm)
    if take.palms is not None:
        planes = take.palms[(places * (len(take.root) - 1)).round().astype(int), side]
        down, normal = planes.any(axis=1), unrotate(forearm[:, :3, :3], planes[:, :3])
        height = np.where(down, dot(planes[:, :3], move(forearm, tips[0, 1, :3, 3])) - planes[:, 3], np.inf)
        normal[~down] = Z
        if not shape.holds:
            near = ease((_NEAR - np.minimum(height / body.leg, 1)) / (_NEAR - _DOWN))
            hand, curl = _flattened(shape, hand, normal, near), curl * (1 - near)
        hand = _cleared(shape.points, hand, normal, height, moments[1] if len(moments) > 1 else 1.0)
        twist = turn(Z, yaw(hand @ transpose(own)) / 2 * down) @ twist
    return np.stack([twist, hand], axis=1), np.column_stack([loose * (not shape.holds), curl])


def _pendulum(body: Body, take: Take, side: int, shape: HandShape) -> Array:
    """(samples, 3) the wrist's bend as a rotation vector in the forearm's frame, driven by what the hand feels."""
    rotations, arm = from_quaternions(take.orientations.reshape(-1, 4)).reshape(-1, COUNT, 3, 3), FOREARM[side]
    wrist = body.joints(take.root, rotations)[:, arm] + rotations[:, arm] @ wrists_of(body)[side]
    felt = np.pad(np.diff(wrist, 2, axis=0), ((2, 0), (0, 0))) / take.interval**2 / GRAVITY + body.gravity * Z
    drive = _DROOP * np.cross(unrotate(rotations[:, arm], felt), shape.along)
    drive -= (1 - _SIDEWAYS) * np.outer(drive @ shape.palm, shape.palm)
    bends = sprung(drive, _SWING / body.size**0.5, _DAMPING, take.interval)
    return np.asarray(_LOOSEST * stable.tanh(bends / _LOOSEST))


def sprung(goals: Array, rate: float, damping: float, interval: float) -> Array:
    """(n, k) a damped spring that starts at rest on the first of its goals, by the trapezoidal rule.

    `scipy.signal` has this filter, but importing that would freeze the window for a third of a second.
    """
    half, moved = rate * interval / 2, np.pad(goals - goals[0], ((2, 0), (0, 0)))
    bands = np.array([1 + 2 * damping * half + half**2, 2 * half**2 - 2, 1 - 2 * damping * half + half**2])
    pulls = half**2 * (moved[2:] + 2 * moved[1:-1] + moved[:-2])
    return np.asarray(goals[0] + solve_banded((2, 0), np.tile(bands[:, None], len(goals)), pulls))


def _flattened(shape: HandShape, hand: Array, normal: Array, near: Array) -> Array:
    """With the palm on the ground, where the forearm leans on it and the wrist can bend so far."""
    fingers = unit(across(np.cross((0, 1, 0), normal) - Z, normal) + 1e-9)
    own = np.column_stack([shape.along, shape.palm, np.cross(shape.along, shape.palm)])
    flat = np.stack([fingers, -normal, np.cross(normal, fingers)], axis=-1) @ own.T
    share = near * ease(np.interp(normal[:, 2], _STEEP, (0, 1))) * ease(np.interp(-fingers[:, 2], _BENT_BACK, (0, 1)))
    return np.asarray(hand @ from_vectors(share[:, None] * logarithms(transpose(hand) @ flat)))


def _cleared(points: Array, hand: Array, normal: Array, height: Array, interval: float) -> Array:
    """Turned about the wrist as little as keeps the points over the ground. Each frame goes on from the last."""
    hand, extra, kept = hand.copy(), np.zeros(3), float(stable.exp(-_RETURN * interval))
    for frame in np.flatnonzero(np.isfinite(height)):
        extra = kept * extra
        for _ in range(_STEPS):
            turned = rotate(from_vectors(extra) @ hand[frame], points)
            depths = -np.minimum(turned @ normal[frame] + max(height[frame], 0), 0)
            if depths.max() < 1e-3:
                break
            levers = np.cross(turned, normal[frame])[depths > 0]
            step = np.linalg.solve(
                levers.T @ levers + 0.1 * depths.max() ** 2 * np.eye(3), levers.T @ depths[depths > 0]
            )
            extra = extra + step / max(float(np.linalg.norm(step)) / _STEP, 1)
        hand[frame] = from_vectors(extra) @ hand[frame]
    return hand
