"""The pushes, and the sub-panels that direct a character: where it goes, how it acts, and what it meets."""

from typing import Any

import bpy

from ..scene import previews
from ..scene.pushes import arrows_of, shove
from ..scene.settings import CYCLED, LIMBS, WALKING, active_rig, present
from .widgets import UnderMain, folded, labelled, setting


class SUREFOOT_PT_route(UnderMain, bpy.types.Panel):
    bl_label = "Path and Pace"
    scenarios = CYCLED

    def draw(self, context: Any) -> None:
        rig, column = active_rig(context), self.layout.column()
        draw_route(column, rig.surefoot)
        if rig.surefoot.scenario in WALKING:
            column.separator()
            draw_pace(column, rig.surefoot)
            if body := folded(self.layout, "jump_in_walk", "Jump on the Way"):
                draw_jump_in_walk(body, rig.surefoot_jump)


class SUREFOOT_PT_acting(UnderMain, bpy.types.Panel):
    bl_label = "Strength and Acting"

    def draw(self, context: Any) -> None:
        rig, column = active_rig(context), self.layout.column()
        draw_strength(column, rig)
        if rig.surefoot.scenario != "SNOWBOARD":
            column.separator()
            draw_acting(column, rig.surefoot)
        if body := folded(self.layout, "limbs", "Limbs"):
            for name in LIMBS:
                setting(body, rig.surefoot, "limb_" + name)


class SUREFOOT_PT_colliders(UnderMain, bpy.types.Panel):
    bl_label = "Colliders"

    def draw(self, context: Any) -> None:
        draw_colliders(self.layout, active_rig(context).surefoot)


def draw_ground(layout: Any, settings: Any) -> None:
    setting(layout, settings, "ground", "Level Floor")
    setting(layout, settings, "grounds", "None")
    setting(layout, settings, "friction")


def draw_route(layout: Any, settings: Any) -> None:
    walks = settings.scenario in WALKING
    if walks:
        setting(layout, settings, "path", "Straight On").operator("surefoot.add_path", text="", icon="ADD")
        setting(layout, settings, "target", "None").operator("surefoot.add_target", text="", icon="ADD")
    if present(settings.target) or not walks:
        for index in range(len(settings.obstacles)):
            _object_row(labelled(layout, "" if index else "Walk Around"), settings, "obstacles", index)
        labelled(layout, "").operator("surefoot.add_objects", text="Add Obstacles").kind = "obstacles"
    draw_ground(layout, settings)
    setting(layout, settings, "run_cycle", "Built-in Run")
    if walks:
        setting(layout, settings, "turn_rate")
        setting(layout, settings, "watch", "None")
        if not present(settings.watch):
            setting(layout, settings, "facing", "Its Way")


def draw_pace(layout: Any, settings: Any) -> None:
    arrives = present(settings.path or settings.target)
    setting(layout, settings, "seconds", "Until Arrival" if arrives else "Scene Range")
    setting(layout, settings, "stride", "Follows Speed")
    for name in ("crouch", "mid_stride", "loop"):
        setting(layout, settings, name)


def draw_jump_in_walk(layout: Any, settings: Any) -> None:
    setting(layout, settings, "in_walk", label="When")
    if settings.in_walk != "OFF":
        setting(layout, settings, "frame" if settings.in_walk == "FRAME" else "at", "Object")
        for name in ("height", "target" if present(settings.target) else "distance", "turn", "hops"):
            setting(layout, settings, name)


def draw_pushes(layout: Any, context: Any, rig: Any) -> None:
    """A row for each. The active one, or the only one, also shows its settings."""
    button = layout.operator("surefoot.add_push", icon="EMPTY_SINGLE_ARROW")
    if preview := previews.of(rig).preview:
        button.impulse = shove(preview.leg)
    arrows, active = arrows_of(rig), context.view_layer.objects.active
    for arrow in arrows:
        push, box = arrow.surefoot_push, layout.box().column()
        row = box.row(align=True)
        row.prop(push, "enabled", text="")
        title = f"{arrow.name}: frame {push.frame}"
        row.operator("surefoot.select_push", text=title, depress=arrow == active, translate=False).arrow = arrow.name
        row.operator("surefoot.remove_push", text="", icon="X").arrow = arrow.name
        if arrow == active or len(arrows) == 1:
            setting(box, push, "frame")
            setting(box, push, "impulse")
            if more := folded(box, "push", "More"):
                setting(more, push, "duration")
                labelled(more, "Bone").prop_search(push, "bone", rig.data, "bones", text="")
                if rig.surefoot.scenario in CYCLED:
                    setting(more, push, "phase", "Any")


def draw_strength(layout: Any, rig: Any) -> None:
    for name in ("strength", "reaction", "assist", "rehearse") if rig.surefoot.scenario in CYCLED else ("strength",):
        setting(layout, rig.surefoot, name)
    if rig.surefoot.scenario == "ANIMATION":
        setting(layout, rig.surefoot, "assist")
        setting(layout, rig.surefoot_track, "rehearse")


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


CLASSES = (SUREFOOT_PT_route, SUREFOOT_PT_acting, SUREFOOT_PT_colliders)
