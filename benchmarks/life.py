"""Reactions, trips, standing, looking, carrying and a jump's take-off, as read from the baked rig."""

import argparse
from typing import Any

import bpy
import numpy as np
import rigs
import sets
from command import quiet, run
from falls import FPS, PEOPLE
from mathutils import Vector
from measures import SIDES, Array, Recording, angle, heading, unit
from recording import go_to, metres_per_unit, record
from table import Row, finish, show
from trial import Figures

from surefoot import api

WAYS = [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]
ROWS = [
    Row("A shove of 0.8 moves the trunk, least", "trunk", "°", low=12),
    Row("And an upper arm", "arm", "°", low=25),
    Row("Trips recovered, of 8", "trips", low=7),
    Row("Standing, the head wanders", "head", "cm", 100, low=1.5, high=6),
    Row("And the feet", "feet", "mm", 1000, high=5),
    Row("A two-handed hold changes", "hold", "cm", 100, high=3),
    Row("Off what it looks at", "look", "°", high=10),
    Row("Knees at take-off", "knees", "°", high=15),
]


class Subject:
    """A benchmark rig in a fresh scene, with the way that it faces and the place where it starts."""

    def __init__(self, name: str) -> None:
        with quiet():
            self.character = rigs.load(name)
        rigs.set_fps(FPS)
        self.rig, self.unit = self.character.rig, metres_per_unit(self.character)
        self.cycle = {"cycle": self.character.action, "source_fps": self.character.fps}
        result, still = self.walk(seconds=3)
        self.ahead, self.left = heading(still), np.cross((0, 0, 1), heading(still))
        self.start = np.array([*still.joints["pelvis"][0, :2], result.report["floor"] * self.unit])

    def seen(self, result: Any, step: float = 1.0) -> Recording:
        first, last = result.action.frame_range
        return record(self.character, np.arange(first, last + 0.01, step), FPS / step, self.unit)

    def walk(self, **keywords: Any) -> tuple[Any, Recording]:
        result = api.walk(self.rig, **self.cycle, **keywords)
        return result, self.seen(result)


def carrying(character: rigs.Character) -> Any:
    """An action that holds both forearms out before the body, as if under a box."""
    rig, bones = character.rig, {role: character.rig.pose.bones[name] for role, name in character.bones.items()}
    character.play()
    go_to(character.frames[0] if character.frames else 1)
    rig.animation_data.action = action = bpy.data.actions.new("Carrying")
    up = (rig.matrix_world.inverted().to_3x3() @ Vector((0, 0, 1))).normalized()
    left = (bones["upper_arm_l"].head - bones["upper_arm_r"].head).normalized()
    ahead = left.cross(up)
    for side, outward in zip(SIDES, (left, -left), strict=True):
        for part, end, way in (
            ("upper_arm", "forearm", 0.3 * ahead + 0.15 * outward - up),
            ("forearm", "hand", ahead - 0.2 * outward),
        ):
            bone = bones[part + side]
            turned = (bones[end + side].head - bone.head).rotation_difference(way).to_matrix().to_4x4() @ bone.matrix
            turned.translation = bone.head
            bone.matrix = turned
            bpy.context.view_layer.update()
    for bone in rig.pose.bones:
        for path in ("location", "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler"):
            bone.keyframe_insert(path, frame=1)
            bone.keyframe_insert(path, frame=25)
    character.play()
    return action


def _direction(motion: Recording, start: str, end: str) -> Array:
    return unit(motion.joints[end] - motion.joints[start])


def shoves(subject: Subject) -> Figures:
    trunks, arms = [], []
    for way in WAYS:
        motion = subject.walk(speed=0, seconds=4, pushes=[api.Push(1.5, way, 0.8)])[1][round(1.5 * FPS) :]
        limbs = [("pelvis", "neck"), *(("upper_arm" + side, "forearm" + side) for side in SIDES)]
        trunk, *both = (angle(each := _direction(motion, *limb), each[0]).max() for limb in limbs)
        trunks.append(trunk)
        arms.append(max(both))
    return {"trunk": min(trunks), "arm": min(arms)}


def trips(subject: Subject) -> Figures:
    """A kerb that it does not know of, at eight places that span a step."""
    recovered, step = 0, subject.walk(seconds=0.5)[0].report["stride"] / 2
    for number in range(8):
        far = 2.2 + step * number / 8
        kerb = sets.box(
            (subject.start + far * subject.ahead + (0, 0, 0.075)) / subject.unit,
            np.array([0.12, 2, 0.15]) / subject.unit,
        )
        kerb.rotation_euler.z = np.arctan2(subject.ahead[1], subject.ahead[0])
        result, motion = subject.walk(seconds=8, colliders=[kerb])
        recovered += not result.fell and (motion.joints["pelvis"][-1] - subject.start) @ subject.ahead > far + 0.5
    return {"trips": recovered}


def standing(subject: Subject) -> Figures:
    motion = subject.walk(speed=0, seconds=11)[1][FPS:]
    head, *feet = (np.linalg.norm(np.ptp(motion.joints[role], axis=0)) for role in ("head", "foot_l", "foot_r"))
    return {"head": head, "feet": max(feet)}


def holding(subject: Subject) -> Figures:
    clip, changes = carrying(subject.character), []
    for way in WAYS:
        motion = subject.walk(seconds=4, upper_body=clip, pushes=[api.Push(2, way, 0.8)])[1]
        spans = np.linalg.norm(motion.joints["hand_l"] - motion.joints["hand_r"], axis=1)
        changes.append(np.abs(spans - spans[FPS]).max())
    return {"hold": max(changes)}


def looking(subject: Subject) -> Figures:
    """The head's own forward axis is the one that points ahead, and level, as it looks at the far horizon."""
    eyes, errors = subject.walk(speed=0, seconds=0.5)[1].joints["head"][0], []
    axis = (
        subject.walk(speed=0, seconds=1.2, look_at=(eyes + 1e3 * subject.ahead) / subject.unit)[1]
        .rotations["head"][-1]
        .T
        @ subject.ahead
    )
    for speed, (ahead, left, up) in ((0, (1, 2, 0.5)), (0, (2, -1, -1.2)), (None, (4.5, 2, 0))):
        place = eyes + ahead * subject.ahead + left * subject.left + (0, 0, up)
        motion = subject.walk(speed=speed, seconds=4, look_at=place / subject.unit)[1][FPS:]
        errors.append(angle(motion.rotations["head"] @ axis, unit(place - motion.joints["head"])).max())
    return {"look": max(errors)}


def take_off(subject: Subject) -> Figures:
    """The straightest that the knees are on a frame within a tenth of a second of lift-off."""
    result = api.jump(subject.rig, height=0.3)
    off, motion = result.report["jumps"][0]["lift_off"] * FPS, subject.seen(result)
    motion = motion[round(off - 0.1 * FPS) : round(off + 0.1 * FPS) + 1]
    knees = [
        angle(_direction(motion, "thigh" + s, "shin" + s), _direction(motion, "shin" + s, "foot" + s)) for s in SIDES
    ]
    return {"knees": np.mean(knees, axis=0).min()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only those whose names contain one of these")
    given, misses = parser.parse_known_args()[0], 0
    for name in (name for name in PEOPLE if rigs.available(name) and any(word in name for word in given.rigs)):
        subject, figures = Subject(name), dict[str, Any]()
        for measure in (shoves, trips, standing, holding, looking, take_off):
            figures |= measure(subject)
        misses += show(name, ROWS, figures, False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
