"""What the rider feels: the body over the board, the board on the snow, and the pendulum that they make."""

import math
from dataclasses import dataclass

import numpy as np

from ...body.body import Body
from ...body.segments import COUNT, GRAVITY
from ...control.dynamics import CENTRE, CENTRES, Snapshot
from ...maths import Array
from ...maths.rotations import vee
from .bearing import Bearing, End
from .pendulum import FLAT, PendulumModel
from .piste import Piste

_NEARLY_FLAT = 0.05  # rad
_CLOSING = 0.025  # m of gap that an end which is pressed down closes at once
TOUCH = 0.004  # m over the snow within which an end may carry load, for the standard body


@dataclass(slots=True)
class RiderState:
    """The centre of mass of rider and board against the board, in the frame of the board's heading on the snow.

    Each of the `rows` times (q̈, 1) is an acceleration.
    """

    offset: list[float]  # m from its middle, and over its lower edge
    rate: list[float]
    rows: Array  # (3, SPEEDS + 1) of the offset; but the last is against the snow
    turn_rows: Array  # (3, SPEEDS + 1) of the board's turning
    lean_row: Array  # (SPEEDS + 1,)
    yaw_rate: float  # of the board
    lean: float  # rad to the left
    lean_rate: float
    lift: tuple[float, float]  # m that the board's middle is over its lower edge, and the rate of that
    heave: float  # m/s at which that edge rises


class StateEstimator:
    def __init__(self, body: Body, piste: Piste, build: PendulumModel) -> None:
        self._piste, self._build, board = piste, build, piste.board
        self._mass, self._scale, self._pace = body.mass + board.mass, board.scale, math.sqrt(board.scale)
        self._share, self._masses = body.mass / self._mass, np.append(body.masses, board.mass) / self._mass
        self._inertias = np.vstack([body.inertias, board.inertia])[:, :, None] / self._mass
        self.pitching = 0.0  # rad/s towards the nose at which the body would turn if it were rigid
        self.turning = 0.0  # and to the left, in the air
        self._pitch_inertia = 1.0
        self._left = 0.5  # the share of the load that was last on the left edge

    def state(self, now: Snapshot) -> RiderState:
        lie, linkage, share = self._piste.lie, self._piste.linkage, self._share
        onto, low = lie.frame.T, 0 if self._left > 0.5 else 2
        centre = share * (now.positions[CENTRE] - lie.position), share * (now.velocities[CENTRE] - lie.velocity)
        edge = (lie.arms[low] + lie.arms[low + 1]) / 2, (lie.speeds[low] + lie.speeds[low + 1]) / 2
        vectors = np.array([*centre, *edge, lie.velocity, lie.spin, lie.rotation[:, 0]]).dot(lie.frame).tolist()
        (x, y, z), (dx, dy, dz), (_, _, under), (_, _, heave), (_, _, rise), spin, nose = vectors
        # Edging lifts the middle of the board, which the legs must take up, so heights count from the lower edge.
        lift = -under, rise - heave
        yaw_rate = spin[2] - spin[0] * nose[2] / max(nose[0], 0.3)
        z, dx, dy, dz = z + lift[0], dx + yaw_rate * y, dy - yaw_rate * x, dz + lift[1]
        rows, turns = share * onto.dot(now.motions[COUNT + CENTRE] - linkage.move), onto.dot(linkage.turn)
        rows[0] += y * turns[2]
        rows[1] -= x * turns[2]
        rows[2] += onto[2].dot(linkage.move)
        rows[:2, -1] += (yaw_rate * (2 * dy + yaw_rate * x), yaw_rate * (yaw_rate * y - 2 * dx))
        if self._piste.airborne:
            rows[2] -= onto[2].dot(linkage.corners[low] + linkage.corners[low + 1]) / 2
        squared = y * y + z * z
        lean_rate, leaning = (z * dy - y * dz) / squared, (z * rows[1] - y * rows[2]) / squared
        leaning[-1] -= 2 * lean_rate * (y * dy + z * dz) / squared
        return RiderState(
            [x, y, z], [dx, dy, dz], rows, turns, leaning, yaw_rate, math.atan2(y, z), lean_rate, lift, heave
        )

    def pendulum(self, now: Snapshot, state: RiderState) -> Array:
        """Its state, less the controls. Momenta stand for rates, since no jolt of a limb changes them."""
        lie, scale, pace = self._piste.lie, self._scale, self._pace
        places = np.concatenate([now.positions[CENTRES], lie.position[None]])
        speeds = np.concatenate([now.velocities[CENTRES], lie.velocity[None]])
        rotations = np.concatenate([now.rotations, lie.rotation[None]])
        angular_velocities = np.concatenate([now.angular_velocities, lie.spin[None]])[:, :, None]
        centre, velocity = self._masses.dot(places), self._masses.dot(speeds)
        own = (rotations @ (self._inertias * (rotations.transpose(0, 2, 1) @ angular_velocities))).sum(axis=0)[:, 0]
        momentum = 2 * vee((speeds.T * self._masses).dot(places - centre)) + own
        rolling, pitching, spin = (momentum.dot(lie.frame) / (scale * pace)).tolist()
        arms, left = (places - centre).dot(lie.frame[:, ::2]), lie.frame[:, 1].dot(rotations)
        inertia = self._masses.dot(arms * arms).sum() + np.vdot(left * left, self._inertias)
        self.pitching, self._pitch_inertia = pitching * scale * pace / inertia, inertia
        if self._piste.airborne:
            arms, up = (places - centre).dot(lie.frame[:, :2]), lie.frame[:, 2].dot(rotations)
            self.turning = (
                spin * scale * pace / (self._masses.dot(arms * arms).sum() + np.vdot(up * up, self._inertias))
            )
        nx, ny, nz = lie.frame[:, 2].tolist()
        kx, ky = nx / (1 + nz), ny / (1 + nz)
        axes = np.array([[1 - nx * kx, -ny * kx, -nx], [-nx * ky, 1 - ny * ky, -ny]])
        (vx, vy), (ahead, aside) = (axes.dot(velocity) / pace).tolist(), axes.dot(lie.frame[:, 0]).tolist()
        x, y = (centre.item(0) - state.offset[2] * nx) / scale, (centre.item(1) - state.offset[2] * ny) / scale
        return np.array([x, y, vx, vy, math.atan2(aside, ahead), spin, state.lean, -rolling / self._build.rolling])

    def pitch_row(self, now: Snapshot) -> Array:
        """Times (q̈, 1), the rate of `pitching`."""
        lie, linkage, left = self._piste.lie, self._piste.linkage, self._piste.lie.frame[:, 1]
        places = np.concatenate([now.positions[CENTRES], lie.position[None]])
        levers = self._masses[:, None] * np.cross(left, places - self._masses.dot(places))
        moves = np.concatenate([now.motions[COUNT : 2 * COUNT], linkage.move[None]])
        turns = np.concatenate([now.motions[:COUNT], lie.rotation.T.dot(linkage.turn)[None]])
        axes = left.dot(np.concatenate([now.rotations, lie.rotation[None]])) * self._inertias[..., 0]
        row: Array = (np.tensordot(levers, moves, 2) + np.tensordot(axes, turns, 2)) / self._pitch_inertia
        return row

    def bearing(self, edge: float, tick: float) -> Bearing:
        """While the board is flat, the control `edge` says where across it that line is."""
        piste, lie, law = self._piste, self._piste.lie, self._piste.law
        touch, gaps, speeds = TOUCH * self._scale, lie.gaps.tolist(), law.speeds.tolist()
        a, b, c, d = (max(gap + tick * min(speed[0], 0), 0) for gap, speed in zip(gaps, speeds, strict=True))
        left = (1 + max(min(edge / FLAT, 1.0), -1.0)) / 2
        # On twisted snow a flat board has one corner up, so an edge is up only when both of its ends are.
        lifted = max(min(a - c, b - d), min(c - a, d - b)) > touch
        # A board that is nearly down and is meant to be flat is pressed the rest of the way.
        pressed = abs(lie.roll) < _NEARLY_FLAT and edge * math.copysign(1, lie.roll) < FLAT
        if abs(lie.roll) > 2 * FLAT or (lifted and not pressed):
            left = float(lie.roll > 0)
        near = _CLOSING * self._scale
        load = max(sum(piste.grip.own[:, 0].tolist()), self._mass * GRAVITY / 2) / 2

        def end(at: int) -> End:
            rise, slip, run = (left * a + (1 - left) * b for a, b in zip(speeds[at], speeds[at + 2], strict=True))
            gap = min(gaps[at], gaps[at + 2]) if 0 < left < 1 else gaps[at if left else at + 2]
            (across, along), down = law.damping(slip, run), gap + tick * min(rise, 0) < near and not piste.airborne
            return End(gap, rise, down, (-across * slip, -along * run), (across * load * tick, along * load * tick))

        self._left, corners = left, law.axes @ piste.linkage.corners
        return Bearing(left * corners[:2] + (1 - left) * corners[2:], (end(0), end(1)))
