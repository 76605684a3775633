"""Cut one closed cycle from a clip: walking on the spot, on a level floor, facing +X."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...errors import CycleError
from ..body.body import Body
from ..body.segments import COUNT, FOOT, HINGES, PARENTS, SHIN, THIGH
from ..maths import Array, stable
from ..maths.rotations import about
from .clips import Clip, Cycle
from .closing import close, cut, nearest_rotations
from .period import PICK, facing, find_window

LEAST_TRAVEL = 0.5  # of a foot's fore-aft excursion: less in a period is drift; a walk covers about 1.6
SIDEWAYS, BACKWARDS = np.radians(50), np.radians(130)  # between the way the body faces and the way it goes
STEP_LAG = (0.35, 0.65)  # of a cycle, between one foot's step and the other's
ALIKE = 0.8  # 1 if the feet's fore-aft motions are the same; 0.8 if one is half the other
CLEAR_LIFT = 0.01  # legs: how much higher a foot must pass one way than the other to show which is its swing


def find_cycle(body: Body, clip: Clip, samples: int = 64) -> Cycle:
    """The steadiest period of `clip`, closed and resampled. Raises CycleError if it holds no forward walk."""
    if not (np.isfinite(clip.root).all() and np.isfinite(clip.rotations).all()):
        raise CycleError("The cycle has poses that are not numbers. Look for bones scaled to zero, or broken drivers.")
    window = find_window(body, clip)
    start, period = window.first * clip.interval, window.length * clip.interval
    root = cut(clip.root[: window.last + 1], clip.interval, start, period, samples)
    rotations = nearest_rotations(cut(clip.rotations[: window.last + 1], clip.interval, start, period, samples))
    root, rotations = _straighten(root, rotations)

    advance = root[-1] - root[0]
    root, rotations = close(root), _close_joints(rotations)
    ankles = body.joints(root, rotations)[:, FOOT]
    faces = float(facing(rotations).mean())
    heading, excursion = _stepping_direction(ankles, faces, body.leg)
    _require_turns(ankles[..., :2] @ (stable.cos(heading), stable.sin(heading)))
    travel = None
    if np.linalg.norm(advance[:2]) > LEAST_TRAVEL * excursion:
        heading, travel = float(stable.arctan2(advance[1], advance[0])), float(np.linalg.norm(advance))
    _require_forwards(heading - faces)

    to_forward = about(2, np.array(-heading))
    root, rotations = root @ to_forward.T, to_forward @ rotations
    root = root - root.mean(axis=0) * (1, 1, 0)
    if travel is not None:
        # On a slope the legs follow the floor, while the trunk stays over the feet: so only the legs are levelled.
        legs = [*THIGH, *SHIN, *FOOT]
        rotations[:, legs] = (
            Rotation.from_rotvec([0, stable.arcsin(advance[2] / travel), 0]).as_matrix() @ rotations[:, legs]
        )
    return Cycle(start, period, heading, travel, root, rotations)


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


def _stepping_direction(ankles: Array, faces: float, leg: float) -> tuple[float, float]:
    """The way that feet stepping on the spot (n, 2, 3) would carry the body, and how far they move to and fro."""
    level = (ankles - ankles.mean(axis=0))[..., :2]
    axis = np.linalg.eigh(np.einsum("nsi,nsj->ij", level, level))[1][:, -1]
    if axis @ (stable.cos(faces), stable.sin(faces)) < 0:
        axis = -axis
    along = level @ axis
    excursion = float(np.ptp(along, axis=0).mean())
    # A foot swings forward high and comes back low, so the area of its loop has the sign of the walk.
    area = (ankles[..., 2] * (np.roll(along, -1, axis=0) - np.roll(along, 1, axis=0))).sum() / 4
    if area < -CLEAR_LIFT * leg * excursion:
        axis = -axis
    return float(stable.arctan2(axis[1], axis[0])), excursion


def _require_turns(along: Array) -> None:
    """Refuse a lunge or a kick. In a walk, even a limp, each foot (n, 2) does what the other did a step before."""
    left, right = (along - along.mean(axis=0)).T
    shifts = np.unique((len(along) * np.linspace(*STEP_LAG, len(along))).astype(int))
    likeness = max(2 * left @ np.roll(right, shift) for shift in shifts) / (left @ left + right @ right)
    if likeness < ALIKE or left @ right > 0:
        raise CycleError(f"The feet move, but do not take turns to step, as in a lunge, a kick or a dance. {PICK}")


def _require_forwards(angle: float) -> None:
    off = abs((angle + np.pi) % (2 * np.pi) - np.pi)
    if off > SIDEWAYS:
        raise CycleError(
            f"The cycle walks {'backwards' if off > BACKWARDS else 'sideways'}: its steps go {np.degrees(off):.0f}° "
            "away from the way the body faces. Pick a forward walk under Surefoot > Cycle. If this is one, check "
            "left and right under Surefoot > Bones."
        )
