"""Where a jump starts and ends: on both feet, with the weight over the middle of the soles."""

import cmath

import numpy as np
from scipy.spatial.transform import Rotation

from ...body.foot import YAW, heading_on, hold_frames
from ...body.segments import COUNT, FOOT, OUTWARD, PELVIS, SHIN, THIGH
from ...control.dynamics import CENTRE, Snapshot
from ...control.footholds import Footholds
from ...maths import Array, stable
from ...maths.rotations import about, apply, from_vectors
from ...motion.clips import Placement
from ...world.ground import Ground
from ...world.state import State
from .graph import pose_of
from .plan import Stand
from .pose_solver import Poses, PoseSolver, Soles

_TOE_OUT = np.radians(6)
_GAP = 0.04  # m from the middle to the inner edge of each sole, at least
_KNEES = np.radians([11, 60])  # the straightest and the most bent that a stand may be
_ROUNDS = 6
_STEEPEST = np.radians(25)
_UNEVEN, _STAGGER = 0.03, 0.12  # m: the gap under a corner of a sole, and between the levels of the two feet


def holds_at(figure: PoseSolver, footholds: Footholds, placement: Placement) -> Array:
    """Both feet (2, 6), under the hips."""
    body, (x, y, z), holds = figure.body, placement.position, []
    for side, outward in enumerate(OUTWARD):
        width = max(1.15 * abs(body.offsets[THIGH[side], 1]), body.soles[side].half_width + _GAP * body.size)
        place = complex(x, y) + 1j * cmath.rect(outward * width, placement.heading)
        holds.append(footholds.at(side, place, placement.heading + outward * _TOE_OUT, z))
    return np.array(holds)


def holds_after(footholds: Footholds, start: Stand, place: Array, turn: float) -> Array:
    """The same stance (2, 6), turned, with its middle at a place (3,)."""
    feet = start.holds[:, 0] + 1j * start.holds[:, 1]
    feet = complex(*place[:2]) + stable.product(feet - feet.mean(), cmath.rect(1, turn))
    return np.array([footholds.at(side, feet[side], start.holds[side, YAW] + turn, place[2]) for side in (0, 1)])


def _posed(figure: PoseSolver, stand: Stand) -> Poses:
    frames, local = hold_frames(stand.holds), from_vectors(stand.pose)
    local[PELVIS] = about(2, stand.heading) @ local[PELVIS]
    balls = stand.holds[:, :3] + apply(frames, figure.balls * (1, 1, 0))
    return figure.solve(stand.centre[None], local[None], Soles(balls[None], frames[None], np.zeros((1, 2))))


def stand_on(figure: PoseSolver, holds: Array, heading: float, pose: Array) -> Stand:
    """The pose, with its legs fitted to the holds."""
    middles = np.array([((sole.heel + sole.ball) / 2, sole.middle, 0) for sole in figure.body.soles])
    centre = (holds[:, :3] + apply(hold_frames(holds), middles)).mean(axis=0) + (0, 0, figure.body.centre_height)
    lengths = figure.legs.length(np.full(2, np.clip(pose[list(SHIN), 1].min(), *_KNEES)))
    for _ in range(_ROUNDS):
        poses = _posed(figure, Stand(holds, heading, pose, centre))
        centre[2] += 0.9 * (lengths - np.linalg.norm(poses.joints[0, THIGH, :] - poses.ankles[0], axis=1)).min()
    return Stand(holds, heading, pose, centre)


def stand_now(now: Snapshot, holds: Array) -> Stand:
    """The stand that the body is in."""
    heading = heading_on(holds)
    return Stand(holds, heading, pose_of(now.rotations, heading), now.positions[CENTRE].copy())


def state_of(figure: PoseSolver, stand: Stand) -> State:
    """The body at rest in a stand."""
    poses = _posed(figure, stand)
    lowered = (poses.ankles[0] - poses.joints[0, FOOT, :]).mean(axis=0)
    orientations = Rotation.from_matrix(poses.rotations[0]).as_quat()
    return State(poses.centres[0, PELVIS] + lowered, np.zeros(3), orientations, np.zeros((COUNT, 3)))


def firm(figure: PoseSolver, ground: Ground, holds: Array) -> bool:
    """Whether there is ground under all of both soles, and it is level enough to land on."""
    soles = np.array([sole.corners * (1, 1, 0) for sole in figure.body.soles])
    corners = holds[:, None, :3] + apply(hold_frames(holds)[:, None], soles)
    gaps = corners[..., 2] - ground.heights(corners[..., :2], float(holds[:, 2].max()))
    size, level = figure.body.size, (np.abs(holds[:, YAW + 1 :]) < _STEEPEST).all()
    return bool(level and (np.abs(gaps) < _UNEVEN * size).all() and np.ptp(holds[:, 2]) < _STAGGER * size)
