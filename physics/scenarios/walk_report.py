"""What a walk measured about itself: its speed, its steps, and how it took each push."""

from typing import Any

import numpy as np

from ..body import Body
from ..control.walker import Footfall
from ..motion import Take
from ..rotations import apply, from_quaternions
from ..segments import COUNT, Array

_DETOUR_STEPS = 8
_QUIET_STEPS = 2  # in a row, after which a recovery is over
_LONGEST_RECOVERY = 6.0  # s


def centres_of_mass(body: Body, take: Take, samples: slice) -> Array:
    rotations = from_quaternions(take.orientations[samples].reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    centres = body.joints(take.root[samples], rotations) + apply(rotations, body.centres)
    result: Array = body.masses @ centres / body.mass
    return result


def walking_speed(take: Take, footfalls: tuple[Footfall, ...]) -> float:
    """The median over whole strides, which leaves out the start and the stop."""
    samples = np.array([round(footfall.time / take.interval) for footfall in footfalls], dtype=int)
    if len(samples) < 3:
        return 0.0
    strides = np.linalg.norm(take.root[samples[2:], :2] - take.root[samples[:-2], :2], axis=1)
    return float(np.median(strides / (samples[2:] - samples[:-2])) / take.interval)


def push_report(body: Body, take: Take, footfalls: tuple[Footfall, ...], start: float, end: float) -> dict[str, Any]:
    """For a push at `start`, whose effects are followed until `end`, when the next one comes.

    The detour is the furthest that the centre of mass gets to either side of its route in the next eight steps.
    """
    end = min(end, start + _LONGEST_RECOVERY * max(body.size, 1) ** 0.5)
    before = [footfall for footfall in footfalls if footfall.time <= start][-1]
    after = [footfall for footfall in footfalls if start < footfall.time < end and footfall.landed]
    fell = take.fall_time is not None and start <= take.fall_time < end
    last = min(end, after[_DETOUR_STEPS - 1].time if len(after) >= _DETOUR_STEPS else end, take.fall_time or end)
    first = min(round(start / take.interval), len(take.root) - 1)
    route, distance, offsets = before.route, before.distance, []
    for x, y, _ in centres_of_mass(body, take, slice(first, max(round(last / take.interval), first + 1))).tolist():
        distance = route.nearest(complex(x, y), max(distance - body.leg, 0), distance + body.leg)
        along = route.heading(max(distance - body.leg / 4, 0), distance + body.leg / 4)
        offsets.append(abs(((complex(x, y) - route.at(distance)) * np.exp(-1j * along)).imag))
    peak = start + int(np.argmax(offsets)) * take.interval
    wary = "".join("x" if footfall.wary else "." for footfall in after[1:]) + "." * _QUIET_STEPS
    steps = wary.index("." * _QUIET_STEPS)
    # A step is counted from its foot's landing to the next, since that is when it turns the body back.
    return {
        "time": start,
        "detour": float(max(offsets)),
        "detour_step": max(sum(footfall.time <= peak for footfall in after), 1),
        "steps_to_recover": None if fell else steps + bool(after and (steps or after[0].wary)),
        "fell": fell,
    }
