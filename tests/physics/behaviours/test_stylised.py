"""Bodies and gaits that are far from a person's."""

from dataclasses import replace

import numpy as np
import pytest
from outings import field, walker

from surefoot.mannequin import Proportions, WalkStyle
from surefoot.mannequin.walk import walk_cycle, walk_skeleton
from surefoot.physics.behaviours.walk.adjustments import TEMPO
from surefoot.physics.body.body import Sole
from surefoot.physics.body.foot import furthest_rocks, rocker, sole_table
from surefoot.physics.body.joints import natural_strength
from surefoot.physics.body.model import lighten_legs
from surefoot.physics.body.segments import THIGH
from surefoot.physics.scenarios.gait_fitting import build_gait
from surefoot.physics.scenarios.gait_trials import try_gait
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.retarget.measure.measure import measure
from surefoot.runtime.background import complete
from surefoot.scene.pushes import shove


def figure(shape, style):
    roles = {bone.role: name for name, bone in shape.bones.items() if bone.role}
    body = measure(walk_skeleton(shape, style, np.linspace(0, 1, 33)), roles, stature=shape.stature).body
    return body, walk_cycle(shape, style)


def steady(body, gait, **request):
    take = complete(simulate_walk(body, gait, WalkRequest(**request)))
    assert take.fall_time is None and not take.report["stumbles"]
    return take


def test_a_tiny_body_walks_as_a_large_one_does():
    """By dynamic similarity, with a ninth of the lengths and a third of the times."""
    heights = []
    for factor in (1, 1 / 9):
        body, cycle = figure(Proportions(stature=1.7 * factor), WalkStyle(period=1.12 * factor**0.5))
        take = steady(body, build_gait(body, cycle), seconds=3 * factor**0.5, mid_stride=True)
        heights.append(take.root[:220, 2] / factor)
    assert np.abs(heights[0] - heights[1]).max() < 0.003


def test_a_limp_takes_its_long_step_in_full():
    body, gait = walker()
    limp = replace(gait, steps=(0.38 * gait.stride, 0.52 * gait.stride), pickup=0.2)
    assert steady(body, limp, seconds=7, mid_stride=True).report["speed"] == pytest.approx(limp.speed, rel=0.03)


def test_a_slow_wide_gait_is_made_to_hold_and_says_how():
    body, cycle = figure(Proportions(hip_width=0.27), WalkStyle(period=2.2, stride=1.2, track=1.2, sway=0.0))
    gait = build_gait(body, cycle)
    trial, said = try_gait(body, cycle, gait), " ".join(gait.warnings)
    assert trial.trouble == 0 and trial.error < np.radians(12)
    assert TEMPO[0] - 1e-9 <= gait.period / cycle.period <= TEMPO[1]
    assert f"lasts {gait.period:.2f} s" in said and "the trunk rolls" in said and "in the hips, not the legs" in said


def test_large_soles_walk_over_twisted_ground():
    body, cycle = figure(Proportions(stature=1.0, hip_width=0.24), WalkStyle(period=0.95, stride=1.3))
    body = replace(body, soles=(Sole(-0.1, 0.16, 0.16, 0.0, 0.085, body.soles[0].depth),) * 2)
    saddle = field(lambda x, y: 0.04 * np.sin(3 * x + 1) * np.sin(4 * y + 0.5))
    assert steady(body, build_gait(body, cycle), seconds=5, ground=saddle).root[-1, 0] > 1.5


def test_lighter_legs_give_their_mass_to_the_hips():
    body = walker()[0]
    light = lighten_legs(body, 0.4)
    assert light.mass == pytest.approx(body.mass)
    assert light.masses[THIGH[0] :] == pytest.approx(0.4 * body.masses[THIGH[0] :])
    assert light.masses[0] * light.centres[0] == pytest.approx(body.masses[0] * body.centres[0])


def test_a_long_foot_rocks_no_higher_than_a_short_one_and_needs_a_stronger_ankle():
    body, rises = walker()[0], []
    for length in (0.4, 0.6):
        sole = Sole(-length, length, length, 0.0, 0.05, 0.05)
        heel, ball = furthest_rocks(sole, body.leg)
        rises += list(rocker(sole_table((sole, sole)), np.array([[-heel, ball]]), np.zeros((1, 2)))[0, :, 2])
        assert natural_strength(replace(body, soles=(sole, sole))) > 1.5
    assert np.ptp(rises) < 0.002 and max(rises) < 0.3 * body.leg


def test_the_panel_s_push_is_scaled_to_short_legs():
    assert [shove(leg) for leg in (0.95 / 2, 0.95, 1.5)] == [0.4, 0.8, 0.8]
