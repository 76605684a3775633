"""Elementwise functions whose last bit does not depend on where their arrays lie in memory.

Before 2.0.2, numpy takes an output that lies just past an input for an overlap, and gives up its SIMD loop for a
scalar one that rounds differently (numpy pull request 26972). A walk on the edge turns that bit into a fall. It
touches the transcendental functions on AVX-512, and the product and modulus of complex arrays on AVX2 as well.
So use these for them, and `power` for any `**` on an array but a square or a square root.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import Array


def _isolated(ufunc: Any, given: type = float, result: type = float) -> Callable[..., Any]:
    """A strided input seems to reach past its own end, so it is copied. The output gets a gap on either side."""

    def call(*operands: Any) -> Any:
        inputs: list[Array] = [np.asarray(each, given, order="C") for each in operands]
        extent = np.broadcast(*inputs)
        output: Array = np.empty(extent.size + 2, result)[1:-1].reshape(extent.shape)
        return ufunc(*inputs, out=output)[()]

    return call if np.lib.NumpyVersion(np.__version__) < "2.0.2" else ufunc


sin, cos, tan, tanh = map(_isolated, (np.sin, np.cos, np.tan, np.tanh))
arcsin, arccos, arctan, arctan2 = map(_isolated, (np.arcsin, np.arccos, np.arctan, np.arctan2))
exp, expm1, log, log1p, log2, power = map(_isolated, (np.exp, np.expm1, np.log, np.log1p, np.log2, np.power))
product, modulus = _isolated(np.multiply, complex, complex), _isolated(np.absolute, complex)


def angle(numbers: Any) -> Any:
    return arctan2(np.imag(numbers), np.real(numbers))


def turn(angles: Any) -> Any:
    """The complex numbers of length 1 at these angles. numpy has only a scalar loop for them."""
    return np.exp(1j * angles)
