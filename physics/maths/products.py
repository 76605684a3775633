"""The matrix product of inner loops. Blender's NumPy may be built without BLAS, and SciPy always brings its own."""

import importlib
from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import dgemm

from . import Array


def numpy_has_blas() -> bool:
    config = importlib.import_module("numpy.__config__")
    if hasattr(config, "CONFIG"):
        return bool(config.CONFIG["Build Dependencies"]["blas"].get("found"))
    return any(map(config.get_info, ("blas_opt", "blas_ilp64_opt")))  # before NumPy 1.26


def scipy_product(left: Array, right: Array, out: Array | None = None) -> Array:
    """Of two matrices of floats. `out` must be contiguous.

    BLAS keeps a matrix by columns, so it is asked for the transpose, with whichever view of each factor needs no copy.
    """
    turn_right, turn_left = not right.flags.c_contiguous, not left.flags.c_contiguous
    first, second = right if turn_right else right.T, left if turn_left else left.T
    transposed: Array = dgemm(1.0, first, second, 0.0, None if out is None else out.T, turn_right, turn_left, True)
    return transposed.T


matrix_product: Callable[..., Array] = np.ndarray.dot if numpy_has_blas() else scipy_product
