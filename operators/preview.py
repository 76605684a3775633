"""Keep the panel's preview up to date: whenever it is in sight and stale, read the character again."""

from typing import Any

import bpy

from ..errors import SurefootError
from ..runtime.progress import Steps
from ..scene import previews
from ..scene.settings import active_rig
from .baking import Stepped, is_dragging
from .base import load_api
from .job import Job

LOOK = 0.3  # s between looks for a change
CALM_MODES = {"OBJECT", "POSE", "EDIT_CURVE"}  # in others, reading a rig would disturb the user's editing

_last_seen: list[Any] = [None]


class SUREFOOT_OT_preview(Stepped, bpy.types.Operator):
    """Read the character again, to show its bones, its cycle, its physics body and its planned footsteps"""

    bl_idname = "surefoot.preview"
    bl_label = "Refresh Preview"
    bl_options = set()
    gives_way = True

    def steps(self, rig: Any) -> Steps[Any]:
        from . import keywords

        self._signature = previews.signature(rig)
        return (yield from load_api().preview_steps(rig, **keywords.for_preview(rig)))

    def tell(self, rig: Any, result: Any) -> None:
        previews.keep(rig, previews.Seen(self._signature, result))

    def refuse(self, rig: Any, error: SurefootError) -> None:
        previews.keep(rig, previews.Seen(previews.signature(rig)))
        previews.of(rig).refuse(error)

    def _work(self, context: Any) -> set[Any]:
        try:
            return super()._work(context)
        except Exception as error:  # or the next look would start it again, for ever
            self.refuse(self._rig, SurefootError(f"The preview failed ({error!r}). Please report this."))
            raise


def _look() -> float:
    for window in bpy.context.window_manager.windows:
        area = next(filter(previews.shows_panel, window.screen.areas), None)
        busy = is_dragging(window) or window.screen.is_animation_playing or bpy.app.is_job_running("RENDER")
        if area and not busy and not Job.running:
            with bpy.context.temp_override(window=window, area=area):
                _refresh(bpy.context)
    return LOOK


def _refresh(context: Any) -> None:
    rig = active_rig(context)
    if rig is None or not rig.surefoot.show_preview or context.mode not in CALM_MODES:
        return
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        return
    signature = previews.signature(rig)
    settled, _last_seen[0] = signature == _last_seen[0], signature  # not while a slider is being dragged
    if settled and signature != previews.of(rig).signature:
        bpy.ops.surefoot.preview("INVOKE_DEFAULT")


@bpy.app.handlers.persistent
def _before_saving(*_: Any) -> None:
    if not Job.foremost():
        Job.interrupt()


def register() -> None:
    bpy.app.timers.register(_look, first_interval=LOOK, persistent=True)
    bpy.app.handlers.save_pre.append(_before_saving)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_saving)
    if bpy.app.timers.is_registered(_look):
        bpy.app.timers.unregister(_look)


CLASSES = (SUREFOOT_OT_preview,)
