"""The tracker's mathematics, against finite differences and conservation laws."""

import numpy as np
import pytest
from outings import walker
from scipy.spatial.transform import Rotation

from surefoot.physics.behaviours.track.normal import Normal, Rows
from surefoot.physics.behaviours.track.reference import HORIZON
from surefoot.physics.body.segments import COUNT, PELVIS
from surefoot.physics.control.centroidal import angular_momentum, turning_task
from surefoot.physics.control.dynamics import CENTRE, DOFS, FREE, Dynamics
from surefoot.physics.control.kinematics import Knots, Pads
from surefoot.physics.maths.rotations import from_vectors, logarithms
from surefoot.physics.simulation.disturbances import aid_forces
from surefoot.physics.world.state import State

SMALL = 1e-6


def posed(start, changes):
    turns = np.zeros((2, len(changes), 3 * COUNT))
    turns[0][:, FREE], turns[1][:, FREE] = start[:, 3:], changes[:, 3:]
    first, second = from_vectors(turns.reshape(2, -1, COUNT, 3))
    return Knots(walker()[0], start[:, :3] + changes[:, :3], first @ second)


def moving(start, speeds):
    """The snapshot of a body in one pose, with these rates of its 37 numbers."""
    body, knots = walker()[0], posed(np.array([start] * 3), SMALL * np.outer((-1, 0, 1), speeds))
    centres = knots.joints[:, PELVIS] + knots.rotations[:, PELVIS] @ body.centres[PELVIS]
    spins = logarithms(knots.rotations[2] @ knots.rotations[0].swapaxes(1, 2)) / 2 / SMALL
    turns = Rotation.from_matrix(knots.rotations[1]).as_quat()
    return Dynamics(body).snapshot(State(centres[1], (centres[2] - centres[0]) / 2 / SMALL, turns, spins)), knots


@pytest.mark.parametrize("seed", range(3))
def test_jacobians_agree_with_finite_differences(seed):
    start, change = np.random.default_rng(seed).normal(size=(2, 2, DOFS)) / 2
    knots, plus, minus = (posed(start, sign * SMALL * change) for sign in (0, 1, -1))
    pads = Pads.of(walker()[0])

    def rate(measure):
        return (measure(plus) - measure(minus)) / 2 / SMALL

    def middles(each):
        return pads.lowest(each.joints, each.rotations) + pads.radii[:, None] * (0, 0, 1)

    assert np.allclose(np.einsum("npij,nj->npi", knots.jacobians(pads.segments, middles(knots)), change), rate(middles))
    _, before, after = knots.momenta(0.1)
    assert np.allclose(before[0] @ change[0] + after[0] @ change[1], rate(lambda each: each.momenta(0.1)[0][0]))


@pytest.mark.parametrize("seed", range(3))
def test_momentum_between_close_knots_is_the_bodys(seed):
    now, knots = moving(*np.random.default_rng(seed).normal(size=(2, DOFS)))
    own = np.append(now.velocities[CENTRE], angular_momentum(walker()[0], now) / walker()[0].mass)
    assert knots.momenta(SMALL)[0].mean(axis=0) == pytest.approx(own, abs=1e-6)


def test_a_body_in_free_fall_keeps_its_angular_momentum():
    random = np.random.default_rng(0)
    now, _ = moving(*random.normal(size=(2, DOFS)))
    torques = np.append(np.zeros(6), random.normal(size=DOFS - 6) * 20)
    task = turning_task(walker()[0], now, np.zeros(3), 1.0)
    assert task.jacobian @ np.linalg.solve(now.mass_matrix, torques - now.bias) == pytest.approx(task.acceleration)


def test_the_forces_of_planned_help_add_up_to_its_wrench():
    random = np.random.default_rng(0)
    (now, _), (force, couple) = moving(*random.normal(size=(2, DOFS))), random.normal(size=(2, 3))
    _, forces, points = map(np.array, zip(*aid_forces(walker()[0], now, force, couple), strict=True))
    assert forces.sum(axis=0) == pytest.approx(force)
    assert np.cross(points - now.positions[PELVIS], forces).sum(axis=0) == pytest.approx(couple)


def test_the_banded_solve_is_the_least_squares():
    random, normal = np.random.default_rng(0), Normal()
    rows = Rows(random.normal(size=(HORIZON, 6)), tuple(random.normal(size=(3, HORIZON, 6, DOFS))), -1)
    wanted = random.normal(size=(HORIZON, DOFS))
    normal.add_diagonal(wanted, np.full(DOFS, 4.0), (1,), 1)
    matrix = np.zeros((HORIZON, 6, HORIZON + 2, DOFS))
    for shift, jacobian in enumerate(rows.jacobians):
        matrix[np.arange(HORIZON), :, np.arange(HORIZON) + shift] = jacobian
    matrix = np.vstack([matrix[:, :, 2:].reshape(6 * HORIZON, -1), 2 * np.eye(HORIZON * DOFS)])
    plain, (left,), *_ = np.linalg.lstsq(matrix, -np.append(rows.residuals, 2 * wanted), rcond=None)
    step, cost = normal.with_rows(rows).solve()
    assert np.allclose(step[1:].ravel(), plain) and cost == pytest.approx(left)
