"""`api.tune`."""

from collections.abc import Generator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from .. import arguments as check
from .. import installation
from ..arguments import whole
from ..runtime.aside import importing
from ..runtime.background import drained, let_go
from ..study.preset import Preset, require_replaceable
from ..study.tuning import Tuned, tune_gains
from .preset import read_preset
from .study_subjects import MOST_SEED, guesses, read_subject, workers


@dataclass(frozen=True)
class Tuning:
    preset: Preset
    test: Tuned
    warnings: list[str]

    @property
    def improved(self) -> bool:
        """On the pushes that it was not tuned on."""
        return self.test.objective[1] < self.test.objective[0]

    def summary(self) -> str:
        test = self.test
        return (
            f"On {test.pushes} hard pushes that it was not tuned on, the objective went from {test.objective[0]:.0f} "
            f"to {test.objective[1]:.0f}, and the falls from {test.falls[0]} to {test.falls[1]}."
        )


def tune_steps(
    rig: Any,
    *,
    seed: int = 0,
    generations: int = 20,
    out: Any = None,
    cores: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    **walk: Any,
) -> Generator[float, None, Tuning]:
    """Search for one set of gains for all of this character's gaits. See docs/reference/study.md."""
    seed, generations = whole("seed", seed, 0, MOST_SEED), whole("generations", generations, 1, 10_000)
    if out is not None:
        require_replaceable(out := check.path("out", out))
    yield from importing("cmaes")
    installation.require("cmaes")
    with workers(executor, scheduler, cores) as running:
        subject, prepared = yield from read_subject(rig, walk)
        told, given = guesses(subject, prepared), read_preset(walk.get("preset"))
        let_go()
        test = yield from tune_gains(subject, seed, generations, running)
    about = {"character": subject.name, "seed": seed, "generations": generations, "objective": test.objective}
    preset = Preset({**given.values, **test.values}, about)
    tuning = Tuning(preset, test, told)
    if not tuning.improved:
        tuning.warnings.append("The tuned gains did no better on new pushes. Tune for longer, or do without them.")
    elif test.interval[1] > 0:
        tuning.warnings.append("The improvement is small enough to be luck. Tune for longer to make sure of it.")
    if out is not None:
        preset.save(out)
    return tuning


tune = drained(tune_steps)
