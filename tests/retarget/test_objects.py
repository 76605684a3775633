"""Curves, meshes and motion, read as arrays."""

import bpy
import numpy as np
import pytest
import sets
from puppet import empty_scene, scene_state

from surefoot.retarget.blender.objects import centre_lines, viewed

SQUARE = [(0, 0), (2, 0), (2, 2), (0, 2)]


@pytest.fixture(autouse=True)
def scene():
    empty_scene()


@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
@pytest.mark.parametrize("cyclic", [False, True])
def test_a_curve_is_its_centre_line_whatever_its_bevel_and_transform(kind, cyclic):
    path = sets.curve(SQUARE, kind, cyclic)
    [(plain, closed)] = centre_lines(path)
    assert closed == cyclic and (len(plain) == 4 if kind == "POLY" else len(plain) > 100)
    if kind != "NURBS" or not cyclic:
        assert plain[0] == pytest.approx((0, 0, 0), abs=1e-5) and plain[len(plain) // 4, 0] > 1
    path.data.dimensions, path.data.fill_mode = "2D", "BOTH"
    path.data.bevel_depth = path.data.extrude = 0.2
    path.modifiers.new("Array", "ARRAY")
    path.parent, path.scale, path.rotation_euler.z = sets.link("Parent", location=(5, 0, 1)), (2, 2, 2), np.pi
    path.hide_viewport = True
    before = scene_state()
    [(moved, closed)] = centre_lines(path)
    assert closed == cyclic and moved == pytest.approx(plain * -2 + (5, 0, 1), abs=1e-4)
    assert scene_state() == before and len(bpy.data.curves) == 1 and path.data.bevel_depth > 0


def test_a_hook_bends_a_curve():
    path = sets.curve(SQUARE)
    hook = path.modifiers.new("Hook", "HOOK")
    hook.object = sets.link("Handle")
    hook.vertex_indices_set([3])
    bpy.context.view_layer.update()
    hook.object.location.y = 3
    assert centre_lines(path)[0][0][-1] == pytest.approx((0, 5, 0))


def test_a_curve_is_read_while_it_is_edited():
    path = bpy.context.view_layer.objects.active = sets.curve(SQUARE)
    bpy.ops.object.mode_set(mode="EDIT")
    path.data.splines[0].points[3].co.y = 7
    assert centre_lines(path)[0][0][-1] == pytest.approx((0, 7, 0))
    assert bpy.context.mode == "EDIT_CURVE"


def test_a_mesh_has_its_modifiers_and_transform_even_while_it_is_edited():
    box = sets.box((0, 0, 3), (2, 1, 1))
    box.modifiers.new("Array", "ARRAY").count = 3
    bpy.ops.object.mode_set(mode="EDIT")
    with viewed(box) as view:
        vertices, triangles = view.mesh()
    assert triangles.shape == (36, 3) and triangles.max() == len(vertices) - 1
    assert (*vertices.min(axis=0), *vertices.max(axis=0)) == pytest.approx((-1, -0.5, 2.5, 5, 0.5, 3.5))


def test_instances_and_bevelled_curves_have_geometry():
    parts = bpy.data.collections.new("Parts")
    parts.objects.link(sets.box((0, 0, 0), (1, 1, 1)))
    instancer, pipe = sets.link("Instancer", location=(4, 0, 0)), sets.curve([(0, 0), (2, 0)])
    instancer.instance_type, instancer.instance_collection, pipe.data.bevel_depth = "COLLECTION", parts, 0.25
    with viewed(instancer) as view:
        assert view.mesh()[0].mean(axis=0) == pytest.approx((4, 0, 0))
    with viewed(pipe) as view:
        assert np.ptp(view.mesh()[0], axis=0) == pytest.approx((2, 0.5, 0.5), abs=0.01)


def test_a_track_starts_on_the_first_frame_and_ends_at_rest():
    scene = bpy.context.scene
    rider = sets.link("Rider")
    rider.parent = sets.moving(sets.link("Cart"), {1: (0, 0, 0), 21: (20, 0, 0)})
    scene.frame_start = 11
    scene.frame_set(15)
    before = scene_state()
    with viewed(rider) as view:
        assert view.track(100)[:, 0, 3] == pytest.approx(np.arange(10, 21))
    assert scene_state() == before
