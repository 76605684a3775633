"""A walk or a shot that has been read from the scene, and is ready to simulate."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

from ..physics.behaviours.walk.gait import Gait
from ..physics.body.body import Body
from ..physics.motion.take import Take
from ..physics.scenarios.seamless import seamless_loop
from ..physics.scenarios.together import simulate_parts
from ..retarget.bake.bake import Fitted, fit
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.clock import from_frame, scene_fps, starting_at
from ..runtime.aside import aside
from ..runtime.background import Arguments
from ..runtime.memory import SHARED
from ..runtime.progress import Steps, mapped
from .length import Length
from .places import Way, missed_storey
from .result import Result, finish, simulate


@dataclass(frozen=True)
class Prepared:
    character: RiggedCharacter
    job: tuple[Body, Gait, Any]  # with a walk's or a shot's request. There is nothing of Blender's in it
    way: Way
    length: Length
    loop: str
    root_motion: str
    warnings: list[str]
    figures: dict[str, Any]
    props: dict[str, Any]
    scenery: list[Any]
    start: int  # the frame
    name: str  # of its action
    landings: list[Any]  # the objects that its jumps make solid

    def simulated(self) -> Steps[Take]:
        steps = simulate(self.character, simulate_parts, [self.job], SHARED)
        return (yield from mapped(steps, self.length.progress))[0]

    def fitted(self, take: Take) -> Steps[tuple[Fitted, Take]]:
        """Do all that can still be refused. Gives the arguments of `finish`."""
        looping = self.loop != "NONE"
        if missed := missed_storey(self.way, self.job[0], take):
            take = replace(take, warnings=(*take.warnings, missed), report=take.report | {"arrived": False})
        if looping:
            take = yield from aside(seamless_loop, take, scene_fps(), in_place=self.loop == "IN_PLACE")
        return (
            yield from from_frame(self.start, fit(self.character, take, self.name, self.root_motion, looping))
        ), take

    def finish(self, fitted: Fitted, take: Take) -> Result:
        with starting_at(self.start):
            return finish(
                fitted, take, self.job[2],
                warnings=self.warnings, figures=self.figures, props=self.props, scenery=self.scenery,
            )  # fmt: skip


def stepped(
    prepare: Callable[Arguments, Steps[Prepared]], name: str, doc: str
) -> Callable[Arguments, Generator[float, None, Result]]:
    """The public generator that takes the arguments of `prepare`."""

    @wraps(prepare)
    def steps(*args: Arguments.args, **keywords: Arguments.kwargs) -> Generator[float, None, Result]:
        prepared = yield from prepare(*args, **keywords)
        yield 0.0
        take = yield from prepared.simulated()
        return prepared.finish(*(yield from prepared.fitted(take)))

    steps.__name__ = steps.__qualname__ = name
    steps.__doc__ = doc
    return steps
