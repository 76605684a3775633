"""The Bones sub-panel: which bone plays which part, with a button on each to correct it."""

import textwrap
from typing import Any

import bpy

from ..errors import RigError
from ..retarget.bone_map import ARM, LEG, SIDES, TRUNK, label
from ..retarget.presets import Record, read_record

GROUPS = (TRUNK, *(tuple(f"{part}_{side}" for part in limb) for limb in (LEG, ARM) for side in SIDES))
LINE = 36  # characters that fit across the sidebar


class SUREFOOT_PT_bones(bpy.types.Panel):
    bl_label = "Bones"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Surefoot"
    bl_parent_id = "SUREFOOT_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and context.object.type == "ARMATURE"

    def draw(self, context: Any) -> None:
        draw_bones(self.layout, context.object)


def draw_bones(layout: Any, rig: Any) -> None:
    tools = layout.row(align=True)
    tools.operator("surefoot.find_bones", text="Find", icon="VIEWZOOM")
    tools.operator("surefoot.reset_bones", text="Reset", icon="LOOP_BACK")
    tools.operator("surefoot.load_bone_map", text="", icon="IMPORT")
    tools.operator("surefoot.save_bone_map", text="", icon="EXPORT")
    try:
        record = read_record(rig)
    except RigError as error:
        column = layout.column(align=True)
        column.alert = True
        for line in textwrap.wrap(str(error), LINE):
            column.label(text=line)
        return
    for roles in GROUPS:
        column = layout.column(align=True)
        for role in roles:
            _draw_role(column.split(factor=0.45, align=True), rig, record, role)


def _draw_role(row: Any, rig: Any, record: Record, role: str) -> None:
    row.label(text=label(role))
    if role in record.bones:
        name = record.bones[role]
        row.alert = missing = bool(name) and name not in rig.data.bones
        text, icon = name or "None", "ERROR" if missing else "PINNED"
    else:
        name = record.found.get(role, "")
        text, icon = name if name in rig.data.bones else "Automatic", "AUTO"
    row.operator("surefoot.set_bone", text=text, icon=icon, translate=False).role = role


CLASSES = (SUREFOOT_PT_bones,)
