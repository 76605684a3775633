"""Measures the pendulum that a body amounts to, from the poses that it rides in."""

import math

import numpy as np

from ...body.body import Body
from ...body.segments import FOOT, SHIN
from ...maths import Array
from ...maths.rotations import about, apply, vee
from .board import Board
from .pendulum import PendulumModel
from .stance import Carriage, RidingStance

_FULL_LEAN = 0.92  # rad
_LEANS = np.linspace(-_FULL_LEAN, _FULL_LEAN, 13)
_LEAST_LEAN = 2  # steps of those
_CLEARANCE = 0.09  # m over the snow, for the standard body
_LEAST_VAULT = 0.55  # leaves the legs length to spare in a turn, for where the snow falls away
_SHIFT = 0.17  # m, for the standard leg
_EDGED = 0.7  # of the lean, the least edge angle that goes with it
_NUDGE = 0.02


def measure_pendulum(body: Body, board: Board, stance: RidingStance, bow: float) -> PendulumModel:
    """`bow` is how much further forward the trunk is held."""
    scale, lowered = board.scale, stance.lowering(bow)
    height = stance.crouched - lowered
    # The legs can keep the body level only as far as they have length to spare.
    level = (stance.tallest - lowered + board.width / 2 * math.sin(_FULL_LEAN) / 2) * math.cos(_FULL_LEAN) / height
    vault = max(2 * (1 - level) / _FULL_LEAN**2, _LEAST_VAULT)
    masses = np.append(body.masses, board.mass) / (body.mass + board.mass)
    inertias = np.vstack([body.inertias, board.inertia]) / (body.mass + board.mass)

    def posed(lean: float = 0.0, twist: float = 0.0, shift: float = 0.0) -> tuple[Array, Array]:
        """The centres (15, 3) and rotations of the segments and the board."""
        knees = stance.knees_at(lean, height * (1 - vault / 2 * lean**2) / math.cos(lean) + lowered)
        root, pose = stance.solve(Carriage(knees, bow, twist=twist, lean=lean * board.toes, shift=shift))
        centres = np.vstack([body.joints(root, pose) + apply(pose, body.centres), np.zeros(3)])
        lifted = np.array([0, 0, board.width / 2 * math.sin(abs(lean) * _EDGED)])
        frame = about(0, -lean)
        return centres @ frame.T + lifted, frame @ np.concatenate([pose, np.eye(3)[None]])

    def momentum(first: tuple[Array, Array], second: tuple[Array, Array]) -> Array:
        """m² about the centre of mass, for each unit of the nudge between two poses."""
        arms, rotations = first[0] - masses @ first[0], first[1]
        own = apply(rotations, inertias * vee(rotations.swapaxes(1, 2) @ second[1]))
        total: Array = (masses @ np.cross(arms, second[0] - first[0]) + own.sum(axis=0)) / _NUDGE
        return total / scale**2

    def clear(centres: Array, rotations: Array) -> bool:
        ends = centres[:-1, None] + apply(rotations[:-1, None], body.capsules - body.centres[:, None])
        over = np.delete(ends[..., 2] - body.radii[:, None], FOOT + SHIN, axis=0)
        return bool(over.min() > _CLEARANCE * scale)

    poses, turn = [posed(lean) for lean in _LEANS], about(2, _NUDGE)
    middle = len(_LEANS) // 2
    blocked = [index for index, pose in enumerate(poses) if abs(index - middle) > _LEAST_LEAN and not clear(*pose)]
    first = max((index + 1 for index in blocked if index < middle), default=0)
    last = min((index for index in blocked if index > middle), default=len(_LEANS))
    upright, leans, poses, step = poses[middle], _LEANS[first:last], poses[first:last], _LEANS[1] - _LEANS[0]
    rolling = [-momentum(*pair)[0] * _NUDGE / step for pair in zip(poses, poses[1:], strict=False)]
    turning = np.array([momentum(pose, (pose[0] @ turn.T, turn @ pose[1])) for pose in poses])
    fits = [np.polyfit(leans[1:] - step / 2, rolling, 3), *np.polyfit(leans, turning[:, [2, 1]], 3).T]
    return PendulumModel(
        height=height / scale,
        vault=vault,
        inertias=np.column_stack(fits),
        twisting=momentum(upright, posed(twist=_NUDGE))[2],
        trailing=momentum(upright, posed(shift=_NUDGE))[1] * scale**2 / height,
        edge=board.width / 2 / scale,
        reach=board.corners.item(0, 0) / scale,
        sidecut=board.sidecut / scale,
        leans=(float(leans[0]), float(leans[-1])),
        shift=_SHIFT * math.sqrt(body.size / scale),
    )
