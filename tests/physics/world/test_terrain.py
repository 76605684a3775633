import numpy as np
import pytest
from outings import field, stairs, strip

from surefoot.errors import SettingError
from surefoot.physics.world.ground import follow
from surefoot.physics.world.terrain import Terrain


def joined(*meshes):
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    triangles = [mesh[1] + first for mesh, first in zip(meshes, firsts, strict=False)]
    return Terrain(np.concatenate([mesh[0] for mesh in meshes]), np.concatenate(triangles))


def test_heights_are_exact_on_a_plane_even_at_vertices_and_edges():
    ground = field(lambda x, y: 0.3 * x - 0.1 * y)
    points = np.random.default_rng(0).uniform((-1, -2), (5.9, 2), (2, 500, 2))
    points[0] = np.round(points[0] * 20) / 20
    assert ground.heights(points, 0.0) == pytest.approx(points @ (0.3, -0.1))


def test_there_is_no_height_beyond_the_mesh():
    points = np.array([(-3.01, 0), (0, 3.01), (1e12, -1e12), (np.nan, 0)])
    assert np.isnan(stairs(1, 0.15).heights(points, 0.0)).all()


def test_a_tiny_tile_is_found_on_a_giant_floor():
    ground = joined(strip([(-5000, 0), (5000, 0)], 5000), strip([(7, 0.02), (7.01, 0.02)], 0.005))
    assert ground.heights(np.array([(7.005, 0), (7.02, 0), (-4999, 4999)]), 0.0) == pytest.approx([0.02, 0, 0])


@pytest.mark.parametrize(("near", "height"), [(-9, 0), (0, 0), (0.9, 0), (2.4, 2.5), (40, 2.5)])
def test_the_level_is_the_one_that_the_feet_are_near(near, height):
    ground = joined(strip([(-3, 0), (3, 0)]), strip([(-3, 2.5), (3, 2.5)]))
    assert ground.heights(np.zeros(2), near) == height


def test_a_line_climbs_a_ramp_that_stands_on_a_floor():
    ground = joined(strip([(-1, 0), (20, 0)]), strip([(0, 0), (20, 5)]))
    x = np.arange(0, 20, 0.1)
    assert follow(ground, np.column_stack([x, 0 * x]), 0.0, 8) == pytest.approx(x / 4)


def test_patches_are_small_local_and_hold_each_triangle_once():
    ground = field(lambda x, y: 0 * x)
    every = [ground.patch(key) for key in ground.patches_near(np.zeros(3), 99)]
    assert all(len(vertices) <= 8000 and len(triangles) <= 10000 for vertices, triangles in every)
    centres = np.concatenate([vertices[triangles].mean(axis=1) for vertices, triangles in every])
    assert len(np.unique(centres.round(6), axis=0)) == len(centres) == 2 * 139 * 80
    assert 0 < len(ground.patches_near(np.zeros(3), 0.5)) < len(every) / 2
    assert not ground.patches_near(np.array([0, 0, 5.0]), 1)


@pytest.mark.parametrize(
    ("mesh", "words"),
    [
        ((np.zeros((3, 3)), np.zeros((0, 3))), "no faces"),
        (strip([(0, 0), (1, np.nan)]), "not numbers"),
        (strip([(0, 0), (0, 1)]), "upright"),
    ],
)
def test_a_mesh_that_cannot_be_walked_on_is_refused(mesh, words):
    with pytest.raises(SettingError, match=words):
        Terrain(*mesh)
