"""The centre of mass through the next few steps: its height, and where its capture point must be."""

import cmath
import math
from dataclasses import dataclass

from ...body.body import Body
from ...body.foot import YAW
from ...body.segments import GRAVITY
from ...control.centroidal import Bounce, Capture, Interval, captures
from ...maths.curves import clamp
from .gait import RunGait, pressure_along, row
from .steps import RunStep

_SAMPLES = (10, 6, 4, 4)  # of each step's time on the ground
_HARDEST = 4.2 * GRAVITY
_LATEST, _LATEST_WALKING = 0.1, 0.45  # of its push, by which a step's may come late
_BRIEF = 0.08  # s of flight, under which it tells little of the speed of the landing
_BENT = 0.95  # of the cycle's own reach ahead and behind, that sets the height however short the step
_FOREHAND = 0.38  # of a change of speed, that its own step makes
_REGAINED = 0.043  # m
_STEEPEST = 0.35  # the gradient


def landing_height(gait: RunGait, ahead: float, slack: float = 0.0) -> float:
    """Of the centre of mass over a foot that lands with its pivot so far from under it."""
    length = gait.lengths[0] + slack
    return math.sqrt(max(length * length - ahead * ahead, length * length / 2))


def share_taken(time: float, overlap: float) -> float:
    """Of the weight, by a foot that landed this long ago, while the other is down for `overlap`."""
    left = 1 - time / overlap if time < overlap else 0.0
    return 1 - left * left * (3 - 2 * left)


def pressure_on(body: Body, gait: RunGait, step: RunStep, time: float) -> complex:
    sole, share = body.soles[step.side], pressure_along(step.pitches(gait.feet[step.side]), step.share(time))
    return step.place + complex(sole.heel + share * (sole.ball - sole.heel), sole.middle) * cmath.rect(
        1, step.hold[YAW]
    )


def pressure_at(body: Body, gait: RunGait, before: RunStep, step: RunStep, time: float) -> complex:
    own, share = pressure_on(body, gait, step, time), share_taken(time, before.overlap)
    return own if share == 1 else own + (1 - share) * (pressure_on(body, gait, before, before.duration + time) - own)


def arm_at(gait: RunGait, step: RunStep, time: float) -> complex:
    """From the centre of pressure to where the force would come from, if it passed through the body's centre."""
    if step.wait:
        return 0j
    arm = complex(row(gait.arms[step.side], min(time / min(step.contact, step.duration), 1)))
    return arm * cmath.rect(min(abs(step.velocity) / gait.speed, 1.0), step.heading + step.slant)


@dataclass(frozen=True)
class RunOutlook:
    bounce: Bounce  # of the first step
    captures: list[Capture]  # evenly through its time on the ground
    landing: Capture  # as it ends

    @classmethod
    def of(
        cls,
        body: Body,
        gait: RunGait,
        steps: list[RunStep],
        height: float,
        climb: float,
        spring: float,
        trail: complex = 0j,
    ) -> "RunOutlook":
        """`steps` start with the one before, and end with a landing. The body has this height and rate of climb.

        It aims its first flight `spring` higher, and will leave the ground at `trail` from its hold, if that is known.
        """
        intervals, bounces = list[Interval](), []
        for before, step, after, count in zip(steps, steps[1:], steps[2:], _SAMPLES, strict=False):
            bounces.append(bounce := _bounce(body, gait, (before, step, after), height, climb, spring, trail))
            for sample in range(count):
                time = (sample + 0.5) / count * bounce.seconds
                over = max(bounce.at(time)[0] - step.hold.item(2), body.leg / 2)
                pressure = pressure_at(body, gait, before, step, time) + arm_at(gait, step, time)
                intervals.append(Interval(bounce.seconds / count, bounce.force(time) / over, pressure))
            intervals.append(Interval(step.duration - bounce.seconds, 0.0, 0j))
            (height, climb), trail = bounce.at(step.duration), 0j
            height, climb = (
                (height - spring, climb - spring / step.duration * 2) if step.overlap < 0 else (height, climb)
            )
        last, lead = steps[-1], math.sqrt(body.centre_height / GRAVITY)
        pivot = last.place + gait.feet[last.side].pivot * cmath.rect(1, last.heading)
        onward = last.velocity * steps[-2].duration / math.expm1(steps[-2].duration / lead)
        found = captures(intervals, Capture(pivot + onward, lead, 1.0))
        return cls(bounces[0], found[: _SAMPLES[0] + 1], found[_SAMPLES[0] + 1])

    def capture(self, time: float) -> Capture:
        """On the ground. Its growth is that until the landing."""
        position = min(time / self.bounce.seconds, 1.0) * _SAMPLES[0]
        index = min(int(position), _SAMPLES[0] - 1)
        (a, b, c), (d, e, f), share = self.captures[index], self.captures[index + 1], position - index
        return Capture(a + share * (d - a), b + share * (e - b), (c + share * (f - c)) / self.landing.growth)


def _leg_reach(body: Body, gait: RunGait, before: RunStep, step: RunStep) -> tuple[float, float]:
    """How far ahead a step's pivot lands, and how far behind it leaves: further back, if the body speeds up."""
    speed, earlier = abs(step.velocity), abs(before.velocity)
    gain = _FOREHAND * (speed - earlier) / (step.duration or before.duration) * body.centre_height / GRAVITY
    length = (speed + earlier) / 2 * (step.contact - step.wait or before.contact)
    return gait.lead * length - gain, (1 - gait.lead) * length + gain


def _bounce(
    body: Body, gait: RunGait, steps: tuple[RunStep, ...], height: float, climb: float, spring: float, trail: complex
) -> Bounce:
    before, step, after = steps
    speed, seconds = abs(step.velocity), min(step.contact, step.duration)
    flight, rise = step.duration - seconds, after.hold.item(2) - step.hold.item(2)
    ahead, behind = _leg_reach(body, gait, step, after)[0], _leg_reach(body, gait, before, step)[1]
    if trail and not step.wait:
        behind = abs(trail - gait.feet[step.side].pivot * cmath.rect(1, step.heading))
    if gait.flies:  # a slow runner's knees stay bent
        length = _BENT * gait.stride * gait.duty * (1 - gait.plodding(speed, body.leg) / 4)
        ahead, behind = max(ahead, gait.lead * length), max(behind, (1 - gait.lead) * length)
    # The body runs parallel to a slope, and lower, as one leg must reach further down.
    slope = clamp(rise / max(speed * step.duration, body.leg / 2), -_STEEPEST, _STEEPEST) * (step.hurdle is None)
    length = gait.lengths[1]
    leaving = math.sqrt(max(length * length - behind * behind, length * length / 2)) + (slope - abs(slope)) * behind
    landing = landing_height(gait, ahead) - (slope + abs(slope)) * ahead + rise
    if step.hurdle:
        landing += spring + _REGAINED * body.size
    elif flight:  # what it has lost in height is regained over several steps
        landing = min(landing, height - step.hold.item(2) + rise + _REGAINED * body.size) + spring
    elif gait.flies:
        landing = min(landing, height - step.hold.item(2) + rise)
    lacking = landing - leaving - slope * speed * flight
    arrival = slope * speed + lacking * flight / (flight**2 + _BRIEF**2 * body.size) - GRAVITY * flight / 2
    both = GRAVITY * (1 + gait.heavy * min(speed / gait.speed, 1.0) ** 2)
    ends = (both * (each.overlap >= 0) for each in (before, step))
    return Bounce(height, climb, seconds, *ends).reaching(
        flight,
        step.hold.item(2) + landing,
        arrival,
        _HARDEST,
        _LATEST if flight and not step.hurdle else _LATEST_WALKING,
    )
