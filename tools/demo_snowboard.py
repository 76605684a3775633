"""The demo's snowboard runs: down a hill with gates and a jump, and from key poses."""

from typing import Any

import filming
import mountains
import numpy as np
import sets
from shot import Shot

from surefoot import api
from surefoot.physics.maths import Array

GATES = [(2.5, -12), (-2.5, -25), (0, -38), (0, -130)]
LIP, AIR = 58.0, 1.0  # m down the hill, and the s of air that the kicker is shaped for
ROLLS = 0.2  # m RMS
SNOW = ((0.55, 0.59, 0.66), (0.50, 0.54, 0.62))
FLAGS = ((0.8, 0.08, 0.05), (0.05, 0.2, 0.8))
TILE = 2.0  # m
POLE = 1.5  # m that a flag stands inside its gate, clear of the leaning rider


def hillside(heights: mountains.Heights, step: float = TILE) -> Any:
    """Faintly chequered, so that speed shows."""
    xs, ys = np.arange(-40, 40, TILE / 2), np.arange(-175, 20, step)
    ground = sets.land(heights, xs, ys)
    tiles = np.add.outer(xs[:-1] // TILE, ys[:-1] // TILE).astype(int) % 2
    filming.paint(ground.data, SNOW, tiles.ravel().tolist())
    ground.display.show_shadows = False
    return ground


def mountain(x: Array, y: Array) -> Array:
    """Rolling ground, groomed smooth around a kicker."""
    rough = np.clip(np.maximum(np.abs(y + LIP + 45) - 60, np.abs(x) - 5) / 8, 0, 1)
    rolls = mountains.rolls(np.random.default_rng(3), ROLLS)(x, y) * rough * rough * (3 - 2 * rough)
    return y * np.tan(np.radians(mountains.IN_RUN)) + mountains.jump(AIR)(-y - LIP) + rolls


def descent(rig: Any) -> Any:
    for number, (x, y) in enumerate(GATES):
        place = np.array([x - (np.sign(x) or 1) * POLE, y])
        flag = sets.box((*place, float(mountain(*place)) + 0.3), (0.07, 0.07, 0.7), "Flag")
        filming.paint(flag.data, [FLAGS[number % 2]], [0] * len(flag.data.polygons))
    return api.snowboard(rig, ground=hillside(mountain, 0.25), gates=GATES, speed=8, spins=[((0, -LIP), 180)])


def keyed(rig: Any) -> Any:
    return api.snowboard(rig, ground=hillside(lambda x, y: y * np.tan(np.radians(15))), poses=api.three_turns(rig))


SHOTS = [
    Shot("snowboard", descent, bearings=(-125, -70), tilt=4, distance=6.5, floor=False),
    Shot("three_turns", keyed, bearings=(-130, -90), tilt=6, distance=6.5, floor=False),
]
