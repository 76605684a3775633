"""Riding on real ground: rolls, jumps, spins, and what cannot be ridden."""

import cmath
import functools
import math

import mountains
import numpy as np
import pytest
from outings import walker
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from surefoot.physics.behaviours.snowboard.air import precession
from surefoot.physics.behaviours.snowboard.surface import SNOWS
from surefoot.physics.behaviours.snowboard.trims import TakeOffTrim, next_trim
from surefoot.physics.scenarios.snowboard import RunRequest, simulate_run
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.runtime.background import complete


def ride(hill, **request):
    given = {"gates": hill.gates, "snow": SNOWS[hill.snow], "goofy": hill.goofy, "speed": hill.speed} | request
    return complete(simulate_run(walker()[0], RunRequest(ground=hill.terrain(), **given)))


def shaped(heights, **request):
    grid = mountains.grid_of(lambda x, y: heights(y), np.arange(-20, 20.1, 4), np.arange(-45, 5, 0.25))
    return ride(mountains.Mountain("", grid), **{"rehearse": False} | request).take


@functools.cache
def jumped(seconds, spin=0):
    hill = mountains.kicker(seconds)
    return ride(hill, spins=((hill.lip, spin),) * bool(spin))


def longest(run):
    return max(run.take.report["flights"], key=lambda flight: flight["seconds"])


@pytest.mark.parametrize("seed", [1, 6])
def test_it_rides_rolling_ground_and_the_snow_gives_no_energy(seed):
    run = ride(mountains.natural(seed, count=3))
    assert run.take.report["stopped"] and all(gate["passed"] for gate in run.take.report["gates"])
    assert run.trace.work.sum() < -1000 and run.trace.work.max() < 1e-4 * -run.trace.work.min()


def test_it_lands_a_jump_and_falls_freely_in_it():
    run = jumped(1.0)
    flight, interval = longest(run), run.take.interval
    assert flight["seconds"] > 0.8 and flight["landing_angle"] < 20 and run.take.report["stopped"]
    first = round(flight["time"] / interval) + 2
    velocities = run.trace.centre_velocities[first : first + 45]
    assert np.polyfit(interval * np.arange(45), velocities, 1)[0] == pytest.approx((0, 0, -9.81), abs=0.1)


def test_after_half_a_turn_it_rides_on_tail_first():
    run = jumped(1.0, 180)
    assert longest(run)["spin"] == pytest.approx(180, abs=20) and run.take.report["stopped"]
    later = round((longest(run)["time"] + longest(run)["seconds"] + 0.7) / run.take.interval)
    assert run.take.report["gates"][0]["passed"] and run.trace.rotations[later, :, 0] @ run.trace.velocities[later] < -8


def test_a_spin_with_no_jump_is_named():
    take = shaped(lambda y: 0.3 * y, seconds=1, stop=False, spins=(((0, -2), 180),))
    assert any("spin of 180°" in warning and "no jump" in warning for warning in take.warnings)


def test_rehearsal_does_not_see_a_push_coming():
    hill, asked = mountains.natural(1, count=3), {"seconds": 4, "stop": False}
    calm, pushed = ride(hill, **asked), ride(hill, pushes=(PushForce(3, (1, 0, 0), 4),), **asked)
    before = round(3 / calm.take.interval)
    assert (calm.trace.poses[:before] == pushed.trace.poses[:before]).all() and pushed.take.fall_time is not None


@pytest.mark.parametrize(
    ("heights", "words", "falls"),
    [
        (lambda y: 0.3 * y + 2.5 * (y < -12), "a wall", True),
        (lambda y: 0.3 * y - 12 * (y < -12), "a cliff", True),
        (lambda y: 0.25 * np.logaddexp(0, y + 8) - 0.05 * y, "too flat", False),
        (lambda y: 0.3 * y, "ground's edge", False),
    ],
)
def test_ground_that_cannot_be_ridden_is_named_with_its_time_and_place(heights, words, falls):
    take = shaped(heights, gates=((2, -12), (-2, -24), (2, -36), (-2, -60)))
    ((time, said),) = [event for event in take.events if "Strength" not in event[1]]
    assert words in said and 1 < time <= len(take.root) * take.interval and "Y -" in said
    assert (take.fall_time is not None) == falls and take.report.get("hazard") == (words if falls else None)


def test_a_run_that_ends_uphill_is_too_flat_whether_it_stops_or_topples():
    take = shaped(lambda y: 0.3 * np.logaddexp(0, y + 8) - 0.05 * y, gates=((2, -12), (-2, -24), (2, -36)))
    assert any("too flat" in said for _, said in take.events)


@pytest.mark.parametrize("turn", [0, math.pi, -math.tau])
def test_precession_agrees_with_a_tumbling_top(turn):
    class Top:
        rolling, yawing = 10.0, 2.5

    wanted = 0.02 - 0.01j
    rate = precession(turn, Top) * wanted
    momentum = np.array([-rate.imag * Top.rolling, rate.real * Top.rolling, turn * Top.yawing])
    turning = solve_ivp(
        lambda _, axis: np.cross(momentum, axis) / Top.rolling, (0, 1), (0, 0, 1), rtol=1e-9, atol=1e-12
    )
    x, y, _ = turning.y[:, -1]
    assert cmath.isclose(complex(x, y), wanted, rel_tol=0.02)


def test_trims_find_the_take_off_of_a_landing_that_answers_crookedly():
    best = np.array([0.2, -0.3, 0.4])
    answer, tried = 0.8 * Rotation.from_rotvec((0, 0, 0.6)).as_matrix(), []
    for _ in range(6):
        trim = next_trim(tried)
        x, y, turn = answer @ (best - (trim.tumble.real, trim.tumble.imag, trim.turn))
        tried.append((trim, TakeOffTrim(complex(x, y), turn)))
    assert abs(trim.tumble - complex(*best[:2])) < 0.03 and abs(trim.turn - best[2]) < 0.08
