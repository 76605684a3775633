"""Refuse a figure or a walk that cannot be built, before anything is added to the scene."""

import math
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from .figure import Proportions
from .shape import parts
from .walk import WalkStyle, walk_skeleton

_SHARE, _ANGLE = (0.005, 2.0), (-math.pi, math.pi)
_RANGES = {
    "stature": (0.01, 1000.0), "girth": (0.1, 10.0), "arm_spread": _ANGLE,
    "period": (0.1, 60.0), "stride": (0.0, 3.0), "duty": (0.3, 0.9), "track": (-2.0, 10.0),
    "clearance": (0.0, 1.0), "sway": (-1.0, 1.0),
}  # fmt: skip


def checked(proportions: Any, style: Any) -> tuple[Proportions, WalkStyle]:
    proportions, style = Proportions() if proportions is None else proportions, WalkStyle() if style is None else style
    for name, value, kind, usual in (
        ("proportions", proportions, Proportions, _SHARE),
        ("style", style, WalkStyle, _ANGLE),
    ):
        if not isinstance(value, kind):
            raise SettingError(f"{name} must be an api.{kind.__name__}, not {check.shown(value)}.")
        for field in kind.__dataclass_fields__:
            check.number(f"{name}: {field}", getattr(value, field), *_RANGES.get(field, usual))
    try:
        with np.errstate(all="ignore"):
            poses = walk_skeleton(proportions, style, np.linspace(0, 1, 25)).poses
            sound = np.isfinite(poses).all() and all(np.isfinite(part.rings).all() for part in parts(proportions))
    except (ValueError, ArithmeticError):
        sound = False
    if not sound:
        raise SettingError(
            "No mannequin can walk with these proportions in this style. Bring them nearer the defaults."
        )
    return proportions, style
