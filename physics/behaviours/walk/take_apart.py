"""A cycle taken apart into a gait whose planted feet neither slide nor sink, changing as little as it can."""

from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.foot import furthest_rocks, lowest_edge, rocker, sole_table
from ...body.segments import MIRROR, OUTWARD, SHIN
from ...maths import Array, stable
from ...maths.curves import ease, look_up, soft_positive
from ...motion.contacts import Timing
from ...motion.tables import BLUR, PHASES, ROWS, Tables, blurred
from .gait import KNEE, PITCH, STANDING_KNEE, Gait

_CLEARANCE = 0.025  # m under the swinging sole
_FOOT_GAP = 0.02  # m between the soles as they pass
_LONGEST_TIPTOE = 0.38  # s
_POISE = (0.02, 0.025)  # of the swing, in which the foot only rises, and only comes down
_STRAIGHTENING = 0.25  # rad by which standing knees are straighter than the cycle's ever are
_FLAT = np.radians(2.5)  # a planted foot that is tilted less than this is laid flat
_HEEL_DOWN, _HEEL_OFF = 0.35, 0.45  # of the stance: the latest that the toes come down, the soonest that the heel is up


class Footwork(NamedTuple):
    travel: float  # m in a cycle
    rock: float = 1.0  # a factor on how far a planted foot may rock
    narrow: float = 0.0  # m by which each foot is put nearer to the middle
    limp: float = 0.0  # of the travel, added to the left step
    flat: float = 0.0  # of the stance, for which a foot lies flat at least, so that its sole can correct the balance


def take_apart(
    body: Body, tables: Tables, timing: Timing, footwork: Footwork, period: float, fades: tuple[float, float]
) -> Gait:
    """`fades` are the shares of the cycle over which a swing is eased onto and off the ground."""
    posture, ankles, axes, travel = tables.posture, tables.ankles, tables.knee_axes, footwork.travel
    yaws, rolls, pitches = tables.feet.transpose(2, 0, 1)
    ages = (PHASES[:, None] - timing.strikes) % 1  # since each foot's strike
    duties = np.array([1 - timing.swing(side) for side in (0, 1)])
    # A body on the ball of one foot cannot correct its balance, so a slow cycle keeps its heel down for longer.
    soonest = max(_HEEL_OFF + footwork.flat / 2, (0.5 - _LONGEST_TIPTOE * body.size**0.5 / period) / duties.mean())
    flat = (_HEEL_DOWN - footwork.flat / 2, soonest)
    rocks = [footwork.rock * np.array(furthest_rocks(sole, body.leg)) for sole in body.soles]
    rolling = np.stack([_rolling(pitches[:, s], ages[:, s], duties[s], flat, rocks[s]) for s in (0, 1)], axis=1)
    legs = np.concatenate([rolling[..., :1], posture[:, SHIN, 1:2].clip(0), rolling[..., 1:], axes], axis=2)

    # Where a flat foot would have to be for the ankle to be where the user put it.
    soles, aloft = sole_table(body.soles), ((ages - duties) / (1 - duties)).clip(0)
    rocked = rocker(soles, legs[..., PITCH], aloft)
    places = ankles - rocked[..., :1] * np.stack([stable.cos(yaws), stable.sin(yaws), 0 * yaws], axis=2)
    places[..., 2] -= rocked[..., 2]
    wanted = np.concatenate([places, yaws[..., None], rolls[..., None]], axis=2)
    planted = stable.sin(np.pi * (ages / duties).clip(0, 1))[..., None] ** 2
    holds = (wanted * planted).sum(axis=0) / planted.sum(axis=0)

    holds[:, 0] += travel * duties / 2
    left = holds[0, 0] - holds[1, 0] + travel * ((timing.strikes[0] - timing.strikes[1]) % 1)
    left = float(np.clip(left, 0.47 * travel, 0.53 * travel)) + footwork.limp * travel
    passing = _passing_width(body)
    half_width = max(holds[0, 1] - holds[1, 1] - 2 * footwork.narrow, passing) / 2
    swings = []
    for side in (0, 1):
        phases = (timing.lifts[side] + PHASES * timing.swing(side)) % 1
        path = look_up(wanted[:, side], phases)
        path[:, 0] += travel * timing.swing(side) * PHASES
        sunk = look_up((lowest_edge(soles, legs[..., PITCH]) - rocked[..., 2])[:, side], phases)
        eases = (fades[1] / timing.swing(side), fades[0] / timing.swing(side))
        swings.append(_swing(path, sunk, eases, OUTWARD[side], passing - 2 * half_width, body.size))

    middles = [look_up(legs[:, s, KNEE], np.array((timing.strikes[s] + duties[s] / 2) % 1)) for s in (0, 1)]
    mean = posture[:-1].mean(axis=0)
    standing = (mean + mean[list(MIRROR)] * (-1, 1, -1)) / 2
    return Gait(
        period=period,
        steps=(left, travel - left),
        timing=timing,
        tracks=(half_width, -half_width),
        toe_out=(float(holds[0, 3]), float(holds[1, 3])),
        posture=posture,
        legs=legs,
        swings=np.stack(swings, axis=1),
        middle_knees=(float(middles[0]), float(middles[1])),
        standing=standing,
        poses=tables.poses,
        standing_knee=max(STANDING_KNEE, float(legs[..., KNEE].min()) - _STRAIGHTENING * (not body.kneeless)),
    )


def _passing_width(body: Body) -> float:
    """The least distance between the ankles at which the soles pass each other."""
    inner = sum(sole.half_width - outward * sole.middle for sole, outward in zip(body.soles, OUTWARD, strict=True))
    return inner + _FOOT_GAP * body.size


def _rolling(pitch: Array, age: Array, duty: float, flat: tuple[float, float], rocks: Array) -> Array:
    """Columns of pitch, pressure and push-off for one foot, which rocks from heel to flat to ball, and never back.

    `flat` are the shares of the stance at which it is down at the latest, and its heel up at the soonest. `rocks` are
    the furthest that it may rock, either way.
    """
    order, (latest, soonest) = np.argsort(age[:-1]), flat
    own, share = pitch[order], age[order] / duty
    stance = int((share < 1).sum())
    tilt = own * ease(np.abs(own) / _FLAT - 1)
    toes_up = np.maximum.accumulate(np.minimum(tilt, 0)) * ease((latest - share) / min(latest, 0.2))
    heel_up = np.minimum.accumulate(np.maximum(tilt[:stance], 0)[::-1])[::-1]
    rocked = toes_up[:stance] + heel_up * ease((share[:stance] - soonest + 0.1) / 0.25)
    for side, most in zip((rocked < 0, rocked > 0), rocks, strict=True):
        rocked[side] *= most / np.abs(rocked[side]).max(initial=most)
    # The swing takes up, gradually, whatever was changed at either end of the stance.
    swing = ease((share[stance:] - 1) / (1 / duty - 1))
    change = (rocked[-1] - own[stance - 1]) * (1 - swing) + (rocked[0] - own[0]) * swing
    rolled = np.concatenate([rocked, own[stance:] + change])

    down = share[np.argmax(rocked >= 0)]
    heel_off = float(np.clip(share[np.argmax(rocked > 0)] if rocked[-1] > 0 else 1, soonest, 0.8))
    pressure = np.interp(share, (down, max(heel_off, down + 0.1), 1.2, 1.3), (0, 1, 1, 0))
    push_off = ease((share - heel_off) / 0.12) * (share < 1.3)
    table = np.empty((ROWS + 1, 3))
    table[order] = np.column_stack([rolled, pressure, push_off])
    table[-1] = table[0]
    return blurred(table, BLUR * 0.6)


def _swing(
    path: Array, sunk: Array, eases: tuple[float, float], outward: float, narrowest: float, size: float
) -> Array:
    """The swing's table from the flat foot's path (X, Y, Z, yaw, roll), leaving and meeting the ground at rest."""
    share = PHASES[:, None]
    beyond = path - path[0] - ease(share) * (path[-1] - path[0])
    leaving, meeting = (max(min(2 * fade, 0.5), 0.05) for fade in eases)
    slopes = np.gradient(beyond, PHASES, axis=0)
    beyond -= slopes[0] * share * (1 - share / leaving).clip(0) ** 2
    beyond += slopes[-1] * (1 - share) * (1 - (1 - share) / meeting).clip(0) ** 2
    progress = ease(PHASES) + beyond[:, 0] / max(path[-1, 0] - path[0, 0], 0.1 * size)
    progress = np.interp((PHASES - _POISE[0]) / (1 - sum(_POISE)), PHASES, progress)
    # The sole leaves and meets the ground steeply, so that it never scuffs.
    arch = 1 - stable.power(np.abs(1 - 2 * PHASES), 5)
    least = sunk + _CLEARANCE * size * arch
    rise = least + soft_positive(beyond[:, 2] - least, 0.01 * size) * ease(4 * arch)
    bump = stable.sin(np.pi * PHASES) ** 2
    inward = (narrowest - outward * beyond[:, 1])[ROWS // 4 : -ROWS // 4]
    sway = beyond[:, 1] + outward * max(inward.max(), 0) * bump
    return np.column_stack([progress.clip(-0.1, 1.1), rise, sway, beyond[:, 3], beyond[:, 4], least])
