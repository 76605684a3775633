"""Rigs with few bones, creatures and chibis, through the whole product."""

import bpy
import numpy as np
import pytest
from recording import world_points
from simple_rigs import FIGURES, add_figure
from variant_generator import SIMPLE, make_variant

from surefoot import api
from surefoot.physics.body.segments import HEAD, PELVIS
from surefoot.retarget.recognise.humanoid import recognise
from surefoot.shots.characters import read_standing


def walked(rig, seconds=4.0):
    result = api.walk(rig, source=api.BUILT_IN_WALK, seconds=seconds)
    assert not result.fell and not result.report["stumbles"], result.headline
    return result


def on_frames(result, read):
    values = []
    for index in range(0, int(np.ptp(result.action.frame_range)), 2):
        bpy.context.scene.frame_set(1 + index)
        values.append(read(index))
    return np.array(values)


def lowest(result, *names):
    return on_frames(result, lambda _: min(world_points(bpy.data.objects[name])[:, 2].min() for name in names))


@pytest.mark.parametrize("kind", [kind for kind in FIGURES if kind != "plain"])
def test_it_walks_forwards_on_the_floor_with_its_bones_on_the_simulation(kind):
    rig = add_figure(kind)
    result = walked(rig)
    leg, bones = result.report["leg"], rig.pose.bones

    def astray(index):
        return max(np.linalg.norm(np.array(bones[name].head) - path[index]) for name, path in result.joints.items())

    assert on_frames(result, astray).max() < 0.01
    assert bones["body"].head.y < -1.5 * leg
    assert max(bone.head.y for bone in bones) < bones["body"].head.y + 1.5 * leg  # none is left behind
    soles = lowest(result, *(name for name in bones.keys() if name.startswith(("thigh", "shin", "foot", "toe"))))
    assert -0.06 * leg < soles.min() and np.median(soles) < 0.01 * leg and soles.max() < 0.05 * leg
    said = " ".join(result.warnings)
    assert ("no feet" in said) == ("foot.L" not in bones) and ("no knees" in said) == ("shin.L" not in bones)
    if kind == "chibi":
        assert result.body.masses[HEAD] < 0.2 * result.body.mass and "the head would hold" in said
    if kind == "dinosaur":
        assert "on its toes" in said
        assert -0.02 < lowest(result, "tail 3").min() < 0.03  # as modelled, it reaches 10 cm into the floor


def test_a_tail_has_mass():
    tailed = read_standing(add_figure("dinosaur"), None, None).body
    rig = add_figure("dinosaur")
    for name in ("tail 1", "tail 2", "tail 3"):
        bpy.data.objects.remove(bpy.data.objects[name])
    docked = read_standing(rig, None, None).body
    boxes = sum(1000 * (2 * half) ** 2 * 0.62 for half in (0.09, 0.06, 0.03))
    assert tailed.mass - docked.mass == pytest.approx(min(boxes, 0.2 * docked.mass), rel=0.1)
    assert tailed.centres[PELVIS, 0] < docked.centres[PELVIS, 0] - 0.15


@pytest.mark.parametrize("held", ["CHILD_OF", "COPY_TRANSFORMS", "VERTEX"])
def test_meshes_that_are_held_by_constraints_or_vertices_are_the_body(held):
    skinned, carried = (read_standing(add_figure("chibi", each), None, None).body for each in (None, held))
    assert carried.stature == pytest.approx(skinned.stature) == pytest.approx(1.45, abs=0.02)
    assert vars(carried.soles[0]) == pytest.approx(vars(skinned.soles[0]), abs=0.005)


def test_vertices_that_follow_no_bone_are_not_left_behind():
    rig = add_figure("plain")
    bpy.data.objects["body"].vertex_groups[0].remove([0, 1])
    result = walked(rig, 3)
    bpy.context.scene.frame_set(int(result.action.frame_range[1]))
    assert result.report["root_motion"] == "OBJECT" and np.ptp(world_points(bpy.data.objects["body"])[:, 1]) < 0.5


def test_a_deep_crouch_is_not_taken_as_lying_down(monkeypatch):
    legs = {
        "thigh.L": ("body", (0.1, 0, 0.8), (0.1, -0.35, 0.75), 0.06),
        "shin.L": ("thigh.L", (0.1, -0.35, 0.75), (0.1, -0.6, 0.5), 0.05),
        "foot.L": ("shin.L", (0.1, -0.6, 0.5), (0.1, -0.3, 0), 0.04),
    }
    monkeypatch.setitem(FIGURES, "mech", FIGURES["plain"] | legs)
    assert np.array_equal(read_standing(add_figure("mech"), None, None).measured.upright, np.eye(4))


@pytest.mark.parametrize("names", ["unreal", "meaningless"])
@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("skeleton", SIMPLE)
def test_a_simple_skeleton_s_legs_and_sides_are_found(skeleton, swapped, names):
    variant = make_variant(3, body_seed=0, handmade=True, skeleton=skeleton, names=names, swapped_sides=swapped)
    found = recognise(variant.skeleton())[0].bones
    legs = [part + side for part in ("thigh", "shin", "foot") for side in ("_l", "_r")]
    assert [found.get(role) for role in legs] == [variant.roles.get(role) for role in legs]


def test_a_block_animal_is_refused_as_four_legged(monkeypatch):
    legs = {f"{end}.L": ("body", (0.15, y, 0.4), (0.15, y, 0), 0.06) for end, y in (("fore", -0.4), ("hind", 0.4))}
    trunk = {"body": (None, (0, 0.4, 0.5), (0, -0.4, 0.5), 0.2), "head": ("body", (0, -0.4, 0.5), (0, -0.6, 0.8), 0.15)}
    monkeypatch.setitem(FIGURES, "pig", trunk | legs)
    with pytest.raises(api.SurefootError, match="four legs"):
        api.walk(add_figure("pig"), source=api.BUILT_IN_WALK)
