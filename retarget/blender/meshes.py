"""Read the meshes that follow an armature, with their weights."""

from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, diags, vstack

from ...host import bpy
from ...physics.maths import Array
from ...physics.maths.transforms import move
from ...runtime.aside import aside
from ...runtime.background import pause
from ...runtime.progress import Steps
from .skin import Skin
from .stage import Stage
from .values import changed

MOST_VERTICES = 150_000  # denser characters are thinned, as weights can only be read one vertex at a time
BATCH = 2000  # vertices read between pauses
HOLDING = ("CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE")


def _is_skinned(mesh: Any, rig: Any) -> bool:
    by_parent = mesh.parent == rig and mesh.parent_type == "ARMATURE"
    return by_parent or any(m.type == "ARMATURE" and m.object == rig for m in mesh.modifiers)


def _carrying_bone(subject: Any, rig: Any, seen: tuple[Any, ...] = ()) -> str | None:
    """The bone that an object rides on, through any parents and constraints."""
    if subject is None or subject == rig or subject in seen:
        return None
    holding = [each for each in subject.constraints if each.type in HOLDING and each.enabled and each.influence > 0.5]
    for holder in (each for constraint in holding[::-1] for each in getattr(constraint, "targets", [constraint])):
        if bone := holder.subtarget if holder.target == rig else _carrying_bone(holder.target, rig, (*seen, subject)):
            return str(bone)
    parent = subject.parent
    if parent == rig:
        return subject.parent_bone if subject.parent_type == "BONE" else None
    if parent and parent.type == "MESH" and subject.parent_type.startswith("VERTEX") and _is_skinned(parent, rig):
        vertices = parent.data.vertices[subject.parent_vertices[0] :][:1]
        weights = [
            (each.weight, parent.vertex_groups[each.group].name) for vertex in vertices for each in vertex.groups
        ]
        return max((each for each in weights if each[1] in rig.data.bones), default=(0, None))[1]
    return _carrying_bone(parent, rig, (*seen, subject))


def read_skin(stage: Stage, index: dict[str, int], frame: float) -> Steps[Skin]:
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
    with ExitStack() as undo:
        for mesh in meshes:
            stage.scene.collection.objects.link(mesh)
        # Evaluated meshes, because a Mirror modifier may make half of the body and a Subdivision shrinks the soles.
        with changed(rig.data, pose_position="REST"):
            stage.evaluate(frame)
            copies = [_copy_mesh(mesh.evaluated_get(stage.depsgraph), rig, index, undo) for mesh in meshes]
        for mesh in meshes:
            stage.scene.collection.objects.unlink(mesh)
        step, parts = 1 + sum(len(copy.data.vertices) for copy in copies) // MOST_VERTICES, []
        for copy in copies:
            parts.append((yield from _read_mesh(copy, len(index), step)))
    return Skin(
        np.concatenate([part.points for part in parts]),
        vstack([part.weights for part in parts], format="csr"),
        np.concatenate([part.rigid for part in parts]),
        sum(part.unweighted for part in parts),
    )


class _MeshCopy(NamedTuple):
    """An evaluated mesh, in a form that outlasts a pause."""

    data: Any
    matrix: Array
    bones: dict[int, int]  # by vertex group
    carrier: int | None  # the bone that it rides on, if it is not skinned


def _copy_mesh(mesh: Any, rig: Any, index: dict[str, int], undo: ExitStack) -> _MeshCopy:
    # A plain copy of evaluated data would leave its shape keys behind, pointing into freed memory.
    data = bpy.data.meshes.new_from_object(mesh)
    undo.callback(bpy.data.meshes.remove, data)
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    bones = {group.index: index[group.name] for group in mesh.vertex_groups if group.name in deforming}
    carrier = None if _is_skinned(mesh.original, rig) else index[str(_carrying_bone(mesh.original, rig))]
    return _MeshCopy(data, np.array(mesh.matrix_world), bones, carrier)


def _read_mesh(mesh: _MeshCopy, bone_count: int, step: int) -> Steps[Skin]:
    flat, bones = np.empty(len(mesh.data.vertices) * 3, np.float32), mesh.bones
    mesh.data.vertices.foreach_get("co", flat)
    points, batches = move(mesh.matrix, flat.reshape(-1, 3)[::step]), [np.empty((0, 3))]
    for start in range(0, len(points), BATCH):
        yield from pause()
        vertices, rows = mesh.data.vertices, range(start, min(start + BATCH, len(points)))
        if mesh.carrier is None:
            members = ((row, member) for row in rows for member in vertices[row * step].groups)
            entries = [(row, bones[member.group], member.weight) for row, member in members if member.group in bones]
        else:
            entries = [(row, mesh.carrier, 1.0) for row in rows]
        batches.append(np.array(entries).reshape(-1, 3))
    return (yield from aside(_weighted, points, np.concatenate(batches), bone_count, mesh.carrier is not None))


def _weighted(points: Array, entries: Array, bone_count: int, rigid: bool) -> Skin:
    rows, columns, values = entries.T
    weights = csr_matrix((values, (rows.astype(int), columns.astype(int))), shape=(len(points), bone_count))
    totals = np.asarray(weights.sum(axis=1)).ravel()
    moved = totals > 0
    weights = csr_matrix(diags(1 / totals[moved]) @ weights[moved])
    return Skin(points[moved], weights, np.full(moved.sum(), rigid), int((~moved).sum() * moved.any()))
