"""Control rigs and retargeting."""

import bpy
import numpy as np
import pytest
import rigs
from mathutils import Vector
from puppet import empty_scene, evaluated, keys_of, miss, puppet, puppet_take, read, scene_state
from variant_rigs import load_variant

from surefoot.mannequin import add_mannequin
from surefoot.physics.maths.transforms import unit
from surefoot.retarget.bake.bake import bake
from surefoot.retarget.blender import actions
from surefoot.retarget.measure.walks import BUILT_IN_WALK

CLOSE = 0.005  # m


def moving_bones(rig, action):
    curves = [curve for curve in actions.curves_of(rig, action) if len(curve.keyframe_points) > 1]
    return {rig.path_resolve(actions.owner_path(curve.data_path)).name for curve in curves}


def ik_mannequin(poles):
    """Legs in IK, as a first home-made rig has them, with no animation."""
    empty_scene()
    rig = add_mannequin()
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis = np.eye(4)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for side in "LR":
        bones["shin." + side].head.y -= 0.02
        for name, head in (("a", bones["foot." + side].head), ("b", bones["shin." + side].head - Vector((0, 0.5, 0)))):
            bone = bones.new(name + side)
            bone.head, bone.tail, bone.parent, bone.use_deform = head, head + Vector((0, 0.1, 0)), bones["root"], False
        bones["a" + side].tail, bones["a" + side].roll = bones["foot." + side].tail, bones["foot." + side].roll
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in "LR":
        ik, copy = (
            rig.pose.bones["shin." + side].constraints.new("IK"),
            rig.pose.bones["foot." + side].constraints.new("COPY_ROTATION"),
        )
        ik.chain_count, ik.target, ik.subtarget, copy.target, copy.subtarget = 2, rig, "a" + side, rig, "a" + side
        if poles:
            ik.pole_target, ik.pole_subtarget = rig, "b" + side
            thigh = rig.data.bones["thigh." + side].matrix_local
            ik.pole_angle = np.arctan2(thigh[1][2], -thigh[1][0])
    return rig


@pytest.mark.parametrize("poles", [False, True])
def test_a_home_made_ik_rig_is_baked_onto_its_controls(poles):
    rig = ik_mannequin(poles)
    baked = puppet(rig, source=BUILT_IN_WALK, turning=1.5)
    assert miss(rig, baked) < CLOSE and not baked.warnings
    assert {"aL", "aR", "root", *(("bL", "bR") if poles else ())} <= moving_bones(rig, baked.action)


def test_a_cycle_on_controls_is_read_through_them():
    rig = ik_mannequin(poles=True)
    del puppet(rig, source=BUILT_IN_WALK, seconds=2.5, turning=0).action["surefoot"]
    character = read(rig)
    assert character.cycle.period == pytest.approx(1.12, abs=0.02)
    baked = bake(character, puppet_take(character, turning=1.5), "Walk")
    assert miss(rig, baked) < CLOSE and not baked.warnings


def test_controls_outside_the_armature_are_switched_off_with_a_warning():
    rig = ik_mannequin(poles=False)
    target = bpy.data.objects.new("Target", None)
    bpy.context.collection.objects.link(target)
    target.location = rig.data.bones["foot.L"].head_local
    rig.pose.bones["shin.L"].constraints[0].target = target
    baked = puppet(rig, source=BUILT_IN_WALK)
    assert miss(rig, baked) < CLOSE and "constraints off" in baked.warnings[0]
    bpy.context.scene.frame_set(20)
    assert keys_of(rig, puppet(rig).action) == keys_of(rig, baked.action)


@pytest.fixture(scope="module")
def rigify_file(tmp_path_factory):
    name, path = rigs.load("rigify_ik").rig.name, str(tmp_path_factory.mktemp("rigify") / "rig.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return path, name


@pytest.mark.parametrize("fk, control", [(0.0, "foot_ik.L"), (1.0, "shin_fk.L")])
def test_rigify_is_baked_onto_its_controls(rigify_file, fk, control):
    bpy.ops.wm.open_mainfile(filepath=rigify_file[0])
    rig = bpy.data.objects[rigify_file[1]]
    for side in "LR":
        rig.pose.bones["thigh_parent." + side]["IK_FK"] = fk
    blocks = [len(each) for each in (bpy.data.objects, bpy.data.armatures, bpy.data.scenes)]
    baked = puppet(rig, source=BUILT_IN_WALK, turning=1.5)
    assert blocks == [len(each) for each in (bpy.data.objects, bpy.data.armatures, bpy.data.scenes)]
    assert all(name.startswith("DEF-") for name in baked.joints)
    assert miss(rig, baked) < CLOSE and not baked.warnings
    moving = moving_bones(rig, baked.action)
    assert {control, "root", "torso"} <= moving and all(rig.pose.bones[name].custom_shape for name in moving)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="the file is from a later Blender")
@pytest.mark.skipif(not rigs.available("ik_rig_run"), reason="the third-party rigs are not here")
@pytest.mark.parametrize("source", [None, BUILT_IN_WALK])
def test_a_rig_that_copies_a_second_chain_is_baked_onto_its_controls(source):
    rig = rigs.load("ik_rig_run").rig
    baked = puppet(rig, source=source)
    assert miss(rig, baked) < CLOSE and not baked.warnings
    assert "CTRL_ILLEG_L" in moving_bones(rig, baked.action) and "calf_l" not in moving_bones(rig, baked.action)


@pytest.mark.parametrize("seed, rest", [(2, "T"), (3, "splayed"), (4, "arms down")])
def test_a_retargeted_walk_points_the_limbs_as_its_source_does(seed, rest):
    variant, source = load_variant(seed, rest=rest, object="giant", gait="natural", **{"no hands": False})
    rig = add_mannequin(location=(2, 3, 0))
    rig.rotation_euler.z = 1.0
    cycle = source.animation_data.action
    character = read(rig, source=source)
    baked = bake(character, puppet_take(character, turning=0), "Walk")
    assert miss(rig, baked) < CLOSE and source.animation_data.action == cycle
    assert baked.joints["neck"][0] == pytest.approx((2, 3, 1.48), abs=0.1)
    assert unit(baked.joints["neck"][-1] - baked.joints["neck"][0]) == pytest.approx(
        (np.sin(1), -np.cos(1), 0), abs=0.05
    )
    for upper, lower in (("thigh", "shin"), ("shin", "foot"), ("upper_arm", "forearm"), ("forearm", "hand")):
        theirs = evaluated(source, [variant.roles[f"{part}_l"] for part in (upper, lower)], int(variant.frames[-1]))
        ours = evaluated(rig, [upper + ".L", lower + ".L"], len(baked.joints["neck"]))
        slopes = [unit(each[:, 1, :3, 3] - each[:, 0, :3, 3])[:, 2] for each in (theirs, ours)]
        assert slopes[1].max() == pytest.approx(slopes[0].max(), abs=0.03)


def test_the_built_in_walk_adds_only_an_action():
    empty_scene()
    rig = add_mannequin()
    rig.animation_data_clear()
    before = scene_state()
    read(rig, source=BUILT_IN_WALK)
    assert scene_state() == before
    objects, count = set(bpy.data.objects), len(bpy.data.actions)
    assert miss(rig, puppet(rig, source=BUILT_IN_WALK)) < CLOSE
    assert set(bpy.data.objects) == objects and len(bpy.data.actions) == count + 1
