"""Bake a jump, predict how high one can be, and edit the list of the user's own poses."""

from typing import Any

import bpy
from bpy.props import IntProperty

from ..retarget.blender.clock import stretch
from ..runtime.progress import Steps
from ..scene.jump_settings import STATES, jump_properties, stamp, strength_of
from ..scene.settings import keywords
from ..scene.walk_properties import LIFE
from .baking import Baking, Stepped
from .base import OnRig, given, life_options, load_api, object_names
from .placing import Placing, marker

PLAIN = tuple(jump_properties())
PLACES = ("target", "ground")
LANDING = 1.0  # legs ahead


class SUREFOOT_OT_jump(Baking, bpy.types.Operator):
    """Simulate the character jumping and landing, and bake that to a new action. It needs no animation"""

    bl_idname = "surefoot.jump"
    bl_label = "Bake Jump"

    __annotations__ = jump_properties(options={"SKIP_SAVE"}) | object_names(*PLACES) | life_options()

    def steps(self, rig: Any) -> Steps[Any]:
        from .keywords import for_jump

        asked = given(self, (*PLAIN, *PLACES, *LIFE))
        unaimed = {"distance": 0.0, "target": None} if asked.keys() & {"distance", "target"} else {}
        return (yield from load_api().jump_steps(rig, **for_jump(rig) | unaimed | asked))


class SUREFOOT_OT_jump_reach(Stepped, bpy.types.Operator):
    """Predict how high the character can jump at its Strength, without baking"""

    bl_idname = "surefoot.jump_reach"
    bl_label = "How High Can It Jump?"

    def steps(self, rig: Any) -> Steps[Any]:
        from ..shots.jump import jump_reach_steps

        return jump_reach_steps(rig, **keywords(rig, ("strength", "stature")))

    def tell(self, rig: Any, result: Any) -> None:
        rig.surefoot_jump.reach, rig.surefoot_jump.reach_strength = result, strength_of(rig)
        stamp(rig.surefoot_jump)


class SUREFOOT_OT_add_landing(Placing, bpy.types.Operator):
    """Add a marker on the floor ahead of the character, and make it the place to land. Move it"""

    bl_idname = "surefoot.add_landing"
    bl_label = "Add Target"

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        rig.surefoot_jump.target = marker("Landing", start + LANDING * ahead, "SPHERE", ahead.length / 8)
        return rig.surefoot_jump.target


class SUREFOOT_OT_add_jump_pose(OnRig, bpy.types.Operator):
    """Use the current frame of the active action as the pose for a part of the jump"""

    bl_idname = "surefoot.add_jump_pose"
    bl_label = "Add Own Pose"

    def act(self, context: Any, rig: Any) -> None:
        taken = {row.state for row in rig.surefoot_jump.poses}
        row = rig.surefoot_jump.poses.add()
        row.state = next((state for state, *_ in STATES[1:] if state not in taken), "stand")
        row.action, row.frame = (
            rig.animation_data and rig.animation_data.action,
            round(context.scene.frame_current * stretch()),
        )


class SUREFOOT_OT_remove_jump_pose(OnRig, bpy.types.Operator):
    """Go back to the built-in pose for this part of the jump"""

    bl_idname = "surefoot.remove_jump_pose"
    bl_label = "Remove Pose"

    __annotations__ = {"index": IntProperty(name="Index", description="The pose's place in the list", min=0)}

    def act(self, context: Any, rig: Any) -> None:
        rig.surefoot_jump.poses.remove(self.properties.index)


CLASSES = (
    SUREFOOT_OT_jump,
    SUREFOOT_OT_jump_reach,
    SUREFOOT_OT_add_landing,
    SUREFOOT_OT_add_jump_pose,
    SUREFOOT_OT_remove_jump_pose,
)
