"""Hand-keyed cycles are read with their true timing and stride, and the right action is chosen."""

import bpy
import handkeyed
import numpy as np
import pytest
import rigs
from puppet import empty_scene, keys_of, read, scene_state

from surefoot import api
from surefoot.mannequin import Proportions, WalkStyle, add_mannequin
from surefoot.physics.motion.contacts import find_plants
from surefoot.physics.motion.speed import walkable_speed
from surefoot.retarget.measure.walk_names import named_as_plain_walk, named_as_run, named_as_walk

PERIOD = 27 / 24  # s
STRIDE = WalkStyle().stride * Proportions().leg
# In m, for those that have legs of their own: a little over twice the sweep of a foot.
STRIDES = {
    "slow shuffle": 0.58,
    "drag": 1.15,
    "pendulum": 1.5,
    "knees out of time": 1.4,
    "marking time": 0.38,
    "cartoon": 1.4,
}
SAID = {
    "held": "blocked out", "stepped": "blocked out", "holds": "blocked out", "keys, not": "mirror image",
    "one step": "mirror image", "glitch": "stray key", "open": "does not loop", "knees": "backward walk",
    "marking": "each leg swings 6°", "cartoon": "no foot planted", "skating": "so they skate",
}  # fmt: skip
AS_KEYED = ("slow", "no repeat", "offset keys", "among clips", *(kind for kind in handkeyed.KINDS if "carried" in kind))


@pytest.fixture
def rig():
    empty_scene()
    return add_mannequin()


@pytest.mark.parametrize("kind", handkeyed.KINDS)
def test_timing_stride_and_direction_are_read_and_the_action_is_left_alone(rig, kind):
    change, slowing = handkeyed.KINDS[kind]
    change(rig)
    before = scene_state(), keys_of(rig, rig.animation_data.action)
    character = read(rig)
    body, cycle = character.body, character.cycle
    _, stride, period, warnings = walkable_speed(body, cycle, find_plants(body, cycle, firm=False), 1.0)
    assert period == pytest.approx(PERIOD * slowing, rel=0.04)
    assert stride == pytest.approx(STRIDES.get(kind, STRIDE), rel=0.03 if kind in AS_KEYED else 0.15)
    assert np.sin(cycle.heading) < -0.995
    told = " ".join([*character.warnings, *warnings])
    assert all(words in told for part, words in SAID.items() if part in kind) and not (told and kind in AS_KEYED)
    assert (scene_state(), keys_of(rig, rig.animation_data.action)) == before


@pytest.mark.parametrize("kind", ["slow shuffle", "four held poses", "drag"])
def test_it_holds(rig, kind):
    change, slowing = handkeyed.KINDS[kind]
    change(rig)
    result = api.walk(rig, seconds=6)
    assert not result.fell and not result.report["stumbles"]
    assert result.report["period"] == pytest.approx(PERIOD * slowing, rel=0.15)


@pytest.mark.parametrize("kind", ["limp", "drag", "pendulum", "among clips", "one step"])
def test_a_walk_needs_no_name(rig, kind):
    handkeyed.KINDS[kind][0](rig)
    rig.animation_data.action.name = "ArmatureAction"
    assert read(rig).cycle.period == pytest.approx(PERIOD, rel=0.04)


def test_held_quaternions_may_have_either_sign(rig):
    handkeyed.blocked(rig)
    plain = read(rig).cycle.rotations
    for curve in handkeyed.curves(rig, "thigh.L"):
        curve.keyframe_points[3].co.y *= -1
    assert np.allclose(read(rig).cycle.rotations, plain, atol=1e-5)


def test_a_cycles_modifier_may_mirror_half_a_cycle(rig):
    handkeyed.pendulum(rig)
    handkeyed.rekey(rig, [0, 0.5])
    for curve in handkeyed.curves(rig):
        curve.modifiers[0].mode_after = "MIRROR"
    character = read(rig)
    assert character.cycle.period == pytest.approx(PERIOD, rel=0.01) and not character.warnings


def test_a_name_does_not_make_an_idle_a_walk(rig):
    handkeyed.pendulum(rig, 0.005)
    with pytest.raises(api.CycleError, match="as in an idle"):
        read(rig)


def another(rig, name, change):
    """Make a changed copy of the walk the active action."""
    rig.animation_data.action = rig.animation_data.action.copy()
    rig.animation_data.action.name = name
    change(rig)


def crouch(rig):
    for side, start in ((".L", 0.0), (".R", 0.5)):
        handkeyed.pitch(rig, "thigh" + side, lambda phase, s=start: -0.9 - 0.3 * np.cos(2 * np.pi * (phase + s)))
        handkeyed.pitch(rig, "shin" + side, lambda phase, s=start: 1.8 - 0.1 * np.sin(2 * np.pi * (phase + s)))


def kick(rig):
    handkeyed.pendulum(rig, 0)
    handkeyed.pitch(rig, "thigh.R", lambda phase: -np.sin(np.pi * phase))


@pytest.mark.parametrize(
    ("change", "walk", "chosen"),
    [(crouch, "Walk", "Walk"), (kick, "Walk", "Walk"), (kick, "Action", "Action"), (handkeyed.limp, "Walk", "Active")],
)
def test_a_plain_walk_is_preferred_to_an_active_action_that_is_none(rig, change, walk, chosen):
    rig.animation_data.action.name = walk
    another(rig, "Active", change)
    before, seen = scene_state(), api.preview(rig, seconds=1)
    assert seen.cycle == chosen and any(f"'{walk}' is walked" in each for each in seen.warnings) == (chosen == walk)
    assert scene_state() == before


def test_a_name_does_not_keep_an_action_that_cannot_be_walked(rig):
    rig.animation_data.action = bpy.data.actions.new("Walk")
    assert api.preview(rig, seconds=1).cycle == "Mannequin Walk"


@pytest.mark.parametrize(("name", "period"), [("cmu_02_01_walk", 1.1), ("humanik_walk_cycle", 1.09)])
@pytest.mark.parametrize("fps", [24, 30])
def test_motion_capture_in_a_slower_scene_is_retimed(name, period, fps):
    if not rigs.available(name):
        pytest.skip("needs the benchmarks' third-party files")
    rig = rigs.load(name).rig
    rigs.set_fps(fps)
    character = read(rig)
    assert character.cycle.period == pytest.approx(period, rel=0.02) and "at 120 fps" in " ".join(character.warnings)
    assert read(rig, source_fps=fps).cycle.period == pytest.approx(period * 120 / fps, rel=0.02)


def test_a_cycle_that_was_asked_for_stays_the_choice_in_the_next_bake(rig):
    another(rig, "Active", crouch)
    api.walk(rig, cycle="Active", seconds=0.2)
    assert api.preview(rig, seconds=1).cycle == "Active"


def test_with_no_active_action_a_rig_takes_its_own_walk_but_not_anothers(rig):
    other = add_mannequin()
    bpy.data.actions.remove(other.animation_data.action)
    with pytest.raises(api.CycleError, match="has no action"):
        api.preview(other)
    rig.animation_data.action = None
    assert "No action is active, so 'Mannequin Walk' is walked" in api.preview(rig, seconds=1).warnings[0]


def test_names():
    assert all(map(named_as_plain_walk, ["Armature|Walking_A", "DrunkWalk", "walk-loop", "UprightWalk", "Caminar"]))
    assert not any(map(named_as_walk, ["WalkBack", "walk_left", "WalkJump", "Walk_to_Run", "Walker|Attack"]))
    assert named_as_walk("CrouchWalk") and not named_as_plain_walk("CrouchWalk")
    assert named_as_run("FastRun") and not named_as_run("Grunt")
