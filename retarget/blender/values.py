"""Read and set an object's values: those that a curve would animate, or any for a while."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ...host import bpy
from .actions import Address


def get_value(rig: Any, path: str, index: int) -> Any:
    """The value that a curve with this address would animate, or None if the rig has no such thing."""
    try:
        value = rig.path_resolve(path)
        value = value if isinstance(value, int | float | str) else value[index]
    except (ValueError, TypeError, IndexError, KeyError):
        return None
    return value if isinstance(value, int | float) else None


def set_value(rig: Any, path: str, index: int, value: float) -> None:
    old = get_value(rig, path, index)
    if old is None or old == value:
        return
    value, holder = type(old)(value), rig.path_resolve(path)
    if not isinstance(holder, int | float):
        holder[index] = value
    elif path.endswith('"]'):
        owner, _, key = path[:-2].rpartition('["')
        (rig.path_resolve(owner) if owner else rig)[bpy.utils.unescape_identifier(key)] = value
    else:
        owner, _, key = path.rpartition(".")
        setattr(rig.path_resolve(owner) if owner else rig, key, value)


@contextmanager
def changed(owner: Any, **values: Any) -> Iterator[None]:
    """Set attributes for a while."""
    old = {name: getattr(owner, name) for name, value in values.items() if getattr(owner, name) != value}
    try:
        for name in old:
            setattr(owner, name, values[name])
        yield
    finally:
        for name in reversed(old):
            setattr(owner, name, old[name])


def set_values(subject: Any, values: Mapping[Address, float]) -> None:
    for address, value in values.items():
        set_value(subject, *address, value)


def get_values(subject: Any, addresses: Iterable[Address]) -> dict[Address, float]:
    return {address: float(value) for address in addresses if (value := get_value(subject, *address)) is not None}
