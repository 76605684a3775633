"""Carries out a planned jump: steps through the graph, and keeps the balance that the plan assumes."""

import math
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from ...body.body import Body
from ...body.foot import heading_on, hold_frames
from ...body.joints import local_rotations
from ...body.model import Model
from ...body.segments import CHEST, COUNT, FOOT, GRAVITY, PELVIS
from ...control.dynamics import CENTRE, CENTRES, JOINTS, Snapshot
from ...control.feet import Feet, foot_tasks
from ...control.footholds import Footholds
from ...control.gains import Gains
from ...control.tasks import AIMED, JacobianTask, Posture, Task
from ...control.whole_body import WholeBody
from ...maths import Array
from ...maths.curves import clamp
from ...maths.rotations import cross, from_quaternions, skew, vee
from ...simulation.behaviour import OnFeet, Playhead, Senses, Torques
from ...world.state import Contacts
from .graph import FLIGHT, LAND, STAND, THRUST, Graph, Until
from .plan import STARTS, Plan

_TRUNK, _TRUNK_ROWS = [PELVIS, CHEST], [PELVIS, COUNT + AIMED.index(CHEST)]
# Weights, as in `Gains`.
_CENTRE_WEIGHTS = np.array([25.0, 25.0, 40.0])
_TRUNK_WEIGHT, _FLYING_TRUNK_WEIGHT = 5.0, 0.3
_MOMENTUM_WEIGHT = 30.0  # per m²/s²
_CENTRE_STIFFNESS = np.array([25.0, 25.0, 150.0])  # 1/s²
_TRUNK_STIFFNESS = 120.0  # 1/s²
_MOMENTUM_RATE = 15.0  # 1/s
_CATCH = 0.22  # s: a foot is put this much further for each m/s of surplus speed
_EARLY = 0.25  # of a state: how long before it is due a contact may end it
_TOPPLED, _LEANING = 1.1, 1.6  # how far it may be beside the feet: in standing heights, and in its present height
_RATES = (0.7, 1.4)  # the slowest and the fastest that the plan's clock runs, to land when the body does
_STILL = 0.06  # m/s of every joint
_PATIENCE = 1.5  # s beyond the plan, for the body to come to rest


def jumping_gains(gains: Gains, stiffness: float = 1.0) -> Gains:
    return replace(
        gains,
        pelvis_weight=0.1,
        upper_body_weight=2.0,
        leg_weight=0.3,
        knee_weight=0.3,
        planted_weight=200.0,
        planted_turn_weight=5.0,
        swing_weight=9.0,
        swing_turn_weight=1.0,
        force_weight=1.0,
        posture_stiffness=200.0 * stiffness,
        foot_stiffness=900.0,
        stop_stiffness=10000.0,
        planted_damping=60.0,
        grip=0.75,
    )


def toppled(model: Model, now: Snapshot) -> bool:
    """Whether a jumper is past saving. A tuck or a deep bow is no sign of that."""
    over = now.positions[CENTRE] - now.positions[JOINTS][list(FOOT)].mean(axis=0)
    return bool(math.hypot(*over[:2]) > min(_TOPPLED * model.body.centre_height, _LEANING * over[2]))


def angular_momentum(body: Body, now: Snapshot) -> Array:
    """About the centre of mass, per kg."""
    orbits = body.masses @ cross(now.positions[CENTRES] - now.positions[CENTRE], now.velocities[CENTRES])
    own = np.einsum("sij,sj,skj,sk->i", now.rotations, body.inertias, now.rotations, now.angular_velocities)
    momentum: Array = (orbits + own) / body.mass
    return momentum


def _quaternions(rotations: Array) -> Array:
    """(n, k, 3, 3) as (n, k, 4), with no change of sign from one to the next."""
    values = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(*rotations.shape[:2], 4)
    values[1:] *= np.cumprod(np.sign((values[1:] * values[:-1]).sum(axis=-1, keepdims=True)), axis=0)
    return values


class Jumper(OnFeet):
    """Tracks a plan's centre of mass, trunk and angular momentum, and in the air aims the feet to catch the flight."""

    def __init__(
        self, model: Model, footholds: Footholds, gains: Gains, friction: float, graph: Graph, plan: Plan
    ) -> None:
        self._model, self._body, self._footholds, self._graph = model, model.body, footholds, graph
        self._feet, self._solver = Feet(model.body, gains), WholeBody(model, gains, friction)
        self.plan, self._starts = plan, plan.times[list(STARTS)]
        poses, times = plan.poses, plan.times
        turns = np.concatenate([local_rotations(poses.rotations), poses.rotations[:, AIMED]], axis=1)
        self._turns = CubicSpline(times, _quaternions(turns), bc_type="clamped")
        points = np.concatenate([plan.centre[:, None], poses.ankles], axis=1)
        self._points = CubicSpline(times, points, bc_type="clamped")
        self._momentum = CubicSpline((times[1:] + times[:-1]) / 2, plan.momentum)
        self.state, self.clock, self.landed = STAND, 0.0, False
        self.holds, self._surfaces = plan.holds[0], hold_frames(plan.holds[0])
        self.astray = np.zeros(3)
        self._shift = np.zeros(3)  # of the feet from their planned place
        self._rate = 1.0

    @property
    def finished(self) -> bool:
        return self.landed and self.state == STAND

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        self._phase = last.phase

    def playhead(self) -> Playhead:
        return Playhead(self.holds, self._phase)

    def lost(self, now: Snapshot) -> bool:
        return toppled(self._model, now)

    def standing(self, now: Snapshot) -> bool:
        return self.finished and bool(np.abs(now.velocities[JOINTS]).max() < _STILL * self._body.size**0.5)

    def done(self, now: Snapshot, time: float) -> bool:
        return self.standing(now) or bool(self.clock >= self.plan.times[-1] + _PATIENCE * self._body.size**0.5)

    def advance(self, tick: float, contacts: Contacts) -> bool:
        self.clock += tick * self._rate
        if not self.finished:
            state, (begin, end), down = (
                self._graph[self.state],
                self._starts[self.state : self.state + 2],
                any(contacts.feet),
            )
            contact = {Until.TIME: False, Until.LIFT_OFF: not down, Until.TOUCHDOWN: down}[state.until]
            if self.clock + tick / 2 >= end or (contact and self.clock > end - _EARLY * (end - begin)):
                self.state = state.then
        return False

    def command(self, now: Snapshot, senses: Senses) -> Torques:
        if self.state == LAND and not self.landed:
            self._touch_down(now)
        clock, moving = min(self.clock, self._starts[-1]), self.clock < self._starts[-1]
        # Torques act for a whole tick, so accelerations are taken from its middle.
        ahead = min(clock + senses.tick / 2, self._starts[-1])
        points = np.array([self._points(clock), self._points(clock, 1), self._points(ahead, 2) * moving])
        posture = self._posture(clock, ahead, moving)
        posture, _ = senses.shown(posture, now, heading_on(self.holds), 0j, self.finished)
        points[0] += self._shift
        if self.finished and senses.demeanour:
            points[0, 0, :2] += senses.demeanour.sway.real, senses.demeanour.sway.imag
        self.astray = now.positions[CENTRE] - points[0, 0]
        surplus = now.velocities[CENTRE] - points[1, 0]
        if self.state == FLIGHT:
            aims = self._flying_feet(now, points, surplus)
            feet = [self._feet.swinging(now, s, aims[:, s].tolist(), self._surfaces[s]) for s in (0, 1)]
            tasks: list[Task] = [self._trunk(now, posture, _FLYING_TRUNK_WEIGHT)]
        else:
            pitches = [float(np.interp(clock, self.plan.times, side)) for side in self.plan.poses.pitches.T]
            feet = [self._feet.planted(now, s, self.holds[s], self._surfaces[s], pitches[s], 0.5) for s in (0, 1)]
            tasks = [self._centre(now, points[2, 0], surplus), self._trunk(now, posture, _TRUNK_WEIGHT)]
            if self.state == THRUST:
                tasks.append(self._spin(now, clock, ahead))
        tasks += foot_tasks(feet, posture)
        torques = self._solver.torques(now, posture, tasks, [foot.support for foot in feet], senses.muscles)
        return Torques(torques, plan=(self.astray, posture.rotations[_TRUNK_ROWS[1]]))

    def _posture(self, clock: float, ahead: float, moving: bool) -> Posture:
        values = self._turns(clock)
        values /= np.linalg.norm(values, axis=1, keepdims=True)
        # A quaternion's rates, turned into its own frame, are half the spin and half its rate.
        axis, scalar = values[:, :3], values[:, 3:]
        velocities, accelerations = (
            2 * (scalar * rates[:, :3] - rates[:, 3:] * axis - cross(axis, rates[:, :3]))
            for rates in (self._turns(clock, 1), self._turns(ahead, 2) * moving)
        )
        return Posture(from_quaternions(values), velocities, accelerations)

    def _centre(self, now: Snapshot, planned: Array, surplus: Array) -> JacobianTask:
        stiffness = _CENTRE_STIFFNESS / self._body.size
        wanted = planned - stiffness * self.astray - 2 * np.sqrt(stiffness) * surplus
        return JacobianTask(now.jacobians[CENTRE], wanted - now.drifts[CENTRE], _CENTRE_WEIGHTS)

    def _trunk(self, now: Snapshot, posture: Posture, weight: float) -> JacobianTask:
        rotations, velocities, accelerations = (each[_TRUNK_ROWS] for each in posture)
        stiffness, inverse = _TRUNK_STIFFNESS / self._body.size, now.rotations[_TRUNK].swapaxes(1, 2)
        wanted = accelerations + stiffness * vee(inverse @ rotations) - now.spin_drifts[_TRUNK]
        wanted += 2 * stiffness**0.5 * (velocities - (inverse @ now.angular_velocities[_TRUNK, :, None])[..., 0])
        return JacobianTask(now.spin_jacobians[_TRUNK].reshape(6, -1), wanted.ravel(), weight * self._body.size)

    def _spin(self, now: Snapshot, clock: float, ahead: float) -> JacobianTask:
        """Angular momentum, which cannot be put right after lift-off. The pelvis's equations give its rate."""
        body = self._body
        about_centre = np.hstack([skew(now.positions[PELVIS] - now.positions[CENTRE]), now.rotations[PELVIS]])
        missing = self._momentum(clock) - angular_momentum(body, now)
        wanted = self._momentum(ahead, 1) + _MOMENTUM_RATE / body.size**0.5 * missing
        weight, about_centre = _MOMENTUM_WEIGHT / body.size, about_centre / body.mass
        return JacobianTask(
            weight * about_centre @ now.mass_matrix[:6], weight * (wanted - about_centre @ now.bias[:6])
        )

    def _flying_feet(self, now: Snapshot, points: Array, surplus: Array) -> Array:
        """Ankle paths (3, side, 3) that go with the real flight, and end where they will catch it."""
        begin, end = self._starts[FLIGHT : FLIGHT + 2]
        share, climb = clamp((self.clock - begin) / (end - begin), 0, 1), now.velocities[CENTRE, 2]
        drop = now.positions[CENTRE, 2] - self.plan.centre[STARTS[LAND], 2]
        left = (climb + math.sqrt(max(climb**2 + 2 * GRAVITY * drop, 0))) / GRAVITY
        self._rate = clamp((end - self.clock) / max(left, 1e-3), *_RATES)
        if share > 0.5:
            self.holds = self.plan.holds[1]
        aims = points[:, 1:].copy()
        catch = _CATCH * self._body.size**0.5 * min(2 * share, 1) * surplus * (1, 1, 0)
        aims[0] += self.astray + catch
        aims[1] = now.velocities[CENTRE] * (1 - share, 1 - share, 1) + (aims[1] - points[1, 0]) * self._rate
        aims[1, :, :2] += share * self._rate * points[1, 0, :2]
        return aims

    def _touch_down(self, now: Snapshot) -> None:
        planned, holds = self.plan.holds[1], []
        for side, hold in enumerate(planned):
            place, yaw = self._feet.place(now, side, hold)
            holds.append(self._footholds.at(side, place, yaw, hold[2]))
        self.holds, self.landed, self._rate = np.array(holds), True, 1.0
        self._surfaces, self._shift = hold_frames(self.holds), (self.holds - planned)[:, :3].mean(axis=0)
