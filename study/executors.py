"""Where jobs run: on local worker processes, on the caller's executor, or on a Dask cluster."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from typing import Any

from ..errors import SettingError, SimulationError, SurefootError
from ..runtime.background import patience
from ..runtime.blas import on_one_thread
from ..runtime.workers import WorkerPool

Job = tuple[Callable[..., Any], tuple[Any, ...]]

_WAIT = 0.02  # s for a job, before the caller gets its turn
_AHEAD, _AHEAD_LOCALLY = 1024, 256  # jobs handed out at once: enough to fill a cluster, or one machine
_BURST = 32  # jobs handed out between two yields
_CONNECTING = 10  # s


@contextmanager
def executing(executor: Any = None, scheduler: Any = None, cores: int | None = None) -> Iterator[Executor]:
    """The caller's own executor is left running."""
    if sum(choice is not None for choice in (executor, scheduler, cores)) > 1:
        raise SettingError("Give only one of executor, scheduler and cores.")
    if executor is not None:
        if not isinstance(executor, Executor):
            raise SettingError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
        yield executor
    elif scheduler is not None:
        with _client(scheduler) as client:
            yield client.get_executor(pure=False)
    else:
        with WorkerPool(cores) as pool:
            yield pool


def _client(scheduler: Any) -> Any:
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise SettingError(f"scheduler must be a Dask scheduler's address, as tcp://host:port, not {scheduler!r}.")
    try:
        from distributed import Client
    except ImportError as error:
        raise SettingError("A scheduler needs Dask. Install surefoot[cluster], or leave it out.") from error
    if not __name__.startswith("surefoot."):
        raise SettingError("A cluster's workers cannot import a Blender extension. Use the command `surefoot study`.")
    try:
        return Client(scheduler, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at '{scheduler}' ({error}). Check the address.") from error


def finishing(executor: Executor, jobs: Iterable[Job]) -> Generator[list[tuple[int, Any]], None, None]:
    """Yields the index and result of the jobs that have just finished, often none. Closing it cancels the rest."""
    waiting, ahead = enumerate(jobs), _AHEAD_LOCALLY if isinstance(executor, WorkerPool) else _AHEAD
    running: dict[Future[Any], int] = {}
    try:
        while True:
            for index, (function, arguments) in itertools.islice(waiting, min(ahead - len(running), _BURST)):
                running[executor.submit(on_one_thread, function, *arguments)] = index
            if not running:
                return
            yield [(running.pop(future), future.result()) for future in _done(executor, running)]
    except SurefootError:
        raise
    except Exception as error:
        raise SimulationError(
            f"The workers failed ({error!r}). Check that they are running, and have this version of Surefoot."
        ) from error
    finally:
        for future in running:
            future.cancel()


def _done(executor: Executor, running: Iterable[Future[Any]]) -> list[Future[Any]]:
    if isinstance(executor, WorkerPool):
        executor.attend(patience(_WAIT))
        return [future for future in running if future.done()]
    return list(wait(running, patience(_WAIT), FIRST_COMPLETED).done)
