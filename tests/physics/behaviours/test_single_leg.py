import numpy as np
import pybullet as bullet
import pytest
from outings import walker

from surefoot.errors import SettingError
from surefoot.physics.behaviours.jump.single_leg.leg import SingleLeg
from surefoot.physics.behaviours.jump.single_leg.motion import STEP, contact_impulses, simulate
from surefoot.physics.behaviours.jump.single_leg.reach import predict_reach
from surefoot.physics.body.segments import GRAVITY

LEG = SingleLeg()


def postures(count, clearance):
    random = np.random.default_rng(1)
    start = random.uniform(-3, 3, (3, count))
    start[0] += clearance - LEG.heights(start).min(axis=0)
    return start, random.normal(0, 1, (3, count))


@pytest.fixture(scope="module")
def drops():
    return simulate(LEG, *postures(60, 0.1), 3.0, lambda time, positions, rates: np.zeros((2, 60)))


def test_energy_is_conserved_in_flight():
    start, rates = postures(20, 20.0)
    motion = simulate(LEG, start, 3 * rates, 1.0)
    assert not motion.forces.any()
    # Against the energy that changes hands: the leg falls about 5 m.
    assert np.ptp(motion.energy, axis=0).max() < 1e-4 * LEG.mass * GRAVITY * 5


def test_no_impact_gains_energy(drops):
    gains, struck = np.diff(drops.energy, axis=0), drops.forces[:, :-1].sum(axis=0) > 10 * LEG.mass * GRAVITY
    assert struck.sum() > 60 and gains[struck].max() < 0
    assert (drops.energy - drops.energy[0]).max() < 0.01


def test_the_ground_only_pushes_and_only_where_it_is_touched(drops):
    assert drops.forces.min() >= 0 and drops.heights.min() > -1e-3
    following = np.minimum(drops.heights[:, 1:-1], drops.heights[:, 2:])
    assert following[drops.forces[:, :-2] > 0].max() < 5e-3


def test_every_mode_is_reached(drops):
    assert set(np.unique(drops.modes)) == set(range(8))


@pytest.mark.parametrize(("start", "mode"), [((0, 0, 0), 1), ((0, np.pi / 2, np.pi / 2), 7)])
def test_the_multipliers_sum_to_the_weight_at_rest(start, mode):
    motion = simulate(LEG, np.array(start, float)[:, None], np.zeros((3, 1)), 0.05)
    assert motion.forces.sum(axis=0) == pytest.approx(LEG.mass * GRAVITY, rel=1e-5)
    assert (motion.modes == mode).all()


def test_the_mode_is_the_one_of_the_eight_that_is_complementary():
    random = np.random.default_rng(2)
    roots = random.normal(size=(500, 3, 3))
    mobility, parting = (roots @ roots.swapaxes(1, 2) + 0.01 * np.eye(3)).T, random.normal(size=(3, 500))
    impulses = contact_impulses(mobility, parting, random.random((3, 500)) < 0.5)
    speeds = np.einsum("ijn,jn->in", mobility, impulses) + parting
    assert speeds.min() > -1e-6 and np.abs(speeds * impulses).max() < 1e-4


def push(time, positions, rates):
    hip = -300 * (positions[1] + positions[2]) - 20 * (rates[1] + rates[2])
    bend = positions[1] - positions[2]
    return np.array([hip, np.where(time < 0.2, 240.0, 100 * (bend - 0.8) + 6 * (rates[1] - rates[2]))])


def bullet_hop(start, seconds):
    """The hip's heights, for the same leg on a rail in Bullet."""
    client, radius, step = bullet.connect(bullet.DIRECT), 0.01, STEP / 2
    on = {"physicsClientId": client}
    bullet.setGravity(0, 0, -GRAVITY, **on)
    bullet.setTimeStep(step, **on)
    floor = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE, **on), -1, (0, 0, -radius), **on)
    bullet.changeDynamics(floor, -1, lateralFriction=0, **on)
    foot = bullet.createCollisionShape(bullet.GEOM_SPHERE, radius, collisionFramePosition=(0, 0, -LEG.shank), **on)
    leg = bullet.createMultiBody(
        linkMasses=[LEG.hip_mass, LEG.thigh_mass, LEG.shank_mass],
        linkCollisionShapeIndices=[-1, -1, foot],
        linkVisualShapeIndices=[-1] * 3,
        linkPositions=[(0, 0, 0), (0, 0, 0), (0, 0, -LEG.thigh)],
        linkOrientations=[(0, 0, 0, 1)] * 3,
        linkInertialFramePositions=[(0, 0, 0), (0, 0, -LEG.thigh_centre), (0, 0, -LEG.shank_centre)],
        linkInertialFrameOrientations=[(0, 0, 0, 1)] * 3,
        linkParentIndices=[0, 1, 2],
        linkJointTypes=[bullet.JOINT_PRISMATIC, bullet.JOINT_REVOLUTE, bullet.JOINT_REVOLUTE],
        linkJointAxis=[(0, 0, 1), (0, -1, 0), (0, -1, 0)],
        **on,
    )
    bullet.changeDynamics(leg, -1, linearDamping=0, angularDamping=0, **on)
    values = (LEG.heights(start)[2], start[1], start[2] - start[1])
    for link, inertia in enumerate((1, LEG.thigh_inertia, LEG.shank_inertia)):
        bullet.changeDynamics(leg, link, localInertiaDiagonal=[inertia] * 3, **on)
        bullet.resetJointState(leg, link, values[link], **on)
        bullet.setJointMotorControl2(leg, link, bullet.VELOCITY_CONTROL, force=0, **on)
    heights = []
    for time in np.arange(0, seconds, step):
        positions, rates = np.array([state[:2] for state in bullet.getJointStates(leg, range(3), **on)]).T
        heights.append(positions[0])
        positions[2], rates[2] = positions[1:].sum(), rates[1:].sum()
        bullet.setJointMotorControlArray(leg, [1, 2], bullet.TORQUE_CONTROL, forces=push(time, positions, rates), **on)
        bullet.stepSimulation(**on)
    bullet.disconnect(**on)
    return np.array(heights)


def test_a_hop_is_as_high_as_in_bullet():
    start = LEG.bent(np.radians([100]))
    motion = simulate(LEG, start, np.zeros_like(start), 0.7, push)
    straight = LEG.thigh + LEG.shank
    assert motion.heights[0].max() > 0.2
    assert motion.heights[2].max() - straight == pytest.approx(bullet_hop(start[:, 0], 0.7).max() - straight, rel=0.05)


def test_a_leg_of_a_body_is_half_of_it_and_reach_grows_with_strength():
    body = walker()[0]
    leg, reach = SingleLeg.of(body), predict_reach(body, 1.0)
    assert (leg.mass, leg.thigh + leg.shank) == pytest.approx((body.mass / 2, body.leg), rel=1e-3)
    assert 0.5 < reach.highest < 1 and reach.dip_for(0.15) < reach.dip_for(0.3) < reach.dip_for(0.5)
    assert predict_reach(body, reach.strength_for(1.2)).highest == pytest.approx(1.2, rel=0.03)
    assert reach.strength_for(50) == np.inf and predict_reach(body, 0.0).highest == 0


@pytest.mark.parametrize("value", [0, -1, float("nan"), "long"])
def test_a_leg_must_have_a_size(value):
    with pytest.raises(SettingError, match="thigh"):
        SingleLeg(thigh=value)
