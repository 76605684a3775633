"""Watches one jump being simulated, and measures it."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from ...body.foot import YAW
from ...body.segments import FOOT, GRAVITY
from ...control.dynamics import CENTRE, CORNERS, JOINTS, Snapshot
from ...maths import Array
from ...simulation.simulation import Simulation
from .jumper import Jumper, angular_momentum
from .plan import Stand

_YIELD_EVERY = 16  # ticks
_CLEAR = 0.003  # m over its hold at which a corner is off the ground
_STILL = 0.06  # m/s of every joint
_PATIENCE = 1.5  # s beyond the plan, for the body to come to rest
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

    simulation: Simulation
    times: list[float] = field(default_factory=list)
    heights: list[float] = field(default_factory=list)
    forces: list[float] = field(default_factory=list)
    corners: list[Array] = field(default_factory=list)
    down: list[Array] = field(default_factory=list)
    momenta: list[Array] = field(default_factory=list)

    def tick(self) -> Snapshot:
        simulation = self.simulation
        self.times.append(simulation.time)
        simulation.tick()
        now, holds, body = simulation.now, simulation.controller.holds, simulation.world.model.body
        corners = now.positions[CORNERS].reshape(2, 4, 3)
        self.heights.append(now.positions[CENTRE, 2])
        self.forces.append(simulation.world.contacts().force[2])
        self.corners.append(corners)
        self.down.append(corners[..., 2] < holds[:, None, 2] + _CLEAR * body.size)
        self.momenta.append(np.zeros(3) if self.forces[-1] else angular_momentum(body, now))
        return now

    def outcome(self, start: Stand, landed: bool) -> JumpOutcome:
        body, times, forces = self.simulation.world.model.body, self.times, np.array(self.forces)
        top = int(np.argmax(self.heights))
        loaded = np.flatnonzero(forces > 0)
        off, on = loaded[loaded <= top].max(initial=0), loaded[loaded >= top].min(initial=len(times) - 1)
        # A contact too brief to be reported may still lie in the first or last tick.
        angular_velocities = np.array(self.momenta[off + 3 : on - 1]).reshape(-1, 3)
        drift = (
            np.linalg.norm(angular_velocities - angular_velocities[:1], axis=1).max(initial=0)
            / body.leg
            / math.sqrt(GRAVITY * body.leg)
        )
        down, moves = np.array(self.down), np.linalg.norm(np.diff(np.array(self.corners)[..., :2], axis=0), axis=-1)
        down[off + 1 : on] = False
        slowest = np.where(down[1:] & down[:-1], moves, np.inf).min(axis=2)
        slide = np.where(np.isfinite(slowest), slowest, 0).sum(axis=0).max()
        holds = self.simulation.controller.holds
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


def attempt(simulation: Simulation, jumper: Jumper, start: Stand) -> Generator[float, None, JumpOutcome]:
    """Run a jumper until the body stands still, or cannot. Yields the share of the plan that is done."""
    simulation.controller, watch, size = jumper, Watch(simulation), simulation.world.model.body.size
    seconds, landed = jumper.plan.times[-1], False
    while not landed and simulation.story.lost is None and jumper.clock < seconds + _PATIENCE * size**0.5:
        now = watch.tick()
        if jumper.finished and np.abs(now.velocities[JOINTS]).max() < _STILL * size**0.5:
            landed = True
        if len(watch.times) % _YIELD_EVERY == 0:
            yield min(jumper.clock / seconds, 1.0)
    depths = np.array([sole.depth for sole in simulation.world.model.body.soles])
    levels = simulation.now.positions[JOINTS][list(FOOT), 2] - depths - jumper.plan.holds[1, :, 2]
    return watch.outcome(start, landed and bool(np.abs(levels).max() < _MISSED * size))
