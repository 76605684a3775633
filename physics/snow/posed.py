"""Riders who take poses: the animator's keys, with or without help, and a stance with only the legs for balance."""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..body import Body
from ..control.dynamics import Snapshot
from ..joints import local_rotations
from ..motion import Clip
from ..rotations import about, apply
from ..segments import CHEST, COUNT, FOOT, PELVIS, SHIN, THIGH, Array
from .rider import LEGS, Poise, Rider
from .solver import BoardTasks
from .stance import HIP_BOW, KNEES
from .steering import Command, Sense, Steering

_STEP = 40.0  # K: rad/s of the legs for each rad² of balance angle and each m/s
_FASTEST_STEP = 1.2  # rad/s
_FURTHEST_STEP = 0.3  # rad
_TALLEST = 1.05  # times the rider's own height: straighter legs would have no reach left for a turn
_ANKLE_LEAN = 0.15  # rad that the ankles flex for each m of lean that the line asks for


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
        level = about(2, -np.arctan2(apart[:, 1], apart[:, 0]))
        middles = np.array([((sole.heel + sole.tip) / 2, sole.middle, -sole.depth) for sole in body.soles])
        soles = (places[:, FOOT] + apply(clip.rotations[:, FOOT], middles)).mean(axis=1)
        centres = apply(level, body.masses @ (places + apply(clip.rotations, body.centres)) / body.mass - soles)
        joints = local_rotations(clip.rotations)
        joints[:, PELVIS] = about(0, np.arctan2(centres[:, 1], centres[:, 2])) @ level @ joints[:, PELVIS]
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


class Leaning(Steering):
    """Turns as hard as a given lean calls for, wherever that leads."""

    lean = 0.0

    def _wanted(self, sense: Sense, earnest: float) -> float:
        beyond = self.lean - self._edge * math.tanh(self.lean / self._edge)
        return self._feasible(sense, sense.pressure * beyond / sense.height + sense.gravity.imag) - sense.gravity.imag

    def _pace(self, speed: float, pressure: float, tick: float) -> None:
        self._skid, self._peak = self._technique.least_skid, self._technique.hardest_turn


class HelpedRider(Rider):
    """Takes the keyed lean, crouch and upper body, and leaves the edge to the balance mechanism."""

    def __init__(self, *parts: Any, keys: Keys) -> None:
        super().__init__(*parts)
        self.keys = keys

    def tasks(self, now: Snapshot, time: float, tick: float, alert: bool) -> BoardTasks:
        assert isinstance(self.steering, Leaning)
        self._keyed, self._centre = self.keys.at(time)
        self.steering.lean = self._centre.item(1) / self._size
        return super().tasks(now, time, tick, alert)

    def _pose(self, now: Snapshot, poise: Poise, command: Command, tick: float) -> tuple[Array, float]:
        own, height = super()._pose(now, poise, command, tick)
        joints = self._keyed.copy()
        joints[LEGS] = own[LEGS]
        # The twist that balance needs is added to the keyed one.
        joints[1 : CHEST + 1] = about(2, self._eased[2] / 2) @ joints[1 : CHEST + 1]
        keyed = math.sqrt(self._stiffness * self._centre[1] ** 2 + self._centre[2] ** 2)
        return joints, min(max(keyed, self._stance.height(KNEES[-1])), height * _TALLEST)


class PosedRider(Rider):
    """Holds every joint to a pose, and goes wherever the snow takes the board.

    With `legs`, it balances by the legs alone: when the body and the board go different ways, the hips and knees bend
    or straighten in steps of K·angle²·speed, twice that at the knees, and the ankles do the opposite.
    """

    def __init__(self, *parts: Any, keys: Keys | None, legs: bool) -> None:
        super().__init__(*parts)
        self.keys, self.legs, self._step = keys, legs, 0.0

    def tasks(self, now: Snapshot, time: float, tick: float, alert: bool) -> BoardTasks:
        linkage = self._piste.linkage(now)
        poise = self._poise(now, linkage)
        self.sense = self._sense(now, poise)
        self.command = command = self.steering.command(self.sense, tick / self._pace)
        if self.keys:
            joints = self.keys.at(time)[0]
        else:
            self._ease(np.array([self._form.standing_knees, self._bow, command.twist * self.legs, 0, 0]), tick)
            joints = self._stance.joints(self._carriage())
            # The pelvis has no joint of its own, so its share of a bow is made at the hips.
            joints[list(THIGH)] = about(1, -HIP_BOW * self._eased[1]) @ joints[list(THIGH)]
        if self.legs:
            self._bend(joints, command, tick)
        posture = np.full(COUNT, self._form.trunk_weight)
        posture[LEGS], posture[PELVIS] = self._form.posed_weight, self._posture[PELVIS]
        return self._assemble(linkage, [], joints, posture, None, tick)

    def _bend(self, joints: Array, command: Command, tick: float) -> None:
        lie, toes = self._piste.lie, self._piste.board.toes
        board = complex(*(lie.velocity @ lie.frame)[:2].tolist()) / self._pace
        angle = toes * cmath.phase((self.sense.velocity + 1) / (board + 1))
        rate = math.copysign(min(_STEP * angle**2 * abs(board), _FASTEST_STEP), angle)
        self._step = max(min(self._step + rate * tick / self._pace, _FURTHEST_STEP), -_FURTHEST_STEP)
        asked = 0.0 if self.keys else _ANKLE_LEAN * toes * command.lean
        for segments, turn in ((THIGH, -self._step), (SHIN, 2 * self._step), (FOOT, self._step - asked)):
            joints[list(segments)] = joints[list(segments)] @ about(1, turn)
