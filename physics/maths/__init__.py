"""Arithmetic that knows nothing of bodies."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
