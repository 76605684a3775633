"""Kickers and drops on the way, which the line must take straight. Lengths are for the standard body."""

import numpy as np

from ...body.segments import GRAVITY
from ...maths import Array

SPACING = 0.25  # m between the heights that are searched
_RAMP = 4  # samples over which a take-off's slope is measured
_SHARP = 0.25  # the fall in gradient that makes a lip
_CLEARANCE = 0.2  # m by which a rider would clear the snow, from which it is a jump
_FURTHEST = 160  # samples of a flight
_RUN_UP, _RUN_OUT = 1.0, 1.0  # s that are ridden straight, before the lip and after the landing


def straights(heights: Array, speed: float) -> list[tuple[float, float]]:
    """From and to how many metres along a row of heights a rider at this speed should make no turn."""
    slopes = (heights[_RAMP:] - heights[:-_RAMP]) / (_RAMP * SPACING)
    found, reached = list[tuple[float, float]](), 0
    kinks = np.nan_to_num(slopes[:-_RAMP] - slopes[_RAMP:])
    for before in np.flatnonzero(kinks > _SHARP).tolist():
        lip = before + _RAMP
        if lip < reached or kinks[before] < kinks[before : before + _RAMP].max():
            continue
        ground = heights[lip : lip + _FURTHEST]
        along = SPACING * np.arange(len(ground))
        over = (
            ground[0] + slopes[before] * along - GRAVITY / 2 * (along / speed) ** 2 * (1 + slopes[before] ** 2) - ground
        )
        flown = int(np.logical_and.accumulate((over >= 0) | (along < _RAMP * SPACING)).sum())
        if np.nan_to_num(over[:flown]).max() > _CLEARANCE:
            reached = lip + flown
            found.append((lip * SPACING - _RUN_UP * speed, reached * SPACING + _RUN_OUT * speed))
    return found
