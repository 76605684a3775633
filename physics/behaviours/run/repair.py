"""The motion nearest to a cycle that a body can really make, at a steady speed on the level.

The body's height follows from the ground's push. Planted feet are pinned under it, and swinging ones bent to leave and
meet the ground. The trunk then rocks as much as it must for the angular momentum to stay constant in flight.
"""

import cmath
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.foot import lowest_edge, rocker, sole_table
from ...body.joints import world_rotations
from ...body.leg_ik import LegIK
from ...body.segments import FOOT, GRAVITY, OUTWARD, SHIN, THIGH
from ...control.centroidal import Bounce
from ...maths import Array, stable
from ...maths.curves import ease, soft_positive
from ...maths.rotations import about, apply, from_vectors, vee
from ...motion.tables import PHASES, ROWS, Tables, blurred
from .gait import FootRoll, rocking

STRAIGHTEST = np.radians(15)  # of a knee
RELEASED = 0.85  # of a foot's time on the ground, from which it bears too little to need to reach
_LOCKED, _SOFT_KNEE, _KNEE_BLUR = 0.2, 0.12, 0.025  # rad of a knee, rad² over which it nears that, and of the cycle
_LEAVING, _ARRIVING = (0.45, 0.3), (0.45, 0.22)  # of a swing, over which its place and its velocity are mended
_MATCHED = 0.85  # of the ground's speed, that a foot has as it lands
_TREAD = 0.35  # m/s at which it comes down
_CLEARANCE, _GAP = 0.035, 0.025  # m under a swinging sole, and between the legs as they pass
_PASSING = 0.3  # m between the feet along their way, within which they must be that far apart
_SMOOTHING = 0.011  # of the cycle
_COARSE = 2  # rows of a table for each at which the trunk's rocking is solved
# A force that misses the centre of mass by these metres is as bad as `_ROCKING` of the trunk, about X, Y and Z.
_ARMS, _ROCKING = np.array([0.04, 0.05, 0.035]), 0.06  # m and rad
_AIRBORNE = 0.04  # of the weight, that stands for none
_ROUNDS = 2


def passing_width(body: Body) -> float:
    """The least distance between the ankles at which the legs pass each other."""
    inner = sum(sole.half_width - outward * sole.middle for sole, outward in zip(body.soles, OUTWARD, strict=True))
    return inner + _GAP * body.size


def rate(table: Array) -> Array:
    """By the phase."""
    return np.asarray(np.gradient(np.concatenate([table[-2:-1], table, table[1:2]]), axis=0)[1:-1] * ROWS)


def about_centre(body: Body, rotations: Array) -> tuple[Array, Array]:
    """The joints, and the segments' centres of mass, from that of the whole body."""
    joints = body.joints(np.zeros(3), rotations)
    centres = joints + apply(rotations, body.centres)
    middle = (body.masses @ centres / body.mass)[:, None]
    return joints - middle, centres - middle


@dataclass(frozen=True)
class Stepping:
    """What the feet do, and the bounce that carries the body from each to the next."""

    period: float
    velocity: complex
    duty: float
    lead: float
    feet: tuple[FootRoll, FootRoll]
    bounce: Bounce

    @property
    def shares(self) -> Array:
        """(phase, side) of each foot's time on the ground; over 1 in the air."""
        return (PHASES[:, None] - [foot.strike for foot in self.feet]) % 1 / self.duty

    @property
    def times(self) -> list[float]:
        """Since the latest landing."""
        times: list[float] = ((PHASES - self.feet[0].strike) % 0.5 * self.period).tolist()
        return times

    def planted(self, body: Body, shares: Array) -> Array:
        """(n, side, 6) each foot from the point of the ground under the centre of mass."""
        feet = np.zeros((*shares.shape, 6))
        for side, foot in enumerate(self.feet):
            feet[:, side, 3] = foot.yaw
            feet[:, side, 5] = [rocking(foot.pitches, share)[0] for share in shares[:, side].tolist()]
        rocked = rocker(sole_table(body.soles), feet[..., 5], 0 * shares)
        for side, foot in enumerate(self.feet):
            ahead = (self.lead - shares[:, side]) * self.duty * self.period
            places = foot.track - foot.pivot + ahead * self.velocity + rocked[:, side, 0] * cmath.rect(1, foot.yaw)
            feet[:, side, :3] = np.column_stack([places.real, places.imag, rocked[:, side, 2]])
        return feet


class Repaired(NamedTuple):
    rotations: Array  # (phase, 14, 3, 3) segment to world
    feet: Array  # (phase, side, 6) from the centre of mass
    momenta: Array  # (phase, 3) the angular momentum about it, for one cycle a second


def repair(body: Body, tables: Tables, stepping: Stepping) -> Repaired:
    own, legs = world_rotations(from_vectors(tables.posture)), LegIK(body)
    shown = np.concatenate([about_centre(body, own)[0][:, FOOT], np.unwrap(tables.feet, axis=0)], axis=2)
    heights, climbs = np.array([stepping.bounce.at(time) for time in stepping.times]).T
    forces = body.mass * np.array([stepping.bounce.force(time) for time in stepping.times])
    feet = _feet(body, stepping, shown, heights, climbs)
    rotations, rocked, zeros = own.copy(), np.zeros((ROWS + 1, 3)), np.zeros((ROWS + 1, 2))
    rotations[:, FOOT] = about(2, feet[..., 3]) @ about(0, feet[..., 4]) @ about(1, feet[..., 5])
    free = ease((stepping.shares - RELEASED) / 0.15) * ease((1 / stepping.duty - stepping.shares) / 0.2)
    for done in range(_ROUNDS + 1):
        rotations[:, : THIGH[0]] = from_vectors(rocked)[:, None] @ own[:, : THIGH[0]]
        for _ in range(2):  # as the legs move the centre of mass
            hips = about_centre(body, rotations)[0][:, THIGH]
            ankles = _within_reach(legs, hips, feet[..., :3], free)
            thighs, knees, _ = legs.solve(hips, ankles, tables.knee_axes, zeros, zeros, zeros)
            rotations[:, THIGH], rotations[:, SHIN] = thighs, thighs @ about(1, knees)
        momenta = _momenta(body, rotations)
        if done < _ROUNDS:
            rocked = _rocking(body, own, rate(momenta) / stepping.period**2, forces, rocked, stepping.period)
    return Repaired(rotations, blurred(np.concatenate([ankles, feet[..., 3:]], axis=2), _SMOOTHING), momenta)


def _within_reach(legs: LegIK, hips: Array, ankles: Array, free: Array) -> Array:
    """Near straight, a smooth path of the ankle makes the knee snap. So a `free` knee is smoothed instead."""
    lengths = np.linalg.norm(ankles - hips, axis=2)
    knees = np.sqrt(_LOCKED**2 + soft_positive(legs.bends(lengths) - _LOCKED**2, _SOFT_KNEE))
    knees = blurred(knees + free * (blurred(knees, _KNEE_BLUR) - knees), _SMOOTHING)
    reached: Array = hips + (ankles - hips) * (legs.length(knees) / lengths)[..., None]
    return reached


def _feet(body: Body, stepping: Stepping, shown: Array, heights: Array, climbs: Array) -> Array:
    shares, duty, size = stepping.shares, stepping.duty, body.size
    feet, small = stepping.planted(body, np.minimum(shares, 1)), 1e-3
    feet[..., 2] -= heights[:, None]
    ends = stepping.planted(body, np.array([0, 1 - small, 1])[:, None].repeat(2, axis=1))
    swung, seconds, rates = ((shares - 1) * duty / (1 - duty)).clip(0), (1 - duty) * stepping.period, rate(shown)
    for side, foot in enumerate(stepping.feet):
        strike, lift = (round((foot.strike + each) % 1 * ROWS) for each in (0, duty))
        landing = np.zeros(6)
        landing[:2] = -stepping.velocity.real, -stepping.velocity.imag
        landing[:2] += (1 - _MATCHED) * (rates[strike, side, :2] / stepping.period - landing[:2])
        landing[2] = -_TREAD * size**0.5 * (1 if duty < 0.5 else 0.4)
        leaving = (ends[2, side] - ends[1, side]) / (small * duty * stepping.period)
        path = shown[:, side].copy()
        for at, place, velocity, gone, spans in (
            (lift, ends[2, side], leaving, swung[:, side, None], _LEAVING),
            (strike, ends[0, side], landing, swung[:, side, None] - 1, _ARRIVING),
        ):
            up = np.eye(6)[2]
            path += (place - up * heights[at] - shown[at, side]) * ease(1 - np.abs(gone) / spans[0])
            lacking = velocity - up * climbs[at] - rates[at, side] / stepping.period
            path += lacking * seconds * gone * (1 - np.abs(gone) / spans[1]).clip(0) ** 2
        feet[:, side] = np.where(swung[:, side, None] > 0, path, feet[:, side])
    arch = 1 - stable.power(np.abs(1 - 2 * swung), 4)
    floor = lowest_edge(sole_table(body.soles), feet[..., 5]) + _CLEARANCE * size * arch - heights[:, None]
    feet[..., 2] += soft_positive(floor - feet[..., 2], 0.015 * size) * ease(4 * arch)
    for side, outward in enumerate(OUTWARD):
        near = (np.abs(feet[:, side, 0] - feet[:, 1 - side, 0]) < _PASSING * size) & (arch[:, side] > 0.5)
        if near.any() and abs(stepping.velocity.real) > abs(stepping.velocity.imag):
            bump = stable.sin(np.pi * swung[:, side]) ** 2
            lacking = passing_width(body) - outward * (feet[:, side, 1] - feet[:, 1 - side, 1])
            feet[:, side, 1] += outward * max(float((lacking / np.maximum(bump, 0.7))[near].max()), 0) * bump
    return blurred(feet, _SMOOTHING)


def _momenta(body: Body, rotations: Array) -> Array:
    centres, spins = about_centre(body, rotations)[1], vee(rotations.swapaxes(-1, -2) @ rate(rotations))
    momenta = body.masses @ np.cross(centres, rate(centres)) + apply(rotations, body.inertias * spins).sum(axis=1)
    return blurred(momenta, _SMOOTHING)


def _rocking(body: Body, rotations: Array, moments: Array, forces: Array, rocked: Array, period: float) -> Array:
    """(phase, 3) turns of all above the legs, which take up the moments that the ground cannot give."""
    upper = slice(0, THIGH[0])
    centres = about_centre(body, rotations)[1][:, upper]
    squares = np.square(centres - (body.masses[upper] @ centres / body.masses[upper].sum())[:, None]).mean(axis=0)
    hips = np.square(
        body.masses[upper] @ (centres - about_centre(body, rotations)[0][:, :1]) / body.masses[upper].sum()
    )
    carried = body.masses[upper].sum() * (1 - body.masses[upper].sum() / body.mass) * 2 * hips.mean(axis=0)
    spreads = body.masses[upper] @ squares + carried
    inertias = body.inertias[upper].sum(axis=0) + spreads.sum() - spreads
    rows, count = slice(0, ROWS, _COARSE), ROWS // _COARSE
    same = np.eye(count)
    bend = (np.roll(same, 1, axis=0) - 2 * same + np.roll(same, -1, axis=0)) * (count / period) ** 2
    found = []
    for axis, (inertia, arm) in enumerate(zip(inertias, _ARMS * body.size, strict=True)):
        weights = 1 / (arm * (forces[rows] + _AIRBORNE * body.mass * GRAVITY))
        matrix = weights[:, None] * inertia * bend
        unrocked = weights * moments[rows, axis] - matrix @ rocked[rows, axis]
        turns = np.linalg.solve(matrix.T @ matrix + same / _ROCKING**2, -matrix.T @ unrocked)
        found.append(np.interp(PHASES, PHASES[rows], turns, period=1))
    return blurred(np.transpose(found), _COARSE / ROWS)
