"""Check the arguments of the public functions before any work is done."""

import itertools
import math
import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from .errors import RigError, SettingError
from .host import bpy
from .physics.maths import Array

MOST_BONES, MOST_GROUNDS, MOST_PAIRS = 10_000, 10_000, 1_000_000
MOST_PUSHES = MOST_COLLIDERS = MOST_GATES = 1_000
MOST_CHARACTERS = MOST_JUMPS = MOST_OBSTACLES = 250
LAST_FRAME = 1_048_574  # of Blender's timeline
_LONGEST_PATH = 4096  # letters
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80
LAST_FRAME = 1_000_000


def shown(value: Any) -> str:
    """For a message: short, whatever it is."""
    return "a huge number" if isinstance(value, int) and value.bit_length() > 128 else _SHORT.repr(value)


def flag(name: str, value: Any) -> bool:
    if value is not None and not isinstance(value, bool | np.bool_ | Real):
        raise SettingError(f"{name} must be True or False, not {shown(value)}.")
    return bool(value)


def number(name: str, value: Any, least: float, most: float, unit: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:  # type: ignore[operator]
        raise SettingError(
            f"{name} must be a number from {least:g} to {most:g}{unit and ' '}{unit}, not {shown(value)}."
        )
    return float(value)


def optional(name: str, value: Any, least: float, most: float, unit: str = "") -> float | None:
    return None if value is None else number(name, value, least, most, unit)


def schedule(name: str, value: Any, least: float, most: float, unit: str = "", factor: float = 1.0) -> float | Array:
    """A number, or (seconds, value) pairs as rows. The values are multiplied by `factor` once checked."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return number(name, value, least, most, unit) * factor
    rows = _numbers(value, MOST_PAIRS)
    if rows.shape[1:] != (2,) or not len(rows) or not np.isfinite(rows[:, 0]).all() or (np.diff(rows[:, 0]) < 0).any():
        raise SettingError(
            f"{name} must be a number, or (seconds, value) pairs in order of time, such as [(0, 1), (2, 0.5)]."
        )
    for time, each in rows[~((least <= rows[:, 1]) & (rows[:, 1] <= most))][:1].tolist():
        number(f"{name} at {time:.4g} s", each, least, most, unit)
    # Each column is kept in one piece, as np.interp would otherwise copy it on every call.
    return np.asfortranarray(rows * (1, factor)) if np.ptp(rows[:, 1]) else float(rows[0, 1]) * factor


def direction(name: str, value: Any) -> tuple[float, float, float]:
    """As a unit vector."""
    vector = _numbers(value)
    if vector.shape != (3,) or not np.isfinite(vector).all() or not vector.any():
        raise SettingError(
            f"{name} must be three numbers that are not all zero, such as (1, 0, 0), not {shown(value)}."
        )
    vector /= np.abs(vector).max()
    x, y, z = (vector / np.linalg.norm(vector)).tolist()
    return x, y, z


def point(name: str, value: Any) -> tuple[float, float, float]:
    vector = _numbers(value)
    if vector.shape != (3,) or not (np.abs(vector) < 1e9).all():
        raise SettingError(f"{name} must be three numbers, such as (2, 0, 0), not {shown(value)}.")
    x, y, z = vector.tolist()
    return x, y, z


def _numbers(value: Any, most: int = 3) -> Array:
    """Empty if the value is not an array of up to so many rows of numbers."""
    try:
        rows = [] if isinstance(value, str) else list(itertools.islice(value, most + 1))
        return np.array(rows if len(rows) <= most else [], dtype=float)
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)


def path(name: str, value: Any) -> Path:
    """An absolute path. As elsewhere in Blender, one that starts with // is beside the .blend."""
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text.strip() or "\0" in text or len(text) > _LONGEST_PATH:
        raise SettingError(f"{name} must be a path, not {shown(value)}.")
    if text.startswith("//") and not bpy.data.filepath:
        raise SettingError(f"'{text}' lies beside the .blend, which has not been saved. Save it, or give a full path.")
    return Path(os.path.expanduser(bpy.path.abspath(text))).absolute()


def several(name: str, value: Any, most: int) -> list[Any]:
    """A list of whatever was given: several things, the objects of a collection, one thing, or None."""
    if isinstance(value, bpy.types.Collection):
        value = value.all_objects
    if isinstance(value, str):
        raise SettingError(f"{name} must be a list, not the text {shown(value)}.")
    if not isinstance(value, Iterable | bpy.types.bpy_prop_collection) or getattr(value, "ndim", 1) == 0:
        return [] if value is None else [value]
    if len(listed := list(itertools.islice(value, most + 1))) > most:
        raise SettingError(f"{name} has more than {most:,} items, which is Surefoot's limit. Give fewer.")
    return listed


def scene_object(name: str, value: Any) -> None:
    try:
        if isinstance(value, bpy.types.Object) and value.name:
            return
        seen = shown(value)
    except ReferenceError:
        seen = "one that has been deleted"
    raise SettingError(f"{name} must be an object, such as bpy.data.objects['Name'], not {seen}.")


def whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise SettingError(f"{name} must be a whole number from {least} to {most}, not {shown(value)}.")
    return int(value)


def frame(name: str, value: Any) -> int | None:
    """One of the scene's, or None."""
    return None if value is None else whole(name, value, -LAST_FRAME, LAST_FRAME)


def require_armature(rig: Any, purpose: str = "rig") -> None:
    try:
        is_armature = isinstance(rig, bpy.types.ID) and rig.id_type == "OBJECT" and rig.type == "ARMATURE"
    except ReferenceError as error:
        raise RigError(f"The {purpose} has been deleted. Select the character's armature.") from error
    if not is_armature:
        seen = f"'{rig.name}' is not one" if isinstance(rig, bpy.types.ID) else f"got {shown(rig)}"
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
    pair = _numbers(value)
    first, last = pair.tolist() if pair.shape == (2,) else (math.nan, math.nan)
    if not abs(first) + abs(last) < 2 * LAST_FRAME or first == last or (ordered and last < first):
        raise SettingError(f"{name} must be a first frame and a later one, such as (1, 25), not {shown(value)}.")
    return first, last


def choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value.upper() not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}, not {shown(value)}.")
    return value.upper()


def action(name: str, value: Any) -> Any:
    """An action, its name, or None."""
    found = next((each for each in bpy.data.actions if each.name == value), None) if isinstance(value, str) else value
    if isinstance(found, bpy.types.Action) and found not in bpy.data.actions.values():
        raise SettingError(f"{name} is an action that has been deleted. Give another.")
    if value is not None and not isinstance(found, bpy.types.Action):
        raise SettingError(f"{name} must be an action of this file, or its name, not {shown(value)}.")
    return found


def bone_choices(name: str, value: Any) -> Mapping[str, str]:
    named = isinstance(value, Mapping) and all(isinstance(each, str | None) for pair in value.items() for each in pair)
    if value is not None and not named:
        raise SettingError(f"{name} must map roles to bone names, such as {{'foot_l': 'Foot.L'}}, not {shown(value)}.")
    return value or {}
