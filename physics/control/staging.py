"""A motion from key poses that are stated by what they rest on, so that it fits any proportions and any ground."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..body.segments import PELVIS
from ..maths import Array, stable
from ..maths.curves import blur, ease
from ..maths.rotations import about, from_vectors, logarithms
from ..maths.transforms import split
from .posing import Poser, Wishes

_KEY_ROUNDS, _ROUNDS = 14, 6
_LIFT = 0.045  # m under a pad, midway between two places
_JOINING = 0.25  # s
_CLEAR = 0.025  # m under the pads that a key leaves in the air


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
    """From a pose that rests on the pads that are `down`."""
    pads, size, facing = np.arange(len(poser.pads.radii)), poser.size, about(2, heading)
    roots, locals_, downs, kept = [root], [local], [np.isin(pads, down)], []
    places = [poser.points(root[None], local[None])[0, :, :2]]
    for key in keys:
        wanted, resting = from_vectors(key.pose)[None], np.isin(pads, key.down)
        wanted[0, PELVIS] = facing @ wanted[0, PELVIS]
        kept.append(resting & downs[-1] & ~np.isin(pads, key.moved))
        pins = np.where(kept[-1][:, None], places[-1], np.nan)
        for pad, place in key.places.items():
            pins[pad] = place
        points, shares = poser.points(roots[-1][None], wanted)[0], np.zeros(len(pads))
        shares[list(key.balance)] = np.array(list(key.balance.values())) / sum(key.balance.values() or [1])
        anchors = np.isfinite(pins[:, 0])
        shift = (pins - points[:, :2])[anchors].mean(axis=0) if anchors.any() else np.zeros(2)
        points[:, :2] += shift
        guess = roots[-1] + (*shift, (poser.floors(points) - points[:, 2])[resting].mean())
        room = _CLEAR * size * np.isin(pads, key.moved)
        solved = poser.solve(
            Wishes(guess[None], wanted, resting[None], pins[None], room[None], shares[None]), _KEY_ROUNDS
        )
        roots.append(solved[0][0])
        locals_.append(solved[1][0])
        downs.append(resting)
        places.append(poser.points(*solved)[0, :, :2])

    marks = np.cumsum([0, *(max(round(key.seconds * size**0.5 / interval), 2) for key in keys)])
    samples, unturned = np.arange(marks[-1] + 1), np.array(locals_)
    unturned[:, PELVIS] = facing.T @ unturned[:, PELVIS]
    between = from_vectors(through(marks, logarithms(unturned), samples))
    between[:, PELVIS] = facing @ between[:, PELVIS]
    stage = np.maximum(marks.searchsorted(samples) - 1, 0)
    resting = np.array(kept)[stage]
    resting[marks] = downs
    pins = np.where(resting[..., None], np.array(places)[stage + (samples > 0)], np.nan)
    lifted = np.array([np.isin(pads, key.moved) for key in keys], float)
    ends = np.vstack([np.zeros(len(pads)), _CLEAR * lifted * ~np.array(downs[1:])])
    share = ((samples - marks[stage]) / np.diff(marks)[stage])[:, None]
    room = size * (
        _LIFT * lifted[stage] * stable.sin(np.pi * share) + (1 - share) * ends[stage] + share * ends[stage + 1]
    )
    wishes = Wishes(through(marks, np.array(roots), samples), between, resting, pins, room, np.zeros(room.shape))
    root, local = poser.solve(wishes, _ROUNDS)
    local = split(blur(local.reshape(len(root), -1), 1.0).reshape(local.shape))[0]
    return StagedMotion(interval, blur(root, 1.0), local, resting)


def through(marks: Array, values: Array, samples: Array) -> Array:
    """With no overshoot, from rest to rest."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.asarray(PchipInterpolator([-1, *marks, marks[-1] + 1], padded)(samples))
