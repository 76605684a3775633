"""All that a rig plays, as one action: its own, or a temporary one with the NLA mixed in."""

import math
from typing import Any

import numpy as np

from ...host import bpy
from ...physics.maths import Array
from ...runtime.background import pause
from ...runtime.progress import Steps
from . import actions
from .actions import Address
from .clock import first_frame, stretch
from .keys import write_action_steps
from .lending import unbaked
from .objects import viewed
from .provenance import active_action
from .stage import PLAIN_PLAYBACK
from .values import get_value

SAME_FRAME = 1e-3
_CHUNK = 20  # frames that are read between pauses


def played_range(rig: Any, action: Any) -> tuple[float, float]:
    """In the action's frames. One that repeats plays for all of the scene's range too."""
    first, last = action.frame_range
    curves, scene = actions.curves_of(rig, action), bpy.context.scene
    if any(each.type == "CYCLES" and not each.mute for curve in curves for each in curve.modifiers):
        return min(first, scene.frame_start * stretch()), max(last, scene.frame_end * stretch())
    return first, last


def _live_strips(rig: Any) -> list[Any]:
    data = rig.animation_data
    tracks = [track for track in data.nla_tracks if not track.mute] if data and data.use_nla else []
    tracks = [track for track in tracks if track.is_solo] or tracks
    own = actions.strips_of(rig) if tracks else []
    return [strip for track in tracks for strip in track.strips if strip in own and not strip.mute]


def _addresses(rig: Any, action: Any) -> list[Address]:
    return [(curve.data_path, curve.array_index) for curve in actions.curves_of(rig, action)] if action else []


def _mixed(rig: Any) -> tuple[list[Address], Array] | None:
    """What the NLA and the action animate, and on which of the scene's frames. None if the action plays alone."""
    action, strips, data = active_action(rig), _live_strips(rig), rig.animation_data
    own = _addresses(rig, action)
    mixed = dict.fromkeys([*own, *(each for strip in strips for each in _addresses(rig, strip.action))])
    plain = not data or all(getattr(data, name) == value for name, value in PLAIN_PLAYBACK.items())
    if not strips or (plain and len(mixed) == len(set(own)) and not any(each.is_solo for each in data.nla_tracks)):
        return None
    ends = [(strip.frame_start, strip.frame_end) for strip in strips] + [played_range(rig, action) for _ in own[:1]]
    frames = np.arange(scene_frame(np.min(ends)), math.floor(np.max(ends) / stretch() + SAME_FRAME) + 1)
    return [each for each in mixed if get_value(rig, *each) is not None], frames


def scene_frame(frame: float) -> int:
    """The first of the scene's on which an action has reached this frame."""
    return math.ceil(frame / stretch() - SAME_FRAME)


def clip_start(rig: Any, action: Any) -> int | None:
    """The scene's frame on which the action starts, or with None, whatever the rig plays under any take."""
    if action is None:
        with unbaked(rig):
            if mixed := _mixed(rig):
                return int(mixed[1][0])
            action = active_action(rig)
    return scene_frame(played_range(rig, action)[0]) if action else None


def flattened(rig: Any) -> Steps[tuple[Any, bool]]:
    """What it plays under any take, or None; and whether that is a new action, which the caller must remove."""
    with unbaked(rig):
        if (mixed := _mixed(rig)) is None:
            return active_action(rig), False
    addresses, frames = mixed
    values = np.empty((len(frames), len(addresses)))
    for rows in np.array_split(np.arange(len(frames)), 1 + len(frames) // _CHUNK):
        yield from pause()
        with unbaked(rig), viewed(rig) as view:
            for row in rows:
                shown = view.at(int(frames[row]) - first_frame())
                values[row] = [get_value(shown, *each) for each in addresses]
    curves = dict(zip(addresses, values.T, strict=True))
    return (yield from write_action_steps(".Surefoot Clip", rig, frames * stretch(), curves)), True
