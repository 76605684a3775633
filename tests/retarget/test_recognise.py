"""Recognition on generated skeletons whose right answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from variant_generator import CHANCES, make_variant
from variant_names import FAMILIES, PARTS, family_name

from surefoot.errors import RigError
from surefoot.retarget.blender.skeleton import Skeleton
from surefoot.retarget.recognise.humanoid import recognise
from surefoot.retarget.recognise.names import read_name

PLAIN = dict.fromkeys(CHANCES, False) | {"twists": None, "rest": "T", "axes": "along", "fps": 24, "build": "adult"}


def plain(**traits):
    return make_variant(0, **PLAIN | {"names": "meaningless"} | traits)


def anywhere(seed):
    world = np.eye(4)
    world[:3, :3] = Rotation.random(None, seed).as_matrix() * 10.0 ** (seed % 5 - 2)
    world[:3, 3] = 3, -4, 5
    return world


def still(skeleton):
    return replace(skeleton, poses=skeleton.poses[:0])


def reparented(skeleton, **parents):
    links = [
        skeleton.names.index(parents[n]) if n in parents else p
        for n, p in zip(skeleton.names, skeleton.parents, strict=True)
    ]
    return replace(skeleton, parents=tuple(links))


def subset(skeleton, keep):
    """Only the bones in `keep`, which must include their ancestors."""
    keep = sorted(keep)
    parents = tuple(keep.index(skeleton.parents[bone]) if skeleton.parents[bone] >= 0 else -1 for bone in keep)
    arrays = (array[keep] for array in (skeleton.rest, skeleton.lengths, skeleton.deforms, skeleton.skin))
    return Skeleton(tuple(skeleton.names[bone] for bone in keep), parents, *arrays, skeleton.poses[:, keep])


@pytest.mark.parametrize("seed", range(60))
def test_every_role_of_a_variant_is_found_at_any_angle_and_scale(seed):
    variant = make_variant(seed, body_seed=seed // 10, fps=24)
    assert recognise(variant.skeleton(anywhere(seed)))[0].bones == variant.roles, variant.describe()


@pytest.mark.parametrize("seed", range(60, 90))
def test_no_motion_is_needed(seed):
    # With toes, since nothing else in a straight-legged rest pose shows which way it faces.
    variant = make_variant(seed, body_seed=seed // 10 - 6, fps=24, no_toes=False)
    assert recognise(still(variant.skeleton(anywhere(seed))))[0].bones == variant.roles, variant.describe()


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"russian", "home-made"}))
def test_the_name_tables_know_each_family(family):
    for part in PARTS[PARTS.index("upper_arm") : PARTS.index("toe")]:
        for suffix, side in (".L", "l"), (".R", "r"):
            hint = read_name(family_name(family, part + suffix))
            assert (part in hint.parts, hint.side, hint.control) == (True, side, False)


def test_sides_that_are_named_wrongly_are_swapped_with_a_warning():
    variant = plain(names="unreal", swapped_sides=True)
    found, warnings = recognise(variant.skeleton())
    assert found.bones["thigh_l"] == "thigh_r"
    assert any("swapped" in warning for warning in warnings)


def test_only_guesses_are_warned_of():
    assert recognise(plain(names="mixamo").skeleton())[1] == []
    assert "by their shape" in recognise(plain().skeleton())[1][0]
    assert "head" in recognise(plain(names="mixamo", no_head=True).skeleton())[1][0]


def test_a_rest_pose_with_every_bone_along_one_axis():
    variant = plain(no_fingers=True)
    skeleton = variant.skeleton()
    rest = np.tile(np.eye(4), (len(skeleton.names), 1, 1))
    for bone, parent in enumerate(skeleton.parents[1:], 1):
        rest[bone, :3, 3] = rest[parent, :3, 3] + (np.linalg.inv(skeleton.rest[parent]) @ skeleton.rest[bone])[:3, 3]
    assert recognise(replace(skeleton, rest=rest))[0].bones == variant.roles


def test_biped_hangs_thighs_from_the_spine_and_collar_bones_from_the_neck():
    variant = plain(names="biped", long_spine=True)
    moves = {
        f"Bip01 {side} {bone}": f"Bip01 {to}"
        for side in "LR"
        for bone, to in (("Thigh", "Spine"), ("Clavicle", "Neck"))
    }
    assert recognise(reparented(variant.skeleton(), **moves))[0].bones == variant.roles


def test_a_flat_hierarchy_is_read_from_names_and_places():
    variant = plain(names="unreal", no_fingers=True)
    skeleton = variant.skeleton()
    assert recognise(reparented(skeleton, **dict.fromkeys(skeleton.names[1:], "root")))[0].bones == variant.roles


@pytest.mark.parametrize("evidence", ["deforms", "skin"])
def test_the_chain_that_the_mesh_follows_beats_its_twins(evidence):
    variant = plain(mesh=True)
    one = variant.skeleton()
    count, last = len(one.names), np.arange(3 * len(one.names)) >= 2 * len(one.names)
    three = Skeleton(
        tuple(name + suffix for suffix in "ab" for name in one.names) + one.names,
        tuple(parent + copy * count if parent >= 0 else -1 for copy in range(3) for parent in one.parents),
        np.tile(one.rest, (3, 1, 1)),
        np.tile(one.lengths, 3),
        last | (evidence == "skin"),
        np.tile(one.skin, 3) * last * (evidence == "skin"),
        np.tile(one.poses, (1, 3, 1, 1)),
    )
    assert recognise(three)[0].bones == variant.roles


def test_picks_win_and_the_rest_follows_them():
    variant = plain()
    roles, skeleton = variant.roles, variant.skeleton()
    found = recognise(skeleton, {"thigh_l": roles["thigh_r"], "head": "", "chest": roles["abdomen"]})[0].bones
    assert (found["foot_l"], found["foot_r"], found["chest"]) == (roles["foot_r"], roles["foot_l"], roles["abdomen"])
    assert "head" not in found
    assert len(set(found.values())) == len(found)
    assert recognise(skeleton, {"foot_l": roles["toe_l"]})[0].bones["foot_l"] == roles["toe_l"]


def test_a_whole_map_is_taken_as_it_is():
    variant = plain(twists="in line", controls=True)
    assert recognise(variant.skeleton(), variant.roles)[0].bones == variant.roles


@pytest.mark.parametrize(
    ("chosen", "words"),
    [
        ({"foot_l": "foot_left"}, "no such bone. Is it now 'foot_l'"),
        ({"tail": "head"}, "not a role"),
        ({"thigh_l": ""}, "cannot walk without its left thigh"),
        ({"foot_l": "foot_l", "foot_r": "foot_l"}, "both the left foot and the right foot"),
        ({"head": 3}, "a bone's name"),
    ],
)
def test_bad_picks_are_refused(chosen, words):
    with pytest.raises(RigError, match=words):
        recognise(plain(names="unreal").skeleton(), chosen)


@pytest.mark.parametrize("names", ["unreal", "meaningless"])
@pytest.mark.parametrize("rest", ["T", "A", "arms down"])
@pytest.mark.parametrize("gone", [("thigh", "shin", "foot", "toe"), ("thigh.L", "shin.L", "foot.L", "toe.L")])
def test_a_body_without_two_legs_is_refused(gone, rest, names):
    variant = plain(names=names, rest=rest)
    body = subset(variant.skeleton(), [bone for bone, key in enumerate(variant.nodes) if not key.startswith(gone)])
    for skeleton in body, still(body):
        with pytest.raises(RigError, match="No legs"):
            recognise(skeleton)


@pytest.mark.parametrize("count", [0, 1, 30])
def test_a_heap_of_bones_is_refused(count):
    rest = np.tile(np.eye(4), (count, 1, 1))
    heap = Skeleton(
        tuple(map(str, range(count))), tuple(range(-1, count - 1)), rest,
        np.ones(count), np.ones(count, bool), np.zeros(count), rest[None],
    )  # fmt: skip
    with pytest.raises(RigError, match="No legs"):
        recognise(heap)


@pytest.mark.parametrize("names", ["unreal", "mixamo"])
def test_a_leg_of_no_length_is_refused(names):
    variant = plain(names=names)
    skeleton = still(variant.skeleton())
    thigh, shin = (skeleton.names.index(variant.roles[role]) for role in ("thigh_l", "shin_l"))
    skeleton.rest[shin] = skeleton.rest[thigh]
    with pytest.raises(RigError, match="left thigh has no length"):
        recognise(skeleton)


@pytest.mark.parametrize("names", ["unreal", "meaningless"])
def test_a_body_on_all_fours_is_refused_unless_its_thighs_are_picked(names):
    variant = plain(names=names, rest="arms down")
    skeleton, keys = still(variant.skeleton()), list(variant.nodes)
    heads = skeleton.rest[:, :3, 3]
    hips, before = heads[keys.index("pelvis")].copy(), heads.copy()
    trunk = [bone for bone, key in enumerate(keys) if key.startswith(("abdomen", "chest", "neck", "head", "shoulder"))]
    heads[trunk] = hips + Rotation.from_euler("x", 90, degrees=True).apply(heads[trunk] - hips)
    arms = [
        bone
        for bone in range(len(keys))
        if bone not in trunk and not keys[bone].startswith(("root", "pelvis", "thigh", "shin", "foot", "toe"))
    ]
    heads[arms] += (heads - before)[keys.index("shoulder.L")]
    with pytest.raises(RigError, match="four legs"):
        recognise(skeleton)
    assert recognise(skeleton, {"thigh_l": variant.roles["thigh_l"]})[0].bones["foot_r"] == variant.roles["foot_r"]


def test_a_pelvis_that_forks_into_hips_and_waist_with_skin_on_twist_chains():
    """As in Character Creator and Daz rigs."""
    variant = plain(mesh=True, twists="leaves", hip_helpers=True, names="character creator")
    keys, names = list(variant.nodes), variant.names
    skeleton = reparented(variant.skeleton(), **{names["thigh.R"]: names["buttock.L"]})
    for bone, key in enumerate(keys):
        if " twist" in key:
            parent = skeleton.parents[bone]
            skeleton.skin[bone], skeleton.skin[parent] = skeleton.skin[parent], 0
    for each in skeleton, still(skeleton):
        assert recognise(each)[0].bones == variant.roles
