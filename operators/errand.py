"""A study or a tuning that goes on by a timer, as Blender does not autosave while a modal operator runs."""

from collections.abc import Callable
from typing import Any

import bpy

from ..errors import SurefootError
from ..runtime.background import Sliced, is_holding
from .base import redraw
from .job import Job

TICK = 0.02  # s between its turns


class Errand:
    """It needs nothing of the file, so the user goes on working. Only opening another file stops it."""

    running: "Errand | None" = None

    def __init__(self, job: Job, rig: Any, title: str, end: Callable[[Any, Any], object]) -> None:
        """It takes the job over. `end` is given the rig, and the result, an error, or None if it was stopped."""
        self.work: Sliced = job.work
        self.title, self._rig, self._end, self._shown = title, rig.session_uid, end, -1
        Job.running, Errand.running = None, self
        bpy.app.timers.register(turn, first_interval=TICK)

    @classmethod
    def stop(cls, outcome: Any = None) -> None:
        if errand := cls.running:
            cls.running = None
            errand.work.steps.close()
            if rig := next((each for each in bpy.data.objects if each.session_uid == errand._rig), None):
                errand._end(rig, outcome)
            redraw(scene_too=False)

    def advance(self) -> None:
        try:
            self.work.advance(0)
        except StopIteration as finished:
            Errand.stop(finished.value)
            if bpy.ops.ed.undo_push.poll():
                bpy.ops.ed.undo_push(message=self.title)
        except Exception as error:
            Errand.stop(error)
            if not isinstance(error, SurefootError):
                raise
        if (percent := round(100 * self.work.share)) != self._shown:
            self._shown = percent
            redraw(scene_too=False)


def turn() -> float | None:
    if Errand.running and not is_holding():
        Errand.running.advance()
    return TICK if Errand.running else None


class SUREFOOT_OT_stop_errand(bpy.types.Operator):
    """Stop the study or the tuning. A study keeps its finished trials"""

    bl_idname = "surefoot.stop_errand"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[Any]:
        Errand.stop()
        return {"FINISHED"}


@bpy.app.handlers.persistent
def _before_loading(*_: Any) -> None:
    Errand.stop()


def register() -> None:
    bpy.app.handlers.load_pre.append(_before_loading)


def unregister() -> None:
    Errand.stop()
    bpy.app.handlers.load_pre.remove(_before_loading)
    if bpy.app.timers.is_registered(turn):
        bpy.app.timers.unregister(turn)


CLASSES = (SUREFOOT_OT_stop_errand,)
