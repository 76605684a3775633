"""Bake a take to a new action on the character's rig."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..physics.motion import Take
from ..physics.segments import COUNT, Array
from . import actions
from .character import Character
from .fitting import fit_curves, release_constraints
from .keys import Curves, repeat, write_action
from .playback import play
from .provenance import Provenance, recall, remember
from .reading import scene_fps, uncover
from .root_motion import carry, choose_carrier
from .stage import PLAIN_PLAYBACK, staged

FAITHFUL = 0.012  # legs: the most that is not worth a warning


@dataclass(frozen=True)
class Baked:
    action: Any
    joints: dict[str, Array]  # for the bone at each simulated joint: (frames, 3) that joint in the scene
    error: float  # m, the furthest that the evaluated rig was seen from the simulation
    root_motion: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Fitted:
    """A bake that has yet to be written."""

    character: Character
    joints: Array  # (frames, 14, 3) in the scene
    frames: Array
    curves: Curves
    error: float
    root_motion: str
    loop: bool
    warnings: tuple[str, ...]


def bake(character: Character, take: Take, name: str, root_motion: str = "AUTO", loop: bool = False) -> Baked:
    """The action is assigned to the rig, and starts at the scene's first frame."""
    return write(fit(character, take, root_motion, loop), name)


def fit(character: Character, take: Take, root_motion: str, loop: bool) -> Fitted:
    """The part of a bake that can be refused. It leaves the scene as found."""
    rig = character.rig
    playback = play(character, take, scene_fps(), loop)
    frames = bpy.context.scene.frame_start + np.arange(len(playback.phase), dtype=float)
    with staged(rig) as stage:
        uncover(stage)
        mode, warnings = choose_carrier(character, root_motion)
        carrier = carry(stage, character, playback.travel, frames, mode)
        curves, error = fit_curves(stage, character, playback, frames, carrier, {})
        tolerance = FAITHFUL * character.body.leg
        if error > tolerance and (release := release_constraints(stage, character)):
            freed, switches = release
            mode, _ = choose_carrier(freed, root_motion)
            carrier = carry(stage, freed, playback.travel, frames, mode)
            direct, direct_error = fit_curves(stage, freed, playback, frames, carrier, switches)
            if direct_error < error / 2:
                curves, error = direct, direct_error
                character = replace(character, found={**character.found, **dict.fromkeys(switches, 1.0)})
                warnings.append(
                    "The rig's controls cannot give the simulated pose, so the action keys the body's own bones and "
                    "switches their constraints off. Switch them on again to play an action made for the controls."
                )
    if error > tolerance:
        warnings.append(
            f"The baked rig is up to {error * 100:.1f} cm from the simulation. Look for uneven scale on the armature "
            "or its bones, and for drivers on the body's bones."
        )
    joints = playback.parts[:, :COUNT, :3, 3] / character.measured.scale
    return Fitted(character, joints, frames, curves, error, mode, loop, tuple(warnings))


def write(fitted: Fitted, name: str) -> Baked:
    character, frames, curves = fitted.character, fitted.frames, fitted.curves
    rig, measured = character.rig, character.measured
    action = write_action(f"{rig.name} {name}", rig, frames, curves, actions.setting_curves(rig))
    if fitted.loop:
        repeat(rig, action)
    if actions.setting_curves(rig):  # their keys may lie outside the take
        action.use_frame_range, action.frame_start, action.frame_end = True, frames[0], frames[-1]
    covered = {address: character.found[address] for address in curves if address in character.found}
    warnings = install(rig, action)
    remember(action, Provenance(character.origin, covered))
    joints = {
        character.names[bone]: fitted.joints[:, segment]
        for segment, bone in enumerate(measured.anatomy.joints)
        if bone >= 0 and segment > 0
    }
    return Baked(action, joints, fitted.error, fitted.root_motion, (*fitted.warnings, *warnings))


def install(rig: Any, action: Any) -> list[str]:
    """Make the action the one that the scene plays."""
    warnings = []
    data = rig.animation_data or rig.animation_data_create()
    data.use_tweak_mode = False
    if data.action and data.action.users == 1 and not data.action.library and not recall(data.action):
        data.action.use_fake_user = True  # or saving would discard it once the bake is deleted
    for track in data.nla_tracks:
        if track.is_solo:
            track.is_solo = False
            warnings.append(f"The NLA track '{track.name}' is no longer solo, as that would hide the bake.")
    for name, value in PLAIN_PLAYBACK.items():
        if getattr(data, name) != value:
            setattr(data, name, value)
            warnings.append(
                f"The {name.replace('_', ' ')} of '{rig.name}' was set to {value}, so the bake plays in full."
            )
    if rig.type == "ARMATURE" and rig.data.pose_position == "REST":
        warnings.append("The armature shows its Rest Position. Switch it to Pose Position to see the bake.")
    actions.assign(rig, action)
    bpy.context.view_layer.update()
    return warnings
