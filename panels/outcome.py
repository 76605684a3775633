"""What came of the playing take, and what can be done about a fall."""

from typing import Any

from ..errors import SurefootError
from ..operators.remedies import REMEDIES
from ..retarget.blender.clock import scene_range
from ..scene.freshness import is_out_of_date
from ..takes import record
from .widgets import paragraph

MOST_WARNINGS = 3  # more are folded away


def draw_outcome(layout: Any, context: Any, rig: Any, action: Any) -> None:
    try:
        outcome = record.read(rig, action).outcome
    except SurefootError as error:
        paragraph(layout, context, str(error), "ERROR")
        return
    if stale := is_out_of_date(rig, action):
        paragraph(layout, context, "Out of date: the settings have changed. Bake again.", "FILE_REFRESH")
    told = layout.column()
    told.active = not stale
    paragraph(told, context, outcome.headline, "BLANK1" if stale else "ERROR" if outcome.fell else "CHECKMARK")
    for detail in outcome.details:
        paragraph(told, context, detail, "DOT")
    if outcome.fell and not stale:
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True)
        for name, remedy in REMEDIES.items():
            if remedy.suits(rig):
                buttons.operator("surefoot.remedy", text=remedy.label).kind = name
    draw_warnings(layout, context, outcome.warnings, "surefoot_warnings", len(outcome.warnings) > MOST_WARNINGS)
    row, playing = layout.row(), context.screen and context.screen.is_animation_playing
    row.operator("screen.animation_play", text="Pause" if playing else "Play", icon="PAUSE" if playing else "PLAY")
    row.prop(rig.surefoot, "show_forces")
    if (last := scene_range(action)[1]) > context.scene.frame_end:
        layout.operator("surefoot.fit_range", text=f"Extend Scene to Frame {last}", icon="PREVIEW_RANGE")


def draw_warnings(layout: Any, context: Any, warnings: list[str], name: str, folded: bool) -> None:
    if warnings and folded:
        header, layout = layout.panel(name, default_closed=True)
        header.label(text=f"{len(warnings)} warning{'s' * (len(warnings) != 1)}")
    for warning in warnings if layout else ():
        paragraph(layout, context, warning, "INFO")
