"""Which bone of a rig plays which part of the body."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from ...errors import RigError

SIDES = ("l", "r")
TRUNK = ("pelvis", "abdomen", "chest", "neck", "head")
ARM = ("upper_arm", "forearm", "hand")
LEG = ("thigh", "shin", "foot", "toe")
ROLES = TRUNK + tuple(f"{part}_{side}" for limb in (ARM, LEG) for side in SIDES for part in limb)
REQUIRED = ("pelvis", "thigh_l", "thigh_r")


def label(role: str) -> str:
    """A role as the panel shows it: 'upper_arm_l' is 'Left Upper Arm'."""
    side = {"_l": "left ", "_r": "right "}.get(role[-2:], "")
    return (side + (role[:-2] if side else role)).replace("_", " ").title()


@dataclass(frozen=True)
class BoneMap:
    """The bones that the mesh follows, by role. Only the roles in REQUIRED are sure to be there."""

    bones: Mapping[str, str]


def check_choices(chosen: Mapping[str, str], names: Collection[str]) -> None:
    """Raise RigError unless `chosen` gives known roles to different bones among `names`. "" is no bone."""
    roles: dict[str, str] = {}
    for role, name in chosen.items():
        if role not in ROLES:
            raise RigError(f"'{role}' is not a role in the bone map. The roles are: {', '.join(ROLES)}.")
        where = f"under Surefoot > Bones > {label(role)}"
        if not isinstance(name, str):
            raise RigError(f"The {label(role).lower()} must be given as a bone's name, not as {name!r}.")
        if not name:
            if role in REQUIRED:
                raise RigError(f"A character cannot walk without its {label(role).lower()}. Pick a bone {where}.")
        elif name not in names:
            close = "".join(f" Is it now '{match}'?" for match in get_close_matches(name, list(names), n=1))
            raise RigError(
                f"The bone map gives '{name}' as the {label(role).lower()}, but the rig has no such bone.{close} "
                f"Pick another {where}, or set it to Automatic."
            )
        elif roles.setdefault(name, role) != role:
            raise RigError(
                f"The bone map gives '{name}' as both the {label(roles[name]).lower()} and the {label(role).lower()}. "
                f"Pick another {where}."
            )
