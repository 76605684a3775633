"""`api.take_to_nla`: a take on an NLA track, blended over the animation that it was baked from."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..retarget.blender import actions
from ..retarget.blender.actions import Address
from ..retarget.blender.clock import stretch
from ..retarget.blender.keys import write_action
from ..retarget.blender.provenance import Provenance, recall
from . import record
from .playing import discard, own_tracks, remove_track
from .shelf import chosen, play_take, usual_blend


def take_to_nla(
    rig: Any,
    *,
    take: Any = None,
    frames: tuple[float, float] | None = None,
    blend_in: float | None = None,
    blend_out: float | None = None,
) -> Any:
    """Play a take only over `frames`, fading in from the source and out to it. Gives the strip."""
    action = chosen(rig, take)
    start, end = action.frame_range
    first, last = check.frame_pair("frames", frames) or (start, end)
    if first < start or last > end or last - first < 1:
        raise SettingError(
            f"'{action.name}' runs from frame {start:g} to {end:g}. Give frames within that, not {first:g} to {last:g}."
        )
    blends = [
        usual_blend(last - first) if value is None else check.number(name, value, 0, last - first, "frames")
        for name, value in (("blend_in", blend_in), ("blend_out", blend_out))
    ]
    if sum(blends) > last - first:
        raise SettingError(f"The two blends last longer than the strip's {last - first:g} frames. Shorten them.")
    play_take(rig, take=action)
    data, kept, loan = rig.animation_data, record.read(rig, action), (recall(action) or Provenance()).loan
    source, covered = loan.action, loan.values
    data.action, data.use_nla = None, True
    for track in own_tracks(rig, kept):
        remove_track(rig, track, kept)
    before = len(data.nla_tracks)
    heard = {strip.action for track in data.nla_tracks if not track.mute for strip in track.strips}
    if source and source not in heard:
        # As wide as the scene, so that a cycle's own modifiers repeat it as they did before.
        scene, (own_start, own_end) = bpy.context.scene, source.frame_range
        ends = min(own_start, start, scene.frame_start * stretch()), max(own_end, end, scene.frame_end * stretch())
        below = _strip(rig, source, *ends)
        below.blend_type = loan.settings.get("action_blend_type", "REPLACE")
        heard.add(source)
    under = {
        (curve.data_path, curve.array_index): curve
        for strip in actions.strips_of(rig)
        if strip.action in heard
        for curve in actions.curves_of(rig, strip.action)
    }
    pose = _hold_pose(rig, {at: value for at, value in covered.items() if at not in under}, start, end)
    middle = first + blends[0] / 2 if blends[0] else last - blends[1] / 2
    if not action.library:
        _turn_the_short_way(rig, action, covered | {at: curve.evaluate(middle) for at, curve in under.items()}, middle)
    strip = _strip(rig, action, first, last)
    strip.extrapolation, strip.use_auto_blend = "NOTHING", False
    strip.blend_in, strip.blend_out = blends
    tracks = [(track.name, track.strips[0].action) for track in data.nla_tracks[before:]]
    if record.KEY not in action:
        record.write(action, kept, None)
    record.write_tracks(action, tracks, pose)
    if kept.pose:
        discard(kept.pose)
    bpy.context.view_layer.update()
    return strip


def _strip(rig: Any, action: Any, first: float, last: float) -> Any:
    """On a new top track. It plays these frames of the action on the same frames of the scene."""
    track = rig.animation_data.nla_tracks.new()
    track.name, strip = action.name, track.strips.new(action.name, math.floor(first), action)
    if actions.has_slots():
        strip.action_slot = actions.slot_for(rig, action)
    strip.use_sync_length = False
    strip.action_frame_end = max(last, strip.action_frame_end)
    strip.action_frame_start, strip.action_frame_end = first, last
    strip.frame_start_ui = first
    return strip


def _hold_pose(rig: Any, values: dict[Address, float], first: float, last: float) -> Any:
    """The NLA zeroes a channel wherever no strip plays it, so the rig's own unkeyed values need a strip."""

    def default(path: str, index: int) -> float:
        return float(path.endswith("scale") or (path.endswith("quaternion") and index == 0))

    held = {address: np.array([value]) for address, value in values.items() if abs(value - default(*address)) > 1e-6}
    if not held:
        return None
    return _strip(rig, write_action(f"{rig.name} Pose", rig, np.array([first]), held), first, last).action


def _turn_the_short_way(rig: Any, action: Any, under: dict[Address, float], frame: float) -> None:
    """The NLA blends numbers, not rotations. So spell each of the take's rotations as near to what is under it."""
    rotations = defaultdict(list)
    for curve in actions.curves_of(rig, action):
        if (curve.data_path, curve.array_index) in under:
            rotations[curve.data_path].append(curve)
    for path, curves in rotations.items():
        ours, theirs = np.array([(curve.evaluate(frame), under[path, curve.array_index]) for curve in curves]).T
        for curve, turns in zip(curves, np.round((theirs - ours) / math.tau), strict=True):
            if path.endswith("rotation_quaternion") and len(curves) == 4 and ours @ theirs < 0:
                _restate(curve, -1.0, 0.0)
            elif path.endswith("rotation_euler") and turns:
                _restate(curve, 1.0, turns * math.tau)


def _restate(curve: Any, factor: float, shift: float) -> None:
    points = np.empty(2 * len(curve.keyframe_points), np.float32)
    for name in ("co", "handle_left", "handle_right"):
        curve.keyframe_points.foreach_get(name, points)
        points[1::2] = points[1::2] * factor + shift
        curve.keyframe_points.foreach_set(name, points)
    curve.update()
