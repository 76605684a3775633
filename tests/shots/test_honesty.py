"""Proof that every scenario is physics, on the level and on terrain, and that none foresees a push or a collider."""

import functools
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
import pybullet
import pytest
import sets
from demo_track import talk
from puppet import empty_scene

from surefoot import api
from surefoot.physics.body.joints import torque_limits
from surefoot.physics.body.segments import GRAVITY
from surefoot.physics.scenarios.walk_report import centres_of_mass
from surefoot.physics.world.articulation import Articulation
from surefoot.physics.world.board import BoardWorld
from surefoot.physics.world.bullet import World
from surefoot.retarget.blender.actions import curves_of

MEDDLING = ("reset", "applyExternal", "createConstraint", "changeConstraint", "setGravity")
FPS, IMPULSE = 24, 0.15


def hill(gradient):
    def height(x, y):
        return gradient * y + 0.02 * np.sin(x) * np.sin(y)

    return sets.land(height, np.linspace(-8, 8, 33), np.linspace(-12, 4, 33))


def animation(rig, **more):
    talk(rig, 49)
    return api.track(rig, **more)


# For each: the bake, and a time at which to disturb it.
SCENARIOS = {
    "walk": (lambda rig, **more: api.walk(rig, seconds=2, **more), 1.3),
    "walk on terrain": (lambda rig, **more: api.walk(rig, seconds=2, ground=hill(-0.08), **more), 1.3),
    "jump": (lambda rig, **more: api.jump(rig, height=0.15, **more), 1.28),
    "jump on terrain": (lambda rig, **more: api.jump(rig, height=0.15, ground=hill(0.02), **more), 0.8),
    "jump without balance": (lambda rig, **more: api.jump(rig, balance=False, **more), 0.6),
    "jump in a walk": (
        lambda rig, **more: api.walk(rig, seconds=3, jumps=[api.Jump(time=0, height=0.15)], **more),
        1.5,
    ),
    "animation": (lambda rig, **more: animation(rig, **more), 1.3),
    "animation on terrain": (lambda rig, **more: animation(rig, ground=hill(0.02), **more), 1.3),
    "shot": (lambda rig, **more: api.shot(rig, beats=[api.Wait(0.3), api.Walk(seconds=2)], seconds=2, **more), 1.3),
    "snowboard": (lambda rig, **more: api.snowboard(rig, seconds=2, **more), 1.3),
    "snowboard on terrain": (lambda rig, **more: api.snowboard(rig, seconds=2, ground=hill(0.3), **more), 1.3),
}
everywhere = pytest.mark.parametrize("name", SCENARIOS)


@dataclass
class Watched:
    """A bake, and all that was done to its bodies once their world had begun to step."""

    result: api.Result = None
    keys: np.ndarray = None  # (frames, curves)
    meddling: list = field(default_factory=list)  # the name of each call on the character, and its arguments
    on_board: set = field(default_factory=set)
    torques: list = field(default_factory=list)


def watched(shot, **keywords):
    seen, stepping, step, drive = Watched(), {}, World.step, Articulation.drive

    def spy(name, real, *arguments, **named):
        for world in stepping.values():
            if not name.startswith(("reset", "applyExternal")) or arguments[0] == world.articulations[0].id:
                seen.meddling.append((name, arguments))
            elif isinstance(world, BoardWorld) and arguments[0] == world._board:
                seen.on_board.add(name)
        return real(*arguments, **named)

    leave, rig = World.__exit__, api.add_mannequin()
    with pytest.MonkeyPatch.context() as patch:
        for name in (name for name in dir(pybullet) if name.startswith(MEDDLING)):
            patch.setattr(pybullet, name, functools.partial(spy, name, getattr(pybullet, name)))
        api.clear_cache()  # or it would resume from the last bake
        patch.setattr(World, "step", lambda world: (stepping.update({0: world}), step(world)))
        patch.setattr(World, "__exit__", lambda world, *raised: (stepping.clear(), leave(world))[1])
        patch.setattr(Articulation, "drive", lambda body, torques: (seen.torques.append(torques), drive(body, torques)))
        seen.result = shot(rig, **keywords)
    curves, frames = curves_of(rig, seen.result.action), range(1, int(seen.result.action.frame_range[1]) + 1)
    seen.keys = np.array([[curve.evaluate(frame) for curve in curves] for frame in frames])
    return seen


@pytest.fixture(autouse=True)
def empty(monkeypatch):
    """Two trials are enough for a search to rewind."""
    monkeypatch.setattr("surefoot.physics.behaviours.jump.search._TRIALS", 2)
    monkeypatch.setattr("surefoot.physics.behaviours.jump.open_loop.TRIALS", 2)
    monkeypatch.setattr("surefoot.physics.behaviours.jump.open_loop._WAIT", 0.1)
    monkeypatch.setattr("surefoot.physics.scenarios.jump._SHAKEN", 0.1)
    monkeypatch.setattr("surefoot.physics.scenarios.jump._FALLING", 0.1)
    empty_scene(FPS)


@functools.cache
def calm(name):
    return watched(SCENARIOS[name][0])


def parting(one, other):
    """The time until which both have the same simulation, in every bit, and the same keys.

    The keys of a channel that never moves are one key, which is right to within rounding.
    """

    def first(ours, theirs, tolerance):
        count = min(len(ours), len(theirs))
        return np.flatnonzero(np.abs(ours[:count] - theirs[:count]).reshape(count, -1).max(axis=1) > tolerance)[0]

    ours, theirs = one.result.take, other.result.take
    return min(
        first(ours.orientations, theirs.orientations, 0) * ours.interval, first(one.keys, other.keys, 1e-5) / FPS
    )


@everywhere
def test_nothing_is_reset_no_outside_force_acts_and_torques_keep_their_limits(name):
    seen = calm(name)
    assert seen.meddling == [] and seen.on_board <= {"applyExternalForce"}  # that is the snow's friction
    shares = np.linalg.norm(seen.torques, axis=2)[:, 1:] / torque_limits(seen.result.body)[1:]
    assert 0.05 < shares.max() <= seen.result.report["strength"] + 1e-6


# The force that is recorded is one substep's in three, which is no fair sample under the stiff springs of timed poses.
@pytest.mark.parametrize("name", [name for name in SCENARIOS if name != "jump without balance"])
def test_the_take_is_one_motion_that_the_ground_and_gravity_account_for(name):
    take, body = calm(name).result.take, calm(name).result.body
    velocities = np.diff(centres_of_mass(body, take, slice(None)), axis=0) / take.interval
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() < 12 * GRAVITY * take.interval
    mass = body.mass + take.report.get("board_mass", 0)
    lift = (velocities[-1, 2] - velocities[0, 2]) / (len(velocities) * take.interval)
    assert take.ground_force[1:, 2].mean() == pytest.approx(mass * (GRAVITY + lift), rel=0.05)


@everywhere
def test_a_push_is_the_only_outside_force_and_no_key_foresees_it(name):
    shot, time = SCENARIOS[name]
    pushed = watched(shot, pushes=[api.Push(time, (1, 0, 0), IMPULSE)])
    names, arguments = zip(*pushed.meddling, strict=True)
    given = sum(each[2] for each in arguments) * pushed.result.take.interval
    assert set(names) == {"applyExternalForce"} and np.allclose(given, (IMPULSE * pushed.result.body.mass, 0, 0))
    assert time - pushed.result.take.interval <= parting(calm(name), pushed) < time + 0.15


@pytest.mark.parametrize("name", [name for name in SCENARIOS if "snowboard" not in name])
def test_no_key_foresees_a_collider(name):
    (shot, time), plain = SCENARIOS[name], calm(name)
    frame, (x, y, z) = round(time * FPS), plain.result.take.root[round(time / plain.result.take.interval)]
    places = {frame - 8: (x + 1.2, y, z), frame + 1: (x + 0.2, y, z), frame + 6: (x + 1.2, y, z)}
    hit = watched(shot, colliders=[sets.ball(0.15, places), sets.box((9, 0, 1), (1, 1, 1))])
    blow = hit.result.take.blows[0][0]
    assert hit.meddling == [] and blow > time - 0.25
    assert blow - 2 * hit.result.take.interval <= parting(plain, hit) < blow + 0.15


def test_getting_up_takes_no_outside_force():
    felled = watched(api.walk, seconds=12, get_up=True, pushes=[api.Push(1.5, (0, -1, 0), 2.8)])
    given = sum(arguments[2] for _, arguments in felled.meddling) * felled.result.take.interval
    assert {name for name, _ in felled.meddling} == {"applyExternalForce"} and felled.result.take.root[-1, 2] > 0.8
    assert np.allclose(given, (0, -2.8 * felled.result.body.mass, 0))


@pytest.mark.parametrize("name", ["walk on terrain", "jump", "snowboard"])
def test_with_no_torque_the_body_collapses(name):
    result = SCENARIOS[name][0](api.add_mannequin(), strength=0)
    assert result.fell and result.report["fall_time"] < 2 and "Strength" in result.report["cause"]


@pytest.mark.parametrize("name", ["walk on terrain", "jump", "snowboard"])
def test_numbers_that_are_no_numbers_are_an_error_and_bake_nothing(name, monkeypatch):
    rig, state = api.add_mannequin(), Articulation.state
    api.clear_cache()
    monkeypatch.setattr(Articulation, "state", lambda body: replace(state(body), position=np.full(3, np.nan)))
    with pytest.raises(api.SimulationError):
        SCENARIOS[name][0](rig)
    assert len(bpy.data.actions) == 1
