"""Ground that moves, and the places that go with it."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from ..physics.maths import Array
from ..physics.maths.transforms import compose, invert, move, split
from ..physics.world.ground import Ground
from ..physics.world.platforms import MovingGround

BETWEEN = 5  # poses for each frame: a platform that kept one velocity for a whole frame would jolt at each
_FIXED = 1e-3  # m


def moves_of(track: Array, scale: float) -> Array:
    """For `Platform.moves`, from an object's matrices (n, 4, 4) on each frame."""
    turns = Rotation.from_matrix(split(track)[0]).as_quat()
    turns[1:] *= np.cumprod(np.sign((turns[1:] * turns[:-1]).sum(axis=1, keepdims=True)), axis=0)
    frames = np.arange((len(track) - 1) * BETWEEN + 1) / BETWEEN
    table = PchipInterpolator(np.arange(len(track)), np.hstack([track[:, :3, 3] * scale, turns]))(frames)
    poses = compose(Rotation.from_quat(table[:, 3:]).as_matrix(), table[:, :3])
    return np.asarray(poses @ invert(poses[0]))


def carrier_of(ground: Ground | None, track: Array) -> tuple[int, Array]:
    """The piece of the ground on which a place (n, 3) moves least, and its track on that as it lies at the start."""
    options = [(-1, track)]
    for number, platform in enumerate(ground.platforms if isinstance(ground, MovingGround) and len(track) > 1 else ()):
        moves = platform.moves[::BETWEEN]
        rows = np.arange(max(len(moves), len(track)))
        own = move(invert(moves.take(rows, 0, mode="clip")), track.take(rows, 0, mode="clip"))
        options.append((number, own[:1] if np.ptp(own, axis=0).max() < _FIXED else own))
    return min(options, key=lambda each: float(np.ptp(each[1], axis=0).sum()))
