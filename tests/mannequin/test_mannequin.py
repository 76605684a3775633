import subprocess
import sys

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from surefoot.mannequin import Proportions, WalkStyle, add_mannequin
from surefoot.mannequin.walk import walk_cycle, walk_poses, walk_skeleton
from surefoot.physics.body.segments import FOOT, SHIN, THIGH

PHASE = np.arange(200) / 200
WALKERS = {
    "plain": (Proportions(), WalkStyle()),
    "child": (Proportions(stature=1.1, head=0.2, thigh=0.2, shin=0.19), WalkStyle(period=0.85, stride=1.5)),
    "stilts": (Proportions(stature=2.3, thigh=0.3, shin=0.34, foot=0.12), WalkStyle(stride=1.3, duty=0.65)),
    "sneak": (Proportions(hip_width=0.16, foot=0.2), WalkStyle(crouch=0.4, stride=1.0, lean=0.2, period=1.5)),
    "stride": (Proportions(), WalkStyle(stride=1.95, period=0.95, duty=0.58)),
}


@pytest.fixture(autouse=True)
def empty_file():
    bpy.ops.wm.read_factory_settings(use_empty=True)


def left_sole(figure, style):
    poses = walk_poses(figure, style, PHASE)
    matrices = poses.matrices(figure)
    heel = matrices["foot.L"][:, :3, 3] + poses.rotations["foot.L"] @ figure.sole[0]
    toes = [matrices["toe.L"][:, :3, 3] + poses.rotations["toe.L"] @ (p - figure.toe_joint) for p in figure.sole[1:]]
    return np.stack([heel, *toes], axis=1) + np.outer(PHASE * style.stride * figure.leg, [1, 0, 0])[:, None]


def skin(rig):
    mesh = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([vertex.co for vertex in mesh.vertices])


@pytest.mark.parametrize("name", WALKERS)
def test_stance_foot_stays_put_and_swing_foot_clears_the_floor(name):
    figure, style = WALKERS[name]
    sole = left_sole(figure, style)
    stance = sole[PHASE <= style.duty]
    assert np.abs(stance[..., 2].min(axis=1)).max() < 1e-6
    assert np.linalg.norm(np.diff(stance, axis=0), axis=2).min(axis=1).sum() < 0.002
    assert sole[..., 2].min() > -0.002
    assert sole[(PHASE > style.duty + 0.08) & (PHASE < 0.9), :, 2].min() > 0.005 * figure.leg


def test_the_walk_has_a_persons_figures():
    cycle = walk_cycle(Proportions(), WalkStyle(), samples=100)
    thigh, shin, foot = (cycle.rotations[:, segment[0]] for segment in (THIGH, SHIN, FOOT))
    bend = thigh.transpose(0, 2, 1) @ shin
    knee = np.degrees(np.arctan2(bend[:, 0, 2], bend[:, 0, 0]))
    assert knee[[0, 14, 40, 72]] == pytest.approx([4, 22, 8, 65], abs=3)
    assert np.degrees(np.arcsin(foot[0, 2, 0])) == pytest.approx(19, abs=1)
    assert 0.025 < np.ptp(cycle.root[:, 2]) < 0.05
    assert WalkStyle().speed(Proportions()) == pytest.approx(1.3, abs=0.05)


def test_it_stands_on_the_floor_at_its_stature_facing_minus_y():
    rig = add_mannequin()
    assert bpy.context.active_object == rig
    rig.data.pose_position = "REST"
    heights = skin(rig)[:, 2]
    assert (heights.min(), heights.max()) == pytest.approx((0, 1.75), abs=1e-3)
    assert rig.data.bones["toe.L"].head_local.y < rig.data.bones["foot.L"].head_local.y
    assert rig.data.bones["thigh.L"].head_local.x > 0


@pytest.mark.parametrize(("fps", "base"), [(12, 1), (24, 1), (30, 1.001), (120, 1)])
def test_the_action_plays_the_described_walk_at_any_frame_rate(fps, base):
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = fps, base
    rig = add_mannequin()
    first, last = rig.animation_data.action.frame_range
    assert last - first == pytest.approx(WalkStyle().period * fps / base, abs=0.5)
    phase = np.array([0, 0.137, 0.5, 0.81, 2.3])
    wanted = walk_skeleton(Proportions(), WalkStyle(), phase)
    for frame, pose in zip(first + phase * (last - first), wanted.poses, strict=True):
        scene.frame_set(int(frame), subframe=frame % 1)
        heads = np.array([rig.pose.bones[name].head for name in wanted.names])
        # Between keys, Blender's curves round off the heel's impact.
        assert np.abs(heads - pose[:, :3, 3]).max() < (0.01 if frame % 1 else 1e-4)


def test_limbs_pass_each_other_and_the_mesh_stays_above_the_floor():
    rig = add_mannequin()
    body = rig.children[0]
    owners = [body.vertex_groups[vertex.groups[0].group].name for vertex in body.data.vertices]
    limbs = [[name + side for name in ("thigh", "shin", "foot", "toe")] for side in (".L", ".R")]
    limbs += [[name + side for name in ("forearm", "hand", "thumb.02", "little.02")] for side in (".L", ".R")]
    faces = [[face.vertices[:] for face in body.data.polygons if owners[face.vertices[0]] in limb] for limb in limbs]
    for frame in range(1, 28):
        bpy.context.scene.frame_set(frame)
        points = skin(rig)
        assert abs(points[:, 2].min()) < 0.002
        trees = [BVHTree.FromPolygons(points.tolist(), own) for own in faces]
        assert not any(trees[a].overlap(trees[b]) for a, b in ((0, 1), (0, 2), (1, 3)))


def test_the_description_needs_no_blender():
    code = "import sys, surefoot.mannequin.walk; sys.exit('bpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
