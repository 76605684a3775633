"""Each rig's settings for the Animation scenario, saved in the .blend as `object.surefoot_track`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, IntVectorProperty, PointerProperty

from ..errors import SettingError
from .settings import plain, present

VERSION = 1
OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
HAND_BACKS = [
    ("OFFSET", "Carry On", "After a hit, go on with the animation from wherever the character ended up", 0),
    ("RETURN", "Return", "After a hit, step back to the animation's own place", 1),
    ("NONE", "End", "End the take on the last simulated frame", 2),
]
FEET = [("foot_l", "Left", "The left foot", 0), ("foot_r", "Right", "The right foot", 1)]


def stamp(settings: Any, context: Any = None) -> None:
    settings.version = max(settings.version, VERSION)


def track_properties(**shared: Any) -> dict[str, Any]:
    """Those that the operator takes too."""
    return {
        "frames": IntVectorProperty(
            name="Frames", description="The first and last frame to simulate", size=2, default=(1, 100), **shared
        ),
        "hand_back": EnumProperty(
            name="Hand Back", description="How the animation takes over again", items=HAND_BACKS, **shared
        ),
        "rehearse": BoolProperty(
            name="Rehearse", description="Where it would fall or stray, try other ways", default=True, **shared
        ),
        "auto_assist": BoolProperty(
            name="Auto Assist",
            description="Where the animation is impossible, give the least unseen help that gets it through",
            **shared,
        ),
    }


class SurefootContact(bpy.types.PropertyGroup):
    __annotations__ = {
        "foot": EnumProperty(name="Foot", description="The foot that is down", items=FEET, options=set()),
        "frames": IntVectorProperty(
            name="Frames", description="The first and last frame on which it is down", size=2, options=set()
        ),
    }


_EDITED = {**OVERRIDABLE, "options": set(), "update": stamp}


class SurefootTrackSettings(bpy.types.PropertyGroup):
    __annotations__ = track_properties(**_EDITED) | {
        "use_frames": BoolProperty(name="Set Frames", description="Simulate only part of the animation", **_EDITED),
        "clip": PointerProperty(
            type=bpy.types.Action,
            name="Clip",
            description="The action to follow. Leave it empty for whatever the rig plays, NLA included",
            **_EDITED,
        ),
        "contacts": CollectionProperty(
            type=SurefootContact,
            description="When each foot is down. A foot that is not listed is worked out",
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
        "active_contact": IntProperty(description="The selected row of the contacts", **_EDITED),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **OVERRIDABLE),
    }


def clip_keywords(rig: Any) -> dict[str, Any]:
    """What `api.track` and `api.find_contacts` share."""
    if rig.surefoot_track.version > VERSION:
        raise SettingError(f"The animation settings on '{rig.name}' were saved by a newer Surefoot. Update the add-on.")
    return {"clip": rig.surefoot_track.clip, "source": present(rig.surefoot.source)}


def track_keywords(rig: Any) -> dict[str, Any]:
    settings, contacts = rig.surefoot_track, dict[str, list[Any]]()
    for row in settings.contacts:
        contacts.setdefault(row.foot, []).append(plain(row, "frames"))
    chosen = clip_keywords(rig) | {"hand_back": settings.hand_back, "rehearse": settings.rehearse, "contacts": contacts}
    chosen["frames"] = plain(settings, "frames") if settings.use_frames else None
    return chosen | ({"assist": "AUTO"} if settings.auto_assist else {})


def register() -> None:
    bpy.types.Object.surefoot_track = PointerProperty(type=SurefootTrackSettings, **OVERRIDABLE)


def unregister() -> None:
    del bpy.types.Object.surefoot_track


CLASSES = (SurefootContact, SurefootTrackSettings)
