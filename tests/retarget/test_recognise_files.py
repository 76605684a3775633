"""Recognition on third-party files and Blender's own rigs, against bone names written down for the benchmarks."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
import rigs

from surefoot.errors import RigError
from surefoot.retarget.blender.sample import read_skeleton
from surefoot.retarget.recognise.humanoid import recognise

JOINTS = [part + side for part in ("thigh", "shin", "foot", "toe", "upper_arm", "forearm") for side in ("_l", "_r")]


def read(name):
    if not rigs.available(name):
        pytest.skip(f"{name} is not in {rigs.FOLDER}")
    character = rigs.load(name)
    frames = np.linspace(*character.frames, 13) if character.frames else ()
    return character, read_skeleton(character.rig, character.action, frames)


def scrambled(skeleton):
    return replace(skeleton, names=tuple(map(str, np.random.default_rng(0).permutation(len(skeleton.names)))))


@pytest.mark.parametrize("name", [*(name for name in rigs.FILES if name != "fox"), "rigify_ik"])
def test_limbs_are_found_with_or_without_names_and_motion(name):
    character, skeleton = read(name)
    for each in skeleton, scrambled(skeleton), replace(skeleton, poses=skeleton.poses[:0]):
        found = {role: skeleton.names[each.names.index(bone)] for role, bone in recognise(each)[0].bones.items()}
        assert [found.get(role) for role in [*JOINTS, "head"]] == [
            character.bones.get(role) for role in [*JOINTS, "head"]
        ]


def test_the_fox_is_a_quadruped():
    _, skeleton = read("fox")
    for each in skeleton, scrambled(skeleton), replace(skeleton, poses=skeleton.poses[:0]):
        with pytest.raises(RigError, match="four legs"):
            recognise(each)


@pytest.mark.parametrize("animal", ["horse", "cat", "wolf"])
def test_rigifys_animals_are_quadrupeds(animal):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{animal}_metarig_add")()
    with pytest.raises(RigError, match="four legs"):
        recognise(read_skeleton(bpy.context.object))
