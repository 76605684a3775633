"""What the bake needs to know of the ground under a body that is not on its feet."""

import numpy as np

from ..body.body import Body
from ..body.foot import CAMBER, SLOPE, YAW
from ..body.segments import FOOT
from ..control.dynamics import CENTRES, JOINTS, Snapshot
from ..control.grip import wrists_in
from ..maths import Array, stable
from ..maths.rotations import about, apply
from ..world.ground import Ground
from .behaviour import Playhead

_STENCIL = 0.05 * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])  # legs
_STEEPEST = 0.8  # a gradient beyond which there is an edge, and no slope
_UNEVEN = 0.27  # legs: more than a stair
_BESIDE, _NOWHERE = 0.08, 10.0  # legs under a surface from which a point is beside it; legs down to a missing one


def _wrists(body: Body, now: Snapshot) -> Array:
    return np.asarray(now.positions[JOINTS.start] + wrists_in(body, now.rotations))


def playhead_on(ground: Ground, body: Body, now: Snapshot, last: Playhead) -> Playhead:
    """With the ground that is under each ankle and wrist. The cycle's phase and the footholds' headings are kept."""
    points = np.vstack([now.positions[JOINTS][list(FOOT)], _wrists(body, now)])
    level = float(now.positions[JOINTS, 2].min())
    heights = ground.heights(points[:, None, :2] + body.leg * _STENCIL, level - body.leg / 2)
    heights = np.nan_to_num(heights, nan=level - _NOWHERE * body.leg)
    gradients = (heights[:, 1::2] - heights[:, 2::2]) / (2 * body.leg * _STENCIL[1, 0])
    gradients *= np.abs(gradients).max(axis=1, keepdims=True) < _STEEPEST
    points[:, 2] = np.where(heights[:, 0] > points[:, 2] + _BESIDE * body.leg, heights.min(axis=1), heights[:, 0])
    normals = np.column_stack([-gradients, np.ones(4)])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    holds = last.holds.copy()
    x, y, z = apply(about(2, -holds[:, YAW]), normals[:2]).T
    holds[:, :3], holds[:, SLOPE], holds[:, CAMBER] = points[:2], stable.arctan2(x, z), -stable.arcsin(y)
    return Playhead(holds, last.phase, np.column_stack([normals, (normals * points).sum(axis=1)])[2:])


def draped(ground: Ground, body: Body, now: Snapshot) -> float:
    """How far the ground under it is from being a plane. Above 1 it is lying over something."""
    points = np.vstack([now.positions[JOINTS], now.positions[CENTRES], _wrists(body, now)])
    level, plane = float(points[:, 2].min()), np.column_stack([points[:, :2] - points[0, :2], np.ones(len(points))])
    heights = np.nan_to_num(ground.heights(points[:, :2], level), nan=level)
    return float(np.ptp(heights - plane @ np.linalg.lstsq(plane, heights, rcond=None)[0]) / (_UNEVEN * body.leg))
