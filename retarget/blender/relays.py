"""Let a take move bones that have drivers, and leave those drivers in charge under any other action.

A driver overrides keys, and no key can mute it. So the user's driver is pointed at a custom property of its bone, the
take keys a second one, and a relay on the channel passes on one or the other, as the bone's switch says. The relay's
expression is simple enough to run with scripts off.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from .actions import Address, Curves, bone_path, owner_path
from .wiring import transform_drivers

SWITCH, KEYED, DRIVEN = "surefoot_playing", "surefoot_keyed", "surefoot_driven"


def _property(kind: str, path: str, index: int) -> Address:
    """The custom property that stands in for a bone's channel."""
    owner = owner_path(path)
    name = kind if kind == SWITCH else f"{kind} {path[len(owner) + 1 :]} {index}"
    return f'{owner}["{name}"]', 0


def relayed(curves: Curves, driven: Collection[Address]) -> Curves:
    """The further curves that a take needs, so that its keys play on the `driven` channels."""
    keyed = [address for address in driven if address in curves]
    return {_property(KEYED, *at): curves[at] for at in keyed} | {_property(SWITCH, *at): np.ones(1) for at in keyed}


def add_relays(rig: Any, keyed: Collection[Address]) -> None:
    """Those that an action with these curves needs."""
    bones = {bone_path(bone.name): bone for bone in rig.pose.bones} if rig.pose else {}
    for curve in list(transform_drivers(rig)):
        path, index = curve.data_path, curve.array_index
        bone = bones.get(owner_path(path))
        if bone is None or _property(KEYED, path, index) not in keyed:
            continue
        sources = {kind: _property(kind, path, index)[0] for kind in (DRIVEN, KEYED, SWITCH)}
        curve.data_path, curve.array_index = sources[DRIVEN], 0
        added = rig.animation_data.drivers.new(path, index=index)
        added.keyframe_points.clear()  # they would round the value
        relay = added.driver
        for kind, source in sources.items():
            bone[source.rpartition('["')[2][:-2]] = 0.0 if kind == SWITCH else rig.path_resolve(path)[index]
            variable = relay.variables.new()
            variable.name, variable.targets[0].id, variable.targets[0].data_path = kind, rig, source
        relay.type, relay.expression = "SCRIPTED", f"lerp({DRIVEN}, {KEYED}, {SWITCH})"


def remove_relays(rig: Any) -> None:
    for bone in [bone for bone in rig.pose.bones if SWITCH in bone] if rig.pose else ():
        drivers, owner = rig.animation_data and rig.animation_data.drivers, bone_path(bone.name)
        for name in [name for name in bone.keys() if name.startswith((SWITCH, KEYED, DRIVEN))]:  # noqa: SIM118
            if drivers and name.startswith(DRIVEN) and (curve := drivers.find(f'{owner}["{name}"]')):
                _, channel, index = name.split()
                if relay := drivers.find(f"{owner}.{channel}", index=int(index)):
                    drivers.remove(relay)
                curve.data_path, curve.array_index = f"{owner}.{channel}", int(index)
            del bone[name]
