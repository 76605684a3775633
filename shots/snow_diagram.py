"""The overlay's arrows for each frame of a run, in scene units."""

import numpy as np

from ..physics.body.segments import GRAVITY
from ..physics.maths import Array
from ..physics.maths.transforms import dot, unit
from ..physics.scenarios.snowboard import Ride
from ..retarget.bake.character import RiggedCharacter
from ..retarget.bake.playback import frame_times

FORCE = 2.0  # legs of arrow for a force of one body weight
VELOCITY = 0.3  # s of travel that an arrow shows
DIRECTION = 1.4  # legs


def diagram(ride: Ride, character: RiggedCharacter, fps: float) -> tuple[Array, Array, Array]:
    """Arrows (frames, 9, 2, 3), the current gate and balance (frames, 2), and the gates (k, 3)."""
    trace, body, interval = ride.trace, ride.take.body or character.body, ride.take.interval
    origins, normals, rotations = trace.poses[:, :3], trace.normals, trace.rotations

    def flat(vectors: Array) -> Array:
        return vectors - dot(vectors, normals)[:, None] * normals

    up = DIRECTION * body.leg * rotations[:, :, 2]
    heading = DIRECTION * body.leg * unit(flat(rotations[:, :, 0]))
    vectors = np.stack(
        [up, flat(up), heading, VELOCITY * flat(trace.velocities), VELOCITY * flat(trace.centre_velocities)], 1
    )
    vectors = np.concatenate([trace.forces * FORCE * body.leg / (body.mass * GRAVITY * body.gravity), vectors], axis=1)
    tails = np.concatenate([origins[:, None] + trace.arms, np.stack([origins] * 4 + [trace.centres], axis=1)], axis=1)
    arrows = np.stack([tails, tails + vectors], axis=2) / character.measured.scale

    places = frame_times(len(arrows), interval, fps) / interval
    first = np.minimum(places.astype(int), len(arrows) - 2)
    arrows = arrows[first] + (places - first)[:, None, None, None] * (arrows[first + 1] - arrows[first])
    return arrows, np.column_stack([trace.gates, trace.balanced])[first], ride.gates / character.measured.scale
