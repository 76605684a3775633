"""How a rider stands on the board: the whole pose at a given depth of crouch, in the board's frame."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..body import Body
from ..control.legs import Legs
from ..joints import local_rotations, world_rotations
from ..rotations import about, apply, from_vectors
from ..segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM, Array
from ..world import State
from .board import Board

_BINDINGS = np.radians([18.0, -6.0])  # that the front foot and the back foot are turned towards the nose
_OPEN = np.radians([10.0, 4.0, 6.0])  # that pelvis, abdomen and chest each turn towards the nose
_TWIST = np.array([0.25, 0.3, 0.45])  # the share of a twist that each takes
_BOW = np.array([0.62, 0.24, 0.14])  # and of a bow
HIP_BOW = float(_BOW[0])
_BOW_PER_KNEE = 0.5  # rad that the trunk bows for each that the knees bend
_NECK = math.radians(58)  # the furthest that the head turns
_NOD = math.radians(30)
_KNEES_IN = 0.5  # of the way from the foot's direction to the pelvis's, that a knee points
_ARMS_OUT = np.radians([42.0, 34.0])  # front arm, back arm
_ARMS_AHEAD = np.radians([16.0, 28.0])
_ELBOWS = np.radians([32.0, 48.0])
_ARM_LIFT = 0.5  # rad further out for each rad of lean
_ARM_SWING = 0.55  # rad forward or back for each rad of lean
_EDGING = 0.3  # rad that the board is tilted against the legs
_TRUNK = [PELVIS, ABDOMEN, CHEST]
KNEES = np.radians([25.0, 45.0, 65.0, 90.0])  # the crouches that are solved; others are interpolated


@dataclass(frozen=True)
class Carriage:
    """How the body is held, in radians."""

    knees: float
    bow: float = 0.0  # of the trunk towards the toes, beyond what the knees call for
    twist: float = 0.0  # of the chest against the board, to the left
    lean: float = 0.0  # towards the toes, which the arms answer
    look: float = 0.0  # from the nose, to the left


class Stance:
    def __init__(self, body: Body, board: Board) -> None:
        self._body, self._board, self._legs = body, board, Legs(body)
        self.nose = -board.toes  # the sign of the turn about Z from the way the rider faces to the nose
        self.facing = about(2, board.toes * math.pi / 2)
        self.opening = self.nose * float(_OPEN.sum())  # of the chest, from there
        self._order = [1, 0] if board.goofy else [0, 1]  # for each side, 0 if it is in front
        self._yaws = board.toes * math.pi / 2 + self.nose * _BINDINGS[self._order]
        self.feet = about(2, self._yaws)
        middles = np.array([((sole.heel + sole.tip) / 2, sole.middle, -sole.depth) for sole in body.soles])
        places = [(board.stance * (0.5 - order), 0, board.thickness) for order in self._order]
        self.ankles = places - apply(self.feet, middles)
        self.roots, self.poses = (
            np.array(part) for part in zip(*(self.solve(Carriage(k)) for k in KNEES), strict=True)
        )
        self._heights = [self.centre(root, pose)[2] for root, pose in zip(self.roots, self.poses, strict=True)]
        local = local_rotations(self.poses)
        self._turns = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(-1, COUNT, 3)

    def centre(self, root: Array, pose: Array) -> Array:
        """The centre of mass of rider and board, for rotations (14, 3, 3) in the board's frame."""
        body = self._body
        return body.masses @ (body.joints(root, pose) + apply(pose, body.centres)) / (body.mass + self._board.mass)

    def height(self, knees: float) -> float:
        """Of the centre of mass over the board."""
        return float(np.interp(knees, KNEES, self._heights))

    def knees(self, height: float) -> float:
        return float(np.interp(height, self._heights[::-1], KNEES[::-1]))

    def joints(self, carriage: Carriage) -> Array:
        """Joint rotations (14, 3, 3), the pelvis's being in the board's frame."""
        place = float(np.interp(carriage.knees, KNEES, range(len(KNEES))))
        index = min(int(place), len(KNEES) - 2)
        return self._upper(
            self._turns[index] + (place - index) * (self._turns[index + 1] - self._turns[index]), carriage
        )

    def _upper(self, turns: Array, carriage: Carriage) -> Array:
        """Joint rotations with the legs' from rotation vectors (14, 3), and all above them from `carriage`."""
        bows = (_BOW_PER_KNEE * carriage.knees + carriage.bow) * _BOW
        yaws = self.nose * _OPEN + carriage.twist * _TWIST
        turns[_TRUNK] = np.array([np.zeros(3), bows, yaws]).T
        turns[PELVIS, 2] = 0
        lean = carriage.lean
        for side, order in enumerate(self._order):
            out = _ARMS_OUT[order] + _ARM_LIFT * abs(lean)
            # The arms reach away from the turn: back when leaning over the toes, and forward over the heels.
            turns[UPPER_ARM[side]] = (OUTWARD[side] * out, _ARM_SWING * lean - _ARMS_AHEAD[order], 0)
            turns[FOREARM[side]] = (0, -_ELBOWS[order], 0)
        local = from_vectors(turns)
        local[PELVIS] = about(2, self._board.toes * math.pi / 2 + yaws[0]) @ local[PELVIS]
        # The head turns to where the rider looks, and keeps the eyes nearer to level than the trunk is.
        turn = carriage.look + self.nose * math.pi / 2 - yaws.sum()
        nod = max(min(0.6 * (bows.sum() + lean), _NOD), -_NOD)
        local[HEAD] = about(1, -nod) @ about(2, max(min(turn, _NECK), -_NECK))
        return local

    def solve(self, carriage: Carriage) -> tuple[Array, Array]:
        """The pelvis's origin and every rotation, with the feet in their bindings and the weight over the middle."""
        pose = world_rotations(self._upper(np.zeros((COUNT, 3)), carriage))
        pose[list(FOOT)] = self.feet
        hips = self._body.offsets[list(THIGH)] @ pose[PELVIS].T
        axes = _KNEES_IN * pose[PELVIS, :, 1] + (1 - _KNEES_IN) * self.feet[:, :, 1]
        reach, none = self._legs.length(np.full(2, carriage.knees)), np.zeros((1, 2))
        root = np.array([0, 0, self.ankles[:, 2].mean() + reach.mean()])
        for _ in range(12):
            root[2] += (reach - np.linalg.norm(root + hips - self.ankles, axis=1)).mean()
            thighs, knees, _ = self._legs.solve((root + hips)[None], self.ankles[None], axes[None], none, none, none)
            pose[list(THIGH)], pose[list(SHIN)] = thighs[0], thighs[0] @ about(1, knees[0])
            solved = root.copy()
            root[:2] -= self.centre(root, pose)[:2]
        return solved, pose

    def reach(self) -> Array:
        """Poses (n, 14, 3, 3) that the joints must be free to take: each crouch, on either edge and either foot."""
        tilts = from_vectors(_EDGING * np.array([(x, y, 0) for x in (-1, 1) for y in (-1, 1)]))
        poses = np.stack([self.poses] * len(tilts))
        poses[:, :, list(FOOT)] = tilts[:, None, None] @ self.feet
        return poses.reshape(-1, COUNT, 3, 3)

    def start(self, root: Array, pose: Array, position: Array, frame: Array) -> tuple[State, State]:
        """Rider and board at rest, with the board at `position` and turned by `frame`."""
        centre = position + frame @ (root + pose[PELVIS] @ self._body.centres[PELVIS])
        rider = State(centre, np.zeros(3), Rotation.from_matrix(frame @ pose).as_quat(), np.zeros((COUNT, 3)))
        return rider, State(position, np.zeros(3), Rotation.from_matrix(frame[None]).as_quat(), np.zeros((1, 3)))
