"""Surefoot's public functions. They work in any mode, headless, and without the add-on being registered."""

from .errors import CycleError, RigError, SettingError, SimulationError, SurefootError
from .physics.single_leg.leg import SingleLeg
from .physics.single_leg.motion import LegMotion
from .retarget.bone_choices import bone_map, load_bone_map, save_bone_map, set_bones
from .retarget.walks import BUILT_IN_WALK
from .shots.conditions import Collider, Push
from .shots.jump import jump, jump_reach, jump_steps
from .shots.leaps import Jump
from .shots.result import Result
from .shots.single_leg import bake_leg, simulate_leg, single_leg
from .shots.walk import walk, walk_steps

__all__ = [
    "BUILT_IN_WALK", "Collider", "Push", "Result",
    "CycleError", "RigError", "SettingError", "SimulationError", "SurefootError",
    "bone_map", "load_bone_map", "save_bone_map", "set_bones",
    "walk", "walk_steps",
    "Jump", "jump", "jump_reach", "jump_steps",
    "LegMotion", "SingleLeg", "bake_leg", "simulate_leg", "single_leg",
]  # fmt: skip
