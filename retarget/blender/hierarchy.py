"""How Blender turns a bone's own location, rotation and scale (its basis) into a pose, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import compose, invert, rotate, split

UNSCALED = ("NONE", "NONE_LEGACY")


@dataclass(frozen=True)
class Link:
    """One bone's tie to its parent."""

    parent: int  # -1 for the armature object
    offset: Array  # (4, 4) the bone at rest, in its parent's rest frame
    rest: Array  # (4, 4) the bone at rest, in the object's frame
    connected: bool
    inherits_rotation: bool
    inherits_scale: bool
    local_location: bool

    def spaces(self, parent: Array, armature: Array) -> tuple[Array, Array, Array]:
        """The origin, and the axes of the location and of the rotation, given world transforms."""
        space = parent @ self.offset
        turning = space[..., :3, :3]
        sliding = turning if self.local_location else parent[..., :3, :3]
        if not (self.inherits_rotation and self.inherits_scale):
            loose = armature @ self.rest
            rotation = split(space if self.inherits_rotation else loose)[0]
            turning = rotation * split(space if self.inherits_scale else loose)[1][..., None, :]
        return space[..., :3, 3], sliding, turning

    def pose(self, parent: Array, armature: Array, basis: Array) -> Array:
        origin, sliding, turning = self.spaces(parent, armature)
        position = origin if self.connected else origin + rotate(sliding, basis[..., :3, 3])
        return compose(turning @ basis[..., :3, :3], position)

    def basis(self, parent: Array, armature: Array, pose: Array) -> Array:
        """The basis that comes nearest to the pose: it has no shear, and a connected bone cannot slide."""
        origin, sliding, turning = self.spaces(parent, armature)
        unturning, location = invert(turning), np.zeros(3)
        if not self.connected:
            location = rotate(unturning if sliding is turning else invert(sliding), pose[..., :3, 3] - origin)
        rotation, scale = split(unturning @ pose[..., :3, :3])
        return compose(rotation * scale[..., None, :], location)


def read_links(rig: Any, names: Sequence[str]) -> tuple[Link, ...]:
    index = {name: i for i, name in enumerate(names)}
    links = []
    for name in names:
        bone = rig.data.bones[name]
        rest = np.array(bone.matrix_local)
        links.append(
            Link(
                parent=index[bone.parent.name] if bone.parent else -1,
                offset=np.linalg.inv(bone.parent.matrix_local) @ rest if bone.parent else rest,
                rest=rest,
                connected=bone.use_connect and bone.parent is not None,
                inherits_rotation=bone.use_inherit_rotation,
                inherits_scale=bone.inherit_scale not in UNSCALED,
                local_location=bone.use_local_location,
            )
        )
    return tuple(links)
