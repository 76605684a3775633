import functools
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from outings import walker

from surefoot.errors import SettingError, SimulationError, TableError
from surefoot.physics.control.gains import Gains
from surefoot.runtime.background import complete
from surefoot.runtime.blas import one_thread
from surefoot.runtime.workers import WorkerPool
from surefoot.study import columns
from surefoot.study.executors import executing
from surefoot.study.running import described, run_study
from surefoot.study.table import lines
from surefoot.study.trial import run_trial
from surefoot.study.walking import Subject

TRIALS, SEED = 3, 5


@functools.cache
def subject():
    return Subject("=Zoë", *walker())


@functools.cache
@one_thread()
def expected():
    rows = [run_trial(subject().packed(), SEED, number) for number in range(1, TRIALS + 1)]
    return lines(columns.TRIALS, rows, header=True)


def study(folder, executor, trials=TRIALS, seed=SEED, who=None):
    subjects = [who or subject()]
    return run_study(subjects, [described(each) for each in subjects], folder, trials, seed, False, executor)


def written(folder):
    return (folder / "trials.csv").read_text(encoding="utf-8")


def test_a_killed_worker_and_a_torn_row_lose_and_double_nothing(tmp_path):
    with executing(cores=2) as pool:
        steps = study(tmp_path, pool)
        next(share for share in steps if share > 0)
        assert len(written(tmp_path).splitlines()) == 2
        with pytest.raises(SettingError, match="is running"):
            complete(study(tmp_path, pool))
        pool.processes[0].kill()
        next(share for share in steps if share > 0.6)
        steps.close()
        processes = pool.processes
    assert all(process.poll() is not None for process in processes)
    (tmp_path / "trials.csv").write_text(written(tmp_path)[:-9], encoding="utf-8")
    with ThreadPoolExecutor(2) as threads:
        complete(study(tmp_path, threads))
    assert written(tmp_path) == expected()


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the extra surefoot[cluster]")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, **local) as cluster, distributed.Client(cluster) as client:
        script = "import sys; sys.modules['bpy'] = None; from distributed.cli.dask_worker import main; main()"
        options = ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1", f"--local-directory={tmp_path}"]
        command = [sys.executable, "-c", script, cluster.scheduler_address, *options]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            with executing(scheduler=cluster.scheduler_address) as executor:
                steps = study(tmp_path / "study", executor)
                next(share for share in steps if share > 0)
                busy = next(address for address, tasks in client.processing().items() if tasks)
                victim = client.run(os.getpid, workers=[busy])[busy]
                next(worker for worker in workers if worker.pid == victim).kill()
                complete(steps)
            assert len(client.nthreads()) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert written(tmp_path / "study") == expected()


def test_a_folder_with_anything_else_is_left_alone(tmp_path):
    with executing(cores=1) as pool:
        complete(study(tmp_path, pool, trials=0))
        (tmp_path / "trials.csv").write_text(expected(), encoding="utf-8")
        others = {
            "the seed 5": {"seed": 6},
            "other gains": {"who": replace(subject(), gains=Gains(capture_gain=1.0))},
            "another walk cycle": {"who": replace(subject(), gait=replace(subject().gait, period=2.0))},
        }
        for message, keywords in others.items():
            with pytest.raises(SettingError, match=message):
                complete(study(tmp_path, pool, **keywords))
        assert written(tmp_path) == expected()

        annotated = expected().replace("\n", ",mine\n", 1)
        (tmp_path / "trials.csv").write_text(annotated, encoding="utf-8")
        with pytest.raises(TableError, match="column of your own"):
            complete(study(tmp_path, pool))
        (tmp_path / "trials.csv").write_text(expected().replace(",", ";").replace(".", ","), encoding="cp1252")
        complete(study(tmp_path, pool))
        assert written(tmp_path) == expected() and not pool.processes

        (tmp_path / "study.json").unlink()
        with pytest.raises(SettingError, match="already holds a trials.csv"):
            complete(study(tmp_path, pool))


def test_a_job_that_keeps_killing_its_worker_is_an_error():
    with WorkerPool(1) as pool:
        with pytest.raises(SimulationError, match="keep stopping"):
            pool.submit(os._exit, 1).result()
        assert pool.submit(os.getpid).result() != os.getpid()


def test_ending_a_pool_does_not_wait_for_its_jobs():
    pool = WorkerPool(1)
    pool.submit(int).result()
    running, queued = pool.submit(time.sleep, 1000), pool.submit(int)
    pool.attend()
    pool.shutdown()
    assert running.done() and queued.cancelled() and pool.processes[0].poll() is not None


def test_with_no_python_to_start_a_pool_runs_its_jobs_itself(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with WorkerPool(2) as pool:
        assert pool.submit(os.getpid).result() == os.getpid() and pool.failed_to_start
