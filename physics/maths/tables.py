"""Linear and quadratic functions as tables, so that an inner loop evaluates them for many rows in one product."""

from collections.abc import Callable

import numpy as np

from . import Array


def linear_table(function: Callable[[Array], Array], size: int) -> Array:
    """The table T for which `x @ T` is a linear function of vectors x (size,), flattened."""
    return np.array([function(basis).ravel() for basis in np.eye(size)])


def quadratic_table(function: Callable[[Array], Array], size: int) -> tuple[Array, Array, Array]:
    """Indices i and j, and the table T, for which `(x[i] * x[j]) @ T` is a quadratic form of x (size,), flattened."""
    basis, squares = np.eye(size), linear_table(function, size)
    i, j = np.triu_indices(size)
    sums = np.array([function(basis[a] + basis[b]).ravel() for a, b in zip(i, j, strict=True)])
    table = np.where((i == j)[:, None], squares[i], sums - squares[i] - squares[j])
    used = table.any(axis=1)
    return i[used], j[used], table[used]
