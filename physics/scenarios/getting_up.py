"""One attempt to get up, in phases that are each planned from the live state.

Joint motors roll the body over and push it up to all fours, where it cannot topple. A tracker balances it from there.
"""

import copy
import math
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..behaviours.get_up import poses
from ..behaviours.get_up.motors import Motors
from ..behaviours.get_up.poses import for_side
from ..behaviours.get_up.rise import by_a_squat, by_one_knee, limb_ends, push_up, rising_pads, straighten
from ..behaviours.track.gains import TrackGains
from ..body.joints import local_rotations
from ..body.model import Model
from ..body.segments import CHEST, FOOT, FOREARM, HEAD, PELVIS, SHIN, THIGH
from ..control.dynamics import CENTRE, CORNERS, JOINTS, Snapshot
from ..control.posing import Poser
from ..control.staging import KeyPose, StagedMotion, staged_motion
from ..maths import Array
from ..maths.rotations import logarithms
from ..simulation.behaviour import Behaviour, Command, Playhead, Senses
from ..simulation.character import Conditions
from ..simulation.lying import playhead_on
from ..world.ground import Ground
from .live_tracking import grounded, knot_interval, labelled, laid_over, tracker_of

_FACE_DOWN, _ON_ITS_SIDE = -0.7, 0.35  # how far up the belly points
_CROSSED = 0.4  # of the hips' width, under which the knees or the ankles are too close to kneel on
_SAGGING = 0.5  # rad that the pelvis may be from its plan, on all fours
_MOST_TURNS, _MOST_SHUFFLES = 3, 2
UPRIGHT = 0.9  # of the hips' standing height
_DOWN = 0.03  # m over the lowest pad, within which another is down
_STEADY = 0.3  # m/s of a body that has stood up
_ASSUMING = 0.7  # s to take the first pose of a clip
_GAINS = TrackGains(clearance=0.075)  # or a hand that is moved would drag
_MOTOR_TICKS = 2  # between a motor's orders


class Hindrance(Enum):
    ROLLING = "roll over"
    PUSHING = "push itself up"
    RISING = "keep its balance as it rises"


class Approach(NamedTuple):
    """One way to go about it."""

    side: int = 0  # that leads in the rise
    patient: bool = False  # whether it walks its hands back first
    squats: bool = False
    stout: bool = False  # whether it rolls as a round body must
    clears: int | None = None  # if it only rolls off whatever it lies on: the side that it raises
    styled: bool = False  # whether it follows the user's clip. If it is patient, motors follow more of that

    @property
    def beginnings(self) -> list[object]:
        """For each `Hindrance` in turn, what it shares with any approach that would meet that too."""
        rolling = self.stout, self.styled
        return [rolling, (*rolling, self.patient), self]


def lying(rotations: Array) -> tuple[float, float]:
    """How far up the belly and the left side point, about the trunk's own length."""
    belly, left = rotations[[PELVIS, CHEST], 2, :2].mean(axis=0).tolist()
    return belly / (size := math.hypot(belly, left) + 1e-9), left / size


class GetUp(Behaviour):
    """It is done when it stands, or has `trouble`."""

    sprawls = True

    def __init__(self, model: Model, conditions: Conditions, ground: Ground, tick: float, approach: Approach) -> None:
        self._model, self._conditions, self._ground, self._tick = model, conditions, ground, tick
        self._pads, self.approach, self._turns, self._shuffles = rising_pads(model.body), approach, 0, 0
        self.trouble: Hindrance | None = None
        self.up = math.inf  # s from which it has been upright
        self._clip = conditions.get_up and conditions.get_up.clip if approach.styled else None
        self._next: Phase | None = None

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        self._playhead, self._count = last, 0
        self._lie_as_the_clip(now) if self._clip else self._turn_over(now)

    def copy(self) -> "GetUp":
        twin = copy.copy(self)
        twin._phase = self._phase.copy()
        return twin

    def lead(self) -> float:
        return self._phase.lead()

    def playhead(self) -> Playhead:
        return self._playhead

    def done(self, now: Snapshot, time: float) -> bool:
        return bool(self.trouble) or (self._next is None and self._phase.done(now, time))

    def command(self, now: Snapshot, senses: Senses) -> Command:
        if self._next and not self.trouble and self._phase.done(now, senses.time):
            self._next(self, now)
        if self._phase.failed(now, senses):
            self.trouble = Hindrance.RISING
        command = self._phase.command(now, senses._replace(demeanour=None))
        if not self._count % _MOTOR_TICKS:
            self._playhead = playhead_on(self._ground, self._model.body, now, self._playhead)
        self._count += 1
        body, height = self._model.body, now.positions.item(JOINTS.start, 2) - now.positions[CORNERS, 2].min()
        upright = height > UPRIGHT * (body.leg + body.soles[0].depth) and not senses.contacts.beyond_feet
        self.up = min(self.up, senses.time) if upright else math.inf
        if self.approach.clears is None and self.done(now, senses.time):
            steady = np.abs(now.velocities[CENTRE]).max() < _STEADY * body.size**0.5 and all(senses.contacts.feet)
            self.trouble = self.trouble or (None if steady and not senses.contacts.beyond_feet else Hindrance.RISING)
        return command

    def _play(self, now: Snapshot, keys: list[tuple[float, Array]], then: "Phase | None") -> None:
        self._phase: Behaviour = Motors.through(self._model, now, keys, _MOTOR_TICKS * self._tick)
        self._next = then

    def _turn_over(self, now: Snapshot) -> None:
        (belly, left), approach = lying(now.rotations), self.approach
        keys, upper = (*(poses.STOUT_ROLL if approach.stout else poses.ROLL), poses.ROLLED), int(left < 0)
        first = int(belly < _ON_ITS_SIDE) + int(belly < -_ON_ITS_SIDE)
        if approach.clears is not None:
            keys = (*poses.ROLL_BACK, poses.SUPINE) if (belly < 0) != approach.patient else keys
            timed = [(each, for_side(pose, approach.clears)) for each, pose in zip(poses.ROLL_TIMES, keys, strict=True)]
            return self._play(now, timed, None)
        if belly < _FACE_DOWN:
            return self._play(now, poses.GATHERING, GetUp._ready)
        if self._turns == _MOST_TURNS:
            self.trouble = Hindrance.ROLLING
        self._turns += 1
        timed = [(seconds, for_side(pose, upper)) for seconds, pose in zip(poses.ROLL_TIMES, keys, strict=True)]
        return self._play(now, [*timed[first:], *poses.SETTLING * (keys[-1] is poses.ROLLED)], GetUp._ready)

    def _ready(self, now: Snapshot) -> None:
        joints, left = now.positions[JOINTS], now.rotations[PELVIS, :, 1]
        hips, knees, ankles = ((joints[a] - joints[b]) @ left for a, b in (THIGH, SHIN, FOOT))
        if lying(now.rotations)[0] > _FACE_DOWN:
            self._turns = max(self._turns, 1)
            self._turn_over(now)
        elif min(knees, ankles) < _CROSSED * hips and self._shuffles < _MOST_SHUFFLES:
            self._shuffles += 1
            upper = int(joints[FOOT[1], 2] > joints[FOOT[0], 2])
            self._play(now, [(seconds, for_side(pose, upper)) for seconds, pose in poses.UNCROSSING], GetUp._ready)
        elif self._clip:
            self._lie_as_the_clip(now)
        else:
            hands, knees = limb_ends(self._pads)
            motion = self._staged(
                now, (*hands, *knees), push_up(self._pads, self.approach.patient), _MOTOR_TICKS * self._tick
            )
            self._phase, self._next = Motors(self._model, motion.local, motion.interval), GetUp._rise
            self._kneeling = motion.local[-1, PELVIS]

    def _staged(self, now: Snapshot, down: tuple[int, ...], keys: list[KeyPose], interval: float) -> StagedMotion:
        joints, poser = now.positions[JOINTS], Poser(self._model, self._pads, self._ground)
        x, y, _ = joints[HEAD] - joints[list(SHIN)].mean(axis=0)
        local = local_rotations(now.rotations)
        return staged_motion(poser, joints[PELVIS], local, math.atan2(y, x), down, keys, interval)

    def _rise(self, now: Snapshot) -> None:
        if np.linalg.norm(logarithms(now.rotations[PELVIS].T @ self._kneeling)) > _SAGGING:
            self.trouble = Hindrance.PUSHING
            return
        down, interval = push_up(self._pads, False)[-1].down, knot_interval(self._model.body, self._tick)
        side, patient, squats, *_ = self.approach
        keys = by_a_squat(self._pads) if squats else by_one_knee(self._pads, side, patient)
        self._track(self._staged(now, down, keys, interval))

    def _lie_as_the_clip(self, now: Snapshot) -> None:
        assert self._clip
        (belly, left), wanted = lying(now.rotations), lying(self._clip.rotations[0])[0]
        if wanted < 0 and belly > _FACE_DOWN:
            self._turn_over(now)
        elif wanted >= 0 and belly < 0 and self._turns < _MOST_TURNS:
            self._turns += 1
            keys = zip(poses.ROLL_TIMES, (*poses.ROLL_BACK, poses.SUPINE), strict=True)
            self._play(now, [(each, for_side(pose, int(left < 0))) for each, pose in keys], GetUp._lie_as_the_clip)
        else:
            self._motion = grounded(self._model, labelled(self._model.body, self._clip, self._tick))
            self._play(now, [(_ASSUMING, logarithms(self._motion.local[0]))], GetUp._follow_the_clip)

    def _follow_the_clip(self, now: Snapshot) -> None:
        """By motors, for as long as the clip lies on its trunk, or if it is patient, on its hands."""
        motion, resting = self._motion, [*range(HEAD), *FOREARM * self.approach.patient]
        down = motion.down[:, np.isin(self._pads.segments, resting)].any(axis=1)
        last = int(np.flatnonzero(np.append(True, down[1:-2]))[-1])
        self._phase, self._motion = Motors(self._model, motion.local[: last + 3], motion.interval, last), motion[last:]
        self._next = GetUp._squat if self.approach.squats else GetUp._track_the_clip

    def _squat(self, now: Snapshot) -> None:
        """From wherever the clip has left it on its hands and feet."""
        points = self._pads.lowest(now.positions[JOINTS], now.rotations)
        down = np.flatnonzero(points[:, 2] < points[:, 2].min() + _DOWN * self._model.body.size).tolist()
        keys = by_a_squat(self._pads)[1:]
        self._track(self._staged(now, tuple(down), keys, self._motion.interval))

    def _track(self, motion: StagedMotion) -> None:
        self._phase = tracker_of(self._model, self._conditions, self._ground, self._pads, motion, self._tick, _GAINS)
        self._next = None

    def _track_the_clip(self, now: Snapshot) -> None:
        motion, poser = (
            laid_over(self._model.body, self._motion, now, self._ground),
            Poser(self._model, self._pads, self._ground),
        )
        self._track(motion.followed_by(straighten(poser, motion)))


Phase = Callable[[GetUp, Snapshot], None]
