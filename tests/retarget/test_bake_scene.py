"""What a bake finds in the user's scene, and how it leaves it."""

import bpy
import numpy as np
import pytest
from puppet import empty_scene, evaluated, keys_of, miss, overridden, puppet, read, scene_state

from surefoot.arguments import require_editable
from surefoot.errors import CycleError, RigError, SettingError
from surefoot.mannequin import add_mannequin
from surefoot.retarget.blender import actions
from surefoot.retarget.blender.provenance import recall
from surefoot.retarget.measure.walks import BUILT_IN_WALK

CLOSE = 0.002  # m


@pytest.fixture
def rig():
    empty_scene()
    return add_mannequin()


def push_down(rig, action, **settings):
    strip = rig.animation_data.nla_tracks.new().strips.new(action.name, 1, action)
    for name, value in settings.items():
        setattr(strip, name, value)
    return strip


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_reading_leaves_everything_as_found(rig, mode):
    push_down(rig, rig.animation_data.action.copy(), blend_type="ADD")
    bpy.context.scene.frame_set(7, subframe=0.25)
    rig.pose.bones["root"].location.x = 0.3
    rig.pose.bones["pelvis"].location.y = 0.2  # the action animates this, and would overwrite it
    bpy.ops.object.mode_set(mode=mode)
    before = scene_state()
    read(rig)
    assert scene_state() == before


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_baking_leaves_mode_selection_and_frame(rig, mode):
    bpy.context.scene.frame_set(7)
    bpy.ops.object.mode_set(mode=mode)
    baked = puppet(rig)
    assert (rig.mode, bpy.context.scene.frame_current, bpy.context.selected_objects) == (mode, 7, [rig])
    bpy.ops.object.mode_set(mode="OBJECT")
    assert miss(rig, baked) < CLOSE


@pytest.mark.parametrize("mode", ["EDIT", "WEIGHT_PAINT", "SCULPT"])
def test_the_mesh_is_read_while_it_is_being_worked_on(rig, mode):
    plain = read(rig).body
    bpy.context.view_layer.objects.active = rig.children[0]
    rig.select_set(False)
    bpy.ops.object.mode_set(mode=mode)
    assert read(rig).body.soles == plain.soles
    assert rig.children[0].mode == mode


def test_a_hidden_rig_in_rest_position_with_nothing_selected(rig):
    plain = keys_of(rig, puppet(rig).action)
    rig.select_set(False)
    bpy.context.view_layer.objects.active = None
    rig.hide_viewport, rig.data.pose_position = True, "REST"
    baked = puppet(rig)
    assert keys_of(rig, baked.action) == plain
    assert rig.hide_viewport and rig.data.pose_position == "REST" and "Rest Position" in baked.warnings[0]


@pytest.mark.parametrize("mode", ["ROOT", "HIPS", "OBJECT"])
@pytest.mark.parametrize("source", [None, BUILT_IN_WALK])
def test_baking_again_after_scrubbing_gives_the_same_keys(rig, mode, source):
    cycle = rig.animation_data.action
    before = keys_of(rig, cycle)
    first = puppet(rig, mode, source=source)
    keys = keys_of(rig, first.action)
    bpy.context.scene.frame_set(30)
    second = puppet(rig, mode)
    assert second.action != first.action and keys_of(rig, second.action) == keys
    assert keys_of(rig, cycle) == before


@pytest.mark.parametrize("mode", ["ROOT", "OBJECT"])
def test_going_back_to_the_cycle_in_mid_take_does_not_move_the_start(rig, mode):
    cycle = rig.animation_data.action
    first = puppet(rig, mode)
    bpy.context.scene.frame_set(30)
    assert np.allclose(puppet(rig, mode, cycle=cycle).joints["neck"], first.joints["neck"])


def test_the_source_survives_save_and_reload(rig, tmp_path):
    cycle = rig.animation_data.action
    cycle.use_fake_user, name = False, cycle.name
    keys = keys_of(rig, puppet(rig).action)
    played = evaluated(rig, ["foot.L"], 20)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    rig = bpy.data.objects["Mannequin"]
    assert np.array_equal(evaluated(rig, ["foot.L"], 20), played)
    assert recall(rig.animation_data.action).origin.cycle.name == name
    assert keys_of(rig, puppet(rig).action) == keys


@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_an_export_plays_the_same(rig, tmp_path, kind):
    baked, path = puppet(rig), str(tmp_path / ("walk.glb" if kind == "gltf" else "walk.fbx"))
    bpy.context.scene.frame_end = 30
    if kind == "gltf":
        bpy.ops.export_scene.gltf(filepath=path, export_anim_single_armature=False)
        empty_scene()
        bpy.ops.import_scene.gltf(filepath=path)
    else:
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False)
        empty_scene()
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    copy = next(each for each in bpy.data.objects if each.type == "ARMATURE")
    assert np.abs(evaluated(copy, ["foot.L"], 30)[:, 0, :3, 3] - baked.joints["foot.L"][:30]).max() < 0.005


def test_nla_tracks_and_keys_on_the_object_are_not_applied_twice(rig):
    cycle, data = rig.animation_data.action, rig.animation_data
    plain = puppet(rig).joints["neck"]
    bpy.context.scene.frame_set(1)
    data.action = None
    for frame, offset in ((30, 2.0), (1, 0.0)):
        rig.location.x = rig.pose.bones["root"].location.z = offset
        rig.keyframe_insert("location", frame=frame)
        rig.pose.bones["root"].keyframe_insert("location", frame=frame)
    push_down(rig, data.action)
    push_down(rig, cycle, blend_type="COMBINE")
    actions.assign(rig, cycle)
    data.action_influence, data.action_blend_type, data.nla_tracks[0].is_solo = 0.5, "ADD", True
    baked = puppet(rig)
    assert miss(rig, baked) < CLOSE and len(baked.warnings) == 3
    assert np.abs(baked.joints["neck"] - plain).max() < 0.02
    assert data.use_nla and not any(track.mute for track in data.nla_tracks)


def test_a_cycle_that_is_only_in_the_nla_is_found(rig):
    cycle = rig.animation_data.action
    push_down(rig, cycle)
    rig.animation_data.action = None
    assert recall(puppet(rig).action).origin.cycle == cycle


def test_a_strip_being_tweaked_is_read_and_left_so(rig):
    data = rig.animation_data
    strip = push_down(rig, data.action, select=True)
    data.action = None
    data.nla_tracks.active = data.nla_tracks[0]
    data.use_tweak_mode = True
    before = scene_state()
    read(rig, cycle=strip.action)
    assert scene_state() == before
    assert miss(rig, puppet(rig)) < CLOSE


def test_an_unkeyed_offset_counts_once(rig):
    root = rig.pose.bones["root"]
    root.location = root.bone.matrix_local.to_3x3().inverted() @ type(root.location)((2, 0, 1))
    baked = puppet(rig)
    assert miss(rig, baked) < CLOSE
    assert baked.joints["neck"][0] == pytest.approx((2, 0, 2.48), abs=0.1)


def test_an_animated_parent_does_not_carry_the_walk_away(rig):
    rig.parent = bpy.data.objects.new("Parent", None)
    bpy.context.collection.objects.link(rig.parent)
    for frame in (1, 28):
        rig.parent.location.y = -0.05 * (frame - 1)
        rig.parent.keyframe_insert("location", frame=frame)
    assert miss(rig, puppet(rig, "ROOT")) < CLOSE
    assert miss(rig, puppet(rig, "OBJECT")) < CLOSE


def test_a_duplicate_that_shares_data_and_action_gets_its_own_result(rig):
    twin = rig.copy()
    twin.location.x = 3
    bpy.context.collection.objects.link(twin)
    cycle = rig.animation_data.action
    first = puppet(twin)
    assert rig.animation_data.action == cycle
    second = puppet(rig, turning=-1)
    assert miss(twin, first) < CLOSE and miss(rig, second) < CLOSE
    assert first.joints["neck"][0, 0] - second.joints["neck"][0, 0] == pytest.approx(3)


def test_a_linked_rig_is_refused_and_its_override_is_baked(rig, tmp_path):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    bpy.data.libraries.write(library, {rig})
    empty_scene()
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Mannequin"]
    with pytest.raises(RigError, match="Library Override"):
        require_editable(wanted.objects[0])
    rig = overridden(wanted.objects[0])
    bpy.context.view_layer.update()
    baked = puppet(rig)
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert miss(bpy.context.scene.objects["Mannequin"], baked) < CLOSE


def test_units_are_the_scenes(rig):
    rig.scale = (100, 100, 100)
    guessed = read(rig)
    assert guessed.body.stature == 1.75 and "Set Stature" in guessed.warnings[0]
    bpy.context.scene.unit_settings.scale_length = 0.012
    told = read(rig)
    assert told.measured.scale == pytest.approx(0.012) and not told.warnings


def test_a_refusal_leaves_everything_as_found(rig):
    bpy.context.scene.frame_set(9)
    before = scene_state()
    with pytest.raises(CycleError):
        read(rig, frames=(1, 5))
    with pytest.raises(RigError, match="no such bone"):
        read(rig, bones={"foot_l": "gone"})
    assert scene_state() == before


@pytest.mark.parametrize("damage, message", [({"version": 99}, "newer"), ({"covered": "["}, "damaged")])
def test_an_unreadable_record_is_refused(rig, damage, message):
    puppet(rig).action["surefoot"].update(damage)
    with pytest.raises(SettingError, match=message):
        read(rig)
