"""The user's objects as a shot meets them, and the ground that they make."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.maths import Array
from ..physics.maths.transforms import split
from ..physics.world.platforms import MovingGround, Platform
from ..physics.world.terrain import Terrain
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.clock import scene_fps
from ..retarget.blender.lending import unbaked
from ..retarget.blender.objects import View, viewed
from ..retarget.blender.provenance import active_action, recall
from ..runtime.aside import aside
from ..runtime.background import pause
from ..runtime.progress import Steps
from .platforms import BETWEEN, moves_of

HEADROOM = 1.2  # legs above the feet, beyond which a surface is an overhang
RESIZED = 0.01  # of an object's scale, by which it may change without a warning
FLOOR = 500.0  # m from the start, of the level floor under a target


def is_character(character: RiggedCharacter, subject: Any) -> bool:
    return character.rig in (subject, subject.find_armature())


def require_scenery(character: RiggedCharacter, name: str, value: Any) -> None:
    """Refuse what is not an object, and the character itself."""
    check.scene_object(name, value)
    if is_character(character, value):
        raise SettingError(f"{name} must be another object than the character, not '{value.name}'.")


@contextmanager
def seen(character: RiggedCharacter, subject: Any, moved: bool = False) -> Iterator[View]:
    """The object without what an earlier take of this character did to it, or any take if it is to be `moved`."""
    provenance = recall(active_action(subject))
    ours = provenance and (provenance.rig == character.rig or (provenance.rig is None and subject.type != "ARMATURE"))
    with unbaked(subject) if ours or moved else nullcontext(), viewed(subject) as view:
        yield view


def surface(view: View, title: str) -> tuple[Array, Array]:
    vertices, triangles = view.mesh()
    if not len(triangles) or not np.ptp(vertices, axis=0).any():
        raise SettingError(f"{title} has no geometry. Pick an object that has faces, and check its scale.")
    return vertices, triangles


def mesh_of(character: RiggedCharacter, subject: Any) -> tuple[Array, Array]:
    """In the character's metres. It may be empty."""
    with seen(character, subject) as view:
        vertices, triangles = view.mesh()
    return vertices * character.measured.scale, triangles


def origin_of(character: RiggedCharacter, subject: Any) -> Array:
    with seen(character, subject) as view:
        place: Array = view.track(1)[0, :3, 3] * character.measured.scale
    return place


def grounds_of(ground: Any) -> list[Any]:
    return check.several("ground", ground, check.MOST_GROUNDS)


def read_ground(
    character: RiggedCharacter, ground: Any, targets: Sequence[Any] = (), floor: float = 0.0, seconds: float = 0.0
) -> Steps[tuple[Any, list[str]]]:
    """The public keyword `ground` as a `Terrain`, or None for the level floor, and any warnings.

    `targets` are solid too. With no ground, they stand on a floor at that height. If any of it moves in the first
    `seconds`, it is a `MovingGround`. With no seconds, all is taken as it is on the first frame.
    """
    meshes, platforms, grounds, warnings = [], [], grounds_of(ground), []
    body, scale, fps = character.body, character.measured.scale, scene_fps()
    headroom, seam = HEADROOM * body.leg, 2 * min(sole.half_width for sole in body.soles)
    if isinstance(ground, bpy.types.Collection):  # it may hold lights, and the character too
        worn = {character.rig, *character.rig.children_recursive}
        grounds = [each for each in grounds if each not in worn and not is_character(character, each)]
    for each in grounds:
        require_scenery(character, "ground", each)
        yield from pause()
        with seen(character, each) as view:
            (vertices, triangles), track = view.mesh(), view.track(math.ceil(seconds * fps) + 2 if seconds else 1)
        if not (len(triangles) and np.ptp(vertices, axis=0).any()):
            continue
        if len(track) > 1:
            terrain = yield from aside(Terrain, vertices * scale, triangles, headroom, seam)
            moves = moves_of(track, scale)
            platforms.append(Platform(each.name_full, terrain, vertices * scale, triangles, 1 / fps / BETWEEN, moves))
            if np.ptp(sizes := split(track)[1], axis=0).max() > RESIZED * np.abs(sizes[0]).max():
                warnings.append(
                    f"The ground '{each.name}' changes size. It is walked on at its size on the first frame."
                )
        else:
            meshes.append((vertices * scale, triangles))
            if active_action(each) and not seconds:
                warnings.append(f"The ground '{each.name}' is animated. The character meets it as on the first frame.")
    if not (meshes or platforms) and (grounds or isinstance(ground, bpy.types.Collection)):
        name = getattr(ground, "name", None) or grounds[0].name
        raise SettingError(f"The ground '{name}' has no geometry. Pick an object that has faces, and check its scale.")
    for target in targets:
        require_scenery(character, "target", target)
        if target not in grounds and len((mesh := mesh_of(character, target))[1]):
            meshes.append(mesh)
    still = None
    if meshes:
        if not grounds:
            corners = FLOOR * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
            meshes.append((corners + (*character.placement.position[:2], floor), np.array([(0, 1, 2), (0, 2, 3)])))
        firsts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
        triangles = np.concatenate([faces + first for (_, faces), first in zip(meshes, firsts, strict=False)])
        still = yield from aside(
            Terrain, np.concatenate([vertices for vertices, _ in meshes]), triangles, headroom, seam
        )
    return (MovingGround(still, tuple(platforms), headroom) if platforms else still), warnings
