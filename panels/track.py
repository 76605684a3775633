"""The sub-panel of the Animation scenario."""

from typing import Any

import bpy

from ..scene.settings import active_rig
from .direct import draw_ground
from .widgets import UnderMain, paragraph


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


def draw_contacts(layout: Any, context: Any) -> None:
    rig, column = active_rig(context), layout.column()
    settings = rig.surefoot_track
    draw_ground(column, rig.surefoot)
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


CLASSES = (SUREFOOT_UL_contacts, SUREFOOT_PT_contacts)
