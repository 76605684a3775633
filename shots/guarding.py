"""What every public function shares: whatever it is given must still exist, and it computes on one BLAS thread."""

import dataclasses
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from .. import arguments as check
from ..errors import RigError, SettingError
from ..host import bpy
from ..runtime.background import needs_file
from ..runtime.blas import one_thread
from ..runtime.progress import Steps

_DEEPEST = 5  # lists within lists
Blocks = list[tuple[str, Any]]  # each with the name of its argument


def _blocks(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    if isinstance(value, bpy.types.ID):
        yield value
        yield from value.all_objects if isinstance(value, bpy.types.Collection) and _exists(value) else ()
    elif depth and dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from _blocks(vars(value), depth)
    elif depth and isinstance(value, list | tuple | set | Mapping):
        for each in itertools.islice(value.values() if isinstance(value, Mapping) else value, check.MOST_GROUNDS):
            yield from () if isinstance(each, float | int) else _blocks(each, depth - 1)


def _exists(block: Any) -> bool:
    try:
        return bool(block.session_uid)
    except ReferenceError:
        return False


def _require(blocks: Blocks) -> None:
    for name, block in blocks:
        if not _exists(block):
            if name in ("rig", "source"):
                raise RigError(f"The {name} has been deleted. Select the character's armature.")
            raise SettingError(f"What was given as {name} has been deleted. Give another.")


@contextmanager
def _guarded(blocks: Blocks) -> Iterator[None]:
    _require(blocks)
    try:
        with one_thread():
            yield
    except ReferenceError as error:
        _require(blocks)
        raise SettingError(
            "Something that was in use was deleted meanwhile. Nothing was changed: try again."
        ) from error


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    """A generator is checked again whenever it is resumed, as the caller may have changed the file."""
    parameters = list(inspect.signature(function).parameters)

    def given(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Blocks:
        named = dict(zip(parameters, arguments, strict=False)) | keywords
        return [(name, block) for name, value in named.items() for block in _blocks(value)]

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with _guarded(given(arguments, keywords)):
            return function(*arguments, **keywords)

    @functools.wraps(function)
    def steps(*arguments: Any, **keywords: Any) -> Steps[Any]:
        with _guarded(blocks := given(arguments, keywords)), closing(function(*arguments, **keywords)) as work:
            while True:
                try:
                    share = next(work)
                except StopIteration as finished:
                    return finished.value
                yield share
                _require(blocks if needs_file() else [])

    return steps if inspect.isgeneratorfunction(function) else call
