"""From where bones should be in the world to the values that put them there."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...physics.maths import Array
from ...physics.maths.transforms import invert
from ..blender.hierarchy import Link
from ..blender.wiring import Wiring


@dataclass(frozen=True)
class Evaluation:
    """What Blender made of some bases. Each array has a row for each frame, or one for all."""

    armature: Array
    poses: Mapping[int, Array]
    bases: Mapping[int, Array]
    aimed: bool  # the bases were solved for the same targets


def solve_bases(
    links: tuple[Link, ...],
    wiring: Wiring,
    armature: Array,
    targets: Mapping[int, Array],
    bases: Mapping[int, Array],
    seen: Evaluation,
) -> dict[int, Array]:
    """The bases that take bones to their `targets`, when the bones that have no target have the given `bases`.

    That is exact unless a constraint moves a target's parent. Such a parent is taken to be where it was last
    `seen`, carried along by the bone that it follows; so on a control rig, evaluate and solve again until it settles.
    """
    solver = _Solver(links, wiring, armature, targets, bases, seen)
    for bone in sorted(targets):
        solver.pose(bone)
    return solver.solved


@dataclass
class _Solver:
    """Not a closure: one that calls itself would keep a whole take's poses until the garbage is next collected."""

    links: tuple[Link, ...]
    wiring: Wiring
    armature: Array
    targets: Mapping[int, Array]
    bases: Mapping[int, Array]
    seen: Evaluation

    def __post_init__(self) -> None:
        self.solved: dict[int, Array] = {}
        self._poses, self._before = {-1: self.armature}, {**self.seen.poses, -1: self.seen.armature}

    def pose(self, bone: int) -> Array:
        if bone not in self._poses:
            self._poses[bone] = self.targets.get(bone, self._before[bone])  # what a dependency cycle finds
            self._poses[bone] = self._constrained(bone) if bone in self.wiring.constrained else self._plain(bone)
        return self._poses[bone]

    def _plain(self, bone: int) -> Array:
        link = self.links[bone]
        parent = self.pose(link.parent)
        if bone in self.targets:
            self.solved[bone] = link.basis(parent, self.armature, self.targets[bone])
        return link.pose(parent, self.armature, self.solved[bone] if bone in self.targets else self.bases[bone])

    def _constrained(self, bone: int) -> Array:
        link, anchor, targets, before = self.links[bone], self.wiring.anchors[bone], self.targets, self._before
        carried: Array = self.pose(anchor) @ invert(before[anchor]) @ before[bone]
        if bone not in targets:
            return carried
        if bone in self.wiring.adopted:
            self.solved[bone] = self.seen.bases[bone] @ invert(carried) @ targets[bone]
            return targets[bone]
        in_chain = {bone, link.parent} <= self.wiring.chained and link.parent in targets
        parent = targets[link.parent] if in_chain else self.pose(link.parent)
        self.solved[bone] = link.basis(parent, self.armature, targets[bone])
        return before[bone] if self.seen.aimed else targets[bone]  # once aimed, its constraints have the last word
