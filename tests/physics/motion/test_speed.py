"""The stride and the period that a cycle hands to the gait."""

from dataclasses import replace

import numpy as np
import pytest
from outings import walker

from surefoot.mannequin import Proportions, WalkStyle
from surefoot.mannequin.walk import walk_cycle
from surefoot.physics.body.segments import GRAVITY
from surefoot.physics.motion.capture_rate import capture_rate
from surefoot.physics.motion.clips import Hints
from surefoot.physics.motion.contacts import find_plants, walkable_timing
from surefoot.physics.motion.speed import FROUDE_RANGE, is_run, walkable_speed

CYCLE = walk_cycle(Proportions(), WalkStyle())
STRIDE = WalkStyle().stride * Proportions().leg
AIRBORNE = ((0.0, 0.4), (0.5, 0.9))


def speed_of(cycle, plants=None):
    body = walker()[0]
    return walkable_speed(body, cycle, plants or find_plants(body, cycle, firm=False), 1.0)[1:]


@pytest.mark.parametrize("period", [4, 14])
def test_a_slow_cycle_stays_slow(period):
    assert speed_of(replace(CYCLE, period=period)) == (pytest.approx(STRIDE, rel=0.02), period, [])


@pytest.mark.parametrize(("period", "kept"), [(0.65, 0.65), (0.3, 0.62)])
def test_a_fast_cycle_gives_up_stride_before_cadence(period, kept):
    stride, walked, (warning,) = speed_of(replace(CYCLE, period=period))
    assert walked == pytest.approx(kept, abs=0.01) and ("retimed" in warning) == (kept != period)
    assert (stride / walked) ** 2 <= 1.001 * FROUDE_RANGE[1] * GRAVITY * walker()[0].leg
    assert f"to {stride:.2f} m" in warning


@pytest.mark.parametrize(("travel", "skates"), [(0.8, True), (1.2, False), (1.6, False), (3.5, True)])
def test_travel_is_the_stride_unless_the_feet_skate(travel, skates):
    found, _, warnings = speed_of(replace(CYCLE, travel=travel))
    assert found == pytest.approx(STRIDE if skates else travel, rel=0.02) and bool(warnings) == skates


@pytest.mark.parametrize(("landing", "kept"), [(0.46, 0.46), (0.33, 0.43), (0.7, 0.57)])
def test_a_limp_is_kept_as_far_as_it_can_be_balanced(landing, kept):
    plants = ((0.0, landing + 0.1), (landing, 0.1))
    left, right = walkable_timing(plants, 0.05).strikes
    assert (right - left) % 1 == pytest.approx(kept)
    assert any("One step takes only" in warning for warning in speed_of(CYCLE, plants)[2]) == (kept != landing)


def test_only_a_name_or_a_runners_bounce_makes_a_fast_cycle_a_run(monkeypatch):
    monkeypatch.setattr("surefoot.physics.motion.speed.find_plants", lambda *_, **__: AIRBORNE)
    fast = replace(CYCLE, period=0.45, travel=1.6)
    bounce = np.outer(np.cos(4 * np.pi * (np.arange(len(fast.root)) / len(fast.root) - 0.2)), (0, 0, -0.06))
    running = replace(fast, root=fast.root + bounce)
    for run in (running, replace(fast, hints=Hints(run=True))):
        assert is_run(walker()[0], run)
    for walk in (fast, replace(running, travel=None), replace(running, hints=Hints(walk=True))):
        assert not is_run(walker()[0], walk) and "no foot planted for 20%" in speed_of(walk, AIRBORNE)[2][0]


@pytest.mark.parametrize(
    ("frames", "fps", "travel", "sway", "rate"),
    [
        (134, 24, None, 1, 120),
        (268, 30, STRIDE, 1, 240),
        (134, 30, STRIDE, 1, 120),
        (120, 30, None, 1, None),  # an animator's loop
        (120, 30, STRIDE, 3, None),  # it sways over each foot
        (120, 30, 0.6, 1, None),  # a shuffle
        (66, 24, STRIDE, 1, None),
        (720, 120, STRIDE, 1, None),
    ],
)
def test_a_rate_is_wrong_only_if_the_motion_needs_another(frames, fps, travel, sway, rate):
    cycle = replace(CYCLE, period=frames / fps, travel=travel, root=CYCLE.root * (1, sway, 1))
    assert capture_rate(walker()[0], cycle, frames, cycle.period) == rate
