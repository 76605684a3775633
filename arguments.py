"""Check the arguments of the public functions before any work is done."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import bpy

from .errors import SettingError


def number(name: str, value: Any, least: float, most: float, unit: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise SettingError(f"{name} must be a number from {least:g} to {most:g}{unit and ' '}{unit}, not {value!r}.")
    return float(value)


def optional(name: str, value: Any, least: float, most: float, unit: str = "") -> float | None:
    return None if value is None else number(name, value, least, most, unit)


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
    if value is not None and not isinstance(found, bpy.types.Action):
        raise SettingError(f"{name} must be an action of this file, or its name, not {value!r}.")
    return found


def bone_choices(name: str, value: Any) -> Mapping[str, str]:
    if value is not None and not isinstance(value, Mapping):
        raise SettingError(f"{name} must map roles to bone names, such as {{'foot_l': 'Foot.L'}}, not {value!r}.")
    return value or {}
