"""As a push begins, try what would follow, and if that is a fall, look for a recovery.

Each attempt is a real simulation from the start of the push, in which no later push or collider exists. The one that
succeeds is then run again with them. So the take is one continuous simulation, which foresees nothing.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.walk.balance import Nudge
from ..behaviours.walk.walker import Walker
from ..control.gains import Gains
from ..maths import Array, stable
from ..simulation.character import Character
from ..simulation.simulation import Branch, Simulation

_BUDGET = 70.0  # simulated seconds for each push; a count, not a time limit, so that the result is repeatable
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
    """Called around each tick of a walk. Unless it is `wanted`, it tries nothing."""

    def __init__(self, simulation: Simulation, character: Character, walkers: list[Walker], wanted: bool) -> None:
        """The last of the `walkers` is the one that is walking."""
        self._simulation, self._character, self._walkers, self.wanted = simulation, character, walkers, wanted
        self._branch: Branch | None = None  # kept open until the recovery, so that the ground is loaded as it was
        self._until, self._varied = 0, False  # the tick of that recovery; whether the walker has other gains till then
        self.rescued = self.hopeless = frozenset[int]()

    def before_tick(self) -> Steps[None]:
        simulation, character = self._simulation, self._character
        if character.failed or not (due := character.due()):
            return
        simulation.world.forget_contacts()  # as a branch does, so that rehearsing changes nothing but a fall
        if not self.wanted:
            return
        self._close()
        branch = self._branch = simulation.branch()
        with simulation.unforeseen(due):
            fails = (yield from self._attempt(np.inf, _BLAME)) is not None and character.failed
            until, unknowns = simulation.count, None
            if fails and (unknowns := (yield from self._search(branch, due[0]))) is not None:
                until = simulation.count
        branch.rewind()
        self._until = until
        if unknowns is not None:
            self._walkers[-1].adopt(*_tactics(character.conditions.gains, unknowns))
            self.rescued, self._varied = self.rescued.union(due), True
        elif fails:
            self.hopeless = self.hopeless.union(due)

    def after_tick(self) -> None:
        if self._branch and (self._simulation.count >= self._until or self._character.moving_on):
            if self._varied:
                self._walkers[-1].adopt(self._character.conditions.gains, ())
            self._varied = False
            self._close()

    def _close(self) -> None:
        if self._branch is not None:
            self._branch.close()
        self._branch = None

    def _search(self, branch: Branch, seed: int) -> Steps[Array | None]:
        """The unknowns of an attempt that recovers, at whose end the simulation then is."""
        simulation, random = self._simulation, np.random.default_rng(seed)
        best, spent, count = list[_Attempt](), 0.0, 0
        while spent < _BUDGET:
            unknowns = random.normal(size=_UNKNOWNS)
            if count >= _EXPLORING:
                changed = random.random(_UNKNOWNS) < _MUTATED
                parent = best[min(random.geometric(0.5) - 1, _ELITE - 1)]
                unknowns = parent.unknowns + _MUTATION * np.where(changed, unknowns, 0.0)
            branch.rewind()
            start = simulation.time
            self._walkers[-1].adopt(*_tactics(self._character.conditions.gains, unknowns))
            cost = yield from self._attempt(best[-1].cost if len(best) == _ELITE else np.inf, _HORIZON, _HOPELESS)
            if cost is None:
                return unknowns
            best = sorted([*best, _Attempt(cost, unknowns)], key=lambda attempt: attempt.cost)[:_ELITE]
            spent, count = spent + simulation.time - start, count + 1
        return None

    def _attempt(self, bound: float, horizon: float, hopeless: float = np.inf) -> Steps[float | None]:
        """None if the character recovers. Otherwise the time that it spent off balance, weighted by how far."""
        simulation, character, walker = self._simulation, self._character, self._walkers[-1]
        scale, cost, off = character.model.body.size**0.5, 0.0, 0.0
        last = simulation.time + max(character.conditions.pushes[index].duration for index in character.due())
        deadline = last + horizon * max(scale, 1)

        def recovered() -> bool:
            calm = simulation.time > last + _CALM and walker.calm_for(simulation.time) > _CALM * scale
            return calm and not character.failed

        def judge() -> None:
            nonlocal cost, off
            off = walker.off_balance(character.now) / character.model.body.leg
            cost += off / _HOPELESS * simulation.world.tick * (off <= _HOPELESS)

        def over() -> bool:
            return character.failed or recovered() or simulation.time >= deadline or cost >= bound or off > hopeless

        yield from simulation.run(over, after=judge)
        return None if recovered() else cost + deadline - simulation.time
