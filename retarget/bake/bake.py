"""Bake a take to a new action on the character's rig."""

from dataclasses import dataclass
from typing import Any

from ...physics.body.segments import COUNT
from ...physics.maths import Array
from ...physics.motion.take import Take
from ...runtime.aside import aside
from ...runtime.background import complete
from ...runtime.memory import return_freed
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.actions import Curves
from ..blender.clock import key_frames, scene_fps
from ..blender.keys import draft, numbered, repeat, write_action, write_action_steps
from ..blender.lending import give_back, lend
from ..blender.provenance import Origin, Provenance, active_action, remember
from ..blender.relays import relayed
from ..blender.stage import Stage, staged
from ..measure.reading import uncover
from .bypass import bypass, bypass_warning
from .character import RiggedCharacter
from .fitting import FittedKeys, fit_curves
from .playback import Playback, play
from .root_motion import carry, choose_carrier

FAITHFUL = 0.012  # legs: the most that is not worth a warning
MOST_LIMBS = 3  # that are bypassed by themselves: what holds more of them holds the trunk too
LONG = 5000  # frames, from which the keys need the room that fitting them took


@dataclass(frozen=True)
class Baked:
    action: Any
    joints: dict[str, Array]  # for the bone at each simulated joint: (frames, 3) that joint in the scene
    error: float  # m, the furthest that the evaluated rig was seen from the simulation
    root_motion: str
    warnings: tuple[str, ...]
    controls: list[tuple[Any, Any]]  # each object that is a control of the rig, with its new action


@dataclass(frozen=True)
class Fitted:
    """A bake whose action is written, but not yet on the rig."""

    character: RiggedCharacter
    joints: Array  # (frames, 14, 3) in the scene
    action: Any
    error: float
    root_motion: str
    warnings: tuple[str, ...]
    controls: dict[Any, Curves]  # for the objects that are controls of the rig
    loop: bool
    frames: Array  # of its keys


def bake(character: RiggedCharacter, take: Take, name: str, root_motion: str = "AUTO", loop: bool = False) -> Baked:
    """The action is assigned to the rig, and starts at the take's first frame."""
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
        keys, mode, warnings = yield from _fit_keys(stage, character, playback, frames, root_motion)
    curves, error = keys.curves, keys.error
    if error > FAITHFUL * character.body.leg:
        warnings.append(
            f"The baked rig is up to {error * 100:.1f} cm from the simulation, at {keys.worst}. Look for uneven scale "
            "on the armature or its bones, and for constraints that limit the body's bones or turn two together."
        )
    joints = playback.parts[:, :COUNT, :3, 3] / character.measured.scale
    if len(frames) > LONG:
        del playback
        return_freed()
    action = yield from write_action_steps(
        numbered(f"{rig.name} {name}"), rig, frames, curves, actions.setting_curves(rig)
    )
    with draft(action):
        remember(action, Provenance(character.remembered or character.origin))
    if loop:
        repeat(rig, action)
    if actions.setting_curves(rig):  # their keys may lie outside the take
        action.use_frame_range, action.frame_start, action.frame_end = True, frames[0], frames[-1]
    return Fitted(character, joints, action, error, mode, tuple(warnings), keys.objects, loop, frames)


def _fit_keys(
    stage: Stage, character: RiggedCharacter, playback: Playback, frames: Array, root_motion: str
) -> Steps[tuple[FittedKeys, str, list[str]]]:
    """The keys, what carries the travel, and any warnings."""

    def attempt(character: RiggedCharacter, switches: Curves) -> Steps[tuple[FittedKeys, str, list[str]]]:
        mode, warnings = choose_carrier(character, root_motion)
        carrier = yield from carry(stage, character, playback, frames, mode)
        return (yield from fit_curves(stage, character, playback, frames, carrier, switches)), mode, warnings

    best = yield from attempt(character, {})
    first = best[0]
    for freed in [{-1}] if -1 in first.failed or len(first.failed) > MOST_LIMBS else [first.failed, {-1}]:
        if best[0].failed and ((way := bypass(stage, character, freed)).switches or way.driven):
            keys, mode, warnings = yield from attempt(way.character, way.switches)
            keys.curves.update(relayed(keys.curves, way.driven))
            if keys.error < best[0].error / 2:
                best = keys, mode, [*warnings, bypass_warning(freed, first.error)]
    return best


def put_on(fitted: Fitted) -> Baked:
    character, action = fitted.character, fitted.action
    rig, measured = character.rig, character.measured
    warnings = lend(rig, action)
    controls = [(each, _key_control(each, curves, fitted)) for each, curves in fitted.controls.items()]
    warnings += [warning for each, baked in controls for warning in lend(each, baked)]
    if controls:
        listed = ", ".join(f"'{each.name}'" for each, _ in controls)
        warnings.append(f"These controls are objects, so the take gives each an action of its own: {listed}.")
    joints = {
        character.names[bone]: fitted.joints[:, segment]
        for segment, bone in enumerate(measured.anatomy.joints)
        if bone >= 0 and segment > 0
    }
    return Baked(action, joints, fitted.error, fitted.root_motion, (*fitted.warnings, *warnings), controls)


def _key_control(subject: Any, curves: Curves, fitted: Fitted) -> Any:
    """A new action for an object that is a control. It has the object's other curves too."""
    give_back(subject)
    own = active_action(subject)
    kept = [each for each in actions.curves_of(subject, own) if not each.data_path.startswith("delta_")] if own else []
    action = write_action(f"{subject.name} Surefoot", subject, fitted.frames, curves, kept)
    remember(action, Provenance(Origin(own), rig=fitted.character.rig))
    if fitted.loop:
        repeat(subject, action)
    return action
