"""A hand's shape, with whatever it holds, and which way its palm faces."""

from dataclasses import dataclass

import numpy as np

from ...physics.body.segments import PELVIS
from ...physics.maths import Array
from ...physics.maths.transforms import across, split, unit
from ..blender.skeleton import Skeleton
from ..blender.skin import Skin
from .anatomy import Anatomy
from .flesh import DIRECTIONS
from .shapes import FEWEST_POINTS

_LENGTH, _HOLDING = 0.1, 0.2  # statures: of a hand that has no mesh, and the reach from which it holds something
_FLAT = 0.75  # of its width, under which a hand's thickness shows where its palm is
_THUMB = 0.8  # the cosine of the angle from the hand's length, under which a bone is no finger's


@dataclass(frozen=True)
class HandShape:
    """From the wrist, in metres along the forearm's axes, with the hand in its mean pose and its fingers at rest."""

    points: Array  # (n, 3) its outline
    along: Array
    palm: Array  # the way that it faces
    holds: bool
    fingers: dict[int, Array]  # the axis about which each bone curls, in its own frame; zero for a thumb's

    @property
    def thickness(self) -> float:
        """How near to a floor its wrist can come."""
        return float((self.points @ DIRECTIONS.T).max(axis=0).min())


def hand_shape(
    anatomy: Anatomy, side: int, skeleton: Skeleton, skin: Skin, seat: Array, up: Array, scale: float, stature: float
) -> HandShape:
    """`seat` (3, 3) is the hand bone's mean rotation in the forearm's frame, and `up` is the rest pose's."""
    bone, rest = anatomy.hands[side], skeleton.rest
    below, wrist = anatomy.below(bone), rest[bone, :3, 3]
    own = skin.share(below) > 0.5
    points, arm = (skin.points[own] - wrist) * scale, unit(wrist - rest[anatomy.parents[bone], :3, 3] + 1e-9 * up)
    holds = bool(len(points) and np.linalg.norm(points, axis=1).max() > _HOLDING * stature)
    drawn = len(points) >= FEWEST_POINTS and not holds
    along = unit(points.mean(axis=0)) if drawn else arm
    # At rest a palm faces down, or the thigh if the arm hangs.
    palm = unit(across(unit(across(rest[anatomy.joints[PELVIS], :3, 3] - wrist, up)) - up, along))
    if drawn:
        _, spreads, axes = np.linalg.svd(across(points - points.mean(axis=0), along)[:: 1 + len(points) // 2000], False)
        palm = axes[1] * np.sign(axes[1] @ palm or 1) if spreads[1] < _FLAT * spreads[0] else palm
    if len(points) < FEWEST_POINTS:
        points = np.outer((0, _LENGTH * stature), along)
    frames, fingers = split(rest)[0], [int(each) for each in np.flatnonzero(below) if each != bone]
    curls = {each: np.cross(along, palm) @ frames[each] * (frames[each, :, 1] @ along > _THUMB) for each in fingers}
    turn, outline = seat @ frames[bone].T, points[np.unique((points @ DIRECTIONS.T).argmax(axis=0))]
    return HandShape(outline @ turn.T, turn @ along, turn @ palm, holds, curls)
