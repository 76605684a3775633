"""Checkpoints along a walk, from which a later walk goes on if all that came before is provably the same.

At each checkpoint, kept or not, the world forgets all that Bullet cannot restore, and when they fall depends only on
the past. That is why a resumed walk equals one from scratch in every bit.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np

from ...runtime.digest import digest, size_of
from ...runtime.memory import Memory
from ..behaviours.walk.walker import Walker
from ..maths import Array
from ..simulation.character import Conditions
from ..simulation.disturbances import PushForce
from ..simulation.simulation import Checkpoint, Simulation
from .plan_log import LoggedPlanner, Question
from .rehearsal import Rehearsal

_MOST_KEPT = 48  # beyond this, one of the earlier ones is dropped for each new one
_ENDING = 3.0  # legs; more than those within which a walker looks whether it has passed its route's end
_TIMED = ("pushes", "strength")  # the conditions that may change without changing the start
_BOOKMARK_BYTES, _QUESTION_BYTES = 300_000, 2_000


@dataclass(frozen=True)
class _Bookmark:
    checkpoint: Checkpoint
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
    def __init__(
        self,
        simulation: Simulation,
        walker: Walker,
        log: LoggedPlanner,
        rehearsal: Rehearsal,
        memory: Memory | None,
        given: Any,
    ) -> None:
        """The simulation has yet to start. `given` is all that the walk depends on but its conditions and planner."""
        self._simulation, self._walker, self._log, self._rehearsal = simulation, walker, log, rehearsal
        (self._character,), world = simulation.characters, simulation.world
        keeps = world.options.settling and not self._character.conditions.colliders  # a kept state lacks the props'
        self._memory, self._bookmarks, self._key, self._given = memory if keeps else None, list[_Bookmark](), b"", given
        if self._memory is not None:
            names = [each.name for each in fields(Conditions) if each.name not in _TIMED]
            steady = [getattr(self._character.conditions, name) for name in names]
            self._key = digest(given, steady, rehearsal.wanted, log.questions)

    def resume(self, seconds: float, until_arrival: bool) -> None:
        """Move the simulation to the latest checkpoint of the last such walk that this one would pass through."""
        history: _History | None = self._memory.recall(self._key) if self._memory else None
        if history is None:
            return
        simulation, log = self._simulation, self._log
        unchanged = min(seconds, self._first_change(history))
        usable = [mark for mark in history.bookmarks if (mark.furthest + 1) * simulation.world.tick < unchanged]
        if usable:
            ending = _ENDING * self._character.model.body.leg if until_arrival else None
            same = history.brief is not None and history.brief == self._log.brief()
            agreed = log.agreement(history.questions[: usable[-1].questions], ending, same)
            usable = [mark for mark in usable if mark.questions <= agreed]
        if not usable:
            return
        log.catch_up(history.questions[: usable[-1].questions])
        # The old walkers hold the old log, and with it every one before.
        self._bookmarks = [replace(mark, checkpoint=self._adopted(mark.checkpoint)) for mark in usable]
        mark = self._bookmarks[-1]
        self._character.recorder.begin_with(history.rows[: mark.checkpoint.ticks])
        simulation.restore(mark.checkpoint)
        simulation.furthest = mark.furthest
        self._rehearsal.rescued, self._rehearsal.hopeless = mark.rescued, mark.hopeless

    def _adopted(self, checkpoint: Checkpoint) -> Checkpoint:
        (saved,) = checkpoint.characters
        copies = self._log.adopt(cast(Walker, saved.copies[0])), None
        return checkpoint._replace(characters=(saved._replace(behaviour=self._walker, copies=copies),))

    def _first_change(self, history: _History) -> float:
        """The time from which the pushes or the strength differ. A push's number counts: it seeds its rehearsal."""
        character, tick = self._character, self._simulation.world.tick
        pushes = set(enumerate(history.pushes)) ^ set(enumerate(character.conditions.pushes))
        ticks = np.flatnonzero(character.strengths(len(history.strengths)) != history.strengths)[:1]
        return float(min([np.inf, *(push.time for _, push in pushes), *(ticks * tick)]))

    def pass_by(self) -> None:
        """Call it before each tick."""
        simulation, rehearsal = self._simulation, self._rehearsal
        # A walk that is in a rehearsed recovery cannot be resumed from here.
        if self._memory is None or not simulation.settles or self._character.failed or simulation.world.saved:
            return
        checkpoint, asked = simulation.checkpoint(simulation.settle(keep=True)), len(self._log.questions)
        self._bookmarks.append(_Bookmark(checkpoint, asked, rehearsal.rescued, rehearsal.hopeless, simulation.furthest))
        if len(self._bookmarks) > _MOST_KEPT:
            del self._bookmarks[_least_missed(np.array([mark.checkpoint.ticks for mark in self._bookmarks]))]

    def keep(self) -> None:
        """Call it when the walk is over. One that is cancelled, or fails, leaves the memory as it was."""
        if self._memory is None or not self._bookmarks:
            return
        character, last, questions = self._character, self._bookmarks[-1], self._log.questions
        rows, strengths = character.recorder.rows[: last.checkpoint.ticks], character.strengths(last.furthest + 1)
        brief, pushes = self._log.brief(), character.conditions.pushes
        history = _History(tuple(self._bookmarks), tuple(questions), brief, rows.copy(), pushes, strengths)
        size = size_of(rows, strengths, self._given, self._log.routes)
        self._memory.keep(
            self._key, history, size + _BOOKMARK_BYTES * len(self._bookmarks) + _QUESTION_BYTES * len(questions)
        )
