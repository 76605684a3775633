"""Runs, changes of gait, running jumps and facing through `api.walk`, in short takes of real physics."""

import handkeyed
import numpy as np
import pytest
import rigs
import sets
from puppet import empty_scene, scene_state

from surefoot import api
from surefoot.physics.body.joints import running_limits
from surefoot.physics.body.segments import GRAVITY
from surefoot.physics.world.articulation import Articulation


@pytest.fixture
def rig():
    empty_scene()
    return api.add_mannequin()


def run(rig, **keywords):
    result = api.walk(rig, **{"source": api.BUILT_IN_RUN, "speed": 3, "seconds": 3, "mid_stride": True} | keywords)
    assert not result.fell
    return result


def hips(result):
    return (result.joints["thigh.L"] + result.joints["thigh.R"]) / 2


def speed(result, start, end):
    return np.linalg.norm(np.diff(hips(result)[[round(24 * start), round(24 * end)], :2], axis=0)) / (end - start)


def test_a_run_flies_and_the_ground_carries_its_weight(rig):
    result = run(rig, seconds=4)
    weights = result.take.ground_force[round(1 / result.take.interval) :, 2] / result.body.mass / GRAVITY
    assert speed(result, 1, 4) == pytest.approx(3, rel=0.05) and result.report["runs"][0][0] == 0
    assert 0.1 < (weights == 0).mean() < 0.45 and weights.mean() == pytest.approx(1, abs=0.08)
    assert result.headline.startswith("Ran") and "Run" in result.action.name


def test_a_runners_torques_stay_within_their_limits(rig, monkeypatch):
    body, driven, drive = run(rig, seconds=0.2).body, [], Articulation.drive
    monkeypatch.setattr(Articulation, "drive", lambda body, torques: (driven.append(torques), drive(body, torques)))
    run(rig, seconds=2, speed=4, strength=1)
    assert (np.linalg.norm(driven, axis=2)[:, 1:] / running_limits(body)[1:]).max() == pytest.approx(1)


def test_keyed_speed_goes_from_a_stand_to_a_run_and_back(rig):
    result = api.walk(rig, seconds=13, speed=[(0, 1.3), (2, 1.3), (4, 4), (7, 4), (9, 1.3)])
    ((start, end),) = result.report["runs"]
    assert not result.fell and 2 < start < 4 and 7 < end < 10.5
    assert speed(result, 5, 7) == pytest.approx(4, rel=0.1) and speed(result, 12.75, 13) < 0.1


def test_a_push_is_caught_and_not_foreseen(rig):
    calm, pushed = run(rig), run(rig, pushes=[api.Push(1, (1, 0, 0), 0.4)], rehearse=True)
    assert np.array_equal(hips(calm)[:24], hips(pushed)[:24]) and hips(pushed)[40, 0] > hips(calm)[40, 0] + 0.02


def test_a_hard_push_fells_it(rig):
    assert api.walk(rig, source=api.BUILT_IN_RUN, mid_stride=True, seconds=3, pushes=[api.Push(1, (1, 0, 0), 5)]).fell


def test_a_running_jump_clears_a_gap_without_stopping(rig):
    ground = sets.profile([(-2, 0), (8, 0), (8, -3), (9.5, -3), (9.5, 0), (30, 0)])
    result = run(rig, speed=4, seconds=4.5, ground=ground, jumps=[api.Jump(at=(0, -8))])
    (jump,) = result.report["jumps"]
    assert jump["landed"] and jump["distance"] > 1.5 and hips(result)[-1, 1] < -14
    assert (-np.diff(hips(result)[:, 1]) * 24).min() > 2


def test_a_gap_that_is_too_wide_is_tried_with_a_warning(rig):
    ground = sets.profile([(-2, 0), (6, 0), (6, -3), (11, -3), (11, 0), (30, 0)])
    keywords = {"speed": 3, "seconds": 4, "mid_stride": True, "ground": ground, "jumps": [api.Jump(at=(0, -6))]}
    result = api.walk(rig, source=api.BUILT_IN_RUN, **keywords)
    assert result.fell and any("Run faster" in warning for warning in result.warnings)


def test_a_tight_bend_slows_it_with_a_warning(rig):
    result = run(rig, speed=4, seconds=None, mid_stride=False, path=sets.curve([(0, 0), (0, -9), (7, -9)]))
    assert result.report["arrived"] and any("bends too tightly" in warning for warning in result.warnings)


@pytest.mark.parametrize("watching", [False, True])
def test_it_backs_away_along_a_path(rig, watching):
    facing = sets.link("Guard", location=(0, -30, 1)) if watching else 0
    result = api.walk(rig, path=sets.curve([(0, 0), (0, 3)]), facing=facing, speed=0.8)
    across = result.joints["thigh.L"] - result.joints["thigh.R"]
    assert not result.fell and hips(result)[-1, 1] == pytest.approx(3, abs=0.35)
    assert (across[:, 0] > 0.9 * np.linalg.norm(across, axis=1)).all()


def test_a_run_loops(rig):
    result = run(rig, loop="IN_PLACE", seconds=None)
    assert all(np.allclose(joint[0], joint[-1], atol=1e-4) for joint in result.joints.values())
    assert result.report["speed"] == pytest.approx(3, rel=0.1)


def test_a_run_keeps_to_the_scenes_gravity(rig):
    result = run(rig, gravity=6.0, speed=2.5, seconds=5)
    assert result.take.ground_force[:, 2].mean() / result.body.mass == pytest.approx(6, rel=0.1)


def test_workers_give_the_same_run(rig):
    other, keywords = api.add_mannequin(), {"source": api.BUILT_IN_RUN, "seconds": 2}
    results = api.walk_many([rig, other], cores=2, **keywords)
    assert all(np.array_equal(hips(each), hips(api.walk(rig, **keywords))) for each in results)


def test_the_preview_reads_a_run(rig):
    assert api.preview(rig, source=api.BUILT_IN_RUN).speed > 2.5


def test_a_walk_is_refused_as_the_run_cycle(rig):
    before = scene_state()
    with pytest.raises(api.SettingError, match="not a forward run"):
        api.walk(rig, run_cycle="Mannequin Walk", speed=4)
    assert scene_state() == before


def test_a_baked_run_serves_as_a_cycle(rig):
    baked = run(rig, loop="IN_PLACE", seconds=None).action
    rig.animation_data.action = cycle = baked.copy()
    cycle.name = "Run"
    for key in list(cycle.keys()):
        del cycle[key]
    result = api.walk(rig, cycle="Mannequin Walk", run_cycle=cycle, speed=[(1, 1.3), (3, 3)], seconds=8)
    assert not result.fell and result.report["runs"] and speed(result, 3.5, 5) == pytest.approx(3, rel=0.1)


@pytest.mark.skipif(not rigs.available("cmu_09_11_run"), reason="the third-party rigs are not here")
def test_a_recorded_run_stays_up():
    character = rigs.load("cmu_09_11_run")
    result = api.walk(character.rig, cycle=character.action, frames=character.frames, seconds=7)
    assert not result.fell and result.report["runs"]


def test_a_cartoon_walk_keeps_its_flight(rig):
    handkeyed.move_hips(rig, lambda phase: (0, 0, 0.08 * np.cos(4 * np.pi * phase)))
    handkeyed.slow(rig, 0.7)
    result = api.walk(rig, seconds=7)
    assert not result.fell and (result.take.ground_force[:, 2] == 0).mean() > 0.15


@pytest.mark.parametrize("length", [10, 10.4, 10.8])
def test_a_run_stops_at_its_paths_end_without_passing_it(rig, length):
    result = run(rig, seconds=None, mid_stride=False, path=sets.curve([(0, 0), (0, -length)]))
    assert -hips(result)[:, 1].min() == pytest.approx(length, abs=0.15)
