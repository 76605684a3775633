"""The first view, its preview, and the overlays."""

import re
from types import SimpleNamespace
from unittest.mock import MagicMock

import bpy
import numpy as np
import pytest

import surefoot
from surefoot import api
from surefoot.operators.bake import SUREFOOT_OT_bake
from surefoot.operators.walk import PLAIN
from surefoot.panels.cycles import SUREFOOT_MT_cycles
from surefoot.scene import previews
from surefoot.scene.settings import OPTIONAL, SCENARIOS
from surefoot.viewport import figures, shapes


def drawn(folded=False):
    """The calls that the tab makes to its layout."""
    layout, real = MagicMock(), bpy.context
    for name in ("row", "column", "box", "split", "grid_flow"):
        getattr(layout, name).return_value = layout
    layout.panel.return_value = layout, layout
    context = SimpleNamespace(
        view_layer=real.view_layer, scene=real.scene, preferences=real.preferences, screen=None,
        region=SimpleNamespace(width=2000),
    )  # fmt: skip
    for module in surefoot._modules():
        for panel in (each for each in module.CLASSES if issubclass(each, bpy.types.Panel)):
            if not hasattr(panel, "bl_parent_id") or (folded and panel.poll(context)):
                panel.draw(SimpleNamespace(layout=layout), context)
    return layout.mock_calls


def words(calls):
    return "\n".join(str(options.get("text", "")) for _, _, options in calls)


def named(calls, method):
    return {args[method == "prop"] for name, args, _ in calls if name.endswith(method)}


def test_the_first_view_is_short_and_the_rest_is_folded_away(rig):
    assert named(drawn(), "prop") == {"use_speed", "scenario", "show_preview"}
    assert named(drawn(), "operator") == {f"surefoot.{name}" for name in ("add_path", "add_target", "preview", "bake")}
    bpy.data.armatures.new("Another")
    for name in OPTIONAL:
        setattr(rig.surefoot, "use_" + name, True)
    assert named(drawn(folded=True), "prop") >= {"source", *PLAIN}


@pytest.mark.parametrize("scenario", [name for name, *_ in SCENARIOS])
def test_every_button_exists_and_every_icon(rig, scenario):
    rig.surefoot.scenario = scenario
    calls = drawn(folded=True)
    for name in named(calls, "operator"):
        group, own = name.split(".")
        assert getattr(getattr(bpy.ops, group), own).get_rna_type().description
    icons = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()
    assert {options["icon"] for _, _, options in calls if "icon" in options} <= set(icons)


def test_a_disabled_bake_says_why(rig):
    rig.surefoot.scenario = "PUSH"
    assert not bpy.ops.surefoot.bake.poll() and "Add a push first" in words(drawn())
    bpy.context.view_layer.objects.active = None
    assert "Select" in SUREFOOT_OT_bake.why_not(bpy.context)


def test_a_push_is_told_in_words_and_marked_and_a_walk_leaves_it_out(rig):
    scene = bpy.context.scene
    scene.frame_end = 120
    scene.timeline_markers.new("Mine", frame=3)
    bpy.ops.surefoot.add_push(frame=40, impulse=0.9)
    assert rig.surefoot.scenario == "PUSH"
    bpy.ops.surefoot.bake()
    assert re.search(r"^Recovered in \d steps?$", words(drawn()), re.MULTILINE)
    bpy.context.active_object.surefoot_push.impulse = 6
    bpy.ops.surefoot.bake()
    marked = {marker.name: marker.frame for marker in scene.timeline_markers}
    assert (
        len(scene.timeline_markers) == 3
        and marked["Push"] == 40
        and f"Fell at frame {marked['Fall']}" in words(drawn())
    )
    rig.surefoot.scenario, scene.frame_end = "WALK", 45
    bpy.ops.surefoot.bake()
    assert not rig.surefoot.fell and scene.timeline_markers.keys() == ["Mine"]


def shown_panels():
    panels = (each for module in surefoot._modules() for each in module.CLASSES if hasattr(each, "bl_parent_id"))
    return [each.bl_label for each in panels if each.poll(bpy.context)]


@pytest.mark.parametrize("scenario", [name for name, *_ in SCENARIOS])
def test_a_scenario_shows_five_sub_panels_and_its_pushes_only_if_they_act(rig, scenario):
    bpy.ops.surefoot.add_push()
    arrow, rig.surefoot.scenario = bpy.context.active_object, scenario
    assert len(shown_panels()) == 5 and not {"Push Study", "Tuning", "Takes"} & set(shown_panels())
    assert arrow.visible_get() == ("surefoot.remove_push" in named(drawn(), "operator")) == (scenario != "WALK")
    arrow.surefoot_push.enabled = False
    assert not arrow.visible_get()


def test_the_cycles_menu_has_walks_then_runs_then_the_rest(rig):
    for name in ("Attack", "Sprint", "Walk_Back", "Zombie_Walk"):
        rig.animation_data.action.copy().name = name
    bpy.data.actions.new("A Walk of Nothing")
    api.walk(rig, seconds=0.1)
    SUREFOOT_MT_cycles.draw(SimpleNamespace(layout=(layout := MagicMock())), bpy.context)
    offered = words(layout.mock_calls).split("\n")
    assert list(filter(None, offered)) == [
        "Automatic",
        "Zombie_Walk",
        "Mannequin Walk",
        "Walk_Back",
        "Sprint",
        "Attack",
    ]


def test_a_result_is_out_of_date_after_an_edit_but_not_after_scrubbing_or_reopening(rig, tmp_path):
    def stale():
        return "Out of date" in words(drawn())

    bpy.context.scene.frame_end, rig.surefoot.use_speed = 12, True
    for frame, rig.surefoot.speed in ((1, 1.0), (9, 1.2)):
        rig.keyframe_insert("surefoot.speed", frame=frame)
    bpy.ops.surefoot.add_path()
    bpy.ops.surefoot.add_push(frame=5, impulse=0.1)
    rig.surefoot.use_seconds, rig.surefoot.seconds = True, 0.5
    for name in ("Mannequin Surefoot Walk", "Mannequin Surefoot Walk 2"):
        bpy.ops.surefoot.bake()
        assert rig.animation_data.action.name == name
    bpy.context.scene.frame_set(4)
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "shot.blend")))
    bpy.ops.wm.open_mainfile(filepath=path)
    settings, arrow = bpy.data.objects["Mannequin"].surefoot, bpy.data.objects["Push"]
    settings.show_forces = False
    assert not stale()
    edits = [
        (settings, "scenario", "JUMP"), (settings, "crouch", 20), (arrow.surefoot_push, "impulse", 1),
        (arrow.rotation_euler, "z", 2), (settings.path.data.splines[0].bezier_points[3].co, "x", 5),
    ]  # fmt: skip
    for owner, name, value in edits:
        old = getattr(owner, name)
        setattr(owner, name, value)
        assert stale()
        setattr(owner, name, old)
        assert not stale() or name == "x"


def test_a_fall_offers_remedies_that_bake_again(rig):
    bpy.context.scene.frame_end, rig.surefoot.get_up = 70, False
    bpy.ops.surefoot.add_push(frame=20, impulse=2.5)
    bpy.ops.surefoot.bake()
    assert {"Rehearse", "Get Up", "Weaker Push", "Help It"} <= set(words(drawn()).split("\n"))
    bpy.ops.surefoot.remedy(kind="WEAKER_PUSH")
    assert bpy.data.objects["Push"].surefoot_push.impulse == pytest.approx(1.75) and len(api.takes(rig)) == 2
    bpy.ops.surefoot.remedy(kind="HELP")
    assert rig.surefoot.assist == 0.5 and not rig.surefoot.fell
    assert "surefoot.remedy" not in named(drawn(), "operator") and "Out of date" not in words(drawn())


def test_a_file_with_pushes_and_no_scenario_opens_on_push(rig):
    bpy.ops.surefoot.add_push()
    rig.surefoot.property_unset("chosen_scenario")
    assert rig.surefoot.scenario == "PUSH"


def test_a_rig_with_no_animation_walks_on_the_first_click(rig):
    bpy.data.actions.remove(rig.animation_data.action)
    bpy.context.scene.frame_end = 10
    for _ in range(2):
        assert "Built-in Walk" in words(drawn())
        assert bpy.ops.surefoot.bake() == {"FINISHED"}


def test_the_preview_plans_the_steps_that_the_bake_takes(rig):
    bpy.ops.surefoot.add_path()
    path, cycle = rig.surefoot.path, rig.animation_data.action
    seen = api.preview(rig, path=path)
    assert list(bpy.data.actions) == [cycle] and seen.bones["foot_l"] == "foot.L"
    assert np.ptp(seen.cycle_frames) == pytest.approx(np.ptp(cycle.frame_range), abs=0.5)
    result = api.walk(rig, path=path)
    assert abs(len(seen.footsteps) - 2 - result.report["steps"]) <= 1
    assert seen.speed == pytest.approx(result.report["speed"], rel=0.1)
    for side, foot in enumerate(("foot.L", "foot.R")):
        ankles = result.joints[foot]
        planted = ankles[1:][np.linalg.norm(np.diff(ankles, axis=0), axis=1) < 0.003, :2]
        planned = seen.footsteps[seen.sides == side].mean(axis=1)[:, :2]
        assert np.linalg.norm(planned[:, None] - planted, axis=2).min(axis=1).max() < 0.25


def test_the_previews_body_sits_on_a_scaled_and_turned_rig(rig):
    rig.scale, rig.location, rig.rotation_euler.z = (100, 100, 100), (40, 0, 0), 1
    bpy.ops.surefoot.preview()
    assert re.search(r"\d+ bones found", words(drawn())) and "m/s" in words(drawn())
    bpy.context.scene.frame_set(9)
    mesh = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    skin = np.array([mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices])
    *feet, body = (figure.corners.reshape(-1, 3) for figure in figures.preview(rig))
    assert np.abs([body.min(axis=0) - skin.min(axis=0), body.max(axis=0) - skin.max(axis=0)]).max() < 10
    assert np.abs(np.concatenate(feet)[:, 2]).max() < 2


def test_a_preview_goes_stale_with_an_edit_but_not_with_the_frame_or_a_bake(rig):
    bpy.ops.surefoot.add_path()
    rig.surefoot.use_seconds, rig.surefoot.seconds = True, 0.5
    before = previews.signature(rig)
    bpy.ops.surefoot.bake()
    bpy.context.scene.frame_set(9)
    assert previews.signature(rig) == before
    rig.surefoot.path.data.splines[0].bezier_points[2].co.x += 1
    assert previews.signature(rig) != before


def test_the_preview_says_what_is_wrong_before_a_bake(rig):
    rig.surefoot.cycle = bpy.data.actions.new("Empty")
    bpy.ops.surefoot.preview()
    assert "animates no bone" in words(drawn()) and "Bake Built-in Walk" in words(drawn())
    assert "Use Mannequin Walk" in words(drawn())
    bpy.ops.surefoot.use_cycle(cycle="Mannequin Walk")
    bpy.ops.surefoot.preview()
    assert "steps planned" in words(drawn())


def test_the_overlay_of_a_standing_body_is_its_weight_through_its_centre(rig):
    api.walk(rig, seconds=1, speed=0)
    take = api.simulated(rig)
    assert take.force[-1] == pytest.approx((0, 0, 1), abs=0.03) and 0.9 < take.centre[-1, 2] < 1.05
    assert take.pivot[-1] == pytest.approx((*take.centre[-1, :2], 0), abs=0.03)
    assert len(list(figures.overlay(rig, 20))) == 3 and not list(figures.overlay(rig, 99))
    rig.surefoot.show_forces = False
    assert not list(figures.overlay(rig, 20))


def test_a_drawn_capsule_encloses_about_its_volume():
    triangles, _ = shapes.capsules(np.array([[(1.0, 2, 3), (2, 4, 1)]]), np.array([0.5]))
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(np.pi * 0.25 * (3 + 2 / 3), rel=0.07)
