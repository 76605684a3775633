"""One character's list of beats, with a bookmark at each from which a later bake of the same beginning goes on."""

import copy
from collections.abc import Generator
from dataclasses import dataclass, fields

import numpy as np

from ...runtime.digest import digest, size_of
from ...runtime.memory import Memory
from ...runtime.progress import Steps, mapped
from ..behaviours.jump.leaps import Log
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..maths import Array
from ..motion.take import Take
from ..simulation.disturbances import PushForce
from ..simulation.simulation import Checkpoint, Simulation
from ..world.bullet import World
from .beats import Leaping, Leg
from .director import Director, Script, ShotRequest
from .rehearsal import Rehearsal
from .similarity import as_felt, on_earth, retimed

_FREE = ("beats", "pushes", "seconds", "least", "after_fall", "name")  # what may change without changing the start
_BOOKMARK_BYTES = 400_000


@dataclass(frozen=True)
class _BeatMark:
    checkpoint: Checkpoint
    beats: bytes  # a digest of those that had a say in it
    pushes: frozenset[tuple[int, PushForce]]  # that were due by then
    script: Script
    walkers: tuple[Walker, ...]
    log: Log
    rehearsed: tuple[frozenset[int], frozenset[int]]


class _BeatMarks:
    """The world is settled before each beat, kept or not, so a resumed shot equals one from scratch in every bit."""

    def __init__(self, simulation: Simulation, director: Director, rehearsal: Rehearsal, memory: Memory | None) -> None:
        self._simulation, self._director, self._rehearsal, request = simulation, director, rehearsal, director.request
        self._memory, self._marks = None if request.colliders or director.passenger else memory, list[_BeatMark]()
        steady = [getattr(request, each.name) for each in fields(request) if each.name not in _FREE]
        self._key = digest(director.model, director.gait, director.options, steady) if self._memory else b""
        self._digests = (
            [digest((each.leap, each.look_at) if isinstance(each, Leaping) else each) for each in request.beats]
            if self._memory
            else []
        )

    def _said(self, script: Script, time: float) -> tuple[bytes, frozenset[tuple[int, PushForce]]]:
        """A leg looks at the beat after it, to see whether it need stop."""
        request, count = self._director.request, max(script.underway, script.index)
        follows = [each for each in request.beats[count - 1 : count + 1] if count and isinstance(each, Leg)]
        due = frozenset(
            each for each in enumerate(request.pushes) if each[1].time <= time + 2 * self._simulation.world.tick
        )
        return digest(self._digests[: count + (len(follows) == 2)], script.ended < time and len(request.beats)), due

    def resume(self) -> None:
        simulation, director = self._simulation, self._director
        marks, rows = (self._memory and self._memory.recall(self._key)) or ((), np.empty(0))
        for mark in marks:
            time = mark.checkpoint.ticks * simulation.world.tick
            if self._said(mark.script, time) != (mark.beats, mark.pushes) or time >= director.request.seconds:
                break
            self._marks.append(mark)
        if self._marks:
            mark = self._marks.pop()
            director.character.recorder.begin_with(rows[: mark.checkpoint.ticks])
            simulation.restore(mark.checkpoint)
            director.script, director.walkers[:], director.log = (
                copy.copy(mark.script),
                mark.walkers,
                copy.deepcopy(mark.log),
            )
            self._rehearsal.rescued, self._rehearsal.hopeless = mark.rehearsed

    def pass_by(self) -> None:
        """Call it after each tick."""
        simulation, director, rehearsal = self._simulation, self._director, self._rehearsal
        if director.character.failed or not director.character.moving_on or simulation.world.saved or director.busy:
            return
        checkpoint = simulation.checkpoint(simulation.settle(keep=self._memory is not None))
        if self._memory:
            said, state = (
                self._said(director.script, simulation.time),
                (copy.copy(director.script), tuple(director.walkers)),
            )
            self._marks.append(
                _BeatMark(
                    checkpoint, *said, *state, copy.deepcopy(director.log), (rehearsal.rescued, rehearsal.hopeless)
                )
            )

    def keep(self) -> None:
        if self._memory and self._marks:
            rows: Array = self._director.character.recorder.rows[: self._marks[-1].checkpoint.ticks].copy()
            self._memory.keep(self._key, (tuple(self._marks), rows), size_of(rows) + _BOOKMARK_BYTES * len(self._marks))


def simulate_shot(
    body: Body, gait: Gait, request: ShotRequest, memory: Memory | None = None
) -> Generator[float, None, Take]:
    """Yields the share of its longest time that is done."""
    if body.gravity != 1:
        earthly = simulate_shot(on_earth(body), retimed(gait, body.tempo), retimed(request, body.tempo), memory)
        return as_felt((yield from earthly), body)
    director = Director(body, gait, request)
    with World(director.setting, request.friction, director.options) as world:
        simulation = Simulation(world, [director.enter(world)], request.colliders)
        rehearsal = Rehearsal(simulation, director.character, director.walkers, request.rehearse)
        marks = _BeatMarks(simulation, director, rehearsal, memory)
        marks.resume()

        def after() -> None:
            rehearsal.after_tick()
            director.after_tick(simulation.time)
            marks.pass_by()

        def before() -> Steps[None] | None:
            return rehearsal.before_tick() if isinstance(director.character.behaviour, Walker) else None

        steps = simulation.run(lambda: director.over(simulation.time), before, after)
        yield from mapped(steps, lambda _: min(simulation.time / request.seconds, 1.0))
    marks.keep()
    return director.take(simulation, rehearsal)
