"""Every argument of every public function, given what it cannot use. The table is made from the signatures."""

import dataclasses
import inspect
import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import bpy
import numpy as np
import pytest
import sets
from file_state import file_state
from puppet import empty_scene

from surefoot import api
from surefoot import arguments as check
from surefoot.physics.behaviours.snowboard.line import Hill, plan_line
from surefoot.physics.behaviours.snowboard.surface import Slope
from surefoot.physics.navigation.course import LONGEST_PATH
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.simulation.simulation import Simulation
from surefoot.shots import jump, shot, snowboard, walk

FUNCTIONS = [name for name in api.__all__ if inspect.isfunction(getattr(api, name))]
# What a function needs besides `rig`, or else what makes it quick.
GOOD = {
    "walk": lambda: {"seconds": 0.2},
    "walk_many": lambda: {"rigs": [bpy.data.objects["Mannequin"]], "cores": 1},
    "shot": lambda: {"beats": [api.Wait(0.1)]},
    "shot_many": lambda: {"rigs": [bpy.data.objects["Mannequin"]], "cores": 1},
    "track": lambda: {"clip": "Take"},
    "find_contacts": lambda: {"clip": "Take"},
    "play_take": lambda: {"take": "Take"},
    "rename_take": lambda: {"name": "New"},
    "compare_takes": lambda: {"other": "Take"},
    "save_bone_map": lambda: {"filepath": "bones.json"},
    "load_bone_map": lambda: {"filepath": "bones.json"},
    "load_preset": lambda: {"path": "gains.json"},
    "simulate_leg": lambda: {"leg": api.SingleLeg(), "seconds": 0.01},
    "bake_leg": lambda: {"motion": api.simulate_leg(api.SingleLeg(), seconds=0.01), "thigh": "a", "shank": "b"},
    "bake_trial": lambda: {"trial": 1},
    "study_statistics": lambda: {"studies": "study"},
    "study_report": lambda: {"studies": "study"},
}
# A keyword that each function with open keywords passes on.
PASSED_ON = {"set_bones": "foot_l"}
# For each class of argument: good fields, and a call that takes one.
HOLDERS = {
    "Push": ({"time": 0.1, "direction": (1, 0, 0), "impulse": 0.1}, lambda rig, it: api.walk(rig, pushes=[it])),
    "Jump": ({"time": 0.1}, lambda rig, it: api.walk(rig, jumps=[it])),
    "Walk": ({"to": (0, -1)}, lambda rig, it: api.shot(rig, beats=[it])),
    "Play": ({"clip": "Take"}, lambda rig, it: api.shot(rig, beats=[it])),
    "Turn": ({"degrees": 10}, lambda rig, it: api.shot(rig, beats=[it])),
    "Wait": ({"seconds": 1}, lambda rig, it: api.shot(rig, beats=[it])),
    "Collider": ({"object": "Box"}, lambda rig, it: api.walk(rig, seconds=0.2, colliders=[it])),
    "Preset": ({}, lambda rig, it: api.walk(rig, preset=it)),
    "Proportions": ({}, lambda rig, it: api.add_mannequin(proportions=it)),
    "WalkStyle": ({}, lambda rig, it: api.add_mannequin(style=it)),
    "SingleLeg": ({}, lambda rig, it: api.simulate_leg(it, seconds=0.01)),
}


class Accepted(BaseException):
    """The arguments passed every check, and the long work was about to begin."""


def accept(*given, **named):
    raise Accepted


class IdlePool(ThreadPoolExecutor):
    submit = accept


def read_once(read):
    """Most of a refused call's time is in reading the rig, which few of the arguments bear on."""
    known = {}

    def steps(rig, *given, **named):
        if (key := repr((getattr(rig, "session_uid", rig), given, named))) not in known:
            known[key] = yield from read(rig, *given, **named)
        return known[key]

    return steps


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    empty_scene()
    rig = api.add_mannequin()
    sets.box((3, 0, 1), (1, 1, 1))
    api.rename_take(rig, take=api.walk(rig, seconds=0.2).action, name="Take")
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path_factory.mktemp("bad") / "start.blend")))
    return path


@pytest.fixture
def rig(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Simulation, "tick", accept)
    monkeypatch.setattr("surefoot.study.executors.WorkerPool", IdlePool)
    for module, name in (
        (walk, "read_walking_steps"),
        (shot, "read_walking_steps"),
        (jump, "read_standing_steps"),
        (snowboard, "read_standing_steps"),
    ):
        monkeypatch.setattr(module, name, read_once(getattr(module, name)))
    bpy.ops.wm.open_mainfile(filepath=saved)
    return bpy.data.objects["Mannequin"]


def deleted(blocks, *given):
    blocks.remove(block := blocks.new("Gone", *given))
    return block


def bad_values(keyword):
    """Pairs of a value and whether it must be refused. The others suit a few arguments, but must crash none."""
    never = [object(), deleted(bpy.data.objects, None)]
    seldom = [10**400, float("nan"), [[-1.0, None]], np.ones((2, 2)), bpy.context.scene]
    text = [] if keyword == "scheduler" else ["no\0thing"]  # any text would be taken for an address, and called
    return [*((value, True) for value in never), *((value, False) for value in seldom + text)]


def faults(call, keyword, saved):
    """What is wrong with how `call(rig, value)` takes each bad value."""
    before = file_state()
    for index in range(len(bad_values(keyword))):
        value, must_refuse = bad_values(keyword)[index]  # anew, as the file may have been opened again
        try:
            call(bpy.data.objects["Mannequin"], value)
        except api.SurefootError as error:
            if len(str(error)) > 600:
                yield f"{keyword}={check.shown(value)}: a message of {len(str(error))} letters"
            continue
        except Accepted:
            pass
        except Exception as error:
            yield f"{keyword}, value {index}: {error!r}"
            continue
        else:
            if file_state() != before:
                bpy.ops.wm.open_mainfile(filepath=saved)
        if must_refuse:
            yield f"{keyword}, value {index}: accepted"
    if file_state() != before:
        yield f"{keyword}: a refusal changed the file"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_refuses_what_it_cannot_use_and_changes_nothing(rig, saved, name):
    function, stem = getattr(api, name), name.removesuffix("_steps")
    parameters = inspect.signature(function).parameters
    keywords = [
        PASSED_ON.get(stem, "stature") if each.kind == each.VAR_KEYWORD else key for key, each in parameters.items()
    ]
    if name != stem:  # the plain function only drains this one, so one argument is enough
        assert parameters.keys() == inspect.signature(getattr(api, stem)).parameters.keys()
        keywords = keywords[:1]

    def call(keyword, rig, value):
        given = function(**({"rig": rig} if "rig" in parameters else {}) | GOOD.get(stem, dict)() | {keyword: value})
        return list(given) if name != stem else given

    found = [
        fault for key in keywords for fault in faults(lambda rig, value, key=key: call(key, rig, value), key, saved)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("name", HOLDERS)
def test_a_field_of_an_argument_is_refused_in_the_same_way(rig, saved, name):
    (good, use), kind = HOLDERS[name], getattr(api, name)

    def call(key, rig, value):
        fields = {key: bpy.data.objects[each] if key == "object" else each for key, each in good.items()}
        return use(rig, kind(**fields | {key: value}))

    keys = [each.name for each in dataclasses.fields(kind) if (name, each.name) != ("Push", "name")]  # only a label
    found = [fault for key in keys for fault in faults(lambda rig, value, key=key: call(key, rig, value), key, saved)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("steps", "keyword"),
    [
        (api.walk_steps, "ground"),
        (api.walk_steps, "colliders"),
        (api.walk_steps, "target"),
        (api.snowboard_steps, "board"),
        (api.jump_steps, "colliders"),
    ],
)
def test_an_object_that_is_deleted_in_mid_bake_is_a_refusal(saved, steps, keyword):
    bpy.ops.wm.open_mainfile(filepath=saved)
    before, subject = (
        file_state(),
        sets.box((0, 0, -0.5), (9, 9, 1)) if keyword == "ground" else sets.ball(1, {1: (5, 0, 1)}),
    )
    work = steps(bpy.data.objects["Mannequin"], seconds=1, **{keyword: subject})
    next(done for done in work if done > 0.1)
    bpy.data.batch_remove(
        [subject, subject.data, *filter(None, [subject.animation_data and subject.animation_data.action])]
    )
    with pytest.raises(api.SettingError, match=f"{keyword} has been deleted"):
        list(work)
    assert file_state() == before


PUSH = api.Push(0.1, (1, 0, 0), 1e-4)
TOO_MANY = {
    "pushes": lambda rig, box: api.walk(rig, pushes=itertools.repeat(PUSH)),
    "colliders": lambda rig, box: api.jump(rig, colliders=[box] * (check.MOST_COLLIDERS + 1)),
    "obstacles": lambda rig, box: api.walk(rig, target=box, obstacles=itertools.repeat(box)),
    "jumps": lambda rig, box: api.walk(rig, jumps=itertools.repeat(api.Jump(time=1))),
    "ground": lambda rig, box: api.snowboard(rig, ground=itertools.repeat(box)),
    "gates": lambda rig, box: api.snowboard(rig, gates=itertools.repeat((0, -9))),
    "rigs": lambda rig, box: api.walk_many(itertools.repeat(rig)),
    "path": lambda rig, box: api.walk(rig, path=sets.curve([(0, 0), (0, -1e3 * LONGEST_PATH)]), ground=box),
}


@pytest.mark.parametrize("name", TOO_MANY)
def test_a_size_past_its_limit_is_refused_before_it_takes_memory(rig, name):
    tracemalloc.start()
    try:
        with pytest.raises(api.SettingError, match=f"{name} (has more than|is .* long).* [0-9,]+"):
            TOO_MANY[name](rig, bpy.data.objects["Box"])
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


def test_the_work_for_gates_grows_in_proportion_to_their_number(monkeypatch):
    """These come too soon for a rider, so many are left out."""
    looks, counts, survey = itertools.count(), [], Hill.survey
    monkeypatch.setattr(Hill, "survey", lambda *given: (next(looks), survey(*given))[1])
    for number in (25, 100):
        gates, first = [complex(2 * (-1) ** n, -10 - 5 * n) for n in range(number)], next(looks)
        plan_line(Hill(Slope(0.35), 1, 0), 0j, -1j, gates, 50, 6.5)
        counts.append(next(looks) - first)
    assert counts[1] < 5 * counts[0]


def test_the_work_for_pushes_grows_in_proportion_to_their_number(saved, monkeypatch):
    """Counted as looks at a push, which a timer could not do reliably."""
    looks, counts = itertools.count(), []
    monkeypatch.setattr(PushForce, "__getattribute__", lambda *given: (next(looks), object.__getattribute__(*given))[1])
    bpy.ops.wm.open_mainfile(filepath=saved)
    for number in (50, 200):
        api.clear_cache()
        pushes = [api.Push(time, (1, 0, 0), 1e-4, duration=0.01) for time in np.linspace(0, number / 100, number)]
        first = next(looks)
        api.walk(bpy.data.objects["Mannequin"], seconds=number / 100 + 0.1, pushes=pushes)
        counts.append(next(looks) - first)
    assert counts[1] < 5 * counts[0]
