"""The add-on's preferences."""

from typing import Any

import bpy
from bpy.props import BoolProperty

ADDON = __name__.rsplit(".", 2)[0]


class SurefootPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    __annotations__ = {
        "show_research": BoolProperty(
            name="Show Push Study and Tuning", description="Add the sub-panels that run experiments and tune gains"
        )
    }

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "show_research")


def shows_research(context: Any) -> bool:
    addon = context.preferences.addons.get(ADDON)
    return bool(addon and addon.preferences and addon.preferences.show_research)


CLASSES = (SurefootPreferences,)
