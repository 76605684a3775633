"""Bake physics over an animation, and list and edit its contacts."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..runtime.progress import Steps
from ..scene.settings import ground_of, keywords
from ..scene.track_settings import FEET, clip_keywords, stamp, track_properties
from ..scene.walk_properties import LIFE
from .baking import Baking, Stepped
from .base import OnRig, given, life_options, load_api, object_names

PLAIN = tuple(track_properties())
PLACES = ("source", "ground")


class SUREFOOT_OT_track(Baking, bpy.types.Operator):
    """Simulate the character following its own animation, with any pushes and colliders, and bake that to a new take"""

    bl_idname = "surefoot.track"
    bl_label = "Bake Animation"

    __annotations__ = {
        **track_properties(options={"SKIP_SAVE"}),
        "clip": StringProperty(name="Clip", description="The name of the action to follow", options={"SKIP_SAVE"}),
        **object_names(*PLACES),
        **life_options(),
    }

    def steps(self, rig: Any) -> Steps[Any]:
        from .keywords import for_track

        asked = given(self, (*PLAIN, *PLACES, *LIFE, "clip"))
        if "auto_assist" in asked:
            asked["assist"] = "AUTO" if asked.pop("auto_assist") else 0.0
        return (yield from load_api().track_steps(rig, **for_track(rig, asked)))


class SUREFOOT_OT_find_contacts(Stepped, bpy.types.Operator):
    """List the frames on which each foot is down in the animation, so that you can correct them"""

    bl_idname = "surefoot.find_contacts"
    bl_label = "Find Contacts"

    def steps(self, rig: Any) -> Steps[Any]:
        chosen = clip_keywords(rig) | keywords(rig, ("source_fps", "stature"))
        return (yield from load_api().find_contacts_steps(rig, ground=ground_of(rig, rig.surefoot.ground), **chosen))

    def tell(self, rig: Any, result: Any) -> None:
        settings = rig.surefoot_track
        settings.contacts.clear()
        for frames, foot in sorted((pair, name) for name, *_ in FEET for pair in result.get(name, ())):
            row = settings.contacts.add()
            row.foot, row.frames = foot, frames
        stamp(settings)


class SUREFOOT_OT_add_contact(OnRig, bpy.types.Operator):
    """Add a contact on the current frame"""

    bl_idname = "surefoot.add_contact"
    bl_label = "Add Contact"

    def act(self, context: Any, rig: Any) -> None:
        settings = rig.surefoot_track
        settings.contacts.add().frames = (context.scene.frame_current,) * 2
        settings.active_contact = len(settings.contacts) - 1


class SUREFOOT_OT_remove_contact(OnRig, bpy.types.Operator):
    """Remove the selected contact, or all of them so that they are worked out again"""

    bl_idname = "surefoot.remove_contact"
    bl_label = "Remove Contact"

    __annotations__ = {"all": BoolProperty(name="All", description="Remove every contact", options={"SKIP_SAVE"})}

    def act(self, context: Any, rig: Any) -> None:
        settings = rig.surefoot_track
        if self.properties.all:
            settings.contacts.clear()
        elif settings.active_contact < len(settings.contacts):
            settings.contacts.remove(settings.active_contact)
        settings.active_contact = max(min(settings.active_contact, len(settings.contacts) - 1), 0)


CLASSES = (SUREFOOT_OT_track, SUREFOOT_OT_find_contacts, SUREFOOT_OT_add_contact, SUREFOOT_OT_remove_contact)
