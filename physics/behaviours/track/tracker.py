"""Tracking a clip: plan again from the live state many times a second, and follow the latest plan."""

import copy
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...body.joints import heading_of, local_rotations, running_limits
from ...body.model import Model
from ...body.segments import CHEST, GRAVITY, PELVIS
from ...control.centroidal import angular_momentum, turning_task
from ...control.dynamics import ANCESTRY, CENTRE, DOFS, FREE, JOINTS, Dynamics, Snapshot, joint_rates
from ...control.feet import Feet, FootGoal, foot_tasks, holds_under
from ...control.gains import Gains
from ...control.grip import grip_task, hand_span, held_apart
from ...control.kinematics import SOLE_POINTS
from ...control.tasks import JacobianTask, PointTask, Support, Task
from ...control.whole_body import WholeBody
from ...maths import Array
from ...maths.curves import ease
from ...maths.rotations import apply, cross, logarithms
from ...simulation.behaviour import Behaviour, Playhead, Senses, Torques
from ...simulation.demeanour import spread
from ...world.ground import Ground
from ...world.state import State
from .following import Cues
from .gains import TrackGains
from .planner import Brief, Start, TrackPlan, TrackPlanner
from .reference import HORIZON, LEAD, TrackReference
from .staggering import Stagger

TICKS, EVERY = 4, 2  # ticks in a knot, and knots between plans
_OPENING = 12  # updates of the first plan
_LEVEL = np.eye(3)
_SUNK, _TIPPED = 0.45, 0.35  # legs under the clip's hips, and the cosine of the trunk's angle from the clip's
_FELT = 3  # knots over which the rest of a push is expected
_JOLTED = 0.3  # s: the error of the capture point, for each m/s by which a blow moves the hips
_LIGHTEST = 0.02  # of the weight, that any support may carry
_NOTHING = Start(np.zeros(DOFS), np.zeros(DOFS), np.zeros(6))
_WEAK, _LIMPEST = 0.2, 0.05  # of the strength, from which a limb follows; the least weight of its pose
_HOMING, _NEARING = 5.0, 10  # times more weight on the pelvis's place, within so many knots of a hand-back
_JOINING = (2.0, 30.0)  # and on the first pose: at the start of a clip, and within one
_FLOATING = 0.004  # m
_UNBOUND = 1e3  # times the slack, before the take begins


@dataclass(frozen=True)
class Tactic:
    """How a clip is gone about. A rehearsal varies it."""

    score: TrackReference
    gains: TrackGains
    help: Array  # (knots,) m/s² of the wrench that Assist may give, as a tolerance; 0 is none
    until: float = math.inf  # the knot from which the gains are the usual ones again


class Tracker(Behaviour):
    """Model-predictive control: `TrackPlanner` says what the body can do, and the whole-body solver does it."""

    def __init__(
        self,
        model: Model,
        tactic: Tactic,
        surfaces: Ground,
        friction: float,
        walking: Gains,
        knots: tuple[int, int | None],
        returns: bool,
        ticks: int = TICKS,
    ) -> None:
        """It starts at the first of the `knots`, and at the second, if any, it hands back.

        After a hit it steps back to the clip's own place, if it `returns`. There are so many `ticks` to a knot.
        """
        first, self._home = knots
        self._model, self._body = replace(model, torque_limits=running_limits(model.body)), model.body
        self._surfaces, self._friction, self._walking, self.first = surfaces, friction, walking, first
        self.plan, self.stagger = TrackPlan.blank(first - LEAD, len(tactic.score.pads.radii)), Stagger(returns)
        self._holds, self.tactic, self._ticks, self._count = np.zeros((2, 6)), tactic, ticks, 0
        self._planner = TrackPlanner(self._body, tactic.score, surfaces, friction, tactic.gains)
        self._grips = held_apart(self._body, self._planner.rotations, HORIZON)
        self._phase, self.idles = 0.0, False  # whether its clip is a plain stand, which an idle may enliven
        self.adopt(tactic)

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        self._phase = last.phase

    def adopt(self, tactic: Tactic) -> None:
        """Its score may differ from the last only in what is down."""
        solver, self.tactic = self._walking.overridden_by(tactic.gains), tactic
        self._planner = self._planner.varied(tactic.score, tactic.gains)
        self._solver, self._feet = WholeBody(self._model, solver, self._friction), Feet(self._body, solver)

    def copy(self) -> "Tracker":
        twin = copy.copy(self)
        twin._solver = copy.copy(self._solver)
        return twin

    @property
    def knot(self) -> int:
        return self.first + self._count // self._ticks

    def done(self, now: Snapshot, time: float) -> bool:
        return self.knot >= self.tactic.score.last

    def lead(self) -> float:
        return self.tactic.gains.foresight

    def playhead(self) -> Playhead:
        return Playhead(self._holds, self._phase)

    def place(self, joins: bool) -> State:
        """The nearest state to the clip's from which it can be followed. One that `joins` the clip is nearer still."""
        brief, score = self._brief(self.first - LEAD, _NOTHING), self.tactic.score
        rows, interval, knots = np.arange(HORIZON + 1) - LEAD, score.interval, self._planner.knots(self.plan)
        points = score.pads.lowest(knots.joints, knots.rotations)
        floating = (points[..., 2] - self._planner.floors(points) > _FLOATING * self._body.size) & (rows <= 1)[:, None]
        brief = replace(
            brief,
            down=brief.down & (rows >= -1)[:, None] & ~(floating & joins),  # those settle after the first frame
            slack=np.where(rows < 2 * joins, _UNBOUND, brief.slack),
            care=np.where(rows <= 1, _JOINING[joins], brief.care),
        )
        self.plan = self._planner.improve(self.plan, brief, _OPENING)
        knots = self._planner.knots(self.plan)
        rotations, turns = (
            knots.rotations[LEAD],
            logarithms(knots.local[LEAD - 1].swapaxes(1, 2) @ knots.local[LEAD + 1]),
        )
        position = knots.joints[LEAD, PELVIS] + rotations[PELVIS] @ self._body.centres[PELVIS]
        spins = ANCESTRY @ apply(rotations, turns / 2 / interval)
        state = State(position, np.zeros(3), Rotation.from_matrix(rotations).as_quat(), spins)
        velocity = (knots.centre[LEAD + 1] - knots.centre[LEAD - 1]) / 2 / interval
        return replace(state, velocity=velocity - Dynamics(self._body).snapshot(state).velocities[CENTRE])

    def failed(self, now: Snapshot, senses: Senses) -> bool:
        if self._count % self._ticks:
            return False
        knot = self.knot
        sunk = self.tactic.score.root.item(knot, 2) - now.positions.item(JOINTS.start, 2) > _SUNK * self._body.leg
        return sunk or now.rotations[CHEST, :, 2].dot(self._planner.rotations[knot, CHEST, :, 2]) < _TIPPED

    def error(self, now: Snapshot, knot: int) -> float:
        """About the mean rad between the segments and the clip's."""
        return float(np.linalg.norm(now.rotations[..., 2] - self._planner.rotations[knot, ..., 2], axis=1).mean())

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        knot, tick = self.knot, self._count % (EVERY * self._ticks)
        self._count += 1
        if now.expected or (senses.contacts.others and self._struck(knot, senses)):
            self.stagger = replace(self.stagger, hit=knot)
        turns = self._manner(now, knot, senses)
        if not tick:
            self._replan(now, knot, senses.limbs, turns)
        gains, row, posture = self.tactic.gains, (tick + self._ticks // 2) // self._ticks, self._cues.posture(tick)
        points, loads = self._cues.points[tick], self.plan.forces[row, :, 2]
        loads = loads / max(loads.sum(), GRAVITY / 2)
        feet = [self._foot(now, side, row, points[:, 1 + side], loads) for side in (0, 1)]
        tasks, supports = foot_tasks(feet, posture), [foot.support for foot in feet]
        for pad in SOLE_POINTS + np.flatnonzero(self._briefing.down[row, SOLE_POINTS:]):
            task, support = self._resting(now, pad, row, points[:, 3 + pad], loads.item(pad))
            tasks.append(task)
            supports += [support] * support.active[0]
        stiffness, down = gains.height_stiffness / self._body.size, any(True in each.active for each in supports)
        pull = points[2, 0] - self._briefing.pull[row] + stiffness * (points[0, 0] - now.positions[CENTRE])
        pull += 2 * math.sqrt(stiffness) * (points[1, 0] - now.velocities[CENTRE])
        weights = (down * gains.centre_weight, down * gains.centre_weight, down * gains.height_weight)
        tasks += [PointTask((CENTRE,), pull.tolist(), weights), posture.aim(CHEST, (gains.chest_weight,) * 3)]
        if down:
            spin, rate = self._cues.spins[tick]
            error = spin - angular_momentum(self._body, now) / self._body.mass
            tasks.append(
                turning_task(self._body, now, rate + gains.steadying / self._body.size**0.5 * error, gains.spin_weight)
            )
        if self.stagger.hit is not None and self._grips[knot]:
            tasks.append(grip_task(self._body, now, float(hand_span(self._body, self._planner.rotations[knot]))))
        aid = None
        if self.tactic.help[self.plan.first + row]:
            force, moment = self._body.mass * self.plan.missing[row].reshape(2, 3)
            aid = force, moment + cross(now.positions[CENTRE] - now.positions[PELVIS], force)
            load = force @ now.jacobians[PELVIS] + aid[1] @ now.rotations[PELVIS] @ now.spin_jacobians[PELVIS]
            now = replace(now, bias=now.bias - load)
        return Torques(self._solver.torques(now, posture, tasks, supports, senses.muscles), aid=aid)

    def _manner(self, now: Snapshot, knot: int, senses: Senses) -> Array | None:
        """What the character's reflexes and gaze add to the clip's joints."""
        if senses.demeanour is None:
            return None
        rotations, error = self._planner.rotations[knot], 0j
        if self.stagger.hit is not None and knot < self.stagger.hit + _FELT * 2:
            error = (
                complex(*(now.velocities[JOINTS.start] - self._planner.own_rates[knot, :3])[:2])
                * _JOLTED
                * self._body.size**0.5
            )
        heading, local = heading_of(rotations), self.tactic.score.local[knot]
        turns = senses.demeanour.turns(
            now, senses.time, heading, error, self.idles, rotations[CHEST], local, not self._grips[knot]
        )
        if turns is not None:
            turns[PELVIS] = 0
        return None if turns is None else spread(turns)

    def _struck(self, knot: int, senses: Senses) -> bool:
        """Whether something touches a part that the clip does not rest on about now."""
        score = self.tactic.score
        resting = score.pads.segments[score.down[max(knot - LEAD, 0) : knot + LEAD].any(axis=0)].tolist()
        return any(segment not in resting for segment, _ in senses.contacts.others)

    def _brief(self, first: int, start: Start) -> Brief:
        score, rows = self.tactic.score, slice(first, first + HORIZON + 1)
        within = np.arange(rows.start, rows.stop) <= score.last + 1
        slack = np.maximum(self.tactic.help[rows] / self.tactic.gains.slack, 1)
        homing = 1 + _HOMING * ease(2 - np.abs(np.arange(rows.start, rows.stop) - (self._home or -np.inf)) / _NEARING)
        return Brief(first, start, score.down[rows] & within[:, None], slack, 1.0 * within, homing=homing[:, None])

    def _replan(self, now: Snapshot, knot: int, limbs: Array | float, turns: Array | None) -> None:
        if knot >= self.tactic.until:
            self.adopt(replace(self.tactic, gains=TrackGains(), until=math.inf))
        score, body, planner = self.tactic.score, self._body, self._planner
        turned = logarithms(score.local[knot].swapaxes(1, 2) @ local_rotations(now.rotations))
        departure = np.append(now.positions[JOINTS.start] - score.root[knot], turned.take(FREE))
        rate = np.append(now.velocities[JOINTS.start], joint_rates(now).take(FREE)) - planner.own_rates[knot]
        momentum = np.append(now.velocities[CENTRE], angular_momentum(body, now) / body.mass)
        brief = self._brief(knot, Start(departure, rate, momentum))
        brief = replace(brief, turns=turns)
        if isinstance(limbs, np.ndarray):  # a weak limb is not counted on to follow
            brief = replace(brief, limp=np.tile(np.clip(limbs / _WEAK, _LIMPEST, 1), (HORIZON + 1, 1)))
        brief.pull[:_FELT, :2] = np.array([now.expected.real, now.expected.imag]) / (_FELT - 0.5) / score.interval
        self.stagger, self.plan = self.stagger.after(planner, self.plan, brief)
        self._briefing, knots = self.stagger.briefed(brief, planner), planner.knots(self.plan, EVERY + 2)
        self._cues = Cues.of(now, momentum[3:], knots, score.pads, score.interval, self._ticks)
        self._floors = planner.floors(score.pads.lowest(knots.joints, knots.rotations))
        self._holds = holds_under(now)
        self._holds[:, 2] = self._floors[0, :SOLE_POINTS].reshape(2, 4).max(axis=1)

    def _foot(self, now: Snapshot, side: int, row: int, ankle: Array, loads: Array) -> FootGoal:
        corners = slice(4 * side, 4 * side + 4)
        down, soon = self._briefing.down[row : row + 2, corners].tolist()
        if not any(down):
            return self._feet.swinging(now, side, ankle.tolist(), _LEVEL, any(soon))
        return self._feet.on_corners(now, side, down, self._floors[row, corners], _LEVEL, float(loads[corners].sum()))

    def _resting(self, now: Snapshot, pad: int, row: int, aim: Array, load: float) -> tuple[Task, Support]:
        """For a pad that is no part of a sole. It follows the plan over the ground, and is pressed down."""
        pads, gains = self.tactic.score.pads, self.tactic.gains
        segment, radius = int(pads.segments[pad]), pads.radii.item(pad)
        middle = now.positions[JOINTS.start + segment] + now.rotations[segment] @ pads.places[pad]
        motion, velocity = now.motions_at(segment, middle[None])[0], now.velocity_at(segment, middle)
        stiffness, gap = gains.foot_stiffness / self._body.size, middle.item(2) - radius - self._floors.item(row, pad)
        wanted = aim[2] + stiffness * (aim[0] - middle) + 2 * math.sqrt(stiffness) * (aim[1] - velocity)
        wanted[2] = -stiffness * min(max(gap, 0), radius) - math.sqrt(stiffness) * velocity[2]
        touches = gap < gains.touch * self._body.size
        weight = gains.resting_weight if touches else gains.swing_weight
        support = Support(segment, (touches,), _LEVEL, max(load, _LIGHTEST), (middle - (0, 0, radius))[None])
        return JacobianTask(motion[:, :DOFS], wanted - motion[:, DOFS], weight), support
