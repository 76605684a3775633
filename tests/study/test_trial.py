import csv
from dataclasses import astuple, replace

import numpy as np
import pytest
from outings import rotations, walker
from scipy.spatial.transform import Rotation
from studies import HUMAN, needs_people

from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.body.segments import COUNT, FOOT, SHIN
from surefoot.physics.scenarios.walk_report import centres_of_mass
from surefoot.runtime.background import complete
from surefoot.study import columns, design
from surefoot.study.design import Design, draw
from surefoot.study.energy import joint_work, measure
from surefoot.study.trial import simulate_trial
from surefoot.study.walking import Subject

PLAIN = Design(crouch=0, stride=1.1, speed=1.0, impulse=0.5, timing=40)


def test_draws_match_the_people_and_stay_in_their_range():
    drawn = np.array([astuple(draw(3, number, 0.85))[:5] for number in range(4000)])
    values = drawn[:, 1:]
    assert np.bincount(drawn[:, 0].astype(int)) == pytest.approx([1000] * 4, abs=100)
    assert (design.LEAST <= values).all() and (values <= design.MOST).all()
    assert np.abs((values.mean(axis=0) - design.MEANS) / design.DEVIATIONS).max() < 0.08
    assert values.std(axis=0) == pytest.approx(design.DEVIATIONS, rel=0.1)
    assert np.corrcoef(values.T) == pytest.approx(design.CORRELATIONS, abs=0.07)


def test_a_small_character_is_asked_for_the_same_froude_number():
    person, toy = (draw(0, 1, leg) for leg in (design.LEGS[0], design.LEGS[0] / 4))
    assert astuple(toy)[1:5] == pytest.approx(np.array(astuple(person)[1:5]) / (4, 2, 2, 1), abs=1e-4)


@needs_people
def test_the_design_summarises_the_peoples_file():
    with HUMAN.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["push_direction"] == "1"]
    names = (columns.STRIDE, columns.SPEED, columns.PUSH, columns.TIMING)
    values = np.array([[float(row[name]) for name in names] for row in rows]) / (1000, 1000, 1000, 1)
    assert values.mean(axis=0) == pytest.approx(design.MEANS, rel=1e-3)
    assert values.std(axis=0, ddof=1) == pytest.approx(design.DEVIATIONS, rel=1e-3)
    assert np.corrcoef(values.T) == pytest.approx(design.CORRELATIONS, abs=1e-3)
    assert (values.min(axis=0) <= design.LEAST).all() and (design.MOST <= values.max(axis=0)).all()
    assert set(columns.TRIALS) - set(rows[0]) == {"trial", "asked_stride", "asked_speed", "note", "fell"}


@pytest.mark.parametrize("timing", [40, 5])
def test_a_trial_is_pushed_when_and_as_hard_as_its_row_says(timing):
    subject, asked = Subject("A", *walker()), replace(PLAIN, timing=timing)
    (row, take), (_, calm) = (complete(simulate_trial(subject, each)) for each in (asked, replace(asked, impulse=0)))
    count = min(len(take.root), len(calm.root))
    start = np.argmax(np.abs(take.root[:count] - calm.root[:count]).max(axis=1) > 1e-7) - 1
    assert (len(take.root) - start) * take.interval == pytest.approx(5.2, abs=0.04)

    # Newton: the sideways momentum that the ground does not account for is the push's.
    side, last = centres_of_mass(subject.model.body, take, slice(None))[:, 1], start + round(0.25 / take.interval)
    speeds = np.gradient(side, take.interval)
    ground = take.ground_force[start - 1 : last + 1, 1].sum() * take.interval / subject.body.mass
    assert speeds[last] - speeds[start - 2] - ground == pytest.approx(-0.5, abs=0.05)
    assert row[columns.DETOUR] == pytest.approx(-1000 * side.min(), abs=1) and row["fell"] == 0
    assert (row[columns.STRIDE], row[columns.SPEED]) == pytest.approx((1100, 1000), rel=0.03)

    # A heel strikes just after it is furthest ahead of the hips.
    ahead = subject.body.joints(calm.root, rotations(calm))[:, FOOT, 0] - calm.root[:, :1]
    step = round(0.55 / take.interval)
    left = start - step + np.argmax(ahead[start - step : start + step // 2, 0])
    assert 100 * (start + 0.1 / take.interval - left) / step == pytest.approx(timing + 5, abs=8)
    assert row[columns.TIMING] == pytest.approx(timing)


def test_a_fall_is_a_row_with_no_detour():
    row, take = complete(simulate_trial(Subject("A", *walker()), replace(PLAIN, impulse=4)))
    assert row["fell"] == 1 and columns.DETOUR not in row and take.fall_time is not None
    limp, _ = complete(simulate_trial(Subject("A", *walker(), strength=0.0), PLAIN))
    assert (limp["fell"], limp["note"]) == (1, "Fell before the push")


def test_work_is_torque_times_the_joints_own_turn():
    whole = Rotation.random(11, random_state=0).as_matrix()
    poses = np.repeat(whole[:, None], COUNT, axis=1)
    poses[:, [SHIN[0], FOOT[0]]] = (
        whole @ Rotation.from_rotvec(np.outer(np.linspace(0, 1, 11), (0, 1, 0))).as_matrix()
    )[:, None]
    work = joint_work(poses, np.tile((5.0, 20.0, 7.0), (10, COUNT, 1))).sum(axis=0)
    assert work == pytest.approx(20 * (np.arange(1, COUNT) == SHIN[0]), abs=1e-9)


def test_walking_costs_about_the_work_that_people_do():
    row = measure(Subject("A", *walker()), Pace(1.2))
    assert (
        0.04 < row["cost"] < 0.25 and row["cost_error"] < 0.01 and row[columns.SPEED] == pytest.approx(1200, rel=0.03)
    )
