"""Add, select and remove the arrows that stand for pushes."""

from typing import Any

import bpy
from bpy.props import FloatVectorProperty, StringProperty

from .. import arguments
from ..errors import SettingError
from ..runtime.progress import Steps
from ..scene.pushes import add_arrow, push_properties
from .baking import Stepped
from .base import OnRig, select

FIRST_PUSH = 3.0  # s into the take, by when a walk is under way


class OnPush(OnRig):
    """For the buttons of one push's row."""

    bl_options = {"UNDO", "INTERNAL"}

    arrow: StringProperty(name="Arrow", description="The name of the push's arrow")


class SUREFOOT_OT_add_push(Stepped, bpy.types.Operator):
    """Add a push on the current frame, as an arrow. Rotate it to aim, and move it up or down the body"""

    bl_idname = "surefoot.add_push"
    bl_label = "Add Push"
    bl_options = {"REGISTER", "UNDO"}

    __annotations__ = {
        **push_properties(options={"SKIP_SAVE"}),
        "direction": FloatVectorProperty(
            name="Direction",
            description="The way that it pushes, in the world's axes",
            default=(1, 0, 0), soft_min=-1, soft_max=1, subtype="XYZ", options={"SKIP_SAVE"},
        ),
        "bone": StringProperty(name="Bone", description="The bone to push, if not the chest", options={"SKIP_SAVE"}),
    }  # fmt: skip

    def steps(self, rig: Any) -> Steps[Any]:
        from ..retarget.recognise.choices import recognised

        given = self.properties
        direction = arguments.direction("The push's direction", given.direction[:])
        if given.bone and given.bone not in rig.pose.bones:
            raise SettingError(f"'{rig.name}' has no bone '{given.bone}' to push. Check its spelling.")
        return (yield from recognised(rig))[0], direction

    def tell(self, rig: Any, result: Any) -> None:
        from ..retarget.blender.clock import scene_fps

        given, scene = self.properties, bpy.context.scene
        if not given.is_property_set("frame"):
            later = min(scene.frame_start + round(FIRST_PUSH * scene_fps()), (scene.frame_start + scene.frame_end) // 2)
            given.frame = scene.frame_current if scene.frame_current > scene.frame_start else later
        bones, direction = result
        arrow = add_arrow(rig, bones, direction, bpy.context.collection)
        for name in (*push_properties(), "bone"):
            setattr(arrow.surefoot_push, name, getattr(given, name))
        if rig.surefoot.scenario == "WALK":
            rig.surefoot.scenario = "PUSH"
        select(bpy.context, arrow)


class SUREFOOT_OT_select_push(OnPush, bpy.types.Operator):
    """Select this push's arrow, to aim it and to see its settings"""

    bl_idname = "surefoot.select_push"
    bl_label = "Select Push"

    def act(self, context: Any, rig: Any) -> None:
        if arrow := context.view_layer.objects.get(self.arrow):
            if context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            select(context, arrow)


class SUREFOOT_OT_remove_push(OnPush, bpy.types.Operator):
    """Delete this push and its arrow"""

    bl_idname = "surefoot.remove_push"
    bl_label = "Remove Push"

    def act(self, context: Any, rig: Any) -> None:
        arrow = context.scene.objects.get(self.arrow)
        if arrow and arrow.surefoot_push.rig == rig:
            if arrow == context.view_layer.objects.active and rig.name in context.view_layer.objects:
                select(context, rig)
            bpy.data.objects.remove(arrow)


CLASSES = (SUREFOOT_OT_add_push, SUREFOOT_OT_select_push, SUREFOOT_OT_remove_push)
