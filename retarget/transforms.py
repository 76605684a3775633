"""Batched arithmetic on 3×3 rotations and 4×4 transforms. Leading axes broadcast."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..physics.segments import Array

X, Y, Z = np.eye(3)
TINY = 1e-12


def unit(vectors: Array) -> Array:
    """Scaled to length one; zero stays zero."""
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), TINY)[..., None]


def dot(first: Array, second: Array) -> Array:
    products: Array = np.einsum("...i,...i->...", first, second)  # numpy sums along a short axis slowly
    return products


def across(vectors: Array, axis: Array) -> Array:
    """What is left of the vectors without their part along a unit axis."""
    return vectors - dot(vectors, axis)[..., None] * axis


def rotate(rotations: Array, vectors: Array) -> Array:
    return (rotations @ vectors[..., None])[..., 0]


def unrotate(rotations: Array, vectors: Array) -> Array:
    return rotate(transpose(rotations), vectors)


def transpose(matrices: Array) -> Array:
    return np.swapaxes(matrices, -1, -2)


def move(transforms: Array, points: Array) -> Array:
    return rotate(transforms[..., :3, :3], points) + transforms[..., :3, 3]


def turn(axis: Array, angles: Array | float) -> Array:
    """Rotations about unit axes."""
    vectors = axis * np.asarray(angles)[..., None]
    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def swing(start: Array, end: Array) -> Array:
    """The shortest rotations from one direction to another."""
    normal = np.cross(unit(start), unit(end))
    sine, cosine = np.linalg.norm(normal, axis=-1), dot(unit(start), unit(end))
    any_normal = np.cross(start, np.eye(3)[np.argmin(np.abs(start), axis=-1)])
    return turn(unit(np.where(sine[..., None] > 1e-9, normal, any_normal)), np.arctan2(sine, cosine))


def axes(left: Array, up: Array) -> Array:
    """Rotations whose Z is `up` and whose Y is as near to `left` as can be."""
    z = unit(up)
    y = unit(across(left, z))
    return np.stack(np.broadcast_arrays(np.cross(y, z), y, z), axis=-1)


def compose(linear: Array, positions: Array) -> Array:
    transforms = np.zeros((*np.broadcast_shapes(linear.shape[:-2], positions.shape[:-1]), 4, 4))
    transforms[..., :3, :3], transforms[..., :3, 3], transforms[..., 3, 3] = linear, positions, 1.0
    return transforms


def invert(transforms: Array) -> Array:
    """The inverse, kept finite for bones that an animator has scaled to nothing."""
    try:
        return np.linalg.inv(transforms)
    except np.linalg.LinAlgError:
        return np.linalg.pinv(transforms)


def split(transforms: Array) -> tuple[Array, Array]:
    """Rotations and scales. As in Blender, Y is exact under shear, and a mirror negates all three scales."""
    linear = transforms[..., :3, :3]
    scales = np.sqrt(dot(transpose(linear), transpose(linear)))
    y = linear[..., 1] / np.maximum(scales[..., 1:2], TINY)
    x = unit(across(linear[..., 0], y))
    z = np.cross(x, y)
    sign = np.where(dot(z, linear[..., 2]) < 0, -1.0, 1.0)[..., None]
    rotations = np.stack([x * sign, y * sign, z], axis=-1)
    if not (scales > TINY).all():
        rotations = np.where(scales.min(axis=-1)[..., None, None] > TINY, rotations, np.eye(3))
    return rotations, scales * sign


def mean_rotation(rotations: Array) -> Array:
    """The rotation nearest to the mean over the first axis."""
    left, _, right = np.linalg.svd(rotations.mean(axis=0))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def mean_transform(transforms: Array) -> Array:
    rotations, scales = split(transforms)
    return compose(mean_rotation(rotations) * scales.mean(axis=0)[..., None, :], transforms[..., :3, 3].mean(axis=0))


def yaw(rotations: Array) -> Array:
    """The heading of frames that are roughly upright, in radians about Z from +X."""
    return np.arctan2(rotations[..., 1, 0] - rotations[..., 0, 1], rotations[..., 0, 0] + rotations[..., 1, 1])
