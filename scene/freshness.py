"""Whether a take was baked with the settings that its rig has now."""

import hashlib
from collections.abc import Iterator
from typing import Any

import bpy

from ..retarget.blender import actions
from ..retarget.recognise.presets import PROPERTY as BONE_MAP
from .previews import shape_of
from .pushes import arrows_of
from .settings import WALKING, plain, present

KEY = "surefoot_settings"  # a custom property of the take
GROUPS = {"JUMP": "jump", "SNOWBOARD": "snow", "ANIMATION": "track", "SHOT": "shot"}
# These do not bear on a bake.
IDLE = {
    "rna_type", "version", "summary", "notes", "fell", "show_preview", "show_forces", "compared", "tolerance",
    "chosen_scenario", "chosen_get_up", "reach", "reach_strength", "active_beat", "active_contact", "overlay", "rig",
}  # fmt: skip
MOVED = {"board", "colliders", "source"}  # a bake may key these objects, so their places do not count


def fingerprint(rig: Any) -> str:
    """It is the same on any frame, and after the file is opened again."""
    scenario, drivers = rig.surefoot.scenario, rig.animation_data.drivers if rig.animation_data else ()
    keys = {each.data_path: [key.co[:] for key in each.keyframe_points] for each in actions.setting_curves(rig)}
    keys |= {each.data_path: [] for each in drivers}
    found: list[Any] = list(_values(rig.surefoot, {path.removeprefix(actions.SETTINGS): keys[path] for path in keys}))
    if group := GROUPS.get(scenario, "jump" if scenario in WALKING and rig.surefoot_jump.in_walk != "OFF" else None):
        found += _values(getattr(rig, "surefoot_" + group), {})
    for arrow in arrows_of(rig) if scenario != "WALK" else ():
        found += [*_values(arrow.surefoot_push, {}), shape_of(arrow)] if arrow.surefoot_push.enabled else []
    chosen = rig.get(BONE_MAP)
    found += [_value(rig.surefoot_study.preset, False), chosen.to_dict() if hasattr(chosen, "to_dict") else chosen]
    return hashlib.sha256(repr(found).encode()).hexdigest()[:16]


def _values(settings: Any, keyed: dict[str, Any], placed: bool = True) -> Iterator[Any]:
    """Those that are not at their defaults, so that a setting that a later version adds changes nothing."""
    for each in settings.bl_rna.properties:
        name = each.identifier
        if name in IDLE or not getattr(settings, "use_" + name, True):
            continue
        value = keyed.get(name, plain(settings, name))
        if each.type == "COLLECTION":
            yield from ((name, *_values(row, {}, name not in MOVED)) for row in value)
        elif value != getattr(each, "default", None):
            yield name, _value(value, placed and name not in MOVED)


def _value(value: Any, placed: bool) -> Any:
    if isinstance(value, bpy.types.Object) and placed:
        return shape_of(present(value))
    return value.name if isinstance(value, bpy.types.ID) else value


def stamp(action: Any, settings: str) -> None:
    action[KEY] = settings


def is_out_of_date(rig: Any, action: Any) -> bool:
    """A take that a script baked through the API did not come from the settings, and never is."""
    return KEY in action and action[KEY] != fingerprint(rig)
