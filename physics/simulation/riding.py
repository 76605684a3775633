"""A character on moving ground. Its behaviours work in a frame that goes with whatever it stands on.

In that frame the ground under it is still, and the platform's acceleration is a change of gravity. On its feet a body
keeps upright while the ground tilts, so only its feet are then seen in the tilted frame.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..body.body import Body
from ..body.foot import CAMBER, SLOPE, YAW, hold_frames
from ..body.segments import FOOT, GRAVITY
from ..control.dynamics import CENTRE, CORNERS, JOINTS, Dynamics, Snapshot
from ..maths import Array, stable
from ..maths.rotations import about, apply, from_vectors, logarithms
from ..maths.transforms import Z, compose, invert, move, yaw
from ..navigation.route import Course, Route
from ..world.ground import as_points
from ..world.platforms import AT_REST, Deck, MovingGround, topmost
from ..world.state import Contacts, State
from .behaviour import Playhead

_FEET = [*range(CORNERS.start, CORNERS.stop), *(JOINTS.start + foot for foot in FOOT)]
_FEELING, _LEANING, _LEVELLING = 0.04, 0.2, 0.3  # s in which it feels an acceleration, leans to it, and takes a level
_FORGETTING = 0.2  # s off a piece of ground, after which a touch is a step onto it
_RIGHTING = 0.05  # rad/s at which a frame that was left tilted comes level
_SAG, _STOOP = 0.7, 0.25  # the hips sink by so much of a lean's square over the leg; m for each rad of tilt
_MOVED = 0.04  # legs by which a route has drifted, when it is laid afresh


class PassengerState(NamedTuple):
    """All that a passenger has to rewind."""

    frame: Array  # (4, 4) from its own coordinates to the world's
    piece: int  # that it stands on; -1 is what is still
    rides: tuple[Deck, ...]  # of each piece
    touched: dict[int, float]  # when each last was
    level: float  # of its feet, in its own coordinates
    pivot: Array  # (3,) in the world, the point of that level that is under it
    acceleration: Array  # (3,) of the ground there, as it is felt
    leaning: Array  # (2,) the same, as far as it has leaned to it


class Passenger:
    """It is also the ground, in its own coordinates."""

    def __init__(self, body: Body, ground: MovingGround, place: Array) -> None:
        self._body, self._ground, self.trail = body, ground, list[Array]()  # the pelvis's own place at each tick
        heights = [np.nan if each is None else float(each.heights(place[:2], place[2])) for each in ground.pieces]
        piece = int(np.nan_to_num(np.abs(np.subtract(heights, place[2])), nan=np.inf).argmin())
        rides = (AT_REST,) * len(heights)
        piece = -1 if piece == len(ground.platforms) else piece
        self.seat = PassengerState(
            np.eye(4), piece, rides, {piece: 0.0}, float(place[2]), place, np.zeros(3), np.zeros(2)
        )

    def boarded(self, state: State) -> State:
        """A first state, moving with the ground."""
        if self.seat.piece < 0:
            return state
        platform = self._ground.platforms[self.seat.piece]
        velocity = (move(platform.moves[1], self.seat.pivot) - self.seat.pivot) / platform.interval
        return replace(state, velocity=state.velocity + velocity)

    def heights(self, points: Array, near: float) -> Array:
        found = []
        for piece, ride in zip(self._ground.pieces, self.seat.rides, strict=True):
            if piece:
                into, heights = invert(ride.move) @ self.seat.frame, np.full(points.shape[:-1], near)
                level = float(move(into, np.append(points.reshape(-1, 2).mean(axis=0), near))[2])
                for _ in range(1 + (into[2, 2] < 1 - 1e-6)):  # its own vertical is not the piece's
                    own = move(into, np.concatenate([points, np.nan_to_num(heights, nan=near)[..., None]], axis=-1))
                    heights = (
                        np.nan_to_num(heights, nan=near)
                        + (piece.heights(own[..., :2], level) - own[..., 2]) / into[2, 2]
                    )
                found.append(heights)
        return topmost(np.array(found), near, self._ground.headroom)

    def patches_near(self, point: Array, radius: float) -> Iterable[Hashable]:
        return ()

    def patch(self, key: Hashable) -> tuple[Array, Array]:
        raise KeyError(key)

    def follow(
        self, rides: list[Deck], state: State, contacts: Contacts, level: float, count: int, tick: float
    ) -> None:
        """Move on by a tick. `level` is that of its footholds."""
        seat, time, now = self.seat, count * tick, (*rides, AT_REST)
        ride, before = now[seat.piece], seat.rides[seat.piece]
        frame, acceleration = ride.move @ invert(before.move) @ seat.frame, np.zeros(3)
        if count:
            acceleration = (
                ride.velocity_at(move(ride.move @ invert(before.move), seat.pivot)) - before.velocity_at(seat.pivot)
            ) / tick
        if seat.piece < 0 and frame[2, 2] < 1 - 1e-9:
            tilt = logarithms(about(2, float(yaw(frame))) @ frame[:3, :3].T)
            turn = from_vectors(tilt * min(_RIGHTING * tick / np.linalg.norm(tilt), 1))
            frame = compose(turn, seat.pivot - turn @ seat.pivot) @ frame
        on = {piece for _, piece in contacts.aboard} | (
            {-1} if contacts.ground - {each for each, _ in contacts.aboard} else set()
        )
        fresh = [piece for piece in sorted(on) if time > seat.touched.get(piece, -math.inf) + _FORGETTING]
        piece = fresh[0] if fresh else seat.piece if seat.piece in on or not on else min(on)
        level = seat.level + (level - seat.level) * tick / _LEVELLING
        height = (frame[:3, 2] @ (state.position - frame[:3, 3]) - level) / frame[2, 2]
        felt = seat.acceleration + (acceleration - seat.acceleration) * min(tick / _FEELING, 1)
        leaning = seat.leaning + (acceleration[:2] - seat.leaning) * tick / _LEANING
        self.seat = PassengerState(
            frame, piece, now, seat.touched | dict.fromkeys(on, time), level, state.position - height * Z, felt, leaning
        )
        self.trail[count:] = [self.own(self.seat.pivot) + height * Z]

    def own(self, points: Array) -> Array:
        """From the world's coordinates."""
        return np.asarray((points - self.seat.frame[:3, 3]) @ self.seat.frame[:3, :3])

    def on_piece(self, place: complex, piece: int) -> complex:
        """A place of its own, on a piece of the ground as that lay at the start."""
        seat = self.seat
        return complex(
            *move(invert(seat.rides[piece].move) @ seat.frame, np.array([place.real, place.imag, seat.level]))[:2]
        )

    def snapshot(self, dynamics: Dynamics, state: State, lead: float, upright: bool) -> Snapshot:
        """In its own coordinates."""
        seat, body = self.seat, self._body
        ride, deck, pivot = seat.rides[seat.piece], seat.frame[:3, :3], self.own(seat.pivot)
        axes, spin = (about(2, float(yaw(deck))), ride.spin * Z) if upright else (deck, ride.spin)
        relative = state.velocity - ride.velocity_at(seat.pivot if upright else state.position)
        climb = deck[:, 2] @ relative / deck[2, 2] * upright
        velocity = (relative - climb * Z) @ deck + climb * Z
        turned = (Rotation.from_matrix(axes.T) * Rotation.from_quat(state.orientations)).as_quat()
        own = State(
            pivot + (state.position - seat.pivot) @ axes, velocity, turned, (state.angular_velocities - spin) @ axes
        )
        now = dynamics.snapshot(own, lead)
        now.bias = (
            now.bias + body.mass * ((seat.acceleration + GRAVITY * Z) @ axes - GRAVITY * Z) @ now.jacobians[CENTRE]
        )
        if upright:
            tilt, rocking, arms = deck.T @ axes, (ride.spin - spin) @ axes, now.positions[_FEET] - pivot
            now.positions[_FEET] = pivot + arms @ tilt.T
            now.velocities[_FEET] = (
                now.velocities[_FEET] - velocity + relative @ axes - np.cross(rocking, arms)
            ) @ tilt.T
            now.rotations[list(FOOT)] = tilt @ now.rotations[list(FOOT)]
            now.angular_velocities[list(FOOT)] -= rocking
            # It balances where the gravity that it feels would put its weight over its feet.
            lean = body.centre_height / GRAVITY * (np.append(seat.leaning, 0) @ axes)
            now.positions[CENTRE] -= lean
            now.positions[JOINTS.start, 2] += _SAG * lean.dot(lean) / body.leg + _STOOP * body.size * (
                1 - deck[2, 2] ** 2
            )
        return now

    def outside(self, segment: int, force: Array, point: Array) -> tuple[int, Array, Array]:
        """A force of its own, in the world."""
        return segment, self.seat.frame[:3, :3] @ force, move(self.seat.frame, point)

    def in_the_world(self, playhead: Playhead) -> Playhead:
        frame, holds, palms = self.seat.frame, playhead.holds.copy(), playhead.palms.copy()
        normals = hold_frames(holds)[..., 2] @ frame[:3, :3].T
        holds[:, :3], holds[:, YAW] = move(frame, holds[:, :3]), holds[:, YAW] + yaw(frame)
        x, y, z = apply(about(2, -holds[:, YAW]), normals).T
        holds[:, SLOPE], holds[:, CAMBER] = stable.arctan2(x, z), -stable.arcsin(y)
        palms[:, :3] = palms[:, :3] @ frame[:3, :3].T
        palms[:, 3] += palms[:, :3] @ frame[:3, 3]
        return Playhead(holds, playhead.phase, palms)


@dataclass
class RiddenCourse:
    """A course that is laid on one piece of the ground as that lies at the start, in a passenger's own coordinates."""

    course: Course
    passenger: Passenger
    piece: int
    leg: float
    _latest: tuple[Route, Array, Route, float] | None = None  # the course's route, its move, that moved, and its start

    def __call__(self, time: float, place: complex) -> Route:
        seat = self.passenger.seat
        outwards, here = (
            invert(seat.frame) @ seat.rides[self.piece].move,
            np.append(as_points(np.array(place)), seat.level),
        )
        there = move(invert(outwards), here)
        route, start = self.course(time, complex(*there[:2])), 0.0
        if self._latest and self._latest[0] is route:
            _, before, moved, start = self._latest
            end = np.append(as_points(np.array(route.at(min(route.end, start + 4 * self.leg)))), there[2])
            if np.linalg.norm((move(outwards, end) - move(before, end))[:2]) < _MOVED * self.leg:
                return moved
            start = route.nearest(
                complex(*there[:2]), start, start + abs(route.at(start) - complex(*there[:2])) + self.leg
            )
        points = route.points_from(start := min(start, route.end * (1 - 1e-3)))
        points = move(outwards, np.column_stack([points, np.full(len(points), there[2])]))[:, :2]
        self._latest = route, outwards, Route(points, self.leg, route.onward, route.final), start
        return self._latest[2]
