"""The motion nearest to the clip that the contacts can bring about, over the next second.

The unknowns are the body's departures from the clip at a row of knots. At each knot the rate of change of momentum
must be a wrench that the contacts can give (Dai 2014), and whatever is down must stay put. Footholds are free. An
update is one Gauss-Newton step from the last plan (Diehl 2005). A residual joins three knots at most, so it is one
banded solve. A barrier keeps the contact forces pushing, and they are eliminated at each knot.
"""

import copy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.joints import world_rotations
from ...body.segments import COUNT, FOOT, FOREARM, GRAVITY, SHIN, THIGH, UPPER_ARM
from ...control.dynamics import ANCESTRY, DOFS, FREE, OWNERS
from ...control.kinematics import SOLE_POINTS, Knots
from ...maths import Array
from ...maths.rotations import apply, from_vectors, logarithms, skew, vee
from ...world.ground import Ground
from .bounds import Bounds
from .gains import TrackGains
from .normal import DIAGONAL, Normal, Rows
from .reference import HORIZON, LEAD, TrackReference

_PASSES, _PULLING = 3, 0.5  # solves in an update at most; m/s² of pull from the contacts, under which one will do
_KEPT, _SPREAD, _LEAST = 0.1, 1e3, 0.005  # of a force that a solve leaves; times off the central path; m/s²
_LEVER = 0.35  # m at which a moment is as bad as a force
_FREE_SLACK = 1e3  # times the slack, where the motion need not be possible
_LONGEST = 0.45  # rad or m of any one update
_ENDING = 3  # knots
_HALVES = np.append(2.0, np.ones(HORIZON - 1))[:, None]  # the first knot has only half an interval to act in


class Start(NamedTuple):
    """The body as a plan begins."""

    departure: Array  # (37,)
    rate: Array  # (37,) of that
    momentum: Array  # (6,) per kilogram


@dataclass(frozen=True)
class Brief:
    """What a plan is to do, besides following the clip. Arrays have a row for each of its knots."""

    first: int  # the knot at which it begins
    start: Start
    down: Array  # (knots, pads)
    slack: Array  # factors on the wrench that may be missing
    care: Array  # factors on the weight of the pose
    pull: Array = field(default_factory=lambda: np.zeros((HORIZON + 1, 3)))  # m/s² that are expected from outside
    offset: Array = field(default_factory=lambda: np.zeros(3))  # by which the clip is moved
    anchoring: float = 1.0  # a factor on the weight of the pelvis's place over the ground
    homing: Array | float = 1.0  # (knots, 1) factors on that of the pelvis's place, its height included
    limp: Array | None = None  # (knots, 14) factors on the weight of each segment's pose
    placing: Array | None = None  # (knots, 2) 1/m: the weight of having each foot at its goal
    goals: Array | None = None  # (knots, 2) from where the clip has it
    turns: Array | None = None  # (k, 3) rotation vectors that are added to the clip's first joints


@dataclass(frozen=True)
class TrackPlan:
    first: int
    departures: Array  # (knots, 37)
    pushes: Array  # (knots − 1, 2, edges) along each edge of the pyramids, and the multiplier that keeps it positive
    forces: Array  # (knots − 1, pads, 3) m/s²
    missing: Array  # (knots − 1, 6) the wrench that the contacts do not give, per kilogram
    cost: float = 0.0

    @classmethod
    def blank(cls, first: int, pads: int) -> "TrackPlan":
        rows = HORIZON
        upwards = np.tile([[1.0], [0.01]], (rows, 1, 4 * pads))
        return cls(first, np.zeros((rows + 1, DOFS)), upwards, np.zeros((rows, pads, 3)), np.zeros((rows, 6)))

    def moved_to(self, first: int) -> "TrackPlan":
        """Its end is held."""
        parts = (self.departures, self.pushes, self.forces, self.missing)
        departures, pushes, forces, missing = (
            part.take(np.arange(len(part)) + first - self.first, 0, mode="clip") for part in parts
        )
        return TrackPlan(first, departures, pushes, forces, missing)


class TrackPlanner:
    def __init__(self, body: Body, score: TrackReference, ground: Ground, friction: float, gains: TrackGains) -> None:
        self.body, self._friction, self.rotations = body, friction, world_rotations(score.local)
        self._bounds = Bounds(body, score, ground)
        turns = logarithms(score.local[:-1].swapaxes(-1, -2) @ score.local[1:]).reshape(len(score.root) - 1, -1)
        steps = np.column_stack([np.diff(score.root, axis=0), turns[:, FREE]])
        self.own_rates = np.vstack([steps[:1], (steps[1:] + steps[:-1]) / 2]) / score.interval
        self._own_bends, self.floors = np.diff(steps, axis=0, prepend=steps[:1]), self._bounds.floors
        self._weigh(score, gains)

    def varied(self, score: TrackReference, gains: TrackGains) -> "TrackPlanner":
        """For the same poses."""
        twin = copy.copy(self)
        twin._weigh(score, gains)
        return twin

    def _weigh(self, score: TrackReference, gains: TrackGains) -> None:
        self.score, self.gains = score, gains
        size, interval, grip = self.body.size, score.interval, gains.friction * self._friction
        tolerances = np.full(COUNT, gains.trunk)
        tolerances[list(UPPER_ARM + FOREARM)], tolerances[list(THIGH + SHIN)] = gains.arms, gains.legs
        tolerances[list(FOOT)] = gains.feet
        self._pose, self._carried = 1 / tolerances**2, ANCESTRY[:, OWNERS]
        self._place = 1 / (np.array([gains.drift, gains.drift, gains.height]) * size) ** 2
        self._rates, self._bends, self._strains = (
            1 / np.repeat([linear, angular], [3, DOFS - 3]) ** 2
            for linear, angular in (
                (gains.moving * size**0.5 * interval, gains.turning / size**0.5 * interval),
                (gains.lurching * interval**2, gains.swerving / size * interval**2),
                (np.inf, gains.straining / size * interval**2),
            )
        )
        self._pyramid = np.array([(x, y, 1) for x in (grip, -grip) for y in (grip, -grip)])
        along, across = (np.array([[1 + k, 1 - k], [1 - k, 1 + k]]) / 2 for k in (gains.length, gains.width))
        self._inset = np.eye(len(score.pads.radii))
        self._inset[:SOLE_POINTS, :SOLE_POINTS] = np.kron(np.eye(2), np.kron(along, across))
        self._slack = (gains.slack * np.repeat([1, _LEVER * size], 3)) ** 2

    def knots(self, plan: TrackPlan, count: int = HORIZON + 1) -> Knots:
        rows, turned = slice(plan.first, plan.first + count), np.zeros((count, 3 * COUNT))
        turned[:, FREE] = plan.departures[:count, 3:]
        vectors, root = turned.reshape(count, COUNT, 3), self.score.root[rows] + plan.departures[:count, :3]
        return Knots(self.body, root, self.score.local[rows] @ from_vectors(vectors), vectors)

    def feet_astray(self, plan: TrackPlan) -> Array:
        """(knots, side, corner, 2) the soles from where the clip has them, as far as the clip goes."""
        knots = self.knots(plan)
        astray = self._bounds.astray(self.score.pads.lowest(knots.joints, knots.rotations), plan.first)
        return astray[: max(self.score.last + 1 - plan.first, 1)].reshape(-1, 2, 4, 2)

    def improve(self, plan: TrackPlan, brief: Brief, times: int = 1) -> TrackPlan:
        plan = plan.moved_to(brief.first)
        # The start's error is faded out, so that the first guess is smooth.
        fade = np.maximum(1 - np.arange(HORIZON + 1) / LEAD, 0)[:, None]
        plan.departures[:] += fade * (brief.start.departure - plan.departures[0])
        for _ in range(times):
            plan = self._update(plan, brief)
        return plan

    def _update(self, plan: TrackPlan, brief: Brief) -> TrackPlan:
        knots, pads, normal = self.knots(plan), self.score.pads, Normal()
        points = pads.lowest(knots.joints, knots.rotations)
        jacobians = knots.jacobians(pads.segments, points + pads.radii[:, None] * (0, 0, 1))
        self._follow(normal, knots, plan, brief)
        self._smooth(normal, plan, brief)
        for rows in self._bounds.rows(knots, points, jacobians, brief.first, brief.down, self.gains):
            normal.add(rows)
        if brief.placing is not None and brief.goals is not None and brief.placing.any():
            normal.add(self._bounds.placed(points, jacobians, brief.first, brief.goals, brief.placing))

        return self._balanced(
            normal, plan, brief, self._lacking(knots, jacobians, plan, brief), self._edges(knots, points)
        )

    def _edges(self, knots: Knots, points: Array) -> Array:
        """(knots − 1, 6, edges) the wrench about the centre of mass along each edge of each pad's friction pyramid."""
        arms, edges = self._inset @ points[:-1] - knots.centre[:-1, None], np.empty((HORIZON, 6, points.shape[1], 4))
        edges[:, :3], edges[:, 3:] = self._pyramid.T[:, None], (skew(arms) @ self._pyramid.T).swapaxes(1, 2)
        return edges.reshape(HORIZON, 6, -1)

    def _balanced(self, normal: Normal, plan: TrackPlan, brief: Brief, needed: Rows, edges: Array) -> TrackPlan:
        """Solve with the contacts, by a few steps of a primal-dual interior-point method."""
        down, knot = brief.down[:-1].repeat(4, axis=1), brief.first + np.arange(HORIZON)
        possible = (knot >= LEAD) & (knot <= self.score.last)
        slack = self._slack * np.where(possible, brief.slack[:-1], _FREE_SLACK)[:, None] ** 2 * _HALVES
        (pushes, prices), barrier = plan.pushes.swapaxes(0, 1), self.gains.barrier
        for _ in range(_PASSES):
            slopes = down / (self.gains.force**-2 / _HALVES + prices / pushes)
            idle = slopes * (barrier / pushes + prices)
            compliance = (edges * slopes[:, None]) @ edges.swapaxes(1, 2) + slack[..., None] * np.eye(6)
            whiten = np.linalg.inv(np.linalg.cholesky(compliance))
            residuals = apply(whiten, needed.residuals - apply(edges, idle))
            rows = Rows(residuals, tuple(whiten @ each for each in needed.jacobians), needed.shift)
            step, cost = normal.with_rows(rows).solve()
            around = np.vstack([step[:1], step])
            left = residuals + sum(apply(each, around[k : k + HORIZON]) for k, each in enumerate(rows.jacobians))
            multipliers = apply(whiten.swapaxes(1, 2), left)
            wanted = idle + slopes * (multipliers[:, None] @ edges)[:, 0]
            prices = np.where(
                down, np.maximum(barrier / pushes - prices * (wanted / pushes - 1), _KEPT * prices), barrier
            )
            pushes = np.where(down, np.maximum(wanted, _KEPT * pushes), 1.0)
            prices, pushes = (
                np.clip(prices, barrier / pushes / _SPREAD, _SPREAD * barrier / pushes),
                np.maximum(pushes, _LEAST),
            )
            if np.minimum(wanted, 0).sum(axis=1).min() > -_PULLING:
                break
        forces, missing = (
            (pushes * down).reshape(HORIZON, -1, 4) @ self._pyramid,
            slack * multipliers * possible[:, None],
        )
        departures = plan.departures + step / max(np.abs(step).max() / _LONGEST, 1)
        return TrackPlan(plan.first, departures, np.stack([pushes, prices], axis=1), forces, missing, cost)

    def _follow(self, normal: Normal, knots: Knots, plan: TrackPlan, brief: Brief) -> None:
        """Each segment should point as it does in the clip, and the pelvis be where it is."""
        own, care = self.rotations[brief.first : brief.first + HORIZON + 1], brief.care[:, None] ** 2
        if brief.turns is not None:
            own, count = own.copy(), len(brief.turns)
            own[:, :count] = world_rotations(
                self.score.local[brief.first : brief.first + HORIZON + 1, :count] @ from_vectors(brief.turns)
            )
        pose = self._pose if brief.limp is None else self._pose * brief.limp**2
        shared = (self._carried.T * pose[..., None, :]) @ self._carried
        turns = knots.rotations @ own.swapaxes(-1, -2)
        errors = vee(turns) / np.sqrt(np.maximum(np.einsum("...ii->...", turns) + 1, 0.1) / 4)[..., None]
        astray = plan.departures[:, :3] - brief.offset
        place = self._place * np.square(brief.homing * np.array([brief.anchoring, brief.anchoring, 1]))
        normal.blocks[0][:, 3:, 3:] += (knots.axes.swapaxes(1, 2) @ knots.axes) * shared * care[..., None]
        normal.gradient[:, 3:] += care * (
            ((errors.swapaxes(1, 2) * pose[..., None, :]) @ self._carried) * knots.axes
        ).sum(1)
        normal.blocks[0][:, DIAGONAL[:3], DIAGONAL[:3]] += care * place
        normal.gradient[:, :3] += care * place * astray
        normal.cost += float(
            care[:, 0] @ ((np.square(errors).sum(axis=2) * pose).sum(axis=1) + (astray**2 * place).sum(axis=1))
        )

    def _smooth(self, normal: Normal, plan: TrackPlan, brief: Brief) -> None:
        departures, knot = plan.departures, brief.first + np.arange(HORIZON)
        ending = (knot >= min(brief.first + HORIZON, self.score.last + 1) - _ENDING)[:, None]
        steps = np.diff(departures, axis=0)
        normal.add_diagonal(steps, self._rates * np.where(ending, self.gains.ending**2, 1), (-1, 1), 0)
        bends = np.diff(steps, axis=0, prepend=brief.start.rate[None] * self.score.interval)
        own = self._own_bends[knot] / _HALVES
        normal.add_diagonal(bends, self._bends * _HALVES, (1, -2, 1), -1)
        normal.add_diagonal(bends + own, self._strains * _HALVES, (1, -2, 1), -1)

    def _lacking(self, knots: Knots, jacobians: Array, plan: TrackPlan, brief: Brief) -> Rows:
        """The wrench that the motion needs at each knot, and its Jacobians by that knot and its two neighbours."""
        momenta, before, after = knots.momenta(self.score.interval)
        rates = _HALVES / self.score.interval
        lacking = np.diff(momenta, axis=0, prepend=brief.start.momentum[None]) * rates
        lacking[:, :3] += np.array([0, 0, GRAVITY]) - brief.pull[:-1]
        earlier, own = -np.roll(before, 1, axis=0), before - np.roll(after, 1, axis=0)
        own *= rates[..., None]
        levers = (jacobians[:-1] - knots.centre_jacobians[:-1, None]).reshape(HORIZON, -1, DOFS)
        own[:, 3:] += skew(plan.forces).swapaxes(1, 2).reshape(HORIZON, 3, -1) @ levers
        return Rows(lacking, (earlier * rates[..., None], own, after * rates[..., None]), -1)
