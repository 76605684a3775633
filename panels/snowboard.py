"""The Snowboard panel, and the rider's own settings under it."""

from typing import Any

import bpy

from ..scene.settings import active_rig, present
from .widgets import UnderMain, labelled, setting


class SUREFOOT_PT_snowboard(UnderMain, bpy.types.Panel):
    bl_label = "Snowboard"

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_snow, self.layout.column()
        if not present(settings.ground):
            setting(column, settings, "slope")
        setting(column, settings, "ground", "A Plane")
        for name in ("snow", "speed", "seconds", "stop", "overlay"):
            setting(column, settings, name)
        for index, gate in enumerate(settings.gates):
            row = labelled(column, f"Gate {index + 1}")
            row.prop(gate, "object", text="")
            row.operator("surefoot.remove_gate", text="", icon="X").index = index
        column.operator("surefoot.add_gate", icon="ADD")
        bake = self.layout.row()
        bake.scale_y = 1.5
        bake.operator("surefoot.snowboard", icon="PLAY")


class SUREFOOT_PT_snowboard_rider(UnderMain, bpy.types.Panel):
    bl_label = "Rider"
    bl_parent_id = "SUREFOOT_PT_snowboard"

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_snow, self.layout.column()
        for name in ("stance", "balance", "lean"):
            setting(column, settings, name)
        setting(column, settings, "board", "Made to Fit")
        setting(column, settings, "poses", "Steer by Itself")
        column.operator("surefoot.three_turns", icon="KEYINGSET")


CLASSES = (SUREFOOT_PT_snowboard, SUREFOOT_PT_snowboard_rider)
