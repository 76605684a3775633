"""A rig's motion as Blender evaluates it, frame by frame. Nothing here uses Surefoot's own code."""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from measures import SIDES, Array, Recording, leg_length
from rigs import Character, scene_fps

LEG_SHARE = 0.49  # of stature
PERSON = 1.75  # m, the stature of a rig that is not in metres
FINE_RATE = 96  # Hz, at least, for a source cycle
RAY_START = 0.3  # m above a sole point, so that ground over a sunken foot is found
TAIL = ">"
# Where a rig lacks the joint at the end of a segment, the tail of the segment's own bone stands in.
ENDS = {"toe_l": "foot_l", "toe_r": "foot_r", "hand_l": "forearm_l", "hand_r": "forearm_r"}


def go_to(frame: float) -> None:
    scene: Any = bpy.context.scene
    scene.frame_set(int(frame // 1), subframe=frame % 1)


def meshes_of(rig: Any) -> list[Any]:
    """The meshes that are skinned to the rig or carried by its bones."""
    scene: Any = bpy.context.scene
    return [
        mesh
        for mesh in scene.objects
        if mesh.type == "MESH" and len(mesh.data.vertices)
        if (mesh.parent == rig and mesh.parent_bone) or any(getattr(m, "object", None) == rig for m in mesh.modifiers)
    ]


def world_points(mesh: Any) -> Array:
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    flat = np.empty(3 * len(evaluated.data.vertices), np.float32)
    evaluated.data.vertices.foreach_get("co", flat)
    world = np.array(evaluated.matrix_world)
    return flat.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]


def metres_per_unit(character: Character) -> float:
    """A rig that stands 0.5 to 3 units tall is in metres. Any other is a person in other units."""
    stature = character.stature
    if stature is None:
        stature = leg_length(record(character, [0], 1, 1)) / LEG_SHARE
    return 1.0 if 0.5 <= stature <= 3 else PERSON / stature


def record(character: Character, frames: Iterable[float], rate: float, unit: float, soles: bool = False) -> Recording:
    """Whatever the rig is playing, at frames that are 1 / `rate` seconds apart. `unit` is metres for a scene unit."""
    rig = character.rig
    bones = {role: rig.pose.bones[name.removesuffix(TAIL)] for role, name in character.bones.items()}
    feet = [_foot_vertices(character, side) for side in SIDES] if soles else [{}, {}]
    matrices, points = [], []
    for frame in frames:
        go_to(frame)
        matrices.append([rig.matrix_world @ bone.matrix for bone in bones.values()])
        if all(feet):
            world = {mesh: world_points(mesh) for mesh in feet[0] | feet[1]}
            points.append([np.concatenate([world[mesh][own] for mesh, own in foot.items()]) for foot in feet])
    poses = dict(zip(bones, np.array(matrices).swapaxes(0, 1), strict=True))
    joints = {role: pose[:, :3, 3] * unit for role, pose in poses.items()}
    tails = {role: role for role, name in character.bones.items() if name.endswith(TAIL)}
    for end, start in (tails | ENDS).items():
        if (end not in joints or end == start) and start in joints:
            joints[end] = joints[start] + poses[start][:, :3, 1] * bones[start].bone.length * unit
    for side in SIDES:  # a leg of one bone has its knee halfway down
        if "shin" + side in bones and bones["shin" + side] == bones.get("thigh" + side):
            joints["shin" + side] = (joints["thigh" + side] + joints["foot" + side]) / 2
    rotations = {role: p[:, :3, :3] / np.linalg.norm(p[:, :3, :3], axis=1, keepdims=True) for role, p in poses.items()}
    vertices = [np.array(foot) * unit for foot in zip(*points, strict=True)]
    return Recording(rate, joints, rotations, dict(zip(SIDES, vertices, strict=False)))


def record_cycle(character: Character, take_rate: float) -> Recording:
    """The source action at its true speed, at a whole multiple of the rate of the take that it is compared with."""
    assert character.frames
    character.play()
    rate = take_rate * np.ceil(FINE_RATE / take_rate)
    first, last = character.frames
    frames = np.arange(first, last + 1e-3, character.fps / rate)
    return record(character, frames, rate, metres_per_unit(character))


def record_take(character: Character, action: Any, unit: float) -> Recording:
    """Every frame of a baked action, which must be playing."""
    first, last = action.frame_range
    return record(character, np.arange(first, last + 0.5), scene_fps(), unit, soles=True)


def mesh_ground(ground: Any, unit: float) -> Callable[[Array], Array]:
    """The height of a mesh object under points (..., 3), in metres; minus infinity beyond its edge."""
    faces = ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons
    tree = BVHTree.FromPolygons((world_points(ground) * unit).tolist(), [face.vertices[:] for face in faces])

    def heights(points: Array) -> Array:
        hits = (tree.ray_cast((x, y, z + RAY_START), (0, 0, -1))[0] for x, y, z in points.reshape(-1, 3).tolist())
        return np.array([-np.inf if hit is None else hit.z for hit in hits]).reshape(points.shape[:-1])

    return heights


def _foot_vertices(character: Character, side: str) -> dict[Any, list[int]]:
    """For each mesh, the vertices that mostly follow the foot and the bones below it."""
    rig = character.rig
    own = [name for role, name in character.bones.items() if role in ("foot" + side, "toe" + side)]
    tops = [rig.data.bones[name.removesuffix(TAIL)] for name in own]
    names = {bone.name for top in tops for bone in (top, *top.children_recursive)}
    found = {}
    for mesh in meshes_of(rig):
        groups = {group.index for group in mesh.vertex_groups if group.name in names}
        vertices = [
            vertex.index
            for vertex in mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
            if mesh.parent_bone in names or sum(each.weight for each in vertex.groups if each.group in groups) >= 0.5
        ]
        if vertices:
            found[mesh] = vertices
    return found
