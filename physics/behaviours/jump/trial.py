"""Watches one jump being simulated, and measures it."""

import math
from dataclasses import dataclass, field

import numpy as np

from ....runtime.progress import Steps, mapped
from ...body.foot import YAW
from ...body.segments import FOOT, GRAVITY
from ...control.dynamics import CENTRE, CORNERS, JOINTS
from ...maths import Array
from ...simulation.character import Character
from ...simulation.simulation import Simulation
from .jumper import Jumper, angular_momentum
from .plan import Stand

_CLEAR = 0.003  # m over its hold at which a corner is off the ground
_MISSED = 0.03  # m between a sole and its planned level


@dataclass(frozen=True)
class JumpOutcome:
    """In metres, seconds and radians. Times are the take's."""

    landed: bool  # and stood still
    rise: float
    place: Array  # (3,) midway between the feet's holds
    turn: float
    lift_off: float
    touchdown: float
    still: float
    peak_force: float  # body weights, before lift-off
    slide: float  # of the foot that slid most
    spin_drift: float  # of angular momentum in flight, in mass × leg × √(g × leg)


@dataclass
class Watch:
    """What a jump has shown so far, at each tick."""

    character: Character
    times: list[float] = field(default_factory=list)
    heights: list[float] = field(default_factory=list)
    forces: list[float] = field(default_factory=list)
    corners: list[Array] = field(default_factory=list)
    down: list[Array] = field(default_factory=list)
    momenta: list[Array] = field(default_factory=list)

    def after_tick(self) -> None:
        character, now, body = self.character, self.character.now, self.character.model.body
        self.times.append((character.recorder.count - 1) * character.articulation.world.tick)
        self.heights.append(now.positions[CENTRE, 2])
        self.forces.append(character.articulation.contacts().force[2])
        self.corners.append(now.positions[CORNERS].reshape(2, 4, 3))
        self.down.append(self.corners[-1][..., 2] < character.playhead().holds[:, None, 2] + _CLEAR * body.size)
        self.momenta.append(np.zeros(3) if self.forces[-1] else angular_momentum(body, now))

    def outcome(self, start: Stand, holds: Array, landed: bool) -> JumpOutcome:
        body, times, forces = self.character.model.body, self.times, np.array(self.forces)
        top = int(np.argmax(self.heights))
        loaded = np.flatnonzero(forces > 0)
        off, on = loaded[loaded <= top].max(initial=0), loaded[loaded >= top].min(initial=len(times) - 1)
        # A contact too brief to be reported may still lie in the first or last tick.
        momenta = np.array(self.momenta[off + 3 : on - 1]).reshape(-1, 3)
        drift = np.linalg.norm(momenta - momenta[:1], axis=1).max(initial=0) / body.leg / math.sqrt(GRAVITY * body.leg)
        down, moves = np.array(self.down), np.linalg.norm(np.diff(np.array(self.corners)[..., :2], axis=0), axis=-1)
        down[off + 1 : on] = False
        slowest = np.where(down[1:] & down[:-1], moves, np.inf).min(axis=2)
        slide = np.where(np.isfinite(slowest), slowest, 0).sum(axis=0).max()
        return JumpOutcome(
            landed,
            float(self.heights[top] - start.centre[2]),
            holds[:, :3].mean(axis=0),
            float((holds - start.holds)[:, YAW].mean()),
            times[off],
            times[on],
            times[-1],
            float(forces[: off + 1].max() / (body.mass * GRAVITY)),
            float(slide),
            float(drift),
        )


def attempt(simulation: Simulation, character: Character, jumper: Jumper, start: Stand) -> Steps[JumpOutcome]:
    """Run a jumper until the body stands still, or cannot. Yields the share of the plan that is done."""
    character.switch(jumper)
    watch, body = Watch(character), character.model.body
    steps = simulation.run(lambda: character.failed or character.done, after=watch.after_tick)
    yield from mapped(steps, lambda _: min(jumper.clock / jumper.plan.times[-1], 1.0))
    depths = np.array([sole.depth for sole in body.soles])
    levels = character.now.positions[JOINTS][list(FOOT), 2] - depths - jumper.plan.holds[1, :, 2]
    landed = jumper.standing(character.now) and bool(np.abs(levels).max() < _MISSED * body.size)
    return watch.outcome(start, jumper.holds, landed)
