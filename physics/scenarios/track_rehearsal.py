"""Where a clip goes wrong, go back a little and try it other ways; and then, if that is allowed, with help.

Every try is a real simulation in which no later push or collider exists, and none starts from before one that has come.
So the take is one continuous simulation, which foresees nothing.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.track.gains import TrackGains
from ..behaviours.track.scoring import Sheet
from ..behaviours.track.tracker import TICKS, Tactic
from ..maths import Array, stable
from ..simulation.simulation import Branch
from .performance import Performance, Setback, TrackRequest

_TRIES = 16  # for one trouble
_BUDGET = (25.0, 22.0)  # simulated seconds in all, and for each of the take; a count, so that results repeat
_WARNING, _PAST, _GAINED = 10, 24, 6  # knots: before the trouble, at least; after it, to be sure; to be worth keeping
_HELP = (0.4, 1.2, 4.0, 15.0, 60.0)  # m/s², as the tolerance of the wrench that is missing
_LIKE, _UNLIKE = 0.17, 0.35  # rad from the clip: a try that will do, and one with help that will
_HELPED = 20  # knots before the trouble from which the least help is given
_SHARES = (1.0, 0.85, 0.7, 0.55)  # of the travel that a clip on the spot implies
_BIAS, _LONGER = 0.3, 0.25  # the spread of the contacts' bias in its logarithm, and the chance of shorter flights
# The gains that a try varies, with the spread of their logarithms.
_VARIED = {
    "trunk": 0.5, "legs": 0.5, "feet": 0.5, "drift": 0.6, "height": 0.5, "swerving": 0.4, "force": 0.4,
    "slack": 0.6, "friction": 0.15, "centre_weight": 0.4, "pelvis_weight": 0.4, "swing_weight": 0.4, "swing": 0.15,
    "gap": 0.6, "step_price": 1.0,
}  # fmt: skip


class _Go(NamedTuple):
    branch: Branch | None  # None starts afresh
    tactic: Tactic


class TrackRehearsal:
    def __init__(self, sheet: Sheet, request: TrackRequest, worlds: ExitStack) -> None:
        self._sheet, self._request, self._worlds = sheet, request, worlds
        score = sheet.score()
        tactic = Tactic(score, TrackGains(), np.full(len(score.root), request.assist * _HELP[-2]))
        self.performance = self._opened(tactic)
        self._left = _BUDGET[0] + _BUDGET[1] * request.seconds
        self.troubles: list[Setback] = []  # that only help got it through, or that nothing did
        self.rehearsed = 0

    def _opened(self, tactic: Tactic) -> Performance:
        performance = Performance(self._sheet, self._request, tactic)
        self._worlds.enter_context(performance.world)
        return performance

    def run(self) -> Steps[None]:
        """Until the take's end, or a fall."""
        lenient, passed = 0.0, -1
        while trouble := (yield from self.performance.play(lenient=lenient, keep=True)):
            if trouble.knot > passed and (yield from self._mended(trouble)):
                passed = trouble.knot
                continue
            self.troubles.append(trouble)
            if trouble.fell:
                return
            lenient = np.inf

    def _mended(self, trouble: Setback) -> Steps[bool]:
        """If so, the performance is left where the remedy begins. If not, it is as it was."""
        old, request, best = self.performance, self._request, None
        rows, tactic = old.character.recorder.rows.copy(), old.tracker.tactic
        with old.simulation.branch() as stuck:
            if request.rehearse:
                best = yield from self._best(self._rehearsals(trouble, tactic), trouble, rows, _LIKE)
                self.rehearsed += best is not None
            if best is None and request.helped:
                best = yield from self._best(self._helps(trouble, tactic), trouble, rows, _UNLIKE)
                self.troubles += [trouble] * (best is not None)
            old.character.recorder.begin_with(rows)
            stuck.rewind()
        if best and best.branch:
            old.commit(best.branch)
            best.branch.rewind()
            old.tracker.adopt(best.tactic)
        elif best:
            self._worlds.close()
            self.performance = self._opened(best.tactic)
        return best is not None

    def _best(self, attempts: Iterator[_Go], trouble: Setback, rows: Array, enough: float) -> Steps[_Go | None]:
        """The one that gets furthest, and then is most like the clip. One within `enough` of it ends the search."""
        goal = min(trouble.knot + _PAST, self.performance.first + self.performance.ticks // TICKS)
        best, merit = None, (min(trouble.knot + _GAINED, goal - 1), 0.0)
        for attempt in attempts:
            reached, error = yield from self._reach(attempt, rows, goal)
            if (reached, -error) > merit:
                best, merit = attempt, (reached, -error)
            if merit >= (goal, -enough):
                break
        return best

    def _reach(self, attempt: _Go, rows: Array, goal: int) -> Steps[tuple[int, float]]:
        """The knot that a try gets to, and its mean angle from the clip."""
        with ExitStack() as fresh:
            if attempt.branch:
                performance = self.performance
                performance.character.recorder.begin_with(rows)
                attempt.branch.rewind()
                performance.tracker.adopt(attempt.tactic)
            else:
                performance = Performance(self._sheet, self._request, attempt.tactic)
                fresh.enter_context(performance.world)
            start, strayed = performance.simulation.time, any(not each.fell for each in self.troubles)
            with performance.simulation.unforeseen():
                trouble = yield from performance.play(goal, np.inf if strayed and not self._request.helped else 0)
            self._left -= performance.simulation.time - start
            return min(trouble.knot, goal - 1) if trouble else goal, float(np.mean(performance.errors or [np.inf]))

    def _starts(self, trouble: Setback) -> list[Branch | None]:
        """From the latest to the earliest."""
        performance = self.performance
        ticks = (trouble.knot - _WARNING - performance.first) * TICKS
        starts: list[Branch | None] = [
            each for each in reversed(performance.branches) if each.checkpoint.ticks <= ticks
        ]
        starts += [None] * (performance.untouched and len(starts) < len(_SHARES))
        return starts or list(performance.branches[:1])

    def _rehearsals(self, trouble: Setback, tactic: Tactic) -> Iterator[_Go]:
        sheet, starts, random = self._sheet, self._starts(trouble), np.random.default_rng(trouble.knot)
        for count in itertools.takewhile(lambda _: starts and self._left > 0, range(_TRIES)):
            start, usual = starts[-1 - count % len(starts)], TrackGains()
            factors = stable.exp(random.normal(size=len(_VARIED)) * list(_VARIED.values())).tolist()
            gains = replace(
                usual, **{name: getattr(usual, name) * by for name, by in zip(_VARIED, factors, strict=True)}
            )
            score = tactic.score
            if start is None and sheet.travel.any():
                score = sheet.score(_SHARES[count // len(starts) % len(_SHARES)])
            knots, down = np.arange(len(score.down)), score.down.copy()
            window = (knots >= self._knot_of(start) + 2 * bool(start)) & (knots <= trouble.knot + _PAST)
            down[window] = sheet.down(math.exp(_BIAS * random.normal()), int(random.random() < _LONGER))[window]
            yield _Go(start, Tactic(replace(score, down=down), gains, tactic.help, trouble.knot + _PAST))

    def _helps(self, trouble: Setback, tactic: Tactic) -> Iterator[_Go]:
        """The least first. More of it also begins sooner."""
        knots = np.arange(len(tactic.help))
        for start in self._starts(trouble)[-1:]:
            for level, tolerance in enumerate(_HELP):
                window = (knots >= trouble.knot - _HELPED * (1 + level / 2)) & (knots <= trouble.knot + _PAST)
                yield _Go(start, Tactic(tactic.score, TrackGains(), np.maximum(tactic.help, tolerance * window)))

    def _knot_of(self, start: Branch | None) -> int:
        return self.performance.first + start.checkpoint.ticks // TICKS if start else 0
