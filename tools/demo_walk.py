"""The demo's walks: a plain one, a path over terrain, a stumble and a fall."""

from typing import Any

import filming
import numpy as np
import sets
from measures import Array
from shot import Shot

from surefoot import api

BALL = (0.75, 0.15, 0.10)
CELL = 0.125  # m
CELLS_IN_TILE = 4


def hills(x: Array, y: Array) -> Array:
    return 0.45 * np.exp(-((x - 1) ** 2 + (y + 4.5) ** 2) / 4) + 0.1 * np.sin(0.9 * x) * np.sin(0.7 * y)


def terrain(rig: Any) -> Any:
    xs, ys = np.arange(-12, 12, CELL), np.arange(-18, 8, CELL)
    ground = sets.land(hills, xs, ys)
    column, row = np.indices((len(xs) - 1, len(ys) - 1)) // CELLS_IN_TILE
    filming.paint(ground.data, filming.TILES, ((column + row) % 2).ravel().tolist())
    ground.display.show_shadows = False
    path = sets.curve([(0, 0), (-0.3, -2), (1, -4.5), (3, -6), (3, -8.5)], "BEZIER")
    return api.walk(rig, path=path, ground=ground)


def stumble(rig: Any) -> Any:
    return api.walk(rig, seconds=7, mid_stride=True, pushes=[api.Push(2, (1, 0, 0), 1.0)], rehearse=True)


def fall(rig: Any) -> Any:
    """A heavy ball is thrown at its chest. It gets up and walks on."""
    ball = sets.ball(0.28, {1: (0.5, -8.5, 1.3), 33: (0.5, -8.5, 1.3), 55: (0.05, -3, 1.2)})
    filming.paint(ball.data, [BALL], [0] * len(ball.data.polygons))
    ball.data.shade_smooth()
    return api.walk(rig, seconds=19, mid_stride=True, get_up=True, colliders=[api.Collider(ball, mass=35)])


SHOTS = [
    Shot("walk", lambda rig: api.walk(rig, seconds=8)),
    Shot("terrain", terrain, bearings=(-150, -80), tilt=14, distance=6, floor=False),
    Shot("stumble", stumble, bearings=(-105, -70)),
    Shot("fall", fall, bearings=(-15, 15), tilt=14, distance=6),
]
