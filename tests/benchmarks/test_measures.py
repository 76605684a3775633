"""The measures, against motions whose figures are known because the tests make them."""

from dataclasses import replace

import bpy
import measures
import numpy as np
import pytest
import recording
import rigs
from measures import Recording

from surefoot.mannequin import Proportions, WalkStyle
from surefoot.mannequin.figure import Y, Z, turn
from surefoot.mannequin.walk import walk_poses

FIGURE, STYLE = Proportions(), WalkStyle(period=1.2)
SPEED = STYLE.speed(FIGURE)
RATE = 60


def walk(cycles, style=STYLE, speed=SPEED, start=0.0, bearing=0.0, rate=RATE):
    time = np.arange(round(cycles * style.period * rate) + 1) / rate
    poses = walk_poses(FIGURE, style, start + time / style.period)
    matrices = poses.matrices(FIGURE)
    facing, travel = turn(Z, bearing), np.outer(time * speed, [1, 0, 0])
    joints = {role: matrices[name][:, :3, 3] + travel for role, name in rigs.MANNEQUIN.items()}
    soles = {}
    for side, suffix in zip(measures.SIDES, (".L", ".R"), strict=True):
        heel = joints["foot" + side] + poses.rotations["foot" + suffix] @ FIGURE.sole[0]
        toes = [
            joints["toe" + side] + poses.rotations["toe" + suffix] @ (p - FIGURE.toe_joint) for p in FIGURE.sole[1:]
        ]
        soles[side] = np.stack([heel, *toes], axis=1) @ facing.T
    rotations = {role: facing @ matrices[name][:, :3, :3] for role, name in rigs.MANNEQUIN.items()}
    return Recording(rate, {role: path @ facing.T for role, path in joints.items()}, rotations, soles)


SOURCE = walk(1, speed=0, bearing=-np.pi / 2)


def test_the_same_walk_has_no_style_error_whatever_its_heading_phase_and_tempo():
    found = measures.style(walk(5, replace(STYLE, period=1.0), start=0.37, bearing=2.0), SOURCE)
    assert max(found.errors.values()) < 1
    assert list(found.liveliness.values()) == pytest.approx([1] * 10, abs=0.02)


def test_a_known_tilt_of_one_segment_is_its_error():
    take = walk(4)
    take.joints["head"] = take.joints["neck"] + (take.joints["head"] - take.joints["neck"]) @ turn(Y, np.radians(10)).T
    found = measures.style(take, SOURCE)
    assert found.errors["head"] == pytest.approx(10, abs=0.2)
    assert found.mean(measures.LEGS) < 0.7


def test_the_closest_cycle_of_a_long_source_is_used():
    found = measures.style(walk(4), walk(2.6, bearing=1.0), period=STYLE.period)
    assert max(found.errors.values()) < 1
    assert measures.speed(found.source) == pytest.approx(SPEED, rel=0.01)


def test_half_the_arm_swing_is_half_the_liveliness():
    found = measures.style(walk(4, replace(STYLE, arm_swing=STYLE.arm_swing / 2)), SOURCE)
    assert found.liveliness["upper_arm_l"] == pytest.approx(0.5, abs=0.03)
    assert found.liveliness["thigh_l"] == pytest.approx(1, abs=0.02)


def test_jitter_is_one_for_the_source_and_large_for_a_trembling_knee():
    source, take = walk(4, speed=0, rate=120), walk(4)
    assert measures.jitter(take, source) == pytest.approx(1, abs=0.01)
    take.joints["shin_l"][::2, 0] += 0.01
    assert measures.jitter(take, source) > 2


def test_a_crouch_shows_in_the_straightest_knee():
    crouched = walk(4, replace(STYLE, crouch=np.radians(15)))
    assert measures.straightest_knee(crouched) - measures.straightest_knee(SOURCE) == pytest.approx(15, abs=2.5)


def test_planted_feet_neither_slide_nor_turn_nor_sink():
    found = measures.footing(walk(4, start=0.8, bearing=1.0), 0.0)
    assert len(found.slides) == 7
    assert found.slides.max() < 0.004 and found.turns.max() < 0.1 and found.penetration < 1e-3
    assert found.contact == pytest.approx(STYLE.duty, abs=0.03)


def test_slide_is_the_extra_speed_times_the_stance():
    take = walk(4, speed=SPEED + 0.1)
    assert measures.speed(take) == pytest.approx(SPEED + 0.1, rel=0.002)
    assert measures.footing(take, 0.0).slides == pytest.approx(0.1 * STYLE.duty * STYLE.period, rel=0.08)


def test_a_pivoting_foot_is_seen():
    take = walk(4)
    take.rotations["foot_l"] = turn(Z, np.radians(10) * np.arange(len(take)) / RATE) @ take.rotations["foot_l"]
    assert measures.footing(take, 0.0).turns.max() == pytest.approx(10 * STYLE.duty * STYLE.period, rel=0.1)


def test_sinking_hovering_and_falling():
    take = walk(3)
    assert measures.footing(take, 0.02).penetration == pytest.approx(0.02, abs=1e-3)
    assert measures.footing(take, -0.01).contact == 0
    assert not measures.fell(take, 0.0) and measures.fell(take, 0.45)


def test_a_rig_with_no_mesh_gets_soles_that_show_the_same_slide():
    still, skating = (measures.footing(replace(walk(4, speed=SPEED + extra), soles={}), 0.0) for extra in (0, 0.1))
    assert still.slides.max() < 0.01 and still.penetration < 0.005
    assert skating.slides.mean() == pytest.approx(0.07, abs=0.015)


def test_joint_error_is_the_worst_frame():
    take = walk(1)
    simulated = {"shin_l": take.joints["shin_l"].copy(), "foot_r": take.joints["foot_r"]}
    simulated["shin_l"][7, 1] += 0.03
    assert measures.joint_error(take, simulated) == pytest.approx(0.03)


def test_recording_reads_the_evaluated_mesh_against_a_ground_mesh():
    character = rigs.load("mannequin")
    character.rig.scale, character.rig.location.z = (100,) * 3, 50
    unit = recording.metres_per_unit(character)
    take = recording.record_take(character, character.action, unit)
    assert measures.leg_length(take) == pytest.approx(FIGURE.leg, rel=1e-3)
    assert measures.heading(take) == pytest.approx([0, -1, 0], abs=0.02)
    bpy.ops.mesh.primitive_plane_add(size=1000, location=(0, 0, 53))
    ground = recording.mesh_ground(bpy.context.object, unit)
    assert measures.footing(take, ground).penetration == pytest.approx(0.03, abs=0.002)
