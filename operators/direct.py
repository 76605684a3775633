"""Add what directs a shot: a path, a target, a push, and the objects to collide with or to avoid."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, IntProperty, StringProperty
from mathutils import Vector

from ..errors import SurefootError
from ..scene.pushes import add_arrow, push_properties
from ..scene.settings import active_rig, stamp

# In legs, ahead of the character and to its left.
PATH = ((0, 0), (2.5, 0), (5, 1.2), (7.5, 1.2))
TARGET = (5, 0)
FIRST_PUSH = 3.0  # s into the take, by when a walk is under way
LISTS = [("colliders", "Colliders", "Objects to collide with"), ("obstacles", "Obstacles", "Objects to walk around")]
SOLID = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


class OnRig:
    """A mixin for operators, which give it `act`."""

    bl_options = {"REGISTER", "UNDO"}
    report: Any

    def act(self, context: Any, rig: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select the character's armature")
        return active_rig(context) is not None

    def execute(self, context: Any) -> set[Any]:
        try:
            self.act(context, active_rig(context))
        except SurefootError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class OnPush(OnRig):
    """For the buttons of one push's row."""

    bl_options = {"UNDO", "INTERNAL"}

    arrow: StringProperty(name="Arrow", description="The name of the push's arrow")


def _start(rig: Any) -> tuple[Any, Any, Any]:
    """Where a walk would start, and one leg's length ahead and to the left, in the scene."""
    from ..shots.places import starting_place

    return tuple(Vector(each) for each in starting_place(rig))


def _select(context: Any, added: Any) -> None:
    """Hand the object to the user. In another mode, the selection is not theirs to lose."""
    if context.mode == "OBJECT":
        for each in context.selected_objects:
            each.select_set(False)
        added.select_set(True)
        context.view_layer.objects.active = added


class SUREFOOT_OT_add_path(OnRig, bpy.types.Operator):
    """Add a curve that starts at the character's feet, and make it the path. Shape it in Edit Mode"""

    bl_idname = "surefoot.add_path"
    bl_label = "Add Path"

    def act(self, context: Any, rig: Any) -> None:
        place, ahead, left = _start(rig)
        curve = bpy.data.curves.new("Path", "CURVE")
        curve.dimensions = "3D"
        points = curve.splines.new("BEZIER").bezier_points
        points.add(len(PATH) - 1)
        for point, (along, aside) in zip(points, PATH, strict=True):
            point.co = along * ahead + aside * left
        for point in points:
            point.handle_left_type = point.handle_right_type = "AUTO"
        path = bpy.data.objects.new("Path", curve)
        path.location, path.show_in_front = place, True
        context.collection.objects.link(path)
        rig.surefoot.path, rig.surefoot.target = path, None
        _select(context, path)


class SUREFOOT_OT_add_target(OnRig, bpy.types.Operator):
    """Add a marker ahead of the character, and make it the target. Move it, or animate it"""

    bl_idname = "surefoot.add_target"
    bl_label = "Add Target"

    def act(self, context: Any, rig: Any) -> None:
        place, ahead, left = _start(rig)
        target = bpy.data.objects.new("Target", None)
        target.location = place + TARGET[0] * ahead + TARGET[1] * left
        target.empty_display_type, target.empty_display_size, target.show_name = "SPHERE", ahead.length / 4, True
        context.collection.objects.link(target)
        rig.surefoot.path, rig.surefoot.target = None, target
        _select(context, target)


class SUREFOOT_OT_add_push(OnRig, bpy.types.Operator):
    """Add a push on the current frame, as an arrow. Rotate it to aim, and move it up or down the body"""

    bl_idname = "surefoot.add_push"
    bl_label = "Add Push"

    __annotations__ = {
        **push_properties(options={"SKIP_SAVE"}),
        "direction": FloatVectorProperty(
            name="Direction",
            description="The way that it pushes, in the world's axes",
            default=(1, 0, 0), soft_min=-1, soft_max=1, subtype="XYZ", options={"SKIP_SAVE"},
        ),
        "bone": StringProperty(name="Bone", description="The bone to push, if not the chest", options={"SKIP_SAVE"}),
    }  # fmt: skip

    def act(self, context: Any, rig: Any) -> None:
        from .. import api, arguments
        from ..retarget.reading import scene_fps

        given: Any = self.properties
        scene, direction = context.scene, arguments.direction("The push's direction", given.direction[:])
        if given.bone and given.bone not in rig.pose.bones:
            raise api.SettingError(f"'{rig.name}' has no bone '{given.bone}' to push. Check its spelling.")
        if not given.is_property_set("frame"):
            later = min(scene.frame_start + round(FIRST_PUSH * scene_fps()), (scene.frame_start + scene.frame_end) // 2)
            given.frame = scene.frame_current if scene.frame_current > scene.frame_start else later
        arrow = add_arrow(rig, api.bone_map(rig), direction, context.collection)
        for name in (*push_properties(), "bone"):
            setattr(arrow.surefoot_push, name, getattr(given, name))
        _select(context, arrow)


class SUREFOOT_OT_select_push(OnPush, bpy.types.Operator):
    """Select this push's arrow, to aim it and to see its settings"""

    bl_idname = "surefoot.select_push"
    bl_label = "Select Push"

    def act(self, context: Any, rig: Any) -> None:
        if arrow := context.view_layer.objects.get(self.arrow):
            if context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            _select(context, arrow)


class SUREFOOT_OT_remove_push(OnPush, bpy.types.Operator):
    """Delete this push and its arrow"""

    bl_idname = "surefoot.remove_push"
    bl_label = "Remove Push"

    def act(self, context: Any, rig: Any) -> None:
        arrow = context.scene.objects.get(self.arrow)
        if arrow and arrow.surefoot_push.rig == rig:
            if arrow == context.view_layer.objects.active and rig.name in context.view_layer.objects:
                _select(context, rig)
            bpy.data.objects.remove(arrow)


class SUREFOOT_OT_add_objects(OnRig, bpy.types.Operator):
    """Add the selected objects to the list, or with none selected, an empty row"""

    bl_idname = "surefoot.add_objects"
    bl_label = "Add Objects"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="List", description="The list to add to", items=LISTS)

    def act(self, context: Any, rig: Any) -> None:
        rows = getattr(rig.surefoot, self.kind)
        taken = {rig.surefoot.path, rig.surefoot.ground, *rig.children_recursive, *(row.object for row in rows)}
        chosen = [each for each in context.selected_objects if each.type in SOLID or each.instance_collection]
        for each in [each for each in chosen if each not in taken and each.find_armature() != rig] or [None]:
            rows.add().object = each
        stamp(rig.surefoot)


class SUREFOOT_OT_remove_object(OnRig, bpy.types.Operator):
    """Take this object off the list. It stays in the scene"""

    bl_idname = "surefoot.remove_object"
    bl_label = "Remove from List"
    bl_options = {"UNDO", "INTERNAL"}

    kind: EnumProperty(name="List", description="The list to remove from", items=LISTS)
    index: IntProperty(name="Row", description="The row to remove, from zero", min=0)

    def act(self, context: Any, rig: Any) -> None:
        getattr(rig.surefoot, self.kind).remove(self.index)


class SUREFOOT_OT_reset_collider(OnRig, bpy.types.Operator):
    """Give this collider back its own place and keys, so that you can change them"""

    bl_idname = "surefoot.reset_collider"
    bl_label = "Reset Collider"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Row", description="The collider's row, from zero", min=0)

    def act(self, context: Any, rig: Any) -> None:
        from ..retarget.props import unbake

        for row in rig.surefoot.colliders[self.index : self.index + 1]:
            if row.object:
                unbake(row.object)


CLASSES = (
    SUREFOOT_OT_add_path,
    SUREFOOT_OT_add_target,
    SUREFOOT_OT_add_push,
    SUREFOOT_OT_select_push,
    SUREFOOT_OT_remove_push,
    SUREFOOT_OT_add_objects,
    SUREFOOT_OT_remove_object,
    SUREFOOT_OT_reset_collider,
)
