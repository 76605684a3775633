"""The open file as plain values, by name, so that it can be compared across an undo or a reload."""

import bpy
import numpy as np

from surefoot.retarget.blender.actions import has_slots

KINDS = ("scenes", "collections", "objects", "meshes", "armatures", "materials", "actions", "texts")
PLAYBACK = ("action_blend_type", "action_influence", "action_extrapolation", "use_nla", "use_tweak_mode")
CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "scale")


def _playing(holder):
    return holder.action and holder.action.name, has_slots() and holder.action_slot and holder.action_slot.identifier


def _animation(data):
    tracks = [
        (track.name, track.mute, track.is_solo, [(_playing(s), s.mute, s.frame_start) for s in track.strips])
        for track in data.nla_tracks
    ]
    return _playing(data), [getattr(data, name) for name in PLAYBACK], tracks


def _pose(holder):
    values = [round(value, 5) + 0.0 for name in CHANNELS for value in getattr(holder, name)]
    return values, holder.rotation_mode, [(each.name, each.enabled) for each in holder.constraints]


def object_state(subject):
    return {
        "animation": subject.animation_data and _animation(subject.animation_data),
        "pose": _pose(subject),
        "bones": [_pose(bone) for bone in subject.pose.bones] if subject.pose else None,
        "shown": (subject.hide_viewport, subject.hide_render),
        "links": [each and each.name for each in (subject.parent, subject.data)],
        "animated": subject.rigid_body and subject.rigid_body.kinematic,
    }


def _keys(action):
    holders = [bag for layer in action.layers for bag in layer.strips[0].channelbags] if has_slots() else [action]
    found = []
    for curve in (curve for holder in holders for curve in holder.fcurves):
        curve.keyframe_points.foreach_get("co", points := np.empty(2 * len(curve.keyframe_points), np.float32))
        found.append((curve.data_path, curve.array_index, points.tobytes()))
    return hash(tuple(found))


def file_state():
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current)
    return {
        **{kind: sorted(getattr(bpy.data, kind).keys()) for kind in KINDS},
        "scene": (scene.frame_current, scene.frame_start, scene.frame_end, scene.timeline_markers.keys()),
        **{f"object {each.name}": object_state(each) for each in bpy.data.objects},
        **{f"action {each.name}": _keys(each) for each in bpy.data.actions},
    }
