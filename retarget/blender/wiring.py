"""How a rig's constraints and drivers tie its bones to one another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .actions import bone_path, owner_path

REPARENTING = ("CHILD_OF", "ARMATURE")
CHAINED = ("IK", "SPLINE_IK")


@dataclass(frozen=True)
class Wiring:
    inputs: tuple[frozenset[int], ...]  # for each bone, the bones that its pose directly depends on
    anchors: tuple[int, ...]  # the bone that each moves with most nearly, or -1
    constrained: frozenset[int]  # bones whose pose is not just their parent's and their own keys'
    adopted: frozenset[int]  # bones that a constraint carries as a parent would
    chained: frozenset[int]  # bones that an IK solver turns
    poled: frozenset[int]  # those of them whose own keys are only a hint, as a pole aims them

    def upstream(self, bones: Iterable[int]) -> set[int]:
        """The bones, and all that they depend on."""
        found = set(bones)
        pending = list(found)
        while pending:
            new = self.inputs[pending.pop()] - found
            found |= new
            pending.extend(new)
        return found


def live_constraints(bone: Any) -> list[Any]:
    return [constraint for constraint in bone.constraints if constraint.enabled and constraint.influence > 0]


def read_wiring(rig: Any, evaluated: Any, names: Sequence[str], parents: Sequence[int]) -> Wiring:
    """`evaluated` is the rig as the cycle has it, with its drivers' switches set."""
    index = {name: i for i, name in enumerate(names)}
    inputs = [{parent} - {-1} for parent in parents]
    anchors = list(parents)
    constrained, adopted, chained, poled = (set[int]() for _ in range(4))
    for bone, name in enumerate(names):
        for constraint in live_constraints(evaluated.pose.bones[name]):
            targets = [index[target] for target in _targets(constraint, rig) if target in index]
            chain = [bone]
            while constraint.type in CHAINED and len(chain) != constraint.chain_count and parents[chain[-1]] >= 0:
                chain.append(parents[chain[-1]])
            for member in chain:
                inputs[member].update(targets, chain)
            constrained.update(chain)
            chained.update(chain if constraint.type in CHAINED else ())
            poled.update(chain if getattr(constraint, "pole_target", None) else ())
            if constraint.type in REPARENTING:
                adopted.add(bone)
            copies = constraint.type == "COPY_TRANSFORMS" and constraint.owner_space in ("WORLD", "POSE")
            if targets and constraint.influence > 0.5 and (copies or constraint.type in REPARENTING):
                anchors[bone] = targets[0]
    owners = {bone_path(name): bone for name, bone in index.items()}
    for curve in rig.animation_data.drivers if rig.animation_data else ():
        driven = owners.get(owner_path(curve.data_path))
        if driven is None or curve.mute:
            continue
        for target in (target for variable in curve.driver.variables for target in variable.targets):
            inputs[driven].update({index.get(target.bone_target, -1), owners.get(owner_path(target.data_path), -1)})
        inputs[driven].discard(-1)
        if curve.data_path[len(owner_path(curve.data_path)) :].startswith((".location", ".rotation_", ".scale")):
            constrained.add(driven)
    return Wiring(
        tuple(map(frozenset, inputs)), tuple(anchors), *map(frozenset, (constrained, adopted, chained, poled))
    )


def _targets(constraint: Any, rig: Any) -> list[str]:
    """The names of the rig's bones that a constraint reads, the weightiest first."""
    if constraint.type == "ARMATURE":
        weighted = sorted((t for t in constraint.targets if t.weight > 0), key=lambda target: -target.weight)
        pairs = [(target.target, target.subtarget) for target in weighted]
    else:
        pairs = [
            (getattr(constraint, f"{kind}target", None), getattr(constraint, f"{kind}subtarget", ""))
            for kind in ("", "pole_")
        ]
    return [bone for target, bone in pairs if target is not None and target.original == rig]
