"""Whatever is done with takes, in any order, deleting them all gives back the file that the user made."""

import random

import bpy
import pytest
import sets
from file_state import file_state, object_state
from puppet import empty_scene

from surefoot import api
from surefoot.retarget.blender.provenance import current_bake
from surefoot.takes.shelf import made_for

SHORT = 0.2  # s
OWN_PROPS = {"Ann": "Ball", "Bob": "Crate"}
COPIED = ("objects", "armatures", "actions")


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Ann has an NLA track and unusual playback settings. Each has a prop, and both may use the plank."""
    empty_scene()
    ann = api.add_mannequin(name="Ann")
    api.add_mannequin(name="Bob", location=(4, 0, 0))
    data = ann.animation_data
    data.nla_tracks.new().strips.new("Mine", 40, data.action)
    data.action_blend_type, data.action_influence = "COMBINE", 0.75
    sets.ball(0.1, {1: (2, 0, 1), 3: (1.9, 0, 1)})
    sets.box((6, 0, 1), (0.3, 0.3, 0.3), "Crate").constraints.new("LIMIT_LOCATION")
    sets.box((0, 5, 1), (1.6, 0.3, 0.02), "Plank")
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path_factory.mktemp("start") / "start.blend")))
    return path


def rigs():
    return [each for each in bpy.data.objects if each.type == "ARMATURE"]


def own_takes(rig):
    """A duplicate may play its original's take, which only the original can rename or delete."""
    return [take for take in api.takes(rig) if take["surefoot_take"]["rig"] == rig]


def bake(rig, dice):
    objects = bpy.data.objects
    prop = objects[dice.choice([OWN_PROPS[rig.name[:3]], "Plank"])]
    if dice.random() < 0.3:
        api.snowboard(rig, seconds=SHORT, board=dice.choice([None, None, objects["Plank"]]))
    else:
        colliders = [api.Collider(prop, mass=2)] * (dice.random() < 0.7)
        api.walk(rig, seconds=SHORT, colliders=colliders, root_motion=dice.choice(["AUTO", "OBJECT"]))


def duplicate(rig, dice):
    bpy.context.preferences.edit.use_duplicate_action = dice.random() < 0.5
    for each in bpy.context.view_layer.objects:
        each.select_set(each == rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.duplicate()


def undo(rig, dice):
    bpy.ops.ed.undo_push()
    before = file_state()
    dice.choice([bake, drop, delete])(rig, dice)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert file_state() == before


def reload(rig, dice):
    before = file_state()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert file_state() == before


def drop(rig, dice):
    api.drop_take(rig)
    assert current_bake(rig) is None


def delete_unless_shared(rig, take):
    if any(current_bake(other) == take for other in rigs() if other != rig):
        with pytest.raises(api.SettingError, match="too. Give it another action"):
            api.delete_take(rig, take=take)
    else:
        api.delete_take(rig, take=take)


def on_a_take(name, function):
    def step(rig, dice):
        function(rig, dice.choice(own_takes(rig))) if own_takes(rig) else bake(rig, dice)

    step.__name__ = name
    return step


play = on_a_take("play", lambda rig, take: api.play_take(rig, take=take))
rename = on_a_take("rename", lambda rig, take: api.rename_take(rig, take=take, name=f"T{take.session_uid}"))
delete = on_a_take("delete", delete_unless_shared)
reduce = on_a_take("reduce", lambda rig, take: api.reduce_keys(rig, take=take, tolerance=0.05))
to_nla = on_a_take("to_nla", lambda rig, take: api.take_to_nla(rig, take=take))
STEPS = [bake, bake, bake, duplicate, rename, play, play, drop, delete, reduce, to_nla, to_nla, undo, reload]


def others(rig):
    """The other characters, and the boards and slopes that their takes stand on."""
    rest = [each for each in rigs() if each != rig]
    return {each.name: object_state(each) for other in rest for each in (other, *made_for(other))}


@pytest.mark.parametrize("seed", [4, 7])
def test_deleting_every_take_gives_back_the_file(start, seed, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=start)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "run.blend"))
    dice, first = random.Random(seed), file_state()
    for step in dice.sample(STEPS * 2, 2 * len(STEPS)):
        name = dice.choice(rigs()).name
        print(step.__name__, name)
        bpy.context.scene.frame_set(1)
        before = others(bpy.data.objects[name])
        step(bpy.data.objects[name], dice)
        bpy.context.scene.frame_set(1)
        assert {other: object_state(bpy.data.objects[other]) for other in before} == before

    copies = [rig for rig in rigs() if rig.name not in OWN_PROPS]
    for rig in copies:
        api.drop_take(rig)
    for rig in dice.sample(rigs(), len(rigs())):
        while takes := own_takes(rig):
            api.delete_take(rig, take=dice.choice(takes))
    last = file_state()
    for rig in copies:
        assert object_state(rig)["bones"] == first[f"object {rig.name[:3]}"]["bones"]
    # The duplicates are the user's, and so are Blender's copies of the user's actions.
    copied = {name: [each for each in last[name] if each[:3] in OWN_PROPS and each[-4:-3] == "."] for name in COPIED}
    for kind, names in copied.items():
        assert not any("Surefoot" in name or "Pose" in name for name in names)
        bpy.data.batch_remove([getattr(bpy.data, kind)[name] for name in names])
    assert file_state() == first
