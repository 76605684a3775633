"""A bake from a click: it gives the API's keys, and whatever cancels it leaves the file as it was."""

import os
import signal
import sys
import threading
from itertools import count

import bpy
import numpy as np
import pytest
import sets
from clicking import RUNNING, Click
from puppet import keys_of

from surefoot import api
from surefoot.mannequin import add_mannequin
from surefoot.operators import baking
from surefoot.operators.job import Job
from surefoot.runtime import aside, background
from surefoot.runtime.memory import SHARED
from surefoot.runtime.workers import Workers
from surefoot.scene import previews
from surefoot.viewport import figures


@pytest.fixture(autouse=True)
def every_pause(rig, monkeypatch):
    monkeypatch.setattr(baking, "SLICE", 0)
    bpy.context.scene.frame_end = 20


def state(rig):
    bpy.context.view_layer.update()
    poses = [np.array(bone.matrix).tolist() for bone in rig.pose.bones]
    return rig.animation_data.action, rig.animation_data.use_nla, rig.data.pose_position, poses


def contents():
    return {kind: getattr(bpy.data, kind).keys() for kind in ("actions", "scenes", "objects", "meshes", "armatures")}


def until(click, condition):
    while not condition():
        assert click.send() == RUNNING


def in_worker(function, *arguments):
    click = Click(lambda _: aside.aside(function, *arguments))
    assert click.finish() == {"FINISHED"}
    return click.result


def with_ik(rig):
    """Controls for the feet, which a bake must find and fit by trial."""
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        foot, control = rig.data.edit_bones[f"foot.{side}"], rig.data.edit_bones.new(f"ik.{side}")
        control.head, control.tail, control.use_deform = foot.head, foot.tail, False
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in "LR":
        ik = rig.pose.bones[f"shin.{side}"].constraints.new("IK")
        ik.target, ik.subtarget, ik.chain_count = rig, f"ik.{side}", 2


SHOTS = {
    "walk": lambda rig: api.walk_steps(rig),
    "controls": lambda rig: api.walk_steps(rig, source=api.BUILT_IN_WALK, root_motion="OBJECT"),
    "snowboard": lambda rig: api.snowboard_steps(rig, seconds=0.3),
    "target": lambda rig: api.walk_steps(rig, target=bpy.data.objects["Goal"]),
    "jump": lambda rig: api.jump_steps(rig, height=0.1),
    "clip": lambda rig: api.track_steps(rig, frames=(1, 12)),
    "beats": lambda rig: api.shot_steps(rig, beats=[api.Turn(degrees=20)], ground=bpy.data.objects["Floor"]),
}


@pytest.mark.parametrize("shot", SHOTS)
def test_a_click_gives_the_keys_of_the_api_and_the_rig_never_shows_its_work(rig, shot):
    if shot == "controls":
        with_ik(rig)
    bpy.context.scene.frame_set(7)
    rig.pose.bones["head"].rotation_quaternion = 0.9, 0.3, 0, 0
    sets.box((0, 0, -0.1), (9, 9, 0.2)).name = "Floor"
    sets.link("Goal", location=(0, -0.6, 0))
    bpy.context.view_layer.objects.active = rig
    SHARED.clear()
    before, threads, click = state(rig), threading.active_count(), Click(SHOTS[shot])
    for turn in count():
        if (outcome := click.send()) != RUNNING:
            break
        assert turn % 7 or (state(rig) == before and len(bpy.data.scenes) == 1)
    assert outcome == {"FINISHED"} and not click.timers and Job.running is None, click.reports
    assert threading.active_count() == threads and not SHARED.size
    assert "bpy" not in in_worker(aside._imported, ())
    assert keys_of(rig, click.result.action) == keys_of(rig, background.complete(SHOTS[shot](rig)).action)


def test_progress_rises_and_a_ghost_walks(rig):
    bpy.context.scene.frame_end = 90
    api.clear_cache()
    click, shares, places = Click(), [], []
    while click.send() == RUNNING:
        shares.append(Job.running.share)
        places += [figure.corners.mean(axis=(0, 1)) for figure in figures.ghost() if figure.brightness is not None]
    assert shares == sorted(shares) and shares[0] < 0.1 and shares[-1] > 0.8
    assert places[-1][1] < places[0][1] - 1 and 0.6 < places[-1][2] < 1.2 and not list(figures.ghost())
    assert click.reports[-1][1].startswith("Walked")


MOMENTS = {
    "reading": background.is_holding,
    "simulating": aside.watched,
    "writing": lambda: "Mannequin Surefoot Walk" in bpy.data.actions,
}


def at(moment):
    bpy.context.scene.frame_end = 2000 if moment == "simulating" else 3
    click = Click()
    until(click, MOMENTS[moment])
    return click


def assert_ended(click):
    assert Job.running is None and not click.timers and not background.is_holding()
    assert aside.watched() is None


@pytest.mark.parametrize("moment", MOMENTS)
def test_esc_changes_nothing(rig, moment):
    before, click = (state(rig), contents()), at(moment)
    assert not bpy.ops.surefoot.walk.poll()
    assert click.send("LEFTMOUSE") == ({"PASS_THROUGH"} if moment == "simulating" else RUNNING)
    assert click.send("ESC") == {"CANCELLED"}
    assert (state(rig), contents()) == before and bpy.ops.surefoot.walk.poll()
    assert_ended(click)


def test_a_killed_worker_gives_a_message_and_changes_nothing(rig):
    worker, before = in_worker(os.getpid), (state(rig), contents())
    click = at("simulating")
    os.kill(worker, signal.SIGTERM)
    assert click.finish() == {"CANCELLED"} and click.reports == [({"ERROR"}, aside.LOST)]
    assert (state(rig), contents()) == before
    os.kill(idle := in_worker(os.getpid), signal.SIGTERM)
    os.waitid(os.P_PID, idle, os.WEXITED | os.WNOWAIT)
    assert in_worker(os.getpid) not in (worker, idle, os.getpid())


def test_a_cancelled_bake_leaves_the_worker_to_the_next(rig):
    worker = in_worker(os.getpid)
    at("simulating").send("ESC")
    assert in_worker(os.getpid) == worker


def test_with_no_python_to_start_a_click_still_bakes(rig, monkeypatch):
    monkeypatch.setattr(sys, "executable", "")
    api.clear_cache()
    assert Click().finish() == {"FINISHED"} and in_worker(os.getpid) == os.getpid()
    api.clear_cache()


def rename(rig):
    rig.name = "Renamed"


def undo(rig):
    bpy.ops.ed.undo()


def open_another(rig):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("mishap", [lambda rig: bpy.data.objects.remove(rig), rename, undo, open_another])
def test_losing_the_rig_cancels_cleanly(rig, moment, mishap):
    for _ in range(2):
        bpy.ops.ed.undo_push()
    click = at(moment)
    mishap(rig)
    assert "CANCELLED" in click.send()
    assert set(bpy.data.actions.keys()) <= {"Mannequin Walk"} and len(bpy.data.scenes) == 1
    assert_ended(click)


def test_cancelling_several_characters_leaves_no_process(rig, monkeypatch):
    started, enter = [], Workers.__enter__
    monkeypatch.setattr(Workers, "__enter__", lambda self: started.append(self) or enter(self))
    other = add_mannequin(location=(2, 0, 0))
    click = Click(lambda _: api.walk_many_steps([rig, other], cores=2, seconds=30), [rig, other])
    until(click, lambda: started)
    bpy.data.objects.remove(other)
    assert "CANCELLED" in click.send()
    [process] = started[0].processes
    assert process.poll() is not None
    assert_ended(click)


def test_a_refusal_ends_the_bake_and_stays_in_the_panel(rig):
    click = Click(lambda rig: api.walk_steps(rig, seconds=-1))
    assert click.finish() == {"CANCELLED"} and click.reports[-1][0] == {"ERROR"}
    assert "seconds" in previews.of(rig).refusal
    assert_ended(click)
