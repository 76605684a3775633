"""Which bones belong to which simulated segment."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...physics.body.segments import ABDOMEN, CHEST, FOOT, FOREARM, HEAD, NAMES, UPPER_ARM
from ...physics.maths import Array
from ..blender.skeleton import Skeleton

SIDES = ("_l", "_r")


@dataclass(frozen=True)
class Anatomy:
    """Indices into a skeleton's bones; -1 where the rig has none."""

    parents: tuple[int, ...]
    joints: tuple[int, ...]  # for each segment, the bone whose head is its joint
    skull: int  # the bone that turns the head segment, which starts at the neck
    hands: tuple[int, ...]
    toes: tuple[int, ...]

    @classmethod
    def of(cls, skeleton: Skeleton, roles: Mapping[str, str]) -> "Anatomy":
        bones = {role: skeleton.names.index(name) for role, name in roles.items()}
        joints = [bones.get(name, -1) for name in NAMES]
        skull = bones.get("head", bones.get("neck", -1))
        joints[HEAD] = bones.get("neck", skull)
        if joints[CHEST] < 0:
            joints[CHEST], joints[ABDOMEN] = joints[ABDOMEN], -1
        for upper, lower in zip(UPPER_ARM, FOREARM, strict=True):
            if joints[upper] < 0:
                joints[lower] = -1
        hands, toes = (tuple(bones.get(role + side, -1) for side in SIDES) for role in ("hand", "toe"))
        return cls(skeleton.parents, tuple(joints), skull, hands, toes)

    def of_first(self, count: int) -> "Anatomy":
        """Without the stand-ins that follow the rig's own bones."""
        joints = tuple(bone if bone < count else -1 for bone in self.joints)
        return replace(self, parents=self.parents[:count], joints=joints)

    def ancestors(self, bone: int) -> list[int]:
        """Nearest first."""
        chain = []
        while (bone := self.parents[bone]) >= 0:
            chain.append(bone)
        return chain

    def below(self, bone: int) -> Array:
        """(bones,) bool: the bone and its descendants."""
        mask = np.zeros(len(self.parents), bool)
        for child, parent in enumerate(self.parents):
            mask[child] = child == bone or (parent >= 0 and mask[parent])
        return mask

    @property
    def mapped(self) -> list[int]:
        """Every bone that has a role."""
        return sorted({*self.joints, self.skull, *self.hands, *self.toes} - {-1})

    @property
    def segments(self) -> Array:
        """(bones,) the segment that each bone hangs from, or -1."""
        own = {bone: segment for segment, bone in enumerate(self.joints)} | {self.skull: HEAD}
        own |= dict(zip(self.hands + self.toes, FOREARM + FOOT, strict=True))
        segments = np.full(len(self.parents), -1)
        for bone, parent in enumerate(self.parents):
            segments[bone] = own.get(bone, segments[parent] if parent >= 0 else -1)
        return segments

    @property
    def simulated(self) -> Array:
        """(bones,) bool: the bones at simulated joints and between them. The others keep the cycle's motion."""
        mask = np.zeros(len(self.parents), bool)
        for bone in (*self.joints, self.skull):
            if bone >= 0:
                mask[[bone, *self.ancestors(bone)]] = True
        return mask & (self.segments >= 0)
