"""`api.snowboard`."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..physics.behaviours.snowboard.surface import SNOWS, Slope
from ..physics.behaviours.snowboard.trace import Trace
from ..physics.motion.clips import Clip
from ..physics.scenarios.snowboard import BALANCES, BOARD, GENTLEST, STEEPEST, RunRequest, simulate_run
from ..retarget.bake.bake import fit
from ..retarget.bake.character import RiggedCharacter
from ..retarget.bake.root_motion import MODES
from ..retarget.blender.clock import action_fps, first_frame, frame_at, scene_fps
from ..runtime.aside import aside
from ..runtime.background import drained
from ..runtime.progress import Steps
from ..scene import snow_overlay
from . import snow_props
from .characters import read_standing_steps
from .conditions import Push, read_conditions
from .gravity import under_gravity
from .jump_poses import played, require_bones
from .places import namer
from .result import Result, duration, finish, longest_take, simulate, takes_start_frame
from .scenery import grounds_of, read_ground
from .snow_course import read_gates, read_path, read_spins
from .snow_diagram import diagram

STANCES = ("REGULAR", "GOOFY")
SLOPE = 20.0  # degrees


@dataclass(frozen=True, kw_only=True)
class RunResult(Result):
    board: Any  # the object, which has a new action too
    slope: Any  # the mesh object that was made for `slope`; None on the user's ground
    trace: Trace


@takes_start_frame
def snowboard_steps(
    rig: Any,
    *,
    slope: float | None = None,
    ground: Any = None,
    gates: Sequence[Any] = (),
    path: Any = None,
    spins: Sequence[tuple[Any, float]] = (),
    seconds: float | None = None,
    speed: float | None = None,
    stop: bool = True,
    stance: str = "REGULAR",
    snow: str = "GROOMED",
    drag: float | None = None,
    board: Any = None,
    balance: str | bool = "EDGE",
    lean: float = 0.0,
    poses: Any = None,
    pushes: Sequence[Push] = (),
    colliders: Sequence[Any] = (),
    strength: Any = None,
    limbs: Mapping[str, Any] | None = None,
    start_frame: int | None = None,
    rehearse: bool = True,
    preset: Any = None,
    gravity: float | None = None,
    stature: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
) -> Generator[float, None, RunResult]:
    """Simulate the rig riding a snowboard from rest, and bake it and its board. See docs/guide/snowboard.md.

    `snowboard` returns the result. `snowboard_steps` yields the fraction done on the way to it, and changes the scene
    only in its last step, so closing it cancels the run.
    """
    check.require_editable(rig)
    if slope is not None and ground is not None:
        raise SettingError("A run takes a slope or a ground, not both. Clear one of them.")
    degrees = check.number("slope", SLOPE if slope is None else slope, GENTLEST, STEEPEST, "degrees")
    seconds, root_motion = (
        None if seconds is None else duration(seconds),
        check.choice("root_motion", root_motion, MODES),
    )
    surface, drag = SNOWS[check.choice("snow", snow, tuple(SNOWS))], check.optional("drag", drag, 0, 0.5)
    if isinstance(balance, bool):
        balance = "EDGE" if balance else "OFF"
    request = RunRequest(
        seconds=seconds,
        speed=check.optional("speed", speed, 1, 25, "m/s"),
        snow=surface if drag is None else replace(surface, drag=drag),
        goofy=check.choice("stance", stance, STANCES) == "GOOFY",
        rehearse=check.flag("rehearse", rehearse),
        stop=check.flag("stop", stop),
        balance=check.choice("balance", balance, BALANCES),
        bow=math.radians(check.number("lean", lean, -30, 70, "degrees")),
    )
    character = yield from read_standing_steps(rig, stature, bones)
    start, scale = character.placement.position, character.measured.scale
    terrain, warnings = yield from read_ground(character, ground)
    body, felt = under_gravity(character.body, gravity)
    mount = None if board is None else snow_props.read_board(character, board)
    (places, names), spun = read_gates(character, gates), read_spins(character, spins)
    hill, drawn_path = terrain or Slope(math.radians(degrees), start), None
    if path is not None:
        if places:
            raise SettingError("A run takes gates or a path, not both. Clear one of them.")
        drawn_path, height, said = read_path(character, path, hill)
        start, warnings = (drawn_path.item(0, 0), drawn_path.item(0, 1), height), [*warnings, *said]
    clip = yield from _read_poses(character, poses)
    if clip and (places or path):
        warnings.append(f"The rider follows the key poses, and does not steer for the {'path' if path else 'gates'}.")
    given = read_conditions(
        character,
        seconds or longest_take(),
        friction=request.friction,
        strength=strength,
        limbs=limbs,
        pushes=pushes,
        colliders=colliders,
        preset=preset,
    )
    if BOARD in given.props:
        raise SettingError(f"A collider with a mass cannot be named '{BOARD}' in a run. Rename it.")
    if board is not None and board.name in [each.name for each in given.conditions.colliders]:
        raise SettingError(
            f"'{board.name}' is the rider's board, so it cannot be a collider too. Take it off the list."
        )
    request = replace(
        request, **vars(given.conditions),
        ground=hill, start=start, gates=places, names=names, path=drawn_path, spins=spun, poses=clip,
        namer=namer(character),
    )  # fmt: skip
    yield 0.0
    ride = yield from simulate(character, simulate_run, body, request)

    if any(push.time > len(ride.take.root) * ride.take.interval for push in request.pushes):
        warnings.append("The run was over before the last push came. Move the push, or make the take longer.")
    drawn = yield from aside(diagram, ride, character, scene_fps())
    fitted = yield from fit(character, ride.take, "Surefoot Snowboard", root_motion)
    subject, carried = snow_props.board_for(rig, ride, scale, mount)
    plane = snow_props.slope_for(rig, ride, scale, request.ground)
    result = finish(
        fitted, replace(ride.take, props={**ride.take.props, BOARD: carried}), request,
        warnings=[*felt, *warnings, *given.warnings],
        props={**given.props, BOARD: subject}, scenery=[subject, plane, *grounds_of(ground)],
    )  # fmt: skip
    snow_overlay.store(result.action, first_frame(), *drawn)
    for event in (*result.report["gates"], *result.report["flights"]):
        event["frame"] = frame_at(event["time"])
    return RunResult(**vars(result), board=subject, slope=plane, trace=ride.trace)


snowboard = drained(snowboard_steps)


def _read_poses(character: RiggedCharacter, poses: Any) -> Steps[Clip | None]:
    action = check.action("poses", poses)
    if action is None:
        return None
    require_bones(character, action)
    first, last = action.frame_range
    if last - first > longest_take() * action_fps():
        raise SettingError(f"The key poses in '{action.name}' last over {longest_take():.0f} s. Shorten the action.")
    frames = np.linspace(first, max(last, first + 1), 2 * math.ceil(last - first) + 2)
    return (yield from played(character, action, frames))
