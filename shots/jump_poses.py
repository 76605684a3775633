"""The user's own poses for a jump's states: single frames of actions, or a whole jump clip."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import CycleError, SettingError
from ..physics.behaviours.jump.clip import jump_poses
from ..physics.behaviours.jump.graph import STANDING_JUMP, Graph, with_poses
from ..physics.body.segments import COUNT, HEAD, PARENTS, PELVIS
from ..physics.maths import Array
from ..physics.maths.transforms import invert, split
from ..physics.motion.clips import Clip
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.blender import actions
from ..retarget.blender.clock import action_fps
from ..retarget.blender.provenance import Origin, active_action
from ..retarget.blender.sample import sample_frames
from ..retarget.blender.stage import staged
from ..retarget.measure.reading import sample_times, uncover
from ..runtime.aside import aside
from ..runtime.progress import Steps


def read_graph(character: RiggedCharacter, poses: Any, clip: Any, source: Any) -> Steps[Graph]:
    """The keywords of these names. `poses` are the character's own; `clip` is the source's, if there is one."""
    found: dict[str, Array] = {}
    clip, performer = check.action("clip", clip), character
    if source is not None and source is not character.rig:
        check.require_armature(source, "source")
        clip, performer = clip or active_action(source), (yield from read_character_steps(source, Origin()))
        if clip is None:
            raise CycleError(f"'{source.name}' has no action to take a jump from. Pick one under Jump Style > Clip.")
    if clip is not None:
        frames = _frames(performer, clip)
        try:
            found = yield from aside(jump_poses, performer.body, (yield from played(performer, clip, frames)))
        except CycleError as error:
            raise CycleError(f"Cannot take poses from '{clip.name}'. {error} Pick another clip.") from error
    if poses is not None and not isinstance(poses, Mapping):
        raise SettingError(
            f"poses must map states to actions, such as {{'dip': (action, 12)}}, not {check.shown(poses)}."
        )
    for state, given in (poses or {}).items():
        action, frame = given if isinstance(given, tuple | list) and len(given) == 2 else (given, None)
        action = check.action(f"The pose for '{state}'", action)
        if action is None:
            raise SettingError(f"The pose for '{state}' has no action. Give one, or leave the state out.")
        require_bones(character, action)
        frame = check.optional(f"The frame of the pose for '{state}'", frame, -1e6, 1e6)
        frames = np.array([action.frame_range[0] if frame is None else frame])
        found[state] = (yield from played(character, action, frames)).rotations[0]
    return with_poses(STANDING_JUMP, found)


def require_bones(character: RiggedCharacter, action: Any) -> None:
    rig = character.rig
    if not actions.count_bone_curves(rig, actions.curves_of(rig, action)):
        raise CycleError(
            f"The action '{action.name}' animates no bone of '{rig.name}'. Pick one that does, or for a clip, "
            "pick the armature that it was made for under Jump Style > Source."
        )


def _frames(character: RiggedCharacter, action: Any) -> Array:
    require_bones(character, action)
    first, last = action.frame_range
    if last <= first:
        raise CycleError(f"The clip '{action.name}' holds a single pose. Give it as one state's pose instead.")
    return sample_times(character.rig, action, None)[0]


def played(character: RiggedCharacter, action: Any, frames: Array) -> Steps[Clip]:
    measured = character.measured
    with staged(character.rig) as stage:
        uncover(stage)
        stage.play(action)
        poses = measured.from_scene @ (yield from sample_frames(stage, frames, character.names)).poses
    if not np.isfinite(poses).all():
        raise CycleError(f"Some bones have no valid position in '{action.name}'. Check its keys.")
    segments = np.empty((len(frames), COUNT, 4, 4))
    for segment, bone in enumerate(measured.anatomy.joints):
        bone = measured.anatomy.skull if segment == HEAD else bone
        own = poses[:, bone] @ invert(measured.seat(bone, segment))
        segments[:, segment] = own if bone >= 0 else segments[:, PARENTS[segment]]
    rotations = split(segments.reshape(-1, 4, 4))[0].reshape(-1, COUNT, 3, 3)
    return Clip(float(np.ptp(frames)) / max(len(frames) - 1, 1) / action_fps(), segments[:, PELVIS, :3, 3], rotations)
