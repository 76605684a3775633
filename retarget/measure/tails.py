"""A tail: a long, skinned chain behind the hips. It keeps the cycle's motion, and its mass rides on the pelvis."""

from dataclasses import dataclass, replace

import numpy as np

from ...physics.body.body import Body
from ...physics.body.segments import PELVIS
from ...physics.maths import Array
from ...physics.maths.transforms import dot, move
from ..blender.skin import Skin
from .anatomy import Anatomy
from .shapes import FEWEST_POINTS

SHORTEST = 0.6  # legs behind the hips
SLENDER = 0.5  # its width over its length, at most; a skirt or a cape is wider
TIP = 0.97  # of its length, from which its vertices are its tip
DENSITY = 1000.0  # kg/m³
HEAVIEST = 0.2  # of the rest of the body


@dataclass(frozen=True)
class Tail:
    """In metres."""

    bones: tuple[int, ...]  # from its root
    radii: Array  # of the flesh about each bone's head, and about the tip
    tip: Array  # (3,) in the last bone's frame
    mass: float
    centre: Array  # (3,) in the pelvis's frame


def find_tail(anatomy: Anatomy, skin: Skin, seats: Array, unrest: Array, leg: float) -> Tail | None:
    """`seats` are the bones' mean places on their segments, in metres."""
    if not len(skin.points):
        return None
    owners, segments, simulated = skin.strongest(), anatomy.segments, anatomy.simulated
    loose = (segments == PELVIS) & ~simulated
    tails = []
    for root in (bone for bone in np.flatnonzero(loose) if simulated[anatomy.parents[bone]]):
        own = (anatomy.below(root) & loose)[owners] & ~skin.rigid
        points, bones = move((seats @ unrest)[owners[own]], skin.points[own]), owners[own]
        if len(points) >= FEWEST_POINTS and np.ptp(points[:, 1]) / SLENDER < -points[:, 0].min() > SHORTEST * leg:
            tails.append(_measured(anatomy, int(root), seats, points, bones))
    return max(tails, key=lambda tail: tail.mass, default=None)


def _measured(anatomy: Anatomy, root: int, seats: Array, points: Array, owners: Array) -> Tail:
    reach = np.linalg.norm(points - seats[root, :3, 3], axis=1)
    far, end = int(reach.argmax()), points[reach > TIP * reach.max()].mean(axis=0)
    chain = [int(owners[far]), *anatomy.ancestors(owners[far])]
    chain = chain[chain.index(root) :: -1]
    joints = np.vstack([seats[chain, :3, 3], end])
    links = np.diff(joints, axis=0)
    offsets = points[:, None] - joints[:-1]
    along = np.clip(dot(offsets, links) / (dot(links, links) + 1e-12), 0, 1)
    gaps = np.linalg.norm(offsets - along[..., None] * links, axis=2)
    nearest = gaps.argmin(axis=1)
    radii = np.array([np.median(gaps[nearest == link, link]) if link in nearest else 0.0 for link in range(len(links))])
    masses = DENSITY * np.pi * radii**2 * np.linalg.norm(links, axis=1) + 1e-9
    centre = np.average(joints[:-1] + links / 2, axis=0, weights=masses)
    tip = move(np.linalg.inv(seats[chain[-1]]), end)
    return Tail(tuple(chain), np.append(radii, radii[-1]), tip, float(masses.sum()), centre)


def with_tail(body: Body, tail: Tail | None) -> Body:
    """A tail is supple and lags behind the hips' turning, so it adds to their weight but not to their inertia."""
    if tail is None:
        return body
    masses, centres, mass = body.masses.copy(), body.centres.copy(), min(tail.mass, HEAVIEST * body.mass)
    masses[PELVIS] += mass
    centres[PELVIS] += (tail.centre - centres[PELVIS]) * mass / masses[PELVIS]
    return replace(body, masses=masses, centres=centres)
