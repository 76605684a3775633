"""Cycles as people key them by hand. Each function changes the mannequin's action, or what carries the mannequin.

`KINDS` names them, with the factor by which each changes the cycle's time.
"""

import bpy
import numpy as np
from mathutils import Quaternion

from surefoot.retarget.blender.actions import bone_path, curves_of

LEGS = ("thigh", "shin", "foot", "toe")


def curves(rig, *bones):
    """Those of the bones whose names start in one of these ways, or all."""
    found = curves_of(rig, rig.animation_data.action)
    return [curve for curve in found if not bones or curve.data_path.split('"')[1].startswith(bones)]


def span(rig):
    return tuple(curves(rig)[0].range())


def set_keys(curve, frames, values, interpolation="BEZIER", cyclic=True):
    curve.keyframe_points.clear()
    for frame, value in zip(frames, values, strict=True):
        curve.keyframe_points.insert(frame, value).interpolation = interpolation
    if not cyclic:
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
    curve.update()


def rekey(rig, shares, frames=None, bones=(), **options):
    """Keep only the poses at these shares of the cycle; by default, at their own times."""
    first, last = span(rig)
    times = first + np.asarray(shares) * (last - first)
    for curve in curves(rig, *bones):
        set_keys(curve, times if frames is None else frames, [curve.evaluate(time) for time in times], **options)


def pitch(rig, bone, angle):
    """Key a bone of a leg as one turn about the side-to-side axis: `angle(phase)` is positive backwards."""
    (first, last), shares = span(rig), np.linspace(0, 1, 9)
    axis = rig.data.bones[bone].matrix_local.to_3x3().row[0]
    turns = np.array([Quaternion(axis, angle(share)) for share in shares])
    for curve in curves(rig):
        if curve.data_path == bone_path(bone) + ".rotation_quaternion":
            set_keys(curve, first + shares * (last - first), turns[:, curve.array_index])


def slow(rig, factor=3.5):
    first = span(rig)[0]
    for curve in curves(rig):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x = first + (point.x - first) * factor


def blocked(rig, poses=8, repeated=True):
    """Constant keys. Unless `repeated`, the last pose is not the first again."""
    rekey(rig, np.arange(poses + repeated) / poses, interpolation="CONSTANT", cyclic=False)


def stepped(rig, frames=3):
    for curve in curves(rig):
        curve.modifiers.new("STEPPED").frame_step = frames


def exported_holds(rig, poses=8):
    """Held poses as an exporter writes them, with a linear key on each frame."""
    first, last = span(rig)
    frames = np.arange(first, last + 1)
    shares = np.floor((frames - first) / (last - first) * poses) / poses
    rekey(rig, shares, frames, interpolation="LINEAR", cyclic=False)


def few_keys(rig, keys=4, repeated=True):
    """Bézier keys that ease in and out of both ends."""
    rekey(rig, np.arange(keys + repeated) / keys, cyclic=False)


def one_step(rig):
    rekey(rig, np.linspace(0, 0.5, 5), cyclic=False)


def no_repeat(rig):
    first, last = span(rig)
    rekey(rig, np.arange(last - first) / (last - first), cyclic=False)


def glitch(rig, keys=(-1,)):
    """The rest pose on stray keys."""
    rekey(rig, np.linspace(0, 1, round(np.ptp(span(rig))) + 1), interpolation="LINEAR", cyclic=False)
    for curve in curves(rig):
        for key in keys:
            curve.keyframe_points[key].co.y = curve.data_path.endswith("quaternion") and curve.array_index == 0


def open_seam(rig, angle=0.3):
    """Eight keys, of which the last has one thigh elsewhere than the first."""
    few_keys(rig, 8)
    thigh = curves(rig, "thigh.L")
    turned = Quaternion([curve.keyframe_points[-1].co.y for curve in thigh])
    turned @= Quaternion(rig.data.bones["thigh.L"].matrix_local.to_3x3().row[0], angle)
    for curve, value in zip(thigh, turned, strict=True):
        curve.keyframe_points[-1].co.y = value
        curve.update()


def offset_keys(rig):
    """The right leg's keys lie half a cycle later, and Cycles modifiers fill in the rest."""
    rekey(rig, np.linspace(0.5, 1.5, 9), bones=tuple(bone + ".R" for bone in LEGS))


def limp(rig, uneven=0.13):
    """One step takes longer than the other."""
    (first, last), shares = span(rig), np.linspace(0, 1, 17)
    rekey(rig, shares, first + (shares + uneven * np.sin(np.pi * shares) ** 2) * (last - first))


def drag(rig, swing=0.4):
    """The right leg is stiff, and swings less."""
    for curve in curves(rig, *(bone + ".R" for bone in LEGS)):
        frames, values = np.array([key.co for key in curve.keyframe_points]).T
        rest = values.mean() if "thigh" in curve.data_path else float(curve.array_index == 0)
        set_keys(curve, frames, rest + (values - rest) * (swing if "thigh" in curve.data_path else 0.15))


def pendulum(rig, swing=0.45, knee=0.0, lag=0.0):
    """Legs that swing evenly from still hips. A knee bends by `knee`, `lag` cycles after it passes the other."""
    for side, start in ((".L", 0.0), (".R", 0.5)):
        pitch(rig, "thigh" + side, lambda phase, start=start: -swing * np.cos(2 * np.pi * (phase + start)))
        pitch(rig, "shin" + side, lambda phase, start=start: knee * max(-np.sin(2 * np.pi * (phase + start - lag)), 0))
        for bone in ("foot", "toe"):
            pitch(rig, bone + side, lambda _: 0)
    for curve in curves(rig, "pelvis"):
        set_keys(curve, span(rig), [curve.data_path.endswith("quaternion") and curve.array_index == 0] * 2)


def marking_time(rig, lift=0.6):
    pendulum(rig, 0)
    for side, start in ((".L", 0.0), (".R", 0.5)):
        for bone, share in (("thigh", -1), ("shin", 2), ("foot", -1)):
            angle = lift * share
            pitch(rig, bone + side, lambda phase, a=angle, s=start: a * max(np.sin(2 * np.pi * (phase + s)), 0))


def move_hips(rig, offset):
    """Add `offset(phase)`, in the armature's axes, to where the hips are."""
    (first, last), shares = span(rig), np.linspace(0, 1, 17)
    frames, axes = first + shares * (last - first), np.array(rig.data.bones["pelvis"].matrix_local.to_3x3())
    moves = np.array([offset(share) for share in shares]) @ axes
    for curve in curves(rig, "pelvis"):
        if curve.data_path.endswith("location"):
            values = [curve.evaluate(frame) for frame in frames] + moves[:, curve.array_index]
            set_keys(curve, frames, values, "LINEAR", cyclic=False)


def cartoon(rig):
    """Quick, with long steps, and off the ground between them."""
    pendulum(rig, 0.65, 1.1)
    move_hips(rig, lambda phase: (0, 0, 0.06 * np.cos(4 * np.pi * phase)))
    slow(rig, 0.65)


def floating(rig):
    """The feet sink through the floor in one step, and hover in the other."""
    move_hips(rig, lambda phase: (0, 0, 0.08 * np.sin(2 * np.pi * phase)))


def skating(rig, travel=4.0):
    move_hips(rig, lambda phase: (0, -travel * phase, 0))


def eased_travel(rig, travel=1.42):
    """Two Bézier keys carry the hips one stride."""
    move_hips(rig, lambda phase: (0, -travel * phase**2 * (3 - 2 * phase), 0))


def snapping_back(rig, travel=1.42):
    """The hips travel, and the last key is a copy of the first."""
    move_hips(rig, lambda phase: (0, -travel * (phase % 1), 0))


def far_key(rig):
    """One arm has a key long after the cycle has ended."""
    few_keys(rig, 8)
    curves(rig, "upper_arm.L")[1].keyframe_points.insert(250, 0.5)


def among_clips(rig):
    """An idle, the walk, a high kick and a squat, one after another in one action."""
    first, last = span(rig)
    frames = np.arange(first, last + 1)
    kick, squat = {"thigh.R": -1.7}, {"thigh.L": -1.3, "thigh.R": -1.3, "shin.L": 2.2, "shin.R": 2.2}
    for curve in curves(rig):
        bone = curve.data_path.split('"')[1]
        axis, turns = rig.data.bones[bone].matrix_local.to_3x3().row[0], curve.data_path.endswith("quaternion")
        rest, *acts = (turns and Quaternion(axis, act.get(bone, 0))[curve.array_index] for act in ({}, kick, squat))
        walk = [curve.evaluate(frame) for frame in frames]
        times = [first, first + 35, *(frames + 40), *(last + 40 + np.array([2, 12, 22, 40, 58]))]
        set_keys(curve, times, [rest, rest, *walk, rest, acts[0], rest, acts[1], rest], cyclic=False)


def carried(rig, by="parent", velocity=(0.05, -0.2, 0)):
    """An empty moves the rig, in scene units a frame: as its "parent", or by a constraint on its "object" or "root"."""
    empty = bpy.data.objects.new("Carrier", None)
    bpy.context.scene.collection.objects.link(empty)
    for frame in (0, 200):
        empty.location = np.multiply(velocity, frame)
        empty.keyframe_insert("location", frame=frame)
    for curve in curves_of(empty, empty.animation_data.action):
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"
    if by == "parent":
        rig.parent = empty
    else:
        (rig if by == "object" else rig.pose.bones["root"]).constraints.new("COPY_LOCATION").target = empty


KINDS = {
    "slow": (slow, 3.5),
    "slow shuffle": (lambda rig: (pendulum(rig, 0.14, 0.3), slow(rig, 3.5)), 3.5),
    "eight held poses": (blocked, 1),
    "four held poses": (lambda rig: blocked(rig, 4), 1),
    "four held poses, not repeated": (lambda rig: blocked(rig, 4, repeated=False), 1),
    "stepped": (stepped, 1),
    "exported holds": (exported_holds, 1),
    "four keys": (few_keys, 1),
    "four keys, not repeated": (lambda rig: few_keys(rig, 4, repeated=False), 1),
    "one step": (one_step, 1),
    "no repeat": (no_repeat, 1),
    "glitch at the end": (glitch, 1),
    "glitch at both ends": (lambda rig: glitch(rig, (0, -1)), 1),
    "glitch in the middle": (lambda rig: glitch(rig, (14,)), 1),
    "open seam": (open_seam, 1),
    "offset keys": (offset_keys, 1),
    "limp": (limp, 1),
    "drag": (drag, 1),
    "pendulum": (pendulum, 1),
    "knees out of time": (lambda rig: pendulum(rig, 0.4, 0.6, lag=0.4), 1),
    "marking time": (marking_time, 1),
    "cartoon": (cartoon, 0.65),
    "floating": (floating, 1),
    "skating": (skating, 1),
    "eased travel": (eased_travel, 1),
    "snapping back": (snapping_back, 1),
    "a far key": (far_key, 1),
    "among clips": (among_clips, 1),
    "carried by a parent": (carried, 1),
    "carried by a constraint": (lambda rig: carried(rig, "object"), 1),
    "carried by its root": (lambda rig: carried(rig, "root"), 1),
}
