"""A triangle mesh as ground: heights for the planner, and patches for the simulator."""

from collections.abc import Hashable, Iterable

import numpy as np

from ...errors import SettingError
from ..maths import Array, stable
from .seams import seams

_PATCH = 2000  # triangles at most
_BITS = 26  # of a key, for each of a cell's column and row
_FINEST = 2.0**-24  # the smallest cell, as a share of the whole mesh
_SEAM = 1e-7  # of a triangle, by which it overlaps its neighbours, so that no point falls between two
_SHEER = 1e-4  # the cosine of the slope beyond which a face is a wall, and has no one height
_BATCH = 100_000  # triangles handled at once, which bounds the temporary arrays


class Terrain:
    """Faces count whichever way they point. Arrays are in metres, with Z up."""

    def __init__(self, vertices: Array, triangles: Array, headroom: float = 1.0, seam: float = 0.0) -> None:
        """A surface more than `headroom` above the feet is an overhang, if there is another under it.

        A gap or a groove that is no wider than `seam` is ground.
        """
        self._vertices = np.ascontiguousarray(vertices, dtype=float).reshape(-1, 3)
        self._triangles = np.ascontiguousarray(triangles, dtype=np.int32).reshape(-1, 3)
        self._headroom = headroom
        if not len(self._triangles):
            raise SettingError("The ground has no faces. Pick a mesh with a surface to walk on.")
        if not np.isfinite(self._vertices).all():
            raise SettingError("The ground has vertices that are not numbers. Check its scale and its modifiers.")
        lows, highs, uprights = self._measure()
        if not (uprights > _SHEER).any():
            raise SettingError(
                "The ground has only upright faces, or faces with no area. Check its rotation and scale."
            )
        self._grid = _Grid(lows[:, :2], highs[:, :2], np.flatnonzero(uprights > _SHEER))
        if seam and len(strips := seams(self._vertices, self._triangles, uprights, self._levels, seam)):
            added = len(self._vertices) + np.arange(3 * len(strips), dtype=np.int32).reshape(-1, 3)
            self._vertices = np.concatenate([self._vertices, strips.reshape(-1, 3)])
            self._triangles = np.concatenate([self._triangles, added])
            lows, highs, uprights = self._measure()
            self._grid = _Grid(lows[:, :2], highs[:, :2], np.flatnonzero(uprights > _SHEER))
        self._patches = _split((lows + highs).T.astype(np.float32), np.arange(len(lows), dtype=np.int32))
        self._lows = np.array([lows[patch].min(axis=0) for patch in self._patches])
        self._highs = np.array([highs[patch].max(axis=0) for patch in self._patches])

    def _measure(self) -> tuple[Array, Array, Array]:
        """The two corners (m, 3) of each triangle's bounding box, and the cosine of its slope."""
        count = len(self._triangles)
        lows, highs, uprights = np.empty((count, 3)), np.empty((count, 3)), np.empty(count, np.float32)
        for start in range(0, count, _BATCH):
            rows = slice(start, start + _BATCH)
            a, b, c = self._vertices[self._triangles[rows].T]
            lows[rows], highs[rows] = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
            normals = np.cross(b - a, c - a)
            uprights[rows] = np.abs(normals[:, 2]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
        return lows, highs, uprights

    def _levels(self, flat: Array) -> tuple[Array, Array]:
        """Pairs of a point's index and the height of a surface there."""
        owners, faces = self._grid.candidates(flat)
        a, b, c = self._vertices[self._triangles[faces].T]
        (ux, uy, uz), (vx, vy, vz), (x, y) = (b - a).T, (c - a).T, (flat[owners] - a[:, :2]).T
        area = ux * vy - uy * vx
        u, v = (x * vy - y * vx) / area, (ux * y - uy * x) / area
        inside = (u >= -_SEAM) & (v >= -_SEAM) & (u + v <= 1 + _SEAM)
        return owners[inside], (a[:, 2] + u * uz + v * vz)[inside]

    def heights(self, points: Array, near: float) -> Array:
        """The highest surface within the headroom, or else the lowest above it."""
        flat = points.reshape(-1, 2)
        owners, levels = self._levels(flat)
        low = levels <= near + self._headroom
        below, above = np.full((2, len(flat)), np.nan)
        np.fmax.at(below, owners[low], levels[low])
        np.fmin.at(above, owners[~low], levels[~low])
        return np.where(np.isnan(below), above, below).reshape(points.shape[:-1])

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        gaps = np.maximum(np.maximum(self._lows - point, point - self._highs), 0)
        keys: list[int] = np.flatnonzero((gaps * gaps).sum(axis=1) <= radius**2).tolist()
        return keys

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        assert isinstance(key, int)
        used, corners = np.unique(self._triangles[self._patches[key]], return_inverse=True)
        return self._vertices[used], corners.reshape(-1, 3)


class _Grid:
    """Boxes in the plane, each filed once: by its low corner, in the finest of a stack of grids whose cells hold it.

    So a giant box costs no more than a small one, and a point need look in only four cells of each grid.
    """

    def __init__(self, lows: Array, highs: Array, members: Array) -> None:
        self._origin = lows.min(axis=0)
        finest = _FINEST * float((highs.max(axis=0) - self._origin).max())
        sides = np.maximum(highs[members, 0] - lows[members, 0], highs[members, 1] - lows[members, 1])
        levels = np.ceil(stable.log2(np.maximum(sides / finest, 1))).astype(np.int64)
        self._levels = np.flatnonzero(np.bincount(levels))
        self._cells = np.ldexp(finest, self._levels)
        keys = self._key(lows[members], levels, np.ldexp(finest, levels))
        order = np.argsort(keys, kind="stable")
        self._keys, self._members = keys[order], members[order].astype(np.int32)

    def _key(self, points: Array, levels: Array, cells: Array) -> Array:
        places = np.clip(np.nan_to_num((points - self._origin) / cells[..., None]) + 2 + _SEAM, 1, 2**_BITS - 1)
        column, row = np.moveaxis(places.astype(np.int64), -1, 0)
        keys: Array = (((levels << _BITS) + column) << _BITS) + row
        return keys

    def candidates(self, points: Array) -> tuple[Array, Array]:
        """Pairs of a point's index and a box that may hold it."""
        keys = (self._key(points[:, None], self._levels, self._cells)[..., None] - (0, 1 << _BITS)).ravel()
        firsts = self._keys.searchsorted(keys - 1)
        counts = self._keys.searchsorted(keys, "right") - firsts
        slots = np.arange(counts.sum()) + np.repeat(firsts - np.cumsum(counts) + counts, counts)
        return np.repeat(np.arange(len(keys)) // (2 * len(self._levels)), counts), self._members[slots]


def _split(centres: Array, members: Array) -> list[Array]:
    """Halve the members across their longest extent until each part is a patch. `centres` is (3, all)."""
    if len(members) <= _PATCH:
        return [members]
    half, sample = len(members) // 2, centres[:, members[:: len(members) // 256]]
    order = np.argpartition(centres[np.argmax(np.ptp(sample, axis=1)), members], half)
    return _split(centres, members[order[:half]]) + _split(centres, members[order[half:]])
