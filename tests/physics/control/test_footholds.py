import numpy as np
import pytest
from outings import field, stairs, walker

from surefoot.physics.body.foot import hold_frames
from surefoot.physics.control.footholds import Footholds


def feet_at(x, height=0.0):
    return np.array([(x - 0.6, 0.08, height, 0, 0, 0), (x, -0.08, height, 0, 0, 0)])


def test_a_foot_lies_flat_on_a_slope_whichever_way_it_points():
    footholds, normal = Footholds(walker()[0], field(lambda x, y: 0.2 * x - 0.15 * y)), np.array([-0.2, 0.15, 1])
    for yaw in (0, 1, 4):
        hold = footholds.at(0, 1 + 1j, yaw, 0.0)
        assert hold[2] == pytest.approx(0.05)
        assert hold_frames(hold)[:, 2] == pytest.approx(normal / np.linalg.norm(normal))


@pytest.mark.parametrize("rise", [0.15, -0.15])
def test_a_foothold_is_on_one_tread_and_at_most_one_stair_on(rise):
    body = walker()[0]
    footholds, sole, edges = Footholds(body, stairs(1.0, rise)), body.soles[0], 1 + 0.3 * np.arange(4)
    for standing in np.arange(0.1, 0.78, 0.03):
        x, _, z, *_ = footholds.choose(0, standing + 0.7 + 0.08j, 0.0, feet_at(standing), 0.7)
        assert not ((edges > x + sole.heel - 0.01) & (edges < x + (sole.tip if rise > 0 else sole.ball))).any()
        assert abs(z) < 0.151
        assert x > standing + 0.1


def test_balance_cannot_move_a_foothold_over_an_edge():
    body = walker()[0]
    footholds, sole = Footholds(body, stairs(1.0, -0.15)), body.soles[0]
    hold = footholds.at(0, 1.1 + 0j, 0.0, 0.0)
    assert footholds.secure(0, hold, 1.11 + 0.03j) == pytest.approx(1.11 + 0.03j)
    for shift in np.arange(-0.1, 0.1, 0.01):
        assert 1.01 - sole.heel < footholds.secure(0, hold, complex(1.1 + shift)).real < 1.29 - sole.ball
