"""A walk: straight on or along a course, from a stand to a stand or in mid-stride, with whatever befalls it."""

import bisect
import itertools
import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace

import numpy as np

from ...runtime.digest import remembered
from ...runtime.memory import Memory
from ...runtime.progress import Steps, mapped
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.walker import Footfall, Walker
from ..body.body import Body
from ..body.model import build_model, running_model, trunk_shift
from ..control.grip import held_apart
from ..motion.clips import Placement
from ..motion.take import Cue, Take
from ..navigation.route import Course, FixedCourse, Route
from ..simulation.character import Character, Conditions
from ..simulation.demeanour import Demeanour, Manners
from ..simulation.simulation import Simulation
from ..world.bullet import World
from ..world.ground import Floor, Ground
from ..world.options import SimulationOptions
from ..world.toes import with_toe_floors
from .gait_changes import Running, Traveller
from .jump import FINENESS
from .jump_in_walk import Itinerary, Stop, model_for
from .plan_log import LoggedPlanner
from .recovery import able_to_rise, falling
from .rehearsal import Rehearsal
from .resume import Checkpoints
from .run_report import with_runs
from .running_jumps import hurdles_on, sort_jumps
from .similarity import as_felt, on_earth, retimed
from .walk_report import furthest_stray, push_report, walking_speed

NEVER = "The character never arrives, so the take ends with the scene's frame range."
_RUNNING_FINENESS = 1.25  # times as many ticks, as a runner's foot is down for only a fifth of a second
_PAUSE = 0.5  # s of rest, under which no idle shows
_STILL = 1.6  # s of standing at the goal before the take ends


@dataclass(frozen=True)
class WalkRequest(Conditions):
    seconds: float = 10.0  # how long the take lasts; with `until_arrival`, at most
    placement: Placement = field(default_factory=Placement)
    ground: Ground | None = None  # None is a level floor through the placement
    course: Course | None = None  # None is straight ahead
    until_arrival: bool = False
    after_fall: float = math.inf  # s at which the take ends if it never arrives, or has fallen and lies still
    lying: float = 4.0  # s that a fall is then given to come to rest
    pace: Pace = field(default_factory=Pace)
    mid_stride: bool = False  # start and end walking, instead of standing
    rehearse: bool = False
    jumps: tuple[Stop, ...] = ()
    running: Running | None = None

    def surroundings(self, body: Body) -> tuple[Ground, Course, float]:
        """The ground, the course, and the time by which the walker must stand still."""
        course = self.course or FixedCourse(Route.ahead_of(self.placement, body.leg))
        return self.ground or Floor(self.placement.position[2]), course, math.inf if self.mid_stride else self.seconds


def simulate_walk(
    body: Body, gait: Gait, request: WalkRequest, memory: Memory | None = None
) -> Generator[float, None, Take]:
    """Yields the share that is done. With a `memory` it skips what it shares with an earlier walk."""
    if body.gravity != 1:
        steps = simulate_walk(on_earth(body), retimed(gait, body.tempo), retimed(request, body.tempo), memory)
        return as_felt((yield from steps), body)
    take = yield from _walk(body, gait, request, memory)
    if (
        request.until_arrival
        and all(each.up for each in take.falls)
        and len(take.root) * take.interval > request.seconds
    ):
        # It never arrives, so the take is a shorter one.
        shorter = replace(request, seconds=min(request.after_fall, request.seconds), until_arrival=False)
        take = yield from mapped(_walk(body, gait, shorter, memory), lambda _: 1.0)
        return replace(take, warnings=(*take.warnings, NEVER))
    return take


def _walk(unmoved: Body, gait: Gait, request: WalkRequest, memory: Memory | None) -> Steps[Take]:
    body = gait.borne_by(unmoved)
    (x, y, z), running, poses, pace = request.placement.position, request.running, gait.poses, request.pace
    ground, course, deadline = request.surroundings(body)
    stops, flying, memory = request.jumps, tuple[Stop, ...](), None if request.limbs else memory
    if running:
        body = replace(body, least_strength=max(body.least_strength, running.gait.strength))
        poses, pace, memory = np.concatenate([poses, running.gait.poses]), running.walking_pace(body, gait, pace), None
        stops, flying = sort_jumps(body, gait, running, request.pace, course(0.0, complex(x, y)), stops)
    request = replace(request, manners=replace(request.manners, grips=bool(held_apart(body, poses).all())))
    poses = request.poses_with(poses)
    if stops:
        model = model_for(body, poses, stops)
    elif running:
        model = running_model(body, poses)
    else:
        model = build_model(body, poses) if memory is None else remembered(build_model, body, poses)
    model = able_to_rise(model, request)
    fineness = FINENESS if stops else _RUNNING_FINENESS if running else 1
    options = SimulationOptions.of(body, ground, fineness, not stops, gait.delicate)
    planners: list[LoggedPlanner] = []

    def hire(way: Course, by: float, until: float | None) -> Walker:
        planners.append(LoggedPlanner(model.body, gait, ground, way, pace, by))
        if not running:
            return Walker(model, gait, ground, planners[-1], request, options, until)
        hurdles = hurdles_on(body, ground, way(0.0, complex(x, y)), z, flying, until)
        orders = running.orders(body, gait, request.pace, by, hurdles)
        return Traveller(model, gait, ground, planners[-1], request, options, until, running, orders)

    itinerary = Itinerary(stops, course, deadline, body.leg, hire)
    sequence, walkers = falling(model, request, itinerary.stages(complex(x, y)), itinerary.resume), itinerary.walkers
    start = walkers[0].place(complex(x, y), z, request.placement.heading, request.mid_stride)
    demeanour = Demeanour(model.body, request.manners)
    start = demeanour.opening(start, not request.pace.stride_and_time(body, gait, 0.0)[0])
    with World(ground, request.friction, options) as world:
        character = Character(world.add(model, start), request, sequence, demeanour=demeanour)
        simulation = Simulation(world, [character], request.colliders)
        rehearsal = Rehearsal(simulation, character, walkers, request.rehearse)
        checkpoints = Checkpoints(simulation, walkers[0], planners[0], rehearsal, memory, (body, gait, ground, start))
        checkpoints.resume(request.seconds, request.until_arrival)

        def over() -> bool:
            time = simulation.time
            if character.stays_down:
                lain = max(request.after_fall, character.falls[-1].time + request.lying)
                return time >= request.seconds + world.tick or time > lain + world.tick
            ends = request.until_arrival and not itinerary.pending and not character.failed
            return time >= request.seconds + world.tick or (ends and _arrived(character, walkers[-1], time))

        def before() -> Steps[None]:
            checkpoints.pass_by()
            return rehearsal.before_tick()

        steps = simulation.run(over, before, rehearsal.after_tick)
        yield from mapped(steps, lambda _: min(simulation.time / request.seconds, 1.0))
    checkpoints.keep()
    take = _reported(simulation, character, itinerary, rehearsal)
    take.report["mass_shift"] = trunk_shift(unmoved, gait.mass_shift)
    if request.course:
        take.report["arrived"] = not character.failed and walkers[-1].at_goal
    return with_toe_floors(model.body, take, ground)


def _reported(simulation: Simulation, character: Character, itinerary: Itinerary, rehearsal: Rehearsal) -> Take:
    take, starts, pushes = simulation.take(character), character.events.starts, []
    footfalls = tuple(footfall for walker in itinerary.walkers for footfall in walker.footfalls)
    landings = tuple(footfall for footfall in footfalls if footfall.landed)
    events = [
        *take.events,
        *itinerary.log.events,
        *(each for walker in itinerary.walkers for each in walker.progress.warnings),
    ]
    times = [*sorted(starts.values()), math.inf]
    for index, push in enumerate(character.conditions.pushes):
        if index not in starts:
            missed = (
                "waited for a moment of the gait that never came" if push.time < simulation.time else "comes too late"
            )
            events.append((min(push.time, simulation.time), f"Push {index + 1} {missed}."))
        start = starts.get(index, simulation.time)
        end = times[bisect.bisect_right(times, start)]
        pushes.append(push_report(character.model.body, take, footfalls, start, end, index in rehearsal.rescued))
        if index in rehearsal.hopeless and pushes[-1]["fell"]:
            events.append((start, f"Rehearsal found no way to recover from push {index + 1}."))
    if itinerary.pending and take.fall_time is None:
        last = (len(take.root) - 1) * take.interval
        events.append((last, "The take ended before one of its jumps. Make it longer, or jump sooner."))
    report = take.report | {"speed": walking_speed(take, landings), "steps": len(landings), "pushes": pushes}
    report |= {"stumbles": [footfall.time for footfall in landings if footfall.wary], "jumps": itinerary.log.jumps}
    report["stray"], report["stray_time"] = furthest_stray(take, landings)
    take = replace(take, cues=_cues(character.conditions.manners, footfalls))
    if travellers := [walker for walker in itinerary.walkers if isinstance(walker, Traveller)]:
        return with_runs(replace(take, report=report, events=tuple(events)), travellers, character.conditions)
    return replace(take, report=report, events=tuple(sorted(events)))


def _cues(manners: Manners, footfalls: tuple[Footfall, ...]) -> tuple[Cue, ...]:
    """When the idle and the upper body's clip show."""
    rests: list[list[float]] = []
    for before, after in itertools.pairwise([*footfalls, footfalls[-1]._replace(time=math.inf, landed=False)]):
        if not after.landed:
            rests += [] if rests and rests[-1][1] == before.time else [[before.time, after.time]]
            rests[-1][1] = after.time
    cues = [Cue(manners.idle.name, start, stop) for start, stop in rests if manners.idle and stop > start + _PAUSE]
    return (*cues, Cue(manners.upper_body.name, 0.0, math.inf)) if manners.upper_body else tuple(cues)


def _arrived(character: Character, walker: Walker, time: float) -> bool:
    starts = character.events.starts
    if len(starts) < len(character.conditions.pushes):
        return False
    return walker.passed or (walker.arrived and time > max([walker.last_landing, *starts.values()]) + _STILL)
