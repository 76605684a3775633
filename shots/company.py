"""Several characters' simulations: apart on separate cores, and together wherever they come near each other."""

import itertools
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Self

from ..errors import SettingError, SurefootError
from ..physics.motion.take import Take
from ..physics.scenarios.encounters import Encounter, encounters, groups_of, likely_meetings, swerves_for
from ..physics.scenarios.together import Part, simulate_parts
from ..retarget.blender.clock import scene_fps
from ..runtime.aside import aside
from ..runtime.background import patience
from ..runtime.memory import SHARED
from ..runtime.progress import Steps
from ..runtime.workers import JobResult, Workers
from .prepared import Prepared
from .result import simulate

WAIT = 0.02  # s for a worker, before the caller gets its turn
_TOUCHING, _NEAR, _THROUGH, _CLOSE = 0.02, 0.35, -0.01, 0.05  # statures between two bodies
_ROUNDS = 2  # of swerving
_SAME_FLOOR = 0.002  # m

Group = tuple[int, ...]


class Company:
    def __init__(self, count: int, workers: int, avoids: bool) -> None:
        """If it `avoids`, many will be simulated twice."""
        self.cast, self.takes, self._count, self._passes = list[Prepared](), dict[int, Take](), count, 1 + avoids
        self._workers, self._jobs = Workers(simulate_parts, workers), list[tuple[Group, list[Part]]]()
        self._own, self._waiting = dict[int, float](), set[int]()

    def __enter__(self) -> Self:
        self._workers.__enter__()
        return self

    def __exit__(self, *raised: object) -> None:
        self._workers.__exit__(*raised)

    @property
    def alone(self) -> bool:
        return self._workers.failed_to_start and not self._workers.shares

    @property
    def share(self) -> float:
        """That is done."""
        jobs = ((self._jobs[number][0], share) for number, share in (self._workers.shares | self._own).items())
        done = sum(len(group) * min(self.cast[group[0]].length.progress(share), 1) for group, share in jobs)
        return min(done / self._count / self._passes, 1.0)

    def add(self, prepared: Prepared, alone: bool) -> None:
        """If it is to be simulated `alone` first, that begins at once."""
        self.cast.append(prepared)
        if alone:
            self._submit((len(self.cast) - 1,))
            self._workers.attend()

    def _submit(self, group: Group) -> None:
        self._waiting.add(len(self._jobs))
        self._jobs.append((group, [self.cast[each].job for each in group]))
        self._workers.submit(len(self._jobs) - 1, self._jobs[-1][1])

    def gather(self, each_done: Callable[[int], Steps[None]] | None = None) -> Steps[None]:
        """Until every simulation that has been asked for has its takes."""
        while self._waiting:
            outcome = self._workers.outcome()
            if outcome is None and (claimed := self._workers.claim()) is not None:
                outcome = yield from self._simulate(claimed)
            if outcome := outcome or self._workers.outcome(patience(WAIT)):
                group, self._own[outcome.number] = self._jobs[outcome.number][0], 1.0
                if outcome.error:
                    names = ", ".join(f"'{self.cast[each].character.rig.name}'" for each in group)
                    raise type(outcome.error)(
                        f"Nothing was baked, because of {names}. {outcome.error}"
                    ) from outcome.error
                self._waiting.remove(outcome.number)
                self.takes |= dict(zip(group, outcome.result, strict=True))
                for number in group if each_done else ():
                    assert each_done
                    yield from each_done(number)
            yield self.share

    def _simulate(self, number: int) -> Steps[JobResult]:
        group, parts = self._jobs[number]
        with closing(simulate(self.cast[group[0]].character, simulate_parts, parts, SHARED)) as steps:
            try:
                while True:
                    self._own[number] = next(steps)
                    self._workers.attend()
                    yield self.share
            except StopIteration as finished:
                return JobResult(number, finished.value)
            except SurefootError as error:
                return JobResult(number, None, error)

    def _encounters(self, within: float) -> Steps[list[Encounter]]:
        takes, scales = (
            [self.takes[each] for each in range(self._count)],
            [each.character.measured.scale for each in self.cast],
        )
        return aside(encounters, takes, scales, [each.start / scene_fps() for each in self.cast], within)

    def keep_clear(self) -> Steps[None]:
        """Bend the routes of those who would meet."""
        for _ in range(_ROUNDS):
            changed = set()
            for first, second, time, _ in (yield from self._encounters(_CLOSE)):
                starts = [self.cast[each].start / scene_fps() for each in (first, second)]
                swerves = swerves_for((self.takes[first], self.takes[second]), [time - each for each in starts])
                for number, swerve in zip((first, second), swerves, strict=True):
                    if swerve:
                        self._change(number, swerves=(*self.cast[number].job[2].swerves, swerve))
                        changed.add(number)
            for number in sorted(changed):
                self._submit((number,))
            yield from self.gather()

    def _change(self, number: int, **changes: object) -> None:
        body, gait, request = self.cast[number].job
        self.cast[number] = replace(self.cast[number], job=(body, gait, replace(request, **changes)))

    def passings(self) -> Steps[list[list[str]]]:
        """For each character, a warning of any that it passes through."""
        said: list[list[str]] = [[] for _ in self.cast]
        for first, second, time, _ in (yield from self._encounters(_THROUGH)) if self._count > 1 else ():
            for own, other in ((first, second), (second, first)):
                name, frame = self.cast[other].character.rig.name, round(time * scene_fps())
                said[own].append(
                    f"Frame {frame}: It passes through '{name}'. Let them collide, or steer round each other."
                )
        return said

    def bring_together(self) -> Steps[list[list[str]]]:
        """Simulate again, in one world, each group that touches. Gives each character's warnings."""
        said: list[list[str]] = [[] for _ in self.cast]
        cast, groups = list(enumerate(self.cast)), set[Group]((each,) for each in self.takes)
        links = [
            (a, b) for (a, one), (b, other) in itertools.combinations(cast, 2) if one.props.keys() & other.props.keys()
        ]
        if not self.takes:  # this saves simulating them apart only to find that they meet
            likely = yield from aside(likely_meetings, [each.job for each in self.cast])
            links += [(a, b) for a, b in likely if not _unlike(self.cast[a], self.cast[b])]
        tallest = max(each.job[0].stature / each.character.measured.scale for each in self.cast)
        while True:
            fresh, groups = set(groups_of(self._count, links)) - groups, set(groups_of(self._count, links))
            for group in sorted(fresh, key=lambda each: (-len(each), each)):
                self._share_a_world(group, said)
                self._submit(group)
            yield from self.gather()
            met = yield from self._encounters(_NEAR)
            links += [(each.first, each.second) for each in met if each.gap < _TOUCHING * tallest]
            if set(groups_of(self._count, links)) == groups:
                return said
            # A bump sends them off their ways, so those who pass near are taken in at once.
            touching = {number for pair in links for number in pair}
            links += [(a, b) for a, b, _, _ in met if touching & {a, b} and not _unlike(self.cast[a], self.cast[b])]

    def _share_a_world(self, group: Group, said: list[list[str]]) -> None:
        first, level = self.cast[group[0]], self.cast[group[0]].job[2].placement.position[2]
        for number in group[1:]:
            own, request = self.cast[number], self.cast[number].job[2]
            if unlike := _unlike(first, own):
                raise SettingError(
                    f"'{first.character.rig.name}' and '{own.character.rig.name}' meet, so they must have the same "
                    f"{' and '.join(unlike)}. Change one of them, or do not let them collide."
                )
            x, y, z = request.placement.position
            if request.ground is None and z != level:
                self._change(number, placement=replace(request.placement, position=(x, y, level)))
                moved = f"It stands on the floor of '{first.character.rig.name}', "
                said[number] += [moved + f"{abs(z - level) * 100:.0f} cm from its own."] * (
                    abs(z - level) > _SAME_FLOOR
                )


def _unlike(first: Prepared, second: Prepared) -> list[str]:
    """The settings that keep two from sharing a world."""
    settings = [
        {
            "Start Frame": each.start,
            "Ground": {*each.scenery, *each.landings},
            "Grip": each.job[2].friction,
            "gravity": each.job[0].gravity,
        }
        for each in (first, second)
    ]
    return [name for name, value in settings[0].items() if value != settings[1][name]]
