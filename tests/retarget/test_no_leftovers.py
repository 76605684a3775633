"""Reading a scene makes copies of meshes and curves, of which nothing may stay in the file."""

import bpy
import sets
from puppet import empty_scene

from surefoot import api
from surefoot.mannequin import add_mannequin


def with_animated_shape(subject):
    subject.shape_key_add(name="Basis")
    subject.shape_key_add(name="Smile").keyframe_insert("value", frame=1)
    subject.data.materials.append(bpy.data.materials.new("Paint"))
    return subject


def users():
    kinds = ("actions", "armatures", "curves", "materials", "meshes", "objects", "scenes", "shape_keys")
    return {(kind, each.name): each.users for kind in kinds for each in getattr(bpy.data, kind)}


def test_shape_keys_and_materials_are_as_they_were_after_a_bake():
    empty_scene()
    rig = add_mannequin()
    with_animated_shape(rig.children[0])
    path, ground = sets.curve([(0, 0), (0, -3)], "BEZIER"), sets.box((0, 0, -0.5), (9, 9, 1))
    for each in (path, ground):
        with_animated_shape(each)
    before = users()
    api.walk(rig, seconds=0.2, path=path, ground=ground)
    api.delete_take(rig)
    rig.animation_data.action.use_fake_user = bool(before["actions", "Mannequin Walk"] > 1)
    assert users() == before
    rig.pose.bones["head"].name = "skull"  # Blender then visits every action in the file
    empty_scene()
