"""The Shot scenario and Bake Selected, from the panel's settings."""

import bpy
import numpy as np
import pytest

from surefoot import api
from surefoot.operators import keywords
from surefoot.scene import previews


def test_beats_are_added_with_handles_reordered_and_baked(rig):
    for kind in ("WALK", "TURN", "WAIT", "RUN"):
        bpy.ops.surefoot.add_beat(kind=kind)
    beats = rig.surefoot_shot.beats
    assert rig.surefoot.scenario == "SHOT" and beats[3].target.location.y < beats[0].target.location.y < -3
    bpy.ops.surefoot.remove_beat()
    bpy.ops.surefoot.move_beat(by=-2)
    assert [each.kind for each in beats] == ["WAIT", "WALK", "TURN"]
    beats[0].seconds, beats[1].target.location, beats[2].degrees = 0.5, (0, -1, 0), 20
    bpy.ops.surefoot.preview()
    assert np.allclose(previews.of(rig).preview.route[-1], (0, -1, 0), atol=0.05)
    assert bpy.ops.surefoot.bake() == {"FINISHED"} and "Played 3 beats" in rig.surefoot.summary


def test_beats_are_saved_with_a_version_and_a_newer_one_is_refused(rig, tmp_path):
    bpy.ops.surefoot.add_beat(kind="RUN")
    rig.surefoot_shot.beats[0].use_frame, rig.surefoot_shot.beats[0].frame = True, 99
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.data.objects["Mannequin"]
    assert rig.surefoot_shot.version == 1
    assert keywords.for_shot(rig)["beats"] == [api.Run(to=bpy.data.objects["Run To"], by=99)]
    rig.surefoot_shot.version = 99
    with pytest.raises(api.SettingError, match="newer Surefoot"):
        keywords.for_shot(rig)


def test_a_deleted_handle_names_its_beat(rig):
    bpy.ops.surefoot.add_beat(kind="WALK")
    bpy.ops.object.delete()
    bpy.context.view_layer.objects.active = rig
    with pytest.raises(RuntimeError, match=r"Beat 1 \(Walk\).*deleted"):
        bpy.ops.surefoot.shot()


def test_bake_selected_lets_a_shot_and_a_walk_collide(rig):
    bpy.ops.surefoot.add_beat(kind="WAIT")
    other = api.add_mannequin(location=(0.2, 0.7, 0))
    other.surefoot.use_seconds, other.surefoot.seconds, other.surefoot.mid_stride = True, 1.5, True
    for each in (rig, other):
        each.select_set(True)
    assert bpy.ops.surefoot.walk_selected(collide=True) == {"FINISHED"}
    assert "passes through" not in rig.surefoot.notes and "Played 1 beat" in rig.surefoot.summary
    bpy.ops.surefoot.walk_selected()
    assert "passes through" in rig.surefoot.notes
