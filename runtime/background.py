"""Long work that leaves a window live.

Such work is a generator, which yields the share of it that is done. A script drains it, and then nothing here adds a
yield. A window runs it as `Sliced`: what needs Blender then stops at each `pause`, and the rest runs `aside`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from .progress import Steps

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

_LEAST_SLICE = 0.002  # s

_running: "ContextVar[Sliced | None]" = ContextVar("running", default=None)
_held: list[Callable[[], None] | None] = []


class Sliced:
    """Steps that a window takes a few at a time."""

    def __init__(self, steps: Steps[Any]) -> None:
        self.steps, self.share, self.deadline = steps, 0.0, 0.0
        self.needs_file = True

    def advance(self, seconds: float) -> None:
        """For about this long. At the end of the steps, StopIteration has the result."""
        self.deadline = (end := time.monotonic() + seconds) + max(_LEAST_SLICE - seconds, 0)
        with _as(self):
            self.share = max(self.share, next(self.steps))
            while time.monotonic() < end:
                self.share = max(self.share, next(self.steps))
        for put_back in filter(None, reversed(_held)):
            put_back()


def is_sliced() -> bool:
    return _running.get() is not None


def patience(otherwise: float = 0.0) -> float:
    """How long the work may wait for something: to the end of a window's slice, or for a script, `otherwise`."""
    running = _running.get()
    return max(running.deadline - time.monotonic(), 0.0) if running else otherwise


def pause() -> Steps[None]:
    """Give the window its turn, if that is due."""
    if is_sliced() and patience() < _LEAST_SLICE:
        yield 0.0


def let_go() -> None:
    """From here on the work uses nothing of Blender's, so the user may change the file as they like."""
    if running := _running.get():
        running.needs_file = False


def needs_file() -> bool:
    running = _running.get()
    return running is None or running.needs_file


@contextmanager
def holding(put_back: Callable[[], None] | None = None) -> Iterator[None]:
    """Work has something of its own in the user's file. `put_back` is called before each of the window's turns."""
    _held.append(put_back)
    try:
        yield
    finally:
        _held.remove(put_back)


def is_holding() -> bool:
    return bool(_held)


@contextmanager
def _as(running: Sliced | None) -> Iterator[None]:
    token = _running.set(running)
    try:
        yield
    finally:
        _running.reset(token)


def complete(steps: Steps[T]) -> T:
    """Run to the result at once, even within a time slice."""
    with _as(None):
        try:
            while True:
                next(steps)
        except StopIteration as finished:
            result: T = finished.value
            return result


def drained(steps: Callable[Arguments, Steps[T]]) -> Callable[Arguments, T]:
    """The plain function for a generator whose name ends in `_steps`."""

    @wraps(steps)
    def run(*args: Arguments.args, **keywords: Arguments.kwargs) -> T:
        return complete(steps(*args, **keywords))

    run.__name__ = run.__qualname__ = steps.__name__.removesuffix("_steps")
    return run
