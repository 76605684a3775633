"""Programs keep working, and stored data keeps opening. Each folder here was written by that release's own code."""

import inspect
import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest

import surefoot
from surefoot import api

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=[path.name for path in RELEASES])


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def rig(release, tmp_path):
    shutil.copytree(release, tmp_path, dirs_exist_ok=True)
    surefoot.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    yield bpy.data.objects["Mannequin"]
    surefoot.unregister()


def holds(value, wanted):
    if isinstance(wanted, dict):
        return all(holds(getattr(value, name), each) for name, each in wanted.items())
    if isinstance(wanted, list):
        return len(value) == len(wanted) and all(map(holds, value, wanted))
    if isinstance(wanted, float):
        return value == pytest.approx(wanted, abs=1e-5)
    return (value.name if isinstance(value, bpy.types.ID) else value) == wanted


def test_every_name_and_keyword_is_still_offered(expected):
    for name, keywords in expected["api"].items():
        assert name in api.__all__
        if keywords:
            assert set(keywords) <= set(inspect.signature(getattr(api, name)).parameters), name


def test_the_import_that_the_manual_showed_works(release):
    from surefoot.scene.mannequin import Proportions, WalkStyle, add_mannequin

    assert add_mannequin(proportions=Proportions(stature=1.1), style=WalkStyle(period=0.85)).type == "ARMATURE"


def test_every_operator_keeps_its_properties(rig, expected):
    for name, properties in expected["ops"].items():
        assert set(properties) <= set(getattr(bpy.ops.surefoot, name).get_rna_type().properties.keys()), name


def test_the_settings_open_whole(rig, expected):
    assert [name for name, each in expected["settings"].items() if not holds(bpy.data.objects[name], each)] == []
    assert {role: bone for role, bone in api.bone_map(rig).items() if bone} == expected["bones"]


def test_every_take_plays_and_the_source_comes_back(rig, expected):
    assert {take.name for take in api.takes(rig)} == set(expected["takes"])
    for name, take in expected["takes"].items():
        api.play_take(rig, take=name)
        bpy.context.scene.frame_set(40)
        assert np.allclose(rig.matrix_world @ rig.pose.bones["pelvis"].head, take["pelvis"], atol=1e-3)
        assert api.simulated(rig).row(40) is not None
    api.drop_take(rig)
    assert rig.animation_data.action.name == expected["source"]
    for name in expected["takes"]:
        api.delete_take(rig, take=name)
    assert [action.name for action in bpy.data.actions] == [expected["source"]]


def test_the_saved_shot_bakes_again(rig):
    bpy.context.view_layer.objects.active = rig
    assert (
        bpy.ops.surefoot.bake() == {"FINISHED"} and not rig.surefoot.fell and "push on frame 30" in rig.surefoot.summary
    )


def test_the_bone_map_and_the_preset_load(rig, expected, tmp_path):
    fresh = api.add_mannequin()
    api.load_bone_map(fresh, filepath=str(tmp_path / "bones.json"))
    assert {role: bone for role, bone in api.bone_map(fresh).items() if bone} == expected["bones"]
    assert api.load_preset(tmp_path / "gains.json").values == expected["gains"]


def test_the_study_goes_on_and_one_of_its_trials_bakes(rig, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    fresh, trials = api.add_mannequin(), tmp_path / "study" / "trials.csv"
    before = trials.read_bytes()
    study = api.push_study([fresh], trials=before.count(b"\n"), seed=1, out=trials.parent, energy=False, cores=1)
    assert trials.read_bytes().startswith(before) and trials.read_bytes().count(b"\n") == before.count(b"\n") + 1
    assert any("earlier Surefoot began" in warning for warning in study.warnings)
    assert not api.bake_trial(fresh, trial=len(study.trials), study=study).warnings
    # The gait is fitted anew, so an old trial need not repeat exactly. If it does not, that must be said.
    old = api.bake_trial(fresh, trial=2, study=trials.parent)
    gap = abs(old.report["trial"]["maximal_detour_distance"] - study.trials[1]["maximal_detour_distance"])  # mm
    assert not old.fell and ["came out differently" in each for each in old.warnings] == [True] * (gap > 1)
