import bpy
import contact_sheet
import numpy as np
import pytest
import rigs
from PIL import Image


@pytest.mark.parametrize("bare", [False, True])
def test_strips_show_the_moving_character_and_add_nothing(bare, tmp_path):
    rig = rigs.load("mannequin").rig
    if bare:
        bpy.data.objects.remove(rig.children[0])
    before = set(bpy.data.objects)
    rows = contact_sheet.strips(rig, [1, 8], tile=(60, 90))
    contact_sheet.save(rows, tmp_path / "sheet.png")
    assert Image.open(tmp_path / "sheet.png").size == (120, 180)
    first, second = (np.array(image, float)[20:] for image in rows["side baked"])
    assert (np.abs(first - second).max(axis=2) > 30).mean() > 0.01
    assert set(bpy.data.objects) == before
