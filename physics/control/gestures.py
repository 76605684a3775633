"""Motion of the upper body that repeats over whatever the legs are doing: an idle, a wave, or a carry."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from ..body.body import Body
from ..body.joints import local_rotations, world_rotations
from ..body.segments import ABDOMEN, CHEST, FOREARM, HEAD, OUTWARD, PELVIS, THIGH, UPPER_ARM
from ..maths import Array, stable
from ..maths.curves import blur, ease, look_up
from ..maths.rotations import from_vectors, logarithms
from ..maths.transforms import mean_rotation
from ..motion.clips import Clip
from .grip import held_apart

UPPER = THIGH[0]  # the number of segments above the legs
POSED = slice(HEAD, UPPER)  # those whose joints a clip sets outright
_CLOSING = 0.4  # s in which a clip that does not loop is brought back to its start
_WIDEST_SWAY = 0.05  # m
# The built-in idle, for the standard body. Its motions' periods all divide its length, and none divides another.
_LENGTH, _INTERVAL, _BREATHS = 34.0, 0.05, 9  # s, s, and breaths in that
_SHIFTS = ((0.0, 0.8), (4.6, -1.0), (10.2, 0.6), (14.0, -0.5), (20.5, 1.0), (26.0, -0.8), (30.5, 0.2))  # s, to the left
_GLANCES = (
    (0.0, 0.0),
    (2.4, 0.22),
    (4.3, -0.05),
    (8.0, -0.28),
    (11.0, 0.04),
    (17.0, 0.3),
    (19.5, 0.0),
    (27.0, -0.2),
    (30.0, 0.0),
)
_SHIFTING, _GLANCING = 0.55, 0.2  # s over which each is smoothed
_SWAY, _NOD, _HIP_DROP = (0.004, 0.016), 0.03, 0.035  # m ahead and aside; rad; rad
_HEAVE, _SHRUG, _ELBOWS = 0.014, 0.015, (0.16, 0.08)  # rad with each breath, of the chest and the arms; rad of bend


@dataclass(frozen=True)
class Gesture:
    """The pelvis's and the chest's rows are turns in the world, from the gait's own. The abdomen's is unused."""

    interval: float  # s
    turns: Array  # (n, UPPER, 3) rotation vectors; the last sample is the first
    sway: Array  # (n, 2) m of the hips, ahead and to the left
    posed: bool  # whether head and arms take these rotations, instead of adding them
    grips: bool = False  # whether the hands hold one thing between them
    name: str = ""  # of its clip

    @classmethod
    def of(cls, body: Body, clip: Clip, name: str = "") -> "Gesture":
        """From a clip that faces +X."""
        local, times = local_rotations(clip.rotations)[:, :UPPER], np.arange(len(clip.root)) * clip.interval
        local[:, PELVIS] = mean_rotation(local[:, PELVIS]).T @ local[:, PELVIS]
        local[:, ABDOMEN], local[:, CHEST] = np.eye(3), clip.rotations[:, CHEST]
        sway = (clip.root - np.linspace(clip.root[0], clip.root[-1], len(times)))[:, :2]
        sway = np.clip(sway - sway.mean(axis=0), -_WIDEST_SWAY * body.size, _WIDEST_SWAY * body.size)
        turns, closing = logarithms(local), ease((times - times[-1]) / min(_CLOSING, times[-1]) + 1)
        turns += closing[:, None, None] * (turns[0] - turns[-1])
        return cls(clip.interval, turns, sway, True, bool(held_apart(body, clip.rotations).all()), name)

    def _share(self, time: float) -> Array:
        return np.array([time / self.interval / (len(self.turns) - 1) % 1])

    def at(self, time: float) -> Array:
        return np.asarray(look_up(self.turns, self._share(time))[0])

    def sway_at(self, time: float) -> complex:
        return complex(*look_up(self.sway, self._share(time))[0])

    def over(self, poses: Array) -> Array:
        """Some of a gait's poses (n, 14, 3, 3) with its head and arms, which a body must be free to take."""
        rows = np.linspace(0, 1, 4 * len(poses))
        local = local_rotations(poses).take(np.arange(len(rows)), axis=0, mode="wrap")
        local[:, POSED] = from_vectors(look_up(self.turns, rows)[:, POSED])
        return world_rotations(local)


@functools.lru_cache(maxsize=8)
def built_in_idle(size: float) -> Gesture:
    """It breathes, shifts its weight from foot to foot, and glances about."""
    times = np.arange(round(_LENGTH / _INTERVAL) + 1) * _INTERVAL

    def held(changes: tuple[tuple[float, float], ...], seconds: float) -> Array:
        starts, values = np.transpose(changes)
        steps = np.tile(values[starts.searchsorted(times[:-1], "right") - 1], 3)
        return blur(steps, seconds / _INTERVAL)[len(times) - 1 : 2 * len(times) - 1]

    shift, glance = held(_SHIFTS, _SHIFTING), held(_GLANCES, _GLANCING)
    breath, drift = (stable.sin(2 * math.pi * count * times / _LENGTH) for count in (_BREATHS, 4))
    turns = np.zeros((len(times), UPPER, 3))
    turns[:, PELVIS, 0], turns[:, CHEST, 0], turns[:, CHEST, 2] = _HIP_DROP * shift, _HIP_DROP / 4 * shift, glance / 5
    turns[:, CHEST, 1], turns[:, HEAD, 1], turns[:, HEAD, 2] = -_HEAVE * breath, _HEAVE * breath + _NOD * drift, glance
    for side, outward in enumerate(OUTWARD):
        turns[:, UPPER_ARM[side], 0] = outward * _SHRUG * (1 + breath) - turns[:, CHEST, 0]
        turns[:, FOREARM[side], 1] = -_ELBOWS[side] * (1 + outward * shift / 3)
    return Gesture(_INTERVAL * size**0.5, turns, np.column_stack([drift, shift]) * _SWAY * size, False)
