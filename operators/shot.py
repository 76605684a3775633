"""Bake a shot, and edit its list of beats."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..runtime.progress import Steps
from ..scene.settings import present
from ..scene.shot_settings import KINDS, LEGS, stamp
from .baking import Baking
from .base import OnRig, load_api, select
from .placing import TARGET, Placing, marker


class SUREFOOT_OT_shot(Baking, bpy.types.Operator):
    """Simulate the character's beats one after another, and bake that to a new take"""

    bl_idname = "surefoot.shot"
    bl_label = "Bake Shot"

    def steps(self, rig: Any) -> Steps[Any]:
        from .keywords import for_shot

        return (yield from load_api().shot_steps(rig, **for_shot(rig)))


class SUREFOOT_OT_add_beat(Placing, bpy.types.Operator):
    """Add a beat after the selected one. A walk or a run gets a handle, which you can move to where it should go"""

    bl_idname = "surefoot.add_beat"
    bl_label = "Add Beat"
    bl_property = "kind"

    __annotations__ = {"kind": EnumProperty(name="Beat", description="What the character does", items=KINDS)}

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        settings, kind, handle = rig.surefoot_shot, self.properties.kind, None
        index = min(settings.active_beat + 1, len(settings.beats))
        if kind in LEGS:
            reached = [
                _end(each.target) for each in settings.beats[:index] if each.kind in LEGS and present(each.target)
            ]
            place = [start, *reached][-1] + TARGET * (1 + (kind == "RUN")) * ahead
            handle = marker(kind.title() + " To", place, "SPHERE", ahead.length / 4)
        beat = settings.beats.add()
        beat.kind, beat.target, beat.frame = kind, handle, bpy.context.scene.frame_current
        settings.beats.move(len(settings.beats) - 1, index)
        settings.active_beat, rig.surefoot.scenario = index, "SHOT"
        return handle


def _end(target: Any) -> Any:
    if target.type == "CURVE" and target.data.splines:
        spline = target.data.splines[0]
        return target.matrix_world @ (spline.bezier_points or spline.points)[-1].co.xyz
    return target.matrix_world.translation


class _OnBeat(OnRig):
    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        return None if 0 <= rig.surefoot_shot.active_beat < len(rig.surefoot_shot.beats) else "Select a beat first"


class SUREFOOT_OT_remove_beat(_OnBeat, bpy.types.Operator):
    """Remove the selected beat. Its handle stays in the scene"""

    bl_idname = "surefoot.remove_beat"
    bl_label = "Remove Beat"

    def act(self, context: Any, rig: Any) -> None:
        settings = rig.surefoot_shot
        settings.beats.remove(settings.active_beat)
        settings.active_beat = max(min(settings.active_beat, len(settings.beats) - 1), 0)
        select(context, rig)  # the handle may have been what kept the panel in sight


class SUREFOOT_OT_move_beat(_OnBeat, bpy.types.Operator):
    """Move the selected beat earlier or later in the shot"""

    bl_idname = "surefoot.move_beat"
    bl_label = "Move Beat"

    __annotations__ = {"by": IntProperty(name="By", description="How many rows later; negative for earlier", default=1)}

    def act(self, context: Any, rig: Any) -> None:
        settings = rig.surefoot_shot
        index = max(min(settings.active_beat + self.properties.by, len(settings.beats) - 1), 0)
        settings.beats.move(settings.active_beat, index)
        settings.active_beat = index
        stamp(settings)


CLASSES = (SUREFOOT_OT_shot, SUREFOOT_OT_add_beat, SUREFOOT_OT_remove_beat, SUREFOOT_OT_move_beat)
