"""The centre of mass over any schedule of contacts, flight included. Points on the map are complex numbers, X + iY.

Its height comes first (Smaldone 2022). With λ = (z̈ + g) / z the rest is linear, c̈ = λ·(c − p) for a centre of
pressure p. The capture point ξ = c + lead·ċ then has ξ̇ = λ·lead·(ξ − p), so it stands still in flight.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.body import Body
from ..body.segments import GRAVITY, PELVIS
from ..maths import Array
from ..maths.curves import clamp
from ..maths.rotations import apply, cross, skew
from .dynamics import CENTRE, CENTRES, Snapshot
from .tasks import JacobianTask

_EARLIEST = 0.45  # of the push, by which it may come early; at a half it would pull


class Bounce(NamedTuple):
    """The height through one time on the ground, and the flight after it.

    For each kilogram the ground pushes with two sine waves, over a line from `first` to `last`. Those are gravity
    where another foot is down, and zero beside a flight.
    """

    height: float
    climb: float
    seconds: float  # on the ground
    first: float
    last: float
    push: float = 0.0
    early: float = 0.0

    def force(self, time: float) -> float:
        if (share := time / self.seconds) >= 1:
            return self.last
        waves = self.push * math.sin(math.pi * share) + self.early * math.sin(math.tau * share)
        return self.first + (self.last - self.first) * share + waves

    def at(self, time: float) -> tuple[float, float]:
        """The height and its rate."""
        height, climb, seconds, first, last, push, early = self
        share, after = min(time / seconds, 1.0), max(time - seconds, 0.0)
        half, whole, lift, ramp = math.pi * share, math.tau * share, first - GRAVITY, last - first
        gained = share * (lift + ramp * share / 2) + push * (1 - math.cos(half)) / math.pi
        gained += early * (1 - math.cos(whole)) / math.tau
        risen = share * share * (lift / 2 + ramp * share / 6) + push * (half - math.sin(half)) / math.pi**2
        risen += early * (whole - math.sin(whole)) / math.tau**2
        height, climb = height + seconds * (climb * share + seconds * risen), climb + seconds * gained
        falling = last - GRAVITY
        return height + after * (climb + falling * after / 2), climb + falling * after

    def reaching(self, flight: float, height: float, climb: float, hardest: float, latest: float) -> "Bounce":
        """One that is at `height` when the flight ends, and as near to `climb` as a force that only pushes allows.

        The push is no more than `hardest`, and comes late by no more than the share `latest`: that bends the knee.
        """
        seconds, (unpushed, rate) = self.seconds, self.at(self.seconds + flight)
        by_push, by_early = seconds * (seconds + 2 * flight) / math.pi, seconds * seconds / math.tau
        push = (climb - rate) * math.pi / 2 / seconds
        most = max(push + (self.first + self.last) / 2, 0)
        early = clamp((height - unpushed - push * by_push) / by_early, -latest * most, _EARLIEST * most)
        push = clamp((height - unpushed - early * by_early) / by_push, -(self.first + self.last) / 3, hardest)
        most = push + (self.first + self.last) / 2
        return self._replace(push=push, early=clamp(early, -latest * most, _EARLIEST * most))


def angular_momentum(body: Body, now: Snapshot) -> Array:
    """About the centre of mass."""
    own = body.inertias * (now.angular_velocities[:, None] @ now.rotations)[:, 0]
    arms = now.positions[CENTRES] - now.positions[CENTRE]
    return np.asarray(body.masses.dot(cross(arms, now.velocities[CENTRES])) + apply(now.rotations, own).sum(axis=0))


def turning_task(body: Body, now: Snapshot, rate: Array, weight: float) -> JacobianTask:
    """Change that angular momentum at this `rate` for each kilogram. The pelvis's six equations hold all of it."""
    equations = np.column_stack([now.mass_matrix[:6], now.bias[:6]]) / body.mass
    rows = now.rotations[PELVIS] @ equations[3:] - skew(now.positions[CENTRE] - now.positions[PELVIS]) @ equations[:3]
    return JacobianTask(rows[:, :-1], rate - rows[:, -1], weight / body.size)


def falling_time(height: float, climb: float) -> float:
    """Seconds until a body in flight has come down by `height`, or until its apex if it stays lower."""
    return (climb + math.sqrt(max(climb * climb + 2 * GRAVITY * height, 0))) / GRAVITY


class Interval(NamedTuple):
    seconds: float
    stiffness: float  # λ, in 1/s²; zero in flight
    pressure: complex


class Capture(NamedTuple):
    point: complex  # where the capture point must be
    lead: float  # s
    growth: float  # of an error in it, from here to the end


def captures(intervals: Sequence[Interval], last: Capture) -> list[Capture]:
    """At the start of each interval, and then `last`. Each interval's push is taken to come at its middle."""
    found, (point, lead, growth) = [last], last
    for seconds, stiffness, pressure in reversed(intervals):
        lead += seconds / 2
        gain = 1 + lead * stiffness * seconds
        point, lead, growth = pressure + (point - pressure) / gain, lead / gain + seconds / 2, growth * gain
        found.append(Capture(point, lead, growth))
    return found[::-1]
