"""Find a control rig's controls by nudging each one and watching which of the body's bones move."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ..physics.segments import Array
from .actions import bone_path
from .keys import Curves, transform_curves, write_action
from .sample import sample_frames
from .stage import Stage
from .transforms import compose, invert, split, transpose, turn, unit

NUDGE_AXIS = unit(np.array([0.7, 0.45, 0.55]))  # askew, so that no lock or limit on one axis hides the nudge
NUDGE_ANGLE = 0.1  # rad
NUDGE_REACH = 0.02  # legs
ALIKE = 0.25  # of a nudge: a bone that follows this closely moves with the control
FAINT = 0.02  # of a nudge: less is no effect


@dataclass(frozen=True)
class Control:
    bone: int
    steers: int  # the bone of the body that it should move with
    carries_all: bool  # the whole body moves with it


def probe(
    stage: Stage,
    names: Sequence[str],
    candidates: Sequence[int],
    watched: Sequence[int],
    bases: Array,
    held: Curves,
    leg: float,
) -> list[Control]:
    """`watched` are the body's bones, nearest to the pelvis first. `bases` and `held` give the pose to nudge from."""
    rig, count = stage.rig, 1 + 2 * len(candidates)
    size = float(np.abs(split(np.array(rig.matrix_world))[1]).mean())
    curves = dict(held)
    for i, bone in enumerate(candidates):
        nudged = np.tile(bases[bone], (count, 1, 1))
        nudged[1 + 2 * i] = bases[bone] @ compose(turn(NUDGE_AXIS, NUDGE_ANGLE), np.zeros(3))
        nudged[2 + 2 * i, :3, 3] += NUDGE_AXIS * NUDGE_REACH * leg / size
        curves |= transform_curves(bone_path(names[bone]) + ".", nudged, rig.pose.bones[names[bone]].rotation_mode)
    frames = np.arange(count, dtype=float)
    action = write_action("Surefoot probe", rig, frames, curves)
    try:
        stage.play(action)
        samples = sample_frames(stage, frames, [names[bone] for bone in (*watched, *candidates)])
    finally:
        stage.play(None)
        bpy.data.actions.remove(action)
    poses = invert(samples.objects)[:, None] @ samples.poses
    rotations = split(poses)[0]
    turns = (rotations @ transpose(rotations[0]) - np.eye(3)).reshape(count, -1, 9) / (np.sqrt(2) * NUDGE_ANGLE)
    shifts = (poses[..., :3, 3] - poses[0, :, :3, 3]) * size / (NUDGE_REACH * leg)

    controls = []
    for i, bone in enumerate(candidates):
        own, body, both = len(watched) + i, slice(len(watched)), slice(1 + 2 * i, 3 + 2 * i)
        turned = _follows(turns[1 + 2 * i, body], turns[1 + 2 * i, own])
        carried = _follows(shifts[2 + 2 * i, body], shifts[2 + 2 * i, own])
        swung = np.linalg.norm(turns[both, body], axis=2).max(axis=0)
        if max(swung.max(), np.linalg.norm(shifts[both, body], axis=2).max()) < FAINT:
            continue
        # A pole or a foot roll moves nothing rigidly: it belongs to what it turns most.
        choice = next(m for m in (turned & carried, carried, turned, swung >= (1 - ALIKE) * swung.max()) if m.any())
        controls.append(Control(bone, watched[int(choice.argmax())], bool(carried.all())))
    return controls


def _follows(effects: Array, nudge: Array) -> Array:
    size = np.linalg.norm(nudge)
    return (np.linalg.norm(effects - nudge, axis=1) < ALIKE * size) & (size > FAINT)
