"""Physics over a clip through `api.track`, in short takes of real physics."""

import re

import bpy
import numpy as np
import pybullet
import pytest
import sets
import tracking
from demo_track import talk
from file_state import file_state
from puppet import empty_scene, evaluated

from surefoot import api
from surefoot.physics.body.joints import running_limits
from surefoot.physics.world.articulation import Articulation

BACK = (0, 1, 0)


@pytest.fixture
def rig():
    empty_scene()
    talk(rig := api.add_mannequin(), 150)
    return rig


def shown(rig, count=150):
    """(frames, bones, 3) from frame 1."""
    return evaluated(rig, rig.pose.bones.keys(), count)[..., :3, 3]


def hips(result):
    return (result.joints["thigh.L"] + result.joints["thigh.R"]) / 2


def key_height(rig, heights):
    for frame, height in heights.items():
        rig.location.z = height
        rig.keyframe_insert("location", frame=frame)


def test_it_follows_by_torques_alone_and_the_ground_bears_it(rig, monkeypatch):
    driven, drive, source = [], Articulation.drive, shown(rig, 40)
    monkeypatch.setattr(Articulation, "drive", lambda body, torques: (driven.append(torques), drive(body, torques)))
    monkeypatch.setattr(pybullet, "applyExternalForce", lambda *_: pytest.fail("a hidden hand"))
    result = api.track(rig, frames=(1, 40), hand_back="NONE")
    assert not result.fell and result.report["clip_error"] < 2 and result.action.frame_range[:] == (1, 40)
    assert 1e-4 < np.abs(shown(rig, 40) - source).max() < 0.03
    assert result.take.ground_force[10:, 2].mean() == pytest.approx(result.body.mass * 9.81, rel=0.02)
    assert (np.linalg.norm(driven, axis=2) <= running_limits(result.body) + 1e-9).all()
    assert result.report["contacts"] == {"foot_l": [(1, 150)], "foot_r": [(1, 150)]}


def test_with_no_strength_it_falls_and_says_why(rig):
    result = api.track(rig, frames=(1, 30), strength=0, rehearse=False)
    assert result.fell and "Strength" in result.report["cause"] and hips(result)[-1, 2] < 0.3


def test_after_a_push_it_steps_back_to_its_mark_and_is_the_source_outside_the_range(rig):
    source = shown(rig)
    result = api.track(rig, frames=(11, 130), pushes=[api.Push(0.4, BACK, 0.8)], hand_back="RETURN")
    gaps = np.linalg.norm(shown(rig) - source, axis=2).max(axis=1)
    assert not result.fell and result.report["stumbles"] and gaps.max() > 0.25
    assert gaps[:10].max() < 1e-4 and gaps[129:].max() < 1e-4 and gaps[10] < 0.01
    assert result.report["hand_back"]["gap"] <= 0.03 and 118 <= result.report["hand_back"]["frame"] < 130
    assert [(each.frame, each.name) for each in bpy.context.scene.timeline_markers] == [(21, "Push")]


def test_it_may_carry_on_from_where_it_ended_up(rig):
    source, pelvis = shown(rig), rig.pose.bones.find("pelvis")
    result = api.track(rig, frames=(1, 90), pushes=[api.Push(0.2, BACK, 0.8)])
    moves = (shown(rig) - source)[89:, pelvis]
    assert moves[0, 1] > 0.2 and np.allclose(moves, result.report["hand_back"]["offset"], atol=1e-4)


def test_a_range_too_short_to_hand_back_names_a_frame_that_will_do(rig):
    asked = {"pushes": [api.Push(0.2, BACK, 0.7)], "hand_back": "RETURN"}
    short = api.track(rig, frames=(1, 25), **asked)
    (frame,) = re.findall(r"End Frames at (\d+)", " ".join(short.warnings))
    assert short.report["hand_back"] is None and api.track(rig, frames=(1, int(frame)), **asked).report["hand_back"]


def test_no_push_or_ball_is_foreseen(rig):
    asked = {"frames": (1, 40), "hand_back": "NONE"}
    ball = sets.ball(0.15, {1: (0, -5, 1.3), 25: (0, -0.6, 1.3)})
    calm, pushed = api.track(rig, **asked), api.track(rig, pushes=[api.Push(1, BACK, 0.5)], **asked)
    struck = api.track(rig, colliders=[api.Collider(ball, mass=8)], **asked)
    for other in (pushed, struck):
        assert (
            np.allclose(hips(calm)[:24], hips(other)[:24], atol=1e-4) and hips(other)[-1, 1] > hips(calm)[-1, 1] + 0.03
        )


def test_a_dead_arm_hangs_while_the_other_talks(rig):
    source, hands = shown(rig, 48), [rig.pose.bones.find(name) for name in ("hand.R", "hand.L")]
    result = api.track(rig, frames=(1, 48), hand_back="NONE", limbs={"arm_r": [(0.4, 1), (0.5, 0)]})
    drops = (source - shown(rig, 48))[:, hands, 2]
    assert not result.fell and abs(drops[8, 0]) < 0.02 and drops[30:, 0].mean() > 0.12 and abs(drops[:, 1]).max() < 0.04


def test_an_impossible_clip_is_named_and_auto_assist_gets_it_through(rig):
    key_height(rig, {1: 0, 20: 0, 32: 0.5, 50: 0.5, 62: 0})
    asked = {"frames": (1, 80), "hand_back": "NONE", "rehearse": False}
    unaided, helped = api.track(rig, **asked), api.track(rig, assist="AUTO", **asked)
    assert unaided.fell and any(
        re.match(r"Frames 2\d to \d\d hang in the air too long", each) for each in unaided.warnings
    )
    assert not helped.fell and helped.report["hips_error"] < 0.3 and helped.report["assist_impulse"] > 300
    assert {each.name for each in bpy.context.scene.timeline_markers} == {"Assist", "Assist Ends"}


def test_auto_assist_gives_nothing_where_nothing_is_needed(rig):
    assert api.track(rig, frames=(1, 20), assist="AUTO").report["assist_impulse"] == 0


def test_it_reads_the_nla_and_the_objects_keys_and_gives_all_back(rig):
    data, talking = rig.animation_data, rig.animation_data.action
    data.action = None
    data.nla_tracks.new().strips.new("Talking", 21, talking).scale = 0.5
    rig.location, rig.rotation_euler = (2, 3, 0), (0, 0, 1)
    rig.keyframe_insert("location", frame=21)
    source, before = shown(rig, 95), file_state()
    result = api.track(rig, frames=(40, 70))
    gaps = np.linalg.norm(shown(rig, 95) - source, axis=2).max(axis=1)
    assert not result.fell and gaps[20:39].max() < 1e-4 and gaps[69:].max() < 1e-4 and gaps.max() < 0.03
    again = api.track(rig, frames=(40, 70))
    assert np.allclose(hips(again), hips(result))
    for take in (again.action, result.action):
        api.delete_take(rig, take=take)
    bpy.context.scene.frame_set(1)
    assert file_state()["actions"] == before["actions"] and np.allclose(shown(rig, 95), source, atol=1e-5)


def test_closing_it_early_changes_nothing(rig):
    data = rig.animation_data
    data.nla_tracks.new().strips.new("Talking", 1, data.action)
    data.action = None
    before, steps = file_state(), api.track_steps(rig)
    for _ in range(5):
        next(steps)
    steps.close()
    assert file_state() == before


def test_a_walk_on_the_spot_travels_as_its_feet_imply(rig):
    bpy.context.scene.frame_end = 60
    result = api.track(rig, clip="Mannequin Walk")
    assert not result.fell and hips(result)[0, 1] - hips(result)[48, 1] == pytest.approx(2.6, rel=0.1)
    assert len(result.report["contacts"]["foot_l"]) >= 2 and any("on the spot" in each for each in result.warnings)


def test_another_armatures_clip_starts_where_and_when_it_is_asked_to(rig):
    child = api.add_mannequin(location=(3, 0, 0), proportions=api.Proportions(stature=1.2))
    result = api.track(child, source=rig, frames=(61, 90), start_frame=61, hand_back="NONE")
    assert not result.fell and result.action.frame_range[:] == (61, 90)
    assert hips(result)[-1] == pytest.approx((3, 0, 0.63), abs=0.05)


def test_a_corrected_contact_lifts_the_foot(rig):
    found = api.find_contacts(rig)
    result = api.track(rig, frames=(1, 60), contacts=found | {"foot_l": [(1, 24), (36, 150)]}, hand_back="NONE")
    heights = result.joints["foot.L"][:, 2]
    assert not result.fell and heights[29] > heights[0] + 0.012 and len(result.report["contacts"]["foot_l"]) == 2


def test_it_keeps_to_the_scenes_gravity(rig):
    result = api.track(rig, frames=(1, 30), gravity=4, hand_back="NONE")
    assert len(hips(result)) == 30 and result.take.ground_force[10:, 2].mean() / result.body.mass == pytest.approx(
        4, rel=0.03
    )


def teleport(rig):
    for frame, x in ((1, 0), (20, 0), (21, 3)):
        rig.location.x = x
        rig.keyframe_insert("location", frame=frame)


@pytest.mark.parametrize(
    ("spoil", "asked", "words"),
    [
        (None, {"frames": (100, 200)}, "from 1 to 150"),
        (None, {"frames": (7, 7)}, "a later one"),
        (None, {"start_frame": 9}, "Give Frames instead"),
        (None, {"limbs": {"tail": 0}}, "arm_l"),
        (None, {"assist": "SOME"}, "AUTO"),
        (None, {"contacts": {"left": []}}, "foot_l"),
        (None, {"frames": (1, 25), "pushes": [api.Push(2, BACK, 1)]}, "frames 1 to 25"),
        (teleport, {}, "between frames 20 and 21"),
        (lambda rig: rig.animation_data_clear(), {}, "No animation"),
        (
            lambda rig: setattr(rig.location, "z", 2) or sets.box((0, 0, -0.5), (4, 4, 1)),
            {"ground": "Box"},
            "frames 1 to 150",
        ),
    ],
)
def test_bad_input_names_the_frames_and_the_fix(rig, spoil, asked, words):
    spoil and spoil(rig)
    bpy.context.view_layer.update()
    before, asked = file_state(), asked | ({"ground": bpy.data.objects["Box"]} if "ground" in asked else {})
    with pytest.raises(api.SurefootError, match=words):
        api.track(rig, **asked)
    assert file_state() == before


def test_a_cut_outside_the_range_is_no_matter(rig):
    teleport(rig)
    assert not api.track(rig, frames=(1, 20)).fell


@pytest.mark.parametrize("shot", [api.walk, api.jump, api.snowboard])
def test_every_scenario_takes_a_start_frame_and_limbs(rig, shot):
    asked = {"seconds": 1.5} | ({"cycle": "Mannequin Walk"} if shot == api.walk else {})
    asked |= {"height": 0.1} if shot == api.jump else {}
    plain, later = shot(rig, **asked), shot(rig, start_frame=60, limbs={"head": [(0.4, 1), (0.5, 0)]}, **asked)
    assert later.action.frame_range[0] == 60 == api.simulated(rig, take=later.action).first_frame
    assert np.allclose(hips(plain)[:8], hips(later)[:8], atol=0.02)
    heads = [each.take.orientations[round(1.4 / each.take.interval), 3] for each in (plain, later)]
    assert not np.allclose(*heads, atol=1e-2)


@pytest.mark.skipif(not tracking.MOTIONS.exists(), reason="the third-party motions are not here")
@pytest.mark.parametrize("name", ["accad_walk_to_run", "mass_kick", "quaternius_mannequin:Sitting_Idle_Loop"])
def test_real_clips_complete(name):
    figures = tracking.tracked(name)
    assert figures["complete"] and figures["error"] < 6


def test_a_ball_keeps_its_own_motion_before_the_range(rig):
    ball = sets.ball(0.15, {1: (0, -9, 1.3), 41: (0, -0.6, 1.3)})
    api.track(rig, frames=(30, 50), colliders=[api.Collider(ball, mass=2)], hand_back="NONE")
    bpy.context.scene.frame_set(21)
    assert ball.location.y == pytest.approx(-4.8, abs=1e-3)


@pytest.mark.parametrize("change", ["centimetres", "parent", "stretched"])
def test_it_is_the_same_take_however_the_scene_is_set_up(rig, change):
    plain = api.track(rig, frames=(10, 40))
    api.delete_take(rig, take=plain.action)
    scene, frames = bpy.context.scene, (10, 40)
    if change == "centimetres":
        rig.scale = (100,) * 3
    elif change == "parent":
        rig.parent = sets.link("Holder", location=(5, 5, 0))
        rig.parent.rotation_euler.z = 2
    else:
        scene.render.frame_map_new, scene.render.fps, frames = 200, 48, (20, 80)
    bpy.context.view_layer.update()
    source = shown(rig, 100)
    result = api.track(rig, frames=frames)
    gaps = np.linalg.norm(shown(rig, 100) - source, axis=2).max(axis=1) * result.report["metres_per_unit"]
    assert result.report["clip_error"] == pytest.approx(plain.report["clip_error"], abs=0.2)
    assert gaps[2 : frames[0] - 1].max() < 1e-4 and gaps[frames[1] :].max() < 1e-4 and gaps.max() < 0.03
