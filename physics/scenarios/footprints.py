"""The footsteps that a walk plans, found without simulating it."""

import cmath
from dataclasses import replace

import numpy as np

from ..behaviours.run.footsteps import RunPlanner
from ..behaviours.run.steps import RunStep
from ..behaviours.walk.footsteps import FootstepPlanner
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.steps import Stance
from ..body.body import Body
from ..body.foot import hold_frames
from ..control.footholds import Footholds
from ..maths import Array
from .gait_changes import Running
from .similarity import on_earth, retimed
from .walk import WalkRequest

_MOST_STEPS = 500


def plan_footprints(body: Body, gait: Gait, request: WalkRequest) -> tuple[Array, Array]:
    """The corners (n, 4, 3) of each sole on the ground, and its side (n,), if nothing disturbs or interrupts the walk.

    The first two are where it starts.
    """
    body, gait, request = on_earth(body), retimed(gait, body.tempo), retimed(request, body.tempo)
    if request.running and request.running.own:
        return _outlines(body, _run_prints(body, gait, request, request.running))
    (x, y, z), (ground, course, deadline) = request.placement.position, request.surroundings(body)
    footsteps, route = FootstepPlanner(body, gait, ground, course, request.pace, deadline), course(0.0, complex(x, y))
    stance, progress, first = footsteps.set_off(complex(x, y), z, request.placement.heading, request.mid_stride)
    step, prints = footsteps.plan(route, stance, progress, first)[0], list(enumerate(stance.holds))
    while progress.time < request.seconds and not progress.arrived and len(prints) < _MOST_STEPS:
        if step.side is not None:
            prints.append((step.side, step.holds[step.side]))
        centre = step.holds[:, :2].mean(axis=0)
        if (ahead := course(progress.time + step.duration, complex(*centre))) is not route:
            route, progress = ahead, replace(progress, distance=0.0, stop=0)
        progress = footsteps.advance(route, step, progress)
        if request.until_arrival and route.onward and progress.distance >= route.end:
            break
        stance = Stance(step.holds, 0.5, 0.0, 0.0, step.vigour, step.crouch, 0.0, centre, None)
        step = footsteps.plan(route, stance, progress)[0]
    return _outlines(body, prints)


def _run_prints(body: Body, gait: Gait, request: WalkRequest, running: Running) -> list[tuple[int, Array]]:
    (x, y, z), (ground, course, deadline) = request.placement.position, request.surroundings(body)
    orders, place = running.orders(body, gait, request.pace, deadline, ()), complex(x, y)
    planner, route = RunPlanner(body, running.gait, Footholds(body, ground), orders), course(0.0, place)
    heading = running.facing(0.0, place) if running.facing else request.placement.heading - running.gait.slant
    prints = [
        (side, planner.footholds.at(side, place + planner.beside(side, heading, 0j), heading, z)) for side in (0, 1)
    ]
    step = RunStep(
        1,
        prints[1][1],
        0.0,
        0.0,
        heading,
        cmath.rect(orders.speed(0.0) * request.mid_stride, request.placement.heading),
    )
    while step.time < request.seconds and len(prints) < _MOST_STEPS and step.distance < route.end:
        landed, step = planner.plan(route, step)[:2]
        step = replace(step, velocity=landed.velocity, duration=0.0)
        prints.append((step.side, step.hold))
        if landed.last:
            break
    return prints


def _outlines(body: Body, prints: list[tuple[int, Array]]) -> tuple[Array, Array]:
    sides, holds = (np.array(each) for each in zip(*prints, strict=True))
    outlines = np.array(
        [
            [(along, sole.middle + across * sole.half_width, 0) for along, across in _corners(sole.heel, sole.tip)]
            for sole in body.soles
        ]
    )
    return holds[:, None, :3] + outlines[sides] @ hold_frames(holds).swapaxes(1, 2), sides


def _corners(heel: float, tip: float) -> list[tuple[float, int]]:
    return [(heel, -1), (tip, -1), (tip, 1), (heel, 1)]
