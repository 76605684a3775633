import functools

import numpy as np
import pytest
from outings import rotations, soles, strip, walk_along, walker

from surefoot.errors import CycleError, SettingError
from surefoot.physics.behaviours.jump.clip import jump_poses
from surefoot.physics.behaviours.jump.graph import STANDING_JUMP, rotations_of, with_poses
from surefoot.physics.behaviours.jump.leaps import Leap
from surefoot.physics.behaviours.jump.vertical import THRUSTING, PushOff
from surefoot.physics.body.joints import local_rotations
from surefoot.physics.body.segments import GRAVITY, SHIN, UPPER_ARM
from surefoot.physics.motion.clips import Clip, Placement
from surefoot.physics.scenarios.jump import JumpRequest, jumping_model, simulate_jump
from surefoot.physics.scenarios.jump_in_walk import Stop
from surefoot.physics.scenarios.walk_report import centres_of_mass
from surefoot.physics.world.articulation import Articulation
from surefoot.physics.world.terrain import Terrain
from surefoot.runtime.background import complete


def jump(leap, **request):
    return complete(simulate_jump(walker()[0], JumpRequest(leap=leap, **request)))


@functools.cache
def plain():
    return jump(Leap(0.3))


def centres(take):
    return centres_of_mass(walker()[0], take, slice(None))


def travel(take):
    return np.diff(soles(take)[[0, -1]].mean(axis=(1, 2)), axis=0)[0]


def knees(take):
    local = local_rotations(rotations(take))[:, SHIN[0]]
    return np.degrees(np.arctan2(local[:, 0, 2], local[:, 0, 0]))


def test_a_push_ends_at_the_speed_asked_with_no_force_left():
    push = PushOff.reaching(2.0, 0.3, THRUSTING)
    ends = [push.path.deriv(order)(1) / push.seconds**order for order in range(3)]
    assert ends == pytest.approx([0.3, 2.0, -GRAVITY])


def test_a_jump_rises_as_asked_on_a_parabola_from_a_stand_to_a_stand():
    take, body = plain(), walker()[0]
    heights, airborne = centres(take)[:, 2], np.flatnonzero(soles(take)[..., 2].min(axis=(1, 2)) > 0.003)
    assert take.fall_time is None and not take.events and heights.max() - heights[0] == pytest.approx(0.3, abs=0.02)
    assert np.polyfit(airborne * take.interval, heights[airborne], 2)[0] == pytest.approx(-GRAVITY / 2, rel=0.01)
    assert 2 < take.ground_force[: airborne[0], 2].max() / (body.mass * GRAVITY) < 3
    assert knees(take)[airborne[-1] :].max() > knees(take)[airborne[-1]] + 30
    assert np.ptp(take.root[:10], axis=0).max() < 0.002 > np.ptp(take.root[-30:], axis=0).max()
    [report] = take.report["jumps"]
    assert report["slide"] < 0.02 and report["spin_drift"] < 0.005 and report["settling_time"] < 2


def test_it_swings_its_arms_leaves_from_its_toes_and_stays_in_range():
    take = plain()
    corners, turned = soles(take)[:, 0, :, 2], rotations(take)
    off, on = np.flatnonzero(corners.min(axis=1) > 0.003)[[0, -1]]
    assert corners[off, 0] > 0.05 and corners[on, 0] > corners[on, 2] + 0.03
    ahead = -turned[:, UPPER_ARM[0], 0, 2]
    assert ahead[:off].min() < -0.6 and ahead[off] > 0.8
    assert jumping_model(walker()[0], [STANDING_JUMP]).ranges.excess(local_rotations(turned)).max() < 0.02


def test_only_limited_torques_move_it_and_the_result_repeats(monkeypatch):
    expected, shares, drive = plain(), [], Articulation.drive

    def watched(body, torques):
        shares.append((np.linalg.norm(torques, axis=1)[1:] / body.model.torque_limits[1:]).max())
        drive(body, torques)

    monkeypatch.setattr(Articulation, "drive", watched)
    monkeypatch.delattr(Articulation, "push")
    assert np.array_equal(jump(Leap(0.3)).orientations, expected.orientations)
    assert 0.5 < max(shares) <= 1 + 1e-9


def test_a_long_jump_goes_the_way_it_faces():
    take = jump(Leap(0.3, 1.5), placement=Placement((1, 2, 0), 2.0))
    assert take.fall_time is None
    assert travel(take) == pytest.approx([1.5 * np.cos(2), 1.5 * np.sin(2), 0], abs=0.07)


def test_hops_with_turns_add_up():
    take = jump(Leap(0.25, 0.5, np.pi / 2, hops=2))
    assert take.fall_time is None and travel(take)[:2] == pytest.approx([0.41, 0.5], abs=0.08)
    assert rotations(take)[-1, 0, 0, 0] < -np.cos(np.radians(10))


def test_onto_a_ledge_with_more_height_than_was_asked():
    ledge = Terrain(*strip([(-2, 0), (0.5, 0), (0.5, 0.4), (3, 0.4)]))
    take = jump(Leap(0.2, target=np.array([0.8, 0, 0.4])), ground=ledge)
    assert take.fall_time is None and soles(take)[-1].mean(axis=(0, 1)) == pytest.approx([0.8, 0, 0.4], abs=0.06)
    assert "clear the ground" in take.events[0][1]


def test_a_landing_with_no_ground_is_refused():
    with pytest.raises(SettingError, match="nothing to stand on"):
        jump(Leap(0.3, 1.2), ground=Terrain(*strip([(-2, 0), (0.5, 0)])))


def test_a_jump_beyond_its_strength_is_its_best_and_names_the_strength():
    take = jump(Leap(0.8), strength=0.7)
    [report], [(_, warning)] = take.report["jumps"], take.events
    assert take.fall_time is None and report["height"] == pytest.approx(take.report["reachable_height"], rel=0.3)
    assert f"{report['height']:.2f} m" in warning and "A Strength of 1." in warning


def test_without_balance_it_leaves_the_ground_and_falls():
    take = jump(Leap(0.3), balance=False)
    [report] = take.report["jumps"]
    assert report["height"] > 0.12 and report["flight_time"] > 0.15 and take.fall_time > report["lift_off"]


def test_own_poses_are_followed():
    take = plain()
    found = jump_poses(walker()[0], Clip(take.interval, take.root, rotations(take)))
    assert set(found) == {"stand", "dip", "thrust", "flight", "land"}
    still = rotations_of(STANDING_JUMP)[0, 4:8]
    for pose in found.values():
        pose[4:8] = pose[2] @ still
    own = jump(Leap(0.3, graph=with_poses(STANDING_JUMP, found)))
    assert own.report["jumps"][0]["height"] == pytest.approx(0.3, abs=0.03) and own.fall_time is None
    assert local_rotations(rotations(own))[:, UPPER_ARM[0], 2, 2].min() > 0.9
    with pytest.raises(CycleError, match="No jump"):
        jump_poses(walker()[0], Clip(take.interval, take.root[:100], rotations(take)[:100]))
    with pytest.raises(SettingError, match="stand, dip, thrust"):
        with_poses(STANDING_JUMP, {"crouch": found["dip"]})


def test_a_walk_stops_jumps_and_walks_on():
    take = walk_along([(0, 0), (3, 0)], jumps=(Stop(Leap(0.25, 0.6), place=1 + 0.2j),))
    [report] = take.report["jumps"]
    assert take.root[round((report["lift_off"] - 1) / take.interval), 0] == pytest.approx(1, abs=0.12)
    assert report["distance"] == pytest.approx(0.6, abs=0.06) and take.root[-1, 0] == pytest.approx(3, abs=0.12)
    assert np.abs(np.diff(take.root, 2, axis=0)).max() / take.interval**2 < 150
