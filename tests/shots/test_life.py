"""Falling and getting up, reactions, standing, looking and carrying, as read from the baked rig."""

import bpy
import falls
import life
import numpy as np
import pytest
import sets
from measures import angle
from puppet import empty_scene

from surefoot import api

FELLED = [api.Push(1.5, (0, -1, 0), 2.8)]


@pytest.fixture
def rig():
    empty_scene(24)
    return api.add_mannequin()


def test_a_fall_rests_on_the_floor_and_is_got_up_from():
    found = falls.fall("mannequin", 2, "level")
    assert found["up"] and found["sunk"] < 0.02 and found["apart"] > 0.02


def test_the_delay_keeps_it_down_and_it_is_marked_where_it_is_up(rig):
    result = api.walk(rig, seconds=14, pushes=FELLED, get_up=True, get_up_delay=1.0)
    assert not any("hard for this body" in text for text in result.details)
    start = round(next(span.start for span in result.take.spans if span.behaviour == "GetUp") / result.take.interval)
    assert np.ptp(result.take.root[start - round(1 / result.take.interval) : start], axis=0).max() < 0.01
    up = result.report["falls"][0]["up_frame"]
    assert f"up at frame {up}" in result.headline and bpy.context.scene.timeline_markers["Up"].frame == up


def test_with_no_strength_it_lies_still_and_says_why(rig):
    result = api.walk(rig, seconds=4, strength=0, get_up=True)
    assert any("stays down" in each and "Strength" in each for each in result.warnings)
    assert np.ptp(result.take.root[-60:], axis=0).max() < 0.01


def test_it_is_alive_as_it_stands_and_looks_where_it_is_told():
    subject = life.Subject("mannequin")
    standing = life.standing(subject)
    assert 0.015 < standing["head"] < 0.06 and standing["feet"] < 0.005 and life.looking(subject)["look"] < 10


def test_theatrics_scale_the_reaction_and_two_hands_keep_their_hold():
    subject, swings = life.Subject("mannequin"), []
    shove = [api.Push(1, (0, 1, 0), 0.8)]
    for theatrics in (0, 1):
        joints = subject.walk(speed=0, seconds=2.5, pushes=shove, theatrics=theatrics)[1].joints
        arm = joints["forearm_l"] - joints["upper_arm_l"]
        arm /= np.linalg.norm(arm, axis=1, keepdims=True)
        swings.append(angle(arm, arm[24]).max())
    assert swings[1] > max(2 * swings[0], 40)
    joints = subject.walk(seconds=2.5, pushes=shove, upper_body=life.carrying(subject.character))[1].joints
    assert np.ptp(np.linalg.norm(joints["hand_l"] - joints["hand_r"], axis=1)[20:]) < 0.04


def test_walking_into_a_wall_does_not_throw_it_back(rig):
    result = api.walk(rig, seconds=4, colliders=[sets.box((0, -1.2, 1.25), (6, 0.2, 2.5))])
    along = result.take.root[:, 1]
    assert not result.fell and (along - np.minimum.accumulate(along)).max() < 0.8
