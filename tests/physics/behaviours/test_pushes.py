import functools
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from outings import rotations, soles, strip, walk, walker
from scipy.spatial.transform import Rotation

from surefoot.physics.behaviours.fall import Fall
from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.body.joints import local_rotations, world_rotations
from surefoot.physics.body.model import axis_distances, build_model
from surefoot.physics.body.segments import CHEST, COUNT, HEAD, SHIN, UPPER_ARM
from surefoot.physics.control.bracing import braced
from surefoot.physics.control.dynamics import CENTRE, DOFS, FREE, Dynamics
from surefoot.physics.control.gains import Gains
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.simulation.behaviour import Playhead
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.world.ground import Floor
from surefoot.physics.world.props import Prop
from surefoot.physics.world.state import State
from surefoot.physics.world.terrain import Terrain
from surefoot.runtime.background import complete

AHEAD, BACK, LEFT, RIGHT = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)
CUBE = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
FACES = np.array([(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1), (2, 3, 7), (2, 7, 6), (0, 2, 6),
                  (0, 6, 4), (1, 5, 7), (1, 7, 3)])  # fmt: skip


def attempt(seconds, *pushes, **request):
    return complete(simulate_walk(*walker(), WalkRequest(seconds=seconds, pushes=pushes, mid_stride=True, **request)))


@functools.cache
def fall(direction, impulse):
    return attempt(4.6, PushForce(0.6, direction, impulse))


def box(half, positions, interval=1.0, mass=None):
    orientations = np.tile([0.0, 0, 0, 1], (len(positions), 1))
    return Prop("Box", CUBE * half, FACES, interval, np.array(positions, dtype=float), orientations, mass)


@pytest.mark.parametrize("direction", [AHEAD, BACK, LEFT, RIGHT])
@pytest.mark.parametrize("phase", [0.1, 0.35])
def test_it_recovers_and_returns_to_its_line(direction, phase):
    take = walk(seconds=6.5, mid_stride=True, pushes=(PushForce(0.5, direction, 0.6, phase=phase),))
    (push,) = take.report["pushes"]
    assert not push["fell"] and push["steps_to_recover"] <= 6
    assert (0.12 < push["detour"] < 0.9) if direction[1] else push["detour"] < 0.3
    assert abs(take.root[-1, 1]) < 0.12 and take.root[-1, 0] - take.root[-80, 0] > 1.1
    middle = take.phase[round((push["time"] + 0.1) / take.interval)] - walker()[1].timing.strikes[0]
    assert middle % 1 == pytest.approx(phase, abs=0.05)


@pytest.mark.parametrize("direction", [AHEAD, BACK, LEFT])
def test_standing_it_keeps_its_feet_for_a_nudge_and_steps_for_a_shove(direction):
    gentle, hard = (walk(seconds=4, pace=Pace(speed=0.0), pushes=(PushForce(0.5, direction, i),)) for i in (0.1, 0.6))
    assert np.ptp(soles(gentle)[..., :2], axis=0).max() < 0.01 and gentle.report["steps"] == 0
    assert hard.report["steps"] >= 1


def test_the_upper_body_gives_way_and_comes_back():
    calm, pushed = (
        walk(seconds=6, mid_stride=True),
        walk(seconds=6, mid_stride=True, pushes=(PushForce(0.6, LEFT, 0.8),)),
    )
    lean, arm = (np.degrees(np.abs(rotations(pushed)[:, part, 1, 2])) for part in (CHEST, UPPER_ARM[1]))
    assert lean.max() > 8 and arm.max() > 30
    assert lean[-80:].max() < np.degrees(np.abs(rotations(calm)[:, CHEST, 1, 2])).max() + 1


def test_a_slow_reaction_makes_a_longer_detour():
    quick, slow = (attempt(3, PushForce(0.75, LEFT, 0.5), reaction=delay).report["pushes"][0] for delay in (0, 0.3))
    assert slow["detour"] > quick["detour"]


@pytest.mark.parametrize("direction, impulse", [(AHEAD, 6), (LEFT, 6), (BACK, 3)])
def test_a_fall_is_of_a_solid_body_that_comes_to_rest(direction, impulse):
    take, (body, gait) = fall(direction, impulse), walker()
    model, turned = build_model(body, gait.poses), rotations(take)
    assert 0.6 < take.fall_time < 2 and take.report["pushes"][0]["fell"]
    pairs = np.array(sorted(model.colliding))
    assert (model.body.radii[pairs].sum(axis=1) - axis_distances(model.body, turned, pairs)).max() < 0.02
    excess = np.degrees(model.ranges.excess(local_rotations(turned)))
    assert np.quantile(excess.max(axis=(1, 2)), 0.9) < 6 and excess.max() < 35
    assert np.ptp(body.joints(take.root, turned)[-30:], axis=0).max() < 0.005


def test_going_over_backwards_it_tucks_its_chin_and_reaches_out():
    """From one given state, as the steps that lead to a real fall are chaotic."""
    body, gait = walker()
    tipped = np.tile(Rotation.from_euler("y", -0.6).as_quat(), (COUNT, 1))
    now = Dynamics(body).snapshot(State(np.zeros(3), np.array([-1.5, 0, 0]), tipped, np.zeros((COUNT, 3))))
    fall = Fall(build_model(body, gait.poses))
    fall.start(now, 0.0, Playhead(np.zeros((2, 6)), 0.0))
    touching = SimpleNamespace(beyond_feet=False, others=())
    pose = fall.command(now, SimpleNamespace(contacts=touching, time=0, muscles=1, ground=Floor(-1.0)))[0]
    assert pose[HEAD, 0, 2] > 0.2
    assert ((pose[list(UPPER_ARM)] @ (0, 0, -1))[:, 0] < -0.3).all()


def test_bracing_loads_the_joints_as_the_push_does_virtual_work():
    body, random = walker()[0], np.random.default_rng(0)
    turned, (force, own), speeds = Rotation.random(COUNT, random_state=0), random.normal(size=(2, 3)), np.zeros(DOFS)
    now = Dynamics(body).snapshot(State(np.zeros(3), np.zeros(3), turned.as_quat(), np.zeros((COUNT, 3))))
    speeds[3:] = random.normal(size=DOFS - 3)

    def from_centre(time):
        turns = np.zeros((COUNT, 3))
        turns.put(FREE, time * speeds[3:])
        moved = world_rotations(local_rotations(now.rotations) @ Rotation.from_rotvec(turns).as_matrix())
        joints = body.joints(np.zeros(3), moved)
        centre = body.masses @ (joints + (moved @ body.centres[..., None])[..., 0]) / body.mass
        return joints[CHEST] + moved[CHEST] @ own - centre

    load = now.bias - braced(now, CHEST, force, now.positions[CENTRE] + from_centre(0)).bias
    assert load @ speeds == pytest.approx(force @ (from_centre(1e-6) - from_centre(-1e-6)) / 2e-6)
    assert np.allclose(load[:3], 0)


def test_a_braced_spine_bends_less_under_a_push_high_on_the_chest():
    def bend(**gains):
        take = attempt(0.7, PushForce(0.5, AHEAD, 0.6, point=(0, 0, 0.3)), gains=Gains(**gains))
        return local_rotations(rotations(take))[:, CHEST, 0, 2].max()

    assert bend() < 0.8 * bend(bracing=0)


@pytest.mark.parametrize("impulse", [1e3, 1e9])
def test_an_absurd_push_gives_numbers(impulse):
    take = attempt(1.2, PushForce(0.3, (0.6, 0, 0.8), impulse))
    assert np.isfinite(take.root).all() and np.isfinite(take.orientations).all() and take.fall_time is not None


def test_strength_can_be_keyed_down_to_a_ragdoll():
    assert 1.5 < attempt(3, strength=np.array([(1.5, 1.0), (1.6, 0.0)])).fall_time < 2.8


def test_assist_saves_a_lost_cause_and_says_what_it_spent():
    assert attempt(3, PushForce(0.6, AHEAD, 2.2)).fall_time is not None
    helped = attempt(3, PushForce(0.6, AHEAD, 2.2), assist=1.0)
    assert helped.fall_time is None and helped.report["assist_impulse"] > 50


@pytest.mark.parametrize("ground", [None, Terrain(*strip([(x, 0.0) for x in range(-3, 30)], half_width=8))])
def test_rehearsal_rescues_a_fall_and_changes_nothing_before_the_push(ground):
    pushes = (PushForce(0.6, LEFT, impulse, phase=0.1) for impulse in np.arange(0.8, 2, 0.1))
    push, fallen = next((push, take) for push in pushes if (take := attempt(4, push, ground=ground)).fall_time)
    saved = attempt(5, push, rehearse=True, ground=ground)
    assert saved.fall_time is None and saved.report["pushes"][0]["rehearsed"]
    before = int(saved.report["pushes"][0]["time"] / saved.interval)
    assert np.array_equal(saved.root[:before], fallen.root[:before])
    assert np.abs(np.diff(saved.root, 2, axis=0)).max() < 0.02


def test_rehearsal_changes_nothing_when_there_is_no_fall():
    plain, rehearsed = (attempt(2.5, PushForce(0.6, LEFT, 0.3), rehearse=rehearse) for rehearse in (False, True))
    assert np.array_equal(plain.root, rehearsed.root)


def test_a_low_beam_trips_it():
    take = attempt(3.5, colliders=(box((0.05, 2, 0.12), [(1.9, 0, 0.12)]),))
    assert take.fall_time is not None or take.report["stumbles"]


def test_a_keyed_object_sweeps_it_aside():
    take = attempt(2, pace=Pace(speed=0.0), colliders=(box(0.3, [(0, -1, 1.2), (0, 1.5, 1.2)]),))
    assert take.root[-1, 1] > 0.5 and take.props == {}


def test_a_thrown_crate_and_the_character_push_each_other():
    thrown = box(0.15, [(0, -1.0, 1.4), (0, -0.6, 1.4)], interval=0.1, mass=12.0)
    take = attempt(1.0, pace=Pace(speed=0.0), colliders=(thrown,))
    speeds = np.diff(take.props["Box"][:, 1]) / take.interval
    assert speeds[5] == pytest.approx(4, rel=0.02) and speeds[40] < 2 and take.root[:, 1].max() > 0.05


def test_an_overlap_at_the_start_is_said_and_does_not_explode():
    take = attempt(2, colliders=(box(0.2, [(0, 0, 1.0)]),))
    assert (
        take.fall_time is None and take.events[0][0] == 0 and "overlaps the character at the start" in take.events[0][1]
    )


@pytest.mark.parametrize("impulse", [0.7, 0.8, 0.9])
def test_a_cross_over_step_passes_the_standing_shin(impulse):
    body, gait = walker()
    take = attempt(2.0, PushForce(gait.period / 2, RIGHT, impulse))
    step = rotations(take)[round(gait.period / 2 / take.interval) :][: round(0.4 / take.interval)]
    left, right = soles(take)[:, :, :, 1].mean(axis=2).T
    assert take.fall_time is None and (right - left).max() > 0.1
    shins = axis_distances(body, step, np.array([SHIN]))
    assert shins.min() > build_model(body, gait.poses).body.radii[list(SHIN)].sum()
