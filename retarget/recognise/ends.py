"""Where a bone ends when no other bone starts there."""

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import TINY, unit
from ..blender.skeleton import Skeleton

NEAR_TAIL = 0.3  # of a bone's length
MOST_SIBLINGS = 3  # in a chain, twist bones included; a trunk has more children


def bone_ends(skeleton: Skeleton) -> Array:
    """(bones, 3) in each bone's own frame.

    Tails serve if those of other bones meet their children. Some importers invent them, and there a bone carries on
    from its parent, as far again.
    """
    parents, heads = np.array(skeleton.parents), skeleton.rest[:, :3, 3]
    reach = unit(skeleton.rest[:, :3, 1]) * skeleton.lengths[:, None]
    links = heads - heads[parents]
    linked = (parents >= 0) & (np.linalg.norm(links, axis=1) > TINY)
    met = np.linalg.norm(links - reach[parents], axis=1) < NEAR_TAIL * skeleton.lengths[parents]
    chained = linked & (np.bincount(parents + 1)[parents + 1] <= MOST_SIBLINGS)
    if 2 * len(set(parents[chained & met])) < len(set(parents[chained])):
        reach = np.where(chained[:, None], links, reach)
    ends: Array = (np.linalg.pinv(skeleton.rest[:, :3, :3]) @ reach[..., None])[..., 0]
    return ends
