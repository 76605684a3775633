"""A result says what happened, why, and nothing else."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import bpy
import numpy as np
import pytest
import sets
from puppet import empty_scene, read

from surefoot import api
from surefoot.physics.body.segments import CHEST, COUNT
from surefoot.physics.maths.rotations import apply, from_quaternions
from surefoot.physics.scenarios.walk import WalkRequest
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.shots import study_trial
from surefoot.shots.outcome import outcome_of
from surefoot.study import trial
from surefoot.study.design import draw

SIDEWAYS = (1, 0, 0)


@pytest.fixture
def rig():
    empty_scene()
    return api.add_mannequin()


def ram():
    return sets.moving(sets.box((0, 0, 0), (1, 2, 0.8), "Ram"), {1: (1, 0, 0.4), 25: (-3, 0, 0.4)})


FALLS = {
    "the push": lambda rig: api.walk(rig, seconds=1.5, pushes=[api.Push(0.2, SIDEWAYS, 5)]),
    "push 2": lambda rig: api.snowboard(rig, seconds=2, pushes=[api.Push(t, SIDEWAYS, 10 * t) for t in (0, 0.5)]),
    "the collider 'Ram'": lambda rig: api.walk(rig, seconds=1.5, speed=0, colliders=[ram()]),
    "too little Strength (0.05)": lambda rig: api.walk(rig, seconds=1.5, strength=0.05),
    "too little Grip (0.02)": lambda rig: api.walk(rig, seconds=3, mid_stride=True, friction=0.02),
}


@pytest.mark.parametrize("cause", FALLS)
def test_a_fall_names_its_likely_cause(rig, cause):
    result = FALLS[cause](rig)
    assert result.fell and result.report["cause"] == cause and cause in result.details[0]


def test_a_fall_in_a_baked_trial_is_blamed_on_its_push(rig, tmp_path, monkeypatch):
    for module in (trial, study_trial):
        monkeypatch.setattr(module, "draw", lambda *given: replace(draw(*given), impulse=5.0))
    with ThreadPoolExecutor(1) as executor:
        study = api.push_study(rig, trials=1, energy=False, executor=executor, out=tmp_path)
    result = api.bake_trial(rig, trial=1, study=study)
    assert result.fell and result.report["cause"] == "the push"


def test_stumbles_that_no_push_caused_are_in_the_headline(rig):
    calm = api.walk(rig, seconds=3, mid_stride=True)
    assert "stumbled" not in calm.headline and calm.report["cause"] is None
    chest = calm.take.root[round(1 / calm.take.interval)] + (0, 0, 0.35)
    ball = sets.ball(0.15, {1: chest + (4, 0, 0), 25: chest})
    tripped = api.walk(rig, seconds=3, mid_stride=True, colliders=[api.Collider(ball, mass=12)])
    assert tripped.report["stumbles"] and not tripped.fell
    assert tripped.headline.startswith("Walked") and tripped.headline.endswith("likely from the collider 'Ball'")

    take = replace(calm.take, report=calm.take.report | {"stumbles": [1.0, 2.0], "falls": []})
    said = [
        outcome_of(take, WalkRequest(pushes=pushes), take.report, []).headline
        for pushes in ((), (PushForce(1.5, SIDEWAYS, 0.5),), (PushForce(0.5, SIDEWAYS, 0.5),))
    ]
    assert "stumbled 2 times, likely from" in said[0] and "stumbled once" in said[1] and "stumbled" not in said[2]


def test_straying_from_the_path_is_told_with_its_cause(rig):
    path = sets.curve([(0, 0), (0, -6)])
    result = api.walk(rig, seconds=4, path=path, mid_stride=True, pushes=[api.Push(0.5, SIDEWAYS, 1.2, duration=0.6)])
    aside = np.abs(result.take.root[:, 0]).max()
    assert not result.fell and result.report["stray"] == pytest.approx(aside, abs=0.15)
    assert any("off its way" in text and "likely from the push" in text for text in result.details)


def test_a_gate_that_is_slid_past_after_a_fall_is_not_passed(rig):
    gates = [(0, -8)]
    [clean] = api.snowboard(rig, gates=gates, seconds=4).report["gates"]
    limp = [(0, 1), (clean["time"] - 0.9, 1), (clean["time"] - 0.85, 0)]
    result = api.snowboard(rig, gates=gates, seconds=4, strength=limp)
    assert clean["passed"] and result.fell and result.trace.poses[-1, 1] < -8
    assert not result.report["gates"][0]["passed"] and "fell before it" in " ".join(result.warnings)


def test_a_walk_that_never_arrives_reports_only_the_frames_that_it_keeps(rig, monkeypatch):
    monkeypatch.setattr("surefoot.shots.length.SPARE", 0.0)
    monkeypatch.setattr("surefoot.shots.length.PATIENCE", 1.0)
    bpy.context.scene.frame_end = 73
    wall, path = sets.box((0, -0.8, 1.25), (6, 0.2, 2.5)), sets.curve([(0, 0), (0, -2)])
    result = api.walk(rig, path=path, colliders=[wall], speed=0.5)
    assert result.action.frame_range[1] == 73 and not result.report["arrived"] and not result.fell
    assert abs(result.report["steps"] - 2 * np.ptp(result.take.phase)) <= 1.5
    assert max([*result.report["stumbles"], result.report["stray_time"], *dict(result.take.blows)]) <= 3.05


@pytest.mark.parametrize(("height", "reached"), [(2.8, False), (-3, False), (0, True), (1.6, True)])
def test_a_target_on_another_storey_is_not_reached(rig, height, reached):
    floors = [sets.profile([(start, level), (3, level)]) for start, level in ((-1, 0), (0.5, 2.8), (-1, -3))]
    result = api.walk(rig, target=sets.link("Goal", location=(0, -0.8, height)), ground=floors)
    assert result.report["arrived"] == reached == ("'Goal' is not reached" not in " ".join(result.warnings))


@pytest.mark.parametrize("lean", [-0.1, 0.05, 0.25])
def test_moved_mass_is_reported_and_the_body_that_is_shown_is_the_simulated_one(lean):
    empty_scene()
    rig = api.add_mannequin(style=api.WalkStyle(lean=lean))
    unmoved, result = read(rig).body, api.walk(rig, seconds=0.2)
    body, take, shift = result.body, result.take, result.report["mass_shift"]
    assert body.centres[CHEST, 0] - unmoved.centres[CHEST, 0] == pytest.approx(shift, abs=0.005)
    assert abs(shift) > 0.03 or lean < 0.2
    assert (abs(shift) > 0.03) == (f"simulated {abs(shift) * 100:.0f} cm" in " ".join(result.warnings))
    turns = from_quaternions(take.orientations[0].copy()).reshape(COUNT, 3, 3)
    centre = body.masses @ (body.joints(take.root[0], turns) + apply(turns, body.centres)) / body.mass
    assert api.simulated(rig).centre[0] == pytest.approx(centre, abs=1e-4)
