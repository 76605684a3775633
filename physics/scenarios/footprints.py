"""The footsteps that a walk plans, found without simulating it."""

from dataclasses import replace

import numpy as np

from ..behaviours.walk.footsteps import FootstepPlanner
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.steps import Stance
from ..body.body import Body
from ..body.foot import hold_frames
from ..maths import Array
from .similarity import on_earth, retimed
from .walk import WalkRequest

_MOST_STEPS = 500


def plan_footprints(body: Body, gait: Gait, request: WalkRequest) -> tuple[Array, Array]:
    """The corners (n, 4, 3) of each sole on the ground, and its side (n,), if nothing disturbs or interrupts the walk.

    The first two are where it starts.
    """
    body, gait, request = on_earth(body), retimed(gait, body.tempo), retimed(request, body.tempo)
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
