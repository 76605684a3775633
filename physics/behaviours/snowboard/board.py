"""The board: its size, where it is on the snow, and how it moves with the legs.

Its frame has X towards the nose, Y to the left and Z up, with the origin at the middle of the base.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...body.body import Body
from ...body.segments import COUNT, FOOT, THIGH
from ...control.dynamics import JOINTS, Snapshot
from ...maths import Array
from ...maths.rotations import skew

_MASS_SHARE = 0.07  # of the rider's
# For the standard body, in metres.
_LENGTH = 1.55
_WIDTH = 0.25
_THICKNESS = 0.02
_STANCE = 0.5
_SIDECUT = 7.5
_RUNNING = 0.77  # of the length, between the corners that touch the snow
_TALLEST = 1.05  # m that a person's centre of mass is over the soles, at most
_HIP_ROOM = 0.22  # m that the stance is wider than the hips, at least
BENDING = 0.2  # rad of edge angle by which the board has bent into most of its arc
ANKLES = JOINTS.start + np.array(FOOT)


@dataclass(frozen=True)
class Board:
    mass: float  # kg
    length: float  # m
    width: float
    thickness: float
    stance: float  # between the ankles
    sidecut: float  # the radius of the arc that an edge is cut to
    goofy: bool  # whether the right foot is in front
    scale: float  # the factor for a run's lengths: the legs', or more for a body that is tall on them

    @classmethod
    def under(cls, body: Body, goofy: bool = False) -> "Board":
        size = body.size
        stance = max(_STANCE * size, 2 * body.offsets[THIGH[0], 1] + _HIP_ROOM * size)
        scale = max(size, body.centre_height / _TALLEST)
        middling = math.sqrt(size * scale)
        width = max(_WIDTH * scale, *(0.9 * (sole.tip - sole.heel) for sole in body.soles))
        length = max(_LENGTH * middling, 2.2 * stance, 0.65 * body.stature)
        return cls(_MASS_SHARE * body.mass, length, width, _THICKNESS * size, stance, _SIDECUT * scale, goofy, scale)

    @property
    def toes(self) -> float:
        """The sign of Y on the side that the rider faces."""
        return 1.0 if self.goofy else -1.0

    @cached_property
    def inertia(self) -> Array:
        """(3,) kg·m². The bindings put more of it about the long axis than a plank has."""
        along, across = self.length**2 / 12, self.width**2 / 12
        return self.mass * np.array([2 * across, along + across, along + across])

    @cached_property
    def corners(self) -> Array:
        """(4, 3): nose and tail of the left edge, then of the right."""
        x, y = _RUNNING * self.length / 2, self.width / 2
        return np.array([(x, y, 0), (-x, y, 0), (x, -y, 0), (-x, -y, 0)])


@dataclass(frozen=True)
class BoardState:
    """How the board lies on the snow at one instant, in the world's axes."""

    position: Array  # (3,)
    rotation: Array  # (3, 3)
    velocity: Array  # (3,)
    spin: Array  # (3,)
    frame: Array  # (3, 3) whose columns are the heading along the snow, its left, and its normal, less its bumps
    arms: Array  # (4, 3) from the origin to each corner
    speeds: Array  # (4, 3) the velocity of each
    normals: Array  # (4, 3) of the snow under each
    gaps: Array  # (4,) m above it
    roll: float  # the edge angle in radians, positive on the left edge


@dataclass(frozen=True)
class Linkage:
    """The board as part of the body. Each acceleration is a Jacobian times the body's, plus a drift in the last column.

    The board is taken to follow the line between the ankles, so that each leg carries its share of a force as on a
    beam, and neither ankle is bent sideways by it.
    """

    move: Array  # (3, SPEEDS + 1) of the origin
    turn: Array  # (3, SPEEDS + 1)
    corners: Array  # (4, 3, SPEEDS + 1)
    bindings: Array  # (6, SPEEDS + 1) of one foot against the other, which the board holds at zero
    mass_matrix: Array  # of rider and board together
    bias: Array


def link(board: Board, lie: BoardState, now: Snapshot, gravity: float) -> Linkage:
    moves = now.motions.take(ANKLES + COUNT, 0)
    turns = now.rotations.take(FOOT, 0) @ now.motions.take(FOOT, 0)
    left, right = now.positions.take(ANKLES, 0)
    apart, whirl, rolling = left - right, skew(lie.spin), (turns[0] + turns[1]) / 2
    inward, across = whirl @ whirl, skew(apart)
    parting = moves[0] - moves[1]
    parting[:, -1] -= inward @ apart
    turn = (apart[:, None] * (apart @ rolling) + across @ parting) / (apart @ apart)

    arms = np.concatenate([lie.arms, np.zeros((1, 3))]) + lie.position - (left + right) / 2
    points = (moves[0] + moves[1]) / 2 - skew(arms) @ turn
    points[..., -1] += arms @ inward
    move, inertia = points[4], (lie.rotation * board.inertia) @ lie.rotation.T
    force, torque = board.mass * move, inertia @ turn
    force[2, -1] += board.mass * gravity
    torque[:, -1] += whirl @ inertia @ lie.spin
    added = move[:, :-1].T @ force + turn[:, :-1].T @ torque
    bindings = np.concatenate([parting + across @ rolling, turns[0] - turns[1]])
    return Linkage(move, turn, points[:4], bindings, now.mass_matrix + added[:, :-1], now.bias + added[:, -1])
