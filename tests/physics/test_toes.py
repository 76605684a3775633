import numpy as np
import pytest
from outings import strip, walk, walker

from surefoot.physics.control.pace import Pace
from surefoot.physics.terrain import Terrain
from surefoot.physics.toes import with_toe_floors


@pytest.mark.parametrize("gradient, tilt", [(0.3, np.arctan(0.3)), (-0.3, 0), (50, 0)])
def test_the_toes_floor_follows_a_rise_but_not_a_drop_or_a_riser(gradient, tilt):
    body, take = walker()[0], walk(seconds=0.1, pace=Pace(speed=0.0))
    sole = body.soles[0]
    ball = (sole.ball - sole.heel) / 2
    ground = Terrain(*strip([(-1, 0), (ball, 0), (ball + 0.1, np.clip(0.1 * gradient, -1, 0.15)), (1, 0.15)]))
    normals = with_toe_floors(body, take, ground).floors[0, :, :3]
    assert np.allclose(np.arccos(normals[:, 2].clip(-1, 1)), tilt, atol=0.07)
