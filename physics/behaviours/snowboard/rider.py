"""The rider: asks the steering how to ride the pendulum that the body is, and sets that as tasks for the whole body."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...body.body import Body
from ...body.segments import COUNT, FOOT, PELVIS, SHIN, THIGH
from ...control.dynamics import CENTRE, DOFS, OWNERS, Snapshot
from ...maths import Array
from ...maths.rotations import vee
from .estimator import TOUCH, Bearing, RiderState, StateEstimator
from .flight import spring
from .pendulum import VX, VY, roll_of
from .piste import Piste
from .solver import BoardTasks
from .stance import Carriage, RidingStance
from .standing import SnowContact
from .steering import Controls, GateSteering, Move

LEGS = list(THIGH + SHIN + FOOT)
_PEEK = 0.3  # keeps a look within about 75° of the nose


@dataclass(frozen=True)
class RiderGains:
    """Gains for the standard body. Each rate is that of a critically damped task, in 1/s.

    The legs can meet all of their tasks at once, so those weigh little. Then, when the snow cannot give what the tasks
    ask, they go unmet, and the arms are not thrown about to make up for it.
    """

    binding_weight: float = 150.0
    contact_weight: float = 30.0
    contact_rate: float = 20.0
    deepest_reach: float = 0.04  # m of gap that an end is pressed down for
    roll_weight: float = 4.0
    roll_rate: float = 22.0
    hardest_roll: float = 150.0  # rad/s²
    level_weight: float = 1.0  # of the board's pitch in the air
    level_rate: float = 10.0
    height_weight: float = 4.0
    reach_weight: float = 1.5  # of the legs' length in the air
    shift_weight: float = 2.5
    shift_rate: float = 12.0
    pelvis_weight: float = 1.2
    pelvis_rate: float = 15.0
    trunk_weight: float = 2.0
    leg_weight: float = 0.04
    posed_weight: float = 5.0  # of each joint of the legs, when they only hold a pose
    rising: float = 3.0  # at which the rider crouches as the run begins, and stands up as it ends
    still: float = 0.3  # m/s under which it stands up
    relaxed: float = 0.55  # the share by which the arms come down at rest
    glance: float = 6.0  # at which the head turns to a new gate


class Eased:
    """A value that follows its target as a critically damped spring does."""

    def __init__(self, value: float, rate: float) -> None:
        self.value, self.speed, self._rate = value, 0.0, rate

    def follow(self, target: float, tick: float) -> float:
        # An implicit step, which is stable at any rate.
        self.speed = (self.speed + tick * self._rate**2 * (target - self.value)) / (1 + tick * self._rate) ** 2
        self.value += tick * self.speed
        return self.value


class Rider:
    def __init__(
        self, body: Body, piste: Piste, stance: RidingStance, steering: GateSteering, bow: float, gains: RiderGains
    ) -> None:
        self.steering, self.target, self.speed = steering, np.zeros(3), 0.0
        self._body, self._piste, self._stance, self._bow, self._gains = body, piste, stance, bow, gains
        self._scale, self._pace = piste.board.scale, math.sqrt(piste.board.scale)
        self._senses, self._posture = StateEstimator(body, piste, steering.build), self._weights(gains.leg_weight)
        rising = gains.rising / self._pace
        self._bowing, self._effort, self._rise = (
            Eased(0, rising),
            Eased(1, rising),
            Eased(stance.rise + stance.lowering(bow), rising),
        )
        self._gaze, self._look = (
            [Eased(part, gains.glance / self._pace) for part in piste.lie.frame[:, 0].tolist()],
            0.0,
        )
        self._joints: Array | None = None

    def _weights(self, legs: float) -> Array:
        weights = np.full(COUNT, self._gains.trunk_weight)
        weights[LEGS], weights[PELVIS] = legs, 1e-3
        # Where the whole body goes is left to the snow; the small weights only keep the matrix definite.
        return np.concatenate([np.full(3, 1e-6), (weights[OWNERS] * self._body.size) ** 2])

    def tasks(self, now: Snapshot, time: float, tick: float) -> BoardTasks:
        state, sensed, footing = self._sense(now)
        survey = partial(self._senses.outlook, now, state)
        command = self.steering.command(sensed, footing, tick / self._pace, survey)
        joints = self._pose(now, state, command, time, tick)
        angular_velocities = self._spins(joints, tick)
        angular_accelerations = self._stance.angular_accelerations(
            command.accelerations.item(2) / self._scale, command.accelerations.item(1)
        )
        rows = [self._edge(command), self._height(state, time, tick), self._shift(state, command)]
        rows.extend(
            self._pelvis(now, state, joints[PELVIS], angular_velocities[PELVIS], angular_accelerations.item(PELVIS, 2))
        )
        return self._assemble(
            rows, joints, angular_velocities, angular_accelerations, self._senses.bearing(command.values.item(0), tick)
        )

    def _sense(self, now: Snapshot) -> tuple[RiderState, Array, SnowContact]:
        piste = self._piste
        piste.meet(now)
        state = self._senses.state(now)
        sensed = self._senses.pendulum(now, state)
        self.speed = math.hypot(sensed[VX], sensed[VY])
        return state, sensed, SnowContact(piste.lie.frame[:, 2].tolist(), piste.airborne, piste.bed)

    # The pose.

    def _glance(self, now: Snapshot, tick: float) -> float:
        """rad from the nose to where the rider looks. The eyes keep their way in the world as the board turns."""
        towards = self.target - now.positions[CENTRE]
        towards /= math.sqrt(towards.dot(towards)) + 1e-9
        gaze = [each.follow(part, tick) for each, part in zip(self._gaze, towards.tolist(), strict=True)]
        x, y, _ = np.dot(gaze, self._piste.lie.frame).tolist()
        # What is behind is looked for over the shoulder.
        self._look = math.atan2(y, math.hypot(max(x, 0), _PEEK))
        return self._look

    def _pose(self, now: Snapshot, state: RiderState, command: Controls, time: float, tick: float) -> Array:
        """Joint rotations (14, 3, 3), with the pelvis's in the frame of the lean."""
        stance, (_, shift, twist) = self._stance, command.values.tolist()
        carriage = Carriage(
            knees=stance.knees_at(state.lean, math.hypot(*state.offset[1:]) + stance.lowering(self._bowing.value)),
            bow=self._bowing.follow(self._bow, tick),
            twist=twist,
            lean=state.lean * self._piste.board.toes,
            look=self._glance(now, tick),
            shift=shift * self._scale,
            effort=self._effort.follow(
                1 - self._gains.relaxed * stance.supple * (self.steering.move == Move.REST), tick
            ),
        )
        return stance.joints(carriage)

    def _spins(self, joints: Array, tick: float) -> Array:
        last, self._joints = self._joints, joints
        return np.zeros((COUNT, 3)) if last is None else vee(last.transpose(0, 2, 1) @ joints) / tick

    def _raised(self, time: float) -> float:
        """m by which the body is to be higher than in a crouch: at rest, and to have the legs' travel for a landing."""
        return self._stance.rise * max(self.steering.standing and self.speed < self._gains.still, self.steering.poised)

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
        wanted = more + stiff * (stiff * (roll - lie.roll) + 2 * (rate - turning))
        row: Array = rolling.dot(self._piste.linkage.turn)
        row[-1] -= max(min(wanted, gains.hardest_roll), -gains.hardest_roll) / self._scale
        return gains.roll_weight * self._body.size * row

    def _height(self, state: RiderState, time: float, tick: float) -> Array:
        """The legs give way through an edge change and reach out into the turn, which keeps the board pressed down."""
        build, stance, piste, lean, rate = self.steering.build, self._stance, self._piste, state.lean, state.lean_rate
        rise = self._rise.follow(
            self._raised(time) + stance.lowering(self._bow) - stance.lowering(self._bowing.value), tick
        )
        # Short legs cannot take up all that an edge lifts the board by, so the body rides up with it.
        drop, riding, edge = build.height * build.vault * self._scale, 1 - stance.supple, piste.board.width / 2
        height = build.height_at(lean) * self._scale
        # A rider who stands on a steep slope is far over the board's edge, and has little length of leg to spare.
        spare = max((stance.crouched + stance.rise) * math.cos(lean) ** 1.3 - height, 0)
        height += min(rise * math.cos(lean) ** 4, spare if self.steering.braking else math.inf)
        height += riding * (state.lift[0] - edge * math.sin(lean) ** 2)
        rising = self._rise.speed - drop * lean * rate + riding * (state.lift[1] - edge * math.sin(2 * lean) * rate)
        # On the snow the board's own rise is what the bumps make it. In the air the legs reach for the landing.
        heave, weight = state.heave, self._gains.height_weight
        if piste.airborne:
            height, heave, weight = height + min(*piste.lie.gaps.tolist(), stance.rise), 0.0, self._gains.reach_weight
        error, body = (height - state.offset[2]) / self._scale, (state.rate[2] + heave - rising) / self._pace
        row: Array = state.rows[2] + drop * lean * state.lean_row
        row[-1] += drop * rate * rate - spring(error, body, heave / self._pace, stance.agility)
        return weight * row

    def _shift(self, state: RiderState, command: Controls) -> Array:
        errors = command.values[1] * self._scale - state.offset[0], command.rates[1] * self._pace - state.rate[0]
        gains = self._gains
        return self._spring(state.rows[0], *errors, gains.shift_rate, gains.shift_weight, command.accelerations[1])

    def _pelvis(self, now: Snapshot, state: RiderState, pelvis: Array, spin: Array, twist: float) -> Array:
        """It goes with the lean and the heading, whatever they do. They are steered through the board."""
        onto, upright, leaning = self._piste.lie.frame.T, math.cos(state.lean), math.sin(state.lean)
        wanted = np.array([(1, 0, 0), (0, upright, leaning), (0, -leaning, upright)]).dot(pelvis)
        actual, rate = onto.dot(now.rotations[PELVIS]), self._gains.pelvis_rate / self._pace
        angular_velocities = (
            wanted.dot(spin) + (-state.lean_rate, 0, state.yaw_rate) - onto.dot(now.angular_velocities[PELVIS])
        )
        rows: Array = actual.dot(now.motions[PELVIS])
        rows[0] += state.lean_row
        rows[2] -= state.turn_rows[2]
        rows[:, -1] -= rate * (rate * vee(wanted.dot(actual.T)) + 2 * angular_velocities) + (
            0,
            twist * leaning,
            twist * upright,
        )
        return self._gains.pelvis_weight * self._body.size * rows

    def _assemble(
        self,
        rows: list[Array],
        joints: Array,
        angular_velocities: Array,
        angular_accelerations: Array,
        bearing: Bearing,
    ) -> BoardTasks:
        """Add what the snow and the bindings impose. In the air the board is levelled with the nearest snow."""
        gains, piste, (nose, tail), rises = self._gains, self._piste, bearing.ends, bearing.rows[::3]
        if piste.airborne:
            pitch = piste.lie.rotation[:, 0].dot(piste.lie.normals[piste.lie.gaps.argmin()])
            tilt = -2 * piste.board.corners.item(0, 0) * pitch, tail.rise - nose.rise
            rows.append(self._spring(rises[0] - rises[1], *tilt, gains.level_rate, gains.level_weight))
        for end, row in zip(bearing.ends, rises, strict=True):
            if not piste.airborne or end.gap < TOUCH * self._scale:
                gap = min(max(end.gap, 0), gains.deepest_reach * self._scale)
                # An end that is still on its way down is not held back.
                rise = end.rise if end.down else max(end.rise, -gap * gains.contact_rate / self._pace / 2)
                rows.append(self._spring(row, -gap, -rise, gains.contact_rate, gains.contact_weight))
        matrix = np.concatenate([gains.binding_weight * piste.linkage.bindings, np.reshape(rows, (-1, DOFS + 1))])
        return BoardTasks(
            piste.linkage,
            matrix,
            joints,
            angular_velocities,
            angular_accelerations,
            self._posture,
            bearing.rows,
            bearing.ends,
        )
