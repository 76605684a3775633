"""Each rig's settings, saved in the .blend as `object.surefoot`. Their names are the API's keywords."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..errors import SettingError
from ..takes.shelf import made_for
from .pushes import arrows_of, show_arrows
from .walk_properties import CLIPS, life_properties, walk_properties

VERSION = 2  # 1 opens unchanged, with what it lacks at the defaults, except that it does not get up
# Surefoot works these out for itself, unless the rig's `use_<name>` is ticked.
OPTIONAL = (
    "frames", "source_fps", "seconds", "stature", "strength", "source_scale",
    "left_contact", "right_contact", "fade_in", "fade_out", "speed", "stride", "facing", "start_frame",
)  # fmt: skip
KEYABLE = ("speed", "stride", "crouch", "strength")
SCENARIOS = [
    ("WALK", "Walk", "Walk or run in the style of the cycle: straight on, along a path, or to a target", 0),
    ("PUSH", "Push", "Walk, and be pushed on the way", 1),
    ("JUMP", "Jump", "Jump from a stand, and land", 2),
    ("SNOWBOARD", "Snowboard", "Ride down a slope, through any gates", 3),
    ("ANIMATION", "Animation", "Follow the rig's own animation, and take any hits on the way", 4),
    ("SHOT", "Shot", "Carry out a list of beats: walk, run, play a clip, jump, turn and wait", 5),
]
LIMBS = {
    "arm_l": "Left Arm", "arm_r": "Right Arm", "leg_l": "Left Leg", "leg_r": "Right Leg",
    "spine": "Spine", "head": "Neck",
}  # fmt: skip
WALKING = ("WALK", "PUSH")
CYCLED = (*WALKING, "SHOT")  # the scenarios that use the cycle


def stamp(settings: Any, context: Any = None) -> None:
    """Blender saves only what has been set, so the version is set along with anything else."""
    if settings.version == 1 and settings.chosen_get_up < 0:
        settings.chosen_get_up = 0
    settings.version = max(settings.version, VERSION)


def is_other_armature(settings: Any, candidate: Any) -> bool:
    return candidate.type == "ARMATURE" and candidate != settings.id_data


def is_curve(settings: Any, candidate: Any) -> bool:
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
    show_arrows(settings.id_data)


def _gets_up(settings: Any) -> bool:
    return bool(settings.chosen_get_up if settings.chosen_get_up >= 0 else settings.version != 1)


def _choose_get_up(settings: Any, value: bool) -> None:
    settings.chosen_get_up = int(value)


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
    values |= life_properties(**edited) | {
        "get_up": life_properties(get=_gets_up, set=_choose_get_up, **edited)["get_up"]
    }
    values["chosen_get_up"] = IntProperty(
        description="1 or 0 for Get Up; -1 if it was never set", default=-1, **overridable
    )
    for name, (title, description) in CLIPS.items():
        values[name] = PointerProperty(type=bpy.types.Action, name=title, description=description, **edited)
    values["start_frame"] = IntProperty(
        name="Start Frame", description="The frame on which the take starts", default=1, **edited
    )
    for name, title in LIMBS.items():
        values["limb_" + name] = FloatProperty(
            name=title, description="A factor on this part's Strength: 0 is limp. It can be keyframed",
            default=1, min=0, soft_max=2, max=5, **edited | {"options": {"ANIMATABLE"}},
        )  # fmt: skip
    listed: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}}
    ticks = {
        "use_" + name: BoolProperty(
            name="Set " + values[name].keywords["name"],
            description="Switch between the automatic value and one of your own",
            **edited,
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
            description="The action that holds a walk or a run. Leave it empty for the one that is playing",
            **edited,
        ),
        "run_cycle": PointerProperty(
            type=bpy.types.Action,
            name="Run Cycle",
            description="The run that a walk breaks into when Speed is high. Leave it empty for the built-in one",
            **edited,
        ),
        "source": PointerProperty(
            type=bpy.types.Object,
            name="Source",
            description="Another armature to take the cycle from. Leave it empty for the character's own",
            poll=is_other_armature,
            **edited,
        ),
        "path": _object("Path", "A curve to walk along, from its first point to its last", is_curve, **edited),
        "target": _object("Target", "An object to walk to. It may be moving", **edited),
        "watch": _object("Watch", "An object to keep facing as it goes, in place of Facing", **edited),
        "look_at": _object("Look At", "An object that the head and chest turn to", **edited),
        "ground": _object("Ground", "A mesh to walk on. Leave it empty for a level floor", **edited),
        "grounds": PointerProperty(
            type=bpy.types.Collection, name="More Ground", description="A collection of meshes to walk on", **edited
        ),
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
    settings, snow = rig.surefoot, rig.surefoot_snow
    listed = [row.object for rows in (settings.obstacles, settings.colliders, snow.gates, snow.spins) for row in rows]
    others = [rig.surefoot_jump.target, rig.surefoot_jump.at, snow.ground, snow.board, snow.path]
    others += [each for beat in rig.surefoot_shot.beats for each in (beat.target, beat.look_at)]
    return [
        settings.path,
        settings.target,
        settings.watch,
        settings.look_at,
        settings.ground,
        *listed,
        *others,
        *made_for(rig),
    ]


def present(subject: Any) -> Any:
    """The object, or None if it has been deleted: Blender keeps one in the file while a setting points to it."""
    return subject if subject and subject.users_scene else None


def ground_of(rig: Any, ground: Any) -> Any:
    """The keyword `ground`, from an object and the rig's collection."""
    ground, more = present(ground), rig.surefoot.grounds
    if not (ground and more):
        return ground or more
    worn = {rig, *rig.children_recursive}
    return list(
        {ground: 0} | {each: 0 for each in more.all_objects if each not in worn and each.find_armature() != rig}
    )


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
    """Keep a bake's outcome for the script that called its operator."""
    settings = rig.surefoot
    settings.summary, settings.notes, settings.fell = summary, "\n".join(warnings), fell
    stamp(settings)


def register() -> None:
    bpy.types.Object.surefoot = PointerProperty(type=SurefootSettings, override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del bpy.types.Object.surefoot


CLASSES = (SurefootObstacle, SurefootCollider, SurefootSettings)
