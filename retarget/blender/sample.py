"""Read an armature, its meshes and its evaluated motion into plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...host import bpy
from ...physics.maths import Array
from ...runtime.background import drained, pause
from ...runtime.progress import Steps
from .meshes import read_skin
from .skeleton import Skeleton
from .skin import Skin
from .stage import Stage, read_matrices, staged

STILL = 1e-5  # of a matrix: less change is rounding


@dataclass(frozen=True)
class Samples:
    """Evaluated frames, with bones in the skeleton's order."""

    objects: Array  # (samples, 4, 4) the armature object to the world
    poses: Array  # (samples, bones, 4, 4) bone to world
    bases: Array  # (samples, bones, 4, 4) each bone's own location, rotation and scale


def ordered_bones(rig: Any) -> list[Any]:
    """Parents before their children."""
    bones = [bone for bone in rig.data.bones if bone.parent is None]
    for bone in bones:
        bones.extend(bone.children)
    return bones


def sample_frames(
    stage: Stage, frames: Sequence[float] | Array, names: Sequence[str], kind: type = float
) -> Steps[Samples]:
    """The named bones, in whatever the stage is playing."""
    index = {bone.name: i for i, bone in enumerate(stage.rig.pose.bones)}
    order = [index[name] for name in names]
    objects = np.empty((len(frames), 4, 4))
    poses, bases = np.empty((2, len(frames), len(order), 4, 4), kind)
    for i, frame in enumerate(frames):
        yield from pause()
        rig = stage.evaluate(frame)
        objects[i] = rig.matrix_world
        poses[i] = objects[i] @ read_matrices(rig.pose.bones, "matrix")[order]
        bases[i] = read_matrices(rig.pose.bones, "matrix_basis")[order]
    return Samples(objects, poses, bases)


def _sample_in_place(stage: Stage, frames: Sequence[float] | Array, names: Sequence[str]) -> Steps[Samples]:
    """All the bones, as if whatever carries the rig stayed where it is on the first frame: its travel is no stride."""
    samples = yield from sample_frames(stage, frames, names)
    if len(frames) < 2:
        return samples
    objects, poses = samples.objects, samples.poses
    if (stage.rig.parent or stage.rig.constraints) and np.ptp(objects, axis=0).any():
        own = np.empty_like(objects)
        for i, frame in enumerate(frames):
            yield from pause()
            own[i] = stage.evaluate(frame).matrix_basis
        back = _undoing(objects, own)
        objects, poses = back @ objects, back[:, None] @ poses
    if root := _led_root(stage.rig):
        row = names.index(root.name)
        poses = _undoing(poses[:, row], samples.bases[:, row])[:, None] @ poses
    return Samples(objects, poses, samples.bases)


def _undoing(worlds: Array, own: Array) -> Array:
    """(n, 4, 4) what takes out of `worlds` all motion that is not that of their `own` channels."""
    carriers = worlds @ np.linalg.pinv(own)
    if np.ptp(carriers, axis=0).max() <= STILL * np.abs(carriers).max():
        return np.tile(np.eye(4), (len(worlds), 1, 1))
    return np.asarray(carriers[0] @ np.linalg.pinv(carriers))


def _led_root(rig: Any) -> Any:
    """The bone from which most others hang, if a constraint makes it follow a path or an object."""
    for bone in rig.pose.bones:
        if bone.parent is None and 2 * len(bone.children_recursive) > len(rig.pose.bones):
            targets = [getattr(each, "target", None) for each in bone.constraints if each.enabled]
            return bone if any(target and target.type != "ARMATURE" for target in targets) else None
    return None


def read_rig(
    stage: Stage, frames: Sequence[float] | Array, in_place: bool = True
) -> Steps[tuple[Skeleton, Skin, Samples]]:
    rig = stage.rig
    index = {bone.name: i for i, bone in enumerate(ordered_bones(rig))}
    if in_place:
        samples = yield from _sample_in_place(stage, frames, list(index))
    else:  # a clip may be long, and Blender has no more digits than these
        samples = yield from sample_frames(stage, frames, list(index), np.float32)
    first = frames[0] if len(frames) else bpy.context.scene.frame_current
    world = np.array(stage.evaluate(first).matrix_world)
    skin = yield from read_skin(stage, index, first)
    bones = ordered_bones(rig)
    rest = world @ np.array([bone.matrix_local for bone in bones]).reshape(-1, 4, 4)
    skeleton = Skeleton(
        names=tuple(index),
        parents=tuple(index[bone.parent.name] if bone.parent else -1 for bone in bones),
        rest=rest,
        lengths=np.array([bone.length for bone in bones]) * np.linalg.norm(rest[:, :3, 1], axis=1),
        deforms=np.array([bone.use_deform for bone in bones], bool),
        skin=np.asarray(skin.weights.sum(axis=0)).ravel(),
        poses=samples.poses,
    )
    return skeleton, skin, samples


def read_skeleton_steps(rig: Any, action: Any = None, frames: Sequence[float] | Array = ()) -> Steps[Skeleton]:
    """The rig, and its poses at the given frames of an action. The scene is left as found."""
    with staged(rig) as stage:
        stage.play(action)
        return (yield from read_rig(stage, frames if action else ()))[0]


read_skeleton = drained(read_skeleton_steps)
