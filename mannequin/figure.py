"""The mannequin's proportions and bones.

Everything is in metres, in the zero pose of `physics.segments`: X forward, Y left, Z up, arms hanging, soles on Z = 0.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..physics.body.segments import OUTWARD
from ..physics.maths import Array

SIDES = (".L", ".R")
X, Y, Z = np.eye(3)
# Each finger's place across the palm and its length, as shares of the hand's length.
FINGERS = {"index": (0.165, 0.44), "middle": (0.055, 0.48), "ring": (-0.055, 0.45), "little": (-0.16, 0.36)}
PALM = 0.52  # of the hand's length
HEEL, BALL = 0.22, 0.52  # behind and ahead of the ankle, as shares of the foot's length
TOE_JOINT = 0.1  # of the ankle's height


def turn(axis: Array, angle: Array | float) -> Array:
    """Rotation matrices (..., 3, 3) by `angle` radians about one axis."""
    return Rotation.from_rotvec(np.multiply.outer(angle, axis)).as_matrix()


@dataclass(frozen=True)
class Proportions:
    """Lengths as shares of stature, after Drillis and Contini (1966), moved from skin landmarks to joint centres.

    If the six heights do not sum to one, every share is rescaled so that the figure still stands `stature` tall.
    """

    stature: float = 1.75  # m
    ankle: float = 0.042  # sole to ankle
    shin: float = 0.245
    thigh: float = 0.245
    trunk: float = 0.303  # hips to the base of the neck
    neck: float = 0.050
    head: float = 0.115  # top of the neck to the crown
    hip_width: float = 0.100  # between the joints
    shoulder_width: float = 0.212  # between the joints
    upper_arm: float = 0.168
    forearm: float = 0.146
    hand: float = 0.108
    foot: float = 0.152  # heel to toe tip
    foot_width: float = 0.055
    girth: float = 1.0  # a factor on the thickness of trunk and limbs
    arm_spread: float = np.radians(45)  # rad from hanging, in the rest pose

    @property
    def unit(self) -> float:
        """Metres for a share of one."""
        return self.stature / (self.ankle + self.shin + self.thigh + self.trunk + self.neck + self.head)

    @property
    def leg(self) -> float:
        """Hip to knee to ankle, in metres."""
        return (self.thigh + self.shin) * self.unit

    @property
    def sole(self) -> Array:
        """(3, 3): the heel, the ball and the toe tip, from the ankle, in metres."""
        return np.array([(x * self.foot, 0, -self.ankle) for x in (-HEEL, BALL, 1 - HEEL)]) * self.unit

    @property
    def toe_joint(self) -> Array:
        """From the ankle, in metres."""
        return np.array([BALL * self.foot, 0, (TOE_JOINT - 1) * self.ankle]) * self.unit

    @cached_property
    def bones(self) -> dict[str, "Bone"]:
        """By name, parents first."""
        bones = _spine(self)
        for side in range(2):
            bones += _arm(self, side, bones[4].head) + _leg(self, side, bones[1].head)
        return {bone.name: bone for bone in bones}


@dataclass(frozen=True)
class Bone:
    """One bone in the zero pose."""

    name: str
    parent: str | None
    head: Array
    tail: Array
    role: str | None = None  # its key in a bone map

    @property
    def axes(self) -> Array:
        """Bone to world, as Blender has it: Y along the bone, and X across the body wherever it can be."""
        along = (self.tail - self.head) / np.linalg.norm(self.tail - self.head)
        across = Y if abs(along @ Y) < 0.7 else X
        third = np.cross(across, along)
        third /= np.linalg.norm(third)
        return np.column_stack([np.cross(along, third), along, third])


@dataclass(frozen=True)
class BonePoses:
    """A series of poses. A bone with no entry in `rotations` turns with its parent."""

    root: Array  # (n, 3) the pelvis's head, midway between the hips
    rotations: Mapping[str, Array]  # (n, 3, 3) from the zero pose to the world

    def matrices(self, proportions: Proportions) -> dict[str, Array]:
        """Each bone's (n, 4, 4) bone-to-world matrices."""
        bones, count = proportions.bones, len(self.root)
        turned: dict[str | None, Array] = {None: np.tile(np.eye(3), (count, 1, 1))}
        matrices: dict[str, Array] = {}
        for name, bone in bones.items():
            turned[name] = self.rotations.get(name, turned[bone.parent])
            matrix = matrices[name] = np.tile(np.eye(4), (count, 1, 1))
            matrix[:, :3, :3] = turned[name] @ bone.axes
            if bone.role == "pelvis":
                matrix[:, :3, 3] = self.root
            elif bone.parent:
                offset = bone.head - bones[bone.parent].head
                matrix[:, :3, 3] = matrices[bone.parent][:, :3, 3] + turned[bone.parent] @ offset
        return matrices


def rest_pose(proportions: Proportions) -> BonePoses:
    """The pose that the mesh is bound in: the zero pose with the arms spread."""
    spread = np.array([proportions.arm_spread])
    arms = {"upper_arm" + suffix: turn(X, sign * spread) for suffix, sign in zip(SIDES, OUTWARD, strict=True)}
    return BonePoses(proportions.bones["pelvis"].head[None], arms)


def _chain(parent: str, points: list[Array], roles: list[str], side: int | None = None) -> list[Bone]:
    bones = []
    for role, head, tail in zip(roles, points[:-1], points[1:], strict=True):
        name, key = (role, role) if side is None else (role + SIDES[side], role + ("_l", "_r")[side])
        bones.append(Bone(name, parent, head, tail, key))
        parent = name
    return bones


def _spine(p: Proportions) -> list[Bone]:
    hips = p.ankle + p.shin + p.thigh
    heights = hips + np.cumsum([0, 0.22 * p.trunk, 0.3 * p.trunk, 0.48 * p.trunk, p.neck, p.head])
    points = [height * p.unit * Z for height in heights]
    root = Bone("root", None, np.zeros(3), -0.15 * p.unit * X)
    return [root, *_chain("root", points, ["pelvis", "abdomen", "chest", "neck", "head"])]


def _arm(p: Proportions, side: int, neck: Array) -> list[Bone]:
    suffix, out, hand = SIDES[side], OUTWARD[side] * Y, p.hand * p.unit
    shoulder = neck + (p.shoulder_width / 2 * out - 0.1 * p.trunk * Z) * p.unit
    points = [shoulder - drop * p.unit * Z for drop in np.cumsum([0, p.upper_arm, p.forearm, PALM * p.hand])]
    collar = Bone("shoulder" + suffix, "chest", neck + (0.015 * out - 0.08 * p.trunk * Z) * p.unit, shoulder)
    bones = [collar, *_chain(collar.name, points, ["upper_arm", "forearm", "hand"], side)]
    digits = {"thumb": (points[2] + hand * (0.13 * X - 0.03 * out - 0.15 * Z), hand * (0.2 * X - 0.1 * out - 0.42 * Z))}
    digits |= {name: (points[3] + place * hand * X, -length * hand * Z) for name, (place, length) in FINGERS.items()}
    for name, (base, reach) in digits.items():
        first = Bone(f"{name}.01{suffix}", "hand" + suffix, base, base + reach / 2)
        bones += [first, Bone(f"{name}.02{suffix}", first.name, first.tail, base + reach)]
    return bones


def _leg(p: Proportions, side: int, pelvis: Array) -> list[Bone]:
    hip = pelvis + OUTWARD[side] * p.hip_width / 2 * p.unit * Y
    ankle = hip - p.leg * Z
    toe = ankle + p.toe_joint
    points = [hip, hip - p.thigh * p.unit * Z, ankle, toe, toe + p.sole[2] - p.sole[1]]
    return _chain("pelvis", points, ["thigh", "shin", "foot", "toe"], side)
