"""The rigid sole that best stands in for a foot. Everything is in the foot's frame."""

from dataclasses import dataclass

import numpy as np

from ..physics.body import Sole
from ..physics.segments import Array

HEEL_ROCK = np.radians(np.linspace(5, 30, 6))
BALL_ROCK = np.radians(np.linspace(5, 60, 12))
CANDIDATES = 120  # edges tried along the foot
SINK_COST = 1.5  # against hovering by the same amount
TREAD = 0.03  # legs: the height up to which a mesh counts as sole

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
