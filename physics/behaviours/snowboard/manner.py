"""How a rider carries the head, the arms and the trunk from moment to moment."""

import math

import numpy as np

from ...body.body import Body
from ...body.segments import GRAVITY
from ...control.dynamics import CENTRE, Snapshot
from ...maths import Array
from .estimator import RiderState
from .gains import RiderGains
from .piste import Piste
from .stance import MOST_LEAD, Carriage, RidingStance
from .steering import Controls, GateSteering, Move

_PEEK = 0.3  # keeps a look within about 75° of the nose


class Eased:
    """A value that follows its target as a critically damped spring does."""

    def __init__(self, value: float, rate: float) -> None:
        self.value, self.speed, self._rate = value, 0.0, rate

    def follow(self, target: float, tick: float) -> float:
        # An implicit step, which is stable at any rate.
        self.speed = (self.speed + tick * self._rate**2 * (target - self.value)) / (1 + tick * self._rate) ** 2
        self.value += tick * self.speed
        return self.value


class Manner:
    def __init__(
        self, body: Body, piste: Piste, stance: RidingStance, steering: GateSteering, bow: float, gains: RiderGains
    ) -> None:
        self._piste, self._stance, self._steering, self._bow, self._gains = piste, stance, steering, bow, gains
        self._weight, pace = (body.mass + piste.board.mass) * GRAVITY, math.sqrt(piste.board.scale)
        self.bowing, self._effort = Eased(0, gains.rising / pace), Eased(1, gains.rising / pace)
        self.pike, self._spread = Eased(0, gains.spreading / pace), Eased(1, gains.spreading / pace)
        self._lead, self._sink, self._fling = (Eased(0, gains.swinging / pace) for _ in range(3))
        self._gaze = [Eased(part, gains.glance / pace) for part in piste.lie.frame[:, 0].tolist()]
        self._astern = Eased(0, gains.glance / pace)  # the share by which it looks past the tail
        self.look = 0.0

    def glance(self, now: Snapshot, target: Array, tick: float) -> float:
        """rad from the nose to where the rider looks. The eyes keep their way in the world as the board turns."""
        towards = target - now.positions[CENTRE]
        towards /= math.sqrt(towards.dot(towards)) + 1e-9
        gaze = [each.follow(part, tick) for each, part in zip(self._gaze, towards.tolist(), strict=True)]
        x, y, _ = np.dot(gaze, self._piste.lie.frame).tolist()
        # What is behind is looked for over the shoulder.
        self.look = math.atan2(y, math.hypot(max(x, 0), _PEEK))
        astern = self._piste.board.toes * math.pi - math.atan2(y, math.hypot(min(x, 0), _PEEK))
        self.look += self._astern.follow(self._steering.air.switch, tick) * (astern - self.look)
        return self.look

    def carriage(self, now: Snapshot, state: RiderState, command: Controls, target: Array, tick: float) -> Carriage:
        stance, gains, board, air = self._stance, self._gains, self._piste.board, self._steering.air
        _, shift, twist = command.values.tolist()
        coming = ((self._steering.lean_in(gains.leading) or state.lean) - state.lean) * board.toes
        pike = air.pike if air.flying else self.pike.value * gains.piked
        effort = 1 - gains.relaxed * stance.supple * (not stance.fold) * (self._steering.move == Move.REST)
        return Carriage(
            knees=stance.knees_at(state.lean, math.hypot(*state.offset[1:]) + stance.lowering(self.bowing.value)),
            bow=self.bowing.follow(self._bow, tick) + board.toes * self.pike.follow(pike, tick),
            twist=twist,
            lean=state.lean * board.toes,
            look=self.glance(now, target, tick),
            shift=shift * board.scale,
            lead=self._lead.follow(MOST_LEAD * math.tanh(coming / MOST_LEAD / 2), tick),
            sink=self._sink.follow(math.tanh(sum(self._piste.loads.tolist()) / self._weight - 1), tick),
            fling=self._fling.follow(gains.flinging * air.spinning, tick),
            effort=self._effort.follow(effort, tick) * self._spread.follow(air.spread, tick),
        )
