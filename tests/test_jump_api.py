"""Jumps and the single leg, from the API and from the panel."""

import runpy
from pathlib import Path
from unittest.mock import MagicMock

import bpy
import numpy as np
import pytest
import rigs
import sets
from puppet import enabled_mannequin

from surefoot import api
from surefoot.operators.keywords import walk_keywords
from surefoot.panels.jump import draw_jump, draw_style
from surefoot.scene.jump_settings import known_reach


@pytest.fixture
def rig():
    yield from enabled_mannequin()


def path_of(rig, bone, end="head"):
    first, last = rig.animation_data.action.frame_range
    points = []
    for frame in range(int(first), int(last) + 1):
        bpy.context.scene.frame_set(frame)
        points.append(rig.matrix_world @ getattr(rig.pose.bones[bone], end))
    return np.array(points)


def test_the_baked_rig_lands_on_a_box_and_can_still_walk(rig):
    cycle = rig.animation_data.action
    result = api.jump(rig, target=sets.box((0, -0.8, 0.15), (1, 0.6, 0.3)))
    foot = path_of(rig, "foot.L")
    assert not result.fell and not result.warnings
    assert foot[-1, 2] - foot[0, 2] == pytest.approx(0.3, abs=0.01) and foot[-1, 1] == pytest.approx(-0.76, abs=0.08)
    assert api.walk(rig, seconds=0.5).action["surefoot"]["cycle"] == cycle


def test_a_rig_in_other_units_with_no_animation_jumps_in_its_own_metres(rig):
    rig.animation_data_clear()
    rig.scale, rig.rotation_euler.z = (100,) * 3, np.pi / 2
    result = api.jump(rig, height=0.2, distance=0.5)
    foot = path_of(rig, "foot.R") * result.report["metres_per_unit"]
    assert foot[-1] - foot[0] == pytest.approx([0.5, 0, 0], abs=0.05)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"height": -0.1}, "height"),
        ({"height": float("nan")}, "height"),
        ({"distance": float("inf")}, "distance"),
        ({"distance": -1}, "distance"),
        ({"hops": 0}, "hops"),
        ({"target": "Box"}, "target"),
        ({"poses": {"dip": None}}, "no action"),
        ({"clip": "Mannequin Walk"}, "No jump"),
        ({"balance": False, "turn": 90}, "Balance"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(rig, keywords, words):
    action = rig.animation_data.action
    with pytest.raises(api.SurefootError, match=words):
        api.jump(rig, **keywords)
    assert list(bpy.data.actions) == [action] and rig.animation_data.action == action


def test_a_target_needs_something_to_stand_on(rig):
    for target in (sets.link("Air", location=(0, -1, 1)), sets.box((0, -0.8, 0.15), (0.03, 0.03, 0.3))):
        with pytest.raises(api.SettingError, match="nothing to stand on"):
            api.jump(rig, target=target)


def test_the_search_shows_progress_and_can_be_cancelled(rig):
    steps = api.jump_steps(rig)
    shares = [next(steps) for _ in range(5)]
    steps.close()
    assert shares == sorted(shares) and 0 < shares[-1] < 1 and len(bpy.data.actions) == 1


def test_the_panel_predicts_and_bakes_with_the_users_pose(rig):
    layout, context = MagicMock(), MagicMock(view_layer=bpy.context.view_layer)
    context.region.width, context.preferences.system.ui_scale = 400, 1
    bpy.ops.surefoot.jump_reach()
    draw_jump(layout, context)
    assert f"Can reach about {api.jump_reach(rig):.2f} m" in str(layout.mock_calls)
    rig.surefoot.use_strength = True
    assert known_reach(rig) is None

    bpy.ops.surefoot.add_jump_pose()
    [pose] = rig.surefoot_jump.poses
    pose.state = "flight"
    draw_style(layout, context)
    rig.surefoot_jump.use_height, rig.surefoot_jump.height = True, 0.25
    assert bpy.ops.surefoot.jump(distance=0.3) == {"FINISHED"} and "It rose 0.2" in rig.surefoot.summary
    top = path_of(rig, "pelvis")[:, 2].argmax()
    assert (path_of(rig, "hand.L") - path_of(rig, "chest"))[top, 2] < 0  # the walk's arms hang down
    bpy.ops.surefoot.remove_jump_pose(index=0)
    assert not rig.surefoot_jump.poses


def test_a_walk_jumps_on_a_frame(rig):
    rig.surefoot_jump.in_walk, rig.surefoot_jump.frame = "FRAME", 61
    result = api.walk(rig, seconds=7, **walk_keywords(rig))
    [jump] = result.report["jumps"]
    assert not result.fell and jump["landed"] and 2.5 < jump["lift_off"] < 4.2
    with pytest.raises(api.SettingError, match="time or an at"):
        api.walk(rig, jumps=[api.Jump(height=0.3)])


@pytest.mark.skipif(not rigs.available("cmu_13_41_jump"), reason="the recorded jump is not here")
def test_poses_come_from_a_recorded_jump(rig):
    source = rigs.load("cmu_13_41_jump", fresh=False).rig
    result = api.jump(rig, height=0.3, source=source)
    assert not result.fell and result.report["jumps"][0]["height"] == pytest.approx(0.3, abs=0.03)
    assert (path_of(rig, "hand.L") - path_of(rig, "head"))[:, 2].max() < 0  # unlike the built-in swing


def test_the_hopping_example_plots_and_bakes(tmp_path):
    pytest.importorskip("matplotlib")
    motion = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "single_leg_hop.py"))["main"](tmp_path)
    assert (np.diff(motion.heights[0] > 0.05) > 0).sum() >= 6 and (tmp_path / "hop.png").stat().st_size > 10_000
    for bone, end, row in (("Shank", "tail", 0), ("Shank", "head", 1), ("Thigh", "head", 2)):
        baked = path_of(bpy.data.objects["Leg"], bone, end)[:, 2]
        assert baked == pytest.approx(
            np.interp(np.arange(len(baked)) / 24, motion.times, motion.heights[row]), abs=1e-3
        )
    with pytest.raises(api.RigError, match="unconnected"):
        api.bake_leg(bpy.data.objects["Leg"], motion=motion, thigh="Shank", shank="Thigh")
    with pytest.raises(api.SettingError, match="two torques"):
        api.simulate_leg(api.SingleLeg(), drive=lambda *state: 1.0)
