"""Whether the feet of a closed cycle take steps, which way those lead, and how like a plain walk they are."""

import numpy as np

from ...errors import CycleError
from ..body.body import Body
from ..body.segments import FOOT, GRAVITY, PELVIS, SHIN, THIGH
from ..maths import Array, stable
from ..maths.rotations import about
from .clips import Cycle, Hints
from .contacts import find_plants, ground_travel
from .period import LEAST_STEP, PICK, facing, idling

SIDEWAYS = np.radians(50)  # between the way the body faces and the way it goes
STEP_LAG = (0.27, 0.73)  # of a cycle, between one foot's step and the other's
# The least correlation of the feet's motions, and the least that one may be of the other, as in a drag.
ALIKE, LOOSELY_ALIKE = (0.75, 0.25), (0.35, 0.1)
IN_STEP = 0.25  # the correlation, at no lag, above which the feet move together
CLEAR_LIFT = 0.015  # legs: how much higher a foot must pass one way than the other to show which is its swing
MARKING_TIME = 0.35  # of a foot's rise: the most that it then moves to and fro
GIVEN_SWING = np.radians(6)  # of legs that mark time, to each side

# Where a plain walk ends, and how far beyond that counts as 1.
CROUCHED = (0.88, -0.1)  # legs from hip to ankle, of the straighter leg
HURRIED = (0.8, 0.5)  # Froude number
SHUFFLED = (0.3, -0.2)  # legs that a foot moves to and fro
UNLIKE = (0.92, -0.2)  # the likeness of the feet
SPLIT = (0.35, 0.35)  # of a foot's excursion, by which it stays ahead of the other
TWISTED = (np.radians(45), np.radians(30))  # the range of the pelvis's facing
UNCLOSED = (np.radians(10), np.radians(25))
PAUSED = (0.25, 0.25)  # of the cycle, in which the feet stay as they are
ASKEW = np.radians(5)
WAITING = 0.15  # of the feet's mean speed


def direction(angle: float) -> Array:
    return np.array([stable.cos(angle), stable.sin(angle), 0.0])


def off_course(heading: float, faces: float) -> float:
    return float(abs((heading - faces + np.pi) % (2 * np.pi) - np.pi))


def stepping_axis(ankles: Array, faces: float) -> float:
    """The line along which feet stepping on the spot (n, 2, 3) move to and fro, by the end that the body faces."""
    level = (ankles - ankles.mean(axis=0))[..., :2]
    axis = np.linalg.eigh(np.einsum("nsi,nsj->ij", level, level))[1][:, -1]
    if axis @ direction(faces)[:2] < 0:
        axis = -axis
    return float(stable.arctan2(axis[1], axis[0]))


def excursion(ankles: Array, heading: float) -> float:
    return float(np.ptp(ankles @ direction(heading), axis=0).mean())


def steps_back(ankles: Array, heading: float, leg: float) -> bool:
    """A foot swings forward high and comes back low, so the area of its loop has the sign of the walk."""
    along = ankles @ direction(heading)
    area = (ankles[..., 2] * (np.roll(along, -1, axis=0) - np.roll(along, 1, axis=0))).sum() / 4
    return bool(area < -CLEAR_LIFT * leg * excursion(ankles, heading))


def _likeness(motions: Array) -> tuple[float, float, float]:
    """For two feet (n, 2): their correlation a step apart, the smaller over the larger, and their correlation now."""
    left, right = (motions - motions.mean(axis=0)).T
    small, large = np.sort(np.maximum(np.linalg.norm([left, right], axis=1), 1e-9))
    shifts = np.unique((len(motions) * np.linspace(*STEP_LAG, len(motions))).astype(int))
    later = max(left @ np.roll(right, shift) for shift in shifts)
    return later / (small * large), small / large, left @ right / (small * large)


def require_turns(motions: Array, hints: Hints) -> None:
    """Refuse a lunge or a kick. In a walk, even a limp, each foot (n, 2) does what the other did a step before."""
    alike, share, together = _likeness(motions)
    least = LOOSELY_ALIKE if hints.walk else ALIKE
    if alike < least[0] or share < least[1] or together > IN_STEP:
        raise CycleError(f"The feet move, but do not take turns to step, as in a lunge, a kick or a dance. {PICK}")


def slant(cycle: Cycle) -> float:
    """rad between the way that the body faces and the way that it goes."""
    return off_course(0.0, float(facing(cycle.rotations).mean()))


def marks_time(ankles: Array, heading: float, leg: float) -> bool:
    """Whether the feet rise by turns and go nowhere. Raises CycleError if they do neither."""
    apart = ankles[:, 0] - ankles[:, 1]
    level, rise = np.ptp(apart @ direction(heading)) / leg, np.ptp(apart[:, 2]) / leg
    if max(level, rise) < LEAST_STEP:
        raise idling(max(level, rise))
    return bool(level < max(LEAST_STEP, min(MARKING_TIME * rise, 2 * LEAST_STEP)))


def with_steps(rotations: Array, ankles: Array, heading: float) -> Array:
    """Legs that mark time, swung so that the higher foot goes forward."""
    higher = ankles[:, 0, 2] - ankles[:, 1, 2]
    lead = np.cumsum(higher - higher.mean())
    lead = (2 * lead - lead.max() - lead.min()) / np.ptp(lead)
    turned, swung = about(2, np.array(heading)), rotations.copy()
    for side, sign in enumerate((-1, 1)):
        leg = [THIGH[side], SHIN[side]]
        swung[:, leg] = (turned @ about(1, sign * GIVEN_SWING * lead) @ turned.T)[:, None] @ rotations[:, leg]
    return swung


def oddities(body: Body, cycle: Cycle) -> dict[str, float]:
    """How far a cycle is from a plain upright walk, in each of several ways. At 1 it is plainly something else."""
    joints = body.joints(cycle.root, cycle.rotations) / body.leg
    along = joints[:, FOOT, 0]
    swept, lead = np.ptp(along, axis=0).mean(), along[:, 0] - along[:, 1]
    alike, share, _ = _likeness(along)
    speeds = np.linalg.norm(np.diff(joints[:, FOOT] - joints[:, PELVIS, None], axis=0), axis=2).sum(axis=1)
    speed = ground_travel(body, cycle, find_plants(body, cycle, firm=False)) / cycle.period
    measures = {
        "crouches": (np.linalg.norm(joints[:, THIGH] - joints[:, FOOT], axis=2).max(axis=1).mean(), CROUCHED),
        "runs": (speed**2 / (GRAVITY * body.leg), HURRIED),
        "goes backwards or sideways": (slant(cycle), (SIDEWAYS, ASKEW)),
        "hardly steps": (swept, SHUFFLED),
        "steps unevenly": (alike * 2 * share / (1 + share**2), UNLIKE),
        "keeps one foot ahead": (abs(lead.mean()) / swept, SPLIT),
        "turns about": (np.ptp(facing(cycle.rotations)), TWISTED),
        "does not loop": (cycle.gap, UNCLOSED),
        "stands for long": (np.mean(speeds < WAITING * speeds.mean()), PAUSED),
    }
    return {name: max(float((value - limit) / span), 0.0) for name, (value, (limit, span)) in measures.items()}


def oddness(body: Body, cycle: Cycle) -> float:
    return sum(oddities(body, cycle).values())
