"""The demo's snowboard runs: through gates, and from key poses."""

from typing import Any

import filming
import numpy as np
import sets
from shot import Shot

from surefoot import api

GATES = [(2.5, -12), (-3, -24), (2, -36), (-2.5, -48), (3, -60), (-3, -72)]
SNOW = ((0.55, 0.59, 0.66), (0.50, 0.54, 0.62))
FLAGS = ((0.8, 0.08, 0.05), (0.05, 0.2, 0.8))
TILE = 2.0  # m
POLE = 1.5  # m that a flag stands inside its gate, clear of the leaning rider


def hillside(degrees: float) -> Any:
    """Faintly chequered, so that speed shows."""
    xs, ys = np.arange(-50, 50, TILE), np.arange(-130, 30, TILE)
    ground = sets.land(lambda x, y: y * np.tan(np.radians(degrees)), xs, ys)
    filming.paint(ground.data, SNOW, (np.indices((len(xs) - 1, len(ys) - 1)).sum(axis=0) % 2).ravel().tolist())
    ground.display.show_shadows = False
    return ground


def slalom(rig: Any) -> Any:
    for number, (x, y) in enumerate(GATES):
        flag = sets.box((x - np.sign(x) * POLE, y, y * np.tan(np.radians(20)) + 0.3), (0.07, 0.07, 0.7), "Flag")
        filming.paint(flag.data, [FLAGS[number % 2]], [0] * len(flag.data.polygons))
    return api.snowboard(rig, ground=hillside(20), gates=GATES)


def keyed(rig: Any) -> Any:
    return api.snowboard(rig, ground=hillside(15), poses=api.three_turns(rig))


SHOTS = [
    Shot("snowboard", slalom, bearings=(-125, -70), tilt=4, distance=6.5, floor=False),
    Shot("three_turns", keyed, bearings=(-130, -90), tilt=6, distance=6.5, floor=False),
]
