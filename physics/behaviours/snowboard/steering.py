"""The gate controller: a state machine that says what the rider's plan is for, and so what the controls do.

Units are the pendulum's. Balance runs in every state: each plan obeys the pendulum's equations and its limits of lean,
whatever else it aims at.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ...body.segments import GRAVITY
from ...maths import Array, stable
from .aims import LineTracker, compose, stop
from .air import SHORTEST, Air, Spin, nose_first, tail_first
from .gains import SteeringGains
from .line import Line
from .pendulum import CONTROLS, EDGE, FLAT, HEADING, LEAN, SLIDING, TIPPING, VX, VY, PendulumModel, SnowAhead, X, Y
from .planner import KNOTS, MIDDLES, TIMES, Aims, Planner, coasting
from .standing import BEDDED, SnowContact, capture, flat, stand
from .styles import Style
from .surface import Snow

_FIRST_UPDATES = 30  # of a new plan, before it is followed
_HARD_THOUGHT = 4  # updates at a time, when off balance
_RESTRAINT = 20.0  # 1/s at which a control may near its utmost
_LATE = 0.15  # s that a lip may come later than it was last seen to
_TOUCHING = 0.01  # s
_FLYING = 0.15  # of the weight, under which the snow steers nothing
_WELL_EDGED, _STEEP_EDGE = 0.5, 1.0  # rad
_UNMOVED = np.array([1, 1, 0, 0, 1, 1, 1, 1])  # a state as seen from a board that slides along with it

Survey = Callable[[Array], SnowAhead]  # of the snow along a plan
Leans = Callable[[Array], Array]  # at times from the start


class Move(Enum):
    LEAN = "lean"  # a carved turn: the edge does the steering
    TWIST = "twist"  # a skidded one: the trunk twists the board across its path
    CHANGE = "change"  # from one edge to the other
    RECOVER = "recover"  # off balance, so the line must wait
    AIR = "air"
    BRAKE = "brake"
    REST = "rest"


@dataclass(frozen=True)
class Controls:
    """The pendulum's controls (3,): edge, shift and twist."""

    values: Array
    rates: Array
    accelerations: Array


class GateSteering:
    """Follows a line, or else `keyed` leans; and once `braking` is set, carries its turn on to a stop."""

    def __init__(
        self,
        line: Line,
        build: PendulumModel,
        snow: Snow,
        limit: float,
        gains: SteeringGains,
        keyed: Leans | None = None,
        spins: tuple[Spin, ...] = (),
    ) -> None:
        held = float(build.lean_for(np.array((1 - gains.reserve) * snow.grip(_STEEP_EDGE))))
        build = replace(build, leans=(max(build.leans[0], -held), min(build.leans[1], held)))
        self.line, self.build, self._snow, self._gains, self._keyed = line, build, snow, gains, keyed
        self.move, self.sample, self.balanced, self.braking, self.standing = Move.LEAN, 0, True, False, True
        self._route, self._hardest = LineTracker(line, build, snow, limit, gains), np.array(gains.hardest)
        utmost = gains.utmost * np.array([gains.most_angulation + 2 * FLAT, build.shift, gains.most_twist])
        self._room = _RESTRAINT**2 * utmost
        self._planner: Planner | None = None
        self.air, self._usual, self._haste = Air(build, spins), gains, 1.0
        self._command = Controls(np.zeros(3), np.zeros(3), np.zeros(3))
        self._turn, self._cares = Move.LEAN, np.array(gains.leaning)
        self._time = self._since = self._surprise = self._side = 0.0
        self.pitching: float | None = None  # rad/s towards the nose that a coming take-off should leave
        self._flown = self._lands = self._lip = -math.inf

    @property
    def turning(self) -> bool:
        """Whether the board is well into a turn, from which a stop is short."""
        return self.move in (Move.LEAN, Move.TWIST) and abs(self._command.values.item(0)) > _WELL_EDGED

    def lean_in(self, seconds: float) -> float | None:
        """The planned lean, if there is a plan."""
        planner = self._planner
        return None if planner is None else float(np.interp(self._since + seconds, TIMES, planner.plan[LEAN]))

    def restyle(self, style: Style) -> None:
        self._gains = self._route.gains = style.applied(self._usual)
        self._haste, self.air.trim = style.speed, style.trim
        if self._planner:
            self._planner.gains = self._gains

    def brake(self) -> None:
        """The plan so far leads into the next turn, and is a poor guess at a stop, so a new one is made."""
        self._side = self._planner and math.copysign(1, self._planner.plan[LEAN, : KNOTS // 4].sum()) or 0.0
        self.braking, self._planner = True, None

    def watch(self, sensed: Array, footing: SnowContact) -> None:
        """Keep track of a rider who does not steer."""
        self.sample = self.line.locate(complex(sensed[X], sensed[Y]), self.sample)
        self.balanced = abs(capture(self.build, sensed * _UNMOVED, footing.normal)) < 2 * self.build.edge
        self.move = Move.AIR if footing.airborne else Move.LEAN

    def command(self, sensed: Array, footing: SnowContact, tick: float, survey: Survey) -> Controls:
        """`sensed` is the pendulum's state, less its controls."""
        last, gains = self._command, self._gains
        state = np.concatenate([sensed, last.values + tick * (last.rates + tick / 2 * last.accelerations)])
        rates, accelerations = last.rates + tick * last.accelerations, last.accelerations
        self._time, self._since = self._time + tick, self._since + tick
        speed = math.hypot(state[VX], state[VY])
        self.standing = self._stands(state, speed, footing)
        if left := self._flight(state, footing, survey):
            accelerations = self.air.fly(state, rates, footing, left, tick)
        elif self.standing:
            self.watch(sensed, footing)
            if self.braking:
                self.move = Move.REST if speed < gains.rest else Move.BRAKE
            self._planner = None
            accelerations = stand(self.build, gains, state, rates, footing, self.braking)
        elif self._planner is None:
            self._planner, self._since = Planner(self.build, self._snow, gains, state), 0.0
            outlook = survey(self._planner.plan)
            for _ in range(_FIRST_UPDATES):
                accelerations = self._planner.improve(state, rates, self._aims(self._planner.middles, outlook))
        elif self._since >= gains.interval or 0 < self._time - self._flown < gains.landing:
            accelerations = self._update(self._planner, state, rates, footing, survey)
        if not (self.standing or self.air.flying):
            thrown = self.air.throw(state, rates, footing, self._lip - self._time, tick)
            accelerations = self._restrained(state, rates, accelerations) if thrown is None else thrown
        if not (self.standing or footing.airborne) and (edge := self._flat(state, footing)) is not None:
            state[EDGE], rates[0], accelerations = edge, 0, accelerations * (0, 1, 1)
        self.pitching = self.air.tumble(state).real if self._time < self._lip + _LATE else None
        self._command = Controls(state[CONTROLS], rates, accelerations)
        return self._command

    def _flat(self, state: Array, footing: SnowContact) -> float | None:
        """The edge for the end of a straight take-off, or for a landing."""
        if abs(state[EDGE]) > 2 * FLAT:
            return None
        if self._time - self._flown < self._gains.bracing:
            return flat(self.build, state, footing)
        if self._time < self._lip + _LATE and self._lip - self._time < self._gains.ramp and not self.air.spinning:
            return flat(self.build, state, footing, self.air.tumble(state).imag)
        return None

    def _flight(self, state: Array, footing: SnowContact, survey: Survey) -> float:
        """Seconds until a jump lands, or 0 on the snow and in a hop."""
        if self.air.flying and not footing.airborne:
            self.air.land(footing.turning)
        if not footing.airborne:
            return 0.0
        if self._since >= self._gains.interval or self._time > self._lands + SHORTEST:
            flight = survey(coasting(state, footing.travel)).flight
            self._lands = self._time + (flight.end if flight else 0)
            if self.air.flying:
                self._since = 0.0
            elif self._lands - self._time > SHORTEST:
                self.air.take_off(state, footing.travel)
        if not self.air.flying:
            return 0.0
        self.sample = self.line.locate(complex(state[X], state[Y]), self.sample)
        self.move, self._planner, self._flown = Move.AIR, None, self._time
        return max(self._lands - self._time, _TOUCHING)

    def _update(self, planner: Planner, state: Array, rates: Array, footing: SnowContact, survey: Survey) -> Array:
        elapsed, self._since = self._since, 0.0
        planner.advance(elapsed)
        state[HEADING] += math.tau * round((planner.plan.item(HEADING, 0) - state[HEADING]) / math.tau)
        self.sample = self.line.locate(complex(state[X], state[Y]), self.sample)
        error = state - planner.plan[:, 0]
        self._check_balance(error, elapsed)
        self._choose(state, footing, elapsed)
        planner.learn(error * (self.balanced and not footing.airborne), elapsed)
        outlook = survey(planner.plan)
        # A plan that has been upset takes more thought.
        for _ in range(_HARD_THOUGHT):
            accelerations = planner.improve(state, rates, self._aims(planner.middles, outlook))
            if self.balanced and planner.moved < self._gains.converged:
                break
        return accelerations

    def _restrained(self, state: Array, rates: Array, accelerations: Array) -> Array:
        """Whatever the plan says, no control goes faster or further than the body can."""
        stiff, middle = _RESTRAINT, np.array([state[LEAN], 0, 0])
        resting = stiff * (stiff * (middle - state[CONTROLS]) - 2 * (rates - (state[TIPPING], 0, 0)))
        accelerations = np.minimum(np.maximum(accelerations, resting - self._room), resting + self._room)
        restrained: Array = np.minimum(np.maximum(accelerations, -self._hardest), self._hardest)
        return restrained

    def _stands(self, state: Array, speed: float, footing: SnowContact) -> bool:
        """A stop ends when the rider would come upright over a board that stuck."""
        gains = self._gains
        sideways = (complex(state[VX], state[VY]) / cmath.rect(1, state[HEADING])).imag
        if footing.airborne or (max(abs(sideways), speed / 2) > SLIDING if self.braking else speed > gains.setting_off):
            return False
        if not self.braking:
            return self.standing or speed < gains.stalling
        # A rider who is toppling downhill over a set edge lets the board slide again.
        share = gains.release if self.standing else gains.catch
        return footing.bed > BEDDED or self._side * capture(self.build, state, footing.normal) > share * self.build.edge

    def _check_balance(self, error: Array, elapsed: float) -> None:
        toppling = error[LEAN] + error[TIPPING] * math.sqrt(self.build.rolling / GRAVITY / self.build.height)
        self._surprise += toppling - self._surprise * elapsed / self._gains.memory
        self.balanced = bool(abs(self._surprise) < self._gains.off_balance * (1 if self.balanced else 0.5))

    def _choose(self, state: Array, footing: SnowContact, elapsed: float) -> None:
        gains = self._gains
        if footing.airborne:
            self.move = Move.AIR
        elif self.braking:
            self.move = Move.BRAKE
        elif not self.balanced:
            self.move = Move.RECOVER
        elif abs(state[EDGE]) < 2 * FLAT:
            # The kind of the next turn is chosen between edges, and then kept.
            self.move, self._turn = Move.CHANGE, self._next_turn(complex(state[VX], state[VY]), footing.normal)
        else:
            self.move = self._turn
        cares = gains.leaning if self._turn == Move.LEAN else gains.twisting
        if self.move in (Move.RECOVER, Move.AIR, Move.BRAKE):
            cares = gains.recovering
        self._cares += (np.array(cares) - self._cares) * min(gains.switching * elapsed, 1.0)

    def _next_turn(self, velocity: complex, normal: list[float]) -> Move:
        """A lean will do, unless the board must come far round or shed much speed."""
        gains, way, (x, y, z) = self._gains, self.line.headings.item(self.sample), normal
        pull = GRAVITY * (x * way.real + y * way.imag - self._snow.drag * z)
        shedding = pull + (abs(velocity) - self._route.limits[self.sample]) / gains.patience
        bearing = abs(cmath.phase(velocity / way + 1))
        return Move.TWIST if shedding > gains.shedding or bearing > gains.bearing else Move.LEAN

    def _aims(self, states: Array, outlook: SnowAhead) -> Aims:
        gains, line, (earnest, skid, twist) = self._gains, self.line, self._cares.tolist()
        samples = line.follow(states[X] + 1j * states[Y], self.sample)
        limits, own, switch = self._haste * self._route.limits[samples], states, self.air.switch
        limits = np.maximum(limits, np.hypot(states[VX], states[VY]) - gains.excess)
        aims = Aims(outlook, line.points[samples], line.headings[samples], limits, skid, twist)
        if self.braking:
            self._side = self._side or math.copysign(1, states[LEAN, : KNOTS // 2].sum())
        if switch:
            states = nose_first(states)
        if self.braking:
            aims = stop(aims, states, -self._side if switch else self._side, self.build, gains)
        elif self._keyed:
            leans = np.clip(self._keyed(self._time + MIDDLES), *self.build.leans)
            aims = replace(aims, leans=leans, lean_care=earnest * gains.keyed_care, fast_care=gains.fast_care / 2)
        else:
            aims = self._route.follow(aims, states, samples, earnest)
        calm = self._calm(outlook.presses < _FLYING)
        aims = (
            aims
            if calm is None
            else compose(aims, states, calm, self.air.skid * (self._time - self._flown < 2 * gains.composing), gains)
        )
        aims, flight = tail_first(aims) if switch else aims, outlook.flight
        if flight is None or flight.start <= 0 or flight.end - flight.start <= SHORTEST:
            if self._time > self._lip + _LATE:
                self.air.cancel()
            return aims
        if not self.air.throwing:
            self._lip = self._time + flight.start
        return self.air.launch(aims, own, flight, gains)

    def _calm(self, flying: Array) -> Array | None:
        """How near each step of the plan is to a flight, or None if there is none ahead or just past."""
        composing = self._gains.composing
        if flying[0]:
            self._flown = self._time
        if not flying.any() and self._time - self._flown > 2 * composing:
            return None
        times = np.append(MIDDLES[flying], self._flown - self._time)
        calm: Array = stable.exp(-stable.power(np.abs(MIDDLES[:, None] - times).min(axis=1) / composing, 4))
        return calm
