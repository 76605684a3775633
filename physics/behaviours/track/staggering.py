"""Steps that the clip does not have: to catch the body after a hit, and then to put its feet back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...body.segments import COUNT, GRAVITY, THIGH
from ...control.kinematics import SOLE_POINTS
from ...maths import Array
from ...maths.curves import ease
from .planner import Brief, TrackPlan, TrackPlanner
from .reference import HORIZON

# In knots.
_SHAKEN = 75  # after a hit, in which steps are tried
_GIVING = 30  # after a hit, in which the trunk and the arms give
_RETHINK, _TRIAL = 4, 4  # between decisions; updates of each candidate
_SHIFTS, _TIDY_SWING = (2, 6, 12), 9  # on both feet before a calm step, and in the air
_WAITING = 4.0  # the cost of each of those first
_SHAKY = 0.1  # m/s² that a plan with such a step may lack
_WIDEST = 0.36  # m by which a calm step passes the other foot
_MISPLACED = 0.022  # m
_PLACING = 1 / 0.008  # 1/m
_SETTLED = 0.25  # m/s


class Swing(NamedTuple):
    side: int
    lift: int  # the first knot in the air
    land: int
    goal: Array | None = None  # (2,) from where the clip has that foot; None is wherever balance needs it


@dataclass(frozen=True)
class Stagger:
    returns: bool  # whether a hit is followed by steps back to the clip's own place
    hit: int | None = None  # the knot of the latest
    swings: tuple[Swing, ...] = ()
    offset: complex = 0j  # of the whole clip
    decided: int = -_RETHINK

    @property
    def stumbles(self) -> list[int]:
        return [swing.land for swing in self.swings if swing.goal is None]

    def shaken(self, knot: int) -> bool:
        return self.hit is not None and knot < max([self.hit, *self.stumbles[-1:]]) + _SHAKEN

    def briefed(self, brief: Brief, planner: TrackPlanner) -> Brief:
        """With its steps, and its place."""
        if self.hit is None:
            return brief
        down, placing, knots = brief.down.copy(), np.zeros((HORIZON + 1, 2)), brief.first + np.arange(HORIZON + 1)
        goals = np.zeros((HORIZON + 1, 2))
        for side, lift, land, goal in self.swings[-3:]:
            down[(lift <= knots) & (knots < land), 4 * side : 4 * side + 4] = False
            if goal is not None and land > brief.first + 1:
                placing[knots == land, side], goals[knots == land] = _PLACING / planner.body.size, goal
        loose = planner.gains.yielding if self.shaken(brief.first) else 1.0
        limp = np.ones((HORIZON + 1, COUNT)) if brief.limp is None else brief.limp.copy()
        limp[:, : THIGH[0]] *= (
            1 - (1 - planner.gains.giving) * ease((self.hit + _GIVING - knots) / _GIVING * 2)[:, None]
        )
        offset = np.array([self.offset.real, self.offset.imag, 0])
        return replace(brief, down=down, offset=offset, placing=placing, goals=goals, anchoring=loose, limp=limp)

    def after(self, planner: TrackPlanner, plan: TrackPlan, plain: Brief) -> tuple["Stagger", TrackPlan]:
        """What to do from the start of the `plain` brief, and the plan for it."""
        knot, body = plain.first, planner.body

        def planned(stagger: Stagger, times: int = 1) -> tuple[Stagger, TrackPlan]:
            return stagger, planner.improve(plan, stagger.briefed(plain, planner), times)

        if self.hit is None:
            return planned(self)
        plan = plan.moved_to(knot)
        astray = planner.feet_astray(plan)
        state = replace(self, offset=complex(*astray[-1].mean(axis=(0, 1))))
        drift = complex(*(plain.start.rate[:2] + plain.pull[:, :2].sum(axis=0) * planner.score.interval))
        miss = complex(*plain.start.departure[:2]) + drift * math.sqrt(body.centre_height / GRAVITY)
        miss -= complex(*astray[0].mean(axis=(0, 1)))
        unsteady = abs(drift) > _SETTLED * body.size**0.5 and abs(miss) > planner.gains.alarm * body.size
        tidying = any(swing.goal is not None and swing.lift > self.hit + _SHIFTS[-1] for swing in self.swings[-1:])
        if self.shaken(knot) and unsteady and not tidying:
            begun = tuple(swing for swing in self.swings if swing.lift <= knot + 1)
            free = max([knot + 1, *(swing.land + round(planner.gains.gap) for swing in begun)])
            if knot >= self.decided + _RETHINK and free <= knot + _RETHINK + 1:
                return state._caught(planner, planned, begun, free, knot)
            return planned(state, 2)
        if any(swing.land > knot + _RETHINK for swing in self.swings[-1:]) or knot < max(
            self.hit + _SHIFTS[-1], self.decided + _RETHINK
        ):
            return planned(state)
        return state._tidied(planner, planned, astray[min(_RETHINK, len(astray) - 1)], knot)

    def _caught(
        self,
        planner: TrackPlanner,
        planned: "Planning",
        begun: tuple[Swing, ...],
        free: int,
        knot: int,
    ) -> tuple["Stagger", TrackPlan]:
        """The cheapest of no further step, and one to three with either foot first."""
        gains, found = planner.gains, list[_Choice]()
        swing, gap = round(gains.swing), round(gains.gap)
        for first, count in ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2)):
            lifts = free + (swing + gap) * np.arange(count)
            more = tuple(Swing((first + k) % 2, int(lift), int(lift) + swing) for k, lift in enumerate(lifts))
            if all(_has_room(planner, each) for each in more):
                state, plan = planned(replace(self, swings=begun + more, decided=knot), _TRIAL)
                found.append((plan.cost + gains.step_price * count, len(found), state, plan))
        return min(found)[2:]

    def _tidied(
        self, planner: TrackPlanner, planned: "Planning", astray: Array, knot: int
    ) -> tuple["Stagger", TrackPlan]:
        """With a calm step, if a foot's corners (2, 4, 2) are too far from where they should be."""
        size, places, found = planner.body.size, astray.mean(axis=1), list[_Choice]()
        home = np.zeros(2) if self.returns else places[int(np.linalg.norm(places, axis=1).argmax())]
        errors = np.linalg.norm(astray - home, axis=2).max(axis=1)
        side, free = int(errors.argmax()), max([knot + 1, *(swing.land for swing in self.swings[-1:])])
        way = home - places[1 - side]
        goal = places[1 - side] + way / max(np.linalg.norm(way) / _WIDEST / size, 1)
        if errors[side] < _MISPLACED * size:
            return planned(self, 1)
        swings = [Swing(side, free + shift, free + shift + _TIDY_SWING, goal) for shift in _SHIFTS]
        for swing in (swing for swing in swings if _has_room(planner, swing)):
            offset = complex(*(goal + places[1 - side]) / 2)
            state, plan = planned(replace(self, swings=(*self.swings, swing), offset=offset, decided=knot), _TRIAL)
            if np.abs(plan.missing).max() < _SHAKY:
                found.append((plan.cost + _WAITING * swing.lift, len(found), state, plan))
        if found:
            return min(found)[2:]
        # The clip's own steps can take it back.
        kept = max(1 - _WIDEST * size / (abs(self.offset) + 1e-9), 0) if self.returns else 1.0
        stepping = not _has_room(planner, swings[-1]) and swings[-1].land < planner.score.last
        return planned(replace(self, offset=self.offset * kept) if stepping else replace(self, decided=knot), 1)


_Choice = tuple[float, int, Stagger, TrackPlan]  # its cost, and its place among equals
Planning = Callable[[Stagger, int], tuple[Stagger, TrackPlan]]  # with so many updates


def _has_room(planner: TrackPlanner, swing: Swing) -> bool:
    """Whether the clip has both feet down for all of it."""
    down = planner.score.down[swing.lift : swing.land + 1, :SOLE_POINTS]
    return swing.land < planner.score.last and bool(down.reshape(-1, 2, 4).any(axis=2).all())
