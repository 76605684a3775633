"""The Bones sub-panel: which bone plays which part, with a button on each to correct it."""

from typing import Any

import bpy

from ..errors import RigError
from ..retarget.recognise.bone_map import ARM, LEG, SIDES, TRUNK, label
from ..retarget.recognise.presets import StoredBones, read_record
from ..scene import previews
from ..scene.settings import active_rig
from .widgets import UnderMain, paragraph

GROUPS = (TRUNK, *(tuple(f"{part}_{side}" for part in limb) for limb in (LEG, ARM) for side in SIDES))


class SUREFOOT_PT_bones(UnderMain, bpy.types.Panel):
    bl_label = "Bones"

    def draw(self, context: Any) -> None:
        draw_bones(self.layout, context, active_rig(context))


def draw_bones(layout: Any, context: Any, rig: Any) -> None:
    tools = layout.row(align=True)
    tools.operator("surefoot.find_bones", text="Find", icon="VIEWZOOM")
    tools.operator("surefoot.reset_bones", text="Reset", icon="LOOP_BACK")
    tools.operator("surefoot.load_bone_map", text="", icon="IMPORT")
    tools.operator("surefoot.save_bone_map", text="", icon="EXPORT")
    try:
        record = read_record(rig)
    except RigError as error:
        paragraph(layout, context, str(error), "ERROR")
        return
    if rig.surefoot.show_preview and (preview := previews.of(rig).preview):
        record = StoredBones(record.bones, preview.bones)
    for roles in GROUPS:
        column = layout.column(align=True)
        for role in roles:
            _draw_role(column.split(factor=0.45, align=True), rig, record, role)


def _draw_role(row: Any, rig: Any, record: StoredBones, role: str) -> None:
    row.label(text=label(role))
    if role in record.bones:
        name = record.bones[role]
        row.alert = missing = bool(name) and name not in rig.data.bones
        text, icon = name or "None", "ERROR" if missing else "PINNED"
    else:
        name = record.found.get(role, "")
        text, icon = name if name in rig.data.bones else "Not found" if record.found else "Automatic", "BONE_DATA"
    row.operator("surefoot.set_bone", text=text, icon=icon, translate=False).role = role


CLASSES = (SUREFOOT_PT_bones,)
