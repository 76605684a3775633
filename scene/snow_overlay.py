"""The forces and directions of a snowboard run, drawn in the viewport. They are kept in the run's action."""

from typing import Any

import bpy
import numpy as np

from ..physics.maths import stable

KEY = "surefoot_overlay"
VERSION = 1
RED, GREEN, YELLOW, CYAN = (1.0, 0.1, 0.1, 1.0), (0.1, 0.9, 0.1, 1.0), (1.0, 0.9, 0.0, 1.0), (0.0, 0.9, 1.0, 1.0)
PURPLE, WHITE, ORANGE = (0.65, 0.2, 1.0, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 0.5, 0.0, 1.0)
# The snow at each corner, the board's normal and its projection, the heading, and the board's and the rider's velocity.
ARROWS = (RED, RED, RED, RED, GREEN, YELLOW, CYAN, PURPLE, WHITE)
NORMAL = ARROWS.index(GREEN)
BARB = 0.12  # of an arrow's length
BALL = 0.25  # the radius of a gate's mark, in lengths of the normal's arrow
WIDTH = 3.0  # pixels

Colour = tuple[float, float, float, float]
_handlers: list[Any] = []


def store(action: Any, first: int, arrows: Any, states: Any, gates: Any) -> None:
    """`arrows` are (frames, 9, 2, 3), `states` (frames, 2) the current gate and the balance, and `gates` (k, 3)."""
    rows = np.hstack([arrows.reshape(len(arrows), -1), states])
    action[KEY] = {"version": VERSION, "first": first, "rows": rows.ravel().tolist(), "gates": gates.ravel().tolist()}


def lines(action: Any, frame: int) -> dict[Colour, Any]:
    """For each colour, the ends (n, 2, 3) of its lines. Empty if the action holds no run on this frame."""
    record, width = action.get(KEY) if action else None, 6 * len(ARROWS) + 2
    if record is None or not hasattr(record, "get") or record.get("version") != VERSION:
        return {}
    start = (frame - record["first"]) * width
    if not 0 <= start < len(record["rows"]):
        return {}
    *row, current, balanced = record["rows"][start : start + width]
    arrows, gates = np.reshape(row, (-1, 2, 3)), np.reshape(list(record["gates"]), (-1, 3))
    parts = [(colour, _arrow(*ends)) for colour, ends in zip(ARROWS, arrows, strict=True)]
    origin, tip = arrows[NORMAL]
    for index, gate in enumerate(gates):
        parts.append((RED if index == current else GREEN, gate + BALL * np.linalg.norm(tip - origin) * _ball()))
        if index == current:
            parts.append((ORANGE if balanced else RED, np.array([(origin, gate)])))
    return {colour: np.concatenate([ends for own, ends in parts if own == colour]) for colour, _ in parts}


def _arrow(tail: Any, tip: Any) -> Any:
    back = BARB * (tail - tip)
    aside = np.cross(back, (0.3, 0.0, 0.4))
    return np.array([(tail, tip), (tip, tip + back + aside), (tip, tip + back - aside)])


def _ball() -> Any:
    angles = np.linspace(0, 2 * np.pi, 17)
    ring = np.column_stack([stable.cos(angles), stable.sin(angles), np.zeros_like(angles)])
    return np.concatenate([np.roll(np.stack([ring[:-1], ring[1:]], axis=1), axis, axis=2) for axis in range(3)])


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    context: Any = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    for rig in context.visible_objects:
        if rig.type != "ARMATURE" or not rig.animation_data or not rig.surefoot_snow.overlay:
            continue
        for colour, ends in lines(rig.animation_data.action, context.scene.frame_current).items():
            shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", WIDTH * context.preferences.system.ui_scale)
            shader.uniform_float("color", colour)
            batch_for_shader(shader, "LINES", {"pos": ends.reshape(-1, 3).tolist()}).draw(shader)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


CLASSES = ()
