"""Surefoot's public functions. They work in any mode, headless, and without the add-on being registered."""

# ruff: noqa: E402
import inspect

from . import installation

installation.require()  # before the imports that would fail with no advice

from .errors import CycleError, RigError, SettingError, SimulationError, SurefootError, TableError
from .installation import InstallError
from .mannequin import Proportions, WalkStyle, add_mannequin
from .physics.behaviours.jump.single_leg.leg import SingleLeg
from .physics.behaviours.jump.single_leg.motion import LegMotion
from .retarget.measure.walks import BUILT_IN_RUN, BUILT_IN_WALK
from .retarget.recognise.choices import bone_map, load_bone_map, save_bone_map, set_bones
from .runtime.aside import clear_cache
from .shots.beats import Play, Run, Turn, Wait, Walk
from .shots.conditions import Collider, Push
from .shots.guarding import public
from .shots.jump import jump, jump_reach, jump_steps
from .shots.leaps import Jump
from .shots.many import shot_many, shot_many_steps, walk_many, walk_many_steps
from .shots.preview import Preview, preview, preview_steps
from .shots.result import Result
from .shots.shot import shot, shot_steps
from .shots.single_leg import bake_leg, simulate_leg, single_leg
from .shots.snow_example import three_turns
from .shots.snowboard import RunResult, snowboard, snowboard_steps
from .shots.study import push_study, push_study_steps, study_report, study_statistics
from .shots.study_trial import bake_trial, bake_trial_steps
from .shots.track import find_contacts, find_contacts_steps, track, track_steps
from .shots.tune import Tuning, tune, tune_steps
from .shots.walk import walk, walk_steps
from .study.concluding import Study
from .study.preset import Preset, load_preset
from .takes.comparing import Comparison, compare_takes, simulated
from .takes.nla import take_to_nla
from .takes.record import Simulated
from .takes.reducing import Reduction, reduce_keys, reduce_keys_steps
from .takes.shelf import delete_take, drop_take, play_take, rename_take, takes

__all__ = [
    "BUILT_IN_RUN", "BUILT_IN_WALK", "Collider", "Push", "Result", "Proportions", "WalkStyle", "add_mannequin",
    "CycleError", "InstallError", "RigError", "SettingError", "SimulationError", "SurefootError", "TableError",
    "bone_map", "load_bone_map", "save_bone_map", "set_bones",
    "walk", "walk_steps", "walk_many", "walk_many_steps", "clear_cache",
    "shot", "shot_steps", "shot_many", "shot_many_steps", "Walk", "Run", "Play", "Turn", "Wait",
    "RunResult", "snowboard", "snowboard_steps", "three_turns",
    "track", "track_steps", "find_contacts", "find_contacts_steps",
    "Jump", "jump", "jump_reach", "jump_steps",
    "Preview", "preview", "preview_steps", "Simulated", "simulated", "Comparison", "compare_takes",
    "takes", "play_take", "drop_take", "rename_take", "delete_take", "take_to_nla",
    "Reduction", "reduce_keys", "reduce_keys_steps",
    "LegMotion", "SingleLeg", "bake_leg", "simulate_leg", "single_leg",
    "Study", "push_study", "push_study_steps", "bake_trial", "bake_trial_steps", "study_report", "study_statistics",
    "Preset", "Tuning", "load_preset", "tune", "tune_steps",
]  # fmt: skip

globals().update({name: public(each) for name in __all__ if inspect.isfunction(each := globals()[name])})
