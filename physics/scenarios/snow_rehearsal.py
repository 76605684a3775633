"""Rehearsal of a snowboard run: a stretch that goes wrong is ridden again in another style.

The take is still one continuous simulation. Styles are chosen on a run with no pushes and no colliders, so the rider
never prepares for one.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ...runtime.progress import Steps
from ..behaviours.snowboard.run import Snowboarder, Trouble
from ..behaviours.snowboard.styles import STYLES, Style
from ..behaviours.snowboard.trims import TakeOffTrim, next_trim
from ..simulation.character import Character
from ..simulation.simulation import Branch, Simulation

_STRETCH = 1.0  # s between the places to go back to, for the standard body
_NEAREST, _FURTHEST = 2, 5  # stretches that the first attempts go back, and the last
_BEYOND = 1  # stretches past the trouble that a style is kept for
_BUDGET = 80  # stretches that may be ridden again, besides one for each that is kept

_RUN_UP = 1.5  # s before a lip that a mended take-off is ridden from
_TRIMS = 6  # take-offs in each style

Styles = dict[int, Style]  # by stretch, unless it is the usual one


class _Try(NamedTuple):
    trouble: Trouble
    stretch: int  # in which it came
    styles: Styles
    tried: int  # the index of the style
    trim: TakeOffTrim


class RideRehearsal:
    """`advance` ticks until a test is true, and `over` says whether the take has ended."""

    def __init__(
        self,
        simulation: Simulation,
        character: Character,
        run: Snowboarder,
        advance: Callable[[Callable[[], bool]], Steps[None]],
        over: Callable[[], bool],
    ) -> None:
        self._simulation, self._character, self._run = simulation, character, run
        self._advance, self._over = advance, over
        self._ticks = round(_STRETCH * math.sqrt(run.piste.board.scale) / simulation.world.tick)
        self._branches: dict[int, Branch] = {}
        self._attempts: list[_Try] = []
        self._styles: Styles = {}
        self._excused: _Try | None = None  # the last whose trouble was accepted
        self._tried = 0  # the index of the style that is being tried
        self._spent = 0  # stretches that were ridden again

    def ride(self) -> Steps[None]:
        if self._simulation.eventful:
            with self._simulation.unforeseen():
                yield from self._ride(mending=True)
            self._go_back(0)
            yield from self._ride(mending=False)
        else:
            yield from self._ride(mending=True)
        for branch in self._branches.values():
            branch.close()

    def _ride(self, mending: bool) -> Steps[None]:
        simulation, stretch = self._simulation, 0

        def trouble() -> Trouble | None:
            found = self._run.trouble(self._character.failed, self._character.done) if mending else None
            if found and (kept := self._excused) and stretch <= kept.stretch and found.fell <= kept.trouble.fell:
                return None
            return found

        def pause() -> bool:
            return simulation.count >= (stretch + 1) * self._ticks or self._over() or bool(trouble())

        while not self._over():
            if stretch not in self._branches:
                self._branches[stretch] = simulation.branch()
            for old in [each for each in self._branches if 0 < each < stretch - 2 * (_FURTHEST + _BEYOND)]:
                self._branches.pop(old).close()
            self._run.restyle(self._styles.get(stretch, STYLES[0]))
            yield from self._advance(pause)
            stretch = self._retry(found, stretch) if (found := trouble()) else stretch + 1

    def _retry(self, trouble: Trouble, stretch: int) -> int:
        """Go back for another attempt, or to ride the best one out. Returns the stretch to go on from."""
        if self._attempts and self._got_past(trouble, stretch):
            self._attempts = []
        self._tried *= bool(self._attempts)
        self._attempts.append(_Try(trouble, stretch, self._styles, self._tried, self._run.rider.steering.air.trim))
        first, alike = self._attempts[0], [each for each in self._attempts if each.tried == self._tried]
        self._tried += not (first.trouble.mend and trouble.mend) or trouble.mend.slight or len(alike) == _TRIMS
        start = self._start(first, self._tried)
        if self._tried < len(STYLES) and self._spent < _BUDGET + stretch:
            found = first.trouble.mend and next_trim([(each.trim, each.trouble.mend) for each in alike])
            self._styles = first.styles | {
                at: replace(STYLES[self._tried], trim=found or first.styles.get(at, STYLES[0]).trim)
                for at in range(start, first.stretch + _BEYOND + 1)
            }
        else:
            best = min(self._attempts, key=lambda each: (each.trouble.fell, each.trouble.miss, -each.stretch))
            self._styles, self._excused, self._attempts = best.styles, best, []
            start = self._start(first, len(STYLES))
        self._spent += stretch - start + 1
        self._go_back(start)
        return start

    def _got_past(self, trouble: Trouble, stretch: int) -> bool:
        """Whether this trouble is a new one: well past the last, or after the jump that has now been landed."""
        first = self._attempts[0]
        landed = first.trouble.mend and not trouble.mend and trouble.aloft < first.trouble.aloft + _RUN_UP
        return bool(landed) or stretch > first.stretch + _BEYOND

    def _start(self, first: _Try, tried: int) -> int:
        """The stretch to ride again from. A take-off that went well is kept, at first."""
        back, aloft = min(_NEAREST + tried // 3, _FURTHEST), first.trouble.aloft / _STRETCH
        if first.trouble.mend:
            back += math.ceil(aloft + _RUN_UP - _NEAREST)
        elif 2 * tried < len(STYLES):
            back = int(min(back, aloft - 1))
        return max(first.stretch - max(back, 0), min(at for at in self._branches if at or first.stretch <= back))

    def _go_back(self, stretch: int) -> None:
        self._branches[stretch].rewind()
        for later in [each for each in self._branches if each > stretch]:
            self._branches.pop(later).close()
