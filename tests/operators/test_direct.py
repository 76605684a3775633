"""Directing a shot from the panel."""

from unittest.mock import MagicMock

import bpy
import numpy as np
import pytest
import sets
from puppet import keys_of

from surefoot.operators.keywords import condition_keywords, way_keywords, with_keys
from surefoot.panels.direct import draw_colliders, draw_pushes, draw_route
from surefoot.retarget.blender import actions
from surefoot.scene.settings import active_rig


def key(rig, name, values):
    for frame, value in values.items():
        setattr(rig.surefoot, name, value)
        rig.keyframe_insert("surefoot." + name, frame=frame)


def test_an_added_path_starts_at_the_feet_and_a_target_takes_its_place(rig):
    rig.location, rig.rotation_euler.z = (3, 2, 0), np.pi / 2
    bpy.ops.surefoot.add_path()
    path = bpy.context.active_object
    assert rig.surefoot.path == path and active_rig(bpy.context) == rig
    assert path.location[:] == pytest.approx((3, 2, 0), abs=0.05) and path.data.splines[0].bezier_points[1].co.x > 2
    bpy.ops.surefoot.add_target()
    assert way_keywords(rig) == {"path": None, "target": bpy.context.active_object, "ground": None, "obstacles": []}
    bpy.ops.object.delete()
    assert way_keywords(rig)["target"] is None


def test_an_arrow_is_placed_aimed_and_timed(rig):
    bpy.context.scene.frame_set(25)
    bpy.ops.surefoot.add_push(impulse=0.3)
    arrow = bpy.context.active_object
    bpy.context.view_layer.update()
    assert 1.2 < arrow.matrix_world.translation.z < 1.45
    arrow.rotation_euler, arrow.location.z = (np.pi / 2, 0, 0), 0.1
    [push] = condition_keywords(rig)["pushes"]
    assert (push.time, push.impulse, push.above_hips, *push.direction) == pytest.approx(
        (1, 0.3, 0.1, 0, -1, 0), abs=1e-6
    )
    bpy.ops.surefoot.walk(seconds=2.5)
    assert "The push on frame 25" in rig.surefoot.summary
    arrow.surefoot_push.bone = "hand.L"
    bpy.context.view_layer.update()
    assert arrow.matrix_world.translation[:] == pytest.approx(rig.pose.bones["hand.L"].head[:], abs=1e-5)
    with pytest.raises(RuntimeError, match=r"Push 1 \('Push'\).*outside the take"):
        bpy.ops.surefoot.walk(seconds=0.5)
    bpy.ops.surefoot.remove_push(arrow=arrow.name)
    assert condition_keywords(rig)["pushes"] == [] and bpy.context.active_object == rig


@pytest.mark.parametrize("given, said", [({"direction": (0, 0, 0)}, "direction"), ({"bone": "tail"}, "no bone 'tail'")])
def test_a_bad_push_adds_nothing(rig, given, said):
    with pytest.raises(RuntimeError, match=said):
        bpy.ops.surefoot.add_push(**given)
    assert len(bpy.data.objects) == 2


def test_keys_made_in_the_panel_survive_the_bake_and_repeat(rig):
    cycle = rig.animation_data.action
    motion = keys_of(rig, cycle)
    key(rig, "strength", {12: 1, 18: 0, 90: 0})
    rig.surefoot.use_strength = True
    pairs = with_keys(rig, {"strength": 1})
    bpy.ops.surefoot.walk(seconds=2)
    first = rig.animation_data.action
    assert rig.surefoot.fell and "fell on frame" in rig.surefoot.summary and tuple(first.frame_range) == (1, 49)
    assert with_keys(rig, {"strength": 1}) == pairs and keys_of(rig, cycle) == motion
    bpy.context.scene.frame_set(40)
    bpy.ops.surefoot.walk(seconds=2)
    assert keys_of(rig, rig.animation_data.action) == keys_of(rig, first)
    actions.setting_curves(rig)[0].keyframe_points[1].co.y = 1
    assert dict(with_keys(rig, {"strength": 1})["strength"])[17 / 24] == 1


def test_keys_count_when_the_cycle_plays_in_the_nla_and_so_do_drivers(rig):
    data = rig.animation_data
    data.nla_tracks.new().strips.new("Walk", 1, data.action)
    data.action = None
    key(rig, "crouch", {1: 0, 13: 30})
    rig.driver_add("surefoot.stride").driver.expression = "frame / 10"
    keyed = with_keys(rig, {"crouch": 0, "stride": 1})
    assert (keyed["crouch"][12], keyed["stride"][6]) == ((0.5, 30), (0.25, 0.7))
    assert bpy.ops.surefoot.walk(seconds=0.5) == {"FINISHED"}


def test_colliders_come_from_the_selection_and_one_with_a_mass_can_be_reset(rig):
    crate = sets.box((2, 0, 1), (0.4, 0.4, 0.4))
    rig.children[0].select_set(True)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.surefoot.add_objects(kind="colliders")
    [row] = rig.surefoot.colliders
    row.use_mass = True
    bpy.ops.surefoot.walk(seconds=1)
    bpy.context.scene.frame_set(25)
    assert row.object == crate and crate.location.z < 0.3
    layout = MagicMock()
    draw_colliders(layout, rig.surefoot)
    assert "surefoot.reset_collider" in {args[0] for name, args, _ in layout.mock_calls if name.endswith("operator")}
    bpy.ops.surefoot.reset_collider(index=0)
    assert crate.location[:] == (2, 0, 1) and crate.animation_data is None
    bpy.ops.surefoot.remove_object(kind="colliders", index=0)
    assert condition_keywords(rig)["colliders"] == []


def test_the_panels_offer_the_objects_and_the_active_push(rig):
    bpy.ops.surefoot.add_target()
    bpy.ops.surefoot.add_objects(kind="obstacles")
    bpy.ops.surefoot.add_push()
    layout = MagicMock()
    layout.box().column().panel.return_value = layout, layout
    draw_route(layout, rig.surefoot)
    draw_pushes(layout, bpy.context, rig)
    shown = {args[1] for name, args, _ in layout.mock_calls if name.endswith(("prop", "prop_search"))}
    assert shown >= {"path", "target", "ground", "object", "frame", "impulse", "duration", "bone", "use_phase"}
    for owner in (bpy.context.active_object.surefoot_push, rig.surefoot.colliders.add()):
        assert [each.identifier for each in owner.bl_rna.properties if each.is_runtime and not each.description] == []
