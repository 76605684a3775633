"""How high a body can jump, and how deep it should dip, from a batch of single legs that each push off once."""

from dataclasses import dataclass

import numpy as np

from ....body.body import Body
from ....body.joints import MOST_STRENGTH, torque_limits
from ....body.segments import FOOT, GRAVITY, SHIN, THIGH
from ....maths import Array, stable
from .leg import SingleLeg
from .motion import simulate

_STANDING, _LIFT_OFF = np.radians(11), np.radians(50)  # of the knee; the rest of its travel goes in stopping it
_DIPS = np.radians(np.linspace(62, 128, 11))
_STRENGTHS = np.geomspace(0.2, MOST_STRENGTH, 24)
_EASY = 2.1  # body weights that people push with, on average, when they need no more
_HEEL_RISE = 0.45  # of the way from ankle to ball
_ARMS = 0.03  # legs by which raised arms lift the centre of mass
_SECONDS, _STEP = 0.6, 0.004  # for the standard body
_RAIL = 400.0  # 1/s², with which the hip keeps the foot under it


@dataclass(frozen=True)
class Reach:
    """Heights are the rise of the centre of mass over standing, in metres."""

    dips: Array  # m that the centre of mass sinks
    easy: Array  # the height from each of them, at an easy push
    heights: Array  # the most, at each of `_STRENGTHS`
    highest: float  # at the body's own strength

    def dip_for(self, height: float) -> float:
        """The shallowest dip from which a height takes no more than an easy push; else the deepest."""
        return float(np.interp(height, np.maximum.accumulate(self.easy), self.dips))

    def strength_for(self, height: float) -> float:
        """Infinite if the most is not enough."""
        return float(np.interp(height, np.maximum.accumulate(self.heights), _STRENGTHS, right=np.inf))


def predict_reach(body: Body, strength: float) -> Reach:
    leg, count, weight = SingleLeg.of(body), len(_DIPS), body.mass * GRAVITY / 2
    strengths = np.concatenate([np.full(count, strength), [strength], _STRENGTHS])
    knees = np.tile(_DIPS, (len(strengths) - count + 1, 1)).ravel()
    strengths = np.concatenate([strengths[:count], np.repeat(strengths[count:], count)])
    hip, knee, ankle = torque_limits(body)[[THIGH[0], SHIN[0], FOOT[0]], None] * strengths
    # The leg has no foot. A push ends on the toes, so the ankle caps it.
    most = ankle / max(body.soles[0].ball, 0.15 * body.leg)
    most[:count] = np.minimum(most[:count], _EASY * weight)

    def push(time: float, positions: Array, rates: Array) -> Array:
        links = np.array([[leg.thigh], [leg.shank]])
        ahead, speed = (
            (links * stable.sin(positions[1:])).sum(0),
            (links * stable.cos(positions[1:]) * rates[1:]).sum(0),
        )
        stiffness, lever = _RAIL / body.size, leg.thigh * np.abs(stable.sin(positions[1]))
        steer = -leg.shank_mass * body.leg * (stiffness * ahead + 2 * stiffness**0.5 * speed)
        pushing = (positions[1] - positions[2] > _LIFT_OFF) & (positions[0] < 1e-3 * body.leg)
        return np.array([steer.clip(-hip, hip), np.minimum(knee, most * lever)]) * pushing

    start, scale = leg.bent(knees), body.size**0.5
    motion = simulate(leg, start, np.zeros_like(start), _SECONDS * scale, push, _STEP * scale)
    standing, centres = leg.centre_height(leg.bent(np.array([_STANDING])))[0], leg.centre_height(motion.positions)
    climbs = np.gradient(centres, motion.times, axis=0).clip(0)
    # Rising onto the toes lengthens the push.
    extra = _HEEL_RISE * body.soles[0].ball * most / weight + _ARMS * body.leg
    rises = np.maximum((centres + climbs**2 / (2 * GRAVITY)).max(axis=0) - standing + extra, 0).reshape(-1, count)
    best = rises[1:].max(axis=1)
    return Reach(standing - centres[0, :count], rises[0], best[1:], float(best[0]))
