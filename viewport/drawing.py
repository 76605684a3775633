"""Hands the figures to the GPU."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ..scene.previews import shows_panel
from ..scene.settings import active_rig
from . import figures
from .figures import Drawing

CLASSES = ()
WIDTH = 2.5  # pixels

_handlers: list[Any] = []


def _figures(context: Any) -> Iterator[Drawing]:
    rig = active_rig(context)
    if rig is not None and rig.pose and context.space_data.overlay.show_overlays:
        if shows_panel(context.area):
            yield from figures.preview(rig)
        yield from figures.overlay(rig, context.scene.frame_current)
    yield from figures.ghost()


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    gpu.state.blend_set("ALPHA")
    for corners, colour, in_front, brightness in _figures(bpy.context):
        if not len(corners):
            continue
        gpu.state.depth_test_set("NONE" if in_front else "LESS_EQUAL")
        gpu.state.face_culling_set("NONE" if brightness is None else "BACK")
        content, lines = {"pos": np.ascontiguousarray(corners.reshape(-1, 3), np.float32)}, corners.shape[1] == 2
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR" if lines else "SMOOTH_COLOR")
        if lines:
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", WIDTH * bpy.context.preferences.system.ui_scale)
            shader.uniform_float("color", colour)
        else:
            content["color"] = np.tile(np.array(colour, np.float32), (len(content["pos"]), 1))
            content["color"][:, :3] *= 1 if brightness is None else brightness.reshape(-1, 1)
        batch_for_shader(shader, "LINES" if lines else "TRIS", content).draw(shader)
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
