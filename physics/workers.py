"""Simulations side by side, in plain Python processes that never import Blender.

`multiprocessing` cannot do it: its children fail to import an add-on that is installed as an extension.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from ..errors import SimulationError, SurefootError

Steps = Callable[..., Generator[float, None, Any]]

_REPORT_EVERY = 0.2  # s; a report is also how a worker finds that Blender has gone
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# Bullet prints to standard output, so the answers get a descriptor of their own. The packages above this one exist
# only inside Blender, so empty ones stand in for them.
_BOOTSTRAP = """
import importlib, os, pickle, sys, types
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
name, folder, sys.path[:] = pickle.load(sys.stdin.buffer)
package, places = name.rsplit(".", 2)[0], [folder]
while package:
    sys.modules[package] = types.ModuleType(package)
    sys.modules[package].__path__ = places
    package, places = package.rpartition(".")[0], []
importlib.import_module(name).serve(sys.stdin.buffer, answers)
"""


class Outcome(NamedTuple):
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


class Workers:
    """Processes that run one generator function on queued arguments. Leaving the `with` block ends them at once.

    A worker takes a job only when it is ready, and the caller may `claim` jobs too. So nothing waits for a slow start.
    """

    def __init__(self, steps: Steps, count: int) -> None:
        self._steps, self._count = steps, count
        self._jobs: queue.SimpleQueue[tuple[int, tuple[Any, ...]] | None] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self.processes: list[subprocess.Popen[bytes]] = []
        self.shares: dict[int, float] = {}  # done of each job that a worker has taken
        self.failed_to_start = False

    def __enter__(self) -> Self:
        for _ in range(self._count):
            try:
                process = subprocess.Popen(
                    [sys.executable, "-I", "-c", _BOOTSTRAP],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | _ONE_THREAD,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError:
                self.failed_to_start = True
                break
            self.processes.append(process)
            self._threads.append(threading.Thread(target=self._attend, args=(process,), daemon=True))
            self._threads[-1].start()
        return self

    def __exit__(self, *raised: object) -> None:
        for process in self.processes:
            process.kill()
            self._jobs.put(None)
        for process, thread in zip(self.processes, self._threads, strict=True):
            thread.join()
            with contextlib.suppress(OSError), process:  # closes its pipes, and waits
                pass

    def submit(self, number: int, *arguments: Any) -> None:
        self._jobs.put((number, arguments))

    def claim(self) -> int | None:
        """The number of a job that no worker has begun, and that is now the caller's to do."""
        with contextlib.suppress(queue.Empty):
            if job := self._jobs.get_nowait():
                return job[0]
        return None

    def outcome(self, wait: float = 0.0) -> Outcome | None:
        with contextlib.suppress(queue.Empty):
            return self._outcomes.get(timeout=wait)
        return None

    def _attend(self, process: Any) -> None:
        """Talk to one worker, in a thread that touches nothing of Blender's."""
        number = None
        try:
            _send(process.stdin, (__name__, str(Path(__file__).parents[1]), sys.path))
            _send(process.stdin, self._steps)
            pickle.load(process.stdout)
            while job := self._jobs.get():
                number, arguments = job
                self.shares[number] = 0.0
                _send(process.stdin, arguments)
                while isinstance(answer := pickle.load(process.stdout), float):
                    self.shares[number] = answer
                self._outcomes.put(Outcome(number, *answer))
        except Exception as error:
            if number is None:
                self.failed_to_start = True
                return
            cause = f"Its worker process stopped ({error!r}). Free some memory, or bake the characters one at a time."
            self._outcomes.put(Outcome(number, None, SimulationError(cause)))
