"""Xiao's method: springs pull the joints to timed poses, and a generate-and-test search tunes them.

Nothing senses balance or contact. The body leaves the ground, and what happens next is luck.
"""

import copy
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import interp1d

from ...body.model import Model
from ...body.segments import COUNT, FOOT, GRAVITY, PARENTS, SHIN, THIGH
from ...control.dynamics import CENTRE, FREE, Snapshot
from ...control.whole_body import Footing, Tasks, WholeBody
from ...maths import Array
from ...maths.rotations import apply, from_vectors, vee
from ...simulation.simulation import Simulation
from .graph import DIP, FLIGHT, THRUST, Graph
from .jumper import angular_momentum, toppled
from .plan import Stand
from .trial import JumpOutcome, Watch

FINENESS = 6  # stiff springs on light feet need short ticks
TRIALS = 12
_STIFFNESS, _DAMPING = (500.0, 1500.0), (10.0, 30.0)  # at the knee of the standard body, in N·m/rad and N·m·s/rad
_STRETCH = (0.4, 1.3)  # of the durations of dip and thrust
_OFFSET = 0.5  # rad on the hip, knee and ankle of those two poses
_STABLE = 0.45  # of a segment's inertia over the tick: the most damping that an explicit step can apply
_FIRST = (0.45, 1.0, 0.65, 0.35, 0.6, 0.6, 0.6, 0.6, 0.5, 1.0)  # where a longer search ends, for a person
_TRAVEL_COST, _TUMBLE_COST = 0.2, 0.5  # m of height that is as bad as a m of travel, and a m²/s of spin
_SPREAD = 0.07  # of each range
_WAIT = 1.5  # s after the last pose, in which the body may yet fall
_PARENT = [0, *PARENTS[1:]]
_UNUSED = Footing((False,) * 4, (0.0,) * 5, [0.0] * 3, 0.0, np.eye(3))


class JointPD(WholeBody):
    """Takes the place of the whole-body solver: τ = k·(target − angle) − d·rate, within each joint's limit."""

    def __init__(self, model: Model, stiffness: float, damping: float, tick: float) -> None:
        self._limits, body = model.torque_limits, model.body
        shares = np.zeros((COUNT, 3))
        shares.ravel()[FREE] = 1
        shares *= self._limits[:, None] / 300
        self._stiffness = stiffness * shares
        self._damping = np.minimum(damping * body.size**0.5 * shares, _STABLE * body.inertias / tick)

    def torques(self, now: Snapshot, tasks: Tasks, strength: float) -> Array:
        own = now.rotations.swapaxes(1, 2)
        torques = self._stiffness * vee(own @ now.rotations[_PARENT] @ tasks.rotations)
        torques -= self._damping * apply(own, now.angular_velocities - now.angular_velocities[_PARENT])
        limited: Array = np.minimum(1, strength * self._limits / (np.linalg.norm(torques, axis=1) + 1e-9))
        return torques * limited[:, None]


@dataclass
class TimedPoses:
    """Passes through poses (n, 14, 3) at their times."""

    times: Array
    poses: Array
    holds: Array
    phase: float = 0.0

    def __post_init__(self) -> None:
        self.astray, self._pose = np.zeros(3), interp1d(self.times, self.poses, axis=0)

    def tasks(self, now: Snapshot, time: float, tick: float, alert: bool) -> Tasks:
        rotations, still = from_vectors(self._pose(min(time, self.times[-1]))), np.zeros((COUNT, 3))
        return Tasks((0.0, 0.0, 0.0), (_UNUSED, _UNUSED), rotations, still, still)

    def advance(self, tick: float, touching: tuple[bool, bool]) -> None:
        """It takes no notice of contact."""

    def time_to(self, share: float) -> float:
        return 0.0

    def copy(self) -> "TimedPoses":
        return copy.copy(self)


def _wind_up(simulation: Simulation, graph: Graph, start: Stand, unknowns: Array) -> TimedPoses:
    """From ten numbers between 0 and 1."""
    model, seconds = simulation.world.model, np.array([state.seconds for state in graph])
    poses = np.array([state.pose for state in graph])
    seconds[[DIP, THRUST]] *= np.interp(unknowns[2:4], (0, 1), _STRETCH)
    for state, offsets in zip((DIP, THRUST), _OFFSET * (2 * unknowns[4:].reshape(2, 3) - 1), strict=True):
        for segments, offset in zip((THIGH, SHIN, FOOT), offsets, strict=True):
            poses[state, segments, 1] += offset
    poses[0] = start.pose
    stiffness, damping = np.interp(unknowns[0], (0, 1), _STIFFNESS), np.interp(unknowns[1], (0, 1), _DAMPING)
    times = np.append(0, np.cumsum(seconds)) * model.body.size**0.5
    simulation.whole_body = JointPD(model, float(stiffness), float(damping), simulation.world.tick)
    simulation.controller = clockwork = TimedPoses(times, np.concatenate([poses[:1], poses]), start.holds)
    return clockwork


def search_open_loop(
    simulation: Simulation, graph: Graph, start: Stand, height: float, way: Array, seed: int
) -> Generator[float, None, JumpOutcome]:
    """Tune for a rise and a travel (2,), from the start of a take, and run the best to its end."""
    random, body, simulation.is_lost = np.random.default_rng(seed), simulation.world.model.body, toppled
    best, least = np.array(_FIRST), np.inf
    ready = _wind_up(simulation, graph, start, best).times[DIP]
    while simulation.time < ready:
        simulation.tick()
    moment = simulation.save()
    for count in range(TRIALS):
        unknowns = np.clip(best + _SPREAD * random.normal(size=len(best)) * bool(count), 0, 1)
        simulation.restore(moment)
        times, highest = _wind_up(simulation, graph, start, unknowns).times, -np.inf
        while simulation.time < times[FLIGHT] + 0.2 * (times[FLIGHT + 1] - times[FLIGHT]):
            simulation.tick()
            highest = max(highest, simulation.now.positions[CENTRE, 2] - start.centre[2])
            if simulation.recorder.count % 128 == 0:
                yield count / (TRIALS + 3)
        place, speed = simulation.now.positions[CENTRE] - start.centre, simulation.now.velocities[CENTRE]
        rise = max(highest, place[2] + max(speed[2], 0) ** 2 / (2 * GRAVITY))
        left = (speed[2] + np.sqrt(2 * GRAVITY * max(rise, 0))) / GRAVITY
        cost = abs(rise - height) + _TRAVEL_COST * np.linalg.norm(place[:2] + left * speed[:2] - way)
        cost += _TUMBLE_COST * np.linalg.norm(angular_momentum(body, simulation.now)) / body.size**0.5
        if cost < least:
            best, least = unknowns, cost
    simulation.restore(moment)
    clockwork = _wind_up(simulation, graph, start, best)
    end, watch = clockwork.times[-1] + _WAIT, Watch(simulation)
    while simulation.time < end and simulation.story.impact is None:
        watch.tick()
        if simulation.recorder.count % 128 == 0:
            yield (TRIALS + 3 * simulation.time / end) / (TRIALS + 3)
    clockwork.holds = start.holds + [
        *(watch.corners[-1] - watch.corners[0]).mean(axis=(0, 1))[:2],
        0,
        0,
        0,
        0,
    ]
    return watch.outcome(start, simulation.story.lost is None)
