"""The rigid sole that best stands in for a foot. Everything is in the foot's frame."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ...physics.body.body import Sole
from ...physics.maths import Array, stable
from ...physics.maths.transforms import Z, across, unit

HEEL_ROCK = np.radians(np.linspace(0, -25, 6))
BALL_ROCK = np.radians(np.linspace(0, 50, 11))
PUSH_OFF = np.radians([15, 45])
CANDIDATES = 120  # edges tried along the foot
MOST_POINTS = 600  # the lowest, of a dense mesh
SINK_COST, HOVER_COST = 0.3, 1.5  # against sliding by the same amount
ALOFT_COST = 0.05  # legs of sliding that are as bad as being off the ground throughout
GIVE = 0.0042  # legs that a loaded sole sinks, as flesh does; a rounded one then stands on more than a point
TOUCH, DEEPEST = 0.003, 0.0085  # legs over the ground that count as on it, and under it that show
ROCKER = 0.08  # legs: the height up to which a mesh can meet the ground as it rocks
TREAD = 0.03  # legs: the height up to which a mesh counts as sole
UNDERSIDE = stable.cos(np.radians(50))
SAME_FLAT = stable.cos(np.radians(5))
FLAT = (0.04, 0.6)  # of a foot's length: the height up to which a flat sole has this much of it
OBLONG = 1.4  # length over width
FLAT_CANDIDATES = 50  # of the hull's largest faces

# A human foot, in legs.
HEEL = 0.065
BALL = 0.16
TOES = 0.07
HALF_WIDTH = 0.05
DEPTH = 0.085
LEAST_DEPTH = 0.02
LEAST_REACH = 0.02  # of either edge from the middle
SMALLEST = (0.075, 0.04)  # statures: the length and the width of a sole


@dataclass(frozen=True)
class FootShape:
    points: Array  # (vertices, 3) with the toes straight
    bends: Array  # (vertices,) how much each follows the toe bone
    toe: Array | None  # (3,) the toe joint
    straight: Array | None  # (3, 3) the toe bone's rotation in which the points were modelled
    stiff: bool = False  # the toes are held straight, and the foot rocks on their tips


class Tread(NamedTuple):
    """The underside of a foot's mesh, at rest."""

    normal: Array
    line: Array  # along it, either way round; zero if the foot is round
    flat: bool  # most of its length lies on one plane


def tread_of(points: Array) -> Tread:
    normal = _tread_normal(points)
    spreads, lines = np.linalg.eigh(np.cov(across(points, normal).T))
    heights, along = points @ normal, points @ lines[:, 2]
    flat = np.ptp(along[heights <= heights.min() + FLAT[0] * np.ptp(along)]) > FLAT[1] * np.ptp(along)
    return Tread(normal, lines[:, 2] * (spreads[2] > OBLONG**2 * spreads[1]), bool(flat))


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
    """The edges about which the mesh rocks with the least sliding, sinking and hovering."""
    x, y, z = foot.points.T
    height = z - z.min()
    depth = -float(z.min()) - GIVE * leg
    heel, ball = (_best_edge(foot, depth, angles, leg) for angles in (HEEL_ROCK, BALL_ROCK))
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


def widened(sole: Sole, stature: float) -> Sole:
    """A peg or a point cannot be balanced on, so it is given a small sole."""
    spare = max(SMALLEST[0] * stature - (sole.ball - sole.heel), 0) / 2
    ball, half_width = sole.ball + spare, max(sole.half_width, SMALLEST[1] * stature / 2)
    return replace(sole, heel=sole.heel - spare, ball=ball, tip=max(sole.tip, ball), half_width=half_width)


def _best_edge(foot: FootShape, depth: float, angles: Array, leg: float) -> float:
    """The X of the edge to rock on through these pitches, heel up being positive."""
    places = foot.points[:, 0] + 1j * (foot.points[:, 2] + depth)
    low = np.flatnonzero(places.imag < ROCKER * leg)
    low = low[np.argsort(places.imag[low], kind="stable")[:MOST_POINTS]]
    edges = np.linspace(places.real.min(), places.real.max(), CANDIDATES)[:, None, None]
    turns = stable.turn(-angles)[:, None]
    rocked = edges + stable.product(places[low] - edges, turns)
    if foot.toe is not None and angles[-1] > 0:
        # The toes stay level, and ride on their joint.
        joint = complex(foot.toe[0], foot.toe[2] + depth)
        rocked += foot.bends[low] * (edges + stable.product(joint - edges, turns) + places[low] - joint - rocked)
    lowest = rocked.imag.min(axis=2, keepdims=True)
    down = rocked.imag <= np.maximum(lowest + TOUCH * leg / 4, TOUCH * leg)
    slide = np.where(down[:, 1:] & down[:, :-1], np.abs(np.diff(rocked.real, axis=1)), np.inf).min(axis=2)
    slide = np.where(np.isinf(slide), 0, slide).sum(axis=1)
    hover, sink = lowest.max(axis=(1, 2)), -lowest.min(axis=(1, 2))
    costs = slide + HOVER_COST * hover.clip(0) + SINK_COST * (sink + 4 * (sink - DEEPEST * leg).clip(0))
    costs += ALOFT_COST * leg * (lowest > TOUCH * leg).mean(axis=(1, 2))  # or hovering would hide all sliding
    return float(edges.ravel()[costs.argmin()])


def rolls_on_tips(toes: Array, pitches: Array, length: float) -> bool:
    """Whether a cycle pushes off from the tips of its toes, rather than from the ball with the toes lying flat.

    `toes` are the heights of the toe joint over where it is on a flat foot, and `length` is the toes' own.
    """
    rising = (np.diff(pitches, append=pitches[-1]) > 0) & (pitches > PUSH_OFF[0]) & (pitches < PUSH_OFF[1])
    return bool(
        rising.any() and length > 0 and np.quantile(toes[rising] / stable.sin(pitches[rising]), 0.25) > length / 2
    )
