import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import bpy
import numpy as np
import pytest
from clicking import RUNNING, Click

import surefoot
from surefoot import api
from surefoot.mannequin import add_mannequin
from surefoot.physics.control.gains import Gains
from surefoot.shots import tune
from surefoot.study import energy, extra, running, tuning


@pytest.fixture
def rig():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    surefoot.register()
    bpy.context.view_layer.objects.active = added = add_mannequin()
    yield added
    surefoot.unregister()


@pytest.fixture
def bare(monkeypatch):
    """As inside Blender, with no statsmodels."""
    monkeypatch.setattr(extra, "available", lambda: False)


def test_a_killed_command_is_finished_by_the_operator_and_a_trial_bakes_where_the_rig_stands(rig, bare, tmp_path):
    blend, trials = tmp_path / "walker.blend", tmp_path / "study" / "trials.csv"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    command = [sys.executable, "-m", "surefoot", "study", blend, "--cores", "1", "--out", trials.parent]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (trials.exists() and trials.read_bytes().count(b"\n") > 1):
            time.sleep(0.02)
        process.kill()
    before, actions = trials.read_bytes(), len(bpy.data.actions)
    assert bpy.ops.surefoot.push_study(trials=2, energy=False) == {"FINISHED"}
    assert trials.read_bytes().startswith(before) and trials.read_bytes().count(b"\n") == 3
    assert f"surefoot report {trials.parent}" in rig.surefoot_study.study_notes and len(bpy.data.actions) == actions

    assert not api.bake_trial(rig, trial=2, study="//study").warnings
    # It now faces +X. Rounding reads it a trifle differently there, which a recovery can magnify.
    rig.location, rig.rotation_euler = (3, 4, 0), (0, 0, np.pi / 2)
    result = api.bake_trial(rig, trial=2, study="//study")
    assert not result.fell
    hips = []
    for frame in range(1, int(result.action.frame_range[1]), 2):
        bpy.context.scene.frame_set(frame)
        hips.append(rig.matrix_world @ rig.pose.bones["pelvis"].head)
    detour = result.report["trial"]["maximal_detour_distance"] / 1000
    assert 4 - np.min(hips, axis=0)[1] == pytest.approx(detour, abs=0.04) and hips[-1].x > 5
    assert bpy.ops.surefoot.bake_trial(trial=1) == {"FINISHED"} and "cm" in rig.surefoot.summary
    with pytest.raises(api.SettingError, match="no trial 9"):
        api.bake_trial(rig, trial=9, study="//study")
    with pytest.raises(api.SettingError, match="another body"):
        api.bake_trial(rig, trial=1, study="//study", stature=1.2)


def test_esc_keeps_the_finished_trials_and_leaves_no_worker(rig, tmp_path):
    click, trials = Click(lambda rig: api.push_study_steps(rig, out=tmp_path, cores=1)), tmp_path / "trials.csv"
    while not (trials.exists() and trials.read_bytes().count(b"\n") > 1):
        assert click.send() == RUNNING
    assert click.send("ESC") == {"CANCELLED"} and trials.read_bytes().count(b"\n") < 5
    assert not [thread for thread in threading.enumerate() if "_attend" in thread.name]


def test_two_rigs_are_two_subjects(rig, tmp_path, monkeypatch):
    pytest.importorskip("statsmodels", reason="needs the extra surefoot[study]")
    monkeypatch.setattr(running, "GRID", energy.GRID[:1])
    monkeypatch.setattr(energy, "GRID", [(0, 1.5, 1.0)])
    other = add_mannequin()
    with ThreadPoolExecutor(1) as executor:
        study = api.push_study([rig, (other, {"stature": 1.2})], trials=2, out=tmp_path, executor=executor)
    assert [(row[""], round(row["height"])) for row in study.trials] == [(rig.name, 175), (other.name, 120)]
    assert [costs.subject for costs in study.report.costs] == [rig.name, other.name]
    assert study.report.path.exists() and any("too few" in warning for warning in study.warnings)
    with pytest.raises(api.TableError, match="too few"):
        api.study_statistics(study)
    with pytest.raises(api.SettingError, match="was walked by"):
        api.bake_trial(rig, trial=2, study=study)


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"trials": 2.5}, "trials must be a whole number"),
        ({"seed": -1}, "seed must"),
        ({"assist": 1}, "assist has no part"),
        ({"out": "//study"}, "has not been saved"),
        ({"human": "missing.csv"}, "cannot be read"),
        ({"executor": 2}, "must be a concurrent"),
        ({"cores": 1, "scheduler": "x"}, "only one of"),
    ],
)
def test_bad_arguments_write_nothing(rig, tmp_path, keywords, message):
    with pytest.raises(api.SurefootError, match=message):
        api.push_study(rig, **{"out": tmp_path / "study"} | keywords)
    assert not list(tmp_path.iterdir())


def test_tuned_gains_are_kept_on_the_rig_and_reach_its_bakes(rig, monkeypatch):
    def search(*_):
        yield 0.5
        return tuning.Tuned({"posture_stiffness": Gains().posture_stiffness / 3}, (9, 5), (2, 1), 64, (-6, -2))

    monkeypatch.setattr(tune, "tune_gains", search)
    assert bpy.ops.surefoot.tune() == {"FINISHED"}
    text = rig.surefoot_study.preset
    plain, tuned = (api.walk(rig, seconds=1, mid_stride=True, preset=preset) for preset in (None, text))
    assert "posture_stiffness" in text.as_string() and not np.allclose(plain.take.root, tuned.take.root, atol=1e-4)
