"""The controller's mathematics, against finite differences, closed forms, scipy and Bullet itself."""

from dataclasses import replace

import numpy as np
import pytest
from outings import walker
from scipy.spatial.transform import Rotation

from surefoot.physics.behaviours.walk.pendulum import balanced_path, smooth_height
from surefoot.physics.body.joints import local_rotations, natural_strength, world_rotations
from surefoot.physics.body.leg_ik import LegIK
from surefoot.physics.body.model import axis_distances, build_model
from surefoot.physics.body.segments import COUNT, GRAVITY, HEAD, PARENTS, SHIN, THIGH
from surefoot.physics.control.contact_forces import solve_forces, solve_forces_plainly
from surefoot.physics.control.dynamics import CENTRE, CENTRES, DOFS, FREE, JOINTS, Dynamics
from surefoot.physics.maths import rotations
from surefoot.physics.world.bullet import World
from surefoot.physics.world.ground import Floor
from surefoot.physics.world.options import TICK, SimulationOptions
from surefoot.physics.world.state import State

SEEDS = range(4)


def model():
    body, gait = walker()
    return build_model(body, gait.poses)


def per_segment(speeds):
    rates = np.zeros(3 * COUNT)
    rates[FREE] = speeds[3:]
    return rates.reshape(COUNT, 3)


def state_of(position, local, speeds):
    turned = world_rotations(local)
    angular_velocities = np.einsum("sij,sj->si", turned, per_segment(speeds))
    for segment in range(1, COUNT):
        angular_velocities[segment] += angular_velocities[PARENTS[segment]]
    return State(position, speeds[:3], Rotation.from_matrix(turned).as_quat(), angular_velocities)


def speeds_of(state):
    turned = Rotation.from_quat(state.orientations)
    relative = state.angular_velocities - np.vstack([np.zeros(3), state.angular_velocities[list(PARENTS[1:])]])
    return np.concatenate([state.velocity, turned.inv().apply(relative).ravel()[FREE]])


def moving(seed):
    """A pose of the walk, turned at random, high in the air, with random speeds."""
    random = np.random.default_rng(seed)
    local = local_rotations(walker()[1].poses[random.integers(64)])
    local[0] = Rotation.random(random_state=seed).as_matrix()
    return np.array([0.3, -0.2, 5.0]), local, random.normal(size=DOFS)


@pytest.mark.parametrize("seed", SEEDS)
def test_rotation_helpers_agree_with_scipy(seed):
    turns, (a, b) = Rotation.random(6, random_state=seed), np.random.default_rng(seed).normal(size=(2, 6, 3))
    assert np.allclose(rotations.from_quaternions(turns.as_quat()), turns.as_matrix())
    assert np.allclose(rotations.from_vectors(turns.as_rotvec()), turns.as_matrix())
    assert np.allclose(rotations.cross(a, b), np.cross(a, b))
    assert np.allclose(rotations.apply(rotations.skew(a), b), np.cross(a, b))
    assert np.allclose(rotations.about(seed % 3, a[:, 0]), Rotation.from_euler("xyz"[seed % 3], a[:, :1]).as_matrix())


@pytest.mark.parametrize("seed", SEEDS)
def test_jacobians_and_drifts_match_finite_differences(seed):
    body, (position, local, speeds), step = model().body, moving(seed), 1e-4

    def at(time):
        turned = local @ Rotation.from_rotvec(per_segment(speeds) * time).as_matrix()
        return Dynamics(body).snapshot(state_of(position + speeds[:3] * time, turned, speeds))

    before, now, after = at(-step), at(0), at(step)
    velocities = (after.positions - before.positions) / (2 * step)
    assert np.allclose(now.jacobians @ speeds, velocities, atol=1e-5)
    assert np.allclose(now.velocities, velocities, atol=1e-5)
    assert np.allclose(now.drifts, (after.positions - 2 * now.positions + before.positions) / step**2, atol=1e-4)
    assert np.allclose(now.positions[JOINTS], body.joints(now.positions[JOINTS][0], now.rotations))
    assert np.allclose(now.positions[CENTRE], body.masses @ now.positions[CENTRES] / body.mass)

    segment, offset = 3 * seed + 1, np.array([0.1, -0.2, 0.3])
    early, point, late = (each.positions[segment] + each.rotations[segment] @ offset for each in (before, now, after))
    motion = now.motions_at(segment, point[None])[0]
    assert np.allclose(motion[:, :DOFS] @ speeds, (late - early) / (2 * step), atol=1e-5)
    assert np.allclose(now.velocity_at(segment, point), (late - early) / (2 * step), atol=1e-5)
    assert np.allclose(motion[:, DOFS], (late - 2 * point + early) / step**2, atol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_equations_of_motion_are_bullets(seed):
    fitted, (position, local, speeds) = replace(model(), colliding=frozenset()), moving(seed)
    local[list(SHIN)] = rotations.about(1, 0.8)
    wanted = np.random.default_rng(seed).normal(size=DOFS) * 10
    with World(Floor(), 0.9, SimulationOptions(TICK / 20)) as world:
        body = world.add(fitted, state_of(position, local, speeds))
        now = Dynamics(fitted.body).snapshot(body.state())
        # The pelvis's accelerations follow from the joints'.
        mass, bias = now.mass_matrix, now.bias
        wanted[:6] = np.linalg.solve(mass[:6, :6], -bias[:6] - mass[:6, 6:] @ wanted[6:])
        body.drive(per_segment(mass @ wanted + bias))
        world.step()
        assert np.allclose((speeds_of(body.state()) - speeds) / world.tick, wanted, atol=0.3)


@pytest.mark.parametrize("seed", range(20))
def test_the_quick_force_solver_agrees_with_the_plain_one(seed):
    random = np.random.default_rng(seed)
    root, edges = random.normal(size=(6, 6)), random.normal(size=(6, 32))
    problem = (root @ root.T + np.eye(6), edges, random.random(32) * (random.random(32) < 0.7), random.normal(size=6))
    forces, multipliers, _ = solve_forces(*problem, random.random(32) < 0.5)
    plain = solve_forces_plainly(*problem)
    assert forces.min() >= 0
    assert np.allclose(forces, plain[0], atol=1e-7) and np.allclose(multipliers, plain[1], atol=1e-7)


def test_a_pendulum_comes_to_rest_over_a_fixed_foot_exponentially():
    times, lag = np.arange(200) * 0.01, 0.1
    path = balanced_path(np.ones((200, 2)), np.full(200, lag), 0.01, np.zeros(2), np.ones(2))
    assert np.allclose(path[:, 0], 1 - np.exp(-times / lag**0.5), atol=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_hips_stay_under_their_ceiling_and_within_what_legs_can_do(seed):
    interval, random = 1 / 60, np.random.default_rng(seed)
    wanted = 0.9 + 0.08 * np.sin(np.arange(100) * interval * 14 + seed)
    ceiling = np.full(100, np.inf)
    ceiling[random.integers(30, 90, size=3)] = 0.85
    heights = smooth_height(wanted, ceiling, (GRAVITY / 2, np.full(100, 4.0)), interval, 0.033, (0.9, 0.0))
    lifts = np.diff(heights, 2) / interval**2
    assert heights[0] == pytest.approx(0.9, abs=1e-4) and (heights < ceiling + 0.005).all()
    # The bounds are stiff springs, and this asks for four times what they allow.
    beyond = np.maximum(lifts / 4, -lifts / (GRAVITY / 2))
    assert np.quantile(beyond, 0.95) < 1.2 and beyond.max() < 1.7


@pytest.mark.parametrize("seed", SEEDS)
def test_solved_legs_reach_their_ankles(seed):
    body, random = walker()[0], np.random.default_rng(seed)
    ankles = random.uniform(-0.25, 0.25, size=(9, 2, 3)) * (1, 0.4, 0.3) - (0, 0, 0.62)
    axes, none = np.tile([0.0, 1.0, 0.0], (9, 2, 1)), np.zeros((9, 2))
    thighs, knees, reached = LegIK(body).solve(0 * ankles, ankles, axes, none, none, none)
    shins = thighs @ Rotation.from_euler("y", knees.reshape(-1, 1)).as_matrix().reshape(9, 2, 3, 3)
    assert np.allclose(thighs @ body.offsets[SHIN[0]] + shins @ body.offsets[SHIN[0] + 1], ankles, atol=1e-6)
    assert np.allclose(reached, ankles) and (knees > 0).all()


def test_the_model_is_free_to_take_its_own_poses_and_its_legs_collide():
    fitted, poses = model(), walker()[1].poses
    pairs = np.array(sorted(fitted.colliding))
    assert (axis_distances(fitted.body, poses, pairs) > fitted.body.radii[pairs].sum(axis=1)).all()
    assert fitted.ranges.excess(local_rotations(poses)).max() < 1e-6
    assert {THIGH, SHIN, (THIGH[0], SHIN[1])} <= fitted.colliding


def test_only_a_top_heavy_body_is_made_stronger():
    body = walker()[0]
    masses = body.masses.copy()
    masses[HEAD] *= 8
    assert natural_strength(body) == 1 < natural_strength(replace(body, masses=masses))
