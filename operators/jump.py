"""Bake a jump, predict how high one can be, and edit the list of the user's own poses."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from ..errors import SettingError, SurefootError
from ..scene.jump_settings import STATES, jump_properties, leap_keywords, stamp, strength_of
from ..scene.settings import active_rig, keywords, present
from ..scene.study_settings import preset_keywords
from .baking import Baking, summarise

PLAIN = tuple(jump_properties())
PLACES = ("target", "ground")


class SUREFOOT_OT_jump(Baking, bpy.types.Operator):
    """Simulate the character jumping and landing, and bake that to a new action. It needs no animation"""

    bl_idname = "surefoot.jump"
    bl_label = "Bake Jump"

    __annotations__ = {
        **jump_properties(options={"SKIP_SAVE"}),
        **{
            name: StringProperty(name=name.title(), description=f"The name of the {name} object", options={"SKIP_SAVE"})
            for name in PLACES
        },
    }

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api
        from ..scene.direction import with_keys

        given: Any = self.properties
        chosen = leap_keywords(rig) | with_keys(rig, keywords(rig, ("friction", "strength", "stature", "root_motion")))
        chosen |= {"balance": rig.surefoot_jump.balance, "ground": present(rig.surefoot.ground)} | preset_keywords(rig)
        if given.is_property_set("distance") or given.is_property_set("target"):
            chosen |= {"distance": 0.0, "target": None}
        chosen |= {name: getattr(given, name) for name in PLAIN if given.is_property_set(name)}
        for place in (name for name in PLACES if given.is_property_set(name)):
            name = getattr(given, place)
            if name and name not in bpy.data.objects:
                raise SettingError(f"This file has no '{name}' to use as the {place}. Check its spelling.")
            chosen[place] = bpy.data.objects.get(name)
        return (yield from api.jump_steps(rig, **chosen))

    def summary(self, result: Any) -> str:
        outcome, *details = summarise(result).splitlines()
        jumps = [
            f"It rose {jump['height']:.2f} m and went {jump['distance']:.2f} m." for jump in result.report["jumps"]
        ]
        return "\n".join([outcome, *dict.fromkeys(jumps), *details])


class ForRig:
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Baking.progress is None and active_rig(context) is not None


class SUREFOOT_OT_jump_reach(ForRig, bpy.types.Operator):
    """Predict how high the character can jump at its Strength, without baking"""

    bl_idname = "surefoot.jump_reach"
    bl_label = "How High Can It Jump?"

    def execute(self, context: Any) -> set[Any]:
        from .. import api

        rig = active_rig(context)
        try:
            reach = api.jump_reach(rig, **keywords(rig, ("strength", "stature")))
        except SurefootError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        rig.surefoot_jump.reach, rig.surefoot_jump.reach_strength = reach, strength_of(rig)
        stamp(rig.surefoot_jump)
        return {"FINISHED"}


class SUREFOOT_OT_add_jump_pose(ForRig, bpy.types.Operator):
    """Use the current frame of the active action as the pose for a part of the jump"""

    bl_idname = "surefoot.add_jump_pose"
    bl_label = "Add Own Pose"

    def execute(self, context: Any) -> set[Any]:
        rig = active_rig(context)
        taken = {row.state for row in rig.surefoot_jump.poses}
        row = rig.surefoot_jump.poses.add()
        row.state = next((state for state, *_ in STATES[1:] if state not in taken), "stand")
        row.action, row.frame = rig.animation_data and rig.animation_data.action, context.scene.frame_current
        return {"FINISHED"}


class SUREFOOT_OT_remove_jump_pose(ForRig, bpy.types.Operator):
    """Go back to the built-in pose for this part of the jump"""

    bl_idname = "surefoot.remove_jump_pose"
    bl_label = "Remove Pose"

    __annotations__ = {"index": IntProperty(name="Index", description="The pose's place in the list", min=0)}

    def execute(self, context: Any) -> set[Any]:
        given: Any = self.properties
        active_rig(context).surefoot_jump.poses.remove(given.index)
        return {"FINISHED"}


CLASSES = (SUREFOOT_OT_jump, SUREFOOT_OT_jump_reach, SUREFOOT_OT_add_jump_pose, SUREFOOT_OT_remove_jump_pose)
