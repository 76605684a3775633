"""The Animation scenario, the limbs and the start frame, from the panel's settings."""

import bpy
import pytest
from demo_track import talk

from surefoot import api
from surefoot.operators import keywords


def markers():
    return [(each.frame, each.name) for each in bpy.context.scene.timeline_markers]


def test_bake_follows_the_range_and_a_push_keeps_its_frame(rig):
    talk(rig, 60)
    settings, rig.surefoot.scenario = rig.surefoot_track, "ANIMATION"
    settings.use_frames, settings.frames = True, (20, 50)
    bpy.ops.surefoot.add_push(frame=26, impulse=0.1)
    assert bpy.ops.surefoot.bake() == {"FINISHED"} and "Followed the clip" in rig.surefoot.summary
    assert markers() == [(26, "Push")] and rig.animation_data.action.frame_range[:] == (1, 60)
    assert bpy.ops.surefoot.track(frames=(10, 40), hand_back="NONE", clip="Talking", auto_assist=True) == {"FINISHED"}
    assert markers() == [(26, "Push")] and rig.animation_data.action.frame_range[:] == (1, 40)


def test_contacts_are_listed_edited_and_passed_on(rig):
    talk(rig, 30)
    rows = rig.surefoot_track.contacts
    bpy.ops.surefoot.find_contacts()
    rows[0].frames = (1, 10)
    bpy.context.scene.frame_current = 20
    bpy.ops.surefoot.add_contact()
    assert keywords.for_track(rig, {})["contacts"] == {"foot_l": [(1, 10), (20, 20)], "foot_r": [(1, 30)]}
    bpy.ops.surefoot.remove_contact()
    assert len(rows) == 2
    bpy.ops.surefoot.remove_contact(all=True)
    assert not rows


def test_keyed_limbs_and_pushes_count_from_the_start_frame(rig):
    settings = rig.surefoot
    settings.use_start_frame, settings.start_frame, settings.limb_head = True, 49, 0.5
    for frame, settings.limb_arm_l in ((49, 1), (73, 0)):
        settings.keyframe_insert("limb_arm_l", frame=frame)
    bpy.ops.surefoot.add_push(frame=73)
    for read in (keywords.for_walk, keywords.for_run, keywords.for_jump):
        chosen = read(rig)
        assert chosen["start_frame"] == 49 and chosen["limbs"]["head"] == 0.5
        assert [chosen["limbs"]["arm_l"][frame] for frame in (0, 24)] == [(0, 1), (1, 0)]
    assert keywords.for_walk(rig)["pushes"][0].time == 1


def test_newer_settings_are_refused(rig):
    rig.surefoot_track.version = 99
    with pytest.raises(api.SettingError, match="newer Surefoot"):
        keywords.for_track(rig, {})
