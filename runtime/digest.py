"""Digests of plain data, which are equal only for equal content, and results remembered by them."""

import hashlib
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from .memory import SHARED

T = TypeVar("T")

_PLAIN = (type(None), bool, int, float, complex, str, bytes, slice, Enum, np.generic)
_OVERHEAD = 64  # bytes that Python spends on an object, roughly


def _pieces(value: Any, found: list[Any]) -> list[Any]:
    """Buffers that spell the value out."""
    if isinstance(value, _PLAIN):
        found.append(f"{value!r},".encode(errors="backslashreplace"))
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        found += f"{value.dtype}{value.shape}".encode(), np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    else:
        if isinstance(value, Mapping):
            parts = list(value.items())
        elif isinstance(value, set | frozenset):
            parts = sorted(value)
        elif isinstance(value, tuple | list):
            parts = list(value)
        elif callable(value):
            raise TypeError(f"{value!r} has no content that could be digested")
        else:
            # What a frozen dataclass has cached is no part of its content.
            parts = [getattr(value, name) for name in getattr(value, "__dataclass_fields__", None) or vars(value)]
        found.append(f"{type(value).__name__}{len(parts)}(".encode())
        for part in parts:
            _pieces(part, found)
    return found


def digest(*values: Any) -> bytes:
    """Of numbers, text, arrays, and containers and objects made of those."""
    state = hashlib.sha256()
    for piece in _pieces(values, []):
        state.update(piece)
    return state.digest()


def size_of(*values: Any) -> int:
    """Roughly the bytes that such values hold."""
    return sum(len(piece) + _OVERHEAD for piece in _pieces(values, []))


def remembered(function: Callable[..., T], *arguments: Any) -> T:
    """The result of a function that depends on nothing but its arguments. The caller must not change it."""
    key = digest(function.__module__, function.__qualname__, arguments)
    if (result := SHARED.recall(key)) is None:
        result = function(*arguments)
        SHARED.keep(key, result, size_of(result))
    found: T = result
    return found
