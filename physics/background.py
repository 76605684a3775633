"""Long work that leaves a window live.

Such work is a generator, which yields the share of it that is done. A script drains it, and then nothing here starts a
thread or adds a yield. A window runs it in a `time_slice` at a time: what needs Blender then stops at each `pause`,
and what does not runs `aside`, in a thread. Both ways do the same sums in the same order.
"""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

T = TypeVar("T")
Arguments = ParamSpec("Arguments")
Steps = Generator[float, None, T]

_LEAST_WAIT, _LAST_WAIT = 0.002, 0.05  # s for the thread: in any slice, and once it has been told to stop

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_held: list[Callable[[], None] | None] = []


class Abandoned(Exception):
    """Ends a thread whose result nobody waits for."""


class Task(threading.Thread):
    """Tasks run one after another, so the physics never has two threads of ours in it."""

    latest: "Task | None" = None

    def __init__(self, steps: Steps[Any], scale: float | None) -> None:
        super().__init__(name="Surefoot", daemon=True)
        self._steps, self._earlier, Task.latest = steps, Task.latest, self
        self.scale, self.share, self.wanted = scale, 0.0, True
        self.recorder: Any = None  # of the simulation that it began last
        self.ending: BaseException | None = None  # StopIteration holds the result

    def run(self) -> None:
        if self._earlier:
            self._earlier.join()
        self._earlier = None
        try:
            with closing(self._steps):
                while self.wanted:
                    self.share = next(self._steps)
        except BaseException as ending:
            self.ending = ending if self.wanted else None
        self.recorder = None


def announce(recorder: Any) -> None:
    """Called as each simulation begins, so that a window can watch it at no cost to its ticks."""
    if isinstance(task := threading.current_thread(), Task):
        if not task.wanted:
            raise Abandoned
        task.recorder = recorder


def watched() -> tuple[Any, float] | None:
    """The recorder of the simulation that is running for a window, and its metres in a scene unit."""
    task = Task.latest
    recorder = task and task.wanted and task.recorder
    return (recorder, task.scale) if task and recorder and task.scale else None


def steps_aside(steps: Steps[T], scale: float | None = None) -> Steps[T]:
    """Run steps that touch nothing of Blender's. With a `scale`, what they simulate is `watched`."""
    if _deadline.get() is None:
        if Task.latest and Task.latest is not threading.current_thread():
            Task.latest.join()
        return (yield from steps)
    task = Task(steps, scale)
    task.start()
    try:
        while True:
            task.join(max((_deadline.get() or 0) - time.monotonic(), _LEAST_WAIT))
            if not task.is_alive():
                break
            yield task.share
    finally:
        task.wanted = False
        task.join(_LAST_WAIT)
    ending, task.ending = task.ending, None
    if not isinstance(ending, StopIteration):
        raise ending or Abandoned
    yield from pause()
    result: T = ending.value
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
