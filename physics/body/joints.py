"""How far each joint turns, and how hard."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..maths import Array, stable
from .body import STANDARD_MASS, Body
from .segments import COUNT, FOOT, HINGES, NAMES, PARENTS, PELVIS, THIGH, UPPER_ARM

# For the left side: least and greatest rotation about X, Y and Z in degrees, then the torque limit in N·m.
_ANATOMY = {
    "pelvis": ((0, 0), (0, 0), (0, 0), 0),
    "abdomen": ((-25, 25), (-20, 45), (-25, 25), 300),
    "chest": ((-25, 25), (-20, 35), (-35, 35), 300),
    "head": ((-40, 40), (-50, 55), (-70, 70), 50),
    "upper_arm": ((-25, 110), (-150, 55), (-95, 85), 80),
    "forearm": ((0, 0), (-150, 0), (0, 0), 50),
    "thigh": ((-35, 55), (-120, 35), (-50, 50), 300),
    "shin": ((0, 0), (0, 150), (0, 0), 300),
    "foot": ((-35, 35), (-48, 58), (-35, 35), 150),
}
MOST_STRENGTH = 5.0
# N·m/kg, a sprinter's peaks on the ground (Schache 2011). The hip's is 4.1 of extension with 3.3 of abduction.
_RUNNING_ANKLE, _RUNNING_HIP = 4.0, 5.2
_HUMAN_INERTIA = 0.26  # of all above the hips about them, in mass × leg², for the most top-heavy of people
_HUMAN_HIPS = 0.17  # half their width in legs, for the broadest
_HUMAN_LEVER = 0.245  # legs from the ankle to the ball, beyond which a person could not rise onto it
_SPARE_RANGE = np.radians(10)  # kept free beyond whatever the user's own poses use
# Bullet measures a swing by two Euler angles, and the second ends at 90°. Hips and shoulders swing furthest about Y,
# so for them that is made the first.
Y_FIRST = [*UPPER_ARM, *THIGH]
_WIDEST_SECOND = np.radians(80)


@dataclass(frozen=True)
class Ranges:
    """A joint is within range while its swing about X and Y, and its twist about Z, are small from `middles`."""

    middles: Array  # (14, 3) rotation vectors, in the parent's frame
    spans: Array  # (14, 3) rad to either side

    def clipped(self, vectors: Array) -> Array:
        """Rotation vectors (14, 3), brought roughly within range."""
        return np.clip(vectors, self.middles - self.spans, self.middles + self.spans)

    def excess(self, local: Array) -> Array:
        """Radians (..., 14, 3) by which joint rotations (..., 14, 3, 3) lie outside; negative inside."""
        relative = Rotation.from_rotvec(self.middles).as_matrix().swapaxes(-1, -2) @ local
        whole = Rotation.from_matrix(relative.reshape(-1, 3, 3))
        twist = Rotation.from_quat(whole.as_quat() * (0, 0, 1, 1) + (0, 0, 0, 1e-12))
        x, y, z = np.moveaxis((whole.inv() * twist).apply((0, 0, 1)).reshape(local.shape[:-1]).clip(-1, 1), -1, 0)
        angles = np.stack([stable.arctan2(y, z), stable.arcsin(x), twist.as_rotvec()[:, 2].reshape(x.shape)], axis=-1)
        turned = [*Y_FIRST, *HINGES]
        angles[..., turned, 0], angles[..., turned, 1] = (
            stable.arcsin(y)[..., turned],
            stable.arctan2(x, z)[..., turned],
        )
        excess = np.abs(angles) - self.spans
        # Towards the pole of the second angle, a large first one is only a small turn.
        across = np.stack([np.hypot(y, z), np.hypot(x, z)], axis=-1)
        excess[..., turned, 1] *= across[..., turned, 1]
        others = [segment for segment in range(COUNT) if segment not in turned]
        excess[..., others, 0] *= across[..., others, 0]
        excess[..., 0, :] = -np.pi
        return excess


def local_rotations(rotations: Array) -> Array:
    """Segment to parent (..., 14, 3, 3), from segment to world. The pelvis keeps its world rotation."""
    local = rotations.copy()
    local[..., 1:, :, :] = rotations[..., PARENTS[1:], :, :].swapaxes(-1, -2) @ rotations[..., 1:, :, :]
    return local


def world_rotations(local: Array) -> Array:
    """The inverse of `local_rotations`. The first few segments may be given alone."""
    rotations = local.copy()
    for segment in range(1, local.shape[-3]):
        rotations[..., segment, :, :] = rotations[..., PARENTS[segment], :, :] @ local[..., segment, :, :]
    return rotations


def heading_of(rotations: Array) -> float:
    """The way that the hips of a pose (14, 3, 3) face, however far they lean."""
    return float(stable.arctan2(-rotations[PELVIS, 0, 1], rotations[PELVIS, 1, 1]))


def joint_ranges(poses: Array) -> Ranges:
    """Human ranges, widened where the character's own poses (n, 14, 3, 3, segment to world) need more."""
    bounds = np.radians([_ANATOMY[name.removesuffix("_l").removesuffix("_r")][:3] for name in NAMES])
    right = np.array([name.endswith("_r") for name in NAMES])
    bounds[right] *= np.array([-1, 1, -1])[:, None]
    human = Ranges(bounds.mean(axis=2), np.ptp(bounds, axis=2) / 2)
    needed = np.maximum(human.excess(local_rotations(poses)).max(axis=0) + _SPARE_RANGE, 0)
    needed[list(HINGES)] = 0
    spans = human.spans + needed
    second = (np.arange(COUNT), [int(segment not in Y_FIRST) for segment in range(COUNT)])
    spans[second] = np.minimum(spans[second], _WIDEST_SECOND)
    return Ranges(human.middles, spans)


def natural_strength(body: Body) -> float:
    """1 for any human shape, and more for one with a trunk that is hard to turn, or with wide hips or long feet."""
    zero = np.tile(np.eye(3), (COUNT, 1, 1))
    centres = (body.joints(np.zeros(3), zero) + body.centres)[: THIGH[0]]
    inertia = body.masses[: THIGH[0]] @ (centres**2).sum(axis=1) + body.inertias[: THIGH[0], 1].sum()
    hips = body.offsets[THIGH[0], 1] / body.leg
    lever = max(max(sole.ball, -sole.heel) for sole in body.soles) / body.leg
    need = max(inertia / (body.mass * body.leg**2) / _HUMAN_INERTIA, hips / _HUMAN_HIPS, lever / _HUMAN_LEVER)
    return max(1.0 if need <= 1 else round(min(1.5 * need, MOST_STRENGTH), 1), body.least_strength)


def torque_limits(body: Body) -> Array:
    """The largest torque (14,) at each joint at strength 1, in N·m."""
    standard = np.array([_ANATOMY[name.removesuffix("_l").removesuffix("_r")][3] for name in NAMES], dtype=float)
    return standard * body.mass / STANDARD_MASS * body.size * body.muscle


def running_limits(body: Body) -> Array:
    """As `torque_limits`, with a runner's ankles and hips."""
    limits = torque_limits(body)
    for joints, peak in ((FOOT, _RUNNING_ANKLE), (THIGH, _RUNNING_HIP)):
        limits[list(joints)] = peak * body.mass * body.size * body.muscle
    return limits
