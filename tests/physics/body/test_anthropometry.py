import numpy as np
import pytest

from surefoot.physics.body import anthropometry as human


def test_the_shares_make_a_whole_body():
    assert human.SHARES.sum() == pytest.approx(1.0, abs=1e-4)


def test_a_thigh_has_the_published_inertia():
    # De Leva's 73 kg man has a 0.4222 m thigh with 0.200 kg·m² across it and 0.041 along it.
    centre, inertia = human.distribute(human.THIGH, np.zeros(3), np.array([0, 0, -0.4222]))
    assert inertia * human.THIGH.share * 73 == pytest.approx([0.200, 0.200, 0.041], abs=0.002)
    assert centre[2] == pytest.approx(-0.173, abs=0.001)


def test_a_forearm_carries_its_hand():
    centre, inertia = human.distribute(human.FOREARM, np.zeros(3), np.array([0, 0, -0.2689]))
    assert centre[2] == pytest.approx(-0.182, abs=0.002)
    assert inertia[0] * (human.FOREARM.share + human.HAND.share) * 73 == pytest.approx(0.023, abs=0.002)
