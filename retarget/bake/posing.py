"""From where bones should be in the world to the values that put them there."""

from dataclasses import dataclass

from ...physics.maths import Array
from ...physics.maths.transforms import invert
from ..blender.hierarchy import Link
from ..blender.wiring import Wiring
from .evaluating import Evaluation, Poses


@dataclass
class Posing:
    """The bases that take nodes to their `targets`, when the nodes that have no target have the given `bases`.

    That is exact unless a constraint moves a target's parent. Such a parent is taken to be where it was last
    `seen`, carried along by the bone that it follows; so on a control rig, evaluate and solve again until it settles.
    """

    links: tuple[Link, ...]
    wiring: Wiring
    armature: Array
    targets: Poses
    bases: Poses
    seen: Evaluation
    wanted: Poses  # of the body
    first: bool  # what was seen had not been solved for these targets

    def __post_init__(self) -> None:
        self.solved: dict[int, Array] = {}
        self.keyed: dict[int, Array] = {}  # where the bones of IK chains are before the solver turns them
        self._poses, self._before = {-1: self.armature}, {**self.seen.poses, -1: self.seen.armature}
        self._links = {pair for chain in self.wiring.chains for pair in zip(chain.bones, chain.bones[1:], strict=False)}
        self._chained = {bone for chain in self.wiring.chains for bone in chain.bones}
        for node in sorted(self.targets):
            self.pose(node)

    def pose(self, node: int) -> Array:
        if node not in self._poses:
            self._poses[node] = self.targets.get(node, self._before[node])  # what a dependency cycle finds
            plain = node not in self.wiring.constrained
            self._poses[node] = (
                self._own(node, self.pose(self.links[node].parent)) if plain else self._constrained(node)
            )
        return self._poses[node]

    def _own(self, bone: int, parent: Array) -> Array:
        """The pose that the bone's own keys give it."""
        link = self.links[bone]
        if bone in self.targets:
            self.solved[bone] = link.basis(parent, self.armature, self.targets[bone])
        return link.pose(parent, self.armature, self.solved[bone] if bone in self.targets else self.bases[bone])

    def _constrained(self, node: int) -> Array:
        anchor, targets, before = self.wiring.anchors[node], self.targets, self._before
        carried: Array = self.pose(anchor) @ invert(before[anchor]) @ before[node]
        hoped = targets.get(node, self.wanted.get(node, carried) if self.first or node in self._chained else carried)
        if node in self.wiring.adopted:
            if node in targets:
                self.solved[node] = self.seen.bases[node] @ invert(carried) @ hoped
        elif node in targets or node in self._chained:
            parent = self.links[node].parent
            start = self.pose(parent)
            hinted = node in self._chained and (parent in targets or (parent, node) in self._links)
            own = self._own(node, self.keyed.get(parent, start) if hinted else start)
            hoped = own if node in self.wiring.free else hoped
        if node in self._chained:
            self.keyed[node] = hoped
        if not self.first and (node in targets or node in self._chained) and node not in self.wiring.adopted:
            return before[node] if node in targets else carried  # once aimed, its constraints have the last word
        return hoped
