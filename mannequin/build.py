"""Puts the mannequin in the scene: armature, skinned mesh and walk action."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from scipy.spatial.transform import Rotation

from ..physics.maths import Array
from ..retarget.blender.actions import assign, new_curves
from ..retarget.blender.clock import action_fps, key_frames
from .figure import Proportions, rest_pose
from .shape import COLOURS, parts
from .walk import FACE_MINUS_Y, WalkStyle, walk_skeleton

SHARP = np.radians(50)  # edges that bend more than this are not smoothed over
FEWEST_FRAMES = 24  # in a cycle; with fewer, keys also go between frames so that the feet keep their path


def build(proportions: Proportions, style: WalkStyle, location: tuple[float, float, float], name: str) -> Any:
    context: Any = bpy.context
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    context.collection.objects.link(rig)
    rig.select_set(True)
    context.view_layer.objects.active = rig
    rest = {bone: FACE_MINUS_Y @ matrix[0] for bone, matrix in rest_pose(proportions).matrices(proportions).items()}
    _add_bones(rig, proportions, rest)
    context.collection.objects.link(_skin(rig, proportions, rest))
    _animate(rig, proportions, style)
    rig.location = location
    # The mannequin is in metres, and a scene's unit may not be.
    if context.scene.unit_settings.system != "NONE":
        rig.scale = [1 / context.scene.unit_settings.scale_length] * 3
    context.view_layer.update()
    return rig


def _add_bones(rig: Any, proportions: Proportions, rest: dict[str, Array]) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    edit_bones = rig.data.edit_bones
    for name, bone in proportions.bones.items():
        edit = edit_bones.new(name)
        edit.tail = (0, np.linalg.norm(bone.tail - bone.head), 0)
        edit.matrix = Matrix(rest[name].tolist())
        edit.use_deform = bone.parent is not None
        if bone.parent:
            edit.parent = edit_bones[bone.parent]
            edit.use_connect = np.allclose(bone.head, proportions.bones[bone.parent].tail)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.data.display_type = "STICK"


def _skin(rig: Any, proportions: Proportions, rest: dict[str, Array]) -> Any:
    mesh: Any = bpy.data.meshes.new(rig.name + " Body")
    body = bpy.data.objects.new(mesh.name, mesh)
    vertices: list[list[float]] = []
    faces, colours, weights = [], [], []
    for part in parts(proportions):
        own_faces, own_colours = part.faces()
        faces += [[len(vertices) + index for index in face] for face in own_faces]
        colours += own_colours
        rings = len(vertices) + np.arange(part.rings[..., 0].size).reshape(part.rings.shape[:2])
        for name, shares in part.weights.items():
            weights += [(name, ring.tolist(), share) for ring, share in zip(rings, shares, strict=True) if share > 1e-6]
        # The bones of one part turn together between the zero pose and the rest pose, so any of them will do.
        bone = proportions.bones[next(iter(part.weights))]
        local = (part.rings.reshape(-1, 3) - bone.head) @ bone.axes
        vertices += (local @ rest[bone.name][:3, :3].T + rest[bone.name][:3, 3]).tolist()
    mesh.from_pydata(vertices, [], faces)
    for label, colour in COLOURS.items():
        mesh.materials.append(_material("Mannequin " + label, colour))
    mesh.polygons.foreach_set("material_index", colours)
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=SHARP)
    for name, indices, weight in weights:
        (body.vertex_groups.get(name) or body.vertex_groups.new(name=name)).add(indices, weight, "REPLACE")
    body.parent = rig
    modifier: Any = body.modifiers.new("Armature", "ARMATURE")
    modifier.object = rig
    return body


def _material(name: str, colour: tuple[float, float, float]) -> Any:
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*colour, 1), 0.45
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    for node in material.node_tree.nodes:
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = material.diffuse_color
    return material


def _animate(rig: Any, proportions: Proportions, style: WalkStyle) -> None:
    """One cycle of a whole number of frames, from the scene's first frame, repeating for ever."""
    length = max(round(style.period * action_fps()), 1)
    phase = np.linspace(0, 1, length * -(-FEWEST_FRAMES // length) + 1)
    skeleton = walk_skeleton(proportions, style, phase)
    action = bpy.data.actions.new(rig.name + " Walk")
    action.use_fake_user = True
    curves = new_curves(action, rig)
    for index, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        if parent < 0:
            continue
        unposed = skeleton.poses[:, parent] @ np.linalg.inv(skeleton.rest[parent]) @ skeleton.rest[index]
        basis = np.linalg.inv(unposed) @ skeleton.poses[:, index]
        channels = {"rotation_quaternion": np.roll(Rotation.from_matrix(basis[:, :3, :3]).as_quat(True), 1, axis=1)}
        if name == "pelvis":
            channels["location"] = basis[:, :3, 3]
        for channel, values in channels.items():
            for axis, column in enumerate(values.T):
                curve = curves.new(f'pose.bones["{name}"].{channel}', index=axis)
                _set_keys(curve, key_frames(1) + phase * length, column)
    assign(rig, action)


def _set_keys(curve: Any, frames: Array, values: Array) -> None:
    curve.modifiers.new("CYCLES")
    curve.keyframe_points.add(len(frames))
    curve.keyframe_points.foreach_set("co", np.column_stack([frames, values]).astype(np.float32).ravel())
    for key in curve.keyframe_points:
        key.handle_left_type = key.handle_right_type = "AUTO"
    curve.update()
