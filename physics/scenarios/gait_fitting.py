"""From the user's cycle to a gait that a body can walk, with a warning for each thing that had to change."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..behaviours.walk.adjustments import Draft
from ..behaviours.walk.fit import NOTICEABLE_SHIFT, GaitFit, GaitFitter
from ..behaviours.walk.gait import Gait
from ..body.body import Body
from ..body.joints import natural_strength
from ..body.model import trunk_shift
from ..body.segments import GRAVITY, MIRROR, PARENTS, THIGH
from ..maths.curves import clamp
from ..motion.clips import Cycle
from ..motion.contacts import Plant, find_plants, shortest_transfer, walkable_timing
from ..motion.speed import walkable_speed
from ..motion.tables import Tables
from .gait_trials import best_proven
from .similarity import on_earth, retimed

_EASY_FROUDE, _BRISK_FROUDE = 0.15, 0.38
_QUICKEST = 0.8  # s for a cycle, beyond which hips cannot swing the legs any faster
_TAMING = ((0.88, 1.3), (0.87, 1.6), (0.85, 1.9), (0.76, 2.2))  # the share of the last stride that is kept, and calm
_STRONG = 3.0  # the strength for a gait that does not hold up with its own
_GENTLE_PICKUP = 0.2  # a gait that only just stays up may not, if it is at full stride by its second step
_FADE = 0.08  # of the cycle, over which a swing is eased onto and off the ground
_LONGEST_STEP = 1.1  # legs, besides what the foot adds
_NOTICEABLE = 0.05  # of a stride, a speed or a cycle
_NOTICEABLE_LEAN = np.radians(3)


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
    given = contacts or (None, None)
    if mirror:
        cycle, given = mirrored(cycle), given[::-1]
    cycle = stiffened(body, cycle)
    loose, firm = (
        (given[0] or found[0], given[1] or found[1])
        for found in (find_plants(body, cycle, firm) for firm in (False, True))
    )
    cycle, travel, asked, warnings = walkable_speed(body, cycle, loose, speed_gain)
    tempo = body.tempo
    body, period = on_earth(body), asked * tempo
    fades = (_FADE if fade_in is None else fade_in, _FADE if fade_out is None else fade_out)
    tables, timing = Tables.of(body, cycle), walkable_timing(firm, shortest_transfer(body, period))
    quickening = min(_quickening(body, cycle, travel / period), max(period / (_QUICKEST * body.size**0.5), 1))
    span = 2 * (_LONGEST_STEP * body.leg + min(sole.ball - sole.heel for sole in body.soles) / 3)
    draft = Draft(body, tables, timing, travel, period, fades, quickening)
    fitter = GaitFitter(draft, retime=not any(given), longest=min(span / travel, 1.0))
    fit = fitter.first()
    if fit.strained or fit.gait.speed**2 > _BRISK_FROUDE * GRAVITY * body.leg:
        fit = best_proven(body, cycle, _ever_tamer(fitter, fit, natural_strength(body)))
    fit = replace(fit, gait=retimed(fit.gait, 1 / tempo))
    return replace(fit.gait, warnings=(*warnings, *_changes(body, fit, travel, asked)))


def _ever_tamer(fitter: GaitFitter, fit: GaitFit, strength: float) -> Iterator[GaitFit]:
    def careful(fit: GaitFit, **changes: Any) -> GaitFit:
        return replace(fit, gait=replace(fit.gait, pickup=_GENTLE_PICKUP, delicate=True, **changes))

    yield careful(fit)
    if strength < _STRONG:
        yield careful(fit, strength=_STRONG)
    for taming in _TAMING:
        fit = fitter.tamed(fit, *taming)
        yield careful(fit, strength=_STRONG)


def mirrored(cycle: Cycle) -> Cycle:
    flip = np.array([1.0, -1.0, 1.0])
    return replace(cycle, root=cycle.root * flip, rotations=cycle.rotations[:, MIRROR] * np.outer(flip, flip))


def stiffened(body: Body, cycle: Cycle) -> Cycle:
    """Another rig's cycle may bend joints that this one does not have."""
    rotations = cycle.rotations.copy()
    for segment in body.rigid:
        rotations[:, segment] = rotations[:, PARENTS[segment]]
    return replace(cycle, rotations=rotations)


def _quickening(body: Body, cycle: Cycle, speed: float) -> float:
    """The most that the cadence may rise to keep the speed when the stride is shortened.

    A clip that travels has a true speed. One that walks on the spot has a true cadence, and its speed is a reading of
    feet that may skate; that speed is worth some cadence only if it is brisk.
    """
    if cycle.travel is not None:
        return 2.0
    return 1 + 0.4 * clamp(speed**2 / (GRAVITY * body.leg) / _EASY_FROUDE - 1.3, 0, 1)


def _changes(body: Body, fit: GaitFit, travel: float, period: float) -> list[str]:
    gait, by, changes = fit.gait, fit.adjustments, []
    if gait.stride < (1 - _NOTICEABLE) * travel:
        changes.append(
            f"The cycle's stride of {travel:.2f} m cannot be walked with its own leg poses and a foot always down. "
            f"It is shortened to {gait.stride:.2f} m: the cycle lasts {gait.period:.2f} s instead of {period:.2f} s, "
            f"at {gait.speed:.2f} m/s instead of {travel / period:.2f} m/s."
        )
    elif abs(gait.period / period - 1) > _NOTICEABLE:
        changes.append(f"To ease its balance, the cycle lasts {gait.period:.2f} s instead of {period:.2f} s.")
    if abs(by.lean) > _NOTICEABLE_LEAN:
        weight, way = ("ahead of", "back") if by.lean < 0 else ("behind", "forward")
        changes.append(
            f"The cycle carries its weight {weight} its feet, and would topple. "
            f"The trunk leans {abs(np.degrees(by.lean)):.0f}° further {way}."
        )
    sway = [f"the feet are put {200 * by.narrow * body.leg:.0f} cm closer together"] * (by.narrow > _NOTICEABLE)
    sway += [f"the trunk rolls {np.degrees(by.waddle):.0f}° to each side"] * bool(by.waddle > _NOTICEABLE_LEAN)
    if sway:
        changes.append(f"To get its weight over each foot in turn, {' and '.join(sway)}.")
    if gait.leg_mass < 1:
        moved = (1 - gait.leg_mass) * body.masses[THIGH[0] :].sum() / body.mass
        changes.append(f"To steady the cycle, {moved:.0%} of the body's mass is simulated in the hips, not the legs.")
    if abs(shift := trunk_shift(body, gait.mass_shift)) > NOTICEABLE_SHIFT:
        changes.append(
            f"To balance the cycle, the mass of the trunk and the head is simulated {abs(shift) * 100:.0f} cm "
            f"{'ahead of' if shift > 0 else 'behind'} where the body's shape puts it."
        )
    return changes
