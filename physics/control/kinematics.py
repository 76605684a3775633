"""The body at a row of knots: where its points are, its momentum between knots, and the Jacobians of both.

A pose is changed by 37 numbers: a move of the pelvis's origin, and a turn about each free axis of each segment.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.body import Body, flesh_of
from ..body.joints import world_rotations
from ..body.segments import COUNT, FOOT
from ..maths import Array
from ..maths.rotations import apply, skew, vee
from .dynamics import ANCESTRY, DOFS, FREE, OWNERS

SOLE_POINTS = 8
_ROUND = [segment for segment in range(COUNT) if segment not in FOOT]


@dataclass(frozen=True)
class Pads:
    """What a body can rest on: the corners of both soles, heels first, and then balls at the ends of capsules."""

    segments: Array  # (pads,) int
    places: Array  # (pads, 3) in those segments' frames
    radii: Array

    @classmethod
    def of(cls, body: Body) -> "Pads":
        places = [*(sole.corners for sole in body.soles), body.capsules[_ROUND].reshape(-1, 3)]
        segments = np.append(np.repeat(FOOT, 4), np.repeat(_ROUND, 2))
        return cls(segments, np.concatenate(places), np.append(np.zeros(SOLE_POINTS), body.radii[_ROUND].repeat(2)))

    @classmethod
    def of_flesh(cls, body: Body) -> "Pads":
        """With the balls of its flesh in place of the capsules'."""
        flesh, soles = flesh_of(body), cls.of(body)[np.arange(SOLE_POINTS)]
        flesh = flesh[np.isin(flesh[:, 0], _ROUND)]
        return cls(
            np.append(soles.segments, flesh[:, 0].astype(int)),
            np.vstack([soles.places, flesh[:, 1:4]]),
            np.append(soles.radii, flesh[:, 4]),
        )

    def __getitem__(self, chosen: Array) -> "Pads":
        return Pads(self.segments[chosen], self.places[chosen], self.radii[chosen])

    def lowest(self, joints: Array, rotations: Array) -> Array:
        """(..., pads, 3) the underside of each."""
        points = joints[..., self.segments, :] + apply(rotations[..., self.segments, :, :], self.places)
        points[..., 2] -= self.radii
        return np.asarray(points)


class Knots:
    def __init__(self, body: Body, root: Array, local: Array, turned: Array | None = None) -> None:
        """If `local` are rotations times exp(`turned`), Jacobians are by those vectors, to first order in them."""
        self._body, self._turned, self.local, self.rotations = body, turned, local, world_rotations(local)
        self.joints, self._shares = body.joints(root, self.rotations), body.masses / body.mass
        self._centres = self.joints + apply(self.rotations, body.centres)
        self.centre: Array = self._shares @ self._centres

    @cached_property
    def axes(self) -> Array:
        """(knots, 3, 34) in the world."""
        frames = self.rotations if self._turned is None else self.rotations @ (np.eye(3) - skew(self._turned) / 2)
        return frames.transpose(0, 2, 1, 3).reshape(len(frames), 3, -1)[..., FREE]

    @cached_property
    def _moves(self) -> Array:
        """(knots, 3, 34) the velocity at the world's origin that each turn gives."""
        return np.asarray(np.cross(self.joints[:, OWNERS].transpose(0, 2, 1), self.axes, axis=1))

    def jacobians(self, segments: Array, points: Array) -> Array:
        """(knots, points, 3, 37) of points (knots, points, 3) that these segments carry."""
        found = np.empty((*points.shape, DOFS))
        swept = (skew(points).reshape(len(points), -1, 3) @ self.axes).reshape(*points.shape, -1)
        found[..., :3], found[..., 3:] = np.eye(3), (self._moves[:, None] - swept) * ANCESTRY[segments][:, None, OWNERS]
        return found

    @cached_property
    def centre_jacobians(self) -> Array:
        carried = ANCESTRY.T * self._shares
        levers = (carried @ self._centres - carried.sum(axis=1)[:, None] * self.joints)[:, OWNERS]
        found = np.empty((len(levers), 3, DOFS))
        found[..., :3], found[..., 3:] = np.eye(3), np.cross(self.axes, levers.transpose(0, 2, 1), axis=1)
        return found

    def momenta(self, interval: float) -> tuple[Array, Array, Array]:
        """(knots − 1, 6) linear and angular, per kilogram; and Jacobians by the knot before and by the knot after.

        A rigid segment is a mass at its centre and one along each axis. For any such mass m at r from the body's
        centre, the angular momentum between two knots is m·r × r′ / interval.
        """
        body, arms = self._body, self._shares[:, None] * (self._centres - self.centre[:, None])
        seconds = (body.inertias.sum(axis=1, keepdims=True) / 2 - body.inertias) / body.mass
        spreads = (self.rotations[1:] * seconds[:, None]) @ self.rotations[:-1].swapaxes(-1, -2)
        jacobians, wholes = np.zeros((2, len(spreads), 6, DOFS)), []
        early, late = slice(0, -1), slice(1, None)
        for side, (own, other, spread) in enumerate(((early, late, spreads.swapaxes(-1, -2)), (late, early, spreads))):
            moments = spread + self._centres[own][..., None] * arms[other][..., None, :]
            moments = (ANCESTRY.T @ moments.reshape(-1, COUNT, 9)).reshape(moments.shape)
            moments -= self.joints[own][..., None] * (ANCESTRY.T @ arms[other])[..., None, :]
            wholes.append(moments[:, 0])
            moments, axes = moments[:, OWNERS], self.axes[own]
            turned = np.einsum("nkii->nk", moments)[:, None] * axes - np.einsum("nkij,njk->nik", moments, axes)
            jacobians[side, :, :3], jacobians[side, :, 3:, 3:] = self.centre_jacobians[own], turned
        momenta = np.column_stack([np.diff(self.centre, axis=0), 2 * vee(wholes[1])])
        return momenta / interval, -jacobians[0] / interval, jacobians[1] / interval
