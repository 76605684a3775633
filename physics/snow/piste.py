"""The board in a World: it finds the ground under each corner, and applies the snow's forces there."""

import numpy as np

from ..control.dynamics import CENTRE, FREE, Snapshot
from ..ground import Ground
from ..rotations import cross, from_quaternions
from ..segments import GRAVITY, Array
from ..world import State, World
from .board import Board, Lie, Linkage, link
from .grip import Grip, limp_grip, sliding_ratios, solve_grip
from .surface import Snow, tangent_planes

_STUD = 0.25  # of the board's thickness: the radius of its corners
_SETTLING = 0.08  # s over which the rider's sense of the slope follows the snow, for the standard body
_SOARING = 0.5  # s, the same in the air
_STEEPEST = 0.5  # the cosine of the slope beyond which a face is a wall or a drop, and bears no board
_DEEPEST = 0.03  # m that snow may rise over a corner in one tick, as it rides up a step
_AIRBORNE = 0.04  # m under every corner
_BEDDING = 2  # ticks in which the board takes up its load at the start, before the snow can grip it
_FELT = 0.03  # of the weight, from which the rider feels a corner's grip


class Piste:
    def __init__(self, world: World, board: Board, snow: Snow, ground: Ground, start: State) -> None:
        self.board, self.snow, self._world, self._ground = board, snow, world, ground
        self._size, self._weight = world.model.body.size, world.model.body.mass * GRAVITY
        self._radius = _STUD * board.thickness
        self._studs = board.corners + (0, 0, self._radius)
        self._prop, self._planes = world.add_board(board.mass, board.inertia, self._studs, self._radius, start)
        self._normal = from_quaternions(start.orientations)[0, :, 2]
        self._normals = np.tile(self._normal, (4, 1))
        self._points = start.position + board.corners @ from_quaternions(start.orientations)[0].T
        self.grip = Grip(np.zeros((4, 3)), np.zeros(4))
        self.airborne = self.off_ground = False
        self._felt: Array | None = None
        self._ticks, self._speed = 0, 0.0
        self.sense()

    def sense(self) -> None:
        """Read where the board is, and lay the ground under it."""
        world, size = self._world, self._size
        self.state = state = world.prop_state(self._prop)
        self.loads = world.stud_loads(self._prop, 4)
        rotation = from_quaternions(state.orientations)[0]
        studs = self._studs @ rotation.T
        places = state.position + studs
        heights, normals = tangent_planes(self._ground, places[:, :2], state.position[2])
        self.off_ground = bool(np.isnan(heights).all())
        # At a brink or a wall, the snow that a corner was last on goes on for one more tick.
        sound = normals[:, 2] > _STEEPEST
        self._normals = normals = np.where(sound[:, None], normals, self._normals)
        self._points[sound, :2] = places[sound, :2]
        self._points[sound, 2] = np.minimum(heights, places[:, 2] + _DEEPEST * size)[sound]
        lower = ~sound & ~(heights > places[:, 2] - _AIRBORNE * size)
        self._points[lower] = places[lower] - (0, 0, size)
        for plane, point, normal in zip(self._planes, self._points, normals, strict=True):
            world.lay(plane, point, normal)
        gaps = ((places - self._points) * normals).sum(axis=1) - self._radius
        self.airborne = bool(gaps.min() > _AIRBORNE * size)

        lag = (_SOARING if self.airborne else _SETTLING) * size**0.5
        normal = self._normal + (normals.mean(axis=0) - self._normal) * world.tick / lag
        self._normal = normal = normal / np.sqrt(normal @ normal)
        left = cross(normal, rotation[:, 0])
        left /= np.sqrt(left @ left) + 1e-12
        frame = np.array([cross(left, normal), left, normal]).T
        arms = studs - self._radius * normals
        self.lie = Lie(state.position, rotation, state.velocity, state.spins[0], frame, arms, normals, gaps)
        self._found = self.snow.at(self._speed / size**0.5)
        self._linkage: Linkage | None = None

    def linkage(self, now: Snapshot) -> Linkage:
        self._linkage = self._linkage or link(self.board, self.lie, now, GRAVITY)
        return self._linkage

    def feel(self) -> Array:
        """(4, 3) the force that each corner meets for each newton of load, as the rider has lately felt it.

        Trusting the last tick alone makes a board that is stuck chatter.
        """
        ratios, felt = (
            sliding_ratios(self._found, self.board, self.lie, self._size),
            self.grip.loads > _FELT * self._weight,
        )
        ratios[felt] = self.grip.forces[felt] / self.grip.loads[felt, None]
        self._felt = ratios if self._felt is None else (ratios + self._felt * felt[:, None]) / (1 + felt[:, None])
        return self._felt

    def act(self, now: Snapshot, torques: Array | None) -> None:
        """Apply the snow's forces for the next tick. `torques` are the joints' for that tick, or None after a fall."""
        lie, tick = self.lie, self._world.tick
        self._ticks += 1
        # The rider's speed, since the light board's own would make it dig in at the first check.
        self._speed = float(np.linalg.norm(now.velocities[CENTRE]))
        if self._ticks <= _BEDDING:
            return
        if torques is None:
            self.grip = limp_grip(self._found, self.board, lie, self.loads, tick, self._size)
        else:
            drive = np.concatenate([np.zeros(6), torques.ravel()[FREE[3:]]])
            self.grip = solve_grip(self._found, self.board, lie, self.linkage(now), drive, tick, self._size, self.grip)
        if (self.grip.forces * lie.speeds).sum() > 0:
            self.grip = Grip(
                self.grip.forces * ((self.grip.forces * lie.speeds).sum(axis=1) < 0)[:, None], self.grip.loads
            )
        for force, arm in zip(self.grip.forces, lie.arms, strict=True):
            if force.any():
                self._world.push_prop(self._prop, force, np.zeros(3), lie.position + arm)
