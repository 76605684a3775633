"""What a plan must keep to: supports stay put, the rest clears the ground, hinges bend one way, and legs pass."""

from collections.abc import Iterator

import numpy as np

from ...body.body import Body
from ...body.joints import world_rotations
from ...body.segments import FOOT, FOREARM, PELVIS, SHIN
from ...control.dynamics import DOFS, OWNERS
from ...control.kinematics import SOLE_POINTS, Knots
from ...maths import Array, stable
from ...maths.rotations import apply
from ...world.ground import Ground, heights_under
from .gains import TrackGains
from .normal import Rows
from .reference import TrackReference

_HINGES = [*SHIN, *FOREARM]
_HINGE_DOFS = [3 + int(np.flatnonzero(OWNERS == hinge)[0]) for hinge in _HINGES]
_BENDING = np.array([1, 1, -1, -1])
_STRAIGHTEST, _MOST_BENT, _HINGE_PLAY = 0.04, 2.55, 0.03  # rad
_PASSING = np.array([SHIN[0], FOOT[0], SHIN[1], FOOT[1]])
_RISING = 3  # knots in which a foot gains its clearance


def _at_least(gaps: Array, jacobians: Array, tolerance: Array | float) -> Rows:
    """Zero where the gaps are positive. The corner is rounded, or a plan would chatter across it."""
    inside = np.clip(1 - gaps / tolerance, 0, 2)
    residuals = inside**2 / 4 + np.maximum(-gaps / tolerance - 1, 0)
    return Rows(residuals, (jacobians * (-inside / 2 / tolerance)[..., None],))


class Bounds:
    def __init__(self, body: Body, score: TrackReference, ground: Ground) -> None:
        self._body, self._ground, rotations = body, ground, world_rotations(score.local)
        joints, self._soles = body.joints(score.root, rotations), np.arange(len(score.pads.radii)) < SOLE_POINTS
        self._points, self._lefts = score.pads.lowest(joints, rotations), rotations[:, PELVIS, :, 1]
        self._widths = self._across(joints, self._lefts)

    @staticmethod
    def _across(joints: Array, lefts: Array) -> Array:
        """(knots, 2) from the right knee to the left, and likewise for the ankles."""
        return apply(joints[:, _PASSING[:2]] - joints[:, _PASSING[2:]], lefts)

    def floors(self, points: Array) -> Array:
        return heights_under(self._ground, points, float(points[0, :, 2].min()))

    def rows(
        self, knots: Knots, points: Array, jacobians: Array, first: int, down: Array, gains: TrackGains
    ) -> Iterator[Rows]:
        count, size = len(points), self._body.size
        firmness = 1 / size / np.where(self._soles, gains.pin, gains.roll)
        weights = ((down[1:] & down[:-1]) * firmness).repeat(2, axis=1)
        slips, moves = (
            np.diff(points[..., :2], axis=0).reshape(count - 1, -1),
            jacobians[:, :, :2].reshape(count, -1, DOFS),
        )
        yield Rows(slips * weights, (-moves[:-1] * weights[..., None], moves[1:] * weights[..., None]))

        heights, rises = points[..., 2] - self.floors(points), jacobians[:, :, 2]
        touching = down.copy()
        touching[:, :SOLE_POINTS] = down[:, :SOLE_POINTS].reshape(count, 2, 4).any(axis=2).repeat(4, axis=1)
        landing = np.vstack([down[1:], down[-1:]]) & ~touching
        firm = down * firmness + landing / (gains.landing * size)
        near, aloft = touching, np.zeros(down.shape)
        for _ in range(_RISING):
            aloft += ~near / _RISING
            near = near | np.vstack([near[1:], near[-1:]]) | np.vstack([near[:1], near[:-1]])
        room = gains.clearance * size * aloft * np.where(self._soles, 1, 0.5)
        alone = down[:, :SOLE_POINTS].reshape(count, 2, 4).sum(axis=2) == 1
        room[:, :SOLE_POINTS] += gains.pivot * size * alone.repeat(4, axis=1)
        clear = _at_least(heights - room + gains.obstacle * size, rises, gains.obstacle * size)
        parts = [
            Rows(np.where(down, 0, clear.residuals), (clear.jacobians[0] * ~down[..., None],)),
            Rows((heights - room * landing) * firm, (rises * firm[..., None],)),
            self._hinges(knots, touching[:, :SOLE_POINTS:4], gains),
            self._passing(knots, first, gains),
        ]
        yield Rows(np.hstack([part.residuals for part in parts]), (np.hstack([part.jacobians[0] for part in parts]),))

    def _hinges(self, knots: Knots, planted: Array, gains: TrackGains) -> Rows:
        bends = _BENDING * stable.arctan2(knots.local[:, _HINGES, 0, 2], knots.local[:, _HINGES, 0, 0])
        least = np.column_stack([np.where(planted, gains.bent_knee, _STRAIGHTEST), np.zeros(planted.shape)])
        signs = np.where(bends - least < _MOST_BENT - bends, 1, -1)
        jacobians = (signs * _BENDING)[..., None] * np.eye(DOFS)[_HINGE_DOFS]
        return _at_least(np.minimum(bends - least, _MOST_BENT - bends), jacobians, _HINGE_PLAY)

    def _passing(self, knots: Knots, first: int, gains: TrackGains) -> Rows:
        rows = slice(first, first + len(knots.joints))
        moves = np.einsum("npid,ni->npd", knots.jacobians(_PASSING, knots.joints[:, _PASSING]), self._lefts[rows])
        play = 2 * gains.obstacle * self._body.size
        gaps = self._across(knots.joints, self._lefts[rows]) - np.minimum(
            self._widths[rows] - play, gains.apart * self._body.size
        )
        return _at_least(gaps, moves[:, :2] - moves[:, 2:], play)

    def astray(self, points: Array, first: int) -> Array:
        """(knots, 8, 2) the soles' corners, from where the clip has them."""
        return np.asarray((points - self._points[first : first + len(points)])[:, :SOLE_POINTS, :2])

    def placed(self, points: Array, jacobians: Array, first: int, goals: Array, placing: Array) -> Rows:
        count, weights = len(points), placing.repeat(2 * 4, axis=1)
        errors, moves = self.astray(points, first) - goals[:, None], jacobians[:, :SOLE_POINTS, :2]
        return Rows(weights * errors.reshape(count, -1), (weights[..., None] * moves.reshape(count, -1, DOFS),))
