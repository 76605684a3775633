"""A study's folder: what study it holds, and rows that are kept as they arrive."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SettingError, TableError
from .columns import SUBJECT, TRIALS
from .storage import locked, parse_record, write_whole, writing
from .table import lines, read_table

RECORD, TRIALS_FILE, ENERGY_FILE, REPORT_FILE = "study.json", "trials.csv", "energy.csv", "report.html"
KIND, VERSION = "surefoot study", 1

AT_REST = "stature_at_rest"  # the key of a subject whose stature is its rest pose's; release 0.1.0 took the cycle's

# What later releases work out differently from the same rig and cycle. The rest still tells those from any others.
_REWORKED = {"body": ("stature", "masses", "inertias"), "gait": ("swings", "poses")}
_LOCK = ".lock"
_ALIKE = 1e-4  # a rig that is moved or imported afresh measures the same to far better than this
_ELSEWHERE = "Pick another folder, or move that study away."
_DIFFERENCES = {
    "name": "another rig's name",
    "body": "another body",
    "gait": "another walk cycle",
    "gains": "other gains",
    "strength": "another strength",
}


def subject_of(number: int, count: int) -> int:
    """The subjects take turns, from trial 1, so a study can be added to."""
    return (number - 1) % count


def trials_file(study: Path) -> Path:
    return study / TRIALS_FILE if study.is_dir() else study


def read_record(folder: Path) -> dict[str, Any] | None:
    """None if the folder holds no study."""
    path = folder / RECORD
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SettingError(f"'{path}' cannot be read: {error.strerror}. {_ELSEWHERE}") from error
    record = parse_record(content, KIND, VERSION, f"'{path}'", _ELSEWHERE)
    subjects = record.get("subjects")
    whole = isinstance(subjects, list) and subjects and type(record.get("seed")) is int
    if not whole or not all(isinstance(each, dict) and each.keys() >= _DIFFERENCES.keys() for each in subjects or ()):
        raise SettingError(f"'{path}' is damaged: it lacks its seed or its subjects. {_ELSEWHERE}")
    return record


def _alike(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        # Another version of Surefoot may have more gains, or measure more.
        return all(_alike(a[key], b[key]) for key in a.keys() & b.keys())
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=_ALIKE, abs_tol=_ALIKE)
    return bool(a == b)


def difference(kept: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    """How a recorded subject differs from a given one, in words."""
    for part, names in _REWORKED.items():
        if AT_REST not in kept and isinstance(kept[part], dict):
            kept = {**kept, part: {key: size for key, size in kept[part].items() if key not in names}}
    return next((words for key, words in _DIFFERENCES.items() if not _alike(kept[key], given[key])), None)


def _require_same(folder: Path, seed: int, subjects: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the folder already holds this study. It must hold no other."""
    record = read_record(folder)
    if record is None:
        if found := [name for name in (TRIALS_FILE, ENERGY_FILE, REPORT_FILE) if (folder / name).exists()]:
            raise SettingError(f"'{folder}' already holds a {found[0]} that is not from this study. {_ELSEWHERE}")
        return False
    if record["seed"] != seed:
        found_difference: str | None = f"the seed {record['seed']}"
    elif len(record["subjects"]) != len(subjects):
        found_difference = "another number of rigs"
    else:
        found_difference = next(filter(None, map(difference, record["subjects"], subjects)), None)
    if found_difference:
        raise SettingError(f"'{folder}' holds a different study, with {found_difference}. {_ELSEWHERE}")
    return True


@contextmanager
def claimed(folder: Path, seed: int, subjects: Sequence[Mapping[str, Any]]) -> Iterator[None]:
    """Make the folder this study's, and keep other runs out of it meanwhile."""
    _require_same(folder, seed, subjects)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / _LOCK, f"A study is running in '{folder}'. Wait for it, or pick another folder."):
        if not _require_same(folder, seed, subjects):
            record = {"format": KIND, "version": VERSION, "seed": seed, "subjects": subjects}
            write_whole(folder / RECORD, json.dumps(record, indent=1) + "\n")
        yield


class Ledger:
    """Numbered rows in a CSV file. Each is on the disk when `add` returns, and `sort` puts them in order."""

    def __init__(self, path: Path, columns: Sequence[str], names: Sequence[str]) -> None:
        """The second column holds the numbers. `names` mends subjects that a spreadsheet's encoding has changed."""
        self._path, self._columns, self._number = path, columns, columns[1]
        self.rows: dict[int, Mapping[str, Any]] = {}
        if path.exists():
            self._drop_torn_row()
            rows = read_rows(path, columns)
            self.rows = {key: {**row, SUBJECT: names[subject_of(key, len(names))]} for key, row in rows.items()}
        self.sort()

    def add(self, row: Mapping[str, Any]) -> None:
        with writing(self._path), self._path.open("ab") as file:
            file.write(lines(self._columns, [row]).encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        self.rows[row[self._number]] = row

    def sort(self) -> None:
        write_whole(self._path, lines(self._columns, (self.rows[key] for key in sorted(self.rows)), header=True))

    def _drop_torn_row(self) -> None:
        with writing(self._path), self._path.open("r+b") as file:
            content = file.read()
            if content.startswith(lines(self._columns, [], header=True).encode()) and not content.endswith(b"\n"):
                file.truncate(content.rindex(b"\n") + 1)


def read_rows(path: Path, columns: Sequence[str]) -> dict[int, Mapping[str, Any]]:
    """The rows of one of a study's own files, by number. A blank is None."""
    table = read_table(path, columns, columns)
    if extra := table.cells.keys() - {name.casefold() for name in columns}:
        raise TableError(f"'{path}' has a column of your own, {min(extra)}. Move that to a copy, and run it again.")
    values: dict[str, list[Any]] = {
        name: table.text(name)
        if name in (SUBJECT, "note")
        else [
            None if math.isnan(each) else int(each) if each % 1 == 0 else each for each in table.numbers(name).tolist()
        ]
        for name in columns
    }
    rows: dict[int, Mapping[str, Any]] = {}
    for index, number in enumerate(values[columns[1]]):
        if type(number) is not int or number < 1 or number in rows:
            raise table.refusal(
                columns[1], index, "Each row needs a number of its own. Delete the row to run it again."
            )
        if values[columns[-1]][index] is None:
            raise table.refusal(columns[-1], index, "Delete the row to run it again.")
        rows[number] = {name: values[name][index] for name in columns}
    return rows


def look_up(folder: Path, number: int) -> tuple[dict[str, Any], Mapping[str, Any]]:
    if (record := read_record(folder)) is None:
        raise SettingError(f"'{folder}' holds no study: it has no {RECORD}. Run one, or pick its folder.")
    rows = read_rows(folder / TRIALS_FILE, TRIALS)
    if number not in rows:
        raise SettingError(
            f"The study in '{folder}' has no trial {number}. Pick one of its {len(rows)} from {TRIALS_FILE}."
        )
    return record, rows[number]
