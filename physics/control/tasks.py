"""What a behaviour asks of the whole-body solver: a posture, tasks to meet, and supports to push on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.segments import CHEST, COUNT, FOOT
from ..maths import Array
from .dynamics import DOFS, Snapshot

# A reference motion has a row for each segment against its parent, and then for these against the world.
AIMED = (CHEST, *FOOT)
TURNS = COUNT + len(AIMED)


class AttitudeTask(NamedTuple):
    """Spring a segment towards a rotation in the world. Rates are angular, in the segment's own frame."""

    segment: int
    rotation: Array
    velocity: Array
    acceleration: Array
    weights: Sequence[float]  # (3,) per rad/s², for the standard body


class Posture(NamedTuple):
    """Where each joint is sprung to, as far as the tasks leave it free. The pelvis's row is against the world."""

    rotations: Array  # (14 or TURNS, 3, 3)
    velocities: Array = np.zeros((COUNT, 3))  # angular, each in its own segment's frame
    accelerations: Array = np.zeros((COUNT, 3))

    def aim(self, segment: int, weights: Sequence[float]) -> AttitudeTask:
        """The task for one of `AIMED`, from its row of a reference motion."""
        row = COUNT + AIMED.index(segment)
        return AttitudeTask(segment, self.rotations[row], self.velocities[row], self.accelerations[row], weights)


class PointTask(NamedTuple):
    """Accelerate one of the points that `Dynamics` tracks, or a weighted mean of several."""

    points: tuple[int, ...]
    acceleration: Sequence[float]  # (3,) m/s² in the world
    weights: Sequence[float]  # (3,) per m/s²
    shares: tuple[float, ...] = (1.0,)


class JacobianTask(NamedTuple):
    """Any other: `jacobian` (k, DOFS) times the body's accelerations should be `acceleration` (k,)."""

    jacobian: Array
    acceleration: Array
    weight: Array | float = 1.0


Task = AttitudeTask | PointTask | JacobianTask


class Support(NamedTuple):
    """Points of one segment that may push on a surface, within its friction."""

    segment: int
    active: tuple[bool, ...]  # which of them are down
    surface: Array  # (3, 3) its frame, with Z the normal; longer X and Y grant more grip
    load: float  # the share of the weight that it should carry
    points: Array | None = None  # (k, 3) in the world; None is the four corners of a foot's sole


class Slide(NamedTuple):
    """A contact that slips, so that its friction is no choice: it comes with the load."""

    force: Array  # (DOFS,) the generalised force of both, for each newton of load


def held_still(now: Snapshot, support: Support, damping: float, weight: float) -> JacobianTask:
    """Bring the middle of a support's own points to rest, at a rate of `damping` (1/s)."""
    assert support.points is not None
    point = support.points.mean(axis=0)
    motion, velocity = now.motions_at(support.segment, point[None])[0], now.velocity_at(support.segment, point)
    return JacobianTask(motion[:, :DOFS], -damping * velocity - motion[:, DOFS], weight)
