"""Why a stretch of a clip cannot be done."""

from typing import NamedTuple

import numpy as np

from ...body.segments import GRAVITY
from ...maths import Array, stable
from .contacts import PadMotion, runs_of

# For the standard body.
_BEFORE, _AFTER = 30, 4  # knots around the trouble, in which its cause is looked for
_FLOATING = 0.06  # m from free fall
_BEYOND, _LEANING = 0.12, 8  # m outside the supports, and for how many knots
_WAYS = np.array([turn(np.arange(16) * np.pi / 8) for turn in (stable.cos, stable.sin)])
_HARDEST = 4.0 * GRAVITY
_PEAK = 3  # knots to either side of the hardest acceleration


class Fault(NamedTuple):
    first: int  # rows of the footing
    last: int
    why: str  # it follows "frames 31 to 44"


def find_fault(footing: PadMotion, down: Array, points: Array, row: int) -> Fault:
    """The likeliest cause of trouble at a `row`. `down` is for the pads at these `points`."""
    row = min(row, len(down) - 1)
    first, last, size = max(row - _BEFORE, 0), min(row + _AFTER, len(down) - 1), footing.size
    centre, aloft = footing.centre, ~down.any(axis=1)
    for rows in reversed([rows for rows in runs_of(aloft) if len(rows) > 2 and rows[0] <= last and rows[-1] >= first]):
        times = footing.interval * (rows - rows.mean())
        bend = 2 * np.polyfit(times, centre[rows, 2], 2)[0] + GRAVITY
        if abs(bend) * times[-1] ** 2 / 2 > _FLOATING * size:
            why = "hang in the air too long" if bend > 0 else "come down faster than gravity would bring them"
            return Fault(int(rows[0]), int(rows[-1]), why)
    pulls = np.gradient(np.gradient(centre, axis=0), axis=0) / footing.interval**2
    heights = centre[:, 2:] - np.where(down, points[..., 2], np.inf).min(axis=1, keepdims=True).clip(
        None, centre[:, 2:]
    )
    pressure = centre[:, :2] - heights * pulls[:, :2] / GRAVITY
    reach = np.where(down[..., None], points[..., :2] @ _WAYS, -np.inf).max(axis=1)
    outside = ((pressure @ _WAYS - reach).max(axis=1) > _BEYOND * size) & ~aloft
    for rows in runs_of(outside):
        if len(rows) >= _LEANING and rows[0] <= last and rows[-1] >= first:
            return Fault(int(rows[0]), int(rows[-1]), "lean on something that is not there")
    sizes = np.linalg.norm(pulls[first : last + 1] + (0, 0, GRAVITY), axis=1)
    if sizes.max() > _HARDEST:
        peak = first + int(sizes.argmax())
        why = f"need {sizes.max() / GRAVITY:.0f} body weights from the ground"
        return Fault(max(peak - _PEAK, 0), min(peak + _PEAK, len(down) - 1), why)
    return Fault(max(row - _BEFORE // 2, 0), row, "need more strength, grip or balance than the body found")
