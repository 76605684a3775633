"""The user's objects as a shot meets them, and the ground that they make."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import bpy
import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..physics.maths import Array
from ..physics.world.terrain import Terrain
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.lending import unbaked
from ..retarget.blender.objects import View, viewed
from ..retarget.blender.provenance import active_action, recall
from ..runtime.background import aside, pause
from ..runtime.progress import Steps

HEADROOM = 1.2  # legs above the feet, beyond which a surface is an overhang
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
    character: RiggedCharacter, ground: Any, targets: Sequence[Any] = (), floor: float = 0.0
) -> Steps[tuple[Terrain | None, list[str]]]:
    """The public keyword `ground` on the first frame, and any warnings. None is the level floor.

    `targets` are solid too. With no ground, they stand on a floor at that height.
    """
    meshes, grounds, warnings = [], grounds_of(ground), []
    if isinstance(ground, bpy.types.Collection):  # it may hold lights, and the character too
        worn = {character.rig, *character.rig.children_recursive}
        grounds = [each for each in grounds if each not in worn and not is_character(character, each)]
    for each in grounds:
        require_scenery(character, "ground", each)
        yield from pause()
        vertices, triangles = mesh_of(character, each)
        if len(triangles) and np.ptp(vertices, axis=0).any():
            meshes.append((vertices, triangles))
            if active_action(each):
                warnings.append(
                    f"The ground '{each.name}' is animated. The character walks on it as on the first frame."
                )
    if not meshes and (grounds or isinstance(ground, bpy.types.Collection)):
        name = getattr(ground, "name", None) or grounds[0].name
        raise SettingError(f"The ground '{name}' has no geometry. Pick an object that has faces, and check its scale.")
    for target in targets:
        require_scenery(character, "target", target)
        if target not in grounds and len((mesh := mesh_of(character, target))[1]):
            meshes.append(mesh)
    if not meshes:
        return None, warnings
    if not grounds:
        corners = FLOOR * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        meshes.append((corners + (*character.placement.position[:2], floor), np.array([(0, 1, 2), (0, 2, 3)])))
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    triangles = np.concatenate([faces + first for (_, faces), first in zip(meshes, firsts, strict=False)])
    points, body = np.concatenate([vertices for vertices, _ in meshes]), character.body
    seam = 2 * min(sole.half_width for sole in body.soles)
    return (yield from aside(Terrain, points, triangles, HEADROOM * body.leg, seam)), warnings
