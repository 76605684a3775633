"""Trials, simulated or human, checked and ready to analyse."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import TableError
from ..physics.maths import Array
from . import columns
from .columns import DETOUR, FROM_THE_LEFT, PUSH, SPEED, STEP, STRIDE, SUBJECT, TIMING
from .table import Table, name_key, read_table

FREQUENCY = "stride_frequency"  # strides a second
LAST_STEP = {1: 1, 2: 3}  # in which the detour may peak, by group

_MEASURED = (DETOUR, STEP, STRIDE, SPEED)  # which a fall leaves blank
_REQUIRED = ("crouch", "push_direction", PUSH, TIMING, *_MEASURED)
_OPTIONAL = ("fell", "sex", "stride", "speed", "push_timing", "weight", "height", "BMI", "trial")
_CODES = {
    "crouch": ((0, 1, 2, 3), "0, 1, 2 or 3, for 0, 20, 30 or 60 degrees"),
    "push_direction": ((1, 2), "1, from the left, or 2, from the right"),
    "fell": ((0, 1), "0 or 1"),
    "sex": ((1, 2), "1, male, or 2, female"),
    "stride": ((1, 2), "1, normal, or 2, short"),
    "speed": ((1, 2), "1, normal, or 2, slow"),
    "push_timing": ((1, 2), "1, on one foot, or 2, on both"),
}
_SMALLEST = 10.0  # mm; a column that is all below it is in metres


@dataclass(frozen=True)
class Sample:
    subjects: Array  # a name for each trial
    values: dict[str, Array]  # by column; NaN where a file has none

    def __len__(self) -> int:
        return len(self.subjects)

    def __getitem__(self, name: str) -> Array:
        return self.values[name]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.subjects.tolist()))

    def has(self, *names: str) -> bool:
        return all(np.isfinite(self[name]).all() for name in names)

    def where(self, chosen: Array) -> "Sample":
        return Sample(self.subjects[chosen], {name: column[chosen] for name, column in self.values.items()})

    def group(self, number: int) -> "Sample":
        pushed = (self["push_direction"] == FROM_THE_LEFT) & (self["fell"] == 0)
        return self.where(pushed & (self[STEP] <= LAST_STEP[number]))


def read_sample(path: Path) -> Sample:
    table = read_table(path, (SUBJECT, *_REQUIRED), columns.TRIALS)
    spellings: dict[str, str] = {}
    subjects = np.array([spellings.setdefault(name_key(name), name) for name in table.text(SUBJECT)], dtype=object)
    if not len(subjects):
        raise TableError(f"'{path}' has a header and no trials. Run the study first.")
    values = {
        name: table.numbers(name) if name in table else np.full(len(subjects), 0.0 if name == "fell" else np.nan)
        for name in (*_REQUIRED, *_OPTIONAL)
    }
    _check(table, subjects, values)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Sample(subjects, values | {FREQUENCY: values[SPEED] / values[STRIDE]})


def _check(table: Table, subjects: Array, values: dict[str, Array]) -> None:
    def refuse(name: str, wrong: Array, reason: str) -> None:
        if wrong.any():
            raise table.refusal(name, int(np.argmax(wrong)), reason)

    stood = values["fell"] != 1
    for name in (*_REQUIRED, "fell"):
        refuse(name, np.isnan(values[name]) & (stood | (name not in _MEASURED)), "Fill it in, or delete the row.")
    refuse(SUBJECT, subjects == "", "Give each trial the name of its subject.")
    for name, (codes, meaning) in _CODES.items():
        refuse(name, np.isfinite(values[name]) & ~np.isin(values[name], codes), f"It must be {meaning}.")
    refuse(STEP, stood & ((values[STEP] < 1) | (values[STEP] % 1 != 0)), "It must be a whole number from 1.")
    refuse(STRIDE, stood & (values[STRIDE] == 0), "A stride cannot be zero.")
    for name in (DETOUR, STRIDE, SPEED, PUSH):
        if stood.any() and 0 < np.abs(values[name][stood]).max() < _SMALLEST:
            refuse(name, stood, "The whole column seems to be in metres. Multiply it by 1000.")
    if "trial" in table:
        seen: dict[tuple[str, float], int] = {}
        keys = zip(subjects.tolist(), values["trial"].tolist(), strict=True)
        repeats = [seen.setdefault(key, row) != row for row, key in enumerate(keys)]
        refuse(
            "trial",
            np.array(repeats),
            "An earlier row has that number too. Delete one, or keep each study in its own file.",
        )
    if len(subjects) > 20 and len(set(subjects)) == len(subjects):
        raise table.refusal(SUBJECT, 0, "No two rows share a subject, so these look like row numbers. Delete them.")


def joined(samples: Sequence[Sample]) -> Sample:
    """Subjects of one name in several files are one subject only if they are the same size, too."""
    sizes: dict[str, list[str]] = {}
    subjects, spellings = [], dict[str, str]()
    for sample in samples:
        names = sample.subjects.copy()
        for name in sample.names:
            own, name = sample.subjects == name, spellings.setdefault(name_key(name), name)
            size = " ".join(f"{sample[column][own][0]:.1f}" for column in ("weight", "height"))
            if size not in sizes.setdefault(name, []):
                sizes[name].append(size)
            index = sizes[name].index(size)
            names[own] = f"{name} ({index + 1})" if index else name
        subjects.append(names)
    values = {name: np.concatenate([sample[name] for sample in samples]) for name in samples[0].values}
    return Sample(np.concatenate(subjects), values)
