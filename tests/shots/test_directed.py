"""Paths, targets, ground, pace and loops through `api.walk`, in short takes of real physics."""

import re

import bpy
import numpy as np
import pytest
import sets
from puppet import empty_scene, evaluated, miss, scene_state

from surefoot import api
from surefoot.mannequin import add_mannequin

NAN = float("nan")


@pytest.fixture
def rig():
    empty_scene()
    bpy.context.scene.frame_end = 49
    return add_mannequin()


def hips(result):
    return (result.joints["thigh.L"] + result.joints["thigh.R"]) / 2


@pytest.mark.parametrize("size", [1, 100])
def test_a_path_over_raised_ground_lasts_until_the_character_stands_at_its_end(rig, size):
    path, ground = sets.curve([(1, 1), (2, 1.2), (3, 1)], "BEZIER"), sets.box((2 * size, size, 0), (6, 6, 1))
    for each in (rig, path, ground):
        each.scale *= size
    result = api.walk(rig, path=path, ground=ground, stature=1.75)
    walked = hips(result) / size
    assert not result.fell and not result.warnings and miss(rig, result) < 0.001 * size
    assert result.report["floor"] == pytest.approx(0.5 * size) and 1.3 < walked[-1, 2] < 1.5
    assert walked[[0, -1], :2] == pytest.approx(np.array([(1, 1), (3, 1)]), abs=0.1)
    assert np.ptp(walked[-3:], axis=0).max() < 0.01 and 49 < len(walked) < 200
    assert bpy.context.scene.frame_end == 49


def test_a_target_is_reached_around_an_obstacle(rig):
    target = sets.moving(sets.link("Target"), {1: (1, -3.5, 0), 25: (0, -3.5, 0)})
    result = api.walk(rig, target=target, obstacles=[sets.box((0, -1.8, 0.5), (0.4, 0.4, 1))])
    walked = hips(result)[:, :2]
    assert not result.fell and walked[-1] == pytest.approx((0, -3.5), abs=0.1)
    assert np.linalg.norm(walked - (0, -1.8), axis=1).min() > 0.45


@pytest.mark.parametrize("why", ["paused", "fleeing"])
def test_a_take_that_never_arrives_ends_with_the_scenes_range(rig, why):
    if why == "paused":
        result = api.walk(rig, path=sets.curve([(0, 0), (0, -9)]), speed=[(0, 1), (1, 0)])
    else:
        result = api.walk(rig, target=sets.moving(sets.link("Target"), {1: (0, -2, 0), 500: (0, -50, 0)}))
    assert tuple(result.action.frame_range) == (1, 49) and "never arrives" in " ".join(result.warnings)


def test_a_fall_on_a_path_ends_the_take_once_it_is_over(rig):
    result = api.walk(rig, path=sets.curve([(0, 0), (0, -1)]), strength=0)
    assert result.action.frame_range[1] == pytest.approx(result.fall_frame + 4 * 24, abs=1)


def test_a_timed_warning_names_the_frame(rig):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1000, 1100
    [warning] = api.walk(rig, ground=sets.box((0, 0, -0.5), (3, 3, 1))).warnings
    assert 1000 <= int(re.match(r"Frame (\d+): The ground ends", warning)[1]) <= 1100


def test_speed_follows_its_pairs_and_crouch_lowers_the_hips(rig):
    result = api.walk(rig, seconds=6, mid_stride=True, speed=[(2.5, 0.8), (3, 0)], crouch=[(4, 0), (5, 60)])
    walked = hips(result)
    assert (walked[0, 1] - walked[48, 1]) / 2 == pytest.approx(0.8, rel=0.1)
    assert abs(walked[-1, 1] - walked[-24, 1]) < 0.1 and walked[-1, 2] < walked[0, 2] - 0.05


@pytest.mark.parametrize(
    "loop, root_motion", [("IN_PLACE", "AUTO"), ("ROOT_MOTION", "ROOT"), ("ROOT_MOTION", "OBJECT")]
)
def test_the_ends_of_a_loop_meet_and_it_repeats(rig, loop, root_motion):
    result = api.walk(rig, loop=loop, root_motion=root_motion)
    frames = int(np.ptp(result.action.frame_range))
    assert frames == pytest.approx(result.report["period"] * 24, abs=1) and result.report["loop"]["gap_degrees"] < 2
    poses = evaluated(rig, [bone.name for bone in rig.pose.bones], 2 * frames + 1)
    travel = np.zeros((4, 4))
    travel[1, 3] = -result.report["loop"]["stride"] * (loop == "ROOT_MOTION")
    travel[0, 3] = poses[frames, 0, 0, 3] - poses[0, 0, 0, 3]
    assert abs(travel[0, 3]) < 0.01 and np.abs(poses[frames:] - poses[: frames + 1] - travel).max() < 0.001
    kinks = np.abs(np.diff(poses[..., :3, 3], 2, axis=0)).max(axis=(1, 2))
    assert kinks[frames - 1] <= 1.1 * kinks[: frames - 1].max()
    assert miss(rig, result) < 0.001


@pytest.mark.parametrize(
    "given, said",
    [
        (lambda: {"path": sets.link("Bare", bpy.data.curves.new("Bare", "CURVE"))}, "'Bare' is empty"),
        (lambda: {"path": sets.curve([(1, 1, 0), (1, 1, 2)])}, "'Path'.*no length"),
        (lambda: {"path": sets.curve([(1, 1)], "BEZIER")}, "'Path'"),
        (lambda: {"path": sets.curve([(0, 0), (NAN, 1)])}, "not numbers"),
        (lambda: {"path": sets.link("Marker")}, "must be a Curve"),
        (lambda: {"path": "Path"}, "path must be an object"),
        (lambda: {"path": sets.curve([(0, 0), (1, 0)]), "target": sets.link("Target")}, "not both"),
        (lambda: {"path": sets.curve([(0, 0), (9, 0)]), "ground": sets.box((0, 0, 0), (4, 4, 1))}, r"X 2\.\d+, Y -?0"),
        (lambda: {"ground": sets.box((9, 0, 0), (1, 1, 1))}, "no ground under the start"),
        (lambda: {"ground": sets.link("Marker")}, "'Marker' has no geometry"),
        (lambda: {"ground": bpy.data.objects["Mannequin"].children[0]}, "another object than the character"),
        (lambda: {"target": sets.link("Target"), "obstacles": [sets.link("Marker")]}, "'Marker' has no geometry"),
        (lambda: {"speed": -1}, r"speed must be a number from 0 to 11\.6"),
        (lambda: {"speed": NAN}, "speed must be"),
        (lambda: {"speed": [(0, 1), (2, 40)]}, "speed at 2 s"),
        (lambda: {"speed": [(2, 1), (1, 1)]}, "in order of time"),
        (lambda: {"speed": []}, "pairs"),
        (lambda: {"stride": 0}, "stride must be a number from 0.3 to 1.5"),
        (lambda: {"crouch": 61}, "from 0 to 60 degrees"),
        (lambda: {"crouch": [(0, NAN)]}, "crouch at 0 s"),
        (lambda: {"turn_rate": 0}, "turn_rate"),
        (lambda: {"loop": "round"}, "loop must be one of"),
        (lambda: {"loop": True, "speed": 0}, "speed above zero"),
        (lambda: {"loop": True, "speed": [(0, 1), (1, 0.5)]}, "cannot have a keyframed speed"),
    ],
)
def test_bad_input_is_refused_with_the_range_or_the_place(rig, given, said):
    keywords = given()
    before = scene_state()
    with pytest.raises(api.SettingError, match=said):
        api.walk(rig, **keywords)
    assert scene_state() == before


def test_what_is_ignored_is_warned_of(rig):
    path = sets.curve([(0, 0, 0), (0, -3, 1)])
    path.data.splines.new("POLY").points.add(1)
    path.data.splines[1].points[1].co = (1, 0, 0, 1)
    said = " ".join(api.walk(rig, seconds=0.2, path=path, obstacles=[sets.box((5, 5, 0), (1, 1, 1))]).warnings)
    assert "follows the longest" in said and "floor is level" in said and "Obstacles" in said
