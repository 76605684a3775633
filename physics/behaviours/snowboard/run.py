"""Riding as a behaviour: through the gates, and then to a stop."""

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...body.segments import CHEST
from ...control.dynamics import CENTRE, Snapshot
from ...control.whole_body import WholeBody
from ...maths import Array, stable
from ...simulation.behaviour import OnFeet, Senses, Torques
from .line import TURN, Line
from .piste import Piste
from .rider import Rider
from .steering import Move
from .styles import Style
from .trace import PASSED
from .trims import TakeOffTrim

# For the standard body.
FREE_RUN = 5 * TURN  # m, with no gates
STOPPING_ROOM, _STOPPING_TIME = 20.0, 6.0  # m and s
_TOPPLED = 1.25  # rad of lean from which there is no way back
_FLAILING = 25.0  # rad/s of the trunk
_ROUNDING = 2.5  # m past the last gate at which the turn, now well under way, becomes a stop
_RUN_OUT = 12.0  # m past the last gate, for a rider who does not stop
_TURNING_TIME = 1.0  # s that a stop waits for a turn
_STILL = 0.6  # s at rest before the run is done
_STALLED, _CRAWL = 3.0, 0.1  # s with hardly any speed, and m/s
_SLOWEST = 1.5  # m/s over the whole line, below which a run is cut short
_PAST = 1.5  # m past a gate at which it is judged
_ALLOWED = 0.9  # of the distance at which a gate is missed, from which a stretch is worth riding again
SQUARE = math.radians(20)  # between the board and its travel, within which a spin is landed
_RIDDEN_OUT = 1.0  # s after a landing at which it is judged
_SEARCH, _SKID = 30.0, (6.0, 15.0)  # m in which a place to stop is sought, and after braking in which a stop ends
_EASY = 0.42  # the gradient up to which any place will do
_FURTHER = 0.003  # of gradient that a place must be gentler by, for each m that it is further on
_GLANCE = 2.5  # m before a gate at which the eyes move on to the next


def _stopping_place(line: Line, finish: int) -> int:
    """The sample at which to brake, so as to come to rest on gentle ground and clear of any jump."""

    def cost(metres: float) -> float:
        start = line.ahead(finish, metres)
        first, last = (line.ahead(start, each) for each in _SKID)
        jump = line.straight[start : last + 1].any()
        return float(max(line.steepness[first : last + 1].max(), _EASY) + _FURTHER * metres + jump)

    return line.ahead(finish, min(np.arange(_ROUNDING, _SEARCH).tolist(), key=cost))


class Trouble(NamedTuple):
    fell: bool
    miss: float  # of a gate, the path, a spin or the stop, as a share of what is allowed
    aloft: float = math.inf  # s since the last take-off, for the standard body
    mend: TakeOffTrim | None = None  # for that take-off, if it may be the cause


@dataclass
class Snowboarder(OnFeet):
    """Tells a rider where to look and when to stop, and turns its tasks into torques."""

    rider: Rider
    solver: WholeBody
    piste: Piste
    gates: Array  # (k, 3) on the snow
    stops: bool  # whether it ends by braking
    seconds: float | None  # by which it should have stopped; None is after the last gate
    keyed: float | None  # s for which it follows key poses, in place of gates

    def __post_init__(self) -> None:
        line, self._pace = self.rider.steering.line, math.sqrt(self.piste.board.scale)
        self._waited = self._still = self._stalled = self._braked = self._botched = 0.0
        self.exerted = 0.0, 1.0  # when a landing raised the strength most, and by what factor
        self._flying, self._landed = False, math.inf  # s since the last landing
        self._samples = {index: sample for index, sample in enumerate(line.gates) if sample is not None}
        self._finish = line.finish or max(self._samples.values(), default=line.ahead(0, FREE_RUN))
        self._stop, self._patience, self._worst = _stopping_place(line, self._finish), 0.0, 0.0
        self._nearest: dict[int, float] = {}  # m, for each gate that is being passed
        self._longest = (self.keyed or 0) + (line.left(0) / _SLOWEST + _STOPPING_TIME) * self._pace

    def copy(self) -> Self:
        return copy.deepcopy(self, {id(self.piste): self.piste})

    def restyle(self, style: Style) -> None:
        """Begin a stretch of the run."""
        self.rider.steering.restyle(style)
        self._patience, self._worst = style.patience, 0.0

    def trouble(self, fell: bool, done: bool) -> Trouble | None:
        """What has gone wrong in this stretch, if anything."""
        restless = done and self.rider.steering.braking and self._still <= _STILL
        if not (fell or restless or self._worst > _ALLOWED):
            return None
        trouble = Trouble(fell, max(self._worst, self._botched, restless))
        air = self.rider.steering.air
        blamed = self._landed < _RIDDEN_OUT * (2.0 if fell and not air.mend.slight else 1.1)
        return trouble._replace(aloft=self._landed + air.flown, mend=air.mend if blamed else None)

    def _watch(self) -> None:
        """Note how far the board passes from where it should."""
        steering, scale = self.rider.steering, self.piste.board.scale
        line, place = steering.line, complex(*self.piste.lie.position[:2]) / scale
        allowed = PASSED * max(1 / scale, 1)
        for index, sample in self._samples.items():
            if line.ahead(sample, -_GLANCE) < steering.sample < line.ahead(sample, _PAST):
                gap = abs(complex(*self.gates[index, :2]) / scale - place)
                self._nearest[index] = min(gap, self._nearest.get(index, gap))
            elif index in self._nearest:
                # No style gets nearer to a gate than the line does.
                short = abs(complex(*self.gates[index, :2]) / scale - line.points.item(sample))
                self._worst = max(self._worst, self._nearest.pop(index) / allowed * (short < allowed))
        if line.finish and steering.sample < line.finish:
            near = line.points[max(line.ahead(steering.sample, -_PAST), 0) : line.ahead(steering.sample, _PAST)]
            self._worst = max(self._worst, float(stable.modulus(near - place).min()) / allowed)
        if steering.air.flying:
            self._landed = self._botched = 0.0
        elif self._flying:
            lie = self.piste.lie
            tilt = math.acos(min(lie.rotation[:, 2].dot(lie.normals.mean(axis=0)), 1))
            self._botched = max(steering.air.astray, tilt) / SQUARE
        self._flying = steering.air.flying
        if self._landed > _RIDDEN_OUT:
            self._worst, self._botched = max(self._worst, self._botched), 0.0

    def lost(self, now: Snapshot) -> bool:
        _, y, z = ((now.positions[CENTRE] - self.piste.lie.position) @ self.piste.lie.frame).tolist()
        return math.atan2(abs(y), z) > _TOPPLED or bool(
            np.abs(now.angular_velocities[: CHEST + 1]).max() * self._pace > _FLAILING
        )

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        rider, steering, tick = self.rider, self.rider.steering, senses.tick / self._pace
        if (gate := self.gate(_GLANCE)) >= 0:
            rider.target = self.gates[gate]
        else:  # between the nose and the fall line
            lie = self.piste.lie
            rider.target = lie.position + TURN * self.piste.board.scale * (
                lie.frame[:, 0] * (-1 if steering.air.switch else 1) + 2 * lie.frame[:, 2] * (1, 1, 0)
            )
        if self.stops and not steering.braking and self._should_stop(senses.time):
            self._waited += tick
            if steering.turning or self._waited > _TURNING_TIME:  # a stop is shortest from well into a turn
                steering.brake()
        (posture, task, bearing), boots = rider.tasks(now, senses.time, senses.tick), self.piste.boots(now)
        burdened = bearing.burdened(now, self.piste.linkage, boots)
        strength = senses.muscles * rider.exertion
        torques = boots + self.solver.torques(burdened, posture, [task], (), strength, slides=bearing.slides())
        self._watch()
        self._landed += tick
        if rider.exertion > self.exerted[1]:
            self.exerted = senses.time, rider.exertion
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
        through = self.gate(0) < 0 and sample >= (line.finish or 0) if self.keyed is None else time >= self.keyed
        if self.piste.airborne or line.straight[sample]:
            return False
        if line.ends and self.keyed is None and through and line.left(sample) < STOPPING_ROOM:
            return True
        if self.seconds is not None:
            return through and time >= max(self.seconds - _STOPPING_TIME * self._pace, self.seconds / 3)
        return sample >= line.ahead(self._stop, self._patience) if self.keyed is None else through

    @property
    def stalled(self) -> bool:
        return self._stalled > _STALLED

    def done(self, now: Snapshot, time: float) -> bool:
        if self.stops:
            return self._still > _STILL or self._braked > 3 * _STOPPING_TIME or time > self._longest
        if self.keyed is not None:
            return time >= self.keyed
        return (
            self.rider.steering.sample >= self.rider.steering.line.ahead(self._finish, _RUN_OUT) or time > self._longest
        )

    def progress(self, time: float) -> float:
        if seconds := self.seconds or (self.keyed and self.keyed + _STOPPING_TIME * self._pace):
            return min(time / seconds, 1.0)
        return min(self.rider.steering.sample / self.rider.steering.line.ahead(self._finish, STOPPING_ROOM), 1.0)
