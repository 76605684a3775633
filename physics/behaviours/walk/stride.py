"""One step in progress: the reference, bent by what balance asks for, as tasks for the whole body."""

import cmath
import copy
import math
from typing import Any

import numpy as np

from ...body.body import Body
from ...body.foot import YAW, hold_frames
from ...body.segments import FOOT, GRAVITY, OUTWARD, THIGH
from ...control.dynamics import CENTRE, CORNERS, JOINTS, Snapshot
from ...control.feet import Feet, FootGoal
from ...control.footholds import Footholds
from ...control.gains import Gains
from ...control.tasks import PointTask, Posture, Task
from ...maths import Array
from ...maths.curves import clamp
from ...world.ground import Ground
from ...world.options import tick_of
from .balance import Balance, Choice, Landing, Nudge, StepState, within
from .steps import Stance, Step
from .track import ReferenceSample, Track
from .tripping import Trip, plan_trip

_LONGEST_WAIT = 0.15  # s for a foot that has not landed
_LANDED = 0.015  # m above its hold within which a foot will be down before it is needed
_PROBING = 0.4  # m/s at which it is lowered meanwhile
_DIP_STIFFNESS = 300.0  # 1/s²
_DETOUR_STIFFNESS = 600.0  # 1/s², with which the swinging foot is kept off the standing leg
_HEAVIEST, _LIGHTEST = 1.2 * GRAVITY, -0.75 * GRAVITY  # the bounds on the hips' vertical acceleration
_TOPPLING = 0.005  # m of capture point outside the soles, at which a stand must become a step
_STUMBLE = 0.1  # m
HURRIED = 0.3  # of change in the clock's rate that shows
_COMMITTED = 0.8  # of the weight shift from a stand, after which only a step can put an error right
_FORESEEN, _PAST, _BERTH = 0.05, 0.8, 0.05  # for passing the standing foot: s ahead, share of its length, m wider
_STEEP, _LEVEL = 0.2, 0.05  # rad; and the share of it that is as good as level
_QUICKEST_DIP = 0.1  # s
_ALARM = 0.15  # m of moved footstep that makes the step a wary one
_RESURVEY = 0.02  # m that a footstep moves before the ground is looked at again
_UNALARMED = 0.4  # of the alarm, which passes unnoticed


def _towards(target: complex, position: complex, velocity: complex, time: float) -> complex:
    """The acceleration that starts the cubic which comes to rest at the target after `time`."""
    return 6 * (target - position) / time**2 - 4 * velocity / time


class Stride:
    def __init__(
        self,
        body: Body,
        gains: Gains,
        footholds: Footholds,
        stance: Stance,
        steps: list[Step],
        track: Track,
        sway: complex = 0j,
    ) -> None:
        self.sway = sway  # m by which a rest is to be off its reference
        self._trip: Trip | None = None
        self._body = body
        self.step, self.track, self.holds = steps[0], track, stance.holds
        self._footholds, self._size, self._time_scale = footholds, body.size, body.size**0.5
        self._feet = Feet(body, gains), Feet(body, gains, two_ticks=True)
        self.adopt(body, gains, None)
        self._half_hips = float(body.offsets[THIGH[0], 1])
        surfaces = hold_frames(stance.holds)
        self._surfaces, self._soles = tuple(surfaces), self._balance.soles_on(stance.holds)
        self._steepness = min(float(np.abs(surfaces[:, :2, 2]).max()) / _STEEP, 1.0)
        self.end = end = track.at(self.step.duration)
        self.clock, self.rate, self._waited, self._gap = 0.0, 1.0, 0.0, 0.0
        self._early = gains.early * tick_of(body)
        self.sample, self.wary, self.replanned = track.at(0.0), 0.0, False
        self._error, self._sunk, self._setting_off = 0j, 0.0, 0 < stance.load < 1
        # Added to the reference: the swinging foot over the ground and above it, and the hips' height. Each is a
        # position, a velocity and an acceleration.
        self._shift, self._rise, self.dip = [0j, 0j, 0j], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]
        self._target, self._higher = 0j, 0.0  # of the landing, from the reference's
        self.landing: Landing | None = None
        if (side := self.step.side) is not None:
            self.hold = self.step.holds[side]  # where the foot is really bound
            self._surveyed = complex(*self.hold[:2])
            self.landing = Landing(
                side,
                self._surveyed,
                complex(*stance.holds[1 - side, :2]),
                cmath.rect(1, end.heading),
                self._capture(end) + cmath.rect(stance.habit, end.heading),
                steps[1].transfer if steps[1].side is not None else self.step.transfer,
                self.step.swing,
            )

    @property
    def over(self) -> bool:
        return self.clock >= self.step.duration - self._early

    @property
    def stumbling(self) -> bool:
        """Whether balance has moved or hurried this step enough to show."""
        return (
            self.replanned
            or bool(self._trip)
            or abs(self._target) > _STUMBLE * self._size
            or abs(self.rate - 1) > HURRIED
        )

    @property
    def lengthening(self) -> float:
        """The metres that balance has added to this step."""
        return (self._target / self.landing.facing).real if self.landing else 0.0

    @property
    def nearest_holds(self) -> Array:
        return self.step.holds if self.clock > self.step.transfer + self.step.swing / 2 else self.holds

    @property
    def astray(self) -> tuple[float, float, float]:
        return self._error.real, self._error.imag, self._sunk

    @property
    def phase(self) -> float:
        return self.track.phase(self.clock)

    def copy(self) -> "Stride":
        twin = copy.copy(self)
        twin._shift, twin._rise, twin.dip = self._shift.copy(), self._rise.copy(), self.dip.copy()
        return twin

    def _capture(self, sample: ReferenceSample) -> complex:
        return sample.centre[0] + sample.centre[1] / self.track.frequency

    def capture(self, now: Snapshot) -> complex:
        velocity = complex(now.velocities.item(CENTRE, 0), now.velocities.item(CENTRE, 1)) + now.expected
        return complex(now.positions.item(CENTRE, 0), now.positions.item(CENTRE, 1)) + velocity / self.track.frequency

    def toppling(self, now: Snapshot) -> bool:
        """Whether the capture point lies outside both soles."""
        capture = self.capture(now)
        return abs(capture - within(self._soles, capture, 0.5, 0.0)) > _TOPPLING * self._size

    def choose(self, now: Snapshot) -> Choice:
        assert self.landing is not None
        capture, planned = self.capture(now), self._capture(self.sample)
        if self._setting_off and self.clock < _COMMITTED * self.step.transfer and not self.toppling(now):
            # Both feet are still there to put the error right.
            return Choice(0j, 1.0, capture - planned, 0.0)
        (x, y, _), (u, v, _), _ = self.sample.ankles[self.landing.side]
        foot, velocity = complex(x, y) + self._shift[0], complex(u, v) * self.rate + self._shift[1]
        outlook = StepState(capture, planned, self.track.frequency, self.step.duration - self.clock, foot, velocity)
        return self._balance.choose_step(outlook, self.landing, self.nudge)

    def off_balance(self, now: Snapshot) -> float:
        """The metres by which the capture point is off the reference's, and the hips are under its own."""
        return abs(self.capture(now) - self._capture(self.sample)) + abs(self._sunk + self.dip[0])

    def adopt(self, body: Body, gains: Gains, nudge: Nudge | None) -> None:
        self._gains, self._balance, self.nudge = gains, Balance(body, gains), nudge

    def trip(self, now: Snapshot, ground: Ground, footholds: Footholds) -> None:
        """The swinging foot has struck something that the `ground` has."""
        if self._trip is None and self.landing and self.step.transfer < self.clock and not self.over:
            self._footholds, self.wary = footholds, 1.0
            self._trip = plan_trip(self._body, ground, now, self.landing, self.holds, self.step.duration - self.clock)
            if self._trip:  # the foot is where it was stopped, whatever the reference does
                ankle, (place, velocity, _) = (
                    JOINTS.start + FOOT[self.landing.side],
                    self.sample.ankles[self.landing.side],
                )
                self.rate = self._trip.rate
                self._shift[:2] = complex(*(now.positions[ankle] - place)[:2]), -complex(*velocity[:2]) * self.rate

    def advance(self, tick: float, touching: tuple[bool, bool]) -> None:
        self.clock += self.rate * tick
        offsets: tuple[list[Any], ...] = (self._shift, self._rise, self.dip)
        for offset in offsets:
            offset[1] += offset[2] * tick
            offset[0] += offset[1] * tick
        if not self.over or self.landing is None or touching[self.landing.side] or self._gap < _LANDED * self._size:
            return
        if self._waited < _LONGEST_WAIT * self._time_scale:
            self._waited += tick
            self.clock = min(self.clock, self.step.duration - self._early - 1e-6)

    def goals(
        self, now: Snapshot, tick: float, alert: bool, two_ticks: bool
    ) -> tuple[Posture, list[Task], list[FootGoal]]:
        """While not `alert`, the character has yet to notice that anything has changed."""
        sample = self.sample = self.track.at(self.clock, two_ticks)
        if self.sway:
            centre_path = sample.centre[0] + self.sway, *sample.centre[1:]
            sample = self.sample = sample._replace(centre=centre_path, pressure=sample.pressure + self.sway)
        left = (self.step.duration - self.clock) / self.rate
        centre = complex(now.positions.item(CENTRE, 0), now.positions.item(CENTRE, 1))
        if alert and self.landing is None:
            self._error = self.capture(now) - self._capture(sample)
        elif alert and left > self._gains.commit * self._time_scale:
            self._retarget(self.choose(now), tick)
        elif alert:
            self._error = 0j  # the step is placed, and the next one will take up the rest
        swinging = self.landing.side if self.landing and self.clock > self.step.transfer else None
        if swinging is not None:
            self._steer_foot(now, sample, left)
            if left < 3 * tick:
                self._gap = self._feet[two_ticks].gap(now, swinging, self.hold, hold_frames(self.hold))
        self._dip_hips(now, sample, centre, left)

        pressure = self._balance.pressure_shift(self._error, sample, self._soles)
        sway = sample.centre[2] + self.track.frequency**2 * (centre - sample.centre[0] - pressure)
        rate = 0.0 if self._waited else self.rate
        feet = [self._footing(now, sample, side, side == swinging, rate, self._feet[two_ticks]) for side in (0, 1)]
        rotations, velocities, accelerations = posture = sample.posture
        if rate != 1:
            posture = Posture(rotations, velocities * rate, accelerations * rate**2)
        gains = self._gains
        # With nothing to push on, the hips could only be raised by throwing the limbs down.
        height = gains.height_weight if any(True in foot.support.active for foot in feet) else 0.0
        centre_task = PointTask((CENTRE,), (sway.real, sway.imag, 0.0), (gains.centre_weight, gains.centre_weight, 0.0))
        hips_task = PointTask((JOINTS.start,), (0.0, 0.0, self._lift(now, sample, rate)), (0.0, 0.0, height))
        return posture, [centre_task, hips_task], feet

    @property
    def calm(self) -> bool:
        """Whether the step is going to plan, on level holds."""
        upset = self._steepness > _LEVEL or self.wary or self._waited or self.rate != 1
        return not upset and abs(self._error) + abs(self._target) + abs(self._sunk) < self._gains.calm * self._size

    @property
    def uneventful(self) -> bool:
        """Whether no foot is about to land or lift, or has just done so."""
        gains, time = self._gains, self.clock / self._time_scale
        lift, landing = self.step.transfer / self._time_scale, self.step.duration / self._time_scale
        if self.landing is None:
            return time < landing - gains.before_landing
        on_both = gains.after_landing <= time < lift - gains.before_lift
        return on_both or lift + gains.after_lift <= time < landing - gains.before_landing

    def _lift(self, now: Snapshot, sample: ReferenceSample, rate: float) -> float:
        """The hips' vertical acceleration."""
        (place, velocity, acceleration), dip, stiffness = (
            sample.hips,
            self.dip,
            self._gains.height_stiffness / self._size,
        )
        sinking = now.velocities.item(JOINTS.start, 2) - velocity[2] * rate - dip[1]
        self._sunk = now.positions.item(JOINTS.start, 2) - place[2] - dip[0] + 2 * sinking / stiffness**0.5
        return clamp(acceleration[2] * rate**2 + dip[2] - stiffness * self._sunk, _LIGHTEST, _HEAVIEST)

    def _footing(
        self, now: Snapshot, sample: ReferenceSample, side: int, swinging: bool, rate: float, feet: Feet
    ) -> FootGoal:
        surface = self._surfaces[side]
        if not swinging:
            if extra := self._gains.extra_grip * max(self.wary, self._steepness):
                surface = surface * (1 + extra, 1 + extra, 1)
            load = sample.load if side == 0 else 1 - sample.load
            return feet.planted(now, side, self.holds[side], surface, sample.pitches[side], load)
        offsets = zip(
            sample.ankles[side], (1.0, rate, rate**2), self._shift, self._rise, self._wary_lift(), strict=True
        )
        aim = [
            (x * k + shift.real, y * k + shift.imag, z * k + rise + wary) for (x, y, z), k, shift, rise, wary in offsets
        ]
        care = (2 * (self.clock - self.step.transfer) / self.step.swing - 1) ** 4 * (1 - self.wary)
        return feet.swinging(now, side, aim, surface, care)

    def _wary_lift(self) -> tuple[float, float, float]:
        """A hurried foot is less sure of its way, so it is carried higher: a height and its derivatives."""
        if not self.wary:
            return 0.0, 0.0, 0.0
        height, pace = self.wary * self._gains.wary_lift * self._size, math.pi * self.rate / self.step.swing
        angle = math.pi * (self.clock - self.step.transfer) / self.step.swing
        return height * math.sin(angle), height * pace * math.cos(angle), -height * pace**2 * math.sin(angle)

    def _retarget(self, choice: Choice, tick: float) -> None:
        assert self.landing is not None
        change = self._gains.rate_change * tick / self._time_scale
        self.rate += clamp(choice.rate - self.rate, -change, change)
        side = self.landing.side
        place = self._footholds.secure(side, self.step.holds[side], self.landing.place + choice.shift)
        if self._trip:
            place, choice = self._trip.landing(self.landing.place + choice.shift), choice._replace(rate=self._trip.rate)
            self.rate = choice.rate
        self._target, self._error = place - self.landing.place, choice.error
        alarm = clamp(abs(choice.shift) / (_ALARM * self._size) - _UNALARMED + 2 * abs(self.rate - 1), 0, 1)
        self.wary = clamp(alarm, self.wary, self.wary + change)
        if abs(place - self._surveyed) > _RESURVEY * self._size:
            self._surveyed = place
            self.hold = self._footholds.at(self.landing.side, place, self.hold[YAW], self.hold[2])
            self._higher = float(self.hold[2] - self.step.holds[side, 2])

    def _steer_foot(self, now: Snapshot, sample: ReferenceSample, left: float) -> None:
        assert self.landing is not None
        landing, shift, rise = self.landing, self._shift, self._rise
        time = max(left, self._gains.commit * self._time_scale)
        shift[2] = _towards(self._target, shift[0], shift[1], time)
        rise[2] = _towards(self._higher - self._gains.tread * self._size, rise[0], rise[1], time).real
        if self._waited:
            rise[1:] = -_PROBING * self._time_scale, 0.0
        if self._trip:
            sole = float(now.positions[CORNERS, 2].reshape(2, 4)[landing.side].min())
            self._trip.steer(sample.ankles[landing.side], self.rate, sole, shift, rise)
            return
        if not self._target:
            return
        # The foot keeps to its own side until it is past the standing one.
        foot = [complex(x, y) * self.rate**n + shift[n] for n, (x, y, _) in enumerate(sample.ankles[landing.side])]
        foot[0] -= landing.standing
        position, velocity, acceleration = (value / landing.facing for value in foot)
        bound = (landing.place + self._target - landing.standing) / landing.facing
        soon = position.real + velocity.real * _FORESEEN * self._time_scale
        if math.copysign(1, bound.real) * soon < _PAST * self._balance.clearing:
            outward, stiffness = OUTWARD[landing.side], _DETOUR_STIFFNESS / self._size
            own = (complex(*sample.ankles[landing.side][0][:2]) - landing.standing) / landing.facing
            width = self._balance.passing + clamp(-outward * bound.imag, 0, _BERTH * self._size)
            if outward * bound.imag > 0:
                width = min(width, outward * own.imag)
            least = stiffness * (width - outward * position.imag) - 2 * math.sqrt(stiffness) * outward * velocity.imag
            shift[2] += 1j * outward * landing.facing * max(least - outward * acceleration.imag, 0)

    def _leg_room(self, sample: ReferenceSample, side: int, moved: complex) -> float:
        """How much higher the hips may be, for the same knee, when they are moved against a foot."""
        hips, ankle = sample.hips[0], sample.ankles[side][0]
        apart = complex(hips[0] - ankle[0], hips[1] - ankle[1]) + 1j * cmath.rect(
            OUTWARD[side] * self._half_hips, sample.heading
        )
        upright = hips[2] - ankle[2]
        return math.sqrt(max(upright**2 + abs(apart) ** 2 - abs(apart + moved) ** 2, upright**2 / 4)) - upright

    def _dip_hips(self, now: Snapshot, sample: ReferenceSample, centre: complex, left: float) -> None:
        """Lower the hips as far as the legs need, now and at the landing, where the body is off the reference."""
        off, dip, stiffness = centre - sample.centre[0], self.dip, _DIP_STIFFNESS / self._size
        standing, deepest = [1 - self.landing.side] if self.landing else [0, 1], -self._gains.deepest_dip * self._size
        room = clamp(min([self._leg_room(sample, side, off) for side in standing]), deepest, 0.0)
        dip[2] = stiffness * (room - dip[0]) - 2 * math.sqrt(stiffness) * dip[1]
        if self.landing and self.clock > self.step.transfer:
            frequency, side = self.track.frequency, self.landing.side
            pivot = sample.centre[0] - sample.centre[2] / frequency**2
            velocity = complex(now.velocities.item(CENTRE, 0), now.velocities.item(CENTRE, 1))
            planned = self.step.duration - self.clock
            off = (centre - pivot) * math.cosh(frequency * left) + velocity / frequency * math.sinh(frequency * left)
            off -= (sample.centre[0] - pivot) * math.cosh(frequency * planned)
            off -= sample.centre[1] / frequency * math.sinh(frequency * planned)
            landing = self._leg_room(self.end, side, off - self._target) + self._higher
            room = clamp(min(landing, self._leg_room(self.end, 1 - side, off)), deepest, 0.0)
            dip[2] = min(dip[2], _towards(room, dip[0], dip[1], max(left, _QUICKEST_DIP * self._time_scale)).real)
        if self._waited:
            dip[1:] = min(dip[1], -_PROBING * self._time_scale / 2), 0.0
        dip[2] = max(dip[2], _LIGHTEST)
