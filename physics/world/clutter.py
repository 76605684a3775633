"""The ground as a character knows it, once it has run into something that lies on it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from ...errors import SettingError
from ..maths import Array
from .ground import Ground
from .terrain import Terrain

_AROUND, _HEADROOM = 4.0, 1.2  # legs within which it is taken in, and over the feet beyond which it is not in the way
_STEPPED_OVER = 0.25  # legs
_WALL = 0.2  # legs over the hips, from which a thing is not something to step on or over
_AROUND_A_POINT = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


@dataclass(frozen=True)
class Cluttered:
    """Only the heights change. The simulator has the props already."""

    bare: Ground
    clutter: Terrain
    headroom: float
    outlines: tuple[Array, ...]  # the points (k, 3) of each thing
    berth: float = 0.0  # m by which each is taken to be wider
    lift: float = 0.0  # and higher

    def heights(self, points: Array, near: float) -> Array:
        around = points[..., None, :] + self.berth * _AROUND_A_POINT[: 1 + 4 * bool(self.berth)]
        tops = np.fmax.reduce(self.clutter.heights(around, near), axis=-1) + self.lift
        return np.asarray(np.fmax(self.bare.heights(points, near), np.where(tops > near + self.headroom, np.nan, tops)))

    def in_the_way(self, leg: float) -> list[Array]:
        """The points (k, 2) of each thing that is too high to step over."""
        return [points[:, :2] for points in self.outlines if np.ptp(points[:, 2]) > _STEPPED_OVER * leg]

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        return self.bare.patches_near(point, radius)

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        return self.bare.patch(key)


def cluttered(ground: Ground, things: list[Array], place: Array, leg: float) -> Ground:
    """With those faces (m, 3, 3) of each of the `things` that are near the `place` of the hips."""
    reach = _AROUND * leg
    near = [
        faces[((faces.min(axis=1) < place + reach) & (faces.max(axis=1) > place - reach)).all(1)] for faces in things
    ]
    outlines = tuple(faces.reshape(-1, 3) for faces in near if len(faces))
    if not (low := [points for points in outlines if points[:, 2].max() < place[2] + _WALL * leg]):
        return ground
    corners = np.concatenate(low)
    try:
        return Cluttered(ground, Terrain(corners, np.arange(len(corners)), _HEADROOM * leg), _HEADROOM * leg, outlines)
    except SettingError:  # a wall with no top
        return ground
