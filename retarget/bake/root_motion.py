"""What carries the character's travel: its root bone, its hips, or the object."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import compose, invert, split
from ...runtime.progress import Steps
from ..blender.actions import Curves
from ..blender.keys import transform_curves
from ..blender.sample import sample_frames
from ..blender.stage import CHANNELS, Stage
from .character import RiggedCharacter
from .playback import Playback

MODES = ("AUTO", "ROOT", "HIPS", "OBJECT")
TRAVELS = 0.3  # legs: an object that moves this far in the clip carries the cycle's travel


@dataclass(frozen=True)
class Carrier:
    armature: Array  # (n, 4, 4) the object to the world; one row if it stays put
    targets: dict[int, Array]  # for the root bone
    curves: Curves  # for the object


def choose_carrier(character: RiggedCharacter, asked: str) -> tuple[str, list[str]]:
    has_root = character.binding.root >= 0
    if asked == "ROOT" and not has_root:
        return "HIPS", ["The rig has no root bone above its hips, so the hips carry the travel."]
    if asked != "AUTO":
        return asked, []
    if character.measured.acted:
        return "HIPS", []
    moved = np.ptp(character.reading.samples.objects[:, :3, 3], axis=0).max() * character.measured.scale
    if moved > TRAVELS * character.body.leg and not character.rig.constraints:
        return "OBJECT", []
    if character.measured.unweighted and not character.rig.constraints:
        return "OBJECT", [
            "Part of the mesh follows no bone and would be left behind, so the object carries the travel."
        ]
    return "ROOT" if has_root else "HIPS", []


def carry(stage: Stage, character: RiggedCharacter, playback: Playback, frames: Array, mode: str) -> Steps[Carrier]:
    """The stage must be playing nothing."""
    rig, measured, standing = character.rig, character.measured, character.standing
    travel = np.diag([*[1 / measured.scale] * 3, 1.0]) @ playback.travel @ measured.from_scene
    if measured.acted and mode == "HIPS":  # the object and the root bone go where the clip has them
        return Carrier(
            character.reading.samples.objects.take(playback.phase.round().astype(int), 0, mode="clip"), {}, {}
        )
    # The object's own keys in the cycle are held at their first values; a parent or a constraint may still move it.
    stage.play(character.own_cycle)
    evaluated = stage.evaluate(character.reading.frames[0])
    own = {name: tuple(getattr(evaluated, name)) for name in CHANNELS}
    stage.play(None)
    for name, values in own.items():
        setattr(rig, name, values)
    armature = (yield from sample_frames(stage, frames if _is_carried(rig) else frames[:1], [])).objects
    if mode == "OBJECT":
        wanted = travel @ standing.objects
        return Carrier(wanted, {}, object_curves(rig, invert(armature) @ wanted))
    root = character.binding.root
    return Carrier(armature, {root: travel @ standing.poses[:, root]} if mode == "ROOT" else {}, {})


def _is_carried(rig: Any) -> bool:
    parent = rig.parent
    return bool(rig.constraints or parent and (parent.animation_data or parent.type == "CURVE" or _is_carried(parent)))


def object_curves(rig: Any, change: Array) -> Curves:
    """Location and rotation keys that move the object by `change`, which is in its own frame."""
    basis = np.array(rig.matrix_basis) @ change
    delta = rig.delta_rotation_quaternion if rig.rotation_mode == "QUATERNION" else rig.delta_rotation_euler
    unturn = np.eye(3) if rig.rotation_mode == "AXIS_ANGLE" else np.array(delta.to_matrix()).T
    rotations = split(basis[:, :3, :3] * np.sign(np.array(rig.scale) * rig.delta_scale))[0]
    own = compose(unturn @ rotations, basis[:, :3, 3] - rig.delta_location)
    return {at: values for at, values in transform_curves("", own, rig.rotation_mode).items() if at[0] != "scale"}
