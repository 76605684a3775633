"""The likeliest reason for a fall, a stumble or a detour, from what was going on just before it."""

from collections.abc import Iterator

import numpy as np

from ..physics.body.joints import natural_strength
from ..physics.body.segments import GRAVITY, PELVIS
from ..physics.maths.curves import value_at
from ..physics.maths.rotations import from_quaternions
from ..physics.maths.transforms import yaw
from ..physics.motion.take import Take
from ..physics.simulation.character import Conditions
from ..physics.world.platforms import MovingGround

BLAME = 4.0  # s after a push or a blow, for the standard body, in which trouble is its doing
LATELY = 2.5  # s of the take that are searched for other causes
WEAK, SLIPPERY, HEAVY = 0.7, 0.4, 1.2  # of the body's own strength; friction; of Earth's gravity
UNEVEN = 0.03  # legs of rise or fall
TURN = np.radians(40)
BRISK = 0.3  # Froude number


def disturbance(take: Take, conditions: Conditions, time: float) -> str | None:
    """The latest push or collider that can be blamed."""
    starts = [push["time"] for push in take.report.get("pushes", ())] or [push.time for push in conditions.pushes]
    named = "push {}" if len(starts) > 1 else "the push"
    recent = [(start, name) for start, name in take.blows if start <= time]
    for number, (start, push) in enumerate(zip(starts, conditions.pushes, strict=False), 1):
        if start <= time and push.impulse > 0:
            recent.append((min(start + push.duration, time), named.format(number)))
    end, name = max(recent, default=(-np.inf, ""))
    return name if time - end < BLAME * _slowness(take) else None


def likely_cause(take: Take, conditions: Conditions, time: float) -> str:
    """A phrase that names it."""
    return disturbance(take, conditions, time) or next(_suspects(take, conditions, time))


def _slowness(take: Take) -> float:
    assert take.body
    return float(max(take.body.size**0.5, 1) / take.body.tempo)


def _suspects(take: Take, conditions: Conditions, time: float) -> Iterator[str]:
    body, last = take.body, min(round(time / take.interval), len(take.root) - 1)
    assert body
    lately = slice(max(last - round(LATELY * _slowness(take) / take.interval), 0), last + 1)
    if conditions.strength is not None:
        strength = min(value_at(conditions.strength, each * take.interval) for each in (lately.start, last))
        if strength < WEAK * natural_strength(body):
            yield f"too little Strength ({strength:.2g})"
    if isinstance(getattr(conditions, "ground", None), MovingGround):
        yield "the moving ground"
    if body.gravity > HEAVY:
        yield "the strong gravity"
    floors = take.floors[lately]
    doing = [span.behaviour for span in take.spans if span.start <= time and span.behaviour not in ("Fall", "GetUp")][
        -1:
    ]
    if doing == ["Snowboarder"]:
        if getattr(conditions, "balance", "EDGE") != "EDGE" or getattr(conditions, "poses", None):
            yield "riding by key poses or without full Balance"
        if hazard := take.report.get("hazard"):
            yield hazard
        yield "uneven snow" if np.ptp(floors[..., :3], axis=0).max() > UNEVEN else "a turn too hard for this speed"
    if conditions.friction < SLIPPERY:
        yield f"too little Grip ({conditions.friction:.2g})"
    if any(value_at(limb.strength, time) < WEAK for limb in conditions.limbs):
        yield "a weak limb"
    if doing == ["Tracker"]:
        yield take.report.get("hazard", "a clip that this body cannot follow")
    if doing not in (["Walker"], ["Traveller"]) or any(not jump["landed"] for jump in take.report.get("jumps", ())):
        yield "a jump that this body cannot land"
    if np.ptp(floors[..., 3]) > UNEVEN * body.leg or floors[..., 2].min() < 1 - UNEVEN:
        yield "the sloping or uneven ground"
    headings = np.unwrap(yaw(from_quaternions(take.orientations[lately, PELVIS].copy())))
    # A body turns as it topples, too.
    if getattr(conditions, "course", None) and np.ptp(headings[: 2 * len(headings) // 3 + 1]) > TURN:
        yield "a sharp turn"
    pace = getattr(conditions, "pace", None)
    if pace and (pace.speed is not None or pace.stride is not None or np.any(pace.crouch)):
        yield "a speed, stride or crouch that is far from the cycle's own"
    if take.report.get("speed", 0) ** 2 > BRISK * GRAVITY * body.gravity * body.leg:
        yield "strides that are long and fast for these legs"
    yield "a cycle that is hard for this body to balance"
