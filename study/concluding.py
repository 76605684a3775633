"""A study whose trials have all been run, and its report."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import columns
from .folder import AT_REST, TRIALS_FILE, read_record, read_rows
from .report import StudyReport, make_report


@dataclass(frozen=True)
class Study:
    folder: Path
    trials: list[Mapping[str, Any]]  # the rows of trials.csv, in order; a blank is None
    report: StudyReport
    warnings: list[str]

    @property
    def falls(self) -> int:
        return sum(row["fell"] for row in self.trials)

    def summary(self) -> str:
        steps = [row[columns.STEP] for row in self.trials if not row["fell"]]
        return (
            f"Of {len(self.trials)} trials, {sum(step <= 3 for step in steps)} recovered within three steps "
            f"({steps.count(1)} in the first), and {self.falls} fell."
        )


def concluded(folder: Path, trials: int, human: Path | None, warnings: list[str]) -> Study:
    rows, said = list(read_rows(folder / TRIALS_FILE, columns.TRIALS).values()), list(warnings)
    if len(rows) > trials:
        said.append(f"The folder already held {len(rows)} trials of this study. All of them are kept and used.")
    if (record := read_record(folder)) and AT_REST not in record["subjects"][0]:
        said.append("An earlier Surefoot began this study, and walked a little differently. Its trials are kept.")
    report = make_report([folder], human)
    return Study(folder, rows, report, said + report.notes)
