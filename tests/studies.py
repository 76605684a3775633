"""Made-up trials with known effects, and the people's file where it is at hand."""

import os
from pathlib import Path

import numpy as np
import pytest

from surefoot.study import columns
from surefoot.study.table import lines

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference" / "lee2015_human_push_recovery.csv"
HUMAN = Path(os.environ.get("SUREFOOT_HUMAN_DATA", REFERENCE))
needs_people = pytest.mark.skipif(not HUMAN.exists(), reason="set SUREFOOT_HUMAN_DATA to the data of Lee et al. (2015)")
CROUCH_EFFECTS, PUSH_SLOPE, TIMING_SLOPE = (0, -60, -80, -20), 0.4, 1.5


def made_up(count=240, names="ABCDEF", seed=0, spread=50):
    """A later push lengthens the detour, against the paper, and speed does nothing. Each 20th trial falls."""
    random = np.random.default_rng(seed)
    offsets, rows = random.normal(0, spread, len(names)), []
    for index in range(count):
        crouch, push, timing = int(random.integers(4)), random.normal(520, 100), random.normal(48, 17)
        detour = 200 + CROUCH_EFFECTS[crouch] + PUSH_SLOPE * push + TIMING_SLOPE * timing + random.normal(0, 25)
        row = {"": names[index % len(names)], "trial": index + 1, "crouch": crouch, "push_direction": 1, "fell": 1}
        row |= {columns.PUSH: push, columns.TIMING: timing, "weight": 70, "height": 175}
        row |= {name: int(random.integers(1, 3)) for name in ("stride", "speed", "push_timing")}
        if index % 20 != 19:
            row |= {columns.STRIDE: random.normal(1100, 150), columns.SPEED: random.normal(900, 150), "fell": 0}
            row |= {columns.DETOUR: detour + offsets[index % len(names)], columns.STEP: 1 + index // 7 % 4}
        rows.append(row)
    return rows


def as_csv(rows, names=columns.TRIALS):
    return lines(names, rows, header=True)


def saved(folder, content, name="trials.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name
