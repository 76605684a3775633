"""The frames that bones are baked onto: 14 segments, 6 tips that keep the cycle's own motion, and some wholes.

A tip turns about a point fixed in its segment, so it never moves a simulated joint. The tips are the forearms'
twist about their length, the hands, and the toes. A whole limb points from its root to its end and shortens as it
bends: it carries a limb that is all one bone. The whole trunk does the same for a trunk, leaning to the neck.
The last carries a tail: it is the pelvis's frame, raised as far as keeps the tail out of the ground.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ...physics.body.body import Body, Sole
from ...physics.body.segments import COUNT, FOOT, FOREARM, HEAD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array, stable
from ...physics.maths.transforms import (
    X,
    Y,
    Z,
    axes,
    compose,
    dot,
    invert,
    mean_rotation,
    move,
    rotate,
    split,
    swing,
    transpose,
    turn,
    unrotate,
    yaw,
)
from ...physics.motion.clips import Cycle
from ...physics.motion.closing import close_loop, play_loop
from .measure import Measured
from .soles import FootShape

TWIST, HAND, TOE = (14, 15), (16, 17), (18, 19)
TIP_SEGMENTS = FOREARM + FOREARM + FOOT
LIMBS = (*zip(UPPER_ARM, FOREARM, strict=True), *zip(THIGH, SHIN, strict=True))
FIRST_SQUASHED = COUNT + len(TIP_SEGMENTS)
TRUNK = FIRST_SQUASHED + len(LIMBS)
TAIL = TRUNK + 1
PART_SEGMENTS = (*range(COUNT), *TIP_SEGMENTS, *(lower for _, lower in LIMBS), PELVIS, PELVIS)
TOE_PAD = 0.3  # of the toes' length: nearer to their joint, no bend could lift a vertex clear
GRAZE = 5e-4  # m: toes this little under the floor are on it
STANDING_PITCH = 0.1  # rad within which a foot is flat
TOE_FLICK = 0.3  # rad past level that toes may bend, to clear the floor in a swing
TOE_CLEARANCE = 0.04  # of the foot's length
BISECTIONS = 14


class Reel:
    """Plays values that were sampled along with a clip. Its phase is the number of a sample."""

    def play(self, values: Array, phase: Array) -> Array:
        return values[phase.round().astype(int)].astype(float)

    def play_transforms(self, transforms: Array, phase: Array) -> Array:
        return self.play(transforms, np.zeros(1) if np.ptp(transforms, axis=0).max() < 1e-6 else phase)


@dataclass(frozen=True)
class Loop:
    """Cuts the cycle out of any values sampled along with the clip, and plays it at any phase."""

    interval: float
    cycle: Cycle

    def close(self, values: Array) -> Array:
        cycle = self.cycle
        return close_loop(values, self.interval, cycle.start, cycle.period, len(cycle.root), cycle.skipped)

    def play(self, values: Array, phase: Array) -> Array:
        return play_loop(self.close(values), phase)

    def play_transforms(self, transforms: Array, phase: Array) -> Array:
        if np.ptp(transforms, axis=0).max() < 1e-6:
            return transforms[:1]
        rotations, scales = split(transforms)
        played = self.play(np.concatenate([rotations, scales[:, None], transforms[:, None, :3, 3]], axis=1), phase)
        return compose(split(played)[0] * played[:, 3:4], played[:, 4])


def tip_bones(measured: Measured) -> tuple[int, ...]:
    anatomy = measured.anatomy
    return (*(anatomy.joints[segment] for segment in FOREARM), *anatomy.hands, *anatomy.toes)


def unjointed_limbs(measured: Measured) -> dict[int, int]:
    """By the upper segment of each limb that has no knee or elbow, the part that carries its bones."""
    joints = measured.anatomy.joints
    return {upper: part for part, (upper, lower) in enumerate(LIMBS, FIRST_SQUASHED) if joints[lower] < 0}


def measure_tips(measured: Measured) -> Array:
    """(samples, 6, 4, 4) each tip in its segment's frame. Toes are at zero when flat, the others at their mean."""
    tips = np.tile(np.eye(4), (len(measured.poses), len(TIP_SEGMENTS), 1, 1))
    for tip, (bone, segment) in enumerate(zip(tip_bones(measured), TIP_SEGMENTS, strict=True)):
        if bone < 0:
            continue
        local = invert(measured.segments[:, segment]) @ measured.poses[:, bone]
        rotations = split(local)[0]
        if segment in FOOT:
            side = FOOT.index(segment)
            straight = measured.feet[side].straight
            zero = mean_rotation(rotations[measured.planted[:, side]]) if straight is None else straight
        else:
            zero = mean_rotation(rotations)
        turned = rotations @ zero.T
        twists = COUNT + tip in TWIST
        tips[:, tip] = compose(turn(Z, yaw(turned)) if twists else turned, local[:, :3, 3].mean(axis=0) * (not twists))
    return tips


def held_tips(measured: Measured, tips: Array) -> Array:
    """With toes straight, if this body's feet rock on their tips."""
    tips = tips.copy()
    tips[:, [toe - COUNT for toe, foot in zip(TOE, measured.feet, strict=True) if foot.stiff], :3, :3] = np.eye(3)
    return tips


def all_parts(segments: Array, tips: Array, body: Body) -> Array:
    """(n, 26, 4, 4) in the world."""
    upper, lower = (segments[:, list(halves)] for halves in zip(*LIMBS, strict=True))
    limbs = compose(axes(upper[..., :3, 1], upper[..., :3, 2] + lower[..., :3, 2]), upper[..., :3, 3])
    limbs[..., :3, 2] = (upper[..., :3, 2] + lower[..., :3, 2]) / 2
    pelvis, neck = segments[:, [PELVIS]], segments[:, HEAD, None, :3, 3]
    lean = swing(pelvis[..., :3, :3] @ body.offsets[: HEAD + 1].sum(axis=0), neck - pelvis[..., :3, 3])
    trunk = compose(lean @ pelvis[..., :3, :3], pelvis[..., :3, 3])
    return np.concatenate([segments, segments[:, TIP_SEGMENTS] @ tips, limbs, trunk, pelvis], axis=1)


def bend_toes(foot: Array, toe: Array, shape: FootShape, sole: Sole, floor: Array) -> Array:
    """The toe's frames (n, 4, 4) in the foot's, bent as little as keeps them on or over the floor planes (n, 4)."""
    joint = toe[0, :3, 3]
    reach = shape.points[:, 0] - joint[0]
    pad = (shape.bends > 0.5) & (reach > TOE_PAD * reach.max())
    if not pad.any():
        return toe
    points, bends = _outline(shape.points[pad], shape.bends[pad])
    normal = unrotate(foot[:, :3, :3], floor[:, :3])
    ankle = dot(floor[:, :3], foot[:, :3, 3]) - floor[:, 3]
    rigid = normal @ (points * (1 - bends[:, None]) + joint * bends[:, None]).T + ankle[:, None]
    bent = (points - joint) * bends[:, None] @ transpose(toe[:, :3, :3])
    # Toes leave the ground with the ball, and do not drag behind it.
    clearance = np.clip((normal @ sole.corners[2:].T).min(axis=1) + ankle, 0, TOE_CLEARANCE * (sole.tip - sole.heel))

    # Not past level with the floor while the ball is on it: a foot that sinks is the simulation's to answer for.
    along = toe[:, :3, :3] @ X
    level = stable.arctan2(-dot(normal, along), dot(normal, np.cross(along, Y)))
    aloft = clearance / (TOE_CLEARANCE * (sole.tip - sole.heel))
    # While the ball is down they lie flat, whatever the cycle has them doing.
    flat = (1 - aloft) * np.clip(1 - normal[:, 0] / STANDING_PITCH, 0, 1)
    low, high = np.minimum(level, 0) * flat, np.clip(level, 0, np.pi / 2) + TOE_FLICK * aloft
    for _ in range(BISECTIONS):
        lift = (low + high) / 2
        clear = (rigid + dot(bent, unrotate(turn(-Y, lift), normal)[:, None])).min(axis=1) > clearance - GRAZE
        low, high = np.where(clear, low, lift), np.where(clear, lift, high)
    return compose(turn(-Y, low) @ toe[:, :3, :3], toe[:, :3, 3])


def tail_points(measured: Measured) -> Array:
    """(samples, points, 3) its joints and its tip, in the pelvis's frame."""
    assert measured.tail
    frames = invert(measured.segments[:, PELVIS])[:, None] @ measured.poses[:, list(measured.tail.bones)]
    return np.concatenate([frames[..., :3, 3], move(frames[:, -1:], measured.tail.tip)], axis=1)


def raise_tail(pelvis: Array, points: Array, radii: Array, floor: Array) -> Array:
    """The tail's frames (n, 4, 4), turned about its root as little as keeps it over the floor planes (n, 4)."""
    root, normal = points[:, 0], unrotate(pelvis[:, :3, :3], floor[:, :3])
    height = dot(floor[:, :3], move(pelvis, root)) - floor[:, 3]
    least = np.minimum(radii, height[:, None]) - height[:, None] - GRAZE
    low, high = np.zeros(len(pelvis)), np.full(len(pelvis), np.pi / 2)
    for _ in range(BISECTIONS):
        lift = (low + high) / 2
        clear = (dot(points - root[:, None], unrotate(turn(Y, lift), normal)[:, None]) >= least).all(axis=1)
        low, high = np.where(clear, low, lift), np.where(clear, lift, high)
    raised: Array = pelvis @ compose(turn(Y, low), root - rotate(turn(Y, low), root))
    return raised


def _outline(points: Array, bends: Array) -> tuple[Array, Array]:
    """Only the corners can be the first to touch."""
    try:
        corners = ConvexHull(points).vertices if len(points) > 4 else np.arange(len(points))
    except QhullError:  # a flat toe
        corners = np.arange(len(points))
    corners = corners[:: 1 + len(corners) // 200]
    return points[corners], bends[corners]
