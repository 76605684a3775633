"""The panel's Bake button, and its choice of character and cycle."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..runtime.progress import Steps
from ..scene.pushes import arrows_of
from .baking import Baking
from .base import OnRig, given, load_api, select


def bake_steps(rig: Any) -> Steps[Any]:
    from . import keywords

    api, scenario = load_api(), rig.surefoot.scenario
    if scenario == "JUMP":
        return (yield from api.jump_steps(rig, **keywords.for_jump(rig)))
    if scenario == "ANIMATION":
        return (yield from api.track_steps(rig, **keywords.for_track(rig, {})))
    if scenario == "SHOT":
        return (yield from api.shot_steps(rig, **keywords.for_shot(rig)))
    if scenario == "SNOWBOARD":
        return (yield from api.snowboard_steps(rig, **keywords.for_run(rig)))
    return (yield from api.walk_steps(rig, **keywords.for_scenario(rig)))


class SUREFOOT_OT_bake(Baking, bpy.types.Operator):
    """Simulate the chosen scenario, and bake it to a new take. Your own animation is kept"""

    bl_idname = "surefoot.bake"
    bl_label = "Bake"

    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        if rig.library:
            return "The rig is linked. Use Object > Library Override > Make"
        if rig.surefoot.scenario == "PUSH" and not any(arrow.surefoot_push.enabled for arrow in arrows_of(rig)):
            return "Add a push first"
        if rig.surefoot.scenario == "SHOT" and not rig.surefoot_shot.beats:
            return "Add a beat first"
        return None

    def steps(self, rig: Any) -> Steps[Any]:
        return bake_steps(rig)


class SUREFOOT_OT_pick_character(bpy.types.Operator):
    """Select this character"""

    bl_idname = "surefoot.pick_character"
    bl_label = "Pick Character"
    bl_options = {"UNDO", "INTERNAL"}

    rig: StringProperty(name="Armature", description="The name of the character's armature")

    def execute(self, context: Any) -> set[Any]:
        if (rig := context.view_layer.objects.get(self.rig)) is None:
            return {"CANCELLED"}
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select(context, rig)
        return {"FINISHED"}


class SUREFOOT_OT_use_cycle(OnRig, bpy.types.Operator):
    """Walk in the style of this action"""

    bl_idname = "surefoot.use_cycle"
    bl_label = "Use Cycle"
    bl_options = {"UNDO", "INTERNAL"}

    cycle: StringProperty(name="Cycle", description="The name of the cycle's action")

    def act(self, context: Any, rig: Any) -> None:
        rig.surefoot.cycle = given(self, ["cycle"]).get("cycle")


CLASSES = (SUREFOOT_OT_bake, SUREFOOT_OT_use_cycle, SUREFOOT_OT_pick_character)
