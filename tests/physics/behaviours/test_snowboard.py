import functools
import math
from dataclasses import replace

import numpy as np
import pybullet
import pytest
from outings import walker

from surefoot.errors import SettingError
from surefoot.physics.behaviours.snowboard.line import CRUISE, Hill, plan_line
from surefoot.physics.behaviours.snowboard.surface import SNOWS, Slope, Snow
from surefoot.physics.body.segments import CHEST, FOREARM, HEAD, SHIN, THIGH, UPPER_ARM
from surefoot.physics.maths.rotations import from_quaternions
from surefoot.physics.scenarios.snowboard import RunRequest, simulate_run
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.world.terrain import Terrain
from surefoot.runtime.background import complete

SOLVER_ERROR = 1e-3  # J in a step, with which Bullet holds a board at rest
GATES = ((2.5, -12.0), (-3.0, -24.0), (2.0, -36.0))


def ride(degrees=20, **request):
    return complete(simulate_run(walker()[0], RunRequest(**{"ground": Slope(math.radians(degrees))} | request)))


@functools.cache
def slalom(degrees, goofy=False):
    return ride(degrees, gates=GATES, goofy=goofy)


def hillside(height):
    x, y = np.meshgrid(np.arange(-12, 12.1), np.arange(-40, 5, 0.25), indexing="ij")
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (each.ravel() for each in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]))
    return Terrain(np.stack([x, y, height(y)], axis=-1), np.vstack([np.c_[a, b, c], np.c_[a, c, d]]))


@pytest.mark.parametrize(("degrees", "goofy"), [(12, False), (28, True)])
def test_it_passes_the_gates_on_alternate_edges(degrees, goofy):
    run = slalom(degrees, goofy)
    report = run.take.report
    assert run.take.fall_time is None
    assert max(gate["distance"] for gate in report["gates"]) < 1
    assert report["speed"] > 5 and report["binding_slip"] < 0.01
    assert [np.sign(run.trace.rolls[run.trace.nearest(gate)[0]]) for gate in GATES] == [-1, 1, -1]


@pytest.mark.parametrize(("degrees", "goofy"), [(12, False), (28, True)])
def test_it_stops(degrees, goofy):
    take = slalom(degrees, goofy).take
    assert take.report["stopped"] and not take.warnings


def test_it_carves_on_a_gentle_slope_and_twists_and_skids_on_a_steep_one():
    gentle, steep = slalom(12, False), slalom(28, True)
    assert gentle.take.report["slip_angle"] < 20 and steep.take.report["slip_angle"] > 30
    assert (gentle.trace.moves == "twist").mean() < 0.1 < 0.25 < (steep.trace.moves == "twist").mean()
    assert steep.take.report["speed"] < 1.15 * CRUISE


def test_the_knees_fold_between_turns_and_the_head_looks_for_the_gate():
    run = slalom(28, True)
    rotations = from_quaternions(run.take.orientations.reshape(-1, 4)).reshape(len(run.take.root), -1, 3, 3)
    knees = np.arccos((rotations[..., 2][:, THIGH] * rotations[..., 2][:, SHIN]).sum(axis=-1)).mean(axis=1)
    course = slice(run.trace.nearest(GATES[0])[0], run.trace.nearest(GATES[-1])[0])
    changing, edged = run.trace.moves[course] == "change", np.abs(run.trace.rolls[course]) > 0.5
    assert knees[course][changing].mean() > knees[course][edged].mean() + math.radians(10)
    towards = (run.gates[run.trace.gates, :2] - run.trace.centres[:, :2])[course] @ (1, 1j)
    head, chest = (np.abs(np.angle(rotations[course, at, :2, 0] @ (1, 1j) / towards)) for at in (HEAD, CHEST))
    assert np.median(head) < math.radians(35) and np.median(chest) > math.radians(60)


def test_the_arms_move_through_the_turns():
    run = slalom(28, True)
    rotations = from_quaternions(run.take.orientations.reshape(-1, 4)).reshape(len(run.take.root), -1, 3, 3)
    course = rotations[run.trace.nearest(GATES[0])[0] : run.trace.nearest(GATES[-1])[0], ..., 2]
    elbows = np.arccos((course[:, UPPER_ARM] * course[:, FOREARM]).sum(axis=-1))
    shoulders = np.arccos((course[:, UPPER_ARM] * course[:, [CHEST]]).sum(axis=-1))
    assert np.ptp(elbows, axis=0).min() > math.radians(15) and np.ptp(shoulders, axis=0).min() > math.radians(15)


def test_a_large_trunk_on_short_legs_rides_and_stops():
    body, upper = walker()[0], np.arange(14) < THIGH[0]
    grown = np.where(upper, 1.7, 1.0)
    cartoon = replace(
        body,
        offsets=body.offsets * grown[:, None],
        centres=body.centres * grown[:, None],
        masses=body.masses * grown**2,
        inertias=body.inertias * grown[:, None] ** 4,
        capsules=body.capsules * grown[:, None, None],
        stature=1.35 * body.stature,
    )
    report = complete(simulate_run(cartoon, RunRequest(gates=((3.0, -15.0),)))).take.report
    assert report["stopped"] and report["gates"][0]["passed"]


def test_the_snow_neither_lifts_nor_gives_energy():
    trace = slalom(28, True).trace
    assert np.abs(trace.forces @ trace.normals[0]).max() < 1e-3
    assert trace.work.max() < SOLVER_ERROR and trace.work.sum() < -1000


def test_a_flat_board_with_no_drag_falls_freely_down_the_slope():
    run = ride(snow=Snow(0, 0.1, 1, 2), balance="OFF", seconds=2)
    speeds = np.linalg.norm(run.trace.velocities, axis=1)
    assert speeds[0] == 0
    assert speeds[-1] / (len(speeds) - 1) / run.take.interval == pytest.approx(9.81 * math.sin(math.radians(20)), 0.02)


def test_nothing_but_the_ground_is_placed_after_the_start(monkeypatch):
    masses, place = [], pybullet.resetBasePositionAndOrientation

    def spy(body, position, turn, physicsClientId):
        masses.append(pybullet.getDynamicsInfo(body, -1, physicsClientId)[0])
        place(body, position, turn, physicsClientId)

    monkeypatch.setattr(pybullet, "resetBasePositionAndOrientation", spy)
    ride(seconds=0.3, stop=False)
    assert masses[0] > 0 and not any(masses[1:])


def test_a_trunk_far_forward_needs_the_balance_mechanism():
    leaning = {"bow": math.radians(60), "seconds": 4, "stop": False}
    assert ride(12, **leaning).take.fall_time is None
    assert ride(12, balance="OFF", **leaning).take.fall_time is not None


def test_a_push_moves_the_rider_and_a_hard_one_fells_it():
    pushed = [ride(12, seconds=3.5, stop=False, pushes=(PushForce(2, (1, 0, 0), size),)) for size in (0, 0.2, 4)]
    assert [run.take.fall_time is None for run in pushed] == [True, True, False]
    assert pushed[2].trace.work.max() < SOLVER_ERROR and not pushed[2].trace.balanced[-1]
    assert np.abs(pushed[1].trace.centres - pushed[0].trace.centres).max() > 0.03


def test_it_leaves_the_snow_at_a_drop_and_lands():
    run = ride(ground=hillside(lambda y: 0.25 * y - 0.4 * (y < -16)), seconds=5.8, stop=False)
    flying = run.trace.moves == "air"
    assert run.take.fall_time is None and flying.sum() * run.take.interval > 0.1 and not flying[-1]
    clear = flying & ~run.trace.loads.any(axis=1) & ~np.roll(run.trace.loads.any(axis=1), -1)
    assert clear.sum() > 3 and not run.trace.forces[clear].any()


def test_gates_out_of_reach_are_named_and_left_out():
    gates = [3 - 12j, 5j, 30 - 20j, -36j]
    line, faults = plan_line(Hill(Slope(0.3), 1, 0), 0j, -1j, gates, 80, CRUISE)
    assert not faults[0] and "uphill" in faults[1] and "too sharp" in faults[2]
    assert line.gates[1] is None and abs(line.points[line.gates[3]] - gates[3]) < 1


def test_a_turn_that_comes_too_soon_is_left_out_and_a_straight_course_gets_turns():
    hill = Hill(Slope(0.4), 1, 0)
    faults = plan_line(hill, 0j, -1j, [1.5 - 10j, -0.5 - 17j, 2 - 28j], 80, CRUISE)[1]
    assert [bool(fault) for fault in faults] == [False, True, False]
    line = plan_line(hill, 0j, -1j, [-18j, -30j, -42j], 80, CRUISE)[0]
    swings = [line.points[(a + b) // 2].real for a, b in zip(line.gates, line.gates[1:], strict=False)]
    assert np.abs(line.points[list(line.gates)].real).max() < 0.4 and swings[0] * swings[1] < -2


def test_grip_grows_with_the_edge_until_the_boots_touch():
    for snow in SNOWS.values():
        assert snow.grip(0) < snow.grip(0.3) < snow.grip(0.6) and snow.grip(1.5) == 0


def test_ground_that_is_flat_or_missing_is_refused():
    with pytest.raises(SettingError, match="too flat"):
        ride(2)
    with pytest.raises(SettingError, match="no ground"):
        ride(ground=hillside(lambda y: 0.3 * y), start=(100, 0, 0))
