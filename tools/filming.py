"""Quick renders with no display: a gridded floor, stick bodies for bare rigs, and a camera that follows."""

import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))

from measures import Array
from recording import meshes_of, world_points

SKY = (0.30, 0.40, 0.55)
TILES = ((0.30, 0.29, 0.28), (0.40, 0.39, 0.37))
STICKS = ((0.85, 0.35, 0.08), (0.10, 0.35, 0.75), (0.75, 0.72, 0.65))  # left, right, middle
STICK_RADIUS = 0.018  # of the rig's height
MIDDLE = 0.02  # of the rig's height: a bone this near its centre plane is on neither side


def set_up(width: int, height: int) -> Any:
    """Choose a fast renderer for the open scene, and return its new camera."""
    scene: Any = bpy.context.scene
    render, display = scene.render, scene.display
    render.engine, display.render_aa, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "FXAA", "Standard"
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
    display.shading.show_shadows, display.shading.shadow_intensity = True, 0.5
    display.shading.use_world_space_lighting, display.shading.studio_light = True, "outdoor.sl"
    display.light_direction, scene.view_settings.exposure = (0.3, 0.9, 0.25), 0.6  # this direction has Y up
    scene.world = scene.world or bpy.data.worlds.new("Sky")
    scene.world.color = SKY
    scene.camera = _link("Camera", bpy.data.cameras.new("Camera"))
    return scene.camera


def add_floor(points: Array, height: float, tile: float, margin: int = 16) -> Any:
    """A chequered floor that reaches `margin` tiles past the points (n, 3)."""
    low, high = np.floor(points.min(axis=0) / tile) - margin, np.ceil(points.max(axis=0) / tile) + margin
    cells = [(x, y) for x in np.arange(low[0], high[0]) for y in np.arange(low[1], high[1])]
    corners = [((x + i) * tile, (y + j) * tile, height) for x, y in cells for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
    faces = np.arange(len(corners)).reshape(-1, 4).tolist()
    floor = _mesh("Floor", corners, faces, TILES, [int(x + y) % 2 for x, y in cells])
    floor.display.show_shadows = False  # it has none to cast, and looking for them is a third of a render
    return floor


def body_bones(rig: Any) -> list[Any]:
    return [bone for bone in rig.pose.bones if bone.bone.use_deform] or list(rig.pose.bones)


def bone_heads(rig: Any) -> Array:
    return np.array([rig.matrix_world @ bone.head for bone in body_bones(rig)])


def body_points(rig: Any) -> Array:
    """Vertices in the world, on the current frame."""
    return np.concatenate([world_points(mesh) for mesh in meshes_of(rig)])


def add_sticks(rig: Any) -> Any:
    """Skin the rig with a stick from each bone's head to its children's, or else to its own tail."""
    bones = [each.bone for each in body_bones(rig)]
    heads = np.array([bone.head_local for bone in bones])
    size = float(np.ptp(heads, axis=0).max())
    vertices: list[Any] = []
    faces, colours, owners = [], [], []
    for bone in bones:
        ends = [child.head_local for child in bone.children if child in bones and len(bones) < 100]
        for end in ends or [bone.tail_local]:
            along = end - bone.head_local
            # A root on the floor is no part of the body.
            if along.length < 1e-4 * size or (bone.parent not in bones and along.length > 0.4 * size):
                continue
            across = along.orthogonal().normalized() * min(STICK_RADIUS * size, along.length / 5)
            third = along.normalized().cross(across)
            ring = [bone.head_local + along / 4 + offset for offset in (across, third, -across, -third)]
            base = len(vertices)
            vertices += [*ring, bone.head_local, end]
            faces += [[base + i, base + (i + 1) % 4, base + tip] for i in range(4) for tip in (4, 5)]
            sideways = end.x - heads[:, 0].mean()
            colours += [2 if abs(sideways) < MIDDLE * size else int(sideways < 0)] * 8
            owners += [bone.name] * 6
    sticks = _mesh("Sticks", vertices, faces, STICKS, colours)
    for index, name in enumerate(owners):
        (sticks.vertex_groups.get(name) or sticks.vertex_groups.new(name=name)).add([index], 1, "REPLACE")
    sticks.parent = rig
    sticks.modifiers.new("Armature", "ARMATURE").object = rig
    return sticks


def aim(camera: Any, target: Array, bearing: float, tilt: float, distance: float) -> None:
    """Look at the target from `bearing` radians about Z from +X, and from `tilt` radians above it."""
    away = Vector((np.cos(bearing) * np.cos(tilt), np.sin(bearing) * np.cos(tilt), np.sin(tilt)))
    camera.location = Vector(target.tolist()) + away * distance
    camera.rotation_euler = away.to_track_quat("Z", "Y").to_euler("XYZ", camera.rotation_euler)
    camera.data.clip_start, camera.data.clip_end = distance / 20, distance * 50


def _link(name: str, data: Any) -> Any:
    context: Any = bpy.context
    added = bpy.data.objects.new(name, data)
    context.scene.collection.objects.link(added)
    return added


def _mesh(name: str, vertices: list[Any], faces: list[Any], palette: Any, colours: list[int]) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    paint(mesh, palette, colours)
    return _link(name, mesh)


def paint(mesh: Any, palette: Any, colours: list[int]) -> None:
    """Give each face one of the palette's colours."""
    for colour in palette:
        material: Any = bpy.data.materials.new(mesh.name)
        material.diffuse_color, material.roughness = (*colour, 1), 1
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", colours)
