"""The Push Study and Tuning panels."""

from typing import Any

import bpy

from ..scene.settings import active_rig
from .widgets import UnderMain, labelled, setting


class SUREFOOT_PT_study(UnderMain, bpy.types.Panel):
    bl_label = "Push Study"

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_study, self.layout.column()
        for name in ("trials", "seed", "out"):
            setting(column, settings, name)
        setting(column, settings, "human", "None")
        setting(column, settings, "energy")
        run = self.layout.row()
        run.scale_y = 1.5
        run.operator("surefoot.push_study", icon="PLAY")
        column = self.layout.column()
        column.operator("surefoot.open_report", icon="URL")
        column.operator("surefoot.copy_report_command", icon="COPYDOWN")
        row = labelled(column, "Trial")
        row.prop(settings, "trial", text="")
        row.operator("surefoot.bake_trial", text="Bake")


class SUREFOOT_PT_tuning(UnderMain, bpy.types.Panel):
    bl_label = "Tuning"

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_study, self.layout.column()
        setting(column, settings, "preset", "Built In")
        setting(column, settings, "generations")
        column.operator("surefoot.tune", icon="PLAY")


CLASSES = (SUREFOOT_PT_study, SUREFOOT_PT_tuning)
