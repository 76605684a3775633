"""Tables of numbers in CSV: written plainly, and read however a spreadsheet has saved them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import TableError
from ..physics.maths import Array
from .columns import SUBJECT

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # those that spreadsheets save
_DELIMITERS = ",;\t|"
_SUBJECT_NAMES = ("subject", "participant", "unnamed:_0")
_HEADER_WITHIN = 50  # rows
_FORMULA = tuple("=+-@'")  # a spreadsheet would run a cell that starts so, or swallow the apostrophe
_MISSING = ("", "na", "nan", "n/a", "#n/a", "null")
_GROUPED = r"[1-9]\d{{0,2}}(?:[{} '’]\d{{3}})+"
_NUMBER = {
    mark: re.compile(rf"[+-]?(?:(?:\d+|{_GROUPED.format(other)})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.A)
    for mark, other in (".,", ",.")
}


def _visible(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def as_text(name: str) -> str:
    """A name on one line, that no spreadsheet takes for a formula."""
    name = _visible(name) or "Unnamed"
    return "'" + name if name.startswith(_FORMULA) else name


def name_key(name: str) -> str:
    """Equal for names that differ only in case, in width, in spaces, or in how their accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())


def lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], header: bool = False) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return value and as_text(value)
        # Four decimals, since three could be taken for thousands.
        return "" if value is None else f"{value:.4f}".removesuffix(".0000")

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns] * header)
    writer.writerows([cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def _key(name: str) -> str:
    key = re.sub(r"[\s-]+", "_", name.strip().casefold())
    return SUBJECT if key in _SUBJECT_NAMES else key


@dataclass(frozen=True)
class Table:
    path: Path
    cells: dict[str, list[str]]  # by the column's name in lower case
    line_numbers: list[int]
    mark: str | None  # the decimal one; None if the file does not show which it is

    def __contains__(self, name: str) -> bool:
        return _key(name) in self.cells

    def text(self, name: str) -> list[str]:
        cells = map(_visible, self.cells[_key(name)])
        return [cell.removeprefix("'") if cell[1:].startswith(_FORMULA) else cell for cell in cells]

    def numbers(self, name: str) -> Array:
        """NaN for a blank."""
        return np.array([self._number(name, row, cell) for row, cell in enumerate(self.cells[_key(name)])], float)

    def refusal(self, name: str, row: int, reason: str) -> TableError:
        cell = self.cells[_key(name)][row]
        found = f"is {cell[:40]!r}" if cell else "is blank"
        return TableError(f"'{self.path}', line {self.line_numbers[row]}: {name or 'the subject'} {found}. {reason}")

    def _number(self, name: str, row: int, cell: str) -> float:
        if cell.casefold() in _MISSING:
            return math.nan
        if cell.casefold() in ("true", "false"):
            return float(cell.casefold() == "true")
        readings = _readings(cell)
        if self.mark in readings:
            return readings[self.mark]
        if len(values := set(readings.values())) == 1:
            return values.pop()
        if values:
            raise self.refusal(name, row, "That may be thousands or a fraction. Save it with no thousands separator.")
        raise self.refusal(name, row, "It must be a plain number.")


def _readings(cell: str) -> dict[str, float]:
    """The cell's value for each decimal mark under which it is a number."""
    cell = " ".join(cell.removeprefix("'").replace("−", "-").split())
    found = {
        mark: float(re.sub(rf"[^\deE+{mark}-]", "", cell).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(cell)
    }
    return {mark: value for mark, value in found.items() if math.isfinite(value)}


def _decimal_mark(columns: Iterable[list[str]], delimiter: str) -> str | None:
    cells = {cell for column in columns for cell in column[:500]}
    if delimiter == "," and not any("," in cell for cell in cells):
        return "."
    shown = {next(iter(readings)) for readings in map(_readings, cells) if len(readings) == 1}
    return shown.pop() if len(shown) == 1 else None


def read_table(path: Path, required: Collection[str], known: Collection[str]) -> Table:
    """The header is the first row that names two `known` columns."""
    from charset_normalizer import from_bytes  # late, as no bake needs it

    try:
        content = path.read_bytes()
    except OSError as error:
        raise TableError(f"'{path}' cannot be read: {error.strerror}. Check the path.") from error
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise TableError(f"'{path}' is a workbook. Save its sheet as CSV.")
    text = str(from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf).best() or "")
    delimiter, header, rows = _split(path, text, {_key(name) for name in known} - {SUBJECT})
    keys = [_key(name) for name in header]
    rows = [(line, row) for line, row in rows if any(row) and [_key(cell) for cell in row] != keys]
    for line, row in rows:
        if any(row[len(header) :]):
            raise TableError(
                f"'{path}', line {line} has {len(row)} cells, and the header has {len(header)}. "
                "Check it for a stray separator, such as a decimal comma outside quotes."
            )
    cells: dict[str, list[str]] = {}
    # A named column of subjects wins over one with no name.
    for index in sorted(range(len(header)), key=lambda index: not header[index]):
        column = [row[index] if index < len(row) else "" for _, row in rows]
        if header[index] and cells.get(keys[index], column) != column:
            raise TableError(f"'{path}' has two columns named {header[index]}. Delete one.")
        if header[index] or any(column) or not rows:
            cells.setdefault(keys[index], column)
    if missing := [name or "subject (the first, which needs no name)" for name in required if _key(name) not in cells]:
        raise TableError(f"'{path}' has no column {', '.join(missing)}. Add it, or check the header's spelling.")
    return Table(path, cells, [line for line, _ in rows], _decimal_mark(cells.values(), delimiter))


def _split(path: Path, text: str, known: set[str]) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter, the header, and the later rows with their line numbers."""
    source = io.StringIO(text, newline=None).readlines()
    for start, line in enumerate(source[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            if len(known & {_key(cell.strip().strip('"')) for cell in line.split(delimiter)}) < 2:
                continue
            reader = csv.reader(source[start:], delimiter=delimiter, skipinitialspace=True)
            try:
                (_, header), *rows = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
            except csv.Error as error:
                raise TableError(f"'{path}' is not valid CSV ({error}). Check it for an open quote.") from error
            return delimiter, header, rows
    raise TableError(
        f"'{path}' has no header row with columns such as {', '.join(sorted(known & {'crouch', 'actual_speed'}))}. "
        "Pick a study's CSV file, with commas, semicolons or tabs between its cells."
    )
