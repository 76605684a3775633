from dataclasses import replace

import numpy as np
import pytest
from outings import rotations, soles, walk, walker

from surefoot.errors import SettingError
from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.motion.clips import Placement
from surefoot.physics.scenarios.seamless import seamless_loop, seconds_for_loop


@pytest.fixture(scope="module")
def take():
    return walk(mid_stride=True, seconds=seconds_for_loop(*walker(), Pace()), placement=Placement((1, 2, 0), np.pi / 2))


@pytest.mark.parametrize("fps", [24, 29.97, 60])
def test_the_ends_meet_after_a_whole_number_of_frames(take, fps):
    loop = seamless_loop(take, fps, in_place=True)
    figures = loop.report["loop"]
    assert (len(loop.root) - 1) * loop.interval * fps == pytest.approx(figures["frames"])
    assert figures["frames"] == pytest.approx(walker()[1].period * fps, abs=1)
    assert rotations(loop)[-1] == pytest.approx(rotations(loop)[0])
    assert loop.root[-1] == pytest.approx(loop.root[0])
    assert loop.phase[-1] - loop.phase[0] == pytest.approx(1)
    assert figures["gap"] < 0.005
    assert figures["gap_degrees"] < 2
    corners = soles(loop)
    kinks = np.abs(np.diff(np.concatenate([corners, corners[1:2]]), 2, axis=0)).max(axis=(1, 2, 3))
    assert kinks[-1] <= kinks[:-1].max()


def test_root_motion_is_one_stride_straight_ahead(take):
    loop = seamless_loop(take, 30)
    assert loop.root[0, :2] == pytest.approx(take.root[0, :2])
    assert loop.root[-1] - loop.root[0] == pytest.approx((0, walker()[1].stride, 0), abs=0.03)
    assert soles(loop)[..., 2].min() > -0.003


def test_the_gap_that_is_closed_is_reported(take):
    climbing = replace(take, root=take.root + np.outer(take.phase, (0, 0, 0.03)))
    loop = seamless_loop(climbing, 30)
    assert loop.report["loop"]["gap"] == pytest.approx(0.03, abs=0.003)
    assert "gap of" in loop.warnings[-1]


def test_a_walk_with_no_steady_cycle_is_refused(take):
    for change, words in [
        ({"fall_time": 2.0}, "falls"),
        ({"phase": take.phase / 4}, "longer"),
        ({"root": take.root + np.outer(take.phase, (0, 0, 0.3))}, "level ground"),
    ]:
        with pytest.raises(SettingError, match=words):
            seamless_loop(replace(take, **change), 30)
