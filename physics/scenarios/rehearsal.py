"""When a push would fell the character, rewind to its start and look for a recovery.

Each attempt is a real simulation from the same checkpoint, and the one that succeeds simply carries on. So the take is
one continuous simulation, in which nothing differs before the push.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.walk.balance import Nudge
from ..behaviours.walk.walker import Walker
from ..control.gains import Gains
from ..maths import Array, stable
from ..simulation.character import Character
from ..simulation.simulation import Branch, Simulation

_BUDGET = 110.0  # simulated seconds for each push; a count, not a time limit, so that the result is repeatable
_HORIZON = 3.5  # s after a push by which an attempt must be calm
_BLAME = 6.0  # s after a push within which a fall is its doing
_CALM = 0.7  # s without a wary step
_HOPELESS = 1.3  # legs by which the capture point is off its plan
_NUDGED = 3  # steps
_ELITE = 4
_EXPLORING = 24  # attempts drawn afresh, before the best are varied
# The gains that an attempt varies, with the spread of their logarithms. The weights decide how trunk and arms swing.
_VARIED = {
    "lunge": 0.9,
    "arm_weight": 0.7,
    "chest_weight": 0.5,
    "height_weight": 0.4,
    "longest_step": 0.08,
    "deepest_cross": 0.3,
    "carry": 0.5,
    "foot_acceleration": 0.3,
    "deepest_dip": 0.3,
    "detour": 0.3,
}
_SHIFT = 0.12  # m, the spread of a nudge
_USUAL_RATE, _RATE_SPREAD, _RATES = 1.5, 0.3, (0.8, 2.6)  # of a nudged step's clock
_LATER = 0.4  # standard deviations by which each later step is less likely to be nudged
_MUTATED, _MUTATION = 0.4, 0.6  # the share of a good attempt's unknowns that is varied, and the spread of that
_UNKNOWNS = len(_VARIED) + 4 * _NUDGED


@dataclass(frozen=True)
class _Attempt:
    cost: float
    unknowns: Array


def _tactics(gains: Gains, unknowns: Array) -> tuple[Gains, tuple[Nudge | None, ...]]:
    """From standard normal numbers: varied gains, and for each of the first steps perhaps a place and a time."""
    factors = stable.exp(unknowns[: len(_VARIED)] * list(_VARIED.values()))
    varied = {name: getattr(gains, name) * float(factor) for name, factor in zip(_VARIED, factors, strict=True)}
    nudges = tuple(
        Nudge(_SHIFT * complex(x, y), float(np.clip(_USUAL_RATE * stable.exp(_RATE_SPREAD * haste), *_RATES)))
        if used > _LATER * (step - 1)
        else None
        for step, (used, x, y, haste) in enumerate(unknowns[len(_VARIED) :].reshape(-1, 4).tolist())
    )
    return replace(gains, **varied), nudges


class Rehearsal:
    """Called around each tick of a walk. Unless it is `wanted`, it does nothing."""

    def __init__(self, simulation: Simulation, character: Character, walkers: list[Walker], wanted: bool) -> None:
        """The last of the `walkers` is the one that is walking."""
        self._simulation, self._character, self._walkers, self.wanted = simulation, character, walkers, wanted
        self._branch: Branch | None = None
        self.rescued = self.hopeless = frozenset[int]()

    def before_tick(self) -> None:
        simulation, character = self._simulation, self._character
        if self.wanted and not character.failed and (due := character.due()) and due[0] not in self.hopeless:
            # Pushes that come before the body has recovered are answered together.
            if self._branch is None or self._walkers[-1].calm_for(simulation.time) > _CALM:
                self._forget()
                self._branch, self._push, self._earlier = simulation.branch(), due[0], set(character.events.starts)

    def after_tick(self) -> Iterator[float]:
        """If the tick ended in a fall, a search follows."""
        if self._branch is not None:
            character, last = self._character, max(self._character.events.starts.values())
            if failed := character.failed:
                yield from self._search(self._branch, set(character.events.starts) - self._earlier, last)
            if failed or character.moving_on or self._simulation.time > last + _BLAME:
                self._forget()

    def _forget(self) -> None:
        if self._branch is not None:
            self._branch.close()
        self._branch = None

    def _search(self, branch: Branch, pushes: set[int], last: float) -> Steps[None]:
        simulation, random = self._simulation, np.random.default_rng(self._push)
        best, spent, count = list[_Attempt](), 0.0, 0
        while spent < _BUDGET:
            unknowns = random.normal(size=_UNKNOWNS)
            if count >= _EXPLORING:
                changed = random.random(_UNKNOWNS) < _MUTATED
                parent = best[min(random.geometric(0.5) - 1, _ELITE - 1)]
                unknowns = parent.unknowns + _MUTATION * np.where(changed, unknowns, 0.0)
            branch.rewind()
            start = simulation.time
            cost = yield from self._attempt(unknowns, last, best[-1].cost if len(best) == _ELITE else np.inf)
            if cost is None:
                self.rescued |= pushes
                return
            best = sorted([*best, _Attempt(cost, unknowns)], key=lambda attempt: attempt.cost)[:_ELITE]
            spent, count = spent + simulation.time - start, count + 1
        self.hopeless |= pushes
        branch.rewind()

    def _attempt(self, unknowns: Array, last: float, bound: float) -> Steps[float | None]:
        """None if the character recovers. Otherwise the time that it spent off balance, weighted by how far."""
        simulation, character, walker = self._simulation, self._character, self._walkers[-1]
        walker.adopt(*_tactics(character.conditions.gains, unknowns))
        scale, cost, off = character.model.body.size**0.5, 0.0, 0.0
        deadline = last + _HORIZON * max(scale, 1)

        def recovered() -> bool:
            return simulation.time > last + _CALM and walker.calm_for(simulation.time) > _CALM * scale

        def judge() -> None:
            nonlocal cost, off
            off = walker.stride.off_balance(character.now) / character.model.body.leg
            cost += off / _HOPELESS * simulation.world.tick * (off <= _HOPELESS)

        def over() -> bool:
            return character.failed or recovered() or simulation.time >= deadline or cost >= bound or off > _HOPELESS

        yield from simulation.run(over, after=judge)
        if not recovered():
            return cost + deadline - simulation.time
        walker.adopt(character.conditions.gains, ())
        return None
