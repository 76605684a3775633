"""A skeleton as recognition sees it: the bones that a mesh could follow, linked as a body, in a few poses."""

from dataclasses import dataclass, field

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import TINY, move, unit
from ..blender.skeleton import Skeleton
from .ends import bone_ends
from .names import Hint, read_name

MOST_POSES = 13  # a prime, so that the poses of a clip of several cycles fall on different phases
SAME_PLACE = 1e-3  # of the figure's size
SAME_DIRECTION = 0.99  # cosine
SHORTEST_END, SHORTEST_LIMB = 0.04, 0.08  # of the figure's size, for a bone that is half of a limb, and all of one
NO_HINT = Hint(frozenset(), "", False, False)


@dataclass(frozen=True)
class Figure:
    """Lengths are in units of the figure's size, so that nothing depends on the scene's scale.

    After the real bones come stand-ins for the joints that simple rigs lack, at the ends and middles of bones.
    """

    names: tuple[str, ...]
    hints: tuple[Hint, ...]
    flesh: Array  # (bones,) bool: may be given a role
    skin: Array  # (bones,) share of the mesh that follows the bone; all zero with no mesh
    parents: Array  # (bones,) among the flesh; -1 for a root
    above: Array  # (bones, bones) bool: [a, b] if a is b or an ancestor of it
    rest: Array  # (bones, 3) heads
    heads: Array  # (poses, bones, 3) in motion if there is any, since a rest pose need not be human; else at rest
    axes: Array  # (poses, bones, 3, 3)
    moves: Array  # (poses, bones, 3) of the heads, from each pose to the next sample of the motion
    real: int  # the number of real bones
    ends: Array  # (bones,) bool: stands in for a wrist or an ankle
    unjointed: tuple[tuple[int, int, int], ...]  # the limbs that one bone could be: it, its middle, and its end
    link_costs: dict[tuple[int, int], float] = field(default_factory=dict, init=False)  # those worked out so far

    def children(self, bone: int) -> list[int]:
        return np.flatnonzero(self.parents[: self.real] == bone).tolist()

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
    some = np.unique(np.linspace(0, len(poses), MOST_POSES, endpoint=False).astype(int))
    poses, later = poses[some], poses[np.minimum(some + 1, len(poses) - 1)]
    cloud = poses[0, flesh if flesh.any() else slice(None), :3, 3]
    size = max(float(np.linalg.norm(np.ptp(np.percentile(cloud, [2, 98], axis=0), axis=0))), TINY)
    parents = _link(skeleton, skeleton.rest[:, :3, 3] / size, flesh, flesh.astype(int) + skinned)

    real, helpers = len(parents), np.array([hint.helper for hint in hints])
    carriers, offsets, unjointed = _stand_ins(skeleton, parents, flesh & ~helpers, chosen, size)
    owners, places = np.append(np.arange(real), carriers).astype(int), np.vstack([np.zeros((real, 3)), *offsets])
    rest, heads, next_heads = (move(each[..., owners, :, :], places) / size for each in (skeleton.rest, poses, later))
    parents, added = np.append(parents, carriers).astype(int), (0, len(carriers))
    ends = np.arange(len(parents)) >= real
    ends[[middle for _, middle, _ in unjointed]] = False
    return Figure(
        names=tuple(skeleton.names[owner] for owner in owners),
        hints=hints + (NO_HINT,) * len(carriers),
        flesh=np.pad(flesh, added),
        skin=np.pad(skeleton.skin / max(skeleton.skin.sum(), TINY), added),
        parents=parents,
        above=_ancestry(parents),
        rest=rest,
        heads=heads,
        axes=unit(poses[:, owners, :3, :3].swapaxes(-1, -2)).swapaxes(-1, -2),
        moves=next_heads - heads,
        real=real,
        ends=ends,
        unjointed=tuple(unjointed),
    )


def _ancestry(parents: Array) -> Array:
    above = np.eye(len(parents), dtype=bool)
    bones, ancestors = np.arange(len(parents)), parents
    while len(bones):
        bones, ancestors = bones[ancestors >= 0], ancestors[ancestors >= 0]
        above[ancestors, bones] = True
        ancestors = parents[ancestors]
    return above


def _stand_ins(
    skeleton: Skeleton, parents: Array, joints: Array, chosen: list[int], size: float
) -> tuple[list[int], list[Array], list[tuple[int, int, int]]]:
    """The bone that carries each, and its place in that bone's frame; and the limbs of one bone that they make."""
    carriers, places, unjointed, ends = list[int](), list[Array](), [], bone_ends(skeleton)

    def add(bone: int, place: Array) -> int:
        carriers.append(bone)
        places.append(place)
        return len(parents) + len(carriers) - 1

    for bone in sorted({*np.flatnonzero(joints).tolist(), *chosen}):
        frame, children = skeleton.rest[bone], np.flatnonzero(joints & (parents == bone)).tolist()
        if len(children) > 1:
            continue
        place = move(np.linalg.pinv(frame), skeleton.rest[children[0], :3, 3]) if children else ends[bone]
        length = np.inf if bone in chosen else np.linalg.norm(frame[:3, :3] @ place) / size
        if length > SHORTEST_END:
            end = children[0] if children else add(bone, place)
            if length > SHORTEST_LIMB:
                unjointed.append((bone, add(bone, place / 2), end))
    return carriers, places, unjointed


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
