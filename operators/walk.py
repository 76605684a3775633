"""Bake a walk: `api.walk` with the rig's settings, and any that the caller gives in their place."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..errors import SettingError
from ..scene.jump_settings import walk_keywords
from ..scene.settings import keywords, plain, walk_properties
from .baking import Baking

PLAIN = tuple(walk_properties())
PLACES = ("path", "target", "ground")
# These describe the cycle in the rig's settings, and would be wrong for the built-in one.
ABOUT_THE_CYCLE = {
    "cycle", "source", "frames", "source_fps", "source_scale", "left_contact", "right_contact", "fade_in", "fade_out",
}  # fmt: skip


class SUREFOOT_OT_walk(Baking, bpy.types.Operator):
    """Simulate the character walking in the style of its cycle, and bake that to a new action"""

    bl_idname = "surefoot.walk"
    bl_label = "Bake Walk"

    __annotations__ = {
        **walk_properties(options={"SKIP_SAVE"}),
        "cycle": StringProperty(name="Cycle", description="The name of the cycle's action", options={"SKIP_SAVE"}),
        "source": StringProperty(
            name="Source", description="The name of another armature to take the cycle from", options={"SKIP_SAVE"}
        ),
        **{
            name: StringProperty(name=name.title(), description=f"The name of the {name} object", options={"SKIP_SAVE"})
            for name in PLACES
        },
        "built_in": BoolProperty(
            name="Built-in Walk", description="Walk with Surefoot's own cycle", options={"SKIP_SAVE"}
        ),
    }

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Bake a walk with Surefoot's own cycle. The character needs no animation" if properties.built_in else ""

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api

        given: Any = self.properties
        names = [name for name in ("cycle", "source", *PLAIN) if not (given.built_in and name in ABOUT_THE_CYCLE)]
        chosen = _settings(rig, names)
        chosen |= {name: plain(given, name) for name in (*names, *PLACES) if given.is_property_set(name)}
        for name in ("cycle", "source", *PLACES):
            collection = bpy.data.actions if name == "cycle" else bpy.data.objects
            if isinstance(chosen.get(name), str):
                chosen[name] = _named(chosen[name], collection, name)
        if given.built_in:
            chosen["source"] = api.BUILT_IN_WALK
        return (yield from api.walk_steps(rig, **chosen))


class SUREFOOT_OT_walk_selected(Baking, bpy.types.Operator):
    """Bake a walk for every selected character, each with its own settings, side by side on all cores"""

    bl_idname = "surefoot.walk_selected"
    bl_label = "Bake Selected"

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api

        self._rigs = selected_rigs(bpy.context) or [rig]
        asked = [(each, _settings(each, ["cycle", "source", *PLAIN])) for each in self._rigs]
        return (yield from api.walk_many_steps(asked))

    def tell(self, rig: Any, result: Any) -> None:
        for each, own in zip(self._rigs, result, strict=True):
            Baking.tell(self, each, own)


def selected_rigs(context: Any) -> list[Any]:
    """The selected armatures, and those that selected meshes follow."""
    selected = (each for each in context.view_layer.objects.selected if each)
    rigs = (each if each.type == "ARMATURE" else each.find_armature() for each in selected)
    return list(dict.fromkeys(filter(None, rigs)))


def _settings(rig: Any, names: list[str]) -> dict[str, Any]:
    from ..scene.direction import condition_keywords, way_keywords, with_keys

    return with_keys(rig, keywords(rig, names)) | way_keywords(rig) | condition_keywords(rig) | walk_keywords(rig)


def _named(name: str, collection: Any, purpose: str) -> Any:
    if name and name not in collection:
        raise SettingError(f"This file has no '{name}' to use as the {purpose}. Check its spelling.")
    return collection.get(name)


CLASSES = (SUREFOOT_OT_walk, SUREFOOT_OT_walk_selected)
