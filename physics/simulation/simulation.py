"""The one loop that ticks, and the one way to rewind."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, Self

from scipy.spatial import KDTree

from ...runtime.progress import Steps
from ..motion.take import Take
from ..world.bullet import World, WorldState
from ..world.props import Prop, Props, PropsState
from .character import Character, SavedCharacter
from .sequence import Stage

_GROUND_REACH = 1.3  # statures around each pelvis within which the ground is simulated
_GROUND_EVERY, _YIELD_EVERY = 12, 8  # ticks
_OVERLAP = 0.01  # m
INSIDE = "It starts inside another character. They pass through each other until they have come apart."
_THINNING = 1 / 64  # of the time so far between settlings, at least: a long take has few more than a short one


class Checkpoint(NamedTuple):
    """Everything needed to go on from one tick."""

    world: WorldState
    characters: tuple[SavedCharacter, ...]
    props: PropsState
    ticks: int
    settled: int


class Simulation:
    """Characters and props in one world. In each tick all sense, all command, the world steps, and all is recorded.

    After the first instant nothing moves a body but joint torques, gravity, contacts and the shot's stated forces.
    """

    def __init__(self, world: World, characters: list[Character], colliders: tuple[Prop, ...] = ()) -> None:
        self.world, self.characters, self._props = world, characters, Props(world, colliders)
        self.count = self.furthest = 0  # ticks: now, and the most reached, even if it has rewound since
        self._settled = 0  # the tick at which the world was last settled
        self._inside = self._overlapping()
        self._passing = frozenset[tuple[int, int]]()
        self._let_pass(self._inside)

    def _overlapping(self) -> frozenset[tuple[int, int]]:
        """The pairs of characters that begin inside each other."""
        characters, found = self.characters, []
        places, reach = [each.state.position for each in characters], max(e.model.body.stature for e in characters)
        for pair in sorted(KDTree(places).query_pairs(reach)) if len(characters) > 1 else ():
            first, second = (characters[each] for each in pair)
            if first.articulation.meets(second.articulation, _OVERLAP):
                first.warn(0.0, INSIDE)
                second.warn(0.0, INSIDE)
                found.append(pair)
        return frozenset(found)

    def _come_apart(self) -> None:
        bodies = self.world.articulations
        if not self.world.saved:
            self._inside = frozenset((a, b) for a, b in self._inside if bodies[a].meets(bodies[b], 0.0))
            self._let_pass(self._inside)

    def _let_pass(self, pairs: frozenset[tuple[int, int]]) -> None:
        for a, b in sorted(pairs ^ self._passing):
            self.world.articulations[a].pass_through(self.world.articulations[b], (a, b) in pairs)
        self._passing = pairs

    @property
    def time(self) -> float:
        return self.count * self.world.tick

    @property
    def settles(self) -> bool:
        """Whether the world is due to be settled. That depends only on the time, so every attempt does it alike."""
        every = self.world.options.settling / self.world.tick
        return bool(every) and self.count >= self._settled + max(every, _THINNING * self._settled)

    def settle(self, keep: bool = False) -> WorldState:
        self._settled = self.count
        return self.world.settle(keep)

    def tick(self) -> None:
        world, characters = self.world, self.characters
        if self.settles:
            self.settle()
        rides = self._props.rides()
        for character in characters:
            character.sense(rides)
        if self._inside:
            self._come_apart()
        if self.count % _GROUND_EVERY == 0:
            for character in characters:
                character.recorder.check(character.state)
            world.load_ground([(each.state.position, _GROUND_REACH * each.model.body.stature) for each in characters])
        for character in characters:
            if character.curious:
                character.ground = self._props.felt_ground(
                    character.contacts, character.state.position, character.model.body
                )
        world.divide(calm=all([character.act() for character in characters]))
        self._props.guide(self.time, [each.contacts for each in characters])
        poses = self._props.poses()
        for character in characters:
            playhead = (
                character.passenger.in_the_world(character.playhead()) if character.passenger else character.playhead()
            )
            character.recorder.add(character.state, character.contacts, playhead, poses)
        world.step()
        self.count += 1
        self.furthest = max(self.furthest, self.count)

    def run(
        self,
        until: Callable[[], bool],
        before: Callable[[], Iterable[float] | None] | None = None,
        after: Callable[[], Iterable[float] | None] | None = None,
    ) -> Steps[None]:
        """Tick, calling `before` and `after` around each. It yields 0 now and then, and whatever a stage yields."""
        yield from self._move_on()
        while not until():
            if before:
                yield from before() or ()
            self.tick()
            if after:
                yield from after() or ()
            yield from self._move_on()
            if self.count % _YIELD_EVERY == 0:
                yield 0.0

    def _move_on(self) -> Steps[None]:
        """Begin the stages that are due. They wait while a branch is open, as nothing could rewind past them."""
        for character in self.characters:
            while character.moving_on and not self.world.saved:
                yield from self.begin(character.next_stage(), character)

    def begin(self, stage: Stage, character: Character) -> Steps[None]:
        if callable(stage):
            yield from stage(self, character) or ()
        else:
            character.switch(stage)

    def branch(self) -> "Branch":
        """Whatever is done from here, or after any rewinding to here, comes out the same in every bit."""
        branch = Branch(self, self.checkpoint(self.world.save()))
        branch.rewind()
        return branch

    @property
    def eventful(self) -> bool:
        """Whether a push, a collider or another character may yet arrive."""
        return (
            len(self.characters) > 1
            or self._props.unmet
            or any(len(each.events.starts) < len(each.conditions.pushes) for each in self.characters)
        )

    @contextmanager
    def unforeseen(self, pushes: Collection[int] = (), alone: Character | None = None) -> Iterator[None]:
        """For a search: no push begins but these, and no collider that has yet to touch is there. Rewind afterwards.

        One character may be `alone`, and meet no other.
        """
        own = self.characters.index(alone) if alone else None
        others = [each for each in range(len(self.characters)) if own is not None and each != own]
        self._let_pass(self._inside.union((min(each, own or 0), max(each, own or 0)) for each in others))
        for character in self.characters:
            character.foreseen = pushes
        self._props.hide(True)
        try:
            yield
        finally:
            for character in self.characters:
                character.foreseen = None
            self._props.hide(False)
            self._let_pass(self._inside)

    def checkpoint(self, world: WorldState) -> Checkpoint:
        characters = tuple(character.save() for character in self.characters)
        return Checkpoint(world, characters, self._props.state, self.count, self._settled)

    def restore(self, checkpoint: Checkpoint) -> None:
        """What was recorded since is forgotten, so the take stays one continuous simulation."""
        self._props.restore(checkpoint.props)
        self.world.restore(checkpoint.world)
        for character, saved in zip(self.characters, checkpoint.characters, strict=True):
            character.restore(saved)
            character.recorder.count = checkpoint.ticks
        self.count, self._settled = checkpoint.ticks, checkpoint.settled

    def take(self, character: Character) -> Take:
        names = self._props.titles
        blows = tuple((time, names.get(other, "another character")) for time, other in character.events.blows)
        return replace(
            character.take(self._props.names),
            blows=blows,
            events=(*self._props.state.overlaps, *character.events.warnings),
        )


class Branch(NamedTuple):
    """A tick to go back to and try again from. Leaving its `with` block, or `close`, frees Bullet's copy of it."""

    simulation: Simulation
    checkpoint: Checkpoint

    def rewind(self) -> None:
        self.simulation.restore(self.checkpoint)

    def close(self) -> None:
        self.simulation.world.forget(self.checkpoint.world)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
