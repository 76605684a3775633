"""Actions and their curves, alike on every Blender version."""

import operator
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ...host import bpy
from ...physics.maths import Array

Address = tuple[str, int]  # a curve's data path and index
Curves = dict[Address, Array]  # a value for each frame, or just one

SETTINGS = "surefoot."  # the start of the path of a setting that the user has keyed in the panel
UNDERLAY = "surefoot_underlay"  # the custom property of the action that holds the user's pose under a take
BONE = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')
# As `bpy.utils.escape_identifier`, which a worker cannot call.
_ESCAPES = str.maketrans({raw: "\\" + shown for raw, shown in zip('\\"\t\n\r\a\b\f', '\\"tnrabf', strict=True)})


@cache
def has_slots() -> bool:
    return bool(bpy.app.version >= (4, 4, 0))


def bone_path(name: str) -> str:
    return f'pose.bones["{name.translate(_ESCAPES)}"]'


def owner_path(path: str) -> str:
    """The part of a data path that names a pose bone; empty if there is none."""
    match = BONE.match(path)
    return match.group() if match else ""


def _bags(action: Any) -> list[Any]:
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def bone_names(owner: Any) -> list[str]:
    return [bone.name for bone in owner.data.bones] if owner.type == "ARMATURE" else []


def count_bone_curves(rig: Any, curves: Any) -> int:
    """How many of the curves animate a bone that this rig has."""
    paths = {bone_path(name) for name in bone_names(rig)}
    return sum(owner_path(curve.data_path) in paths for curve in curves)


def slot_for(rig: Any, action: Any) -> Any:
    """The slot that animates this rig: one in use, else the one last used, else the one with most of its bones."""
    data = rig.animation_data
    if data and data.action == action and data.action_slot:
        return data.action_slot
    bags = [bag for bag in _bags(action) if bag.slot.target_id_type in ("OBJECT", "UNSPECIFIED")]
    if len(bags) < 2:
        return bags[0].slot if bags else None
    layered = [strip.action_slot for strip in strips_of(rig) if strip.action == action]

    def fitness(bag: Any) -> tuple[int, ...]:
        name, count = bag.slot.name_display, count_bone_curves(rig, bag.fcurves)
        return bool(count), name == last_slot(rig), bag.slot in layered, count, name == rig.name

    return max(bags, key=fitness).slot


def last_slot(owner: Any) -> str:
    """The name of the slot that was last assigned. Blender looks for it in whatever action is assigned next."""
    return str(owner.animation_data.last_slot_identifier[2:]) if has_slots() and owner.animation_data else ""


def curves_of(rig: Any, action: Any) -> list[Any]:
    """The curves that the action would play on this rig, less those of Surefoot's own settings."""
    return [curve for curve in _all_curves(rig, action) if not curve.data_path.startswith(SETTINGS)]


def each_curve(rig: Any, action: Any) -> Iterator[Any]:
    """`curves_of`, for a loop that pauses: if the action is deleted meanwhile, it raises and does not crash."""
    for curve in curves_of(rig, action):
        if action.name:
            yield curve


def layered_addresses(rig: Any) -> list[Address]:
    """The path and index of all that the NLA animates. An imported library may have thousands of curves there."""
    played = {strip.action: None for strip in strips_of(rig)}
    found: dict[Address, None] = {}
    for curves in (each for action in played for each in _collections(rig, action)):
        indices = [0] * len(curves)
        curves.foreach_get("array_index", indices)
        found |= dict.fromkeys(zip(map(operator.attrgetter("data_path"), curves.values()), indices, strict=True))
    return [address for address in found if not address[0].startswith(SETTINGS)]


def setting_curves(rig: Any, action: Any = None) -> list[Any]:
    """The curves of Surefoot's own settings in an action; by default, the rig's active one."""
    action = action or (rig.animation_data and rig.animation_data.action)
    return [curve for curve in _all_curves(rig, action) if curve.data_path.startswith(SETTINGS)] if action else []


def _collections(rig: Any, action: Any) -> list[Any]:
    if not has_slots():
        return [action.fcurves]
    slot = slot_for(rig, action)
    return [bag.fcurves for bag in _bags(action) if bag.slot == slot]


def _all_curves(rig: Any, action: Any) -> list[Any]:
    return [curve for curves in _collections(rig, action) for curve in curves.values()]


def assign(rig: Any, action: Any, handle: int | None = None) -> None:
    """Make the action the rig's active one, with a slot, without which it would not play. Handle 0 is no slot."""
    slotted = has_slots() and action is not None
    if slotted:
        slot = next((each for each in action.slots if each.handle == handle), None) or slot_for(rig, action)
    data = rig.animation_data or rig.animation_data_create()
    data.action = action
    if slotted:
        data.action_slot = None if handle == 0 else slot


def new_curves(action: Any, owner: Any) -> Any:
    """The empty curve collection of a new action for an object. Its slot has the name of the one that it replaces."""
    if not has_slots():
        return action.fcurves
    slot = action.slots.new("OBJECT", last_slot(owner) or owner.name)
    return action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True).fcurves


def curve_holder(action: Any) -> Any:
    """What has the `fcurves` and `groups` of an action that `new_curves` readied."""
    return _bags(action)[0] if has_slots() else action


def strips_of(rig: Any) -> list[Any]:
    """The NLA strips that play an action, other than a take's underlay."""
    strips = [strip for track in rig.animation_data.nla_tracks for strip in track.strips] if rig.animation_data else []
    for strip in strips:
        strips.extend(strip.strips)
    return [strip for strip in strips if strip.action and UNDERLAY not in strip.action]
