"""Corrections to a take-off, found by riding it again."""

import math
from typing import NamedTuple

import numpy as np

_TURN = 0.3  # rad/s of tumble that count as much as a rad of turn
_SLIGHT = 0.1  # rad/s of tumble that are not worth mending
_SURE, _BOLDEST = 0.03, 0.4  # (rad/s)² of trims that outweigh the usual slopes, and rad/s of the longest step


class TakeOffTrim(NamedTuple):
    """What is added to a take-off, for all that the plan does not know."""

    tumble: complex = 0j  # rad/s of tilt
    turn: float = 0.0  # rad of spin

    @property
    def slight(self) -> bool:
        return math.hypot(*_vector(self)) < _SLIGHT


def next_trim(tried: list[tuple[TakeOffTrim, TakeOffTrim | None]]) -> TakeOffTrim:
    """From the trims so far, each with what its landing said it lacked, if it came to one.

    It is a Newton step from the best of them. The slopes are fitted to the others, and are otherwise taken as one.
    """
    rows = [[_vector(trim), _vector(mend)] for trim, mend in tried if mend is not None]
    if not rows:
        return TakeOffTrim()
    trims, mends = np.array(rows).swapaxes(0, 1)
    best = int(np.square(mends).sum(axis=1).argmin())
    moves, changes = trims - trims[best], mends[best] - mends
    slopes = np.linalg.solve(moves.T @ moves + _SURE * np.eye(3), moves.T @ changes + _SURE * np.eye(3))
    step = np.linalg.solve(slopes @ slopes.T + _SURE * np.eye(3), slopes @ mends[best])
    reach = _BOLDEST / 2 ** sum(mend is None for _, mend in tried)
    x, y, z = (trims[best] + step * min(reach / (np.linalg.norm(step) + 1e-9), 1)).tolist()
    return TakeOffTrim(complex(x, y), z / _TURN)


def _vector(trim: TakeOffTrim) -> list[float]:
    return [trim.tumble.real, trim.tumble.imag, _TURN * trim.turn]
