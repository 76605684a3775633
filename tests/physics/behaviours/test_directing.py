"""Simulated walks along paths, at other paces and over terrain."""

from dataclasses import replace

import numpy as np
import pytest
from outings import field, rotations, soles, stairs, strays, strip, walk, walk_along, walker

from surefoot.physics.behaviours.walk import cautions
from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.body.joints import local_rotations
from surefoot.physics.body.model import axis_distances
from surefoot.physics.body.segments import PELVIS, SHIN, THIGH
from surefoot.physics.navigation.course import target_course
from surefoot.physics.scenarios.gait_fitting import _GENTLE_PICKUP
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.world.terrain import Terrain
from surefoot.runtime.background import complete

STEEP = np.tan(np.radians(15))


def stands_at(take, point):
    """A standing body shifts its weight, which may move its feet by 5 mm."""
    last = soles(take)[-round(0.5 / take.interval) :]
    return np.linalg.norm(take.root[-1, :2] - point) < 0.1 and np.ptp(last, axis=0).max() < 0.005


def headings(take):
    forward = rotations(take)[:, PELVIS, :, 0]
    return np.unwrap(np.arctan2(forward[:, 1], forward[:, 0]))


def said(take):
    return [text for _, text in take.events]


def test_a_lap_of_a_circle():
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    circle = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    take = walk_along(circle, cyclic=True)
    assert strays(take, circle) < 0.2
    assert stands_at(take, circle[0])
    assert np.ptp(headings(take)) == pytest.approx(2 * np.pi, abs=0.4)
    assert not take.events


@pytest.mark.parametrize("goal", [(1.2, 1.0), (0.0, 0.0)])
def test_a_sharp_corner_is_stepped_round_with_the_legs_apart(goal):
    body, take = walker()[0], walk_along([(0, 0), (1.2, 0), goal])
    assert stands_at(take, goal)
    assert take.root[:, 0].max() > 1.1
    pairs = np.array([(THIGH[0], SHIN[1]), (SHIN[0], THIGH[1]), SHIN])
    assert (axis_distances(body, rotations(take), pairs) > body.radii[pairs].sum(axis=1)).all()
    corners = soles(take)
    assert np.linalg.norm(corners[:, 0, :, None] - corners[:, 1, None], axis=3).min() > 0.01
    assert said(take) == [cautions.TIGHT]


def test_the_turning_rate_is_a_limit():
    course = target_course(np.array([(0, -3, 0.1)]), walker()[0].leg)
    turned = headings(take := walk(course=course, seconds=6, pace=Pace(turn_rate=np.radians(30))))
    span = round(2 / take.interval)
    assert 40 < np.degrees(turned[span:] - turned[:-span]).max() < 66


def test_a_moving_target_is_followed_round_an_obstacle():
    post = np.array([(1.5, 0.2), (1.6, 0.2), (1.5, 0.3)])
    course = target_course(np.array([(0, 3, 0), (4, 3, 1.5)]), walker()[0].leg, [post])
    take = walk(course=course, seconds=20, until_arrival=True)
    assert stands_at(take, (3, 1.5))
    assert np.linalg.norm(take.root[:, :2] - post[0], axis=1).min() > 0.35
    assert len(take.root) * take.interval < 9


def test_a_mid_stride_take_ends_as_it_passes_the_end():
    take = walk_along([(0, 0), (2.5, 0)], mid_stride=True)
    assert take.root[-1, 0] == pytest.approx(2.5, abs=0.1)
    assert (take.root[-1, 0] - take.root[-11, 0]) / (10 * take.interval) > 0.75 * walker()[1].speed


@pytest.mark.parametrize(("speed", "stride"), [(0.4, None), (1.5, None), (1.0, 0.6), (1.0, 1.2)])
def test_speed_and_stride_are_as_asked(speed, stride):
    body, gait = walker()
    pace = Pace(speed * gait.speed, stride)
    length, stretch = pace.stride_and_time(body, gait, 0.0)
    take = walk(pace=pace, mid_stride=True, seconds=4.5 * gait.period * stretch)
    first = np.searchsorted(take.phase, take.phase[-1] - 2)
    travel, duration = take.root[-1, 0] - take.root[first, 0], (len(take.root) - 1 - first) * take.interval
    assert travel / duration == pytest.approx(pace.speed, rel=0.05)
    assert travel / 2 == pytest.approx((stride or length) * gait.stride, rel=0.05)


def test_a_gait_that_only_just_stays_up_takes_longer_to_reach_its_stride():
    def second_step(pickup):
        take = complete(simulate_walk(body, replace(gait, pickup=pickup), WalkRequest(seconds=5)))
        left, right = soles(take)[take.phase < take.phase[0] + 1.3, :, 0, 0].T
        return np.abs(left - right).max() / max(gait.steps)

    body, gait = walker()
    assert second_step(_GENTLE_PICKUP) < 0.9 < second_step(gait.pickup)


def test_speed_zero_is_a_pause():
    take = walk(pace=Pace(np.array([(1.5, 1.2), (2, 0), (5, 0), (5.5, 1.2)])), mid_stride=True, seconds=7.5)
    paused = slice(round(3.8 / take.interval), round(4.6 / take.interval))
    assert np.ptp(soles(take)[paused], axis=0).max() < 0.002
    assert take.root[-1, 0] - take.root[paused.stop, 0] > 1


@pytest.mark.parametrize("degrees", [20, 60])
def test_crouch_sets_the_knee_at_mid_stance(degrees):
    timing, take = walker()[1].timing, walk(pace=Pace(crouch=np.radians(degrees)), mid_stride=True, seconds=3)
    middle = timing.strikes[0] + (timing.lifts[0] - timing.strikes[0]) % 1 / 2
    sample = np.searchsorted(take.phase, middle + np.floor(take.phase[-1] - middle))
    knee = local_rotations(rotations(take))[sample, SHIN[0]]
    assert np.degrees(np.arctan2(knee[0, 2], knee[0, 0])) == pytest.approx(degrees, abs=5)


GROUNDS = {
    "up and down a ramp": lambda: Terrain(*strip([(-3, 0), (0.5, 0), (2, 1.5 * STEEP), (3.5, 0), (9, 0)])),
    "across a slope": lambda: field(lambda x, y: STEEP * y, 0.5),
    "bumps": lambda: field(lambda x, y: 0.05 * np.sin(4 * x) * np.cos(3 * y)),
    "upstairs": lambda: stairs(1.3, 0.15),
    "downstairs": lambda: stairs(1.1, -0.15),
}


@pytest.mark.parametrize("name", GROUNDS)
def test_terrain_is_crossed_with_the_soles_above_it(name):
    ground = GROUNDS[name]()
    take = walk_along([(0, 0), (3.6, 0)], ground=ground)
    corners = soles(take)
    assert stands_at(take, (3.6, 0))
    assert (ground.heights(corners[..., :2], 9.0) - corners[..., 2]).max() < 0.01
    assert not take.events


@pytest.mark.parametrize("beyond", [[], [(2, -3), (9, -3)], [(2, 0.7), (9, 0.7)]], ids=["void", "cliff", "wall"])
def test_the_walk_stops_short_of_a_brink(beyond):
    take = walk(ground=Terrain(*strip([(-3, 0), (2, 0), *beyond])), seconds=5)
    assert 1.3 < soles(take)[..., 0].max() < 1.95
    assert said(take) == [cautions.BRINK]


def test_a_steep_slope_is_attempted_with_a_warning():
    take = walk_along([(0, 0), (2.5, 0)], ground=Terrain(*strip([(-3, 0), (1, 0), (2, 0.45), (9, 0.45)])))
    assert said(take) == [cautions.STEEP]
    assert 1 < take.events[0][0] < 3.5
