"""A shot takes the scene as the user sees it: its clock, its gravity, its cuts and its ground."""

import bpy
import numpy as np
import pytest
import sets
from puppet import empty_scene, evaluated

from surefoot import api
from surefoot.physics.body.segments import GRAVITY
from surefoot.retarget.blender.actions import curves_of
from surefoot.shots.gravity import STRONGEST, WEAKEST

SHORT = 0.2  # s


@pytest.fixture
def rig():
    empty_scene()
    return api.add_mannequin()


def heights(subject, frames):
    return np.array([bpy.context.scene.frame_set(frame) or subject.matrix_world.translation.z for frame in frames])


@pytest.mark.parametrize(
    ("shot", "new"),
    [
        (lambda rig: api.walk(rig, seconds=1, source=api.BUILT_IN_WALK, pushes=[api.Push(0.5, (1, 0, 0), 0.3)]), 200),
        (lambda rig: api.snowboard(rig, seconds=1), 50),
    ],
    ids=["walk", "snowboard"],
)
def test_under_time_stretching_a_take_plays_in_the_seconds_that_were_asked(rig, shot, new):
    def seen():
        shot(rig)
        poses = evaluated(rig, ["pelvis", "foot.L"], 27)
        markers = [marker.frame for marker in bpy.context.scene.timeline_markers]
        api.delete_take(rig)
        return poses, markers

    rig.animation_data.action, bpy.context.scene.frame_start = None, 11
    plain, markers = seen()
    bpy.context.scene.render.frame_map_new = new
    stretched, same_markers = seen()
    assert np.abs(stretched - plain).max() < 1e-4 and same_markers == markers
    assert np.abs(plain[23] - plain[22]).max() > 2e-4 and np.array_equal(stretched[25], stretched[26])


def test_under_time_stretching_a_cycle_and_a_collider_are_read_as_they_play(rig):
    period, ball = api.preview(rig).period, sets.ball(0.1, {0: (3, 0, 1), 24: (3, 2, 1)})
    bpy.context.scene.render.frame_map_new = 125
    result = api.walk(rig, seconds=0.5, colliders=[api.Collider(ball, mass=1)])
    assert result.report["period"] == pytest.approx(1.25 * period, rel=0.02)
    path = result.take.props["Ball"]
    assert (path[-1, 1] - path[0, 1]) / ((len(path) - 1) * result.take.interval) == pytest.approx(2 / 1.25, rel=0.02)


@pytest.mark.parametrize("gravity", [WEAKEST, 3.7, STRONGEST])
def test_a_prop_falls_by_half_g_t_squared_and_the_ground_bears_m_g(rig, gravity):
    bpy.context.scene.gravity, ball = (0, 0, -gravity), sets.ball(0.1, {1: (3, 0, 10)})
    result = api.walk(rig, seconds=1, speed=0, colliders=[api.Collider(ball, mass=1)])
    times = np.arange(25) / 24
    assert 10 - heights(ball, range(1, 26)) == pytest.approx(gravity * times**2 / 2, abs=0.006 * gravity)
    assert result.take.ground_force[10:, 2].mean() == pytest.approx(result.body.mass * gravity, rel=0.03)
    assert not result.fell and not any("gravity" in warning for warning in result.warnings)


def test_a_jump_flies_a_parabola_of_the_scenes_gravity(rig):
    bpy.context.scene.gravity = (0, 0, -3.7)
    [jump] = api.jump(rig, height=0.3).report["jumps"]
    simulated, first = api.simulated(rig), int(jump["lift_off"] * 24) + 2
    flight = simulated.centre[first : first + int(jump["flight_time"] * 24) - 3, 2]
    assert jump["landed"] and len(flight) > 8
    assert 2 * np.polyfit(np.arange(len(flight)) / 24, flight, 2)[0] == pytest.approx(-3.7, rel=0.03)


def test_a_board_gathers_speed_in_proportion_to_gravity(rig):
    earth, mars = (api.snowboard(rig, seconds=0.6, gravity=each).report["top_speed"] for each in (GRAVITY, 3.7))
    assert mars / earth == pytest.approx(3.7 / GRAVITY, rel=0.1)


@pytest.mark.parametrize(
    ("gravity", "used", "said"),
    [
        ((0, 0, -0.5), WEAKEST, "simulates 1.6 to 15"),
        ((0, 0, -40), STRONGEST, "simulates 1.6 to 15"),
        ((0, 0, 0), GRAVITY, "no gravity"),
        ((0, 0, GRAVITY), GRAVITY, "straight down"),
        ((3, 0, -4), 5, "straight down"),
    ],
)
def test_gravity_that_cannot_be_honoured_is_named(rig, gravity, used, said):
    bpy.context.scene.gravity = gravity
    result = api.snowboard(rig, seconds=SHORT)
    assert said in " ".join(result.warnings) and result.body.gravity * GRAVITY == pytest.approx(used)


@pytest.mark.parametrize("mass", [None, 5])
def test_a_collider_that_cuts_past_the_character_never_touches_it(rig, mass):
    cube = sets.moving(sets.box((0, 0, 0), (1, 1, 1)), {1: (-20, 0, 1), 5: (20, 0, 1), 30: (20, 0, 1)})
    for curve in curves_of(cube, cube.animation_data.action):
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    result = api.walk(rig, seconds=0.6, speed=0, colliders=[api.Collider(cube, mass=mass)])
    assert not result.take.blows and np.ptp(result.take.root, axis=0).max() < 0.02
    assert [round(bpy.context.scene.frame_set(frame) or cube.location.x) for frame in (4, 5)] == [-20, 20]


def test_a_fast_collider_that_does_not_cut_still_hits(rig):
    cube = sets.moving(sets.box((0, 0, 0), (0.3, 1, 1)), {1: (-2, 0, 1), 11: (2, 0, 1)})
    assert api.walk(rig, seconds=0.5, speed=0, colliders=[cube]).take.blows


@pytest.mark.parametrize("ground", [False, True], ids=["floor", "mesh"])
@pytest.mark.parametrize("thickness", [0.2, 3])
def test_it_stands_on_a_keyed_box_whose_top_is_at_the_floor(rig, ground, thickness):
    level = -thickness / 2
    box = sets.moving(sets.box((0, 0, 0), (3, 8, thickness)), {1: (0, 0, level), 12: (0, -0.01, level)})
    floor = sets.profile([(-5, 0), (5, 0)]) if ground else None
    result = api.walk(rig, seconds=0.6, speed=0, colliders=[box], ground=floor)
    assert not result.fell and np.ptp(result.take.root[:, 2]) < 0.01


def test_a_collider_with_a_mass_that_starts_in_the_ground_is_named(rig):
    sunk, resting = (sets.box((x, 0, z), (0.4, 0.4, 0.4), name) for x, z, name in ((3, 0, "Sunk"), (5, 0.2, "Resting")))
    told = api.walk(rig, seconds=SHORT, colliders=[api.Collider(each, mass=5) for each in (sunk, resting)]).warnings
    assert [("'Sunk'" in text and "20 cm" in text) for text in told if "in the ground" in text] == [True]


def planks(gap, gradient=0.0, width=0.14):
    """Across the way. The first gap is under the ankles."""
    starts = gap / 2 + (width + gap) * np.arange(-10, 22)
    return [sets.profile([(at, -gradient * at), (at + width, -gradient * (at + width))], 6) for at in starts]


def collected(objects):
    collection = bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(collection)
    for each in (*objects, sets.link("Lamp", bpy.data.lights.new("Lamp", "SUN"))):
        collection.objects.link(each)
    return collection


def test_a_path_over_planks_is_walked_from_a_list_or_a_collection(rig):
    boards, path = planks(0.04), sets.curve([(0, 0), (0, -2)])
    listed, grouped = (api.walk(rig, path=path, ground=ground) for ground in (boards, collected([*boards, rig])))
    assert listed.report["arrived"] and not listed.report["stumbles"] and not listed.take.events
    assert np.array_equal(listed.take.root, grouped.take.root)


def test_a_gap_that_is_longer_than_a_foot_is_still_refused(rig):
    with pytest.raises(api.SettingError, match="no ground under the path"):
        ground = [sets.profile([(-1, 0), (1, 0)]), sets.profile([(1.5, 0), (4, 0)])]
        api.walk(rig, path=sets.curve([(0, 0), (0, -3)]), ground=ground)


def test_a_jump_and_a_run_cross_planks_too(rig):
    [jump] = api.jump(rig, height=0.15, ground=collected(planks(0.04))).report["jumps"]
    assert jump["landed"]
    api.delete_take(rig)
    slope = planks(0.02, gradient=0.3)
    for ground in (slope, collected(slope)):
        run = api.snowboard(rig, seconds=1, ground=ground)
        assert not run.fell and not run.take.events and run.take.root[-1, 1] < -0.8


def test_stature_and_mass_are_the_same_with_any_clip(rig):
    upright = api.walk(rig, seconds=SHORT).report
    crouched = api.walk(rig, loop="IN_PLACE", crouch=50).action.copy()
    for name in ("surefoot", "surefoot_take"):
        del crouched[name]
    for curve in curves_of(rig, crouched):
        if curve.data_path.endswith('["neck"].rotation_quaternion'):
            for key in curve.keyframe_points:
                key.co.y = (np.cos(0.4), np.sin(0.4), 0, 0)[curve.array_index]
    api.drop_take(rig)
    for other in (api.preview(rig, cycle=crouched), api.preview(rig, walking=False)):
        assert other.stature == pytest.approx(upright["stature"], rel=1e-3)
        assert other.mass == pytest.approx(upright["mass"], rel=0.01)
