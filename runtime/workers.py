"""Simulations side by side, in worker processes. Nothing happens between two calls of `attend`."""

import functools
import os
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple, Self

from ..errors import SimulationError, SurefootError
from .link import Order, WorkerLink, WorkerLost

_ATTEMPTS = 3  # workers that may die on one job of a pool before the job is blamed
_WAIT = 0.02  # s at a time, for a caller who waits for one job


class JobResult(NamedTuple):
    number: int
    result: Any
    error: SurefootError | None = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Processes that run one function on queued arguments. Leaving the `with` block ends them at once.

    A worker takes a job only when it is ready, and the caller may `claim` jobs too. So nothing waits for a slow start.
    """

    lost = "Its worker process stopped. Free some memory, or bake the characters one at a time."
    attempts = 1

    def __init__(self, function: Callable[..., Any], count: int) -> None:
        self._function, self._count, self._links = function, count, list[WorkerLink]()
        self._jobs, self._outcomes = deque[tuple[int, tuple[Any, ...]]](), deque[JobResult]()
        self._taken, self._deaths = dict[WorkerLink, tuple[int, tuple[Any, ...]]](), Counter[int]()
        self.shares: dict[int, float] = {}  # done of each job that a worker has taken
        self.failed_to_start = False

    @property
    def processes(self) -> list[Any]:
        return [link.process for link in self._links]

    def __enter__(self) -> Self:
        self._hire(self._count)
        return self

    def __exit__(self, *raised: object) -> None:
        for link in self._links:
            link.close()

    def submit(self, number: int, *arguments: Any) -> None:
        self._jobs.append((number, arguments))

    def claim(self) -> int | None:
        """The number of a job that no worker has begun, and that is now the caller's to do."""
        return self._jobs.popleft()[0] if self._jobs else None

    def outcome(self, wait: float = 0.0) -> JobResult | None:
        end = time.monotonic() + wait
        self.attend()
        while not self._outcomes and self._links and (left := end - time.monotonic()) > 0:
            self.attend(left)
        return self._outcomes.popleft() if self._outcomes else None

    def attend(self, wait: float = 0.0) -> None:
        """Take in what the workers have sent, and give a job to each that is free."""
        from multiprocessing import connection

        self._hire(min(self._count, len(self._jobs) + len(self._taken)))
        if wait and self._links:
            connection.wait([link.connection for link in self._links], wait)
        for link in list(self._links):
            try:
                self._exchange(link)
            except WorkerLost:
                self._bury(link)

    def _exchange(self, link: WorkerLink) -> None:
        while link.is_due() or (self._jobs and not link.busy):
            if not link.is_due():
                self._taken[link] = self._jobs.popleft()
                link.give(Order(self._function, self._taken[link][1]))
            answer = link.advance()
            if link in self._taken:
                self.shares[self._taken[link][0]] = link.progress.share
            if answer:
                self._outcomes.append(JobResult(self._taken.pop(link)[0], *answer))

    def _hire(self, count: int) -> None:
        try:
            while len(self._links) < count and not self.failed_to_start:
                self._links.append(WorkerLink())
        except WorkerLost:
            self.failed_to_start = True

    def _bury(self, link: WorkerLink) -> None:
        self._links.remove(link)
        self.failed_to_start |= not link.ready
        if job := self._taken.pop(link, None):
            self._deaths[job[0]] += 1
            if self._deaths[job[0]] < self.attempts:
                self._jobs.appendleft(job)
            else:
                self._outcomes.append(JobResult(job[0], None, SimulationError(self.lost)))


def _call(job: Callable[[], Any]) -> Any:
    return job()


class _PoolWorkers(Workers):
    lost = "Worker processes keep stopping. Free some memory, or use fewer cores."
    attempts = _ATTEMPTS


class _Attended(Future[Any]):
    pool: "WorkerPool"

    def result(self, timeout: float | None = None) -> Any:
        while timeout is None and not self.done():
            self.pool.attend(_WAIT)
        return super().result(0)


class WorkerPool(Executor):
    """An executor of worker processes. One that dies is replaced, and its job is run again.

    If no process can be started, `attend` runs the jobs in this one. `shutdown` does not wait for any job.
    """

    def __init__(self, count: int | None = None) -> None:
        self._workers, self._submitted = _PoolWorkers(_call, count or usable_cores()), 0
        self._open: dict[int, tuple[Future[Any], Callable[[], Any]]] = {}

    @property
    def processes(self) -> list[Any]:
        return self._workers.processes

    @property
    def failed_to_start(self) -> bool:
        return self._workers.failed_to_start

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future, job = _Attended(), functools.partial(fn, *args, **kwargs)
        future.pool, self._open[self._submitted] = self, (future, job)
        self._workers.submit(self._submitted, job)
        self._submitted += 1
        return future

    def attend(self, wait: float = 0.0) -> None:
        """Settle at most one future."""
        outcome = self._workers.outcome(wait)
        if not (outcome or self.processes) and self.failed_to_start and (number := self._workers.claim()) is not None:
            outcome = JobResult(number, self._open[number][1]())
        if outcome and (future := self._open.pop(outcome.number)[0]).set_running_or_notify_cancel():
            self._workers.shares.pop(outcome.number, None)
            future.set_exception(outcome.error) if outcome.error else future.set_result(outcome.result)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._workers.__exit__()
        while self._open:
            self._open.popitem()[1][0].cancel()
