"""Characters in one world, a character as a collider, and ground that moves."""

import bpy
import numpy as np
import pytest
import sets
from file_state import file_state
from puppet import empty_scene

from surefoot import api
from surefoot.physics.scenarios.walk_report import centres_of_mass


@pytest.fixture(autouse=True)
def empty():
    empty_scene(24)


def pair(aside=0.3, apart=2.5):
    first, second = api.add_mannequin(), api.add_mannequin(location=(aside, -apart, 0))
    second.rotation_euler.z = np.pi
    return first, second


def gap(results):
    return np.linalg.norm(results[0].take.root - results[1].take.root, axis=1).min()


def test_two_who_meet_both_feel_it_and_walk_on():
    results = api.walk_many(pair(), seconds=5, collide=True, cores=1)
    assert results[0].take.blows[0][0] == results[1].take.blows[0][0]
    assert not any(each.fell for each in results) and all(np.ptp(each.take.root[:, 1]) > 2 for each in results)


def test_between_two_who_collide_momentum_is_conserved():
    """What each gains from the other is what the ground does not account for."""
    gains = []
    for each in api.walk_many(pair(0.1), seconds=2.2, mid_stride=True, collide=True, cores=1):
        centres, interval = centres_of_mass(each.body, each.take, slice(None)), each.take.interval
        momenta = each.body.mass * np.diff(centres[:, 1]) / interval
        gains.append(momenta[-1] - momenta[0] - each.take.ground_force[1:-1, 1].sum() * interval)
    assert abs(gains[0]) > 30 and abs(sum(gains)) < 0.15 * abs(gains[0])


def test_without_collide_passing_through_is_warned_of_and_with_avoid_they_keep_clear():
    rigs = pair(0.05, 5)
    through = api.walk_many(rigs, seconds=4, mid_stride=True, cores=1)
    assert all(any("passes through" in line for line in each.warnings) for each in through)
    clear = api.walk_many(rigs, seconds=4, mid_stride=True, avoid=True, cores=1)
    assert gap(clear) > 0.55 and not any("passes through" in line for each in clear for line in each.warnings)


def test_those_who_never_meet_are_baked_as_they_are_alone():
    rigs = pair(6)
    together = api.walk_many(rigs, seconds=1, collide=True, cores=1)
    assert np.array_equal(together[1].take.root, api.walk(rigs[1], seconds=1).take.root)


def test_overlapping_at_the_start_is_warned_of_and_nothing_explodes():
    results = api.walk_many(pair(0.1, 0.05), seconds=2, collide=True, cores=1)
    assert any("starts inside" in line for line in results[0].warnings) and not any(each.fell for each in results)


def test_cancelling_leaves_every_character_as_it_was():
    first, second = pair()
    before = file_state()
    steps = api.shot_many_steps([(first, {"beats": [api.Walk(to=(0, -4))]}), second], collide=True, cores=1)
    next(share for share in steps if share > 0.02)
    steps.close()
    assert file_state() == before


def test_an_armature_collides_by_its_limbs():
    """It stands with its arms out, so one hull would fill the space under them."""
    hit = []
    for height in (1.75, 4.5):
        empty_scene(24)
        rig, other = api.add_mannequin(), api.add_mannequin(location=(0.31 * height, -1.5, 0))
        other.animation_data.action, other.scale, other.data.pose_position = None, (height / 1.75,) * 3, "REST"
        hit.append(bool(api.walk(rig, seconds=2.5, mid_stride=True, colliders=[other]).take.blows))
    assert hit == [True, False]


def moving(centre, size, index, expression):
    deck = sets.box(centre, size)
    deck.driver_add("location", index).driver.expression = expression
    return deck


def test_a_lift_carries_its_rider():
    lift = moving((0, 0, -0.1), (3, 3, 0.2), 2, "-0.1 + 0.5 * (1 - cos(min(frame - 1, 48) / 15.28))")
    result = api.walk(api.add_mannequin(), ground=lift, speed=0, seconds=3)
    assert not result.fell and result.take.root[-1] - result.take.root[0] == pytest.approx((0, 0, 1), abs=0.05)


def test_it_steps_onto_a_conveyor_is_carried_and_steps_off():
    belt = moving((0, -2.5, -0.1), (12, 2.5, 0.2), 0, "frame / 24 * 0.3")
    floors = [sets.box((0, y, -0.1), (12, 4, 0.2)) for y in (0.75, -5.75)]
    bpy.context.scene.frame_set(1)
    result = api.walk(api.add_mannequin(), ground=[belt, *floors], seconds=6, mid_stride=True)
    assert not result.fell and result.take.root[-1, 1] < -4.5 and result.take.root[:, 0].max() > 0.2
