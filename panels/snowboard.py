"""The sub-panel of a snowboard run."""

from typing import Any

import bpy

from ..scene.settings import active_rig
from .widgets import UnderMain, folded, setting


class SUREFOOT_PT_snowboard(UnderMain, bpy.types.Panel):
    bl_label = "Run"
    scenarios = ("SNOWBOARD",)

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_snow, self.layout.column()
        setting(column, settings, "ground", "A Plane")
        setting(column, settings.id_data.surefoot, "grounds", "None")
        for name in ("snow", "speed", "seconds", "stop", "rehearse", "overlay"):
            setting(column, settings, name)
        for title, draw in (("Spins", draw_spins), ("Rider", draw_rider)):
            if body := folded(self.layout, title.lower(), title):
                draw(body, settings)


def draw_spins(layout: Any, settings: Any) -> None:
    for index, spin in enumerate(settings.spins):
        box = layout.box().column()
        row = box.row(align=True)
        row.prop(spin, "object", text="")
        row.operator("surefoot.remove_spin", text="", icon="REMOVE").index = index
        setting(box, spin, "degrees")
    layout.operator("surefoot.add_spin", icon="ADD")


def draw_rider(layout: Any, settings: Any) -> None:
    for name in ("stance", "balance", "lean"):
        setting(layout, settings, name)
    setting(layout, settings, "board", "Made to Fit")
    setting(layout, settings, "poses", "Steer by Itself")
    layout.operator("surefoot.three_turns", icon="KEYINGSET")


CLASSES = (SUREFOOT_PT_snowboard,)
