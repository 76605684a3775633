"""Another animated character as a collider: a convex solid for each of its limbs."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..physics.maths import Array
from ..physics.maths.transforms import invert, move, split
from ..physics.world.props import Prop
from ..retarget.blender.clock import first_frame, scene_fps
from ..retarget.blender.objects import View
from ..retarget.blender.sample import read_rig
from ..retarget.blender.skeleton import Skeleton
from ..retarget.blender.skin import Skin
from ..retarget.blender.stage import read_matrices, staged
from ..retarget.measure.flesh import DIRECTIONS
from ..runtime.background import complete

_SMALL, _MOST = 0.09, 24  # of the whole figure, under which a bone goes with its parent; solids
_GIRTH = 0.035  # of the whole figure, the radius of a bone that has no mesh
_AROUND = DIRECTIONS[::4]


def _clouds(skeleton: Skeleton, skin: Skin) -> dict[int, Array]:
    """By bone, the points at rest that it carries."""
    if len(skin.points):
        points, owners = skin.points, skin.strongest()
    else:
        heads = skeleton.rest[:, :3, 3]
        tails = heads + split(skeleton.rest)[0][..., 1] * skeleton.lengths[:, None]
        balls = np.stack([heads, tails], axis=1)[:, :, None] + _GIRTH * np.ptp(heads, axis=0).max() * _AROUND
        points, owners = balls.reshape(-1, 3), np.arange(len(heads)).repeat(2 * len(_AROUND))
    small = _SMALL * np.ptp(points, axis=0).max()
    while True:
        merged = owners.copy()
        for bone in reversed(range(len(skeleton.names))):
            own = merged == bone
            if own.any() and skeleton.parents[bone] >= 0 and np.ptp(points[own], axis=0).max() < small:
                merged[own] = skeleton.parents[bone]
        if len(bones := np.unique(merged)) <= _MOST or small > np.ptp(points, axis=0).max():
            return {int(bone): points[merged == bone] for bone in bones[:_MOST]}
        small *= 1.3


def limb_props(rig: object, view: View, name: str, frames: int, scale: float) -> list[Prop]:
    """They follow whatever the armature plays on the take's first `frames`. `scale` is the metres in a scene unit."""
    with staged(rig) as stage:
        skeleton, skin, _ = complete(read_rig(stage, [first_frame()], False))
    clouds, evaluated = _clouds(skeleton, skin), view.at(0)
    order = [evaluated.pose.bones.find(skeleton.names[bone]) for bone in clouds]
    poses = np.array(
        [
            np.array((seen := view.at(frame)).matrix_world) @ read_matrices(seen.pose.bones, "matrix")[order]
            for frame in range(frames)
        ]
    )
    moves = np.flatnonzero((poses[1:] != poses[:-1]).any(axis=(1, 2, 3)))
    props = []
    for (bone, cloud), track in zip(
        clouds.items(), poses[: moves[-1] + 2 if len(moves) else 1].swapaxes(0, 1), strict=True
    ):
        outline, (rotations, sizes) = cloud[np.unique((cloud @ DIRECTIONS.T).argmax(axis=0))], split(track)
        own = move(invert(skeleton.rest[bone]), outline) * sizes[0] * scale
        if len(own) >= 4:
            hull = ConvexHull(own, qhull_options="QJ").simplices
            props.append(
                Prop(
                    name, own, hull, 1 / scene_fps(), track[:, :3, 3] * scale, Rotation.from_matrix(rotations).as_quat()
                )
            )
    return props
