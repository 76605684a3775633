"""Measure a rig: its physical body, its motion as that body's, and how its bones sit on the body's segments."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...errors import RigError
from ...physics.body.anthropometry import HEAD_LENGTH, LEG_SHARE
from ...physics.body.body import Body, Sole
from ...physics.body.segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, HINGES, PARENTS, PELVIS, SHIN, THIGH
from ...physics.maths import Array, stable
from ...physics.maths.transforms import Z, compose, dot, invert, mean_transform, move, split, swing, unit, unrotate
from ...physics.motion.clips import Clip
from ..blender.skeleton import Skeleton
from ..blender.skin import Skin
from .anatomy import Anatomy
from .flesh import fit_flesh
from .hands import HandShape, hand_shape
from .legs import whole_legs
from .segment_frames import SegmentFrames, find_frames
from .shapes import FEWEST_POINTS, build_body
from .soles import FootShape, Tread, rolls_on_tips, sole_from_bones, sole_from_mesh, tread_of, widened
from .tails import Tail, find_tail, with_tail

BELIEVABLE_STATURE = (0.5, 3.0)  # m
USUAL_STATURE = 1.75  # m
LYING = math.cos(math.radians(50))  # legs further from vertical than this are not standing
CROUCHED = 0.7  # legs from the hips down to the feet, at least
RESIZED, UNLIKE = 0.1, 0.4  # shares by which a clip scales the legs, and by which no pose changes a body's height
UNEVEN = 0.06  # legs
WORN = 0.7  # of a segment's length from its middle, within which a mesh that rides on it is armour
NEAR_SEGMENT = 0.25  # legs: a bone further from its segment carries a tail or a prop, not flesh


@dataclass(frozen=True)
class Measured:
    """All in the character's metres, standing along Z."""

    body: Body
    anatomy: Anatomy
    tail: Tail | None
    scale: float  # m in a scene unit
    upright: Array  # (4, 4) stands the rig up, in scene units; the identity unless it lies down
    poses: Array  # (samples, bones, 4, 4) bone to world
    segments: Array  # (samples, 14, 4, 4) segment to world
    planted: Array  # (samples, 2) bool: the foot lies flat
    feet: tuple[FootShape, ...]
    hands: tuple[HandShape | None, ...]
    floor: float  # the height at which the soles stand
    unweighted: int  # vertices that follow no bone
    warnings: tuple[str, ...]
    acted: bool = False  # its poses are a clip that is to be kept as it is, not a cycle

    def clip(self, interval: float) -> Clip:
        return Clip(interval, self.segments[:, PELVIS, :3, 3], self.segments[..., :3, :3])

    @property
    def from_scene(self) -> Array:
        """(4, 4) from the scene's world to this one."""
        return np.diag([self.scale, self.scale, self.scale, 1.0]) @ self.upright

    def carried(self, segment: int, poses: Array) -> Array:
        """(4, 4) a segment's frame in another pose (bones, 4, 4), as its bone or the last one before it has it."""
        bone = next(each for each in self.anatomy.joints[segment::-1] if each >= 0)
        frame: Array = poses[bone] @ invert(self.seat(bone, segment))
        return frame

    def seat(self, bone: int, segment: int) -> Array:
        """(4, 4) the bone's mean place in the segment's frame."""
        return mean_transform(invert(self.segments[:, segment]) @ self.poses[:, bone])


def measure(
    skeleton: Skeleton,
    roles: Mapping[str, str],
    skin: Skin | None = None,
    *,
    unit_length: float = 1.0,
    stature: float | None = None,
    origin: Array | None = None,
    acted: bool = False,
) -> Measured:
    """Several poses are taken as a walk, one as standing, and a skeleton with none is measured at rest.

    `unit_length` is the metres that the scene says a unit has. A rig that lies down is stood up about `origin`.
    `acted` poses are any clip. They are left as they lie, and their segments are those of the rigid body.
    """
    real = len(skeleton.names)
    if not np.isfinite(skeleton.poses).all():
        raise RigError("Some bones have no valid position. Check the rig's keys, drivers and constraints.")
    skeleton, roles, skin, warnings = whole_legs(skeleton, roles, skin or Skin.empty(real))
    anatomy = Anatomy.of(skeleton, roles)
    poses = skeleton.poses if len(skeleton.poses) else skeleton.rest[None]
    standing = np.eye(3) if acted else _stand_up(anatomy, poses, skeleton.lengths)
    upright = compose(standing, np.zeros(3) if origin is None else origin - standing @ origin)
    if not np.array_equal(standing, np.eye(3)):
        warnings.append("The character was not standing along Z, so it was stood up.")
    poses = poses if acted else upright @ poses
    rest_standing = _stand_up(anatomy, skeleton.rest[None], skeleton.lengths)
    rest = compose(rest_standing, np.zeros(3)) @ skeleton.rest
    shoes = [skin.points[_foot_vertices(anatomy, side, skin)] @ rest_standing.T for side in (0, 1)]
    treads = [tread_of(shoe) for shoe in shoes] if min(map(len, shoes)) >= FEWEST_POINTS else None
    if max(anatomy.joints[foot] for foot in FOOT) >= real:  # a leg with no ankle was modelled standing
        treads = [tread._replace(flat=True) for tread in treads or [Tread(Z, np.zeros(3), True)] * 2]
    frames = find_frames(anatomy, poses, rest, treads, acted)
    seats = _seats(anatomy, frames, poses)
    clouds, dressed = _clouds(anatomy, frames, skin, seats, invert(skeleton.rest))
    offsets = _offsets(frames)

    height = _height_at_rest(anatomy, skeleton, skin, rest, treads, frames.leg, _height(frames, offsets, clouds))
    if stature is None:
        stature = height * unit_length
        if not BELIEVABLE_STATURE[0] <= stature <= BELIEVABLE_STATURE[1]:
            warnings.append(
                f"The character is {stature:.3g} m tall in the scene's units, so it was taken as a "
                f"{USUAL_STATURE} m person. Set Stature if it is not."
            )
            stature = USUAL_STATURE
    scale = stature / height
    metres = np.diag([scale, scale, scale, 1.0])

    leg = frames.leg * scale
    feet = [_foot(anatomy, side, skeleton, skin, metres @ seats) for side in (0, 1)]
    if all(_on_tips(foot, frames, side, scale) for side, foot in enumerate(feet)):
        feet = [replace(foot, bends=0 * foot.bends, stiff=True) for foot in feet]
    ankles = np.array([np.median(frames.joints[frames.planted[:, s], FOOT[s], 2]) for s in (0, 1)]) * scale
    drawn = _soles(feet, leg)
    if acted and treads is None:  # one foot of a recording often floats, and a sole that is not drawn may be any depth
        lows = ankles - [sole.depth for sole in drawn]
        gap = float(np.clip(lows[0] - lows[1], -UNEVEN * leg, UNEVEN * leg))
        drawn = (
            replace(drawn[0], depth=drawn[0].depth + max(gap, 0)),
            replace(drawn[1], depth=drawn[1].depth - min(gap, 0)),
        )
    soles = (widened(drawn[0], stature), widened(drawn[1], stature))
    rotations = frames.rotations.copy()
    for foot, own, sole in zip(FOOT, drawn, soles, strict=True):
        if anatomy.joints[foot] >= real:
            rotations[:, foot] = _levelled(rotations[:, foot], (own.ball - own.heel) / (sole.ball - sole.heel))
    feet = [_with_points(foot, sole) for foot, sole in zip(feet, soles, strict=True)]
    forearms = np.linalg.norm(frames.wrists - frames.joints[:, FOREARM], axis=-1).mean(axis=0)
    body, said = build_body(offsets * scale, forearms * scale, soles, [cloud * scale for cloud in clouds], stature)
    hands = tuple(
        hand_shape(anatomy, side, skeleton, skin, split(seats[bone])[0], rest_standing[2], scale, stature)
        if bone >= 0
        else None
        for side, bone in enumerate(anatomy.hands)
    )
    wrists = [hand.thickness if hand else 0.0 for hand in hands]
    body = replace(body, flesh=fit_flesh(body, forearms * scale, [cloud * scale for cloud in dressed], wrists))
    tail = find_tail(anatomy, skin, metres @ seats, invert(skeleton.rest), leg)
    rigid = (ABDOMEN, CHEST) if anatomy.joints[CHEST] < 0 else ()
    joints = body.joints(frames.joints[:, PELVIS] * scale, rotations) if acted else frames.joints * scale
    return Measured(
        body=replace(with_tail(body, tail), rigid=rigid, kneeless=anatomy.joints[SHIN[0]] >= real),
        anatomy=anatomy.of_first(real),
        tail=tail,
        scale=scale,
        upright=upright,
        poses=metres.astype(poses.dtype) @ poses[:, :real],
        segments=compose(rotations, joints),
        planted=frames.planted,
        feet=tuple(feet),
        hands=hands,
        floor=float(np.mean(ankles - [sole.depth for sole in soles])),
        unweighted=skin.unweighted,
        warnings=(*warnings, *said),
        acted=acted,
    )


def _stand_up(anatomy: Anatomy, poses: Array, lengths: Array) -> Array:
    """A file in other axes is off by quarter turns."""
    joints = poses[..., :3, 3][:, list(anatomy.joints)]
    up = unit((joints[:, THIGH] - joints[:, FOOT]).mean(axis=(0, 1)))
    # A deep crouch may have level legs, but its feet still reach well under its hips.
    tails = poses[..., 2, 3] + unit(poses[..., :3, 1])[..., 2] * lengths
    soles = [tails[:, anatomy.below(anatomy.joints[foot])].min(axis=1).mean() for foot in FOOT]
    leg = np.linalg.norm(joints[:, THIGH + SHIN] - joints[:, SHIN + FOOT], axis=-1).mean() * 2
    if up[2] > LYING or not up.any() or (up[2] > 0 and joints[:, THIGH, 2].mean() - max(soles) > CROUCHED * leg):
        return np.eye(3)
    nearest = np.abs(up).argmax()
    axis = np.eye(3)[nearest] * np.sign(up[nearest])
    return swing(axis if axis @ up > math.cos(math.radians(20)) else up, Z)


def _levelled(rotations: Array, kept: float) -> Array:
    """A stand-in foot rocks as far as there is a drawn one to rock on. Under a peg it stays level."""
    normals = rotations[..., 2]
    levelled: Array = swing(normals, Z + kept * (normals - Z)) @ rotations
    return levelled


def _offsets(frames: SegmentFrames) -> Array:
    offsets = np.zeros((COUNT, 3))
    for segment in range(1, COUNT):
        reach = frames.joints[:, segment] - frames.joints[:, PARENTS[segment]]
        offsets[segment] = unrotate(frames.rotations[:, PARENTS[segment]], reach).mean(axis=0)
        if segment in HINGES + FOOT:
            offsets[segment] = -Z * np.linalg.norm(reach, axis=1).mean()
    return offsets


def _seats(anatomy: Anatomy, frames: SegmentFrames, poses: Array) -> Array:
    """(bones, 4, 4) each bone's mean place in the frame of the segment that it hangs from."""
    some = slice(None, None, 1 + len(poses) // 32)
    to_segments = invert(compose(frames.rotations[some], frames.joints[some]))
    return mean_transform(to_segments[:, np.maximum(anatomy.segments, 0)] @ poses[some])


def _clouds(
    anatomy: Anatomy, frames: SegmentFrames, skin: Skin, seats: Array, unrest: Array
) -> tuple[list[Array], list[Array]]:
    """Each segment's vertices in its frame, less props, tails and capes; and again with its armour, but no hand."""
    if not len(skin.points):
        return [np.empty((0, 3))] * COUNT, [np.empty((0, 3))] * COUNT
    bones = skin.strongest()
    points = move((seats @ unrest)[bones], skin.points)
    segments, simulated, offsets = anatomy.segments, anatomy.simulated, _offsets(frames)
    simulated[[bone for bone in anatomy.hands + anatomy.toes if bone >= 0]] = True
    clouds, dressed, loose = [], [], np.any([anatomy.below(bone) for bone in anatomy.hands + anatomy.toes], axis=0)
    for segment in range(COUNT):
        end = offsets[segment + 1] if segment + 1 < COUNT and PARENTS[segment + 1] == segment else np.zeros(3)
        heads = seats[:, :3, 3]
        nearest = np.clip(dot(heads, end) / max(end @ end, 1e-12), 0, 1)[:, None] * end
        near = (np.linalg.norm(heads - nearest, axis=1) < NEAR_SEGMENT * frames.leg) | (segment == HEAD)
        own = (segments == segment)[bones]
        flesh = own & (simulated | near)[bones] & ~skin.rigid
        clouds.append(points[flesh if flesh.sum() >= FEWEST_POINTS else own & simulated[bones]])
        worn = own & ((simulated | near) & ~loose)[bones]
        if len(clouds[-1]) >= FEWEST_POINTS and segment != HEAD:  # a cape hangs from one segment, and covers others
            worn &= np.abs(points[:, 2] - clouds[-1][:, 2].mean()) <= np.ptp(clouds[-1][:, 2]) * WORN
        dressed.append(points[worn])
    return clouds, dressed


def _height(frames: SegmentFrames, offsets: Array, clouds: list[Array]) -> float:
    """From sole to crown with straight legs."""
    if not all(len(clouds[foot]) for foot in FOOT):
        return frames.leg / LEG_SHARE
    depth = -np.mean([clouds[foot][:, 2].min() for foot in FOOT])
    origins = np.cumsum(offsets[: HEAD + 1, 2])
    tops = [origins[part] + clouds[part][:, 2].max() for part in range(HEAD + 1) if len(clouds[part])]
    return float(depth + frames.leg + max(tops, default=origins[HEAD] + HEAD_LENGTH * frames.leg))


def _height_at_rest(
    anatomy: Anatomy, skeleton: Skeleton, skin: Skin, rest: Array, treads: list[Tread] | None, leg: float, posed: float
) -> float:
    """Stature belongs to the body, whatever a clip does with it. Only a rest pose that is no body's gives way."""
    try:
        frames = find_frames(anatomy, rest[None], rest, treads)
    except RigError:
        return posed
    clouds, _ = _clouds(anatomy, frames, skin, _seats(anatomy, frames, rest[None]), invert(skeleton.rest))
    resized = leg / frames.leg if abs(leg / frames.leg - 1) > RESIZED else 1.0
    height = _height(frames, _offsets(frames), clouds) * resized
    return height if abs(height / posed - 1) < UNLIKE else posed


def _foot_vertices(anatomy: Anatomy, side: int, skin: Skin) -> Array:
    return skin.share(anatomy.below(anatomy.joints[FOOT[side]]) | anatomy.below(anatomy.toes[side])) > 0.5


def _foot(anatomy: Anatomy, side: int, skeleton: Skeleton, skin: Skin, seats: Array) -> FootShape:
    bone, toe = anatomy.joints[FOOT[side]], anatomy.toes[side]
    bends = skin.share(anatomy.below(toe))
    own = _foot_vertices(anatomy, side, skin)
    from_rest = seats[bone] @ invert(skeleton.rest[bone])
    joint, straight = (seats[toe, :3, 3], split(from_rest @ skeleton.rest[toe])[0]) if toe >= 0 else (None, None)
    return FootShape(move(from_rest, skin.points[own]), bends[own], joint, straight)


def _on_tips(foot: FootShape, frames: SegmentFrames, side: int, scale: float) -> bool:
    if foot.toe is None or len(foot.points) < FEWEST_POINTS:
        return False
    rotations = frames.rotations[:, FOOT[side]]
    heights = frames.joints[:, FOOT[side], 2] * scale + rotations[:, 2] @ foot.toe
    pitches = stable.arctan2(-rotations[:, 2, 0], rotations[:, 2, 2])
    length = float(foot.points[:, 0].max() - foot.toe[0])
    return rolls_on_tips(heights - np.median(heights[frames.planted[:, side]]), pitches, length)


def _soles(feet: list[FootShape], leg: float) -> tuple[Sole, Sole]:
    if all(len(foot.points) for foot in feet):
        return sole_from_mesh(feet[0], leg), sole_from_mesh(feet[1], leg)
    return sole_from_bones(feet[0].toe, leg), sole_from_bones(feet[1].toe, leg)


def _with_points(foot: FootShape, sole: Sole) -> FootShape:
    """A foot with no mesh has one point to keep out of the ground: the tip of its toes."""
    if len(foot.points):
        return foot
    return replace(foot, points=np.array([(sole.tip, sole.middle, -sole.depth)]), bends=np.ones(1), straight=None)
