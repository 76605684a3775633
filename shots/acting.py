"""A clip as a shot meets it: on the rig's body, on the scene's frames, and over a floor."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import CycleError, SettingError
from ..host import bpy
from ..physics.behaviours.track.scoring import own_floor
from ..physics.body.body import Body
from ..physics.body.joints import heading_of
from ..physics.body.segments import HEAD, PELVIS
from ..physics.control.kinematics import Pads
from ..physics.maths import Array
from ..physics.maths.rotations import about
from ..physics.maths.transforms import mean_rotation, yaw
from ..physics.motion.clips import Clip
from ..physics.motion.splicing import cuts_in
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.bake.layers import Layer
from ..retarget.blender import actions
from ..retarget.blender.clock import action_fps, first_frame, scene_fps, stretch
from ..retarget.blender.flattening import SAME_FRAME, flattened, played_range, scene_frame
from ..retarget.blender.provenance import Origin, active_action, walk_of
from ..retarget.blender.stage import staged
from ..retarget.measure.measure import Measured
from ..retarget.measure.reading import Reading, read, uncover
from ..retarget.measure.walks import Acting, leaned
from ..runtime.aside import aside
from ..runtime.background import holding
from ..runtime.progress import Steps
from .result import MOST_BAKED_FRAMES

MOST_POSES = 2_000_000  # bones times frames
_ON_FLOOR, _NEAR_FLOOR = 0.035, 0.25  # legs from the object's origin or the world's: a clip's floor is there, or may be
_FEWEST, _SQUARED = 8, 0.9  # samples of a held pose; the cosine within which a head faces forwards
_BEFORE, _AFTER = 0.5, 7.0  # s of the clip around the range, that the physics may need


@dataclass(frozen=True)
class StagedClip:
    """A sample of the `clip` for each of the scene's frames from `start`."""

    character: RiggedCharacter
    clip: Clip
    start: int
    first: int  # the samples to simulate
    last: int

    def part(self, whole: bool = False) -> tuple[Clip, int]:
        """What the physics needs of it, which stops short of any cut, and the sample with which that begins.

        With `whole` it goes on to the clip's end.
        """
        clip, cuts = self.clip, cuts_in(self.clip, self.character.body.leg)
        if len(inside := cuts[(cuts > self.first) & (cuts <= self.last)]):
            frame = self.start + int(inside[0])
            raise CycleError(
                f"The clip cuts to another place or pose between frames {frame - 1} and {frame}, and no body can. "
                f"Give Frames that end at {frame - 1} or begin at {frame}."
            )
        begin = max([self.first - round(_BEFORE / clip.interval), 0, *cuts[cuts <= self.first]])
        rows = slice(
            begin,
            min([len(clip.root) if whole else self.last + round(_AFTER / clip.interval) + 1, *cuts[cuts > self.last]]),
        )
        return Clip(clip.interval, clip.root[rows], clip.rotations[rows]), int(begin)


def read_scene(
    rig: Any,
    drafts: ExitStack,
    *,
    clip: Any,
    frames: Any,
    source: Any,
    source_fps: Any,
    stature: Any,
    bones: Any,
    source_bones: Any,
) -> Steps[StagedClip]:
    """Check the public keywords of these names. Any action that is made for the purpose is removed with `drafts`."""
    check.require_armature(rig)
    if source is not None:
        check.require_armature(source, "source")
    action, frames = check.action("clip", clip), check.frame_pair("frames", frames, ordered=False)
    stature, source_fps = (
        check.optional("stature", stature, 0.1, 20, "metres"),
        check.optional("source_fps", source_fps, 1, 2000),
    )
    bones, source_bones = check.bone_choices("bones", bones), check.bone_choices("source_bones", source_bones)
    owner = rig if source is None else source
    if action is None:
        action, temporary = yield from flattened(owner)
        if temporary:
            drafts.enter_context(holding())
            drafts.callback(bpy.data.actions.remove, action)
    if action is None or not actions.count_bone_curves(owner, actions.curves_of(owner, action)):
        raise CycleError(
            f"No animation plays on the bones of '{owner.name}'" + (f" in '{action.name}'" if clip else "") + ". "
            "Pick a Clip, or pick its armature under Surefoot > Source."
        )
    start, times = _frames_of(owner, action, source_fps)
    start = start if owner == rig else first_frame()
    first, last = _range(frames, start, start + len(times) - 1)
    if owner == rig:
        character = yield from read_character_steps(rig, Origin(action), stature=stature, bones=bones, acted=times)
        motion = character.measured.clip(1 / scene_fps())
    else:
        character, motion = yield from _borrowed(rig, source, action, times, stature, bones, source_bones)
    first, last = first - start, last - start
    said: tuple[str, ...] = ()
    if frames is None and last > 2 and 1 in cuts_in(motion, character.body.leg):  # as a recording's T-pose does
        first, said = 1, (f"Frame {start} is another pose than the rest of the clip, so the physics starts after it.",)
    character = replace(character, remembered=walk_of(rig), warnings=(*character.warnings, *said))
    return StagedClip(character, motion, start, first, last)


def _frames_of(owner: Any, action: Any, source_fps: float | None) -> tuple[int, Array]:
    """The scene's frame on which the clip starts, and the action's frame for that and each after it."""
    (first, last), step = played_range(owner, action), stretch() * (source_fps or action_fps()) / action_fps()
    start = scene_frame(first)
    count = math.floor((last - start * stretch()) / step + SAME_FRAME) + 1
    if count > (most := min(MOST_BAKED_FRAMES, MOST_POSES // len(owner.data.bones))):
        raise CycleError(f"The clip has {count:,} frames; Surefoot reads up to {most:,} on this rig. Split it.")
    if count < 3:
        raise CycleError(f"The clip holds a single pose, on frame {start}. Key it over three frames at least.")
    return start, start * stretch() + step * np.arange(count)


def _range(frames: tuple[float, float] | None, start: int, end: int) -> tuple[int, int]:
    first, last = (round(each) for each in frames or (start, end))
    if first < start or last > end:
        raise SettingError(
            f"Frames {first} to {last} go outside the clip, which is from {start} to {end}. Give Frames within it."
        )
    if last <= first:
        raise SettingError(f"Frames {first} to {last} leave no time to simulate. Give a last frame after {first}.")
    return first, last


def _lowest(body: Body, root: Array, rotations: Array) -> Array:
    return np.asarray(Pads.of(body).lowest(body.joints(root, rotations), rotations)[..., 2].min(axis=1))


def _borrowed(
    rig: Any,
    source: Any,
    action: Any,
    times: Array,
    stature: float | None,
    bones: Mapping[str, str],
    source_bones: Mapping[str, str],
) -> Steps[tuple[RiggedCharacter, Clip]]:
    """The same directions of limbs and trunk, from where the rig stands. It is as far off the floor, for its legs."""
    theirs = (yield from _read_acted(source, action, times, source_bones, None)).measured
    character = yield from read_character_steps(rig, Origin(), stature=stature, bones=bones)
    place = character.placement
    clip = yield from _refitted(theirs, character.body, place.heading - float(yaw(theirs.segments[0, PELVIS])))
    return replace(character, acting=Acting(theirs, times)), replace(clip, root=clip.root + place.position)


def _read_acted(
    owner: Any, action: Any, times: Array, bones: Mapping[str, str], stature: float | None
) -> Steps[Reading]:
    with staged(owner) as stage:
        uncover(stage)
        stage.play(action)
        return (yield from read(stage, times, bones, stature, acted=True))


def _refitted(theirs: Measured, body: Body, angle: float) -> Steps[Clip]:
    """On another body, turned by an angle, from the origin and over a floor at zero."""
    clip, ratio, turn = theirs.clip(1 / scene_fps()), body.leg / theirs.body.leg, about(2, angle)
    floor, _ = yield from aside(own_floor, theirs.body, clip)
    rotations, root = turn @ leaned(theirs.body, body, clip.rotations), ratio * (clip.root - clip.root[0]) @ turn.T
    root[:, 2] += ratio * (_lowest(theirs.body, clip.root, clip.rotations) - floor) - _lowest(body, root, rotations)
    return Clip(clip.interval, root, rotations)


def read_side_clip(
    character: RiggedCharacter, action: Any, source: Any = None, source_fps: float | None = None, frames: Any = None
) -> Steps[tuple[Clip, Layer | None]]:
    """A clip besides the one that a character was read with: on its body, at the origin, facing +X.

    It is read on whichever it moves most bones of: the rig, the cycle's source, or an armature that plays it.
    """
    rig, lender = character.rig, character.origin.source
    owners = [source] if source else [rig, *[lender] * isinstance(lender, bpy.types.Object)]
    armatures = [each for each in bpy.context.scene.objects if each.type == "ARMATURE" and not source]
    owners += [each for each in armatures if active_action(each) == action]
    counts = [actions.count_bone_curves(each, actions.curves_of(each, action)) for each in owners]
    owner = owners[int(np.argmax(counts))]
    if not max(counts):
        raise SettingError(f"The action '{action.name}' animates no bone of '{owners[0].name}'. Pick another.")
    rate = source_fps or (character.origin.source_fps if owner == (lender or rig) else None)
    first, last = frames or played_range(owner, action)
    step = stretch() * (rate or action_fps()) / action_fps()
    if (count := math.floor((last - first) / step + SAME_FRAME) + 1) > MOST_POSES // len(owner.data.bones):
        raise SettingError(f"The action '{action.name}' has {count:,} frames, which is too many. Split it.")
    times, own = np.minimum(first + step * np.arange(max(count, _FEWEST)), last), owner == rig
    reading = yield from _read_acted(
        owner, action, times, character.reading.bones if own else {}, character.body.stature if own else None
    )
    theirs, ahead = reading.measured, float(yaw(mean_rotation(character.measured.segments[:, PELVIS, :3, :3])))
    # In a fighting stance only the head faces the way that the rig does.
    squared = own and math.cos(float(yaw(theirs.segments[0, HEAD])) - ahead) > _SQUARED
    clip = yield from _refitted(
        theirs, character.body, -(ahead if squared else heading_of(theirs.segments[0, :, :3, :3]))
    )
    start = int(count > _FEWEST and 1 in cuts_in(clip, character.body.leg))  # a recording's T-pose
    layer = Layer(theirs, reading.samples.bases, clip.interval) if own and not start else None
    return Clip(clip.interval, clip.root[start:] - clip.root[start] * (1, 1, 0), clip.rotations[start:]), layer


def floor_of(scene: StagedClip, part: Clip) -> Steps[float]:
    """The height of the level floor: where the clip's feet stand, or else at the origin of the object or the world."""
    character, clip = scene.character, scene.clip
    measured, leg = character.measured, character.body.leg
    if not measured.acted:
        return character.placement.position[2]
    level, stood_on = yield from aside(own_floor, character.body, part)
    usual = min(character.standing.objects.item(0, 2, 3) * measured.scale, 0.0, key=lambda each: abs(each - level))
    drawn = len(measured.feet[0].points) > 1  # a sole that is only guessed at may be at any height
    if drawn and abs(usual - level) < leg * (_ON_FLOOR if stood_on else _NEAR_FLOOR):
        return float(usual)
    joined = _lowest(character.body, clip.root[[scene.first]], clip.rotations[[scene.first]]).item()
    if scene.first and abs(joined - level) < _ON_FLOOR * leg:  # a recording's floor wavers, and the take must join it
        return float(joined)
    return float(level if stood_on or abs(usual - level) < _NEAR_FLOOR * leg else usual)
