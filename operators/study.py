"""Run a push-recovery study, bake one of its trials, open its report, and tune the gains."""

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import bpy

from ..scene.settings import active_rig
from ..scene.study_settings import study_properties, study_settings, subject_keywords
from .baking import Baking, Stepped
from .errand import Errand

BUSY = "A study or a tuning is running. Wait, or stop it"


def _own(*names: str) -> dict[str, Any]:
    return {name: value for name, value in study_properties({"SKIP_SAVE"}).items() if name in names}


def _chosen(operator: Any, rig: Any) -> dict[str, Any]:
    """The rig's settings, or what the caller gave in their place."""
    given, settings = operator.properties, study_settings(rig)
    return {
        name: getattr(given if given.is_property_set(name) else settings, name) for name in operator.__annotations__
    }


class Lasting(Stepped):
    """A mixin for operators whose work goes on as an `Errand` once the rig has been read. They give it `use`."""

    bl_label: str
    shown_in = ""  # the rig's property that keeps the outcome

    @classmethod
    def use(cls, rig: Any, result: Any) -> str:
        """Gives the summary."""
        raise NotImplementedError

    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        # As in `why_not`, the button that was clicked is not disabled.
        return BUSY if Errand.running and Errand.running.title != cls.bl_label else None

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if Errand.running:
            self.report({"INFO"}, BUSY)
            return {"CANCELLED"}
        return super().invoke(context, event)

    @classmethod
    def note(cls, rig: Any, outcome: Any) -> list[str]:
        if outcome is None or isinstance(outcome, Exception):
            lines = [str(outcome or cls.cancelled)]
        else:
            lines = [cls.use(rig, outcome), *outcome.warnings]
        setattr(rig.surefoot_study, cls.shown_in, "\n".join(lines))
        return lines

    def tell(self, rig: Any, result: Any) -> None:
        summary, *warnings = self.note(rig, result)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, summary)

    def _work(self, context: Any) -> set[Any]:
        outcome = super()._work(context)
        if outcome != {"RUNNING_MODAL"} or self._job.work.needs_file:
            return outcome
        setattr(self._rig.surefoot_study, self.shown_in, "")
        Errand(self._job, self._rig, self.bl_label, type(self).note)
        return {"FINISHED"}


class SUREFOOT_OT_push_study(Lasting, bpy.types.Operator):
    """Push the character many times as it walks in many ways, and write the trials and a report to the folder"""

    bl_idname = "surefoot.push_study"
    bl_label = "Run Study"
    shown_in = "study_notes"
    cancelled = "Study stopped. Its finished trials are kept: run it again to go on."

    __annotations__ = _own("trials", "seed", "out", "human", "energy")

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api

        chosen = _chosen(self, rig)
        chosen["human"] = chosen["human"] or None
        return (yield from api.push_study_steps(rig, **chosen, **subject_keywords(rig)))

    @classmethod
    def use(cls, rig: Any, result: Any) -> str:
        return f"{result.summary()} The files are in {result.folder}"


class SUREFOOT_OT_bake_trial(Baking, bpy.types.Operator):
    """Simulate one trial of the study again, and bake it to a new action"""

    bl_idname = "surefoot.bake_trial"
    bl_label = "Bake Trial"

    __annotations__ = _own("trial", "out")

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api

        chosen = _chosen(self, rig)
        return (yield from api.bake_trial_steps(rig, trial=chosen["trial"], study=chosen["out"]))


def report_of(rig: Any) -> Path:
    return Path(bpy.path.abspath(rig.surefoot_study.out)).expanduser().absolute() / "report.html"


class SUREFOOT_OT_open_report(bpy.types.Operator):
    """Open the study's report in a web browser"""

    bl_idname = "surefoot.open_report"
    bl_label = "Open Report"

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("The folder has no report yet")
        return (rig := active_rig(context)) is not None and os.path.isfile(report_of(rig))

    def execute(self, context: Any) -> set[Any]:
        return set(bpy.ops.wm.url_open(url=report_of(active_rig(context)).as_uri()))


class SUREFOOT_OT_copy_report_command(bpy.types.Operator):
    """Copy the commands that make the report outside Blender"""

    bl_idname = "surefoot.copy_report_command"
    bl_label = "Copy Report Command"

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("The folder has no trials yet")
        return (rig := active_rig(context)) is not None and os.path.isfile(report_of(rig).with_name("trials.csv"))

    def execute(self, context: Any) -> set[Any]:
        from ..study.commands import report_commands

        rig = active_rig(context)
        human = Path(bpy.path.abspath(rig.surefoot_study.human)).absolute() if rig.surefoot_study.human else None
        context.window_manager.clipboard = "\n".join(report_commands(report_of(rig).parent, human)) + "\n"
        self.report({"INFO"}, "Copied. Paste it into a terminal that has Python 3.11 or later.")
        return {"FINISHED"}


class SUREFOOT_OT_tune(Lasting, bpy.types.Operator):
    """Search for gains with which this character takes hard pushes better, and use them. It takes several minutes"""

    bl_idname = "surefoot.tune"
    bl_label = "Tune for this character"
    shown_in = "tuning_notes"
    cancelled = "Tuning cancelled. Nothing was changed."

    __annotations__ = _own("generations", "seed")

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        from .. import api

        return (yield from api.tune_steps(rig, **_chosen(self, rig), **subject_keywords(rig)))

    @classmethod
    def use(cls, rig: Any, result: Any) -> str:
        outcome = "The gains are as they were."
        if result.improved:
            text: Any = bpy.data.texts.new(f"{rig.name} Gains")
            text.from_string(result.preset.to_json())
            rig.surefoot_study.preset = text
            outcome = f"The character now uses the gains in the text '{text.name}'."
        return f"{result.summary()} {outcome}"


CLASSES = (
    SUREFOOT_OT_push_study,
    SUREFOOT_OT_bake_trial,
    SUREFOOT_OT_open_report,
    SUREFOOT_OT_copy_report_command,
    SUREFOOT_OT_tune,
)
