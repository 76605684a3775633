"""Bake a snowboard run, lay out its gates, and key the example."""

import math
from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import IntProperty

from ..errors import SurefootError
from ..scene.settings import active_rig, keywords, present
from ..scene.snow_settings import gates_of, run_keywords, run_properties, stamp
from .baking import Baking, summarise
from .jump import ForRig

EXAMPLE_SLOPE = 15.0  # degrees
GATE_DROP, GATE_SIDE = 14.0, 2.8  # legs down the slope from the last gate, and to either side of the start


class SUREFOOT_OT_snowboard(Baking, bpy.types.Operator):
    """Simulate the character riding a snowboard through the gates, and bake both. It needs no animation"""

    bl_idname = "surefoot.snowboard"
    bl_label = "Bake Run"

    __annotations__ = run_properties(options={"SKIP_SAVE"})

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api
        from ..scene.direction import condition_keywords

        given: Any = self.properties
        shared = condition_keywords(rig)
        chosen = run_keywords(rig) | keywords(rig, ("stature", "root_motion"))
        chosen |= {name: shared[name] for name in ("pushes", "strength", "preset") if shared.get(name) is not None}
        chosen |= {name: getattr(given, name) for name in run_properties() if given.is_property_set(name)}
        if given.is_property_set("slope"):
            chosen["ground"] = None
        return (yield from api.snowboard_steps(rig, **chosen))

    def summary(self, result: Any) -> str:
        outcome, *details = summarise(result).splitlines()
        passed = [gate["passed"] for gate in result.report["gates"]]
        return "\n".join([outcome, *[f"It passed {sum(passed)} of {len(passed)} gates."] * bool(passed), *details])


class SUREFOOT_OT_add_gate(ForRig, bpy.types.Operator):
    """Add an empty as the next gate, further down the slope and on the other side"""

    bl_idname = "surefoot.add_gate"
    bl_label = "Add Gate"

    def execute(self, context: Any) -> set[Any]:
        from ..shots.places import starting_place

        rig = active_rig(context)
        settings, gates = rig.surefoot_snow, gates_of(rig)
        try:
            start, ahead, _ = starting_place(rig)
        except SurefootError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        context.view_layer.update()
        leg, last = math.hypot(*ahead), gates[-1].matrix_world.translation if gates else start
        x, y = start[0] + GATE_SIDE * leg * (-1 if last[0] > start[0] else 1), last[1] - GATE_DROP * leg
        z = start[2] + (y - start[1]) * math.tan(math.radians(settings.slope))
        if ground := present(settings.ground):
            z = _height(ground, (x, y, last[2] + GATE_DROP * leg), last[2])
        gate = bpy.data.objects.new(f"Gate {len(gates) + 1}", None)
        gate.location, gate.empty_display_type, gate.empty_display_size = (x, y, z), "SINGLE_ARROW", 2 * leg
        context.collection.objects.link(gate)
        settings.gates.add().object = gate
        stamp(settings)
        return {"FINISHED"}


def _height(ground: Any, above: tuple[float, float, float], otherwise: float) -> float:
    """Of the ground under a point."""
    from mathutils import Vector

    if ground.type != "MESH" or not ground.visible_get():
        return otherwise
    inverse = ground.matrix_world.inverted_safe()
    hit, place, *_ = ground.ray_cast(inverse @ Vector(above), inverse.to_3x3() @ Vector((0, 0, -1)))
    return float((ground.matrix_world @ place).z) if hit else otherwise


class SUREFOOT_OT_remove_gate(ForRig, bpy.types.Operator):
    """Take this gate out of the course. Its object stays in the scene"""

    bl_idname = "surefoot.remove_gate"
    bl_label = "Remove Gate"

    __annotations__ = {"index": IntProperty(name="Index", description="The gate's place in the list", min=0)}

    def execute(self, context: Any) -> set[Any]:
        given: Any = self.properties
        active_rig(context).surefoot_snow.gates.remove(given.index)
        return {"FINISHED"}


class SUREFOOT_OT_three_turns(ForRig, bpy.types.Operator):
    """Key a run of three turns on this character as a new action, and use it as the key poses"""

    bl_idname = "surefoot.three_turns"
    bl_label = "Key Three Turns"

    def execute(self, context: Any) -> set[Any]:
        from .. import api

        rig = active_rig(context)
        settings = rig.surefoot_snow
        try:
            settings.poses = api.three_turns(rig, stance=settings.stance, **keywords(rig, ("stature",)))
        except SurefootError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        settings.slope = EXAMPLE_SLOPE
        self.report({"INFO"}, f"Keyed '{settings.poses.name}', and set the slope to the {EXAMPLE_SLOPE:g}° it is for.")
        return {"FINISHED"}


CLASSES = (SUREFOOT_OT_snowboard, SUREFOOT_OT_add_gate, SUREFOOT_OT_remove_gate, SUREFOOT_OT_three_turns)
