import math
from dataclasses import replace

import numpy as np
import pytest

from surefoot.physics.behaviours.snowboard import pendulum as p
from surefoot.physics.behaviours.snowboard.gains import SteeringGains
from surefoot.physics.behaviours.snowboard.planner import KNOTS, TIMES, Aims, Planner
from surefoot.physics.behaviours.snowboard.standing import capture
from surefoot.physics.behaviours.snowboard.surface import SNOWS

SLOPE = 0.3
NORMAL = [0.0, -math.sin(SLOPE), math.cos(SLOPE)]
INERTIAS = np.array([(0, 0, 0), (0, 0.1, 0), (0, 0, -0.1), (0.115, 0.05, 0)])
BUILD = p.PendulumModel(0.72, 0.45, INERTIAS, 0.018, 0.18, 0.125, 0.6, 7.5, (-0.9, 0.9), 0.17)


def outlook(count):
    return p.SnowAhead(np.array(NORMAL)[:, None].repeat(count, axis=1), np.zeros((2, count)), np.ones(count))


def gliding(speed):
    state = np.zeros(p.STATES)
    state[p.VY], state[p.HEADING] = -speed, -math.pi / 2
    return state


@pytest.mark.parametrize("snow", SNOWS.values())
def test_the_snow_only_slows_a_pendulum_that_does_not_turn(snow):
    states = np.zeros((p.STATES, 1, 200))
    states[[p.VX, p.VY, p.HEADING, p.EDGE], 0] = np.random.default_rng(0).uniform(-1, 1, (4, 200)) * [
        [8],
        [8],
        [3],
        [1],
    ]
    rates = p.move(BUILD, snow, states, np.zeros_like(states), outlook(200)).rates
    power = rates[p.VX] * states[p.VX] + (rates[p.VY] + 9.81 * math.sin(SLOPE)) * states[p.VY]
    assert power.max() < 0


def test_the_edge_angles_rates_are_its_derivatives():
    for edge in np.random.default_rng(1).uniform(-1, 1, 30):
        before, now, after = (p.roll_of(edge + 2 * time + 15 * time**2, 2, 30) for time in (-1e-5, 0, 1e-5))
        assert now[1] == pytest.approx((after[0] - before[0]) / 2e-5, abs=1e-4)
        assert now[2] == pytest.approx((after[0] - 2 * now[0] + before[0]) / 1e-10, abs=1e-2)


def test_the_capture_point_of_a_point_mass_is_the_linear_pendulums():
    state, point = gliding(0), replace(BUILD, inertias=np.zeros((4, 3)))
    state[p.VX] = 0.4
    assert capture(point, state, [0, 0, 1]) == pytest.approx(0.4 * math.sqrt(0.72 / 9.81))


def test_a_plan_with_no_aims_glides_as_a_block_does():
    snow, start = SNOWS["GROOMED"], gliding(5)
    planner = Planner(BUILD, snow, SteeringGains(), start)
    aims = Aims(outlook(KNOTS), np.zeros(KNOTS, complex), np.full(KNOTS, -1j), np.full(KNOTS, 99), 0, 0)
    for _ in range(15):
        planner.improve(start, np.zeros(3), aims)
    gain = 9.81 * (math.sin(SLOPE) - snow.drag * math.cos(SLOPE))
    assert -planner.plan[p.VY] == pytest.approx(5 + gain * TIMES, rel=0.01)


def test_a_lean_begins_by_pressing_on_the_other_edge():
    start = gliding(6)
    planner = Planner(BUILD, SNOWS["GROOMED"], SteeringGains(), start)
    aims = Aims(outlook(KNOTS), np.zeros(KNOTS, complex), np.full(KNOTS, -1j), np.full(KNOTS, 99), 1, 2)
    for _ in range(40):
        planner.improve(start, np.zeros(3), replace(aims, leans=0.4, lean_care=8.0))
    later = TIMES > 1
    assert planner.plan[p.EDGE, 2] < 0 < planner.plan[p.EDGE, later].min()
    assert planner.plan[p.LEAN, later] == pytest.approx(0.4, abs=0.08)
