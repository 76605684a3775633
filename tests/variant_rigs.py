"""Put a variant of the mannequin in an empty Blender file, as an importer or an animator would have left it."""

import bpy
import numpy as np
from handmade_ik import KINDS, add_ik
from mathutils import Matrix, Vector
from variant_generator import make_variant

from surefoot.mannequin.shape import parts
from surefoot.retarget.blender.actions import assign, bone_path, new_curves

# Armature units in a metre, the object's turn about X, and scene units in a metre.
SPACES = {"centimetres": (100, np.pi / 2, 1), "Y up": (1, np.pi / 2, 1), "giant": (1, 0, 40), "parented": (0.2, 0, 1)}
MODES = ("QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY", "YZX")


def load_variant(seed, **fixed):
    """Returns the variant and its armature, which is active and playing its cycle."""
    variant = make_variant(seed, **fixed)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, fps = bpy.context.scene, variant.traits["fps"]
    scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
    rig = bpy.data.objects.new("Variant", bpy.data.armatures.new("Variant"))
    scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig

    units, tilt, size = SPACES.get(variant.traits["object"], (1, 0, 1))
    upright = Matrix.Rotation(tilt, 4, "X")

    def to_armature(matrices):
        turned = np.array(upright.inverted()) @ matrices
        turned[..., :3, 3] *= units
        return turned

    stands = Matrix.Translation((size, -2 * size, 0)) @ Matrix.Rotation(variant.heading, 4, "Z") @ Matrix.Scale(size, 4)
    if variant.traits["object"] == "parented":
        rig.parent = bpy.data.objects.new("Parent", None)
        scene.collection.objects.link(rig.parent)
        rig.parent.matrix_basis, stands = stands, Matrix()
    rig.matrix_basis = stands @ upright @ Matrix.Scale(1 / units, 4)
    _add_bones(rig, variant, to_armature, units)
    if variant.traits["mesh"]:
        _add_mesh(rig, variant, to_armature, units)
    _animate(rig, variant, to_armature, stands.to_3x3() @ Vector((0, -variant.speed / fps, 0)))
    bpy.context.view_layer.update()
    if variant.traits.get("ik") and "foot_l" in variant.roles:
        add_ik(rig, variant.roles, list(KINDS)[seed % len(KINDS)])
    return variant, rig


def _add_bones(rig, variant, to_armature, units):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for key, node in variant.nodes.items():
        bone = bones.new(variant.names[key])
        bone.tail = (0, node.length * units, 0)
        bone.matrix = Matrix(to_armature(node.rest).tolist())
        bone.use_deform = node.deform or variant.traits["all deform"]
        if node.parent:
            bone.parent = bones[variant.names[node.parent]]
            bone.use_connect = (bone.head - bone.parent.tail).length < 1e-5 * units
    bpy.ops.object.mode_set(mode="OBJECT")


def _add_mesh(rig, variant, to_armature, units):
    vertices, faces, weights = [], [], []
    for part in parts(variant.proportions):
        rings = len(vertices) + np.arange(part.rings[..., 0].size).reshape(part.rings.shape[:2])
        faces += [[len(vertices) + index for index in face] for face in part.faces()[0]]
        points = np.zeros_like(part.rings)
        for name, shares in part.weights.items():
            bone, (rest, carrier) = variant.proportions.bones[name], variant.skin[name]
            rest = to_armature(rest)
            local = (part.rings - bone.head) @ bone.axes * units
            points += np.asarray(shares)[:, None, None] * (local @ rest[:3, :3].T + rest[:3, 3])
            weights += [(variant.names[carrier], *each) for each in zip(rings.tolist(), shares, strict=True)]
        vertices += points.reshape(-1, 3).tolist()
    body = bpy.data.objects.new("Body", bpy.data.meshes.new("Body"))
    body.data.from_pydata(vertices, [], faces)
    for name, ring, share in weights:
        if share > 1e-6:
            (body.vertex_groups.get(name) or body.vertex_groups.new(name=name)).add(ring, share, "ADD")
    body.parent = rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    bpy.context.scene.collection.objects.link(body)


def _animate(rig, variant, to_armature, velocity):
    action = bpy.data.actions.new("Cycle")
    curves = new_curves(action, rig)

    def key(path, rows):
        for index, values in enumerate(np.array(rows).T):
            curve = curves.new(path, index=index)
            curve.keyframe_points.add(len(values))
            curve.keyframe_points.foreach_set("co", np.column_stack([variant.frames, values]).ravel())
            curve.update()

    for number, (name, node) in enumerate(variant.nodes.items()):
        bone, style = rig.pose.bones[variant.names[name]], variant.traits["rotations"]
        bone.rotation_mode = MODES[number % len(MODES)] if style == "mixed" else style
        unposed = to_armature(node.rest)
        if parent := variant.nodes.get(node.parent):
            unposed = to_armature(parent.poses) @ np.linalg.inv(to_armature(parent.rest)) @ unposed
        bases = np.linalg.inv(unposed) @ to_armature(node.poses)
        if np.abs(bases[:, :3, 3]).max() > 1e-6:
            key(bone_path(bone.name) + ".location", bases[:, :3, 3])
        if not np.allclose(bases[:, :3, :3], np.eye(3), atol=1e-6):
            channel, rows = _rotation_keys(bases, bone.rotation_mode)
            key(f"{bone_path(bone.name)}.{channel}", rows)
    if variant.traits["travel"] == "object":
        key("location", [rig.location + velocity * (frame - 1) for frame in variant.frames])
    assign(rig, action)


def _rotation_keys(bases, mode):
    turns = [Matrix(basis.tolist()).to_quaternion() for basis in bases]
    if mode == "QUATERNION":
        return "rotation_quaternion", turns
    if mode == "AXIS_ANGLE":
        # Where a joint passes its rest pose the axis reverses; an animator's keys keep it and change the angle's sign.
        rows = np.array([(turn.angle, *turn.axis) for turn in turns])
        for before, row in zip(rows, rows[1:], strict=False):
            row *= 1 if before[1:] @ row[1:] >= 0 else -1
        return "rotation_axis_angle", rows
    eulers = [turns[0].to_euler(mode)]
    for turn in turns[1:]:
        eulers.append(turn.to_euler(mode, eulers[-1]))
    return "rotation_euler", eulers
