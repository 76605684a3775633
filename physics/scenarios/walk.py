"""A walk: straight on or along a course, from a stand to a stand or in mid-stride, with whatever befalls it."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

from ..body import Body
from ..control.footsteps import Course
from ..control.pace import Pace
from ..control.walker import Walker
from ..gait.gait import Gait
from ..ground import Floor, Ground
from ..model import build_model, shift_mass
from ..motion import Placement, Take
from ..route import Route
from ..world import World
from .rehearsal import Rehearsal
from .simulation import Conditions, Simulation
from .walk_report import walk_report

_YIELD_EVERY = 8  # ticks
_STILL = 0.9  # s of standing at the goal before the take ends


@dataclass(frozen=True)
class WalkRequest(Conditions):
    seconds: float = 10.0  # how long the take lasts; with `until_arrival`, at most
    placement: Placement = field(default_factory=Placement)
    ground: Ground | None = None  # None is a level floor through the placement
    course: Course | None = None  # None is straight ahead
    until_arrival: bool = False
    pace: Pace = field(default_factory=Pace)
    mid_stride: bool = False  # start and end walking, instead of standing
    rehearse: bool = False


def simulate_walk(body: Body, gait: Gait, request: WalkRequest) -> Generator[float, None, Take]:
    """Yields the share that is done."""
    model = build_model(shift_mass(body, gait.mass_shift), gait.poses)
    x, y, z = request.placement.position
    ground, ahead = request.ground or Floor(z), Route.ahead_of(request.placement, body.leg)
    deadline = math.inf if request.mid_stride else request.seconds
    course = request.course or (lambda time, place: ahead)
    walker = Walker(model.body, gait, ground, course, request.pace, request.gains, deadline)
    start = walker.start(complex(x, y), z, request.placement.heading, request.mid_stride)
    with World(model, start, ground, request.friction) as world:
        simulation = Simulation(world, walker, request)
        rehearsal = Rehearsal(simulation, request.seconds) if request.rehearse else None
        while simulation.time < request.seconds + world.tick and not (request.until_arrival and _arrived(simulation)):
            if rehearsal:
                for _ in rehearsal.tick():
                    yield simulation.time / request.seconds
            else:
                simulation.tick()
            if simulation.recorder.count % _YIELD_EVERY == 0:
                yield min(simulation.time / request.seconds, 1.0)
    return walk_report(simulation, gait, rehearsal)


def _arrived(simulation: Simulation) -> bool:
    walker = simulation.controller
    assert isinstance(walker, Walker)
    waiting = len(simulation.story.starts) < len(simulation.conditions.pushes)
    return walker.arrived and not waiting and simulation.time > walker.last_landing + _STILL
