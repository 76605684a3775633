"""Where characters that were simulated apart come near each other, and how they might keep clear."""

import cmath
import copy
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..behaviours.walk.gait import Gait
from ..body.body import Body
from ..body.model import segment_distances
from ..body.segments import COUNT
from ..maths import Array
from ..maths.rotations import from_quaternions
from ..motion.take import Take, capsules_of
from ..navigation.swerves import Swerve
from ..world.ground import as_points
from .roles import Outing
from .walk import WalkRequest

INTERVAL = 1 / 20  # s between looks
_FORESEEN, _GLANCE, _STARTING, _LIKELY = 120.0, 0.2, 0.8, 1.6  # s, s between looks, s to set off, and legs apart
_FLESH = 1.25  # times a capsule's radius
_BERTH = 1.0  # legs between the hips of two who pass
_GOING = 0.3  # m/s, from which a character can step aside
_KEEP_RIGHT = 0.08  # legs by which two who meet head on are taken to be apart already


class Encounter(NamedTuple):
    first: int
    second: int
    time: float  # s at which they are nearest
    gap: float  # between their bodies, in the scene's units; negative if they overlap


def _at(take: Take, times: Array) -> Array:
    """The samples. After its end a take holds its last pose."""
    return np.asarray((times / take.interval).round().astype(int).clip(0, len(take.root) - 1))


def encounters(
    takes: Sequence[Take], scales: Sequence[float], starts: Sequence[float], within: float
) -> list[Encounter]:
    """Of each pair that comes `within` some statures. Each take has its metres in a scene unit, and its start."""
    times = np.arange(
        min(starts),
        max(start + len(each.root) * each.interval for each, start in zip(takes, starts, strict=True)),
        INTERVAL,
    )
    samples, bodies = (
        [_at(each, times - start) for each, start in zip(takes, starts, strict=True)],
        [each.body for each in takes if each.body],
    )
    roots = np.array([each.root[rows] / scale for each, rows, scale in zip(takes, samples, scales, strict=True)])
    tallest = max(body.stature / scale for body, scale in zip(bodies, scales, strict=True))
    near: dict[tuple[int, int], list[int]] = {}
    for look in range(len(times)):
        for pair in sorted(KDTree(roots[:, look]).query_pairs((1.1 + within) * tallest)):
            near.setdefault(pair, []).append(look)

    def capsules(who: int, looks: list[int]) -> tuple[Array, Array]:
        take, rows = takes[who], samples[who][looks]
        rotations = from_quaternions(take.orientations[rows].reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
        return capsules_of(bodies[who], take.root[rows], rotations) / scales[who], _FLESH * bodies[who].radii / scales[
            who
        ]

    found = []
    for (first, second), looks in sorted(near.items()):
        (a, thick), (b, other) = capsules(first, looks), capsules(second, looks)
        gaps = (segment_distances(a[:, :, None], b[:, None]) - thick[:, None] - other).min(axis=(1, 2))
        if gaps.min() < within * tallest:
            found.append(Encounter(first, second, float(times[looks[gaps.argmin()]]), float(gaps.min())))
    return found


def likely_meetings(walks: Sequence[tuple[Body, Gait, Outing]]) -> list[tuple[int, int]]:
    """The pairs of walks that would come near each other, going by their routes and speeds alone."""
    known = [(n, *each) for n, each in enumerate(walks) if isinstance(each[2], WalkRequest) and not each[2].jumps]
    if len(known) < 2:
        return []
    times, tracks = np.arange(0, min(max(each[3].seconds for each in known), _FORESEEN), _GLANCE), []
    for _, body, gait, request in known:
        assert isinstance(request, WalkRequest)
        route, pace = request.surroundings(body)[1], request.pace
        speeds = request.running.speeds(pace, gait) if request.running else partial(pace.speed_at, gait)
        gone = np.cumsum(
            [speeds(time) * (request.mid_stride or _STARTING < time < request.seconds - _STARTING) for time in times]
        )
        tracks.append(as_points(copy.copy(route)(0.0, complex(*request.placement.position[:2])).along(gone * _GLANCE)))
    reach = _LIKELY * max(body.leg for _, body, _, _ in known)
    pairs = set().union(*(KDTree(places).query_pairs(reach) for places in np.swapaxes(tracks, 0, 1)))
    return sorted((known[a][0], known[b][0]) for a, b in pairs)


def groups_of(count: int, pairs: Sequence[tuple[int, int]]) -> list[tuple[int, ...]]:
    """Those who are linked by any chain of pairs."""
    rows, columns = np.array(pairs, int).reshape(-1, 2).T
    total, labels = connected_components(coo_matrix((np.ones(len(rows)), (rows, columns)), (count, count)), False)
    return [tuple(np.flatnonzero(labels == label).tolist()) for label in range(total)]


def swerves_for(takes: tuple[Take, Take], moments: Sequence[float]) -> list[Swerve | None]:
    """For each of two who meet about these moments of their takes: its step aside, or None if it is standing."""
    around = np.arange(-1.0, 1.0, INTERVAL)
    tracks = [each.root[_at(each, time + around)] @ (1, 1j, 0) for each, time in zip(takes, moments, strict=True)]
    nearest, leg = int(np.abs(tracks[0] - tracks[1]).argmin()), max(each.body.leg for each in takes if each.body)
    velocities = [complex(each[-1] - each[0]) / 2 for each in tracks]
    going, found = [abs(each) > _GOING for each in velocities], list[Swerve | None]()
    for own, other, velocity, moves in zip(tracks, tracks[::-1], velocities, going, strict=True):
        left, apart = cmath.rect(1, cmath.phase(1j * velocity)), complex(own[nearest] - other[nearest])
        side = (
            1
            if (apart / left).real > _KEEP_RIGHT * leg * abs(velocities[0] - velocities[1]) / (2 * abs(velocity) + 1e-9)
            else -1
        )
        lacking = max(_BERTH * leg - side * (apart / left).real, 0) / max(sum(going), 1)
        found.append(Swerve(complex(own[nearest]), side * lacking * left) if moves else None)
    return found
