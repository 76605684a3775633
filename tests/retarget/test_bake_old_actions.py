"""A take on a control rig ends when it is replaced, however that is done: the user's own actions play as before."""

import bpy
import numpy as np
import pytest
import rigs
from handmade_ik import add_drivers, add_ik
from puppet import empty_scene, evaluated, keys_of, miss, puppet

from surefoot import api
from surefoot.mannequin import add_mannequin
from surefoot.retarget.blender import actions

CLOSE = 0.005  # m


def knee_lift(kind):
    """A rig whose action keys one control, and which has an unkeyed pose."""
    empty_scene()
    rig = add_mannequin()
    bpy.data.actions.remove(rig.animation_data.action)
    for bone in rig.pose.bones:
        bone.matrix_basis = np.eye(4)
    add_ik(rig, rigs.MANNEQUIN, kind)
    bones = rig.pose.bones
    bones["pelvis"].location.y, bones["head"].rotation_quaternion, bones["head"].scale.x = -0.1, (0.8, 0, 0.6, 0), 1.1
    for frame, lift in ((1, 0.0), (10, -0.3)):
        bones["target foot.l"].location.y = lift
        bones["target foot.l"].keyframe_insert("location", frame=frame)
    return rig


def stiff_foot():
    rig = knee_lift("plain")
    limit = rig.pose.bones["foot.L"].constraints.new("LIMIT_ROTATION")
    limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
    limit.owner_space = "LOCAL"
    return rig


def driven():
    empty_scene()
    rig, source = add_mannequin(), add_mannequin(location=(2, 0, 0), name="Source")
    add_drivers(rig, source)
    return rig


def copying():
    empty_scene()
    rig, source = add_mannequin(), add_mannequin(location=(2, 0, 0), name="Source")
    for bone in rig.pose.bones:
        copy = bone.constraints.new("COPY_ROTATION")
        copy.target, copy.subtarget = source, bone.name
    return rig


def walk(rig):
    baked = puppet(rig, source=api.BUILT_IN_WALK, seconds=0.6, turning=1.5)
    baked.action.name = f"{rig.name} Surefoot Walk"
    return baked


def poses(rig):
    return evaluated(rig, rig.pose.bones.keys(), 10)


def wiring(rig):
    data = rig.animation_data
    drivers = [(each.data_path, each.array_index, each.mute, each.driver.type) for each in data.drivers]
    bones = [(list(bone.keys()), [each.enabled for each in bone.constraints]) for bone in rig.pose.bones]
    return drivers, bones, data.nla_tracks.keys(), data.use_nla, bpy.data.actions.keys()


RIGS = {"no pole": lambda: knee_lift("no pole"), "limit": stiff_foot, "drivers": driven, "copies": copying}


@pytest.mark.parametrize("kind", RIGS)
def test_an_old_action_plays_when_it_is_assigned_by_hand(kind, tmp_path, capfd):
    rig = RIGS[kind]()
    name, old, before, wired = rig.name, rig.animation_data.action.name, poses(rig), wiring(rig)
    first = walk(rig)
    assert miss(rig, first) < CLOSE
    assert any("constraints and drivers are off" in each for each in first.warnings) == (kind != "no pole")
    baked = walk(rig)
    assert keys_of(rig, baked.action) == keys_of(rig, first.action)
    bpy.data.actions.remove(first.action)
    take, baked.action.use_fake_user = baked.action.name, True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rig.blend"), use_scripts=False)
    rig = bpy.data.objects[name]
    for _ in range(2):
        actions.assign(rig, bpy.data.actions[take])
        assert miss(rig, baked) < CLOSE
        actions.assign(rig, bpy.data.actions[old])
        assert poses(rig) == pytest.approx(before, abs=1e-4)
    api.delete_take(rig, take=take)
    assert poses(rig) == pytest.approx(before, abs=1e-4) and wiring(rig) == wired
    assert "dependency cycle" not in "".join(capfd.readouterr()).lower()


@pytest.mark.parametrize("kind", ["limit", "drivers"])
def test_dropping_a_take_leaves_nothing_on_the_rig(kind):
    rig = RIGS[kind]()
    before, wired = poses(rig), wiring(rig)
    baked = walk(rig)
    api.drop_take(rig)
    assert poses(rig) == pytest.approx(before, abs=1e-4) and wiring(rig)[:-1] == wired[:-1]
    api.play_take(rig, take=baked.action)
    assert miss(rig, baked) < CLOSE
    api.take_to_nla(rig, blend_in=0, blend_out=0)
    assert miss(rig, baked) < CLOSE
    api.delete_take(rig)
    assert poses(rig) == pytest.approx(before, abs=1e-4) and wiring(rig) == wired


def test_only_the_limb_that_its_controls_cannot_pose_is_bypassed():
    rig = stiff_foot()
    baked = walk(rig)
    off = {bone.name for bone in rig.pose.bones for each in bone.constraints if not each.enabled}
    assert off == {"shin.L", "foot.L"} and "bones of the left leg," in baked.warnings[0]


def test_a_stashed_action_plays_when_its_track_is_turned_on():
    rig = knee_lift("plain")
    data = rig.animation_data
    track = data.nla_tracks.new()
    track.strips.new("Lift", 1, data.action)
    data.action = None
    before, track.mute = poses(rig), True
    walk(rig)
    data.action, track.mute = None, False
    assert poses(rig) == pytest.approx(before, abs=1e-4)


def test_objects_that_are_controls_belong_to_the_take():
    empty_scene()
    rig = add_mannequin()
    controls = add_ik(rig, rigs.MANNEQUIN, "empties")
    before, own, names = poses(rig), [each.animation_data.action for each in controls], bpy.data.actions.keys()
    result = api.walk(rig, seconds=1.5)
    assert miss(rig, result) < CLOSE
    api.drop_take(rig)
    assert [each.animation_data.action for each in controls] == own and poses(rig) == pytest.approx(before, abs=1e-4)
    api.play_take(rig, take=result.action)
    toes = evaluated(rig, ["toe.L"], 30)[..., 3]
    reduced = api.reduce_keys(rig, tolerance=0.01)
    assert evaluated(rig, ["toe.L"], 30)[..., 3] == pytest.approx(toes, abs=0.01)
    for take in (reduced.action, result.action):
        api.delete_take(rig, take=take)
    assert bpy.data.actions.keys() == names and poses(rig) == pytest.approx(before, abs=1e-4)


def test_an_object_that_steers_another_rig_too_is_not_keyed():
    empty_scene()
    rig = add_mannequin()
    add_ik(rig, rigs.MANNEQUIN, "empties")
    bpy.context.collection.objects.link(twin := rig.copy())
    before = poses(twin)
    assert miss(rig, puppet(rig)) < CLOSE and poses(twin) == pytest.approx(before, abs=1e-5)
