"""Which bones a bake keys, and where each sits on the simulated body."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.body.segments import CHEST, COUNT, FOOT, FOREARM, HEAD, PARENTS, PELVIS, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array, stable
from ...physics.maths.transforms import Y, compose, invert, mean_transform, turn
from ..blender.hierarchy import Link
from ..measure.measure import Measured
from ..measure.parts import PART_SEGMENTS, TAIL, TRUNK, all_parts, measure_tips, tip_bones, unjointed_limbs
from .aiming import Aim

NECK_LATITUDE = np.radians(10)  # riggers differ by this much in where they put the joints of the same neck
MOST_CRANE = np.radians(25)
LIMB_SEGMENTS = (*zip(UPPER_ARM, FOREARM, strict=True), *zip(THIGH, SHIN, FOOT, strict=True), (HEAD,))
LEGS = (2, 3)  # of those


@dataclass(frozen=True)
class Seat:
    """A bone's place in the frame of a part of the body."""

    part: int
    places: Array  # (1, 4, 4), or one for each sample of the clip if the bone moves there

    @property
    def limb(self) -> int:
        """Its place in LIMB_SEGMENTS, where the head counts as one, or -1 for the trunk."""
        return next((limb for limb, segments in enumerate(LIMB_SEGMENTS) if PART_SEGMENTS[self.part] in segments), -1)


@dataclass(frozen=True)
class Binding:
    seats: Mapping[int, Seat]  # the nodes to key
    body: Mapping[int, Seat]  # the bones that must land on the simulation; the same ones, unless controls move them
    root: int  # the bone that can carry the travel, or -1
    still: Collection[int]  # bones above the pelvis, whose motion in the cycle is replaced by the simulation's
    aims: tuple[Aim, ...] = ()
    hidden: frozenset[int] = frozenset()  # seats on IK chains that are no controls, and are keyed only if need be


def seat_body(measured: Measured, source: Measured | None = None) -> dict[int, Seat]:
    """The body's own bones, nearest to the pelvis first. `source` is another body whose walk it takes."""
    anatomy = measured.anatomy
    segments = anatomy.segments
    parts = {int(bone): int(segments[bone]) for bone in np.flatnonzero(anatomy.simulated)}
    parts = {bone: unjointed_limbs(measured).get(part, part) for bone, part in parts.items()}
    parts |= {bone: COUNT + tip for tip, bone in enumerate(tip_bones(measured)) if bone >= 0}
    if anatomy.joints[CHEST] < 0 and anatomy.joints[HEAD] >= 0:
        hips = {bone for thigh in THIGH for bone in anatomy.ancestors(anatomy.joints[thigh])}
        trunk = {anatomy.joints[PELVIS], *anatomy.ancestors(anatomy.joints[HEAD])}
        for bone in [bone for bone, part in parts.items() if part == PELVIS]:
            parts[bone] = TRUNK if bone in trunk else PELVIS if bone in hips else CHEST
    to_parts = invert(all_parts(measured.segments, measure_tips(measured), measured.body))
    seats = {}
    for bone in sorted(parts, key=lambda bone: (segments[bone], COUNT <= parts[bone] != TRUNK, bone)):
        places = to_parts[:, parts[bone]] @ measured.poses[:, bone]
        # A clip's shrugs and bends between the simulated joints are part of its acting.
        seats[bone] = Seat(parts[bone], places if measured.acted else mean_transform(places)[None])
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
    spine = [anatomy.joints[PELVIS], *anatomy.ancestors(anatomy.joints[PELVIS])]
    for bone in body:
        # A connected bone cannot slide, so its parent must take it there. Nor may a loose hip or collar stay behind.
        girdle, segment = segments[bone] in THIGH + UPPER_ARM, max(PARENTS[max(segments[bone], 0)], PELVIS)
        while (parent := links[bone].parent) >= 0 and parent not in seats and segments[parent] < 0:
            if not (links[bone].connected or (girdle and matter[parent] and parent not in spine)):
                break
            bone, seats[parent] = parent, Seat(segment, measured.seat(parent, segment)[None])
    top = spine[-1]
    seats |= seat_strays(measured, links, {*seats, *above}, above - set(seats), matter)
    return Binding(seats, body, -1 if top in seats else top, above - set(seats))


def seat_strays(
    measured: Measured, links: Sequence[Link], busy: Collection[int], left_behind: Collection[int], matter: Array
) -> dict[int, Seat]:
    """Bones that hang from nothing, or from a bone that is `left_behind`, go along with the pelvis."""
    return {
        bone: Seat(PELVIS, invert(measured.segments[:, PELVIS]) @ measured.poses[:, bone])
        for bone, link in enumerate(links)
        if bone not in busy and (link.parent < 0 or link.parent in left_behind)
        if matter[measured.anatomy.below(bone)].any()
    }
