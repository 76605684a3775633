"""The Takes sub-panel: the rig's bakes, and what can be done with the one that is playing."""

from typing import Any

import bpy

from ..errors import SurefootError
from ..retarget.blender.provenance import current_bake
from ..scene.settings import active_rig
from ..takes import record
from ..takes.comparing import compare_takes
from ..takes.shelf import is_take
from .widgets import UnderMain, paragraph, setting


class SUREFOOT_UL_takes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, action: Any, icon: int, scene: Any, name: str) -> None:
        rig = active_rig(context)
        try:
            outcome = record.read(rig, action).outcome
        except SurefootError:
            outcome = record.Outcome("Unreadable", [], [], True, [])
        text = f"{action.name.removeprefix(f'{rig.name} Surefoot ')}: {outcome.headline}"
        layout.label(text=text, icon="ERROR" if outcome.fell else "NONE", translate=False)
        shown = "GHOST_ENABLED" if rig.surefoot.compared == action else "GHOST_DISABLED"
        layout.operator("surefoot.compare_take", text="", icon=shown, emboss=False).take = action.name

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        rig, wanted = active_rig(context), self.filter_name.lower()
        listed = (rig is not None and is_take(rig, action) and wanted in action.name.lower() for action in data.actions)
        return [self.bitflag_filter_item * each for each in listed], []


class SUREFOOT_PT_takes(UnderMain, bpy.types.Panel):
    bl_label = "Takes"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return (rig := active_rig(context)) is not None and any(is_take(rig, action) for action in bpy.data.actions)

    def draw(self, context: Any) -> None:
        draw_takes(self.layout, context, active_rig(context))


def draw_takes(layout: Any, context: Any, rig: Any) -> None:
    settings, playing = rig.surefoot, current_bake(rig)
    layout.template_list("SUREFOOT_UL_takes", "", bpy.data, "actions", context.scene, "surefoot_take", rows=3)
    if playing is None:
        paragraph(layout, context, "The character's own animation is playing. Click a take to play it.", "INFO")
        return
    if settings.compared and settings.compared != playing:
        paragraph(layout, context, _comparison(rig, settings.compared), "GHOST_ENABLED")
    row = layout.row(align=True)
    row.operator("surefoot.drop_take", icon="LOOP_BACK")
    row.operator("surefoot.rename_take", text="", icon="GREASEPENCIL")
    row.operator("surefoot.delete_take", text="", icon="TRASH")
    layout.operator("surefoot.take_to_nla", text="Blend in NLA…", icon="NLA")
    column = layout.column()
    column.operator("surefoot.reduce_keys", icon="IPO_BEZIER")
    setting(column, settings, "tolerance")


def _comparison(rig: Any, other: Any) -> str:
    try:
        found, ours = compare_takes(rig, other=other), record.read(rig, other).outcome.headline
    except SurefootError as error:
        return str(error)
    if found.parts_at is None:
        return f"{ours}. It moves the same as this take."
    return f"{ours}. It parts from this take at frame {found.parts_at}, by up to {found.furthest:.2f} m."


CLASSES = (SUREFOOT_UL_takes, SUREFOOT_PT_takes)
