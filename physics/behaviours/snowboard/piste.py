"""The board on the ground: it finds the snow under each corner, and works out the snow's forces there."""

import copy
import math
from dataclasses import replace
from typing import Self

import numpy as np

from ...body.segments import COUNT, FOOT, GRAVITY, SHIN
from ...control.dynamics import DRIVEN, Snapshot
from ...maths import Array
from ...maths.rotations import skew, vee
from ...simulation.behaviour import Command, Equipment, Torques
from ...world.state import Contacts
from .board import Board, BoardState, link
from .grip import NO_GRIP, foreseen, law_of, solve_grip
from .mount import SnowWorld
from .surface import PROBE, PROBES, Slope, Snow, normals_of

_SETTLING = 0.12  # s over which the rider's sense of the slope follows the snow, for the standard body
_STEEPEST = 0.5  # the cosine of the slope beyond which a face is a wall or a drop, and bears no board
_DEEPEST = 0.03  # m that snow may rise over a corner in one tick, as it rides up a step
_AIRBORNE = 0.05  # m under either end
_SINKING = 0.003  # m that a corner may be in the snow without that
_BEDDING = 0.04  # s in which a still board settles in
_STILL = 0.12  # m/s at which it does so half as fast
_CREEPING = 0.2  # how much speed along the edge counts in that, since the edge stays in its own groove
_BED = 0.12  # m in which it slides out again
_SHARPEST = 0.3  # rad by which the snow may tip away under a corner in one tick, short of a brink
_TWISTED, _SUPPLE = (
    np.array([1, -1, -1, 1]),
    0.015,
)  # the way that the corners go as a board twists, and m that they can
_BOOT = 1.2  # N·m/rad for each kilogram of the standard body


def _frame(nose: list[float], normal: list[float]) -> list[tuple[float, float, float]]:
    """The heading in the plane with this normal, its left, and the normal, all of length 1."""
    size = math.hypot(*normal)
    (nx, ny, nz), (x, y, z) = (each / size for each in normal), nose
    x, y, z = ny * z - nz * y, nz * x - nx * z, nx * y - ny * x
    size = math.hypot(x, y, z) + 1e-12
    x, y, z = x / size, y / size, z / size
    return [(y * nz - z * ny, z * nx - x * nz, x * ny - y * nx), (x, y, z), (nx, ny, nz)]


class Piste(Equipment):
    """The board as something that a character wears. It slides on whether its rider steers or has fallen."""

    def __init__(self, world: SnowWorld, board: Board, snow: Snow, boots: Array) -> None:
        """`boots` (2, 3, 3) are the ankles' rotations at which the boots are slack."""
        self.board, self.snow, self.ground, self._world, body = board, snow, world.ground, world, world.rider.model.body
        self._boots, self._boot = boots, _BOOT * body.mass * body.size
        self._normal = world.rotation[:, 2]
        self._normals = np.tile(self._normal, (4, 1))
        self._points = world.pose[:3] + board.corners @ world.rotation.T
        self._reaches = np.array([PROBE] * 4 + [board.corners.item(0, 0)])[:, None].repeat(2, axis=1)
        # The rate in 1/s of the rider's upright direction. None has it follow the snow under the board.
        self.tilting: Array | None = None
        self._base: Array | None = None  # the normal of a board that lay flat here, of any length
        self.grip, self.bed = NO_GRIP, 1.0
        self.airborne = self.off_ground = False
        world.lay_snow(self._points, self._normals)
        self._read()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._points = self._points.copy()
        return twin

    def sense(self, contacts: Contacts) -> Contacts:
        self._read()
        force = np.array(contacts.force) + self.loads @ self.lie.normals + self._world.forces.sum(axis=0)
        return contacts._replace(force=tuple(force.tolist()))

    def boots(self, now: Snapshot) -> Array:
        """The torques (14, 3) with which the boots spring back."""
        torques = np.zeros((COUNT, 3))
        inverses = now.rotations.take(FOOT, 0).transpose(0, 2, 1) @ now.rotations.take(SHIN, 0)
        torques[list(FOOT)] = self._boot * vee(inverses @ self._boots)
        return torques

    def _read(self) -> None:
        """Read where the board is, and lay the ground under it."""
        world = self._world
        position, rotation, studs = world.pose[:3], world.rotation, world.studs.dot(world.rotation.T)
        places = position + studs
        self.loads = world.loads
        if not isinstance(self.ground, Slope):
            self._survey(places)
        gaps = ((places - self._points) * self._normals).sum(axis=1) - world.radius

        nose, _, up = rotation.T.tolist()
        frame = np.array(_frame(nose, self._normal.tolist())).T
        _, left, normal = _frame(nose, (self._normals.sum(axis=0) if self._base is None else self._base).tolist())
        roll = math.atan2(*(up[0] * x + up[1] * y + up[2] * z for x, y, z in (left, normal)))
        arms = studs - world.radius * self._normals
        speeds = world.velocity - arms.dot(skew(world.spin))
        # One end cannot bear a rider.
        a, b, c, d = (gaps + world.tick * np.minimum((speeds * self._normals).sum(axis=1), 0)).tolist()
        self.airborne = max(min(a, c), min(b, d)) > _AIRBORNE * self.board.scale
        low = 0 if roll > 0 else 2
        run, slip, _ = (speeds[low] + speeds[low + 1]).dot(frame).tolist()
        self._settle(math.hypot(slip, _CREEPING * run) / 2)
        self.lie = BoardState(
            position, rotation, world.velocity, world.spin, frame, arms, speeds, self._normals, gaps, roll
        )

    def _settle(self, speed: float) -> None:
        """A board sinks into a bed while its lower edge is still, and leaves that behind as it slides."""
        pace = math.sqrt(self.board.scale)
        tick, speed = self._world.tick / pace, speed / pace
        sinking = tick / _BEDDING / (1 + (speed / _STILL) ** 4)
        self.bed = (self.bed + sinking) / (1 + sinking + tick * speed / _BED)

    def _survey(self, places: Array) -> None:
        scale = self.board.scale
        # The plane that a corner runs on for the coming tick joins the snow at the two ends of that run.
        travel = self._world.velocity
        ahead, (x, y) = places + travel * (self._world.tick / 2), travel[:2].tolist()
        speed = math.hypot(x, y)
        axes = np.array([(x, y), (-y, x)]) / speed if speed else np.eye(2)
        points, reaches = np.concatenate([ahead, self._world.pose[None, :3]])[:, None, :2], self._reaches
        reaches[:4, 0] = max(speed * self._world.tick / 2, PROBE)
        found = self.ground.heights(points + (reaches[:, None] * PROBES).dot(axes), self._world.pose[2])
        heights, tilts = (found[:4, 1] + found[:4, 2]) / 2, normals_of(found[:, 1:], reaches)
        tilts[:, :2] = tilts[:, :2].dot(axes)
        normals = tilts[:4]
        self.off_ground = bool(np.isnan(heights).all())
        points = np.column_stack([ahead[:, :2], heights])
        risen = ((points - self._points) * self._normals).sum(axis=1)
        # A board bridges a brink until its middle is past it, so the snow that a corner was on goes on until then.
        borne = self._world.pose[2] - found[4, 0] < self.board.width / 2
        fallen = ~(risen > -_AIRBORNE * scale)
        crest = (normals - self._normals).dot(travel) > _SHARPEST * math.sqrt(travel.dot(travel))
        sound = (normals[:, 2] > _STEEPEST) & ~((fallen | crest) & borne)
        self._base = normals.sum(axis=0) if sound.all() else None
        if self._base is not None:
            # A slow board twists to lie on the snow. A rigid one would rock from corner to corner.
            twist = _TWISTED.dot(points).dot(self._base) / self._base[2] / 4
            points[:, 2] -= _TWISTED * max(min(twist, _SUPPLE * scale), -_SUPPLE * scale) / (1 + speed**2 / scale)
            across = skew(points[0] - points[3]).dot(points[1] - points[2])
            if across[2] > self.board.corners.item(0, 0) * self.board.width / 2:
                self._base = across
        # The plane may be over the corner only as far as the snow has really risen.
        over = ((points - places) * normals).sum(axis=1) + self._world.radius - _SINKING * scale
        over -= np.clip(risen, 0, _DEEPEST * scale)
        self._points[sound] = (points - normals * np.maximum(over, 0)[:, None])[sound]
        self._normals = np.where(sound[:, None], normals, self._normals)
        lower = ~sound & fallen & ~borne
        self._points[lower] = places[lower] - (0, 0, scale)
        self._world.lay_snow(self._points, self._normals)
        broad = tilts[4] if tilts[4, 2] > _STEEPEST else self._normal
        tilting = (broad - self._normal) / _SETTLING / math.sqrt(scale) if self.tilting is None else self.tilting
        normal = self._normal + tilting * self._world.tick
        self._normal = normal / math.sqrt(normal.dot(normal))

    def face(self, upright: Array) -> None:
        """Take another direction for the rider's upright."""
        self._normal = upright / math.sqrt(upright.dot(upright))
        frame = np.array(_frame(self.lie.rotation[:, 0].tolist(), self._normal.tolist())).T
        self.lie = replace(self.lie, frame=frame)

    def meet(self, now: Snapshot) -> None:
        """Join the board to the body, as both now are."""
        self.linkage = link(self.board, self.lie, now, GRAVITY)
        self.law = law_of(self.snow, self.board, self.lie, self.bed)

    def act(self, now: Snapshot, command: Command) -> None:
        """Set the snow's forces for the next tick.

        They are worked out ahead only while torques, which include the boots', say how the board will move, and it
        slides too fast to stick within a tick. Otherwise they are friction in the simulator's own contacts. Either way
        they oppose the slip.
        """
        world, lie = self._world, self.lie
        if not isinstance(command, Torques):
            world.rider.drive(self.boots(now))
            self.law = law_of(self.snow, self.board, lie, self.bed)
        else:
            drive = np.concatenate([np.zeros(6), command.values.take(DRIVEN)])
            self.grip = solve_grip(self.law, self.board, lie, self.linkage, drive, world.tick, self.grip)
            if foreseen(self.grip, self.law, self.board, self.loads):
                world.resist(self.grip.forces, lie.arms)
                return
        world.roughen(self._points, self.law.axes[:, ::-1].swapaxes(1, 2), *self.law.limits(self.grip))
