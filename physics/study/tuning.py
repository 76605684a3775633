"""One set of gains for all gaits, by CMA-ES on the objective of Lee et al. (2015).

E = 1000 × seconds lost by falling + tracking error + 0.1 × ‖θ‖, averaged over a normal and a 60° crouch gait. Each is
walked for 10 s and pushed half way. θ holds the logarithms of the tuned gains over their starting values.
"""

import cmath
import math
from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import SimulationError
from ..control.gains import Gains
from ..control.pace import Pace
from ..joints import world_rotations
from ..rotations import from_quaternions
from ..segments import COUNT, Array
from .design import scale_for
from .executors import finishing
from .preset import WIDEST
from .walking import Subject, Walk, unpacked, walking

BALANCE_WEIGHT, DRIFT_WEIGHT = 1000.0, 0.1
IMPULSE = 1.04  # N·s/kg: the paper's 250 N for 0.2 s on 48 kg
SECONDS = 10.0
CROUCHES = (0.0, math.radians(60))
# The gains of feedback: how the ankles, the step's place and its timing answer an error, and how firmly tasks are held.
TUNED = (
    "capture_gain", "sole_slack", "lunge", "haste_cost", "quickest_swing", "foot_acceleration", "deepest_cross",
    "carry", "lateness", "wary_lift", "centre_weight", "swing_weight", "chest_weight", "posture_stiffness",
)  # fmt: skip
POPULATION = 10

_SPREAD, _FURTHEST = 0.2, math.log(3)  # of θ: at the start, and at most
_FRAME_RATE = 30.0  # frames a second over which the tracking error is summed
_DIRECTIONS = 4  # of the pushes in one set
_TESTING = 16  # sets of pushes
_AVERAGED = 0.25  # the last share of the generations, whose means give the result
_PHASES = 64

Pushes = tuple[tuple[complex, float], ...]  # each a direction, and a share of the cycle by which it is delayed


class Score(NamedTuple):
    """Each has one entry for each push."""

    lost: Array  # s
    tracking: Array

    def objective(self, theta: Array) -> Array:
        result: Array = BALANCE_WEIGHT * self.lost + self.tracking + DRIFT_WEIGHT * np.linalg.norm(theta)
        return result


@dataclass(frozen=True)
class Tuned:
    values: dict[str, float]  # the gains named in `TUNED`
    # On pushes that had no part in the search: the objective, and how many of them ended in a fall.
    objective: tuple[float, float]  # before and after
    falls: tuple[int, int]
    pushes: int
    interval: tuple[float, float]  # 95%, of the objective's change


def gains_at(start: Gains, theta: Array) -> Gains:
    values: dict[str, Any] = {}
    for name, factor in zip(TUNED, np.exp(theta).tolist(), strict=True):
        usual = getattr(Gains(), name)
        values[name] = min(max(getattr(start, name) * factor, usual / WIDEST), usual * WIDEST)
    return replace(start, **values)


def draw_pushes(random: np.random.Generator) -> Pushes:
    """From all round, so that the gains give up no direction for another."""
    turn = random.random()
    return tuple(
        (cmath.rect(1, 2 * math.pi * (turn + index / _DIRECTIONS)), random.random()) for index in range(_DIRECTIONS)
    )


def reference_poses(packed: bytes, crouch: float) -> Array:
    """The gait as it is asked for, undisturbed: world rotations (phases, 14, 3, 3). A job for any executor."""
    with walking(unpacked(packed), Pace(crouch=crouch)) as walk:
        cues = [(walk.walker.phase, walk.walker.stride.cue.rotations[:COUNT].copy()) for _ in walk.ticks_to_strike(4)]
    # The last cycle, or as much of one as there is.
    phases, poses = zip(*(cue for cue in cues if cue[0] > cues[-1][0] - 1), strict=True)
    apart = (np.arange(_PHASES)[:, None] / _PHASES - np.array(phases) + 0.5) % 1 - 0.5
    return np.array([world_rotations(poses[index]) for index in np.abs(apart).argmin(axis=1)])


def tracking_error(walk: Walk, reference: Array) -> float:
    """Summed over frames: the segments' mean angle from the reference in rad, and the hips' detour in legs."""
    take = walk.simulation.take([], {})
    rotations = from_quaternions(take.orientations.reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    wanted = reference[np.round(take.phase * len(reference)).astype(int) % len(reference)]
    angles = np.arccos(np.clip(((rotations * wanted).sum(axis=(-1, -2)) - 1) / 2, -1, 1))
    aside = np.abs(take.root[:, 1]) / walk.simulation.world.model.body.leg
    return float((angles.mean(axis=1) + aside).sum() * take.interval * _FRAME_RATE)


def run_pushes(packed: bytes, gains: Gains, crouch: float, reference: Array, pushes: Pushes) -> list[list[float]]:
    """Seconds lost and tracking error for each push. They share the walk up to them. A job for any executor."""
    subject, scores = unpacked(packed), []
    impulse = IMPULSE * scale_for(subject.body.leg) ** 0.5
    with walking(subject, Pace(crouch=crouch), gains) as walk:
        simulation, middle = walk.simulation, None
        for towards, delay in pushes:
            try:
                if middle is None:
                    walk.until(max(SECONDS - subject.gait.period, 0) / 2)
                    middle = simulation.save()
                simulation.restore(middle)
                walk.push(simulation.time + delay * subject.gait.period, towards, impulse)
                walk.until(SECONDS)
                ended = SECONDS if simulation.fall_time is None else simulation.fall_time
            except SimulationError:
                ended = simulation.time
            scores.append([max(SECONDS - ended, 0.0), tracking_error(walk, reference)])
    return scores


class _Judge:
    def __init__(self, subject: Subject, executor: Executor, jobs: int) -> None:
        self._packed, self._start, self._executor = subject.packed(), subject.gains, executor
        self._jobs, self._done = jobs + len(CROUCHES), 0
        self._references: list[Array] = []

    def _results(self, jobs: list[Any]) -> Generator[float, None, list[Any]]:
        results: dict[int, Any] = {}
        with closing(finishing(self._executor, jobs)) as running:
            for finished in running:
                results.update(finished)
                yield (self._done + len(results)) / self._jobs
        self._done += len(jobs)
        return [results[index] for index in range(len(jobs))]

    def scores(self, thetas: Sequence[Array], sets: Sequence[Pushes]) -> Generator[float, None, list[Score]]:
        """All candidates meet the same pushes."""
        if not self._references:
            self._references = yield from self._results([(reference_poses, (self._packed, each)) for each in CROUCHES])
        results = yield from self._results(
            [
                (run_pushes, (self._packed, gains_at(self._start, theta), crouch, reference, pushes))
                for theta in thetas
                for pushes in sets
                for crouch, reference in zip(CROUCHES, self._references, strict=True)
            ]
        )
        return [Score(*each.T) for each in np.reshape(results, (len(thetas), -1, 2))]


def tune_gains(subject: Subject, seed: int, generations: int, executor: Executor) -> Generator[float, None, Tuned]:
    """Each generation meets new pushes. Yet others test the result."""
    from cmaes import CMA
    from scipy.stats import t as student

    start = np.zeros(len(TUNED))
    search = CMA(
        start, _SPREAD, np.tile((-_FURTHEST, _FURTHEST), (len(TUNED), 1)), seed=seed, population_size=POPULATION
    )
    training, testing = (np.random.default_rng([seed, stream]) for stream in range(2))
    judge, means = _Judge(subject, executor, len(CROUCHES) * (generations * POPULATION + 2 * _TESTING)), []
    for _ in range(generations):
        thetas = [search.ask() for _ in range(POPULATION)]
        scores = yield from judge.scores(thetas, [draw_pushes(training)])
        search.tell([(theta, score.objective(theta).mean()) for theta, score in zip(thetas, scores, strict=True)])
        means.append(search.mean.copy())
    # Whether one push fells a walker is largely chance, so the best candidate is only the luckiest.
    found = np.mean(means[-math.ceil(_AVERAGED * generations) :], axis=0)
    old, new = yield from judge.scores([start, found], [draw_pushes(testing) for _ in range(_TESTING)])
    before, after, gains = old.objective(start), new.objective(found), gains_at(subject.gains, found)
    change = after - before
    margin = student.ppf(0.975, len(change) - 1) * change.std(ddof=1) / len(change) ** 0.5
    return Tuned(
        {name: getattr(gains, name) for name in TUNED},
        (float(before.mean()), float(after.mean())),
        (int(np.count_nonzero(old.lost)), int(np.count_nonzero(new.lost))),
        len(change),
        (float(change.mean() - margin), float(change.mean() + margin)),
    )
