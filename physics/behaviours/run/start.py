"""A body in full stride, for a take that starts in one."""

import cmath
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...body.joints import world_rotations
from ...body.segments import COUNT, FOOT, PARENTS, PELVIS
from ...control.dynamics import CENTRE, CORNERS, JOINTS, Dynamics
from ...maths.rotations import about, apply
from ...world.state import State
from .footsteps import RunPlanner
from .gait import row
from .steps import RunStep

_TRAVEL = 0.5  # of the speed at which a runner's hips sway, by which a first step is made up


def in_mid_stride(
    planner: RunPlanner, place: complex, height: float, heading: float, way: float, speed: float
) -> tuple[State, RunStep, RunStep]:
    """The state as the left foot lands, the step before, and that one."""
    body, gait, velocity = planner.body, planner.gait, cmath.rect(speed, way)
    (duration, contact), table = gait.times(speed, body.leg), row(gait.posture, gait.feet[0].strike)
    local = table[:COUNT, :9].reshape(COUNT, 3, 3).copy()
    local[PELVIS] = about(2, heading) @ local[PELVIS]
    turns = Rotation.from_matrix(world_rotations(local))
    spins = apply(turns.as_matrix(), table[:COUNT, 9:12]) / (2 * duration)
    for segment in range(1, COUNT):
        spins[segment] += spins[PARENTS[segment]]
    state = State(np.zeros(3), np.zeros(3), turns.as_quat(), spins)
    now = Dynamics(body).snapshot(state)
    shift = place - complex(*now.positions[CENTRE, :2])
    holds = [
        planner.footholds.at(
            side, shift + complex(*now.positions[JOINTS.start + FOOT[side], :2]), heading + foot.yaw, height
        )
        for side, foot in enumerate(gait.feet)
    ]
    lowest = now.positions[CORNERS, 2].reshape(2, 4).min(axis=1)
    position = np.array([shift.real, shift.imag, max(hold[2] - low for hold, low in zip(holds, lowest, strict=True))])
    sway = gait.feet[0].track * cmath.rect(_TRAVEL * 4 / duration, heading) / 2
    moving = np.array([(velocity + sway).real, (velocity + sway).imag, -gait.sink]) - now.velocities[CENTRE]
    before = RunStep(1, holds[1], -duration, 0.0, heading, velocity, duration, contact, 1.0)
    return replace(state, position=position, velocity=moving), before, RunStep(0, holds[0], 0.0, 0.0, heading, velocity)
