"""Find the periods of a clip that may be a walk's, or say why there is none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...errors import CycleError
from ..body.body import Body
from ..body.segments import CHEST, FOOT, FOREARM, PELVIS, SHIN, THIGH
from ..maths import Array, stable
from ..maths.rotations import about
from .clips import Clip, Hints
from .closing import MOST_MISSING
from .glitches import EXACT, FEWEST_SAMPLES, STILL, bridged, find_glitches, moving_part

SHORTEST = 0.25  # s: in less time than this, stillness proves nothing
LEAST_STEP = 0.08  # legs: the range of one foot's motion against the other
LEAST_JUMP = 0.15  # legs: the range of the motion that both legs share
IN_PHASE = 1.5  # shared leg motion over opposed leg motion, above which the legs work together
SWAPS = (1.2, 2.75)  # how often the leading foot changes in a window that may be one period; a whole one has 2
LOOK_AHEAD = 0.05  # of a period: turns a mismatch of velocity into one of position
EXPLAINED = 0.7  # the most of a gap at the seam that may be left, if missing frames are what made it
WORST_MISMATCH = 0.75  # of the legs' RMS excursion: more, and the ends are different poses
AS_GOOD = 0.08  # of the same: periods that close this nearly as well as the best set the usual pace
DOUBT = 0.6  # the share of its mismatch that counts against the whole range
IDLE = 0.15  # of a window's mean rate of change, below which the legs wait
MOST_IDLE = 0.25  # of a window; one that waits for longer has taken in part of a neighbouring clip
MOST_STARTS = 400
MOST_STRETCHES = 60

PICK = "Pick a walk under Surefoot > Cycle, or give the frames in which the character walks."


@dataclass(frozen=True)
class Window:
    """One period of a clip, in samples."""

    first: int
    length: float
    skipped: tuple[int, ...] = ()  # glitches, and whatever follows the motion's end
    half: bool = False  # the clip has only one step: the other is its mirror image


@dataclass(frozen=True)
class Stretch:
    """Part of a clip, in legs."""

    begin: int  # the clip's sample
    joints: Array  # (n, knees and ankles, 3) from the pelvis, in the frame of the way that the body faces
    root: Array
    yaw: Array

    def part(self, begin: int, end: int) -> "Stretch":
        return Stretch(self.begin + begin, self.joints[begin:end], self.root[begin:end], self.yaw[begin:end])

    @property
    def poses(self) -> Array:
        return self.joints.reshape(len(self.joints), -1)

    @property
    def mirrored(self) -> Array:
        return np.reshape(self.joints[:, [1, 0, 3, 2]] * (1, -1, 1), (len(self.joints), -1))

    @property
    def apart(self) -> Array:
        """(n, 3) from the right ankle to the left."""
        return np.asarray(self.joints[:, 2] - self.joints[:, 3])


def facing(rotations: Array) -> Array:
    """The unwrapped angle about Z at which the body faces, from the side-to-side axes that walking hardly tilts."""
    left = rotations[..., 1][:, [PELVIS, CHEST, *THIGH]].sum(axis=1)
    return np.unwrap(stable.arctan2(-left[:, 0], left[:, 1]))


def find_windows(body: Body, clip: Clip, hints: Hints) -> Iterator[Window | CycleError]:
    """First the period that closes best at the clip's usual pace, or why there is none.

    Then the best of each few steps by themselves, for an action that holds several clips one after another.
    """
    duration = max(len(clip.root) - 1, 0) * clip.interval
    if len(clip.root) < FEWEST_SAMPLES:
        raise _too_short(duration)
    yaw = facing(clip.rotations)
    joints = body.joints(np.zeros(3), clip.rotations) @ about(2, yaw) / body.leg
    limbs = joints[:, [*SHIN, *FOOT, *FOREARM]].reshape(len(joints), -1)
    begin, end = moving_part(limbs)
    glitches = begin + find_glitches(limbs[begin:end])
    legs = bridged(joints[:, [*SHIN, *FOOT]], glitches)
    whole = Stretch(0, legs, clip.root / body.leg, yaw).part(begin, end)

    def in_clip(window: Window) -> Window:
        first = window.first
        while first in glitches:
            first -= 1
        last = first + np.ceil(window.length)
        skipped = (*glitches.tolist(), *range(end, len(joints)))
        return replace(window, first=first, skipped=tuple(row for row in skipped if first < row <= last))

    found = _without_steps(whole, duration, hints) or _period_of(whole, hints) or _too_short(duration)
    yield found if isinstance(found, CycleError) else in_clip(found)
    turns = [0, *_turning_points(whole.apart[:, 0]), len(whole.root) - 1]
    for step in range(0, len(turns) - 4, 1 + len(turns) // MOST_STRETCHES):
        part = whole.part(turns[step], turns[step + 4] + 1)
        if len(part.root) >= FEWEST_SAMPLES and (window := _steadiest(part, looped=False)):
            yield in_clip(window)


def _too_short(duration: float) -> CycleError:
    return CycleError(
        f"The frame range ({duration:.2f} s) holds less than one walk cycle: the legs never come back to a pose they "
        "had. Widen it to cover two steps, one with each foot."
    )


def _extent(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _without_steps(whole: Stretch, duration: float, hints: Hints) -> CycleError | None:
    """The refusal of motion in which the feet do not pass each other."""
    opposed = _extent(whole.apart)
    shared = max(_extent(whole.joints[:, 2:].mean(axis=1)), _extent(whole.root[:, 2:]) * (opposed < LEAST_JUMP))
    if opposed >= LEAST_STEP and hints.walk:
        return None
    if duration < SHORTEST and opposed < LEAST_JUMP:
        return _too_short(duration)
    if shared > LEAST_JUMP and shared > IN_PHASE * opposed:
        return CycleError(
            f"Both legs bend and stretch together, as in a jump or a squat; in a walk they take turns. {PICK}"
        )
    return idling(opposed) if opposed < LEAST_STEP else None


def idling(moved: float) -> CycleError:
    return CycleError(
        f"The feet take no steps, as in an idle: one moves only {moved:.0%} of a leg's length against the other. {PICK}"
    )


def _period_of(whole: Stretch, hints: Hints) -> Window | None:
    poses, swaps = whole.poses, _swaps(whole.apart)
    loop, stepping = Window(whole.begin, len(poses) - 1), SWAPS[0] < swaps[-1] < SWAPS[1]
    if stepping and np.linalg.norm(poses[-1] - poses[0]) < EXACT:
        # The legs may wait a little at either end, but not for as long as another curve has keys.
        rates = np.linalg.norm(np.diff(poses, axis=0), axis=1)
        first, last = np.flatnonzero(rates > IDLE * rates.mean())[[0, -1]].tolist()
        return loop if last - first > (1 - MOST_IDLE) * len(rates) else Window(whole.begin + first, last + 1 - first)
    window = _steadiest(whole, looped=True)
    if window or not hints.whole:
        return window
    # There is no more of it to ask for, so the most is made of what there is.
    return _steadiest(whole, looped=False, half=True) or (loop if stepping else None)


def _turning_points(lead: Array) -> list[int]:
    """Where the lead of one foot is greatest and least, by turns."""
    turns, extreme, rising = [], 0, 1.0 if np.argmax(lead > lead[0] + LEAST_STEP) else -1.0
    for row, value in enumerate(lead.tolist()):
        if rising * (value - lead[extreme]) > 0:
            extreme = row
        elif rising * (lead[extreme] - value) > 2 * LEAST_STEP:
            turns.append(extreme)
            extreme, rising = row, -rising
    return turns


def _swaps(apart: Array) -> Array:
    """A running count of changes of the leading foot. Wobbles at the ends of a step do not count."""
    centred = apart - apart.mean(axis=0)
    if _extent(apart[:, :2]) > _extent(apart[:, 2:]) / 2:  # otherwise it marks time, and the higher foot leads
        centred = centred[:, :2]
    lead = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    low, high = np.percentile(lead, [2, 98])
    side = np.clip((lead - (low + high) / 2) / max((high - low) / 2, STILL), -0.5, 0.5)
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(side)))])


def _candidates(stretch: Stretch, looped: bool, half: bool) -> Array:
    """Rows of (first sample, period in samples, mismatch of the ends): the best period from each start.

    `looped` lets the period end after the stretch does. A `half` ends in the mirror image of its start.
    """
    poses, swaps = stretch.poses, _swaps(stretch.apart) * (1 + half)
    starts = stretch.mirrored if half else poses
    velocities, leaving = np.gradient(poses, axis=0), np.gradient(starts, axis=0)
    rates = np.linalg.norm(velocities, axis=1)
    rows = []
    for first in range(0, len(poses), 1 + len(poses) // MOST_STARTS):
        ends = np.arange(*np.searchsorted(swaps, swaps[first] + np.array(SWAPS)))
        ends = ends[ends >= first + FEWEST_SAMPLES - 1]
        if len(ends) == 0:
            continue
        gaps, along = starts[first] - poses[ends], (leaving[first] + velocities[ends]) / 2
        # Slide each end along the motion to where it meets the start: between samples, or past the last one.
        slide = (gaps * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), STILL**2)
        beyond = (ends == len(poses) - 1) & (first == 0) & looped
        slide = np.clip(slide, -0.5, np.where(beyond, MOST_MISSING / (1 - MOST_MISSING) * ends, 0.5))
        apart = np.linalg.norm(gaps, axis=1)
        unexplained = np.linalg.norm(gaps - slide[:, None] * along, axis=1) > EXPLAINED * apart
        slide = np.where(unexplained, np.minimum(slide, 0.5), slide) * (apart > EXACT)
        lengths = ends - first + slide
        position = np.linalg.norm(gaps - slide[:, None] * along, axis=1)
        kink = np.linalg.norm(velocities[ends] - leaving[first], axis=1)
        # At a key that repeats another a clip may end, and the velocity beyond it is then the next clip's.
        inner = np.linalg.norm(poses[ends] - poses[ends - 1] - starts[first + 1] + starts[first], axis=1)
        velocity = np.where(apart > EXACT, kink, np.minimum(kink, inner)) * LOOK_AHEAD * lengths
        mismatch = np.hypot(position, velocity) / np.linalg.norm(poses[first : ends[-1] + 1].std(axis=0))
        # A range of about one period was cut by someone who meant it to loop, so it gets the benefit of the doubt.
        mismatch -= AS_GOOD * beyond
        mismatch *= np.where(beyond & (mismatch > 0) & (mismatch < WORST_MISMATCH), DOUBT, 1)
        best = np.argmin(mismatch)
        cut_short = first > 0 and ends[best] == len(poses) - 1 and slide[best] >= 0.5
        within = rates[first : ends[best] + 1]
        waiting = max(np.mean(within < IDLE * within.mean()) - MOST_IDLE, 0)
        if mismatch[best] < WORST_MISMATCH and not cut_short:
            rows.append((first, lengths[best], mismatch[best] + waiting))
    return np.array(rows)


def _steadiest(stretch: Stretch, looped: bool, half: bool = False) -> Window | None:
    """Prefer a period that closes well, goes straight, and has the length and speed of most others."""
    candidates, root, yaw = _candidates(stretch, looped, half), stretch.root, stretch.yaw
    if len(candidates) == 0:
        return None
    firsts, lengths, mismatch = candidates.T
    starts = firsts.astype(int)
    if looped and starts[0] == 0 and lengths[0] > len(root) - 2 and mismatch[0] <= mismatch.min():
        return Window(stretch.begin, float(lengths[0]))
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
    return Window(stretch.begin + int(starts[best]), float(lengths[best]) * (1 + half), half=half)
