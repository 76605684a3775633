"""From lying face down to standing, as key poses with what each rests on (after Faloutsos 2001)."""

import numpy as np

from ...body.body import Body
from ...body.joints import heading_of
from ...body.segments import FOREARM, SHIN, THIGH
from ...control.kinematics import Pads
from ...control.posing import Poser
from ...control.staging import KeyPose, StagedMotion, staged_motion
from ...maths.rotations import about, logarithms
from . import poses
from .poses import for_side

_CROUCHED, _BENT = 0.65, 0.82  # m of the hips, for the standard body
_BALLS = (2, 3, 6, 7)  # the pads at the balls of the feet


def rising_pads(body: Body) -> Pads:
    """Those of its flesh, with one for each knee: the larger of the thigh's and the shin's."""
    pads = Pads.of_flesh(body)
    pairs = [(_of(pads, thigh)[-1], _of(pads, shin)[0]) for thigh, shin in zip(THIGH, SHIN, strict=True)]
    radii = pads.radii.copy()
    radii[[shin for _, shin in pairs]] = [radii[list(pair)].max() for pair in pairs]
    return Pads(pads.segments, pads.places, radii)[np.delete(np.arange(len(radii)), [thigh for thigh, _ in pairs])]


def _of(pads: Pads, segment: int) -> list[int]:
    found: list[int] = np.flatnonzero(pads.segments == segment).tolist()
    return found


def limb_ends(pads: Pads) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The hands, and the knees."""
    return tuple(_of(pads, arm)[-1] for arm in FOREARM), tuple(_of(pads, shin)[0] for shin in SHIN)


def push_up(pads: Pads, patient: bool) -> list[KeyPose]:
    """To all fours. A top-heavy body must be `patient`, and walk its hands back to its knees."""
    hands, knees = limb_ends(pads)
    down = (*hands, *knees, *_BALLS)
    steps = [KeyPose(0.3, pose, down, moved=(hands[number % 2],)) for number, pose in enumerate(poses.WALKING_BACK)]
    return [KeyPose(0.5, poses.PROPPED, down), KeyPose(0.55, poses.ALL_FOURS, down), *steps * patient]


def by_one_knee(pads: Pads, side: int, patient: bool) -> list[KeyPose]:
    """From all fours. The foot on this `side` is put forward."""
    (hands, knees), other = limb_ends(pads), 1 - side
    lead, trail = (tuple(range(4 * each, 4 * each + 4)) for each in (side, other))
    shins, shin = (*knees, *lead[2:], *trail[2:]), (knees[other], *trail[2:])
    both = dict.fromkeys(knees, 1.0)
    sitting = both | dict.fromkeys(_BALLS, 0.03)

    def over(knee: float, front: float, back: float) -> dict[int, float]:
        return {knees[other]: knee, **dict.fromkeys(lead, front / 4), **dict.fromkeys(trail[2:], back / 2)}

    brisk = [
        KeyPose(0.2, for_side(poses.HAND_UP, side), (hands[side], *shins), moved=(hands[other],)),
        KeyPose(0.22, for_side(poses.HAND_BACK, side), (*hands, *shins), both | {hands[side]: 0.4}),
        KeyPose(0.35, for_side(poses.HAUNCHES, side), (hands[other], *shins), sitting, (hands[side],)),
    ]
    return [
        *([KeyPose(0.3, poses.SITTING, (*hands, *shins), sitting)] if patient else brisk),
        KeyPose(0.5, poses.KNEELING, shins, both | dict.fromkeys(shins[2:], 0.1), hands),
        KeyPose(0.2, for_side(poses.SHIFTED, side), shins, over(1, 0, 0.15) | {knees[side]: 0.25}),
        KeyPose(0.35, for_side(poses.PASSING, side), shin, over(1, 0, 0.1), (knees[side], *lead)),
        KeyPose(0.3, for_side(poses.HALF_KNEELING, side), (*shin, *lead), over(1, 0.4, 0), lead),
        KeyPose(0.3, for_side(poses.LEANING, side), (*shin, *lead), over(0, 1, 0.35)),
        KeyPose(0.65, for_side(poses.LUNGE, side), (*lead, *trail[2:]), over(0, 1, 0.1)),
        KeyPose(0.45, poses.STANDING, (*lead, *trail), dict.fromkeys(lead + trail, 1.0), trail),
        KeyPose(0.4, poses.STANDING, (*lead, *trail), dict.fromkeys(lead + trail, 1.0)),
    ]


def by_a_squat(pads: Pads) -> list[KeyPose]:
    """From hands beside the knees, for legs that are too short, or feet too long, to pass under a kneeling body."""
    hands, soles, balls = limb_ends(pads)[0], dict.fromkeys(range(8), 1.0), dict.fromkeys(_BALLS, 1.0)
    return [
        KeyPose(0.6, poses.ON_TOES, (*hands, *balls), balls | dict.fromkeys(hands, 0.7)),
        KeyPose(0.5, poses.SQUAT, (*hands, *soles), soles | dict.fromkeys(hands, 0.3)),
        KeyPose(0.6, poses.STOOP, tuple(soles), soles, hands),
        KeyPose(0.7, poses.STANDING, tuple(soles), soles),
        KeyPose(0.3, poses.STANDING, tuple(soles), soles),
    ]


def straighten(poser: Poser, motion: StagedMotion, always: bool = True) -> StagedMotion:
    """From the end of a motion that is on its feet, to standing on both. Unless `always`, a stand is only held."""
    root, local, down, soles = motion.root[-1], motion.local[-1], motion.down[-1], dict.fromkeys(range(8), 1.0)
    height, heading = (root[2] - poser.points(root[None], local[None])[0, :, 2].min()) / poser.size, heading_of(local)
    keys = [KeyPose(0.6, pose, tuple(soles), soles) for pose in (poses.STOOP, poses.STANDING)][
        int(height > _CROUCHED) :
    ]
    if not always and height > _BENT and down[:8].all():
        own = logarithms(np.vstack([about(2, -heading) @ local[:1], local[1:]]))
        keys = [KeyPose(0.2, own, tuple(soles))]
    return staged_motion(poser, root, local, heading, np.flatnonzero(down).tolist(), keys, motion.interval)
