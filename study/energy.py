"""The cost of transport: positive work at the joints, over weight and distance."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import SimulationError
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.joints import local_rotations
from ..physics.body.segments import COUNT, GRAVITY
from ..physics.maths import Array
from ..physics.maths.rotations import from_quaternions
from ..physics.scenarios.walk_report import centres_of_mass
from .columns import CROUCHES, SPEED, STRIDE, SUBJECT
from .design import scale_for
from .walking import Subject, unpacked, walking

SPEEDS = (0.3, 0.5, 0.75, 1.0, 1.25, 1.5, 1.7)  # m/s
STRIDES = (0.7, 0.85, 1.0, 1.15, 1.3)  # of a person's usual stride at that speed
LEVELS = (0, 2, 3)  # of crouch: upright, moderate and deep
GRID = tuple(itertools.product(LEVELS, SPEEDS, STRIDES))

_USUAL = 1.15  # m of stride at 1 m/s. It grows with the square root of the speed
_SETTLING, _MEASURED = 1, 3  # strides


def joint_work(rotations: Array, torques: Array) -> Array:
    """Joules (n, 13) at each joint, from poses (n + 1, 14, 3, 3) and the torques (n, 14, 3) held between them."""
    local = local_rotations(rotations)[:, 1:]
    turns = Rotation.from_matrix((local[:-1].swapaxes(-1, -2) @ local[1:]).reshape(-1, 3, 3)).as_rotvec()
    work: Array = (turns.reshape(len(torques), -1, 3) * torques[:, 1:]).sum(axis=-1)
    return work


def run_walk(packed: bytes, number: int, point: int) -> dict[str, Any]:
    """A job for any executor: the row for one point of `GRID`."""
    subject, (crouch, speed, share) = unpacked(packed), GRID[point]
    scale = scale_for(subject.body.leg)
    stride, speed = share * _USUAL * speed**0.5 * scale, speed * scale**0.5
    row = {SUBJECT: subject.name, "walk": number, "crouch": crouch}
    row |= {"asked_stride": 1000 * stride, "asked_speed": 1000 * speed}
    try:
        return row | measure(subject, Pace(speed, stride / subject.gait.stride, math.radians(CROUCHES[crouch])))
    except SimulationError:
        return row | {"fell": 1}


def measure(subject: Subject, pace: Pace) -> dict[str, Any]:
    with walking(subject, pace) as walk:
        torques: list[Array] = []
        walk.until_strike(2 * (_SETTLING + _MEASURED), lambda: torques.append(walk.character.torques))
        if walk.character.failed:
            return {"fell": 1}
        take = walk.take()
    work = joint_work(
        from_quaternions(take.orientations.reshape(-1, 4)).reshape(-1, COUNT, 3, 3), np.array(torques[:-1])
    )
    spent = np.concatenate([[0], np.maximum(work, 0).sum(axis=1).cumsum()])
    marks = [round(strike.time / take.interval) for strike in walk.strikes[2 * _SETTLING :: 2]]
    strides = np.diff(centres_of_mass(subject.model.body, take, slice(None))[marks, 0])
    costs = np.diff(spent[marks]) / (subject.body.mass * GRAVITY * strides)
    return {
        STRIDE: 1000 * float(strides.mean()),
        SPEED: 1000 * float(strides.sum()) / ((marks[-1] - marks[0]) * take.interval),
        "cost": float(costs.mean()),
        "cost_error": float(costs.std(ddof=1)) / len(costs) ** 0.5,
        "strides": len(costs),
        "fell": 0,
    }
