"""The gravity of a shot: the keyword `gravity`, or else the scene's."""

import math
from dataclasses import replace
from typing import Any

from .. import arguments as check
from ..host import bpy
from ..physics.body.body import Body
from ..physics.body.segments import GRAVITY

WEAKEST, STRONGEST = 1.6, 15.0  # m/s²
UPRIGHT = math.radians(1)
EARTHS = 0.005  # of its gravity, within which another is taken to be it


def under_gravity(body: Body, gravity: Any) -> tuple[Body, list[str]]:
    """The body, and any warnings."""
    strength, warnings = check.optional("gravity", gravity, WEAKEST, STRONGEST, "m/s²"), list[str]()
    share = (_of_scene(warnings) if strength is None else strength) / GRAVITY
    return replace(body, gravity=1.0 if abs(share - 1) < EARTHS else share), warnings


def _of_scene(warnings: list[str]) -> float:
    scene = bpy.context.scene
    (x, y, z), units = scene.gravity, scene.unit_settings
    strength = math.hypot(x, y, z)
    if not scene.use_gravity or not strength:
        warnings.append("The scene has no gravity, and a character needs some. The take uses Earth's.")
        return GRAVITY
    if math.atan2(math.hypot(x, y), -z) > UPRIGHT:
        warnings.append("The scene's gravity does not point straight down. In the take, it does.")
    # Blender leaves the number alone when the unit changes, and so do most users.
    for metres in (strength, strength * (1 if units.system == "NONE" else units.scale_length)):
        if WEAKEST <= metres <= STRONGEST:
            return float(metres)
    used = WEAKEST if strength < WEAKEST else STRONGEST
    warnings.append(
        f"The scene's gravity is {strength:.3g} m/s², and Surefoot simulates {WEAKEST:g} to {STRONGEST:g}. "
        f"The take uses {used:g}."
    )
    return used
