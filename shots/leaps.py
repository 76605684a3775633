"""The public description of a jump, checked and put into the character's metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..physics.behaviours.jump.leaps import Leap
from ..physics.maths import Array
from ..physics.scenarios.jump_in_walk import Stop
from ..physics.world.ground import Ground
from ..retarget.bake.character import RiggedCharacter
from ..runtime.progress import Steps
from .jump_poses import read_graph
from .places import Way, namer
from .scenery import HEADROOM, mesh_of, origin_of, read_ground, require_scenery

MOST_HOPS = 50
LARGEST = 1000.0  # m
MARKED = 0.3  # legs between an object with no faces and the surface that it marks


@dataclass(frozen=True, kw_only=True)
class Jump:
    """A jump within a walk. Give `time` or `at`; the rest is as for `api.jump`. See docs/guide/jump.md."""

    time: float | None = None  # s into the take
    at: Any = None  # an object, or (x, y) in the world: the jump starts where the walk passes nearest to it
    height: float | None = None
    distance: float = 0.0
    turn: float = 0.0
    target: Any = None
    hops: int = 1
    poses: Any = None
    clip: Any = None
    source: Any = None
    seed: int = 0


def _landing(character: RiggedCharacter, target: Any, terrain: Ground | None, floor: float) -> Array:
    """The middle of a mesh's top, or the surface that any other object marks."""
    vertices, triangles = mesh_of(character, target)
    point, slack = origin_of(character, target), MARKED * character.body.leg
    if len(triangles):
        point = np.append((vertices.min(axis=0) + vertices.max(axis=0))[:2] / 2, vertices[:, 2].max())
        slack += np.ptp(vertices[:, 2])
    level = (
        floor if terrain is None else float(terrain.heights(point[:2], point[2] - HEADROOM * character.body.leg / 2))
    )
    if not abs(level - point[2]) <= slack:
        raise SettingError(
            f"There is nothing to stand on at the target '{target.name}' ({namer(character)(point)}). "
            "Pick a mesh with a level top, or move the target onto the ground."
        )
    return np.append(point[:2], level)


def read_leap(character: RiggedCharacter, jump: Jump, terrain: Ground | None, floor: float) -> Steps[Leap]:
    distance = check.number("distance", jump.distance, 0, LARGEST, "metres")
    if distance and jump.target is not None:
        raise SettingError("A jump takes a distance or a target, not both. Clear one of them.")
    return Leap(
        height=check.optional("height", jump.height, 0, LARGEST, "metres"),
        distance=distance,
        turn=math.radians(check.number("turn", jump.turn, -360, 360, "degrees")),
        target=None if jump.target is None else _landing(character, jump.target, terrain, floor),
        hops=check.whole("hops", jump.hops, 1, MOST_HOPS),
        graph=(yield from read_graph(character, jump.poses, jump.clip, jump.source)),
        seed=check.whole("seed", jump.seed, 0, 2**31 - 1),
    )


def read_jumps(
    character: RiggedCharacter, way: Way, jumps: Any, seconds: float, ground: Any
) -> Steps[tuple[tuple[Stop, ...], Way]]:
    """The keyword `jumps` of a walk that lasts `seconds`, and its way with their targets made solid."""
    given, floor, stops = check.several("jumps", jumps, check.MOST_JUMPS), way.placement.position[2], []
    for number, jump in enumerate(given, 1):
        if not isinstance(jump, Jump) or (jump.time is None) == (jump.at is None):
            raise SettingError(
                f"Jump {number} must be an api.Jump with either a time or an at, not {check.shown(jump)}."
            )
    if targets := [jump.target for jump in given if jump.target is not None]:
        way = replace(way, ground=(yield from read_ground(character, ground, targets, floor, seconds))[0])
    for number, jump in enumerate(given, 1):
        time = check.optional(f"Jump {number}: time", jump.time, 0, seconds, "seconds")
        place = None if jump.at is None else _place(character, f"Jump {number}: at", jump.at)
        solid = mesh_of(character, jump.at)[0] if getattr(jump.at, "type", None) == "MESH" else None
        leap = yield from read_leap(character, jump, way.ground, floor)
        stops.append(Stop(leap, time, place, namer(character), solid if solid is not None and len(solid) else None))
    if all(stop.time is not None for stop in stops):
        stops.sort(key=lambda stop: stop.time or 0.0)
    return tuple(stops), way


def _place(character: RiggedCharacter, name: str, at: Any) -> complex:
    if (isinstance(at, Sequence) and len(at) == 2) or (isinstance(at, np.ndarray) and at.shape == (2,)):
        x, y = (check.number(name, value, -1e9, 1e9) for value in at)
        return complex(x, y) * character.measured.scale
    require_scenery(character, name, at)
    return complex(*origin_of(character, at)[:2])
