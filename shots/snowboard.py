"""`api.snowboard`."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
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
from ..retarget.blender.clock import action_fps, frame_at, scene_fps
from ..runtime.background import aside, drained
from ..runtime.progress import Steps
from ..scene import snow_overlay
from . import snow_props
from .characters import read_standing_steps
from .conditions import Push, read_conditions
from .gravity import under_gravity
from .jump_poses import played, require_bones
from .result import Result, duration, finish, longest_take, simulate
from .scenery import grounds_of, read_ground, require_scenery, seen
from .snow_diagram import diagram

STANCES = ("REGULAR", "GOOFY")
SLOPE = 20.0  # degrees
FURTHEST_GATE = 5000.0  # m from the start


@dataclass(frozen=True, kw_only=True)
class RunResult(Result):
    board: Any  # the object, which has a new action too
    slope: Any  # the mesh object that was made for `slope`; None on the user's ground
    trace: Trace


def snowboard_steps(
    rig: Any,
    *,
    slope: float | None = None,
    ground: Any = None,
    gates: Sequence[Any] = (),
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
    strength: Any = None,
    preset: Any = None,
    gravity: float | None = None,
    stature: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
) -> Generator[float, None, RunResult]:
    """Simulate the rig riding a snowboard from rest, and bake it and its board. See docs/snowboard.md.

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
        stop=check.flag("stop", stop),
        balance=check.choice("balance", balance, BALANCES),
        bow=math.radians(check.number("lean", lean, -30, 70, "degrees")),
    )
    character = yield from read_standing_steps(rig, stature, bones)
    start, scale = character.placement.position, character.measured.scale
    terrain, warnings = yield from read_ground(character, ground)
    body, felt = under_gravity(character.body, gravity)
    mount = None if board is None else snow_props.read_board(character, board)
    places, names = _read_gates(character, gates)
    clip = yield from _read_poses(character, poses)
    if clip and places:
        warnings.append("The rider follows the key poses, and does not steer for the gates.")
    given = read_conditions(
        character, seconds or longest_take(), friction=request.friction, strength=strength, pushes=pushes, preset=preset
    )
    request = replace(
        request, **vars(given.conditions),
        ground=terrain or Slope(math.radians(degrees), start), start=start, gates=places, names=names, poses=clip,
    )  # fmt: skip
    yield 0.0
    ride = yield from simulate(character, simulate_run(body, request))

    if any(push.time > len(ride.take.root) * ride.take.interval for push in request.pushes):
        warnings.append("The run was over before the last push came. Move the push, or make the take longer.")
    drawn = yield from aside(diagram, ride, character, scene_fps())
    fitted = yield from fit(character, ride.take, "Surefoot Snowboard", root_motion)
    subject, carried = snow_props.board_for(rig, ride, scale, mount)
    plane = snow_props.slope_for(rig, ride, scale, request.ground)
    result = finish(
        fitted, replace(ride.take, props={BOARD: carried}), request,
        warnings=[*felt, *warnings], props={BOARD: subject}, scenery=[subject, plane, *grounds_of(ground)],
    )  # fmt: skip
    snow_overlay.store(result.action, bpy.context.scene.frame_start, *drawn)
    for gate in result.report["gates"]:
        gate["frame"] = frame_at(gate["time"])
    return RunResult(**vars(result), board=subject, slope=plane, trace=ride.trace)


snowboard = drained(snowboard_steps)


def _read_gates(character: RiggedCharacter, gates: Any) -> tuple[tuple[tuple[float, float], ...], tuple[str, ...]]:
    """Their places in the character's metres, and their names."""
    places, names, scale = [], [], character.measured.scale
    for number, gate in enumerate(check.several("gates", gates, check.MOST_GATES), 1):
        if isinstance(gate, bpy.types.Object):
            require_scenery(character, "Each of the gates", gate)
            with seen(character, gate) as view:
                x, y = view.track(1)[0, :2, 3].tolist()
            names.append(f"Gate {number} ('{gate.name}')")
        else:
            try:
                x, y, *height = (check.number("gate", each, -1e30, 1e30) for each in check.several("gate", gate, 3))
            except (TypeError, ValueError, SettingError):
                height = [0, 0]
            if len(height) > 1:
                raise SettingError(
                    f"Gate {number} must be an object or a place such as (3, -12), not {check.shown(gate)}."
                )
            names.append(f"Gate {number}, at X {x:g}, Y {y:g},")
        places.append((x * scale, y * scale))
        if math.dist(places[-1], character.placement.position[:2]) > FURTHEST_GATE:
            raise SettingError(f"{names[-1]} is over {FURTHEST_GATE:g} m from the rider. Move it nearer.")
    return tuple(places), tuple(names)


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
