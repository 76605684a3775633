"""The timeline's markers for the take that a rig plays. The user's own markers are never touched."""

from collections.abc import Sequence
from typing import Any

import bpy

from .record import KEY, owner


def mark(rig: Any, action: Any, markers: Sequence[tuple[int, str]] = ()) -> None:
    """Replace the rig's markers."""
    timeline = bpy.context.scene.timeline_markers
    for marker in [marker for marker in timeline if KEY in marker]:
        take = marker[KEY]
        if not isinstance(take, bpy.types.Action) or owner(take) in (rig, None):
            timeline.remove(marker)
    for frame, name in markers:
        marker = timeline.new(name, frame=frame)
        marker[KEY], marker.select = action, False
