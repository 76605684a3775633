"""The push-recovery study beside the people's figures, its throughput, and tuning.

The people's file is looked for in $SUREFOOT_HUMAN_DATA, or in shared/reference beside the checkout.
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import rigs
import table
from command import quiet, run
from table import Row

from surefoot import api
from surefoot.runtime.workers import WorkerPool

HUMAN = Path(
    os.environ.get("SUREFOOT_HUMAN_DATA", rigs.FOLDER.parent / "reference" / "lee2015_human_push_recovery.csv")
)
CORES = 2
PUBLISHED = {"Group 1": 228, "Group 2": 450, "F of crouch": 17.49, "F of push": 13.42, "F of timing": 14.35}
PEOPLE = {0: (419, 164), 20: (355, 170), 30: (325, 156), 60: (373, 194)}  # mm: Group 2's mean and SD at each crouch
STUDY = [
    *(
        Row(f"Group 2 mean detour, {key}°", str(key), "mm", low=mean - sd, high=mean + sd)
        for key, (mean, sd) in PEOPLE.items()
    ),
    Row("Trials in Group 2", "group", "%", 100, low=50),
    Row("Trials that fall", "falls", "%", 100, high=5),
    Row("Trials an hour, by CPU time", "cpu", low=10_000),
    Row("Trials an hour, by the clock", "clock", low=10_000),
    Row("A worker's memory, most", "memory", "MB", high=300),
    Row("Its growth after the first tenth", "growth", "MB", high=10),
]
TUNING = [
    Row("Objective on new pushes, before", "before"),
    Row("Objective on new pushes, after", "after"),
    Row("Change", "change"),
    Row("Its 95% interval, from", "low"),
    Row("Its 95% interval, to", "high", high=0),
    Row("Time, by CPU time on 2 cores", "cpu", "min", 1 / 60, high=15),
    Row("Time, by the clock", "clock", "min", 1 / 60, high=15),
]


def resident_mb(process: Any) -> float:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def timed(function: Any, **keywords: Any) -> tuple[Any, float, float, list[tuple[float, float]]]:
    """The result, CPU seconds of all processes, seconds by the clock, and the workers' memory at each share done."""
    cpu, clock, memory = sum(os.times()[:4]), time.monotonic(), [(0.0, 0.0)]
    with WorkerPool(CORES) as pool:
        steps: Generator[float, None, Any] = function(executor=pool, **keywords)
        try:
            while True:
                if (share := next(steps)) > memory[-1][0] + 0.005:
                    memory.append((share, max(map(resident_mb, pool.processes), default=0.0)))
        except StopIteration as finished:
            result = finished.value
    return result, sum(os.times()[:4]) - cpu, time.monotonic() - clock, memory


def people() -> int:
    if not HUMAN.exists():
        print("Not run: the people's statistics. Set SUREFOOT_HUMAN_DATA.")
        return 0
    first, second = api.study_statistics(HUMAN).groups.values()
    assert first.model
    figures = {f"F of {name}": round(test.f, 2) for name, test in first.model.tests.items()}
    rows = [Row(name, name, low=value, high=value) for name, value in PUBLISHED.items()]
    return table.show("People", rows, figures | {"Group 1": first.size, "Group 2": second.size}, False)


def study(subject: dict[str, Any], trials: int, out: Path, plots: Path | None) -> int:
    """The time includes starting the workers and writing a report. The cost of transport is added afterwards."""
    kept = out / "trials.csv"
    new = trials - (kept.read_bytes().count(b"\n") - 1 if kept.exists() else 0)
    _, cpu, clock, memory = timed(api.push_study_steps, **subject, trials=trials, out=out, energy=False)
    report = api.push_study(
        **subject, trials=trials, out=out, cores=CORES, human=HUMAN if HUMAN.exists() else None
    ).report
    assert report
    print(f"\n{report.summary()}")
    group, settled = report.analysis.groups[2], [size for share, size in memory if share >= 1 - 0.9 * new / trials]
    figures: dict[str, Any] = {str(crouch): group.detours(crouch).mean() for crouch in PEOPLE}
    figures |= {"group": group.size / trials, "falls": report.analysis.falls / trials}
    figures |= {"cpu": 3600 * CORES * new / cpu, "clock": 3600 * new / clock}
    figures |= {"memory": max(settled), "growth": max(settled) - settled[0]}
    if plots:
        draw(report, plots)
    return table.show(f"{trials} trials, of which {new} were run and timed now", STUDY, figures, False)


def draw(report: Any, folder: Path) -> None:
    from surefoot.study import figures

    sources = {"Character": report.analysis} | ({"People": report.people} if report.people else {})
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in (
        ("detour", figures.detours_by_crouch(sources)),
        ("cost", figures.cost_of_transport(report.costs[0])),
    ):
        (folder / f"study-{name}.svg").write_bytes(figure)


def tuning(subject: dict[str, Any], out: Path) -> int:
    result, cpu, clock, _ = timed(api.tune_steps, **subject, out=out / "gains.json")
    print(f"\n{result.summary()}")
    (before, after), (low, high) = result.test.objective, result.test.interval
    figures = {"before": before, "after": after, "change": after - before, "low": low, "high": high}
    return table.show("Tuning", TUNING, figures | {"cpu": cpu / CORES, "clock": clock}, False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rig", default="cmu_02_01_walk")
    parser.add_argument("--trials", type=int, default=2000, help="0 leaves the study out")
    parser.add_argument("--tune", action="store_true", help="also tune the gains: about 12 minutes")
    parser.add_argument("--out", type=Path, help="keep the study and the preset in this folder")
    parser.add_argument("--plots", type=Path, help="write the manual's plots to this folder")
    given, misses = parser.parse_args(), people()
    if not rigs.available(given.rig):
        print(f"Not run: {given.rig}. Its file is not in {rigs.FOLDER}; set SUREFOOT_RIGS.")
        return table.finish(misses)
    with quiet():
        loaded = rigs.load(given.rig)
    subject = {"rig": loaded.rig, "cycle": loaded.action, "frames": loaded.frames}
    with tempfile.TemporaryDirectory() as scratch:
        out = given.out or Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        if given.trials:
            misses += study(subject, given.trials, out, given.plots)
        if given.tune:
            misses += tuning(subject, out)
    return table.finish(misses)


if __name__ == "__main__":
    run(main)
