"""Where the head looks: at a target, or for a moment at whatever hit it."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..body.segments import CHEST, HEAD
from ..maths import Array
from ..maths.curves import clamp
from ..maths.rotations import about, from_vectors, logarithms, wrap
from .dynamics import CENTRE, CENTRES, Snapshot

_RATE = 10.0  # 1/s of the spring that turns it, for the standard body
_FURTHEST, _LOST = 1.75, 2.6  # rad to either side that it turns, and at which a target is given up
_UP, _DOWN = 0.75, 0.8  # rad
_CHEST_SHARE, _CHEST_FROM, _CHEST_PITCH = 0.45, 0.35, 0.2  # of the turn beyond so many rad; of the pitch
_NECK = 1.15  # rad of turn


@dataclass(frozen=True)
class Sight:
    """Something to look at."""

    places: Array  # (n, 3)
    interval: float  # s between them
    end: float = math.inf  # s from which it is no longer looked at

    def at(self, time: float) -> Array:
        place = clamp(time / self.interval, 0, len(self.places) - 1)
        pair = self.places.take([int(place), int(place) + 1], axis=0, mode="clip")
        return np.asarray(pair[0] + place % 1 * (pair[1] - pair[0]))

    def aim(
        self, now: Snapshot, time: float, heading: float, size: float, locate: Callable[[Array], Array] | None
    ) -> Array:
        """For `Gaze.after`. It is led by the spring's lag, going by how it has moved so far.

        `locate` gives a place of the world's in the snapshot's coordinates, if those differ.
        """
        if time > self.end:
            return np.zeros(3)
        lag = 2 * size**0.5 / _RATE
        place = locate(self.at(time)) if locate else 2 * self.at(time) - self.at(time - lag)
        x, y, z = place - now.positions[CENTRES][HEAD] - lag * now.velocities[CENTRE] * (1, 1, 0)
        turn = wrap(math.atan2(y, x) - heading)
        if abs(turn) > _LOST:
            return np.zeros(3)
        return np.array([1.0, clamp(turn, -_FURTHEST, _FURTHEST), clamp(math.atan2(-z, math.hypot(x, y)), -_UP, _DOWN)])


def glance(way: complex, heading: float, share: float) -> Array:
    """For `Gaze.after`: a share of the way to a direction over the ground."""
    return np.array([share, share * clamp(wrap(cmath.phase(way) - heading), -_FURTHEST, _FURTHEST), 0.0])


class Gaze(NamedTuple):
    aim: Array = np.zeros(3)  # how far it overrides the head's own motion, from 0 to 1; rad to the left; rad down
    rate: Array = np.zeros(3)

    @property
    def active(self) -> bool:
        return self.aim.item(0) > 1e-3

    def after(self, wanted: Array, seconds: float, size: float) -> "Gaze":
        spring = _RATE / size**0.5
        rate = self.rate + seconds * spring * (spring * (wanted - self.aim) - 2 * self.rate)
        return Gaze(self.aim + seconds * rate, rate)

    def turned(self, turns: Array, chest: Array, neck: Array, heading: float) -> Array:
        """A gesture's `turns`, looking this way. They are added to a `chest` in the world and a `neck` against it."""
        (share, left, down), turns = self.aim.tolist(), turns.copy()
        twist = _CHEST_SHARE * (left - _CHEST_FROM * math.tanh(left / _CHEST_FROM))
        turns[CHEST] += 0, _CHEST_PITCH * down, twist
        own = left / max(share, 1e-3), down / max(share, 1e-3)
        wanted = about(2, heading + clamp(own[0], twist - _NECK, twist + _NECK)) @ about(1, own[1])
        turns[HEAD] += share * (logarithms(neck.T @ (chest @ from_vectors(turns[CHEST])).T @ wanted) - turns[HEAD])
        return turns
