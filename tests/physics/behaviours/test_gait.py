from dataclasses import replace

import numpy as np
import pytest
from outings import rotations, soles, walk, walker

from surefoot.mannequin import Proportions, WalkStyle
from surefoot.mannequin.walk import walk_cycle
from surefoot.physics.behaviours.walk.gait import PITCH
from surefoot.physics.body.foot import rocker, sole_table
from surefoot.physics.body.segments import PELVIS, SHIN
from surefoot.physics.maths.curves import look_up
from surefoot.physics.maths.rotations import about
from surefoot.physics.motion.contacts import find_plants
from surefoot.physics.scenarios.gait_fitting import build_gait

CYCLE = walk_cycle(Proportions(), WalkStyle())


def apart(a, b):
    return abs((a - b + 0.5) % 1 - 0.5)


@pytest.mark.parametrize("shift", [0, 13, 40])
def test_contacts_and_stride_are_found_wherever_the_cycle_starts(shift):
    cycle = replace(
        CYCLE, travel=None, root=np.roll(CYCLE.root, shift, 0), rotations=np.roll(CYCLE.rotations, shift, 0)
    )
    (left, lift), (right, _) = find_plants(walker()[0], cycle, firm=False)
    start = shift / len(cycle.root)
    assert apart(left, start) < 0.03 and apart(right, start + 0.5) < 0.03 and apart(lift, start + 0.62) < 0.04
    gait = build_gait(walker()[0], cycle)
    assert gait.speed == pytest.approx(1.27, rel=0.03)
    assert [text[:39] for text in gait.warnings] == ["To balance the cycle, the mass of the t"]  # nothing that shows


@pytest.mark.parametrize("pitch", [-0.4, 0.9])
def test_a_rocking_foot_keeps_its_edge_still(pitch):
    sole = walker()[0].soles[0]
    ankle = rocker(sole_table((sole, sole)), np.full((1, 2), pitch), np.zeros((1, 2)))[0, 0]
    edge = sole.ball if pitch > 0 else sole.heel
    assert np.allclose(ankle + about(1, pitch) @ (edge, 0, -sole.depth), (edge, 0, 0))


def test_a_planted_foot_rolls_from_heel_to_ball_and_never_back():
    gait = walker()[1]
    stance = gait.timing.strikes[0] + np.linspace(0.02, 0.98, 60) * (1 - gait.timing.swing(0))
    pitch = np.degrees(look_up(gait.legs[:, 0, PITCH], stance % 1))
    assert pitch[0] < -10 and pitch[-1] > 25 and np.diff(pitch).min() > -0.01 and (np.abs(pitch) < 0.1).sum() > 15


def test_a_cycle_that_would_topple_is_changed_and_says_how():
    tipped = replace(CYCLE, rotations=about(1, 0.3) @ CYCLE.rotations)
    gait = build_gait(walker()[0], tipped)
    assert gait.mass_shift < -0.5 and any("further back" in warning for warning in gait.warnings)
    assert gait.posture[:, PELVIS, 1].mean() < walker()[1].posture[:, PELVIS, 1].mean() + 0.27


def test_the_simulated_walk_keeps_the_cycles_style_speed_and_footing():
    take, gait = walk(seconds=5, mid_stride=True), walker()[1]
    steady = slice(len(take.phase) // 4, None)
    shown = look_up(np.concatenate([CYCLE.rotations, CYCLE.rotations[:1]])[..., 2], take.phase[steady] % 1)
    limbs = rotations(take)[steady, ..., 2]
    assert np.degrees(np.linalg.norm(limbs - shown, axis=2)).mean(axis=0).max() < 5
    knees = np.degrees(np.arccos((limbs[:, SHIN[0]] * limbs[:, SHIN[0] - 1]).sum(axis=1)))
    assert knees.min() < 12 and knees.max() > 55
    assert take.report["speed"] == pytest.approx(gait.speed, rel=0.02)
    corners = soles(take)[steady]
    down = corners[..., 2] < 0.003
    moves = np.where(down[1:] & down[:-1], np.linalg.norm(np.diff(corners[..., :2], axis=0), axis=3), np.inf).min(
        axis=2
    )
    assert moves[np.isfinite(moves)].sum() / (2 * np.ptp(take.phase[steady])) < 0.01
    assert corners[..., 2].min() > -0.003
