"""Pelvis and leg motion that keeps a stance foot still and follows a person's knee curve (Winter 2009).

Joint curves copied onto a skeleton make its feet slide and sink. Here the stance foot is placed exactly, and the
pelvis's path and the heel's rise are fitted so that the knee comes out as published. Lengths are in metres, and phase
0 is this leg's heel strike. The leg is the left one; the right is its mirror image, half a cycle later.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.optimize import least_squares

from ..physics.maths import Array, stable
from .figure import Proportions, X, Y, Z, turn

if TYPE_CHECKING:
    from .walk import WalkStyle

FOOT_FLAT, HEEL_OFF, BALL_OFF = 0.19, 0.45, 0.86  # shares of stance
SWING_KNOTS = np.array([0.0, 0.26, 0.48, 0.7, 0.87, 1.0])  # shares of swing
STRAIGHTEST = np.radians(2.5)  # a knee never locks, so that it never pops
RISE_EASING = 0.3  # the heel's rise slows as the toes unload
TOE_RISE = np.radians(20)  # the toes' own pitch as they leave the ground
STEP = 1e-4  # of phase, for slopes


@dataclass(frozen=True)
class LegPoses:
    """World rotations (n, 3, 3) from the zero pose."""

    thigh: Array
    shin: Array
    foot: Array
    toe: Array


class Legs:
    """The walk of one figure in one style, from the hips down."""

    def __init__(self, proportions: Proportions, style: "WalkStyle") -> None:
        self.figure, self.style = proportions, style
        self.thigh, self.shin = proportions.thigh * proportions.unit, proportions.shin * proportions.unit
        self.yaw = turn(Z, style.toe_out)
        # Pelvis height (mean and two harmonics) and surge, and the foot's landing place, in legs; then the heel's
        # rise at toe-off in radians, and the power of time that it rises by.
        self.fit = self._fit_stance()
        self.swing = self._fit_swing()

    def pelvis(self, phase: Array, fit: Array | None = None) -> tuple[Array, Array]:
        """Positions (n, 3) and rotations (n, 3, 3)."""
        fit = self.fit if fit is None else fit
        style, angle = self.style, 2 * np.pi * phase
        waves = np.column_stack([f(k * angle) for k in (2, 4) for f in (stable.cos, stable.sin)])
        sway = style.sway * stable.cos(angle - 2 * np.pi * 0.3)
        position = np.column_stack([waves[:, :2] @ fit[5:7], sway, fit[0] + waves @ fit[1:5]]) * self.figure.leg
        # The swing side drops just after its foot leaves the ground.
        drop = style.pelvis_list * stable.cos(angle - 2 * np.pi * 0.17)
        return position, turn(Z, -style.pelvis_turn * stable.cos(angle)) @ turn(X, drop) @ turn(Y, style.lean / 2)

    def poses(self, phase: Array) -> LegPoses:
        phase = phase % 1
        stands = phase <= self.style.duty
        ankle, pitch, toe = np.empty((len(phase), 3)), np.empty(len(phase)), np.empty(len(phase))
        ankle[stands], pitch[stands], toe[stands] = self._stance(phase[stands], self.fit)
        ankle[~stands], pitch[~stands], toe[~stands] = self._airborne(phase[~stands], self.swing)
        line = self._hip(phase, self.fit) - ankle
        knee = self._knee(np.linalg.norm(line, axis=1))
        up = line / np.linalg.norm(line, axis=1, keepdims=True)
        forward = np.cross(turn(Z, self.style.toe_out / 2) @ Y, up)
        forward /= np.linalg.norm(forward, axis=1, keepdims=True)
        thigh = np.stack([forward, np.cross(up, forward), up], axis=2) @ turn(Y, -self._lead(knee))
        return LegPoses(thigh, thigh @ turn(Y, knee), self.yaw @ turn(Y, pitch), self.yaw @ turn(Y, pitch - toe))

    def _hip(self, phase: Array, fit: Array) -> Array:
        position, rotation = self.pelvis(phase, fit)
        return position + rotation @ (self.figure.hip_width / 2 * self.figure.unit * Y)

    def _reach(self, knee: Array) -> Array:
        return np.sqrt(self.thigh**2 + self.shin**2 + 2 * self.thigh * self.shin * stable.cos(knee))

    def _knee(self, reach: Array) -> Array:
        return stable.arccos(np.clip((reach**2 - self.thigh**2 - self.shin**2) / (2 * self.thigh * self.shin), -1, 1))

    def _lead(self, knee: Array) -> Array:
        """The angle by which the thigh is ahead of the line from hip to ankle."""
        return stable.arctan2(self.shin * stable.sin(knee), self.thigh + self.shin * stable.cos(knee))

    def _stance(self, phase: Array, fit: Array) -> tuple[Array, Array, Array]:
        """Ankle position, foot pitch (toes down is positive) and toe bend, rocking on heel, ball and tip in turn."""
        figure, style = self.figure, self.style
        share = phase / style.duty
        falling = np.clip(1 - share / FOOT_FLAT, 0, None)
        rising = stable.power(np.clip((share - HEEL_OFF) / (1 - HEEL_OFF), 0, None), fit[9])
        rise = fit[8] * rising * (1 + RISE_EASING * (1 - rising))
        pitch = rise - style.heel_strike * falling**2
        pivot = np.where((pitch < 0)[:, None], figure.sole[0], figure.toe_joint)
        rocked = pivot - np.einsum("nij,nj->ni", turn(Y, pitch), pivot)
        tipping = TOE_RISE * np.clip((share - BALL_OFF) / (1 - BALL_OFF), 0, None) ** 2
        toes = figure.sole[2] - figure.toe_joint
        rocked += toes - turn(Y, tipping) @ toes
        flat = np.outer(fit[7] - style.stride * phase, X) * figure.leg
        flat += (style.track * figure.hip_width / 2 * Y + figure.ankle * Z) * figure.unit
        return flat + rocked @ self.yaw.T, pitch, rise - tipping

    def _fit_stance(self) -> Array:
        figure, style = self.figure, self.style
        phase = np.linspace(0, style.duty, 48)
        shares = [0, 0.1, 0.23, 0.45, 0.65, 0.81, 0.9, 1]
        knees = np.radians([6, 16, 21, 12, 7, 15, 26, 43]) + style.crouch
        wanted = PchipInterpolator(shares, knees)(phase / style.duty)
        height = 0.97 + figure.ankle * figure.unit / figure.leg
        usual = np.array([height, -0.02, 0, 0, 0, 0, 0.012, 0.22 * style.stride, np.radians(58), 3.2])
        firmness = np.array([0, 3, 3, 20, 20, 15, 15, 5, 1.5, 0.3])

        def reach(fit: Array) -> Array:
            return np.linalg.norm(self._hip(phase, fit) - self._stance(phase, fit)[0], axis=1)

        def misfit(fit: Array) -> Array:
            # An error in reach over its slope is an error in knee angle, and stays smooth where the leg is too short.
            knee = (reach(fit) - self._reach(wanted)) / (figure.leg / 2 * stable.sin(wanted / 2))
            knee[[0, -1]] *= 3  # the swing starts and ends on these
            return np.concatenate([knee, firmness * (fit - usual)])

        fit = least_squares(misfit, usual, x_scale="jac").x
        while (excess := reach(fit).max() - self._reach(STRAIGHTEST)) > 0:
            fit[0] -= excess / figure.leg + 1e-5
        return fit

    def _channels(self, phase: Array) -> Array:
        """(n, 5) in stance: thigh angle, knee angle, foot pitch, toe bend, and the ankle's Y."""
        ankle, pitch, toe = self._stance(phase, self.fit)
        line = ankle - self._hip(phase, self.fit)
        knee = self._knee(np.linalg.norm(line, axis=1))
        return np.column_stack(
            [stable.arctan2(line[:, 0], -line[:, 2]) + self._lead(knee), knee, pitch, toe, ankle[:, 1]]
        )

    def _airborne(self, phase: Array, swing: CubicSpline) -> tuple[Array, Array, Array]:
        thigh, knee, pitch, toe, sideways = swing(phase).T
        hip = self._hip(phase, self.fit)
        reach = np.sqrt(self._reach(knee) ** 2 - (sideways - hip[:, 1]) ** 2)
        angle = thigh - self._lead(knee)
        ankle = np.column_stack(
            [hip[:, 0] + reach * stable.sin(angle), sideways, hip[:, 2] - reach * stable.cos(angle)]
        )
        return ankle, pitch, np.clip(toe, 0, None)

    def _fit_swing(self) -> CubicSpline:
        """Splines from toe-off to the next strike, bent from a person's curves just enough to clear the floor."""
        figure, style = self.figure, self.style
        before, lift, land, after = self._channels(np.array([style.duty - STEP, style.duty, 0, STEP]))
        arriving = (after - land) / STEP
        # The knee gives at the heel's impact, not before it. The line from hip to ankle turns on without a jolt.
        arriving[:2] -= 0.75 * arriving[1] * np.array([0.5, 1])
        arriving[2] *= 0.5
        slopes = ((1, (lift - before) / STEP), (1, arriving))
        knots = style.duty + SWING_KNOTS * (1 - style.duty)
        usual = np.column_stack(
            [
                lift[0] + (land[0] - lift[0]) * np.array([0.48, 0.88, 1.06, 1.02]),
                np.array([1, 0.86, 0.42, 0.1]) * style.swing_knee + style.crouch,
                np.array([0.95, 0.45, 0, 0]) * lift[2] + np.array([0, 0, 0.1, 0.85]) * land[2],
                np.array([0.4, 0.08, 0.03, 0.02]) * lift[3],
                land[4] + np.array([0.012, 0.015, 0.01, 0.002]) * figure.leg,
            ]
        )
        share = np.linspace(0, 1, 50)[1:-1]
        phase = style.duty + share * (1 - style.duty)
        clearance = style.clearance * figure.leg * np.interp(share, [0, 0.2, 0.55, 0.8, 1], [0, 1, 1, 0.5, 0])

        def spline(change: Array) -> CubicSpline:
            inner = usual + np.pad(change.reshape(-1, 3), ((0, 0), (0, 2)))
            return CubicSpline(knots, np.vstack([lift, inner, land]), bc_type=slopes)

        def misfit(change: Array) -> Array:
            swing = spline(change)
            ankle, pitch, toe = self._airborne(phase, swing)
            foot = turn(Y, pitch)[:, 2]
            toes = foot @ figure.toe_joint + (turn(Y, pitch - toe)[:, 2] @ (figure.sole[1:] - figure.toe_joint).T).T
            low = np.clip(clearance - ankle[:, 2] - np.vstack([foot @ figure.sole[0], toes]), 0, None)
            locked = np.clip(STRAIGHTEST - swing(phase)[:, 1], 0, None)
            jerk = swing(knots[:-1], 3)[:, :3].ravel() * (1 - style.duty) ** 3
            return np.concatenate([change, 60 * low.ravel() / figure.leg, 10 * locked, 0.001 * jerk])

        return spline(least_squares(misfit, np.zeros(3 * len(usual))).x)
