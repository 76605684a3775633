"""Each rig's jump settings, saved in the .blend as `object.surefoot_jump`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from ..errors import SettingError
from .settings import is_other_armature, is_scenery, present

VERSION = 1
STATES = [
    ("stand", "Stand", "Before the jump, and after it unless Recover is set", 0),
    ("dip", "Dip", "The bottom of the crouch before the jump", 1),
    ("thrust", "Thrust", "As the feet leave the ground", 2),
    ("flight", "Flight", "At the top", 3),
    ("land", "Land", "The bottom of the crouch after landing", 4),
    ("recover", "Recover", "Standing after the jump", 5),
]
MOMENTS = [
    ("OFF", "No", "A walk leaves this jump out", 0),
    ("FRAME", "On a Frame", "The walk stops by a frame, jumps, and goes on", 1),
    ("PLACE", "At an Object", "The walk stops where it passes nearest to an object, jumps, and goes on", 2),
]


def jump_properties(**shared: Any) -> dict[str, Any]:
    """The plain keywords of `api.jump`, for both the settings and the operator."""

    def number(name: str, description: str, default: float, low: float, high: float, **more: Any) -> Any:
        return FloatProperty(
            name=name, description=description, default=default, soft_min=low, soft_max=high, **more, **shared
        )

    return {
        "height": number("Height (m)", "How far the body's centre rises over standing", 0.3, 0.1, 0.7, step=1),
        "distance": number("Distance (m)", "How far forwards each hop lands", 0, 0, 2),
        "turn": number("Turn (°)", "How far each hop turns to the left; negative is right", 0, -180, 180, step=500),
        "hops": IntProperty(
            name="Hops", description="How many jumps in a row", default=1, soft_min=1, soft_max=10, **shared
        ),
        "seed": IntProperty(
            name="Seed", description="Another number varies a hard jump's search", soft_min=0, soft_max=100, **shared
        ),
        "balance": BoolProperty(
            name="Balance",
            description="Aim the jump and land it. Without this, springs play timed poses and it may fall",
            default=True,
            **shared,
        ),
    }


def stamp(settings: Any, context: Any = None) -> None:
    own = settings.id_data.surefoot_jump
    own.version = max(own.version, VERSION)


OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
EDITED: dict[str, Any] = {**OVERRIDABLE, "options": set(), "update": stamp}


def _pointer(kind: Any, name: str, description: str, **more: Any) -> Any:
    return PointerProperty(type=kind, name=name, description=description, **more, **EDITED)


def _frame(description: str, default: int) -> Any:
    return IntProperty(name="Frame", description=description, default=default, soft_min=0, soft_max=10_000, **EDITED)


class SurefootJumpPose(bpy.types.PropertyGroup):
    __annotations__ = {
        "state": EnumProperty(name="State", description="The part of the jump", items=STATES, default="dip", **EDITED),
        "action": _pointer(bpy.types.Action, "Action", "An action of this character that holds the pose"),
        "frame": _frame("The frame of the action that holds the pose", 1),
    }


class SurefootJumpSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        **jump_properties(**EDITED),
        "use_height": BoolProperty(name="Set Height", description="Use this height, not one that suits", **EDITED),
        "target": _pointer(
            bpy.types.Object, "Land On", "An object to land on, in place of a distance", poll=is_scenery
        ),
        "clip": _pointer(bpy.types.Action, "Clip", "An action with a jump in it, to take every pose from"),
        "source": _pointer(
            bpy.types.Object, "Source", "The armature that the clip is for, if not this one", poll=is_other_armature
        ),
        "poses": CollectionProperty(
            type=SurefootJumpPose, description="Your own poses", override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
        ),
        "in_walk": EnumProperty(
            name="In Walk", description="Put this jump in the Walk and Push scenarios", items=MOMENTS, **EDITED
        ),
        "frame": _frame("The frame on which the walker, having stopped, begins the jump", 100),
        "at": _pointer(bpy.types.Object, "From", "An object that marks where to jump from", poll=is_scenery),
        "reach": FloatProperty(description="The predicted highest jump, in metres", default=-1, **OVERRIDABLE),
        "reach_strength": FloatProperty(
            description="The Strength that it is for; negative is automatic", **OVERRIDABLE
        ),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **OVERRIDABLE),
    }


def leap_keywords(rig: Any) -> dict[str, Any]:
    """What `api.jump` and `api.Jump` share."""
    settings = rig.surefoot_jump
    if settings.version > VERSION:
        raise SettingError(f"The jump settings on '{rig.name}' were saved by a newer Surefoot. Update the add-on.")
    target = present(settings.target)
    return {name: getattr(settings, name) for name in ("turn", "hops", "seed", "clip")} | {
        "height": settings.height if settings.use_height else None,
        "distance": 0.0 if target else settings.distance,
        "target": target,
        "source": present(settings.source),
        "poses": {row.state: (row.action, row.frame) for row in settings.poses if row.action},
    }


def strength_of(rig: Any) -> float:
    """Negative if it is automatic."""
    return float(rig.surefoot.strength) if rig.surefoot.use_strength else -1.0


def known_reach(rig: Any) -> float | None:
    """The stored prediction, unless there is none or Strength has changed since."""
    settings = rig.surefoot_jump
    return float(settings.reach) if settings.reach >= 0 and settings.reach_strength == strength_of(rig) else None


def register() -> None:
    bpy.types.Object.surefoot_jump = PointerProperty(type=SurefootJumpSettings, **OVERRIDABLE)


def unregister() -> None:
    del bpy.types.Object.surefoot_jump


CLASSES = (SurefootJumpPose, SurefootJumpSettings)
