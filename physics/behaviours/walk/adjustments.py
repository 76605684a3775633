"""The ways in which a cycle may be changed so that it can be balanced, and the gait that they make of it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.segments import ABDOMEN, HEAD, PELVIS, UPPER_ARM
from ...maths import stable
from ...maths.curves import clamp, ease
from ...motion.contacts import Timing, shortest_transfer
from ...motion.tables import Tables
from .gait import KNEE, Gait
from .take_apart import Footwork, take_apart

TEMPO = (0.875, 1.13)  # of the cycle's period: the range in which a gait keeps its timing
_FLAT, _FLATTEST = 0.16, 0.4  # of the stance
_LIGHT_LEGS = 0.4  # of their mass
_UPRIGHT = 0.8  # of the trunk's lean, that the head and the arms take back
_WADDLE = np.array([0.4, 0.6, -0.5])  # the shares of the pelvis, the abdomen and the head
_LEAST_INSTEP, _INNER_EDGE, _SPARE_SOLE = 0.15, 0.7, 0.08  # half widths; half widths; legs


class Adjustments(NamedTuple):
    """The defaults change nothing. The first three cannot be seen."""

    shift: float = 0.0  # of the trunk's mass, as a share of what its flesh allows
    strike: float = 0.0  # cycles by which the feet land later
    lift: float = 0.0  # and lift later
    lean: float = 0.0  # rad forward, of the trunk
    stride: float = 1.0  # a factor
    bend: float = 1.0  # a factor on the bend of the standing knees
    rock: float = 1.0  # a factor on how far a planted foot may rock onto its heel and its ball
    narrow: float = 0.0  # legs by which each foot is put nearer to the middle
    waddle: float = 0.0  # rad that the trunk rolls over the standing foot, so that the hips sway less
    pace: float = 1.0  # a factor on the period
    limp: float = 0.0  # of the stride, by which the left step is longer


@dataclass(frozen=True)
class Draft:
    """A cycle as it was asked for."""

    body: Body
    tables: Tables
    timing: Timing
    travel: float  # m
    period: float  # s
    fades: tuple[float, float]
    quickening: float  # the most that the cadence may rise to make up for a shorter stride

    def gait(self, by: Adjustments, strained: bool = False, calm: float = 1.0) -> Gait:
        """A `strained` one has lighter legs, keeps its soles flat for longer, and presses on their inner sides."""
        body, timing = self.body, self.timing
        period = self.period * clamp(by.pace * max(by.stride, 1 / self.quickening), *TEMPO)
        strikes = ((timing.strikes[0] + by.strike) % 1, (timing.strikes[1] + by.strike) % 1)
        shortest = shortest_transfer(body, self.period)
        both = [max(timing.transfer(side) + by.lift - by.strike, shortest) for side in (0, 1)]
        moved = Timing(strikes, ((strikes[1] + both[0]) % 1, (strikes[0] + both[1]) % 1))
        flat = min(_FLAT * calm**2, _FLATTEST) * strained
        footwork = Footwork(self.travel * by.stride, by.rock, by.narrow * body.leg, by.limp, flat)
        gait = take_apart(body, self.tables, moved, footwork, period, self.fades)

        posture, legs, standing = gait.posture.copy(), gait.legs.copy(), gait.standing.copy()
        ages = (np.linspace(0, 1, len(posture))[:, None] - timing.strikes) % 1
        legs[..., KNEE] *= 1 + (by.bend - 1) * ease(ages / 0.1) * ease((0.62 - ages) / 0.15)
        for pose in (posture, standing):
            pose[..., PELVIS, 1] += by.lean
            pose[..., (HEAD, *UPPER_ARM), 1] -= by.lean * _UPRIGHT
        over_left = stable.cos(2 * np.pi * (np.linspace(0, 1, len(posture)) - moved.lifts[1] - moved.swing(1) / 2))
        posture[:, (PELVIS, ABDOMEN, HEAD), 0] -= np.outer(by.waddle * over_left, _WADDLE)
        if ABDOMEN in body.rigid:
            posture[:, PELVIS, 0] -= by.waddle * over_left * _WADDLE[1]
            posture[:, ABDOMEN] = 0
        gait = replace(gait, posture=posture, legs=legs, standing=standing, mass_shift=by.shift, calm=calm)
        if not strained:
            return gait
        instep = max(_LEAST_INSTEP, _INNER_EDGE - _SPARE_SOLE * body.leg / body.soles[0].half_width)
        return replace(gait, instep=instep / calm**4, leg_mass=_LIGHT_LEGS)
