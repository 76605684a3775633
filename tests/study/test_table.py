import csv
import io

import numpy as np
import pytest
from studies import as_csv, made_up, saved

from surefoot.errors import TableError
from surefoot.study import columns
from surefoot.study.sample import joined, read_sample

ROWS = made_up(40)
CLEAN = as_csv(ROWS)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def rewritten(change, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(change(row) for row in csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def grouped(cell):
    return f"{float(cell):,.4f}" if "." in cell else cell


SAVES = {
    "semicolons and decimal commas": GERMAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "upper case": CLEAN.upper(),
    "blank rows": CLEAN.replace("\n", "\r\n,,,\r\n\r\n"),
    "title": 'sep=;\nMy "study, 3;;\n\n' + GERMAN,
    "quoted decimal commas": rewritten(lambda row: [cell.replace(".", ",") for cell in row]),
    "thousands": rewritten(lambda row: map(grouped, row)),
    "German thousands": rewritten(lambda row: [grouped(c).translate({44: 46, 46: 44}) for c in row], ";"),
    "empty first column": rewritten(lambda row: ["", *row]),
    "named subjects, last": rewritten(lambda row: [*row[1:], row[0] or "Subject"]),
    "old Mac lines": CLEAN.replace("\n", "\r"),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_spreadsheets_file_reads_as_the_clean_one(save, tmp_path):
    sample = read_sample(saved(tmp_path, SAVES[save]))
    assert sample.subjects.tolist() == [row[""] for row in ROWS]
    for name in (columns.DETOUR, columns.STRIDE, columns.TIMING, "crouch", "fell"):
        assert sample[name] == pytest.approx([row.get(name, np.nan) for row in ROWS], abs=1e-4, nan_ok=True)


def changed(**values):
    return as_csv([ROWS[0], ROWS[1] | values, *ROWS[2:]])


WHOLE = [{name: round(value) if isinstance(value, float) else value for name, value in row.items()} for row in ROWS]
REFUSALS = {
    "no column push_mid": as_csv(ROWS, [name for name in columns.TRIALS if name != "push_mid"]),
    "no column subject": as_csv(ROWS, columns.TRIALS[1:]),
    "line 3: crouch is '20'.*0, 1, 2 or 3": changed(crouch=20),
    "line 3: push_mid is 'late'": changed(push_mid="late"),
    "line 3: maximal_detour_distance is blank": changed(maximal_detour_distance=None),
    "line 3: trial is '1'": changed(**ROWS[0]),
    "line 40: fell is blank": as_csv(ROWS[:-1])[:-3],
    "line 2 has 35 cells": CLEAN.replace(".", ",").replace(",0\n", ",0,0\n"),
    "line 3: actual_stride is '1,234'.*thousands": as_csv([WHOLE[0], WHOLE[1] | {"actual_stride": "1,234"}]),
    "in metres": as_csv([row | {columns.SPEED: 0.9} for row in ROWS]),
    "no trials": as_csv([]),
    "no header": "",
    "workbook": b"PK\x03\x04",
    "two columns named": CLEAN.replace("weight", "Crouch"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_file_is_refused_with_the_cause(message, tmp_path):
    with pytest.raises(TableError, match=message):
        read_sample(saved(tmp_path, REFUSALS[message]))


def test_names_stay_text(tmp_path):
    names = ["=1+1", "@a", "-b", 'c,"d";', "'e", "歩く", "two\nlines"]
    text = as_csv(made_up(7, names))
    assert len(text.splitlines()) == 8 and not any(
        row[0].startswith(tuple("=+-@")) for row in csv.reader(text.splitlines())
    )
    assert read_sample(saved(tmp_path, text)).names == [*names[:-1], "two lines"]


def test_namesakes_of_another_size_are_other_subjects(tmp_path):
    rows = made_up(4, "A")
    same, taller = (
        read_sample(saved(tmp_path, as_csv([row | more for row in rows]))) for more in ({}, {"height": 190})
    )
    assert joined([same, taller, same]).names == ["A", "A (2)"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "names", [["Müller", "Zoë"], ["O’Brien", "Œuvray"], ["Ann", "Bob"]], ids=lambda names: names[0]
)
def test_excels_file_on_windows_reads_as_the_clean_one(encoding, names, tmp_path):
    clean = as_csv(rows := made_up(40, names))
    cells = [[grouped(cell).translate({44: 0xA0, 46: 44}) for cell in row] for row in csv.reader(io.StringIO(clean))]
    sample = read_sample(saved(tmp_path, "".join(";".join(row) + "\r\n" for row in cells).encode(encoding)))
    assert sample.subjects.tolist() == [row[""] for row in rows]
    assert sample[columns.STRIDE] == pytest.approx([row.get(columns.STRIDE, np.nan) for row in rows], nan_ok=True)


def test_spellings_of_a_subject_are_one_subject(tmp_path):
    spellings = ["Zoé", "zoé", "ZOÉ", "Zoe\u0301", "Ｚｏé", "Zoe"]
    sample = read_sample(saved(tmp_path, as_csv(made_up(6, spellings))))
    assert sample.subjects.tolist() == ["Zoé"] * 5 + ["Zoe"]
    other = read_sample(saved(tmp_path, as_csv(made_up(2, ["ZOÉ"]))))
    assert joined([sample, other]).names == ["Zoé", "Zoe"]
