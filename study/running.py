"""Run the trials that a study's folder lacks."""

from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from . import columns
from .energy import GRID, run_walk
from .executors import Job, finishing
from .folder import AT_REST, ENERGY_FILE, TRIALS_FILE, Ledger, claimed, subject_of
from .trial import run_trial
from .walking import Subject


def described(subject: Subject) -> dict[str, Any]:
    """What tells this subject from others, for the study's record."""

    def sizes(value: Any) -> dict[str, float]:
        arrays = {each.name: getattr(value, each.name) for each in fields(value)}
        return {name: float(np.abs(array).mean()) for name, array in arrays.items() if isinstance(array, np.ndarray)}

    body, gait = subject.body, subject.gait
    return {
        "name": subject.name,
        "body": {"stature": float(body.stature), "leg": body.leg, **sizes(body)},
        "gait": {"period": float(gait.period), "stride": float(gait.stride), **sizes(gait)},
        AT_REST: True,
        "knee": float(np.degrees(np.mean(gait.middle_knees))),
        "gains": asdict(subject.gains),
        "strength": subject.strength,
    }


def run_study(
    subjects: Sequence[Subject],
    records: Sequence[dict[str, Any]],
    folder: Path,
    trials: int,
    seed: int,
    energy: bool,
    executor: Executor,
) -> Generator[float, None, None]:
    """Each of the `records` is a subject, `described`. Rows that have been written stay, however it ends."""
    packed, count = [subject.packed() for subject in subjects], len(subjects)
    names = [subject.name for subject in subjects]
    with claimed(folder, seed, records):
        pushed = Ledger(folder / TRIALS_FILE, columns.TRIALS, names)
        walks = len(GRID) * count * energy
        walked = Ledger(folder / ENERGY_FILE, columns.ENERGY, names) if energy else pushed
        numbers = [number for number in range(1, trials + 1) if number not in pushed.rows]
        points = [number for number in range(1, walks + 1) if number not in walked.rows]
        left, whole = len(numbers) + len(points), trials + walks

        def jobs() -> Generator[Job, None, None]:
            for number in numbers:
                yield run_trial, (packed[subject_of(number, count)], seed, number)
            for number in points:
                yield run_walk, (packed[subject_of(number, count)], number, (number - 1) // count)

        with closing(finishing(executor, jobs())) as results:
            for finished in results:
                for index, row in finished:
                    (pushed if index < len(numbers) else walked).add(row)
                    left -= 1
                yield 1 - left / whole
        pushed.sort()
        walked.sort()
