"""Figures of a few bones and boxes, as beginners make them. They face -Y, and have no action."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

# A bone is its parent, head, tail and the half width of its box. A name that ends in .L is mirrored.
TRUNK = {
    "body": (None, (0, 0, 0.8), (0, 0, 1.4), 0.16),
    "head": ("body", (0, 0, 1.4), (0, 0, 1.7), 0.13),
    "arm.L": ("body", (0.24, 0, 1.35), (0.27, 0, 0.8), 0.05),
}
THIGH = {"thigh.L": ("body", (0.1, 0, 0.8), (0.1, -0.04, 0.42), 0.06)}
SHIN = {"shin.L": ("thigh.L", (0.1, -0.04, 0.42), (0.1, 0, 0.08), 0.045)}
FOOT = {"foot.L": ("shin.L", (0.1, 0, 0.08), (0.1, -0.17, 0.08), 0.045)}
FIGURES = {
    "plain": TRUNK | THIGH | SHIN | FOOT,
    "no feet": TRUNK | THIGH | {"shin.L": ("thigh.L", (0.1, -0.04, 0.42), (0.1, 0, 0), 0.045)},
    "no knees": TRUNK | {"thigh.L": ("body", (0.1, 0, 0.8), (0.1, 0, 0), 0.07)},
    "feet but no knees": TRUNK
    | {"thigh.L": ("body", (0.1, 0, 0.8), (0.1, 0, 0.08), 0.06), "foot.L": ("thigh.L", *FOOT["foot.L"][1:])},
    "thighs from one point": TRUNK | {"thigh.L": ("body", (0, 0, 0.8), (0.1, -0.04, 0.42), 0.05)} | SHIN | FOOT,
    "stick figure, no knees": TRUNK | {"thigh.L": ("body", (0, 0, 0.8), (0.22, 0, 0), 0.04)},
    "loose hips and collars": {
        "body": TRUNK["body"],
        "head": TRUNK["head"],
        "hip.L": (None, (0, 0, 0.8), (0.09, 0, 0.81), 0.05),
        "collar.L": (None, (0, 0, 1.3), (0.22, 0, 1.35), 0.04),
        "arm.L": ("collar.L", *TRUNK["arm.L"][1:]),
        "thigh.L": ("hip.L", *THIGH["thigh.L"][1:]),
    }
    | SHIN
    | FOOT,
    "chibi": {
        "body": (None, (0, 0, 0.32), (0, 0, 0.65), 0.12),
        "head": ("body", (0, 0, 0.65), (0, 0, 1.45), 0.4),
        "arm.L": ("body", (0.16, 0, 0.6), (0.3, 0, 0.4), 0.03),
        "thigh.L": ("body", (0.08, 0, 0.32), (0.08, -0.015, 0.18), 0.04),
        "shin.L": ("thigh.L", (0.08, -0.015, 0.18), (0.08, 0, 0.04), 0.035),
        "foot.L": ("shin.L", (0.08, 0, 0.04), (0.08, -0.12, 0.04), 0.035),
    },
    "dinosaur": {
        "body": (None, (0, 0, 0.95), (0, -0.25, 1.1), 0.18),
        "chest": ("body", (0, -0.25, 1.1), (0, -0.6, 1.25), 0.17),
        "head": ("chest", (0, -0.6, 1.25), (0, -0.85, 1.5), 0.12),
        "upper_arm.L": ("chest", (0.17, -0.5, 1.1), (0.2, -0.55, 0.85), 0.03),
        "forearm.L": ("upper_arm.L", (0.2, -0.55, 0.85), (0.2, -0.72, 0.7), 0.025),
        "thigh.L": ("body", (0.15, 0, 0.95), (0.15, -0.2, 0.62), 0.07),
        "shin.L": ("thigh.L", (0.15, -0.2, 0.62), (0.15, 0.08, 0.36), 0.05),
        "foot.L": ("shin.L", (0.15, 0.08, 0.36), (0.15, 0.02, 0.14), 0.035),
        "toe.L": ("foot.L", (0.15, 0, 0.06), (0.15, -0.22, 0.06), 0.06),
        "tail 1": ("body", (0, 0.1, 0.9), (0, 0.6, 0.55), 0.09),
        "tail 2": ("tail 1", (0, 0.6, 0.55), (0, 1.1, 0.2), 0.06),
        "tail 3": ("tail 2", (0, 1.1, 0.2), (0, 1.7, -0.1), 0.03),
    },
}


def _mirrored(bones):
    for name, (parent, head, tail, half) in bones.items():
        yield name, parent, Vector(head), Vector(tail), half
        if name.endswith(".L"):
            flip = Vector((-1, 1, 1))
            yield name[:-1] + "R", parent and parent.replace(".L", ".R"), Vector(head) * flip, Vector(tail) * flip, half


def _box(bone, half):
    """Four rings, and for a foot, down to the floor and back under the ankle."""
    along = np.linspace(-half * bone.name.startswith(("foot", "toe")), bone.length, 4)
    points = [bone.matrix_local @ Vector((x, y, z)) for y in along for x in (-half, half) for z in (-half, half)]
    lying = bone.name.startswith(("foot", "toe")) and abs(bone.head_local.z - bone.tail_local.z) < 0.01
    return [(x, y, z * (z > bone.head_local.z) if lying else z) for x, y, z in points]


def add_figure(kind, held=None):
    """In an empty file. Its boxes are skinned, or `held` by a constraint of that type, or by a vertex parent."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    rig = bpy.data.objects.new("Figure", bpy.data.armatures.new("Figure"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = list(_mirrored(FIGURES[kind]))
    for name, parent, head, tail, _ in bones:
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, parent and rig.data.edit_bones[parent]
        bone.use_connect = bool(parent) and (bone.parent.tail - head).length < 1e-6
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, *_, half in bones:
        bone = rig.data.bones[name]
        if held is None:
            _skinned(rig, bone, _box(bone, half))
        elif held == "VERTEX":
            part = _mesh(name, np.array(_box(bone, half)) - bone.head_local)
            part.parent, part.parent_type = _skinned(rig, bone, [bone.head_local]), "VERTEX"
        else:
            part = _mesh(name, [bone.matrix_local.inverted() @ Vector(point) for point in _box(bone, half)])
            constraint = part.constraints.new(held)
            constraint.target, constraint.subtarget = rig, name
            if held == "CHILD_OF":
                constraint.inverse_matrix, constraint.set_inverse_pending = Matrix(), False
    bpy.context.view_layer.update()
    return rig


def _mesh(name, points):
    part = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    rings = np.arange(len(points) // 4 * 4).reshape(-1, 4)[:, [0, 1, 3, 2]].tolist()
    sides = [(a[i - 1], a[i], b[i], b[i - 1]) for a, b in zip(rings, rings[1:], strict=False) for i in range(4)]
    part.data.from_pydata([tuple(point) for point in points], [], sides + rings[:1] + rings[-1:])
    bpy.context.scene.collection.objects.link(part)
    return part


def _skinned(rig, bone, points):
    part = _mesh(bone.name, points)
    part.vertex_groups.new(name=bone.name).add(range(len(points)), 1.0, "ADD")
    part.parent = part.modifiers.new("Armature", "ARMATURE").object = rig
    return part
