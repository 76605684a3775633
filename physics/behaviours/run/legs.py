"""The tasks of a runner's feet, on the ground and in the air."""

import math

import numpy as np

from ...body.body import Body
from ...body.foot import CAMBER, SLOPE, YAW
from ...body.leg_ik import LegIK
from ...body.segments import FOOT, OUTWARD, SHIN, THIGH
from ...control.blending import fading
from ...control.dynamics import CORNERS, JOINTS, Snapshot
from ...control.feet import Feet, FootGoal
from ...control.gains import Gains
from ...maths import Array
from ...maths.curves import clamp
from ...motion.stepping import SIDEWAYS
from .carriage import RunCarriage
from .gains import RunGains
from .gait import RunGait
from .outlook import share_taken
from .repair import passing_width
from .stride import RunStride
from .swing import easing, matching, on_hold, sensed

_ROCKED = 0.02  # rad of pitch from which a foot is on one edge
_RISING, _SINKING = 0.05, (0.04, 0.07)  # s in which a foot gains its clearance; s before landing, and to give it up
_LOW = 0.1  # m over its clearance, within which a foot is kept from sinking through that
_PASSING = 0.55  # m along the way, within which a foot is kept off the standing leg
_TREAD, _SOFT_TREAD = 0.35, 0.4  # m/s at which a foot comes down, at least, and the share of that in a walk

Lift = tuple[float, Array, Array]  # when a foot left the ground, and how it and its velocity differed from the cycle's


class RunLegs:
    def __init__(self, body: Body, gait: RunGait, gains: RunGains, solver: Gains) -> None:
        self._body, self._gait, self._gains, self._pace = body, gait, gains, body.size**0.5
        self._width = passing_width(body) + gains.berth * body.size
        self.feet, self._longest = Feet(body, solver), LegIK(body).length(np.array(gains.longest)).tolist()

    def planted(self, now: Snapshot, stride: RunStride, side: int) -> tuple[Array, FootGoal]:
        """The foot (3, 6), of which only the angles are set, and its goal."""
        leads, before = side == stride.step.side, stride.before
        own, since = (stride.step, stride.clock) if leads else (before, stride.clock + before.duration)
        foot, load = np.zeros((3, 6)), share_taken(stride.clock, before.overlap)
        foot[:, 5] = pitch, rate, _ = own.pitch(self._gait.feet[side], since)
        foot[0, YAW:] += own.hold[YAW], own.hold[CAMBER], own.hold[SLOPE]
        goal = self.feet.planted(now, side, own.hold, stride.surfaces[not leads], pitch, load if leads else 1 - load)
        if pitch * rate > 0 and abs(pitch) > _ROCKED and True in goal.support.active:
            # It can press only the edge that it is to rock on.
            goal = goal._replace(support=goal.support._replace(active=(pitch < 0,) * 2 + (pitch > 0,) * 2))
        return foot, goal

    def path(
        self, stride: RunStride, carriage: RunCarriage, side: int, target: float, frame: Array, centre: Array
    ) -> Array:
        """The foot (3, 6) in the air. The one that lands next, at the phase `target`, is bent towards its hold."""
        gait, gains, left = self._gait, self._gains, stride.left
        foot = carriage.foot(gait, side, carriage.phase[0], frame)
        foot[:, :3] += centre
        if side != stride.landing.side:
            return foot
        end = carriage.foot(gait, side, target, frame)[:2]
        end[:, :3] += [
            (*(centre[0, :2] + left * centre[1, :2]), stride.arrival[0]),
            (*centre[1, :2], stride.arrival[1]),
        ]
        end[0, YAW] += stride.landing.heading - carriage.heading[0]
        wanted = np.zeros((3, 6))
        wanted[0] = on_hold(self._body, side, stride.hold, stride.landing.pitches(gait.feet[side])[0])
        wanted[1, 2] = min(
            gains.tread * stride.arrival[1], -_TREAD * self._pace * (1 if stride.step.overlap < 0 else _SOFT_TREAD)
        )
        if left <= 0:
            wanted[0] -= left * wanted[1]
            return wanted
        wanted[1, :2] = (
            end[1, :2] / max(math.hypot(*end[1, :2]) / gains.skid / self._pace, 1) * (stride.step.overlap < 0)
        )
        span = stride.clock + left - max(stride.before.overlap, 0)
        shares = [easing(1 - left / span, span), matching(left, gains.matching * self._pace)]
        lacking, outward = wanted[:2] - end, OUTWARD[side] * frame[:2, 1]
        if gait.forward and abs(carriage.slant) < SIDEWAYS and (inward := min(lacking[0, :2].dot(outward), 0)):
            late = span * (1 - gains.passing)
            lacking[0, :2] -= inward * outward
            foot[:, :2] += np.outer(easing(1 - left / late, late), inward * outward)
        return foot + np.transpose(shares).dot(lacking)

    def lift(self, now: Snapshot, side: int, foot: Array, time: float) -> Lift:
        offset, velocity = sensed(now, side, foot[0]) - foot[:2]
        return time, offset, velocity

    def swinging(
        self, now: Snapshot, stride: RunStride, side: int, foot: Array, lift: Lift, time: float, centre: Array
    ) -> FootGoal:
        """`foot` is eased, in place, from how it left the ground."""
        gains, pace, lands = self._gains, self._pace, side == stride.landing.side
        foot += fading(*lift[1:], gains.leaving / pace, time - lift[0])
        care = clamp(1 - stride.left / gains.careful / pace, 0, 1) ** 2 * lands
        goal = self.feet.swinging(now, side, foot[:, :3].tolist(), stride.surfaces[0], care)
        acceleration = np.array(goal.move.acceleration)
        if (sinking := (stride.left / pace - _SINKING[0]) / _SINKING[1] if lands else 1.0) > 0:
            room = gains.clearance * self._body.size * min((time - lift[0]) / _RISING / pace, sinking, 1)
            acceleration[2] = max(acceleration[2], self._clearing(now, stride, side, room))
        if lands and self._gait.forward and stride.clock < stride.step.contact:
            acceleration += self._passing(now, side, stride.step.heading, acceleration)
        # A leg that is pulled past its length would throw the trunk instead.
        hip, ankle, rate = JOINTS.start + THIGH[side], JOINTS.start + FOOT[side], gains.stopping / pace
        leg, moving = now.positions[ankle] - now.positions[hip], now.velocities[ankle] - now.velocities[hip]
        length = math.sqrt(leg.dot(leg))
        growing = leg.dot(moving) / length
        most = rate * (rate * (self._longest[side] - length) - 2 * growing) - (moving.dot(moving) - growing**2) / length
        acceleration -= max(leg.dot(acceleration - centre[2]) / length - most, 0) * leg / length
        return goal._replace(move=goal.move._replace(acceleration=acceleration.tolist()))

    def _passing(self, now: Snapshot, side: int, heading: float, acceleration: Array) -> Array:
        """What must be added to a foot's acceleration, for it to go round the standing shin."""
        ankle, shin = JOINTS.start + FOOT[side], [JOINTS.start + SHIN[1 - side], JOINTS.start + FOOT[1 - side]]
        (cos, sin), size, rate = (
            (math.cos(heading), math.sin(heading)),
            self._body.size,
            self._gains.clearing / self._pace,
        )
        outward = OUTWARD[side] * np.array([-sin, cos, 0])
        apart = now.positions[ankle] - now.positions[shin]
        near = clamp((1 - abs(apart.dot((cos, sin, 0)).mean()) / _PASSING / size) * 2, 0, 1)
        lacking = self._width - (1 - near) * _PASSING * size - apart.dot(outward).mean()
        least = rate * (rate * lacking - 1.6 * (now.velocities[ankle] - now.velocities[shin].mean(axis=0)).dot(outward))
        added: Array = outward * clamp(least - acceleration.dot(outward), 0, self._gains.fastest_swing / 2 * near)
        return added

    def _clearing(self, now: Snapshot, stride: RunStride, side: int, room: float) -> float:
        """The least upward acceleration that keeps a sole this far over the ground, and over any hurdle."""
        corners, ankle = slice(CORNERS.start + 4 * side, CORNERS.start + 4 * side + 4), JOINTS.start + FOOT[side]
        place, lands = complex(*now.positions[ankle, :2]), side == stride.landing.side
        left, bound = (stride.before.hold, stride.hold) if lands else (stride.step.hold, stride.steps[3].hold)
        way = complex(*(bound - left)[:2]) or 1
        floor, rising = (
            left.item(2) + clamp(((place - complex(*left[:2])) / way).real, 0, 1) * (bound - left).item(2),
            0.0,
        )
        for step, after in (stride.steps[:2], stride.steps[1:3]):
            if step.hurdle and (way := after.place - step.place):
                gone, speed = (
                    (each / way).real * abs(way) for each in (place - step.place, complex(*now.velocities[ankle, :2]))
                )
                height, gradient = step.hurdle.floor(gone, step.distance, abs(way))
                floor, rising = floor + height, rising + gradient * speed
        gaps, rate = now.positions[corners, 2] - floor - room, self._gains.clearing / self._pace
        if gaps.min() > _LOW * self._body.size + 2 * max(rising, 0) / rate:
            return -math.inf
        least = rate * float((1.6 * (rising - now.velocities[corners, 2]) - rate * gaps).max())
        return min(least, self._gains.fastest_swing)
