"""The scene's frames, an action's frames and seconds. The first two differ under Time Stretching."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from ...host import bpy
from ...physics.maths import Array
from ...runtime.progress import Steps

T = TypeVar("T")
_START: ContextVar[int | None] = ContextVar("start", default=None)


def first_frame() -> int:
    """The scene's frame on which the take at hand starts."""
    return int(bpy.context.scene.frame_start if (start := _START.get()) is None else start)


@contextmanager
def starting_at(frame: int | None) -> Iterator[None]:
    """None is the scene's first. It must not be held over a yield: see `from_frame`."""
    token = _START.set(frame)
    try:
        yield
    finally:
        _START.reset(token)


def from_frame(frame: int | None, steps: Steps[T]) -> Steps[T]:
    """Each of the steps, `starting_at` a frame."""
    with closing(steps):
        while True:
            try:
                with starting_at(frame):
                    share = next(steps)
            except StopIteration as finished:
                value: T = finished.value
                return value
            yield share


def scene_fps() -> float:
    render = bpy.context.scene.render
    return float(render.fps / render.fps_base)


def stretch() -> float:
    """The frames of an action that play in one frame of the scene."""
    render = bpy.context.scene.render
    return float(render.frame_map_old / render.frame_map_new)


def action_fps() -> float:
    return scene_fps() * stretch()


def frame_at(time: float) -> int:
    """The scene's frame that is nearest to a time of the take."""
    return first_frame() + round(time * scene_fps())


def key_frames(count: int) -> Array:
    """Where in an action the keys go that play on so many frames from the take's first."""
    return (first_frame() + np.arange(count, dtype=float)) * stretch()


def scene_range(action: Any) -> tuple[int, int]:
    """The scene's frames on which an action starts and ends."""
    first, last = (round(frame / stretch()) for frame in action.frame_range)
    return first, last
