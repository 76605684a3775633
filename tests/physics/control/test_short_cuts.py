"""What makes control quick, against plain versions of the same mathematics."""

import cmath
from dataclasses import replace

import numpy as np
import pytest
from outings import rotations, walk, walker
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import lsq_linear
from scipy.spatial.transform import Rotation

from surefoot.physics.behaviours.walk.reference import ReferenceGenerator
from surefoot.physics.behaviours.walk.reference_cache import ReferenceCache, Situation
from surefoot.physics.behaviours.walk.steps import Stance, Step
from surefoot.physics.body.model import build_model
from surefoot.physics.body.segments import COUNT, GRAVITY, PARENTS
from surefoot.physics.control.dynamics import CENTRES, CORNERS, DOFS, FREE, JOINTS, OWNERS, Dynamics
from surefoot.physics.control.gains import Gains
from surefoot.physics.control.springs import Spring
from surefoot.physics.control.tasks import PointTask
from surefoot.physics.control.whole_body import WholeBody
from surefoot.physics.maths.curves import blur
from surefoot.physics.maths.tables import quadratic_table
from surefoot.physics.navigation.route import Route
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.scenarios.walk_report import _furthest
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.world.ground import Floor
from surefoot.physics.world.props import Prop
from surefoot.physics.world.state import State
from surefoot.runtime.background import complete


def lineage(segment):
    return [segment, *lineage(PARENTS[segment])] if segment >= 0 else []


def plain_equations(body, state, lead):
    """Newton and Euler, a segment at a time."""
    turned, angular_velocities = Rotation.from_quat(state.orientations).as_matrix(), state.angular_velocities
    mass, bias = np.zeros((DOFS, DOFS)), np.zeros(DOFS)
    # For each segment: its spin's drift, and the place, velocity and drift of the point that it turns about.
    spin_drifts, pivots = [np.zeros(3)], [np.array([state.position, state.velocity, np.zeros(3)])]

    def carried(segment, point):
        arm, spin = turned[segment] @ (point - (body.centres[0] if segment == 0 else 0)), angular_velocities[segment]
        drift = np.cross(spin_drifts[segment], arm) + np.cross(spin, np.cross(spin, arm))
        return pivots[segment] + [arm, np.cross(spin, arm), drift]

    for segment, parent in enumerate(PARENTS):
        if segment:
            spin_drifts.append(spin_drifts[parent] + np.cross(angular_velocities[parent], angular_velocities[segment]))
            pivots.append(carried(parent, body.offsets[segment]))
        centre, turns, moves = carried(segment, body.centres[segment]), np.zeros((3, DOFS)), np.eye(3, DOFS)
        for speed, (axis, owner) in enumerate(zip(FREE % 3, OWNERS, strict=True), 3):
            if owner in lineage(segment):
                turns[:, speed] = turned[owner][:, axis]
                moves[:, speed] = np.cross(turns[:, speed], (1, lead, 0) @ (centre - pivots[owner]))
        inertia = turned[segment] @ np.diag(body.inertias[segment]) @ turned[segment].T
        mass += body.masses[segment] * moves.T @ moves + turns.T @ inertia @ turns
        bias += body.masses[segment] * moves.T @ (centre[2] + (0, 0, GRAVITY))
        bias += turns.T @ (
            inertia @ spin_drifts[segment]
            + np.cross(angular_velocities[segment], inertia @ angular_velocities[segment])
        )
    return mass, bias


@pytest.mark.parametrize(("seed", "lead"), [(0, 0.0), (1, 0.0), (2, 0.01)])
def test_the_tabled_equations_of_motion_are_the_plain_ones(seed, lead):
    body, numbers = walker()[0], np.random.default_rng(seed).normal(size=(COUNT + 2, 3))
    state = State(numbers[0], numbers[1], Rotation.random(COUNT, random_state=seed).as_quat(), 3 * numbers[2:])
    now, (mass, bias) = Dynamics(body).snapshot(state, lead), plain_equations(body, state, lead)
    assert np.allclose(now.mass_matrix, mass) and np.allclose(now.bias, bias)
    centres = body.joints(now.positions[JOINTS][0], now.rotations) + (now.rotations @ body.centres[..., None])[..., 0]
    assert np.allclose(now.positions[CENTRES], centres)


def test_a_quadratic_table_gives_its_form():
    forms, x = np.random.default_rng(0).normal(size=(3, 5, 5)), np.arange(5.0) - 1.5
    i, j, table = quadratic_table(lambda v: forms @ v @ v, 5)
    assert np.allclose((x[i] * x[j]) @ table, forms @ x @ x)


def plain_torques(solver, body, gains, now, tasks, supports, turns):
    """One bounded least squares in accelerations and edge forces, with the pelvis's equations all but exact."""
    rows, wanted, edges = [], [], np.zeros((DOFS, 32))

    def task(weight, target, *, motion=0.0, force=0.0):
        rows.append(weight * np.concatenate([motion * np.ones(DOFS), force * np.ones(32)]))
        wanted.append(weight * target)

    aims = iter(turns[COUNT:])
    for each in tasks:
        if isinstance(each, PointTask):
            motion = np.tensordot(each.shares, now.motions[COUNT:][list(each.points)], 1)
            target, weights = each.acceleration, each.weights
        else:
            motion, target, weights = now.motions[each.segment], next(aims), np.multiply(each.weights, body.size)
        for axis in range(3):
            task(weights[axis], target[axis] - motion[axis, DOFS], motion=motion[axis, :DOFS])
    for speed, axis in enumerate(FREE):
        task(solver._posture[speed], turns.flat[axis], motion=np.eye(DOFS)[3 + speed])
    for side, foot in enumerate(supports):
        torsion, corners, grip = np.zeros(32), body.soles[side].corners, 0.9 * gains.grip
        for corner, x, y in np.ndindex(4, 2, 2):
            edge, direction = 16 * side + 4 * corner + 2 * x + y, np.array([grip * (-1) ** x, grip * (-1) ** y, 1])
            if not foot.active[corner]:
                task(1.0, 0.0, force=np.eye(32)[edge])
                continue
            own, across = now.jacobians[CORNERS][[4 * side + corner, 4 * side + (corner ^ 1)]]
            inside = (own + across + gains.sole_width * (own - across)) / 2
            edges[:, edge] = body.mass * foot.surface @ direction @ inside
            torsion[edge] = np.cross(corners[corner] - corners[list(foot.active)].mean(axis=0), direction)[2]
            task(gains.force_weight / foot.load**0.5, 0.0, force=np.eye(32)[edge])
        task(gains.torsion_weight / body.size, 0.0, force=torsion)
    for speed in range(6):
        task(1e4, -now.bias[speed], motion=now.mass_matrix[speed], force=-edges[speed])
    bounds = (np.repeat([-np.inf, 0], [DOFS, 32]), np.inf)
    found = lsq_linear(np.array(rows), wanted, bounds, method="bvls", tol=1e-15).x
    return (now.mass_matrix @ found[:DOFS] + now.bias - edges @ found[DOFS:])[6:]


def test_the_quick_solver_gives_the_torques_of_the_plain_least_squares(monkeypatch):
    body, gait = walker()
    with monkeypatch.context() as patch:
        asked = counted(patch, WholeBody, "torques")
        walk(seconds=1.2, mid_stride=True)
    monkeypatch.setattr(WholeBody, "_knee_floor", lambda *_: -np.inf)
    solver = WholeBody(build_model(body, gait.poses), Gains(), 0.9)
    weighed = counted(monkeypatch, WholeBody, "_weighted_rows")
    for _, now, posture, tasks, supports, *_ in asked[::9]:
        quick = solver.torques(now, posture, tasks, supports, strength=100).take(FREE[3:])
        plain = plain_torques(solver, body, Gains(), now, tasks, supports, turns=weighed[-1][-1])
        assert np.allclose(quick, plain, atol=0.05)


@pytest.mark.parametrize("stiffness", [110.0, 920.0])
def test_a_spring_held_twice_as_long_has_the_same_poles(stiffness):
    def over(spring, time):
        return np.array([[1, time], [0, 1]]) - np.outer((time**2 / 2, time), spring)

    tick, spring = 1 / 80, Spring.critical(stiffness)
    assert np.allclose(
        np.poly(over(spring.held_twice(tick), 2 * tick)), np.poly(over(spring, tick) @ over(spring, tick))
    )


def some_steps(origin, heading, cycles, longer=0.0):
    body, gait = walker()

    def holds(*ahead):
        places = origin + (np.array(ahead) + 1j * np.array(gait.tracks)) * cmath.rect(1, heading)
        return np.column_stack([places.real, places.imag, [0, 0], np.add(gait.toe_out, heading), [0, 0], [0, 0]])

    feet = [holds(0.3, -0.3), holds(0.3, 0.9 + longer), holds(1.5, 0.9), holds(1.5, 2.1)]
    steps = [Step(side, each, 0.12, 0.44, 1.0, 0.0) for side, each in zip((1, 0, 1), feet[1:], strict=True)]
    centre, phase = np.array([origin.real, origin.imag]), gait.timing.strikes[0] + cycles
    stance = Stance(feet[0], 0.0, heading, 0.0, 1.0, 0.0, phase, centre, (body.leg, 0.0))
    return Situation.of(stance, steps, body.size), ReferenceGenerator(body, gait, Floor(), Gains()).track(stance, steps)


def test_a_remembered_step_is_the_one_that_would_be_planned_elsewhere():
    cache = ReferenceCache().having(*some_steps(0j, 0.3, 0))
    situation, planned = some_steps(4 - 7j, 2.1, 5)
    assert np.allclose(cache.recall(situation).table, planned.table, atol=1e-4)
    assert cache.recall(some_steps(0j, 0.3, 0, longer=0.02)[0]) is None


def counted(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or method(*given))
    return calls


def test_a_steady_walk_takes_its_short_cuts_and_looks_the_same(monkeypatch):
    (body, gait), request = walker(), WalkRequest(seconds=9, mid_stride=True)
    careful = complete(simulate_walk(body, replace(gait, delicate=True), request))
    solves, plans = counted(monkeypatch, WholeBody, "torques"), counted(monkeypatch, ReferenceGenerator, "track")
    quick = complete(simulate_walk(body, gait, request))
    assert len(solves) < 0.75 * len(quick.root) and len(plans) < 0.75 * quick.report["steps"]
    assert np.degrees(np.linalg.norm((rotations(quick) - rotations(careful))[..., 2], axis=2)).mean() < 1
    assert np.allclose(np.diff(quick.phase), 1 / gait.period * quick.interval, rtol=0.5)


def test_every_tick_of_a_push_is_decided_afresh(monkeypatch):
    solves = counted(monkeypatch, WholeBody, "torques")
    take = walk(seconds=1.2, mid_stride=True, pushes=(PushForce(0.7, (1, 0, 0), 0.01, duration=0.15),))
    assert sum(bool(now.expected) for _, now, *_ in solves) >= round(0.15 / take.interval)


def test_lifting_the_soles_plates_off_a_bare_floor_changes_nothing_that_shows():
    far = Prop("far", np.eye(3), np.array([[0, 1, 2]]), 1.0, np.array([[0.0, 9, 0]]), np.array([[0.0, 0, 0, 1]]))
    bare, cluttered = (walk(seconds=2.5, mid_stride=True, colliders=each) for each in ((), (far,)))
    assert np.abs(bare.root - cluttered.root).max() < 0.005


def test_the_ground_bears_the_weight_however_a_tick_is_divided():
    take = walk(seconds=4, mid_stride=True)
    assert take.ground_force[:, 2].mean() == pytest.approx(walker()[0].mass * GRAVITY, rel=0.03)


def test_a_blur_is_scipys():
    values = np.random.default_rng(0).normal(size=(30, 2))
    assert np.allclose(blur(values, 1.5), gaussian_filter1d(values, 1.5, axis=0, mode="nearest"))


def test_the_detour_is_that_of_the_furthest_sample():
    turns, aside = np.linspace(0, 2, 400), 0.3 * np.sin(np.linspace(0, 5, 400)) * np.linspace(1, 0.5, 400)
    arc = 3 * np.exp(1j * np.linspace(0, 2.5, 2000))
    found = _furthest(Route(np.column_stack([arc.real, arc.imag]), 0.85), 0, 0.85, (3 + aside) * np.exp(1j * turns))
    assert found[0] == pytest.approx(aside.max(), abs=1e-4) and abs(found[1] - aside.argmax()) <= 1
