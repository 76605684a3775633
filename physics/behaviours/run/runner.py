"""Running: at each landing plan the next steps, and in between follow them."""

import copy
from dataclasses import replace

import numpy as np

from ...body.foot import hold_frames
from ...body.joints import running_limits
from ...body.model import Model
from ...body.segments import CHEST, COUNT, FOOT, THIGH
from ...control.blending import Blend
from ...control.dynamics import CENTRE, JOINTS, Snapshot
from ...control.feet import foot_tasks
from ...control.gains import Gains
from ...control.tasks import PointTask, Posture
from ...control.whole_body import WholeBody
from ...maths.curves import clamp
from ...navigation.route import Course, Route
from ...simulation.behaviour import OnFeet, Playhead, Senses, Torques
from ...world.state import Contacts
from .carriage import RunCarriage, vigour_at
from .footsteps import RunPlanner
from .gains import RunGains
from .legs import Lift, RunLegs
from .steps import RunStep
from .stride import RunStride
from .swing import attitude

_EARLIEST, _LATEST = 0.07, 0.15  # s before and after its time, that a landing is taken as one
_LANDED = 0.025  # m over its hold, within which a foot will be down before it is needed
_LOWEST_HIPS, _STEEPEST_TRUNK = 0.45, 0.1  # legs over the ground, and the cosine of its angle from upright
_STUMBLE = 0.3  # m by which a foot is moved in a step of recovery
_HASTE = 0.15  # m/s gained in a step, from which a foot that is put down short is no stumble
_TRUSTED = 0.6  # m/s by which the plan may go on from another velocity than the body has
_SOONEST = 0.15  # of the cycle, that a step takes at least
_SPRINGIEST = 0.07  # m


class Runner(OnFeet):
    """It keeps the centre of mass to a plan over its contacts, and carries the cycle about that."""

    def __init__(self, model: Model, planner: RunPlanner, course: Course, friction: float) -> None:
        self._model, self._body, self._gait, self.planner = model, model.body, planner.gait, planner
        self._course, self._friction, self._pace = course, friction, model.body.size**0.5
        self._habits, self._spring, self._touching = (0j, 0j), 0.0, False
        self._lifts: tuple[Lift | None, ...] = (None, None)
        self._blend: Blend | None = None
        self.wary = False  # whether the last step was one of recovery

    def adopt(self, gains: RunGains, walking: Gains) -> None:
        emphasis, solver = np.ones((COUNT, 3)), walking.overridden_by(gains)
        emphasis[list(THIGH)], emphasis[list(FOOT)] = (gains.swivel, 1, gains.swivel), gains.ankle
        model = replace(self._model, torque_limits=running_limits(self._body))
        self._gains, self._solver = gains, WholeBody(model, solver, self._friction, emphasis)
        self._legs = RunLegs(self._body, self._gait, gains, solver)
        if hasattr(self, "stride"):
            self.stride.gains = gains

    def take_over(self, now: Snapshot, route: Route, before: RunStep, step: RunStep) -> None:
        """As `step` lands. If that has no velocity, the body is standing."""
        gait, moving = self._gait, bool(step.velocity)
        phase = gait.feet[step.side].strike + gait.lead * min(gait.duty, 0.5) * (not moving)
        rate = 0.5 / gait.times(abs(step.velocity), self._body.leg)[0] * moving
        self.carriage = RunCarriage((phase, rate, 0.0), (step.heading, 0.0, 0.0), vigour_at(gait, step.velocity))
        self.route = route
        self._land(now, before, step)

    def _land(self, now: Snapshot, before: RunStep, step: RunStep) -> None:
        self.stride = RunStride(
            self.planner, self._gains, self.route, before, step, now, self._habits[step.side], self._spring
        )
        phase, strike = self.carriage.phase[0], self._gait.feet[1 - step.side].strike
        self._target = phase + (strike - phase - _SOONEST) % 1 + _SOONEST
        self._lifts, self._touching = (
            tuple(None if s == step.side else lift for s, lift in enumerate(self._lifts)),
            False,
        )

    @property
    def exertion(self) -> float:
        """The factor on its strength just now."""
        step = self.stride.step
        return self.planner.orders.exertion if step.hurdle or step.absorbs else 1.0

    def lost(self, now: Snapshot) -> bool:
        hips = now.positions.item(JOINTS.start, 2) - min(self.stride.step.hold.item(2), self.stride.hold.item(2))
        return hips < _LOWEST_HIPS * self._body.leg or now.rotations.item(CHEST, 2, 2) < _STEEPEST_TRUNK

    def ends(self, now: Snapshot, tick: float) -> bool:
        """Whether the step that ends its run has landed."""
        return self.stride.step.last and self._landed(now, tick)

    def copy(self) -> "Runner":
        twin = copy.copy(self)
        twin.stride, twin._solver = copy.copy(self.stride), copy.copy(self._solver)
        return twin

    def playhead(self) -> Playhead:
        stride = self.stride
        holds = np.array([stride.step.hold, stride.hold if stride.clock > stride.left / 2 else stride.before.hold])
        return Playhead(holds[::-1] if stride.step.side else holds, self.carriage.phase[0])

    def time_to(self, share: float) -> float:
        return (self._gait.feet[0].strike + share - self.carriage.phase[0]) % 1 * 2 * self.stride.step.duration

    def lead(self) -> float:
        return self._gains.foresight

    def advance(self, tick: float, contacts: Contacts) -> bool:
        stride, self.carriage = self.stride, self.carriage.advanced(tick)
        stride.clock, stride.left = stride.clock + tick, stride.left - tick
        self._touching = contacts.feet[stride.landing.side]
        return False

    def _landed(self, now: Snapshot, tick: float) -> bool:
        stride = self.stride
        if (self._touching and stride.left < _EARLIEST * self._pace) or stride.left < -_LATEST * self._pace:
            return True
        if stride.left > tick / 2:
            return False
        return (
            self._legs.feet.gap(now, stride.landing.side, stride.hold, hold_frames(stride.hold))
            < _LANDED * self._body.size
        )

    def landed(self, now: Snapshot, time: float) -> RunStep:
        """The coming step, from where its foot and the body really are."""
        stride, landing = self.stride, self.stride.landing
        place, yaw = self._legs.feet.place(now, landing.side, stride.hold)
        off = complex(*now.velocities[CENTRE, :2]) - stride.step.velocity
        velocity = stride.step.velocity + off * max(1 - _TRUSTED * self._pace / (abs(off) + 1e-9), 0)
        hold = self.planner.footholds.at(landing.side, place, yaw, stride.hold.item(2))
        return RunStep(
            landing.side,
            hold,
            time,
            landing.distance,
            landing.heading,
            velocity,
            absorbs=landing.absorbs,
            passed=landing.passed,
        )

    def _carry_on(self, now: Snapshot, time: float) -> None:
        stride, step, size = self.stride, self.landed(now, time), self._body.size
        self.wary = False
        shift = stride.shift
        if not (stride.step.hurdle or stride.before.hurdle or stride.step.wait or stride.before.wait):
            hastening = shift.real < 0 < abs(stride.step.velocity) - abs(stride.before.velocity) - _HASTE * self._pace
            self.wary = abs(shift.imag if hastening else shift) > _STUMBLE * size
            # A model's small errors recur at every step, and would change the speed and the width of them all.
            gain, most = self._gains.learning * (not self.wary), self._gains.most_habit * size
            habits = [
                each - gain * (0.7 * shift if side == step.side else 0.3 * shift.real)
                for side, each in enumerate(self._habits)
            ]
            left, right = (each / max(abs(each) / most, 1) for each in habits)
            self._habits = left, right
            self._spring = clamp(self._spring + self._gains.springing * stride.lacking, 0, _SPRINGIEST * size)
        if (route := self._course(time, step.place)) is not self.route:
            self.route, step = route, replace(step, distance=0.0)
        flown = stride.step.overlap < 0
        self._land(
            now,
            replace(stride.step, duration=max(stride.clock, stride.step.contact + 1e-6)) if flown else stride.step,
            step,
        )

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        if self._landed(now, senses.tick):
            self._carry_on(now, senses.time)
        stride, gains, gait, legs, tick = self.stride, self._gains, self._gait, self._legs, senses.tick
        centre = stride.drive(now, tick, senses.alert, self.carriage.tipping(gait))
        self.carriage = self.carriage.steered(
            gait, stride.steps, self._target, stride.clock, stride.left, tick, self._body.leg, self._pace
        )
        frame, feet, lifts = self.carriage.frame(), [], list(self._lifts)
        rows = self.carriage.posture(gait, frame)
        for side in (0, 1):
            if stride.clock + tick / 2 < (stride.step.contact if side == stride.step.side else stride.before.overlap):
                foot, goal = legs.planted(now, stride, side)
            else:
                foot = legs.path(stride, self.carriage, side, self._target, frame, centre)
                lift = lifts[side] = lifts[side] or legs.lift(now, side, foot, senses.time)
                goal = legs.swinging(now, stride, side, foot, lift, senses.time, centre)
            rows[COUNT + 1 + side] = attitude(foot)
            feet.append(goal)
        posture = Posture(rows[:, :9].reshape(-1, 3, 3), rows[:, 9:12], rows[:, 12:])
        posture, held = senses.shown(posture, now, self.carriage.heading[0], 0j)
        self._lifts, self._blend = tuple(lifts), self._blend or Blend.into(posture, now, senses.time, self._body.size)
        posture = self._blend.shown(posture, senses.time)
        # With nothing to push on, the centre of mass cannot be moved.
        down, level = any(True in foot.support.active for foot in feet), gains.centre_weight
        level *= gains.firmness if stride.step.overlap > 0 or stride.step.hurdle else 1
        weights = (down * level, down * level, down * gains.height_weight)
        chest = posture.aim(CHEST, (gains.chest_weight,) * 3)
        tasks = [PointTask((CENTRE,), centre[2].tolist(), weights), chest, *held, *foot_tasks(feet, posture)]
        torques = self._solver.torques(
            now, posture, tasks, [foot.support for foot in feet], senses.muscles * self.exertion
        )
        return Torques(torques, False, ((stride.error.real, stride.error.imag, 0.0), chest.rotation))
