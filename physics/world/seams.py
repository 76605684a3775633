"""Strips that close the narrow gaps and grooves in a ground, such as those between planks or tiles."""

from collections.abc import Callable

import numpy as np

from ..maths import Array

_LEVEL = 0.82  # the cosine of the steepest face that has a rim
_LOOKS = 12  # across the widest gap
_STEP = 0.25  # of the widest gap, by which its far side may be higher
_PIECE, _MOST_PIECES = 2.0, 64  # widest gaps of rim that share one strip, and their number along one edge
_WELD, _JUST = 1e-3, 0.02  # of the widest gap: vertices that are one; how far beyond a rim the ground is first tried
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)

# For points (n, 2): the index of a point, and a height, for every surface over or under one.
Levels = Callable[[Array], tuple[Array, Array]]


def _rims(vertices: Array, faces: Array, width: float) -> Array:
    """The faces (n, 3) that have an edge which no other shares, turned so that it runs from corner 0 to corner 1."""
    mixed = (np.round(vertices / (_WELD * width)).astype(np.int64).view(np.uint64) * _MIXERS).sum(axis=1)
    names = ((mixed ^ (mixed >> np.uint64(29))) * _MIXERS[0])[faces]
    edges = (names + np.roll(names, -1, axis=1)).ravel()
    ordered = np.sort(edges)
    alone = ordered[np.append(True, ordered[1:] != ordered[:-1]) & np.append(ordered[1:] != ordered[:-1], True)]
    places = alone.searchsorted(edges).clip(max=len(alone) - 1)
    face, corner = np.divmod(np.flatnonzero(alone[places] == edges if len(alone) else []), 3)
    rims: Array = faces[face[:, None], (corner[:, None] + np.arange(3)) % 3]
    return rims


def seams(vertices: Array, triangles: Array, uprights: Array, levels: Levels, width: float) -> Array:
    """Triangles (n, 3, 3) from each rim to ground that is level with it, no more than `width` away.

    `uprights` are the cosines of the triangles' slopes.
    """
    a, b, c = vertices[_rims(vertices, triangles[uprights > _LEVEL], width).T]
    lengths = np.linalg.norm((b - a)[:, :2], axis=1)
    counts = np.minimum(np.ceil(lengths / (_PIECE * width)), _MOST_PIECES).astype(int) * (lengths > _STEP * width)
    rim = np.repeat(np.arange(len(a)), counts)
    along = (b - a)[rim] / counts[rim, None]
    starts = a[rim] + along * (np.arange(len(rim)) - np.repeat(np.cumsum(counts) - counts, counts))[:, None]
    outward = np.cross((b - a)[rim], (0, 0, 1)) / lengths[rim, None]
    outward *= -np.sign((outward * (c - a)[rim]).sum(axis=1, keepdims=True))
    middles, spans, unknown = starts + along / 2, np.zeros((len(rim), 3)), np.arange(len(rim))
    for share in (_JUST, *np.arange(1, _LOOKS + 1) / _LOOKS):
        points = middles[unknown] + outward[unknown] * share * width
        owners, heights = levels(points[:, :2])
        rises = heights - points[owners, 2]
        # Within a groove, the ground is not found until it has come back up.
        near = (rises > -_JUST * width * (1 + share / _STEP)) & (rises < _STEP * width)
        found, first = np.unique(owners[near], return_index=True)
        if share != _JUST:
            spans[unknown[found]] = outward[unknown[found]] * share * width + np.outer(rises[near][first], (0, 0, 1))
        unknown = np.delete(unknown, found)
    start, run, span = (each[spans.any(axis=1)] for each in (starts, along, spans))
    corners = np.stack([start, start + run, start + run + span, start + span], axis=1)
    return np.concatenate([corners[:, [0, 1, 2]], corners[:, [0, 2, 3]]])
