"""`api.push_study`, and the statistics and report of its files."""

import json
from collections.abc import Generator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from .. import arguments as check
from ..arguments import whole
from ..errors import SettingError, SurefootError, TableError
from ..runtime.aside import aside
from ..runtime.background import drained, let_go
from ..runtime.workers import WorkerPool
from ..study.concluding import Study, concluded
from ..study.folder import trials_file
from ..study.report import StudyReport, make_report
from ..study.running import described, run_study
from ..study.sample import joined, read_sample
from ..study.statistics import Analysis, analyse
from ..study.table import as_text, name_key
from .many import with_keywords
from .prepared import Prepared
from .study_subjects import MOST_SEED, guesses, read_subject, workers

MOST_TRIALS = 10_000_000
NO_WORKERS = "No worker process could be started, so everything ran in this one, which is slower."


def push_study_steps(
    rig: Any,
    *,
    cycle: Any = None,
    frames: tuple[float, float] | None = None,
    trials: int = 1000,
    seed: int = 0,
    out: Any = "study",
    human: Any = None,
    energy: bool = True,
    cores: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    **walk: Any,
) -> Generator[float, None, Study]:
    """Run the push-recovery experiment of Lee et al. (2015), and write trials.csv and report.html.

    `rig` may be a list of rigs, or of pairs of a rig and its own keywords. The scene is not changed. Closing the
    generator keeps the trials that have finished, and the same call goes on from them. See docs/reference/study.md.
    """
    trials, seed = whole("trials", trials, 1, MOST_TRIALS), whole("seed", seed, 0, MOST_SEED)
    energy = check.flag("energy", energy)
    folder, human = check.path("out", out), None if human is None else check.path("human", human)
    if human:
        yield from aside(read_sample, human)  # now, and not after an hour of trials
    shared = {"cycle": cycle, "frames": frames, **walk}
    asked = [with_keywords(item, shared) for item in check.several("rig", rig, check.MOST_CHARACTERS)]
    if not asked or len({name_key(as_text(each.name_full)) for each, _ in asked}) < len(asked):
        raise SettingError("rig must be an armature, or a list of armatures with different names, each of them once.")
    subjects, records, warnings = [], [], list[str]()
    with workers(executor, scheduler, cores) as running:
        for each, keywords in asked:
            try:
                subject, prepared = yield from read_subject(each, keywords)
            except SurefootError as error:
                raise type(error)(f"No trial was run, because of '{each.name}'. {error}") from error
            subjects.append(subject)
            records.append(described(subject) | {"keywords": _recorded(keywords, prepared)})
            warnings += [f"{subject.name}: " * (len(asked) > 1) + warning for warning in guesses(subject, prepared)]
        let_go()
        with closing(run_study(subjects, records, folder, trials, seed, energy, running)) as steps:
            yield from (0.99 * share for share in steps)
        warnings += [NO_WORKERS] * (isinstance(running, WorkerPool) and running.failed_to_start)
    return (yield from aside(concluded, folder, trials, human, warnings))


push_study = drained(push_study_steps)


def _recorded(keywords: Mapping[str, Any], prepared: Prepared) -> Any:
    """The keywords as JSON, so that a trial can be baked from its number alone. The record holds the gains itself."""
    origin = prepared.character.origin
    found = {"cycle": origin.cycle, "source": origin.source, "frames": origin.frames, "source_fps": origin.source_fps}
    plain = {name: value for name, value in {**keywords, **found}.items() if name != "preset"}

    def simple(value: Any) -> Any:
        return dict(value) if isinstance(value, Mapping) else getattr(value, "name", None) or np.array(value).tolist()

    return json.loads(json.dumps(plain, default=simple))


def _studies(studies: Any) -> list[Path]:
    listed = (
        check.several("studies", studies, check.MOST_CHARACTERS) if isinstance(studies, list | tuple) else [studies]
    )
    if not listed:
        raise SettingError("Give at least one study's folder, or a file of trials.")
    return [each.folder if isinstance(each, Study) else check.path("A study", each) for each in listed]


def study_statistics(studies: Any) -> Analysis:
    """The paper's statistics for one or more studies or files of trials, simulated or human."""
    paths = _studies(studies)
    analysis = analyse(joined([read_sample(trials_file(path)) for path in paths]))
    if analysis.groups[2].model is None:
        raise TableError(analysis.problems[-1])
    return analysis


def study_report(studies: Any, *, human: Any = None, out: Any = None) -> StudyReport:
    """Write report.html for one or more studies or files of trials."""
    paths = _studies(studies)
    human, out = (None if each is None else check.path(name, each) for name, each in (("human", human), ("out", out)))
    return make_report(paths, human, out)
