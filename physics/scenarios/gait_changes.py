"""A walker that breaks into a run when it is asked to go fast, and walks again as it slows.

A cycle that goes backwards or sideways, or must face another way, is stepped by the runner at any speed. The walker
then only stands.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..behaviours.run.footsteps import RunPlanner
from ..behaviours.run.gains import RunGains
from ..behaviours.run.gait import RunGait
from ..behaviours.run.hurdles import Hurdle
from ..behaviours.run.runner import Runner
from ..behaviours.run.start import in_mid_stride
from ..behaviours.run.steps import Orders, RunStep
from ..behaviours.walk.balance import Nudge
from ..behaviours.walk.footsteps import FootstepPlanner, Progress
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.steps import Stance
from ..behaviours.walk.walker import Footfall, Walker
from ..body.body import Body
from ..body.model import Model
from ..body.segments import GRAVITY
from ..control.dynamics import CENTRE, JOINTS, Dynamics, Snapshot
from ..control.gains import Gains
from ..maths import Array
from ..maths.curves import clamp, value_at
from ..simulation.behaviour import Playhead, Senses, Torques
from ..simulation.character import Conditions
from ..world.ground import Ground
from ..world.options import SimulationOptions
from ..world.state import Contacts, State

BRISKEST = 0.5  # the Froude number at which people break into a run (Alexander 1989)
_PARTING, _RELUCTANCE = 0.2, 0.92  # the Froude number at which a walk takes over; a runner keeps on to this share
_LEGGY = 0.8  # legs over the height of the centre of mass, under which a walker can catch less speed
_SLOWEST_RUN = 0.3  # the Froude number down to which a cycle that is a run is kept
EXERTION = 1.5  # times the strength, in a running jump's take-off and landing, unless the strength is given
_STIRRING = 0.05  # m/s
_ROOM = (1.2, 2.0)  # s and legs ahead at which a run must still be wanted, for one to be begun
_SETTING_OFF, _TRANSFER = 0.4, 0.08  # s on both feet before a run from a stand, and from a walk
_WAITING = 0.75  # of the first of those, that the step is made longer by
_STOPPING = 2.0  # s that a walker needs to come to a stand
_SLOWED, _EPISODE = 0.8, 6.0  # of the wanted speed, at which a bend is worth a warning; s before it is worth another
BEND = "The way bends too tightly for this speed, so the runner slows. Widen the bend, or lower the speed."
_THERE = 0.3  # m
_ASIDE = 0.1  # the sine of the angle from which a way leads off to one side
# A rehearsal varies the walker's gains. These of the runner's change by the same factors.
_ALIKE = {"arm_weight": "arm_weight", "chest_weight": "chest_weight", "height_weight": "height_weight"}
_ALIKE |= {"reach": "deepest_cross", "centre_weight": "lunge", "lowest": "deepest_dip", "swing_weight": "detour"}


def running_speed(body: Body, walk: Gait) -> float:
    """The m/s from which a walker runs."""
    return max(math.sqrt(BRISKEST * GRAVITY * body.gravity * body.leg), 1.05 * walk.speed)


@dataclass(frozen=True)
class Facing:
    """A way to face: an `angle` about Z, or towards `places` (n,) that are `interval` seconds apart."""

    angle: float = 0.0
    places: Array | None = None
    interval: float = 1.0

    def __call__(self, time: float, place: complex) -> float:
        if self.places is None:
            return self.angle
        towards = self.places[min(round(time / self.interval), len(self.places) - 1)] - place
        return math.atan2(towards.imag, towards.real)


@dataclass(frozen=True)
class Running:
    """The cycle that the runner steps."""

    gait: RunGait  # under Earth's gravity
    own: bool = False  # it is the shot's cycle, and the walk is only a stand-in
    facing: Facing | None = None
    gains: RunGains = field(default_factory=RunGains)

    @property
    def always(self) -> bool:
        """Whether the walker cannot go this way at all."""
        return self.facing is not None or not self.gait.forward

    def threshold(self, body: Body, walk: Gait) -> float:
        """The m/s from which it is stepped."""
        if self.always:
            return _STIRRING
        if self.own:
            return min(math.sqrt(_SLOWEST_RUN * GRAVITY * body.leg), 0.8 * self.gait.speed)
        return running_speed(body, walk)

    def walking_pace(self, body: Body, walk: Gait, pace: Pace) -> Pace:
        return replace(pace, fastest=0.0 if self.always else self.threshold(body, walk) * (0.85 if self.own else 1))

    def speeds(self, pace: Pace, walk: Gait) -> Callable[[float], float]:
        usual = self.gait.speed if self.own else walk.speed
        return lambda time: min(usual if pace.speed is None else value_at(pace.speed, time), self.gait.fastest)

    def orders(self, body: Body, walk: Gait, pace: Pace, deadline: float, hurdles: tuple[Hurdle, ...]) -> Orders:
        slowest = _RELUCTANCE * self.threshold(body, walk)
        parting = 0.0 if self.always else min(math.sqrt(_PARTING * GRAVITY * body.leg), 0.9 * slowest, walk.speed)
        parting *= min(body.leg / body.centre_height / _LEGGY, 1)
        deadline -= _STOPPING * body.size**0.5
        return Orders(self.speeds(pace, walk), slowest, parting, deadline, self.facing, hurdles)


class Traveller(Walker):
    def __init__(
        self,
        model: Model,
        gait: Gait,
        ground: Ground,
        planner: FootstepPlanner,
        conditions: Conditions,
        options: SimulationOptions,
        until: float | None,
        running: Running,
        orders: Orders,
    ) -> None:
        self.runner: Runner | None = None
        self._running, self._usual, self._passed, self._turns, self._phase = running, conditions.gains, 0, 0.0, 0.0
        orders = replace(orders, exertion=EXERTION if conditions.strength is None else 1.0)
        self._run_planner = RunPlanner(model.body, running.gait, planner.footholds, orders)
        self.runs: tuple[tuple[float, float], ...] = ()  # when each began and ended
        self.leaps: tuple[RunStep, ...] = ()  # the steps that took off for a hurdle, or landed from one
        super().__init__(model, gait, ground, planner, conditions, options, until)

    @property
    def orders(self) -> Orders:
        return self._run_planner.orders

    @property
    def flies(self) -> bool:
        return self._running.gait.flies

    def _hire(self, time: float) -> Runner:
        self.runner = Runner(self._model, self._run_planner, self.planner.route, self._friction)
        self.runner.adopt(self._run_gains, self._gains)
        self.runs += ((time, math.inf),)
        return self.runner

    def adopt(self, gains: Gains, nudges: tuple[Nudge | None, ...]) -> None:
        usual, own = self._usual, self._running.gains
        self._run_gains = replace(
            own,
            **{name: getattr(own, name) * getattr(gains, like) / getattr(usual, like) for name, like in _ALIKE.items()},
        )
        super().adopt(gains, () if self.runner else nudges)
        if self.runner:
            self.runner.adopt(self._run_gains, gains)

    def place(self, place: complex, height: float, heading: float, moving: bool) -> State:
        """`heading` is the way that it will go."""
        gait, facing = self._running.gait, self._running.facing
        faces = facing(0.0, place) if facing else heading - gait.slant
        self.route = self.planner.route(0.0, place)
        speed = self._run_planner.limit(self.route, 0.0, height)(0.0, 0.0)
        runs = moving and speed > self._running.threshold(self._body, self._gait)
        state = super().place(place, height, faces, moving and not runs)
        if runs:
            state, before, step = in_mid_stride(self._run_planner, place, height, faces, heading, speed)
            self._hire(0.0).take_over(Dynamics(self._body).snapshot(state), self.route, before, step)
        return state

    def copy(self) -> "Traveller":
        twin = super().copy()
        assert isinstance(twin, Traveller)
        twin.runner = self.runner and self.runner.copy()
        return twin

    @property
    def resting(self) -> bool:
        return self.runner is None and super().resting

    @property
    def arrived(self) -> bool:
        if not (self._running.always and self.resting):
            return super().arrived
        end = self._run_planner.end(self.route, self.progress.distance, self.stride.holds.item(0, 2))
        return self.route.final and end - self.progress.distance < _THERE * self._body.size

    @property
    def place_now(self) -> complex:
        return self.runner.stride.step.place if self.runner else super().place_now

    def off_balance(self, now: Snapshot) -> float:
        return abs(self.runner.stride.error) if self.runner else super().off_balance(now)

    def lost(self, now: Snapshot) -> bool:
        return self.runner.lost(now) if self.runner else super().lost(now)

    def time_to(self, share: float) -> float:
        return self.runner.time_to(share) if self.runner else super().time_to(share)

    def playhead(self) -> Playhead:
        """Its phase is always that of the shot's own cycle."""
        holds, phase, _ = self.runner.playhead() if self.runner else super().playhead()
        if bool(self.runner) != self._running.own:
            phase += (self._running.gait.feet[0].strike - self._gait.timing.strikes[0]) * (
                1 if self._running.own else -1
            )
        self._turns += round(self._phase - phase - self._turns)
        self._phase = phase + self._turns
        return Playhead(holds, self._phase)

    def lead(self) -> float:
        return self.runner.lead() if self.runner else 0.0

    def advance(self, tick: float, contacts: Contacts) -> bool:
        return self.runner.advance(tick, contacts) if self.runner else super().advance(tick, contacts)

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        if self.runner and self.runner.ends(now, senses.tick):
            self._walk(now, senses.time, self.runner)
        elif not self.runner and self.stride.over and senses.alert and self._wants_to_run(senses.time):
            self._run(now, senses.time)
        if not (runner := self.runner):
            count, torques = len(self.footfalls), super().command(now, senses)
            if len(self.footfalls) > count and self.runs and self.runs[-1][1] == self.footfalls[count - 1].time:
                # The first step after a run is placed afresh as a matter of course.
                self.footfalls = (*self.footfalls[:-1], self.footfalls[-1]._replace(wary=False))
            return torques
        before = runner.stride
        torques = runner.command(now, senses)
        if runner.stride is not before:
            self._note(senses.time, runner, runner.stride.step)
        return torques

    def _note(self, time: float, runner: Runner, step: RunStep) -> None:
        self.route, self._passed = runner.route, step.passed + bool(step.hurdle)
        stop = min(int(self.route.stops.searchsorted(step.distance - self._body.leg / 4)), len(self.route.stops) - 1)
        self.progress = replace(self.progress, time=time, distance=step.distance, stop=stop, arrived=False)
        self.footfalls += (Footfall(time, True, runner.wary, self.route, step.distance),)
        self.leaps += (step,) * bool(step.hurdle or step.absorbs)
        self._caution(time, step)
        self._last_wary = time if runner.wary else self._last_wary

    def _caution(self, time: float, step: RunStep) -> None:
        """Say, once for each bend, that it slows the run."""
        planner, said = self._run_planner, [when for when, text in self.progress.warnings if text == BEND]
        wanted, bend = planner.orders.speed(time), planner.cornering(self.route, step.distance)
        if step.last and wanted > planner.orders.slowest and self.progress.stop < len(self.route.stops) - 1:
            bend = 0.0  # a corner, which it stops to step round
        if bend < _SLOWED * wanted and self._running.gait.flies and not (said and time - said[-1] < _EPISODE):
            self.progress = replace(self.progress, warnings=(*self.progress.warnings, (time, BEND)))

    def _wants_to_run(self, time: float) -> bool:
        planner, threshold = self._run_planner, self._running.threshold(self._body, self._gait)
        if self.stride.stumbling or planner.orders.speed(time + self._gait.period / 4) <= threshold:
            return False
        route = self.planner.route(time, self.place_now)
        distance = self.progress.distance if route is self.route else 0.0
        if self._running.always:
            room = planner.end(route, distance, self.stride.holds.item(0, 2)) - distance > _THERE * self._body.size
            return room and time < planner.orders.deadline - self._running.gait.period
        way = route.heading(distance, distance + self._body.leg) - self.stride.sample.heading
        wanted = planner.limit(route, distance, self.stride.holds.item(0, 2))
        ahead = wanted(time + _ROOM[0] * self._body.size**0.5, distance + _ROOM[1] * self._body.leg)
        return math.cos(way) > 0.8 and ahead > planner.orders.slowest

    def _run(self, now: Snapshot, time: float) -> None:
        """From a stand, or as a foot lands."""
        landed, stance = self.stride.step.side, self._take_stock(now, time)
        self.footfalls += (Footfall(time, landed is not None, False, self.route, self.progress.distance),)
        distance, pace = self.progress.distance, self._body.size**0.5
        velocity = 0j if landed is None else complex(*now.velocities[CENTRE, :2])
        if (side := landed) is None:  # the foot on the side that it will go to moves first
            side = int(math.sin(self.route.heading(distance, distance + self._body.leg) - stance.heading) > _ASIDE)
        overlap = (_SETTING_OFF if landed is None else _TRANSFER) * pace
        seconds = self._gait.period / 2
        before = RunStep(1 - side, stance.holds[1 - side], time - seconds, distance, stance.heading, velocity)
        before = replace(before, duration=seconds, contact=seconds + overlap, rock=0.0 if landed is None else 0.6)
        step = RunStep(side, stance.holds[side], time, distance, stance.heading, velocity, passed=self._passed)
        wait = _WAITING * overlap
        if velocity:  # a walker's foot is further ahead than a runner's
            ahead = ((step.place - complex(*stance.centre)) / velocity).real + self._running.gait.feet[
                side
            ].pivot.real / abs(velocity)
            wait = clamp(
                ahead - 0.3 * self._running.gait.times(abs(velocity), self._body.leg)[1],
                0,
                wait + _SETTING_OFF * pace / 2,
            )
        step = replace(step, wait=wait)
        self._hire(time).take_over(now, self.route, before, step)

    def _walk(self, now: Snapshot, time: float, runner: Runner) -> None:
        """As the run's last step lands."""
        step, before, gait = runner.landed(now, time), runner.stride.step, self._gait
        self._note(time, runner, step)
        self.runner, self.runs = None, (*self.runs[:-1], (self.runs[-1][0], time))
        holds = np.array([step.hold, before.hold][:: -1 if step.side else 1])
        vigour = clamp(abs(step.velocity) / gait.speed, 0, 1) ** 0.5 * (not self._running.always)
        hips = now.positions.item(JOINTS.start, 2), now.velocities.item(JOINTS.start, 2)
        heading, turning, _ = runner.carriage.heading
        phase, centre = gait.timing.strikes[step.side], now.positions[CENTRE, :2]
        stance = Stance(holds, float(step.side), heading, turning, vigour, 0.0, phase, centre, hips)
        progress = Progress(time, before.side, vigour * gait.steps[step.side], step.distance, self.progress.stop)
        self.take_up(now, time, stance, replace(progress, warnings=self.progress.warnings))
