"""A tracker that takes a body over as it is, in a world that has a tick of its own."""

import cmath
import math
from dataclasses import replace

import numpy as np

from ..behaviours.get_up.rise import rising_pads, straighten
from ..behaviours.track.gains import TrackGains
from ..behaviours.track.reference import HORIZON, LEAD, TrackReference, at_knots, carried_on, knot_of
from ..behaviours.track.scoring import pad_motion
from ..behaviours.track.tracker import TICKS, Tactic, Tracker
from ..body.body import Body
from ..body.joints import heading_of, local_rotations
from ..body.model import Model
from ..body.segments import PELVIS
from ..control.dynamics import JOINTS, Snapshot
from ..control.kinematics import SOLE_POINTS, Knots, Pads
from ..control.posing import Poser, Wishes
from ..control.staging import KeyPose, StagedMotion, smoothed, staged_motion
from ..maths import Array
from ..maths.curves import blur
from ..maths.rotations import about, logarithms, wrap
from ..motion.clips import Clip
from ..simulation.character import Character, Conditions
from ..world.ground import Floor, Ground, follow, heights_under

_NEAR = 0.06  # m over the ground, under which a pad must be kept out of it
_SOLES = tuple(range(SOLE_POINTS))
_MISPLACED = 0.06  # m of any corner of a sole, from which it takes a step
_SHIFTING, _STEPPING, _POSING, _TURNING = 0.3, 0.4, 0.25, 2.5  # s to shift the weight, step and settle; rad/s
_WIDEST_TURN = 1.1  # rad in two steps
_GROUNDING = 6  # rounds
_STANDING = 2.5  # s, if nothing is left of a motion
_LOADED = 0.88  # of the weight on the foot that stays, as the other lifts
_LEVELLING, _CHUNK = 6.0, 8  # knots over which the ground's height is smoothed, and its level taken afresh


def knot_interval(body: Body, tick: float) -> float:
    """An even number of ticks."""
    return tick * max(2 * round(knot_of(body) / tick / 2), TICKS)


def labelled(body: Body, clip: Clip, tick: float) -> StagedMotion:
    """A clip over a floor at zero, at a tracker's knots, with what it rests on and any travel that its feet imply."""
    interval = knot_interval(body, tick)
    root, local = at_knots(body, clip, 0.0, interval)
    footing = pad_motion(body, rising_pads(body), root, local, interval)
    travel = footing.implied_travel()
    footing = replace(footing, centre=footing.centre + travel, points=footing.points + travel[:, None])
    return StagedMotion(interval, root + travel, local, footing.down())


def grounded(model: Model, motion: StagedMotion) -> StagedMotion:
    """Within the joints' ranges, and with what is down truly on the floor: a borrowed clip's limbs fall short."""
    poser, nothing = Poser(model, rising_pads(model.body), Floor()), np.zeros(motion.down.shape)
    wishes = Wishes(motion.root, motion.local, motion.down, np.full((*nothing.shape, 2), np.nan), nothing, nothing)
    return smoothed(motion.interval, *poser.solve(wishes, _GROUNDING), motion.down)


def placed(motion: StagedMotion, turn: float, shift: Array, ground: Ground, level: float) -> StagedMotion:
    """Turned about the origin, moved by `shift` (2,), and laid over the ground near a `level`."""
    root, local = motion.root @ about(2, turn).T + (*shift, 0), motion.local.copy()
    local[:, PELVIS] = about(2, turn) @ local[:, PELVIS]
    root[:, 2] += blur(np.nan_to_num(follow(ground, root[:, :2], level, _CHUNK), nan=level), _LEVELLING)
    return replace(motion, root=root, local=local)


def laid_over(body: Body, motion: StagedMotion, now: Snapshot, ground: Ground) -> StagedMotion:
    """Placed so that its first pose is as near to the body's as can be, seen from above."""
    own, live = (
        each @ (1, 1j, 0) for each in (Knots(body, motion.root[:1], motion.local[:1]).joints[0], now.positions[JOINTS])
    )
    turn = cmath.phase(np.vdot(own - own.mean(), live - live.mean()))
    shift = live.mean() - own.mean() * cmath.rect(1, turn)
    return placed(motion, turn, np.array([shift.real, shift.imag]), ground, float(now.positions[JOINTS, 2].min()))


def stepped_into(
    model: Model, motion: StagedMotion, now: Snapshot, ground: Ground, turn: float
) -> tuple[StagedMotion, int]:
    """From a stand: the steps that put the feet where a motion's begin, and then it, from the knot that is given.

    It is turned by `turn`, and begins wherever that needs the least stepping.
    """
    poser, root, local = (
        Poser(model, rising_pads(model.body), ground),
        now.positions[JOINTS.start],
        local_rotations(now.rotations),
    )
    left, lead = wrap(turn + heading_of(motion.local[0]) - heading_of(local)), None
    for remaining in reversed(range(count := max(math.ceil(abs(left) / _WIDEST_TURN), 1))):
        own = motion[:1] if remaining else motion
        steps, there = _steps_to(poser, own, root, local, ground, turn - left * remaining / count, left * (count > 1))
        lead, root, local = lead.followed_by(steps) if lead else steps, steps.root[-1], steps.local[-1]
    assert lead
    return lead.followed_by(there), len(lead.root) - 1


def _steps_to(
    poser: Poser, motion: StagedMotion, root: Array, local: Array, ground: Ground, turn: float, turning: float
) -> tuple[StagedMotion, StagedMotion]:
    """At most one with each foot, and the motion as it is placed. If it is `turning`, its inner foot leads."""
    points, heading = poser.points(root[None], local[None])[0, :SOLE_POINTS], heading_of(local)
    own = poser.points(motion.root[:1], motion.local[:1])[0, :SOLE_POINTS] @ about(2, turn).T
    live, own = (each[:, :2].reshape(2, 4, 2) for each in (points, own))
    standing, shifts = motion.down[0, :SOLE_POINTS].reshape(2, 4).any(axis=1), (live - own).mean(axis=1)
    kept = min(
        (0, 1),
        key=lambda side: (not standing[side], turning * -side, np.abs(own[side] + shifts[side] - live[side]).max()),
    )
    motion, goals = placed(motion, turn, shifts[kept], ground, float(points[:, 2].min())), own + shifts[kept]
    first, last = (
        logarithms(np.vstack([about(2, -heading) @ each[:1], each[1:]])) for each in (local, motion.local[0])
    )
    astray = standing & (np.abs(goals - live).max(axis=(1, 2)) > _MISPLACED * poser.size)
    keys, steps = [], [side for side in (1 - kept, kept) if astray[side]]
    for number, side in enumerate(steps):
        moving, staying = _SOLES[4 * side : 4 * side + 4], _SOLES[4 - 4 * side : 8 - 4 * side]
        before, after = (first + (last - first) * (number + share) / len(steps) for share in (0.2, 0.9))
        over, places = dict.fromkeys(staying, _LOADED), dict(zip(moving, goals[side], strict=True))
        keys.append(KeyPose(_SHIFTING, before, _SOLES, over | dict.fromkeys(moving, 1 - _LOADED)))
        keys.append(KeyPose(_STEPPING, after, _SOLES, over | dict.fromkeys(moving, _LOADED / 2), moving, places))
    longer = np.linalg.norm(last - first, axis=1).max() / _TURNING * (not steps)
    keys.append(KeyPose(_POSING + longer, last, tuple(np.flatnonzero(motion.down[0]).tolist()) or _SOLES))
    return staged_motion(poser, root, local, heading, _SOLES, keys, motion.interval), motion


def playing_from(
    character: Character, motion: StagedMotion, first: int, turn: float, tick: float, resumes: bool
) -> tuple[Tracker, int, int]:
    """One that steps from a stand into a motion, and ends on its feet. Gives the knots that it takes to, and the first
    of the motion that it plays: if it `resumes`, that is the next on both feet, and there may be none."""
    model, down = character.model, motion.down
    if resumes:
        steady = down[:, :SOLE_POINTS].all(axis=1) & ~down[:, SOLE_POINTS:].any(axis=1)
        if not len(later := np.flatnonzero(steady[first:-2])):
            return stand_for(character, _STANDING, tick), 0, len(down) - 1
        first += int(later[0])
    poser = Poser(model, rising_pads(model.body), character.ground)
    motion, lead = stepped_into(model, motion[first:], character.now, character.ground, turn)
    if not down[-1, SOLE_POINTS:].any():
        motion = motion.followed_by(straighten(poser, motion, False))
    tracker = tracker_of(model, character.conditions, character.ground, poser.pads, motion, tick)
    tracker.sprawls = bool(down[:, SOLE_POINTS:].any())
    return tracker, lead, first


def stand_for(character: Character, seconds: float, tick: float) -> Tracker:
    """One that only stands as the character does now, and idles."""
    body, now = character.model.body, character.now
    pads, interval = rising_pads(body), knot_interval(body, tick)
    pose = now.positions[JOINTS.start], local_rotations(now.rotations), np.isin(range(len(pads.radii)), _SOLES)
    still = StagedMotion(interval, *(np.repeat([each], math.ceil(seconds / interval) + 2, axis=0) for each in pose))
    tracker = tracker_of(character.model, character.conditions, character.ground, pads, still, tick)
    tracker.idles = True
    return tracker


def tracker_of(
    model: Model,
    conditions: Conditions,
    ground: Ground,
    pads: Pads,
    motion: StagedMotion,
    tick: float,
    gains: TrackGains | None = None,
) -> Tracker:
    """The motion has a sample for each knot, and begins where the body is."""
    body, knots = model.body, Knots(model.body, motion.root, motion.local)
    points = pads.lowest(knots.joints, knots.rotations)
    heights = points[..., 2] - heights_under(ground, points, float(points[..., 2].min()))
    used = (heights.min(axis=0) < _NEAR * body.size) | motion.down.any(axis=0) | np.isin(range(len(pads.radii)), _SOLES)
    root, local = carried_on(motion.root, motion.local)
    down = np.pad(motion.down[:, used], ((LEAD, HORIZON + 2), (0, 0)), "edge")
    score = TrackReference(motion.interval, root, local, LEAD + len(motion.root) - 1, pads[used], down)
    tactic, ticks = Tactic(score, gains or TrackGains(), np.zeros(len(root))), round(motion.interval / tick)
    return Tracker(model, tactic, ground, conditions.friction, conditions.gains, (LEAD, None), False, ticks)
