"""The ground, a path, a target and obstacles: from scene objects to the character's metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import CycleError, SettingError
from ..physics.maths import Array
from ..physics.maths.transforms import Z, turn
from ..physics.motion.clips import Placement
from ..physics.navigation.course import Namer, in_units, path_course, place_on, target_course
from ..physics.navigation.route import Course
from ..physics.world.terrain import Terrain
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.blender.objects import View, centre_lines, viewed
from ..retarget.blender.provenance import Origin
from ..retarget.measure.reading import scene_fps
from ..retarget.measure.walks import resolve
from ..runtime.background import aside
from ..runtime.progress import Steps
from .characters import read_walking_steps

HEADROOM = 1.2  # legs above the feet, beyond which a surface is an overhang
LEVEL = 0.1  # legs by which a path may rise and fall over a level floor, without a warning


@dataclass(frozen=True)
class Way:
    """Where a walk starts, what it stands on and where it leads."""

    placement: Placement
    ground: Terrain | None = None
    course: Course | None = None
    length: float = math.inf  # m to the end, about; infinite if there is none
    settles: float = 0.0  # s at which a target stops moving
    warnings: tuple[str, ...] = ()


def require_scenery(character: RiggedCharacter, name: str, value: Any) -> None:
    """Refuse what is not an object, and the character itself."""
    check.scene_object(name, value)
    if character.rig in (value, value.find_armature()):
        raise SettingError(f"{name} must be another object than the character, not '{value.name}'.")


def surface(view: View, title: str) -> tuple[Array, Array]:
    vertices, triangles = view.mesh()
    if not len(triangles) or not np.ptp(vertices, axis=0).any():
        raise SettingError(f"{title} has no geometry. Pick an object that has faces, and check its scale.")
    return vertices, triangles


def namer(character: RiggedCharacter) -> Namer:
    """Words for a place that the user can find in the scene."""
    return partial(in_units, character.measured.scale)  # unlike a lambda, it can be sent to a worker


def read_ground(character: RiggedCharacter, ground: Any) -> Steps[tuple[Terrain | None, list[str]]]:
    """The public keyword `ground`, with its modifiers and transform on the first frame, and any warnings."""
    if ground is None:
        return None, []
    require_scenery(character, "ground", ground)
    with viewed(ground) as view:
        vertices, triangles = surface(view, f"The ground '{ground.name}'")
    warnings = []
    if ground.animation_data and ground.animation_data.action:
        warnings.append(f"The ground '{ground.name}' is animated. The character walks on it as on the first frame.")
    terrain = yield from aside(Terrain, vertices * character.measured.scale, triangles, HEADROOM * character.body.leg)
    return terrain, warnings


def read_way(
    character: RiggedCharacter,
    seconds: float,
    *,
    path: Any = None,
    target: Any = None,
    obstacles: Sequence[Any] = (),
    ground: Any = None,
    mid_stride: bool = False,
) -> Steps[Way]:
    """Check the public keywords of these names. A target is watched for `seconds`."""
    if path is not None and target is not None:
        raise SettingError("A walk takes a path or a target, not both. Clear one of them.")
    obstacles = check.several("obstacles", obstacles)
    way = Way(character.placement)
    if path is not None:
        way = _along(character, path, mid_stride, level=ground is None)
    if target is not None:
        way = _towards(character, target, obstacles, seconds, mid_stride)
    terrain, warnings = yield from read_ground(character, ground)
    if obstacles and target is None:
        warnings.append("Obstacles are avoided only on the way to a target, so these were ignored.")
    if terrain:
        route = way.course(0.0, 0j) if way.course and path is not None else None
        way = replace(way, placement=place_on(terrain, way.placement, character.body.leg, route, namer(character)))
    return replace(way, ground=terrain, warnings=(*way.warnings, *warnings))


def _along(character: RiggedCharacter, path: Any, mid_stride: bool, level: bool) -> Way:
    check.scene_object("path", path)
    if path.type != "CURVE":
        raise SettingError(f"path must be a Curve object, but '{path.name}' is not one. Add one with Add > Curve.")
    lines, leg, warnings = centre_lines(path), character.body.leg, []
    if not lines:
        raise SettingError(f"The path '{path.name}' is empty. Give the curve two points that lie apart.")
    points, cyclic = max(lines, key=lambda line: np.linalg.norm(np.diff(line[0][:, :2], axis=0), axis=1).sum())
    if len(lines) > 1:
        warnings.append(f"The path '{path.name}' has {len(lines)} splines. The character follows the longest.")
    points = points * character.measured.scale
    try:
        course, placement = path_course(points, leg, cyclic, mid_stride)
    except SettingError as error:
        raise SettingError(f"Cannot walk along '{path.name}'. {error}") from error
    if level:
        placement = replace(placement, position=(*placement.position[:2], character.placement.position[2]))
        if np.ptp(points[:, 2]) > LEVEL * leg:
            warnings.append(f"The path '{path.name}' rises and falls, but the floor is level. Give a ground to climb.")
    return Way(placement, course=course, length=course(0.0, 0j).end, warnings=tuple(warnings))


def _towards(character: RiggedCharacter, target: Any, obstacles: list[Any], seconds: float, mid_stride: bool) -> Way:
    require_scenery(character, "target", target)
    scale, fps, outlines, warnings = character.measured.scale, scene_fps(), [], []
    frames = math.ceil(seconds * fps) + 2
    with viewed(target) as view:
        places = view.track(frames)[:, :2, 3] * scale
    for obstacle in obstacles:
        require_scenery(character, "Each of the obstacles", obstacle)
        with viewed(obstacle) as view:
            outlines.append(surface(view, f"The obstacle '{obstacle.name}'")[0][:, :2] * scale)
            if len(view.track(frames)) > 1:
                warnings.append(f"The obstacle '{obstacle.name}' moves. It is avoided where it is on the first frame.")
    rows, placement = np.column_stack([np.arange(len(places)) / fps, places]), character.placement
    leg, name = character.body.leg, namer(character)
    direct = target_course(rows[-1:], leg, outlines, False, name)(0.0, complex(*placement.position[:2]))
    length = math.inf if len(rows) == frames else direct.end
    course = target_course(rows, leg, outlines, mid_stride, name)
    return Way(placement, None, course, length, float(rows[-1, 0]), tuple(warnings))


def starting_place(rig: Any) -> Steps[tuple[Array, Array, Array]]:
    """In the scene: the floor under the character as a walk starts, and one leg's length ahead and to its left."""
    try:
        character = yield from read_walking_steps(rig, resolve(rig, Origin()))
    except CycleError:
        character = yield from read_character_steps(rig, Origin())
    scale, placement = character.measured.scale, character.placement
    ahead, left, _ = turn(Z, placement.heading).T * character.body.leg / scale
    return np.array(placement.position) / scale, ahead, left
