"""When a push would fell the character, rewind to its start and look for a recovery.

Each attempt is a real simulation from the same checkpoint, and the one that succeeds simply carries on. So the take is
one continuous simulation, in which nothing differs before the push.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..behaviours.walk.balance import Nudge
from ..behaviours.walk.walker import Walker
from ..control.gains import Gains
from ..control.whole_body import WholeBody
from ..maths import Array, stable
from ..simulation.simulation import SavedMoment, Simulation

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
_USUAL_RATE, _RATE_SPREAD = 1.5, 0.3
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
        Nudge(_SHIFT * complex(x, y), float(np.clip(_USUAL_RATE * stable.exp(_RATE_SPREAD * haste), 0.8, 2.6)))
        if used > 0.4 * (step - 1)
        else None
        for step, (used, x, y, haste) in enumerate(unknowns[len(_VARIED) :].reshape(-1, 4).tolist())
    )
    return replace(gains, **varied), nudges


class Rehearsal:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._moment: SavedMoment | None = None
        self._push, self._start = -1, 0.0
        self.rescued: set[int] = set()
        self.hopeless: set[int] = set()

    def tick(self) -> Iterator[None]:
        """One tick of the take. If it ends in a fall, a search follows, which yields now and then."""
        simulation = self._simulation
        if simulation.story.lost is None and (due := simulation.due()) and due[0] not in self.hopeless:
            # Pushes that come before the body has recovered are answered together.
            if self._moment is None or self._walker.calm_for(simulation.time) > _CALM:
                self.forget()
                self._moment, self._push, self._start = simulation.save(), due[0], simulation.time
        simulation.tick()
        if self._moment is not None and simulation.story.lost is not None:
            yield from self._search(self._moment)
            self.forget()
        elif self._moment is not None and simulation.time > max(simulation.story.starts.values()) + _BLAME:
            self.forget()

    @property
    def watching(self) -> bool:
        """Whether it may yet rewind."""
        return self._moment is not None

    @property
    def _walker(self) -> Walker:
        assert isinstance(self._simulation.controller, Walker)
        return self._simulation.controller

    def forget(self) -> None:
        if self._moment is not None:
            self._simulation.world.forget(self._moment.world)
        self._moment = None

    def _search(self, moment: SavedMoment) -> Iterator[None]:
        simulation, random = self._simulation, np.random.default_rng(self._push)
        pushes = set(simulation.story.starts) - set(moment.story.starts)
        last = max(simulation.story.starts.values())
        best: list[_Attempt] = []
        spent, count = 0.0, 0
        while spent < _BUDGET:
            unknowns = random.normal(size=_UNKNOWNS)
            if count >= _EXPLORING:
                changed = random.random(_UNKNOWNS) < 0.4
                parent = best[min(random.geometric(0.5) - 1, _ELITE - 1)]
                unknowns = parent.unknowns + 0.6 * np.where(changed, unknowns, 0.0)
            simulation.restore(moment)
            cost = yield from self._attempt(unknowns, last, best[-1].cost if len(best) == _ELITE else np.inf)
            if cost is None:
                self.rescued |= pushes
                return
            best = sorted([*best, _Attempt(cost, unknowns)], key=lambda attempt: attempt.cost)[:_ELITE]
            spent, count = spent + simulation.time - self._start, count + 1
        self.hopeless |= pushes
        simulation.restore(moment)

    def _attempt(self, unknowns: Array, last: float, bound: float) -> Generator[None, None, float | None]:
        """None if the character recovers. Otherwise the time that it spent off balance, weighted by how far."""
        simulation, conditions = self._simulation, self._simulation.conditions
        model, usual = simulation.world.model, simulation.whole_body
        gains, nudges = _tactics(conditions.gains, unknowns)
        self._walker.adopt(gains, nudges)
        simulation.whole_body = WholeBody(model, gains, conditions.friction)
        scale, cost = model.body.size**0.5, 0.0
        deadline = last + _HORIZON * max(scale, 1)
        while simulation.story.lost is None and simulation.time < deadline and cost < bound:
            simulation.tick()
            if simulation.time > last + _CALM and self._walker.calm_for(simulation.time) > _CALM * scale:
                self._walker.adopt(conditions.gains, ())
                simulation.whole_body = usual
                return None
            if (off := self._walker.stride.off_balance(simulation.now) / model.body.leg) > _HOPELESS:
                break
            cost += off / _HOPELESS * simulation.world.tick
            if simulation.recorder.count % 16 == 0:
                yield
        return cost + deadline - simulation.time
