"""Balls that fill each segment's mesh, so that a body that lies on them lies on its skin.

On a flat ground only a shape's reach in each direction matters. Each direction is given to the ball that reaches
furthest that way, and each ball is then fitted to the mesh's reach in its directions, as in k-means.
"""

from collections.abc import Sequence

import numpy as np

from ...physics.body.body import Body
from ...physics.body.segments import CHEST, COUNT, FOOT, FOREARM, HEAD, PELVIS, SHIN
from ...physics.maths import Array, stable
from ...physics.maths.transforms import X, Y, Z
from .shapes import FEWEST_POINTS, SLIM, TRUNK

_TURNS, _HEIGHTS = np.pi * (3 - 5**0.5) * np.arange(160), np.linspace(-1, 1, 162)[1:-1]
DIRECTIONS = np.column_stack([*np.sqrt(1 - _HEIGHTS**2) * [stable.cos(_TURNS), stable.sin(_TURNS)], _HEIGHTS])
_ROWS = np.column_stack([DIRECTIONS, np.ones(len(_HEIGHTS))])  # times a ball, its reach in each
_JOINED = 1 / (
    1 + np.square(np.square(np.square(_HEIGHTS / 0.6)))
)  # along Z a segment meets its neighbours, and not the ground
_ROUNDS, _MOST_POINTS = 5, 1500
_SINKING = 4.0  # times as bad as floating
_KEPT = 0.15  # the weight of a ball's first guess, against 1 for a direction
_SOLE_GAP, _TOES = 0.014, 0.6  # legs under a foot's balls; the share of their length that bent toes stand up
_THINNEST = 0.02  # legs


def fit_flesh(body: Body, forearms: Array, clouds: Sequence[Array], wrists: Sequence[float]) -> Array:
    """For `Body.flesh`. `forearms` are their lengths, and `clouds` each segment's vertices in its frame.

    The `wrists` are the least radii with which each hand, and what it holds, can be kept out of the ground.
    """
    rows = []
    for segment in range(COUNT):
        balls = _guess(body, segment, forearms)
        if segment not in FOOT and len(cloud := clouds[segment]) >= FEWEST_POINTS:
            balls = _fitted(balls, cloud[:: 1 + len(cloud) // _MOST_POINTS], segment, _THINNEST * body.leg)
        if segment in FOREARM:
            balls[-1, 3] = max(balls[-1, 3], wrists[FOREARM.index(segment)])
        rows.append(np.column_stack([np.full(len(balls), segment), balls]))
    return np.concatenate(rows)


def _guess(body: Body, segment: int, forearms: Array) -> Array:
    """(balls, 4) from its capsule."""
    ends, radius = body.capsules[segment], body.radii.item(segment) / SLIM
    if segment in FOOT:
        sole, radius = body.soles[FOOT.index(segment)], SLIM * radius
        low = radius + _SOLE_GAP * body.leg - sole.depth
        toes = max(low, _TOES * (sole.tip - sole.ball) - sole.depth)
        centres = np.array([(sole.heel + radius, sole.middle, low), (sole.ball - radius, sole.middle, toes)])
    elif segment == HEAD:
        centres = ends[0] + radius / 4 * np.array([-X, X - 2 * Z, X])
    elif segment in TRUNK:
        ends = ends + np.outer((-1, 1), Y) * radius / 8
        centres = np.vstack([ends - Z * radius / 3, ends + Z * radius / 3]) if segment in (PELVIS, CHEST) else ends
    else:
        length = forearms[FOREARM.index(segment)] if segment in FOREARM else -body.offsets[segment + 1, 2]
        centres = np.outer((0, length - radius * (segment in SHIN)), -Z)
    return np.column_stack([centres, np.full(len(centres), radius)])


def _fitted(guess: Array, cloud: Array, segment: int, thinnest: float) -> Array:
    reach, balls = (cloud @ _ROWS[:, :3].T).max(axis=0), guess
    shown = np.where(_HEIGHTS > 0, 1, _JOINED) if segment == HEAD else _JOINED
    shown = np.where(_HEIGHTS < 0, 1, _JOINED) if segment == PELVIS else shown
    kept = _KEPT * np.array([1, 1, 1 if segment in (HEAD, *TRUNK) else 1e3, 1])  # a limb's stay at its joints
    for _ in range(_ROUNDS):
        reaches = _ROWS @ balls.T
        weights = shown * np.where(reaches.max(axis=1) < reach, _SINKING, 1)
        own = (reaches.argmax(axis=1) == np.arange(len(balls))[:, None]) * weights
        rows = _ROWS.T * own[:, None]
        balls = np.linalg.solve(rows @ _ROWS + np.diag(kept), (rows @ reach + kept * guess)[..., None])[..., 0]
        balls[:, 3] = np.maximum(balls[:, 3], thinnest)
    # One that reaches furthest nowhere has kept its guess, which may stand out of the mesh.
    balls[:, 3] -= np.clip(np.median(_ROWS @ balls.T - reach[:, None], axis=0), 0, balls[:, 3] - thinnest)
    return balls
