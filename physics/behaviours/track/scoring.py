"""From a clip to scores: its floor, its travel and its contacts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...body.body import Body
from ...body.model import Model, acting_model
from ...control.kinematics import SOLE_POINTS, Knots, Pads
from ...maths import Array
from ...motion.clips import Clip
from ...world.ground import Ground, heights_under
from .contacts import Correction, PadMotion, edges_of
from .reference import HORIZON, LEAD, TrackReference, at_knots, carried_on, knot_of

_NEAR = 0.08  # m over the ground, under which a pad may come to rest on it
_GENEROUS = 1.6  # a bias on the contacts
_CHUNK = 15  # knots after which the ground's level is taken afresh
_MOST_POSES = 600  # that a model is fitted around
_USUAL, _STEPPED = 0.35, 0.05  # the quantile of the lower sole's height that is the floor; m over its lowest at most
_STILL, _PLANTED = 0.25, 4  # m/s and knots, for a foot that is plainly standing on something
_FLAT = 0.9  # the cosine of such a foot's tilt


@dataclass(frozen=True)
class Sheet:
    """A clip as it was read, from which a score is made for any way of taking its contacts."""

    model: Model
    root: Array
    local: Array
    footing: PadMotion  # with the travel
    travel: Array  # (knots, 3) that its feet imply
    corrections: tuple[Correction, ...]

    @classmethod
    def of(cls, body: Body, clip: Clip, start: float, surfaces: Ground, corrections: tuple[Correction, ...]) -> "Sheet":
        """One knot is at the time `start`, from which any travel counts."""
        root, local, footing = _unplaced(body, clip, start)
        model = acting_model(body, footing.rotations[:: 1 + len(root) // _MOST_POSES])
        pads = Pads.of(model.body)
        footing = replace(
            footing, pads=pads, points=pads.lowest(body.joints(root, footing.rotations), footing.rotations)
        )
        travel = _over(footing, surfaces).implied_travel()
        travel -= travel[round((start - footing.begins) / footing.interval)]
        footing = replace(footing, centre=footing.centre + travel, points=footing.points + travel[:, None])
        return cls(model, root, local, _over(footing, surfaces), travel, corrections)

    def knot_at(self, time: float) -> int:
        return LEAD + round((time - self.footing.begins) / self.footing.interval)

    def time_at(self, knot: float) -> float:
        return self.footing.begins + (knot - LEAD) * self.footing.interval

    @cached_property
    def used(self) -> Array:
        """The pads that ever come near the ground, or might be taken to rest on it."""
        footing = self.footing
        near = (footing.heights.min(axis=0) < _NEAR * footing.size) | footing.down(_GENEROUS).any(axis=0)
        return np.asarray(near | footing.down().any(axis=0) | (np.arange(len(near)) < SOLE_POINTS))

    def down(self, bias: float = 1.0, longer: int = 0) -> Array:
        down = self.footing.down(bias, longer, self.corrections)[:, self.used]
        return np.pad(down, ((LEAD, HORIZON + 2), (0, 0)), "edge")

    def score(self, share: float = 1.0) -> TrackReference:
        """With a `share` of the travel."""
        root, local = carried_on(self.root + share * self.travel, self.local)
        last, pads = LEAD + len(self.root) - 1, self.footing.pads[self.used]
        return TrackReference(self.footing.interval, root, local, last, pads, self.down())


def pad_motion(body: Body, pads: Pads, root: Array, local: Array, interval: float, begins: float = 0.0) -> PadMotion:
    """Over a floor at zero."""
    knots = Knots(body, root, local)
    points = pads.lowest(knots.joints, knots.rotations)
    return PadMotion(body.size, interval, begins, pads, knots.centre, knots.rotations, points, points[..., 2])


def _unplaced(body: Body, clip: Clip, start: float) -> tuple[Array, Array, PadMotion]:
    root, local = at_knots(body, clip, start, interval := knot_of(body))
    return root, local, pad_motion(body, Pads.of(body), root, local, interval, start % interval)


def _over(footing: PadMotion, surfaces: Ground) -> PadMotion:
    chunks = np.array_split(footing.points, 1 + len(footing.points) // _CHUNK)
    floors = np.concatenate([heights_under(surfaces, chunk, float(chunk[..., 2].min())) for chunk in chunks])
    return replace(footing, heights=footing.points[..., 2] - floors)


def own_floor(body: Body, clip: Clip) -> tuple[float, bool]:
    """The height of the level floor that a clip was made on, and whether a foot plainly stands on it."""
    footing = _unplaced(body, clip, 0.0)[2]
    edges = edges_of(footing.heights)
    lows = edges.min(axis=(1, 2))
    floor = float(min(np.quantile(lows, _USUAL), np.quantile(lows, 0.05) + _STEPPED * body.size))
    rises = np.abs(np.gradient(edges, footing.interval, axis=0)).max(axis=2)
    flat = (footing.rotations[:, footing.pads.segments[:SOLE_POINTS:4], 2, 2] > _FLAT) & (
        rises < _STILL * body.size**0.5
    )
    return floor, bool((flat & (edges.min(axis=2) < floor + _NEAR * body.size / 2)).sum() >= _PLANTED)
