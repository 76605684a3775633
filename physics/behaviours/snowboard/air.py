"""Jumps and spins: what the plan must reach at the lip, and what is left to do in the air.

Units are the pendulum's. In flight the body is taken as a symmetric top. Its tilt is a complex number on the map.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...body.segments import GRAVITY
from ...maths import Array, stable
from .gains import SteeringGains
from .pendulum import CONTROLS, EDGE, HEADING, LEAN, SPIN, TIPPING, TWIST, VX, VY, Flight, PendulumModel, X, Y
from .planner import KNOTS, MIDDLES, Aims
from .standing import SnowContact
from .trims import TakeOffTrim

NEAR = 8.0  # m from its marker within which a flight must begin
SHORTEST = 0.35  # s of a flight. Any less is a hop, which the plan sees through
_WINDING = 0.75  # s before the lip in which a spin is set up
_BRISK = 4.2  # rad/s of spin that take the whole wind-up
_UTMOST = 1.8  # times that, beyond which it leans no further
_CARVING = 0.12  # rad of lean for that, beyond what a flat board bears
_WOUND, _UNWOUND = 0.7, 1.2  # rad of twist before the throw, and at its very end
_THROW = 0.24  # s
_FLUNG = 1.8  # times the usual momentum of a twist, with the arms spread and swinging
_HARDEST = 90.0  # rad/s² of twist
_STOP, _EDGING = 30.0, 30.0  # 1/s at which the twist nears its end, and at which the edge is set
_RIGHTING, _LAG = 2.5, 0.08  # rad of edge for each rad of lean that it should bear, and s that it takes
_SLUGGISH = 0.45  # rad/s more tipping that a brisk throw asks for, since the edge answers late
_SHORT_OF = 0.16  # rad by which the fastest spin is aimed short, since it goes on into the landing
_SQUARING = 0.5  # s before the landing from which the trunk twists to square the board
_LEADING = 0.12  # rad by which the shoulders lead until then, for each rad/s
_REVERTING, _MOST_SKID = 0.3, 0.9  # s for which a spin goes on after its landing, and rad of skid
_SLOWING = 0.22  # the share by which the arms slow a spin, for each unit of their spread
_SPREADS = (0.35, 1.6)  # of the arms, which speeds a spin or slows it
_CHECKING = 9.0  # 1/s at which they spread, for each turn too many in a turn that is left
_PIKING, _BRACED = 0.6, 0.08  # s before the landing from which the board is swung under the body, and after it
_FOLDING, _PIKED = 2.5, 0.6  # rad of bow for each rad of lean, and at most
_SETTLING = np.array([10.0, 8.0, 14.0])  # 1/s, of each control in the air


class Spin(NamedTuple):
    place: complex
    angle: float  # rad to the left, a multiple of π


def precession(turn: float, build: PendulumModel) -> complex:
    """The factor on a take-off's rate of tilt with which a body that spins by `turn` ends up tilted the same."""
    half = turn * build.yawing / build.rolling / 2
    return cmath.rect(1 / float(np.sinc(max(min(half / math.pi, 0.7), -0.7))), -half)


@dataclass
class Air:
    build: PendulumModel
    due: tuple[Spin, ...]
    trim: TakeOffTrim = TakeOffTrim()
    switch: bool = False  # whether the tail leads
    throwing: bool = False
    flying: bool = False
    spread: float = 1.0  # of the arms, as a share of the usual
    pike: float = 0.0  # rad that the trunk bows to the left, which swings the board under a body that leans that way
    flown: float = 0.0  # s of the latest flight
    mend: TakeOffTrim = TakeOffTrim()  # that its take-off lacked
    skid: float = 0.0  # rad to the left, that its landing is left to end in
    astray: float = 0.0  # rad by which it left the board short of its spin, or past it

    def __post_init__(self) -> None:
        self._spin: Spin | None = None
        self._seconds = self._spreading = self._slip = self._tipping = 0.0
        self._tilt = 0j

    @property
    def spinning(self) -> bool:
        """Whether the coming take-off is for a spin."""
        return self._spin is not None

    def _near(self, place: complex) -> Spin | None:
        return next((each for each in self.due if abs(each.place - place) < NEAR), None)

    def _slip_of(self, heading: float, travel: complex) -> float:
        """rad from the travel to the end of the board that led into the jump."""
        return cmath.phase(cmath.rect(1, heading + math.pi * self.switch) / (travel or 1))

    def launch(self, aims: Aims, states: Array, flight: Flight, gains: SteeringGains) -> Aims:
        """End the plan at the lip: square for a straight jump, and wound up on an edge for a spin."""
        lip = min(int(MIDDLES.searchsorted(flight.start)), KNOTS - 1)
        aims, heading = replace(aims, steps=lip + 1), states.item(HEADING, lip)
        if not self.throwing:
            self._seconds, self._tilt = flight.end - flight.start, flight.tilt
            self._spin = self._near(complex(states[X, lip], states[Y, lip]))
        if self._spin is not None:
            side, effort = math.copysign(1, self._spin.angle), abs(self._spin.angle) / self._seconds / _BRISK
            ready = stable.exp(-stable.power((flight.start - MIDDLES) / _WINDING, 6))
            lean = side * (-1) ** self.switch * (self.build.edge / self.build.height + _CARVING * min(effort, _UTMOST))
            return replace(
                aims,
                line_care=(1 - ready) * aims.line_care,
                drift_care=(1 - ready) * aims.drift_care,
                leans=aims.leans + ready * (lean - aims.leans),
                lean_care=aims.lean_care + ready * gains.launch_lean,
                twists=-side * _WOUND * min(effort, 1) * ready,
                twist_care=aims.twist_care + ready * gains.winding_care,
                skid_care=aims.skid_care + ready * gains.carving_care,
                heading_care=(1 - ready) * aims.heading_care,
            )
        last, late = np.arange(KNOTS) == lip, MIDDLES[lip] - flight.start
        tipping = (flight.tilt / cmath.rect(self._seconds, heading)).imag
        square = heading - self._slip_of(heading, complex(states[VX, lip], states[VY, lip]))
        return replace(
            aims,
            leans=np.where(last, tipping * late, aims.leans),
            lean_care=np.where(last, gains.launch_lean, aims.lean_care),
            tippings=last * tipping,
            steady_care=np.where(last, gains.launch_tipping, aims.steady_care),
            headings=np.where(last, square, aims.headings),
            heading_care=np.where(last, gains.launch_heading, aims.heading_care),
            aloft=last * (self._seconds - late),
        )

    def tumble(self, state: Array) -> complex:
        """The angular momentum to leave the lip with, as rad/s of tilt towards the nose and to the left of it."""
        angle, board, lean = (
            self._spin.angle if self._spin else 0.0,
            cmath.rect(1, state[HEADING]),
            math.sin(state[LEAN]),
        )
        tumble = precession(angle, self.build) * (self._tilt / board - 1j * lean) / self._seconds
        # The spin itself is about a leaning axis.
        return tumble + self.trim.tumble / board + lean * state.item(SPIN) / self.build.rolling

    def throw(self, state: Array, rates: Array, footing: SnowContact, left: float, tick: float) -> Array | None:
        """The controls' accelerations as the trunk unwinds against the edge, `left` seconds before the lip."""
        build, tipping = self.build, state.item(TIPPING)
        gained, self._tipping = (tipping - self._tipping) / tick, tipping
        if self._spin is None or left > _THROW:
            return None
        side = math.copysign(1, self._spin.angle)
        self.throwing, self.spread = True, _SPREADS[1]
        turn = self._spin.angle + self.trim.turn - self._slip_of(state.item(HEADING), footing.travel)
        lacking = side * (build.yawing * turn / (self._seconds + max(left, 0)) - state.item(SPIN))
        # The steady support that would bring a toppling pendulum to the lip at the right rate.
        rate = math.sqrt(max(footing.load, GRAVITY) * build.height / build.rolling)
        growth = rate * max(left, _LAG)
        target = (
            self.tumble(state).imag
            - _SLUGGISH * math.tanh(1.5 * self._spin.angle / self._seconds / _BRISK) * (-1) ** self.switch
        )
        wanted = rate * (target - tipping * math.cosh(growth)) / math.sinh(growth)
        edge = state[EDGE] + _RIGHTING * (gained - wanted) / rate**2
        room = _UNWOUND - side * state.item(TWIST)
        twist = min(
            lacking / build.twisting / _FLUNG / max(left, 3 * tick),
            _HARDEST,
            _STOP * (_STOP * room - 2 * side * rates[2]),
        )
        stiff = _EDGING
        return np.array(
            [stiff * (stiff * (edge - state[EDGE]) - 2 * rates[0]), -2 * _SETTLING[1] * rates[1], side * twist]
        )

    def take_off(self, state: Array, travel: complex) -> None:
        self._spin, self.flying = self._near(complex(state[X], state[Y])), True
        self.flown = self._spreading = 0.0
        self._slip = self._slip_of(state.item(HEADING), travel)

    def fly(self, state: Array, rates: Array, footing: SnowContact, left: float, tick: float) -> Array:
        """The controls' accelerations, `left` seconds before the landing."""
        travel, turning = footing.travel, footing.turning
        self._slip += math.remainder(self._slip_of(state.item(HEADING), travel) - self._slip, math.tau)
        angle, give = self._spin.angle if self._spin else 0.0, self.build.twisting / self.build.yawing
        over = self._slip + turning * left + give * state.item(TWIST) - _aimed(angle, self.flown + left)
        self.flown, self._spreading = self.flown + tick, self._spreading + (self.spread - 1) * tick
        checking = _CHECKING * tick * over * turning / (1 + turning * turning * max(left, _SQUARING))
        self.spread = min(max(self.spread + checking, _SPREADS[0]), _SPREADS[1])
        tumbling = complex(footing.pitching, state[TIPPING]) / precession(turning * left, self.build)
        tilt = footing.tilt + tumbling * cmath.rect(left + _BRACED, state[HEADING])
        if left < _PIKING:
            aside = (tilt / cmath.rect(1, state[HEADING] + turning * left)).imag
            self.pike = min(max(footing.pike + _FOLDING * aside, -_PIKED), _PIKED)
        if left > _BRACED:
            tilt += 1j * cmath.rect(footing.pike / _FOLDING, state[HEADING] + turning * left)
            short = -over - _SLOWING * angle * self._spreading / (self.flown + left)
            self.mend = TakeOffTrim(-precession(angle, self.build) * tilt / (self.flown + left), short)
        twist = over / give if left < _SQUARING else _LEADING * turning
        wanted = np.array([0, 0, math.tanh(twist)])
        accelerations: Array = _SETTLING * (_SETTLING * (wanted - state[CONTROLS]) - 2 * rates)
        return accelerations

    def land(self, turning: float) -> None:
        skid = math.remainder(self._slip, math.pi) + _REVERTING * turning
        self.skid = _MOST_SKID * math.tanh(skid / _MOST_SKID)
        self.astray = abs(self._slip - (self._spin.angle if self._spin else 0.0))
        self.due = tuple(each for each in self.due if each != self._spin)
        self.switch, self.flying = self.switch != (math.cos(self._slip) < 0), False
        self.cancel()

    def cancel(self) -> None:
        """No take-off is coming."""
        self._spin, self.throwing, self.spread, self.pike = None, False, 1.0, 0.0


def _aimed(angle: float, seconds: float) -> float:
    return angle - _SHORT_OF * math.tanh(angle / max(seconds, SHORTEST) / _BRISK)


def nose_first(states: Array) -> Array:
    """The states of a rider who goes the same way as one who rides switch."""
    states = states.copy()
    states[HEADING] -= math.pi
    states[LEAN] *= -1
    return states


def tail_first(aims: Aims) -> Aims:
    return replace(aims, headings=aims.headings + math.pi, leans=-1 * aims.leans, sliding=-1 * aims.sliding)
