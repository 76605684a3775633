"""Riders who take poses: the animator's keys, with or without help, and a stance with only the legs for balance."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...body.body import Body
from ...body.joints import local_rotations
from ...body.segments import CHEST, FOOT, PELVIS, SHIN, THIGH
from ...control.dynamics import CENTRE, Snapshot
from ...control.tasks import Posture
from ...maths import Array, stable
from ...maths.rotations import about, apply
from ...motion.clips import Clip
from .estimator import RiderState
from .pendulum import FLAT
from .rider import LEGS, BoardTasks, Rider
from .stance import HIP_BOW
from .steering import Controls

_STEP = 40.0  # K: rad/s of the legs for each rad² of balance angle and each m/s
_FASTEST_STEP = 1.2  # rad/s
_FURTHEST_STEP = 0.3  # rad
_ANKLE_LEAN = 0.08  # rad that the ankles flex towards a target
_BEARING = 0.3  # rad from the nose at which they do most of that
_OWN_SHARE = 0.93  # of the height of the rider's centre of mass, that it has with the board
_SWAYING = 0.1  # s
_AHEAD = 0.5  # s ahead at which a keyed crouch is read, since the legs follow it smoothly


@dataclass(frozen=True)
class Keys:
    """Keyed poses, evenly sampled, as seen from a board that lies level along the line between the ankles."""

    interval: float  # s
    joints: Array  # (n, 14, 3, 3) with the pelvis's in the frame of the lean
    centres: Array  # (n, 3) m from the middle of the soles to the centre of mass

    @classmethod
    def of(cls, body: Body, clip: Clip, goofy: bool) -> "Keys":
        places = body.joints(clip.root, clip.rotations)
        apart = (places[:, FOOT[0]] - places[:, FOOT[1]]) * (-1 if goofy else 1)
        level = about(2, -stable.arctan2(apart[:, 1], apart[:, 0]))
        middles = np.array([((sole.heel + sole.tip) / 2, sole.middle, -sole.depth) for sole in body.soles])
        soles = (places[:, FOOT] + apply(clip.rotations[:, FOOT], middles)).mean(axis=1)
        centres = apply(level, body.masses @ (places + apply(clip.rotations, body.centres)) / body.mass - soles)
        joints = local_rotations(clip.rotations)
        joints[:, PELVIS] = about(0, stable.arctan2(centres[:, 1], centres[:, 2])) @ level @ joints[:, PELVIS]
        return cls(clip.interval, joints, centres)

    @property
    def seconds(self) -> float:
        return self.interval * (len(self.joints) - 1)

    def at(self, time: float) -> tuple[Array, Array]:
        """Joint rotations and the centre of mass. The last pose is held."""
        place = min(time / self.interval, len(self.joints) - 1)
        first, second, share = math.floor(place), math.ceil(place), place % 1
        joints, centre = (each[first] + share * (each[second] - each[first]) for each in (self.joints, self.centres))
        return joints, centre

    def leans(self, times: Array) -> Array:
        """rad to the left."""
        leans = stable.arctan2(self.centres[:, 1], self.centres[:, 2])
        return np.interp(times / self.interval, np.arange(len(leans)), leans)


class HelpedRider(Rider):
    """Takes the keyed lean, crouch and upper body, and leaves the edge to the balance mechanism."""

    def __init__(self, *parts: Any, keys: Keys) -> None:
        super().__init__(*parts)
        self.keys = keys

    def _pose(self, now: Snapshot, state: RiderState, command: Controls, time: float, tick: float) -> Array:
        own, joints = super()._pose(now, state, command, time, tick), self.keys.at(time)[0]
        joints[LEGS] = own[LEGS]
        # The twist that balance needs is added to the keyed one.
        joints[: CHEST + 1] = about(2, command.values[2] * self._stance.twists) @ joints[: CHEST + 1]
        return joints

    def _raised(self, time: float) -> float:
        stance, (_, y, z) = self._stance, self.keys.at(time + _AHEAD * self._pace)[1].tolist()
        reach = min(max(math.hypot(y, z) * _OWN_SHARE, stance.lowest), stance.crouched + stance.rise)
        lean = min(math.atan2(abs(y), z), self.steering.build.leans[1])
        usual: float = self.steering.build.height_at(lean) * self._scale / math.cos(lean)
        return reach - usual


class PosedRider(Rider):
    """Holds every joint to a pose, and goes wherever the snow takes the board.

    With `legs`, it balances by the legs alone: when the body and the board go different ways, the hips and knees bend
    or straighten in steps of K·angle²·speed, twice that at the knees, and the ankles do the opposite. Unless it is
    keyed, it then also tips the board towards its target with the ankles.
    """

    def __init__(self, *parts: Any, keys: Keys | None, legs: bool) -> None:
        super().__init__(*parts)
        self.keys, self.legs, self._step = keys, legs, 0.0
        self._leg_weight = self._gains.posed_weight
        self._legs = local_rotations(self._stance.solve(self._stance.erect)[1])[LEGS]

    def tasks(self, now: Snapshot, time: float, tick: float) -> BoardTasks:
        state, sensed, footing = self._sense(now)
        self.steering.watch(sensed, footing)
        if self.keys:
            joints = self.keys.at(time)[0]
        else:
            bow = self._manner.bowing.follow(self._bow, tick)
            erect = self._stance.erect
            joints = self._stance.joints(
                replace(erect, bow=erect.bow + bow, look=self._manner.glance(now, self.target, tick))
            )
            joints[LEGS] = self._legs
            # The pelvis has no joint of its own, so its share of a bow is made at the hips.
            joints[list(THIGH)] = about(1, -HIP_BOW * bow) @ joints[list(THIGH)]
        if self.legs:
            self._bend(joints, now, tick)
        # A stiff body bears on a flat board where its weight is about to be.
        weight = state.offset[1] + _SWAYING * self._pace * state.rate[1]
        bearing = self._senses.bearing(FLAT * weight / (self._piste.board.width / 2), tick)
        return self._assemble([], Posture(joints, self._spins(joints, tick)), bearing)

    def _bend(self, joints: Array, now: Snapshot, tick: float) -> None:
        lie, toes = self._piste.lie, self._piste.board.toes
        velocities = np.array([lie.velocity, now.velocities[CENTRE]]).dot(lie.frame) / self._pace
        board, rider = velocities[:, :2].dot((1, 1j)).tolist()
        angle = toes * cmath.phase((rider + 1) / (board + 1))
        rate = math.copysign(min(_STEP * angle**2 * abs(board), _FASTEST_STEP), angle)
        self._step = max(min(self._step + rate * tick / self._pace, _FURTHEST_STEP), -_FURTHEST_STEP)
        asked = 0.0 if self.keys else _ANKLE_LEAN * toes * math.tanh(self._manner.look / _BEARING)
        for segments, turn in ((THIGH, -self._step), (SHIN, 2 * self._step), (FOOT, self._step - asked)):
            joints[list(segments)] = joints[list(segments)] @ about(1, turn)
