"""How a runner carries its cycle: at what phase, facing where, leaning how far and how vigorously."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ...body.foot import YAW
from ...body.segments import COUNT, GRAVITY, OUTWARD, PELVIS
from ...control.tasks import TURNS
from ...maths import Array
from ...maths.curves import clamp
from ...maths.rotations import wrap
from .gait import RunGait, row
from .steps import RunStep

_VIGOURS = (0.45, 1.2)  # the least and the most of the cycle's motion that the legs have
_LEANING, _LIVENING = 7.0, 4.0  # 1/s at which the lean and the vigour follow the plan
_SOONEST = 0.08  # s in which the phase and the heading are ever brought to a landing's
_SPLIT, _SPLITTING = 0.1, 0.3  # of the cycle short of a landing, that a jump is held at, and of its flight by when
_HALTING = 0.04  # s in which the phase may stop

Motion = tuple[float, float, float]  # a value and its two rates


def vigour_at(gait: RunGait, velocity: complex) -> float:
    return clamp(math.sqrt(abs(velocity) / gait.speed), *_VIGOURS)


def _towards(motion: Motion, target: float, rate: float, left: float, soonest: float) -> Motion:
    """With the acceleration that starts the cubic which passes the target at this rate, in `left` seconds."""
    (value, now, _), time = motion, max(left, soonest)
    return value, now, (6 * (target + rate * (time - left) - value) / time - 4 * now - 2 * rate) / time


def _advanced(motion: Motion, tick: float) -> Motion:
    value, rate, change = motion
    return value + tick * (rate + tick * change / 2), rate + tick * change, change


class RunCarriage(NamedTuple):
    phase: Motion
    heading: Motion
    vigour: float
    lean: complex = 0j  # the tangent of its angle, on the map
    leaning: complex = 0j
    slant: float = 0.0  # see `RunStep.slant`

    def advanced(self, tick: float) -> "RunCarriage":
        return self._replace(phase=_advanced(self.phase, tick), heading=_advanced(self.heading, tick))

    def steered(
        self,
        gait: RunGait,
        steps: list[RunStep],
        target: float,
        clock: float,
        left: float,
        tick: float,
        leg: float,
        pace: float,
    ) -> "RunCarriage":
        """Towards the next landing, at the phase `target`. `steps` start with the one before this."""
        before, step, landing, after = steps[:4]
        seconds, soonest = step.duration + landing.duration, _SOONEST * pace
        usual = 0.5 / gait.times(abs(landing.velocity), leg)[0]
        phase = _towards(self.phase, target, usual, left, soonest)
        if step.hurdle and (until := step.contact + _SPLITTING * -step.overlap - clock) > 0:
            phase = _towards(self.phase, target - _SPLIT, usual / 6, until, soonest)
        wanted, rate = (landing.velocity - before.velocity) / seconds / GRAVITY, _LEANING / pace
        leaning = self.leaning + tick * rate * (rate * (wanted - self.lean) - 2 * self.leaning)
        return RunCarriage(
            (*phase[:2], max(phase[2], -phase[1] / _HALTING / pace)),
            _towards(self.heading, landing.heading, (after.heading - step.heading) / seconds, left, soonest),
            self.vigour + tick * _LIVENING / pace * (vigour_at(gait, step.velocity) - self.vigour),
            self.lean + tick * leaning,
            leaning,
            self.slant + tick * _LIVENING / pace * wrap(step.slant - self.slant),
        )

    def tipping(self, gait: RunGait) -> complex:
        return complex(row(gait.momenta, self.phase[0] % 1)) * cmath.rect(
            self.phase[1] * self.vigour, self.heading[0] + self.slant
        )

    def frame(self) -> Array:
        """From the cycle's axes to the world's."""
        facing, z = cmath.rect(1, self.heading[0]), 1 / math.sqrt(1 + abs(self.lean) ** 2)
        x, y = self.lean.real * z, self.lean.imag * z
        tilt = [[1 - x * x / (1 + z), -x * y / (1 + z), x], [-x * y / (1 + z), 1 - y * y / (1 + z), y], [-x, -y, z]]
        turn = [[facing.real, -facing.imag, 0.0], [facing.imag, facing.real, 0.0], [0.0, 0.0, 1.0]]
        return np.array(tilt).dot(np.array(turn))

    def posture(self, gait: RunGait, frame: Array) -> Array:
        """(TURNS, 15) rotations, velocities and accelerations, with the feet's rows still to be filled in."""
        (phase, rate, change), rows = self.phase, np.empty((TURNS, 15))
        table = rows[: COUNT + 1] = row(gait.posture, phase % 1)
        rows[: COUNT + 1, 12:] = table[:, 12:] * rate**2 + table[:, 9:12] * change
        rows[: COUNT + 1, 9:12] *= rate
        for each in (PELVIS, COUNT):
            rows[each, :9] = (turned := frame.dot(table[each, :9].reshape(3, 3))).ravel()
            rows[each, 9:12] += np.dot((-self.leaning.imag, self.leaning.real, self.heading[1]), turned)
        return rows

    def foot(self, gait: RunGait, side: int, phase: float, frame: Array) -> Array:
        """The cycle's foot (3, 6) about the centre of mass, in the world's axes."""
        (_, rate, change), vigour, low = self.phase, self.vigour, gait.low[side]
        foot = np.array([[1, 0, 0], [0, rate, 0], [0, change, rate * rate]]).dot(row(gait.swings[:, side], phase % 1))
        foot[0] -= low
        foot *= (vigour, vigour, *[min(vigour, 1)] * 4)
        if self.slant:
            cos, sin = math.cos(self.slant), math.sin(self.slant)
            foot[:, :2], foot[:, 5] = foot[:, :2].dot([[cos, sin], [-sin, cos]]), foot[:, 5] * max(cos, 0)
            foot[0, 1] += OUTWARD[side] * abs(sin) * vigour * gait.stride / 4
        foot[0] += low
        foot[:, :3] = foot[:, :3].dot(frame.T)
        foot[:, YAW] += self.heading
        foot[1, :2] += self.heading[1] * foot[0, 1::-1] * (-1, 1)
        return foot
