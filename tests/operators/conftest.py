import bpy
import pytest
from puppet import empty_scene

import surefoot


@pytest.fixture
def rig():
    """The mannequin, active in an empty file, with the add-on enabled."""
    empty_scene()
    surefoot.register()
    bpy.ops.surefoot.add_mannequin()
    yield bpy.context.active_object
    surefoot.unregister()
