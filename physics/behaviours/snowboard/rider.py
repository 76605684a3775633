"""The rider: asks the steering how to ride the pendulum that the body is, and sets that as tasks for the whole body."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...body.body import Body
from ...body.segments import COUNT, FOOT, GRAVITY, PELVIS, SHIN, THIGH
from ...control.dynamics import CENTRE, DOFS, Snapshot
from ...control.gains import Gains
from ...control.tasks import JacobianTask, Posture
from ...maths import Array
from ...maths.rotations import about, vee
from .bearing import Bearing
from .estimator import TOUCH, RiderState, StateEstimator
from .gains import RiderGains
from .manner import Eased, Manner
from .pendulum import VX, VY, SnowAhead, roll_of
from .piste import Piste
from .relief import LAUNCHING, Footing, Glide, Heave, absorbing, exertion, hardest, look_ahead, spring
from .stance import RidingStance
from .standing import SnowContact
from .steering import Controls, GateSteering

LEGS = list(THIGH + SHIN + FOOT)
_ABSORBING = 0.5  # s after a landing
_SETTLED = 1.0  # m/s into the snow at which it has been stopped
_SLIGHT = 1e-3  # a weight that only keeps the solver's matrix definite
_ADRIFT = _SLIGHT * np.eye(3, DOFS + 1)  # where the whole body goes is left to the snow


class BoardTasks(NamedTuple):
    posture: Posture
    task: JacobianTask
    bearing: Bearing


class Rider:
    def __init__(
        self, body: Body, piste: Piste, stance: RidingStance, steering: GateSteering, bow: float, gains: RiderGains
    ) -> None:
        self.steering, self.target, self.speed = steering, np.zeros(3), 0.0
        self._body, self._piste, self._stance, self._bow, self._gains = body, piste, stance, bow, gains
        self._scale, self._pace = piste.board.scale, math.sqrt(piste.board.scale)
        self._senses, self._leg_weight = StateEstimator(body, piste, steering.build), gains.leg_weight
        self._manner, self._load = Manner(body, piste, stance, steering, bow, gains), GRAVITY
        self._rise = Eased(stance.rise + stance.lowering(bow), gains.rising / self._pace)
        self._axis, self._impact, self._landed = piste.lie.frame[:, 2], 0.0, math.inf
        self.reserve = math.inf  # the most that a landing may raise the strength by
        self.exertion = 1.0  # and what it does now
        self._joints: Array | None = None
        self._glide: Glide | None = None
        self._age = 0.0  # s since it was surveyed, for the standard body

    def solver_gains(self, gains: Gains) -> Gains:
        """Where the pelvis goes is left to the tasks."""
        own = self._gains
        return replace(
            gains,
            pelvis_weight=_SLIGHT,
            upper_body_weight=own.trunk_weight,
            arm_weight=own.trunk_weight,
            leg_weight=self._leg_weight,
            knee_weight=self._leg_weight,
            force_weight=_SLIGHT,
            straightest_knee=own.straightest_knee,
        )

    def tasks(self, now: Snapshot, time: float, tick: float) -> BoardTasks:
        state, sensed, footing = self._sense(now)
        heave, self._age = self._heave(state, time, tick), self._age + tick / self._pace
        self._landed += tick / self._pace
        self.exertion = min(exertion(max(self._impact, 0)), self.reserve) if self._landed < _ABSORBING else 1.0
        command = self.steering.command(sensed, footing, tick / self._pace, partial(self._survey, heave))
        tilting, swinging = self._tilt(tick)
        joints = self._pose(now, state, command, time, tick)
        angular_velocities = self._spins(joints, tick)
        angular_accelerations = self._stance.angular_accelerations(
            command.accelerations.item(2) / self._scale, command.accelerations.item(1)
        )
        rows = [self._edge(command), self._height(state, heave)]
        if not self._piste.airborne:
            rows.append(
                self._pitch(now, tilting) if self._launching else self._shift(state, command, tilting, swinging)
            )
        twist = angular_accelerations.item(PELVIS, 2)
        rows.extend(self._pelvis(now, state, joints[PELVIS], angular_velocities[PELVIS], twist, tilting, swinging))
        posture = Posture(joints, angular_velocities, angular_accelerations)
        return self._assemble(rows, posture, self._senses.bearing(command.values.item(0), tick))

    def _sense(self, now: Snapshot) -> tuple[RiderState, Array, SnowContact]:
        piste = self._piste
        axis, snow = now.positions[CENTRE] - piste.lie.position, piste.lie.normals.mean(axis=0)
        self._axis, velocity = axis / math.sqrt(axis.dot(axis)), now.velocities[CENTRE] / self._pace
        if self.steering.air.flying:  # upright is wherever the body points, until the snow has a say
            left = piste.lie.frame[:, 1]
            piste.face(self._axis if piste.airborne else self._axis - left * left.dot(self._axis - snow))
        piste.meet(now)
        state = self._senses.state(now)
        sensed = self._senses.pendulum(now, state)
        self.speed = math.hypot(sensed[VX], sensed[VY])
        if piste.airborne:
            self._landed = 0.0
            snow = snow if self._glide is None else self._glide.landing
            self._impact = -velocity.dot(snow)
        snow_force = piste.grip.forces.sum(axis=0) + piste.grip.own[:, 0].dot(piste.lie.normals)
        _, aside, up = snow_force.dot(piste.lie.frame).tolist()
        contact = SnowContact(
            normal=piste.lie.frame[:, 2].tolist(),
            airborne=piste.airborne,
            bed=piste.bed,
            travel=complex(*velocity[:2]),
            load=self._load,
            shove=aside / max(up, self._body.mass),
            turning=self._senses.turning * self._pace,
            pitching=self._senses.pitching * self._pace,
            pike=self._manner.pike.value,
            tilt=complex(*(self._axis - snow)[:2]),
        )
        return state, sensed, contact

    def _survey(self, heave: Heave, plan: Array) -> SnowAhead:
        piste, normal = self._piste, self._piste.lie.frame[:, 2]
        foot = piste.lie.position + normal * np.sort(piste.lie.arms.dot(normal).reshape(2, 2).mean(axis=1))[0]
        tilting = np.zeros(3) if piste.tilting is None else piste.tilting * self._pace
        jumping = bool(self.steering.line.straight[self.steering.sample])
        start = Footing(foot, normal, tilting - normal * tilting.dot(normal), heave, piste.airborne, jumping)
        outlook, self._glide = look_ahead(piste.ground, self._scale, self.steering.build, plan, start)
        self._age = 0.0
        return outlook

    @property
    def _launching(self) -> bool:
        return self._glide is not None and self._glide.flight.start - self._age < self._gains.launching

    def _facing(self) -> Array:
        """The normal that the board should have in the air: along the body, and at the end that of the landing."""
        if self._glide is None:
            return self._piste.lie.normals[self._piste.lie.gaps.argmin()]
        share = min(max(2 - 2 * (self._glide.flight.end - self._age) / self._gains.untucking, 0), 1)
        turn = share * (self._glide.landing - self._axis)
        normal: Array = self._axis + turn / max(math.sqrt(turn.dot(turn)) / self._gains.most_facing, 1)
        return normal / math.sqrt(normal.dot(normal))

    def _tilt(self, tick: float) -> tuple[float, float]:
        """Turn the upright direction as planned. Returns its rate and its acceleration towards the nose."""
        if self.steering.standing:
            self._glide = None
        if (glide := self._glide) is None:
            self._piste.tilting = None
            return 0.0, 0.0
        nose = self._piste.lie.frame[:, 0]
        self._piste.tilting = (glide.tilting + (self._age + tick / self._pace) * glide.swinging) / self._pace
        return self._piste.tilting.dot(nose), glide.swinging.dot(nose) / self._scale

    def _pose(self, now: Snapshot, state: RiderState, command: Controls, time: float, tick: float) -> Array:
        """Joint rotations (14, 3, 3), with the pelvis's in the frame of the lean."""
        return self._stance.joints(self._manner.carriage(now, state, command, self.target, tick))

    def _spins(self, joints: Array, tick: float) -> Array:
        last, self._joints = self._joints, joints
        return np.zeros((COUNT, 3)) if last is None else vee(last.transpose(0, 2, 1) @ joints) / tick

    def _raised(self, time: float) -> float:
        """m by which the body is to be higher than in a crouch, which it is at rest."""
        return self._stance.rise * (self.steering.standing and self.speed < self._gains.still)

    # The tasks. Each is a weighted row, which times (q̈, 1) should be zero.

    def _spring(
        self, row: Array, error: float, error_rate: float, rate: float, weight: float, more: float = 0
    ) -> Array:
        """Asks for an acceleration that closes an error, and `more`."""
        rate /= self._pace
        row = row * weight
        row[-1] -= weight * (rate * (rate * error + 2 * error_rate) + more)
        return row

    def _edge(self, command: Controls) -> Array:
        gains, lie, rolling = self._gains, self._piste.lie, -self._piste.lie.rotation[:, 0]
        roll, rate, more = roll_of(command.values.item(0), command.rates.item(0), command.accelerations.item(0))
        stiff, turning = gains.roll_rate, rolling.dot(lie.spin) * self._pace
        if self._glide:
            rate += self._glide.banking.dot(lie.frame[:, 1])
        error = roll - lie.roll
        if self._glide and self._piste.airborne:
            up, normal = lie.rotation[:, 2], self._facing()
            error = roll - math.atan2(np.cross(normal, up).dot(rolling), normal.dot(up))
        wanted = more + stiff * (stiff * error + 2 * (rate - turning))
        row: Array = rolling.dot(self._piste.linkage.turn)
        row[-1] -= max(min(wanted, gains.hardest_roll), -gains.hardest_roll) / self._scale
        return gains.roll_weight * self._body.size * row

    def _heave(self, state: RiderState, time: float, tick: float) -> Heave:
        """The legs give way through an edge change and reach out into the turn, which keeps the board pressed down.

        Returns how the body differs from that.
        """
        build, stance, piste, lean, rate = self.steering.build, self._stance, self._piste, state.lean, state.lean_rate
        rise = self._rise.follow(
            self._raised(time) + stance.lowering(self._bow) - stance.lowering(self._manner.bowing.value), tick
        )
        # Short legs cannot take up all that an edge lifts the board by, so the body rides up with it.
        drop, riding, edge = build.height * build.vault * self._scale, 1 - stance.supple, piste.board.width / 2
        height = build.height_at(lean) * self._scale
        # A rider who stands on a steep slope is far over the board's edge, and has little length of leg to spare.
        spare = max((stance.crouched + stance.rise) * max(math.cos(lean), 0) ** 1.3 - height, 0)
        height += min(rise * math.cos(lean) ** 4, spare if self.steering.braking else math.inf)
        height += riding * (state.lift[0] - edge * math.sin(lean) ** 2)
        rising = self._rise.speed - drop * lean * rate + riding * (state.lift[1] - edge * math.sin(2 * lean) * rate)
        stretch, body = state.offset[2] - height, state.rate[2] + state.heave - rising
        return Heave(stretch / self._scale, body / self._pace, state.heave / self._pace)

    def _height(self, state: RiderState, heave: Heave) -> Array:
        """On the snow the body keeps to its glide. In the air the legs reach for the landing."""
        build, stance, piste, gains = self.steering.build, self._stance, self._piste, self._gains
        drop, weight = build.height * build.vault * self._scale, gains.height_weight
        planned = self._glide.heave(self._age) if self._glide else Heave()
        stretch, body, board = (own - wanted for own, wanted in zip(heave[:3], planned, strict=False))
        if piste.airborne:
            tucked = self._glide and self._glide.flight.end - self._age > gains.untucking
            reach = -gains.tuck if tucked else min(*piste.lie.gaps.tolist(), gains.reaching * stance.rise) / self._scale
            push = min(spring(reach - heave.stretch, heave.body - heave.board, 0.0, stance.agility), hardest(1.0))
            weight = gains.reach_weight
        elif self._launching:
            push = min(max(planned.push, 0.0), LAUNCHING)
        else:
            push = spring(-stretch, body, board, stance.agility, planned.push)
            if self._landed < _ABSORBING and heave.body < heave.board - _SETTLED:
                push = absorbing(heave.stretch, heave.board - heave.body)
            push = min(push, hardest(math.cos(state.lean), self.exertion))
        row: Array = state.rows[2] + drop * state.lean * state.lean_row
        self._load = push + GRAVITY * piste.lie.frame.item(2, 2)
        row[-1] += drop * state.lean_rate**2 - push
        return weight * row

    def _shift(self, state: RiderState, command: Controls, tilting: float, swinging: float) -> Array:
        gains, (ahead, _, height) = self._gains, state.offset
        errors = (
            command.values[1] * self._scale - ahead,
            command.rates[1] * self._pace - state.rate[0] + height * tilting,
        )
        more = command.accelerations[1] + height * swinging
        return self._spring(state.rows[0], *errors, gains.shift_rate, gains.shift_weight, more)

    def _pitch(self, now: Snapshot, tilting: float) -> Array:
        """At a lip, all that counts is the turn that the body takes into the air."""
        gains, wanted = self._gains, self.steering.pitching
        error = (tilting if wanted is None else wanted / self._pace) - self._senses.pitching
        return self._spring(
            self._senses.pitch_row(now), 0, error / 2, gains.pitch_rate, gains.pitch_weight * self._scale
        )

    def _pelvis(
        self,
        now: Snapshot,
        state: RiderState,
        pelvis: Array,
        spin: Array,
        twist: float,
        tilting: float,
        swinging: float,
    ) -> Array:
        """It goes with the lean and the heading, whatever they do. They are steered through the board.

        In the air nothing can pitch the body, so the pelvis goes with that too.
        """
        onto, upright, leaning = self._piste.lie.frame.T, math.cos(state.lean), math.sin(state.lean)
        wanted = np.array([(1, 0, 0), (0, upright, leaning), (0, -leaning, upright)]).dot(pelvis)
        if self._piste.airborne:
            ahead, _, height = state.offset
            wanted, tilting = about(1, math.atan2(ahead, height)).dot(wanted), state.rate[0] / height
        actual, rate = onto.dot(now.rotations[PELVIS]), self._gains.pelvis_rate / self._pace
        angular_velocities = (
            wanted.dot(spin) + (-state.lean_rate, tilting, state.yaw_rate) - onto.dot(now.angular_velocities[PELVIS])
        )
        rows: Array = actual.dot(now.motions[PELVIS])
        rows[0] += state.lean_row
        rows[2] -= state.turn_rows[2]
        if self._piste.airborne:
            rows[1] -= state.rows[0] / state.offset[2]
        else:
            rows[1, -1] -= swinging
        rows[:, -1] -= rate * (rate * vee(wanted.dot(actual.T)) + 2 * angular_velocities) + (
            0,
            twist * leaning,
            twist * upright,
        )
        return self._gains.pelvis_weight * self._body.size * rows

    def _assemble(self, rows: list[Array], posture: Posture, bearing: Bearing) -> BoardTasks:
        """Add what the snow and the bindings impose. In the air the board is levelled with the landing."""
        gains, piste, rises = self._gains, self._piste, bearing.rows[:, 0]
        if piste.airborne:
            lie = piste.lie
            landing, left = self._facing(), lie.frame[:, 1]
            tilt = lie.rotation[:, 0].dot(landing), -left.dot(lie.spin)
            rows.append(self._spring(left.dot(piste.linkage.turn), *tilt, gains.level_rate, gains.level_weight))
        for end, row in zip(bearing.ends, rises, strict=True):
            if not piste.airborne or (end.gap < TOUCH * self._scale and end.rise < 0):
                gap = min(max(end.gap, 0), gains.deepest_reach * self._scale)
                # An end that is still on its way down is not held back.
                rise = end.rise if end.down else max(end.rise, -gap * gains.contact_rate / self._pace / 2)
                rows.append(self._spring(row, -gap, -rise, gains.contact_rate, gains.contact_weight))
        matrix = np.vstack([gains.binding_weight * piste.linkage.bindings, _ADRIFT, *rows])
        return BoardTasks(posture, JacobianTask(matrix[:, :DOFS], -matrix[:, DOFS]), bearing)
