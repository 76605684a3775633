"""Give each leg the thigh, shin and foot that the simulation needs, whatever bones the rig has.

What is missing gets a stand-in: a bone added after the rig's own, which is measured like any other and never baked.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix, diags, hstack

from ...physics.maths import Array
from ...physics.maths.transforms import across, compose, invert, move, unit
from ..blender.skeleton import Skeleton
from ..blender.skin import Skin
from ..recognise.ends import bone_ends
from .anatomy import SIDES, Anatomy
from .shapes import FEWEST_POINTS

ANKLE = 0.03  # legs from a stand-in ankle to the end of the leg
KNEE = 0.17  # legs by which a stand-in knee is ahead of the leg's line
SHOE = 0.15  # legs from its end within which a leg's mesh is taken as its foot
ALONG_MESH = 0.75  # the cosine within which a bone points along its mesh
SLANT = 0.05  # of its distance from the bone, by which a vertex counts as less far along it
HOCK, HEEL = 0.35, 0.06  # legs over the ground: an ankle that may be a hock, and a heel that is off it
BENT = 0.65  # the cosine of a hock's bend, at most

Rig = tuple[Skeleton, dict[str, str], Skin]


def whole_legs(
    skeleton: Skeleton, roles: Mapping[str, str], skin: Skin
) -> tuple[Skeleton, dict[str, str], Skin, list[str]]:
    """The rig with its stand-ins, and a warning for each kind."""
    rig, warnings = (skeleton, dict(roles), skin), []
    if all(_on_toes(rig, side) for side in SIDES):
        for side in SIDES:
            rig[1]["foot" + side] = rig[1].pop("toe" + side)
        warnings.append("The character walks on its toes, so they are simulated as its feet. Its hocks do not bend.")
    for side in SIDES:
        if not _has_foot(rig, side):
            rig = _add_foot(rig, side)
            warnings.append(
                "The legs have no feet that bend, so each is simulated with a small sole at its end. "
                "A modelled shoe tilts with its leg, and may dip into the floor."
            )
        if "shin" + side not in roles:
            rig = _add_knee(rig, side)
            warnings.append(
                "The legs have no knees, so they are scaled a little along their length where a knee would bend."
            )
    return *rig, list(dict.fromkeys(warnings))


def _bone(rig: Rig, role: str) -> int:
    return rig[0].names.index(rig[1][role]) if role in rig[1] else -1


def _vertices(rig: Rig, *roles: str) -> Array:
    """(vertices,) bool: those that follow these bones, and what hangs from them."""
    anatomy = Anatomy.of(rig[0], rig[1])
    return rig[2].share(np.any([anatomy.below(_bone(rig, role)) for role in roles], axis=0)) > 0.5


def _has_foot(rig: Rig, side: str) -> bool:
    """A bone that moves none of a leg's mesh is only a marker, or a control."""
    if "foot" + side not in rig[1]:
        return False
    return bool(_vertices(rig, "foot" + side, "toe" + side).any() or not _vertices(rig, "thigh" + side).any())


def _on_toes(rig: Rig, side: str) -> bool:
    """Whether the leg is digitigrade: its ankle is a high, bent hock, and only its toes are near the ground."""
    bones = [_bone(rig, part + side) for part in ("thigh", "shin", "foot", "toe")]
    if min(bones) < 0 or not (toes := _vertices(rig, "toe" + side)).any():
        return False
    joints, heights = rig[0].rest[bones, :3, 3], rig[2].points[:, 2]
    thigh, shin, foot = np.diff(joints, axis=0)
    ground, leg = heights[toes].min(), np.linalg.norm(thigh) + np.linalg.norm(shin)
    heel = heights[_vertices(rig, "foot" + side) & ~toes].min(initial=joints[2, 2])
    return bool(joints[2, 2] - ground > HOCK * leg and heel - ground > HEEL * leg and unit(shin) @ unit(foot) < BENT)


def _add_foot(rig: Rig, side: str) -> Rig:
    """At the far end of the last bone's mesh, or with no mesh at the end of the bone."""
    skeleton, roles, skin = rig
    marked = "foot" + side in roles and _bone(rig, "foot" + side)
    roles = {role: name for role, name in roles.items() if role not in ("foot" + side, "toe" + side)}
    rig, last = (skeleton, roles, skin), "shin" + side if "shin" + side in roles else "thigh" + side
    bone, own = _bone(rig, last), _vertices(rig, last)
    frame = skeleton.rest[bone]
    reach = frame[:3, :3] @ bone_ends(skeleton)[bone] if marked is False else (skeleton.rest[marked] - frame)[:3, 3]
    along, length, offsets = unit(reach), float(np.linalg.norm(reach)), skin.points - frame[:3, 3]
    if own.sum() >= FEWEST_POINTS // 2:
        middle = unit(offsets[own].mean(axis=0))
        along = along if along @ middle > ALONG_MESH else middle
        # On a slanting bone, the far end of a wide mesh is a corner beside it.
        length = float(max(offsets[own] @ along - np.linalg.norm(across(offsets[own], along), axis=1) * SLANT))
    leg = length + np.linalg.norm((frame - skeleton.rest[_bone(rig, "thigh" + side)])[:3, 3])
    ankle = move(invert(frame), frame[:3, 3] + along * (length - ANKLE * leg))
    shoe = own & (offsets @ along > length - SHOE * leg)
    if not shoe.any():  # the sole is then measured from the end of the bone
        points, weights = np.vstack([skin.points, frame[:3, 3] + along * length]), skin.weights.copy()
        weights.resize(len(points), weights.shape[1])
        rig, shoe = (
            (skeleton, roles, replace(skin, points=points, weights=weights, rigid=np.append(skin.rigid, False))),
            np.append(shoe, True),
        )
    return _add(rig, "foot" + side, bone, ankle, shoe)


def _add_knee(rig: Rig, side: str) -> Rig:
    """It is bent, so that the leg can lengthen as well as shorten, and is never locked."""
    rest, thigh = rig[0].rest, _bone(rig, "thigh" + side)
    hip, ankle = rest[[thigh, _bone(rig, "foot" + side)], :3, 3]
    left, right = (move(rest[bone], bone_ends(rig[0])[bone] / 2) for bone in (_bone(rig, "thigh" + s) for s in SIDES))
    knee = (hip + ankle) / 2 + KNEE * np.cross(unit(left - right), hip - ankle)
    return _add(rig, "shin" + side, thigh, move(invert(rest[thigh]), knee), np.zeros(len(rig[2].points), bool))


def _add(rig: Rig, role: str, parent: int, place: Array, vertices: Array) -> Rig:
    """A stand-in that is fixed at a place in its parent's frame, and takes over these vertices."""
    skeleton, roles, skin = rig
    name, offset = f"\0{role}", compose(np.eye(3), place)  # no bone's name holds that character
    skeleton = Skeleton(
        names=(*skeleton.names, name),
        parents=(*skeleton.parents, parent),
        rest=np.concatenate([skeleton.rest, skeleton.rest[[parent]] @ offset]),
        lengths=np.append(skeleton.lengths, 0.0),
        deforms=np.append(skeleton.deforms, True),
        skin=np.append(skeleton.skin, vertices.sum()),
        poses=np.concatenate([skeleton.poses, skeleton.poses[:, [parent]] @ offset], axis=1),
    )
    taken = vertices.astype(float)
    kept = diags(1 - taken) @ skin.weights if len(taken) else skin.weights
    return skeleton, roles | {role: name}, replace(skin, weights=hstack([kept, csr_matrix(taken[:, None])], "csr"))
