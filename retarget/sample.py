"""Read an armature, its meshes and its evaluated motion into plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from scipy.sparse import csr_matrix, diags, vstack

from ..physics.segments import Array
from .keys import Curves, write_action
from .skeleton import Skeleton
from .skin import Skin
from .stage import Stage, changed, read_matrices, staged
from .transforms import move

MOST_VERTICES = 150_000  # denser characters are thinned, as weights can only be read one vertex at a time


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


def sample_frames(stage: Stage, frames: Sequence[float] | Array, names: Sequence[str]) -> Samples:
    """The named bones, in whatever the stage is playing."""
    index = {bone.name: i for i, bone in enumerate(stage.rig.pose.bones)}
    order = [index[name] for name in names]
    objects = np.empty((len(frames), 4, 4))
    poses, bases = np.empty((2, len(frames), len(order), 4, 4))
    for i, frame in enumerate(frames):
        rig = stage.evaluate(frame)
        objects[i] = rig.matrix_world
        poses[i] = objects[i] @ read_matrices(rig.pose.bones, "matrix")[order]
        bases[i] = read_matrices(rig.pose.bones, "matrix_basis")[order]
    return Samples(objects, poses, bases)


def sample_curves(stage: Stage, keyed: Array, curves: Curves, frames: Array, names: Sequence[str]) -> Samples:
    """The named bones at some frames, under curves that have a value for each of the `keyed` frames."""
    action = write_action("Surefoot trial", stage.rig, keyed, curves)
    try:
        stage.play(action)
        return sample_frames(stage, frames, names)
    finally:
        stage.play(None)
        bpy.data.actions.remove(action)


def read_rig(stage: Stage, frames: Sequence[float] | Array) -> tuple[Skeleton, Skin, Samples]:
    bones = ordered_bones(stage.rig)
    index = {bone.name: i for i, bone in enumerate(bones)}
    samples = sample_frames(stage, frames, list(index))
    first = frames[0] if len(frames) else bpy.context.scene.frame_current
    world = np.array(stage.evaluate(first).matrix_world)
    skin = _read_skin(stage, index, first)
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


def read_skeleton(rig: Any, action: Any = None, frames: Sequence[float] | Array = ()) -> Skeleton:
    """The rig, and its poses at the given frames of an action. The scene is left as found."""
    with staged(rig) as stage:
        stage.play(action)
        return read_rig(stage, frames if action else ())[0]


def _is_skinned(mesh: Any, rig: Any) -> bool:
    by_parent = mesh.parent == rig and mesh.parent_type == "ARMATURE"
    return by_parent or any(m.type == "ARMATURE" and m.object == rig for m in mesh.modifiers)


def _carrying_bone(mesh: Any, rig: Any) -> str | None:
    while mesh.parent not in (None, rig):
        mesh = mesh.parent
    return mesh.parent_bone if mesh.parent == rig and mesh.parent_type == "BONE" else None


def _read_skin(stage: Stage, index: dict[str, int], frame: float) -> Skin:
    rig = stage.rig
    widgets = {bone.custom_shape for bone in rig.pose.bones}
    meshes = [
        mesh
        for mesh in bpy.data.objects
        if mesh.type == "MESH" and mesh.users_scene and mesh not in widgets
        if _is_skinned(mesh, rig) or _carrying_bone(mesh, rig) in index
    ]
    meshes = [mesh for mesh in meshes if not mesh.hide_render] or meshes
    if not meshes:
        return Skin.empty(len(index))
    for mesh in meshes:
        stage.scene.collection.objects.link(mesh)
    # Evaluated meshes, because a Mirror modifier may make half of the body and a Subdivision shrinks the soles.
    with changed(rig.data, pose_position="REST"):
        stage.evaluate(frame)
        evaluated = [mesh.evaluated_get(stage.depsgraph) for mesh in meshes]
        step = 1 + sum(len(mesh.data.vertices) for mesh in evaluated) // MOST_VERTICES
        parts = [_read_mesh(mesh, rig, index, step) for mesh in evaluated]
    for mesh in meshes:
        stage.scene.collection.objects.unlink(mesh)
    return Skin(
        np.concatenate([part.points for part in parts]),
        vstack([part.weights for part in parts], format="csr"),
        np.concatenate([part.rigid for part in parts]),
    )


def _read_mesh(mesh: Any, rig: Any, index: dict[str, int], step: int) -> Skin:
    vertices = mesh.data.vertices
    flat = np.empty(len(vertices) * 3, np.float32)
    vertices.foreach_get("co", flat)
    points = move(np.array(mesh.matrix_world), flat.reshape(-1, 3)[::step])
    rigid = not _is_skinned(mesh.original, rig)
    if rigid:
        bone = index[str(_carrying_bone(mesh.original, rig))]
        entries = [(row, bone, 1.0) for row in range(len(points))]
    else:
        deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
        bones = {group.index: index[group.name] for group in mesh.vertex_groups if group.name in deforming}
        entries = [
            (row, bones[member.group], member.weight)
            for row, vertex in enumerate(vertices[:][::step])
            for member in vertex.groups
            if member.group in bones
        ]
    rows, columns, values = np.array(entries).reshape(-1, 3).T
    weights = csr_matrix((values, (rows.astype(int), columns.astype(int))), shape=(len(points), len(index)))
    totals = np.asarray(weights.sum(axis=1)).ravel()
    moved = totals > 0
    return Skin(points[moved], csr_matrix(diags(1 / totals[moved]) @ weights[moved]), np.full(moved.sum(), rigid))
