"""What a body does once balance is lost: reach out, protect the head, give way at the knees, and lie still."""

import math

import numpy as np

from ..body.joints import local_rotations
from ..body.model import Model
from ..body.segments import ABDOMEN, CHEST, COUNT, FOREARM, HEAD, HINGES, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ..control.dynamics import CENTRE, CENTRES, JOINTS, Snapshot, joint_rates
from ..maths import Array, stable
from ..maths.curves import clamp
from ..maths.rotations import about, from_vectors, logarithms
from ..simulation.behaviour import Behaviour, Playhead, Senses
from ..simulation.lying import draped, playhead_on
from ..world.state import Servo

# In seconds, for the standard body.
_BRACING, _RELAXING, _SETTLING = 0.35, 0.7, 0.6  # after the first impact: it pushes back, gives way, and lets go
_STEERING = 0.15  # after that impact, for which the pose still follows the way that it is going
_LONGEST = 3.0  # after it has let go, from which only the trunk need be still

_RATE, _EASING = 18.0, 4.0  # 1/s at which joints close on the protective pose, and on a lying one
# Shares of each joint's strength.
_EFFORT = np.full(COUNT, 0.4)
_EFFORT[[HEAD, *UPPER_ARM, *FOREARM]] = 1.0
_UNFOLDING = np.where(np.isin(range(COUNT), HINGES), 0.07, 0.0)  # a knee or an elbow would stay folded on its stop
_VISCOSITY, _PASSIVE = 0.012, 0.0008  # for each rad/s, and at rest
_LOCKED, _LOCKING = 0.01, 0.3  # more friction after `_LONGEST`, so that no limb creeps; s in which it comes
_LYING = np.array([-0.5, -0.25, 0.3, 0.55])  # rad that each elbow and knee is left bent, at most
_STILL, _CAUGHT = 0.04, 0.3  # m/s of every joint at rest, and of a body that something has stopped
_PULL, _LEAST_TILT = 1.2, 0.3  # how much "down" counts against the head's travel; tilt from which a reach is full
# The protective pose, in rad.
_CURL, _HUNCH, _NECK_ASIDE, _NECK_AHEAD = 0.15, 0.1, 0.45, 0.55
_ELBOW, _HIP, _HIP_AHEAD, _HIP_OUT, _KNEE, _UNEVEN = -0.55, -0.55, 0.3, 0.1, 0.8, 0.15
# The way that an arm points: back, across, out and up, each for a fall that way, and then whatever the fall.
_BACK, _ACROSS, _OUT, _UP, _ALWAYS_OUT, _ALWAYS_DOWN = 0.6, 0.7, 0.7, 0.45, 0.35, 0.2
# A fast fall is rolled out: the trunk turns a shoulder to the ground, and the limbs are drawn in.
_FAST = (2.2, 3.0)  # m/s over the ground as it lands, from which it begins to, and wholly does
_ROLL_TWIST, _ROLL_CURL, _ROLL_HIP, _ROLL_KNEE, _ROLL_ELBOW = 0.45, 0.3, -1.1, 1.5, -1.6


class Fall(Behaviour):
    """Servos take a protective pose for the way that the head is going, and go slack after the impact.

    It is done when it has lain still for `delay` seconds. One that is `eager` does not wait to hang over something.
    """

    sprawls = True

    def __init__(self, model: Model, delay: float = 0.0, eager: bool = False, landed: bool = False) -> None:
        """A body that has `landed` only settles."""
        self._eager, self._landed = eager, landed
        self._model, self._time_scale, self._delay = model, model.body.size**0.5, delay

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        self._playhead, self._impact, self._stirred, self._ticks = last, math.inf, time, 0
        if self._landed:
            self._impact = time - (_BRACING + _RELAXING) * self._time_scale
        self._pose = _protective_pose(self._model, now)

    def command(self, now: Snapshot, senses: Senses) -> Servo | None:
        if senses.contacts.beyond_feet or any(each < THIGH[0] for each, _ in senses.contacts.others):
            self._impact = min(self._impact, senses.time)
        self._ticks += 1
        if not self._ticks % 2:
            return None
        self._playhead = playhead_on(senses.ground, self._model.body, now, self._playhead)
        since = max(senses.time - self._impact, 0.0) / self._time_scale
        if since < _STEERING:
            self._pose = _protective_pose(self._model, now, since / _STEERING)
        effort = clamp(1 - (since - _BRACING) / _RELAXING, 0.0, 1.0) ** 2
        settling = clamp(2 * (_BRACING + _RELAXING + _SETTLING - since) / _SETTLING, 0.0, 1.0)
        moving = now.velocities[CENTRE if since > _LONGEST else JOINTS]
        if effort or np.abs(moving).max() > _STILL * self._time_scale:
            self._stirred = senses.time
        slow = np.abs(now.velocities[CENTRE]).max() < _CAUGHT * self._time_scale
        if self._eager and since > _BRACING and slow and draped(senses.ground, self._model.body, now) > 1:
            self._stirred = -math.inf
        lying, rate = _unfolded(local_rotations(now.rotations)), effort * _RATE + settling * _EASING
        share = effort * _RATE / rate if effort else 0.0
        pose = lying @ from_vectors(share * logarithms(lying.swapaxes(1, 2) @ from_vectors(self._pose)))
        friction = _PASSIVE + _VISCOSITY * self._time_scale * np.linalg.norm(joint_rates(now), axis=1)
        friction += _LOCKED * clamp((since - _LONGEST) / _LOCKING, 0.0, 1.0)
        limits = senses.muscles * (effort * _EFFORT + settling * _UNFOLDING) + friction
        return Servo(pose, self._model.torque_limits * limits, rate / self._time_scale)

    def done(self, now: Snapshot, time: float) -> bool:
        return time > self._stirred + max(self._delay, _STEERING * self._time_scale)

    def playhead(self) -> Playhead:
        return self._playhead


def _unfolded(local: Array) -> Array:
    bends = stable.arctan2(local[HINGES, 0, 2], local[HINGES, 0, 0])
    local[list(HINGES)] = about(1, np.where(np.abs(bends) > np.abs(_LYING), _LYING, bends))
    return local


def _protective_pose(model: Model, now: Snapshot, landed: float = 0.0) -> Array:
    """Joint rotation vectors (14, 3) for a fall the way that the body is going. It has `landed` from 0 to 1."""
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
    speed = np.linalg.norm(now.velocities[CENTRE, :2]) / model.body.size**0.5
    if rolling := float(np.interp(speed, _FAST, (0, 1))):
        pose[[ABDOMEN, CHEST], 2] = rolling * _ROLL_TWIST * math.copysign(max(ahead, 0), -aside)
        pose[[ABDOMEN, CHEST], 1] += rolling * landed * _ROLL_CURL
        for joints, tucked in ((THIGH, _ROLL_HIP), (SHIN, _ROLL_KNEE), (FOREARM[int(aside < 0)], _ROLL_ELBOW)):
            pose[joints, 1] += rolling * landed * (tucked - pose[joints, 1])
    pose[PELVIS] = 0
    return model.ranges.clipped(pose)
