"""Walking and standing: at each landing plan the next steps, and in between follow them."""

import cmath
import copy
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...body.foot import YAW, heading_on
from ...body.joints import world_rotations
from ...body.model import Model
from ...body.segments import CHEST, COUNT, FOOT, PARENTS, PELVIS, SHIN
from ...control.blending import Blend
from ...control.dynamics import CENTRE, JOINTS, Snapshot
from ...control.feet import Feet, foot_tasks, holds_under
from ...control.footholds import Footholds
from ...control.gains import Gains
from ...control.whole_body import WholeBody
from ...maths.curves import clamp
from ...maths.rotations import apply, wrap
from ...navigation.route import Route
from ...simulation.behaviour import OnFeet, Playhead, Senses, Torques
from ...simulation.character import Conditions
from ...world.clutter import Cluttered
from ...world.ground import Ground
from ...world.options import SimulationOptions
from ...world.state import Contacts, State
from .balance import Nudge, lost
from .footsteps import FootstepPlanner, Progress
from .gait import Gait
from .reference import ReferenceGenerator
from .reference_cache import ReferenceCache, Situation
from .steps import Stance, Step
from .stride import HURRIED, Stride
from .track import ReferenceSample, Track
from .tripping import given_room

_REPLAN = 0.1  # m of moved footstep beyond which the whole step is planned afresh around it
_LEARNING, _MOST_HABIT = 0.3, 0.04  # of each step's lengthening, and m
_THERE = 0.6  # legs
_STILL = 0.05  # m/s
_BERTH, _PASSING = 0.6, 0.7  # m aside that it aims for, until so many seconds after it last touched someone
_KEEP_RIGHT = 0.05  # the sine within which a bump is head on
_GATHERING = 0.3  # s for which it stands, when it takes a body over
_HASTY_TRANSFER = 0.08  # s
_TRUSTED = (0.01, 0.1)  # m and m/s that a new reference's hips may be from the real ones


class Footfall(NamedTuple):
    """The moment between two steps."""

    time: float
    landed: bool  # false at the start, and after a rest
    wary: bool  # whether the step was one of recovery
    route: Route
    distance: float  # m along it


class Walker(OnFeet):
    """Footsteps are planned at each landing, a reference is laid over them, and the capture point keeps it on that.

    It is done when it stands still at the end of its route or, given `until`, anywhere from that time on.
    """

    def __init__(
        self,
        model: Model,
        gait: Gait,
        ground: Ground,
        planner: FootstepPlanner,
        conditions: Conditions,
        options: SimulationOptions,
        until: float | None = None,
    ) -> None:
        self._model, self._body, self._gait, self._ground, self.planner = model, model.body, gait, ground, planner
        self._friction, self._options, self._until = conditions.friction, options, until
        self._footholds, self._feet = planner.footholds, Feet(model.body, conditions.gains)
        self._last_wary, self._habit, self._two_ticks = -math.inf, 0.0, False
        self.footfalls: tuple[Footfall, ...] = ()
        self._blend: Blend | None = None
        self._known, self._bumped = ground, -math.inf
        self.still = _STILL  # m/s of the centre of mass, under which it stands
        self.delay = 0.0  # s for which it stays standing, when it takes a body over
        self.patience = math.inf  # s from which it is done wherever it stands
        self._joining = False  # whether it has just taken the body over
        self.adopt(conditions.gains, ())

    def place(self, place: complex, height: float, heading: float, moving: bool) -> State:
        """Plan from a place, standing or in mid-stride, and give the state that the body must start in."""
        self.route = self.planner.route(0.0, place)
        stance, self.progress, first = self.planner.set_off(place, height, heading, moving)
        self.stride = self._stride(stance, first)
        self.footfalls = (Footfall(0.0, False, False, self.route, self.progress.distance),)
        return self._state_of(self.stride.sample, moving=bool(stance.vigour))

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        """Unless it has been placed, it begins as a stand, and steps out of that at once if the body is moving."""
        if self.footfalls:
            return
        place, heading = complex(*now.positions[CENTRE, :2]), heading_on(holds := holds_under(now))
        self.route = self.planner.route(time, place)
        stance, progress, rest = self.planner.set_off(place, float(holds[:, 2].mean()), heading, False)
        for side, hold in enumerate(holds):
            hold[YAW] = heading + wrap(hold[YAW] - heading)
            hold[:] = self._footholds.at(side, *self._feet.place(now, side, hold), hold[2])
        assert rest
        hips, phase = (now.positions.item(JOINTS.start, 2), 0.0), stance.phase + round(last.phase - stance.phase)
        stance = replace(stance, holds=holds, centre=now.positions[CENTRE, :2], height=hips, phase=phase)
        self.progress, self.footfalls = replace(progress, time=time), (Footfall(time, False, False, self.route, 0.0),)
        self.stride = self._stride(
            stance, replace(rest, holds=holds, transfer=_GATHERING * self._body.size**0.5 + self.delay)
        )
        self._joining = True

    def take_up(self, now: Snapshot, time: float, stance: Stance, progress: Progress) -> None:
        """Go on from a landing that another gait made."""
        self.progress = progress
        if not (stride := self._stride(stance)).landing:  # it is still swaying, which a step on the spot takes up
            stride = self._stride(stance, self.planner.in_place(stance.holds, progress.side or 0, time))
        self.stride = self._adapted(now, stance, stride, None)[1]
        self._joining = True

    def lost(self, now: Snapshot) -> bool:
        return lost(self._body, now)

    def done(self, now: Snapshot, time: float) -> bool:
        there = self.arrived if self._until is None else self.resting and time >= self._until
        there = there or (self.resting and time >= self.patience)
        return there and time > self.footfalls[0].time and bool(np.linalg.norm(now.velocities[CENTRE]) < self.still)

    def _state_of(self, sample: ReferenceSample, moving: bool) -> State:
        rotations = world_rotations(sample.posture.rotations[:COUNT])
        rates = apply(rotations, sample.posture.velocities[:COUNT]) * moving
        for segment in range(1, COUNT):
            rates[segment] += rates[PARENTS[segment]]
        arm = rotations[PELVIS] @ self._body.centres[PELVIS]
        velocity = np.array(sample.hips[1]) * moving + np.cross(rates[PELVIS], arm)
        return State(sample.hips[0] + arm, velocity, Rotation.from_matrix(rotations).as_quat(), rates)

    @property
    def warnings(self) -> tuple[tuple[float, str], ...]:
        return self.progress.warnings

    @property
    def resting(self) -> bool:
        return self.stride.step.side is None

    @property
    def place_now(self) -> complex:
        return self.stride.sample.centre[0]

    def off_balance(self, now: Snapshot) -> float:
        return self.stride.off_balance(now)

    @property
    def arrived(self) -> bool:
        """Whether it stands at the end of its route, or as far along it as the ground goes."""
        return self.resting and self.progress.arrived

    @property
    def at_goal(self) -> bool:
        """Whether it has reached the end of its route."""
        return self.passed or abs(self.route.at(self.route.end) - self.place_now) < _THERE * self._body.leg

    @property
    def passed(self) -> bool:
        """Whether it has walked past the end of a route that carries on."""
        route, distance, reach = self.route, self.progress.distance, 2 * self._body.leg
        if not route.onward or distance + reach < route.end:
            return False
        return route.nearest(self.place_now, max(distance - reach, 0), distance + reach) >= route.end

    @property
    def last_landing(self) -> float:
        return next((footfall.time for footfall in reversed(self.footfalls) if footfall.landed), 0.0)

    def calm_for(self, time: float) -> float:
        """Seconds since it was last taking a recovery step."""
        return time - self._last_wary

    def adopt(self, gains: Gains, nudges: tuple[Nudge | None, ...]) -> None:
        """Go on with other gains, and with a nudge for this step and each of the next few."""
        self._gains, self._generator = gains, ReferenceGenerator(self._body, self._gait, self._ground, gains)
        self._solver, self._nudges = WholeBody(self._model, gains, self._friction), nudges
        self._cache = None if isinstance(self._ground, Cluttered) else ReferenceCache()
        if self.footfalls:
            self.stride.adopt(self._body, gains, None if self.resting else self._next_nudge())

    def _next_nudge(self) -> Nudge | None:
        nudge, self._nudges = self._nudges[0] if self._nudges else None, self._nudges[1:]
        return nudge

    def playhead(self) -> Playhead:
        return Playhead(self.stride.nearest_holds, self.stride.phase)

    def time_to(self, share: float) -> float:
        step, gait = self.stride.step, self._gait
        if step.side is None:
            return 0.0
        period = step.duration / (gait.timing.transfer(step.side) + gait.timing.swing(step.side))
        return (gait.timing.strikes[0] + share - self.stride.phase) % 1 * period

    def copy(self) -> "Walker":
        twin = copy.copy(self)
        twin.stride, twin._solver = self.stride.copy(), copy.copy(self._solver)
        return twin

    def advance(self, tick: float, contacts: Contacts) -> bool:
        self.stride.advance(tick, contacts.feet)
        self._two_ticks = self._options.two_ticks and self.stride.uneventful and self.stride.calm
        return self._two_ticks

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        before = self.stride
        if senses.contacts.others and senses.alert:
            self._stub(now, senses)
        if before.over:
            self._carry_on(now, senses.time, senses.alert)
        elif senses.alert and self.resting and before.toppling(now):
            self._catch(now, senses.time)
        stride, two_ticks = self.stride, self._two_ticks and self.stride is before
        if stride.stumbling:
            self._last_wary = senses.time
        posture, tasks, feet = stride.goals(now, senses.tick, senses.alert, two_ticks)
        posture, held = senses.shown(posture, now, stride.sample.heading, complex(*stride.astray[:2]), self.resting)
        stride.sway = senses.demeanour.sway if senses.demeanour and self.resting else 0j
        if self._joining:
            self._blend, self._joining = Blend.into(posture, now, senses.time, self._body.size), False
        posture = self._blend.shown(posture, senses.time) if self._blend else posture
        chest = posture.aim(CHEST, (self._gains.chest_weight,) * 3)
        tasks += chest, *held, *foot_tasks(feet, posture)
        torques = self._solver.torques(now, posture, tasks, [foot.support for foot in feet], senses.muscles, two_ticks)
        return Torques(torques, two_ticks, (stride.astray, chest.rotation))

    def _stub(self, now: Snapshot, senses: Senses) -> None:
        """It has run into something. From now on that is part of the ground, and a foot that it stops gets clear."""
        if senses.contacts.crowded:
            self._give_way(now, senses)
        if senses.ground is not self._known and isinstance(senses.ground, Cluttered):
            self._known, self._footholds = senses.ground, Footholds(self._body, senses.ground)
            self._ground = given_room(senses.ground, self._body.size)
            self.planner = self.planner.over(self._footholds)
            self._generator, self._cache = ReferenceGenerator(self._body, self._gait, self._ground, self._gains), None
        side = self.stride.step.side
        if (
            self._cache is None
            and side is not None
            and any(each in (SHIN[side], FOOT[side]) for each, _ in senses.contacts.others)
        ):
            self.stride.trip(now, self._known, self._footholds)

    def _give_way(self, now: Snapshot, senses: Senses) -> None:
        """It goes round whoever it has bumped into, on the side that the bump sends it to."""
        if not self.progress.aside and senses.contacts.jolt and not self.resting:
            left = cmath.rect(1, self.stride.sample.heading + math.pi / 2)
            away = (
                -senses.contacts.brushed or (senses.contacts.jolt / left).real / abs(senses.contacts.jolt) - _KEEP_RIGHT
            )
            self.progress = replace(self.progress, aside=math.copysign(_BERTH * self._body.size, away) * left)
        self._bumped = senses.time

    def _stride(self, stance: Stance, first: Step | None = None) -> Stride:
        steps = self.planner.plan(self.route, stance, self.progress, first)
        sway = self.stride.sway if self.footfalls and steps[0].side is None and hasattr(self, "stride") else 0j
        if sway:  # one rest goes on from another as if it stood in the middle
            stance = replace(stance, centre=stance.centre - (sway.real, sway.imag))
        return Stride(self._body, self._gains, self._footholds, stance, steps, self._track(stance, steps), sway)

    def _track(self, stance: Stance, steps: list[Step]) -> Track:
        if stance.height is None or self._cache is None or not self._options.reference_cache:
            return self._generator.track(stance, steps)
        situation = Situation.of(stance, steps, self._body.size)
        if (track := self._cache.recall(situation)) is None:
            track = self._generator.track(stance, steps)
            self._cache = self._cache.having(situation, track)
        return track

    def _take_stock(self, now: Snapshot, time: float) -> Stance:
        """The stance as it really is, and the progress made."""
        stride, step, size = self.stride, self.stride.step, self._body.size
        sample, phase = (
            (stride.end, stride.track.phase(step.duration)) if stride.over else (stride.sample, stride.phase)
        )
        holds = step.holds.copy()
        for side in (0, 1):
            place, yaw = self._feet.place(now, side, holds[side])
            if side == step.side or abs(place - complex(*holds[side, :2])) > _REPLAN * size:
                holds[side] = self._footholds.at(side, place, yaw, holds[side, 2])
            else:
                holds[side, :2], holds[side, YAW] = (place.real, place.imag), yaw
        centre, load = now.positions[CENTRE, :2], 0.5 if step.side is None else float(step.side)
        route = self.planner.route(time, complex(*centre))
        if route is not self.route:
            self.route, self.progress = route, replace(self.progress, distance=0.0, stop=0)
        self.progress = replace(self.planner.advance(route, replace(step, holds=holds), self.progress), time=time)
        real = (now.positions[JOINTS.start, 2], now.velocities[JOINTS.start, 2])
        height, climb = (
            clamp(sample.hips[n][2] * stride.rate**n + stride.dip[n], real[n] - slack * size, real[n] + slack * size)
            for n, slack in enumerate(_TRUSTED)
        )
        return Stance(
            holds, load, sample.heading, sample.turning, step.vigour, step.crouch, phase, centre, (height, climb)
        )

    def _carry_on(self, now: Snapshot, time: float, alert: bool) -> None:
        late = self.stride.clock - self.stride.step.duration
        if self.progress.aside and time > self._bumped + _PASSING * self._body.size**0.5:
            self.progress = replace(self.progress, aside=0j)
        stance = self._take_stock(now, time)
        self.footfalls += (Footfall(time, not self.resting, self.stride.stumbling, self.route, self.progress.distance),)
        # A model's small errors recur at every step, and would lengthen or shorten them all.
        if not self.stride.stumbling:
            most = _MOST_HABIT * self._body.size
            self._habit = clamp(self._habit + _LEARNING * self.stride.lengthening, -most, most)
        centre = stance.centre - late * now.velocities[CENTRE, :2]
        stance = replace(stance, centre=centre, habit=self._habit * min(stance.vigour, 1) ** 2)
        stride = self._stride(stance)
        stride.clock, stride.sample = late, stride.track.at(late)
        if alert and stride.landing:
            stride = self._adapted(now, stance, stride, self._next_nudge())[1]
        self.stride = stride

    def _adapted(self, now: Snapshot, stance: Stance, stride: Stride, nudge: Nudge | None) -> tuple[float, Stride]:
        """The stride with its step moved and hurried as balance needs, and what that costs."""
        stride.nudge = nudge
        choice, step = stride.choose(now), stride.step
        if abs(choice.shift) < _REPLAN * self._body.size and abs(choice.rate - 1) < HURRIED:
            return choice.cost, stride
        assert stride.landing is not None
        side, holds = stride.landing.side, step.holds.copy()
        place = self._footholds.secure(side, holds[side], stride.landing.place + choice.shift)
        holds[side] = self._footholds.at(side, place, holds[side, YAW], holds[side, 2])
        length = ((place - stride.landing.standing) / stride.landing.facing).real
        vigour = clamp(length / self._gait.steps[side], 0, 1)
        first = Step(side, holds, step.transfer / choice.rate, step.swing / choice.rate, vigour, step.crouch)
        stride = self._stride(stance, first)
        stride.wary, stride.replanned, stride.nudge = 1.0, True, nudge and nudge._replace(rate=1.0)
        return choice.cost, stride

    def _catch(self, now: Snapshot, time: float) -> None:
        """Step out of a stand with whichever foot does it more cheaply."""
        stance = self._take_stock(now, time)
        options, nudge = [], self._next_nudge()
        for side in (0, 1):
            step = self.planner.in_place(stance.holds, side, time)
            step = replace(step, transfer=_HASTY_TRANSFER * self._body.size**0.5)
            options.append(self._adapted(now, stance, self._stride(stance, step), nudge))
        self.stride = min(options, key=lambda option: option[0])[1]
