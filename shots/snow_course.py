"""A snowboard run's gates, path and spins: from scene objects to the character's metres."""

import math
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.maths import Array
from ..physics.world.ground import Ground, follow
from ..retarget.bake.character import RiggedCharacter
from .places import namer, read_curve
from .scenery import require_scenery, seen

FURTHEST = 5000.0  # m from the start
SPINS = (180, -180, 360, -360)  # degrees to the left
SHORTEST_PATH = 8.0  # legs
_SPACING, _CHUNK = 0.5, 8  # legs between the points at which the ground under a path is read, and those at one level

Place = tuple[float, float]


def _place(character: RiggedCharacter, title: str, given: Any) -> tuple[Place, str]:
    """Where an object or an (x, y) is, and how a message names it."""
    if isinstance(given, bpy.types.Object):
        require_scenery(character, title, given)
        with seen(character, given) as view:
            x, y = view.track(1)[0, :2, 3].tolist()
        name = f"{title} ('{given.name}')"
    else:
        try:
            x, y, *height = (check.number(title, each, -1e30, 1e30) for each in check.several(title, given, 3))
        except (TypeError, ValueError, SettingError):
            height = [0, 0]
        if len(height) > 1:
            raise SettingError(f"{title} must be an object or a place such as (3, -12), not {check.shown(given)}.")
        name = f"{title}, at X {x:g}, Y {y:g},"
    place = x * character.measured.scale, y * character.measured.scale
    if math.dist(place, character.placement.position[:2]) > FURTHEST:
        raise SettingError(f"{name} is over {FURTHEST:g} m from the rider. Move it nearer.")
    return place, name


def read_gates(character: RiggedCharacter, gates: Any) -> tuple[tuple[Place, ...], tuple[str, ...]]:
    """Their places, and their names."""
    listed = enumerate(check.several("gates", gates, check.MOST_GATES), 1)
    found = [_place(character, f"Gate {number}", gate) for number, gate in listed]
    return tuple(place for place, _ in found), tuple(name for _, name in found)


def read_spins(character: RiggedCharacter, spins: Any) -> tuple[tuple[Place, float], ...]:
    found = []
    for number, spin in enumerate(check.several("spins", spins, check.MOST_GATES), 1):
        if not isinstance(spin, tuple | list) or len(spin) != 2:
            raise SettingError(
                f"Spin {number} must be a marker and an angle, such as (lip, 360), not {check.shown(spin)}."
            )
        place, degrees = (
            _place(character, f"Spin {number}", spin[0])[0],
            check.number(f"Spin {number}", spin[1], -1e6, 1e6),
        )
        if degrees not in SPINS:
            raise SettingError(f"Spin {number} is of {degrees:g}°. Ask for 180 or 360, or -180 or -360 to the right.")
        found.append((place, degrees))
    return tuple(found)


def read_path(character: RiggedCharacter, path: Any, ground: Ground) -> tuple[Array, float, list[str]]:
    """Its points (n, 2), the height of the snow at its start, and warnings."""
    points, cyclic, warnings = read_curve(character, path)
    along, leg = np.append(0, np.cumsum(np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1))), character.body.leg
    if cyclic:
        raise SettingError(
            f"The path '{path.name}' is a closed loop, but a run only goes downhill. Open it with Alt+C."
        )
    if not SHORTEST_PATH * leg <= along[-1] <= FURTHEST:
        raise SettingError(
            f"The path '{path.name}' is {along[-1]:.3g} m long, and a run needs {SHORTEST_PATH * leg:.2g} to "
            f"{FURTHEST:g} m. Scale it, or draw it again."
        )
    marks = np.linspace(0, along[-1], math.ceil(along[-1] / _SPACING / leg) + 1)
    places = np.column_stack([np.interp(marks, along, each) for each in points[:, :2].T])
    heights = follow(ground, places, points[0, 2], _CHUNK)
    if (missing := np.isnan(heights)).any():
        raise SettingError(
            f"There is no ground under the path at {namer(character)(places[missing.argmax()])}. "
            "Move the path over the ground, or extend the ground."
        )
    if heights[-1] >= heights[0]:
        raise SettingError(
            f"The path '{path.name}' ends no lower than it starts. Lead it down the slope, or reverse it with "
            "Segments > Switch Direction."
        )
    return places, float(heights[0]), warnings
