"""Curves, grounds and props for directed shots, built in the open scene. The mannequin faces -Y from the origin."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from measures import Array

Point = Sequence[float]


def link(name: str, data: Any = None, location: Point = (0, 0, 0)) -> Any:
    added = bpy.data.objects.new(name, data)
    added.location = location
    bpy.context.scene.collection.objects.link(added)
    return added


def curve(points: Sequence[Point] | Array, kind: str = "POLY", cyclic: bool = False) -> Any:
    """A Curve object with these control points, each (x, y) or (x, y, z)."""
    data = bpy.data.curves.new("Path", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new(kind)
    controls = spline.bezier_points if kind == "BEZIER" else spline.points
    controls.add(len(points) - 1)
    for control, point in zip(controls, points, strict=True):
        control.co = (*point, 0)[:3] if kind == "BEZIER" else (*(*point, 0)[:3], 1)
    for control in spline.bezier_points:
        control.handle_left_type = control.handle_right_type = "AUTO"
    spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u = cyclic, not cyclic, 4
    return link("Path", data)


def sheet(vertices: Array, name: str = "Ground") -> Any:
    """A mesh object of quads between the rows and columns of `vertices` (rows, columns, 3)."""
    index = np.arange(vertices[..., 0].size, dtype=np.int32).reshape(vertices.shape[:2])
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(index.size)
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.loops.add(quads.size)
    mesh.loops.foreach_set("vertex_index", quads.ravel())
    mesh.polygons.add(quads.size // 4)
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_flat()
    return link(name, mesh)


def land(height: Callable[[Array, Array], Array], xs: Array, ys: Array) -> Any:
    x, y = np.meshgrid(xs, ys, indexing="ij")
    return sheet(np.stack([x, y, height(x, y)], axis=-1))


def profile(corners: Sequence[Point], width: float = 4.0) -> Any:
    """A strip through corners that are each (distance along -Y, height)."""
    return sheet(np.array([[(x, -ahead, z) for ahead, z in corners[::-1]] for x in (-width / 2, width / 2)]))


def stairs(rise: float, run: float = 0.3, count: int = 8, start: float = 1.5) -> Any:
    treads = [(start + run * step, rise * (step + up)) for step in range(count) for up in (0, 1)]
    return profile([(-2, 0), *treads, (start + run * count + 4, rise * count)])


def box(location: Point, size: Point, name: str = "Box") -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    added = bpy.context.object
    added.name, added.scale = name, size
    return added


def ball(radius: float, places: Mapping[int, Point]) -> Any:
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3, radius=radius)
    bpy.context.object.name = "Ball"
    return moving(bpy.context.object, places)


def moving(subject: Any, places: Mapping[int, Point]) -> Any:
    """Key the object to go evenly through places, by frame."""
    for frame, place in places.items():
        subject.location = place
        subject.keyframe_insert("location", frame=frame)
    action = subject.animation_data.action
    for each in action.layers[0].strips[0].channelbags[0].fcurves if bpy.app.version >= (4, 4) else action.fcurves:
        for key in each.keyframe_points:
            key.interpolation = "LINEAR"
    return subject
