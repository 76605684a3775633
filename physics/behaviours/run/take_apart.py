"""From a cycle to a `RunGait` that a body can keep up, with a warning for each thing that had to change."""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.foot import furthest_rocks
from ...body.joints import local_rotations, natural_strength, world_rotations
from ...body.leg_ik import LegIK
from ...body.segments import CHEST, FOOT, GRAVITY, OUTWARD, THIGH
from ...control.centroidal import Bounce
from ...maths import Array, stable
from ...maths.curves import clamp, look_up
from ...maths.rotations import about, from_vectors, vee
from ...motion.clips import Cycle
from ...motion.period import facing
from ...motion.stances import Stances
from ...motion.tables import BLUR, Tables, blurred
from .gait import LEAST_DUTY, LONGEST_CONTACT, FootRoll, RunGait, pressure_along
from .repair import RELEASED, STRAIGHTEST, Stepping, about_centre, passing_width, rate, repair

_FASTEST = 2.0  # the root of the Froude number: 5.8 m/s on a person's legs
_TAMED = 0.22  # of the cycle, over which one that kept none of its stride would be smoothed
_SPARE = 1.5  # times its own speed, that a cycle may be asked for
_SLOWEST, _HURRY = (
    0.8,
    0.88,
)  # s of a running cycle beyond which it is hurried, and the least share of its own that is left
_LEVER = 0.11  # m ahead of the hips that they can hold the upper body's mass, under a runner's push
_QUICKEST = 0.54  # s for a cycle, for the standard body
_DUTIES = ((0.58, 0.66), (LEAST_DUTY, 0.42))  # the range in a walk, and in a run
_LONGEST_STEP = 0.95  # legs, in a walk
_EARLY = (0.2, 0.1, 0.0, -0.1)  # of a run's push, by which it may come early; a person's does
_ON_TOES = 0.1  # of a running foot's time on the ground, that is left out as it has toes and the simulated one has none
_ARCH, _HEAVIEST = 0.034, 0.3  # a walker's rise for each m/s² of `heavy` and s² of step, and the most of that
_NARROWEST = 0.035  # m from the line of travel to a running foot
_MOST_TOE_OUT, _LANDING_PITCHES = 0.45, (-0.08, 0.3)  # rad
_PUSH_OFF = (0.9, 1.1)  # rad of pitch with which a foot leaves the ground in a forward run, at least and at most
_DEEPEST = np.radians(52)  # of a knee under the whole push
_LEEWAY = 0.01  # m that a landing may be higher than planned, at least
_SHARES = np.linspace(0, 1, 17)
_NOTICEABLE = 0.05


class _Shape(NamedTuple):
    """Tables (phase, side, 3) from the centre of mass."""

    ankles: Array
    hips: Array
    feet: Array  # yaw, roll and pitch


def take_apart(
    body: Body, cycle: Cycle, stances: Stances, speed_gain: float = 1.0, tame: float = 1.0, tempo: float = 1.0
) -> RunGait:
    """`cycle` travels along +X. Only the share `tame` of the stride that it could have is kept."""
    faces = float(facing(cycle.rotations).mean())
    turn, way = about(2, -faces), cmath.rect(1, -faces)
    rotations, lean = (
        _raised_trunk(body, turn @ cycle.rotations, tame) if sum(stances.duties) < 1 else (turn @ cycle.rotations, 0)
    )
    tables = Tables.of(body, replace(cycle, root=cycle.root @ turn.T, rotations=rotations), BLUR + _TAMED * (1 - tame))
    joints = about_centre(body, world_rotations(from_vectors(tables.posture)))[0]
    shape = _Shape(joints[:, FOOT], joints[:, THIGH], np.unwrap(tables.feet, axis=0))

    asked, runs = cycle.period / speed_gain * tempo, sum(stances.duties) < 1
    period, duty = (
        max(asked, _QUICKEST * body.size**0.5 / tame**0.25),
        clamp(sum(stances.duties) / 2 * (1 - _ON_TOES * runs), *_DUTIES[runs]),
    )
    if runs and cycle.travel is None:
        period = min(period, max(_HURRY * period, _SLOWEST * body.size**0.5))
    stride = min(stances.stride, _FASTEST * math.sqrt(GRAVITY * body.leg) * period)
    if runs:
        duty = clamp(LONGEST_CONTACT * body.leg / stride, LEAST_DUTY, duty)
    stride = tame * min(stride, LONGEST_CONTACT * body.leg / duty if runs else 2 * _LONGEST_STEP * body.leg)
    fits = [_fitted(body, shape, stances, period, way * stride / period, duty, early * runs) for early in _EARLY]
    _, stepping, slack = min(fits, key=lambda fit: fit[0])
    (left, right), lead = stepping.feet, stepping.lead

    rotations, feet, momenta = repair(body, tables, stepping)
    moments = rate(momenta) / period**2
    turns = blurred(np.concatenate([local_rotations(rotations), rotations[:, CHEST, None]], axis=1), 0.006)
    spins = vee(turns.swapaxes(-1, -2) @ rate(turns))
    bounce, length = stepping.bounce, stride * duty
    pushes = body.mass * (np.array([bounce.force(share * bounce.seconds) for share in _SHARES]) + GRAVITY / 4)
    arms = [
        look_up(moments, (foot.strike + _SHARES * min(duty, 0.5)) % 1) @ (-1j, 1, 0) / pushes for foot in (left, right)
    ]
    return RunGait(
        period=period,
        velocity=stepping.velocity,
        duty=duty,
        feet=(left, right),
        lead=lead,
        lengths=(
            math.hypot(bounce.height, lead * length),
            math.hypot(bounce.at(bounce.seconds)[0], (1 - lead) * length),
        ),
        slack=slack,
        heavy=max(bounce.first / GRAVITY - 1, 0),
        posture=np.concatenate([turns.reshape(*turns.shape[:2], 9), spins, rate(spins)], axis=2),
        swings=np.stack([feet, rate(feet), rate(rate(feet))], axis=2),
        low=np.array(
            [look_up(feet[:, s], np.array((foot.strike + lead * duty) % 1)) for s, foot in enumerate((left, right))]
        ),
        momenta=momenta @ (-1j, 1, 0) / body.mass,
        arms=np.array(arms),
        poses=np.concatenate([tables.poses, rotations[::8]]),
        warnings=tuple(_changes(stances, asked, stride, period, duty, tempo, lean)),
        sink=-bounce.climb,
        fastest=max(stride / period, min(_SPARE * tame * stride / period, _FASTEST * math.sqrt(GRAVITY * body.leg))),
        effort=tame * tame,
    )


def _raised_trunk(body: Body, rotations: Array, tame: float) -> tuple[Array, float]:
    """With the upper body no further forward than the hips can bear, and the rad by which it was raised."""
    upper = slice(0, THIGH[0])
    joints, centres = about_centre(body, rotations)
    ahead, _, above = (body.masses[upper] @ (centres[:, upper] - joints[:, :1])).mean(axis=0) / body.masses[upper].sum()
    lever = tame * _LEVER * body.size * natural_strength(body) * min(body.muscle, 1)
    lean = max(math.atan2(ahead, above) - math.asin(min(lever / math.hypot(ahead, above), 1)), 0)
    return np.concatenate([about(1, -lean) @ rotations[:, upper], rotations[:, THIGH[0] :]], axis=1), lean


def _fitted(
    body: Body, shape: _Shape, stances: Stances, period: float, velocity: complex, duty: float, early: float
) -> tuple[float, Stepping, float]:
    """How far the planted legs are from the cycle's, the stepping, and the slack at a landing."""
    lead, way = 0.5 - early / 4, velocity / abs(velocity)
    first = stances.middles[0] + ((stances.middles[1] - stances.middles[0]) % 1 - 0.5) / 2 - lead * duty
    left, right = (_footwork(body, shape, side, (first + side / 2) % 1, duty, way) for side in (0, 1))
    bounce = _bounce(shape, left.strike, duty, period, early)
    return _raised(body, shape, Stepping(period, velocity, duty, lead, (left, right), bounce))


def _footwork(body: Body, shape: _Shape, side: int, strike: float, duty: float, way: complex) -> FootRoll:
    sole, stance, weights = body.soles[side], (strike + duty * _SHARES) % 1, stable.sin(np.pi * _SHARES)
    weights /= weights.sum()
    (heel, ball), (yaws, _, shown) = furthest_rocks(sole, body.leg), look_up(shape.feet[:, side], stance).T
    least = _PUSH_OFF[0] if duty < 0.5 and way.real > 0.5 else -heel
    pitches = (
        clamp(shown.item(0), max(_LANDING_PITCHES[0], -heel), min(_LANDING_PITCHES[1], ball)),
        min(max(shown.item(-1), least), ball, _PUSH_OFF[1]),
    )
    yaw = clamp(float(weights @ yaws), -_MOST_TOE_OUT - abs(way.imag), _MOST_TOE_OUT + abs(way.imag))
    along = float(weights @ [pressure_along(pitches, share) for share in _SHARES])
    pivot = complex(sole.heel + along * (sole.ball - sole.heel), sole.middle) * cmath.rect(1, yaw)
    # Both feet lie as far to their own sides, or the body would fall to one of them.
    middles = [look_up(shape.ankles[:, each], (stance + (each != side) / 2) % 1).T @ weights for each in (0, 1)]
    across = (complex(*(middles[0] - middles[1])[:2]) / way).imag / 2
    narrowest = max(_NARROWEST * body.size, passing_width(body) / (2 if duty > 0.5 else 4))
    outwards = math.copysign(1, way.real if abs(way.real) > 0.3 else across)
    track = OUTWARD[side] * 1j * way * outwards * max(outwards * across, narrowest * abs(way.real))
    return FootRoll(strike, track, yaw, pitches, pivot)


def _bounce(shape: _Shape, strike: float, duty: float, period: float, early: float) -> Bounce:
    """One that ends as it begins, at a height of zero."""
    step = period / 2
    if duty < 0.5:
        push = GRAVITY * math.pi / 4 / duty
        bounce = Bounce(0, 0, duty * period, 0, 0, push, early * push)
    else:
        both, one = (
            look_up(shape.ankles[..., 2].min(axis=1), (strike + np.array([0, 0.5]) + at) % 1).mean()
            for at in (0.04, 0.29)
        )
        heavy = clamp((both - one) / _ARCH / step**2, 0, _HEAVIEST * GRAVITY)
        bounce = Bounce(0, 0, step, GRAVITY + heavy, GRAVITY + heavy, -heavy * math.pi / 2)
    return bounce._replace(climb=-bounce.at(step)[0] / step)


def _raised(body: Body, shape: _Shape, stepping: Stepping) -> tuple[float, Stepping, float]:
    """To the height at which the planted legs are most like the cycle's, and reach."""
    legs, duty = LegIK(body), stepping.duty
    phases = (np.array([foot.strike for foot in stepping.feet]) + duty * _SHARES[:, None]) % 1
    ankles, hips = (np.stack([look_up(table[:, s], phases[:, s]) for s in (0, 1)], axis=1) for table in shape[:2])
    feet = stepping.planted(body, _SHARES[:, None].repeat(2, axis=1))
    bounces = np.array([[stepping.bounce.at(share * duty % 0.5 * stepping.period)[0]] for share in _SHARES])
    asides = np.square(feet[..., :2] - hips[..., :2]).sum(axis=2)

    def heights(lengths: Array) -> Array:
        return feet[..., 2] - hips[..., 2] - bounces + np.sqrt(np.maximum(lengths**2 - asides, lengths**2 / 3))

    own, highest, lowest = map(
        heights, (np.linalg.norm(ankles - hips, axis=2), *legs.length(np.array([[STRAIGHTEST], [_DEEPEST]])))
    )
    height = min(
        max(float(own[2:-2].mean()), float(lowest[4:-4].max()) if duty < 0.5 else 0),
        float(highest[_SHARES < RELEASED + 0.05].min()),
        float(highest[0].min()) - _LEEWAY * body.size,
    )
    return (
        float(np.abs(own - height).mean()),
        replace(stepping, bounce=stepping.bounce._replace(height=height)),
        float(highest[0].min()) - height,
    )


def _changes(
    stances: Stances, asked: float, stride: float, period: float, duty: float, tempo: float, lean: float
) -> list[str]:
    changes, shown, asked, period = [], sum(stances.duties) / 2, asked / tempo, period / tempo
    if stride < (1 - _NOTICEABLE) * stances.stride:
        changes.append(
            f"The cycle's feet imply {stances.stride / asked:.1f} m/s, which this body cannot keep up. "
            f"It keeps its look, with shorter steps, at {stride / period:.1f} m/s."
        )
    if period > (1 + _NOTICEABLE) * asked:
        changes.append(f"No legs swing so fast, so the cycle lasts {period:.2f} s instead of {asked:.2f} s.")
    if period < (1 - _NOTICEABLE) * asked:
        changes.append(f"So that it need not bound so high, the cycle lasts {period:.2f} s instead of {asked:.2f} s.")
    if lean > _NOTICEABLE:
        changes.append(
            f"The hips could not hold the trunk so far forward, so it is raised by {math.degrees(lean):.0f}°."
        )
    if duty - shown > _NOTICEABLE:
        changes.append(
            f"Each foot is down for {shown:.0%} of the cycle, too briefly to carry the body. It stays for {duty:.0%}."
        )
    return changes
