"""The rider: senses the board, asks for a way to ride it, and sets that as tasks for the whole body."""

import cmath
import copy
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..control.dynamics import CENTRE, CENTRES, Snapshot
from ..control.whole_body import TURNS, Footing
from ..model import Model
from ..rotations import about, cross, skew, vee
from ..segments import CHEST, COUNT, FOOT, GRAVITY, HEAD, PELVIS, SHIN, THIGH, Array
from .board import Linkage, with_drift
from .piste import Piste
from .solver import BoardTasks
from .stance import Carriage, Stance
from .steering import Command, Sense, Steering
from .surface import settled

LEGS = list(THIGH + SHIN + FOOT)
_UNUSED = Footing((False,) * 4, (0.0,) * 5, [0.0] * 3, 0.0, np.eye(3))


@dataclass(frozen=True)
class Form:
    """Gains for the standard body. Each rate is that of a critically damped task, in 1/s."""

    binding_weight: float = 150.0
    contact_weight: float = 100.0
    contact_rate: float = 20.0
    deepest_reach: float = 0.04  # m of gap that a corner is pressed down for
    touch: float = 0.004  # m over the snow within which a corner may carry load
    roll_weight: float = 15.0
    roll_rate: float = 25.0
    most_angulation: float = 0.45  # rad between the edge angle and the body's lean
    resting_angulation: float = 0.2  # more, at rest
    flat_weight: float = 1.5
    level_weight: float = 2.0  # of the board's pitch in the air
    height_weight: float = 10.0
    height_rate: float = 7.0
    shift_weight: float = 10.0
    shift_rate: float = 8.0
    flat_lean_weight: float = 5.0
    edge_lean_weight: float = 0.5
    pelvis_weight: float = 4.0
    pelvis_rate: float = 12.0
    trunk_weight: float = 2.0
    leg_weight: float = 0.15
    posed_weight: float = 5.0  # of each joint of the legs, when they only hold a pose
    standing_knees: float = math.radians(38)  # at rest
    crouched_knees: float = math.radians(78)  # at an edge change
    stiffness: float = 0.5  # 1 would vault over straight legs from turn to turn, and 0 keeps the body level
    stretch: float = 0.8  # how much lower the body goes for a shift of weight, so that no knee locks
    furthest_shift: float = 0.3  # m
    upright: float = 0.3  # rad that the trunk comes back up for each rad of lean
    ease: float = 9.0  # at which the carriage follows what is asked
    twist_rate: float = 16.0
    glance: float = 5.0  # at which the head turns to a new gate


@dataclass(frozen=True)
class Poise:
    """The centre of mass against the board, in the frame of the board's heading on the snow."""

    offset: Array  # (3,) m
    rate: Array  # (3,)
    rows: Array  # (3, SPEEDS + 1) its acceleration
    yaw_rate: float  # of the board
    angle: float  # rad of lean to the left
    angle_rate: float


class Rider:
    """Keeps to a line, and keeps its balance all the while."""

    holds = np.zeros((2, 6))
    phase = 0.0
    astray = np.zeros(3)

    def __init__(self, model: Model, piste: Piste, stance: Stance, steering: Steering, bow: float, form: Form) -> None:
        self.steering, self.target = steering, np.zeros(3)
        self._body, self._piste, self._stance, self._bow, self._form = model.body, piste, stance, bow, form
        self._size, self._pace = model.body.size, math.sqrt(model.body.size)
        self._eased = np.array([form.standing_knees, 0, 0, 0, 0])
        self._eased_rates = np.zeros(5)
        self._eagerness = np.array([form.ease, form.glance, form.twist_rate, form.ease, form.glance]) / self._pace
        self._posture = np.ones(COUNT)
        self._posture[LEGS], self._posture[PELVIS], self._posture[1:HEAD] = form.leg_weight, 0.01, form.trunk_weight
        self._joints: Array | None = None

    def advance(self, tick: float, touching: tuple[bool, bool]) -> None:
        """All that changes with time does so in `tasks`."""

    def time_to(self, share: float) -> float:
        return 0.0

    def copy(self) -> Self:
        other = copy.copy(self)
        other.steering = copy.copy(self.steering)
        return other

    def tasks(self, now: Snapshot, time: float, tick: float, alert: bool) -> BoardTasks:
        linkage = self._piste.linkage(now)
        poise = self._poise(now, linkage)
        self.sense = self._sense(now, poise)
        self.command = command = self.steering.command(self.sense, tick / self._pace)
        joints, height = self._pose(now, poise, command, tick)
        rows = self._balance(now, linkage, poise, command, joints[PELVIS], height)
        return self._assemble(linkage, rows, joints, self._posture, command.roll, tick)

    def _poise(self, now: Snapshot, linkage: Linkage) -> Poise:
        lie, share = self._piste.lie, self._body.mass / (self._body.mass + self._piste.board.mass)
        # Edging lifts the middle of the board, which the legs must take up, so heights count from the snow.
        normal, edged = lie.frame[:, 2], not self._piste.airborne
        low = [0, 1] if lie.roll > 0 else [2, 3]
        base, rise = (
            lie.position + edged * (lie.arms[low].mean(axis=0) @ normal) * normal,
            edged * (lie.velocity - lie.speeds[low].mean(axis=0)) @ normal,
        )
        moves = linkage.move + edged * normal[:, None] * (normal @ (linkage.corners[low].mean(axis=0) - linkage.move))
        arm = share * (now.positions[CENTRE] - base)
        # The rate at which the nose's shadow on the snow turns.
        yawing = cross(lie.rotation[:, 0], lie.frame[:, 1])
        yaw_rate = float(lie.spin @ yawing)
        whirl = skew(yaw_rate * normal)
        rate = share * (now.velocities[CENTRE] - lie.velocity + rise * normal) - whirl @ arm
        rows = share * (with_drift(now.jacobians[CENTRE], now.drifts[CENTRE]) - moves)
        rows += cross(arm, normal)[:, None] * (yawing @ linkage.turn)
        rows[:, -1] -= whirl @ (2 * rate + whirl @ arm)
        offset, rate = arm @ lie.frame, rate @ lie.frame
        (_, y, z), (_, dy, dz) = offset.tolist(), rate.tolist()
        return Poise(offset, rate, lie.frame.T @ rows, yaw_rate, math.atan2(y, z), (z * dy - y * dz) / (y * y + z * z))

    def _sense(self, now: Snapshot, poise: Poise) -> Sense:
        lie, body, size, pace = self._piste.lie, self._body, self._size, self._pace
        centre, velocity = now.positions[CENTRE], now.velocities[CENTRE]
        chest = now.rotations[CHEST, :, 1] @ lie.frame @ about(0, -poise.angle) @ self._stance.facing
        twist = math.atan2(-chest[0], chest[1]) - self._stance.opening
        # The whole body's spin about its own long axis is what twisting cannot change.
        axis = lie.frame @ (0, math.sin(poise.angle), math.cos(poise.angle))
        arms = np.vstack([now.positions[CENTRES], lie.position]) - centre
        speeds = np.vstack([now.velocities[CENTRES], lie.velocity]) - velocity
        masses, inertias = (
            np.append(body.masses, self._piste.board.mass),
            np.vstack([body.inertias, self._piste.board.inertia]),
        )
        rotations, spins = np.vstack([now.rotations, lie.rotation[None]]), np.vstack([now.spins, lie.spin])
        levers, own = arms @ skew(axis).T, axis @ rotations
        momentum = masses @ (levers * speeds).sum(axis=1) + (own * inertias * (spins[:, None] @ rotations)[:, 0]).sum()
        inertia = masses @ (levers * levers).sum(axis=1) + (own * own * inertias).sum()
        return Sense(
            complex(*centre[:2].tolist()) / size,
            complex(*velocity[:2].tolist()) / pace,
            complex(*(velocity @ lie.frame)[:2].tolist()) / pace,
            -GRAVITY * complex(*lie.frame[2, :2].tolist()),
            poise.offset.item(1) / size,
            poise.rate.item(1) / pace,
            max(poise.offset.item(2) / size, 0.2),
            twist,
            float(momentum / inertia) / max(math.cos(poise.angle), 0.5) * pace,
            self._piste.airborne,
        )

    def _pose(self, now: Snapshot, poise: Poise, command: Command, tick: float) -> tuple[Array, float]:
        """Joint rotations, and the height of the centre of mass at an edge change."""
        form, lean = self._form, poise.angle * self._piste.board.toes
        resting = settled(abs(self.sense.velocity) / 3)
        knees = form.crouched_knees + resting * (form.standing_knees - form.crouched_knees)
        self._stiffness = form.stiffness + resting * (1 - form.stiffness)
        look = cmath.phase(complex(*((self.target - now.positions[CENTRE]) @ self._piste.lie.frame)[:2].tolist()))
        self._ease(np.array([knees, self._bow, command.twist, lean, look]), tick)
        carriage, bent = self._carriage(), self._stance.knees(math.hypot(*poise.offset[1:].tolist()))
        return self._stance.joints(replace(carriage, knees=bent)), self._stance.height(carriage.knees)

    def _carriage(self) -> Carriage:
        """The trunk stays more upright than the legs."""
        knees, bow, twist, lean, look = self._eased.tolist()
        return Carriage(knees, bow - self._form.upright * lean, twist, lean, look)

    def _ease(self, wanted: Array, tick: float) -> None:
        """One implicit step of a critically damped spring, which is stable at any rate."""
        rate = self._eagerness
        self._eased_rates = (self._eased_rates + tick * rate**2 * (wanted - self._eased)) / (1 + tick * rate) ** 2
        self._eased = self._eased + tick * self._eased_rates

    def _spring(self, row: Array, error: float, error_rate: float, rate: float, weight: float) -> Array:
        """The weighted row that asks for an acceleration which closes an error."""
        rate /= self._pace
        row = row * weight
        row[-1] -= weight * rate * (rate * error + 2 * error_rate)
        return row

    def _balance(
        self, now: Snapshot, linkage: Linkage, poise: Poise, command: Command, pelvis: Array, crouch: float
    ) -> list[Array]:
        """Rows for the edge angle, the legs' length, the weight fore and aft, the lean, and the pelvis."""
        form, lie, size = self._form, self._piste.lie, self._size
        heading, normal = lie.frame[:, 0], lie.frame[:, 2]
        most = form.most_angulation + form.resting_angulation * settled(abs(self.sense.velocity) / 4)
        roll = poise.angle + max(min(command.roll - poise.angle, most), -most)
        up = np.array([0, math.sin(poise.angle), math.cos(poise.angle)])
        reach = float(up @ poise.offset)
        leaning = (up[2] * poise.rows[1] - up[1] * poise.rows[2]) / reach
        # The legs give way through an edge change and reach out into the turn, which keeps the board pressed down.
        scaled = poise.offset * (form.stretch, self._stiffness, 1)
        height = math.sqrt(scaled @ poise.offset)
        rises, rising = scaled @ poise.rows / height, scaled @ poise.rate / height
        rises[-1] += (poise.rate**2 @ (form.stretch, self._stiffness, 1) - rising**2) / height
        rolling = -lie.rotation[:, 0]
        tipping = poise.rows[1].copy()
        tipping[-1] -= command.tipping
        rows = [
            self._spring(
                rolling @ linkage.turn,
                roll - lie.roll,
                command.roll_rate / self._pace - rolling @ lie.spin,
                form.roll_rate,
                form.roll_weight * size,
            ),
            self._spring(rises, crouch - height, -rising, form.height_rate, form.height_weight),
            self._spring(
                poise.rows[0],
                max(command.shift, -form.furthest_shift) * size - poise.offset[0],
                -poise.rate[0],
                form.shift_rate,
                form.shift_weight,
            ),
            tipping * (form.edge_lean_weight if command.roll else form.flat_lean_weight),
        ]
        # The pelvis goes with the lean and the heading, whatever they do. They are steered through the board.
        wanted = lie.frame @ about(0, -poise.angle) @ pelvis
        errors = vee(wanted @ now.rotations[PELVIS].T)
        spins = poise.yaw_rate * normal - poise.angle_rate * heading - now.spins[PELVIS]
        turns = now.rotations[PELVIS] @ with_drift(now.spin_jacobians[PELVIS], now.spin_drifts[PELVIS])
        turns += heading[:, None] * leaning - normal[:, None] * (normal @ linkage.turn)
        weight = form.pelvis_weight * size
        return rows + [self._spring(*axis, form.pelvis_rate, weight) for axis in zip(turns, errors, spins, strict=True)]

    def _assemble(
        self, linkage: Linkage, rows: list[Array], joints: Array, posture: Array, roll: float | None, tick: float
    ) -> BoardTasks:
        """Add what the snow and the bindings impose. `roll` is the edge angle that is asked for, if any is."""
        form, piste, lie = self._form, self._piste, self._piste.lie
        down = lie.gaps < form.touch * self._size
        rises = (lie.normals[:, None] @ linkage.corners)[:, 0]
        rising = (lie.normals * lie.speeds).sum(axis=1)
        nose, tail = (0, 1) if (roll if roll and down.all() else lie.roll) > 0 else (2, 3)
        if roll and down[[nose, tail]].any() and (roll > 0) == (nose == 0):
            down[[2 - nose, 3 - nose]] = False
        if piste.airborne:
            tilt = (lie.gaps[tail] - lie.gaps[nose], rising[tail] - rising[nose])
            rows.append(self._spring(rises[nose] - rises[tail], *tilt, form.height_rate, form.level_weight))
        else:
            if roll is None and down.all():
                # A flat board is expected to stay so, but too weakly to bend the pose for it.
                rolling = -lie.rotation[:, 0]
                rows.append(
                    self._spring(
                        rolling @ linkage.turn, -lie.roll, -rolling @ lie.spin, form.roll_rate, form.flat_weight
                    )
                )
            for corner in (nose, tail):
                gap = min(max(lie.gaps[corner], 0), form.deepest_reach * self._size)
                rows.append(self._spring(rises[corner], -gap, -rising[corner], form.contact_rate, form.contact_weight))
        edges = ((lie.normals + piste.feel())[:, None] @ linkage.corners)[:, 0, :-1].T * self._body.mass

        rotations, spins = np.tile(np.eye(3), (TURNS, 1, 1)), np.zeros((TURNS, 3))
        rotations[:COUNT] = joints
        if self._joints is not None:
            spins[1:COUNT] = vee(self._joints[1:].swapaxes(1, 2) @ joints[1:]) / tick
        self._joints = joints
        matrix = np.vstack([form.binding_weight * linkage.bindings, *rows])
        shared = ((0.0, 0.0, 0.0), (_UNUSED, _UNUSED), rotations, spins, np.zeros((TURNS, 3)))
        return BoardTasks(*shared, linkage=linkage, rows=matrix, posture=posture, edges=edges, ease=down * 0.5)
