"""The sub-panel of a jump, with the user's own poses for it."""

from typing import Any

import bpy

from ..scene.jump_settings import known_reach
from ..scene.settings import active_rig
from .direct import draw_ground
from .widgets import UnderMain, folded, paragraph, setting


class SUREFOOT_PT_jump(UnderMain, bpy.types.Panel):
    bl_label = "Jump"
    scenarios = ("JUMP",)

    def draw(self, context: Any) -> None:
        draw_jump(self.layout, context)
        if body := folded(self.layout, "jump_style", "Style"):
            draw_style(body, context)


def draw_jump(layout: Any, context: Any) -> None:
    rig = active_rig(context)
    settings, reach, column = rig.surefoot_jump, known_reach(rig), layout.column()
    setting(column, settings, "target", "The Ground")
    draw_ground(column, rig.surefoot)
    for name in ("turn", "hops"):
        setting(column, settings, name)
    if reach is None:
        layout.operator("surefoot.jump_reach", icon="QUESTION")
    else:
        row, beyond = layout.row(), settings.use_height and settings.height > reach
        paragraph(row, context, f"Can reach about {reach:.2f} m", "ERROR" if beyond else "INFO")
        row.operator("surefoot.jump_reach", text="", icon="FILE_REFRESH")


def draw_style(layout: Any, context: Any) -> None:
    settings, column = active_rig(context).surefoot_jump, layout.column()
    setting(column, settings, "clip", "Built-in Poses")
    setting(column, settings, "source", "This Rig")
    setting(column, settings, "balance")
    setting(column, settings, "seed")
    for index, pose in enumerate(settings.poses):
        box = layout.box().column(align=True)
        header = box.row(align=True)
        header.prop(pose, "state", text="")
        header.prop(pose, "frame", text="")
        header.operator("surefoot.remove_jump_pose", text="", icon="X").index = index
        box.prop(pose, "action", text="")
    layout.operator("surefoot.add_jump_pose", icon="ADD")


CLASSES = (SUREFOOT_PT_jump,)
