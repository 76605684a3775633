"""Long work that leaves a window live.

Such work is a generator, which yields the share of it that is done. A script drains it, and then nothing here starts a
thread or adds a yield. A window runs it in a `time_slice` at a time: what needs Blender then stops at each `pause`,
and what does not runs `aside`, in a thread. Both ways do the same sums in the same order.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from .progress import Steps

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

_LEAST_WAIT, _LAST_WAIT = 0.002, 0.05  # s for the thread: in any slice, and once it has been told to stop

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_running: "ContextVar[_Task | None]" = ContextVar("running", default=None)  # set only in the thread
_held: list[Callable[[], None] | None] = []


@cache
def _thread() -> Any:
    """There is only one, as each would keep the memory of a simulator for itself."""
    from concurrent.futures import ThreadPoolExecutor  # late, as it would slow the enabling of the add-on

    return ThreadPoolExecutor(1, "Surefoot")


class _Abandoned(Exception):
    """Ends work whose result nobody waits for."""


class _Task:
    """Steps that the thread takes."""

    latest: "_Task | None" = None

    def __init__(self, steps: Steps[Any], scale: float | None) -> None:
        self.scale, self.share, self.wanted = scale, 0.0, True
        self.recorder: Any = None  # of the simulation that it began last
        self.ended, self.future = threading.Event(), _thread().submit(self._run, steps)
        self.future.add_done_callback(lambda _, ended=self.ended: ended.set())
        _Task.latest = self

    def _run(self, steps: Steps[Any]) -> Any:
        _running.set(self)
        try:
            with closing(steps):
                while self.wanted:
                    self.share = next(steps)
        except StopIteration as finished:
            return finished.value
        finally:
            self.recorder = None


def announce(recorder: Any) -> None:
    """Called as each simulation begins, so that a window can watch it at no cost to its ticks."""
    if task := _running.get():
        if not task.wanted:
            raise _Abandoned
        task.recorder = recorder


def watched() -> tuple[Any, float] | None:
    """The recorder of the simulation that is running for a window, and its metres in a scene unit."""
    task = _Task.latest
    recorder = task and task.wanted and task.recorder
    return (recorder, task.scale) if task and recorder and task.scale else None


def steps_aside(steps: Steps[T], scale: float | None = None) -> Steps[T]:
    """Run steps that touch nothing of Blender's. With a `scale`, what they simulate is `watched`."""
    if _deadline.get() is None:
        if _Task.latest and not _running.get():
            _Task.latest.ended.wait()  # a cancelled one may still be stopping
        return (yield from steps)
    task = _Task(steps, scale)
    try:
        while not task.ended.wait(max((_deadline.get() or 0) - time.monotonic(), _LEAST_WAIT)):
            yield task.share
    finally:
        task.wanted = False
        if task.ended.wait(_LAST_WAIT):
            _Task.latest = None
    yield from pause()
    result: T = task.future.result()
    return result


def aside(function: Callable[Arguments, T], *args: Arguments.args, **keywords: Arguments.kwargs) -> Steps[T]:
    """Call a function that touches nothing of Blender's."""

    def call() -> Steps[T]:
        yield from ()
        return function(*args, **keywords)

    return steps_aside(call())


def pause() -> Steps[None]:
    """Give the window its turn, if that is due."""
    deadline = _deadline.get()
    if deadline is not None and time.monotonic() >= deadline:
        yield 0.0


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
def _until(deadline: float | None) -> Iterator[None]:
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def time_slice(steps: Steps[Any], seconds: float) -> float:
    """Advance for about this long, and give the most that was yielded. At their end, StopIteration has the result."""
    deadline = time.monotonic() + seconds
    with _until(deadline):
        share = next(steps)
        while time.monotonic() < deadline:
            share = max(share, next(steps))
    for put_back in filter(None, reversed(_held)):
        put_back()
    return share


def complete(steps: Steps[T]) -> T:
    """Run to the result at once, even within a time slice."""
    with _until(None):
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
