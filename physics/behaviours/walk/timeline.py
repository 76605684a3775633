"""A few steps laid out over evenly spaced samples: who carries the weight, and where the feet are bound."""

from dataclasses import dataclass

import numpy as np

from ...body.foot import YAW
from ...maths import Array
from ...maths.curves import ease, take_up
from .gait import Gait
from .steps import Stance, Step

_HIGHER = 0.25  # how much the higher hold counts in the level that the body rides over


@dataclass(frozen=True)
class Timeline:
    """Arrays have a row for each sample, and then one for each side where they are about feet."""

    interval: float  # s
    landing: int  # the sample at which the first step ends
    phase: Array
    vigour: Array
    crouch: Array
    heading: Array
    turning: Array
    level: Array  # the height of the ground that the body rides over
    loads: Array
    swings: Array  # 0 on the ground, and from 0 to 1 in the air
    origins: Array  # the hold that each foot stands on, or has left
    targets: Array  # the hold that it is bound for


def lay_out(gait: Gait, stance: Stance, steps: list[Step], interval: float) -> Timeline:
    landing = max(round(steps[0].duration / interval), 4)
    interval = steps[0].duration / landing
    holds = np.array([stance.holds, *(step.holds for step in steps)])
    transfers, swings, sides = np.array([(s.transfer, s.swing, -1 if s.side is None else s.side) for s in steps]).T
    durations = transfers + swings
    knots = np.concatenate([[0], np.cumsum(durations)])
    times = interval * np.arange(int(knots[-1] / interval + 1e-6) + 1)
    # A sample on a knot belongs to the step that ends there, so that the foot is seen to arrive.
    index = np.minimum(np.maximum(np.searchsorted(knots, times - 1e-9) - 1, 0), len(steps) - 1)
    elapsed = times - knots[index]
    shifted = np.minimum(elapsed / transfers[index], 1)
    swung = np.minimum(np.maximum(elapsed - transfers[index], 0) / np.maximum(swings[index], 1e-9), 1)
    blend = ease(np.where(sides[index] < 0, shifted, swung))

    def between(values: Array, shares: Array) -> Array:
        return values[index] + shares * (values[index + 1] - values[index])

    vigour = between(np.array([stance.vigour, *(step.vigour for step in steps)]), blend)
    gentle = ease(shifted)
    passed = gentle + np.minimum(vigour, 1) * (take_up(shifted) - gentle)
    load = between(np.concatenate([[stance.load], np.where(sides < 0, 0.5, sides)]), passed)
    headings = holds[:, :, YAW].mean(axis=1) - sum(gait.toe_out) / 2
    headings[0] = stance.heading
    heading, turning = _turn(headings, stance.turning, durations, index, elapsed / durations[index])
    return Timeline(
        interval=interval,
        landing=landing,
        phase=np.interp(times, *_phase_knots(gait, stance.phase, steps)),
        vigour=vigour,
        crouch=between(np.array([stance.crouch, *(step.crouch for step in steps)]), blend),
        heading=heading,
        turning=turning,
        level=np.interp(
            times, knots, (1 - _HIGHER) * holds[:, :, 2].min(axis=1) + _HIGHER * holds[:, :, 2].max(axis=1)
        ),
        loads=np.column_stack([load, 1 - load]),
        swings=swung[:, None] * (sides[index, None] == (0, 1)),
        origins=holds[index],
        targets=holds[index + 1],
    )


def _phase_knots(gait: Gait, phase: float, steps: list[Step]) -> tuple[list[float], list[float]]:
    """Each lift and landing falls on the cycle's own. The phase pauses in a rest, and never runs backwards."""
    times, phases = [0.0], [phase]
    for step in steps:
        lift = landing = phases[-1]
        if step.side is not None:
            lift += (gait.timing.lifts[step.side] - lift) % 1
            landing = lift + gait.timing.swing(step.side)
        times += [times[-1] + step.transfer, times[-1] + step.duration]
        phases += [lift, landing]
    return times, phases


def _turn(headings: Array, turning: float, durations: Array, index: Array, shares: Array) -> tuple[Array, Array]:
    """The heading and its rate, as cubics that join smoothly and come to rest without overshoot."""
    means = np.diff(headings) / durations
    before, after = means, np.append(means[1:], means[-1])
    joints = 2 * np.maximum(before * after, 0) / np.where(before + after == 0, 1, before + after)
    rates = np.concatenate([[turning], joints])
    first, mean, last = rates[index], means[index], rates[index + 1]
    square, cube = 3 * mean - 2 * first - last, first + last - 2 * mean
    heading = headings[index] + durations[index] * shares * (first + shares * (square + shares * cube))
    return heading, first + shares * (2 * square + 3 * shares * cube)
