"""Which bone of a rig plays which part of the body."""

from collections.abc import Mapping
from dataclasses import dataclass

SIDES = ("l", "r")
TRUNK = ("pelvis", "abdomen", "chest", "neck", "head")
ARM = ("upper_arm", "forearm", "hand")
LEG = ("thigh", "shin", "foot", "toe")
ROLES = TRUNK + tuple(f"{part}_{side}" for limb in (ARM, LEG) for side in SIDES for part in limb)
REQUIRED = ("pelvis", *(f"{part}_{side}" for side in SIDES for part in LEG[:3]))


def label(role: str) -> str:
    """A role as the panel shows it: 'upper_arm_l' is 'Left Upper Arm'."""
    side = {"_l": "left ", "_r": "right "}.get(role[-2:], "")
    return (side + (role[:-2] if side else role)).replace("_", " ").title()


@dataclass(frozen=True)
class BoneMap:
    """The bones that the mesh follows, by role. Only the roles in REQUIRED are sure to be there."""

    bones: Mapping[str, str]
