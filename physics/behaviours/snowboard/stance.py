"""How a rider stands on the board: the whole pose at a given depth of crouch, in the board's frame."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ...body.body import Body
from ...body.joints import local_rotations, world_rotations
from ...body.leg_ik import LegIK
from ...body.segments import CHEST, COUNT, FOOT, FOREARM, HEAD, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...maths import Array
from ...maths.rotations import about, apply, from_vectors
from ...world.state import State
from .board import Board

# The legs.
_BINDINGS = np.radians([18.0, -6.0])  # that the front foot and the back foot are turned towards the nose
_OFFSET = 0.11  # m that an ankle is from the board's middle line, at most
_KNEES_IN = 0.5  # of the way from the foot's direction to the pelvis's, that a knee points
_KNEES = np.radians([25.0, 45.0, 65.0, 90.0, 115.0])  # the crouches that are solved; others are interpolated
_STANDING, _CROUCHED, _REACHING = np.radians([48.0, 80.0, 42.0]).tolist()  # at rest, between turns, and in one
_STIFFEST = 0.9  # the share of those that the shortest legs bend by
# Pelvis, abdomen and chest.
_OPEN = np.radians([10.0, 4.0, 6.0])  # that each turns towards the nose
_TWIST = np.array([0.25, 0.3, 0.45])  # the share of a twist that each takes
_BOW = np.array([0.62, 0.24, 0.14])  # and of a bow
HIP_BOW = float(_BOW[0])
_SWAY = np.array([0.0, 1.2, 0.9])  # rad sideways, for a shift as long as the body is tall
_PEERING = np.array([0.0, 0.13, 0.17])  # rad that each turns, at most, when the neck can turn no further
_BOW_PER_KNEE = 0.5  # rad that the trunk bows for each that the knees bend
_UPRIGHT = 0.3  # rad that it comes back up for each rad of lean
# The head.
_NECK = math.radians(66)  # the furthest that it turns
_NOD = math.radians(30)
_LEVELLING = 0.7  # of the trunk's tilt, that the neck undoes
# The arms. A pair is for the front one and the back one.
_ARMS_OUT = np.radians([48.0, 44.0])
_ARMS_AHEAD = np.radians([16.0, 28.0])
_ELBOWS = np.radians([48.0, 58.0])
_ARMS_HIGH = 1.2  # rad further out on the shortest legs, to keep the hands off the snow
_ARMS_LEVEL = math.radians(75)  # but no further than this
_FOLDS = (0.0, 0.4, 0.8, 1.2)  # rad more that the elbows of long arms bend: the first that leaves the hands room
_RAISING = 0.6  # rad that those arms come forward, for each of them
_HAND_ROOM, _CLEAR_LEAN = 0.1, 0.55  # m over the snow, at this lean in rad
_ARM_LIFT = 0.7  # rad further out for each rad² of lean
_ARM_SWING = 0.25  # rad forward or back for each rad of lean
_ARM_SWEEP = 0.4  # rad round the chest, likewise
# Pairs again, for each rad of lean towards the toes, or of the `lead`.
_ELBOWS_LEAN = (0.35, -0.3)  # over the heels the front arm points into the turn, and over the toes the back one trails
_ELBOWS_LEAD = (-0.9, 0.9)
_ARMS_LEAD = (0.7, -0.5)  # rad further out
_SWEEP_LEAD = 0.9  # rad round the chest
_ELBOWS_OPEN = 0.55  # rad for each rad² of lean, as the arms reach out for balance
_ELBOWS_SINK, _ARMS_SINK = 0.5, -0.35  # rad for each body weight more that the legs bear
_STRAIGHTEST = 0.12  # rad, of an elbow
_HANGING = 0.8  # of a bow, that they undo
# The ends of the joints' work, in rad.
_LEANS, _TWISTS = (-0.8, 0.8), (-0.6, 0.6)
MOST_LEAD = 0.35
_EDGING = 0.3  # that the board is tilted against the legs


@dataclass(frozen=True)
class Carriage:
    """How the body is held, in radians."""

    knees: float
    bow: float = 0.0  # of the trunk towards the toes, beyond what the knees call for
    twist: float = 0.0  # of the chest against the board, to the left
    lean: float = 0.0  # towards the toes, which the arms answer
    look: float = 0.0  # from the nose, to the left
    shift: float = 0.0  # m that the weight is ahead of the board's middle
    lead: float = 0.0  # by which the lean is about to grow: the arms go first
    sink: float = 0.0  # body weights more than usual on the legs, which the arms give way to
    fling: float = 0.0  # the share of the twist by which the arms swing on round the chest
    effort: float = 1.0  # the share of their usual height at which the arms are held


class RidingStance:
    def __init__(self, body: Body, board: Board) -> None:
        self._body, self._board, self._legs = body, board, LegIK(body)
        self.supple = (body.size / board.scale) ** 2  # 1 for a person, and less for a trunk that is large for its legs
        self.agility = (1 + self.supple) / 2
        self._depth = _STIFFEST + (1 - _STIFFEST) * self.supple
        self._knees, self.resting = _KNEES * self._depth, _STANDING * self._depth
        self.nose = -board.toes  # the sign of the turn about Z from the way the rider faces to the nose
        self._open = self.nose * _OPEN * (self.supple, 1, 1)
        self.twists = _TWIST * (self.supple, 1, 1)
        # What short legs cannot do to shift the weight, the spine does by bending sideways.
        self._sway = -self.nose * _SWAY * (1 - self.supple) / body.centre_height
        self._opening = float(self._open.sum())
        self._order = [1, 0] if board.goofy else [0, 1]  # for each side, 0 if it is in front
        self._yaws = board.toes * math.pi / 2 + self.nose * self.supple * _BINDINGS[self._order]
        self.feet = about(2, self._yaws)
        middles = np.array([((sole.heel + sole.tip) / 2, sole.middle, -sole.depth) for sole in body.soles])
        places = [(board.stance * (0.5 - order), 0, board.thickness) for order in self._order]
        middles[:, 0] = np.clip(middles[:, 0], -_OFFSET * body.size, _OFFSET * body.size)
        self.ankles = places - apply(self.feet, middles)
        for self.fold in _FOLDS:
            if all(self._hands_clear(lean) for lean in (-_CLEAR_LEAN, _CLEAR_LEAN)):
                break
        self.roots, self.poses = (
            np.array(part) for part in zip(*(self.solve(Carriage(k)) for k in self._knees), strict=True)
        )
        self._heights = [self.centre(root, pose)[2] for root, pose in zip(self.roots, self.poses, strict=True)]
        local = local_rotations(self.poses)
        self._turns = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(-1, COUNT, 3)
        self._lowering = (self.height(self.resting) - self.centre(*self.solve(Carriage(self.resting, 1.0)))[2]) / 2
        self.erect = Carriage(self.resting, -(self.supple**2) * _BOW_PER_KNEE * self.resting)
        self.boots = local[2, list(FOOT)]
        self.crouched = self.height(_CROUCHED * self._depth)
        self.rise = self.height(self.resting) - self.crouched
        self.tallest = self.height(_REACHING * self._depth / self.agility)
        self.lowest = self._heights[-2]

    def _hands_clear(self, lean: float) -> bool:
        body, arms = self._body, list(FOREARM)
        root, pose = self.solve(Carriage(_CROUCHED * self._depth, lean=lean * self._board.toes))
        ends = body.joints(root, pose)[arms, None] + apply(pose[arms, None], body.capsules[arms])
        return bool((ends @ about(0, -lean)[2] - body.radii[arms, None]).min() > _HAND_ROOM * self._board.scale)

    def centre(self, root: Array, pose: Array) -> Array:
        """The centre of mass of rider and board, for rotations (14, 3, 3) in the board's frame."""
        body = self._body
        return body.masses @ (body.joints(root, pose) + apply(pose, body.centres)) / (body.mass + self._board.mass)

    def height(self, knees: float) -> float:
        """Of the centre of mass over the board."""
        return float(np.interp(knees, self._knees, self._heights))

    def knees_at(self, lean: float, reach: float) -> float:
        """The crouch that puts the centre of mass this far from the snow under the board's middle, at a lean."""
        lifted = self._board.width / 4 * abs(math.sin(2 * lean))
        return float(np.interp(reach - lifted, self._heights[::-1], self._knees[::-1]))

    def lowering(self, bow: float) -> float:
        """m by which a bow brings the centre of mass down."""
        return self._lowering * bow * (1 + bow) if bow > 0 else 0.0

    def joints(self, carriage: Carriage) -> Array:
        """Joint rotations (14, 3, 3), the pelvis's being in the board's frame."""
        place = float(np.interp(carriage.knees, self._knees, range(len(_KNEES))))
        index = min(int(place), len(_KNEES) - 2)
        return self._upper(
            self._turns[index] + (place - index) * (self._turns[index + 1] - self._turns[index]), carriage
        )

    def angular_accelerations(self, twist: float, shift: float) -> Array:
        """The joints' accelerations (14, 3) that go with those of a twist and a shift."""
        angular_accelerations = np.zeros((COUNT, 3))
        angular_accelerations[: CHEST + 1, 0], angular_accelerations[: CHEST + 1, 2] = (
            shift * self._sway,
            twist * self.twists,
        )
        return angular_accelerations

    def _upper(self, turns: Array, carriage: Carriage) -> Array:
        """Joint rotations with the legs' from rotation vectors (14, 3), and all above them from `carriage`."""
        supple, lean, twist, lead = self.supple, carriage.lean, carriage.twist, carriage.lead
        bow = supple**2 * (_BOW_PER_KNEE * carriage.knees - _UPRIGHT * lean) + carriage.bow
        # The head turns to where the rider looks, and keeps the eyes nearer to level than the trunk is.
        turn = supple * (carriage.look - twist) + self.nose * math.pi / 2 - self._opening
        neck = turn / (1 + (turn / _NECK) ** 4) ** 0.25
        peering = supple * math.tanh((turn - neck) / _PEERING.sum() / 2) * _PEERING
        trunk = np.array([self._sway * carriage.shift, bow * _BOW, self._open + twist * self.twists + peering]).T
        nod = supple * _NOD * math.tanh(_LEVELLING * (bow + lean) / _NOD)
        yaws = [self._board.toes * math.pi / 2 + trunk.item(PELVIS, 2), neck]
        turns[: CHEST + 1], turns[PELVIS, 2], turns[HEAD] = trunk, 0, (0, -nod, 0)
        for side, order in enumerate(self._order):
            out = min(_ARMS_OUT[order] + _ARMS_HIGH * (1 - supple), _ARMS_LEVEL) + supple * _ARM_LIFT * lean**2
            out += supple * (_ARMS_LEAD[order] * lead + _ARMS_SINK * carriage.sink)
            bend = _ELBOWS[order] + (_ELBOWS_LEAN[order] - _ELBOWS_OPEN * lean) * lean + _ELBOWS_LEAD[order] * lead
            bend = max((bend + _ELBOWS_SINK * carriage.sink) * carriage.effort, _STRAIGHTEST)
            ahead = supple * _ARM_SWING * lean - supple**2 * _ARMS_AHEAD[order] - _HANGING * max(carriage.bow, 0)
            turns[UPPER_ARM[side]] = (
                OUTWARD[side] * out * carriage.effort,
                ahead * carriage.effort - _RAISING * self.fold,
                0,
            )
            turns[FOREARM[side]] = (0, -self.agility * bend - self.fold, 0)
            # The arms reach away from the turn: back when leaning over the toes, and forward over the heels.
            reach = OUTWARD[side] * _ARM_SWEEP * (2 - supple) * lean - (1 - supple - supple * carriage.fling) * twist
            yaws.append(reach + supple * self._board.toes * _SWEEP_LEAD * lead)
        rotations = from_vectors(np.concatenate([turns, [(0, 0, yaw) for yaw in yaws]]))
        local, (pelvis, head, *arms) = rotations[:COUNT], rotations[COUNT:]
        local[PELVIS], local[HEAD] = pelvis.dot(local[PELVIS]), local[HEAD].dot(head)
        for segment, yawed in zip(UPPER_ARM, arms, strict=True):
            local[segment] = yawed.dot(local[segment])
        return local

    def solve(self, carriage: Carriage) -> tuple[Array, Array]:
        """The pelvis's origin and every rotation, with the feet in their bindings and the weight where it should be."""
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
            root[:2] -= self.centre(root, pose)[:2] - (carriage.shift, 0)
        return solved, pose

    def reach(self) -> Array:
        """Poses (n, 14, 3, 3) that the joints must be free to take: each crouch, on either edge and either foot, and
        the ends of a turn."""
        tilts = from_vectors(_EDGING * np.array([(x, y, 0) for x in (-1, 1) for y in (-1, 1)]))
        poses = np.stack([self.poses] * len(tilts))
        poses[:, :, list(FOOT)] = tilts[:, None, None] @ self.feet
        turning = [
            self.joints(Carriage(self._knees[2], twist=twist, lean=lean, lead=lead))
            for lean, twist, lead in itertools.product(_LEANS, _TWISTS, (-MOST_LEAD, MOST_LEAD))
        ]
        return np.concatenate([poses.reshape(-1, COUNT, 3, 3), world_rotations(np.array(turning))])

    def start(self, root: Array, pose: Array, position: Array, frame: Array) -> tuple[State, State]:
        """Rider and board at rest, with the board at `position` and turned by `frame`."""
        centre = position + frame @ (root + pose[PELVIS] @ self._body.centres[PELVIS])
        rider = State(centre, np.zeros(3), Rotation.from_matrix(frame @ pose).as_quat(), np.zeros((COUNT, 3)))
        return rider, State(position, np.zeros(3), Rotation.from_matrix(frame[None]).as_quat(), np.zeros((1, 3)))
