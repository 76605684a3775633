import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import bpy
import numpy as np
import pytest
from clicking import Click

import surefoot
from surefoot import api
from surefoot.mannequin import add_mannequin
from surefoot.operators import errand
from surefoot.operators.study import Lasting, SUREFOOT_OT_push_study
from surefoot.physics.control.gains import Gains
from surefoot.shots import tune
from surefoot.study import energy, running, tuning


@pytest.fixture
def rig():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    surefoot.register()
    bpy.context.view_layer.objects.active = added = add_mannequin()
    yield added
    surefoot.unregister()


def test_a_killed_command_is_finished_by_the_operator_and_a_trial_bakes_where_the_rig_stands(rig, tmp_path):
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
    assert (trials.parent / "report.html").exists() and len(bpy.data.actions) == actions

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


def test_a_clicked_study_holds_no_modal_operator_outlives_an_undo_and_can_be_stopped(rig, tmp_path):
    class Study(Click, Lasting):
        bl_label, shown_in, cancelled = "Run Study", "study_notes", SUREFOOT_OT_push_study.cancelled
        use = SUREFOOT_OT_push_study.use

    def start(count):
        click = Study(lambda rig: api.push_study_steps(rig, out=tmp_path, cores=1, trials=count, energy=False))
        assert click.finish() == {"FINISHED"} and not click.timers and errand.Errand.running

    trials, threads = tmp_path / "trials.csv", threading.active_count()
    for _ in range(2):
        bpy.ops.ed.undo_push()
    start(100)
    assert bpy.ops.surefoot.bake.poll() and not bpy.ops.surefoot.tune.poll()
    bpy.ops.ed.undo()
    while not (trials.exists() and trials.read_bytes().count(b"\n") > 1):
        assert errand.turn() and threading.active_count() == threads
    bpy.ops.surefoot.stop_errand()
    notes = bpy.data.objects["Mannequin"].surefoot_study
    assert errand.turn() is None and trials.read_bytes().count(b"\n") < 5 and "stopped" in notes.study_notes
    start(2)
    while errand.turn():
        pass
    assert notes.study_notes.startswith("Of 2 trials") and (tmp_path / "report.html").exists()


def test_two_rigs_are_two_subjects(rig, tmp_path, monkeypatch):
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
