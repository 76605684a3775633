"""Tunes the few things that a cycle leaves open, so that its balanced version looks most like it.

Balance decides where the hips must be over the feet. Where that is not where the animator put them, the legs differ
from the cycle's. The cheapest remedies are invisible: where the trunk's mass lies, and the exact moments of contact.
Only if those do not suffice are the adjustments made that can be seen.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import lsq_linear

from ...body.body import Body
from ...body.joints import natural_strength, world_rotations
from ...body.model import trunk_shift
from ...body.segments import FOOT, PELVIS, SHIN, THIGH
from ...control.gains import Gains
from ...maths import Array, stable
from ...maths.curves import blur, ease, look_up
from ...maths.rotations import from_vectors
from ...maths.transforms import unit
from ...world.ground import Floor
from .adjustments import Adjustments, Draft
from .gait import LEAST_RISE, PROGRESS, RISE, Gait
from .reference import ReferenceGenerator
from .steps import Stance, Step

NOTICEABLE_SHIFT = 0.03  # m

# For each adjustment: its bounds, the step that probes its effect, and the rad of leg error that a unit is worth.
_TERMS = {
    "shift": (-2.2, 1.6, 0.15, 0.008),
    "strike": (-0.07, 0.06, 0.006, 0.3),
    "lift": (-0.08, 0.03, -0.006, 0.3),
    "lean": (-0.2, 0.2, 0.02, 0.45),
    "stride": (0.35, 1.0, -0.03, 0.26),
    "bend": (0.2, 1.6, -0.1, 0.06),
    "rock": (0.2, 1.0, -0.12, 0.06),
    "narrow": (0.0, 0.3, 0.02, 0.1),
    "waddle": (0.0, 0.2, 0.03, 0.4),
    "pace": (0.85, 1.15, -0.03, 0.35),
    "limp": (-0.15, 0.15, 0.015, 0.15),
}
_LOW, _HIGH, _PROBE, _PRICE = np.array([_TERMS[name] for name in Adjustments._fields]).T
_NEUTRAL = np.array(Adjustments())
_SHIFT, _STRIDE, _ROCK, _NARROW = map(Adjustments._fields.index, ("shift", "stride", "rock", "narrow"))
_CONTACTS, _VISIBLE = [1, 2], list(range(3, len(_NEUTRAL)))
_GOOD_ENOUGH = np.radians(9)  # RMS leg error within which nothing visible is changed
_SLIGHT = np.radians(1.7)  # of leg error, which is not worth a noticeable shift of mass
_UNLIKE, _BARGAIN = np.radians(15), 0.35  # beyond this error, adjustments cost only this share of their price
_STRADDLE = 0.35  # legs from the middle to each foot, beyond which a step has little margin
_SETTLED = 0.005  # the share of the error that a round must gain, for another to be tried
_RANGE_KEPT = 0.12  # the share by which a thigh or shin may swing more or less, at no extra cost
_ROUGHNESS = 0.05  # s; an error that comes and goes faster than this counts for more
_LEGS = list(THIGH + SHIN + FOOT)
_FREE = (0.35, 0.45)  # of a swing, over which the foot comes free of its last hold, and is drawn to its next
_SAMPLES = 48

Residuals = Callable[[Array], Array]


@dataclass(frozen=True)
class GaitFit:
    gait: Gait
    adjustments: Adjustments
    strained: bool  # whether the body or the cycle is far from a person's


def leg_directions(body: Body, axes: Array) -> Array:
    """What shows of the legs, from the Z axes (n, 6, 3) of thighs, shins and feet. With no knee, a leg is its chord."""
    if not body.kneeless:
        return axes
    chords = unit(axes[:, :2] + axes[:, 2:4])
    return np.concatenate([chords, chords, axes[:, 4:]], axis=1)


class GaitFitter:
    def __init__(self, draft: Draft, retime: bool, longest: float) -> None:
        """`retime` lets the contacts move. `longest` is the share of the stride that the legs can span."""
        self._draft, self._hidden, self._high = draft, [_SHIFT, *_CONTACTS * retime], _HIGH.copy()
        self._high[_STRIDE] = max(longest, _LOW[_STRIDE] - _PROBE[_STRIDE])
        self._price = _PRICE
        self._shown = world_rotations(from_vectors(draft.tables.posture))
        self._wanted = leg_directions(draft.body, self._shown[..., 2][:, _LEGS])

    def first(self) -> GaitFit:
        """The gait that looks most like the cycle."""
        stylised = natural_strength(self._draft.body) > 1
        high, residuals = self._high, self._residuals(strained=stylised)
        unknowns, error = _descend(residuals, np.minimum(_NEUTRAL, high), self._hidden, high, rounds=2)
        if error < _GOOD_ENOUGH:
            return self._finished(self._least_shifted(residuals, unknowns, error), strained=stylised)
        # Far from balance the errors are too rugged for slopes to lead anywhere, so look about first.
        residuals, starts = self._residuals(strained=True), np.tile(_NEUTRAL, (5, 1))
        starts[:, _SHIFT], starts[:, _STRIDE] = unknowns[_SHIFT], np.linspace(0.9, 0.5, len(starts)) * high[_STRIDE]
        unknowns = min([unknowns, *np.maximum(starts, _LOW)], key=lambda start: np.linalg.norm(residuals(start)))
        unknowns, error = _descend(residuals, unknowns, self._hidden + _VISIBLE, high, rounds=5)
        if error > _UNLIKE:
            self._price = _PRICE * _BARGAIN
            unknowns, _ = _descend(residuals, unknowns, self._hidden + _VISIBLE, high, rounds=4)
        return self._finished(unknowns, strained=True)

    def tamed(self, fit: GaitFit, share: float, calm: float) -> GaitFit:
        """One that is easier to walk: with a share of that one's stride, rocking and straddle, and a calmer bounce."""
        high, tamed = self._high.copy(), [_STRIDE, _ROCK]
        high[tamed] = np.maximum(np.array(fit.adjustments)[tamed] * share, (_LOW - _PROBE)[tamed])
        start, free = np.minimum(fit.adjustments, high), [each for each in _VISIBLE if each not in tamed]
        if (track := np.ptp(fit.gait.tracks) / 2 / self._draft.body.leg) > _STRADDLE:
            start[_NARROW] += (1 - share**2) * track
            free.remove(_NARROW)
        unknowns = _descend(self._residuals(True, calm), start, self._hidden + free, high, rounds=2)[0]
        return self._finished(unknowns, True, calm)

    def _residuals(self, strained: bool, calm: float = 1.0) -> Residuals:
        def residuals(unknowns: Array) -> Array:
            gait = self._draft.gait(Adjustments(*unknowns.tolist()), strained, calm)
            return np.concatenate(
                [_leg_errors(self._draft.body, gait, self._wanted), self._price * (unknowns - _NEUTRAL)]
            )

        return residuals

    def _least_shifted(self, residuals: Residuals, unknowns: Array, error: float) -> Array:
        most = 0.99 * NOTICEABLE_SHIFT / trunk_shift(self._draft.body, 1.0)
        if abs(unknowns[_SHIFT]) <= most:
            return unknowns
        modest = unknowns.copy()
        modest[_SHIFT] = math.copysign(most, unknowns[_SHIFT])
        return modest if np.linalg.norm(residuals(modest)) < error + _SLIGHT else unknowns

    def _finished(self, unknowns: Array, strained: bool, calm: float = 1.0) -> GaitFit:
        body, adjustments = self._draft.body, Adjustments(*unknowns.tolist())
        gait = _retouched(body, self._draft.gait(adjustments, strained, calm), self._shown)
        standing = gait.standing.copy()
        standing[_LEGS], standing[list(THIGH), 1] = 0, -standing[PELVIS, 1]
        walked = _steady_walk(body, gait)[1][_SAMPLES // 2 : 3 * _SAMPLES // 2]
        poses = np.concatenate([gait.poses, walked, world_rotations(from_vectors(standing[None]))])
        return GaitFit(replace(gait, poses=poses), adjustments, strained)


def _descend(residuals: Residuals, unknowns: Array, free: list[int], high: Array, rounds: int) -> tuple[Array, float]:
    """Bounded Gauss-Newton with wide probes, which step over the small jumps that sampling puts in the residuals."""
    current = residuals(unknowns)
    for _ in range(rounds):
        probes, before = np.diag(_PROBE)[free], np.linalg.norm(current)
        slopes = np.column_stack([(residuals(unknowns + probe) - current) / probe.sum() for probe in probes])
        # Each failure narrows the region in which the slopes are trusted.
        for reach in np.outer((20, 6, 2, 0.7), np.abs(_PROBE)):
            bounds = np.maximum(_LOW - unknowns, -reach)[free], np.minimum(high - unknowns, reach)[free]
            move = np.zeros_like(unknowns)
            move[free] = lsq_linear(slopes, -current, bounds, method="bvls").x
            if np.linalg.norm(trial := residuals(unknowns + move)) < before:
                unknowns, current = unknowns + move, trial
                break
        if np.linalg.norm(current) > (1 - _SETTLED) * before:
            break
    return unknowns, float(np.linalg.norm(current))


def _steady_walk(body: Body, gait: Gait) -> tuple[Array, Array, Array]:
    """A few straight, balanced steps, as `ReferenceGenerator.rehearse` gives them."""
    holds = np.zeros((2, 6))
    holds[:, 0], holds[:, 1], holds[:, 3] = (gait.steps[0] / 2, -gait.steps[0] / 2), gait.tracks, gait.toe_out
    stance = Stance(holds, 0.0, 0.0, 0.0, 1.0, 0.0, gait.timing.strikes[0], np.zeros(2), None)
    steps = []
    for side in (1, 0, 1, 0, 1):
        holds = holds.copy()
        holds[side, 0] += gait.stride
        times = (gait.timing.transfer(side) * gait.period, gait.timing.swing(side) * gait.period)
        steps.append(Step(side, holds, *times, 1.0, 0.0))
    generator = ReferenceGenerator(gait.borne_by(body), gait, Floor(), Gains())
    return generator.rehearse(stance, steps, gait.period / _SAMPLES)


def _steady_shares(gait: Gait, walked: Array, phases: Array) -> Array:
    """Where in a steady walk's samples these phases fall. Its first step is left out, as its start is arbitrary."""
    first = gait.timing.strikes[0] + (gait.timing.strikes[1] - gait.timing.strikes[0]) % 1
    return np.interp(first + (phases - first) % 1, walked, np.linspace(0, 1, len(walked)))


def _retouched(body: Body, gait: Gait, shown: Array) -> Gait:
    """In mid-swing a foot is free, so it goes where the cycle has it under the hips, wherever balance puts those."""
    walked, rotations, _ = _steady_walk(body, gait)
    ours, theirs = (body.joints(np.zeros(3), poses)[:, FOOT] for poses in (rotations, shown))
    swings, shares = gait.swings.copy(), np.linspace(0, 1, len(gait.swings))
    free = (ease(shares / _FREE[0]) * ease((1 - shares) / _FREE[1]))[:, None]
    for side in (0, 1):
        phases = (gait.timing.lifts[side] + shares * gait.timing.swing(side)) % 1
        gap = look_up(theirs[:, side], phases) - look_up(ours[:, side], _steady_shares(gait, walked, phases))
        ahead, _, above = (blur(gap, len(shares) / 16) * free).T
        swings[:, side, PROGRESS] += ahead / gait.stride
        spare = swings[:, side, RISE] - swings[:, side, LEAST_RISE]
        swings[:, side, RISE] += np.where(above > 0, above, spare * stable.expm1(np.minimum(above, 0) / (spare + 1e-6)))
    return replace(gait, swings=swings)


def _leg_errors(body: Body, gait: Gait, wanted: Array) -> Array:
    """How a steady walk departs from the cycle; the norm is about the RMS angle in radians."""
    phases, rotations, overreach = _steady_walk(body, gait)
    even = np.arange(_SAMPLES) / _SAMPLES
    at = _steady_shares(gait, phases, even)
    errors = look_up(leg_directions(body, rotations[..., 2][:, _LEGS]), at) - look_up(wanted, even)
    errors *= np.repeat((1, 1, 0.5), 2)[:, None]
    bends = np.roll(errors, 1, axis=0) - 2 * errors + np.roll(errors, -1, axis=0)
    roughness = bends * (_ROUGHNESS * _SAMPLES / gait.period) ** 2 * body.size / 2
    swept = np.ptp(errors[:, :4, 0] + look_up(wanted, even)[:, :4, 0], axis=0) / np.ptp(wanted[:, :4, 0], axis=0)
    overswung = np.maximum(np.abs(swept - 1) - _RANGE_KEPT, 0) * np.sqrt(_SAMPLES)
    lifted = look_up(overreach, at) * (30 / body.leg)
    return np.concatenate([errors.ravel(), roughness.ravel(), lifted.ravel(), overswung]) / np.sqrt(4 * _SAMPLES)
