"""Masses, centres and inertias of human segments (de Leva 1996, adult males)."""

from dataclasses import dataclass

import numpy as np

from ..maths import Array
from .body import STANDARD_LEG, STANDARD_MASS

LEG_SHARE = 0.49  # of stature: hip to knee to ankle

# Lengths in legs, for the parts that a rig does not have.
TRUNK_LENGTH = 0.66  # hips to the base of the neck
HEAD_LENGTH = 0.30  # base of the neck to the crown
UPPER_ARM_LENGTH = 0.33
FOREARM_LENGTH = 0.31
HAND_LENGTH = 0.10  # wrist to knuckles
SHOULDER_HALF_WIDTH = 0.22

# Where the lower, middle and upper trunk begin and end, from the hips to the base of the neck.
TRUNK_LEVELS = (0.0, 0.24, 0.60, 1.0)


@dataclass(frozen=True)
class Part:
    """Lengths are fractions of the part's own, from its end nearer to the pelvis."""

    share: float  # of the body's mass
    centre: float
    gyration: tuple[float, float, float]  # radii about the segment's X, Y and Z
    girth: float  # legs: the radius of a slim capsule


PELVIS = Part(0.1117, 0.3885, (0.615, 0.551, 0.587), 0.10)
ABDOMEN = Part(0.1633, 0.5498, (0.482, 0.383, 0.468), 0.10)
CHEST = Part(0.1596, 0.4934, (0.505, 0.320, 0.465), 0.11)
HEAD = Part(0.0694, 0.4998, (0.303, 0.315, 0.261), 0.095)
UPPER_ARM = Part(0.0271, 0.5772, (0.285, 0.269, 0.158), 0.042)
FOREARM = Part(0.0162, 0.4574, (0.276, 0.265, 0.121), 0.034)
HAND = Part(0.0061, 0.79, (0.628, 0.513, 0.401), 0.03)
THIGH = Part(0.1416, 0.4095, (0.329, 0.329, 0.149), 0.065)
SHIN = Part(0.0433, 0.4395, (0.251, 0.246, 0.102), 0.046)
FOOT = Part(0.0137, 0.4415, (0.124, 0.245, 0.257), 0.035)  # from the heel; its length lies along X

PARTS = (PELVIS, ABDOMEN, CHEST, HEAD, *(UPPER_ARM, FOREARM) * 2, *(THIGH, SHIN, FOOT) * 2)
SHARES = np.array([part.share + (HAND.share if part is FOREARM else 0.0) for part in PARTS])


def body_mass(stature: float) -> float:
    """Of a person of average build."""
    return STANDARD_MASS * (stature * LEG_SHARE / STANDARD_LEG) ** 3


def distribute(part: Part, start: Array, end: Array) -> tuple[Array, Array]:
    """The centre of mass, and the inertia of each kilogram, of a part that spans two points."""
    centre = start + part.centre * (end - start)
    inertia = (np.array(part.gyration) * np.linalg.norm(end - start)) ** 2
    if part is not FOREARM:
        return centre, inertia
    hand_centre, hand_inertia = distribute(HAND, end, end + (end - start) * HAND_LENGTH / FOREARM_LENGTH)
    share = HAND.share / (HAND.share + FOREARM.share)
    apart = (hand_centre - centre) ** 2
    inertia = (1 - share) * inertia + share * hand_inertia + share * (1 - share) * (apart.sum() - apart)
    return centre + share * (hand_centre - centre), inertia
