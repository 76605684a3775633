"""Xiao's method: springs pull the joints to timed poses, and a generate-and-test search tunes them.

Nothing senses balance or contact. The body leaves the ground, and what happens next is luck.
"""

import numpy as np
from scipy.interpolate import interp1d

from ....runtime.progress import Steps, portion
from ...body.model import Model
from ...body.segments import COUNT, FOOT, GRAVITY, PARENTS, SHIN, THIGH
from ...control.dynamics import CENTRE, FREE, Snapshot
from ...maths import Array
from ...maths.rotations import apply, from_vectors, vee
from ...simulation.behaviour import OnFeet, Playhead, Senses, Torques
from ...simulation.character import Character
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
_STANDARD_TORQUE = 300  # N·m, the knee's limit
_FLOWN = 0.2  # of the flight, at which a trial is judged


class TimedPoses(OnFeet):
    """Joint PD towards poses (n, 14, 3) at their times: τ = k·(target − angle) − d·rate, within each joint's limit."""

    def __init__(
        self, model: Model, holds: Array, times: Array, poses: Array, gains: tuple[float, float], tick: float
    ) -> None:
        self.holds, (stiffness, damping) = holds, gains
        self._model, self.times, self._pose, shares = model, times, interp1d(times, poses, axis=0), np.zeros((COUNT, 3))
        shares.ravel()[FREE] = 1
        shares *= model.torque_limits[:, None] / _STANDARD_TORQUE
        self._stiffness = stiffness * shares
        self._damping = np.minimum(damping * model.body.size**0.5 * shares, _STABLE * model.body.inertias / tick)

    def playhead(self) -> Playhead:
        return Playhead(self.holds, 0.0)

    def lost(self, now: Snapshot) -> bool:
        return toppled(self._model, now)

    def done(self, now: Snapshot, time: float) -> bool:
        return bool(time >= self.times[-1] + _WAIT)

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        own, pose = now.rotations.swapaxes(1, 2), from_vectors(self._pose(min(senses.time, self.times[-1])))
        torques = self._stiffness * vee(own @ now.rotations[_PARENT] @ pose)
        torques -= self._damping * apply(own, now.angular_velocities - now.angular_velocities[_PARENT])
        limited = senses.muscles * self._model.torque_limits / (np.linalg.norm(torques, axis=1) + 1e-9)
        return Torques(torques * np.minimum(1, limited)[:, None])


def _wind_up(character: Character, graph: Graph, start: Stand, unknowns: Array) -> Array:
    """Switch to the poses that ten numbers between 0 and 1 stand for, and give their times."""
    model, seconds = character.model, np.array([state.seconds for state in graph])
    poses = np.array([state.pose for state in graph])
    seconds[[DIP, THRUST]] *= np.interp(unknowns[2:4], (0, 1), _STRETCH)
    for state, offsets in zip((DIP, THRUST), _OFFSET * (2 * unknowns[4:].reshape(2, 3) - 1), strict=True):
        for segments, offset in zip((THIGH, SHIN, FOOT), offsets, strict=True):
            poses[state, segments, 1] += offset
    poses[0] = start.pose
    stiffness, damping = np.interp(unknowns[0], (0, 1), _STIFFNESS), np.interp(unknowns[1], (0, 1), _DAMPING)
    times = np.append(0, np.cumsum(seconds)) * model.body.size**0.5
    if not character.failed:
        tick, poses = character.articulation.world.tick, np.concatenate([poses[:1], poses])
        character.switch(TimedPoses(model, start.holds, times, poses, (float(stiffness), float(damping)), tick))
    return times


def search_open_loop(
    simulation: Simulation, character: Character, graph: Graph, start: Stand, height: float, way: Array, seed: int
) -> Steps[JumpOutcome]:
    """Tune for a rise and a travel (2,), from the start of a take, and run the best to its end."""
    random, body, best, least = np.random.default_rng(seed), character.model.body, np.array(_FIRST), np.inf

    def watched(end: float, share: float, falling: bool = True) -> Steps[Watch]:
        watch = Watch(character)
        steps = simulation.run(
            lambda: simulation.time >= end or not (falling or character.events.impact is None), after=watch.after_tick
        )
        yield from portion(steps, share, share)
        return watch

    yield from watched(_wind_up(character, graph, start, best)[DIP], 0.0)
    with simulation.branch() as branch:
        with simulation.unforeseen():
            for count in range(TRIALS):
                unknowns = np.clip(best + _SPREAD * random.normal(size=len(best)) * bool(count), 0, 1)
                branch.rewind()
                off, on = _wind_up(character, graph, start, unknowns)[FLIGHT : FLIGHT + 2]
                watch = yield from watched(off + _FLOWN * (on - off), count / (TRIALS + 1))
                place, speed = character.now.positions[CENTRE] - start.centre, character.now.velocities[CENTRE]
                rise = max(max(watch.heights) - start.centre[2], place[2] + max(speed[2], 0) ** 2 / (2 * GRAVITY))
                left = (speed[2] + np.sqrt(2 * GRAVITY * max(rise, 0))) / GRAVITY
                cost = abs(rise - height) + _TRAVEL_COST * np.linalg.norm(place[:2] + left * speed[:2] - way)
                cost += _TUMBLE_COST * np.linalg.norm(angular_momentum(body, character.now)) / body.size**0.5
                if cost < least:
                    best, least = unknowns, cost
        branch.rewind()
    watch = yield from watched(_wind_up(character, graph, start, best)[-1] + _WAIT, TRIALS / (TRIALS + 1), False)
    moved = (watch.corners[-1] - watch.corners[0]).mean(axis=(0, 1))
    return watch.outcome(start, start.holds + [*moved[:2], 0, 0, 0, 0], not character.failed)
