"""The menu that names the cycle in use, and offers the likely ones first."""

from typing import Any

import bpy

from ..scene import previews
from ..scene.cycle import cycle_name, cycles_of
from ..scene.settings import active_rig

COLUMN = 24  # actions


def draw_cycle(layout: Any, rig: Any) -> None:
    read = previews.of(rig).preview if rig.surefoot.show_preview and not rig.surefoot.cycle else None
    name = (read and read.cycle) or cycle_name(rig) or "Pick a Cycle"
    layout.menu("SUREFOOT_MT_cycles", text=name, icon="ACTION", translate=False)


class SUREFOOT_MT_cycles(bpy.types.Menu):
    """The action that holds the character's walk or run"""

    bl_label = "Cycle"

    def draw(self, context: Any) -> None:
        rig, row = active_rig(context), self.layout.row()

        def offer(column: Any, action: Any) -> None:
            icon = "RADIOBUT_ON" if action == rig.surefoot.cycle else "RADIOBUT_OFF"
            text = action.name if action else "Automatic"
            column.operator("surefoot.use_cycle", text=text, icon=icon, translate=False).cycle = text if action else ""

        (likely, others), column = cycles_of(rig), row.column()
        for action in (None, *likely):
            offer(column, action)
        column.separator()
        for place, action in enumerate(others, len(likely) + 1):
            offer(column := column if place % COLUMN else row.column(), action)


CLASSES = (SUREFOOT_MT_cycles,)
