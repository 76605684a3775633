import inspect
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from surefoot import api
from surefoot.operators.walk import PLAIN
from surefoot.scene import settings as stored


@pytest.fixture
def asked(monkeypatch):
    """The keywords that reach the API, which is not run."""
    seen = {}

    def steps(rig, **keywords):
        seen.clear()
        seen.update(keywords)
        yield 0.5
        return SimpleNamespace(
            action=bpy.data.actions[0], fell=False, warnings=["A guess."], report={}, headline="", details=[]
        )

    monkeypatch.setattr(api, "walk_steps", steps)
    return seen


def pelvis_at(rig, frame):
    bpy.context.scene.frame_set(frame)
    return np.array(rig.matrix_world @ rig.pose.bones["pelvis"].head)


def test_a_click_on_the_mesh_bakes_a_walk_onto_its_rig(rig):
    cycle = rig.animation_data.action
    bpy.context.view_layer.objects.active = rig.children[0]
    assert bpy.ops.surefoot.walk(seconds=5) == {"FINISHED"}
    assert rig.animation_data.action != cycle
    assert pelvis_at(rig, 121)[1] < pelvis_at(rig, 1)[1] - 1
    assert "stayed on its feet" in rig.surefoot.summary and not rig.surefoot.fell


def test_a_fall_is_baked_and_said(rig):
    assert bpy.ops.surefoot.walk(seconds=2, strength=0) == {"FINISHED"}
    assert rig.surefoot.fell and "fell" in rig.surefoot.summary
    assert pelvis_at(rig, 49)[2] < 0.5


def test_a_rig_with_no_animation_is_refused_then_takes_the_built_in_walk(rig):
    bpy.data.actions.remove(rig.animation_data.action)
    with pytest.raises(RuntimeError, match="built-in walk"):
        bpy.ops.surefoot.walk(seconds=1)
    assert not bpy.data.actions and not rig.surefoot.summary
    assert bpy.ops.surefoot.walk(seconds=1, built_in=True) == {"FINISHED"}
    assert rig.animation_data.action


@pytest.mark.parametrize(("given", "said"), [({"cycle": "Wlak"}, "no 'Wlak'"), ({"strength": 9}, "strength")])
def test_bad_values_are_reported_and_not_clamped(rig, given, said):
    with pytest.raises(RuntimeError, match=said):
        bpy.ops.surefoot.walk(**given)
    assert len(bpy.data.actions) == 1


def test_there_is_no_walk_without_an_armature(rig):
    bpy.ops.mesh.primitive_cube_add()
    assert not bpy.ops.surefoot.walk.poll()


def test_untouched_settings_are_the_apis_defaults(rig, asked):
    bpy.ops.surefoot.walk()
    defaults = {name: each.default for name, each in inspect.signature(api.walk).parameters.items()}
    defaults["get_up"] = True  # in the panel only, so that a script's falls end as they did
    assert set(PLAIN) <= set(defaults)
    assert asked == {name: [] if defaults[name] == () else pytest.approx(defaults[name]) for name in asked}
    assert rig.surefoot.notes == "A guess."


def test_given_properties_override_the_settings_for_one_call(rig, asked):
    settings = rig.surefoot
    settings.cycle, settings.friction, settings.stature = rig.animation_data.action, 0.5, 2
    settings.use_frames, settings.frames = True, (3, 20)
    bpy.ops.surefoot.walk(friction=0.25, strength=0, cycle="")
    assert (asked["friction"], asked["strength"], asked["frames"], asked["cycle"]) == (0.25, 0, (3, 20), None)
    bpy.ops.surefoot.walk()
    assert (asked["friction"], asked["cycle"]) == (0.5, settings.cycle)
    assert not {"strength", "stature"} & set(asked)
    bpy.ops.surefoot.walk(built_in=True)
    assert asked["source"] == api.BUILT_IN_WALK and "frames" not in asked


def test_settings_are_saved_with_their_version(rig, tmp_path):
    rig.surefoot.cycle, rig.surefoot.root_motion = rig.animation_data.action, "HIPS"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    settings = bpy.data.objects["Mannequin"].surefoot
    assert (settings.version, settings.cycle.name, settings.root_motion) == (stored.VERSION, "Mannequin Walk", "HIPS")
    settings.version += 1
    with pytest.raises(RuntimeError, match="newer Surefoot"):
        bpy.ops.surefoot.walk()


def test_every_property_has_a_tooltip(rig):
    for owner in (rig.surefoot.bl_rna, bpy.ops.surefoot.walk.get_rna_type()):
        assert [each.identifier for each in owner.properties if each.is_runtime and not each.description] == []


def test_the_run_cycle_and_the_way_to_face_reach_the_api(rig, asked):
    settings, guard = rig.surefoot, bpy.data.objects.new("Guard", None)
    settings.run_cycle, settings.use_facing, settings.facing = bpy.data.actions[0], True, 90
    bpy.ops.surefoot.walk()
    assert asked["run_cycle"] == bpy.data.actions[0] and asked["facing"] == pytest.approx(90)
    bpy.context.scene.collection.objects.link(guard)
    bpy.ops.surefoot.walk(watch="Guard", built_in_run=True)
    assert asked["facing"] == guard and asked["source"] == api.BUILT_IN_RUN


def test_a_fast_speed_in_the_panel_bakes_a_run(rig):
    rig.surefoot.use_speed, rig.surefoot.speed, bpy.context.scene.frame_end = True, 3.5, 150
    assert bpy.ops.surefoot.bake() == {"FINISHED"} and "Ran " in rig.surefoot.summary
