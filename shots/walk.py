"""`api.walk`."""

import math
import pickle
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import bpy
import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.body import Body
from ..physics.body.segments import GRAVITY
from ..physics.motion.take import Take
from ..physics.scenarios.gait_changes import Running
from ..physics.scenarios.seamless import RUNNING_CYCLES, seamless_loop, seconds_for_loop
from ..physics.scenarios.walk import WalkRequest, simulate_walk
from ..retarget.bake.bake import Fitted, fit
from ..retarget.bake.character import RiggedCharacter
from ..retarget.bake.root_motion import MODES
from ..retarget.blender.clock import first_frame, from_frame, scene_fps, starting_at
from ..retarget.blender.provenance import Origin
from ..retarget.measure.choice import choose_cycle
from ..retarget.measure.walks import BUILT_INS, suggesting_walks
from ..runtime.background import Arguments, aside, drained, pause
from ..runtime.memory import SHARED
from ..runtime.progress import Steps
from .characters import read_walking_steps
from .conditions import Push, checked_pushes, read_conditions
from .gaits import CycleEdits, heading_off, read_facing, read_gait, with_run
from .gravity import under_gravity
from .leaps import Jump, read_jumps
from .length import Length, plan_length
from .manners import LONGEST_DELAY, read_manners
from .places import Way, missed_storey, read_way
from .result import Result, duration, finish, longest_take, simulate, takes_start_frame
from .scenery import grounds_of

LOOPS = ("NONE", "IN_PLACE", "ROOT_MOTION")
FASTEST = 4.0  # the root of the Froude number: a sprinter's record
_FALLS, _DOWN = 3, 15.0  # that a walk to a goal leaves time for, and the seconds of each

Frames = tuple[float, float]
Keyed = float | Sequence[tuple[float, float]]  # a number, or (seconds, value) pairs


@dataclass(frozen=True)
class PreparedWalk:
    character: RiggedCharacter
    job: tuple[Body, Gait, WalkRequest]  # the arguments of `simulate_walk`, in which there is nothing of Blender's
    way: Way
    length: Length
    loop: str
    root_motion: str
    warnings: list[str]
    figures: dict[str, Any]
    props: dict[str, Any]
    scenery: list[Any]
    start: int  # the frame

    def simulated(self) -> Steps[Take]:
        return simulate(self.character, self.length.watch(simulate_walk(*self.job, SHARED)))

    def fitted(self, take: Take) -> Steps[tuple[Fitted, Take]]:
        """Do all that can still be refused. Gives the arguments of `finish`."""
        looping = self.loop != "NONE"
        if missed := missed_storey(self.way, self.job[0], take):
            take = replace(take, warnings=(*take.warnings, missed), report=take.report | {"arrived": False})
        if looping:
            take = yield from aside(seamless_loop, take, scene_fps(), in_place=self.loop == "IN_PLACE")
        running = self.job[2].running
        name = (
            "Surefoot Loop"
            if looping
            else "Surefoot Run"
            if running and running.own and running.gait.flies
            else "Surefoot Walk"
        )
        return (yield from from_frame(self.start, fit(self.character, take, name, self.root_motion, looping))), take

    def finish(self, fitted: Fitted, take: Take) -> Result:
        with starting_at(self.start):
            return finish(
                fitted,
                take,
                self.job[2],
                warnings=self.warnings,
                figures=self.figures,
                props=self.props,
                scenery=self.scenery,
            )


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
) -> Steps[PreparedWalk]:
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
    pace = _pace(body, speed, stride, crouch, turn_rate)
    running, warnings = yield from with_run(character, body, gait, running, pace, runs, source_bones, mirror)
    running = running and replace(running, facing=faces)
    looping = loop != "NONE"
    way = yield from read_way(
        character, span, path=path, target=target, obstacles=obstacles, ground=ground, mid_stride=mid_stride
    )
    length = (
        Length(span, span)
        if seconds is not None
        else (yield from aside(plan_length, way, pace, body, gait, running, span))
    )
    if length.otherwise is not None and check.flag("get_up", get_up):
        down = _DOWN + check.number("get_up_delay", get_up_delay, 0, LONGEST_DELAY, "seconds")
        length = replace(length, most=min(length.most + _FALLS * down, longest_take()))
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
    return PreparedWalk(
        character, job, way, length, loop, root_motion, told, figures, given.props, grounds_of(ground), first_frame()
    )


def _stepped(prepare: Callable[Arguments, Steps[PreparedWalk]]) -> Callable[Arguments, Generator[float, None, Result]]:
    @wraps(prepare)
    def steps(*args: Arguments.args, **keywords: Arguments.kwargs) -> Generator[float, None, Result]:
        prepared = yield from prepare(*args, **keywords)
        yield 0.0
        take = yield from prepared.simulated()
        return prepared.finish(*(yield from prepared.fitted(take)))

    steps.__name__ = steps.__qualname__ = "walk_steps"
    steps.__doc__ = """Simulate the rig walking in the style of one cycle, and bake that to a new action.

    `walk` returns the result. `walk_steps` yields the fraction done on the way to it, and changes the scene only in
    its last step, so closing it cancels the walk. See docs/api.md.
    """
    return steps


walk_steps = _stepped(prepare_walk_steps)
walk = drained(walk_steps)


def _pace(body: Body, speed: Any, stride: Any, crouch: Any, turn_rate: Any) -> Pace:
    fastest = round(FASTEST * math.sqrt(GRAVITY * body.gravity * body.leg), 1)
    return Pace(
        speed=None if speed is None else check.schedule("speed", speed, 0, fastest, "m/s for these legs"),
        crouch=check.schedule("crouch", crouch, 0, 60, "degrees", factor=math.radians(1)),
        stride=None if stride is None else check.schedule("stride", stride, 0.3, 1.5),
        turn_rate=math.radians(check.number("turn_rate", turn_rate, 10, 720, "degrees a second")),
    )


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
