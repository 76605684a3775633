"""The ground under the toes, which reach beyond the rigid sole and so need not share its plane."""

from dataclasses import replace

import numpy as np

from ..body.body import Body
from ..body.segments import COUNT, FOOT
from ..maths import Array, stable
from ..maths.rotations import apply, from_quaternions
from ..motion.take import Take
from .ground import Floor, Ground

_STEEPEST = 0.6  # rad from the sole's plane; beyond it the toes are at a riser or over a drop
_CHUNK = 40  # samples that share one level of the ground


def with_toe_floors(body: Body, take: Take, ground: Ground) -> Take:
    """Raise each foot's floor to any bump that its ball swings over, and tip it up to where the ground rises ahead."""
    if isinstance(ground, Floor):
        return take
    rotations = from_quaternions(take.orientations.reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    ankles, floors = body.joints(take.root, rotations)[:, FOOT], take.floors.copy()
    for side, sole in enumerate(body.soles):
        if (length := sole.tip - sole.ball) > 0:
            foot, normal, offset = rotations[:, FOOT[side]], floors[:, side, :3], floors[:, side, 3]
            balls = ankles[:, side, None] + apply(foot[:, None], sole.corners[2:])
            ahead = np.cross(foot[:, :, 1], normal)
            ahead /= np.linalg.norm(ahead, axis=1, keepdims=True) + 1e-9
            aloft = np.maximum(apply(balls, normal).min(axis=1) - offset, 0)
            offset = offset + np.clip(np.nan_to_num(_above(ground, balls, normal, offset).max(axis=1)), 0, aloft)
            rise = _above(ground, balls + length * ahead[:, None], normal, offset).max(axis=1)
            tilt = stable.arctan2(np.nan_to_num(rise), length)
            tilt = np.where((tilt > 0) & (tilt < _STEEPEST), tilt, 0)[:, None]
            pivot = balls.mean(axis=1)
            pivot -= normal * ((pivot * normal).sum(axis=1) - offset)[:, None]
            tipped = normal * stable.cos(tilt) - ahead * stable.sin(tilt)
            floors[:, side] = np.column_stack([tipped, (tipped * pivot).sum(axis=1)])
    return replace(take, floors=floors)


def _above(ground: Ground, points: Array, normal: Array, offset: Array) -> Array:
    """How far the ground under points (n, k, 3) lies over each sample's plane."""
    surface = points.copy()
    for start in range(0, len(points), _CHUNK):
        part = surface[start : start + _CHUNK]
        part[..., 2] = ground.heights(part[..., :2], float(part[..., 2].min()))
    return apply(surface, normal) - offset[:, None]
