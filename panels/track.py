"""The sub-panels of the Animation scenario, and that of the limbs' strength."""

from typing import Any

import bpy

from ..scene.settings import LIMBS, active_rig
from .widgets import UnderMain, paragraph, setting


class SUREFOOT_UL_contacts(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any) -> None:
        row = layout.row(align=True)
        row.label(icon="DOT")
        row.prop(item, "foot", text="")
        row.prop(item, "frames", text="")


class SUREFOOT_PT_contacts(UnderMain, bpy.types.Panel):
    bl_label = "Ground and Contacts"
    scenarios = ("ANIMATION",)

    def draw(self, context: Any) -> None:
        draw_contacts(self.layout, context)


class SUREFOOT_PT_limbs(UnderMain, bpy.types.Panel):
    bl_label = "Strength by Limb"

    def draw(self, context: Any) -> None:
        column = self.layout.column()
        for name in LIMBS:
            setting(column, active_rig(context).surefoot, "limb_" + name)


def draw_contacts(layout: Any, context: Any) -> None:
    rig, column = active_rig(context), layout.column()
    settings = rig.surefoot_track
    setting(column, rig.surefoot, "ground", "Level Floor")
    setting(column, rig.surefoot, "grounds", "None")
    setting(column, rig.surefoot, "friction")
    layout.operator("surefoot.find_contacts", icon="VIEWZOOM")
    if not settings.contacts:
        paragraph(layout, context, "Contacts are worked out at each bake.", "INFO")
        return
    row = layout.row()
    row.template_list("SUREFOOT_UL_contacts", "", settings, "contacts", settings, "active_contact", rows=4)
    buttons = row.column(align=True)
    buttons.operator("surefoot.add_contact", text="", icon="ADD")
    buttons.operator("surefoot.remove_contact", text="", icon="REMOVE")
    buttons.operator("surefoot.remove_contact", text="", icon="TRASH").all = True


CLASSES = (SUREFOOT_UL_contacts, SUREFOOT_PT_contacts, SUREFOOT_PT_limbs)
