from dataclasses import replace

import numpy as np
import pytest
from puppet import empty_scene, read
from variant_rigs import load_variant

from surefoot.errors import RigError
from surefoot.mannequin import Proportions, WalkStyle, add_mannequin
from surefoot.mannequin.walk import walk_cycle, walk_skeleton
from surefoot.physics.body.anthropometry import SHARES
from surefoot.physics.body.segments import FOOT, HEAD, HINGES, PARENTS, SHIN
from surefoot.physics.maths.transforms import Y, compose, transpose, turn, unit
from surefoot.retarget.measure.measure import measure
from surefoot.retarget.measure.soles import GIVE, FootShape, rolls_on_tips, sole_from_mesh
from surefoot.retarget.measure.walks import BUILT_IN_WALK

PROPORTIONS = Proportions()
ROLES = {bone.role: name for name, bone in PROPORTIONS.bones.items() if bone.role}
SKELETON = walk_skeleton(PROPORTIONS, WalkStyle(), np.arange(64) / 64)


def test_the_body_puts_its_joints_on_the_bones_and_bends_on_hinges():
    measured = measure(SKELETON, ROLES)
    clip = measured.clip(1 / 60)
    joints = measured.body.joints(clip.root, clip.rotations)
    assert np.abs(joints[:, 1:] - SKELETON.poses[..., :3, 3][:, measured.anatomy.joints[1:]]).max() < 0.003
    for hinge in HINGES:
        local = transpose(clip.rotations[:, PARENTS[hinge]]) @ clip.rotations[:, hinge]
        assert np.abs(local[:, :, 1] - Y).max() < 1e-9
        assert (local[:, 0, 2] * (1 if hinge in SHIN else -1)).min() > -0.01


def test_the_feet_get_the_frames_that_the_walk_was_made_with():
    found = measure(SKELETON, ROLES).clip(1 / 60).rotations[:, FOOT, 2]
    assert np.abs(found - walk_cycle(PROPORTIONS, WalkStyle()).rotations[:, FOOT, 2]).max() < 0.02


def test_bone_axes_do_not_matter():
    random = np.random.default_rng(0)
    count = len(SKELETON.names)
    axes = compose(turn(unit(random.normal(size=(count, 3))), random.uniform(0, 3, count)), np.zeros(3))
    plain, twisted = (
        measure(s, ROLES) for s in (SKELETON, replace(SKELETON, rest=SKELETON.rest @ axes, poses=SKELETON.poses @ axes))
    )
    assert np.abs(plain.segments - twisted.segments).max() < 0.005


def test_a_body_needs_no_cycle():
    walking, resting = (measure(s, ROLES).body for s in (SKELETON, replace(SKELETON, poses=SKELETON.poses[:0])))
    assert np.abs(walking.offsets - resting.offsets).max() < 0.015
    assert resting.soles[0].depth == pytest.approx(walking.soles[0].depth, abs=0.003)


def test_a_neck_bone_that_starts_under_the_shoulders_leaves_the_mass_where_it_is():
    def masses(skeleton):
        body = measure(skeleton, ROLES).body
        return (body.joints(np.zeros(3), np.tile(np.eye(3), (14, 1, 1))) + body.centres)[: HEAD + 1, 2]

    rest, poses, neck = SKELETON.rest.copy(), SKELETON.poses.copy(), SKELETON.names.index(ROLES["neck"])
    rest[neck, 2, 3] -= 0.15
    poses[:, neck, 2, 3] -= 0.15
    assert np.abs(masses(replace(SKELETON, rest=rest, poses=poses)) - masses(SKELETON)).max() < 0.035


def test_legs_alone_get_a_whole_body():
    legs = {role: name for role, name in ROLES.items() if role.startswith(("pelvis", "thigh", "shin", "foot"))}
    body = measure(SKELETON, legs).body
    assert body.masses / body.mass == pytest.approx(SHARES, abs=1e-4)
    assert (body.inertias > 0).all() and (body.radii > 0).all()
    assert 0.45 < body.offsets[: HEAD + 1, 2].sum() < 0.65


def test_a_leg_of_no_length_is_refused():
    poses = SKELETON.poses.copy()
    poses[:, SKELETON.names.index(ROLES["shin_l"])] = poses[:, SKELETON.names.index(ROLES["thigh_l"])]
    with pytest.raises(RigError, match="left thigh has no length"):
        measure(replace(SKELETON, poses=poses), ROLES)


def test_a_box_rocks_on_its_corners():
    points = np.array([(x, y, z) for x in (-0.05, 0.2) for y in (-0.04, 0.06) for z in (-0.08, 0.0)])
    sole = sole_from_mesh(FootShape(points, np.zeros(8), None, None), 0.85)
    assert (sole.heel, sole.ball, sole.middle) == pytest.approx((-0.05, 0.2, 0.01), abs=3e-3)
    assert sole.depth == pytest.approx(0.08 - GIVE * 0.85)


def test_the_mannequin_is_measured_as_a_human_of_its_own_height():
    empty_scene()
    character = read(add_mannequin())
    body = character.body
    assert body.stature == pytest.approx(PROPORTIONS.stature, abs=0.02)
    assert body.masses / body.mass == pytest.approx(SHARES, abs=0.015)
    sole, points = body.soles[0], character.measured.feet[0].points
    for angle in np.radians([10, 20, 30]):
        assert abs(((points - (sole.heel, 0, -sole.depth)) @ turn(Y, -angle).T)[:, 2].min() + GIVE * body.leg) < 0.003
    assert (body.capsules[FOOT[0], :, 2] - body.radii[FOOT[0]]).min() > -sole.depth + 0.01


@pytest.mark.parametrize("rest", ["splayed", "mid-stride"])
def test_feet_that_rest_tilted_still_get_their_soles_with_no_cycle(rest):
    rig = load_variant(0, rest=rest, build="adult", mesh=True)[1]
    walking, resting = (vars(read(rig, source=source).body.soles[0]) for source in (None, BUILT_IN_WALK))
    assert resting == pytest.approx(walking, abs=0.004)


def test_a_big_head_is_heavier_than_a_person_s_but_lighter_than_it_is_drawn():
    character = read(load_variant(0, build="big head", mesh=True, **{"no head": False})[1])
    share = character.body.masses[HEAD] / character.body.mass
    assert 1.4 * SHARES[HEAD] < share < 2.2 * SHARES[HEAD]
    assert any("the head would hold" in text and f"given {share:.0%}" in text for text in character.warnings)


@pytest.mark.parametrize("lift, on_tips", [(0.0, False), (1.0, True)])
def test_a_push_off_from_the_tips_of_the_toes_is_told_from_one_from_the_ball(lift, on_tips):
    pitches = np.radians(np.linspace(0, 70, 20))
    assert rolls_on_tips(lift * 0.08 * np.sin(pitches), pitches, 0.08) == on_tips
