"""Hands that hold one thing between them: how to tell, and the task that keeps them so far apart."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..body.body import Body, wrists_of
from ..body.segments import CHEST, FOREARM, UPPER_ARM
from ..maths import Array
from ..maths.rotations import apply
from .dynamics import DOFS, JOINTS, Snapshot
from .tasks import JacobianTask

_WIDEST, _STEADY, _AHEAD = 0.65, 0.025, 0.14  # m between the wrists, of change in that, and before the shoulders
_STIFFNESS, _WEIGHT = 1500.0, 120.0  # 1/s², and per m/s²


def wrists_in(body: Body, rotations: Array) -> Array:
    """(..., 2, 3) from the pelvis's origin, in poses (..., 14, 3, 3)."""
    arms = list(FOREARM)
    return np.asarray(
        body.joints(np.zeros(3), rotations)[..., arms, :] + apply(rotations[..., arms, :, :], wrists_of(body))
    )


def hand_span(body: Body, rotations: Array) -> Array:
    return np.asarray(np.linalg.norm(np.diff(wrists_in(body, rotations), axis=-2)[..., 0, :], axis=-1))


def held_apart(body: Body, rotations: Array, window: int | None = None) -> Array:
    """(n,) whether both hands are before the body, and keep their distance for so many poses about each, or for all."""
    spans, window = hand_span(body, rotations), window or 2 * len(rotations)
    reach = wrists_in(body, rotations) - body.joints(np.zeros(3), rotations)[:, list(UPPER_ARM)]
    ahead = apply(reach, rotations[:, CHEST, :, 0]).min(axis=1) > _AHEAD * body.size
    steady = maximum_filter1d(spans, window) - minimum_filter1d(spans, window) < _STEADY * body.size
    return np.asarray(ahead & steady & (spans < _WIDEST * body.size))


def grip_task(body: Body, now: Snapshot, span: float) -> JacobianTask:
    wrists = now.positions[JOINTS][list(FOREARM)] + apply(now.rotations[list(FOREARM)], wrists_of(body))
    (left, right), stiffness = zip(FOREARM, wrists, strict=True), _STIFFNESS / body.size
    apart = float(np.linalg.norm(wrists[0] - wrists[1]))
    way = (wrists[0] - wrists[1]) / (apart + 1e-9)
    row = way @ (now.motions_at(left[0], left[1][None]) - now.motions_at(right[0], right[1][None]))
    wanted = stiffness * (span - apart) - 2 * stiffness**0.5 * way @ (now.velocity_at(*left) - now.velocity_at(*right))
    return JacobianTask(row[:, :DOFS], wanted - row[:, DOFS], _WEIGHT)
