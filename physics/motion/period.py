"""Find the steadiest single period of a walk in a clip, or say why there is none."""

from dataclasses import dataclass

import numpy as np

from ...errors import CycleError
from ..body.body import Body
from ..body.segments import CHEST, FOOT, FOREARM, PELVIS, SHIN, THIGH
from ..maths import Array, stable
from ..maths.rotations import about
from .clips import Clip

FEWEST_SAMPLES = 5
SHORTEST = 0.25  # s: in less time than this, stillness proves nothing
STILL = 1e-5  # legs a sample: a held pose
POP = 4.0  # times the clip's brisk rate of change: a cut to another pose, not motion
POP_ZONE = 0.1  # the share of the clip, at each end, in which a calibration pose is looked for
LEAST_STEP = 0.15  # legs: the range of one foot's level motion against the other
LEAST_JUMP = 0.15  # legs: the range of the motion that both legs share
IN_PHASE = 1.5  # shared leg motion over opposed leg motion, above which the legs work together
SWAPS = (1.2, 2.75)  # how often the leading foot changes in a window that may be one period; a whole one has 2
MOST_MISSING = 0.15  # of a period: what may lie between the last key and the repeat of the first
EXACT = 1e-3  # legs: a key that repeats another
LOOK_AHEAD = 0.05  # of a period: turns a mismatch of velocity into one of position
WORST_MISMATCH = 0.75  # of the legs' RMS excursion: more, and the ends are different poses
AS_GOOD = 0.08  # of the same: periods that close this nearly as well as the best set the usual pace
MOST_STARTS = 400

PICK = "Pick a walk under Surefoot > Cycle, or give the frames in which the character walks."


@dataclass(frozen=True)
class Window:
    """One period of a clip, in samples."""

    first: int
    length: float
    last: int  # the last sample that may be read; first + length may lie a little beyond it


def facing(rotations: Array) -> Array:
    """The unwrapped angle about Z at which the body faces, from the side-to-side axes that walking hardly tilts."""
    left = rotations[..., 1][:, [PELVIS, CHEST, *THIGH]].sum(axis=1)
    return np.unwrap(stable.arctan2(-left[:, 0], left[:, 1]))


def find_window(body: Body, clip: Clip) -> Window:
    """The period that closes best, among those at the clip's usual pace."""
    duration = max(len(clip.root) - 1, 0) * clip.interval
    if len(clip.root) < FEWEST_SAMPLES:
        raise _too_short(duration)
    yaw = facing(clip.rotations)
    joints = body.joints(np.zeros(3), clip.rotations) @ about(2, yaw) / body.leg
    begin, end = _moving_part(joints[:, [*SHIN, *FOOT, *FOREARM]].reshape(len(joints), -1))
    joints, yaw, root = joints[begin:end], yaw[begin:end], clip.root[begin:end] / body.leg
    _require_steps(joints[:, FOOT], root, duration)

    poses = joints[:, [*SHIN, *FOOT]].reshape(len(joints), -1)
    swaps = _swaps(joints[:, FOOT[0], :2] - joints[:, FOOT[1], :2])
    if np.linalg.norm(poses[-1] - poses[0]) < EXACT and SWAPS[0] < swaps[-1] < SWAPS[1]:
        return Window(begin, len(poses) - 1, end - 1)
    candidates = _candidates(poses, swaps)
    if len(candidates) == 0:
        raise _too_short(duration)
    first, length = _steadiest(candidates, root, yaw)
    return Window(begin + first, length, end - 1)


def _too_short(duration: float) -> CycleError:
    return CycleError(
        f"The frame range ({duration:.2f} s) holds less than one walk cycle: the legs never come back to a pose they "
        "had. Widen it to cover two steps, one with each foot."
    )


def _moving_part(poses: Array) -> tuple[int, int]:
    """The slice that is left without held poses and calibration poses at either end."""
    steps = np.linalg.norm(np.diff(poses, axis=0), axis=1)
    moving = np.flatnonzero(steps > STILL)
    if len(moving) < FEWEST_SAMPLES:
        return 0, len(poses)
    begin, end = int(moving[0]), int(moving[-1]) + 1
    zone = max(POP_ZONE * (end - begin), 1)
    pops = np.flatnonzero(steps > POP * np.percentile(steps[moving], 80))
    early, late = pops[pops < begin + zone], pops[pops >= end - zone]
    return int(early[-1]) + 1 if len(early) else begin, (int(late[0]) if len(late) else end) + 1


def _extent(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _require_steps(ankles: Array, root: Array, duration: float) -> None:
    """Refuse motion in which the feet do not pass each other. `ankles` (n, 2, 3) are relative to the pelvis."""
    opposed = ankles[:, 0] - ankles[:, 1]
    shared = max(_extent(ankles.mean(axis=1)), _extent(root[:, 2:]) if _extent(opposed) < LEAST_STEP else 0.0)
    stepping = _extent(opposed[:, :2]) >= LEAST_STEP
    if duration < SHORTEST and not stepping:
        raise _too_short(duration)
    if shared > LEAST_JUMP and shared > IN_PHASE * _extent(opposed):
        raise CycleError(
            f"Both legs bend and stretch together, as in a jump or a squat; in a walk they take turns. {PICK}"
        )
    if not stepping and _extent(opposed[:, 2:]) >= LEAST_STEP:
        raise CycleError(f"The feet go up and down but never step forward, as in marking time. {PICK}")
    if not stepping:
        raise CycleError(
            f"The feet take no steps, as in an idle: one moves only {_extent(opposed[:, :2]):.0%} of a leg's length "
            f"against the other. {PICK}"
        )


def _swaps(apart: Array) -> Array:
    """A running count of changes of the leading foot. Wobbles at the ends of a step do not count."""
    centred = apart - apart.mean(axis=0)
    lead = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    low, high = np.percentile(lead, [2, 98])
    side = np.clip((lead - (low + high) / 2) / max((high - low) / 2, STILL), -0.5, 0.5)
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(side)))])


def _candidates(poses: Array, swaps: Array) -> Array:
    """Rows of (first sample, period in samples, mismatch of the ends): the best period from each start."""
    velocities = np.gradient(poses, axis=0)
    excursion = np.linalg.norm(poses.std(axis=0))
    rows = []
    for first in range(0, len(poses), 1 + len(poses) // MOST_STARTS):
        ends = np.arange(*np.searchsorted(swaps, swaps[first] + np.array(SWAPS)))
        ends = ends[ends >= first + FEWEST_SAMPLES - 1]
        if len(ends) == 0:
            continue
        gaps, along = poses[first] - poses[ends], (velocities[first] + velocities[ends]) / 2
        # Slide each end along the motion to where it meets the start: between samples, or past the last one.
        slide = (gaps * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), STILL**2)
        beyond = (ends == len(poses) - 1) & (first == 0)
        slide = np.clip(slide, -0.5, np.where(beyond, MOST_MISSING / (1 - MOST_MISSING) * ends, 0.5))
        lengths = ends - first + slide
        position = np.linalg.norm(gaps - slide[:, None] * along, axis=1)
        velocity = np.linalg.norm(velocities[ends] - velocities[first], axis=1) * LOOK_AHEAD * lengths
        mismatch = np.hypot(position, velocity) / excursion
        # A range of about one period was cut by someone who meant it to loop, so it gets the benefit of the doubt.
        mismatch -= AS_GOOD * beyond
        best = np.argmin(mismatch)
        cut_short = first > 0 and ends[best] == len(poses) - 1 and slide[best] >= 0.5
        if mismatch[best] < WORST_MISMATCH and not cut_short:
            rows.append((first, lengths[best], mismatch[best]))
    return np.array(rows)


def _steadiest(candidates: Array, root: Array, yaw: Array) -> tuple[int, float]:
    """Prefer a period that closes well, goes straight, and has the length and speed of most others."""
    firsts, lengths, mismatch = candidates.T
    starts = firsts.astype(int)
    ends = np.minimum(np.round(firsts + lengths).astype(int), len(root) - 1)
    advance = np.linalg.norm(root[ends] - root[starts], axis=1) / (ends - starts)
    sound = mismatch <= mismatch.min() + AS_GOOD
    usual_length, usual_advance = np.median(lengths[sound]), np.median(advance[sound])
    # All four terms are shares of a cycle's motion. A stride is taken as at least a leg, for clips on the spot.
    score = (
        mismatch / 2
        + np.abs(lengths / usual_length - 1)
        + np.abs(advance - usual_advance) / max(usual_advance, 1 / usual_length)
        + np.abs(yaw[ends] - yaw[starts]) / 2
    )
    best = int(np.argmin(np.round(score, 4)))  # of equal periods, the first
    return int(starts[best]), float(lengths[best])
