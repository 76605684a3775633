"""Tunes the few things that a cycle leaves open, so that its balanced version looks most like it.

Balance decides where the hips must be over the feet. Where that is not where the animator put them, the legs differ
from the cycle's. The cheapest remedies are invisible: where the trunk's mass lies, and the exact moments of contact.
Only if those do not suffice does the trunk lean, or the stride shorten.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import lsq_linear, minimize

from ...body.body import Body
from ...body.joints import world_rotations
from ...body.model import shift_mass
from ...body.segments import FOOT, HEAD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...control.gains import Gains
from ...maths import Array, stable
from ...maths.curves import blur, ease, look_up
from ...maths.rotations import from_vectors
from ...motion.contacts import Timing, shortest_transfer
from ...world.ground import Floor
from .gait import KNEE, LEAST_RISE, PROGRESS, RISE, Gait
from .reference import ReferenceGenerator
from .steps import Stance, Step
from .take_apart import Tables, take_apart

# The unknowns: mass shift (share of what the trunk allows), strike and lift delays (cycles), lean (rad), stride factor,
# and a factor on the bend of the standing knees.
_NEUTRAL = np.array([0.0, 0.0, 0.0, 0.0, 1.0, 1.0])
_LOW, _HIGH = np.array([-1.6, -0.04, -0.06, -0.2, 0.35, 0.4]), np.array([1.0, 0.06, 0.03, 0.2, 1.0, 1.6])
_PROBE = np.array([0.15, 0.006, -0.006, 0.02, -0.03, -0.1])
_PRICE = np.array([0.008, 0.3, 0.3, 0.45, 0.26, 0.06])  # rad of leg error that a unit of each is worth
_GOOD_ENOUGH = np.radians(9)  # RMS leg error within which nothing visible is changed
_RANGE_KEPT = 0.12  # the share by which a thigh or shin may swing more or less, at no extra cost
_POLISHING = 60  # evaluations
_INSTEP = 0.3
_ROUGHNESS = 0.05  # s; an error that comes and goes faster than this counts for more
_LEGS = list(THIGH + SHIN + FOOT)
_FREE = (0.35, 0.45)  # of a swing, over which the foot comes free of its last hold, and is drawn to its next
_SAMPLES = 48


@dataclass(frozen=True)
class GaitFit:
    gait: Gait
    lean: float  # rad forward, added to the trunk
    strained: bool  # whether the invisible remedies were not enough


def fit_gait(
    body: Body,
    tables: Tables,
    timing: Timing,
    travel: float,
    period: float,
    fades: tuple[float, float],
    quickening: float,
    retime: bool,
    calm: float = 1.0,
) -> GaitFit:
    """`quickening` is the most that cadence may rise to make up for stride; `retime` lets the contacts move."""
    shown = world_rotations(from_vectors(tables.posture))
    wanted = shown[..., 2][:, _LEGS]

    ages = (np.linspace(0, 1, len(tables.posture))[:, None] - timing.strikes) % 1
    planted = ease(ages / 0.1) * ease((0.62 - ages) / 0.15)

    shortest = shortest_transfer(body, period)

    def gait_for(unknowns: Array) -> Gait:
        shift, strike, lift, lean, stride, bend = unknowns.tolist()
        strikes = tuple((phase + strike) % 1 for phase in timing.strikes)
        transfers = [max(timing.transfer(side) + lift - strike, shortest) for side in (0, 1)]
        moved = Timing((strikes[0], strikes[1]), ((strikes[1] + transfers[0]) % 1, (strikes[0] + transfers[1]) % 1))
        gait = take_apart(body, tables, moved, travel * stride, period * max(stride, 1 / quickening), fades)
        posture = gait.posture.copy()
        posture[:, PELVIS, 1] += lean
        posture[:, (HEAD, *UPPER_ARM), 1] -= lean * 0.8
        legs = gait.legs.copy()
        legs[..., KNEE] *= 1 + (bend - 1) * planted
        return replace(gait, posture=posture, legs=legs, mass_shift=shift, instep=instep, calm=calm)

    def residuals(unknowns: Array) -> Array:
        return np.concatenate([_leg_errors(body, gait_for(unknowns), wanted), _PRICE * (unknowns - _NEUTRAL)])

    instep = 0.0
    hidden = [0, 1, 2] if retime else [0]
    unknowns, error = _descend(residuals, _NEUTRAL, hidden, rounds=2)
    if error > _GOOD_ENOUGH:
        instep = _INSTEP
        # Far from balance the errors are too rugged for slopes to lead anywhere, so look about first.
        starts = [np.array([unknowns[0], 0, 0, 0, stride, 1]) for stride in np.arange(0.9, _LOW[4], -0.1)]
        unknowns = min([unknowns, *starts], key=lambda start: np.linalg.norm(residuals(start)))
        unknowns, _ = _descend(residuals, unknowns, [*hidden, 3, 4, 5], rounds=2)
        unknowns = _polish(residuals, unknowns, [*hidden, 3, 4, 5])
    gait = _retouched(body, gait_for(unknowns), shown)
    standing = gait.standing.copy()
    standing[_LEGS], standing[list(THIGH), 1] = 0, -standing[PELVIS, 1]
    walked = _steady_walk(body, gait)[1][_SAMPLES // 2 : 3 * _SAMPLES // 2]
    poses = np.concatenate([gait.poses, walked, world_rotations(from_vectors(standing[None]))])
    return GaitFit(replace(gait, poses=poses), float(unknowns[3]), error > _GOOD_ENOUGH)


def _descend(residuals: Callable[[Array], Array], unknowns: Array, free: list[int], rounds: int) -> tuple[Array, float]:
    """Bounded Gauss-Newton with wide probes, which step over the small jumps that sampling puts in the residuals."""
    current = residuals(unknowns)
    for _ in range(rounds):
        probes = np.diag(_PROBE)[free]
        slopes = np.column_stack([(residuals(unknowns + probe) - current) / probe.sum() for probe in probes])
        move = np.zeros_like(unknowns)
        move[free] = lsq_linear(slopes, -current, ((_LOW - unknowns)[free], (_HIGH - unknowns)[free]), method="bvls").x
        for share in (1.0, 0.4):
            trial = residuals(unknowns + share * move)
            if trial @ trial < current @ current:
                unknowns, current = unknowns + share * move, trial
                break
        else:
            break
    return unknowns, float(np.linalg.norm(current))


def _polish(residuals: Callable[[Array], Array], unknowns: Array, free: list[int]) -> Array:
    """Nelder and Mead's simplex, which needs no slopes."""
    chosen = np.eye(len(unknowns))[free]
    inwards = np.where(_HIGH - unknowns > unknowns - _LOW, 1, -1) * np.abs(_PROBE) * 3
    found = minimize(
        lambda move: np.linalg.norm(residuals(unknowns + move @ chosen)),
        np.zeros(len(free)),
        method="Nelder-Mead",
        bounds=np.column_stack([_LOW - unknowns, _HIGH - unknowns])[free] + (-1e-9, 1e-9),
        options={"maxfev": _POLISHING, "initial_simplex": np.vstack([np.zeros(len(free)), np.diag(inwards[free])])},
    )
    polished: Array = unknowns + found.x @ chosen
    return polished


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
    generator = ReferenceGenerator(shift_mass(body, gait.mass_shift), gait, Floor(), Gains())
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
    errors = (look_up(rotations[..., 2][:, _LEGS], at) - look_up(wanted, even)) * np.repeat((1, 1, 0.5), 2)[:, None]
    bends = np.roll(errors, 1, axis=0) - 2 * errors + np.roll(errors, -1, axis=0)
    roughness = bends * (_ROUGHNESS * _SAMPLES / gait.period) ** 2 * body.size / 2
    swept = np.ptp(errors[:, :4, 0] + look_up(wanted, even)[:, :4, 0], axis=0) / np.ptp(wanted[:, :4, 0], axis=0)
    overswung = np.maximum(np.abs(swept - 1) - _RANGE_KEPT, 0) * np.sqrt(_SAMPLES)
    lifted = look_up(overreach, at) * (30 / body.leg)
    return np.concatenate([errors.ravel(), roughness.ravel(), lifted.ravel(), overswung]) / np.sqrt(4 * _SAMPLES)
