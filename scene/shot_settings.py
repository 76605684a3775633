"""Each rig's beats, and how it treats other characters, saved in the .blend as `object.surefoot_shot`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from ..errors import SettingError
from .settings import is_scenery, present

VERSION = 1
OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
KINDS = [
    ("WALK", "Walk", "Walk to an object, along a curve, or straight on", "MOD_DYNAMICPAINT", 0),
    ("RUN", "Run", "Run to an object, along a curve, or straight on", "FF", 1),
    ("PLAY", "Play", "Follow an action from where the character stands", "ACTION", 2),
    ("JUMP", "Jump", "Jump from a stand", "TRIA_UP", 3),
    ("TURN", "Turn", "Turn on the spot, to face an object or by an angle", "LOOP_BACK", 4),
    ("WAIT", "Wait", "Stand for some time, or until a frame", "TIME", 5),
]
LEGS = ("WALK", "RUN")
PLACED = (*LEGS, "JUMP", "TURN")  # the kinds that use `target`


def stamp(changed: Any, context: Any = None) -> None:
    settings = changed.id_data.surefoot_shot
    settings.version = max(settings.version, VERSION)


_EDITED = {**OVERRIDABLE, "options": set(), "update": stamp}


def _tick(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, **_EDITED)


def _pointer(kind: Any, name: str, description: str, **more: Any) -> Any:
    return PointerProperty(type=kind, name=name, description=description, **_EDITED, **more)


class SurefootBeat(bpy.types.PropertyGroup):
    __annotations__ = {
        "kind": EnumProperty(name="Beat", description="What the character does", items=KINDS, **_EDITED),
        "target": _pointer(
            bpy.types.Object, "To", "An object to go to, land on or face, or a curve to follow", poll=is_scenery
        ),
        "action": _pointer(bpy.types.Action, "Action", "The beat's own cycle, its clip, or its idle"),
        "use_frame": _tick("Set Frame", "End the beat on a frame of your choice"),
        "frame": IntProperty(name="End Frame", description="The frame to arrive by, or to wait until", **_EDITED),
        "use_length": _tick("Set Length", "Cut the clip short, or repeat it"),
        "length": FloatProperty(name="Seconds", description="How long the clip plays", default=2, min=0, **_EDITED),
        "seconds": FloatProperty(name="Seconds", description="How long the beat lasts", default=2, min=0, **_EDITED),
        "use_speed": _tick("Set Speed", "Go at this speed, not the cycle's"),
        "speed": FloatProperty(name="Speed (m/s)", description="How fast it goes", default=1.3, min=0, **_EDITED),
        "degrees": FloatProperty(
            name="Degrees", description="How far it turns to its left", default=90, min=-180, max=180, **_EDITED
        ),
        "use_height": _tick("Set Height", "Jump this high, not the usual height"),
        "height": FloatProperty(name="Height (m)", description="How high it jumps", default=0.3, min=0, **_EDITED),
        "distance": FloatProperty(name="Distance (m)", description="How far ahead it lands", **_EDITED),
        "look_at": _pointer(bpy.types.Object, "Look At", "An object to look at during this beat", poll=is_scenery),
        "upper_body": _pointer(bpy.types.Action, "Upper Body", "An action for the trunk and arms during this beat"),
    }


class SurefootShotSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        "beats": CollectionProperty(
            type=SurefootBeat,
            description="What the character does, in order",
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
        "active_beat": IntProperty(description="The selected row of the beats", **_EDITED),
        "collide": BoolProperty(
            name="Collide", description="Characters that are baked together bump each other", default=True, **_EDITED
        ),
        "avoid": _tick("Avoid", "Characters that are baked together steer round each other"),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **OVERRIDABLE),
    }


def settings_of(rig: Any) -> Any:
    if rig.surefoot_shot.version > VERSION:
        raise SettingError(f"The shot settings on '{rig.name}' were saved by a newer Surefoot. Update the add-on.")
    return rig.surefoot_shot


def beat_keywords(beat: Any, number: int) -> dict[str, Any]:
    """Those of the API's class of its kind. Its `number` counts from one."""
    kind, target = beat.kind, present(beat.target)
    if kind in PLACED and beat.target and not target:
        raise SettingError(
            f"Beat {number} ({kind.title()}): Its object '{beat.target.name}' has been deleted. Pick another."
        )
    if kind == "JUMP":
        height = beat.height if beat.use_height else None
        return {"target": target, "distance": 0.0 if target else beat.distance, "height": height}
    shared = {"name": beat.name, "look_at": present(beat.look_at)}
    if kind == "PLAY":
        return shared | {"clip": beat.action, "seconds": beat.length if beat.use_length else None}
    shared["upper_body"] = beat.upper_body
    if kind == "TURN":
        return shared | ({"to": target} if target else {"degrees": beat.degrees})
    if kind == "WAIT":
        return shared | {"idle": beat.action} | ({"until": beat.frame} if beat.use_frame else {"seconds": beat.seconds})
    way = {"path" if target.type == "CURVE" else "to": target} if target else {"seconds": beat.seconds}
    timing = {"by": beat.frame} if target and beat.use_frame else {"speed": beat.speed if beat.use_speed else None}
    return shared | way | timing | {"cycle": beat.action}


def register() -> None:
    bpy.types.Object.surefoot_shot = PointerProperty(type=SurefootShotSettings, **OVERRIDABLE)


def unregister() -> None:
    del bpy.types.Object.surefoot_shot


CLASSES = (SurefootBeat, SurefootShotSettings)
