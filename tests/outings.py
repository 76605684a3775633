"""A walker that needs no file and no Blender, grounds for it to cross, and measures of how it did."""

import functools

import numpy as np
from scipy.spatial.transform import Rotation

from surefoot.mannequin import Proportions, WalkStyle
from surefoot.mannequin.walk import walk_cycle, walk_skeleton
from surefoot.physics.body.segments import COUNT, FOOT
from surefoot.physics.navigation.course import path_course
from surefoot.physics.scenarios.gait_fitting import build_gait
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.world.terrain import Terrain
from surefoot.retarget.measure.measure import measure
from surefoot.runtime.background import complete


@functools.cache
def walker():
    """The mannequin's body and gait."""
    shape, style = Proportions(), WalkStyle()
    roles = {bone.role: name for name, bone in shape.bones.items() if bone.role}
    body = measure(walk_skeleton(shape, style, np.linspace(0, 1, 33)), roles).body
    return body, build_gait(body, walk_cycle(shape, style))


def walk(**request):
    take = complete(simulate_walk(*walker(), WalkRequest(**request)))
    assert take.fall_time is None
    return take


def level(points):
    return np.column_stack([np.asarray(points, dtype=float), np.zeros(len(points))])


def walk_along(points, cyclic=False, mid_stride=False, **request):
    course, placement = path_course(level(points), walker()[0].leg, cyclic, mid_stride)
    return walk(course=course, placement=placement, mid_stride=mid_stride, until_arrival=True, seconds=25, **request)


def strip(profile, half_width=3.0):
    """Vertices and triangles of a profile of (X, Z), drawn out along Y."""
    vertices = np.array([(x, y, z) for x, z in profile for y in (-half_width, half_width)], dtype=float)
    first = 2 * np.arange(len(profile) - 1)[:, None]
    return vertices, np.concatenate([first + (0, 2, 3), first + (0, 3, 1)])


def stairs(start, rise, count=4, tread=0.3):
    steps = [(start + tread * step, rise * (step + top)) for step in range(count) for top in (0, 1)]
    return Terrain(*strip([(-3, 0), *steps, (9, rise * count)]))


def field(height, cell=0.05):
    x, y = np.meshgrid(np.arange(-1, 6, cell), np.arange(-2, 2.01, cell), indexing="ij")
    row, first = x.shape[1], np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    triangles = np.concatenate([first + (0, row, row + 1), first + (0, row + 1, 1)])
    return Terrain(np.column_stack([x.ravel(), y.ravel(), height(x, y).ravel()]), triangles)


def rotations(take):
    return Rotation.from_quat(take.orientations.reshape(-1, 4)).as_matrix().reshape(-1, COUNT, 3, 3)


def soles(take):
    """The corners (n, 2, 4, 3) of both soles."""
    body, turned = walker()[0], rotations(take)
    corners = np.array([sole.corners for sole in body.soles])
    return body.joints(take.root, turned)[:, FOOT, None] + np.einsum("nsij,skj->nski", turned[:, FOOT], corners)


def strays(take, points):
    """The furthest that the hips are from a line of closely spaced points."""
    return np.linalg.norm(take.root[::10, None, :2] - points, axis=2).min(axis=1).max()
