"""Simulations side by side, in plain Python processes that never import Blender.

`multiprocessing` cannot do it: its children fail to import an add-on that is installed as an extension.
"""

import contextlib
import functools
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from ..errors import SimulationError, SurefootError

Steps = Callable[..., Generator[float, None, Any]]

_REPORT_EVERY = 0.2  # s; a report is also how a worker finds that Blender has gone
_ATTEMPTS = 3  # workers that may die on one job of a pool before the job is blamed
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# Each simulation takes some 30 MB. On Linux, handing that back and faulting it in again costs a short one 3%.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20)}
# Bullet prints to standard output, so the answers get a descriptor of their own. The packages above this one exist
# only inside Blender, so empty ones stand in for them. On Windows, PyBullet needs a library from Blender's blender.crt.
_BOOTSTRAP = """
import importlib, os, pickle, sys, types
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
runtime = os.path.abspath(os.path.join(os.path.dirname(sys.executable), "..", "..", "..", "blender.crt"))
if os.name == "nt" and os.path.isdir(runtime):
    os.add_dll_directory(runtime)
name, folder, sys.path[:] = pickle.load(sys.stdin.buffer)
package, places = name.rsplit(".", 2)[0], [folder]
while package:
    sys.modules[package] = types.ModuleType(package)
    sys.modules[package].__path__ = places
    package, places = package.rpartition(".")[0], []
importlib.import_module(name).serve(sys.stdin.buffer, answers)
"""


class JobResult(NamedTuple):
    number: int
    result: Any
    error: SurefootError | None = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _send(pipe: Any, message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve(jobs: IO[bytes], answers: IO[bytes]) -> None:
    """A worker's life. It answers each job with shares done, and then with a result and an error."""
    steps: Steps = pickle.load(jobs)
    _send(answers, "ready")
    while True:
        running, reported = steps(*pickle.load(jobs)), time.monotonic()
        try:
            while True:
                share = next(running)
                if time.monotonic() > reported + _REPORT_EVERY:
                    _send(answers, float(share))
                    reported = time.monotonic()
        except StopIteration as finished:
            _send(answers, (finished.value, None))
        except SurefootError as error:
            _send(answers, (None, error))
        except Exception:
            _send(answers, (None, SimulationError(f"A worker failed. Please report this:\n{traceback.format_exc()}")))


class _Link:
    """One worker process. Its methods wait for it, so they belong in a thread that touches nothing of Blender's."""

    def __init__(self) -> None:
        if not sys.executable:
            raise FileNotFoundError("This Python does not know its own program.")
        self.process: Any = subprocess.Popen(
            [sys.executable, "-I", "-c", _BOOTSTRAP],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | _KEEP_MEMORY,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def greet(self, steps: Steps) -> None:
        _send(self.process.stdin, (__name__, str(Path(__file__).parents[1]), sys.path))
        _send(self.process.stdin, steps)
        pickle.load(self.process.stdout)

    def run(self, arguments: Any, progress: Callable[[float], Any] = float) -> tuple[Any, SurefootError | None]:
        _send(self.process.stdin, arguments)
        while isinstance(answer := pickle.load(self.process.stdout), float):
            progress(answer)
        result, error = answer
        return result, error

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:  # closes its pipes, and waits
            pass


class Workers:
    """Processes that run one generator function on queued arguments. Leaving the `with` block ends them at once.

    A worker takes a job only when it is ready, and the caller may `claim` jobs too. So nothing waits for a slow start.
    """

    def __init__(self, steps: Steps, count: int) -> None:
        self._steps, self._count = steps, count
        self._jobs: queue.SimpleQueue[tuple[int, tuple[Any, ...]] | None] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[JobResult] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._links: list[_Link] = []
        self.shares: dict[int, float] = {}  # done of each job that a worker has taken
        self.failed_to_start = False

    @property
    def processes(self) -> list[Any]:
        return [link.process for link in self._links]

    def __enter__(self) -> Self:
        for _ in range(self._count):
            try:
                link = _Link()
            except OSError:
                self.failed_to_start = True
                break
            self._links.append(link)
            self._threads.append(threading.Thread(target=self._attend, args=(link,), daemon=True))
            self._threads[-1].start()
        return self

    def __exit__(self, *raised: object) -> None:
        for process in self.processes:
            process.kill()
            self._jobs.put(None)
        for link, thread in zip(self._links, self._threads, strict=True):
            thread.join()
            link.close()

    def submit(self, number: int, *arguments: Any) -> None:
        self._jobs.put((number, arguments))

    def claim(self) -> int | None:
        """The number of a job that no worker has begun, and that is now the caller's to do."""
        with contextlib.suppress(queue.Empty):
            if job := self._jobs.get_nowait():
                return job[0]
        return None

    def outcome(self, wait: float = 0.0) -> JobResult | None:
        with contextlib.suppress(queue.Empty):
            return self._outcomes.get(timeout=wait)
        return None

    def _attend(self, link: _Link) -> None:
        number = None
        try:
            link.greet(self._steps)
            while job := self._jobs.get():
                number, arguments = job
                self.shares[job[0]] = 0.0
                answer = link.run(arguments, functools.partial(self.shares.__setitem__, job[0]))
                self._outcomes.put(JobResult(job[0], *answer))
        except Exception as error:
            if number is None:
                self.failed_to_start = True
                return
            cause = f"Its worker process stopped ({error!r}). Free some memory, or bake the characters one at a time."
            self._outcomes.put(JobResult(number, None, SimulationError(cause)))


def _call(pickled: bytes) -> Generator[float, None, Any]:
    yield 0.0
    return pickle.loads(pickled)()


class WorkerPool(Executor):
    """An executor of worker processes. One that dies is replaced, and its job is run again.

    If no process can be started, the jobs run in a thread of this one. `kill` does not wait for jobs that have begun.
    """

    def __init__(self, count: int | None = None) -> None:
        self._count = count or usable_cores()
        self._jobs: queue.SimpleQueue[tuple[Future[Any], bytes] | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._links: dict[int, _Link] = {}
        self._guard, self._closed, self._killed = threading.Lock(), False, False
        self.failed_to_start = False

    @property
    def processes(self) -> list[Any]:
        with self._guard:
            return [link.process for link in self._links.values()]

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._closed:
            raise RuntimeError("cannot schedule new futures after shutdown")
        future: Future[Any] = Future()
        self._jobs.put((future, pickle.dumps(functools.partial(fn, *args, **kwargs))))
        if len(self._threads) < self._count:
            self._threads.append(threading.Thread(target=self._attend, args=(len(self._threads),), daemon=True))
            self._threads[-1].start()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True
        with contextlib.suppress(queue.Empty):
            while cancel_futures:
                if job := self._jobs.get_nowait():
                    job[0].cancel()
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads if wait else ():
            thread.join()

    def kill(self) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        with self._guard:
            self._killed = True
            for link in self._links.values():
                link.process.kill()
        self.shutdown()

    def _attend(self, slot: int) -> None:
        while job := self._jobs.get():
            future, pickled = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._run(slot, pickled))
                except Exception as error:
                    future.set_exception(error)
        self._dismiss(slot)

    def _run(self, slot: int, pickled: bytes) -> Any:
        for _ in range(_ATTEMPTS):
            link = self._links.get(slot) or self._hire(slot)
            if self._killed:
                break
            if link is None:
                return pickle.loads(pickled)()
            try:
                result, error = link.run((pickled,))
            except (OSError, EOFError, pickle.UnpicklingError):
                self._dismiss(slot)
                continue
            if error:
                raise error
            return result
        raise SimulationError("Worker processes keep stopping. Free some memory, or use fewer cores.")

    def _hire(self, slot: int) -> _Link | None:
        try:
            with self._guard:
                if self._killed or self.failed_to_start:
                    return None
                link = self._links[slot] = _Link()
            link.greet(_call)
            return link
        except (OSError, EOFError, pickle.UnpicklingError):
            self._dismiss(slot)
            self.failed_to_start = True
            return None

    def _dismiss(self, slot: int) -> None:
        with self._guard:
            link = self._links.pop(slot, None)
        if link:
            link.close()
