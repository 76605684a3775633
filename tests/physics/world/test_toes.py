from dataclasses import replace

import numpy as np
import pytest
from outings import soles, strip, walk, walker

from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.world.terrain import Terrain
from surefoot.physics.world.toes import with_toe_floors


@pytest.mark.parametrize("gradient, tilt", [(0.3, np.arctan(0.3)), (-0.3, 0), (50, 0)])
def test_the_toes_floor_follows_a_rise_but_not_a_drop_or_a_riser(gradient, tilt):
    body, take = walker()[0], walk(seconds=0.1, pace=Pace(speed=0.0))
    sole = body.soles[0]
    ball = (sole.ball - sole.heel) / 2
    ground = Terrain(*strip([(-1, 0), (ball, 0), (ball + 0.1, np.clip(0.1 * gradient, -1, 0.15)), (1, 0.15)]))
    normals = with_toe_floors(body, take, ground).floors[0, :, :3]
    assert np.allclose(np.arccos(normals[:, 2].clip(-1, 1)), tilt, atol=0.07)


@pytest.mark.parametrize("lifted, floor", [(0.0, 0.0), (0.02, 0.02), (0.1, 0.04)])
def test_the_floor_of_a_foot_in_the_air_rises_to_the_bump_under_it_but_not_past_the_foot(lifted, floor):
    take = walk(seconds=0.1, pace=Pace(speed=0.0))
    raised = replace(take, root=take.root + (0, 0, lifted))
    *normal, offset = with_toe_floors(walker()[0], raised, Terrain(*strip([(-1, 0.04), (1, 0.04)]))).floors[0, 0]
    under_ball = (offset - soles(take)[0, 0, 2, :2] @ normal[:2]) / normal[2]
    assert under_ball == pytest.approx(floor, abs=0.004)
