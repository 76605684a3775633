"""A rig read and made ready for any scenario: its body, where it stands, and what a bake must key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...physics.body.body import Body
from ...physics.body.segments import FOOT, PELVIS, SHIN, THIGH
from ...physics.maths import Array, stable
from ...physics.maths.transforms import invert, yaw
from ...physics.motion.clips import Cycle, Placement
from ...runtime.aside import aside
from ...runtime.background import pause
from ...runtime.digest import remembered
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.actions import Address
from ..blender.clock import key_frames
from ..blender.hierarchy import Link, read_links
from ..blender.keys import rotation_channel
from ..blender.overlays import find_overlays, looks_outside
from ..blender.provenance import Origin, walk_of
from ..blender.sample import Samples, ordered_bones, sample_frames
from ..blender.stage import Stage, staged
from ..blender.values import get_value
from ..blender.wiring import Wiring, read_wiring
from ..measure.measure import Measured
from ..measure.reading import Reading, read, sample_times, uncover
from ..measure.walks import Acting, SourceWalk, cut_walk, fit_cycle
from .binding import Binding, Seat, bind_bones, seat_body
from .layers import Layer
from .steering import bind_controls

NEAR_FLOOR = 0.12  # legs: soles this near to the object's origin, or to the world's, are meant to stand there
MID_STRIDE_TURN = np.radians(20)
MID_STRIDE_RISE = 0.3  # legs


@dataclass(frozen=True)
class RiggedCharacter:
    rig: Any
    origin: Origin  # with no walk, that of the walk that the rig had, which its bake remembers for a later one
    reading: Reading
    walk: SourceWalk | None  # on this rig's body or on its source's
    cycle: Cycle | None  # on this rig's body
    placement: Placement
    standing: Samples  # one sample: the pose in which the character was found, or in which its cycle begins
    links: tuple[Link, ...]
    wiring: Wiring
    binding: Binding
    found: Mapping[Address, float]  # the value of everything that a bake may key
    layered: tuple[Address, ...]  # what the NLA animates
    overlays: tuple[str, ...]  # the paths of the switches of the user's constraints that work over a take
    warnings: tuple[str, ...]
    acting: Acting | None = None  # in place of a walk
    remembered: Origin | None = None  # by its bake, if that is not the origin
    layers: Mapping[str, Layer] = field(default_factory=dict)  # by the names that a take's cues have

    @property
    def motion(self) -> SourceWalk | Acting | None:
        return self.acting or self.walk

    @property
    def measured(self) -> Measured:
        return self.reading.measured

    @property
    def body(self) -> Body:
        return self.measured.body

    @property
    def names(self) -> tuple[str, ...]:
        return self.reading.skeleton.names

    @property
    def own_cycle(self) -> Any:
        """The action, if it is this rig's own: only then do its fingers and props have motion to keep."""
        return self.origin.cycle if (self.walk or self.measured.acted) and self.origin.source is None else None


def read_character_steps(
    rig: Any,
    origin: Origin,
    walk: SourceWalk | None = None,
    *,
    stature: float | None = None,
    bones: Mapping[str, str] | None = None,
    source_scale: float | None = None,
    mirror: bool = False,
    acted: Array | None = None,
) -> Steps[RiggedCharacter]:
    """`walk` is that of the origin's source. With neither it nor a cycle, the character has no walk.

    If frames are `acted`, the origin's cycle is any clip, and is read on those.
    """
    own = origin.cycle if walk is None else None
    origin = origin if own or walk else walk_of(rig)
    frames, warnings = key_frames(1), list[str]()
    with staged(rig) as stage:
        if own:
            frames, warnings = sample_times(rig, own, origin.frames) if acted is None else (acted, [])
        covered = uncover(stage)
        layered = tuple(actions.layered_addresses(rig))
        found = _found_values(rig, own, layered) | covered
        yield from pause()
        stage.play(own)
        overlays, said = yield from _lift_overlays(stage, frames, bones or {})
        standing = yield from sample_frames(stage, frames[:1], [bone.name for bone in ordered_bones(rig)])
        if not own:
            for bone in stage.rig.pose.bones:
                bone.matrix_basis = np.eye(4)
        reading = yield from read(stage, frames, bones or {}, stature, acted is not None)
        if own and acted is None:
            walk = yield from cut_walk(reading, origin.source_fps, warnings)
        skeleton, measured = reading.skeleton, reading.measured
        links = read_links(rig, skeleton.names)
        yield from pause()
        wiring = read_wiring(rig, stage.evaluate(frames[0]), skeleton.names, skeleton.parents)
        body = yield from aside(remembered, seat_body, measured, walk.measured if walk and not own else None)
        binding, wiring = yield from _bind(stage, reading, body, own, links, wiring)

    cycle = None
    if walk:
        walk = replace(walk, mirrored=mirror)
        ratio = measured.body.leg / walk.measured.body.leg
        if source_scale is not None:
            ratio = source_scale * measured.scale / walk.measured.scale
        cycle = fit_cycle(walk, measured.body, ratio)
    placement = _place(measured, standing, cycle if own else None)
    told = (*reading.warnings, *(walk.warnings if walk else ()), *said)
    return RiggedCharacter(
        rig,
        origin,
        reading,
        walk,
        cycle,
        placement,
        standing,
        links,
        wiring,
        binding,
        found,
        layered,
        overlays,
        told,
        None if acted is None else Acting(measured, acted),
    )


def _lift_overlays(stage: Stage, frames: Array, bones: Mapping[str, str]) -> Steps[tuple[tuple[str, ...], list[str]]]:
    """Switch them off on the stage. Gives their paths, and a warning for each."""
    if not looks_outside(stage.rig):
        return (), []
    reading = yield from read(stage, frames, bones, None)
    names, joints = reading.skeleton.names, reading.measured.anatomy.joints
    wiring = read_wiring(stage.rig, stage.evaluate(frames[0]), names, reading.skeleton.parents)
    walking = wiring.upstream(joints[segment] for segment in (PELVIS, *THIGH, *SHIN, *FOOT) if joints[segment] >= 0)
    found = find_overlays(stage.rig, {names[bone] for bone in walking if bone < len(names)})
    paths = tuple(constraint.path_from_id("enabled") for _, constraint in found)
    for path in paths:
        stage.set(path, 0, False)
    return paths, [
        f"The constraint '{constraint.name}' on '{bone}' stays on and works over the take, but not in the physics."
        for bone, constraint in found
    ]


def _found_values(rig: Any, cycle: Any, layered: tuple[Address, ...]) -> dict[Address, float]:
    owners = {"": rig} | {actions.bone_path(bone.name) + ".": bone for bone in rig.pose.bones}
    found = {
        (prefix + name, index): value
        for prefix, owner in owners.items()
        for name in ("location", rotation_channel(owner.rotation_mode), "scale")
        for index, value in enumerate(getattr(owner, name))
    }
    cycled = [(curve.data_path, curve.array_index) for curve in actions.curves_of(rig, cycle)] if cycle else []
    for address in (*cycled, *layered):
        if address not in found and (value := get_value(rig, *address)) is not None:
            found[address] = float(value)
    return found


def _bind(
    stage: Stage, reading: Reading, body: Mapping[int, Seat], cycle: Any, links: tuple[Link, ...], wiring: Wiring
) -> Steps[tuple[Binding, Wiring]]:
    matter = (reading.skeleton.skin > 0) | (np.ptp(reading.samples.bases, axis=0).max(axis=(1, 2)) > 1e-4)
    if wiring.upstream(body) & wiring.constrained:
        return (yield from bind_controls(stage, reading, body, cycle, links, wiring, matter))
    return (yield from aside(bind_bones, reading.measured, body, links, matter)), wiring


def _place(measured: Measured, standing: Samples, cycle: Cycle | None) -> Placement:
    """Where the character stands, or where its own cycle begins."""
    poses, joints = measured.from_scene @ standing.poses[0], measured.anatomy.joints
    pelvis: Array = poses[joints[PELVIS]] @ invert(measured.seat(joints[PELVIS], PELVIS))
    heading, floor = float(yaw(pelvis)), measured.floor
    if cycle:
        heading = cycle.heading
    else:
        soles = zip(FOOT, measured.body.soles, strict=True)
        floor = min(measured.carried(foot, poses)[2, 3] - sole.depth for foot, sole in soles)
        # A pose caught in mid-stride says less about the floor and the facing than the rest pose does.
        resting = float(yaw(measured.segments[0, PELVIS]))
        heading = resting if stable.cos(heading - resting) > stable.cos(MID_STRIDE_TURN) else heading
        floor = measured.floor if abs(floor - measured.floor) < MID_STRIDE_RISE * measured.body.leg else floor
    for level in (standing.objects[0, 2, 3] * measured.scale, 0.0):
        if abs(level - floor) < NEAR_FLOOR * measured.body.leg:
            floor = level
            break
    return Placement((float(pelvis[0, 3]), float(pelvis[1, 3]), float(floor)), heading)
