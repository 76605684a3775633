"""Find a control rig's controls by nudging each one and watching which of the body's bones move."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import Z, compose, invert, split, transpose, turn, unit
from ...runtime.background import aside, pause
from ...runtime.progress import Steps
from ..blender.actions import bone_path
from ..blender.keys import Curves, transform_curves
from ..blender.sample import Samples, sample_curves
from ..blender.stage import Stage

NUDGE_AXIS = unit(np.array([0.7, 0.45, 0.55]))  # askew, so that no lock or limit on one axis hides the nudge
NUDGE_WAYS = np.array([NUDGE_AXIS, unit(np.cross(NUDGE_AXIS, Z))])  # two, as a pole ignores a shift within its plane
NUDGES = 1 + len(NUDGE_WAYS)
NUDGE_ANGLE = 0.1  # rad
NUDGE_REACH = 0.02  # legs
ALIKE = 0.25  # of a nudge: a bone that follows this closely moves with the control
SWUNG = 0.1  # of a nudge: a clear effect
FAINT = 0.02  # of a nudge: less is no effect


@dataclass(frozen=True)
class Control:
    bone: int
    steers: int  # the bone of the body that it should move with
    aims: bool  # it only turns the bone some way, as a pole does
    swings: bool  # turning the control moves that bone's head
    carries_all: bool  # the whole body moves with it


def probe(
    stage: Stage,
    names: Sequence[str],
    candidates: Sequence[int],
    watched: Sequence[int],
    joints: Collection[int],
    bases: Array,
    held: Curves,
    leg: float,
) -> Steps[list[Control]]:
    """`watched` are the body's bones, nearest to the pelvis first, and `joints` those that must land exactly.

    `bases` and `held` give the pose to nudge from.
    """
    rig, count = stage.rig, 1 + NUDGES * len(candidates)
    size = float(np.abs(split(np.array(rig.matrix_world))[1]).mean())
    curves = dict(held)
    for i, bone in enumerate(candidates):
        yield from pause()
        turning = 1 + NUDGES * i
        nudged = np.tile(bases[bone], (count, 1, 1))
        nudged[turning] = bases[bone] @ compose(turn(NUDGE_AXIS, NUDGE_ANGLE), np.zeros(3))
        nudged[turning + 1 : turning + NUDGES, :3, 3] += NUDGE_WAYS * NUDGE_REACH * leg / size
        curves |= transform_curves(bone_path(names[bone]) + ".", nudged, rig.pose.bones[names[bone]].rotation_mode)
    frames = np.arange(count, dtype=float)
    samples = yield from sample_curves(stage, frames, curves, frames, [names[bone] for bone in (*watched, *candidates)])
    return (yield from aside(_controls, samples, candidates, watched, joints, size / (NUDGE_REACH * leg)))


def _controls(
    samples: Samples, candidates: Sequence[int], watched: Sequence[int], joints: Collection[int], nudges_a_unit: float
) -> list[Control]:
    count = len(samples.poses)
    poses = invert(samples.objects)[:, None] @ samples.poses
    rotations = split(poses)[0]
    turns = (rotations @ transpose(rotations[0]) - np.eye(3)).reshape(count, -1, 9) / (np.sqrt(2) * NUDGE_ANGLE)
    shifts = (poses[..., :3, 3] - poses[0, :, :3, 3]) * nudges_a_unit

    controls, landing = [], np.isin(watched, list(joints))
    for i, bone in enumerate(candidates):
        turning = 1 + NUDGES * i
        own, body, every = len(watched) + i, slice(len(watched)), slice(turning, turning + NUDGES)
        turned = _follows(turns[turning, body], turns[turning, own])
        carried = _follows(shifts[turning + 1, body], shifts[turning + 1, own])
        swung = np.linalg.norm(turns[every, body], axis=2).max(axis=0)
        shifted = np.linalg.norm(shifts[every, body], axis=2).max(axis=0) > FAINT
        if not (landing & (turned | shifted)).any() and (landing & (swung > SWUNG)).sum() < 2:
            continue  # it has no effect, or only shapes a limb between its joints
        # A pole or a foot roll moves nothing rigidly: it belongs to what it turns most.
        choice = next(m for m in (turned & carried, carried, turned, swung >= (1 - ALIKE) * swung.max()) if m.any())
        first = int(choice.argmax())
        swings = bool(np.linalg.norm(shifts[turning, first]) > SWUNG)
        controls.append(Control(bone, watched[first], not (turned | carried).any(), swings, bool(carried.all())))
    return controls


def _follows(effects: Array, nudge: Array) -> Array:
    size = np.linalg.norm(nudge)
    return (np.linalg.norm(effects - nudge, axis=1) < ALIKE * size) & (size > FAINT)
