"""The built-in walk: a style, and the whole body's poses over the cycle. It walks on the spot, facing +X."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..physics.body.segments import NAMES, OUTWARD
from ..physics.maths import Array, stable
from ..physics.motion.clips import Cycle
from ..retarget.blender.skeleton import Skeleton
from .figure import FINGERS, SIDES, BonePoses, Proportions, X, Y, Z, rest_pose, turn
from .legs import Legs

REFLECT = np.outer([1, -1, 1], [1, -1, 1])  # times a rotation matrix, element by element: its mirror image
FACE_MINUS_Y = np.array([[0.0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])  # as Blender's characters do


@dataclass(frozen=True)
class WalkStyle:
    """An adult's natural pace by default (Winter 2009). Angles are in radians; swings are amplitudes."""

    period: float = 1.12  # s
    stride: float = 1.66  # legs travelled in one period
    duty: float = 0.6  # the share of the period that a foot is down
    track: float = 0.8  # distance between the feet's lines, in hip widths
    clearance: float = 0.02  # of the swing foot, in legs
    sway: float = 0.022  # of the pelvis, sideways, in legs
    heel_strike: float = np.radians(19)  # toes up
    toe_out: float = np.radians(5)
    swing_knee: float = np.radians(64)
    crouch: float = 0.0  # added to the knee throughout
    pelvis_turn: float = np.radians(6)
    pelvis_list: float = np.radians(3)
    chest_turn: float = np.radians(4)
    lean: float = np.radians(3)  # of the trunk, forwards
    arm_swing: float = np.radians(17)
    arm_out: float = np.radians(8)
    elbow: float = np.radians(24)  # mean bend

    def speed(self, proportions: Proportions) -> float:
        """In m/s: how fast a stance foot moves backwards."""
        return self.stride * proportions.leg / self.period


_legs = lru_cache(maxsize=8)(Legs)


def walk_poses(proportions: Proportions, style: WalkStyle, phase: Array) -> BonePoses:
    """The poses at each phase. The left heel strikes at phase 0, and the right at 0.5."""
    legs = _legs(proportions, style)
    root, pelvis = legs.pelvis(phase)
    rotations = {"pelvis": pelvis, **_trunk(style, phase)}
    for side, suffix in enumerate(SIDES):
        own = phase + side / 2
        for name, rotation in (vars(legs.poses(own)) | _arm(style, own)).items():
            rotations[name + suffix] = rotation if OUTWARD[side] > 0 else rotation * REFLECT
    return BonePoses(root, rotations)


def walk_cycle(proportions: Proportions, style: WalkStyle, samples: int = 64) -> Cycle:
    """The walk as the simulated segments' motion, with the floor at Z = 0."""
    poses = walk_poses(proportions, style, np.arange(samples) / samples)
    names = {bone.role: name for name, bone in proportions.bones.items()} | {"head": "neck"}
    rotations = np.stack([poses.rotations[names[segment]] for segment in NAMES], axis=1)
    return Cycle(0.0, style.period, 0.0, None, poses.root, rotations)


def walk_skeleton(proportions: Proportions, style: WalkStyle, phase: Array) -> Skeleton:
    return skeleton_in(proportions, walk_poses(proportions, style, phase))


def skeleton_in(proportions: Proportions, motion: BonePoses) -> Skeleton:
    """What reading the mannequin's armature in these poses would give, with no Blender. It faces -Y."""
    bones = list(proportions.bones.values())
    names = tuple(proportions.bones)
    rest, poses = (
        FACE_MINUS_Y @ np.stack(list(each.matrices(proportions).values()), axis=1)
        for each in (rest_pose(proportions), motion)
    )
    parents = tuple(names.index(bone.parent) if bone.parent else -1 for bone in bones)
    lengths = np.array([np.linalg.norm(bone.tail - bone.head) for bone in bones])
    deforms = np.array(parents) >= 0
    return Skeleton(names, parents, rest[0], lengths, deforms, np.zeros(len(bones)), poses)


def wave(phase: Array, peak: float, beats: int = 1) -> Array:
    return stable.cos(2 * np.pi * beats * (phase - peak))


def _trunk(style: WalkStyle, phase: Array) -> dict[str, Array]:
    """The chest turns against the pelvis, and the head stays nearly level."""
    twist, hips = style.chest_turn * wave(phase, 0.03), -style.pelvis_turn * wave(phase, 0)
    tilt = -0.35 * style.pelvis_list * wave(phase, 0.2)
    nod = np.radians(0.8) * wave(phase, 0.08, 2)
    return {
        "abdomen": turn(Z, (twist + hips) / 2) @ turn(X, -tilt / 2) @ turn(Y, style.lean + nod / 2),
        "chest": turn(Z, twist) @ turn(X, tilt) @ turn(Y, style.lean * 0.7 + nod),
        "neck": turn(Z, twist * 0.4) @ turn(X, tilt / 2) @ turn(Y, style.lean * 2 + nod / 2),
        "head": turn(Z, twist * 0.2) @ turn(Y, np.radians(0.8) * wave(phase, 0.2, 2)),
    }


def _arm(style: WalkStyle, phase: Array) -> dict[str, Array]:
    """The left arm: furthest back as the left heel strikes, with each joint trailing the one above it."""
    chest = _trunk(style, phase)["chest"]
    back = style.arm_swing * (0.35 + wave(phase, 0.02))
    upper = turn(Z, style.chest_turn * wave(phase, 0.03)) @ turn(Y, back) @ turn(X, style.arm_out)
    upper = upper @ turn(Z, np.radians(-10))
    forearm = upper @ turn(Y, -np.clip(style.elbow - 0.65 * style.arm_swing * wave(phase, 0.07), 0, None))
    hand = forearm @ turn(Y, 0.25 * style.arm_swing * wave(phase, 0.16)) @ turn(X, np.radians(-4))
    rotations = {"shoulder": chest, "upper_arm": upper, "forearm": forearm, "hand": hand}
    for index, finger in enumerate(FINGERS):
        curl = np.radians(18 + 5 * index + 3 * wave(phase, 0.2))
        rotations |= {f"{finger}.01": hand @ turn(X, -curl), f"{finger}.02": hand @ turn(X, -2.4 * curl)}
    return rotations | {"thumb.01": hand, "thumb.02": hand @ turn(Y, np.radians(18))}
