"""The demo's physics over an animation: a talker is hit by a ball, staggers, and steps back to his mark."""

from typing import Any

import bpy
import filming
import numpy as np
import sets
from mathutils import Euler, Vector
from shot import Shot

from surefoot import api

BALL = (0.75, 0.15, 0.10)
KNEE = 0.25  # rad


def talk(rig: Any, frames: int = 192) -> Any:
    """Key the mannequin to stand and talk with its hands, from frame 1 at 24 frames a second."""
    rig.animation_data.action = action = bpy.data.actions.new("Talking")
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    leg = sum(rig.data.bones[name].length for name in ("thigh.L", "shin.L"))
    pelvis = rig.pose.bones["pelvis"]
    pelvis.location = Vector((0, 0, leg * (np.cos(KNEE / 2) - 1))) @ pelvis.bone.matrix_local.to_3x3()
    pelvis.keyframe_insert("location", frame=1)
    for frame in (*range(1, frames, 2), frames):
        beat, slow, slower = (np.sin(2 * np.pi * frame / 24 / seconds) for seconds in (0.8, 2.1, 3.3))
        turns = {  # about the world's axes, with the figure facing -Y
            "chest": (0.04 + 0.02 * slow, 0.03 * slower, 0.12 * slower),
            "head": (0.06 * beat * slow, -0.06 * slower, 0.2 * slow),
            "upper_arm.R": (-0.3 - 0.15 * slow, -0.45, 0.1 * slower),
            "forearm.R": (-1.2 - 0.22 * beat * (1 + slow) / 2, 0, -0.3 * slow),
            "upper_arm.L": (-0.12 - 0.12 * slower, 0.5, 0),
            "forearm.L": (-0.7 - 0.45 * slower - 0.1 * beat, 0, 0),
        }
        for side in "LR":
            turns |= {
                f"{name}.{side}": (KNEE * by, 0, 0) for name, by in (("thigh", -0.5), ("shin", 1), ("foot", -0.5))
            }
        for name, angles in turns.items():
            bone = rig.pose.bones[name]
            rest = bone.bone.matrix_local.to_quaternion()
            bone.rotation_quaternion = rest.inverted() @ Euler(angles).to_quaternion() @ rest
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    return action


def hit(rig: Any) -> Any:
    talk(rig)
    ball = sets.ball(0.2, {1: (0.6, -6, 1.3), 26: (0.6, -6, 1.3), 44: (0.05, -0.5, 1.25)})
    filming.paint(ball.data, [BALL], [0] * len(ball.data.polygons))
    ball.data.shade_smooth()
    return api.track(rig, colliders=[api.Collider(ball, mass=7)], hand_back="RETURN")


SHOTS = [Shot("talker", hit, bearings=(-50, -20))]
