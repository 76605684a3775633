"""A skeleton as recognition sees it: the bones that a mesh could follow, linked as a body, in a few poses."""

from dataclasses import dataclass, field

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import TINY, unit
from ..blender.skeleton import Skeleton
from .names import Hint, read_name

MOST_POSES = 13  # a prime, so that the poses of a clip of several cycles fall on different phases
SAME_PLACE = 1e-3  # of the figure's size
SAME_DIRECTION = 0.99  # cosine


@dataclass(frozen=True)
class Figure:
    """Lengths are in units of the figure's size, so that nothing depends on the scene's scale."""

    names: tuple[str, ...]
    hints: tuple[Hint, ...]
    flesh: Array  # (bones,) bool: may be given a role
    skin: Array  # (bones,) share of the mesh that follows the bone; all zero with no mesh
    parents: Array  # (bones,) among the flesh; -1 for a root
    above: Array  # (bones, bones) bool: [a, b] if a is b or an ancestor of it
    rest: Array  # (bones, 3) heads
    heads: Array  # (poses, bones, 3) in motion if there is any, since a rest pose need not be human; else at rest
    axes: Array  # (poses, bones, 3, 3)
    link_costs: dict[tuple[int, int], float] = field(default_factory=dict, init=False)  # those worked out so far

    def children(self, bone: int) -> list[int]:
        return np.flatnonzero(self.parents == bone).tolist()

    def lineage(self, bone: int) -> list[int]:
        """The bone, its parent, and so on up to a root."""
        line = []
        while bone >= 0:
            line.append(bone)
            bone = int(self.parents[bone])
        return line

    def fork(self, first: int, second: int) -> int:
        """The last bone that carries both, or -1."""
        return next((bone for bone in self.lineage(first) if self.above[bone, second]), -1)

    def distance(self, first: Array | int, second: Array | int) -> Array:
        return np.asarray(np.linalg.norm(self.heads[:, first] - self.heads[:, second], axis=-1).mean(axis=0))

    def named(self, part: str) -> list[int]:
        return [bone for bone, hint in enumerate(self.hints) if part in hint.parts and self.flesh[bone]]


def read_figure(skeleton: Skeleton, chosen: list[int], every_bone: bool) -> Figure:
    """`chosen` bones always count as flesh; with `every_bone`, so do controls."""
    hints = tuple(read_name(name) for name in skeleton.names)
    skinned = skeleton.skin > 0
    # Importers flag every bone as deforming, so there a control is known by its name and its lack of skin.
    flesh = (skeleton.deforms & ~np.array([hint.control for hint in hints])) | skinned | every_bone
    flesh[chosen] = True
    poses = skeleton.poses[np.isfinite(skeleton.poses).all(axis=(1, 2, 3))]
    if len(poses) == 0:
        poses = skeleton.rest[None]
    poses = poses[np.unique(np.linspace(0, len(poses), MOST_POSES, endpoint=False).astype(int))]
    cloud = poses[0, flesh if flesh.any() else slice(None), :3, 3]
    size = max(float(np.linalg.norm(np.ptp(np.percentile(cloud, [2, 98], axis=0), axis=0))), TINY)
    rest = skeleton.rest[:, :3, 3] / size
    parents = _link(skeleton, rest, flesh, flesh.astype(int) + skinned)
    above = np.eye(len(parents), dtype=bool)
    bones, ancestors = np.arange(len(parents)), parents
    while len(bones):
        bones, ancestors = bones[ancestors >= 0], ancestors[ancestors >= 0]
        above[ancestors, bones] = True
        ancestors = parents[ancestors]
    axes = unit(poses[..., :3, :3].swapaxes(-1, -2)).swapaxes(-1, -2)
    skin = skeleton.skin / max(skeleton.skin.sum(), TINY)
    return Figure(skeleton.names, hints, flesh, skin, parents, above, rest, poses[..., :3, 3] / size, axes)


def _link(skeleton: Skeleton, rest: Array, flesh: Array, standing: Array) -> Array:
    """Parents among the flesh. A control rig hangs deform bones from mechanism bones, which stand for their twins."""
    directions = unit(skeleton.rest[:, :3, 1])
    parents = np.full(len(rest), -1)

    def stand_in(bone: int) -> int:
        twins = np.flatnonzero(
            (standing > standing[bone])
            & (np.abs(rest - rest[bone]).max(axis=1) < SAME_PLACE)
            & (directions @ directions[bone] > SAME_DIRECTION)
        )
        return int(twins[np.argmax(standing[twins])]) if len(twins) else bone

    def carries(bone: int, other: int) -> bool:
        while other not in (bone, -1):
            other = parents[other]
        return other == bone

    stand_ins = [stand_in(bone) for bone in range(len(rest))]
    for bone in np.flatnonzero(flesh):
        ancestor = skeleton.parents[bone]
        while ancestor >= 0 and parents[bone] < 0:
            options = (stand_ins[ancestor], ancestor)
            parents[bone] = next((other for other in options if flesh[other] and not carries(bone, other)), -1)
            ancestor = skeleton.parents[ancestor]
    return parents
