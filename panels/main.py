"""The Surefoot tab's first view: the character, its cycle, the scenario, Bake, and what came of it."""

from typing import Any

import bpy

from .. import installation
from ..operators.bake import SUREFOOT_OT_bake
from ..operators.errand import Errand
from ..operators.job import Job
from ..operators.walk import selected_rigs
from ..retarget.blender.provenance import current_bake
from ..scene import previews
from ..scene.cycle import BUILT_IN, cycle_name, suggested_cycle
from ..scene.preferences import shows_research
from ..scene.pushes import arrows_of
from ..scene.settings import CYCLED, active_rig, present
from .cycles import draw_cycle
from .direct import draw_pushes
from .outcome import draw_outcome, draw_warnings
from .shot import draw_shot
from .widgets import InSidebar, labelled, paragraph, setting

LABELS = 0.29  # of the width, which leaves room for "Snowboard"


class SUREFOOT_PT_main(InSidebar, bpy.types.Panel):
    bl_label = "Surefoot"

    def draw(self, context: Any) -> None:
        draw_main(self.layout, context)


class SUREFOOT_MT_characters(bpy.types.Menu):
    """Choose one of the scene's armatures"""

    bl_label = "Character"

    def draw(self, context: Any) -> None:
        for rig in _armatures(context):
            pick = self.layout.operator("surefoot.pick_character", text=rig.name, icon="ARMATURE_DATA", translate=False)
            pick.rig = rig.name
        self.layout.operator("surefoot.add_mannequin", icon="ADD")


def _armatures(context: Any) -> list[Any]:
    return [each for each in context.view_layer.objects if each and each.type == "ARMATURE"]


def draw_main(layout: Any, context: Any) -> None:
    rig = active_rig(context)
    if problem := installation.problem():
        paragraph(layout.box(), context, problem, "ERROR")
    if errand := Errand.running:
        row = layout.row(align=True)
        row.progress(factor=errand.work.share, text=f"{errand.title}: {errand.work.share:.0%}")
        row.operator("surefoot.stop_errand", text="", icon="X")
    if rig is None:
        paragraph(layout, context, "Select a rigged character, or add the sample one.", "INFO")
        if _armatures(context):
            labelled(layout, "Character").menu("SUREFOOT_MT_characters", text="Choose", icon="ARMATURE_DATA")
        layout.operator("surefoot.add_mannequin", icon="OUTLINER_OB_ARMATURE")
        return
    settings, column = rig.surefoot, layout.column()
    row = labelled(column, "Character", LABELS)
    row.menu("SUREFOOT_MT_characters", text=rig.name, icon="ARMATURE_DATA", translate=False)
    row = labelled(column, "Clip" if settings.scenario == "ANIMATION" else "Cycle", LABELS)
    if settings.scenario in CYCLED:
        draw_cycle(row, rig)
    elif settings.scenario == "ANIMATION":
        row.prop(rig.surefoot_track, "clip", text="", placeholder="What It Plays")
    else:
        row.active = False
        row.label(text="Not needed")
    if row.active and (settings.source or len(bpy.data.armatures) > 1):
        labelled(column, "Source", LABELS).prop(settings, "source", text="", placeholder="This Rig")
    grid = labelled(column, "Scenario", LABELS).grid_flow(row_major=True, columns=2, align=True)
    grid.prop(settings, "scenario", expand=True)
    layout.separator(factor=0.3)
    SCENARIOS[settings.scenario](layout.column(), context, rig)
    if rig.surefoot_study.preset and not shows_research(context):
        labelled(layout, "Gains", LABELS).prop(rig.surefoot_study, "preset", text="")
    draw_preview(layout.box(), context, rig)
    row = layout.row()
    row.scale_y = 1.6
    row.operator("surefoot.bake", icon="PHYSICS")
    if job := Job.foremost():
        layout.progress(factor=job.share, text=f"{job.share:.0%}  (Esc cancels)")
        return
    if reason := SUREFOOT_OT_bake.why_not(context):
        paragraph(layout, context, reason + ".", "INFO")
    if settings.scenario in CYCLED and (count := len(selected_rigs(context))) > 1:
        together = layout.operator("surefoot.walk_selected", text=f"Bake {count} Selected", icon="COMMUNITY")
        row = layout.row()
        for name in ("collide", "avoid"):
            row.prop(rig.surefoot_shot, name)
            setattr(together, name, getattr(rig.surefoot_shot, name))
    if action := current_bake(rig):
        draw_outcome(layout.box(), context, rig, action)


def _draw_way(layout: Any, context: Any, rig: Any) -> None:
    settings = rig.surefoot
    setting(layout, settings, "speed", "The Cycle's", "Speed", LABELS)
    for name in ("path", "target"):
        if present(getattr(settings, name)):
            labelled(layout, name.title(), LABELS).prop(settings, name, text="")
            return
    row = layout.row(align=True)
    row.operator("surefoot.add_path", icon="CURVE_BEZCURVE")
    row.operator("surefoot.add_target", icon="PIVOT_CURSOR")


def _draw_walk(layout: Any, context: Any, rig: Any) -> None:
    _draw_way(layout, context, rig)
    if arrows_of(rig):
        paragraph(layout, context, "Choose Push to use its pushes.", "INFO")


def _draw_push(layout: Any, context: Any, rig: Any) -> None:
    _draw_way(layout, context, rig)
    draw_pushes(layout, context, rig)


def _draw_jump(layout: Any, context: Any, rig: Any) -> None:
    settings = rig.surefoot_jump
    setting(layout, settings, "height")
    setting(layout, settings, "target" if present(settings.target) else "distance")
    if not present(settings.target):
        layout.operator("surefoot.add_landing", icon="PIVOT_CURSOR")
    draw_pushes(layout, context, rig)


def _draw_run(layout: Any, context: Any, rig: Any) -> None:
    settings = rig.surefoot_snow
    setting(layout, settings, "ground" if present(settings.ground) else "slope")
    setting(layout, settings, "path", "Gates").operator("surefoot.add_run_path", text="", icon="ADD")
    layout.operator("surefoot.add_gate", icon="ADD")
    for index, gate in enumerate(() if present(settings.path) else settings.gates):
        row = labelled(layout, f"Gate {index + 1}")
        row.prop(gate, "object", text="")
        row.operator("surefoot.remove_gate", text="", icon="REMOVE").index = index
    draw_pushes(layout, context, rig)


def _draw_animation(layout: Any, context: Any, rig: Any) -> None:
    setting(layout, rig.surefoot_track, "frames", "Whole Clip")
    setting(layout, rig.surefoot_track, "hand_back")
    setting(layout, rig.surefoot_track, "auto_assist")
    draw_pushes(layout, context, rig)


SCENARIOS = {
    "WALK": _draw_walk,
    "PUSH": _draw_push,
    "JUMP": _draw_jump,
    "SNOWBOARD": _draw_run,
    "ANIMATION": _draw_animation,
    "SHOT": draw_shot,
}


def draw_preview(layout: Any, context: Any, rig: Any) -> None:
    settings, seen, header = rig.surefoot, previews.of(rig), layout.row()
    header.prop(settings, "show_preview")
    header.operator("surefoot.preview", text="", icon="FILE_REFRESH", emboss=False)
    if seen.refusal:
        alert = layout.column()
        alert.alert = True
        paragraph(alert, context, seen.refusal, "ERROR")
        if settings.scenario in CYCLED and seen.lacks_cycle:
            if walk := suggested_cycle(rig):
                use = layout.operator("surefoot.use_cycle", text=f"Use {walk.name}", icon="ACTION", translate=False)
                use.cycle = walk.name
            if settings.scenario != "SHOT":
                layout.operator("surefoot.walk", text="Bake Built-in Walk", icon="ARMATURE_DATA").built_in = True
    elif settings.show_preview and (preview := seen.preview):
        lines = layout.column(align=True)
        paragraph(lines, context, f"{len(preview.bones)} bones found, {preview.stature:.2f} m tall", "BONE_DATA")
        if preview.period:
            first, last = preview.cycle_frames
            frames = "" if cycle_name(rig) == BUILT_IN else f"{last - first:.0f} frames, "
            paragraph(lines, context, f"{frames}{preview.period:.2f} s, {preview.speed:.2f} m/s", "ACTION")
        if len(preview.footsteps):
            paragraph(lines, context, f"{len(preview.footsteps) - 2} steps planned", "MOD_DYNAMICPAINT")
        if current_bake(rig) is None:
            draw_warnings(layout, context, preview.warnings, "surefoot_guesses", folded=True)
    elif settings.show_preview:
        paragraph(layout, context, "Reading the character…", "TIME")


CLASSES = (SUREFOOT_MT_characters, SUREFOOT_PT_main)
