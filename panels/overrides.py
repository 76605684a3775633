"""The Overrides sub-panel: a value of the user's own for each thing that Surefoot would work out."""

from typing import Any

import bpy

from ..scene.settings import WALKING, active_rig
from .widgets import UnderMain, setting

GROUPS = {
    "Cycle": ("frames", "source_fps", "source_scale", "speed_gain", "mirror"),
    "Foot Plants (land, lift)": ("left_contact", "right_contact", "fade_in", "fade_out"),
    "Character": ("stature", "root_motion"),
}


class SUREFOOT_PT_overrides(UnderMain, bpy.types.Panel):
    bl_label = "Overrides"

    def draw(self, context: Any) -> None:
        draw_overrides(self.layout, active_rig(context).surefoot)


def draw_overrides(layout: Any, settings: Any) -> None:
    for title, names in GROUPS.items():
        if settings.scenario == "SHOT" and title == "Cycle":
            names = names[:2]
        elif title != "Character" and settings.scenario not in WALKING:
            continue
        column = layout.column()
        column.label(text=title)
        for name in names:
            setting(column, settings, name)
        if title == "Cycle" and settings.scenario in WALKING:
            column.operator("surefoot.walk", text="Bake Built-in Walk", icon="ARMATURE_DATA").built_in = True
    column = layout.column()
    column.label(text="Take")
    if settings.scenario == "ANIMATION":
        setting(column, settings, "source_fps")
    if settings.scenario != "ANIMATION" or settings.source:
        setting(column, settings, "start_frame", "The Scene's")


CLASSES = (SUREFOOT_PT_overrides,)
