"""`api.walk` from end to end, in short takes of real physics."""

import inspect
from pathlib import Path

import bpy
import numpy as np
import pytest
import rigs
from puppet import empty_scene, keys_of, miss, puppet, scene_state

from surefoot import api, arguments
from surefoot.mannequin import WalkStyle, add_mannequin
from surefoot.retarget.blender import actions


@pytest.fixture
def rig():
    empty_scene()
    return add_mannequin()


def test_the_mannequin_walks_and_the_rig_is_on_the_simulation(rig):
    bpy.context.scene.frame_end = 145
    result = api.walk(rig)
    assert not result.fell and not result.warnings
    assert rig.animation_data.action == result.action and tuple(result.action.frame_range) == (1, 145)
    assert miss(rig, result) < 0.001
    assert result.joints["neck"][-1, 1] < -3


def test_the_same_input_gives_the_same_keys(rig):
    first = api.walk(rig, seconds=2)
    bpy.context.scene.frame_set(30)
    assert keys_of(rig, api.walk(rig, seconds=2).action) == keys_of(rig, first.action)


def test_a_fall_is_baked(rig):
    result = api.walk(rig, seconds=2, strength=0)
    assert result.fell and result.joints["neck"][-1, 2] < 0.7
    assert miss(rig, result) < 0.001


def test_closing_the_steps_changes_nothing(rig):
    before, steps = scene_state(), api.walk_steps(rig, seconds=5)
    assert 0 <= next(steps) <= next(steps) < 1
    steps.close()
    assert scene_state() == before


def test_a_cycle_at_the_wrong_rate_is_retimed_with_a_warning():
    empty_scene(fps=120)
    rig = add_mannequin()
    bpy.context.scene.render.fps = 24
    assert any("retimed" in warning for warning in api.walk(rig, seconds=0.2).warnings)
    result = api.walk(rig, seconds=0.2, source_fps=120)
    assert not result.warnings and result.report["period"] == pytest.approx(WalkStyle().period, abs=0.01)


def test_overrides_reach_the_gait(rig):
    plain = api.walk(rig, seconds=0.2).report
    assert api.walk(rig, seconds=0.2, speed_gain=1.2).report["period"] == pytest.approx(plain["period"] / 1.2)
    assert api.walk(rig, seconds=0.2, stature=1.0).report["leg"] == pytest.approx(plain["leg"] / plain["stature"])
    assert api.walk(rig, seconds=0.2, root_motion="hips").report["root_motion"] == "HIPS"
    assert "chest" not in api.walk(rig, seconds=0.2, bones={"chest": ""}).joints


@pytest.mark.parametrize(
    "override",
    [{"left_contact": (1, 19), "right_contact": (14.5, 5.5)}, {"fade_in": 4, "fade_out": 4}, {"mirror": True}],
)
def test_overrides_of_the_feet_change_the_walk_and_it_still_walks(rig, override):
    # A limp, so that its mirror image is another walk.
    for curve in actions.curves_of(rig, rig.animation_data.action):
        curve.mute = "upper_arm.L" in curve.data_path
    plain, changed = api.walk(rig, seconds=3.5), api.walk(rig, seconds=3.5, **override)
    assert not changed.fell
    assert max(np.abs(changed.joints[name] - plain.joints[name]).max() for name in plain.joints) > 0.002


def test_the_source_scale_sets_the_stride_of_a_travelling_cycle(rig):
    del puppet(rig, seconds=2, turning=0, speed=1.25).action["surefoot"]
    other = add_mannequin(location=(2, 0, 0))
    strides = [api.walk(other, source=rig, seconds=0.2, source_scale=scale).report["stride"] for scale in (None, 0.8)]
    assert strides[1] == pytest.approx(0.8 * strides[0], rel=0.03)


@pytest.mark.parametrize(
    "name, value",
    [
        ("seconds", 0), ("seconds", 1e6), ("seconds", float("nan")), ("seconds", "5"), ("friction", -1),
        ("strength", 6), ("stature", 0), ("source_fps", 0), ("frames", (9, 2)), ("frames", 5), ("cycle", "Gone"),
        ("cycle", 3), ("root_motion", "feet"), ("bones", ["pelvis"]), ("speed_gain", 0), ("fade_in", -1),
        ("left_contact", (1, 2, 3)), ("source_scale", -1),
    ],
)  # fmt: skip
def test_a_bad_argument_is_named(rig, name, value):
    before = scene_state()
    with pytest.raises(api.SettingError, match=name):
        api.walk(rig, **{name: value})
    assert scene_state() == before


def test_what_is_not_an_armature_is_refused(rig):
    for given in (None, "Mannequin", rig.children[0], rig.data):
        with pytest.raises(api.RigError, match="must be an armature"):
            api.walk(given)
    with pytest.raises(api.RigError, match="source must be an armature"):
        api.walk(rig, source=rig.children[0])


def test_a_deleted_rig_is_refused(rig):
    bpy.data.objects.remove(rig)
    with pytest.raises(api.RigError, match="deleted"):
        api.walk(rig)


def test_sizes_past_the_limits_are_refused(rig, monkeypatch):
    with pytest.raises(api.CycleError, match="up to 100,000"):
        api.walk(rig, frames=(1, 1e6))
    monkeypatch.setattr(arguments, "MOST_BONES", 5)
    with pytest.raises(api.RigError, match="reads 1 to 5"):
        api.walk(rig)


def test_with_no_walk_active_the_likely_ones_are_listed(rig):
    rig.animation_data.action = None
    for frame in (1, 30):
        rig.pose.bones["head"].location.x = frame / 1000
        rig.pose.bones["head"].keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "Nod"
    with pytest.raises(api.CycleError, match="'Nod'.*Likely walks: 'Mannequin Walk'"):
        api.walk(rig, cycle="Nod")
    rig.animation_data.action = None
    bpy.data.actions.remove(bpy.data.actions["Mannequin Walk"])
    with pytest.raises(api.CycleError, match="no action.*built-in walk.*Other actions: 'Nod'"):
        api.walk(rig)


def test_an_action_for_other_bones_is_refused(rig):
    with pytest.raises(api.CycleError, match="animates no bone"):
        api.walk(rig, cycle=bpy.data.actions.new("Empty"))


@pytest.mark.parametrize(
    "name, error, seen",
    [
        ("fox", api.RigError, "four|quadruped"),
        ("cmu_13_41_jump", api.CycleError, "jump"),
        ("cryptovoxels", api.CycleError, "no action"),
    ],
)
def test_real_files_that_hold_no_walk_are_refused(name, error, seen):
    if not rigs.available(name):
        pytest.skip("the third-party rigs are not here")
    character = rigs.load(name)
    before = scene_state()
    with pytest.raises(error, match=seen):
        api.walk(character.rig, cycle=character.action, frames=character.frames)
    assert scene_state() == before


def test_every_argument_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    assert [name for name in inspect.signature(api.walk).parameters if f"`{name}`" not in manual] == []
