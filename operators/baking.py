"""Operators whose work takes a while: from a script they run to the end, and from a click the window stays live."""

from typing import Any

from ..errors import SurefootError
from ..retarget.blender.clock import scene_range
from ..runtime.aside import watched
from ..runtime.background import complete, is_holding
from ..runtime.progress import Steps
from ..scene import freshness, previews
from ..scene.settings import active_rig, remember
from .base import OnRig, load_api, redraw
from .job import Job, after_loading

SLICE = 0.04  # s of work between two of the window's turns
TICK = 0.002  # s between slices
# While work has something of its own in the file, only these reach Blender, so that no undo step can record it.
HARMLESS = {
    "MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION",
    "MOUSEMOVE", "INBETWEEN_MOUSEMOVE", "WINDOW_DEACTIVATE", "TIMER_REPORT", "TIMERREGION", "NONE",
}  # fmt: skip
# These end such work at once, and then reach Blender: delete and rename, and with Ctrl, open, new and quit.
DRASTIC, DRASTIC_WITH_CTRL = {"X", "DEL", "F2"}, {"O", "N", "Q"}
SPOILED = "Cancelled, as the character or the file changed meanwhile."


class Stepped(OnRig):
    """A mixin for operators, which give it `steps`, and may give it `tell`."""

    status = "done"  # follows the percentage in the status bar
    cancelled = "Cancelled. Nothing was changed."
    gives_way = False  # to any input and any other operator, without a word
    _ghost = False  # whether the 3D view shows one

    def steps(self, rig: Any) -> Steps[Any]:
        """Yield the fraction done, and return the result. The scene must not change before the last step."""
        raise NotImplementedError

    def tell(self, rig: Any, result: Any) -> None:
        """Use the result."""

    def rigs(self, context: Any) -> list[Any]:
        """Those that the work must not lose."""
        return [active_rig(context)]

    def begin(self, rigs: list[Any]) -> None:
        """Called before the first step."""

    def act(self, context: Any, rig: Any) -> None:
        load_api()
        self.begin(self.rigs(context))
        self.tell(rig, complete(self.steps(rig)))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if Job.foremost():
            return {"CANCELLED"}
        self._rig = rig = active_rig(context)
        self.begin(rigs := self.rigs(context))
        self._job = Job(after_loading(lambda: self.steps(rig)), rigs, type(self))
        self._timer = context.window_manager.event_timer_add(TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        outcome = {"CANCELLED"}
        try:
            if self._job.spoiled:
                outcome = self._give_up(SPOILED) | {"PASS_THROUGH"}
            else:
                outcome = self._work(context) if event.type == "TIMER" else self._heed(event)
        finally:
            if outcome & {"CANCELLED", "FINISHED"}:
                self.cancel(context)
        return outcome

    def cancel(self, context: Any) -> None:
        """Blender also calls this if the file or the window closes."""
        context.window_manager.event_timer_remove(self._timer)
        self._job.stop()
        self._show(context)

    def _heed(self, event: Any) -> set[Any]:
        if event.type in HARMLESS:
            return {"PASS_THROUGH"}
        if self.gives_way:
            return {"CANCELLED", "PASS_THROUGH"} if is_holding() else {"PASS_THROUGH"}
        key, ctrl = event.type if event.value == "PRESS" else None, event.ctrl or event.oskey
        if key == "ESC" or (key == "Z" and ctrl):
            return self._give_up(self.cancelled)
        if not is_holding():
            return {"PASS_THROUGH"}
        if key in DRASTIC or (key in DRASTIC_WITH_CTRL and ctrl):
            return self._give_up(self.cancelled) | {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def _give_up(self, message: str) -> set[Any]:
        if not self.gives_way:
            self.report({"INFO"}, message)
        return {"CANCELLED"}

    def _work(self, context: Any) -> set[Any]:
        if is_dragging(context.window):
            return {"PASS_THROUGH"}
        try:
            self._job.advance(SLICE)
        except StopIteration as finished:
            self.tell(self._rig, finished.value)
            return {"FINISHED"}
        except SurefootError as error:
            self.refuse(self._rig, error)
            return {"CANCELLED"}
        except ReferenceError:
            return self._give_up(SPOILED)
        if not self.gives_way:
            self._show(context)
        return {"RUNNING_MODAL"}

    def _show(self, context: Any) -> None:
        job = Job.running
        if not self.gives_way and (job is None or job is self._job) and context.workspace:
            context.workspace.status_text_set(job and f"Surefoot: {job.share:.0%} {self.status}. Esc cancels.")
        ghost = watched() is not None
        redraw(scene_too=job is None or ghost or self._ghost)
        self._ghost = ghost


class Baking(Stepped):
    """For operators whose steps return a `Result`."""

    status = "baked"
    cancelled = "Bake cancelled. Nothing was changed."

    def begin(self, rigs: list[Any]) -> None:
        self._settings = {rig: freshness.fingerprint(rig) for rig in rigs}

    def tell(self, rig: Any, result: Any) -> None:
        freshness.stamp(result.action, self._settings[rig])
        remember(rig, _summary(result), result.warnings, result.fell)
        previews.of(rig).refuse(None)
        for warning in result.warnings:
            self.report({"WARNING"}, warning)
        self.report({"WARNING" if result.fell else "INFO"}, f"{result.headline}. Baked into '{result.action.name}'.")

    def refuse(self, rig: Any, error: SurefootError) -> None:
        previews.of(rig).refuse(error)
        super().refuse(rig, error)


def is_dragging(window: Any) -> bool:
    """Whether the user is moving something, which reading a rig could disturb."""
    return any(each.bl_idname.startswith("TRANSFORM_OT") for each in window.modal_operators)


def _summary(result: Any) -> str:
    """For `rig.surefoot.summary`: what was baked, then a line for the outcome and for each detail."""
    (first, last), report = scene_range(result.action), result.report
    outcome = "stayed on its feet" + (f", at {report['speed']:.2f} m/s" if report.get("speed") else "")
    if result.fell:
        outcome = f"fell on frame {result.fall_frame}"
    baked = f"Baked frames {first:.0f} to {last:.0f} into '{result.action.name}'. The character {outcome}."
    return "\n".join([baked, result.headline + ".", *result.details])
