"""Try keys on a rig and on the objects that are its controls, and see what Blender makes of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...host import bpy
from ...physics.maths import Array
from ...runtime.background import pause
from ...runtime.progress import Steps
from ..blender.actions import Curves, bone_path
from ..blender.keys import key_count, transform_curves, write_action_steps
from ..blender.stage import Stage, read_matrices, stilled

Poses = Mapping[int, Array]  # (rows, 4, 4) for each of some nodes; one row stands for all


@dataclass(frozen=True)
class Evaluation:
    """In the scene's world."""

    armature: Array
    poses: Poses
    bases: Poses


def bone_curves(name: str, rotation_mode: str, bases: Array) -> Curves:
    curves = transform_curves(bone_path(name) + ".", bases, rotation_mode)
    # Copies as precise as Blender's keys, since a column would keep a whole take of matrices in memory.
    return {address: values[: key_count(values)].astype(np.float32) for address, values in curves.items()}


def rows_of(values: Mapping[Any, Array], rows: Array) -> dict[Any, Array]:
    return {key: each[rows] if len(each) > 1 else each for key, each in values.items()}


@dataclass(frozen=True)
class Evaluator:
    stage: Stage
    names: Sequence[str]
    objects: Sequence[Any]
    watched: Sequence[int]
    curves: Curves  # that play along

    def play(self, bases: Poses, rows: Array, frames: Array) -> Steps[Evaluation]:
        """`bases` have a row for each of the frames, on which those `rows` of the other curves play."""
        stage, count, curves = self.stage, len(self.names), rows_of(self.curves, rows)
        for bone in (node for node in bases if node < count):
            yield from pause()
            curves |= bone_curves(self.names[bone], stage.rig.pose.bones[self.names[bone]].rotation_mode, bases[bone])
        moved = {self.objects[node - count]: each for node, each in bases.items() if node >= count}
        for subject in moved:
            stage.meanwhile(("still", subject), partial(stilled, subject))
        index = {bone.name: i for i, bone in enumerate(stage.rig.pose.bones)}
        bones, others = ([node for node in self.watched if (node < count) == kind] for kind in (True, False))
        order = np.array([index[self.names[bone]] for bone in bones], int)
        armature = np.empty((len(frames), 4, 4))
        poses, own = np.empty((2, len(self.watched), len(frames), 4, 4))
        with _playing(stage, (yield from write_action_steps("Surefoot trial", stage.rig, frames, curves))):
            for row, frame in enumerate(frames):
                yield from pause()
                for subject, each in moved.items() if stage.rig else ():
                    subject.matrix_basis = each[row % len(each)].T
                rig = stage.evaluate(frame)
                armature[row] = rig.matrix_world
                poses[: len(bones), row] = armature[row] @ read_matrices(rig.pose.bones, "matrix")[order]
                own[: len(bones), row] = read_matrices(rig.pose.bones, "matrix_basis")[order]
                for place, node in enumerate(others, len(bones)):
                    subject = self.objects[node - count].evaluated_get(stage.depsgraph)
                    poses[place, row], own[place, row] = subject.matrix_world, subject.matrix_basis
        return Evaluation(armature, *(dict(zip(bones + others, each, strict=True)) for each in (poses, own)))


@contextmanager
def _playing(stage: Stage, action: Any) -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(bpy.data.actions.remove, action)
        undo.callback(stage.play, None)
        stage.play(action)
        yield
