"""Takes, judged by the poses that Blender evaluates."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
import sets
from puppet import empty_scene, keys_of

import surefoot
from surefoot import api
from surefoot.mannequin import add_mannequin
from surefoot.retarget.blender import actions
from surefoot.takes import record
from surefoot.takes.hermite import fewest_knots, slopes_of

FRAMES = range(1, 37, 5)


@pytest.fixture
def rig():
    empty_scene()
    bpy.context.view_layer.objects.active = added = add_mannequin()
    return added


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A file with a take of each kind, and the places of everything in each."""
    empty_scene()
    rig, crate = add_mannequin(location=(1, 2, 0)), sets.box((3, 0, 1), (0.4, 0.4, 0.4))
    bpy.context.view_layer.objects.active = rig
    shots = {
        "Walk": lambda: api.walk(rig, seconds=3, root_motion="OBJECT", colliders=[api.Collider(crate, mass=5)]),
        "Steep": lambda: api.snowboard(rig, seconds=1.5, slope=25, stop=False),
        "Gentle": lambda: api.snowboard(rig, seconds=1.5, slope=10, stop=False),
        "Jump": lambda: api.jump(rig, height=0.15),
    }
    seen = {"Source": places()}
    for name, shot in shots.items():
        api.drop_take(rig)
        api.rename_take(rig, take=shot().action, name=name)
        seen[name] = places()
    path = str(tmp_path_factory.mktemp("takes") / "takes.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return path, seen


@pytest.fixture
def opened(saved):
    """With no add-on registered."""
    bpy.ops.wm.open_mainfile(filepath=saved[0])
    return bpy.data.objects["Mannequin"], saved[1]


def heads(rig, frames=FRAMES, names=None):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([rig.matrix_world @ rig.pose.bones[name].head for name in names or rig.pose.bones.keys()])
    return np.array(found)


def places():
    """A few vertices of every mesh that shows, on each of some frames."""
    found = {}
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        for each in (each for each in bpy.context.scene.objects if each.type == "MESH" and not each.hide_viewport):
            mesh = each.evaluated_get(bpy.context.evaluated_depsgraph_get())
            some = mesh.data.vertices[:][:: 1 + len(mesh.data.vertices) // 200]
            found.setdefault(each.name, []).append([mesh.matrix_world @ vertex.co for vertex in some])
    return {name: np.array(points) for name, points in found.items()}


def furthest(ours, theirs):
    assert ours.keys() == theirs.keys()
    return max(np.linalg.norm(ours[name] - theirs[name], axis=-1).max() for name in ours)


def test_every_take_survives_saving_and_plays_as_it_was_baked(opened):
    rig, seen = opened
    assert not hasattr(rig, "surefoot") and furthest(places(), seen["Jump"]) == 0
    assert [take.name for take in api.takes(rig)] == ["Gentle", "Jump", "Steep", "Walk"]
    for name in ("Walk", "Steep", "Jump", "Gentle", "Walk"):
        api.play_take(rig, take=name)
        assert furthest(places(), seen[name]) < 1e-5, name
    api.drop_take(rig)
    assert rig.animation_data.action.name == "Mannequin Walk" and furthest(places(), seen["Source"]) < 1e-5


def test_deleting_every_take_leaves_only_the_source(opened):
    rig, seen = opened
    api.take_to_nla(rig, take="Steep")
    for take in api.takes(rig):
        api.delete_take(rig, take=take)
    assert bpy.data.actions.keys() == ["Mannequin Walk"] and furthest(places(), seen["Source"]) < 1e-5
    assert [mesh.name for mesh in bpy.data.meshes if not mesh.users] == []


@pytest.mark.parametrize("name", ["Walk", "Jump", "Steep"])
def test_a_strip_plays_the_take_within_its_frames_and_the_source_outside(opened, name):
    rig, frames = opened[0], range(1, 37)
    api.drop_take(rig)
    source = heads(rig, frames)
    api.play_take(rig, take=name)
    take = heads(rig, frames)
    api.take_to_nla(rig, frames=(6, 32), blend_in=8, blend_out=6)
    blended = heads(rig, frames)
    assert np.abs(blended - source)[np.r_[:6, 31:36]].max() < 1e-4 and np.abs(blended - take)[13:26].max() < 1e-4
    between = np.linalg.norm(blended - source, axis=2) + np.linalg.norm(blended - take, axis=2)
    assert (between - np.linalg.norm(take - source, axis=2)).max() < 0.5 and np.abs(blended - take)[9].max() > 0.01
    api.drop_take(rig)
    assert np.abs(heads(rig, frames) - source).max() < 1e-4


def test_a_blend_goes_the_short_way_round_and_the_next_bake_still_finds_the_cycle(rig):
    for curve in actions.curves_of(rig, rig.animation_data.action):
        for key in curve.keyframe_points if curve.data_path.endswith("quaternion") else ():
            key.co.y, key.handle_left.y, key.handle_right.y = -key.co.y, -key.handle_left.y, -key.handle_right.y
    first = api.walk(rig, seconds=1.5).action
    keys = keys_of(rig, first)
    api.take_to_nla(rig, blend_in=10)
    assert heads(rig, range(1, 12), ["head"])[..., 2].min() > 1.4
    bpy.context.scene.frame_set(25)
    again = keys_of(rig, api.walk(rig, seconds=1.5).action)
    assert {address: again[address] for address in keys} == keys


@pytest.mark.parametrize(("name", "tolerance"), [("Walk", 0.01), ("Walk", 0.002), ("Jump", 0.01), ("Steep", 0.01)])
def test_reduced_keys_keep_every_joint_within_the_tolerance(opened, name, tolerance):
    rig, seen = opened
    api.play_take(rig, take=name)
    take = rig.animation_data.action
    frames, keys = range(1, int(take.frame_range[1]) + 1), keys_of(rig, take)
    before, reduction = heads(rig, frames), api.reduce_keys(rig, tolerance=tolerance)
    assert np.linalg.norm(heads(rig, frames) - before, axis=2).max() <= reduction.error + 1e-6 <= tolerance
    assert furthest(places(), seen[name]) < 1.5 * tolerance and keys_of(rig, take) == keys
    assert reduction.keys_after < reduction.keys_before * (0.5 if tolerance > 0.005 else 0.8)
    edited = max(actions.curves_of(rig, reduction.action), key=lambda curve: len(curve.keyframe_points))
    assert {(key.interpolation, key.handle_left_type) for key in edited.keyframe_points} == {("BEZIER", "ALIGNED")}


@pytest.mark.parametrize("seed", range(4))
def test_knots_keep_the_tolerance_by_scipys_spline(seed):
    from scipy.interpolate import CubicHermiteSpline

    random = np.random.default_rng(seed)
    values, tolerance = random.normal(size=(300, 3)).cumsum(axis=0).cumsum(axis=0), random.uniform(0.5, 5)
    knots = fewest_knots(values, tolerance)
    spline = CubicHermiteSpline(knots, values[knots], slopes_of(values)[knots])
    assert np.linalg.norm(spline(np.arange(300)) - values, axis=1).max() <= tolerance and len(knots) < 150


def export_and_import(kind, path):
    if kind == "glb":
        options = {"export_animation_mode": "ACTIVE_ACTIONS", "export_anim_single_armature": False}
        # Blender 4.2's glTF add-on sets the window's scene, which can crash a process that has long run with no window.
        bpy.ops.wm.save_as_mainfile(filepath=(blend := path + ".blend"), copy=True)
        steps = [
            f"wm.open_mainfile(filepath={blend!r})",
            f"export_scene.gltf(filepath={path!r}, use_visible=True, **{options})",
            "wm.read_homefile(use_empty=True, use_factory_startup=True)",
            f"import_scene.gltf(filepath={path!r})",
            f"wm.save_as_mainfile(filepath={blend!r})",
        ]
        script = "; ".join(["import bpy, os", *(f"bpy.ops.{step}" for step in steps), "os._exit(0)"])
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
        bpy.ops.wm.open_mainfile(filepath=blend)
    else:
        options = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "use_visible": True}
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_simplify_factor=0, add_leaf_bones=False, **options)
        empty_scene()
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    return next(each for each in bpy.data.objects if each.type == "ARMATURE")


@pytest.mark.parametrize("kind", ["glb", "fbx"])
@pytest.mark.parametrize(("name", "prop"), [("Walk", "Box"), ("Jump", "Box"), ("Steep", "Mannequin Board")])
def test_a_take_and_its_props_play_the_same_after_export(opened, tmp_path, kind, name, prop):
    def track():
        return [bpy.context.scene.frame_set(f) or bpy.data.objects[prop].matrix_world.translation[:] for f in FRAMES]

    rig, bpy.context.scene.frame_end = opened[0], 36
    api.play_take(rig, take=name)
    names = rig.pose.bones.keys()
    before = heads(rig, names=names), track()
    rig = export_and_import(kind, str(tmp_path / f"take.{kind}"))
    assert np.abs(heads(rig, names=names) - before[0]).max() < 1e-3
    assert np.abs(np.subtract(track(), before[1])).max() < 1e-3


def test_takes_are_compared_from_where_they_part(rig):
    calm, again = (api.walk(rig, seconds=2).action for _ in range(2))
    api.walk(rig, seconds=2, pushes=[api.Push(0.5, (1, 0, 0), 0.5)])
    assert api.compare_takes(rig, take=again, other=calm).parts_at is None
    found = api.compare_takes(rig, other=calm)
    assert 13 < found.parts_at <= 16 and 0.05 < found.furthest < 1


def test_bad_requests_are_refused_and_change_nothing(opened):
    rig, other = opened[0], add_mannequin()
    before = bpy.data.actions.keys(), rig.animation_data.action
    for call, said in [
        (lambda: api.play_take(rig, take="Mannequin Walk"), "not a take"),
        (lambda: api.play_take(other, take="Walk"), "not a take"),
        (lambda: api.delete_take(other), "playing no take"),
        (lambda: api.rename_take(rig, name="Walk"), "already called"),
        (lambda: api.rename_take(rig, name=" "), "some text"),
        (lambda: api.take_to_nla(rig, take="Walk", frames=(1, 999)), "runs from frame 1 to 73"),
        (lambda: api.take_to_nla(rig, frames=(1, 11), blend_in=8, blend_out=8), "Shorten"),
        (lambda: api.reduce_keys(rig, tolerance=0), "tolerance"),
        (lambda: api.takes(None), "armature"),
    ]:
        with pytest.raises(api.SurefootError, match=said):
            call()
    assert (bpy.data.actions.keys(), rig.animation_data.action) == before and not rig.animation_data.nla_tracks


def test_a_bake_from_before_there_were_records_is_a_take(rig):
    cycle, old = rig.animation_data.action, api.walk(rig, seconds=0.2).action
    del old[record.KEY]
    api.drop_take(rig)
    assert rig.animation_data.action == cycle and api.takes(rig) == [old]
    api.rename_take(rig, take=old, name="Old")
    api.play_take(rig, take="Old")
    with pytest.raises(api.SettingError, match="Bake it again"):
        api.simulated(rig)
    old[record.KEY]["version"] += 1
    with pytest.raises(api.SettingError, match="newer Surefoot"):
        api.drop_take(rig)


def test_the_buttons_and_the_list(opened):
    surefoot.register()
    try:
        rig, ops = opened[0], bpy.ops.surefoot
        bpy.context.scene.surefoot_take = bpy.data.actions.find("Walk")
        ops.compare_take(take="Jump")
        ops.rename_take(name="Stroll")
        assert (rig.animation_data.action.name, rig.surefoot.compared.name) == ("Stroll", "Jump")
        ops.reduce_keys()
        ops.fit_range()
        ops.take_to_nla(frame_start=10, blend_in=3)
        strip = rig.animation_data.nla_tracks[-1].strips[0]
        assert (strip.action.name, strip.frame_start, strip.frame_end, strip.blend_in) == ("Stroll Reduced", 10, 73, 3)
        ops.delete_take()
        assert bpy.context.scene.frame_end == 73 and not ops.drop_take.poll() and bpy.context.scene.surefoot_take == -1
    finally:
        surefoot.unregister()
