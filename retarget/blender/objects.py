"""The user's objects as plain arrays in the world, in scene units. The scene is left as found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ...errors import SettingError
from ...host import bpy
from ...physics.maths import Array
from .clock import first_frame
from .values import changed

RESOLUTION = 128  # points, at least, for each span of a curve
# These move a curve's points. Any other modifier builds geometry around them.
BENDING = {
    "ARMATURE", "CAST", "CURVE", "HOOK", "LATTICE", "MESH_DEFORM", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "WARP",
}  # fmt: skip


class View:
    """A scene that holds one object, so that changing frame is cheap and the user's frame never moves.

    It has no rigid body world, so Blender's own simulation does not move the object here.
    """

    def __init__(self, subject: Any, scene: Any) -> None:
        self._subject, self._scene, self._first = subject, scene, first_frame()

    def at(self, frame: float) -> Any:
        """The evaluated object, this many frames into the take."""
        self._scene.frame_set(self._first + int(frame // 1), subframe=frame % 1)
        return self._subject.evaluated_get(self._scene.view_layers[0].depsgraph)

    def track(self, frames: int) -> Array:
        """Its matrices (n, 4, 4) on the take's first frames. They end where it has come to rest for good."""
        count = frames if _may_move(self._subject) else 1
        matrices = np.array([np.array(self.at(frame).matrix_world) for frame in range(count)])
        if not np.isfinite(matrices).all():
            raise SettingError(f"The place of '{self._subject.name}' is not a number. Check its keys and drivers.")
        moves = np.flatnonzero((matrices[1:] != matrices[:-1]).any(axis=(1, 2)))
        return matrices[: moves[-1] + 2 if len(moves) else 1]

    def mesh(self) -> tuple[Array, Array]:
        """Vertices (n, 3) and triangles (m, 3) on the first frame, with its modifiers and all that it instances."""
        self.at(0)
        vertices, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
        for each in self._scene.view_layers[0].depsgraph.object_instances:
            owner = each.parent if each.is_instance else each.object
            if each.object.type == "MESH" and owner.original == self._subject:
                mesh, matrix = each.object.to_mesh(), np.array(each.matrix_world)
                vertices.append(_points(mesh) @ matrix[:3, :3].T + matrix[:3, 3])
                triangles.append(_read(mesh.loop_triangles, "vertices", 3, np.int32) + count)
                count += len(vertices[-1])
                each.object.to_mesh_clear()
        points = np.concatenate(vertices)
        if not np.isfinite(points).all():
            raise SettingError(
                f"'{self._subject.name}' has vertices that are not numbers. Check its transform and its modifiers."
            )
        return points, np.concatenate(triangles)


@contextmanager
def viewed(subject: Any) -> Iterator[View]:
    with ExitStack() as undo:
        render, scene = bpy.context.scene.render, bpy.data.scenes.new("Surefoot")
        undo.callback(bpy.data.scenes.remove, scene)
        for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
            setattr(scene.render, name, getattr(render, name))
        scene.collection.objects.link(subject)
        undo.enter_context(changed(subject, hide_viewport=False))
        yield View(subject, scene)


def _may_move(subject: Any) -> bool:
    parent = subject.parent
    riding = parent and (subject.parent_type != "OBJECT" or parent.type == "CURVE" or _may_move(parent))
    return bool(subject.animation_data or subject.constraints or riding)


def _read(collection: Any, name: str, width: int, kind: Any) -> Array:
    flat = np.empty(len(collection) * width, kind)
    collection.foreach_get(name, flat)
    return flat.reshape(-1, width)


def _points(mesh: Any) -> Array:
    return _read(mesh.vertices, "co", 3, np.float32).astype(float)


def centre_lines(curve: Any) -> list[tuple[Array, bool]]:
    """For each spline of a Curve object, its points (n, 3) on the first frame, and whether it is cyclic."""
    with _bare(curve) as bare, viewed(bare) as view:
        evaluated = view.at(0)
        mesh, matrix = evaluated.to_mesh(), np.array(evaluated.matrix_world)
        if mesh is None or not len(mesh.vertices):
            return []
        points, edges = _points(mesh) @ matrix[:3, :3].T + matrix[:3, 3], _read(mesh.edges, "vertices", 2, np.int32)
        evaluated.to_mesh_clear()
    joined = {(min(edge), max(edge)) for edge in edges.tolist()}
    starts = [index for index in range(len(points)) if (index - 1, index) not in joined]
    return [
        (points[start:end], end - start > 2 and (start, end - 1) in joined)
        for start, end in zip(starts, [*starts[1:], len(points)], strict=True)
    ]


@contextmanager
def _bare(curve: Any) -> Iterator[Any]:
    """A copy that is only a finely drawn line: no bevel, no fill."""
    if curve.mode == "EDIT":
        curve.update_from_editmode()
    copy, data = curve.copy(), curve.data.copy()
    try:
        copy.data = data
        data.animation_data_clear()
        data.dimensions, data.bevel_object, data.taper_object = "3D", None, None
        data.bevel_depth = data.extrude = data.offset = 0.0
        for spline in data.splines:
            spline.resolution_u = max(spline.resolution_u, RESOLUTION)
        for modifier in [each for each in copy.modifiers if each.type not in BENDING]:
            copy.modifiers.remove(modifier)
        yield copy
    finally:
        bpy.data.objects.remove(copy)
        bpy.data.curves.remove(data)
