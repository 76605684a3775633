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
        for name in ("snow", "speed", "seconds", "stop", "rehearse", "overlay"):
            setting(column, settings, name)


class SUREFOOT_PT_snowboard_spins(UnderMain, bpy.types.Panel):
    bl_label = "Spins"
    scenarios = ("SNOWBOARD",)

    def draw(self, context: Any) -> None:
        for index, spin in enumerate(active_rig(context).surefoot_snow.spins):
            box = self.layout.box().column()
            row = box.row(align=True)
            row.prop(spin, "object", text="")
            row.operator("surefoot.remove_spin", text="", icon="REMOVE").index = index
            setting(box, spin, "degrees")
        self.layout.operator("surefoot.add_spin", icon="ADD")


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


CLASSES = (SUREFOOT_PT_snowboard, SUREFOOT_PT_snowboard_spins, SUREFOOT_PT_snowboard_rider)
