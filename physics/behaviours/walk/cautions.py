"""What a walker attempts although it is not a comfortable walk, and the words for it."""

import math

from ...body.foot import hold_frames
from ...maths import Array
from ...maths.rotations import wrap
from ...navigation.route import Route
from .steering import Steering

EPISODE = 3.0  # s without a trouble, after which it is worth another warning

_STEEPEST = math.radians(20)
_TALLEST = 0.24  # m between the heights of the feet
_SLOWED = 0.6  # of the wanted speed
_CHORD = 0.15  # m

TIGHT = (
    "The way turns too tightly to be walked at this speed, so the character slows and steps round. "
    "Round the corner off, or raise the turning rate."
)
STEEP = (
    f"The ground is steeper than {math.degrees(_STEEPEST):.0f}°, or has a step that is tall for these legs. "
    "The character may slip or fall. Flatten the ground, or lead the path round."
)
HURRIED = (
    "This speed at this stride needs quicker steps than the legs can take, so the stride is lengthened. "
    "Lower the speed, or lengthen the stride."
)
BRINK = (
    "The ground ends, drops away or rises in a wall, so the character stops. Extend the ground, or lead the path round."
)


def too_steep(holds: Array, size: float) -> bool:
    upright = hold_frames(holds)[:, 2, 2].min()
    return bool(upright < math.cos(_STEEPEST) or abs(holds[0, 2] - holds[1, 2]) > _TALLEST * size)


def too_tight(steering: Steering, route: Route, start: float, end: float, speed: float) -> bool:
    """Whether the route between two distances holds a walker well under a speed."""
    if end - start < _CHORD / 3 or end + _CHORD > route.length or start < _CHORD:
        return False
    turn = wrap(route.heading(end - _CHORD, end + _CHORD) - route.heading(start - _CHORD, start + _CHORD))
    return steering.cornering_speed(abs(turn) / (end - start)) < _SLOWED * speed
