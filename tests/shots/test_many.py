"""Several characters at once, and what one bake leaves for the next."""

import bpy
import numpy as np
import pytest
import sets

import surefoot
from surefoot import api
from surefoot.mannequin import Proportions, add_mannequin
from surefoot.physics.world.bullet import World
from surefoot.retarget.blender.actions import curves_of
from surefoot.runtime.memory import SHARED
from surefoot.runtime.workers import Workers
from surefoot.shots import company


@pytest.fixture
def pair():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    api.clear_cache()
    return [add_mannequin(proportions=Proportions(), location=(x, 0, 0), name=f"At {x}") for x in (0, 2)]


@pytest.fixture
def pools(monkeypatch):
    """Those that were made. All the work is left to their workers."""
    made = []
    monkeypatch.setattr(company, "Workers", lambda *arguments: made.append(Workers(*arguments)) or made[-1])
    monkeypatch.setattr(Workers, "claim", lambda workers: None)
    return made


def keys(rig, action):
    found = {}
    for curve in curves_of(rig, action):
        points = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", points)
        found[curve.data_path, curve.array_index] = points.tobytes()
    return found


def state(rigs):
    return [action.name for action in bpy.data.actions], [rig.animation_data.action for rig in rigs]


def ended(pools):
    return [process.poll() is not None for pool in pools for process in pool.processes]


def empty(location):
    return sets.link("Goal", location=location)


def test_workers_give_the_keys_of_single_bakes(pair, pools):
    own = [{"pushes": [api.Push(1.2, (1, 0, 0), 0.3)]}, {"target": empty((3, -3, 0)), "seconds": 2.5}]
    results = api.walk_many(list(zip(pair, own, strict=True)), seconds=2, cores=2)
    assert state(pair)[1] == [result.action for result in results] and ended(pools) == [True]
    for rig, keywords, result in zip(pair, own, results, strict=True):
        single = api.walk(rig, **({"seconds": 2} | keywords))
        assert keys(rig, single.action) == keys(rig, result.action) and single.report == result.report


def test_one_refusal_bakes_nobody(pair, pools):
    before = state(pair)
    with pytest.raises(api.SettingError, match="because of 'At 2'.*friction"):
        api.walk_many([pair[0], (pair[1], {"friction": -1})], seconds=1, cores=2)
    assert state(pair) == before and ended(pools) == [True]


def test_a_failure_in_the_last_simulation_bakes_nobody(pair, monkeypatch):
    before, real = state(pair), company.simulate_parts

    def simulate(parts, memory):
        if parts[0][2].placement.position[0] > 1:
            raise api.SimulationError("No numbers.")
        return (yield from real(parts))

    monkeypatch.setattr(company, "simulate_parts", simulate)
    with pytest.raises(api.SimulationError, match="'At 2'. No numbers"):
        api.walk_many(pair, seconds=0.5, cores=1)
    assert state(pair) == before


def test_cancelling_bakes_nobody_and_ends_the_workers(pair, pools):
    before, steps = state(pair), api.walk_many_steps(pair, seconds=600, cores=2)
    while not next(steps):
        pass
    steps.close()
    assert state(pair) == before and ended(pools) == [True]


def test_the_list_must_hold_each_rig_once(pair):
    for rigs in ([], [pair[0], pair[0]]):
        with pytest.raises(api.SettingError, match="once"):
            api.walk_many(rigs)
    with pytest.raises(api.RigError, match="armature"):
        api.walk_many([pair[0], empty((0, 0, 0))])


def test_a_click_bakes_the_selected_rigs_with_their_own_settings(pair):
    surefoot.register()
    try:
        for rig, seconds in zip(pair, (0.5, 1.0), strict=True):
            rig.children[0].select_set(True)
            rig.surefoot.use_seconds, rig.surefoot.seconds = True, seconds
        bpy.context.view_layer.objects.active = pair[0]
        assert bpy.ops.surefoot.walk_selected() == {"FINISHED"}
        assert [action.frame_range[1] for action in state(pair)[1]] == [13, 25]
        assert all(rig.name in rig.surefoot.summary for rig in pair)
    finally:
        surefoot.unregister()


def test_a_rebake_skips_the_past_and_gives_the_keys_of_a_bake_from_scratch(pair, monkeypatch):
    rig, edited = pair[0], {"seconds": 4, "pushes": [api.Push(3.3, (1, 0, 0), 0.3)]}
    api.walk(rig, seconds=4)
    ticks, step = [], World.step
    monkeypatch.setattr(World, "step", lambda world: (ticks.append(world.tick), step(world)))
    resumed = api.walk(rig, **edited)
    assert sum(ticks) < 1.1
    api.clear_cache()
    ticks.clear()
    assert keys(rig, api.walk(rig, **edited).action) == keys(rig, resumed.action) and sum(ticks) > 4


def test_moving_the_end_of_a_curve_resumes(pair, monkeypatch):
    rig, path = pair[0], sets.curve([(0, 0), (0.2, -2), (0, -4), (0, -5), (0.3, -6)], "BEZIER")
    api.walk(rig, path=path)
    path.data.splines[0].bezier_points[-1].co.x = -0.3
    ticks, step = [], World.step
    monkeypatch.setattr(World, "step", lambda world: (ticks.append(world.tick), step(world)))
    resumed = api.walk(rig, path=path)
    assert sum(ticks) < len(resumed.take.root) * resumed.take.interval - 0.9
    api.clear_cache()
    assert keys(rig, api.walk(rig, path=path).action) == keys(rig, resumed.action)


def test_an_edit_of_the_cycle_is_seen(pair):
    rig, cycle = pair[0], pair[0].animation_data.action
    before = api.walk(rig, seconds=1.5, mid_stride=True)
    for curve in curves_of(rig, cycle):
        if "forearm" in curve.data_path and "rotation" in curve.data_path and curve.array_index == 1:
            for point in curve.keyframe_points:
                point.co_ui.y += 0.1
    after = api.walk(rig, seconds=1.5, mid_stride=True)
    api.clear_cache()
    scratch = api.walk(rig, seconds=1.5, mid_stride=True)
    assert keys(rig, before.action) != keys(rig, after.action) == keys(rig, scratch.action)


def test_the_cache_is_freed_by_loading_a_file_and_by_unregistering(pair):
    surefoot.register()
    try:
        api.walk(pair[0], seconds=0.2)
        assert SHARED.size
        bpy.ops.wm.read_homefile(use_empty=True)
        assert not SHARED.size
        SHARED.keep(b"key", 1, 10)
    finally:
        surefoot.unregister()
    assert not SHARED.size
