import bpy
import numpy as np
import pytest
import sets

from surefoot import api
from surefoot.operators.keywords import for_run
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


def test_the_operator_rides_the_panels_path_from_its_start(rig):
    bpy.ops.surefoot.add_run_path()
    path = rig.surefoot_snow.path
    path.location.x += 5
    assert bpy.ops.surefoot.snowboard(seconds=5, stop=False) == {"FINISHED"}
    line = path.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh().vertices
    line, board = np.array([path.matrix_world @ each.co for each in line]), bpy.data.objects[f"{rig.name} Board"]
    for frame in range(1, 120, 5):
        bpy.context.scene.frame_set(frame)
        x, y, _ = board.matrix_world.translation
        assert abs(np.interp(-y, -line[:, 1], line[:, 0]) - x) < 1
    assert y < -12


def test_spins_are_added_passed_to_the_run_and_removed(rig):
    bpy.context.scene.cursor.location = (1, -9, -3)
    bpy.ops.surefoot.add_spin()
    ((marker, degrees),) = for_run(rig)["spins"]
    assert tuple(marker.location) == (1, -9, -3) and degrees == 180
    bpy.ops.surefoot.remove_spin(index=0)
    assert not for_run(rig)["spins"]


def test_a_collider_fells_the_rider_and_is_blamed(rig):
    wall = sets.box((0, -6, -1), (30, 0.5, 4), "Fence")
    result = api.snowboard(rig, seconds=4, stop=False, colliders=[wall])
    assert result.fell and result.trace.centres[:, 1].min() > -6 and "Fence" in " ".join(result.details)


@pytest.mark.parametrize(
    ("points", "more", "words"),
    [
        ([(0, 0), (0, 30)], {}, "ends no lower"),
        ([(0, 0), (0, -2)], {}, "m long"),
        ([(0, 0), (0, -30)], {"gates": [(0, -9)]}, "not both"),
    ],
)
def test_a_path_that_cannot_be_ridden_is_refused(rig, points, more, words):
    with pytest.raises(api.SurefootError, match=words):
        api.snowboard(rig, path=sets.curve(points), **more)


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
        {"spins": [((0, -9), 90)]},
        {"spins": [180]},
        {"path": "curve"},
    ],
)
def test_bad_input_leaves_the_scene_alone(rig, keywords):
    before = len(bpy.data.objects), len(bpy.data.actions), rig.animation_data.action
    with pytest.raises(api.SurefootError):
        api.snowboard(rig, **keywords)
    assert before == (len(bpy.data.objects), len(bpy.data.actions), rig.animation_data.action)
