"""A walk."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

from ..body import Body
from ..control.dynamics import Dynamics
from ..control.gains import Gains
from ..control.pace import Pace
from ..control.walker import Walker
from ..control.whole_body import WholeBody
from ..gait.gait import Gait
from ..ground import Floor
from ..model import build_model, shift_mass
from ..motion import Placement, Take
from ..route import Route
from ..world import World
from .recorder import Recorder


@dataclass(frozen=True)
class WalkRequest:
    seconds: float
    placement: Placement = field(default_factory=Placement)
    friction: float = 0.9
    strength: float | None = None
    pace: Pace = field(default_factory=Pace)
    mid_stride: bool = False
    gains: Gains = field(default_factory=Gains)


def simulate_walk(body: Body, gait: Gait, request: WalkRequest, spy=None) -> Generator[float, None, Take]:
    model = build_model(shift_mass(body, gait.mass_shift), gait.poses)
    body, placement = model.body, request.placement
    ground = Floor(placement.position[2])
    route = Route.ahead_of(placement, body.leg)
    deadline = math.inf if request.mid_stride else request.seconds
    walker = Walker(body, gait, ground, lambda time, place: route, request.pace, request.gains, deadline)
    start = walker.start(complex(*placement.position[:2]), placement.position[2], placement.heading, request.mid_stride)
    dynamics, whole_body = Dynamics(body), WholeBody(model, request.gains, request.friction)
    strength = 1.0 if request.strength is None else request.strength
    fall_time = None
    with World(model, start, ground, request.friction) as world:
        recorder = Recorder(body, world.tick)
        ticks = math.ceil(request.seconds / world.tick) + 1
        for tick in range(ticks):
            state, contacts, time = world.state(), world.contacts(), recorder.time
            if contacts.fallen and fall_time is None:
                fall_time = time
            if fall_time is None:
                if tick:
                    walker.stride.advance(world.tick, contacts.feet)
                now = dynamics.snapshot(state)
                tasks = walker.tasks(now, time, world.tick)
                torques = whole_body.torques(now, tasks, strength)
                world.drive(torques)
                if spy:
                    spy(locals())
            recorder.add(state, contacts, walker.stride.holds, walker.stride.cue.phase)
            world.step()
            if tick % 16 == 0:
                yield tick / ticks
    return recorder.take(fall_time, (), {})
