"""The Surefoot tab: the character, its cycle, Bake, and what the last bake did."""

from typing import Any

import bpy

from ..operators.baking import Baking
from ..operators.walk import selected_rigs
from ..scene.settings import active_rig, present
from .widgets import InSidebar, paragraph, setting


class SUREFOOT_PT_main(InSidebar, bpy.types.Panel):
    bl_label = "Surefoot"

    def draw(self, context: Any) -> None:
        draw_main(self.layout, context)


def draw_main(layout: Any, context: Any) -> None:
    rig = active_rig(context)
    if rig is None:
        paragraph(layout, context, "Select a rigged character, or add the sample one.", "INFO")
        layout.operator("surefoot.add_mannequin", icon="OUTLINER_OB_ARMATURE")
        return
    settings = rig.surefoot
    directed = present(settings.path) or present(settings.target)
    header = layout.row()
    header.label(text=rig.name, icon="OUTLINER_OB_ARMATURE", translate=False)
    header.operator("surefoot.add_mannequin", text="", icon="ADD")
    column = layout.column()
    setting(column, settings, "cycle", "Active Action")
    setting(column, settings, "source", "This Rig")
    setting(column, settings, "seconds", "Until Arrival" if directed else "Scene Range")
    setting(column, settings, "friction")
    if Baking.progress is not None:
        layout.progress(factor=Baking.progress, text=f"{Baking.progress:.0%}  (Esc cancels)")
        return
    bake = layout.row()
    bake.scale_y = 1.5
    bake.operator("surefoot.walk", icon="PLAY")
    layout.operator("surefoot.walk", text="Bake Built-in Walk", icon="ARMATURE_DATA").built_in = True
    if (count := len(selected_rigs(context))) > 1:
        layout.operator("surefoot.walk_selected", text=f"Bake {count} Selected", icon="COMMUNITY")
    if settings.summary:
        box = layout.box()
        outcome, *details = settings.summary.splitlines()
        paragraph(box, context, outcome, "ERROR" if settings.fell else "CHECKMARK")
        for detail in details:
            paragraph(box, context, detail, "DOT")
        for note in settings.notes.splitlines():
            paragraph(box, context, note, "INFO")


CLASSES = (SUREFOOT_PT_main,)
