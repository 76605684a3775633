import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from outings import level, stairs, walk, walker

from surefoot.errors import SettingError, SimulationError
from surefoot.physics.navigation.course import path_course, target_course
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.runtime.blas import one_thread
from surefoot.runtime.digest import digest
from surefoot.runtime.workers import Workers

PATIENCE = 60  # s
ENDLESS = WalkRequest(seconds=1000)


def until(workers, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        workers.attend(0.02)


def test_a_worker_gives_the_same_take_and_outlives_its_errors():
    course, _ = path_course(level([(0, 0), (3, 0.3)]), walker()[0].leg)
    request = WalkRequest(seconds=2.5, course=course, ground=stairs(0.8, 0.1))
    ring = [np.array([a, b]) for a, b in (((3, -2), (7, -2)), ((7, -2), (7, 2)), ((7, 2), (3, 2)), ((3, 2), (3, -2)))]
    walled = replace(request, course=target_course(np.array([[0.0, 5, 0]]), walker()[0].leg, ring))
    with Workers(simulate_walk, 1) as workers:
        for number, each in enumerate((walled, None, request)):
            workers.submit(number, *walker(), each)
        refused, broken, done = (workers.outcome(PATIENCE) for _ in range(3))
    assert isinstance(refused.error, SettingError) and "no way" in str(refused.error)
    assert isinstance(broken.error, SimulationError) and "AttributeError" in str(broken.error)
    with one_thread():
        assert done.number == 2 and digest(done.result) == digest(walk(**vars(request)))


def test_leaving_ends_a_busy_worker_and_an_idle_one():
    with Workers(simulate_walk, 2) as workers:
        workers.submit(0, *walker(), ENDLESS)
        until(workers, lambda: workers.shares.get(0))
    assert [process.poll() is not None for process in workers.processes] == [True, True]


def test_a_worker_that_dies_is_an_error():
    with Workers(simulate_walk, 1) as workers:
        workers.submit(0, *walker(), ENDLESS)
        until(workers, lambda: workers.shares)
        workers.processes[0].kill()
        with pytest.raises(SimulationError, match="worker process stopped"):
            raise workers.outcome(PATIENCE).error


def test_with_no_python_to_start_the_jobs_are_left_to_the_caller(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with Workers(simulate_walk, 1) as workers:
        workers.submit(7)
        assert workers.failed_to_start and (workers.claim(), workers.claim()) == (7, None)
