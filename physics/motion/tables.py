"""A cycle as smooth tables over its phase."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ..body.body import Body
from ..body.joints import local_rotations
from ..body.segments import FOOT, THIGH
from ..maths import Array
from .clips import Cycle

ROWS = 256
PHASES = np.linspace(0, 1, ROWS + 1)
BLUR = 0.016  # of the cycle: takes out capture noise and the corners of linear keys


@dataclass(frozen=True)
class Tables:
    """A cycle, smoothed and tabled over phase from 0 to 1 inclusive."""

    posture: Array  # (phase, 14, 3) joint rotation vectors
    feet: Array  # (phase, side, 3) yaw, roll and pitch
    ankles: Array  # (phase, side, 3)
    knee_axes: Array  # (phase, side, 3)
    poses: Array  # the cycle's own samples

    @classmethod
    def of(cls, body: Body, cycle: Cycle, blur: float = BLUR) -> "Tables":
        count = len(cycle.root)
        local = Rotation.from_matrix(local_rotations(cycle.rotations).reshape(-1, 3, 3))
        feet = Rotation.from_matrix(cycle.rotations[:, FOOT].reshape(-1, 3, 3)).as_euler("ZXY")
        return cls(
            tabled(local.as_rotvec().reshape(count, -1, 3), blur),
            tabled(feet.reshape(count, 2, 3), blur),
            tabled(body.joints(cycle.root, cycle.rotations)[:, FOOT], blur),
            tabled(cycle.rotations[..., 1][:, THIGH], blur),
            cycle.rotations,
        )


def tabled(samples: Array, blur: float = BLUR) -> Array:
    """Samples of one period as a smooth table over `PHASES`."""
    closed = np.concatenate([samples, samples[:1]])
    return blurred(CubicSpline(np.linspace(0, 1, len(closed)), closed, bc_type="periodic")(PHASES), blur)


def blurred(table: Array, width: float) -> Array:
    smooth = gaussian_filter1d(table[:-1], width * ROWS, axis=0, mode="wrap")
    return np.concatenate([smooth, smooth[:1]])
