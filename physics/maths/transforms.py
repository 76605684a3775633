"""Batched arithmetic on 3×3 rotations and 4×4 transforms. Leading axes broadcast."""

import numpy as np
from scipy.spatial.transform import Rotation

from . import Array, stable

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
    return dot(rotations, vectors[..., None, :])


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
    return turn(unit(np.where(sine[..., None] > 1e-9, normal, any_normal)), stable.arctan2(sine, cosine))


def axes(left: Array, up: Array) -> Array:
    """Rotations whose Z is `up` and whose Y is as near to `left` as can be."""
    z = unit(up)
    y = unit(across(left, z))
    return np.stack(np.broadcast_arrays(np.cross(y, z), y, z), axis=-1)


def compose(linear: Array, positions: Array) -> Array:
    transforms = np.zeros((*np.broadcast_shapes(linear.shape[:-2], positions.shape[:-1]), 4, 4))
    transforms[..., :3, :3], transforms[..., :3, 3], transforms[..., 3, 3] = linear, positions, 1.0
    return transforms


def _elements(matrices: Array) -> Array:
    """(3, 3, ...) by row and column. Whole arrays of one element are quicker to work on than many small matrices."""
    return np.moveaxis(matrices[..., :3, :3], (-2, -1), (0, 1)).copy()


def _cross(first: Array, second: Array) -> Array:
    """Of vectors (3, ...)."""
    (a, b, c), (x, y, z) = first, second
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x])


def invert(transforms: Array) -> Array:
    """The inverse, kept finite for bones that an animator has scaled to nothing."""
    x, y, z = _elements(transforms).swapaxes(0, 1)
    rows = np.array([_cross(y, z), _cross(z, x), _cross(x, y)])
    volume = (rows[0] * x).sum(axis=0)
    if (volume == 0).any():
        return np.linalg.pinv(transforms)
    linear = np.ascontiguousarray(np.moveaxis(rows / volume, (0, 1), (-2, -1)))
    return linear if transforms.shape[-1] == 3 else compose(linear, -rotate(linear, transforms[..., :3, 3]))


def split(transforms: Array) -> tuple[Array, Array]:
    """Rotations and scales. As in Blender, Y is exact under shear, and a mirror negates all three scales."""
    linear = _elements(transforms)
    scales = np.sqrt((linear * linear).sum(axis=0))
    y = linear[:, 1] / np.maximum(scales[1], TINY)
    x = linear[:, 0] - (linear[:, 0] * y).sum(axis=0) * y
    x /= np.maximum(np.sqrt((x * x).sum(axis=0)), TINY)
    z = _cross(x, y)
    sign = np.where((z * linear[:, 2]).sum(axis=0) < 0, -1.0, 1.0)
    rotations = np.moveaxis(np.array([x * sign, y * sign, z]), (1, 0), (-2, -1)).copy()
    rotations[~(scales > TINY).all(axis=0)] = np.eye(3)
    return rotations, np.moveaxis(scales * sign, 0, -1)


def to_quaternions(rotations: Array) -> Array:
    """Rotations (n, 3, 3) as w, x, y, z. scipy would spend five times as long on checking that they are rotations."""
    (a, b, c), (d, e, f), (g, h, i) = _elements(rotations)
    # Four times the quaternion's outer product with itself. The row with the largest diagonal is the most accurate.
    outer = np.array(
        [
            [1 + a + e + i, h - f, c - g, d - b],
            [h - f, 1 + a - e - i, b + d, c + g],
            [c - g, b + d, 1 - a + e - i, f + h],
            [d - b, c + g, f + h, 1 - a - e + i],
        ]
    )
    return unit(outer[outer.diagonal().argmax(axis=1), :, np.arange(len(rotations))])


def quaternions_between(quaternions: Array, places: Array) -> Array:
    """As `curves.look_up`, but the short way round."""
    before, share = np.divmod(places * (len(quaternions) - 1), 1)
    first, second = (quaternions.take(before.astype(int) + step, 0, mode="clip") for step in (0, 1))
    second *= np.where(dot(first, second) < 0, -1.0, 1.0)[..., None]
    return unit(first + share[:, None, None] * (second - first))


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
    return stable.arctan2(rotations[..., 1, 0] - rotations[..., 0, 1], rotations[..., 0, 0] + rotations[..., 1, 1])
