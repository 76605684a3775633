"""Takes a swinging foot around the standing leg, when a step starts or ends with the legs crossed."""

import numpy as np

from ...body.body import Body
from ...body.segments import OUTWARD
from ...control.gains import Gains
from ...maths import Array, stable
from ...maths.curves import ease
from .timeline import Timeline

_ONSET = 0.06  # m of crossing over which the detour comes in
_DEEPEST = 0.4  # m of crossing beyond which it grows no wider
_SPARE = 0.035  # m between passing soles


def passing_width(body: Body) -> float:
    """The distance between the ankles at which the feet pass each other with room to spare."""
    return sum(sole.half_width for sole in body.soles) + _SPARE * body.size


def go_around(body: Body, gains: Gains, line: Timeline, holds: Array) -> Array:
    """Move the swinging `holds` (n, 2, 6) in place. Returns the radians (n, 2) by which each knee turns out."""
    facing = stable.turn(line.heading)[:, None]
    standing = line.origins[:, ::-1, 0] + 1j * line.origins[:, ::-1, 1]
    start, end, now = ((h[..., 0] + 1j * h[..., 1] - standing) / facing for h in (line.origins, line.targets, holds))
    first, last, passing = start.imag * OUTWARD, end.imag * OUTWARD, passing_width(body)
    depth = passing - np.minimum(first, last)
    weight = ease(depth / (_ONSET * body.size) - 0.5) * (start.real * end.real < 0) * (line.swings > 0)
    if not weight.any():
        return weight
    swings = line.swings
    # A foot that only ends crossed has far to go across, and little time, so it hardly swings out.
    berth = np.maximum(gains.detour * (passing - first), gains.detour_ahead * (passing - last))
    wide = passing + np.minimum(berth, gains.detour * _DEEPEST * body.size)
    # Out first if it starts crossed, and in last if it ends so; the other half of the way is taken at leisure.
    leaving, arriving = first < wide, last < wide
    aside = first + (wide - first) * ease(swings / np.where(leaving, gains.detour_share, 1))
    aside += (last - wide) * ease(1 - (1 - swings) / np.where(arriving, gains.detour_share, 1))
    delay = gains.detour_delay * (first < passing)
    ahead = start.real + (end.real - start.real) * ease((swings - delay) / (1 - delay))
    moved = stable.product(weight * (ahead + 1j * aside * OUTWARD - now), facing)
    holds[..., 0] += moved.real
    holds[..., 1] += moved.imag
    return weight * gains.knee_out * stable.sin(np.pi * swings) * OUTWARD
