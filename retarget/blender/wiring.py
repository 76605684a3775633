"""How a rig's constraints and drivers tie its bones to one another, and to the objects that are its controls.

A node is a bone or such an object. The objects are numbered after the bones.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...host import bpy
from .actions import bone_path, owner_path

REPARENTING = ("CHILD_OF", "ARMATURE")
TRACKING = ("TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK")
STEERING = ("COPY_LOCATION", "COPY_ROTATION", "COPY_TRANSFORMS", "STRETCH_TO", *TRACKING)
SPACES = {"WORLD", "POSE", "LOCAL", "LOCAL_WITH_PARENT"}


@dataclass(frozen=True)
class Chain:
    """An IK constraint."""

    bones: tuple[int, ...]  # that it turns, from the root to the tip
    length: float  # of the last bone, whose tail reaches for the target
    target: int  # -1 if it is no node
    pole: int
    pole_angle: float  # rad
    turns_tip: bool  # the last bone also takes the target's rotation
    path: str


@dataclass(frozen=True)
class RotationCopy:
    """A Copy Rotation constraint between two bones."""

    owner: int
    target: int
    spaces: tuple[str, str]  # theirs
    order: str  # of the Euler angles that it copies
    signs: tuple[int, ...]  # for X, Y and Z: -1 if inverted


@dataclass(frozen=True)
class Wiring:
    inputs: tuple[frozenset[int], ...]  # for each node, the nodes that its pose directly depends on
    anchors: tuple[int, ...]  # the node that each moves with most nearly, or -1
    constrained: frozenset[int]  # nodes whose pose is not just their parent bone's and their own keys'
    adopted: frozenset[int]  # nodes that something else carries as a parent bone would
    free: frozenset[int]  # nodes that go where their own keys put them, so long as every chain and copy agrees
    chains: tuple[Chain, ...]
    copies: tuple[RotationCopy, ...]
    objects: tuple[Any, ...]

    def upstream(self, nodes: Iterable[int]) -> set[int]:
        """The nodes, and all that they depend on."""
        found = set(nodes)
        pending = list(found)
        while pending:
            new = self.inputs[pending.pop()] - found
            found |= new
            pending.extend(new)
        return found


def live_constraints(bone: Any) -> list[Any]:
    return [each for each in bone.constraints if each.enabled and each.influence > 0 and each.is_valid]


def transform_drivers(rig: Any) -> Iterator[Any]:
    """The drivers that set a bone's location, rotation or scale."""
    for curve in rig.animation_data.drivers if rig.animation_data else ():
        owner = owner_path(curve.data_path)
        if owner and not curve.mute and curve.data_path[len(owner) :].startswith((".location", ".rotation_", ".scale")):
            yield curve


def control_objects(rig: Any) -> list[Any]:
    """The objects that steer the rig's bones and no other rig's, and that can be keyed."""

    def steering(subject: Any) -> dict[Any, None]:
        return {
            target: None
            for bone in subject.pose.bones
            for each in bone.constraints
            if each.type == "IK" or each.type in STEERING
            for target, _ in _targets(each)
            if target.type == "EMPTY" or (each.type == "IK" and target.type != "ARMATURE")
        }

    own, carrier = steering(rig), rig
    while carrier := carrier.parent:
        own.pop(carrier, None)
    others = [each for each in bpy.data.objects if own and each.pose and each != rig and each.users_scene]
    shared = {target for other in others for target in steering(other)}
    return [each for each in own if each not in shared and not each.library]


def read_wiring(rig: Any, evaluated: Any, names: Sequence[str], parents: Sequence[int]) -> Wiring:
    """`evaluated` is the rig as the cycle has it, with its drivers' switches set."""
    objects = control_objects(rig)
    nodes = {(rig, name): i for i, name in enumerate(names)}
    nodes |= {(each, ""): i for i, each in enumerate(objects, len(names))}
    anchors = [*parents, *(nodes.get((each.parent, each.parent_bone), -1) for each in objects)]
    inputs = [{anchor} - {-1} for anchor in anchors]
    adopted = set(range(len(names), len(nodes)))
    constrained, bound, chains, copies = set(adopted), set[int](), [], []
    for node, owner in enumerate([*(evaluated.pose.bones[name] for name in names), *objects]):
        for constraint in live_constraints(owner):
            targets = [nodes[target] for target in _targets(constraint) if target in nodes]
            moved = _moved_by(constraint, node, parents)
            for member in moved:
                inputs[member].update(targets, moved)
            constrained.update(moved)
            if constraint.type == "IK" and moved:
                target, pole = (nodes.get(_target(constraint, kind), -1) for kind in ("", "pole_"))
                length, path = rig.data.bones[names[moved[-1]]].length, constraint.path_from_id()
                chains.append(Chain(moved, length, target, pole, constraint.pole_angle, constraint.use_rotation, path))
            elif targets and max(node, targets[0]) < len(names) and _replaces_rotation(constraint):
                order = next(each for each in (constraint.euler_order, owner.rotation_mode, "XYZ") if len(each) == 3)
                signs = tuple(-1 if getattr(constraint, f"invert_{axis}") else 1 for axis in "xyz")
                copies.append(
                    RotationCopy(node, targets[0], (constraint.owner_space, constraint.target_space), order, signs)
                )
            else:
                (adopted if constraint.type in REPARENTING else bound).update(moved)
            follows = constraint.type == "COPY_TRANSFORMS" and constraint.owner_space in ("WORLD", "POSE")
            if targets and constraint.influence > 0.5 and (follows or constraint.type in REPARENTING):
                anchors[node] = targets[0]
    owners = {bone_path(name): bone for bone, name in enumerate(names)}
    drivers = list(rig.animation_data.drivers) if rig.animation_data else []
    driven_paths = {curve.data_path for curve in drivers}
    for curve in drivers:
        driven = owners.get(owner_path(curve.data_path))
        if driven is None or curve.mute:
            continue
        for each in (target for variable in curve.driver.variables for target in variable.targets):
            # A custom property is a switch, and does not depend on its bone's pose unless it is driven too.
            posed = each.id == rig and (not each.data_path.endswith('"]') or each.data_path in driven_paths)
            read = owners.get(owner_path(each.data_path), -1) if posed else -1
            inputs[driven].update({nodes.get((each.id, each.bone_target), -1), read} - {-1})
    bound.update(owners[path] for curve in transform_drivers(rig) if (path := owner_path(curve.data_path)) in owners)
    return Wiring(
        inputs=tuple(map(frozenset, inputs)),
        anchors=tuple(anchors),
        constrained=frozenset(constrained | bound),
        adopted=frozenset(adopted),
        free=frozenset(nodes.values()) - bound,
        chains=tuple(chains),
        copies=tuple(copies),
        objects=tuple(objects),
    )


def _replaces_rotation(constraint: Any) -> bool:
    known = {constraint.owner_space, constraint.target_space} <= SPACES
    return bool(constraint.type == "COPY_ROTATION" and constraint.mix_mode == "REPLACE" and known)


def _moved_by(constraint: Any, owner: int, parents: Sequence[int]) -> tuple[int, ...]:
    """The nodes that a constraint moves, parents first."""
    if constraint.type not in ("IK", "SPLINE_IK"):
        return (owner,)
    moved: list[int] = []
    bone = owner if getattr(constraint, "use_tail", True) else parents[owner]
    while constraint.target and bone >= 0 and not 0 < constraint.chain_count == len(moved):
        moved.insert(0, bone)
        bone = parents[bone]
    return tuple(moved)


def _target(holder: Any, kind: str = "") -> tuple[Any, str]:
    """An object or None, and the name of a bone in it."""
    target = getattr(holder, f"{kind}target", None)
    bone = getattr(holder, f"{kind}subtarget", "") if target and target.type == "ARMATURE" else ""
    return target and target.original, bone


def _targets(constraint: Any) -> list[tuple[Any, str]]:
    """What a constraint reads, the weightiest first."""
    found = [_target(constraint), _target(constraint, "pole_")]
    if constraint.type == "ARMATURE":
        found = [_target(each) for each in sorted(constraint.targets, key=lambda each: -each.weight) if each.weight > 0]
    if constraint.type == "SPLINE_IK" and constraint.target:
        hooks = [each for each in constraint.target.original.modifiers if each.type == "HOOK"]
        found += [(hook.object, hook.subtarget) for hook in hooks]
    return [target for target in found if target[0] is not None]
