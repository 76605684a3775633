"""Add a path or a target in front of the character, at its size, and ready to be moved."""

from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Vector

from ..runtime.progress import Steps
from .baking import Stepped
from .base import select

# In legs, ahead of the character and to its left.
PATH = ((0, 0), (2.5, 0), (5, 1.2), (7.5, 1.2))
TARGET = 5.0


class Placing(Stepped):
    """A mixin for operators, which give it `place`."""

    bl_options = {"REGISTER", "UNDO"}

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        """Make any object, from where a walk would start, and one leg's length ahead and to the left."""
        raise NotImplementedError

    def steps(self, rig: Any) -> Steps[Any]:
        from ..shots.places import starting_place

        return starting_place(rig)

    def tell(self, rig: Any, result: Any) -> None:
        if added := self.place(rig, *map(Vector, result)):
            bpy.context.collection.objects.link(added)
            select(bpy.context, added)


def marker(name: str, place: Any, shape: str, size: float) -> Any:
    empty = bpy.data.objects.new(name, None)
    empty.location, empty.empty_display_type, empty.empty_display_size, empty.show_name = place, shape, size, True
    return empty


def curve_through(start: Any, offsets: Sequence[Any]) -> Any:
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    points = curve.splines.new("BEZIER").bezier_points
    points.add(len(offsets) - 1)
    for point, offset in zip(points, offsets, strict=True):
        point.co = offset
    for point in points:
        point.handle_left_type = point.handle_right_type = "AUTO"
    path = bpy.data.objects.new("Path", curve)
    path.location, path.show_in_front = start, True
    return path


class SUREFOOT_OT_add_path(Placing, bpy.types.Operator):
    """Add a curve that starts at the character's feet, and make it the path. Shape it in Edit Mode"""

    bl_idname = "surefoot.add_path"
    bl_label = "Add Path"

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        path = curve_through(start, [along * ahead + aside * left for along, aside in PATH])
        rig.surefoot.path, rig.surefoot.target = path, None
        return path


class SUREFOOT_OT_add_target(Placing, bpy.types.Operator):
    """Add a marker ahead of the character, and make it the target. Move it, or animate it"""

    bl_idname = "surefoot.add_target"
    bl_label = "Add Target"

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        target = marker("Target", start + TARGET * ahead, "SPHERE", ahead.length / 4)
        rig.surefoot.path, rig.surefoot.target = None, target
        return target


CLASSES = (SUREFOOT_OT_add_path, SUREFOOT_OT_add_target)
