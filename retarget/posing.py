"""From where bones should be in the world to the values that put them there."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..physics.segments import Array
from .hierarchy import Link
from .transforms import invert
from .wiring import Wiring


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
    solved: dict[int, Array] = {}
    poses: dict[int, Array] = {-1: armature}
    before = {**seen.poses, -1: seen.armature}

    def pose(bone: int) -> Array:
        if bone in poses:
            return poses[bone]
        link = links[bone]
        poses[bone] = targets.get(bone, before[bone])  # what a dependency cycle finds
        if bone in wiring.constrained:
            anchor = wiring.anchors[bone]
            carried = pose(anchor) @ invert(before[anchor]) @ before[bone]
            if bone not in targets:
                poses[bone] = carried
            elif bone in wiring.adopted:
                solved[bone] = seen.bases[bone] @ invert(carried) @ targets[bone]
            else:
                in_chain = {bone, link.parent} <= wiring.chained and link.parent in targets
                solved[bone] = link.basis(
                    targets[link.parent] if in_chain else pose(link.parent), armature, targets[bone]
                )
                if seen.aimed:
                    poses[bone] = before[bone]  # its constraints have the last word
        else:
            if bone in targets:
                solved[bone] = link.basis(pose(link.parent), armature, targets[bone])
            poses[bone] = link.pose(pose(link.parent), armature, solved[bone] if bone in targets else bases[bone])
        return poses[bone]

    for bone in sorted(targets):
        pose(bone)
    return solved
