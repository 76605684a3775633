"""What a startled body does before it thinks: the arms fly out, and the trunk goes with the push for a moment."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ...body.segments import ABDOMEN, CHEST, COUNT, FOREARM, HEAD, OUTWARD, UPPER_ARM
from ...control.tasks import TURNS, Posture
from ...maths import Array
from ...maths.rotations import from_vectors

_ONSET, _FULL = 0.07, 0.3  # m by which the capture point is off its plan
_RISING, _FADING = 0.08, 0.4  # s
_FAINT = 0.01
_ARMS_OUT, _ARMS_AGAINST, _ELBOWS = 0.6, 0.35, 0.45  # rad
_TUCK = 0.45  # rad that the chin comes down, going over backwards
_GIVE = 0.06  # rad at each of the spine's two joints


def _posture(level: float, ahead: float, aside: float, backwards: float) -> Array:
    """Rotation vectors (TURNS, 3) to add to a reference posture."""
    turns, lean = np.zeros((TURNS, 3)), _GIVE * np.array([-aside, ahead, 0])
    turns[[ABDOMEN, CHEST]], turns[HEAD], turns[COUNT] = lean, -lean, 2 * lean
    turns[HEAD, 1] += _TUCK * backwards
    for side, outward in enumerate(OUTWARD):
        turns[UPPER_ARM[side], 0] = outward * _ARMS_OUT * level - _ARMS_AGAINST * aside
        turns[UPPER_ARM[side], 1] = _ARMS_AGAINST * (ahead - level)
        turns[FOREARM[side], 1] = -_ELBOWS * level
    return turns


_POSTURES = np.stack([_posture(*each) for each in np.eye(4)], axis=-1)  # it is linear


class Reflex(NamedTuple):
    level: float = 0.0  # from 0 to 1
    lurch: complex = 0j  # the level, in the direction that the body is going over

    def after(self, astray: tuple[float, float, float], tick: float, size: float) -> "Reflex":
        error = complex(astray[0], astray[1])
        alarm = min(max((abs(error) / size - _ONSET) / (_FULL - _ONSET), 0.0), 1.0)
        if not alarm and self.level < _FAINT:
            return Reflex() if self.level else self
        rate = tick / math.sqrt(size)
        level = self.level + (alarm - self.level) * rate / (_RISING if alarm > self.level else _FADING)
        lurch = self.lurch + (cmath.rect(alarm, cmath.phase(error)) - self.lurch) * rate / (
            _RISING if alarm else _FADING
        )
        return Reflex(level, lurch)

    def shown(self, posture: Posture, heading: float) -> Posture:
        if not self.level:
            return posture
        lurch = self.lurch * cmath.rect(1, -heading)
        turns = _POSTURES.dot((self.level, lurch.real, lurch.imag, min(lurch.real, 0) ** 2))
        return posture._replace(rotations=posture.rotations @ from_vectors(turns))
