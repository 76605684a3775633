"""The Push Study and Tuning panels, which a preference shows."""

from typing import Any

import bpy

from ..scene.preferences import shows_research
from ..scene.settings import WALKING, active_rig
from .widgets import UnderMain, labelled, paragraph, setting


def _notes(layout: Any, context: Any, notes: str) -> None:
    if notes:
        box = layout.box()
        for number, line in enumerate(notes.splitlines()):
            paragraph(box, context, line, "DOT" if number else "INFO")


class Research(UnderMain):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return shows_research(context) and super().poll(context)


class SUREFOOT_PT_study(Research, bpy.types.Panel):
    bl_label = "Push Study"
    scenarios = WALKING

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
        row = labelled(column, "Trial")
        row.prop(settings, "trial", text="")
        row.operator("surefoot.bake_trial", text="Bake")
        _notes(self.layout, context, settings.study_notes)


class SUREFOOT_PT_tuning(Research, bpy.types.Panel):
    bl_label = "Tuning"

    def draw(self, context: Any) -> None:
        settings, column = active_rig(context).surefoot_study, self.layout.column()
        setting(column, settings, "preset", "Built In")
        setting(column, settings, "generations")
        column.operator("surefoot.tune", icon="PLAY")
        _notes(self.layout, context, settings.tuning_notes)


CLASSES = (SUREFOOT_PT_study, SUREFOOT_PT_tuning)
