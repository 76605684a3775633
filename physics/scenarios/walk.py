"""A walk: straight on or along a course, from a stand to a stand or in mid-stride, with whatever befalls it."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace

import numpy as np

from ...runtime.digest import remembered
from ...runtime.memory import Memory
from ...runtime.progress import Steps, mapped
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..body.model import build_model, running_model
from ..motion.take import Take
from ..navigation.route import Course
from ..simulation.sequence import Stage
from ..simulation.simulation import Simulation
from ..world.bullet import World
from ..world.ground import Floor, Ground
from ..world.options import SimulationOptions
from .gait_changes import Running
from .jump import FINENESS
from .jump_in_walk import Itinerary, Stop, model_for
from .recovery import able_to_rise
from .rehearsal import Rehearsal
from .resume import Checkpoints
from .roles import RUNNING_FINENESS, Outing, Role, straight_on
from .running_jumps import hurdles_on, sort_jumps
from .similarity import as_felt, on_earth, retimed

NEVER = "The character never arrives, so the take ends with the scene's frame range."
_STILL = 1.6  # s of standing at the goal before the take ends


@dataclass(frozen=True)
class WalkRequest(Outing):
    course: Course | None = None  # None is straight ahead
    piece: int = -1  # of a moving ground, that the course goes with; -1 is what is still
    until_arrival: bool = False
    pace: Pace = field(default_factory=Pace)
    mid_stride: bool = False  # start and end walking, instead of standing
    jumps: tuple[Stop, ...] = ()
    running: Running | None = None

    def surroundings(self, body: Body) -> tuple[Ground, Course, float]:
        """The ground, the course, and the time by which the walker must stand still."""
        course = self.course or straight_on(self.placement, body.leg)
        return self.ground or Floor(self.placement.position[2]), course, math.inf if self.mid_stride else self.seconds


class WalkRole(Role):
    request: WalkRequest

    def __init__(self, unmoved: Body, gait: Gait, request: WalkRequest, remembers: bool = False) -> None:
        running, (x, y, _) = request.running, request.placement.position
        poses = np.concatenate([gait.poses, running.gait.poses]) if running else gait.poses
        super().__init__(unmoved, gait, request, poses)
        _, course, self._deadline = request.surroundings(self.body)
        self._stops, self._flying, poses = request.jumps, tuple[Stop, ...](), request.poses_with(poses)
        if running:
            self.body = replace(self.body, least_strength=max(self.body.least_strength, running.gait.strength))
            route = course(0.0, complex(x, y))
            self._stops, self._flying = sort_jumps(self.body, gait, running, request.pace, route, self._stops)
        if self._stops:
            model = model_for(self.body, poses, self._stops)
        elif running:
            model = running_model(self.body, poses)
        else:
            model = remembered(build_model, self.body, poses) if remembers else build_model(self.body, poses)
        self.model, self._course = able_to_rise(model, request), self.laid(course, request.course and request.piece)
        fineness = FINENESS if self._stops else RUNNING_FINENESS if running else 1
        self.options = SimulationOptions.of(self.body, self.setting, fineness, not self._stops, gait.delicate)

    def _walker(self, way: Course, by: float, until: float | None) -> Walker:
        (x, y, z), running = self.request.placement.position, self.request.running
        hurdles = hurdles_on(self.body, self.ground, way(0.0, complex(x, y)), z, self._flying, until) if running else ()
        return self.hire(self.gait, running, self.request.pace, way, by, until, hurdles)

    def stages(self) -> tuple[list[Stage], Stage]:
        self._itinerary = Itinerary(self._stops, self._course, self._deadline, self.body.leg, self._walker)
        stages = self._itinerary.stages(complex(*self.request.placement.position[:2]))
        self.walkers, self.log = self._itinerary.walkers, self._itinerary.log
        return stages, self._itinerary.resume

    @property
    def opening(self) -> tuple[bool, bool]:
        return self.request.mid_stride, not self.request.pace.stride_and_time(self.body, self.gait, 0.0)[0]

    def finished(self, time: float) -> bool:
        starts, walker = self.character.events.starts, self.walkers[-1]
        if not self.request.until_arrival or self._itinerary.pending or len(starts) < len(self.request.pushes):
            return False
        return walker.passed or (walker.arrived and time > max([walker.last_landing, *starts.values()]) + _STILL)

    def take(self, simulation: Simulation, rehearsal: Rehearsal | None) -> Take:
        take = super().take(simulation, rehearsal)
        if self.request.course:
            take.report["arrived"] = not self.character.failed and self.walkers[-1].at_goal
        if self._itinerary.pending and not self.character.failed:
            said = "The take ended before one of its jumps. Make it longer, or jump sooner."
            take = replace(take, events=(*take.events, ((len(take.root) - 1) * take.interval, said)))
        return take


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


def _walk(body: Body, gait: Gait, request: WalkRequest, memory: Memory | None) -> Steps[Take]:
    role = WalkRole(body, gait, request, memory is not None and not request.limbs)
    memory = None if request.limbs or request.running or request.swerves or role.passenger else memory
    with World(role.setting, request.friction, role.options) as world:
        character = role.enter(world)
        simulation = Simulation(world, [character], request.colliders)
        rehearsal = Rehearsal(simulation, character, role.walkers, request.rehearse)
        given = role.body, gait, role.setting, role.start
        checkpoints = Checkpoints(simulation, role.walkers[0], role.planners[0], rehearsal, memory, given)
        checkpoints.resume(request.seconds, request.until_arrival)

        def before() -> Steps[None]:
            checkpoints.pass_by()
            return rehearsal.before_tick()

        steps = simulation.run(lambda: role.over(simulation.time), before, rehearsal.after_tick)
        yield from mapped(steps, lambda _: min(simulation.time / request.seconds, 1.0))
    checkpoints.keep()
    return role.take(simulation, rehearsal)
