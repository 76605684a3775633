"""The shortest way round convex obstacles, by a visibility graph (Lozano-Pérez 1979). Points are rows of X and Y."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import ConvexHull

from ..maths import Array, stable

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_CIRCLE = np.column_stack([stable.cos(_ANGLES), stable.sin(_ANGLES)])
_GRAZE = 1e-6  # m inside an outline that still counts as outside
_MOST_CORNERS = 24  # of an outline; one with more is replaced by a slightly larger one


class Obstacle:
    """The convex outline of some points, grown by a berth."""

    def __init__(self, points: Array, berth: float) -> None:
        self._points, self._berth = points, berth
        hull = ConvexHull((points[:, None] + berth * _CIRCLE).reshape(-1, 2))
        self.corners = hull.points[hull.vertices]
        self._normals, self._offsets = hull.equations[:, :2], hull.equations[:, 2:]

    @classmethod
    def around(cls, points: Array, berth: float) -> "Obstacle":
        """From any number of points, even one, or several in a line."""
        grown = (points[:, None] + _GRAZE * _CIRCLE[::4]).reshape(-1, 2)
        corners = grown[ConvexHull(grown, qhull_options="QJ").vertices] if len(points) > 2 else points
        if len(corners) > _MOST_CORNERS:
            reach = (corners @ _CIRCLE.T).max(axis=0)
            sides, reaches = np.stack([_CIRCLE, np.roll(_CIRCLE, 1, 0)], 1), np.stack([reach, np.roll(reach, 1)], 1)
            corners = np.linalg.solve(sides, reaches[..., None])[..., 0]
        return cls(corners, berth)

    def _heights(self, points: Array) -> Array:
        """How far (sides, n) points lie outside each side."""
        heights: Array = self._normals @ points.T + self._offsets + _GRAZE
        return heights

    def depth(self, point: Array) -> float:
        """How far inside a point is; negative outside."""
        return -float(self._heights(point[None]).max())

    def way_out(self, point: Array) -> Array:
        """The nearest point that is not inside."""
        depth = self.depth(point)
        moved: Array = point + (depth + _GRAZE) * self._normals[np.argmax(self._heights(point[None]))]
        return moved if depth > 0 else point

    def sparing(self, *points: Array) -> "Obstacle | None":
        """With a berth narrow enough to leave these points outside; None if even the outline holds one."""
        depth = max(self.depth(point) for point in points)
        if depth <= 0:
            return self
        berth = self._berth - 1.05 * depth - 1e-3
        return Obstacle(self._points, berth).sparing(*points) if berth > 1e-3 else None

    def blocks(self, starts: Array, ends: Array) -> Array:
        """Whether each straight line (n,) passes through."""
        first, last = self._heights(starts), self._heights(ends)
        crossing = first / np.where(first == last, 1, first - last)
        enter, leave = np.where(first > 0, crossing, 0).max(axis=0), np.where(last > 0, crossing, 1).min(axis=0)
        blocked: Array = (enter < leave) & ~((first > 0) & (last > 0)).any(axis=0)
        return blocked


def shortest_way(start: Array, goal: Array, obstacles: Sequence[Obstacle]) -> Array | None:
    """The corners (n, 2) of the way, or None if there is none. Only obstacles that get in the way are searched."""
    others = [spared for obstacle in obstacles if (spared := obstacle.sparing(start, goal))]
    met: list[Obstacle] = []
    way: Array | None = np.array([start, goal])
    while way is not None:
        blocking = [obstacle for obstacle in others if obstacle not in met and obstacle.blocks(way[:-1], way[1:]).any()]
        if not blocking:
            break
        met += blocking
        way = _search(np.concatenate([[start, goal], *(obstacle.corners for obstacle in met)]), met)
    return way


def _search(nodes: Array, obstacles: list[Obstacle]) -> Array | None:
    """From the first node to the second."""
    a, b = np.triu_indices(len(nodes), 1)
    for obstacle in obstacles:
        free = ~obstacle.blocks(nodes[a], nodes[b])
        a, b = a[free], b[free]
    lengths = np.zeros((len(nodes), len(nodes)))
    lengths[a, b] = np.linalg.norm(nodes[a] - nodes[b], axis=1) + _GRAZE
    towards_goal = dijkstra(lengths, directed=False, indices=1, return_predecessors=True)[1]
    if towards_goal[0] < 0:
        return None
    chain = [0]
    while chain[-1] != 1:
        chain.append(towards_goal[chain[-1]])
    return nodes[chain]
