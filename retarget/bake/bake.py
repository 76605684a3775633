"""Bake a take to a new action on the character's rig."""

from dataclasses import dataclass
from typing import Any

from ...physics.body.segments import COUNT
from ...physics.maths import Array
from ...physics.motion.take import Take
from ...runtime.background import aside, complete
from ...runtime.memory import return_freed
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.clock import key_frames, scene_fps
from ..blender.keys import draft, repeat, write_action_steps
from ..blender.lending import lend
from ..blender.provenance import Provenance, remember
from ..blender.stage import staged
from ..measure.reading import uncover
from .character import RiggedCharacter
from .fitting import fit_curves, release_constraints
from .playback import play
from .root_motion import carry, choose_carrier

FAITHFUL = 0.012  # legs: the most that is not worth a warning
LONG = 5000  # frames, from which the keys need the room that fitting them took


@dataclass(frozen=True)
class Baked:
    action: Any
    joints: dict[str, Array]  # for the bone at each simulated joint: (frames, 3) that joint in the scene
    error: float  # m, the furthest that the evaluated rig was seen from the simulation
    root_motion: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Fitted:
    """A bake whose action is written, but not yet on the rig."""

    character: RiggedCharacter
    joints: Array  # (frames, 14, 3) in the scene
    action: Any
    error: float
    root_motion: str
    warnings: tuple[str, ...]


def bake(character: RiggedCharacter, take: Take, name: str, root_motion: str = "AUTO", loop: bool = False) -> Baked:
    """The action is assigned to the rig, and starts at the scene's first frame."""
    return put_on(complete(fit(character, take, name, root_motion, loop)))


def fit(character: RiggedCharacter, take: Take, name: str, root_motion: str, loop: bool = False) -> Steps[Fitted]:
    """The part of a bake that can be refused or cancelled. Its action is all that it leaves in the file."""
    rig = character.rig
    playback = yield from aside(play, character, take, scene_fps(), loop)
    frames = key_frames(len(playback.phase))
    with staged(rig) as stage:
        uncover(stage)
        for path in character.overlays:
            stage.set(path, 0, False)
        mode, warnings = choose_carrier(character, root_motion)
        carrier = yield from carry(stage, character, playback.travel, frames, mode)
        curves, error = yield from fit_curves(stage, character, playback, frames, carrier, {})
        tolerance = FAITHFUL * character.body.leg
        if error > tolerance and (release := release_constraints(character)):
            freed, switches = release
            mode, _ = choose_carrier(freed, root_motion)
            carrier = yield from carry(stage, freed, playback.travel, frames, mode)
            direct, direct_error = yield from fit_curves(stage, freed, playback, frames, carrier, switches)
            if direct_error < error / 2:
                curves, error = direct, direct_error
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
    if len(frames) > LONG:
        del playback, carrier
        return_freed()
    action = yield from write_action_steps(f"{rig.name} {name}", rig, frames, curves, actions.setting_curves(rig))
    with draft(action):
        remember(action, Provenance(character.origin))
    if loop:
        repeat(rig, action)
    if actions.setting_curves(rig):  # their keys may lie outside the take
        action.use_frame_range, action.frame_start, action.frame_end = True, frames[0], frames[-1]
    return Fitted(character, joints, action, error, mode, tuple(warnings))


def put_on(fitted: Fitted) -> Baked:
    character, action = fitted.character, fitted.action
    rig, measured = character.rig, character.measured
    warnings = lend(rig, action)
    joints = {
        character.names[bone]: fitted.joints[:, segment]
        for segment, bone in enumerate(measured.anatomy.joints)
        if bone >= 0 and segment > 0
    }
    return Baked(action, joints, fitted.error, fitted.root_motion, (*fitted.warnings, *warnings))
