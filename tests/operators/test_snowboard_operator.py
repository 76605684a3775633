import bpy
import numpy as np
import pytest
import sets

from surefoot import api
from surefoot.scene import snow_overlay


def test_the_operator_rides_to_the_panels_gate_and_keeps_the_overlay(rig):
    bpy.ops.surefoot.add_gate()
    assert bpy.ops.surefoot.snowboard(seconds=4, stop=False) == {"FINISHED"}
    action, gate, board = rig.animation_data.action, bpy.data.objects["Gate 1"], bpy.data.objects[f"{rig.name} Board"]
    gaps, feet = [], []
    for frame in range(1, 97):
        bpy.context.scene.frame_set(frame)
        gaps.append((board.matrix_world.translation - gate.location).length)
        feet.append(board.matrix_world.inverted() @ rig.matrix_world @ rig.pose.bones["foot.L"].head)
    assert min(gaps) < 1 and np.ptp(feet, axis=0).max() < 0.01
    drawn = snow_overlay.lines(action, 96)
    assert set(snow_overlay.ARROWS) <= set(drawn) and not snow_overlay.lines(action, 500)
    assert drawn[snow_overlay.CYAN][0, 0] == pytest.approx(np.array(board.matrix_world.translation), abs=1e-3)


def test_a_second_run_uses_the_same_board_and_slope(rig):
    first, second = (api.snowboard(rig, seconds=0.3, slope=slope) for slope in (15, 25))
    assert (first.board, first.slope) == (second.board, second.slope)
    assert second.slope.data.polygons[0].normal.z == pytest.approx(np.cos(np.radians(25)), abs=1e-4)


def test_the_users_own_board_lies_under_the_feet(rig):
    plank = sets.box((5, 5, 0), (0.25, 1.5, 0.02))
    result = api.snowboard(rig, seconds=0.5, board=plank)
    bpy.context.scene.frame_set(10)
    inside = [plank.matrix_world.inverted() @ rig.matrix_world @ rig.pose.bones[f"foot.{s}"].head for s in "LR"]
    assert result.board == plank and all(abs(foot.x) < 0.5 and 0.1 < abs(foot.y) < 0.3 < foot.z for foot in inside)


def test_the_keyed_example_makes_three_turns(rig):
    own, poses = rig.animation_data.action, api.three_turns(rig)
    assert rig.animation_data.action == own
    result = api.snowboard(rig, slope=15, poses=poses, stop=False)
    assert not result.fell and result.report["edge_changes"] == 2 and np.ptp(result.trace.poses[:, 0]) > 2


def test_a_missed_gate_is_named(rig):
    result = api.snowboard(rig, seconds=0.3, gates=[sets.link("Summit", location=(0, 9, 0))])
    assert any("Summit" in warning and "uphill" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    "keywords",
    [
        {"slope": 0},
        {"slope": 60},
        {"slope": 5, "snow": "POWDER"},
        {"gates": [(1,)]},
        {"gates": [(0, np.nan)]},
        {"snow": "sand"},
    ],
)
def test_bad_input_leaves_the_scene_alone(rig, keywords):
    before = len(bpy.data.objects), len(bpy.data.actions), rig.animation_data.action
    with pytest.raises(api.SurefootError):
        api.snowboard(rig, **keywords)
    assert before == (len(bpy.data.objects), len(bpy.data.actions), rig.animation_data.action)
