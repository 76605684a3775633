"""Cutting a cycle from clips whose period, speed and heading are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from surefoot.errors import CycleError
from surefoot.physics.body import segments as s
from surefoot.physics.body.body import Body, Sole
from surefoot.physics.motion.clips import Clip
from surefoot.physics.motion.closing import close_loop, close_rotations
from surefoot.physics.motion.cycle import find_cycle
from surefoot.physics.motion.stepping import slant

PERIOD, SPEED, RATE = 1.1, 1.2, 30


def stick_figure():
    offsets = np.zeros((s.COUNT, 3))
    offsets[1:4, 2] = 0.1, 0.2, 0.25
    for side, out in enumerate(s.OUTWARD):
        offsets[s.UPPER_ARM[side]] = 0, 0.18 * out, 0.2
        offsets[s.THIGH[side], 1] = 0.09 * out
        offsets[[s.FOREARM[side], s.SHIN[side], s.FOOT[side]], 2] = -0.3, -0.43, -0.42
    sole, ones = Sole(-0.06, 0.14, 0.2, 0, 0.04, 0.08), np.ones(s.COUNT)
    return Body(offsets, ones, offsets * 0, offsets * 0 + 1, np.zeros((s.COUNT, 2, 3)), ones, (sole, sole), 1.75)


BODY = stick_figure()


def turned(axis, angles):
    return Rotation.from_rotvec(np.outer(angles, np.eye(3)["xyz".index(axis)])).as_matrix()


def walk(cycles, speed=0.0, heading=0.0, turn=0.0, slope=0.0, lag=0.5, knee=1.0, start=0.0, ramp=0.0, rate=RATE):
    """Sinusoidal legs. `ramp` is the time taken to get going, and `lag` the phase between the legs."""
    time = np.arange(round(cycles * PERIOD * rate) + 1) / rate
    effort = np.clip(time / ramp - 0.5, 0, 1) if ramp else np.ones_like(time)
    rotations = np.tile(np.eye(3), (len(time), s.COUNT, 1, 1))
    for side in (s.LEFT, s.RIGHT):
        angle = 2 * np.pi * (time / PERIOD + start + lag * side)
        hip, bend = -0.4 * np.cos(angle) * effort, knee * (0.5 - 0.5 * np.sin(angle)) ** 2 * effort
        rotations[:, s.THIGH[side]] = turned("y", hip - bend / 2)
        rotations[:, s.SHIN[side]] = turned("y", hip + bend / 2)
        rotations[:, s.UPPER_ARM[side]] = turned("y", -hip)
        rotations[:, s.FOREARM[side]] = turned("y", -1.5 * hip - 0.4)
    yaw = heading + turn * time
    steps = np.column_stack([np.cos(yaw), np.sin(yaw), slope + 0 * yaw]) * (speed * effort / rate)[:, None]
    root = np.cumsum(steps, axis=0) + np.outer(0.9 + 0.02 * np.cos(4 * np.pi * time / PERIOD), (0, 0, 1))
    return Clip(1 / rate, root, turned("z", yaw)[:, None] @ rotations)


def part(clip, rows):
    return Clip(clip.interval, clip.root[rows], clip.rotations[rows])


@pytest.mark.parametrize("start", [0.0, 0.13, 0.25, 0.6])
@pytest.mark.parametrize("knee", [1.0, 0.0])
@pytest.mark.parametrize("cycles", [1, 32 / 33, 1.3, 2, 3.6])
@pytest.mark.parametrize("speed", [0.0, SPEED])
def test_period_heading_and_speed(cycles, speed, knee, start):
    cycle = find_cycle(BODY, walk(cycles, speed, heading=2.0, knee=knee, start=start))
    assert cycle.period == pytest.approx(PERIOD, rel=0.01)
    assert cycle.heading == pytest.approx(2.0, abs=0.01)
    assert (cycle.travel or 0) / cycle.period == pytest.approx(speed, rel=0.005)
    assert np.abs(cycle.root[:, :2]).max() < 0.005
    assert np.allclose(cycle.rotations[:, s.PELVIS], np.eye(3), atol=0.01)


def test_a_start_from_standing_is_passed_over():
    cycle = find_cycle(BODY, walk(4, SPEED, ramp=1.5))
    assert cycle.start > 2.0
    assert cycle.travel / cycle.period == pytest.approx(SPEED, rel=0.01)


def test_a_calibration_pose_and_a_held_end_are_left_out():
    clip = part(walk(1, SPEED), [0, *range(34), 33, 33, 33, 33])
    clip.rotations[0] = np.eye(3)
    clip.rotations[0, [s.UPPER_ARM[0], s.FOREARM[0]]] = turned("x", [np.pi / 2])
    cycle = find_cycle(BODY, clip)
    assert (cycle.start, cycle.period) == pytest.approx((1 / RATE, PERIOD))


def test_a_curved_sloping_route_is_made_straight_and_level():
    cycle = find_cycle(BODY, walk(3, SPEED, turn=0.3, slope=0.03))
    assert cycle.travel / cycle.period == pytest.approx(SPEED, rel=0.005)
    assert np.abs(cycle.root[:, :2]).max() < 0.005
    assert np.ptp(cycle.root[:, 2]) == pytest.approx(0.04, abs=0.002)
    assert np.allclose(cycle.rotations[:, s.PELVIS], np.eye(3), atol=0.01)


def test_on_the_spot_the_feet_give_the_heading_and_not_the_hips():
    clip = walk(1)
    clip.rotations[:, : s.HEAD + 1] = turned("z", [0.2])
    assert find_cycle(BODY, clip).heading == pytest.approx(0, abs=0.01)


def test_ends_that_differ_are_closed_and_hinges_stay_hinges():
    clip = walk(1)
    leg = [s.THIGH[0], s.SHIN[0]]
    clip.rotations[:, leg] = turned("x", np.linspace(0, 0.3, 34) ** 2)[:, None] @ clip.rotations[:, leg]
    cycle = find_cycle(BODY, clip)
    ankle = BODY.joints(cycle.root, cycle.rotations)[:, s.FOOT[0]]
    bends = np.linalg.norm(np.roll(ankle, 1, axis=0) - 2 * ankle + np.roll(ankle, -1, axis=0), axis=1)
    assert bends[[-1, 0, 1]].max() < 1.2 * bends[6:-6].max()
    for hinge in s.HINGES:
        assert np.allclose(cycle.rotations[:, hinge, :, 1], cycle.rotations[:, s.PARENTS[hinge], :, 1], atol=1e-12)


def test_closing_rounds_a_kink_and_leaves_a_smooth_loop_alone():
    phase = np.linspace(0, 1, 101)
    assert np.allclose(
        close_loop(np.cos(2 * np.pi * phase), 0.01, 0, 1, 100), np.cos(2 * np.pi * phase[:-1]), atol=1e-3
    )
    arch = close_loop(phase * (1 - phase), 0.01, 0, 1, 100)
    assert abs(arch[1] - 2 * arch[0] + arch[-1]) < 0.15 * 0.02  # the kink was 2 × 0.01


def test_a_prop_that_spins_right_round_keeps_spinning():
    spin = turned("x", np.linspace(0, 2 * np.pi, 33))
    assert np.allclose(close_rotations(spin, 1, 0, 32, 32), spin[:-1], atol=0.01)


def kick(clip):
    clip.rotations[:, [s.THIGH[1], s.SHIN[1]]] = np.eye(3)
    return clip


def test_a_limp_is_a_walk():
    assert find_cycle(BODY, walk(2, lag=0.38)).period == pytest.approx(PERIOD, rel=0.01)


def sideways(clip):
    return replace(clip, root=clip.root[:, [1, 0, 2]])


@pytest.mark.parametrize(
    ("clip", "degrees"),
    [(walk(2), 0), (part(walk(2), slice(None, None, -1)), 180), (walk(2, -SPEED), 180), (sideways(walk(2, SPEED)), 90)],
)
def test_a_cycle_may_go_any_way(clip, degrees):
    assert np.degrees(slant(find_cycle(BODY, clip))) == pytest.approx(degrees, abs=5)


@pytest.mark.parametrize(
    ("clip", "words"),
    [
        (part(walk(1), [0] * 40), "idle"),
        (walk(2, lag=0), "jump"),
        (kick(walk(1)), "take turns"),
        (walk(0.05), "less than one"),
        (walk(0.5), "less than one"),
        (walk(0.7, start=0.15), "less than one"),
        (replace(walk(1), root=np.full((34, 3), np.nan)), "not numbers"),
    ],
)
def test_what_is_no_cycle_is_named(clip, words):
    with pytest.raises(CycleError, match=words):
        find_cycle(BODY, clip)
