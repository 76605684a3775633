"""The one piece of long work that the window may have under way, and what cancels it."""

import contextlib
import importlib
import pkgutil
import sys
from collections.abc import Callable, Sequence
from typing import Any

import bpy

from .. import installation
from ..retarget.blender.clock import scene_fps, stretch
from ..runtime.aside import importing
from ..runtime.background import Sliced, pause
from ..runtime.progress import Steps

CLASSES = ()
ROOT = __name__.rsplit(".", 2)[0]
LIBRARIES = (
    "pybullet",
    "scipy.optimize",
    "scipy.interpolate",
    "scipy.ndimage",
    "scipy.sparse",
    "scipy.spatial.transform",
)


class Job:
    running: "Job | None" = None

    def __init__(self, steps: Steps[Any], rigs: Sequence[Any], starter: Any) -> None:
        """If its operator's class `gives_way`, any other operator stops it. Otherwise they are disabled."""
        Job.interrupt()
        self.work, self._rigs, self.starter = Sliced(steps), rigs, starter
        self._state, Job.running = _state(rigs), self

    @property
    def share(self) -> float:
        return self.work.share

    @classmethod
    def foremost(cls) -> "Job | None":
        """The one that the user is waiting for."""
        return cls.running if cls.running and not cls.running.starter.gives_way else None

    @classmethod
    def interrupt(cls) -> None:
        if cls.running:
            cls.running.stop()

    @property
    def spoiled(self) -> bool:
        """Whether it was stopped, or what it works on has changed under it."""
        return Job.running is not self or _state(self._rigs) != self._state

    def advance(self, seconds: float) -> None:
        """At the end, StopIteration has the result."""
        self.work.advance(seconds)

    def stop(self) -> None:
        if Job.running is self:
            Job.running = None
            with contextlib.suppress(ReferenceError):  # there is nothing to put back on a deleted rig
                self.work.steps.close()


def _state(rigs: Sequence[Any]) -> Any:
    """All that a bake relies on between reading a rig and keying it."""

    def of(rig: Any) -> Any:
        action = rig.animation_data and rig.animation_data.action
        place = None if action or rig.animation_data and rig.animation_data.nla_tracks else rig.matrix_basis.copy()
        return rig.name, scene in rig.users_scene, rig.data, len(rig.data.bones), rig.mode == "EDIT", action, place

    scene = bpy.context.scene
    try:
        return scene, scene.frame_start, scene_fps(), stretch(), [of(rig) for rig in rigs]
    except ReferenceError:
        return None


def after_loading(steps: Callable[[], Steps[Any]]) -> Steps[Any]:
    """Import the API, which takes a second or two the first time, and then take the steps."""
    if ROOT + ".api" not in sys.modules:
        yield from importing(*LIBRARIES)
        installation.require()
        for package in ("physics", "study", "retarget", "shots"):
            for name in _modules(package):
                importlib.import_module(name)
                yield from pause()
    return (yield from steps())


def _modules(package: str) -> list[str]:
    found = importlib.import_module(f"{ROOT}.{package}")
    return [each.name for each in pkgutil.walk_packages(found.__path__, found.__name__ + ".") if not each.ispkg]


@bpy.app.handlers.persistent
def _before_data_goes(*_: Any) -> None:
    Job.interrupt()


def _handlers() -> list[Any]:
    handlers = bpy.app.handlers
    return [handlers.undo_pre, handlers.redo_pre, handlers.load_pre]


def register() -> None:
    for each in _handlers():
        each.append(_before_data_goes)


def unregister() -> None:
    Job.interrupt()
    for each in _handlers():
        each.remove(_before_data_goes)
