"""Joints that stiffen against a push. Tracking alone resists only by a segment's inertia, which may be tiny."""

from dataclasses import replace

from ..maths import Array
from ..maths.rotations import skew
from .dynamics import CENTRE, Snapshot


def braced(now: Snapshot, segment: int, force: Array, point: Array) -> Snapshot:
    """The equations of motion with a force at a point, both in the world, less its pull on the whole body.

    The solver then spreads the force's moment over all the joints. Its pull is left for balance to step after.
    """
    moment = skew(point - now.positions[segment]) @ force @ now.rotations[segment]
    load = force @ (now.jacobians[segment] - now.jacobians[CENTRE]) + moment @ now.spin_jacobians[segment]
    return replace(now, bias=now.bias - load)
