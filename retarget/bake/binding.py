"""Which bones a bake keys, and where each sits on the simulated body."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...physics.body.segments import CHEST, COUNT, FOOT, HEAD, PARENTS, PELVIS, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array, stable
from ...physics.maths.transforms import Y, compose, invert, mean_transform, turn
from ..blender.hierarchy import Link
from ..measure.measure import Measured
from ..measure.parts import FIRST_LIMB, LIMBS, TAIL, all_parts, measure_tips, tip_bones, unjointed_limbs
from .controls import Control

NECK_LATITUDE = np.radians(10)  # riggers differ by this much in where they put the joints of the same neck
MOST_CRANE = np.radians(25)


@dataclass(frozen=True)
class Seat:
    """A bone's place in the frame of a part of the body."""

    part: int
    places: Array  # (1, 4, 4), or one for each sample of the clip if the bone moves there


@dataclass(frozen=True)
class Binding:
    seats: Mapping[int, Seat]  # the bones to key
    body: Mapping[int, Seat]  # the bones that must land on the simulation; the same ones, unless controls move them
    root: int  # the bone that can carry the travel, or -1
    still: Collection[int]  # bones above the pelvis, whose motion in the cycle is replaced by the simulation's


def seat_body(measured: Measured, source: Measured | None = None) -> dict[int, Seat]:
    """The body's own bones, nearest to the pelvis first. `source` is another body whose walk it takes."""
    anatomy = measured.anatomy
    segments = anatomy.segments
    parts = {int(bone): int(segments[bone]) for bone in np.flatnonzero(anatomy.simulated)}
    parts = {bone: unjointed_limbs(measured).get(part, part) for bone, part in parts.items()}
    parts |= {bone: COUNT + tip for tip, bone in enumerate(tip_bones(measured)) if bone >= 0}
    to_parts = invert(all_parts(measured.segments, measure_tips(measured)))
    seats = {}
    for bone in sorted(parts, key=lambda bone: (segments[bone], parts[bone], bone)):
        place = mean_transform(to_parts[:, parts[bone]] @ measured.poses[:, bone])
        seats[bone] = Seat(parts[bone], place[None])
    if measured.tail:
        seats[measured.tail.bones[0]] = Seat(TAIL, to_parts[:, TAIL] @ measured.poses[:, measured.tail.bones[0]])
    return seats | _crane_neck(measured, source, seats) if source else seats


def _crane_neck(measured: Measured, source: Measured, seats: Mapping[int, Seat]) -> dict[int, Seat]:
    """Carry the head forward or back as the source does, without nodding it."""
    if any(each.anatomy.skull == each.anatomy.joints[HEAD] for each in (measured, source)):
        return {}
    own, wanted = (each.seat(each.anatomy.skull, HEAD)[:3, 3] for each in (measured, source))
    pitch = stable.arctan2(wanted[0], wanted[2]) - stable.arctan2(own[0], own[2])
    crane = turn(Y, np.clip(pitch - np.clip(pitch, -NECK_LATITUDE, NECK_LATITUDE), -MOST_CRANE, MOST_CRANE))
    neck, skull = compose(crane, np.zeros(3)), compose(np.eye(3), crane @ own - own)
    return {
        bone: Seat(HEAD, (skull if bone == measured.anatomy.skull else neck) @ seat.places)
        for bone, seat in seats.items()
        if seat.part == HEAD
    }


def bind_bones(measured: Measured, body: Mapping[int, Seat], links: Sequence[Link], matter: Array) -> Binding:
    """For keys on the body's own bones. `matter` marks the bones that carry a mesh or move in the cycle."""
    anatomy, seats, segments = measured.anatomy, dict(body), measured.anatomy.segments
    above = {bone for own in body for bone in anatomy.ancestors(own)} - set(body)
    for bone in body:
        # A connected bone cannot slide, so its parent must take it there.
        while links[bone].connected and links[bone].parent not in seats and segments[links[bone].parent] < 0:
            segment, bone = max(PARENTS[max(segments[bone], 0)], PELVIS), links[bone].parent
            seats[bone] = Seat(segment, measured.seat(bone, segment)[None])
    top = [anatomy.joints[PELVIS], *anatomy.ancestors(anatomy.joints[PELVIS])][-1]
    for bone, link in enumerate(links):
        beside_body = bone not in seats and bone not in above and (link.parent < 0 or link.parent in above)
        if beside_body and link.parent not in seats and matter[anatomy.below(bone)].any():
            seats[bone] = Seat(PELVIS, invert(measured.segments[:, PELVIS]) @ measured.poses[:, bone])
    return Binding(seats, body, -1 if top in seats else top, above - set(seats))


def bind_controls(measured: Measured, body: Mapping[int, Seat], controls: Sequence[Control]) -> Binding:
    """Each control keeps its place on the bone that it steers, as in one real pose, so that they all agree."""
    anatomy = measured.anatomy
    seats, parts = {}, all_parts(measured.segments, measure_tips(measured))
    # A control that swings one of these joints about, as a shoulder's does, belongs to the part before the joint.
    before = {anatomy.joints[limb]: CHEST if anatomy.joints[CHEST] >= 0 else PELVIS for limb in UPPER_ARM}
    before |= {anatomy.joints[limb]: PELVIS for limb in THIGH} | dict(zip(anatomy.toes, FOOT, strict=True))
    for control in controls:
        if control.swings and control.steers in before:
            control = replace(control, steers=anatomy.joints[before[control.steers]])
        right_leg = anatomy.segments[control.steers] in (THIGH[1], SHIN[1], FOOT[1])
        sample = measured.planted[:, int(right_leg)].argmax()
        pose, steered = measured.poses[sample], body[control.steers]
        seats[control.bone] = Seat(steered.part, steered.places @ invert(pose[control.steers]) @ pose[control.bone])
        for limb, halves in enumerate(LIMBS, FIRST_LIMB):
            if control.aims and anatomy.segments[control.steers] in halves:
                seats[control.bone] = Seat(limb, invert(parts[sample, limb])[None] @ pose[control.bone])
    carriers = [control.bone for control in controls if control.carries_all]
    root = min(carriers, default=-1)
    if root < 0 or not any(seat.part == PELVIS for bone, seat in seats.items() if bone != root):
        return Binding(seats, body, -1, ())
    del seats[root]
    return Binding(seats, body, root, (root,))
