"""`api.bake_trial`."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

from .. import arguments as check
from ..arguments import require_armature, whole
from ..errors import SettingError
from ..host import bpy
from ..physics.body.model import trunk_shift
from ..physics.control.gains import Gains
from ..physics.simulation.disturbances import PushForce
from ..retarget.bake.bake import fit
from ..retarget.measure.walks import BUILT_IN_WALK
from ..runtime.aside import aside, steps_aside
from ..runtime.background import drained
from ..study import columns
from ..study.concluding import Study
from ..study.design import PUSH_DURATION, draw
from ..study.folder import TRIALS_FILE, difference, look_up, subject_of
from ..study.preset import Preset
from ..study.running import described
from ..study.trial import pace_of, whole_trial
from ..study.walking import placed
from .gravity import under_gravity
from .result import Result, finish
from .study import MOST_TRIALS
from .study_subjects import read_subject

_SAME_DETOUR = 1.0  # mm


def bake_trial_steps(rig: Any, *, trial: int, study: Any = "study", **walk: Any) -> Generator[float, None, Result]:
    """Simulate one trial of a study again, and bake it from where the rig stands. See docs/reference/study.md."""
    require_armature(rig)
    number = whole("trial", trial, 1, MOST_TRIALS)
    folder = study.folder if isinstance(study, Study) else check.path("study", study)
    record, row = yield from aside(look_up, folder, number)
    kept = record["subjects"][subject_of(number, len(record["subjects"]))]
    if len(record["subjects"]) > 1 and kept["name"] != rig.name_full:
        raise SettingError(f"Trial {number} was walked by '{kept['name']}', not '{rig.name}'. Bake it onto that rig.")
    subject, prepared = yield from read_subject(rig, _keywords(kept) | walk)
    if found := difference(kept, described(subject) | {"name": kept["name"]}):
        raise SettingError(
            f"The study in '{folder}' was run with {found} than '{rig.name}' has now. "
            "Pick the rig and the cycle that it used, or run a new study."
        )
    design = draw(record["seed"], number, subject.body.leg)
    again, take = yield from steps_aside(None, whole_trial, subject.packed(), design)
    warnings = list(subject.gait.warnings)
    if under_gravity(subject.body, None)[0].gravity != 1:
        warnings.append("A trial is walked under Earth's gravity, not the scene's.")
    if again["fell"] != row["fell"] or abs(again.get(columns.DETOUR, 0) - (row[columns.DETOUR] or 0)) > _SAME_DETOUR:
        warnings.append(
            f"Trial {number} came out differently from its row in {TRIALS_FILE}. The study was run on another machine "
            "or version of Surefoot, or the rig has been moved or changed a little."
        )
    take = placed(take, prepared.job[2].placement)
    take = replace(take, report=take.report | {"trial": {"trial": number} | again})
    fitted = yield from fit(prepared.character, take, f"Surefoot Trial {number}", prepared.root_motion)
    pushes = [
        PushForce(push["time"], (0, -1, 0), design.impulse, PUSH_DURATION) for push in take.report.get("pushes", ())
    ]
    conditions = replace(prepared.job[2], pushes=tuple(pushes), pace=pace_of(subject, design))
    take.report["mass_shift"] = trunk_shift(subject.body, subject.gait.mass_shift)
    return finish(fitted, take, conditions, warnings=warnings, figures=prepared.figures)


bake_trial = drained(bake_trial_steps)


def _keywords(kept: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the study was run with. An action or a source that has been renamed is left to its default."""
    gains = {name: value for name, value in kept["gains"].items() if hasattr(Gains, name)}
    keywords = dict(kept.get("keywords", {})) | {"preset": Preset(gains)}
    keywords["cycle"] = bpy.data.actions.get(keywords.get("cycle") or "")
    if keywords.get("source") != BUILT_IN_WALK:
        keywords["source"] = bpy.data.objects.get(keywords.get("source") or "")
    return keywords
