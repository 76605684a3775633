"""Control rigs and retargeting."""

import bpy
import numpy as np
import pytest
import rigs
from handmade_ik import KINDS, Limb, add_ik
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


def ik_mannequin(kind, arms=None, cycle=False):
    """The mannequin with hand-made IK, and its controls."""
    empty_scene()
    rig = add_mannequin()
    if not cycle:
        rig.animation_data_clear()
        for bone in rig.pose.bones:
            bone.matrix_basis = np.eye(4)
    return rig, add_ik(rig, rigs.MANNEQUIN, kind, arms)


def all_on(rig):
    return all(each.enabled and each.influence == 1 for bone in rig.pose.bones for each in bone.constraints)


@pytest.mark.parametrize("kind", KINDS)
def test_hand_made_ik_is_baked_onto_its_controls(kind):
    rig, controls = ik_mannequin(kind)
    baked = puppet(rig, source=BUILT_IN_WALK, seconds=1.1, turning=1.5)
    assert max(miss(rig, baked), baked.error) < CLOSE and all_on(rig)
    assert all("These controls are objects" in warning for warning in baked.warnings)
    moving = moving_bones(rig, baked.action) | {subject for subject, _ in baked.controls}
    assert moving >= {each for each in controls if getattr(each, "name", each).startswith(("target", "main", "knee"))}


@pytest.mark.parametrize("kind, arms", [("plain", "no pole"), ("inverted", "inverted"), ("empties", "empties")])
def test_a_cycle_on_controls_plays_as_it_does_on_the_plain_rig(kind, arms):
    """Hands and toes too, and with no twist that the joints alone would not show."""
    empty_scene()
    rig, names = add_mannequin(), list(rigs.MANNEQUIN.values())
    puppet(rig, seconds=1.1, turning=1.5)
    plain = evaluated(rig, names, 26)
    rig, _ = ik_mannequin(kind, arms, cycle=True)
    first = puppet(rig, seconds=1.1, turning=1.5)
    apart = np.abs(evaluated(rig, names, 26) - plain)
    assert apart[..., :3, 3].max() < 0.01 and apart[..., :3, :3].max() < 0.06 and all_on(rig)
    assert keys_of(rig, puppet(rig, seconds=1.1, turning=1.5).action) == keys_of(rig, first.action)


@pytest.mark.parametrize("seed, kind", [(1, "copied"), (2, "reverse foot"), (3, "empties"), (5, "inverted")])
def test_ik_is_baked_whatever_the_rig_s_rolls_scale_and_twist_bones(seed, kind):
    variant, rig = load_variant(seed)
    add_ik(rig, variant.roles, kind)
    character = read(rig)
    baked = bake(character, puppet_take(character, seconds=1.1, turning=1.5), "Walk")
    assert miss(rig, baked) * character.measured.scale < CLOSE and all_on(rig)


def test_a_reverse_foot_bends_at_the_ball():
    tips = []
    for kind in ("plain", "reverse foot"):
        rig, _ = ik_mannequin(kind)
        puppet(rig, source=BUILT_IN_WALK, seconds=1.1)
        tips.append(evaluated(rig, ["toe.L"], 26)[:, 0] @ (0, rig.data.bones["toe.L"].length, 0, 1))
    assert tips[1] == pytest.approx(tips[0], abs=CLOSE)


def test_a_look_at_stays_on_over_a_rig_whose_controls_are_objects():
    rig, _ = ik_mannequin("empties")
    bpy.context.collection.objects.link(sight := bpy.data.objects.new("Sight", None))
    sight.location, look = (3, -3, 2), rig.pose.bones["head"].constraints.new("DAMPED_TRACK")
    look.target, look.track_axis = sight, "TRACK_Z"
    assert miss(rig, puppet(rig, source=BUILT_IN_WALK, seconds=0.5)) < CLOSE
    head = evaluated(rig, ["head"], 10)[-1, 0, :3]
    assert head[:, 2] == pytest.approx(unit((3, -3, 2) - head[:, 3]), abs=1e-3) and not sight.animation_data


def test_a_tail_s_own_target_goes_along():
    rig, _ = ik_mannequin("no pole")
    limb = Limb(rig, rigs.MANNEQUIN, "l", False, {})
    tail = limb.bone("tail", limb.head("pelvis"), -limb.ahead / 2, "pelvis")
    limb.constrain(tail, "IK", limb.bone("wag", limb.head("pelvis") - limb.ahead / 2), chain_count=1)
    rig.data.bones[tail].use_deform = True
    rig.children[0].vertex_groups.new(name=tail).add([0], 1, "REPLACE")
    puppet(rig, source=BUILT_IN_WALK, turning=1.5)
    poses = evaluated(rig, ["pelvis", tail], 30)
    assert np.ptp(np.linalg.inv(poses[:, 0]) @ poses[:, 1], axis=0).max() < 0.01


@pytest.mark.parametrize("ik", [False, True])
def test_one_trunk_bone_leans_to_the_neck(ik):
    rig, _ = ik_mannequin("plain") if ik else (empty_scene() or add_mannequin(), None)
    rig.animation_data_clear()
    bpy.data.objects.remove(rig.children[0])
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for bone in [bone for bone in bones["head"].parent_recursive if bones["pelvis"] in bone.parent_recursive]:
        for child in bone.children:
            child.use_connect = False
        bones.remove(bone)
    bones["pelvis"].tail, bones["head"].use_connect = bones["head"].head, True
    bpy.ops.object.mode_set(mode="OBJECT")
    assert miss(rig, puppet(rig, source=BUILT_IN_WALK)) < CLOSE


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
