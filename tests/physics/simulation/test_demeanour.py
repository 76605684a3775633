from types import SimpleNamespace

import numpy as np
import pytest
from outings import walker

from surefoot.physics.simulation.demeanour import Demeanour, Manners


@pytest.mark.parametrize("later, shows", [(0.0125, True), (9.0, False)])
def test_a_blow_startles_at_once_but_not_after_a_fall_and_getting_up(later, shows):
    demeanour, level = Demeanour(walker()[0], Manners()), np.tile(np.eye(3), (14, 1, 1))
    demeanour.jolt(2 + 0j, 0.0)
    turns = demeanour.turns(SimpleNamespace(expected=0j), later, 0.0, 0j, False, level[0], level)
    assert (turns is not None) == shows
