"""Each rig's snowboard settings, saved in the .blend as `object.surefoot_snow`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from ..errors import SettingError
from .settings import ground_of, is_curve, is_scenery, present

VERSION = 2  # 1 has no path, spins or rehearsal, and opens unchanged
OPTIONAL = ("seconds", "speed")
STANCES = [("REGULAR", "Regular", "The left foot is in front", 0), ("GOOFY", "Goofy", "The right foot is in front", 1)]
SNOWS = [
    ("ICE", "Ice", "Fast, with little for an edge to hold", 0),
    ("HARD", "Hard", "Fast and firm", 1),
    ("GROOMED", "Groomed", "A prepared slope, with the best hold", 2),
    ("POWDER", "Powder", "Soft and slow", 3),
]
BALANCES = [
    ("EDGE", "Edge", "Balance by setting the edge. Only this steers through gates and stops", 0),
    ("LEGS", "Legs Only", "Bend the legs when body and board part ways. It may fall", 1),
    ("OFF", "Off", "Only hold the pose. It may fall", 2),
]
SPINS = [
    ("180", "180° Left", "Half a turn to the left, after which the other foot leads", 0),
    ("-180", "180° Right", "Half a turn to the right, after which the other foot leads", 1),
    ("360", "360° Left", "A whole turn to the left. It needs about 1.5 s in the air", 2),
    ("-360", "360° Right", "A whole turn to the right. It needs about 1.5 s in the air", 3),
]


def run_properties(**shared: Any) -> dict[str, Any]:
    """The plain keywords of `api.snowboard`, for both the settings and the operator."""
    numbers = {
        "slope": ("Slope (°)", "How steeply the plane falls along -Y from the character", 20, 8, 30),
        "speed": ("Speed Limit (m/s)", "The speed that the rider skids to keep to", 6.5, 4, 10),
        "seconds": ("Length (s)", "How long the take lasts", 20, 2, 120),
        "lean": ("Lean (°)", "How much further forward the trunk is held", 0, -15, 60),
    }
    choices = {
        "stance": ("Stance", "Which foot is in front", STANCES, "REGULAR"),
        "snow": ("Snow", "What the board runs on", SNOWS, "GROOMED"),
        "balance": ("Balance", "How the rider stays up", BALANCES, "EDGE"),
    }
    return {
        **{
            key: FloatProperty(
                name=name, description=text, default=value, soft_min=low, soft_max=high, step=50, **shared
            )
            for key, (name, text, value, low, high) in numbers.items()
        },
        **{
            key: EnumProperty(name=name, description=text, items=items, default=value, **shared)
            for key, (name, text, items, value) in choices.items()
        },
        "stop": BoolProperty(name="Stop", description="End the run by braking to a stop", default=True, **shared),
        "rehearse": BoolProperty(
            name="Rehearse",
            description="Ride a stretch that goes wrong again in another style. Spins and rough ground need this",
            default=True,
            **shared,
        ),
    }


def stamp(settings: Any, context: Any = None) -> None:
    settings.id_data.surefoot_snow.version = max(settings.id_data.surefoot_snow.version, VERSION)


_KEPT: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
_LISTED: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}}
_EDITED: dict[str, Any] = {**_KEPT, "options": set(), "update": stamp}


def _scenery(name: str, description: str) -> Any:
    return PointerProperty(type=bpy.types.Object, name=name, description=description, poll=is_scenery, **_EDITED)


class SurefootGate(bpy.types.PropertyGroup):
    __annotations__ = {"object": _scenery("Gate", "An object that the board should pass over")}


class SurefootSpin(bpy.types.PropertyGroup):
    __annotations__ = {
        "object": _scenery("Marker", "An object, or a gate, on the lip of the jump"),
        "degrees": EnumProperty(name="Spin", description="The turn to make in the air", items=SPINS, **_EDITED),
    }


class SurefootSnowSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        **run_properties(**_EDITED),
        "use_speed": BoolProperty(name="Set Speed Limit", description="Use this, not one that suits", **_EDITED),
        "use_seconds": BoolProperty(name="Set Length", description="Use this, not the run's own", **_EDITED),
        "ground": _scenery("Ground", "Your own terrain, in place of the plane"),
        "board": _scenery("Board", "Your own board, in place of the one that is made"),
        "poses": PointerProperty(
            type=bpy.types.Action, name="Key Poses", description="Poses to take, in place of steering", **_EDITED
        ),
        "path": PointerProperty(
            type=bpy.types.Object,
            name="Path",
            description="A curve to ride, in place of gates",
            poll=is_curve,
            **_EDITED,
        ),
        "gates": CollectionProperty(type=SurefootGate, description="In the order of passing", **_LISTED),
        "spins": CollectionProperty(type=SurefootSpin, description="Turns to make in the air", **_LISTED),
        "overlay": BoolProperty(
            name="Overlay", description="Draw the run's forces, velocities and gates", default=True, **_EDITED
        ),
        "version": IntProperty(description="The format of these settings; 0 if none was ever set", **_KEPT),
    }


def gates_of(rig: Any) -> list[Any]:
    """None while a path takes their place."""
    settings = rig.surefoot_snow
    return [] if present(settings.path) else [row.object for row in settings.gates if present(row.object)]


def run_keywords(rig: Any) -> dict[str, Any]:
    settings = rig.surefoot_snow
    if settings.version > VERSION:
        raise SettingError(f"The snowboard settings on '{rig.name}' were saved by a newer Surefoot. Update the add-on.")
    chosen = {name: getattr(settings, name) for name in (*run_properties(), "poses")}
    chosen |= {name: None for name in OPTIONAL if not getattr(settings, "use_" + name)}
    if ground := ground_of(rig, settings.ground):
        chosen["slope"] = None
    spins = [(row.object, int(row.degrees)) for row in settings.spins if present(row.object)]
    chosen |= {name: present(getattr(settings, name)) for name in ("board", "path")}
    return chosen | {"ground": ground, "gates": gates_of(rig), "spins": spins}


def register() -> None:
    bpy.types.Object.surefoot_snow = PointerProperty(type=SurefootSnowSettings, **_KEPT)


def unregister() -> None:
    del bpy.types.Object.surefoot_snow


CLASSES = (SurefootGate, SurefootSpin, SurefootSnowSettings)
