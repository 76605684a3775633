"""What a study and a tuning both read: rigs as subjects, and where to run."""

from collections.abc import Generator, Mapping
from contextlib import AbstractContextManager
from typing import Any

from .. import arguments as check
from ..arguments import whole
from ..errors import SettingError
from ..physics.body.joints import natural_strength
from ..physics.body.segments import GRAVITY
from ..scene.study_settings import OF_THE_SUBJECT
from ..study.executors import executing
from ..study.walking import Subject
from .prepared import Prepared
from .walk import prepare_walk_steps

KEYWORDS = (*OF_THE_SUBJECT, "bones", "source_bones", "preset")
MOST_SEED = 2**31 - 1


def read_subject(rig: Any, keywords: Mapping[str, Any]) -> Generator[float, None, tuple[Subject, Prepared]]:
    if unknown := [name for name in keywords if name not in KEYWORDS]:
        raise SettingError(
            f"{unknown[0]} has no part in the experiment. Of a walk's keywords, use {', '.join(KEYWORDS)}."
        )
    strength = check.optional("strength", keywords.get("strength"), 0, 5)
    prepared = yield from prepare_walk_steps(rig, seconds=1, mid_stride=True, gravity=GRAVITY, **keywords)
    body, gait, request = prepared.job
    if request.running:
        raise SettingError("The experiment is about forward walks, and this cycle is not one. Pick a walk cycle.")
    return Subject(rig.name_full, body, gait, request.gains, strength), prepared


def guesses(subject: Subject, prepared: Prepared) -> list[str]:
    told = [*prepared.character.warnings, *subject.gait.warnings]
    if subject.strength is None and (strength := natural_strength(subject.model.body)) != 1:
        told.append(f"This body is too heavy for a person's joints, so it walks at a Strength of {strength:.1f}.")
    return told


def workers(executor: Any, scheduler: Any, cores: Any) -> AbstractContextManager[Any]:
    return executing(executor, scheduler, None if cores is None else whole("cores", cores, 1, 1024))
