"""The sub-panels of a snowboard run, and of its rider."""

from typing import Any

import bpy

from ..scene.settings import active_rig
from .widgets import UnderMain, setting


class SUREFOOT_PT_snowboard(UnderMain, bpy.types.Panel):
    bl_label = "Run"
    scenarios = ("SNOWBOARD",)

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_snow, self.layout.column()
        setting(column, settings, "ground", "A Plane")
        setting(column, settings.id_data.surefoot, "grounds", "None")
        for name in ("snow", "speed", "seconds", "stop", "overlay"):
            setting(column, settings, name)


class SUREFOOT_PT_snowboard_rider(UnderMain, bpy.types.Panel):
    bl_label = "Rider"
    scenarios = ("SNOWBOARD",)

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_snow, self.layout.column()
        for name in ("stance", "balance", "lean"):
            setting(column, settings, name)
        setting(column, settings, "board", "Made to Fit")
        setting(column, settings, "poses", "Steer by Itself")
        column.operator("surefoot.three_turns", icon="KEYINGSET")


CLASSES = (SUREFOOT_PT_snowboard, SUREFOOT_PT_snowboard_rider)
