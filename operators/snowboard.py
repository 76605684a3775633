"""Bake a snowboard run, lay out its gates, and key the example."""

import math
from typing import Any

import bpy
from bpy.props import IntProperty
from mathutils import Vector

from ..runtime.progress import Steps
from ..scene.settings import keywords, present
from ..scene.snow_settings import run_properties
from .baking import Baking
from .base import OnRig, given, load_api
from .placing import Placing, curve_through, marker

EXAMPLE_SLOPE = 15.0  # degrees
TURNS = (0, 0.8, -0.8, 0.8, -0.8, 0)  # of `GATE_SIDE`, at each point of a new path
GATE_DROP, GATE_SIDE = 14.0, 2.8  # legs down the slope from the last gate, and to either side of the start


class SUREFOOT_OT_snowboard(Baking, bpy.types.Operator):
    """Simulate the character riding a snowboard through the gates, and bake both. It needs no animation"""

    bl_idname = "surefoot.snowboard"
    bl_label = "Bake Run"

    __annotations__ = run_properties(options={"SKIP_SAVE"})

    def steps(self, rig: Any) -> Steps[Any]:
        from .keywords import for_run

        asked = given(self, run_properties())
        plane = {"ground": None} if "slope" in asked else {}
        return (yield from load_api().snowboard_steps(rig, **for_run(rig) | plane | asked))


class SUREFOOT_OT_add_gate(Placing, bpy.types.Operator):
    """Add an empty as the next gate, further down the slope and on the other side. Move it"""

    bl_idname = "surefoot.add_gate"
    bl_label = "Add Gate"

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        settings = rig.surefoot_snow
        gates = [row.object for row in settings.gates if present(row.object)]
        bpy.context.view_layer.update()
        leg, last = ahead.length, gates[-1].matrix_world.translation if gates else start
        x, y = start.x + GATE_SIDE * leg * (-1 if last.x > start.x else 1), last.y - GATE_DROP * leg
        place = _on_snow(settings, start, x, y)
        gate = settings.gates.add().object = marker(f"Gate {len(gates) + 1}", place, "SINGLE_ARROW", 2 * leg)
        settings.path = None
        return gate


class SUREFOOT_OT_add_run_path(Placing, bpy.types.Operator):
    """Add a curve of linked turns down the slope, and ride it in place of the gates. Shape it in Edit Mode"""

    bl_idname = "surefoot.add_run_path"
    bl_label = "Add Path"

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        settings, leg = rig.surefoot_snow, ahead.length
        places = [(start.x + side * GATE_SIDE * leg, start.y - at * GATE_DROP * leg) for at, side in enumerate(TURNS)]
        settings.path = curve_through(start, [_on_snow(settings, start, *place) - start for place in places])
        return settings.path


class SUREFOOT_OT_add_spin(Placing, bpy.types.Operator):
    """Add an empty at the 3D cursor that asks for a spin. Put it on the lip of a jump"""

    bl_idname = "surefoot.add_spin"
    bl_label = "Add Spin"

    def place(self, rig: Any, start: Any, ahead: Any, left: Any) -> Any:
        spins = rig.surefoot_snow.spins
        spins.add().object = marker(f"Spin {len(spins) + 1}", bpy.context.scene.cursor.location, "SPHERE", ahead.length)
        return spins[-1].object


def _on_snow(settings: Any, start: Any, x: float, y: float) -> Any:
    z = start.z + (y - start.y) * math.tan(math.radians(settings.slope))
    if ground := present(settings.ground):
        z = _height(ground, (x, y, start.z + abs(y - start.y)), z)
    return Vector((x, y, z))


def _height(ground: Any, above: tuple[float, float, float], otherwise: float) -> float:
    """Of the ground under a point."""
    if ground.type != "MESH" or not ground.visible_get():
        return otherwise
    inverse = ground.matrix_world.inverted_safe()
    hit, place, *_ = ground.ray_cast(inverse @ Vector(above), inverse.to_3x3() @ Vector((0, 0, -1)))
    return float((ground.matrix_world @ place).z) if hit else otherwise


class SUREFOOT_OT_remove_gate(OnRig, bpy.types.Operator):
    """Take this gate out of the course. Its object stays in the scene"""

    bl_idname = "surefoot.remove_gate"
    bl_label = "Remove Gate"

    __annotations__ = {"index": IntProperty(name="Index", description="The gate's place in the list", min=0)}

    def act(self, context: Any, rig: Any) -> None:
        rig.surefoot_snow.gates.remove(self.properties.index)


class SUREFOOT_OT_remove_spin(OnRig, bpy.types.Operator):
    """Take this spin out of the run. Its object stays in the scene"""

    bl_idname = "surefoot.remove_spin"
    bl_label = "Remove Spin"

    __annotations__ = {"index": IntProperty(name="Index", description="The spin's place in the list", min=0)}

    def act(self, context: Any, rig: Any) -> None:
        rig.surefoot_snow.spins.remove(self.properties.index)


class SUREFOOT_OT_three_turns(OnRig, bpy.types.Operator):
    """Key a run of three turns on this character as a new action, and use it as the key poses"""

    bl_idname = "surefoot.three_turns"
    bl_label = "Key Three Turns"

    def act(self, context: Any, rig: Any) -> None:
        settings = rig.surefoot_snow
        settings.poses = load_api().three_turns(rig, stance=settings.stance, **keywords(rig, ("stature",)))
        settings.slope = EXAMPLE_SLOPE
        self.report({"INFO"}, f"Keyed '{settings.poses.name}', and set the slope to the {EXAMPLE_SLOPE:g}° it is for.")


CLASSES = (
    SUREFOOT_OT_snowboard,
    SUREFOOT_OT_add_gate,
    SUREFOOT_OT_remove_gate,
    SUREFOOT_OT_add_run_path,
    SUREFOOT_OT_add_spin,
    SUREFOOT_OT_remove_spin,
    SUREFOOT_OT_three_turns,
)
