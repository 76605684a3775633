"""Two-bone legs, solved for many samples and both sides at once. Arrays are (n, side, ...)."""

import numpy as np

from ..maths import Array, stable
from ..maths.curves import blur, soft_positive
from ..maths.rotations import about, cross
from .body import Body
from .foot import sole_table
from .segments import FOOT, SHIN

STRAIGHTEST = np.radians(4)  # a locked knee has no leverage left
_KNEE_BLUR = 2.0  # samples
_SOFTNESS = 0.002  # of 1 − cos(knee), over which straightening is eased off
_MOST_BENT, _BEND_EASE = -0.85, 0.05  # the cosine of a knee's angle; rad over which a free knee takes up its bend
_HEEL_REACH, _HEEL_EASE = 0.9, 0.1  # cosines


class LegIK:
    def __init__(self, body: Body) -> None:
        self._thighs, self._shins = (np.linalg.norm(body.offsets[list(ends)], axis=1) for ends in (SHIN, FOOT))
        self.soles = sole_table(body.soles)

    def length(self, knees: Array) -> Array:
        """From hip to ankle, at these knee angles."""
        return np.sqrt(self._thighs**2 + self._shins**2 + 2 * self._thighs * self._shins * stable.cos(knees))

    def bends(self, lengths: Array) -> Array:
        """The squares of the knee angles that give these lengths; negative where they are out of reach."""
        cosines = (lengths**2 - self._thighs**2 - self._shins**2) / (2 * self._thighs * self._shins)
        return np.where(cosines < 1, stable.arccos(np.clip(cosines, _MOST_BENT, 1)) ** 2, 2 * (1 - cosines))

    def solve(
        self, hips: Array, ankles: Array, axes: Array, bent: Array, free: Array, unloaded: Array
    ) -> tuple[Array, Array, Array]:
        """Thigh rotations, knee angles, and the ankles that are reached.

        The knees bend about `axes`, or nearly. One that would be straighter than `bent` goes a share `free` of the way
        there, and draws its ankle in. One that is `unloaded` moves smoothly, wherever that puts its ankle.
        """
        up = hips - ankles
        distance = np.sqrt((up * up).sum(axis=-1))
        up /= distance[..., None]
        bend = 1 - (distance**2 - self._thighs**2 - self._shins**2) / (2 * self._thighs * self._shins)
        least = 1 - stable.cos(STRAIGHTEST)
        knees = stable.arccos(np.maximum(1 - least - soft_positive(bend - least, _SOFTNESS), _MOST_BENT))
        knees += free * soft_positive(bent - knees, _BEND_EASE)
        # Near straight, a smooth path of the ankle makes the knee snap.
        knees += unloaded * (blur(knees, _KNEE_BLUR) - knees)
        forward = cross(axes, up)
        forward /= np.sqrt((forward * forward).sum(axis=-1, keepdims=True))
        frames = np.stack([forward, cross(up, forward), up], axis=-1)
        raised = stable.arctan2(self._shins * stable.sin(knees), self._thighs + self._shins * stable.cos(knees))
        return frames @ about(1, -raised), knees, hips - up * self.length(knees)[..., None]

    def heel_lift(self, hips: Array, lengths: Array) -> Array:
        """The pitch at which feet rocking on the ball are `lengths` from hips that are given in the holds' frames."""
        _, ball, depth = self.soles
        ahead, above = hips[..., 0] - ball, hips[..., 2]
        lever, distance = np.hypot(ball, depth), np.hypot(ahead, above)
        cosine = (lever**2 + distance**2 + hips[..., 1] ** 2 - lengths**2) / (2 * lever * distance)
        # Near the end of its reach the heel gains little for much turning, so it is not sent all the way.
        cosine = _HEEL_REACH - soft_positive(_HEEL_REACH - cosine, _HEEL_EASE)
        return stable.arctan2(ahead, above) + stable.arctan2(ball, depth) - stable.arccos(np.maximum(cosine, -1))
