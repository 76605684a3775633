"""Generated rigs and cycles through the whole product. benchmarks/variants.py does the same for many more."""

import bpy
import numpy as np
import pytest
from variant_rigs import load_variant

from surefoot import api

SECONDS = 6


def heads(rig, names, frame):
    bpy.context.scene.frame_set(int(frame))
    return np.array([rig.matrix_world @ rig.pose.bones[name].head for name in names])


@pytest.mark.parametrize("seed", range(4))
def test_the_rig_in_blender_is_the_variant_that_was_drawn(seed):
    variant, rig = load_variant(seed, travel="pelvis")
    row = len(variant.frames) // 2
    drawn = np.array([node.poses[row, :3, 3] for node in variant.nodes.values()])
    built = heads(rig, variant.names.values(), variant.frames[row])
    drawn, built = (np.linalg.norm(points[:, None] - points, axis=2) for points in (drawn, built))
    assert np.allclose(built / built.max(), drawn / drawn.max(), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_variant_walks_on_the_first_click(seed):
    variant, rig = load_variant(seed)
    result = api.walk(rig, seconds=SECONDS)
    assert not result.fell, variant.describe()
    leg = [variant.roles[role] for role in ("thigh_l", "shin_l", "foot_l")]
    start, end = (heads(rig, leg, frame) for frame in result.action.frame_range)
    moved = (end - start)[0] / np.linalg.norm(np.diff(start, axis=0), axis=1).sum()
    forward = np.array([np.sin(variant.heading), -np.cos(variant.heading), 0])
    # A third of the distance, as starting and stopping take some of the time.
    assert moved @ forward > SECONDS * variant.speed / variant.proportions.leg / 3, variant.describe()
    assert abs(moved[2]) < 0.15
