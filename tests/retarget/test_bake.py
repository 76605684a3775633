"""The bake on plain rigs, with puppet takes. Every check is on poses as Blender evaluates them."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from puppet import empty_scene, evaluated, miss, puppet, puppet_take, read
from variant_rigs import load_variant

from surefoot.errors import SimulationError
from surefoot.mannequin import Proportions, add_mannequin
from surefoot.retarget.bake.bake import bake
from surefoot.retarget.blender import actions
from surefoot.retarget.measure.walks import BUILT_IN_WALK

CLOSE = 0.002  # m


@pytest.fixture
def rig():
    empty_scene()
    return add_mannequin()


def joints(baked):
    return np.stack(list(baked.joints.values()), axis=1)


def edit(rig, change):
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("seed", range(12))
def test_any_variant_lands_on_the_simulation_and_keeps_its_rotation_modes(seed):
    _, rig = load_variant(seed)
    modes = [bone.rotation_mode for bone in rig.pose.bones]
    character = read(rig)
    baked = bake(character, puppet_take(character, seconds=0.6), "Walk")
    assert miss(rig, baked) * character.measured.scale < 2 * CLOSE
    assert not baked.warnings
    assert [bone.rotation_mode for bone in rig.pose.bones] == modes


@pytest.mark.parametrize("scale", [0.01, 100])
@pytest.mark.parametrize("mode", ["ROOT", "OBJECT"])
def test_a_scaled_and_turned_rig_under_a_parent_moves_as_the_plain_one(rig, scale, mode):
    plain = joints(puppet(rig))
    empty_scene()
    rig = add_mannequin()
    parent = bpy.data.objects.new("Parent", None)
    bpy.context.collection.objects.link(parent)
    parent.matrix_basis = Matrix.Rotation(1, 4, "X") @ Matrix.Scale(3, 4)
    world = Matrix.Translation((5 * scale, 0, 2 * scale)) @ Matrix.Rotation(2, 4, "Z") @ Matrix.Scale(scale, 4)
    rig.parent, rig.matrix_basis = parent, parent.matrix_basis.inverted() @ world
    basis = np.array(rig.matrix_basis)
    baked = puppet(rig, mode, stature=Proportions().stature)
    assert miss(rig, baked) < CLOSE * scale
    assert np.abs(joints(baked) - (plain @ np.array(world)[:3, :3].T + world.translation)).max() < CLOSE * scale
    assert mode == "OBJECT" or np.array_equal(rig.matrix_basis, basis)


def test_a_mirrored_object_is_baked(rig):
    rig.scale.x = -1
    assert miss(rig, puppet(rig)) < CLOSE


def test_a_rig_that_lies_down_is_stood_up_where_it_is(rig):
    rig.rotation_euler.x, rig.location = np.pi / 2, (3, 4, 0)
    character = read(rig)
    baked = bake(character, puppet_take(character), "Walk")
    assert any("stood up" in warning for warning in character.warnings)
    assert miss(rig, baked) < CLOSE
    assert baked.joints["neck"][0] == pytest.approx((3, 4, 1.48), abs=0.1)


@pytest.mark.parametrize("mode", ["ROOT", "HIPS", "OBJECT"])
def test_the_travel_goes_where_it_is_sent_and_the_hips_keep_their_bounce(rig, mode):
    baked = puppet(rig, mode)
    assert miss(rig, baked) < CLOSE
    root, pelvis = evaluated(rig, ["root", "pelvis"], 36)[..., :3, 3].swapaxes(0, 1)
    assert np.ptp(pelvis[:, 2]) > 0.02 and np.ptp(root[:, 2]) < 1e-5
    assert (np.linalg.norm((pelvis - root)[:, :2], axis=1).max() < 0.05) == (mode != "HIPS")
    assert (rig.location.length > 1) == (mode == "OBJECT")


@pytest.mark.parametrize(
    "travel, carrier", [(None, "ROOT"), ("pelvis", "ROOT"), ("root", "ROOT"), ("object", "OBJECT")]
)
def test_the_cycles_own_travel_is_found_and_not_applied_twice(travel, carrier):
    variant, rig = load_variant(1, travel=travel, object="plain", gait="natural", build="adult", **{"no root": False})
    character = read(rig)
    cycle = character.cycle
    assert cycle.travel == (
        travel
        and pytest.approx(variant.speed * cycle.period / variant.proportions.stature * character.body.stature, rel=0.06)
    )
    baked = bake(character, puppet_take(character, seconds=0.5), "Walk")
    assert baked.root_motion == carrier
    assert miss(rig, baked) < CLOSE


def test_connected_hips_travel_on_the_bone_above(rig):
    def connect(bones):
        bones["root"].tail = bones["pelvis"].head
        bones["pelvis"].use_connect = True

    edit(rig, connect)
    assert miss(rig, puppet(rig, source=BUILT_IN_WALK)) < CLOSE


def test_bones_that_do_not_inherit_are_baked(rig):
    bones = rig.data.bones
    bones["neck"].use_inherit_rotation = bones["thigh.L"].use_inherit_rotation = False
    bones["pelvis"].use_local_location, bones["thigh.R"].inherit_scale = False, "NONE"
    baked = puppet(rig, source=BUILT_IN_WALK, turning=2)
    assert miss(rig, baked) < CLOSE and baked.error < CLOSE


def test_names_with_quotes_and_brackets_are_keyed(rig):
    for bone in rig.data.bones:
        bone.name = f'a"]\\ 骨[{bone.name}'
    assert miss(rig, puppet(rig)) < CLOSE


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
def test_a_full_turn_does_not_flip_between_frames(rig, mode):
    rig.pose.bones["root"].rotation_mode = mode
    baked = puppet(rig, seconds=3, turning=2.5)
    hip = baked.joints["thigh.L"]
    for frame in range(len(hip) - 1):
        bpy.context.scene.frame_set(frame + 1, subframe=0.5)
        assert np.linalg.norm(rig.pose.bones["thigh.L"].head[:] - hip[frame : frame + 2].mean(axis=0)) < 0.005


@pytest.mark.parametrize("fps, base", [(24, 1), (30, 1.001), (60, 1), (120, 1)])
def test_the_scenes_rate_and_start_give_the_same_motion_in_seconds(rig, fps, base):
    cycle, scene = rig.animation_data.action, bpy.context.scene
    plain = puppet(rig).joints["foot.L"]
    scene.render.fps, scene.render.fps_base, scene.frame_start = fps, base, 101
    baked = puppet(rig, cycle=cycle, source_fps=24)
    assert baked.action.frame_range[0] == 101 and scene.render.fps == fps
    path = evaluated(rig, ["foot.L"], round(fps / base) + 1)[:, 0, :3, 3]
    assert np.abs(path[-1] - plain[24]).max() < 0.005


def test_fingers_keep_the_cycles_motion_and_loop_without_a_pop(rig):
    cycle = rig.animation_data.action
    finger, last = rig.pose.bones["thumb.01.L"], int(cycle.frame_range[1])
    for curve in actions.curves_of(rig, cycle):
        curve.mute = curve.data_path.startswith(finger.path_from_id())
    finger.rotation_mode = "XYZ"
    for frame, angle in ((1, 0.0), (last // 2, 1.0), (last, 0.2)):
        finger.rotation_euler.x = angle
        finger.keyframe_insert("rotation_euler", frame=frame)
    puppet(rig, seconds=3)
    angles = []
    for frame in range(1, 72):
        bpy.context.scene.frame_set(frame)
        angles.append(finger.rotation_euler.x)
    assert np.ptp(angles) > 0.85
    assert np.abs(np.diff(angles, 2)).max() < 0.06


def test_the_first_and_last_frames_do_not_pop(rig):
    baked = puppet(rig)
    poses = evaluated(rig, rig.pose.bones.keys(), len(joints(baked)))[..., :3, 3]
    jolts = np.linalg.norm(np.diff(poses, 2, axis=0), axis=2).max(axis=1)
    assert max(jolts[0], jolts[-1]) <= 1.2 * jolts[1:-1].max()


def test_toes_bend_to_stay_out_of_the_floor(rig):
    character = read(rig)
    take = puppet_take(character)
    for curve in actions.curves_of(rig, rig.animation_data.action):
        curve.mute = "toe" in curve.data_path
    for side in "LR":
        rig.pose.bones["toe." + side].matrix_basis = Matrix()
    bake(read(rig), take, "Walk")
    mesh, lowest, bends = rig.children[0], [], []
    for frame in range(1, 30):
        bpy.context.scene.frame_set(frame)
        lowest.append(min(v.co.z for v in mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices))
        bends.append(rig.pose.bones["toe.L"].matrix_basis.to_quaternion().angle)
    assert min(lowest) > -0.006
    assert min(bends) < 0.01 and max(bends) > 0.5


def test_a_take_with_nan_writes_nothing(rig):
    character = read(rig)
    take, before = puppet_take(character), set(bpy.data.actions)
    with pytest.raises(SimulationError, match="not numbers"):
        bake(character, replace(take, root=take.root * np.nan), "Walk")
    assert set(bpy.data.actions) == before and rig.animation_data.action in before


def test_uneven_scale_is_baked_closely_or_reported(rig):
    rig.scale = (1.0, 1.0, 1.3)
    baked = puppet(rig)
    assert miss(rig, baked) < 0.012 or "from the simulation" in baked.warnings[0]
