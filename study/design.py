"""What each trial asks for: a gait and a push, drawn to match the people of Lee et al. (2015).

The figures summarise the 462 pushes from the left in their data, as published with Park et al. (2022).
"""

from dataclasses import dataclass

import numpy as np

from ..physics.maths.curves import clamp
from .columns import CROUCHES

PUSH_DURATION = 0.2  # s

# Stride in m, speed in m/s, impulse in N·s/kg, and the push's middle in % of the step.
MEANS = np.array([1.0162, 0.8681, 0.5228, 48.17])
DEVIATIONS = np.array([0.1961, 0.2636, 0.1013, 17.37])
CORRELATIONS = np.array(
    [
        [1.0, 0.786, 0.145, -0.32],
        [0.786, 1.0, 0.047, -0.371],
        [0.145, 0.047, 1.0, -0.211],
        [-0.32, -0.371, -0.211, 1.0],
    ]
)
LEAST = np.array([0.551, 0.330, 0.173, -23.5])
MOST = np.array([1.686, 1.441, 0.826, 119.2])
LEGS = (0.755, 0.99)  # m, the shortest and the longest

# The mean stride and speed of upright people under each instruction, by the codes of `stride` and `speed`.
_INSTRUCTED = {(1, 1): (1.233, 1.157), (1, 2): (1.089, 0.763), (2, 1): (0.992, 0.935), (2, 2): (0.881, 0.645)}
_FACTOR = np.linalg.cholesky(CORRELATIONS)


@dataclass(frozen=True)
class Design:
    crouch: int  # an index into CROUCHES
    stride: float  # m
    speed: float  # m/s
    impulse: float  # N·s/kg
    timing: float  # % of the undisturbed step from a left heel strike to a right one
    instruction: tuple[int, int] = (1, 1)  # the one under which people walked most like this


def scale_for(leg: float) -> float:
    """The factor on lengths, which is 1 for any leg that one of the people had. Speeds scale by its square root."""
    return leg / clamp(leg, *LEGS)


def draw(seed: int, number: int, leg: float) -> Design:
    """Each trial has a random stream of its own, so it does not matter where or when it runs."""
    random = np.random.default_rng([seed, number])
    crouch = int(random.integers(len(CROUCHES)))
    while True:
        values = MEANS + DEVIATIONS * (_FACTOR @ random.standard_normal(4))
        if ((LEAST <= values) & (values <= MOST)).all():
            break
    nearest = min(_INSTRUCTED, key=lambda codes: np.hypot(*(values[:2] - _INSTRUCTED[codes]) / DEVIATIONS[:2]))
    scale = scale_for(leg)
    # Rounded, so that another machine's last bit cannot change what is asked.
    stride, speed, impulse, timing = (values * (scale, scale**0.5, scale**0.5, 1)).round(5).tolist()
    return Design(crouch, stride, speed, impulse, timing, nearest)
