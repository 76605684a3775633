"""One trial: walk, get pushed at the left shoulder, and walk on."""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import SimulationError
from ..physics.behaviours.walk.pace import Pace, step_times
from ..physics.body.segments import FOOT, LEFT, RIGHT, SHIN
from ..physics.motion.take import Take
from ..physics.scenarios.walk_report import centres_of_mass, push_report
from ..runtime.background import complete
from ..runtime.progress import mapped, portion
from .columns import CROUCHES, DETOUR, FROM_THE_LEFT, PUSH, SPEED, STEP, STRIDE, SUBJECT, TIMING
from .design import PUSH_DURATION, Design, draw
from .walking import Subject, TrialWalk, unpacked, walking

AFTER_THE_PUSH = 5.0  # s

_LYING = 2.5  # s that a fall is followed for, if the take is to be seen

Row = dict[str, Any]


def run_trial(packed: bytes, seed: int, number: int) -> Row:
    """A job for any executor."""
    subject = unpacked(packed)
    design = draw(seed, number, subject.body.leg)
    try:
        return {"trial": number} | complete(simulate_trial(subject, design))[0]
    except SimulationError as error:
        # It would fail again at each resumption, and leaving it out would flatter the gait.
        return {"trial": number} | _asked(subject, design) | {"fell": 1, "note": str(error).partition(". ")[0]}


def pace_of(subject: Subject, design: Design) -> Pace:
    return Pace(design.speed, design.stride / subject.gait.stride, math.radians(CROUCHES[design.crouch]))


def simulate_trial(subject: Subject, design: Design, whole: bool = False) -> Generator[float, None, tuple[Row, Take]]:
    """The trial's row, and its take. That ends with a fall unless it is wanted `whole`."""
    row = _asked(subject, design)
    pace = pace_of(subject, design)
    with walking(subject, pace) as walk:
        simulation, start = walk.simulation, None
        walk.until_strike(2)  # the walk is steady from its start: after one stride it is as it would be after three
        if not walk.character.failed:
            start, timing = _time_the_push(subject, design, pace, walk)
            row |= timing
            walk.push(start, -1j, design.impulse)
            end = start + PUSH_DURATION + AFTER_THE_PUSH
            yield from mapped(walk.until(end), lambda _: simulation.time / end)
        if (fell_at := walk.character.fall_time) is not None and whole:
            yield from portion(simulation.run(lambda: simulation.time >= fell_at + _LYING), 1, 1)
        take = walk.take()
    if start is not None:
        row |= _gait_before(subject, walk, take)
        report = push_report(subject.model.body, take, walk.strikes, start, math.inf)
        take = replace(take, report=take.report | {"pushes": [report]})
    take.report["stumbles"] = [strike.time for strike in walk.strikes if strike.landed and strike.wary]
    if fell_at is None:
        assert start is not None
        return row | _detour(subject, walk, take, start) | {"fell": 0}, take
    note = "Fell before the push" if start is None or fell_at < start else f"Fell {fell_at - start:.1f} s into the push"
    return row | {"fell": 1, "note": note}, take


def whole_trial(packed: bytes, design: Design) -> Generator[float, None, tuple[Row, Take]]:
    """For a bake."""
    return simulate_trial(unpacked(packed), design, whole=True)


def _asked(subject: Subject, design: Design) -> Row:
    body, height = subject.body, 100 * subject.body.stature
    left, right = (100 * np.linalg.norm(body.offsets[[SHIN[side], FOOT[side]]], axis=1).sum() for side in (LEFT, RIGHT))
    impulse = design.impulse * body.mass
    return {
        SUBJECT: subject.name,
        "weight": body.mass,
        "height": height,
        "BMI": body.mass / body.stature**2,
        "left_leg_length": float(left),
        "right_leg_length": float(right),
        "crouch": design.crouch,
        "stride": design.instruction[0],
        "speed": design.instruction[1],
        "push_direction": FROM_THE_LEFT,
        PUSH: 1000 * design.impulse,
        TIMING: design.timing,
        "push_duration": PUSH_DURATION,
        "push_force_not_normalized": impulse,
        "push_force_norm_height": impulse / height,
        "push_force_norm_leglength": impulse / (100 * body.leg),
        "asked_stride": 1000 * design.stride,
        "asked_speed": 1000 * design.speed,
    }


def _time_the_push(subject: Subject, design: Design, pace: Pace, walk: TrialWalk) -> tuple[float, Row]:
    """When it starts. A push changes the step that it falls in, so it is timed by the stride that has just ended."""
    first, right, zero = (strike.time for strike in walk.strikes)
    step = right - first
    delay = design.timing / 100 * step - PUSH_DURATION / 2
    if zero + delay < walk.simulation.time:
        # It begins before its step does, so it waits for the next stride.
        walk.until_strike(3)
        zero = walk.strikes[-1].time + zero - right
    start = max(zero + delay, walk.simulation.time)
    first, middle, last = (100 * (start + share * PUSH_DURATION - zero) / step for share in (0, 0.5, 1))
    both, single = step_times(subject.gait, RIGHT, pace.stride_and_time(subject.body, subject.gait, 0.0)[1])
    on_both_feet = middle / 100 % 1 < both / (both + single)
    return start, {"push_start": first, TIMING: middle, "push_end": last, "push_timing": 1 + int(on_both_feet)}


def _gait_before(subject: Subject, walk: TrialWalk, take: Take) -> Row:
    last = round(walk.strikes[2].time / take.interval)
    centres = centres_of_mass(subject.model.body, take, slice(0, last + 1, last))
    stride = 1000 * float(centres[1, 0] - centres[0, 0])
    return {STRIDE: stride, SPEED: stride / (last * take.interval)}


def _detour(subject: Subject, walk: TrialWalk, take: Take, start: float) -> Row:
    (report,) = take.report["pushes"]
    landing = next((strike.time for strike in walk.strikes if strike.time > start), start)
    sample = round(landing / take.interval)
    aside = float(centres_of_mass(subject.model.body, take, slice(sample, sample + 1))[0, 1])
    return {DETOUR: 1000 * report["detour"], STEP: int(report["detour_step"]), "detour_first_step": 1000 * abs(aside)}
