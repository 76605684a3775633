"""The ground, a path, a target and obstacles: from scene objects to the character's metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import CycleError, SettingError
from ..host import mathutils
from ..physics.body.body import Body
from ..physics.maths import Array
from ..physics.maths.transforms import Z, turn
from ..physics.motion.clips import Placement
from ..physics.motion.take import Take
from ..physics.navigation.course import LONGEST_PATH, Namer, in_units, path_course, place_on, target_course
from ..physics.navigation.route import Course
from ..physics.world.ground import Ground
from ..physics.world.platforms import MovingGround
from ..retarget.bake.character import RiggedCharacter, read_character_steps
from ..retarget.blender.clock import scene_fps
from ..retarget.blender.objects import centre_lines
from ..retarget.blender.provenance import Origin
from ..retarget.measure.walks import resolve
from ..runtime.progress import Steps
from .characters import read_walking_steps
from .platforms import carrier_of
from .scenery import HEADROOM, grounds_of, read_ground, require_scenery, seen, surface

STOREY, OVERHEAD = 0.3, 1.5  # legs that a target may be sunk in its floor, and statures that it may be over it
WATCHED = 60.0  # s past the scene's range for which moving things are followed, in a take that ends by itself
LEVEL = 0.1  # legs by which a path may rise and fall over a level floor, without a warning


@dataclass(frozen=True)
class Way:
    """Where a walk starts, what it stands on and where it leads."""

    placement: Placement
    ground: Ground | None = None
    course: Course | None = None
    length: float = math.inf  # m to the end, about; infinite if there is none
    settles: float = 0.0  # s at which a target stops moving
    warnings: tuple[str, ...] = ()
    target: tuple[str, Array] | None = None  # its name and its last place
    piece: int = -1  # of a moving ground, that the course goes with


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
    longer: bool = False,
) -> Steps[Way]:
    """Check the public keywords of these names. A target is watched for `seconds`. The take may be `longer`."""
    if path is not None and target is not None:
        raise SettingError("A walk takes a path or a target, not both. Clear one of them.")
    obstacles = check.several("obstacles", obstacles, check.MOST_OBSTACLES)
    for obstacle in obstacles:
        require_scenery(character, "Each of the obstacles", obstacle)
    way, watched = Way(character.placement), seconds + WATCHED * longer
    terrain, warnings = yield from read_ground(character, ground, seconds=watched)
    if path is not None:
        way = _along(character, path, mid_stride, level=not grounds_of(ground))
        if isinstance(terrain, MovingGround):
            way = replace(way, piece=carrier_of(terrain, read_target(character, "path", path, watched))[0])
    if target is not None:
        way = _towards(
            character, target, obstacles, watched if isinstance(terrain, MovingGround) else seconds, mid_stride, terrain
        )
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


def read_target(character: RiggedCharacter, name: str, target: Any, seconds: float) -> Array:
    """(n, 3) an object's places on each frame until it comes to rest, or one place that is given as (x, y)."""
    scale = character.measured.scale
    if (
        isinstance(target, Sequence | np.ndarray | mathutils.Vector)
        and not isinstance(target, str)
        and len(target) in (2, 3)
    ):
        x, y = (check.number(name, value, -1e9, 1e9) * scale for value in target[:2])
        return np.array([(x, y, character.placement.position[2])])
    require_scenery(character, name, target)
    with seen(character, target) as view:
        return np.asarray(view.track(math.ceil(seconds * scene_fps()) + 2)[:, :3, 3] * scale)


def read_outlines(character: RiggedCharacter, obstacles: list[Any], seconds: float) -> tuple[list[Array], list[str]]:
    """Each obstacle's points (k, 2) from above, and warnings."""
    outlines, warnings = [], []
    for obstacle in obstacles:
        require_scenery(character, "Each of the obstacles", obstacle)
        with seen(character, obstacle) as view:
            outlines.append(surface(view, f"The obstacle '{obstacle.name}'")[0][:, :2] * character.measured.scale)
            if len(view.track(math.ceil(seconds * scene_fps()) + 2)) > 1:
                warnings.append(f"The obstacle '{obstacle.name}' moves. It is avoided where it is on the first frame.")
    return outlines, warnings


def _towards(
    character: RiggedCharacter,
    target: Any,
    obstacles: list[Any],
    seconds: float,
    mid_stride: bool,
    ground: Ground | None,
) -> Way:
    require_scenery(character, "target", target)
    (piece, track), fps = carrier_of(ground, read_target(character, "target", target, seconds)), scene_fps()
    if not np.abs(track[:, :2] - character.placement.position[:2]).max() < LONGEST_PATH:
        raise SettingError(
            f"The target '{target.name}' is over {LONGEST_PATH:,.0f} m from the character. Move it nearer."
        )
    outlines, warnings = read_outlines(character, obstacles, seconds)
    rows, placement = np.column_stack([np.arange(len(track)) / fps, track[:, :2]]), character.placement
    leg, name = character.body.leg, namer(character)
    direct = target_course(rows[-1:], leg, outlines, False, name)(0.0, complex(*placement.position[:2]))
    length = math.inf if len(rows) > seconds * fps + 1 else direct.end
    course, mark = target_course(rows, leg, outlines, mid_stride, name), (target.name, track[-1])
    return Way(placement, None, course, length, float(rows[-1, 0]), tuple(warnings), mark, piece)


def missed_storey(way: Way, body: Body, take: Take) -> str | None:
    """A warning, if the walk ends on another level than its target stands on."""
    if way.target is None or isinstance(way.ground, MovingGround) or not take.report.get("arrived"):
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
