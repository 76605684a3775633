"""Proof that a walk is physics."""

import functools
from dataclasses import replace

import numpy as np
import pybullet
import pytest
from outings import rotations, walk, walker

from surefoot.errors import SimulationError
from surefoot.physics.body.joints import torque_limits
from surefoot.physics.body.segments import GRAVITY
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.world.articulation import Articulation
from surefoot.runtime.background import complete

MEDDLING = ("reset", "applyExternal", "createConstraint", "changeConstraint", "restoreState", "setGravity")


def attempt(**request):
    return complete(simulate_walk(*walker(), WalkRequest(**request)))


@pytest.fixture
def calls(monkeypatch):
    """The name and arguments of every call that could move a body, and of each step."""
    made = []

    def spy(name, real, *arguments, **keywords):
        made.append((name, arguments))
        return real(*arguments, **keywords)

    for name in (name for name in dir(pybullet) if name.startswith((*MEDDLING, "stepSimulation", "saveState"))):
        monkeypatch.setattr(pybullet, name, functools.partial(spy, name, getattr(pybullet, name)))
    return made


def after_first_step(calls):
    names = [name for name, _ in calls]
    later = calls[names.index("stepSimulation") :]
    # A checkpoint that is restored as soon as it is saved moves nothing.
    return [
        call
        for before, call in zip(later, later[1:], strict=False)
        if call[0].startswith(MEDDLING) and (before[0], call[0]) != ("saveState", "restoreState")
    ]


def test_nothing_is_reset_and_no_outside_force_acts(calls):
    take = walk(seconds=4)
    assert take.root[-1, 0] > 1.5
    assert any(name.startswith("reset") for name, _ in calls) and after_first_step(calls) == []


@pytest.mark.parametrize("duration", [0.2, 0.004])
def test_a_push_is_the_only_outside_force_and_has_its_stated_impulse(calls, duration):
    take = walk(seconds=1.5, pushes=(PushForce(1.003, (0, 1, 0), 0.3, duration),))
    names, arguments = zip(*after_first_step(calls), strict=True)
    assert set(names) == {"applyExternalForce"}
    assert np.allclose(sum(each[2] for each in arguments) * take.interval, (0, 0.3 * walker()[0].mass, 0))


def test_with_no_torque_the_body_collapses():
    take = attempt(seconds=2, strength=0.0)
    assert take.fall_time < 1.5 and take.root[-1, 2] < 0.3


def test_it_cannot_walk_on_ice():
    take = attempt(seconds=5, friction=0.01)
    assert take.fall_time is not None or take.root[-1, 0] < 1


def test_the_ground_carries_its_weight():
    take = walk(seconds=5, mid_stride=True)
    cycles = (take.phase > take.phase[0] + 1) & (take.phase < take.phase[0] + 4)
    assert take.ground_force[cycles, 2].mean() == pytest.approx(walker()[0].mass * GRAVITY, rel=0.02)


def test_torques_stay_within_their_limits_even_when_they_are_all_needed(monkeypatch):
    driven, drive = [], Articulation.drive
    monkeypatch.setattr(Articulation, "drive", lambda body, torques: (driven.append(torques), drive(body, torques)))
    attempt(seconds=2, mid_stride=True, strength=0.6, pushes=(PushForce(0.5, (1, 0, 0), 1.0),))
    shares = np.linalg.norm(driven, axis=2)[:, 1:] / torque_limits(walker()[0])[1:]
    assert shares.max() == pytest.approx(0.6)


def test_the_same_request_gives_the_same_take_even_beside_another():
    first, second = (simulate_walk(*walker(), WalkRequest(seconds=1.5)) for _ in range(2))
    next(first)
    assert np.array_equal(rotations(complete(second)), rotations(complete(first)))


def test_numbers_that_are_no_numbers_are_an_error(monkeypatch):
    state = Articulation.state
    monkeypatch.setattr(Articulation, "state", lambda body: replace(state(body), position=np.full(3, np.nan)))
    with pytest.raises(SimulationError, match="nothing was baked"):
        attempt(seconds=1)


def test_a_rehearsal_foresees_neither_its_own_push_nor_the_next(monkeypatch):
    def pushed(*pushes, rehearse=True):
        return attempt(seconds=3, mid_stride=True, pushes=pushes, rehearse=rehearse)

    def parting(one, other):
        return np.flatnonzero((one.orientations != other.orientations).any(axis=(1, 2)))[0] * one.interval

    monkeypatch.setattr("surefoot.physics.scenarios.rehearsal._BUDGET", 8.0)
    ways = ((0, 1, 0), (0, -1, 0), (1, 0, 0))
    pushes = (PushForce(0.3, way, impulse) for impulse in np.arange(1, 3, 0.1) for way in ways)
    felling = (push for push in pushes if pushed(push, rehearse=False).fall_time)
    first, one = next((push, take) for push in felling if (take := pushed(push)).report["pushes"][0]["rehearsed"])
    both = pushed(first, second := PushForce(0.9, (1, 0, 0), 0.1))
    assert one.fall_time is None and both.report["pushes"][0]["rehearsed"]
    assert parting(pushed(), one) == pytest.approx(first.time, abs=1.01 * one.interval)
    assert parting(one, both) == pytest.approx(second.time, abs=1.01 * one.interval)
