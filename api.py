"""Surefoot's public functions. They work in any mode, headless, and without the add-on being registered."""

from .errors import CycleError, RigError, SettingError, SimulationError, SurefootError
from .retarget.bone_choices import bone_map, load_bone_map, save_bone_map, set_bones
from .retarget.walks import BUILT_IN_WALK
from .shots.conditions import Collider, Push
from .shots.result import Result
from .shots.walk import walk, walk_steps

__all__ = [
    "BUILT_IN_WALK", "Collider", "Push", "Result",
    "CycleError", "RigError", "SettingError", "SimulationError", "SurefootError",
    "bone_map", "load_bone_map", "save_bone_map", "set_bones",
    "walk", "walk_steps",
]  # fmt: skip
