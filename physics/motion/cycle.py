"""Cut one closed cycle from a clip: stepping on the spot, on a level floor, towards +X."""

import contextlib
import math
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...errors import CycleError
from ..body.body import Body
from ..body.segments import COUNT, FOOT, HINGES, MIRROR, PARENTS, SHIN, THIGH
from ..maths import Array, stable
from ..maths.rotations import about
from . import stepping
from .clips import Clip, Cycle, Hints
from .closing import close, cut, nearest_rotations
from .period import PICK, Window, facing, find_windows

LEAST_TRAVEL = 0.5  # of a foot's fore-aft excursion: less in a period is drift; a walk covers about 1.6
PLAIN = 0.3  # the oddness up to which a cycle is a plain walk, and by which another must be plainer
NOTICEABLE_GAP = math.radians(10)
NOTICEABLE_STRAY = 0.02  # of the cycle
LURCH = 0.15  # legs that the hips may go ahead of steady travel and behind it; people's go about 0.04
SAMPLES = 64

_LEGS = [*THIGH, *SHIN]
_NO_HINTS = Hints()


def find_cycle(body: Body, clip: Clip, hints: Hints = _NO_HINTS) -> Cycle:
    """The steadiest period of `clip`, closed and resampled. Raises CycleError if its feet take no steps.

    If that period is not a plain walk and another part of the clip is, it is that part's.
    """
    if not (np.isfinite(clip.root).all() and np.isfinite(clip.rotations).all()):
        raise CycleError("The cycle has poses that are not numbers. Look for bones scaled to zero, or broken drivers.")
    windows = find_windows(body, clip, hints)
    best: Cycle | CycleError
    try:
        first = next(windows)
        best = first if isinstance(first, CycleError) else _cut_cycle(body, clip, first, hints)
    except CycleError as error:
        best = error
    # Without a name to go by, a few steps in an attack or a dance do not make it a walk.
    needed = stepping.oddness(body, best) - PLAIN if isinstance(best, Cycle) else math.inf
    needed = needed if hints.walk else min(needed, 2 * PLAIN)
    for window in dict.fromkeys(windows) if needed > 0 else ():
        with contextlib.suppress(CycleError):
            assert isinstance(window, Window)
            other = _cut_cycle(body, clip, window, hints)
            if (odd := stepping.oddness(body, other) + other.gap) < needed:
                best, needed = other, odd
    if isinstance(best, CycleError):
        raise best
    return best


def _cut_cycle(body: Body, clip: Clip, window: Window, hints: Hints) -> Cycle:
    start, period = window.first * clip.interval, window.length * clip.interval
    span = (clip.interval, start, period / (1 + window.half), SAMPLES // (1 + window.half), window.skipped)
    root, rotations = cut(clip.root, *span), nearest_rotations(cut(clip.rotations, *span))
    root, rotations = _with_other_step(root, rotations) if window.half else (root, rotations)
    root, rotations = _straighten(root, rotations)
    chord = np.linalg.norm(rotations[-1, _LEGS, :, 2] - rotations[0, _LEGS, :, 2], axis=1).max()
    gap = float(2 * stable.arcsin(min(chord / 2, 1)))
    advance = root[-1] - root[0]
    root, rotations = close(root), _close_joints(rotations)
    if hints.walk or np.linalg.norm(advance) > LURCH * body.leg:  # any other lurch may be a lunge
        root = _without_lurch(root, float(facing(rotations).mean()), body.leg)
    cycle = Cycle(start, period, 0.0, None, root, rotations, window.skipped, gap, hints)
    return _facing_forward(body, replace(cycle, warnings=_repairs(window, gap)), advance)


def _without_lurch(root: Array, faces: float, leg: float) -> Array:
    """Travel that eases in and out, or that snaps back to its start, would hide how the feet move under the hips."""
    ahead = stepping.direction(faces)
    along = (root - root.mean(axis=0)) @ ahead
    return root - np.outer(along, ahead) if np.ptp(along) > LURCH * leg else root


def _repairs(window: Window, gap: float) -> tuple[str, ...]:
    warnings = []
    if window.half:
        warnings.append("The action holds less than two whole steps, so the second is a mirror image of the first.")
    # One sample beyond the motion's end is only read to interpolate.
    stray = sum(row < window.first + window.length + 0.5 for row in window.skipped)
    if stray > NOTICEABLE_STRAY * window.length and not window.half:
        warnings.append(
            f"For {stray / window.length:.0%} of the cycle the pose jumps away from the walk, as at a stray key. "
            "That part is bridged."
        )
    if gap > NOTICEABLE_GAP:
        warnings.append(
            f"The cycle does not loop: a leg ends {math.degrees(gap):.0f}° from where it starts. "
            "The difference is spread over the cycle."
        )
    return tuple(warnings)


def _facing_forward(body: Body, cycle: Cycle, advance: Array) -> Cycle:
    """A closed cycle, which had this `advance` (3,) in one period, turned to walk along +X."""
    cycle, walked = _with_heading(body, cycle), cycle.hints.walk
    ankles = body.joints(cycle.root, cycle.rotations)[:, FOOT]
    heading, travel, warnings = cycle.heading, None, list(cycle.warnings)
    backwards, course = stepping.steps_back(ankles, heading, body.leg), float(stable.arctan2(advance[1], advance[0]))
    if np.linalg.norm(advance[:2]) > LEAST_TRAVEL * stepping.excursion(ankles, heading):
        if walked and not backwards and (off := stepping.off_course(course, heading)) > stepping.SIDEWAYS:
            warnings.append(
                f"The cycle travels {math.degrees(off):.0f}° away from the way that it steps, so its travel is ignored."
            )
        else:
            heading, travel = course, float(np.linalg.norm(advance))
    elif backwards and walked:
        warnings.append(
            "The cycle lifts each foot as it moves back, as in a backward walk. It is walked forwards, on the foot "
            "that moves back."
        )
    elif backwards:
        heading += np.pi

    to_forward = about(2, np.array(-heading))
    root, rotations = cycle.root @ to_forward.T, to_forward @ cycle.rotations
    root = root - root.mean(axis=0) * (1, 1, 0)
    if travel is not None:
        # On a slope the legs follow the floor, while the trunk stays over the feet: so only the legs are levelled.
        legs = [*_LEGS, *FOOT]
        rotations[:, legs] = (
            Rotation.from_rotvec([0, stable.arcsin(advance[2] / travel), 0]).as_matrix() @ rotations[:, legs]
        )
    return replace(cycle, heading=heading, travel=travel, root=root, rotations=rotations, warnings=tuple(warnings))


def _with_heading(body: Body, cycle: Cycle) -> Cycle:
    """The cycle with the line along which it steps. Raises CycleError if its feet do not take turns."""
    faces, ankles = float(facing(cycle.rotations).mean()), body.joints(cycle.root, cycle.rotations)[:, FOOT]
    heading = stepping.stepping_axis(ankles, faces)
    if cycle.hints.walk and stepping.off_course(heading, faces) > stepping.SIDEWAYS:
        heading = faces  # a waddle
    if not stepping.marks_time(ankles, heading, body.leg):
        stepping.require_turns(ankles @ stepping.direction(heading), cycle.hints)
        return replace(cycle, heading=heading)
    stepping.require_turns(ankles[..., 2] - cycle.root[:, 2:], cycle.hints)
    if not cycle.hints.walk:
        raise CycleError(f"The feet go up and down but never step forward, as in marking time. {PICK}")
    warning = (
        "The feet go up and down but never step forward. To walk, each leg swings "
        f"{math.degrees(stepping.GIVEN_SWING):.0f}° forward and back."
    )
    rotations = stepping.with_steps(cycle.rotations, ankles, faces)
    return replace(cycle, heading=faces, rotations=rotations, warnings=(*cycle.warnings, warning))


def _with_other_step(root: Array, rotations: Array) -> tuple[Array, Array]:
    """One step, and then its mirror image. What they lack of meeting is spread over both."""
    left = stepping.direction(float(facing(rotations)[[0, -1]].mean()) + np.pi / 2)
    flip = np.eye(3) - 2 * np.outer(left, left)

    def reflected(turns: Array) -> Array:
        return np.asarray(flip @ turns[..., MIRROR, :, :] * (1, -1, 1))

    shares = np.linspace(0, 0.5, len(root))[:, None, None, None]
    start, end = reflected(rotations[-1]) - rotations[0], reflected(rotations[0]) - rotations[-1]
    rotations = nearest_rotations(rotations + shares * end + shares[::-1] * start)
    onward = root[-1] + (root[1:] - root[0]) @ flip
    return np.concatenate([root, onward]), np.concatenate([rotations, reflected(rotations[1:])])


def _straighten(root: Array, rotations: Array) -> tuple[Array, Array]:
    """Unbend a curved route, keeping the distance walked and the direction at its middle."""
    yaw = facing(rotations)
    unturn = np.linspace(0.5, -0.5, len(root)) * (yaw[-1] - yaw[0])
    steps = np.einsum("nij,nj->ni", about(2, (unturn[1:] + unturn[:-1]) / 2), np.diff(root, axis=0))
    return np.cumsum(np.vstack([root[0], steps]), axis=0), about(2, unturn)[:, None] @ rotations


def _close_joints(rotations: Array) -> Array:
    """Close each joint against its parent, so that knees and elbows stay hinges."""
    local = rotations.copy()
    local[:, 1:] = rotations[:, PARENTS[1:]].swapaxes(-1, -2) @ rotations[:, 1:]
    closed = close(local)
    # Resampling world rotations between keys leaves a hinge slightly off its axis.
    hinges = list(HINGES)
    closed[:, hinges, 1, :] = closed[:, hinges, :, 1] = (0.0, 1.0, 0.0)
    closed = nearest_rotations(closed)
    for segment in range(1, COUNT):
        closed[:, segment] = closed[:, PARENTS[segment]] @ closed[:, segment]
    return closed
