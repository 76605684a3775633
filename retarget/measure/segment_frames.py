"""The frames of the simulated segments, found in a rig's poses.

Only bone heads and changes of rotation are trusted: tails, rolls and the rest pose may be anything.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...errors import RigError
from ...physics.body.anthropometry import FOREARM_LENGTH, SHOULDER_HALF_WIDTH, TRUNK_LENGTH, UPPER_ARM_LENGTH
from ...physics.body.segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array, stable
from ...physics.maths.transforms import X, Y, Z, across, axes, dot, rotate, split, swing, turn, unit, unrotate
from .anatomy import Anatomy
from .soles import Tread

CLEAR_BEND = math.sin(math.radians(20))  # a straighter limb says little about the plane that it bends in
FAINT_BEND = math.sin(math.radians(6))  # a limb that never bends more gets its hinge from anatomy
# A mesh's rest pose this near to mid-stance shows the sole better: with a rounded underside, and with a flat one.
FLAT_AT_REST = (math.cos(math.radians(12)), math.cos(math.radians(60)))
PASSING = 0.55  # of the feet's widest separation: nearer than this, one foot stands alone
ON_AXIS = math.cos(math.radians(5))
MOST_TOE_OUT = math.cos(math.radians(45))
TALLEST = 0.75  # the quantile of height from which a pose of a clip counts as standing
FLAT_HEIGHT, FLAT_SHIN = 0.02, 0.6  # legs over a still ankle's lowest; the least cosine of its shin's tilt
STEEPEST_INSTEP = math.sin(math.radians(33))  # from the ankle down to the toes of a flat foot
SHORTEST = 0.02  # legs: a shorter offset has no direction to speak of
VIRTUAL_ARM_SPREAD = math.radians(10)


@dataclass(frozen=True)
class SegmentFrames:
    """In the units of the poses that they were found in."""

    joints: Array  # (samples, 14, 3)
    rotations: Array  # (samples, 14, 3, 3)
    wrists: Array  # (samples, 2, 3)
    planted: Array  # (samples, 2) bool: the foot is at mid-stance
    leg: float


def find_frames(
    anatomy: Anatomy, poses: Array, rest: Array, treads: list[Tread] | None, acted: bool = False
) -> SegmentFrames:
    """`poses` and `rest` stand along Z. `treads` are the foot meshes' axes at rest.

    Several poses are a walk, unless they are `acted`: then the body may be doing anything.
    """
    walking = len(poses) > 1
    heads, turns = poses[..., :3, 3], split(poses)[0]
    joints = heads[:, list(anatomy.joints)]
    rotations = np.empty((len(poses), COUNT, 3, 3))
    leg = _leg_length(joints)
    _place_trunk(anatomy, turns, joints, rotations, leg, _uprights(anatomy, joints) if acted else None)
    wrists = np.stack(
        [_place_arm(anatomy, side, rest, heads, turns, joints, rotations, leg) for side in (0, 1)], axis=1
    )
    feet = turns[:, [anatomy.joints[foot] for foot in FOOT]]
    planted = _find_mid_stance(joints, rotations[:, PELVIS], feet) if walking else np.ones((len(poses), 2), bool)
    planted = _find_flat(joints, feet, leg) if acted else planted
    left = rotations[:, PELVIS, :, 1]
    for side, (thigh, shin, foot) in enumerate(zip(THIGH, SHIN, FOOT, strict=True)):
        rotations[:, thigh], rotations[:, shin] = _hinged(
            joints[:, thigh], joints[:, shin], joints[:, foot], turns[:, anatomy.joints[thigh]], left, 1.0
        )
        bone, toe = anatomy.joints[foot], anatomy.toes[side]
        up = np.broadcast_to(Z, left.shape)
        if not walking and treads is None:
            # Skeletons without a mesh often rest with splayed legs, their feet rolled along with them.
            up = across(joints[:, thigh] - joints[:, foot], rotations[:, PELVIS, :, 0])
        normal = unit(np.median(unrotate(turns[:, bone], unit(up))[planted[:, side]], axis=0))
        ahead = unrotate(turns[:, bone], rotations[:, PELVIS, :, 0])[planted[:, side]].mean(axis=0)
        if treads is not None:
            modelled, lengthwise = np.array(treads[side][:2]) @ split(rest[bone])[0]
            trusted = not walking or (acted and treads[side].flat)
            normal = modelled if trusted or modelled @ normal > FLAT_AT_REST[treads[side].flat] else normal
            agreement = lengthwise @ unit(ahead)
            ahead = lengthwise * np.sign(agreement) if abs(agreement) > MOST_TOE_OUT else ahead
        if toe >= 0 and acted and treads is None:  # the clip may never put its heel down
            down = unit(unrotate(turns[:, bone], heads[:, toe] - heads[:, bone]).mean(axis=0))
            if -down @ normal > STEEPEST_INSTEP:
                normal = across(normal, down) * math.sqrt(1 - STEEPEST_INSTEP**2) - down * STEEPEST_INSTEP
        if toe >= 0:
            to_toe = across(unrotate(turns[:, bone], heads[:, toe] - heads[:, bone]).mean(axis=0), normal)
            ahead = to_toe if to_toe @ unit(ahead) > SHORTEST * leg else ahead
        rotations[:, foot] = turns[:, bone] @ axes(np.cross(normal, ahead), normal)
    return SegmentFrames(joints, rotations, wrists, planted, leg)


def _leg_length(joints: Array) -> float:
    lengths = np.linalg.norm(joints[:, THIGH + SHIN] - joints[:, SHIN + FOOT], axis=-1).mean(axis=0)
    if not lengths.min() > SHORTEST * lengths.max():
        part = ("left thigh", "right thigh", "left shin", "right shin")[int(lengths.argmin())]
        raise RigError(f"The {part} has no length. Move its joints apart, or pick other bones under Surefoot > Bones.")
    return float(lengths.sum() / 2)


def _uprights(anatomy: Anatomy, joints: Array) -> Array:
    """(samples, 3) along the trunk in the poses that stand tallest, and zero in the others."""
    hips = joints[:, THIGH].mean(axis=1)
    top = joints[:, HEAD] if anatomy.joints[HEAD] >= 0 else hips + Z
    heights = (top - joints[:, FOOT].mean(axis=1))[:, 2]
    tallest: Array = unit(top - hips) * (heights >= np.quantile(heights, TALLEST))[:, None]
    return tallest


def _place_trunk(
    anatomy: Anatomy, turns: Array, joints: Array, rotations: Array, leg: float, ups: Array | None
) -> None:
    """The trunk's zero is its mean pose, which is upright whatever the rest pose is; or else the one along `ups`."""

    def up(bone: Array) -> Array:
        found: Array = bone[:, 2].mean(axis=0) if ups is None else unit(unrotate(bone, ups).mean(axis=0))
        return found

    bones = anatomy.joints
    hips = joints[:, THIGH[0]] - joints[:, THIGH[1]]
    pelvis = turns[:, bones[PELVIS]]
    if np.linalg.norm(hips, axis=1).mean() < SHORTEST * leg:  # the thighs start at one point
        hips = pelvis @ unrotate(pelvis, joints[:, SHIN[0]] - joints[:, SHIN[1]]).mean(axis=0)
    if np.linalg.norm(hips, axis=1).mean() < SHORTEST * leg:
        raise RigError("Both legs lie in the same place. Move them apart, or pick other bones under Surefoot > Bones.")
    left = unit(unrotate(pelvis, hips).mean(axis=0))
    rotations[:, PELVIS] = pelvis @ axes(left, across(up(pelvis), left))
    joints[:, PELVIS] = joints[:, THIGH].mean(axis=1)
    for segment, bone in ((ABDOMEN, bones[ABDOMEN]), (CHEST, bones[CHEST]), (HEAD, anatomy.skull)):
        rotations[:, segment] = rotations[:, segment - 1]
        if bone >= 0:
            own = turns[:, bone]
            rotations[:, segment] = own @ axes(unrotate(own, hips).mean(axis=0), up(own))
    if bones[CHEST] < 0:
        joints[:, CHEST] = joints[:, PELVIS] + rotations[:, PELVIS, :, 2] * TRUNK_LENGTH * leg / 4
    if bones[ABDOMEN] < 0:
        # Two joints at one point move the rig's one spine bone without stretching it.
        joints[:, ABDOMEN] = joints[:, CHEST]
    if bones[HEAD] < 0:
        shoulders = [segment for segment in UPPER_ARM if bones[segment] >= 0]
        height = np.full(len(joints), TRUNK_LENGTH * leg)
        if shoulders:
            height = joints[:, shoulders, 2].mean(axis=1) - joints[:, PELVIS, 2]
        rise = max(float(np.mean(height - joints[:, CHEST, 2] + joints[:, PELVIS, 2])), SHORTEST * leg)
        joints[:, HEAD] = joints[:, CHEST] + rotations[:, CHEST, :, 2] * rise
    for segment in (ABDOMEN, CHEST):
        # Several spine bones may bend within one segment: aim it at the next joint.
        reach = joints[:, segment + 1] - joints[:, segment]
        offset = unrotate(rotations[:, segment], reach).mean(axis=0)
        if np.linalg.norm(offset) > SHORTEST * leg:
            rotations[:, segment] = swing(rotations[:, segment] @ offset, reach) @ rotations[:, segment]


def _place_arm(
    anatomy: Anatomy, side: int, rest: Array, heads: Array, turns: Array, joints: Array, rotations: Array, leg: float
) -> Array:
    """Returns the wrist's positions."""
    upper, lower = UPPER_ARM[side], FOREARM[side]
    upper_bone, lower_bone, hand = anatomy.joints[upper], anatomy.joints[lower], anatomy.hands[side]
    chest = rotations[:, CHEST]
    if upper_bone < 0:
        joints[:, upper] = joints[:, HEAD] + chest[:, :, 1] * OUTWARD[side] * SHOULDER_HALF_WIDTH * leg
        carrier = chest @ turn(X, OUTWARD[side] * VIRTUAL_ARM_SPREAD)
        joints[:, lower] = joints[:, upper] - carrier[:, :, 2] * UPPER_ARM_LENGTH * leg
    else:
        carrier = turns[:, upper_bone]
        if lower_bone < 0:
            reach = heads[:, hand] - joints[:, upper] if hand >= 0 else carrier[:, :, 1] * UPPER_ARM_LENGTH * leg
            joints[:, lower] = joints[:, upper] + reach / 2
    along = joints[:, lower] - joints[:, upper]
    if lower_bone < 0:
        wrist = joints[:, lower] + along
    elif hand >= 0:
        wrist = heads[:, hand]
    else:
        # Where bones point along their limbs the forearm's does too. Otherwise take the arm to be straight at rest.
        local = unit(unrotate(carrier, along).mean(axis=0))
        straight = unit(split(rest[lower_bone])[0].T @ (rest[lower_bone] - rest[upper_bone])[:3, 3])
        local = local if np.abs(local).max() > ON_AXIS and local @ straight > 0 else straight
        wrist = joints[:, lower] + turns[:, lower_bone] @ local * FOREARM_LENGTH * leg
    if min(np.linalg.norm(part, axis=1).mean() for part in (along, wrist - joints[:, lower])) < SHORTEST * leg:
        raise RigError(
            f"Part of the {('left', 'right')[side]} arm has no length. Pick its bones under Surefoot > Bones."
        )
    left = rotate(swing(-chest[:, :, 2], along), chest[:, :, 1])
    rotations[:, upper], rotations[:, lower] = _hinged(joints[:, upper], joints[:, lower], wrist, carrier, left, -1.0)
    return wrist


def _hinged(top: Array, middle: Array, end: Array, carrier: Array, left: Array, sign: float) -> tuple[Array, Array]:
    """The frames of a limb's two segments, one an exact hinge rotation of the other.

    `carrier` is the upper bone's rotation, `left` anatomy's guess at the hinge, and `sign` that of its bend.
    """
    upper, lower = unit(middle - top), unit(end - middle)
    normals = unrotate(carrier, sign * np.cross(upper, lower))
    seen = (normals * stable.power(np.linalg.norm(normals, axis=1, keepdims=True), 3)).mean(axis=0)
    expected = unit(unrotate(carrier, left).mean(axis=0))
    if sign > 0 and seen @ expected < 0:
        seen = -seen  # a knee that is locked backwards still has its hinge across the body
    frame = axes(carrier @ (seen + FAINT_BEND**4 * expected), -upper)
    # Twist the limb to hold its bend in the hinge's plane, but less as it straightens and that plane gets lost.
    back, aside, _ = unrotate(frame, lower).T * np.array([[-1.0], [1.0], [1.0]])
    frame = frame @ turn(
        Z, -stable.arctan2(aside * back, back**2 + CLEAR_BEND**2 * stable.exp(-((back / CLEAR_BEND) ** 2)))
    )
    local = unrotate(frame, lower)
    bent = frame @ turn(Y, stable.arctan2(-local[:, 0], -local[:, 2]))
    # What is left over is shared by both segments, so that the limb still points at its end.
    lengths = [np.linalg.norm(part, axis=1).mean() for part in (middle - top, end - middle)]
    aim = swing(-frame[:, :, 2] * lengths[0] - bent[:, :, 2] * lengths[1], end - top)
    return aim @ frame, aim @ bent


def _find_flat(joints: Array, feet: Array, leg: float) -> Array:
    """In any clip, a foot lies flat when it turns little under an upright shin, and its ankle is at its lowest."""
    flat = np.zeros((len(joints), 2), bool)
    for side, (shin, foot) in enumerate(zip(SHIN, FOOT, strict=True)):
        heights, spin = joints[:, foot, 2], np.linalg.norm(np.gradient(feet[:, side], axis=0), axis=(1, 2))
        upright = unit(joints[:, shin] - joints[:, foot])[:, 2]
        under = upright >= min(FLAT_SHIN, np.quantile(upright, TALLEST))
        under &= heights <= np.quantile(heights[under], 0.1) + FLAT_HEIGHT * leg
        flat[:, side] = under & (spin <= np.median(spin[under]))
    return flat


def _find_mid_stance(joints: Array, pelvis: Array, feet: Array) -> Array:
    """A foot lies flat when it turns least, as it moves back under the body."""
    ankles = joints[:, FOOT]
    lead = dot(ankles[:, 0] - ankles[:, 1], pelvis[:, :, 0])
    lead -= (lead.max() + lead.min()) / 2
    passing = np.abs(lead) <= max(PASSING * np.abs(lead).max(), np.sort(np.abs(lead))[len(lead) // 6])
    rate = np.gradient(lead)
    higher = ankles[:, 0, 2] - ankles[:, 1, 2]
    if np.sum((rate * (higher - higher.mean()))[passing]) < 0:
        rate = -rate  # it walks backwards
    brisk = np.abs(rate) >= np.median(np.abs(rate[passing])) / 3
    under = np.stack([rate <= 0, rate >= 0], axis=1) & (passing & brisk)[:, None]
    under |= ~under.any(axis=0)
    spin = np.linalg.norm(np.gradient(feet, axis=0), axis=(2, 3))
    return under & (spin <= [np.median(spin[under[:, side], side]) for side in (0, 1)])
