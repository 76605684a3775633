"""The last resort for a part of the body that its controls cannot pose: keys on its own bones, with nothing over."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..blender import actions
from ..blender.actions import Address, Curves
from ..blender.stage import Stage
from ..blender.wiring import transform_drivers
from .binding import bind_bones
from .character import RiggedCharacter

LIMB_NAMES = ("left arm", "right arm", "left leg", "right leg", "head")


@dataclass(frozen=True)
class Bypass:
    character: RiggedCharacter  # as if it had none of those constraints and drivers
    switches: Curves  # that turn the constraints off
    driven: Collection[Address]  # the channels of the drivers


def bypass(stage: Stage, character: RiggedCharacter, limbs: Collection[int]) -> Bypass:
    """Free those limbs from their constraints and drivers.

    With the trunk, which is -1, the whole body is freed. The drivers stay off on the stage.
    """
    rig, skeleton, wiring, old = stage.rig, character.reading.skeleton, character.wiring, character.binding
    binding = bind_bones(character.measured, old.body, character.links, skeleton.skin > 0)
    freed = {*binding.seats, *binding.still}
    if -1 not in limbs:
        own = {bone: seat for bone, seat in old.body.items() if seat.limb in limbs}
        freed = set(own)
        aims = tuple(aim for aim in old.aims if freed.isdisjoint(aim.chain.bones))
        binding = replace(old, seats={**old.seats, **own}, aims=aims)
    # An IK chain may reach into the limb from a helper that is no part of the body.
    cut = [chain for chain in wiring.chains if freed.intersection(chain.bones)]
    held = [each for bone in sorted(freed) for each in rig.pose.bones[skeleton.names[bone]].constraints if each.enabled]
    paths = [each.path_from_id() for each in held] + [chain.path for chain in cut]
    switches = {(f"{path}.enabled", 0): np.zeros(1) for path in paths if f"{path}.enabled" not in character.overlays}
    owners, drivers = {actions.bone_path(skeleton.names[bone]) for bone in freed}, list(transform_drivers(rig))
    driven = []
    for number, curve in enumerate(rig.animation_data.drivers):
        if curve in drivers and actions.owner_path(curve.data_path) in owners:
            driven.append((curve.data_path, curve.array_index))
            stage.set(f"animation_data.drivers[{number}].mute", 0, True)
    inputs, anchors = list(wiring.inputs), list(wiring.anchors)
    for bone in freed:
        inputs[bone], anchors[bone] = frozenset({skeleton.parents[bone]} - {-1}), skeleton.parents[bone]
    wiring = replace(
        wiring,
        inputs=tuple(inputs),
        anchors=tuple(anchors),
        constrained=wiring.constrained - freed,
        copies=tuple(copy for copy in wiring.copies if copy.owner not in freed),
        chains=tuple(chain for chain in wiring.chains if chain not in cut),
    )
    return Bypass(replace(character, binding=binding, wiring=wiring), switches, driven)


def bypass_warning(limbs: Collection[int], error: float) -> str:
    part = "body" if -1 in limbs else " and the ".join(LIMB_NAMES[limb] for limb in sorted(limbs))
    return (
        f"The rig's controls cannot give the simulated pose: they miss it by {error * 100:.1f} cm. So the take keys "
        f"the bones of the {part}, and their constraints and drivers are off while it plays."
    )
