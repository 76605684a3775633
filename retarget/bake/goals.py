"""What a bake must achieve, and how far an evaluated rig is from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.body.segments import FOOT, FOREARM, HEAD, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array, stable
from ...physics.maths.transforms import split, to_quaternions, transpose, unit, unrotate
from .character import RiggedCharacter
from .evaluating import Poses

# The legs at which a bone's error of rotation is counted as a distance.
LEVER = 0.2  # for the head and the feet, beyond which no joint lies
TIP_LEVER = 0.1  # for hands and toes


@dataclass(frozen=True)
class BoneGoal:
    """The place of a bone's head or, with a lever, its rotation."""

    bone: int
    lever: float  # scene units
    limb: int  # whose controls can reach it, as in a `Seat`
    simulated: bool  # else it is only the cycle's own motion, and is no part of the bake's error

    def gap(self, seen: Array, wanted: Array) -> Array:
        """(rows, 3) from one pose to the other, in the axes of the first."""
        rotations = split(seen)[0]
        if not self.lever:
            return unrotate(rotations, wanted[:, :3, 3] - seen[:, :3, 3])
        turns = to_quaternions(transpose(rotations) @ split(wanted)[0])
        turns *= np.where(turns[:, :1] < 0, -1.0, 1.0)
        angles = 2 * stable.arctan2(np.linalg.norm(turns[:, 1:], axis=1), turns[:, 0])
        return unit(turns[:, 1:]) * (angles * self.lever)[:, None]


def goals_of(character: RiggedCharacter) -> list[BoneGoal]:
    anatomy, body = character.measured.anatomy, character.binding.body
    joints, leg = anatomy.joints, character.body.leg / character.measured.scale
    roots = {joints[segment] for segment in (*UPPER_ARM, *THIGH, HEAD)}
    goals = [BoneGoal(bone, 0.0, -1 if bone in roots else body[bone].limb, True) for bone in anatomy.mapped]

    def last(*bones: int) -> int:
        return next((bone for bone in reversed(bones) if bone >= 0), -1)

    ends = {anatomy.skull, *(last(*(joints[each[side]] for each in (THIGH, SHIN, FOOT))) for side in (0, 1))}
    tips = {last(joints[UPPER_ARM[side]], joints[FOREARM[side]], anatomy.hands[side]) for side in (0, 1)}
    for bones, lever in ((ends, LEVER), ({*tips, *anatomy.toes}, TIP_LEVER)):
        goals += [BoneGoal(bone, lever * leg, body[bone].limb, bones is ends) for bone in sorted(bones - {-1})]
    return goals


def misses(goals: Sequence[BoneGoal], seen: Poses, wanted: Poses) -> Array:
    """(goals,) the furthest that each is missed, in scene units."""
    return np.array([np.linalg.norm(each.gap(seen[each.bone], wanted[each.bone]), axis=1).max() for each in goals])
