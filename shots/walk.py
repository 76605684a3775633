"""`api.walk`."""

import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.body import Body
from ..physics.scenarios.gait_changes import Running
from ..physics.scenarios.seamless import RUNNING_CYCLES, seconds_for_loop
from ..physics.scenarios.walk import WalkRequest
from ..retarget.bake.root_motion import MODES
from ..retarget.blender.clock import first_frame
from ..retarget.blender.provenance import Origin
from ..retarget.measure.choice import choose_cycle
from ..retarget.measure.walks import BUILT_INS, suggesting_walks
from ..runtime.aside import aside
from ..runtime.background import drained, pause
from ..runtime.progress import Steps
from .characters import read_walking_steps
from .conditions import Push, checked_pushes, read_conditions
from .gaits import CycleEdits, heading_off, read_facing, read_gait, read_pace, with_run
from .gravity import under_gravity
from .leaps import Jump, read_jumps
from .length import Length, plan_length
from .manners import read_manners, time_down
from .places import read_way
from .prepared import Prepared, stepped
from .result import duration, longest_take, takes_start_frame
from .scenery import grounds_of

LOOPS = ("NONE", "IN_PLACE", "ROOT_MOTION")

Frames = tuple[float, float]
Keyed = float | Sequence[tuple[float, float]]  # a number, or (seconds, value) pairs


@takes_start_frame
def prepare_walk_steps(
    rig: Any,
    *,
    cycle: Any = None,
    run_cycle: Any = None,
    facing: Any = None,
    frames: Frames | None = None,
    source: Any = None,
    source_fps: float | None = None,
    seconds: float | None = None,
    path: Any = None,
    target: Any = None,
    obstacles: Sequence[Any] = (),
    ground: Any = None,
    speed: Keyed | None = None,
    stride: Keyed | None = None,
    crouch: Keyed = 0.0,
    turn_rate: float = 90.0,
    mid_stride: bool = False,
    loop: str | bool = "NONE",
    pushes: Sequence[Push] = (),
    colliders: Sequence[Any] = (),
    jumps: Sequence[Jump] = (),
    strength: Keyed | None = None,
    limbs: Mapping[str, Any] | None = None,
    start_frame: int | None = None,
    reaction: float = 0.0,
    assist: float = 0.0,
    rehearse: bool = False,
    get_up: bool = False,
    get_up_delay: float = 0.2,
    get_up_clip: Any = None,
    theatrics: float = 0.5,
    look_at: Any = None,
    idle: Any = None,
    upper_body: Any = None,
    preset: Any = None,
    friction: float = 0.9,
    gravity: float | None = None,
    stature: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
    source_bones: Mapping[str, str] | None = None,
    source_scale: float | None = None,
    left_contact: Frames | None = None,
    right_contact: Frames | None = None,
    fade_in: float | None = None,
    fade_out: float | None = None,
    speed_gain: float = 1.0,
    mirror: bool = False,
) -> Steps[Prepared]:
    """Check the arguments of `walk`, and read the scene, which is left as found."""
    check.require_editable(rig)
    if source is not None and not (isinstance(source, str) and source in BUILT_INS):
        check.require_armature(source, "source")
    asked = Origin(
        check.action("cycle", cycle),
        check.frame_pair("frames", frames),
        source,
        check.optional("source_fps", source_fps, 1, 2000),
    )
    span, runs = duration(seconds), check.action("run_cycle", run_cycle)
    mid_stride, rehearse, mirror = map(check.flag, ("mid_stride", "rehearse", "mirror"), (mid_stride, rehearse, mirror))
    ground = ground if isinstance(ground, bpy.types.Collection) else grounds_of(ground)
    speed_gain = check.number("speed_gain", speed_gain, 0.1, 10)
    root_motion = check.choice("root_motion", root_motion, MODES)
    loop = LOOPS[bool(loop)] if loop is None or isinstance(loop, bool) else check.choice("loop", loop, LOOPS)
    contacts = [
        check.frame_pair(name, value, ordered=False)
        for name, value in (("left_contact", left_contact), ("right_contact", right_contact))
    ]
    fades = [
        check.optional(name, value, 0, 1000, "frames") for name, value in (("fade_in", fade_in), ("fade_out", fade_out))
    ]
    bones, source_bones = check.bone_choices("bones", bones), check.bone_choices("source_bones", source_bones)
    origin, chosen = yield from choose_cycle(rig, asked, bones, source_bones)
    with suggesting_walks(rig, origin):
        character = yield from read_walking_steps(
            rig,
            origin,
            stature=check.optional("stature", stature, 0.1, 20, "metres"),
            bones=bones,
            source_bones=source_bones,
            source_scale=check.optional("source_scale", source_scale, 1e-4, 1e4),
            mirror=mirror,
        )
        assert character.walk and character.cycle
        body, felt = under_gravity(character.body, gravity)
        left, right = (character.walk.phases(contact) for contact in contacts)
        fade_in, fade_out = (character.walk.share(fade) for fade in fades)
        edits = CycleEdits((left, right), (fade_in, fade_out), speed_gain, mirror)
        faces = read_facing(character, facing, span)
        gait, running = yield from read_gait(character, body, edits, faces is not None)
    pace = read_pace(body, speed, stride, crouch, turn_rate)
    running, warnings = yield from with_run(character, body, gait, running, pace, runs, source_bones, mirror)
    running = running and replace(running, facing=faces)
    looping = loop != "NONE"
    way = yield from read_way(
        character,
        span,
        path=path,
        target=target,
        obstacles=obstacles,
        ground=ground,
        mid_stride=mid_stride,
        longer=seconds is None,
    )
    length = (
        Length(span, span)
        if seconds is not None
        else (yield from aside(plan_length, way, pace, body, gait, running, span, longest_take()))
    )
    if length.otherwise is not None:
        length = replace(length, most=min(length.most + time_down(get_up, get_up_delay), longest_take()))
    if looping:
        length = _loop_length(body, gait, pace, running)
    stops, way = yield from read_jumps(character, way, jumps, max(span, length.expected), ground)
    pushes = checked_pushes(pushes, max(span, length.expected))
    yield from pause()
    given = read_conditions(
        character,
        length.most,
        friction=friction,
        strength=strength,
        limbs=limbs,
        pushes=pushes,
        colliders=colliders,
        reaction=reaction,
        assist=assist,
        preset=preset,
    )
    character, conditions = yield from read_manners(
        character, given.conditions, length.most, get_up=get_up, get_up_delay=get_up_delay, get_up_clip=get_up_clip, 
        theatrics=theatrics, look_at=look_at, idle=idle, upper_body=upper_body,
    )  # fmt: skip
    request = WalkRequest(
        **vars(conditions),
        seconds=length.most,
        placement=heading_off(character, way, running),
        ground=way.ground,
        course=way.course,
        piece=way.piece,
        until_arrival=length.otherwise is not None,
        after_fall=length.otherwise or math.inf,
        pace=pace,
        mid_stride=mid_stride or looping,
        rehearse=rehearse,
        jumps=stops,
        running=running,
    )
    if looping:
        _require_steady(request)
        warnings += ["A loop is one cycle long, so the length that was given was ignored."] * (seconds is not None)
    assert character.walk
    first = character.walk.first_frame
    figures = {
        "cycle_frames": (first, first + character.walk.period),
        "period": running.gait.period / body.tempo if running and running.own else gait.period,
        "stride": running.gait.stride if running and running.own else gait.stride,
        "floor": way.placement.position[2] / character.measured.scale,
    }
    told = [
        *chosen,
        *felt,
        *(() if running and running.own else gait.warnings),
        *way.warnings,
        *given.warnings,
        *warnings,
        *filter(None, [length.warning]),
    ]
    # As a worker would get them: an array's layout in memory can change the last bit of a product.
    body, gait, running = pickle.loads(pickle.dumps((body, gait, running)))
    job = body, gait, replace(request, running=running)
    runs_only = running and running.own and running.gait.flies
    name = "Surefoot " + ("Loop" if looping else "Run" if runs_only else "Walk")
    landings = [jump.target for jump in check.several("jumps", jumps, check.MOST_JUMPS) if jump.target is not None]
    return Prepared(
        character, job, way, length, loop, root_motion, told, figures, given.props, grounds_of(ground), first_frame(),
        name, landings,
    )  # fmt: skip


walk_steps = stepped(
    prepare_walk_steps,
    "walk_steps",
    """Simulate the rig walking in the style of one cycle, and bake that to a new action.

    `walk` returns the result. `walk_steps` yields the fraction done on the way to it, and changes the scene only in
    its last step, so closing it cancels the walk. See docs/reference/api.md.
    """,
)
walk = drained(walk_steps)


def _loop_length(body: Body, gait: Gait, pace: Pace, running: Running | None) -> Length:
    if not pace.stride_and_time(body, gait, 0.0)[0]:
        raise SettingError("A loop needs a speed above zero. Raise the speed, or switch the loop off.")
    seconds = RUNNING_CYCLES * running.gait.period / body.tempo if running else seconds_for_loop(body, gait, pace)
    return Length(seconds, seconds)


def _require_steady(request: WalkRequest) -> None:
    pace = request.pace
    changing = {"speed": pace.speed, "stride": pace.stride, "crouch": pace.crouch, "strength": request.strength}
    unsteady = {
        "a path or a target": request.course,
        "a ground": request.ground,
        "pushes": request.pushes,
        "jumps": request.jumps,
        "a way to face": request.running and request.running.facing,
        "colliders": request.colliders,
        "something to look at": request.manners.look_at,
        "a clip for the upper body": request.manners.upper_body,
        **{f"a keyframed {name}": isinstance(value, np.ndarray) for name, value in changing.items()},
    }
    if found := [name for name, present in unsteady.items() if present]:
        raise SettingError(
            f"A loop is a steady walk on a level floor, so it cannot have {' or '.join(found)}. "
            "Clear that, or switch the loop off."
        )
