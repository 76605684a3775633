"""What a take with running in it measured about that: when it ran, and how each running jump went."""

from dataclasses import replace

import numpy as np

from ..behaviours.run.hurdles import LONGEST_FLIGHT
from ..behaviours.run.steps import RunStep
from ..body.segments import GRAVITY
from ..motion.report import JumpReport
from ..motion.take import Take
from ..simulation.character import Conditions
from .gait_changes import EXERTION, Traveller
from .walk_report import centres_of_mass

_SETTLED = 1.0  # s after a landing, for the standard body, in which a fall is the jump's
_SHORT = 0.9  # of the length that it needed, under which a jump fell short


def with_runs(take: Take, travellers: list[Traveller], conditions: Conditions) -> Take:
    assert take.body
    end, events, jumps = (len(take.root) - 1) * take.interval, list(take.events), list(take.report["jumps"])
    runs = [(start, min(stop, end)) for each in travellers if each.flies for start, stop in each.runs]
    leaps, report = [step for each in travellers for step in each.leaps], take.report.copy()
    for step, after in zip(leaps, [*leaps[1:], None], strict=False):
        if not step.hurdle:
            continue
        jumps.append(jump := _jump(take, step, after if after and after.absorbs else None))
        reach = abs(step.velocity) * (step.contact + LONGEST_FLIGHT * take.body.size**0.5)
        if reach < step.hurdle.width or (jump["landed"] and jump["distance"] < _SHORT * step.hurdle.width):
            said = f"The jump needs {step.hurdle.width:.1f} m, and at this speed the body can make {reach:.1f} m. "
            events.append((step.time, said + "Run faster, or make it shorter."))
        if conditions.strength is None:
            report["strength"] = take.report["strength"] * EXERTION
            events.append(
                (step.time, f"For this jump's take-off and landing, Strength is raised to {report['strength']:.1f}.")
            )
    if take.fall_time is None and sum(bool(step.hurdle) for step in leaps) < max(
        len(each.orders.hurdles) for each in travellers
    ):
        events.append((end, "The run ended before one of its jumps. Make it longer, or jump sooner."))
    report |= {"runs": runs, "jumps": sorted(jumps, key=lambda jump: jump["lift_off"])}
    return replace(take, report=report, events=tuple(sorted(events)))


def _jump(take: Take, step: RunStep, landing: RunStep | None) -> JumpReport:
    assert take.body
    lift, down = step.time + step.contact, landing.time if landing else step.end
    first, aloft, last = (min(round(time / take.interval), len(take.root) - 1) for time in (step.time, lift, down))
    centres, settled = centres_of_mass(take.body, take, slice(aloft, last + 1)), down + _SETTLED * take.body.size**0.5
    forces = take.ground_force[first : round(settled / take.interval), 2]
    return {
        "height": float(centres[:, 2].max() - centres[0, 2]),
        "distance": abs((landing.place if landing else complex(*centres[-1, :2])) - step.place),
        "climb": float(landing.hold[2] - step.hold[2]) if landing else 0.0,
        "turn": 0.0,
        "landed": landing is not None and (take.fall_time is None or take.fall_time > settled),
        "lift_off": lift,
        "flight_time": down - lift,
        "settling_time": None,
        "peak_force": float(np.max(forces, initial=0) / take.body.mass / GRAVITY),
        "slide": None,
        "spin_drift": None,
        "trials": 1,
    }
