"""One set of gains for all gaits, by CMA-ES on the objective of Lee et al. (2015).

E = 1000 × seconds lost by falling + tracking error + 0.1 × ‖θ‖, averaged over a normal and a 60° crouch gait. Each is
walked for 10 s and pushed half way. θ holds the logarithms of the tuned gains over their starting values.

The search simulates only the seconds around each push, and returns to those that fell somebody. The test of its result
walks the whole 10 s, and its pushes are drawn evenly.
"""

import cmath
import math
from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import SimulationError
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.joints import world_rotations
from ..physics.body.segments import COUNT
from ..physics.control.gains import Gains
from ..physics.maths import Array, stable
from ..physics.maths.rotations import from_quaternions
from ..runtime.background import complete
from .design import scale_for
from .executors import finishing
from .preset import WIDEST
from .regression import estimate
from .walking import Subject, TrialWalk, unpacked, walking

BALANCE_WEIGHT, DRIFT_WEIGHT = 1000.0, 0.1
IMPULSE = 1.04  # N·s/kg: the paper's 250 N for 0.2 s on 48 kg
SECONDS = 10.0
CROUCHES = (0.0, math.radians(60))
# The gains on which a fall depends most: above all, how far trunk and limbs are thrown about to steady the mass.
TUNED = (
    "centre_weight", "upper_body_weight", "leg_weight", "arm_weight", "chest_weight", "posture_stiffness",
    "bracing", "lunge", "extra_grip", "lateness", "sole_slack",
)  # fmt: skip
POPULATION = 24

_SPREAD, _FURTHEST = 0.25, math.log(3)  # of θ: at the start, and at most
_LEAD, _AFTERMATH = 0.3, 1.6  # s that the search simulates before a push and after its start, for the standard body
_AGAIN = 2  # of a set's pushes are like earlier ones that told the candidates apart
_TELLING = 0.2  # of the candidates, at least, fell to those
_JITTER = (0.15, 0.02)  # rad and cycles by which they differ from those
_FRAME_RATE = 30.0  # frames a second over which the tracking error is summed
_DIRECTIONS = 4  # of the pushes in one set
_TESTING = 32  # sets of 8 pushes in each gait, or two for each generation if that is fewer
_AVERAGED = 0.5  # the last share of the generations, whose means give the result
_WHOLE = 4  # jobs of the search that take as long as one of the test
_PHASES = 64

Push = tuple[complex, float]  # a direction, and a share of the cycle by which it is delayed
Pushes = tuple[Push, ...]
Round = Sequence[tuple[int, Pushes]]  # sets of pushes, each with the index of its gait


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
    for name, factor in zip(TUNED, stable.exp(theta).tolist(), strict=True):
        usual = getattr(Gains(), name)
        values[name] = min(max(getattr(start, name) * factor, usual / WIDEST), usual * WIDEST)
    return replace(start, **values)


def draw_pushes(random: np.random.Generator) -> Pushes:
    """From all round, so that the gains give up no direction for another."""
    turn = random.random()
    return tuple(
        (cmath.rect(1, 2 * math.pi * (turn + index / _DIRECTIONS)), random.random()) for index in range(_DIRECTIONS)
    )


def _with_telling(pushes: Pushes, telling: Sequence[Push], random: np.random.Generator) -> Pushes:
    """Most pushes fell nobody, and teach the search little. Some give way to ones near those that did."""
    again = []
    for index in random.permutation(len(telling))[:_AGAIN]:
        (towards, delay), (turn, later) = telling[index], random.normal(0, _JITTER).tolist()
        again.append((towards * cmath.rect(1, turn), (delay + later) % 1))
    return (*again, *pushes[len(again) :])


def reference_poses(packed: bytes, crouch: float) -> Array:
    """The gait as it is asked for, undisturbed: world rotations (phases, 14, 3, 3). A job for any executor."""
    with walking(unpacked(packed), Pace(crouch=crouch)) as walk:
        seen: list[tuple[float, Array]] = []
        walk.until_strike(
            4, lambda: seen.append((walk.walker.stride.phase, walk.walker.stride.sample.posture.rotations))
        )
    # The last cycle, or as much of one as there is.
    phases, poses = zip(*(each for each in seen if each[0] > seen[-1][0] - 1), strict=True)
    apart = (np.arange(_PHASES)[:, None] / _PHASES - np.array(phases) + 0.5) % 1 - 0.5
    return np.array([world_rotations(poses[index][:COUNT]) for index in np.abs(apart).argmin(axis=1)])


def tracking_error(walk: TrialWalk, reference: Array) -> float:
    """Summed over frames: the segments' mean angle from the reference in rad, and the hips' detour in legs."""
    take = walk.take()
    rotations = from_quaternions(take.orientations.reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    wanted = reference[np.round(take.phase * len(reference)).astype(int) % len(reference)]
    angles = stable.arccos(np.clip(((rotations * wanted).sum(axis=(-1, -2)) - 1) / 2, -1, 1))
    aside = np.abs(take.root[:, 1]) / walk.character.model.body.leg
    return float((angles.mean(axis=1) + aside).sum() * take.interval * _FRAME_RATE)


def run_pushes(
    packed: bytes, gains: Gains, crouch: float, reference: Array, pushes: Pushes, brief: bool = False
) -> list[list[float]]:
    """Seconds lost and tracking error for each push. They share the walk up to them. A job for any executor.

    A `brief` walk leaves out the steady seconds at its start and its end.
    """
    subject, scores = unpacked(packed), [[0.0, 0.0]] * len(pushes)
    impulse, time_scale = IMPULSE * scale_for(subject.body.leg) ** 0.5, subject.body.size**0.5
    half_way = max(SECONDS - subject.gait.period, 0) / 2
    skipped = max(half_way - _LEAD * time_scale, 0) if brief else 0.0
    with walking(subject, Pace(crouch=crouch), gains) as walk:
        simulation, before = walk.simulation, None
        for index, (towards, delay) in sorted(enumerate(pushes), key=lambda each: each[1][1]):
            start = half_way - skipped + delay * subject.gait.period
            try:
                if before is not None:
                    with before:
                        before.rewind()
                walk.spare()
                before = None
                complete(walk.until(start - simulation.world.tick))
                before = simulation.branch()
                walk.push(start, towards, impulse)
                complete(walk.until(min(start + _AFTERMATH * time_scale, SECONDS) if brief else SECONDS))
                ended = walk.character.fall_time
            except SimulationError:
                ended = simulation.time
            lost = 0.0 if ended is None else max(SECONDS - skipped - ended, 0.0)
            scores[index] = [lost, tracking_error(walk, reference)]
    return scores


class _Judge:
    def __init__(self, subject: Subject, executor: Executor, jobs: int) -> None:
        self._packed, self._start, self._executor = subject.packed(), subject.gains, executor
        self._jobs, self._done = jobs + len(CROUCHES), 0
        self._references: list[Array] = []

    def _results(self, jobs: list[Any], size: int = 1) -> Generator[float, None, list[Any]]:
        results: dict[int, Any] = {}
        with closing(finishing(self._executor, jobs)) as running:
            for finished in running:
                results.update(finished)
                yield (self._done + size * len(results)) / self._jobs
        self._done += size * len(jobs)
        return [results[index] for index in range(len(jobs))]

    def scores(self, thetas: Sequence[Array], sets: Round, brief: bool) -> Generator[float, None, list[Score]]:
        """All candidates meet the same pushes."""
        if not self._references:
            self._references = yield from self._results([(reference_poses, (self._packed, each)) for each in CROUCHES])
        results = yield from self._results(
            [
                (run_pushes, (self._packed, gains, CROUCHES[gait], self._references[gait], pushes, brief))
                for gains in (gains_at(self._start, theta) for theta in thetas)
                for gait, pushes in sets
            ],
            1 if brief else _WHOLE,
        )
        return [Score(*each.T) for each in np.reshape(results, (len(thetas), -1, 2))]


def _search(judge: _Judge, seed: int, generations: int) -> Generator[float, None, Array]:
    from cmaes import CMA

    bounds, random = np.tile((-_FURTHEST, _FURTHEST), (len(TUNED), 1)), np.random.default_rng([seed, 0])
    search = CMA(np.zeros(len(TUNED)), _SPREAD, bounds, seed=seed, population_size=POPULATION)
    telling: list[list[Push]] = [[] for _ in CROUCHES]
    means = []
    for _ in range(generations):
        thetas = [search.ask() for _ in range(POPULATION)]
        sets = [(gait, _with_telling(draw_pushes(random), known, random)) for gait, known in enumerate(telling)]
        scores = yield from judge.scores(thetas, sets, brief=True)
        search.tell([(theta, score.objective(theta).mean()) for theta, score in zip(thetas, scores, strict=True)])
        means.append(search.mean.copy())
        felled = np.mean([score.lost > 0 for score in scores], axis=0).reshape(len(sets), -1)
        for (gait, pushes), shares in zip(sets, felled, strict=True):
            telling[gait] += [push for push, share in zip(pushes, shares, strict=True) if _TELLING < share < 1]
    # Whether one push fells a walker is largely chance, so the best candidate is only the luckiest.
    return np.asarray(np.mean(means[-math.ceil(_AVERAGED * generations) :], axis=0))


def tune_gains(subject: Subject, seed: int, generations: int, executor: Executor) -> Generator[float, None, Tuned]:
    """Each generation meets new pushes. Yet others test the result."""

    random, count = np.random.default_rng([seed, 1]), min(2 * generations, _TESTING)
    sets = [(gait, draw_pushes(random) + draw_pushes(random)) for _ in range(count) for gait in range(len(CROUCHES))]
    judge = _Judge(subject, executor, len(CROUCHES) * generations * POPULATION + 2 * len(sets) * _WHOLE)
    start, found = np.zeros(len(TUNED)), (yield from _search(judge, seed, generations))
    old, new = yield from judge.scores([start, found], sets, brief=False)
    before, after, gains = old.objective(start), new.objective(found), gains_at(subject.gains, found)
    change = after - before
    margin = estimate(0.0, change.std(ddof=1) / len(change) ** 0.5, len(change) - 1).high
    return Tuned(
        {name: getattr(gains, name) for name in TUNED},
        (float(before.mean()), float(after.mean())),
        (int(np.count_nonzero(old.lost)), int(np.count_nonzero(new.lost))),
        len(change),
        (float(change.mean() - margin), float(change.mean() + margin)),
    )
