"""Bake a walk: `api.walk` with the rig's settings, and any that the caller gives in their place."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..runtime.progress import Steps
from ..scene.walk_properties import CLIPS, CYCLES, LIFE, walk_properties
from .baking import Baking
from .base import given, life_options, load_api, object_names

PLAIN = tuple(walk_properties())
PLACES = ("path", "target", "ground")


class SUREFOOT_OT_walk(Baking, bpy.types.Operator):
    """Simulate the character walking or running in the style of its cycle, and bake that to a new action"""

    bl_idname = "surefoot.walk"
    bl_label = "Bake Walk"

    __annotations__ = {
        **walk_properties(options={"SKIP_SAVE"}),
        "cycle": StringProperty(name="Cycle", description="The name of the cycle's action", options={"SKIP_SAVE"}),
        "run_cycle": StringProperty(
            name="Run Cycle", description="The name of the run's action", options={"SKIP_SAVE"}
        ),
        "source": StringProperty(
            name="Source", description="The name of another armature to take the cycle from", options={"SKIP_SAVE"}
        ),
        **object_names(*PLACES, "watch"),
        **life_options("idle", "upper_body"),
        "built_in": BoolProperty(
            name="Built-in Walk", description="Walk with Surefoot's own cycle", options={"SKIP_SAVE"}
        ),
        "built_in_run": BoolProperty(
            name="Built-in Run", description="Run with Surefoot's own cycle", options={"SKIP_SAVE"}
        ),
    }

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Bake a walk with Surefoot's own cycle. The character needs no animation" if properties.built_in else ""

    def steps(self, rig: Any) -> Steps[Any]:
        from .keywords import ABOUT_THE_CYCLE, for_walk

        api, runs = load_api(), self.properties.built_in_run
        built_in = self.properties.built_in or runs
        names = [name for name in (*CYCLES, *PLAIN, *PLACES, "watch") if not (built_in and name in ABOUT_THE_CYCLE)]
        chosen = (
            for_walk(rig, built_in)
            | given(self, {*names, *LIFE, *CLIPS})
            | ({"source": api.BUILT_IN_RUN} if runs else {})
        )
        if watched := chosen.pop("watch", None):
            chosen["facing"] = watched
        return (yield from api.walk_steps(rig, **chosen))


class SUREFOOT_OT_walk_selected(Baking, bpy.types.Operator):
    """Bake the walk or the shot of every selected character, each with its own settings, side by side on all cores"""

    bl_idname = "surefoot.walk_selected"
    bl_label = "Bake Selected"

    __annotations__ = {
        "collide": BoolProperty(name="Collide", description="The characters bump each other", options={"SKIP_SAVE"}),
        "avoid": BoolProperty(name="Avoid", description="They steer round each other", options={"SKIP_SAVE"}),
    }

    def rigs(self, context: Any) -> list[Any]:
        self._rigs = selected_rigs(context) or super().rigs(context)
        return self._rigs

    def steps(self, rig: Any) -> Steps[Any]:
        from .keywords import for_company

        cast, asked = [(each, for_company(each)) for each in self._rigs], given(self, ("collide", "avoid"))
        return (yield from load_api().shot_many_steps(cast, **asked))

    def tell(self, rig: Any, result: Any) -> None:
        for each, own in zip(self._rigs, result, strict=True):
            Baking.tell(self, each, own)


def selected_rigs(context: Any) -> list[Any]:
    """The selected armatures, and those that selected meshes follow."""
    selected = (each for each in context.view_layer.objects.selected if each)
    rigs = (each if each.type == "ARMATURE" else each.find_armature() for each in selected)
    return list(dict.fromkeys(filter(None, rigs)))


CLASSES = (SUREFOOT_OT_walk, SUREFOOT_OT_walk_selected)
