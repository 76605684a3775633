"""Each rig's study settings and tuned gains, saved in the .blend as `object.surefoot_study`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty

from ..errors import SettingError
from .settings import keywords

VERSION = 1
# The settings of a walk that say who walks and how, and not what befalls them.
OF_THE_SUBJECT = (
    "cycle", "frames", "source", "source_fps", "source_scale", "left_contact", "right_contact", "fade_in", "fade_out",
    "speed_gain", "mirror", "stature", "strength", "root_motion",
)  # fmt: skip
# From Blender 4.5, a path that does not declare this shows red when it starts with //.
_RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def study_properties(options: set[Any], **shared: Any) -> dict[str, Any]:
    """The plain keywords of the study's functions, for both the settings and the operators."""

    def count(name: str, text: str, default: int, least: int, most: int) -> Any:
        return IntProperty(
            name=name, description=text, default=default, soft_min=least, soft_max=most, options=options, **shared
        )

    def path(name: str, text: str, default: str, subtype: Any) -> Any:
        return StringProperty(
            name=name, description=text, default=default, subtype=subtype, options=options | _RELATIVE, **shared
        )

    return {
        "trials": count("Trials", "How many pushes to simulate. Raise it to add to a finished study", 1000, 50, 20_000),
        "seed": count("Seed", "Picks the random gaits and pushes", 0, 0, 1000),
        "out": path("Folder", "Where the trials and the report are written", "//study", "DIR_PATH"),
        "human": path("Human Data", "A file of people's trials, to show beside the character's", "", "FILE_PATH"),
        "energy": BoolProperty(
            name="Energy", description="Also measure the cost of transport", default=True, options=options, **shared
        ),
        "trial": count("Trial", "The number of a trial in trials.csv", 1, 1, 20_000),
        "generations": count("Rounds", "How long the search for gains goes on", 20, 4, 100),
    }


def stamp(settings: Any, context: Any = None) -> None:
    settings.version = max(settings.version, VERSION)


_STORED: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}


class SurefootStudySettings(bpy.types.PropertyGroup):
    __annotations__ = {
        **study_properties(set(), update=stamp, **_STORED),
        "preset": PointerProperty(
            type=bpy.types.Text,
            name="Gains",
            description="A text that holds tuned gains, for all of this character's bakes and studies",
            update=stamp,
            **_STORED,
        ),
        "study_notes": StringProperty(description="The last study's outcome and warnings", update=stamp, **_STORED),
        "tuning_notes": StringProperty(description="The last tuning's outcome and warnings", update=stamp, **_STORED),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **_STORED),
    }


def study_settings(rig: Any) -> Any:
    if rig.surefoot_study.version > VERSION:
        raise SettingError(f"The study settings on '{rig.name}' were saved by a newer Surefoot. Update the add-on.")
    return rig.surefoot_study


def preset_keywords(rig: Any) -> dict[str, Any]:
    return {"preset": study_settings(rig).preset}


def subject_keywords(rig: Any) -> dict[str, Any]:
    return keywords(rig, OF_THE_SUBJECT) | preset_keywords(rig)


def register() -> None:
    bpy.types.Object.surefoot_study = PointerProperty(type=SurefootStudySettings, **_STORED)


def unregister() -> None:
    del bpy.types.Object.surefoot_study


CLASSES = (SurefootStudySettings,)
