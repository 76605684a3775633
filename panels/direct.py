"""The sub-panels that direct a walk: where it goes, its pace, and what befalls it."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..scene.pushes import arrows_of
from ..scene.settings import CYCLED, WALKING, active_rig, present
from .widgets import UnderMain, add_push_button, labelled, setting


class SUREFOOT_PT_route(UnderMain, bpy.types.Panel):
    bl_label = "Path and Ground"
    scenarios = CYCLED

    def draw(self, context: Any) -> None:
        draw_route(self.layout, active_rig(context).surefoot)


class SUREFOOT_PT_pace(UnderMain, bpy.types.Panel):
    bl_label = "Pace"
    scenarios = WALKING

    def draw(self, context: Any) -> None:
        draw_pace(self.layout, active_rig(context).surefoot)


class SUREFOOT_PT_pushes(UnderMain, bpy.types.Panel):
    bl_label = "Pushes and Falls"

    def draw(self, context: Any) -> None:
        draw_pushes(self.layout, active_rig(context), context.view_layer.objects.active)


class SUREFOOT_PT_acting(UnderMain, bpy.types.Panel):
    bl_label = "Acting"
    scenarios = (*CYCLED, "JUMP", "ANIMATION")

    def draw(self, context: Any) -> None:
        draw_acting(self.layout.column(), active_rig(context).surefoot)


class SUREFOOT_PT_colliders(UnderMain, bpy.types.Panel):
    bl_label = "Colliders"

    def draw(self, context: Any) -> None:
        draw_colliders(self.layout, active_rig(context).surefoot)


def draw_route(layout: Any, settings: Any) -> None:
    column, walks = layout.column(), settings.scenario in WALKING
    if walks:
        setting(column, settings, "path", "Straight On").operator("surefoot.add_path", text="", icon="ADD")
        setting(column, settings, "target", "None").operator("surefoot.add_target", text="", icon="ADD")
    if present(settings.target) or not walks:
        for index in range(len(settings.obstacles)):
            _object_row(labelled(column, "" if index else "Walk Around"), settings, "obstacles", index)
        labelled(column, "").operator("surefoot.add_objects", text="Add Obstacles").kind = "obstacles"
    setting(column, settings, "ground", "Level Floor")
    setting(column, settings, "grounds", "None")
    setting(column, settings, "friction")
    if not walks:
        setting(column, settings, "run_cycle", "Built-in Run")
        return
    setting(column, settings, "turn_rate")
    setting(column, settings, "watch", "None")
    if not present(settings.watch):
        setting(column, settings, "facing", "Its Way")


def draw_pace(layout: Any, settings: Any) -> None:
    column = layout.column()
    setting(
        column, settings, "seconds", "Until Arrival" if present(settings.path or settings.target) else "Scene Range"
    )
    setting(column, settings, "speed", "The Cycle's")
    setting(column, settings, "run_cycle", "Built-in Run")
    setting(column, settings, "stride", "Follows Speed")
    for name in ("crouch", "mid_stride", "loop"):
        setting(column, settings, name)


def draw_arrows(layout: Any, rig: Any, active: Any, names: Sequence[str]) -> None:
    """A row for each push. The active one, or the only one, also shows the named settings."""
    arrows = arrows_of(rig)
    for arrow in arrows:
        push, box = arrow.surefoot_push, layout.box().column()
        row = box.row(align=True)
        row.prop(push, "enabled", text="")
        title = f"{arrow.name}: frame {push.frame}"
        row.operator("surefoot.select_push", text=title, depress=arrow == active, translate=False).arrow = arrow.name
        row.operator("surefoot.remove_push", text="", icon="X").arrow = arrow.name
        for name in names if arrow == active or len(arrows) == 1 else ():
            if name == "bone":
                labelled(box, "Bone").prop_search(push, "bone", rig.data, "bones", text="")
            else:
                setting(box, push, name, "Any")


def draw_pushes(layout: Any, rig: Any, active: Any) -> None:
    add_push_button(layout, rig)
    draw_arrows(layout, rig, active, ("frame", "impulse", "duration", "bone", "phase"))
    column = layout.column()
    for name in ("strength", "reaction", "assist", "rehearse") if rig.surefoot.scenario in CYCLED else ("strength",):
        setting(column, rig.surefoot, name)
    if rig.surefoot.scenario == "ANIMATION":
        setting(column, rig.surefoot, "assist")
        setting(column, rig.surefoot_track, "rehearse")


def draw_acting(layout: Any, settings: Any) -> None:
    setting(layout, settings, "theatrics")
    setting(layout, settings, "look_at", "Ahead")
    if settings.scenario in CYCLED:
        setting(layout, settings, "idle", "Built-in Idle")
        setting(layout, settings, "upper_body", "The Cycle's")
    setting(layout, settings, "get_up")
    if settings.get_up:
        setting(layout, settings, "get_up_delay")
        setting(layout, settings, "get_up_clip", "Built-in")


def draw_colliders(layout: Any, settings: Any) -> None:
    for index, collider in enumerate(settings.colliders):
        box, subject = layout.box().column(), collider.object
        _object_row(box.row(align=True), settings, "colliders", index)
        body = subject and subject.rigid_body
        setting(box, collider, "mass", f"{body.mass:g} kg" if body and body.type == "ACTIVE" else "Immovable")
        action = subject and subject.animation_data and subject.animation_data.action
        if action and "surefoot" in action:
            box.operator("surefoot.reset_collider", icon="LOOP_BACK").index = index
    layout.operator("surefoot.add_objects", text="Add Colliders", icon="MESH_CUBE").kind = "colliders"


def _object_row(row: Any, settings: Any, kind: str, index: int) -> None:
    row.prop(getattr(settings, kind)[index], "object", text="")
    remove = row.operator("surefoot.remove_object", text="", icon="REMOVE")
    remove.kind, remove.index = kind, index


CLASSES = (SUREFOOT_PT_route, SUREFOOT_PT_pace, SUREFOOT_PT_pushes, SUREFOOT_PT_acting, SUREFOOT_PT_colliders)
