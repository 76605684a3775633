"""Where and when the next few feet land, to follow a route at a pace. Points are complex numbers, X + iY.

A runner is imagined on the line between the feet. Each step changes its velocity a little and moves it on. The plan
starts again from the real foot at every landing.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...body.body import Body
from ...body.segments import GRAVITY, OUTWARD
from ...control.footholds import Footholds
from ...maths import stable
from ...maths.curves import clamp
from ...maths.rotations import wrap
from ...motion.stepping import SIDEWAYS
from ...navigation.route import Route
from .gait import RunGait
from .steps import Orders, RunStep

HORIZON = 4  # steps
_SPEEDING, _BRAKING, _CORNERING = 2.4, 1.6, 4.0  # m/s² in a run
_GENTLY = 0.4  # of those, in a walk
_PURSUIT = 0.35  # of the way back to the route, that each step makes good
_SPARE = 1.2  # times the planned braking and cornering, that a step may take to make up for an error
_TURNING = 2.6  # rad/s at which the body may turn
_LOOK, _LOOKS = 0.5, 24  # m between the places ahead at which the route's bend is read, and their number
_SHY = 0.5  # m short of a brink at which the run ends
_LAST_STEPS = 1.7  # s at a walk that are left to the end: to part from the run, and then to stop
_THERE, _ADRIFT = 0.1, 0.2  # m from the end; m/s under which the travel says nothing of the way to face
_SETTING_OFF, _TOP, _LEAST = (0.35, 1.6), 2.0, 0.3  # shares of `_SPEEDING`, by the root of the Froude number
_SIDESTEP, _BACKWARDS = 0.5, 0.45  # legs in a cycle, and the share of its speed
_SIDLING = 0.52  # s that a step lasts at most, when it goes another way than its cycle
_TIPTOE = 0.5  # more of that in a run
_ROCKING = 1.25  # times the share of its cycle's speed, that a foot rocks by
_PARTED = (1.15, 1.2)  # times the walk's speed, at which a run's last step goes and comes
_OVERLAP = 0.12  # s on both feet as a walk takes over
_STANDING_TRACK = 0.09  # m
_PLANTING, _GATHERING = 1.09, 0.56  # factors on the take-off's contact, and on the flight before it
_ABSORBING = 1.2  # and on the landing's contact
_VAULTING = 0.4  # m/s of speed that a take-off gives up, for each s of its flight
_ADJUSTED, _MOST_STRETCH = 7, 0.2  # steps before a jump that are changed to reach it, and by what share at most

Limit = Callable[[float, float], float]  # m/s at a time and a distance along the route


class RunPlanner:
    def __init__(self, body: Body, gait: RunGait, footholds: Footholds, orders: Orders) -> None:
        self.body, self.gait, self.footholds, self.orders = body, gait, footholds, orders
        self._effort = gait.effort * (1.0 if gait.flies else _GENTLY)

    def end(self, route: Route, distance: float, near: float) -> float:
        """How far along the route it may run: to a corner, a brink or the end."""
        size, orders = self.body.size, self.orders
        corner = min(int(route.stops.searchsorted(distance - _SHY * size)), len(route.stops) - 1)
        end = route.stops.item(corner) if orders.parting else route.length
        brink = self.footholds.far_brink(route, distance, near, _LOOK * _LOOKS * size * 0.7)
        if any(each.start - size < brink < each.end + size for each in orders.hurdles):
            brink = math.inf
        return min(end, brink - _SHY * size) - orders.parting * _LAST_STEPS * size**0.5

    def cornering(self, route: Route, distance: float) -> float:
        """The m/s at which the route's bend here can be run."""
        span = 2 * _LOOK * self.body.size
        if not span < distance < route.length - span:
            return math.inf
        turn = wrap(route.heading(distance, distance + span) - route.heading(distance - span, distance))
        return math.sqrt(_CORNERING * self._effort * span / (abs(turn) + 1e-9))

    def limit(self, route: Route, distance: float, near: float) -> Limit:
        """The speed that is wanted, and from which it can still slow for what lies ahead."""
        size, orders, braking = self.body.size, self.orders, _BRAKING * self._effort
        marks = distance + _LOOK * size * np.arange(-2, _LOOKS)
        places = route.along(marks)
        chords = places[2:] - places[:-2]
        bends = np.abs(stable.angle(stable.product(chords[2:], chords[:-2].conj()))) / (2 * _LOOK * size)
        squares = np.maximum(_CORNERING * self._effort / (bends + 1e-9), max(orders.parting**2, 0.1))
        marks, end = marks[2:-2], self.end(route, distance, near)

        def wanted(time: float, along: float) -> float:
            ahead = marks >= along
            bending = (squares[ahead] + 2 * braking * (marks[ahead] - along)).min(initial=math.inf)
            left = end - along if end - along > _THERE * size else 0.0
            ending = min(orders.parting**2 + 2 * braking * left, (orders.parting + 2 * left / self.gait.period) ** 2)
            timely = orders.parting + braking * max(orders.deadline - time, 0)
            return min(orders.speed(time), math.sqrt(min(bending, ending)), timely)

        return wanted

    def plan(self, route: Route, step: RunStep) -> list[RunStep]:
        """`step` has just landed, with the velocity and the heading that the body came with. The last only lands.

        One that has its times already is kept as it is.
        """
        wanted, steps = self.limit(route, step.distance, step.hold.item(2)), []
        for _ in range(HORIZON):
            steps.append(step if step.duration else self._decided(route, step, wanted))
            step = self._after(route, steps[-1])
        return [*steps, step]

    def beside(self, side: int, heading: float, velocity: complex) -> complex:
        """From the runner to a hold. One that is slow, or goes further sideways than its cycle, has its feet apart."""
        foot, facing, usual = self.gait.feet[side], cmath.rect(1, heading), self.gait.velocity
        share, outward = abs(velocity) / abs(usual), 1j * OUTWARD[side]
        drift = abs((velocity / facing - usual * share).imag) * self.gait.period / 3 * (self.orders.facing is not None)
        track = foot.track + clamp(1 - 2 * share, 0, 1) * (outward * _STANDING_TRACK * self.body.size - foot.track)
        return (track + outward * drift - foot.pivot) * facing

    def _runner(self, step: RunStep) -> complex:
        return step.place - self.beside(step.side, step.heading, step.velocity)

    def _decided(self, route: Route, step: RunStep, wanted: Limit) -> RunStep:
        """With its times and its velocity."""
        body, gait, orders, before, place = self.body, self.gait, self.orders, abs(step.velocity), self._runner(step)
        reach = (body.leg + before * gait.period) / 2
        distance = route.nearest(place, max(step.distance - reach, 0), step.distance + reach)
        usual = gait.times(before, body.leg)[0]
        goal, gain = wanted(step.time + usual, distance + before * usual / 2), self._effort * usual
        slant = wrap(self._tangent(route, distance) - step.heading - gait.slant) * (orders.facing is not None)
        going, goal = goal > orders.slowest, min(goal, self._askew(slant))
        # It gathers speed as it tips forward, and has less to spare the faster it goes.
        share = before / math.sqrt(GRAVITY * body.leg)
        speeding = gain * _SPEEDING * clamp(min(_SETTING_OFF[0] + _SETTING_OFF[1] * share, _TOP - share), _LEAST, 1)
        speed = clamp(goal if going else orders.parting, before - _SPARE * _BRAKING * gain, before + speeding)
        rock = min(_ROCKING * speed / gait.speed + _TIPTOE * gait.flies, 1) * max(math.cos(slant), 0)
        step = self._timed(replace(step, distance=distance, rock=rock, slant=slant), speed, going)
        speed -= _VAULTING * -step.overlap * bool(step.hurdle)
        return replace(step, velocity=self._steered(route, place, distance, step.velocity, speed, step.duration))

    def _askew(self, slant: float) -> float:
        """The fastest that it can go this far from its cycle's own way. Its feet cannot pass each other sideways."""
        aside, behind = abs(math.sin(slant)), max(-math.cos(slant), 0)
        sideways = _SIDESTEP * self.body.leg / self.gait.period / (aside + 1e-9)
        return min(sideways, _BACKWARDS * self.gait.speed / (behind + 1e-9))

    def _after(self, route: Route, step: RunStep) -> RunStep:
        """The landing that follows."""
        gait, orders, velocity, heading, side = self.gait, self.orders, step.velocity, step.heading, 1 - step.side
        move = velocity * (step.duration - step.wait)
        place, onward = self._runner(step) + move, step.distance + abs(move)
        if orders.facing is not None or abs(velocity) > _ADRIFT:
            faces = self._tangent(route, onward) - gait.slant
            if orders.facing is not None:
                faces = orders.facing(step.end, place)
            elif gait.flies:
                faces += (
                    wrap(cmath.phase(velocity) - route.heading(step.distance, onward))
                    * min(abs(velocity) / gait.speed, 1) ** 2
                    / 2
                )
            most = _TURNING * step.duration / self.body.size**0.5 * self._effort
            heading += clamp(wrap(faces - heading), -most, most)
        jumped = step.hurdle is not None
        foot = place + self.beside(side, heading, velocity)
        hold = self.footholds.at(side, foot, heading + gait.feet[side].yaw, step.hold.item(2))
        return RunStep(side, hold, step.end, onward, heading, velocity, absorbs=jumped, passed=step.passed + jumped)

    def _tangent(self, route: Route, distance: float) -> float:
        middle = clamp(distance, self.body.leg / 2, route.length - self.body.leg / 2)
        return route.heading(middle - self.body.leg / 2, middle + self.body.leg / 2)

    def _timed(self, step: RunStep, speed: float, going: bool) -> RunStep:
        """The steps before a jump are stretched or hurried, so that one of them lands on its take-off."""
        (duration, contact), hurdles = self.gait.times(speed, self.body.leg), self.orders.hurdles
        quicker = 1 + min(abs(step.slant) / SIDEWAYS, 1) * min(_SIDLING * self.body.size**0.5 / duration - 1, 0)
        duration, contact = quicker * duration, quicker * contact
        if step.absorbs:
            contact *= _ABSORBING
            duration = contact + _GATHERING * max(duration - contact, 0) + 1e-3
        if step.passed < len(hurdles) and speed > self.orders.slowest:
            hurdle = hurdles[step.passed]
            planted = _PLANTING * contact
            left = hurdle.take_off(speed, planted, step.distance, step.time) - step.distance
            # The last step before the take-off is short, so the body comes down onto that foot gently.
            gathering = (contact + _GATHERING * (duration - contact)) / duration
            steps = left / speed / duration + 1 - gathering
            if left < gathering * speed * duration / 2:
                slower = speed - _VAULTING * hurdle.flight(speed, planted, step.distance)
                flight = hurdle.flight(slower, planted, step.distance)
                return replace(step, duration=planted + flight, contact=planted, hurdle=hurdle)
            if (count := max(round(steps), 1)) <= _ADJUSTED:
                stretch = clamp((steps - 1 + gathering) / (count - 1 + gathering), 1 - _MOST_STRETCH, 1 + _MOST_STRETCH)
                duration *= stretch * (gathering if count == 1 else 1)
                contact = min(contact * stretch**0.5, 0.92 * duration)
        slow = (
            speed <= _PARTED[0] * self.orders.parting
            and abs(step.velocity) <= _PARTED[1] * self.orders.parting + _ADRIFT
        )
        if last := not going and slow:
            contact = max(contact, duration + _OVERLAP * self.body.size**0.5)
        return replace(
            step,
            duration=duration + step.wait,
            contact=contact + step.wait,
            last=last,
            rock=min(step.rock, 1 - last / 2),
        )

    def _steered(
        self, route: Route, place: complex, distance: float, velocity: complex, speed: float, seconds: float
    ) -> complex:
        """In a bend the feet go outside the route, by as much as the body leans."""
        span = max(speed * seconds, self.body.leg / 4)

        def footed(along: float) -> complex:
            back, here, ahead = (route.at(along + each * span) for each in (-1, 0, 1))
            pull = speed * speed * (back + ahead - 2 * here) / span**2 * (span < along < route.length - span)
            return here - pull / max(abs(pull) / _CORNERING, 1) * self.body.centre_height / GRAVITY

        way = footed(distance + span) - footed(distance) - _PURSUIT * (place - footed(distance))
        most = _SPARE * _CORNERING * self._effort * seconds
        if abs(velocity) < most / 2:
            return cmath.rect(speed, cmath.phase(way))
        most /= max(speed, abs(velocity))
        return cmath.rect(speed, cmath.phase(velocity) + clamp(cmath.phase(way / velocity), -most, most))
