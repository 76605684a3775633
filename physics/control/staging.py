"""A motion from key poses that are stated by what they rest on, so that it fits any proportions and any ground."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..body.segments import FOREARM, PELVIS
from ..maths import Array, stable
from ..maths.curves import blur, ease
from ..maths.rotations import about, from_vectors, logarithms
from ..maths.transforms import split
from .posing import Poser, Wishes

_KEY_ROUNDS, _ROUNDS = 14, 6
_JOINING = 0.25  # s
_LIFTS = (0.055, 0.13)  # m under a sole and under a hand, midway between two places
_CLEAR = 0.55  # of that, under a pad that a key leaves in the air


@dataclass(frozen=True)
class KeyPose:
    seconds: float  # after the key before it
    pose: Array  # (14, 3) rotation vectors; the pelvis's is against the heading
    down: tuple[int, ...]  # pads. One that was down before stays where it is, unless it is `moved`
    balance: Mapping[int, float] = field(default_factory=dict)  # weights of the pads that the body is over
    moved: tuple[int, ...] = ()  # the pads that are lifted on the way to it
    places: Mapping[int, Array] = field(default_factory=dict)  # (2,) for pads that are put down; others go anywhere


@dataclass(frozen=True)
class StagedMotion:
    interval: float
    root: Array  # (n, 3)
    local: Array  # (n, 14, 3, 3)
    down: Array  # (n, pads)

    def __getitem__(self, rows: slice) -> "StagedMotion":
        return StagedMotion(self.interval, self.root[rows], self.local[rows], self.down[rows])

    def followed_by(self, other: "StagedMotion") -> "StagedMotion":
        """Its last sample is the other's first, and what little they differ by is made up on the way to it."""
        shares = ease(np.arange(1 - len(self.root), 1) * self.interval / _JOINING + 1)[:, None]
        root = self.root + shares * (other.root[0] - self.root[-1])
        local = self.local @ from_vectors(
            shares[..., None] * logarithms(self.local[-1].swapaxes(1, 2) @ other.local[0])
        )
        parts = zip((root, local, self.down), (other.root, other.local, other.down), strict=True)
        return StagedMotion(self.interval, *(np.concatenate([own[:-1], more]) for own, more in parts))


def staged_motion(
    poser: Poser,
    root: Array,
    local: Array,
    heading: float,
    down: Sequence[int],
    keys: Sequence[KeyPose],
    interval: float,
) -> StagedMotion:
    """From a pose that rests on the pads that are `down`. Each key is solved in turn, and then the way between them."""
    pads, facing = np.arange(len(poser.pads.radii)), about(2, heading)
    downs = np.array([np.isin(pads, each) for each in (down, *(key.down for key in keys))])
    moved = np.array([np.isin(pads, key.moved) for key in keys])
    kept, lifts = (
        downs[1:] & downs[:-1] & ~moved,
        poser.size * moved * np.take(_LIFTS, np.isin(poser.pads.segments, FOREARM)),
    )
    rooms = np.vstack([np.zeros(len(pads)), _CLEAR * lifts * ~downs[1:]])
    roots, locals_ = root[None], local[None]
    for number, key in enumerate(keys):
        pins = np.where(kept[number, :, None], poser.points(roots[-1:], locals_[-1:])[0, :, :2], np.nan)
        solved = _solved(poser, key, facing, roots[-1], pins, downs[number + 1], rooms[number + 1])
        roots, locals_ = np.vstack([roots, solved[0]]), np.vstack([locals_, solved[1]])

    marks = np.cumsum([0, *(max(round(key.seconds * poser.size**0.5 / interval), 2) for key in keys)])
    samples, places = np.arange(marks[-1] + 1), poser.points(roots, locals_)[..., :2]
    stage = np.maximum(marks.searchsorted(samples) - 1, 0)
    share, resting = ((samples - marks[stage]) / np.diff(marks)[stage])[:, None], kept[stage]
    resting[marks], locals_[:, PELVIS] = downs, facing.T @ locals_[:, PELVIS]
    between = from_vectors(through(marks, logarithms(locals_), samples))
    between[:, PELVIS] = facing @ between[:, PELVIS]
    pins = np.where(resting[..., None], places[stage + (samples > 0)], np.nan)
    room = np.maximum(lifts[stage] * stable.sin(np.pi * share), (1 - share) * rooms[stage] + share * rooms[stage + 1])
    wishes = Wishes(through(marks, roots, samples), between, resting, pins, room, 0 * room)
    return smoothed(interval, *poser.solve(wishes, _ROUNDS), resting)


def smoothed(interval: float, root: Array, local: Array, down: Array) -> StagedMotion:
    """Poses that were each solved alone."""
    local = split(blur(local.reshape(len(root), -1), 1.0).reshape(local.shape))[0]
    return StagedMotion(interval, blur(root, 1.0), local, down)


def _solved(
    poser: Poser, key: KeyPose, facing: Array, root: Array, pins: Array, down: Array, room: Array
) -> tuple[Array, Array]:
    """One pose, with the pads that are kept at their `pins` (pads, 2)."""
    wanted, shares = from_vectors(key.pose)[None], np.zeros(len(pins))
    wanted[0, PELVIS] = facing @ wanted[0, PELVIS]
    for pad, place in key.places.items():
        pins[pad] = place
    shares[list(key.balance)] = np.array(list(key.balance.values())) / sum(key.balance.values() or [1])
    points, anchors = poser.points(root[None], wanted)[0], np.isfinite(pins[:, 0])
    shift = (pins - points[:, :2])[anchors].mean(axis=0) if anchors.any() else np.zeros(2)
    points[:, :2] += shift
    guess = root + (*shift, (poser.floors(points) - points[:, 2])[down].mean())
    return poser.solve(Wishes(guess[None], wanted, down[None], pins[None], room[None], shares[None]), _KEY_ROUNDS)


def through(marks: Array, values: Array, samples: Array) -> Array:
    """With no overshoot, from rest to rest."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.asarray(PchipInterpolator([-1, *marks, marks[-1] + 1], padded)(samples))
