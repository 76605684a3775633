import numpy as np
import pytest

from surefoot.runtime.memory import SHARED
from surefoot.runtime.packing import Foreign, is_whole, pack, unpack

TABLE = np.random.default_rng(0).normal(size=(400, 12, 16))
VIEWS = [TABLE, TABLE.T, TABLE[:, 3], TABLE[::-2, :, ::3], TABLE.swapaxes(0, 1), np.broadcast_to(TABLE[0, 0], (5, 16))]


def sent(value, foreign):
    pieces = [bytearray(each) for each in pack(value, foreign)]
    assert is_whole(pieces) and not is_whole(pieces[:-1])
    return pieces


@pytest.mark.parametrize("view", VIEWS)
def test_an_array_keeps_its_values_and_its_layout(view):
    copy = unpack(sent(view, []))
    assert np.array_equal(copy, view) and copy.strides == view.strides and copy.flags.writeable


def test_what_is_blenders_stays_behind_and_is_found_again():
    class Rig:
        bl_rna = None

    rig, foreign = Rig(), []
    there = unpack(sent({"rig": rig, "memory": SHARED}, foreign))
    assert there == {"rig": Foreign(0), "memory": SHARED}
    assert unpack(sent([there["rig"]], []), foreign) == [rig]
