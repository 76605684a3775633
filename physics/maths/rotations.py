"""Batched rotation helpers for the inner loops, where building a scipy Rotation would cost more than the work."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from . import Array, stable

# vector @ _SKEW is the vector's cross-product matrix, flattened.
_SKEW = np.cross(np.eye(3)[None], np.eye(3)[:, None]).transpose(1, 2, 0).reshape(3, 9)
_VEE = np.ascontiguousarray(_SKEW.T / 2)
_IDENTITY = np.eye(3)


def _quaternion_table() -> Array:
    """A rotation matrix is linear in the products of its quaternion's components: (w² − v·v) I + 2 vvᵀ + 2 w [v]×."""
    table = np.zeros((4, 4, 3, 3))
    table[3, 3] = _IDENTITY
    table[3, :3] = 2 * _SKEW.reshape(3, 3, 3)
    table[:3, :3] = 2 * np.einsum("ik,jl->ijkl", _IDENTITY, _IDENTITY) - np.multiply.outer(_IDENTITY, _IDENTITY)
    return table.reshape(16, 9)


_QUATERNION = _quaternion_table()


def skew(vectors: Array) -> Array:
    """(..., 3) to the matrices (..., 3, 3) that take the cross product from the left."""
    return vectors.reshape(-1, 3).dot(_SKEW).reshape(*vectors.shape, 3)


def vee(matrices: Array) -> Array:
    """The axis times the sine of the angle of rotations (..., 3, 3): for small ones, the rotation vector."""
    return matrices.reshape(-1, 9).dot(_VEE).reshape(matrices.shape[:-1])


def cross(a: Array, b: Array) -> Array:
    """As `numpy.cross` for equal shapes (..., 3), at a fifth of its overhead."""
    return 2 * vee(b[..., :, None] * a[..., None, :])


def from_quaternions(quaternions: Array) -> Array:
    """Unit quaternions (n, 4), as x, y, z, w, to matrices (n, 3, 3)."""
    return (quaternions[:, :, None] * quaternions[:, None, :]).reshape(-1, 16).dot(_QUATERNION).reshape(-1, 3, 3)


def from_vectors(vectors: Array) -> Array:
    """Rotation vectors (..., 3) to matrices (..., 3, 3)."""
    flat = vectors.reshape(-1, 3)
    angle = np.sqrt(np.einsum("ij,ij->i", flat, flat))[:, None] + 1e-12
    quaternions = np.concatenate([flat * (stable.sin(angle / 2) / angle), stable.cos(angle / 2)], axis=1)
    return from_quaternions(quaternions).reshape(*vectors.shape, 3)


def logarithms(rotations: Array) -> Array:
    """Matrices (..., 3, 3) to rotation vectors."""
    vectors: Array = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_rotvec().reshape(rotations.shape[:-1])
    return vectors


def about(axis: int, angles: Array | float) -> Array:
    """Rotations (..., 3, 3) about the X, Y or Z axis."""
    cos, sin = stable.cos(angles), stable.sin(angles)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*np.shape(angles), 3, 3))
    matrices[..., axis, axis] = 1.0
    matrices[..., i, i] = matrices[..., j, j] = cos
    matrices[..., j, i] = sin
    matrices[..., i, j] = -sin
    return matrices


def apply(matrices: Array, vectors: Array) -> Array:
    """Each matrix (..., 3, 3) times its vector (..., 3)."""
    return np.einsum("...ij,...j->...i", matrices, vectors)


def wrap(angle: float) -> float:
    """The same angle, between −π and π."""
    return math.remainder(angle, math.tau)
