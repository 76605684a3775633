import bpy  # noqa: F401 (it provides mathutils)
import numpy as np
import pytest
from mathutils import Euler, Matrix, Quaternion

from surefoot.physics.maths.transforms import X, Y, Z, compose, turn, unit
from surefoot.retarget.blender.actions import bone_path
from surefoot.retarget.blender.keys import transform_curves


def decode(values, mode):
    if mode == "QUATERNION":
        return Quaternion(values).to_matrix()
    return Matrix.Rotation(values[0], 3, values[1:]) if mode == "AXIS_ANGLE" else Euler(values, mode).to_matrix()


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
@pytest.mark.parametrize("axis", [X, Y, Z, unit(np.array([1.0, 2.0, 3.0]))])
def test_two_full_turns_are_keyed_truly_and_without_a_flip(mode, axis):
    rotations = turn(axis, np.linspace(-1, 4 * np.pi, 400))
    curves = transform_curves("", compose(rotations, np.zeros(3)), mode)
    values = np.column_stack([column for (path, _), column in curves.items() if path.startswith("rotation")])
    assert np.abs(np.array([decode(row, mode) for row in values]) - rotations).max() < 1e-5
    assert np.abs(np.diff(values, axis=0)).max() < 0.3


def test_a_bones_path_is_escaped_as_blender_escapes_it():
    name = "".join(map(chr, range(1, 300)))
    assert bone_path(name) == f'pose.bones["{bpy.utils.escape_identifier(name)}"]'
