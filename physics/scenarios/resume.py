"""Checkpoints along a walk, from which a later walk goes on if all that came before is provably the same.

At each checkpoint, kept or not, the world forgets all that Bullet cannot restore, and when they fall depends only on
the past. That is why a resumed walk equals one from scratch in every bit.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np

from ...runtime.digest import digest, size_of
from ...runtime.memory import Memory
from ..maths import Array
from ..simulation.disturbances import PushForce
from ..simulation.simulation import Conditions, SavedMoment, Simulation
from ..world.ground import Floor
from .plan_log import LoggedWalker, Question
from .rehearsal import Rehearsal

SPACING = 0.4  # s between checkpoints
_ON_A_MESH = 2.5  # times that, as each loads the ground again
_THINNING = 1 / 64  # of the time so far, if that is longer: a long take has few more of them than a short one
_MOST_KEPT = 48  # beyond this, one of the earlier ones is dropped for each new one
_ENDING = 3.0  # legs; more than those within which a walker looks whether it has passed its route's end
_TIMED = ("pushes", "strength")  # the conditions that may change without changing the start
_BOOKMARK_BYTES, _QUESTION_BYTES = 300_000, 2_000


@dataclass(frozen=True)
class _Bookmark:
    moment: SavedMoment
    questions: int  # asked by then
    rescued: frozenset[int]
    hopeless: frozenset[int]
    furthest: int  # ticks: a rehearsal may have been beyond the moment


@dataclass(frozen=True)
class _History:
    bookmarks: tuple[_Bookmark, ...]
    questions: tuple[Question, ...]
    brief: bytes | None
    rows: Array
    pushes: tuple[PushForce, ...]
    strengths: Array  # at each tick


def _least_missed(ticks: Array) -> int:
    """The checkpoint without which the next bake would be longer by the smallest share."""
    return 1 + int(np.argmin((ticks[2:] - ticks[:-2]) / (ticks[-1] - ticks[:-2] + ticks[-1] / 4)))


class Checkpoints:
    def __init__(self, simulation: Simulation, rehearsal: Rehearsal | None, memory: Memory | None, given: Any) -> None:
        """The simulation has yet to start. `given` is all that the walk depends on but its conditions and planner."""
        self._simulation, self._rehearsal, self._memory = simulation, rehearsal, memory
        self._walker = cast(LoggedWalker, simulation.controller)
        self._bookmarks: list[_Bookmark] = []
        self._last, self._key, self._given = 0.0, b"", given
        self._spacing = SPACING * (1 if isinstance(simulation.world.ground, Floor) else _ON_A_MESH)
        if memory is not None:
            steady = [
                getattr(simulation.conditions, each.name) for each in fields(Conditions) if each.name not in _TIMED
            ]
            self._key = digest(given, steady, rehearsal is None, self._walker.log.questions)

    def resume(self, seconds: float, until_arrival: bool) -> None:
        """Move the simulation to the latest checkpoint of the last such walk that this one would pass through."""
        history: _History | None = self._memory.recall(self._key) if self._memory else None
        if history is None:
            return
        simulation, log = self._simulation, self._walker.log
        unchanged = min(seconds, self._first_change(history))
        usable = [mark for mark in history.bookmarks if (mark.furthest + 1) * simulation.world.tick < unchanged]
        if usable:
            ending = _ENDING * simulation.world.model.body.leg if until_arrival else None
            same = history.brief is not None and history.brief == self._walker.brief()
            agreed = log.agreement(history.questions[: usable[-1].questions], ending, same)
            usable = [mark for mark in usable if mark.questions <= agreed]
        if not usable:
            return
        log.catch_up(history.questions[: usable[-1].questions])
        # The old walkers hold the old log, and with it every one before.
        self._bookmarks = [
            replace(mark, moment=replace(mark.moment, controller=self._walker.succeed(mark.moment.controller)))
            for mark in usable
        ]
        mark = self._bookmarks[-1]
        simulation.recorder.begin_with(history.rows[: mark.moment.count])
        simulation.restore(mark.moment)
        simulation.furthest, self._last = mark.furthest, simulation.time
        if self._rehearsal:
            self._rehearsal.rescued, self._rehearsal.hopeless = set(mark.rescued), set(mark.hopeless)

    def _first_change(self, history: _History) -> float:
        """The time from which the pushes or the strength differ. A push's number counts: it seeds its rehearsal."""
        simulation = self._simulation
        pushes = set(enumerate(history.pushes)) ^ set(enumerate(simulation.conditions.pushes))
        ticks = np.flatnonzero(simulation.strengths(len(history.strengths)) != history.strengths)[:1]
        return float(min([np.inf, *(push.time for _, push in pushes), *(ticks * simulation.world.tick)]))

    def pass_by(self) -> None:
        """Call it before each tick."""
        simulation, rehearsal = self._simulation, self._rehearsal
        if simulation.time < self._last + max(self._spacing, _THINNING * self._last):
            return
        if simulation.story.lost is not None:
            return
        self._last = simulation.time
        # A walk that may yet be rewound to a push cannot be resumed from here. It settles all the same, so that
        # rehearsing changes nothing until there is a fall.
        if self._memory is None or (rehearsal and rehearsal.watching):
            simulation.world.settle(keep=False)
            return
        moment = simulation.moment(simulation.world.settle(keep=True))
        rescued, hopeless = (rehearsal.rescued, rehearsal.hopeless) if rehearsal else (set(), set())
        asked = len(self._walker.log.questions)
        self._bookmarks.append(_Bookmark(moment, asked, frozenset(rescued), frozenset(hopeless), simulation.furthest))
        if len(self._bookmarks) > _MOST_KEPT:
            del self._bookmarks[_least_missed(np.array([mark.moment.count for mark in self._bookmarks]))]

    def keep(self) -> None:
        """Call it when the walk is over. One that is cancelled, or fails, leaves the memory as it was."""
        if self._memory is None or not self._bookmarks:
            return
        simulation, last, questions = self._simulation, self._bookmarks[-1], self._walker.log.questions
        rows, strengths = simulation.recorder.rows[: last.moment.count], simulation.strengths(last.furthest + 1)
        brief, pushes = self._walker.brief(), simulation.conditions.pushes
        history = _History(tuple(self._bookmarks), tuple(questions), brief, rows.copy(), pushes, strengths)
        size = size_of(rows, strengths, self._given, self._walker.log.routes)
        self._memory.keep(
            self._key, history, size + _BOOKMARK_BYTES * len(self._bookmarks) + _QUESTION_BYTES * len(questions)
        )
