"""Other clips of the rig's own that show for part of a take: their wrists, fingers and face go with them."""

from dataclasses import dataclass

import numpy as np

from ...physics.body.segments import FOREARM
from ...physics.maths import Array
from ...physics.maths.rotations import from_vectors, logarithms
from ...physics.maths.transforms import compose, invert, mean_rotation, split
from ..measure.measure import Measured
from ..measure.parts import tip_bones

_CLOSED = 0.15  # in any element of a basis, within which a clip ends as it began


@dataclass(frozen=True)
class Layer:
    measured: Measured  # the same rig, as the clip shows it
    bases: Array  # (samples, bones, 4, 4)
    interval: float

    def rows(self, seconds: Array, repeats: bool) -> Array:
        last, rows = len(self.bases) - 1, (seconds / self.interval).round().astype(int)
        repeats = repeats or bool(np.abs(self.bases[-1] - self.bases[0]).max() < _CLOSED)
        return np.asarray(rows % last if repeats else rows.clip(0, last))

    def tips(self, own: Measured) -> Array:
        """(samples, 4, 3, 3) the rotations of the forearms' twists and of the hands, for the rig as it was `own`."""
        tips = np.tile(np.eye(3), (len(self.bases), 4, 1, 1))
        for tip, (bone, arm) in enumerate(zip(tip_bones(own), FOREARM * 2, strict=False)):
            if bone >= 0:
                usual, shown = (
                    split(invert(each.segments[:, arm]) @ each.poses[:, bone])[0] for each in (own, self.measured)
                )
                tips[:, tip] = shown @ mean_rotation(usual).T
        return tips


def mixed(first: Array, second: Array, shares: Array) -> Array:
    """Transforms (n, 4, 4) or rotations (n, 3, 3), each a share (n,) of the way from the first to the second."""
    (start, scale), (end, other) = (
        split(np.broadcast_to(each, (len(shares), *each.shape[-2:]))) for each in (first, second)
    )
    shares = shares[:, None]
    linear = (
        start
        @ from_vectors(shares * logarithms(start.swapaxes(1, 2) @ end))
        * (scale + shares * (other - scale))[:, None]
    )
    if first.shape[-1] == 3:
        return np.asarray(linear)
    return compose(linear, first[..., :3, 3] + shares * (second[..., :3, 3] - first[..., :3, 3]))
