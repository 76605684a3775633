"""Pushes and colliders through `api.walk`."""

import bpy
import numpy as np
import pytest
import sets
from puppet import empty_scene, keys_of, read, scene_state

from surefoot import api
from surefoot.mannequin import add_mannequin
from surefoot.physics.body.segments import CHEST, FOREARM, HEAD, PELVIS, SHIN
from surefoot.shots.conditions import read_conditions

NAN = float("nan")
SIDEWAYS = (1, 0, 0)


@pytest.fixture
def rig():
    empty_scene()
    return add_mannequin()


def thrown_ball():
    return sets.ball(0.15, {1: (2, 0, 1.3), 7: (1, 0, 1.4)})


def places(subject, frames):
    scene, seen = bpy.context.scene, []
    for frame in frames:
        scene.frame_set(frame)
        seen.append(np.array(subject.matrix_world.translation))
    return np.array(seen)


def test_a_push_is_reported_and_a_hard_one_gives_the_frame_of_the_fall(rig):
    bpy.context.scene.frame_start = 101
    soft = api.walk(rig, seconds=3, mid_stride=True, pushes=[api.Push(1, (5, 0, 0), 0.3)])
    [push] = soft.report["pushes"]
    assert soft.fall_frame is None and push["frame"] == 125 and not push["fell"] and push["detour"] > 0.03
    hard = api.walk(rig, seconds=3, mid_stride=True, pushes=[api.Push(1, SIDEWAYS, 6)])
    assert hard.fell and 125 <= hard.fall_frame < 160 and hard.report["pushes"][0]["fell"]
    assert hard.joints["neck"][-1, 0] > 1


@pytest.mark.parametrize("impulse", [1e3, 1e12])
def test_an_absurd_push_gives_no_nan_keys(rig, impulse):
    try:
        action = api.walk(rig, seconds=1, pushes=[api.Push(0.2, (1, 1, 1), impulse)]).action
    except api.SimulationError:
        assert len(bpy.data.actions) == 1
    else:
        assert all(np.isfinite(keys).all() for keys in keys_of(rig, action).values())


def test_a_bone_or_a_height_picks_the_segment_and_the_point(rig):
    where = [{}, {"bone": "shin.R"}, {"bone": "hand.L"}, {"bone": "head"}, {"above_hips": 9}, {"above_hips": -9}]
    pushes = [api.Push(0, (0, 3e200, 4e200), 1, **each) for each in where]
    shoves = read_conditions(read(rig), 1, pushes=pushes).conditions.pushes
    assert [shove.segment for shove in shoves] == [CHEST, SHIN[1], FOREARM[0], HEAD, HEAD, PELVIS]
    assert shoves[1].point is None and shoves[2].point[2] == pytest.approx(
        -rig.data.bones["forearm.L"].length, abs=0.01
    )
    assert shoves[0].direction == pytest.approx((0, 0.6, 0.8))


@pytest.mark.parametrize(
    "push, said",
    [
        (api.Push(5, SIDEWAYS, 1), r"at 5 s \(frame 121\), outside the take"),
        (api.Push(-1, SIDEWAYS, 1), "outside the take"),
        (api.Push(NAN, SIDEWAYS, 1), "time"),
        (api.Push(1, (0, 0, 0), 1), "direction"),
        (api.Push(1, (1, NAN, 0), 1), "direction"),
        (api.Push(1, 5, 1), "direction"),
        (api.Push(1, SIDEWAYS, -1, name="Shove"), "'Shove'.*impulse"),
        (api.Push(1, SIDEWAYS, float("inf")), "impulse"),
        (api.Push(1, SIDEWAYS, 1, duration=0), "duration"),
        (api.Push(1, SIDEWAYS, 1, phase=2), "phase"),
        (api.Push(1, SIDEWAYS, 1, bone="tail"), "'tail'.*lacks"),
        (api.Push(1, SIDEWAYS, 1, bone="root"), "no part of the body"),
        ((1, SIDEWAYS, 1), "must be an api.Push"),
    ],
)
def test_a_bad_push_is_named(rig, push, said):
    before = scene_state()
    with pytest.raises(api.SettingError, match="Push 2.*" + said):
        api.walk(rig, seconds=2, pushes=[api.Push(0.5, SIDEWAYS, 0.1), push])
    assert scene_state() == before


@pytest.mark.parametrize(
    "given, said",
    [
        (lambda: {"colliders": [sets.link("Marker")]}, "'Marker' has no geometry"),
        (lambda: {"colliders": [sets.link("Bare", bpy.data.meshes.new("Bare"))]}, "'Bare' has no geometry"),
        (lambda: {"colliders": [api.Collider(thrown_ball(), mass=-1)]}, "mass of the collider 'Ball'"),
        (lambda: {"colliders": ["Ball"]}, "must be an object"),
        (lambda: {"strength": [(0, 1), (1, 9)]}, "strength at 1 s"),
        (lambda: {"reaction": -1}, "reaction"),
        (lambda: {"assist": 2}, "assist"),
    ],
)
def test_other_bad_conditions_are_named(rig, given, said):
    keywords = given()
    before = scene_state()
    with pytest.raises(api.SettingError, match=said):
        api.walk(rig, seconds=1, **keywords)
    assert scene_state() == before


def test_a_collider_that_overlaps_at_the_start_is_warned_of_and_harmless(rig):
    result = api.walk(rig, seconds=1, speed=0, colliders=[sets.box((0, 0, 1), (0.5, 0.5, 0.5))])
    assert not result.fell and "'Box' overlaps" in " ".join(result.warnings)


def test_a_keyframed_collider_knocks_the_character_over_and_keeps_its_keys(rig):
    ram = sets.moving(sets.box((0, 0, 0), (1, 2, 0.8)), {1: (1.5, 0, 0.4), 25: (-3, 0, 0.4)})
    own = ram.animation_data.action
    result = api.walk(rig, seconds=2, speed=0, colliders=[ram])
    assert result.fell and ram.animation_data.action == own and not result.collider_actions


def test_a_thrown_ball_bounces_off_and_is_baked_the_same_twice(rig):
    ball = thrown_ball()
    own, colliders = ball.animation_data.action, [api.Collider(ball, mass=4)]
    keys = keys_of(ball, own)
    first = api.walk(rig, seconds=2, speed=0, colliders=colliders)
    flight = places(ball, range(1, 50))
    assert ball.animation_data.action == first.collider_actions["Ball"] != own
    assert flight[6] == pytest.approx((1, 0, 1.4), abs=0.03) and flight[-1, 2] < 0.3 and flight[:16, 0].min() > 0.1
    assert first.joints["neck"][:, 0].min() < -0.02
    second = api.walk(rig, seconds=2, speed=0, colliders=colliders)
    assert keys_of(ball, second.collider_actions["Ball"]) == keys_of(ball, first.collider_actions["Ball"])
    assert keys_of(ball, own) == keys and own.use_fake_user


def test_an_active_rigid_body_gives_its_mass_and_plays_its_bake_under_a_moving_parent(rig):
    crate = sets.box((0, 0, 0), (0.4, 0.2, -0.2), "Crate")
    bpy.ops.rigidbody.object_add()
    crate.parent = sets.moving(sets.link("Holder"), {1: (2, 0, 1), 3: (2, 0, 1.02)})
    crate.parent.rotation_euler, crate.parent.scale, crate.delta_location = (0, 0, 1), (2, 2, 2), (0, 0, 0.1)
    results = []
    for _ in range(2):
        results.append(api.walk(rig, seconds=1.5, speed=0, colliders=[crate]))
        fall = places(crate, range(1, 38))
        assert fall[[0, -1]] == pytest.approx(np.array([(2, 0, 1.2), (2, 0, 0.2)]), abs=0.03)
    assert np.array_equal(*(result.take.props["Crate"] for result in results))
    assert "ticks Animated" in " ".join(results[0].warnings) and tuple(crate.scale) == pytest.approx((0.4, 0.2, -0.2))
