"""The ground, a path, a target and obstacles: from scene objects to the character's metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import CycleError, SettingError
from ..physics.body.body import Body
from ..physics.maths import Array
from ..physics.maths.transforms import Z, turn
from ..physics.motion.clips import Placement
from ..physics.motion.take import Take
from ..physics.navigation.course import LONGEST_PATH, Namer, in_units, path_course, place_on, target_course
from ..physics.navigation.route import Course
from ..physics.world.terrain import Terrain
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.blender.clock import scene_fps
from ..retarget.blender.objects import centre_lines
from ..retarget.blender.provenance import Origin
from ..retarget.measure.walks import resolve
from ..runtime.progress import Steps
from .characters import read_walking_steps
from .scenery import HEADROOM, grounds_of, read_ground, require_scenery, seen, surface

STOREY, OVERHEAD = 0.3, 1.5  # legs that a target may be sunk in its floor, and statures that it may be over it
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
    target: tuple[str, Array] | None = None  # its name and its last place


def namer(character: RiggedCharacter) -> Namer:
    """Words for a place that the user can find in the scene."""
    return partial(in_units, character.measured.scale)  # unlike a lambda, it can be sent to a worker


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
    obstacles = check.several("obstacles", obstacles, check.MOST_OBSTACLES)
    for obstacle in obstacles:
        require_scenery(character, "Each of the obstacles", obstacle)
    way = Way(character.placement)
    if path is not None:
        way = _along(character, path, mid_stride, level=not grounds_of(ground))
    if target is not None:
        way = _towards(character, target, obstacles, seconds, mid_stride)
    terrain, warnings = yield from read_ground(character, ground)
    if obstacles and target is None:
        warnings.append("Obstacles are avoided only on the way to a target, so these were ignored.")
    if terrain:
        route = way.course(0.0, 0j) if way.course and path is not None else None
        way = replace(way, placement=place_on(terrain, way.placement, character.body.leg, route, namer(character)))
    return replace(way, ground=terrain, warnings=(*way.warnings, *warnings))


def read_curve(character: RiggedCharacter, path: Any) -> tuple[Array, bool, list[str]]:
    """The points (n, 3) of its longest spline in the character's metres, whether that is closed, and warnings."""
    check.scene_object("path", path)
    if path.type != "CURVE":
        raise SettingError(f"path must be a Curve object, but '{path.name}' is not one. Add one with Add > Curve.")
    if not (lines := centre_lines(path)):
        raise SettingError(f"The path '{path.name}' is empty. Give the curve two points that lie apart.")
    points, cyclic = max(lines, key=lambda line: np.linalg.norm(np.diff(line[0][:, :2], axis=0), axis=1).sum())
    several = f"The path '{path.name}' has {len(lines)} splines. The character follows the longest."
    return points * character.measured.scale, cyclic, [several] * (len(lines) > 1)


def _along(character: RiggedCharacter, path: Any, mid_stride: bool, level: bool) -> Way:
    (points, cyclic, warnings), leg = read_curve(character, path), character.body.leg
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
    with seen(character, target) as view:
        track = view.track(frames)[:, :3, 3] * scale
    places = track[:, :2]
    if not np.abs(places - character.placement.position[:2]).max() < LONGEST_PATH:
        raise SettingError(
            f"The target '{target.name}' is over {LONGEST_PATH:,.0f} m from the character. Move it nearer."
        )
    for obstacle in obstacles:
        with seen(character, obstacle) as view:
            outlines.append(surface(view, f"The obstacle '{obstacle.name}'")[0][:, :2] * scale)
            if len(view.track(frames)) > 1:
                warnings.append(f"The obstacle '{obstacle.name}' moves. It is avoided where it is on the first frame.")
    rows, placement = np.column_stack([np.arange(len(places)) / fps, places]), character.placement
    leg, name = character.body.leg, namer(character)
    direct = target_course(rows[-1:], leg, outlines, False, name)(0.0, complex(*placement.position[:2]))
    length = math.inf if len(rows) == frames else direct.end
    course = target_course(rows, leg, outlines, mid_stride, name)
    return Way(placement, None, course, length, float(rows[-1, 0]), tuple(warnings), (target.name, track[-1]))


def missed_storey(way: Way, body: Body, take: Take) -> str | None:
    """A warning, if the walk ends on another level than its target stands on."""
    if way.target is None or not take.report.get("arrived"):
        return None
    (name, place), floor = way.target, float(take.root[-1, 2] - body.leg)
    # A target may be the middle of a tall thing, or float at the height of the eyes.
    own = float(way.ground.heights(place[:2], place[2] + (STOREY - HEADROOM) * body.leg)) if way.ground else floor
    beyond = place[2] - floor > OVERHEAD * body.stature or place[2] - floor < -body.leg
    if not beyond and not (abs(own - floor) > body.leg and place[2] - own > -STOREY * body.leg):
        return None
    return (
        f"The target '{name}' is not reached: it is {abs(place[2] - floor):.1f} m "
        f"{'above' if place[2] > floor else 'below'} where the walk ends. Give a path that leads to its level."
    )


def starting_place(rig: Any) -> Steps[tuple[Array, Array, Array]]:
    """In the scene: the floor under the character as a walk starts, and one leg's length ahead and to its left."""
    try:
        character = yield from read_walking_steps(rig, resolve(rig, Origin()))
    except CycleError:
        character = yield from read_character_steps(rig, Origin())
    scale, placement = character.measured.scale, character.placement
    ahead, left, _ = turn(Z, placement.heading).T * character.body.leg / scale
    return np.array(placement.position) / scale, ahead, left
