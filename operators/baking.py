"""What every operator that simulates and bakes has in common: progress, Esc, and reports."""

import time
from collections.abc import Generator
from typing import Any

import bpy

from ..errors import SurefootError
from ..scene.settings import active_rig, remember

SLICE = 0.1  # s of work between two redraws
TICK = 0.001  # s between slices
# The view can be moved during a bake. Anything else could delete or undo the rig that is being baked.
NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION"}


class Baking:
    """A mixin for operators, which give it `steps`. From a script it runs to the end; from a click it is modal."""

    bl_options = {"UNDO"}
    report: Any
    status = "baked"  # follows the percentage in the status bar
    cancelled = "Bake cancelled. Nothing was changed."
    progress: float | None = None  # of the modal bake that is running, for the panel to show

    def steps(self, rig: Any) -> Generator[float, None, Any]:
        """Yield the fraction done, and return the result. The scene must not change before the last step."""
        raise NotImplementedError

    def summary(self, result: Any) -> str:
        return summarise(result)

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select the character's armature" if Baking.progress is None else "A bake is running")
        return Baking.progress is None and active_rig(context) is not None

    def execute(self, context: Any) -> set[Any]:
        self._start(context)
        return self._work(float("inf"))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._start(context)
        self._timer = context.window_manager.event_timer_add(TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show(context, 0.0)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type not in ("TIMER", "ESC"):
            return {"PASS_THROUGH" if event.type in NAVIGATION else "RUNNING_MODAL"}
        outcome = {"CANCELLED"}
        try:
            if event.type == "ESC":
                self.report({"INFO"}, self.cancelled)
            else:
                outcome = self._work(SLICE)
        finally:
            if outcome == {"RUNNING_MODAL"}:
                _show(context, self._done)
            else:
                self.cancel(context)
        return outcome

    def cancel(self, context: Any) -> None:
        """Blender also calls this if the file or the window closes."""
        context.window_manager.event_timer_remove(self._timer)
        _show(context, None)
        self._steps.close()

    def _start(self, context: Any) -> None:
        self._rig, self._done = active_rig(context), 0.0
        self._steps = self.steps(self._rig)

    def _work(self, seconds: float) -> set[Any]:
        until = time.monotonic() + seconds
        try:
            while True:
                self._done = next(self._steps)
                if time.monotonic() >= until:
                    return {"RUNNING_MODAL"}
        except SurefootError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        except StopIteration as finished:
            result = finished.value
        self.tell(self._rig, result)
        return {"FINISHED"}

    def tell(self, rig: Any, result: Any) -> None:
        summary = self.summary(result)
        remember(rig, summary, result.warnings, result.fell)
        for warning in result.warnings:
            self.report({"WARNING"}, warning)
        self.report({"WARNING" if result.fell else "INFO"}, summary.replace("\n", " "))


def summarise(result: Any) -> str:
    """The outcome, then a line for each detail."""
    (first, last), report = result.action.frame_range, result.report
    outcome = "stayed on its feet" + (f", at {report['speed']:.2f} m/s" if report.get("speed") else "")
    if result.fell:
        outcome = f"fell on frame {result.fall_frame}"
    lines = [f"Baked frames {first:.0f} to {last:.0f} into '{result.action.name}'. The character {outcome}."]
    for push in report.get("pushes", ()):
        if not result.fell or push["fell"] or push["frame"] < result.fall_frame:
            lines.append(f"The push on frame {push['frame']} {_effect(push)}.")
    if report.get("assist_impulse"):
        lines.append(f"Assist gave {report['assist_impulse']:.0f} N·s of help.")
    end = bpy.context.scene.frame_end
    if last > end:
        lines.append(f"The scene ends on frame {end}. Extend it to see the rest.")
    return "\n".join(lines)


def _effect(push: dict[str, Any]) -> str:
    if push["fell"]:
        return "knocked it down"
    steps = push["steps_to_recover"]
    recovery = f"it recovered in {steps} step{'s' * (steps != 1)}" if steps else "it kept its footing"
    rehearsed = ", thanks to rehearsal" if push["rehearsed"] else ""
    return f"put it {push['detour'] * 100:.0f} cm off its line, and {recovery}{rehearsed}"


def _show(context: Any, progress: float | None) -> None:
    Baking.progress = progress
    if context.workspace:
        context.workspace.status_text_set(None if progress is None else f"Surefoot: {progress:.0%} baked. Esc cancels.")
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if region.type == "UI":
                region.tag_redraw()
