"""The timeline's markers for the take that a rig plays. One that the user has moved or renamed is theirs, and stays."""

import json
from collections.abc import Sequence
from typing import Any

from ..host import bpy
from .record import owner

# From Blender 5, a marker cannot have properties. So the scene lists ours, each set with its take.
KEY = "surefoot_markers"
VERSION = 1


def mark(rig: Any, action: Any, markers: Sequence[tuple[int, str]] = ()) -> None:
    """Replace the rig's markers. Given a take in place of the rig, it removes just that take's."""
    scene, kept = bpy.context.scene, []
    timeline = scene.timeline_markers
    for take, placed in _listed(scene):
        if take and take != rig and owner(take) not in (rig, None):
            kept.append((take, placed))
            continue
        for frame, name in placed:
            if marker := next((each for each in timeline if (each.frame, each.name) == (frame, name)), None):
                timeline.remove(marker)
    for frame, name in markers:
        timeline.new(name, frame=frame).select = False
    kept += [(action, list(markers))] * bool(markers)
    scene.pop(KEY, None)
    if kept:
        sets = {str(n): {"take": take, "markers": json.dumps(placed)} for n, (take, placed) in enumerate(kept)}
        scene[KEY] = {"version": VERSION, "sets": sets}


def _listed(scene: Any) -> list[tuple[Any, list[tuple[int, str]]]]:
    try:
        sets = scene[KEY]["sets"].values() if scene[KEY]["version"] == VERSION else ()
        return [(each["take"], [(frame, name) for frame, name in json.loads(each["markers"])]) for each in sets]
    except (KeyError, TypeError, ValueError, AttributeError):
        return []
