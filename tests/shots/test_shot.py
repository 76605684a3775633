"""Lists of beats."""

import itertools

import bpy
import numpy as np
import pytest
import sets
from demo_track import talk
from file_state import file_state
from puppet import empty_scene

from surefoot import api
from surefoot.physics.body.segments import PELVIS
from surefoot.physics.world.bullet import World


@pytest.fixture
def rig():
    empty_scene(24)
    return api.add_mannequin()


def row(result, time):
    return min(round(time / result.take.interval), len(result.take.root) - 1)


def test_each_beat_is_carried_out_in_turn_with_no_cut(rig):
    cycle = rig.animation_data.action
    beats = [api.Walk(to=(0.5, -1.5), name="In"), api.Play(talk(rig, 25)), api.Turn(degrees=90), api.Wait(0.5)]
    result = api.shot(rig, beats=beats, cycle=cycle)
    walked, played, turned, waited = told = result.report["beats"]
    assert not result.fell and all(each["done"] for each in told) and result.headline.startswith("Played 4 beats")
    assert all(0 <= after["time"] - before["end"] < 1.5 for before, after in itertools.pairwise(told))
    assert np.linalg.norm(result.take.root[row(result, walked["end"]), :2] - (0.5, -1.5)) < 0.15
    assert played["end"] - played["time"] > 1 and waited["end"] - waited["time"] == pytest.approx(0.5, abs=0.3)
    before, after = (result.take.orientations[row(result, each), PELVIS] for each in (turned["time"], waited["end"]))
    assert np.degrees(2 * np.arccos(abs(before @ after))) == pytest.approx(90, abs=15)
    assert np.linalg.norm(np.diff(result.take.root, axis=0), axis=1).max() < 2 * result.take.interval
    markers = {each.name: each.frame for each in bpy.context.scene.timeline_markers}
    assert markers["Beat 1 (In)"] == 1 and markers["Beat 3 (Turn)"] == turned["frame"]


def test_the_pace_follows_from_the_frame_to_arrive_by(rig):
    result = api.shot(rig, beats=[api.Walk(to=(0, -2), by=90)])
    there = np.linalg.norm(result.take.root[:, :2] - (0, -2), axis=1) < 0.15
    assert 1 + there.argmax() * result.take.interval * 24 == pytest.approx(90, abs=3)


def test_editing_a_late_beat_simulates_only_from_there_and_gives_the_same_take(rig, monkeypatch):
    steps, step = [], World.step
    monkeypatch.setattr(World, "step", lambda world: (steps.append(1), step(world)))

    def bake(degrees):
        steps.clear()
        return api.shot(rig, beats=[api.Walk(to=(0, -3)), api.Wait(1), api.Turn(degrees=degrees)]).take, len(steps)

    bake(20)
    resumed, few = bake(-30)
    api.clear_cache()
    whole, many = bake(-30)
    assert few < 0.6 * many and np.array_equal(resumed.orientations, whole.orientations)


def test_a_fall_interrupts_a_beat_and_the_shot_goes_on(rig):
    result = api.shot(rig, beats=[api.Walk(to=(0, -4))], pushes=[api.Push(1.5, (0, -1, 0), 2.8)], get_up=True)
    assert result.fell and result.report["beats"][0]["done"]
    assert np.linalg.norm(result.take.root[-1, :2] - (0, -4)) < 0.2


def test_a_beat_that_cannot_be_finished_is_given_up_with_a_warning(rig):
    result = api.shot(rig, beats=[api.Wait(5), api.Wait(1)], strength=0)
    assert not result.report["beats"][0]["done"] and any("Beat 1 (Wait) is given up" in w for w in result.warnings)


def test_the_preview_plans_the_route_round_obstacles(rig):
    post = sets.box((0, -2, 0.5), (0.5, 0.5, 1))
    route = api.preview(rig, beats=[api.Walk(to=(0, -4)), api.Run(to=(5, -4))], obstacles=[post]).route
    assert np.linalg.norm(route[:, :2] - (0, -2), axis=1).min() > 0.4 and np.allclose(route[-1], (5, -4, 0), atol=0.05)


@pytest.mark.parametrize(
    ("beats", "said"),
    [
        ([], "no beats"),
        (["walk"], "Beat 1 must be"),
        ([api.Wait(1), api.Play(None)], r"Beat 2 \(Play\).*no clip"),
        ([api.Play("Nothing")], r"Beat 1 \(Play\).*Nothing"),
        ([api.Walk(name="Enter")], r"Beat 1 \(Enter\).*place"),
        ([api.Walk(to=(0, -2), by=80), api.Wait(until=60)], r"Beat 2 \(Wait\).*not after frame 80"),
    ],
)
def test_a_bad_beat_is_named_and_nothing_changes(rig, beats, said):
    before = file_state()
    with pytest.raises(api.SurefootError, match=said):
        api.shot(rig, beats=beats)
    assert file_state() == before
