"""The built-in run: an adult's at 3.5 m/s, on the spot and facing +X. The runner makes its contacts exact."""

import numpy as np
from scipy.interpolate import CubicSpline

from ..physics.body.segments import OUTWARD
from ..physics.maths import Array
from .figure import FINGERS, SIDES, BonePoses, Proportions, X, Y, Z, turn
from .walk import REFLECT, wave

PERIOD, STRIDE = 0.7, 2.85  # s, and legs travelled in it (Hamner and Delp 2013)
HIPS, BOUNCE = 0.995, 0.045  # legs: their mean height, and how far they rise over it
# Degrees at phases from the left foot's landing, after the curves that Novacheck (1998) describes.
THIGH = {0: 25, 0.1: 20, 0.2: 5, 0.34: -18, 0.43: -22, 0.56: -7, 0.7: 23, 0.83: 38, 0.93: 31}  # forwards
KNEE = {0: 18, 0.14: 42, 0.24: 32, 0.34: 18, 0.43: 34, 0.56: 78, 0.68: 100, 0.8: 72, 0.92: 25}
FOOT = {0: -4, 0.07: 0, 0.17: 2, 0.26: 18, 0.34: 48, 0.45: 80, 0.57: 96, 0.7: 64, 0.83: 14, 0.93: -6}  # toes down
TOES = {0: 0, 0.17: -2, 0.26: -18, 0.34: -44, 0.43: -14, 0.56: 0, 0.8: 0}  # against the foot


def _curve(degrees: dict[float, int], phase: Array) -> Array:
    spline = CubicSpline([*degrees, 1], np.radians([*degrees.values(), degrees[0]]), bc_type="periodic")
    return np.asarray(spline(phase % 1))


def run_poses(proportions: Proportions, phase: Array) -> BonePoses:
    """The poses at each phase. The left foot lands at phase 0, and the right at 0.5."""
    root = np.zeros((len(phase), 3))
    root[:, 2] = proportions.leg * (HIPS - BOUNCE * wave(phase, 0.16, 2))
    rotations = _trunk(phase)
    for side, suffix in enumerate(SIDES):
        own = phase + side / 2
        for name, rotation in (_leg(own) | _arm(own)).items():
            rotations[name + suffix] = rotation if OUTWARD[side] > 0 else rotation * REFLECT
    return BonePoses(root, rotations)


def _trunk(phase: Array) -> dict[str, Array]:
    """The chest turns against the pelvis, and the head stays nearly level."""
    twist, hips = np.radians(11) * wave(phase, 0.9), np.radians(-5) * wave(phase, 0.88)
    drop, lean = np.radians(3) * wave(phase, 0.14), np.radians(8 + 1.5 * wave(phase, 0.16, 2))
    return {
        "pelvis": turn(Z, hips) @ turn(X, drop) @ turn(Y, lean),
        "abdomen": turn(Z, (twist + hips) / 2) @ turn(Y, lean),
        "chest": turn(Z, twist) @ turn(X, -drop / 3) @ turn(Y, 0.9 * lean),
        "neck": turn(Z, 0.4 * twist) @ turn(Y, lean),
        "head": turn(Z, 0.15 * twist) @ turn(Y, 0.2 * lean),
    }


def _leg(phase: Array) -> dict[str, Array]:
    thigh = turn(X, np.radians(-1 - 2.5 * wave(phase, 0.12))) @ turn(Y, -_curve(THIGH, phase))
    foot = turn(Z, np.radians(4)) @ turn(Y, _curve(FOOT, phase))
    shin, toe = thigh @ turn(Y, _curve(KNEE, phase)), foot @ turn(Y, _curve(TOES, phase))
    return {"thigh": thigh, "shin": shin, "foot": foot, "toe": toe}


def _arm(phase: Array) -> dict[str, Array]:
    """The left arm: furthest back just before the left foot lands, with a loose fist."""
    chest = _trunk(phase)["chest"]
    upper = (
        chest @ turn(Y, np.radians(10 + 27 * wave(phase, 0.91))) @ turn(X, np.radians(13)) @ turn(Z, np.radians(-18))
    )
    forearm = upper @ turn(Y, np.radians(-88 + 14 * wave(phase, 0.97)))
    hand = forearm @ turn(Y, np.radians(5) * wave(phase, 0.08))
    rotations = {"shoulder": chest, "upper_arm": upper, "forearm": forearm, "hand": hand}
    for index, finger in enumerate(FINGERS):
        curl = np.radians(48 + 4 * index)
        rotations |= {f"{finger}.01": hand @ turn(X, -curl), f"{finger}.02": hand @ turn(X, -2.4 * curl)}
    return rotations | {"thumb.01": hand, "thumb.02": hand @ turn(Y, np.radians(24))}
