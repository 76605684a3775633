"""Each rig's settings, saved in the .blend as `object.surefoot`. Their names are the API's keywords."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..errors import SettingError
from ..takes.shelf import made_for
from .pushes import arrows_of

VERSION = 1
# Surefoot works these out for itself, unless the rig's `use_<name>` is ticked.
OPTIONAL = (
    "frames", "source_fps", "seconds", "stature", "strength", "source_scale",
    "left_contact", "right_contact", "fade_in", "fade_out", "speed", "stride",
)  # fmt: skip
KEYABLE = ("speed", "stride", "crouch", "strength")
SCENARIOS = [
    ("WALK", "Walk", "Walk in the style of the cycle: straight on, along a path, or to a target", 0),
    ("PUSH", "Push", "Walk, and be pushed on the way", 1),
    ("JUMP", "Jump", "Jump from a stand, and land", 2),
    ("SNOWBOARD", "Snowboard", "Ride down a slope, through any gates", 3),
]
WALKING = ("WALK", "PUSH")
LOOPS = [
    ("NONE", "Off", "Bake the whole walk", 0),
    ("IN_PLACE", "In Place", "Bake one steady cycle on the spot, whose ends meet", 1),
    ("ROOT_MOTION", "Root Motion", "Bake one steady cycle that travels, whose ends meet", 2),
]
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
        "speed": number("Speed (m/s)", "How fast to walk. It can be keyframed, and 0 is a pause", 1.3, 0, 2),
        "stride": number("Stride", "A factor on the cycle's stride. It can be keyframed", 1, 0.5, 1.3),
        "crouch": number("Crouch (°)", "The least bend of the standing knee. It can be keyframed", 0, 0, 60, step=100),
        "turn_rate": number("Turning (°/s)", "The fastest that the character turns", 90, 20, 240, step=100),
        "reaction": number("Reaction", "How long a push goes unnoticed", 0, 0, 0.5, unit="TIME_ABSOLUTE"),
        "assist": number(
            "Assist", "An unseen hand that holds the character up. At 0 the physics is real", 0, 0, 1, subtype="FACTOR"
        ),
        "mid_stride": BoolProperty(
            name="Mid-Stride", description="Start and end walking, not standing, to cut into a shot", **shared
        ),
        "rehearse": BoolProperty(
            name="Rehearse", description="Retry a push that would fell the character, to find a recovery", **shared
        ),
        "loop": EnumProperty(name="Loop", description="Bake a seamless cycle, for a game", items=LOOPS, **shared),
        "mirror": BoolProperty(name="Mirror", description="Swap the cycle's left and right", **shared),
        "root_motion": EnumProperty(
            name="Root Motion", description="What carries the character's travel", items=ROOT_MOTIONS, **shared
        ),
    }


def stamp(settings: Any, context: Any = None) -> None:
    """Blender saves only what has been set, so the version is set along with anything else."""
    settings.version = max(settings.version, VERSION)


def _is_other_armature(settings: Any, candidate: Any) -> bool:
    return candidate.type == "ARMATURE" and candidate != settings.id_data


def _is_curve(settings: Any, candidate: Any) -> bool:
    return bool(candidate.type == "CURVE")


def is_scenery(settings: Any, candidate: Any) -> bool:
    return settings.id_data not in (candidate, candidate.find_armature())


def _object(name: str, description: str, poll: Any = is_scenery, **more: Any) -> Any:
    return PointerProperty(type=bpy.types.Object, name=name, description=description, poll=poll, **more)


class SurefootObstacle(bpy.types.PropertyGroup):
    __annotations__ = {"object": _object("Obstacle", "An object to walk around on the way to the target")}


class SurefootCollider(bpy.types.PropertyGroup):
    __annotations__ = {
        "object": _object("Collider", "An object that hits, trips or is knocked over by the character"),
        "use_mass": BoolProperty(name="Set Mass", description="Simulate this object and bake it too", options=set()),
        "mass": FloatProperty(
            name="Mass (kg)",
            description="The object follows its keys until they end or it meets the character, then moves freely",
            default=5, soft_min=0.1, soft_max=200, options=set(),
        ),
    }  # fmt: skip


def _scenario(settings: Any) -> int:
    """Until one is chosen, it is whichever uses all that the rig has."""
    return int(settings.chosen_scenario if settings.chosen_scenario >= 0 else bool(arrows_of(settings.id_data)))


def _choose_scenario(settings: Any, number: int) -> None:
    settings.chosen_scenario = number


def _panel_properties(edited: dict[str, Any]) -> dict[str, Any]:
    """Those that are no keyword of the API."""
    return {
        "scenario": EnumProperty(
            name="Scenario", description="What Bake simulates", items=SCENARIOS,
            get=_scenario, set=_choose_scenario, **edited,
        ),
        "chosen_scenario": IntProperty(description="The scenario's number; -1 if none was set", default=-1, **edited),
        "show_preview": BoolProperty(
            name="Preview", description="Show the bones, cycle, physics body and footsteps that a bake would use",
            default=True, **edited,
        ),
        "show_forces": BoolProperty(
            name="Forces", description="Draw the take's centre of mass in yellow, and the ground's force in green",
            default=True, **edited,
        ),
        "compared": PointerProperty(
            type=bpy.types.Action, name="Compared Take", description="The take that is shown as a ghost", **edited
        ),
        "tolerance": FloatProperty(
            name="Within (cm)", description="The furthest that reducing the keys may move any joint",
            default=1, min=0.01, soft_min=0.1, soft_max=5, max=100, precision=1, step=10, **edited,
        ),
    }  # fmt: skip


def _stored_properties() -> dict[str, Any]:
    overridable: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
    edited = {**overridable, "options": set(), "update": stamp}
    keyable = walk_properties(**edited | {"options": {"ANIMATABLE"}})
    values = walk_properties(**edited) | {name: keyable[name] for name in KEYABLE}
    listed: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}}
    ticks = {
        "use_" + name: BoolProperty(
            name="Set " + values[name].keywords["name"], description="Use this value, not the automatic one", **edited
        )
        for name in OPTIONAL
    }
    return {
        **values,
        **ticks,
        **_panel_properties(edited),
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
        "path": _object("Path", "A curve to walk along, from its first point to its last", _is_curve, **edited),
        "target": _object("Target", "An object to walk to. It may be moving", **edited),
        "ground": _object("Ground", "A mesh to walk on. Leave it empty for a level floor", **edited),
        "obstacles": CollectionProperty(type=SurefootObstacle, description="Objects to walk around", **listed),
        "colliders": CollectionProperty(type=SurefootCollider, description="Objects to collide with", **listed),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **overridable),
        "summary": StringProperty(description="What the last bake did", **overridable),
        "notes": StringProperty(description="The last bake's warnings, one to a line", **overridable),
        "fell": BoolProperty(description="Whether the character fell in the last bake", **overridable),
    }


class SurefootSettings(bpy.types.PropertyGroup):
    __annotations__ = _stored_properties()


def active_rig(context: Any) -> Any:
    """The active armature, or the one that the active object follows or directs.

    A click in the viewport picks the mesh, and the panel must stay while the user shapes a path or aims a push.
    """
    active = context.view_layer.objects.active
    if active is None or active.type == "ARMATURE":
        return active
    parent = active.parent if active.parent and active.parent.type == "ARMATURE" else None
    directed = (each for each in context.view_layer.objects if each.type == "ARMATURE" and active in _scenery(each))
    return present(active.surefoot_push.rig) or active.find_armature() or parent or next(directed, None)


def _scenery(rig: Any) -> list[Any]:
    settings = rig.surefoot
    listed = [row.object for rows in (settings.obstacles, settings.colliders, rig.surefoot_snow.gates) for row in rows]
    others = [rig.surefoot_jump.target, rig.surefoot_jump.at, rig.surefoot_snow.ground, rig.surefoot_snow.board]
    return [settings.path, settings.target, settings.ground, *listed, *others, *made_for(rig)]


def present(subject: Any) -> Any:
    """The object, or None if it has been deleted: Blender keeps one in the file while a setting points to it."""
    return subject if subject and subject.users_scene else None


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
    stamp(settings)


def register() -> None:
    bpy.types.Object.surefoot = PointerProperty(type=SurefootSettings, override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del bpy.types.Object.surefoot


CLASSES = (SurefootObstacle, SurefootCollider, SurefootSettings)
