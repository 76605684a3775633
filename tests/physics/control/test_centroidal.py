"""The centre of mass's plan, against numerical integration and closed forms."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from surefoot.physics.body.segments import GRAVITY
from surefoot.physics.control.centroidal import Bounce, Capture, Interval, captures, falling_time


@pytest.mark.parametrize("seed", range(5))
def test_a_bounce_is_the_integral_of_its_force(seed):
    bounce = Bounce(*np.random.default_rng(seed).uniform((0.8, -1, 0.2, 0, 0, 5, -2), (1, 0, 0.4, 10, 10, 25, 2)))
    solved = solve_ivp(lambda t, y: (y[1], bounce.force(t) - GRAVITY), (0, 0.5), bounce[:2], rtol=1e-9, atol=1e-9)
    assert bounce.at(0.5) == pytest.approx(solved.y[:, -1], abs=1e-5)


def test_a_bounce_reaches_what_it_can_and_never_pulls():
    start = Bounce(0.9, -0.6, 0.25, 0, 0)
    assert start.reaching(0.1, 0.9, -0.6, 40, 0.3).at(0.35) == pytest.approx((0.9, -0.6))
    for height, climb in np.random.default_rng(0).uniform((0.3, -4), (2, 2), (50, 2)):
        bounce = start.reaching(0.1, height, climb, 40, 0.3)
        assert min(map(bounce.force, np.linspace(0, 0.25, 30))) > -1e-9 and bounce.push <= 40


def test_falling_time_is_galileos():
    assert falling_time(2.0, 0.0) == pytest.approx(math.sqrt(4 / GRAVITY))


def test_on_a_constant_height_the_capture_point_is_the_pendulums():
    frequency = math.sqrt(GRAVITY)
    first = captures([Interval(0.002, GRAVITY, 0.1j)] * 200, Capture(0.5, 1 / frequency, 1.0))[0]
    growth = math.exp(0.4 * frequency)
    assert first == pytest.approx((0.1j + (0.5 - 0.1j) / growth, 1 / frequency, growth), rel=1e-4)


def test_a_body_that_starts_on_its_capture_point_ends_on_the_last_through_flights():
    intervals = [
        *[Interval(0.002, 22.0, 0.2 + 0.05j)] * 120,
        Interval(0.1, 0.0, 0j),
        *[Interval(0.002, 18.0, 1.2)] * 99,
    ]
    last = Capture(2.3 + 0.1j, 0.3, 1.0)
    first, place = captures(intervals, last)[0], 0j
    velocity = (first.point - place) / first.lead
    for seconds, stiffness, pressure in intervals:
        rate = math.sqrt(stiffness) or 1e-9
        cosh, sinh, off = math.cosh(rate * seconds), math.sinh(rate * seconds), place - pressure
        place, velocity = pressure + off * cosh + velocity * sinh / rate, off * rate * sinh + velocity * cosh
    assert place + last.lead * velocity == pytest.approx(last.point, abs=1e-3)
