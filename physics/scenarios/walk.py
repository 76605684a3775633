"""A walk: straight on or along a course, from a stand to a stand or in mid-stride, with whatever befalls it."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace

from ...runtime.digest import remembered
from ...runtime.memory import Memory
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..body.model import build_model, shift_mass
from ..motion.clips import Placement
from ..motion.take import Take
from ..navigation.route import Course, FixedCourse, Route
from ..simulation.simulation import Conditions, Simulation
from ..world.bullet import World
from ..world.ground import Floor, Ground
from ..world.toes import with_toe_floors
from .jump import FINENESS
from .jump_in_walk import Interludes, Stop, model_for
from .plan_log import LoggedWalker
from .rehearsal import Rehearsal
from .resume import Checkpoints
from .walk_report import push_report, walking_speed

_YIELD_EVERY = 8  # ticks
_LYING = 4.0  # s that a fall is given to come to rest
_STILL = 1.6  # s of standing at the goal before the take ends


@dataclass(frozen=True)
class WalkRequest(Conditions):
    seconds: float = 10.0  # how long the take lasts; with `until_arrival`, at most
    placement: Placement = field(default_factory=Placement)
    ground: Ground | None = None  # None is a level floor through the placement
    course: Course | None = None  # None is straight ahead
    until_arrival: bool = False
    after_fall: float = math.inf  # s at which the take ends if the character has fallen, once it lies still
    pace: Pace = field(default_factory=Pace)
    mid_stride: bool = False  # start and end walking, instead of standing
    rehearse: bool = False
    jumps: tuple[Stop, ...] = ()


def simulate_walk(
    body: Body, gait: Gait, request: WalkRequest, memory: Memory | None = None
) -> Generator[float, None, Take]:
    """Yields the share that is done. With a `memory` it skips what it shares with an earlier walk."""
    body = shift_mass(body, gait.mass_shift)
    if request.jumps:
        model = model_for(body, gait.poses, request.jumps)
    else:
        model = build_model(body, gait.poses) if memory is None else remembered(build_model, body, gait.poses)
    x, y, z = request.placement.position
    ground, ahead = request.ground or Floor(z), Route.ahead_of(request.placement, body.leg)
    deadline = math.inf if request.mid_stride else request.seconds
    course = request.course or FixedCourse(ahead)

    def hire(way: Course, until: float) -> Walker:
        return LoggedWalker(model.body, gait, ground, way, request.pace, request.gains, until)

    jumps = Interludes(request.jumps, ground, course, deadline, body.leg, hire)
    walker = jumps.walker(0.0, complex(x, y)) if request.jumps else hire(course, deadline)
    start = walker.start(complex(x, y), z, request.placement.heading, request.mid_stride)
    bare = not request.jumps and not request.colliders
    with World(model, start, ground, request.friction, FINENESS if request.jumps else 1, bare) as world:
        simulation = Simulation(world, walker, request)
        rehearsal = Rehearsal(simulation) if request.rehearse else None
        checkpoints = None
        if bare:  # jumps and colliders have state that a checkpoint lacks
            checkpoints = Checkpoints(simulation, rehearsal, memory, (body, gait, ground, start))
            checkpoints.resume(request.seconds, request.until_arrival)
        while simulation.time < request.seconds + world.tick and not (
            request.until_arrival and not jumps.pending and _arrived(simulation)
        ):
            if checkpoints:
                checkpoints.pass_by()
            if rehearsal:
                for _ in rehearsal.tick():
                    yield simulation.time / request.seconds
            else:
                simulation.tick()
            if jumps.due(simulation):
                if rehearsal:
                    rehearsal.forget()
                done = min(simulation.time / request.seconds, 1.0)
                yield from (done for _ in jumps.jump(simulation))
            fall = simulation.fall_time
            if fall is not None and simulation.time > max(request.after_fall, fall + _LYING) + world.tick:
                break
            if simulation.recorder.count % _YIELD_EVERY == 0:
                yield min(simulation.time / request.seconds, 1.0)
    if checkpoints:
        checkpoints.keep()
    return with_toe_floors(model.body, jumps.reported(_reported(simulation, rehearsal)), ground)


def _reported(simulation: Simulation, rehearsal: Rehearsal | None) -> Take:
    walker, starts = simulation.controller, simulation.story.starts
    assert isinstance(walker, Walker)
    take, pushes = simulation.take([], {}), []
    landings = tuple(footfall for footfall in walker.footfalls if footfall.landed)
    events = list(walker.progress.warnings)
    for index, push in enumerate(simulation.conditions.pushes):
        if index not in starts:
            events.append((push.time, f"Push {index + 1} waited for a moment of the gait that never came."))
        start = starts.get(index, simulation.time)
        end = min((later for later in starts.values() if later > start), default=math.inf)
        report = push_report(simulation.world.model.body, take, walker.footfalls, start, end)
        pushes.append(report | {"rehearsed": rehearsal is not None and index in rehearsal.rescued})
        if rehearsal and index in rehearsal.hopeless and report["fell"]:
            events.append((start, f"Rehearsal found no way to recover from push {index + 1}."))
    figures = {"speed": walking_speed(take, landings), "steps": len(landings), "pushes": pushes}
    figures["stumbles"] = [footfall.time for footfall in landings if footfall.wary]
    return replace(take, report=take.report | figures, events=tuple(sorted(events)))


def _arrived(simulation: Simulation) -> bool:
    walker = simulation.controller
    assert isinstance(walker, Walker)
    if simulation.story.lost is not None:
        return False
    waiting = len(simulation.story.starts) < len(simulation.conditions.pushes)
    moved = max([walker.last_landing, *simulation.story.starts.values()])
    return not waiting and (walker.passed or (walker.arrived and simulation.time > moved + _STILL))
