"""Check the arguments of the public functions before any work is done."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import bpy
import numpy as np

from .errors import RigError, SettingError
from .physics.maths import Array

MOST_BONES = 10_000


def number(name: str, value: Any, least: float, most: float, unit: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise SettingError(f"{name} must be a number from {least:g} to {most:g}{unit and ' '}{unit}, not {value!r}.")
    return float(value)


def optional(name: str, value: Any, least: float, most: float, unit: str = "") -> float | None:
    return None if value is None else number(name, value, least, most, unit)


def schedule(name: str, value: Any, least: float, most: float, unit: str = "", factor: float = 1.0) -> float | Array:
    """A number, or (seconds, value) pairs as rows. The values are multiplied by `factor` once checked."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return number(name, value, least, most, unit) * factor
    rows = _numbers(value)
    if rows.shape[1:] != (2,) or not len(rows) or not np.isfinite(rows[:, 0]).all() or (np.diff(rows[:, 0]) < 0).any():
        raise SettingError(
            f"{name} must be a number, or (seconds, value) pairs in order of time, such as [(0, 1), (2, 0.5)]."
        )
    for time, each in rows.tolist():
        number(f"{name} at {time:.4g} s", each, least, most, unit)
    # Each column is kept in one piece, as np.interp would otherwise copy it on every call.
    return np.asfortranarray(rows * (1, factor)) if np.ptp(rows[:, 1]) else float(rows[0, 1]) * factor


def direction(name: str, value: Any) -> tuple[float, float, float]:
    """As a unit vector."""
    vector = _numbers(value)
    if vector.shape != (3,) or not np.isfinite(vector).all() or not vector.any():
        raise SettingError(f"{name} must be three numbers that are not all zero, such as (1, 0, 0), not {value!r}.")
    vector /= np.abs(vector).max()
    x, y, z = (vector / np.linalg.norm(vector)).tolist()
    return x, y, z


def _numbers(value: Any) -> Array:
    """Empty if the value is not an array of numbers."""
    try:
        return np.array([] if isinstance(value, str) else list(value), dtype=float)
    except (TypeError, ValueError):
        return np.empty(0)


def several(name: str, value: Any) -> list[Any]:
    """A list of whatever was given: several things, the objects of a collection, one thing, or None."""
    if isinstance(value, bpy.types.Collection):
        return list(value.all_objects)
    if isinstance(value, str):
        raise SettingError(f"{name} must be a list, not the text {value!r}.")
    if isinstance(value, Iterable | bpy.types.bpy_prop_collection):
        return list(value)
    return [] if value is None else [value]


def scene_object(name: str, value: Any) -> None:
    try:
        if isinstance(value, bpy.types.Object) and value.name:
            return
        seen = repr(value)
    except ReferenceError:
        seen = "one that has been deleted"
    raise SettingError(f"{name} must be an object, such as bpy.data.objects['Name'], not {seen}.")


def whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise SettingError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)


def require_armature(rig: Any, purpose: str = "rig") -> None:
    try:
        is_armature = isinstance(rig, bpy.types.ID) and rig.id_type == "OBJECT" and rig.type == "ARMATURE"
    except ReferenceError as error:
        raise RigError(f"The {purpose} has been deleted. Select the character's armature.") from error
    if not is_armature:
        seen = f"'{rig.name}' is not one" if isinstance(rig, bpy.types.ID) else f"got {rig!r}"
        raise RigError(f"The {purpose} must be an armature object, but {seen}. Select the character's armature.")
    if rig.pose is None:
        bpy.context.view_layer.update()
    count = len(rig.data.edit_bones if rig.mode == "EDIT" else rig.data.bones)
    if not 0 < count <= MOST_BONES or rig.pose is None:
        raise RigError(f"'{rig.name}' has {count} bones in this scene; Surefoot reads 1 to {MOST_BONES:,}.")


def require_editable(rig: Any) -> None:
    require_armature(rig)
    if rig.library is not None:
        raise RigError(
            f"'{rig.name}' is linked from another file, so it cannot be given an action. "
            "Use Object > Library Override > Make."
        )


def frame_pair(name: str, value: Any, ordered: bool = True) -> tuple[float, float] | None:
    if value is None:
        return None
    try:
        first, last = (float(frame) for frame in value if not isinstance(frame, str))
    except (TypeError, ValueError):
        first = last = math.nan
    if not math.isfinite(first + last) or first == last or (ordered and last < first):
        raise SettingError(f"{name} must be a first frame and a later one, such as (1, 25), not {value!r}.")
    return first, last


def choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value.upper() not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value.upper()


def action(name: str, value: Any) -> Any:
    """An action, its name, or None."""
    found = bpy.data.actions.get(value) if isinstance(value, str) else value
    if isinstance(found, bpy.types.Action) and found not in bpy.data.actions.values():
        raise SettingError(f"{name} is an action that has been deleted. Give another.")
    if value is not None and not isinstance(found, bpy.types.Action):
        raise SettingError(f"{name} must be an action of this file, or its name, not {value!r}.")
    return found


def bone_choices(name: str, value: Any) -> Mapping[str, str]:
    if value is not None and not isinstance(value, Mapping):
        raise SettingError(f"{name} must map roles to bone names, such as {{'foot_l': 'Foot.L'}}, not {value!r}.")
    return value or {}
