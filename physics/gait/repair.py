"""From the user's cycle to a gait whose planted feet neither slide nor sink, changing as little as it can.

Balance is not repaired here: the pelvis is placed afresh over each step's real footholds, in `control.reference`.
"""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ...errors import CycleError
from ..body import Body
from ..curves import ease, look_up, soft_positive
from ..joints import local_rotations
from ..motion import Cycle
from ..segments import FOOT, GRAVITY, MIRROR, OUTWARD, SHIN, THIGH, Array
from .contacts import Plant, Timing, find_plants, ground_travel, refuse_run, walkable_timing
from .foot import lowest_edge, rocker, sole_table
from .gait import KNEE, PITCH, Gait

FROUDE_RANGE = (0.02, 0.45)  # v² / (g · leg)
STANDING_KNEE = np.radians(7)

_ROWS = 512
_PHASES = np.linspace(0, 1, _ROWS + 1)
_BLUR = 0.012  # of the cycle: takes out capture noise and the corners of linear keys
_FADE = 0.08  # of the cycle, over which a swing is eased off and onto the ground
_CLEARANCE = 0.025  # m under the swinging sole
_FOOT_GAP = 0.02  # m between the soles as they pass
_FLAT = np.radians(2.5)  # a planted foot that is tilted less than this is laid flat
_LEAST_FLAT = (0.45, 0.55)  # shares of the stance between which the foot rocks on neither edge, if it does not before
_LONGEST_STEP = 1.15  # legs
_SHORTEST_STRIDE = 0.1  # legs


def build_gait(
    body: Body,
    cycle: Cycle,
    contacts: tuple[Plant | None, Plant | None] | None = None,
    fade_in: float | None = None,
    fade_out: float | None = None,
    speed_gain: float = 1.0,
    mirror: bool = False,
) -> Gait:
    """`contacts` and the fades, all in shares of the cycle, override what would be found or assumed."""
    found = find_plants(body, cycle)
    given = contacts or (None, None)
    plants = (given[0] or found[0], given[1] or found[1])
    if mirror:
        cycle, plants = _mirrored(cycle), (plants[1], plants[0])
    travel = ground_travel(body, cycle, plants)
    refuse_run(body, cycle, plants, travel)
    if travel < _SHORTEST_STRIDE * body.leg:
        raise CycleError(
            "The planted feet of this cycle do not move back under the body, so it marks time and goes nowhere. "
            "Pick a forward walk, or correct the contact frames."
        )
    timing = walkable_timing(plants)
    fades = (_FADE if fade_in is None else fade_in, _FADE if fade_out is None else fade_out)
    gait = _take_apart(body, cycle, timing, travel, fades)
    return _within_reach(body, replace(gait, period=gait.period / speed_gain), _changes(body, cycle, plants, gait))


def _mirrored(cycle: Cycle) -> Cycle:
    flip = np.array([1.0, -1.0, 1.0])
    return replace(cycle, root=cycle.root * flip, rotations=cycle.rotations[:, MIRROR] * np.outer(flip, flip))


def _table(samples: Array) -> Array:
    """Samples of one period as a smooth table over `_PHASES`."""
    closed = np.concatenate([samples, samples[:1]])
    return _blur(CubicSpline(np.linspace(0, 1, len(closed)), closed, bc_type="periodic")(_PHASES), _BLUR)


def _blur(table: Array, width: float) -> Array:
    blurred = gaussian_filter1d(table[:-1], width * _ROWS, axis=0, mode="wrap")
    return np.concatenate([blurred, blurred[:1]])


def _take_apart(body: Body, cycle: Cycle, timing: Timing, travel: float, fades: tuple[float, float]) -> Gait:
    count = len(cycle.root)
    local = Rotation.from_matrix(local_rotations(cycle.rotations).reshape(-1, 3, 3))
    posture = _table(local.as_rotvec().reshape(count, -1, 3))
    feet = Rotation.from_matrix(cycle.rotations[:, FOOT].reshape(-1, 3, 3)).as_euler("ZXY").reshape(count, 2, 3)
    yaws, rolls, pitches = _table(feet).transpose(2, 0, 1)
    ankles = _table(body.joints(cycle.root, cycle.rotations)[:, FOOT])
    axes = _table(cycle.rotations[..., 1][:, THIGH])

    ages = (_PHASES[:, None] - timing.strikes) % 1  # since each foot's strike
    duties = np.array([1 - timing.swing(side) for side in (0, 1)])
    rolling = np.stack([_rolling(pitches[:, s], ages[:, s], duties[s]) for s in (0, 1)], axis=1)
    legs = np.concatenate([rolling[..., :1], posture[:, SHIN, 1:2].clip(0), rolling[..., 1:], axes], axis=2)

    # Where a flat foot would have to be for the ankle to be where the user put it.
    soles, aloft = sole_table(body.soles), ((ages - duties) / (1 - duties)).clip(0)
    rocked = rocker(soles, legs[..., PITCH], aloft)
    places = ankles - rocked[..., :1] * np.stack([np.cos(yaws), np.sin(yaws), 0 * yaws], axis=2)
    places[..., 2] -= rocked[..., 2]
    wanted = np.concatenate([places, yaws[..., None], rolls[..., None]], axis=2)
    planted = np.sin(np.pi * (ages / duties).clip(0, 1))[..., None] ** 2
    holds = (wanted * planted).sum(axis=0) / planted.sum(axis=0)

    holds[:, 0] += travel * duties / 2
    left = holds[0, 0] - holds[1, 0] + travel * ((timing.strikes[0] - timing.strikes[1]) % 1)
    left = float(np.clip(left, 0.4 * travel, 0.6 * travel))
    passing = _passing_width(body)
    half_width = max(holds[0, 1] - holds[1, 1], passing) / 2
    swings = []
    for side in (0, 1):
        phases = (timing.lifts[side] + _PHASES * timing.swing(side)) % 1
        path = look_up(wanted[:, side], phases)
        path[:, 0] += travel * timing.swing(side) * _PHASES
        sunk = look_up((lowest_edge(soles, legs[..., PITCH]) - rocked[..., 2])[:, side], phases)
        eases = (fades[1] / timing.swing(side), fades[0] / timing.swing(side))
        swings.append(_swing(path, sunk, eases, OUTWARD[side], passing - 2 * half_width, body.size))

    middles = [look_up(legs[:, s, KNEE], np.array((timing.strikes[s] + duties[s] / 2) % 1)) for s in (0, 1)]
    mean = posture[:-1].mean(axis=0)
    standing = (mean + mean[list(MIRROR)] * (-1, 1, -1)) / 2
    return Gait(
        period=cycle.period,
        steps=(left, travel - left),
        timing=timing,
        tracks=(half_width, -half_width),
        toe_out=(float(holds[0, 3]), float(holds[1, 3])),
        posture=posture,
        legs=legs,
        swings=np.stack(swings, axis=1),
        middle_knees=(float(middles[0]), float(middles[1])),
        standing=standing,
        poses=cycle.rotations,
    )


def _passing_width(body: Body) -> float:
    """The least distance between the ankles at which the soles pass each other."""
    inner = sum(sole.half_width - outward * sole.middle for sole, outward in zip(body.soles, OUTWARD, strict=True))
    return inner + _FOOT_GAP * body.size


def _rolling(pitch: Array, age: Array, duty: float) -> Array:
    """Columns of pitch, pressure and push-off for one foot, which rocks from heel to flat to ball, and never back."""
    order = np.argsort(age[:-1])
    own, share = pitch[order], age[order] / duty
    stance = int((share < 1).sum())
    tilt = np.sign(own) * np.abs(own) * ease(np.abs(own) / _FLAT - 1)
    toes_up = np.maximum.accumulate(np.minimum(tilt, 0)) * ease((_LEAST_FLAT[0] - share) / 0.2)
    heel_up = np.minimum.accumulate(np.maximum(tilt[:stance], 0)[::-1])[::-1]
    rocked = toes_up[:stance] + heel_up * ease((share[:stance] - _LEAST_FLAT[0]) / 0.25)
    # The swing takes up, gradually, whatever was changed at either end of the stance.
    swing = ease((share[stance:] - 1) / (1 / duty - 1))
    change = (rocked[-1] - own[stance - 1]) * (1 - swing) + (rocked[0] - own[0]) * swing
    rolled = np.concatenate([rocked, own[stance:] + change])

    flat = share[np.argmax(rocked >= 0)]
    heel_off = float(np.clip(share[np.argmax(rocked > 0)] if rocked[-1] > 0 else 1, _LEAST_FLAT[1], 0.8))
    pressure = np.interp(share, (flat, max(heel_off, flat + 0.1), 1.2, 1.3), (0, 1, 1, 0))
    push_off = ease((share - heel_off) / 0.12) * (share < 1.3)
    table = np.empty((_ROWS + 1, 3))
    table[order] = np.column_stack([rolled, pressure, push_off])
    table[-1] = table[0]
    return _blur(table, _BLUR * 0.6)


def _swing(
    path: Array, sunk: Array, eases: tuple[float, float], outward: float, narrowest: float, size: float
) -> Array:
    """The swing's table from the flat foot's path (X, Y, Z, yaw, roll), leaving and meeting the ground at rest."""
    share = _PHASES[:, None]
    beyond = path - path[0] - ease(share) * (path[-1] - path[0])
    leaving, meeting = (max(min(2 * fade, 0.5), 0.05) for fade in eases)
    slopes = np.gradient(beyond, _PHASES, axis=0)
    beyond -= slopes[0] * share * (1 - share / leaving).clip(0) ** 2
    beyond += slopes[-1] * (1 - share) * (1 - (1 - share) / meeting).clip(0) ** 2
    progress = ease(_PHASES) + beyond[:, 0] / max(path[-1, 0] - path[0, 0], 0.1 * size)
    # The sole leaves and meets the ground steeply, so that it never scuffs.
    arch = 1 - np.abs(1 - 2 * _PHASES) ** 3
    least = sunk + _CLEARANCE * size * arch
    rise = least + soft_positive(beyond[:, 2] - least, 0.01 * size) * ease(4 * arch)
    bump = np.sin(np.pi * _PHASES) ** 2
    inward = (narrowest - outward * beyond[:, 1])[_ROWS // 4 : -_ROWS // 4]
    sway = beyond[:, 1] + outward * max(inward.max(), 0) * bump
    return np.column_stack([progress.clip(-0.02, 1.05), rise, sway, beyond[:, 3], beyond[:, 4]])


def _changes(body: Body, cycle: Cycle, plants: tuple[Plant, Plant], gait: Gait) -> list[str]:
    flight = 1 - sum((lift - strike) % 1 for strike, lift in plants)
    if flight <= 0:
        return []
    return [
        f"The cycle has no foot planted for {flight:.0%} of the time, and a walk needs one. "
        "Each foot stays down until the other has landed."
    ]


def _within_reach(body: Body, gait: Gait, warnings: list[str]) -> Gait:
    """Shorten steps that the legs cannot span, keeping the speed, then retime a speed that is no walk."""
    reach = _LONGEST_STEP * body.leg + min(sole.ball - sole.heel for sole in body.soles) / 2
    if (factor := reach / max(gait.steps)) < 1:
        warnings.append(
            f"The cycle's steps of {max(gait.steps):.2f} m are more than these legs can span with both feet down. "
            f"They are shortened to {reach:.2f} m, and quickened to keep the speed."
        )
        gait = replace(gait, steps=(gait.steps[0] * factor, gait.steps[1] * factor), period=gait.period * factor)
    slowest, fastest = (float(np.sqrt(froude * GRAVITY * body.leg)) for froude in FROUDE_RANGE)
    if not slowest <= gait.speed <= fastest:
        # A clip at the wrong frame rate is far too slow; the least change would leave it crawling.
        speed = fastest if gait.speed > fastest else float(np.sqrt(0.15 * GRAVITY * body.leg))
        warnings.append(
            f"The cycle moves at {gait.speed:.2f} m/s, and this body walks between {slowest:.2f} and {fastest:.2f} m/s. "
            f"It is retimed to {speed:.2f} m/s. If it was made at another frame rate, give that as the source rate."
        )
        gait = replace(gait, period=gait.stride / speed)
    return replace(gait, warnings=tuple(warnings))
