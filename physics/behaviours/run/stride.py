"""One step in progress: the centre of mass on its plan, and the next foot placed and timed for balance."""

import cmath
import math
from dataclasses import replace

import numpy as np

from ...body.foot import YAW, hold_frames
from ...body.segments import GRAVITY, OUTWARD, SHIN, THIGH
from ...control.centroidal import Capture, angular_momentum, falling_time
from ...control.dynamics import CENTRE, Snapshot
from ...maths import Array
from ...maths.curves import clamp
from ...navigation.route import Route
from .footsteps import RunPlanner
from .gains import RunGains
from .outlook import RunOutlook, arm_at, landing_height, pressure_at
from .steps import RunStep

_SLIGHT = 0.1  # m by which the capture point may miss its plan, and the next step still make that good
_SOONEST, _FORESEEN = 0.7, 0.012  # of a foot's time on the ground, from which it may leave; s that a knee is foreseen
_PROBING = 0.3  # m/s at which the body is let down onto a foot that is late
_QUICKEST_DIP = 0.1  # s
_FURTHEST = 0.8  # legs from under the body that a foot may land
_LATENESS = 1.5  # 1/s: the more that a foot is moved, for the time in which it shares the weight
_APART = (0.05, 0.02)  # m between two soles that are both down: in line, and abreast
_AGAINST = 1.5  # of a foot's pivot, as it also lands flat
_RESURVEY = 0.004  # m that a footstep moves before the ground is looked at again
_SOLE_WIDTH = 0.7  # the share of it that is pressed on


class RunStride:
    def __init__(
        self, planner: RunPlanner, gains: RunGains, route: Route, before: RunStep, step: RunStep, now: Snapshot,
        habit: complex, spring: float,
    ) -> None:  # fmt: skip
        """This body needs its capture point `habit` further on than planned, and to aim its flights `spring` higher."""
        self._planner, self._body, self._gait, self.gains, self._route = (
            planner,
            planner.body,
            planner.gait,
            gains,
            route,
        )
        self._habit, self._spring, self._pace = habit * cmath.rect(1, step.heading), spring, planner.body.size**0.5
        self._plan(before, step)
        self._first = self.landing
        (x, y, z), (u, v, w) = now.positions[CENTRE].tolist(), now.velocities[CENTRE].tolist()
        trail = complex(x, y) + complex(u, v) * self.step.contact - self.step.place
        self.outlook = RunOutlook.of(self._body, self._gait, self.steps, z, w, spring, trail)
        point, lead, growth = self.outlook.capture(0.0)
        if step.velocity and self._gives_way((complex(x, y) + lead * complex(u, v) - point) * growth):
            self.outlook = RunOutlook.of(self._body, self._gait, self.steps, z, w, spring, trail)
        self.clock, self.left, self.hold = 0.0, self.step.duration, self.landing.hold
        height, climb = self.outlook.bounce.at(self.step.duration)
        self.arrival = self._planned = height - spring * (self.step.overlap < 0), climb  # at the landing
        self.surfaces = tuple(hold_frames(np.array([self.step.hold, self.before.hold])))
        self.error, self._dip, self.lacking = 0j, (0.0, 0.0, 0.0), 0.0  # the last is m of height that its flight lacks
        self._aloft: Capture | None = None

    def _plan(self, before: RunStep, step: RunStep) -> None:
        self.steps = [before, *self._planner.plan(self._route, step)]
        self.before, self.step, self.landing = self.steps[:3]
        self._facing = cmath.rect(1, self.landing.heading)
        self._pivot = self._gait.feet[self.landing.side].pivot * self._facing

    def _gives_way(self, miss: complex) -> bool:
        """A large miss is not made good in one step. The plan goes on from the velocity that the body will have."""
        if self.step.hurdle or (size := abs(miss)) < (slight := _SLIGHT * self._body.size):
            return False
        own = miss * (1 - slight / size) / self.step.duration / self._facing
        change = complex(self.gains.yielding * own.real, self.gains.swerving * own.imag) * self._facing
        self._plan(self.before, replace(self.step, velocity=self.step.velocity + change))
        return True

    @property
    def shift(self) -> complex:
        """Of the next foot from where it was first planned for this time, ahead and to the left."""
        planned = self._first.place + self._first.velocity * (self.clock + max(self.left, 0) - self.step.duration)
        return (complex(*self.hold[:2]) - planned) / self._facing

    def _take_off(self, centre: complex, expected: complex, height: float, climb: float) -> Capture:
        """Where the capture point must be as the flight ends, now that its height is known."""
        planned = self.step.duration - self.clock
        self.lacking = self._planned[0] - height - planned * (climb - GRAVITY * planned / 2)
        for last in (False, True):
            found = RunOutlook.of(self._body, self._gait, self.steps[1:], *self.arrival, self._spring).captures[0]
            miss = centre + expected * found.lead - found.point - self._habit
            if last or not self._gives_way(miss - self.step.velocity * (self.left - planned)):
                break
        return found

    def drive(self, now: Snapshot, tick: float, alert: bool, tipping: complex) -> Array:
        """The centre of mass's place, velocity and wanted acceleration (3, 3). It also places the next foot.

        The cycle has the angular momentum `tipping`. Any more than that counts as velocity, which it will be traded
        for (Gong and Grizzle 2021).
        """
        (x, y, z), (u, v, w) = now.positions[CENTRE].tolist(), now.velocities[CENTRE].tolist()
        centre, velocity, gains = complex(x, y), complex(u, v), self.gains
        open_to_change, excess = alert and self.left > gains.commit * self._pace, self._tipping(now) - tipping
        expected = velocity + now.expected + gains.trading * excess / self._body.centre_height
        force, pull, step = 0.0, 0j, self._released(now, tick)
        if self.clock + tick / 2 < step.contact:
            bounce, (point, lead, growth) = self.outlook.bounce, self.outlook.capture(self.clock)
            (height, climb), stiffness = bounce.at(self.clock), gains.height_stiffness / self._body.size
            force = bounce.force(self.clock + tick / 2) + self._dip[2] + stiffness * (height + self._dip[0] - z)
            force = max(force + 2 * math.sqrt(stiffness) * (climb + self._dip[1] - w), 0)
            self.error = centre + lead * expected - point if alert else self.error
            pressure = self._pressure() + arm_at(self._gait, step, self.clock)
            pull = force / max(z - step.hold.item(2), self._body.leg / 2) * (centre + velocity * tick / 2 - pressure)
            if step.overlap < 0:  # what angular momentum it leaves with will tip it all through the flight
                spare = (
                    gains.checking * (excess + (1 - gains.kept) * tipping) if step.hurdle else gains.steadying * excess
                )
                pull += spare / self._pace / self._body.centre_height * min(force / GRAVITY, 1)
            miss = self.error * growth
            miss -= miss * min(1, gains.sole_slack * self._body.size * (growth - 1) / (abs(miss) + 1e-9))
            miss += velocity * (self.left + self.clock - step.duration)
        else:
            if open_to_change:
                self._retime(centre + velocity * self.left, z, w)
            self._aloft = self._aloft or self._take_off(centre + velocity * self.left, expected, z, w)
            miss = centre + velocity * self.left + expected * self._aloft.lead - self._aloft.point
        if open_to_change:
            self._place(miss - self._habit, centre + velocity * self.left)
        elif self.left < 0 and step.overlap < 0:  # a late foot would land too far back
            self.hold = self.hold + tick * gains.carried * np.array([u, v, 0, 0, 0, 0])
        if step.overlap >= 0:
            self._lower(centre + velocity * self.left, tick)
        return np.array([[x, y, z], [u, v, w], [pull.real, pull.imag, force - GRAVITY]])

    def _released(self, now: Snapshot, tick: float) -> RunStep:
        """The step, cut short if its knee is about to lock: that would kick the pelvis round."""
        step, thigh, shin = self.step, THIGH[self.step.side], SHIN[self.step.side]
        if step.overlap < 0 and _SOONEST * step.contact < self.clock < step.contact:
            bend = math.acos(min(now.rotations[thigh, :, 2].dot(now.rotations[shin, :, 2]), 1))
            rate = (now.angular_velocities[shin] - now.angular_velocities[thigh]).dot(now.rotations[shin, :, 1])
            if bend + _FORESEEN * self._pace * rate < self.gains.locking:
                self.step = replace(step, contact=self.clock)
        return self.step

    def _tipping(self, now: Snapshot) -> complex:
        x, y, _ = angular_momentum(self._body, now).tolist()
        return complex(y, -x) / self._body.mass

    def _pressure(self) -> complex:
        """The plan's centre of pressure, moved for the capture point as far as the feet allow."""
        step, sole, both = self.step, self._body.soles[self.step.side], self.clock < self.before.overlap
        planned = pressure_at(self._body, self._gait, self.before, step, self.clock)
        point, facing = planned + self.gains.capture_gain * self.error, cmath.rect(1, step.hold[YAW])
        middle = step.place + facing * complex((sole.heel + sole.ball) / 2, sole.middle)
        if both and (between := self.before.place - step.place):
            middle += between * clamp(((point - middle) / between).real, 0, 1)
        own, half, width = (point - middle) / facing, (sole.ball - sole.heel) / 2, _SOLE_WIDTH * sole.half_width
        pitch, rate, _ = step.pitch(self._gait.feet[step.side], self.clock)
        along = ((planned - middle) / facing).real if pitch * rate > 0 and not both else clamp(own.real, -half, half)
        return middle + facing * complex(along, clamp(own.imag, -width, width))

    def _highest(self, centre: complex) -> float:
        """From which the next foot can reach its hold, when the body is over `centre`."""
        # Against its cycle's way the ankle is beyond the pivot, where the cycle has it on the near side.
        beyond = _AGAINST * abs(self._pivot) * (1 - math.cos(self.step.slant))
        ahead = abs(complex(*self.hold[:2]) + self._pivot - centre) + beyond
        return self.hold.item(2) + landing_height(self._gait, ahead, self._gait.slack)

    def _lower(self, centre: complex, tick: float) -> None:
        """With no flight to fall in, the body must be let down to a far hold."""
        (dip, rate, _), (height, climb), left = self._dip, self._planned, max(self.left, _QUICKEST_DIP * self._pace)
        wanted = min(self._highest(centre) - height, 0) + _PROBING * self._pace * min(self.left, 0)
        change = clamp(6 * (wanted - dip) / left**2 - 4 * rate / left, -GRAVITY / 2, GRAVITY / 2)
        self._dip, self.arrival = (dip + tick * rate, rate + tick * change, change), (height + wanted, climb)

    def _retime(self, centre: complex, height: float, climb: float) -> None:
        """A flight ends when it was planned to, unless the leg could not reach the ground then, or would be folded."""
        highest, planned = self._highest(centre), self._planned[0] + self.hold.item(2) - self.landing.hold.item(2)
        lowest = min(planned, highest) - self.gains.lowest * self._body.size
        left = min(self.step.duration - self.clock, falling_time(height - lowest, climb))
        if height + left * (climb - GRAVITY * left / 2) > highest:
            left = falling_time(height - highest, climb)
        self.left = left = max(left, self.gains.commit * self._pace)
        self.arrival = height + left * (climb - GRAVITY * left / 2), climb - GRAVITY * left

    def _place(self, miss: complex, centre: complex) -> None:
        """Move the next foot by as much as the capture point will miss its plan. The body will be over `centre`."""
        body, landing, facing, footholds = self._body, self.landing, self._facing, self._planner.footholds
        shift = miss * (1 + _LATENESS * max(self.step.overlap, 0) / self._pace)
        own = (landing.place + shift + self._pivot - centre) / facing
        reach = min(abs(landing.velocity) * landing.contact / 2 + self.gains.reach * body.size, _FURTHEST * body.leg)
        own /= max(abs(own) / reach, 1)
        apart, sole = own + (centre - self._pivot - self.step.place) / facing, body.soles[0]
        if self.step.overlap > 0 and abs(apart.real) < sole.tip - sole.heel + _APART[0] * body.size:
            outward = OUTWARD[landing.side]
            own += 1j * outward * max(2 * sole.half_width + _APART[1] * body.size - outward * apart.imag, 0)
        place = footholds.secure(landing.side, landing.hold, centre + own * facing - self._pivot)
        if abs(place - complex(*self.hold[:2])) > _RESURVEY * body.size:
            self.hold = footholds.at(landing.side, place, landing.hold.item(YAW), landing.hold.item(2))
