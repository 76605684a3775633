"""The scene's frames, an action's frames and seconds. The first two differ under Time Stretching."""

import bpy
import numpy as np

from ...physics.maths import Array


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
    return int(bpy.context.scene.frame_start + round(time * scene_fps()))


def key_frames(count: int) -> Array:
    """Where in an action the keys go that play on so many frames from the scene's first."""
    return (bpy.context.scene.frame_start + np.arange(count, dtype=float)) * stretch()


def scene_range(action: bpy.types.Action) -> tuple[int, int]:
    """The scene's frames on which an action starts and ends."""
    first, last = (round(frame / stretch()) for frame in action.frame_range)
    return first, last
