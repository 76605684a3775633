"""A clip made ready to track: at even knots, with what is on the ground at each."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from ...body.body import Body
from ...body.joints import local_rotations
from ...body.segments import COUNT, FOREARM, SHIN
from ...control.kinematics import Pads
from ...maths import Array, stable
from ...maths.curves import blur
from ...maths.rotations import about, from_vectors, logarithms
from ...maths.transforms import split
from ...motion.clips import Clip

KNOT = 1 / 30  # s, for the standard body
LEAD, HORIZON = 5, 30  # knots before the clip, and in a plan
_SMOOTHING = 0.014  # s, which takes out a recording's noise
_HINGE = np.radians(148)


@dataclass(frozen=True)
class TrackReference:
    """Knot `LEAD` is the clip's start. It is carried on to either side, where nothing need be possible."""

    interval: float
    root: Array  # (knots, 3)
    local: Array  # (knots, 14, 3, 3)
    last: int  # the knot at the clip's end
    pads: Pads
    down: Array  # (knots, pads) bool


def knot_of(body: Body) -> float:
    return KNOT * min(1.0, math.sqrt(body.size))


def at_knots(body: Body, clip: Clip, start: float, interval: float) -> tuple[Array, Array]:
    """The root and the joints' rotations, at knots of which one is at the time `start`."""
    seconds = (len(clip.root) - 1) * clip.interval
    times = np.arange(start % interval, seconds + interval / 2, interval)
    width, margin = _SMOOTHING / clip.interval, math.ceil(4 * _SMOOTHING / clip.interval) + 1
    table = np.column_stack([clip.root, local_rotations(clip.rotations).reshape(len(clip.root), -1)])
    table = blur(np.pad(table, ((margin, margin), (0, 0)), "reflect", reflect_type="odd"), width)
    table = make_interp_spline(np.arange(len(table)) - margin, table)(times / clip.interval)
    local = split(table[:, 3:].reshape(-1, COUNT, 3, 3))[0]
    for hinges, bounds in ((SHIN, (0, _HINGE)), (FOREARM, (-_HINGE, 0))):
        angles = stable.arctan2(local[:, hinges, 0, 2], local[:, hinges, 0, 0])
        local[:, hinges] = about(1, np.clip(angles, *bounds))
    local[:, list(body.rigid)] = np.eye(3)
    return table[:, :3], local


def carried_on(root: Array, local: Array) -> tuple[Array, Array]:
    """With knots before and after, at which the motion of each end dies away."""
    roots, locals_ = [], []
    for end, inner, count in ((0, 1, LEAD), (-1, -2, HORIZON + 2)):
        steps = np.arange(1.0, count + 1)
        roots.append(root[end] + steps[:, None] * (root[end] - root[inner]))
        eased = LEAD * stable.tanh(steps / LEAD)[:, None, None]
        locals_.append(local[end] @ from_vectors(eased * logarithms(local[inner].swapaxes(1, 2) @ local[end])))
    return np.concatenate([roots[0][::-1], root, roots[1]]), np.concatenate([locals_[0][::-1], local, locals_[1]])
