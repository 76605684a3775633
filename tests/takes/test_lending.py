"""What a take borrows from the user's rig and props, and gives back."""

import json

import bpy
import numpy as np
import pytest
import sets
from file_state import file_state
from mathutils import Vector
from puppet import empty_scene, keys_of

from surefoot import api
from surefoot.retarget.blender import actions

SHORT = 0.2  # s
slotted = pytest.mark.skipif(not actions.has_slots(), reason="actions have slots from Blender 4.4")


@pytest.fixture
def rig():
    empty_scene()
    return api.add_mannequin()


def duplicate(rig):
    for each in bpy.data.objects:
        each.select_set(rig in (each, each.parent))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.duplicate()
    bpy.context.object.location.x += 3
    return bpy.context.object


def share(subject, other):
    """Move the subject's keys to a second slot of the other's action. The first slot takes the subject's name."""
    own, shared = subject.animation_data.action, other.animation_data.action
    shared.slots[0].name_display, slot = subject.name, shared.slots.new("OBJECT", "Second")
    bag = shared.layers[0].strips[0].channelbag(slot, ensure=True)
    for curve in actions.curves_of(subject, own):
        copy = bag.fcurves.new(curve.data_path, index=curve.array_index)
        for key in curve.keyframe_points:
            copy.keyframe_points.insert(*key.co).interpolation = key.interpolation
    subject.animation_data.action, subject.animation_data.action_slot = shared, slot
    bpy.data.actions.remove(own)
    return slot


@slotted
def test_the_assigned_slot_is_read_on_every_bake_and_given_back(rig):
    slow = api.add_mannequin(name="Slow", style=api.WalkStyle(period=1.5, stride=1.3))
    share(slow, rig)
    before = file_state()
    assert [api.walk(slow, seconds=SHORT).report["period"] for _ in range(2)] == pytest.approx([1.5] * 2, abs=0.01)
    api.take_to_nla(slow)
    assert [strip.action_slot.name_display for strip in actions.strips_of(slow)][0] == "Second"
    assert api.walk(slow, seconds=SHORT).report["period"] == pytest.approx(1.5, abs=0.01)
    for take in api.takes(slow):
        api.delete_take(slow, take=take)
    assert file_state() == before


@slotted
def test_a_colliders_slot_is_read_on_every_bake_and_given_back(rig):
    ball = sets.ball(0.1, {1: (2, 0, 1), 9: (2, 1, 1)})
    slot = share(ball, sets.ball(0.1, {1: (-5, 0, 3), 9: (-5, 1, 3)}))
    for _ in range(2):
        result = api.walk(rig, seconds=SHORT, colliders=[api.Collider(ball, mass=1)])
        assert result.take.props[ball.name][0, :3] == pytest.approx((2, 0, 1), abs=1e-3)
    api.drop_take(rig)
    assert ball.animation_data.action_slot == slot


@slotted
def test_a_take_of_the_first_format_finds_its_slot_and_is_stored_anew_when_played(rig):
    slow = api.add_mannequin(name="Slow", style=api.WalkStyle(period=1.5, stride=1.3))
    slot, cycle = share(slow, rig), rig.animation_data.action
    take = api.walk(slow, seconds=SHORT).action
    take["surefoot"] = {"version": 1, "cycle": cycle, "covered": take["surefoot"]["covered"]}
    take["surefoot_take"].update({"version": 1, "source": cycle})
    api.drop_take(slow)
    assert (slow.animation_data.action, slow.animation_data.action_slot) == (cycle, slot)
    api.play_take(slow, take=take)
    assert take["surefoot"]["version"] == 2 and json.loads(take["surefoot"]["loan"])["slot"] == slot.handle


@pytest.mark.parametrize("solo", [False, True])
@pytest.mark.parametrize("in_nla", [False, True])
def test_the_users_track_blend_type_and_influence_come_back(rig, solo, in_nla):
    data = rig.animation_data
    track = data.nla_tracks.new()
    track.strips.new("Mine", 40, data.action.copy())
    track.is_solo, data.action_blend_type, data.action_influence = solo, "ADD", 0.5
    before = file_state()
    told = " ".join(api.walk(rig, seconds=SHORT).warnings)
    assert (data.action_blend_type, data.action_influence, track.mute, track.is_solo) == ("REPLACE", 1, False, False)
    assert "blend type" in told and "influence" in told and ("solo" in told) == solo
    if in_nla:
        api.take_to_nla(rig)
    api.delete_take(rig)
    assert file_state() == before


def test_a_prop_or_a_board_that_the_next_bake_leaves_out_is_given_back(rig):
    ball, board = sets.ball(0.1, {1: (2, 0, 1), 4: (1.5, 0, 1)}), sets.box((4, 4, 0), (1.6, 0.3, 0.02))
    own = ball.animation_data.action
    first = api.walk(rig, seconds=SHORT, colliders=[api.Collider(ball, mass=1)])
    api.snowboard(rig, seconds=SHORT, board=board)
    assert ball.animation_data.action == own and board.animation_data.action
    api.play_take(rig, take=first.action)
    assert ball.animation_data.action == first.collider_actions["Ball"]
    assert board.animation_data is None and tuple(board.location) == (4, 4, 0)


def test_work_on_a_duplicate_leaves_the_originals_board_slope_and_ball(rig):
    run = api.snowboard(rig, seconds=SHORT)
    copy = duplicate(rig)
    api.snowboard(copy, seconds=SHORT, ground=run.slope)
    api.delete_take(copy)
    assert not run.board.hide_render and not run.slope.hide_render and run.board.animation_data.action
    ball = sets.ball(0.1, {1: (2, 0, 1)})
    baked = api.walk(rig, seconds=SHORT, colliders=[api.Collider(ball, mass=1)]).collider_actions["Ball"]
    api.drop_take(duplicate(rig))
    assert ball.animation_data.action == baked


@pytest.mark.parametrize(
    ("bone", "kind", "shot"),
    [
        ("head", "DAMPED_TRACK", api.walk),
        ("head", "TRACK_TO", api.snowboard),
        ("hand.L", "DAMPED_TRACK", api.walk),
    ],
)
def test_a_look_at_stays_on_works_over_the_take_and_is_named(rig, bone, kind, shot):
    plain = shot(rig, seconds=0.5)
    api.drop_take(rig)
    aim = rig.pose.bones[bone].constraints.new(kind)
    aim.name, aim.target, aim.track_axis = "Stare", sets.link("Bird", location=(3, -2, 3)), "TRACK_Y"
    if kind == "TRACK_TO":
        aim.up_axis = "UP_Z"
    result = shot(rig, seconds=0.5)
    assert any("'Stare'" in warning and bone in warning for warning in result.warnings)
    assert np.allclose(result.take.root, plain.take.root, atol=1e-6)
    assert not any("constraints" in path for path, _ in keys_of(rig, result.action))
    for frame in (1, 12):
        bpy.context.scene.frame_set(frame)
        pose = rig.matrix_world @ rig.pose.bones[bone].matrix
        assert aim.enabled and Vector(pose.col[1][:3]).angle(aim.target.location - pose.translation) < 0.01
