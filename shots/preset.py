"""The `preset` argument of every shot."""

import os
from typing import Any

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.control.gains import Gains
from ..study.preset import Preset, load_preset, parse_preset


def read_preset(preset: Any) -> Preset:
    """From a `Preset`, a text of this file, or a file's path. None changes no gain."""
    if preset is None:
        return Preset()
    if isinstance(preset, Preset):
        return parse_preset(preset.to_json(), "The preset")
    if isinstance(preset, bpy.types.Text):
        return parse_preset(preset.as_string(), f"The preset '{preset.name}'")
    if isinstance(preset, str | os.PathLike):
        return load_preset(check.path("preset", preset))
    raise SettingError(
        f"preset must be the preset from api.tune, a text that holds one, or its path, not {check.shown(preset)}."
    )


def preset_gains(preset: Any) -> Gains:
    return read_preset(preset).gains
