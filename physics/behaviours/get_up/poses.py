"""The poses of getting up, in degrees, for a body that leads with its left side.

Those of the rolls were drawn roughly and then refined by an evolution strategy, on several bodies at once.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from ...body.segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, MIRROR, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...maths import Array

Arm = tuple[float, float, float, float]  # forwards, outwards, turned out, and the elbow's bend
Leg = tuple[float, float, float, float, float]  # the same, with the knee's, and then the toes raised
Bend = tuple[float, float, float]  # to the right, forwards, and turned to the left


def _pose(lean: Bend, spine: Bend, head: Bend, left: Arm, right: Arm, *legs: Leg) -> Array:
    arms = left, right
    pose = np.zeros((COUNT, 3))
    pose[PELVIS], pose[[ABDOMEN, CHEST]], pose[HEAD] = lean, np.array(spine) / 2, head
    for side, outward in enumerate(OUTWARD):
        for joint, (ahead, out, turned, *_) in ((UPPER_ARM[side], arms[side]), (THIGH[side], legs[side])):
            angles = (-ahead, outward * out, outward * turned)
            pose[joint] = Rotation.from_euler("YXZ", angles, degrees=True).as_rotvec(degrees=True)
        pose[[FOREARM[side], SHIN[side], FOOT[side]], 1] = -arms[side][3], legs[side][3], -legs[side][4]
    return np.radians(pose)


def for_side(pose: Array, side: int) -> Array:
    return pose[list(MIRROR)] * (-1, 1, -1) if side else pose


_NONE = (0, 0, 0)
_UNDER, _WIDE, _HIGH, _LOOSE = (-28, 38, 0, 122), (-15, 60, 50, 72), (-45, 28, 12, 145), (2, 9, 0, 14)
_FLAT = (11, 7, -4, 38, 22)

# fmt: off
# From the back, the left foot pushes and the left arm reaches across, so that the body rolls over its right side.
ROLL = (
    _pose(_NONE, (2, 3, -3), (11, 15, -13), (57, 25, -5, 33), (20, 16, 6, 25),
          (45, 41, -23, 83, -20), (0, 13, 6, 9, 14)),
    _pose(_NONE, (10, -25, 2), (44, 15, -28), (68, -15, 8, 35), (-17, -4, 2, 84),
          (-8, 20, -35, 116, -21), (46, -1, 17, 49, 7)),
    _pose(_NONE, (5, -17, -39), (-28, -24, -1), (-16, 50, 22, 100), (-12, 12, -19, 139),
          (7, -41, 20, -4, 17), (-8, -6, -9, -30, 14)),
)
STOUT_ROLL = (
    _pose(_NONE, (11, -18, 16), (16, 6, -15), (46, 24, -2, 7), (21, 37, -6, 13),
          (51, 57, -20, 74, -5), (-4, 7, 11, 21, 13)),
    _pose(_NONE, (-1, -32, -15), (41, -3, -31), (73, 4, 14, 28), (-10, 2, -17, 75),
          (-32, 27, -44, 141, -37), (58, -18, -2, 56, -5)),
    _pose(_NONE, (16, -27, -50), (-18, -22, 14), (-17, 64, 31, 101), (-6, 26, -27, 152),
          (-11, -54, 29, -14, 14), (-1, -21, -1, -47, 8)),
)
# From the front onto the back, over the same side.
ROLL_BACK = (
    _pose(_NONE, (24, -13, 37), (-2, -2, 24), (-12, 45, 4, 120), (-19, -2, -7, 9),
          (6, 22, 3, 45, 6), (1, 16, -9, 25, 10)),
    _pose(_NONE, (-1, -2, 21), (-3, -1, 35), (53, 4, 4, 14), (17, 2, -30, 14),
          (-24, -4, 16, 72, -4), (16, -6, -24, 16, -1)),
    _pose(_NONE, (17, 7, 5), (9, 39, 11), (-9, 48, 41, 34), (23, -4, -6, 34),
          (1, 37, 50, 31, 15), (16, -12, 5, 9, 9)),
)
# fmt: on
ROLL_TIMES = (0.45, 0.5, 0.5, 0.4)  # s to each, and then to lying flat

_SPREAD = _pose(_NONE, (0, -14, 0), (0, -25, 0), _WIDE, _WIDE, _FLAT, _FLAT)
_ELBOWS_UP = _pose(_NONE, (0, -30, 0), (0, -22, 0), _HIGH, _HIGH, _FLAT, _FLAT)
_PRONE = _pose((0, 90, 0), (0, -12, 0), (0, -25, 0), _UNDER, _UNDER, _FLAT, _FLAT)
ROLLED = _pose(
    _NONE, (0, -12, 0), (0, -25, 0), _UNDER, _UNDER, (-5, 22, -15, 75, 0), (5, 18, -10, 10, -10)
)  # with the legs uncrossed
SUPINE = _pose((0, -90, 0), (0, 5, 0), (0, 10, 0), (0, 25, 0, 20), (0, 25, 0, 20), *[(12, 5, 0, 20, 0)] * 2)
_LEG_OVER = _pose(_NONE, (0, -12, 0), (0, -25, 0), _UNDER, _UNDER, (-25, 35, -25, 110, -30), (10, 15, 0, 0, -40))

# Each pose with the seconds that it takes. All end with the hands under the shoulders.
GATHERING = [(0.4, _SPREAD), (0.35, _ELBOWS_UP), (0.25, _PRONE)]
SETTLING = [(0.2, _PRONE)]
UNCROSSING = [(0.35, _LEG_OVER), (0.35, _PRONE)]


def _kneeling(lean: float, spine: float, head: float, thigh: float, left: Arm, right: Arm | None = None) -> Array:
    """`thigh` is its angle ahead of straight down."""
    leg = (lean + thigh, 5, 0, 104 + thigh, 32)
    return _pose((0, lean, 0), (0, spine, 0), (0, head, 0), left, right or left, leg, leg)


PROPPED = _kneeling(78, -18, -20, -52, (35, 14, 0, 35))
ALL_FOURS = _kneeling(70, 14, -25, 24, (115, 10, 0, 15))
HAND_UP = _kneeling(66, 16, -25, 31, (118, 10, 0, 10), (55, 20, 0, 85))
HAND_BACK = _kneeling(62, 20, -25, 36, (120, 10, 0, 10), (75, 12, 0, 20))
HAUNCHES = _kneeling(55, 26, -22, 42, (40, 16, -20, 90), (85, 12, 0, 10))
SITTING = _kneeling(55, 22, -25, 45, (70, 16, 0, 10))
WALKING_BACK = (
    _kneeling(68, 20, -30, 28, (80, 14, 0, 15), (115, 10, 0, 10)),
    _kneeling(60, 20, -30, 40, (90, 14, 0, 10), (62, 16, 0, 15)),
    _kneeling(56, 22, -25, 44, (62, 16, 0, 15), (70, 16, 0, 10)),
)
KNEELING = _kneeling(12, 8, 0, 12, (14, 14, 0, 35))

# fmt: off
SHIFTED = _pose((3, 8, 0), (0, 8, 0), (0, 5, 0), (14, 18, 0, 35), (14, 22, 0, 35),
                (16, 12, 0, 112, 32), (16, -5, 0, 112, 32))
PASSING = _pose((14, 8, 0), (-8, 8, 0), (-4, 8, 0), (14, 35, 0, 45), (20, 28, 0, 40),
                (75, 28, -15, 135, 35), (10, 5, 0, 106, 32))
HALF_KNEELING = _pose((0, 10, 0), (0, 10, 0), _NONE, (22, 22, -30, 55), (12, 16, 0, 35),
                      (92, 6, 6, 100, 18), (10, -2, 0, 104, 32))
LEANING = _pose((0, 28, 0), (0, 20, 0), (0, -22, 0), (25, 26, -35, 85), (45, 14, 0, 40),
                (105, 4, 6, 114, 36), (10, -2, 0, 88, 32))
LUNGE = _pose((0, 14, 0), (0, 10, 0), (0, -10, 0), (0, 16, -10, 30), (22, 12, 0, 30),
              (42, 0, 6, 42, 14), (-4, 0, 0, 40, 22))
# fmt: on
STANDING = _pose((0, 2, 0), _NONE, _NONE, _LOOSE, _LOOSE, *[(9, 2, 6, 14, 7)] * 2)


def _crouching(lean: float, spine: float, arm: Arm, thigh: float, knee: float, ankle: float) -> Array:
    leg = (lean + thigh, 14, 10, knee, ankle)
    return _pose((0, lean, 0), (0, spine, 0), (0, -22, 0), arm, arm, leg, leg)


ON_TOES = _crouching(70, 35, (100, 10, 0, 10), 45, 105, 40)
SQUAT = _crouching(48, 40, (85, 10, 0, 10), 68, 112, 42)
STOOP = _crouching(32, 15, (45, 14, 0, 30), 45, 72, 27)
