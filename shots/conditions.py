"""What may befall a character in any shot: pushes, colliders, and the limits of its strength and attention."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .. import arguments as check
from ..errors import SettingError
from ..physics.body.segments import ABDOMEN, CHEST, FOOT, FOREARM, HEAD, PELVIS, SHIN, THIGH, UPPER_ARM
from ..physics.maths import Array
from ..physics.maths.transforms import split
from ..physics.simulation.character import Conditions, Limb
from ..physics.simulation.disturbances import PushForce
from ..physics.world.props import Prop
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.clock import frame_at, scene_fps
from ..retarget.blender.objects import View
from ..retarget.measure.parts import PART_SEGMENTS
from .limbs import limb_props
from .preset import preset_gains
from .scenery import RESIZED, require_scenery, seen, surface

MOST_IMPULSE = 1e12  # N·s/kg; beyond it, forces overflow
LIMBS = {
    **dict(zip(("arm_l", "arm_r"), zip(UPPER_ARM, FOREARM, strict=True), strict=True)),
    **dict(zip(("leg_l", "leg_r"), zip(THIGH, SHIN, FOOT, strict=True), strict=True)),
    "spine": (ABDOMEN, CHEST),
    "head": (HEAD,),
}

_WITHIN, _AT_ONCE = (0.25, 0.5, 0.75), 0.99  # looks within a frame; the share of its move, between two, that is a cut

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Push:
    """A steady force on the character. See docs/guide/pushes.md."""

    time: float  # s into the take
    direction: Sequence[float]  # in the world's axes, of any length
    impulse: float  # N·s for each kilogram of the character: the m/s that it gains
    _: KW_ONLY
    duration: float = 0.2  # s
    bone: str | None = None  # None is the chest
    phase: float | None = None  # wait until its middle falls this share of the cycle after a left heel strike
    above_hips: float | None = None  # scene units up the trunk at which it acts, if no bone is given
    name: str = ""  # for messages


@dataclass(frozen=True)
class Collider:
    """An object to collide with. With a mass, it is simulated and baked too."""

    object: Any
    _: KW_ONLY
    mass: float | None = None  # kg; None is that of its active rigid body, if it has one


@dataclass(frozen=True)
class Circumstances:
    conditions: Conditions
    props: dict[str, Any]  # the objects to bake, by their colliders' names
    warnings: list[str]
    objects: dict[str, Any]  # all of them, likewise


def read_conditions(
    character: RiggedCharacter,
    seconds: float,
    *,
    friction: float = 0.9,
    strength: Any = None,
    pushes: Sequence[Push] = (),
    colliders: Sequence[Any] = (),
    reaction: float = 0.0,
    assist: float = 0.0,
    preset: Any = None,
    limbs: Any = None,
    until: float = 0.0,
) -> Circumstances:
    """Check the public keywords of these names, for a take that lasts `seconds`, or after a fall `until` later."""
    shoves = [_shove(character, push, number) for number, push in enumerate(checked_pushes(pushes, seconds), 1)]
    given = [
        each if isinstance(each, Collider) else Collider(each)
        for each in check.several("colliders", colliders, check.MOST_COLLIDERS)
    ]
    for each in given:
        require_scenery(character, "Each of the colliders", each.object)
    solids, props, warnings, limbs_of = [], {}, list[str](), dict[Any, list[Prop]]()
    for each in {each.object: each for each in given}.values():
        if each.mass is None and (
            rig := each.object if each.object.type == "ARMATURE" else each.object.find_armature()
        ):
            with seen(character, rig) as view:
                frames = math.ceil(max(seconds, until) * scene_fps()) + 2
                limbs_of[rig] = limbs_of.get(rig) or limb_props(
                    rig, view, rig.name_full, frames, character.measured.scale
                )
            continue
        solids.append(_solid(character, each, max(seconds, until), warnings))
        if solids[-1].mass is not None:
            props[solids[-1].name] = each.object
    conditions = Conditions(
        friction=check.number("friction", friction, 0, 10),
        strength=None if strength is None else check.schedule("strength", strength, 0, 5),
        pushes=tuple(shoves),
        colliders=(*solids, *(limb for own in limbs_of.values() for limb in own)),
        reaction=check.number("reaction", reaction, 0, 2, "seconds"),
        assist=check.number("assist", assist, 0, 1),
        limbs=_limbs(limbs),
        gains=preset_gains(preset),
    )
    return Circumstances(conditions, props, warnings, {each.object.name_full: each.object for each in given})


def _limbs(limbs: Any) -> tuple[Limb, ...]:
    if limbs is None:
        return ()
    if not isinstance(limbs, Mapping) or not set(limbs) <= set(LIMBS):
        raise SettingError(f"limbs must give factors for some of {', '.join(LIMBS)}, not {check.shown(limbs)}.")
    return tuple(
        Limb(own, check.schedule(f"limbs['{name}']", limbs[name], 0, 5)) for name, own in LIMBS.items() if name in limbs
    )


def checked_pushes(pushes: Any, seconds: float) -> list[Push]:
    """The pushes, if each starts within a take of this length."""
    checked = check.several("pushes", pushes, check.MOST_PUSHES)
    for number, push in enumerate(checked, 1):
        if not isinstance(push, Push):
            raise SettingError(f"Push {number} must be an api.Push(time, direction, impulse), not {check.shown(push)}.")
        time = check.number(f"{_title(push, number)}: time", push.time, -1e6, 1e6, "seconds")
        if not 0 <= time < seconds:
            raise SettingError(
                f"{_title(push, number)} comes at {time:g} s (frame {frame_at(time)}), outside the take, which is "
                f"from 0 to {seconds:.4g} s (frames {frame_at(0)} to {frame_at(seconds)}). "
                "Move the push, or change the take's length."
            )
    return checked


def _title(push: Push, number: int) -> str:
    return f"Push {number}" + (f" ('{push.name}')" if isinstance(push.name, str) and push.name else "")


def _shove(character: RiggedCharacter, push: Push, number: int) -> PushForce:
    title = _title(push, number)
    phase = check.optional(f"{title}: phase", push.phase, 0, 1)
    return PushForce(
        float(push.time),
        check.direction(f"{title}: direction", push.direction),
        check.number(f"{title}: impulse", push.impulse, 0, MOST_IMPULSE, "N·s/kg"),
        check.number(f"{title}: duration", push.duration, 0.001, 60, "seconds"),
        *_contact(character, push, title),
        phase=None if phase is None else phase % 1,
    )


def _contact(character: RiggedCharacter, push: Push, title: str) -> tuple[int, Point | None]:
    """The segment that is pushed, and the point in it."""
    measured, anatomy = character.measured, character.measured.anatomy
    if push.bone is None:
        rise = check.optional(f"{title}: above_hips", push.above_hips, -1e6, 1e6)
        return (CHEST, None) if rise is None else _up_the_trunk(character, rise * measured.scale)
    if not isinstance(push.bone, str) or push.bone not in character.names:
        raise SettingError(
            f"{title} names the bone {check.shown(push.bone)}, which '{character.rig.name}' lacks. Pick another."
        )
    bone = character.names.index(push.bone)
    segment = int(anatomy.segments[bone])
    if bone in character.binding.seats and bone not in character.binding.body:  # a control
        segment = PART_SEGMENTS[character.binding.seats[bone].part]
    if segment < 0:
        raise SettingError(f"{title} names the bone '{push.bone}', which is no part of the body. Pick another.")
    if bone in (anatomy.joints[segment], anatomy.skull):
        return segment, None
    # A control, a tail or a prop may lie far outside the flesh that takes the push.
    body, head = character.body, measured.seat(bone, segment)[:3, 3]
    ends, radius = body.capsules[segment], body.radii[segment]
    x, y, z = np.clip(head, ends.min(axis=0) - radius, ends.max(axis=0) + radius).tolist()
    return segment, (x, y, z)


def _up_the_trunk(character: RiggedCharacter, rise: float) -> tuple[int, Point]:
    """The place that is some metres above the head of the pelvis's bone, held between the hips and the crown."""
    body, measured = character.body, character.measured
    height = measured.seat(measured.anatomy.joints[PELVIS], PELVIS)[2, 3] + rise
    origins = np.cumsum(body.offsets[: HEAD + 1, 2])
    height = min(max(height, 0.0), origins[HEAD] + 2 * body.centres[HEAD, 2])
    segment = max(part for part in (PELVIS, ABDOMEN, CHEST, HEAD) if part == PELVIS or origins[part] <= height)
    x, y, _ = body.centres[segment].tolist()
    return segment, (x, y, float(height - origins[segment]))


def _mass(collider: Collider) -> float | None:
    subject, mass = collider.object, collider.mass
    if mass is None and subject.rigid_body and subject.rigid_body.type == "ACTIVE":
        mass = subject.rigid_body.mass
    if mass is not None and subject.library:
        raise SettingError(
            f"The collider '{subject.name}' is linked from another file, so its motion cannot be baked. "
            "Use Object > Library Override > Make, or give it no mass."
        )
    return check.optional(f"The mass of the collider '{subject.name}'", mass, 0.001, 1e6, "kg")


def _solid(character: RiggedCharacter, collider: Collider, seconds: float, warnings: list[str]) -> Prop:
    subject, mass, fps, scale = collider.object, _mass(collider), scene_fps(), character.measured.scale
    with seen(character, subject, moved=mass is not None) as view:
        vertices, triangles = surface(view, f"The collider '{subject.name}'")
        track = view.track(math.ceil(seconds * fps) + 2)
        cuts = _cuts(view, track, vertices)
    rotations, sizes = split(track)
    if np.abs(sizes - sizes[0]).max() > RESIZED * np.abs(sizes[0]).max():
        warnings.append(f"The collider '{subject.name}' changes size. It collides at its size on the first frame.")
    places, turns = track[:, :3, 3], Rotation.from_matrix(rotations).as_quat()
    own = (vertices - places[0]) @ rotations[0] * scale
    return Prop(subject.name_full, own, triangles, 1 / fps, places * scale, turns, mass, cuts)


def _cuts(view: View, track: Array, vertices: Array) -> tuple[int, ...]:
    """The frames on which it appears in a new place, clear of the one that it held until then."""
    moves = np.diff(track[:, :3, 3], axis=0)
    extents = np.ptp(vertices[:: 1 + len(vertices) // 1000] @ moves.T, axis=0)
    leaps = np.flatnonzero((moves * moves).sum(axis=1) > extents).tolist()

    def largest_part(frame: int) -> float:
        shares = [
            (np.array(view.at(frame + each).matrix_world)[:3, 3] - track[frame, :3, 3]) @ moves[frame]
            for each in _WITHIN
        ]
        return float(np.diff([0, *np.divide(shares, moves[frame] @ moves[frame]), 1]).max())

    return tuple(frame + 1 for frame in leaps if largest_part(frame) > _AT_ONCE)
