"""The rigid sole that best stands in for a foot. Everything is in the foot's frame."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..physics.body import Sole
from ..physics.segments import Array
from .transforms import Z, across, unit

HEEL_ROCK = np.radians(np.linspace(5, 30, 6))
BALL_ROCK = np.radians(np.linspace(5, 60, 12))
CANDIDATES = 120  # edges tried along the foot
SINK_COST = 1.5  # against hovering by the same amount
TREAD = 0.03  # legs: the height up to which a mesh counts as sole
UNDERSIDE = np.cos(np.radians(50))
SAME_FLAT = np.cos(np.radians(5))
OBLONG = 1.4  # length over width
FLAT_CANDIDATES = 50  # of the hull's largest faces

# A human foot, in legs.
HEEL = 0.065
BALL = 0.16
TOES = 0.07
HALF_WIDTH = 0.05
DEPTH = 0.085
LEAST_DEPTH = 0.02
LEAST_REACH = 0.02  # of either edge from the middle, so that a peg leg can still be stood on


@dataclass(frozen=True)
class FootShape:
    points: Array  # (vertices, 3) with the toes straight
    bends: Array  # (vertices,) how much each follows the toe bone
    toe: Array | None  # (3,) the toe joint
    straight: Array | None  # (3, 3) the toe bone's rotation in which the points were modelled


def tread_axes(points: Array) -> Array:
    """(2, 3) a foot mesh's normal, and the line along it, either way round; that is zero if the foot is round."""
    normal = _tread_normal(points)
    spreads, lines = np.linalg.eigh(np.cov(across(points, normal).T))
    return np.array([normal, lines[:, 2] * (spreads[2] > OBLONG**2 * spreads[1])])


def _tread_normal(points: Array) -> Array:
    """Up from the sole of a foot's mesh that was modelled roughly upright: Z, unless it is clearly flat another way."""
    try:
        hull = ConvexHull(points)
    except QhullError:  # a flat mesh
        return Z
    corners, normals = points[hull.simplices], -hull.equations[:, :3]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    areas *= normals[:, 2] > UNDERSIDE
    candidates = np.vstack([Z, normals[np.argsort(-areas)[:FLAT_CANDIDATES]]])
    flats = (candidates @ normals.T > SAME_FLAT) * areas
    sizes = flats.sum(axis=1)
    clear = sizes.max() > max(2 * sizes[0], areas.sum() / 3)
    return unit(flats[sizes.argmax()] @ normals) if clear else Z


def sole_from_bones(toe: Array | None, leg: float) -> Sole:
    """With no mesh the sole passes through the toe joint, which then stays put as the heel lifts."""
    if toe is None or toe[0] < LEAST_REACH * leg:
        return Sole(-HEEL * leg, BALL * leg, BALL * leg, 0.0, HALF_WIDTH * leg, DEPTH * leg)
    depth = max(-float(toe[2]), LEAST_DEPTH * leg)
    return Sole(-HEEL * leg, float(toe[0]), float(toe[0]) + TOES * leg, 0.0, HALF_WIDTH * leg, depth)


def sole_from_mesh(foot: FootShape, leg: float) -> Sole:
    """The edges about which the mesh rocks with the least sinking and hovering."""
    x, y, z = foot.points.T
    depth = -float(z.min())
    height = z + depth
    edges = np.linspace(x.min(), x.max(), CANDIDATES)
    sine, cosine = np.sin(HEEL_ROCK)[:, None], np.cos(HEEL_ROCK)[:, None]
    heel = _best_edge(edges, (x * sine + height * cosine).min(axis=1)[:, None] - edges * sine)
    sine, cosine = np.sin(BALL_ROCK)[:, None], np.cos(BALL_ROCK)[:, None]
    rocked = height * cosine - x * sine
    if foot.toe is not None:
        # The toes stay level, and ride on their joint.
        joint = foot.toe[2] + depth
        level = joint * cosine - foot.toe[0] * sine + height - joint
        rocked += foot.bends * (level - rocked)
    ball = _best_edge(edges, rocked.min(axis=1)[:, None] + edges * sine)
    middle, reach = (heel + ball) / 2, max((ball - heel) / 2, LEAST_REACH * leg)
    tread = y[height < TREAD * leg]
    return Sole(
        heel=min(middle - reach, -LEAST_REACH * leg / 2),
        ball=middle + reach,
        tip=max(float(x.max()), middle + reach),
        middle=float(tread.max() + tread.min()) / 2,
        half_width=max(float(np.ptp(tread)) / 2, LEAST_REACH * leg),
        depth=depth,
    )


def _best_edge(edges: Array, lowest: Array) -> float:
    """`lowest` is the height of the mesh's lowest point, for each angle and edge."""
    return float(edges[np.maximum(lowest, -SINK_COST * lowest).max(axis=0).argmin()])
