"""The Shot scenario's list of beats."""

from typing import Any

import bpy

from ..scene.settings import present
from ..scene.shot_settings import KINDS, LEGS, PLACED
from .direct import draw_pushes
from .widgets import labelled, setting

ICONS = {kind: icon for kind, _, _, icon, _ in KINDS}


class SUREFOOT_UL_beats(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any) -> None:
        row = layout.row()
        row.label(text=item.name or _caption(item), icon=ICONS[item.kind], translate=False)
        timing = row.row()
        timing.alignment = "RIGHT"
        timing.label(text=_timing(item))


def _caption(beat: Any) -> str:
    about = beat.action if beat.kind == "PLAY" else beat.kind in PLACED and present(beat.target)
    return str(beat.kind.title() + (f": {about.name}" if about else ""))


def _timing(beat: Any) -> str:
    placed = beat.kind in LEGS and present(beat.target)
    if beat.use_frame and (placed or beat.kind == "WAIT"):
        return f"frame {beat.frame}"
    return f"{beat.seconds:.1f} s" if beat.kind in (*LEGS, "WAIT") and not placed else ""


def draw_shot(layout: Any, context: Any, rig: Any) -> None:
    settings, row = rig.surefoot_shot, layout.row()
    row.template_list("SUREFOOT_UL_beats", "", settings, "beats", settings, "active_beat", rows=4)
    buttons = row.column(align=True)
    buttons.operator_menu_enum("surefoot.add_beat", "kind", text="", icon="ADD")
    buttons.operator("surefoot.remove_beat", text="", icon="REMOVE")
    buttons.operator("surefoot.move_beat", text="", icon="TRIA_UP").by = -1
    buttons.operator("surefoot.move_beat", text="", icon="TRIA_DOWN").by = 1
    if 0 <= settings.active_beat < len(settings.beats):
        _draw_beat(layout.column(), settings.beats[settings.active_beat])
    layout.separator(factor=0.3)
    draw_pushes(layout, context, rig)


def _draw_beat(layout: Any, beat: Any) -> None:
    kind, placed = beat.kind, present(beat.target)

    def action(title: str, unset: str) -> None:
        labelled(layout, title).prop(beat, "action", text="", placeholder=unset)

    setting(layout, beat, "kind")
    if kind in LEGS:
        setting(layout, beat, "target", "Straight On")
        setting(layout, beat, "frame" if placed else "seconds", "On Arrival")
        if not (placed and beat.use_frame):
            setting(layout, beat, "speed", "The Cycle's")
        action("Cycle", "The Shot's")
    elif kind == "PLAY":
        action("Clip", "Pick an Action")
        setting(layout, beat, "length", "The Clip's")
    elif kind == "WAIT":
        setting(layout, beat, "frame", "After Its Time")
        if not beat.use_frame:
            setting(layout, beat, "seconds")
        action("Idle", "The Shot's")
    else:
        setting(layout, beat, "target", "None")
        if not placed:
            setting(layout, beat, "distance" if kind == "JUMP" else "degrees")
    if kind == "JUMP":
        setting(layout, beat, "height")
        return
    setting(layout, beat, "look_at", "The Shot's")
    if kind != "PLAY":
        setting(layout, beat, "upper_body", "The Shot's")
    labelled(layout, "Name").prop(beat, "name", text="", placeholder=kind.title())


CLASSES = (SUREFOOT_UL_beats,)
