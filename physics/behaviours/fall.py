"""What a body does once balance is lost: reach out, protect the head, give way at the knees, and lie still."""

import math

import numpy as np

from ..body.model import Model
from ..body.segments import ABDOMEN, CHEST, COUNT, FOREARM, HEAD, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ..control.dynamics import CENTRES, JOINTS, Snapshot
from ..maths import Array, stable
from ..maths.curves import clamp
from ..maths.rotations import from_vectors
from ..simulation.behaviour import CHECK_EVERY, Behaviour, Playhead, Senses
from ..world.bullet import Servo

_BRACING = 0.35  # s after the first impact for which the limbs still push back
_RELAXING = 0.9  # s over which they then go slack
_RATE = 18.0  # 1/s at which joints close on the protective pose
_EFFORT = np.full(COUNT, 0.4)  # of each joint's strength
_EFFORT[[HEAD, *UPPER_ARM, *FOREARM]] = 1.0
_TONE = 0.025  # of each joint's strength, left as friction once it lies
_PASSIVE = 0.004  # and even at no strength
_STILL = 0.02  # m/s of every joint
_PULL, _LEAST_TILT = 1.2, 0.3  # how much "down" counts against the head's travel; tilt from which a reach is full
# The protective pose, in rad.
_CURL, _HUNCH, _NECK_ASIDE, _NECK_AHEAD = 0.15, 0.1, 0.45, 0.55
_ELBOW, _HIP, _HIP_AHEAD, _HIP_OUT, _KNEE, _UNEVEN = -0.55, -0.55, 0.3, 0.1, 0.8, 0.15
# The way that an arm points: back, across, out and up, each for a fall that way, and then whatever the fall.
_BACK, _ACROSS, _OUT, _UP, _ALWAYS_OUT, _ALWAYS_DOWN = 0.6, 0.7, 0.7, 0.45, 0.35, 0.2


class Fall(Behaviour):
    """Servos take a protective pose for the way that the head is going, and go slack after the impact."""

    def __init__(self, model: Model) -> None:
        self._model, self._time_scale = model, model.body.size**0.5

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        self._playhead, self._impact = last, math.inf

    def _effort(self, time: float) -> float:
        return clamp(1 - (max(time - self._impact, 0.0) / self._time_scale - _BRACING) / _RELAXING, 0.0, 1.0) ** 2

    def command(self, now: Snapshot, senses: Senses) -> Servo | None:
        if senses.contacts.beyond_feet:
            self._impact = min(self._impact, senses.time)
        if senses.count % CHECK_EVERY:
            return None
        effort = self._effort(senses.time)
        limits = self._model.torque_limits * (senses.muscles * (effort * _EFFORT + _TONE) + _PASSIVE)
        return Servo(from_vectors(_protective_pose(self._model, now)), limits, effort * _RATE / self._time_scale)

    def done(self, now: Snapshot, time: float) -> bool:
        return not self._effort(time) and bool(np.abs(now.velocities[JOINTS]).max() < _STILL * self._time_scale)

    def playhead(self) -> Playhead:
        return self._playhead


def _protective_pose(model: Model, now: Snapshot) -> Array:
    """Joint rotation vectors (14, 3) for a fall in the direction that the body is going."""
    # The head is what must not hit, so it is the head's way that counts.
    going = now.velocities[CENTRES][HEAD] * (1, 1, 0)
    towards = now.rotations[CHEST].T @ (going / max(np.linalg.norm(going), 1.0) + (0, 0, -_PULL))
    ahead, aside = towards[:2] / max(np.linalg.norm(towards[:2]), _LEAST_TILT)
    pose = np.zeros((COUNT, 3))
    # The trunk and the head curl away from the ground.
    pose[[ABDOMEN, CHEST]] = (_CURL * aside, _HUNCH - _CURL * ahead, 0)
    pose[HEAD] = (_NECK_ASIDE * aside, -_NECK_AHEAD * ahead, 0)
    for side, outward in enumerate(OUTWARD):
        near = max(outward * aside, 0)
        forward = max(ahead, _BACK * ahead) + _ACROSS * max(-outward * aside, 0)
        reach = np.array([forward, outward * (_ALWAYS_OUT + _OUT * near), _UP * ahead - _ALWAYS_DOWN])
        reach /= np.linalg.norm(reach)
        axis = np.array([reach[1], -reach[0], 0])
        pose[UPPER_ARM[side]] = axis / np.linalg.norm(axis) * stable.arccos(-reach[2])
        pose[FOREARM[side], 1] = _ELBOW
        bend = _UNEVEN * outward  # no two legs do quite the same
        pose[THIGH[side]] = (_HIP_OUT * outward, _HIP + _HIP_AHEAD * ahead - bend, 0)
        pose[SHIN[side], 1] = _KNEE + 2 * bend
    pose[PELVIS] = 0
    return np.clip(pose, model.ranges.middles - model.ranges.spans, model.ranges.middles + model.ranges.spans)
