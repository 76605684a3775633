import cmath

import numpy as np

from ..body import Body
from ..ground import Ground
from ..segments import Array


class Footholds:
    def __init__(self, body: Body, ground: Ground) -> None:
        self._body, self._ground = body, ground

    def at(self, side: int, place: complex, yaw: float, near: float) -> Array:
        return np.array([place.real, place.imag, self._ground.height, yaw, 0.0, 0.0])

    def choose(self, side: int, place: complex, yaw: float, standing: Array, length: float) -> Array:
        return self.at(side, place, yaw, standing[2])
