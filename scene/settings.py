"""Each rig's settings, saved in the .blend as `object.surefoot`. Their names are the API's keywords."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..errors import SettingError

VERSION = 1
# Surefoot works these out for itself, unless the rig's `use_<name>` is ticked.
OPTIONAL = (
    "frames", "source_fps", "seconds", "stature", "strength", "source_scale",
    "left_contact", "right_contact", "fade_in", "fade_out",
)  # fmt: skip
ROOT_MOTIONS = [
    ("AUTO", "Automatic", "Choose from how the rig and its cycle are built", 0),
    ("ROOT", "Root Bone", "The root bone travels along the floor", 1),
    ("HIPS", "Hips", "The hips travel, and any root bone stays behind", 2),
    ("OBJECT", "Object", "The armature object travels", 3),
]


def walk_properties(**shared: Any) -> dict[str, Any]:
    """The plain keywords of `api.walk`, for both the settings and the operator.

    The limits are soft, because Blender would silently clamp a value that the API refuses with a reason.
    """

    def number(name: str, description: str, default: float, low: float, high: float, **more: Any) -> Any:
        return FloatProperty(
            name=name, description=description, default=default, soft_min=low, soft_max=high, **more, **shared
        )

    def frames(name: str, description: str, default: tuple[float, float]) -> Any:
        limits: dict[str, Any] = {"soft_min": 0, "soft_max": 10_000, "step": 100, "precision": 1}
        return FloatVectorProperty(name=name, description=description, size=2, default=default, **limits, **shared)

    contact = "The frames of the cycle's action on which the {} foot lands, and on which it lifts"
    return {
        "frames": frames("Frames", "The first and last frame of the action to look for the cycle in", (1, 25)),
        "source_fps": number("Frame Rate", "Frames a second of the cycle, if not the scene's", 30, 12, 240),
        "seconds": number(
            "Length", "How long to walk, in place of the scene's frame range", 10, 1, 120, unit="TIME_ABSOLUTE"
        ),
        "friction": number("Grip", "Friction between feet and ground: 0.9 is a shoe, and 0.1 is ice", 0.9, 0, 1.5),
        "stature": number("Stature", "The character's real height in metres, whatever its size here", 1.75, 0.5, 3),
        "strength": number("Strength", "How hard the joints can push: 0 is a ragdoll, and 1 is a person", 1, 0, 5),
        "source_scale": number("Source Scale", "A factor from the source's travel to this rig's", 1, 0.01, 100),
        "left_contact": frames("Left Foot", contact.format("left"), (1, 15)),
        "right_contact": frames("Right Foot", contact.format("right"), (13, 3)),
        "fade_in": number("Fade In", "Frames of the cycle over which a landing foot settles into its plant", 2, 0, 10),
        "fade_out": number("Fade Out", "Frames of the cycle over which a lifting foot leaves its plant", 2, 0, 10),
        "speed_gain": number("Speed Gain", "A factor on the cycle's own speed", 1, 0.5, 1.5),
        "mirror": BoolProperty(name="Mirror", description="Swap the cycle's left and right", **shared),
        "root_motion": EnumProperty(
            name="Root Motion", description="What carries the character's travel", items=ROOT_MOTIONS, **shared
        ),
    }


def _stamp(settings: Any, context: Any = None) -> None:
    """Blender saves only what has been set, so the version is set along with anything else."""
    settings.version = max(settings.version, VERSION)


def _is_other_armature(settings: Any, candidate: Any) -> bool:
    return candidate.type == "ARMATURE" and candidate != settings.id_data


def _stored_properties() -> dict[str, Any]:
    overridable: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
    edited = {**overridable, "options": set(), "update": _stamp}
    values = walk_properties(**edited)
    ticks = {
        "use_" + name: BoolProperty(
            name="Set " + values[name].keywords["name"], description="Use this value, not the automatic one", **edited
        )
        for name in OPTIONAL
    }
    return {
        **values,
        **ticks,
        "cycle": PointerProperty(
            type=bpy.types.Action,
            name="Cycle",
            description="The action that holds a walk cycle. Leave it empty for the one that is playing",
            **edited,
        ),
        "source": PointerProperty(
            type=bpy.types.Object,
            name="Source",
            description="Another armature to take the cycle from. Leave it empty for the character's own",
            poll=_is_other_armature,
            **edited,
        ),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **overridable),
        "summary": StringProperty(description="What the last bake did", **overridable),
        "notes": StringProperty(description="The last bake's warnings, one to a line", **overridable),
        "fell": BoolProperty(description="Whether the character fell in the last bake", **overridable),
    }


class SurefootSettings(bpy.types.PropertyGroup):
    __annotations__ = _stored_properties()


def active_rig(context: Any) -> Any:
    """The active armature, or the one that the active mesh follows, as a click in the viewport picks the mesh."""
    active = context.view_layer.objects.active
    if active is None or active.type == "ARMATURE":
        return active
    return active.find_armature() or (active.parent if active.parent and active.parent.type == "ARMATURE" else None)


def keywords(rig: Any, names: Sequence[str]) -> dict[str, Any]:
    """The named settings as API keywords, less those that are left automatic."""
    settings = rig.surefoot
    if settings.version > VERSION:
        raise SettingError(f"The settings on '{rig.name}' were saved by a newer Surefoot. Update the add-on.")
    return {name: plain(settings, name) for name in names if name not in OPTIONAL or getattr(settings, "use_" + name)}


def plain(owner: Any, name: str) -> Any:
    """A property's value, with an array copied into a tuple."""
    value = getattr(owner, name)
    return tuple(value) if isinstance(value, bpy.types.bpy_prop_array) else value


def remember(rig: Any, summary: str, warnings: Sequence[str], fell: bool) -> None:
    """Keep a bake's outcome for the panel."""
    settings = rig.surefoot
    settings.summary, settings.notes, settings.fell = summary, "\n".join(warnings), fell
    _stamp(settings)


def register() -> None:
    bpy.types.Object.surefoot = PointerProperty(type=SurefootSettings, override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del bpy.types.Object.surefoot


CLASSES = (SurefootSettings,)
