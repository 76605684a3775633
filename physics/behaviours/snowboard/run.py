"""Riding as a behaviour: through the gates, and then to a stop."""

import copy
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...control.dynamics import CENTRE, Snapshot
from ...maths import Array
from ...simulation.behaviour import OnFeet, Senses, Torques
from .line import TURN
from .piste import Piste
from .rider import Rider
from .solver import BoardSolver
from .steering import Move

# For the standard body.
FREE_RUN = 5 * TURN  # m, with no gates
STOPPING_ROOM, _STOPPING_TIME = 20.0, 6.0  # m and s
_TOPPLED = 1.25  # rad of lean from which there is no way back
_FLAILING = 25.0  # rad/s of any segment
_ROUNDING = 2.5  # m past the last gate at which the turn, now well under way, becomes a stop
_RUN_OUT = 12.0  # m past the last gate, for a rider who does not stop
_TURNING_TIME = 1.0  # s that a stop waits for a turn
_STILL = 0.6  # s at rest before the run is done
_STALLED, _CRAWL = 3.0, 0.1  # s with hardly any speed, and m/s
_SLOWEST = 1.5  # m/s over the whole line, below which a run is cut short
_GLANCE = 2.5  # m before a gate at which the eyes move on to the next


@dataclass
class Snowboarder(OnFeet):
    """Tells a rider where to look and when to stop, and turns its tasks into torques."""

    rider: Rider
    solver: BoardSolver
    piste: Piste
    gates: Array  # (k, 3) on the snow
    stops: bool  # whether it ends by braking
    seconds: float | None  # by which it should have stopped; None is after the last gate
    keyed: float | None  # s for which it follows key poses, in place of gates

    def __post_init__(self) -> None:
        line, self._pace = self.rider.steering.line, math.sqrt(self.piste.board.scale)
        self._waited = self._still = self._stalled = self._braked = 0.0
        self._samples = {index: sample for index, sample in enumerate(line.gates) if sample is not None}
        self._finish = max(self._samples.values(), default=line.ahead(0, FREE_RUN))
        self._longest = (self.keyed or 0) + (line.left(0) / _SLOWEST + _STOPPING_TIME) * self._pace

    def copy(self) -> Self:
        return copy.deepcopy(self, {id(self.piste): self.piste})

    def lost(self, now: Snapshot) -> bool:
        _, y, z = ((now.positions[CENTRE] - self.piste.lie.position) @ self.piste.lie.frame).tolist()
        return math.atan2(abs(y), z) > _TOPPLED or bool(np.abs(now.angular_velocities).max() * self._pace > _FLAILING)

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        rider, steering, tick = self.rider, self.rider.steering, senses.tick / self._pace
        if (gate := self.gate(_GLANCE)) >= 0:
            rider.target = self.gates[gate]
        else:  # between the nose and the fall line
            lie = self.piste.lie
            rider.target = lie.position + TURN * self.piste.board.scale * (
                lie.frame[:, 0] + 2 * lie.frame[:, 2] * (1, 1, 0)
            )
        if self.stops and not steering.braking and self._should_stop(senses.time):
            self._waited += tick
            steering.braking = (
                steering.turning or self._waited > _TURNING_TIME
            )  # a stop is shortest from well into a turn
        tasks = rider.tasks(now, senses.time, senses.tick)
        torques = self.solver.torques(now, tasks, self.piste.boots(now), senses.strength)
        self.piste.strained = self.solver.strained or not steering.balanced
        self._braked += tick * steering.braking
        self._still = (self._still + tick) * (steering.move == Move.REST)
        self._stalled = (self._stalled + tick) * (rider.speed < _CRAWL and not steering.braking)
        return Torques(torques)

    def gate(self, metres: float) -> int:
        """The first gate that is further on than this, or −1."""
        beyond = self.rider.steering.line.ahead(self.rider.steering.sample, metres)
        return next((index for index, sample in self._samples.items() if sample > beyond), -1)

    def _should_stop(self, time: float) -> bool:
        line, sample = self.rider.steering.line, self.rider.steering.sample
        through = self.gate(0) < 0 if self.keyed is None else time >= self.keyed
        if line.ends and self.keyed is None and through and line.left(sample) < STOPPING_ROOM:
            return True
        if self.seconds is not None:
            return through and time >= max(self.seconds - _STOPPING_TIME * self._pace, self.seconds / 3)
        return sample >= line.ahead(self._finish, _ROUNDING) if self.keyed is None else through

    @property
    def stalled(self) -> bool:
        return self._stalled > _STALLED

    def done(self, now: Snapshot, time: float) -> bool:
        if self.stops:
            return self._still > _STILL or self._braked > 2 * _STOPPING_TIME or time > self._longest
        if self.keyed is not None:
            return time >= self.keyed
        return (
            self.rider.steering.sample >= self.rider.steering.line.ahead(self._finish, _RUN_OUT) or time > self._longest
        )

    def progress(self, time: float) -> float:
        if seconds := self.seconds or (self.keyed and self.keyed + _STOPPING_TIME * self._pace):
            return min(time / seconds, 1.0)
        return min(self.rider.steering.sample / self.rider.steering.line.ahead(self._finish, STOPPING_ROOM), 1.0)
