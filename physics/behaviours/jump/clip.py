"""The poses of a jump's states, picked out of a recording of one."""

import numpy as np

from ....errors import CycleError
from ...body.body import Body
from ...body.segments import FOOT
from ...maths import Array
from ...maths.rotations import apply
from ...motion.clips import Clip

_AIRBORNE = 0.06  # legs over the floor, of the lower sole
_DIP = 0.05  # legs that the hips must sink, before and after
_GLITCH = 0.15  # legs that a joint moves in one sample, after a T-pose that is no part of the motion


def jump_poses(body: Body, clip: Clip) -> dict[str, Array]:
    """World rotations (14, 3, 3) by state, from the highest jump in a clip."""
    joints = body.joints(clip.root, clip.rotations)
    moves = np.linalg.norm(np.diff(joints[:3], axis=0), axis=-1).max(axis=1)
    first = int(len(moves) == 2 and moves[0] > max(_GLITCH * body.leg, 3 * moves[1]))
    joints, rotations, hips = joints[first:], clip.rotations[first:], clip.root[first:, 2]
    corners = np.array([sole.corners for sole in body.soles])
    soles = (joints[:, FOOT, None] + apply(rotations[:, FOOT, None], corners))[..., 2].min(axis=(1, 2))
    top, down = int(hips.argmax()), soles < np.percentile(soles, 20) + _AIRBORNE * body.leg
    if not down[top] and down[:top].any() and down[top:].any():
        off, on = int(np.flatnonzero(down[:top])[-1]), top + int(down[top:].argmax())
        dip, land = off - _bottom(hips[off::-1], body.leg), on + _bottom(hips[on:], body.leg)
        stand = int(np.where(down[: dip + 1], hips[: dip + 1], -np.inf).argmax())
        if min(hips[off] - hips[dip], hips[on] - hips[land]) > _DIP * body.leg:
            moments = {"dip": dip, "thrust": off, "flight": top, "land": land}
            if hips[stand] - hips[dip] > _DIP * body.leg:  # a clip may begin in the dip
                moments["stand"] = stand
            return {name: rotations[sample] for name, sample in moments.items()}
    raise CycleError("No jump was found in it: both feet must leave the ground, between a dip and a landing.")


def _bottom(heights: Array, leg: float) -> int:
    """The lowest sample before the heights clearly rise again."""
    rising = heights - np.minimum.accumulate(heights) > _DIP * leg
    return int(heights[: int(rising.argmax()) or len(heights)].argmin())
