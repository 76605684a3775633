"""Work that needs nothing of Blender's. For a window it runs in a worker process, and for a script in place.

Both ways do the same sums. One worker is kept between bakes, with what they leave for each other.
"""

import importlib
import sys
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any, TypeVar

from ..errors import SimulationError
from .background import Arguments, is_sliced, patience, pause
from .link import Order, WorkerLink, WorkerLost
from .memory import SHARED
from .progress import Steps

T = TypeVar("T")

LOST = "Surefoot's worker process stopped. Nothing was changed. Free some memory, and try again."
_STOPPING = 0.5  # s that a cancelled job may keep the worker, before another is started


class _Kept:
    spare: WorkerLink | None = None
    watched: tuple[WorkerLink, float] | None = None
    unable = False  # to start a worker


def aside(function: Callable[Arguments, T], *args: Arguments.args, **keywords: Arguments.kwargs) -> Steps[T]:
    """Call a function of a module, which changes none of its arguments. Blender's objects in them are inert."""
    return _run(Order(function, args, keywords), None)


def steps_aside(scale: float | None, steps: Callable[..., Steps[T]], *arguments: Any) -> Steps[T]:
    """The same for a generator function. With a `scale`, what it simulates is `watched`."""
    return _run(Order(steps, arguments, watched=scale is not None), scale)


def watched() -> tuple[Any, float] | None:
    """The latest glimpse of the simulation that is running for a window, and its metres in a scene unit."""
    link, scale = _Kept.watched or (None, 0.0)
    return (link.progress.glimpse, scale) if link and link.progress.glimpse else None


def dismiss() -> None:
    """End the worker that is kept."""
    if _Kept.spare:
        _Kept.spare.close()
    _Kept.spare, _Kept.unable = None, False


def clear_cache() -> None:
    """Free what earlier bakes left for later ones. The next bake takes longer, and gives the same keys."""
    SHARED.clear()
    dismiss()


def _run(order: Order, scale: float | None) -> Steps[Any]:
    if link := (yield from _free_worker()) if is_sliced() else None:
        return (yield from _in_worker(link, order, scale))
    result = order.function(*order.arguments, **order.keywords)
    if isinstance(result, Generator):
        result = yield from result
    yield from pause()
    return result


def _free_worker() -> Steps[WorkerLink | None]:
    while not _Kept.unable:
        link, _Kept.spare, given_up = _Kept.spare, None, time.monotonic() + _STOPPING
        try:
            link = link or WorkerLink()
            while link.busy or link.is_due():
                if link.is_due(patience()):
                    link.advance()
                elif link.ready and time.monotonic() > given_up:
                    link.close()
                    raise WorkerLost
                yield from pause()
            return link
        except WorkerLost:
            _Kept.unable = not (link and link.ready)
        except GeneratorExit:
            _keep(link)
            raise
    return None


def _in_worker(link: WorkerLink, order: Order, scale: float | None) -> Steps[Any]:
    answer = None
    try:
        link.give(order)
        _Kept.watched = (link, scale) if scale else _Kept.watched
        while answer is None:
            while answer is None and link.is_due(patience()):
                answer = link.advance()
                if not patience():
                    break
            yield link.progress.share
    except WorkerLost:
        raise SimulationError(LOST) from None
    finally:
        _Kept.watched = None if scale else _Kept.watched
        _keep(link)
    if answer.error:
        raise answer.error
    return answer.result


def _keep(link: WorkerLink | None) -> None:
    if link and not link.connection.closed:
        with suppress(WorkerLost):
            link.abandon()
            link, _Kept.spare = _Kept.spare, link
            if link:
                link.close()


def importing(*libraries: str) -> Steps[None]:
    """For a window, import them a little at a time: first in the worker, which tells in what order it did so."""
    if is_sliced() and not all(name in sys.modules for name in libraries):
        wanted = {*(name.partition(".")[0] for name in libraries), "numpy", "scipy", *sys.stdlib_module_names}
        for name in (yield from aside(_imported, libraries)):
            package = name.rpartition(".")[0]
            if name not in sys.modules and name.partition(".")[0] in wanted and (not package or package in sys.modules):
                with suppress(ImportError, OSError):  # the import that needs it says what is wrong
                    importlib.import_module(name)
                yield from pause()


def _imported(libraries: tuple[str, ...]) -> list[str]:
    """Each module comes after those that it imports."""
    for name in libraries:
        with suppress(ImportError, OSError):
            importlib.import_module(name)
    return list(sys.modules)
