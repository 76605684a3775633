"""The board in PyBullet: its bindings, the ground under its corners, and the snow's forces on them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pybullet as bullet

from ..ground import Ground
from ..model import Model
from ..rotations import from_quaternions
from ..segments import FOOT, GRAVITY, Array
from ..world import SUBSTEPS, State, World, tick_of
from .board import Board

TICK = 1 / 60  # s between control decisions, for the standard body
_ITERATIONS = 50  # bindings close a loop through the legs, which takes long to settle
_BINDING = 1e3  # body weights that a binding holds: in effect, any
_STUD = 0.25  # of the board's thickness: the radius of its corners
_STALK = 4.0  # m from a stud to the origin of its link
_RECOVERY = 0.25  # how briskly bindings and joint stops are mended; they fight each other if it is more
_SHARES = (0.98, 0.93, 0.8, 0.5, 0.2, 0.0)  # of the snow's forces, with which a step is tried again
_LEVEL = (0, 0, 0, 1)
_CORNERS = range(4)


class SnowWorld(World):
    """A character with a board bound to both feet.

    Each corner is a round stud that touches only a frictionless plane of its own, which `lay_snow` keeps along the
    ground. At speed it would trip on a mesh's seams.
    """

    def __init__(
        self, model: Model, start: State, ground: Ground, friction: float, board: Board, board_start: State
    ) -> None:
        tick = TICK * min(1.0, model.body.size**0.5)
        super().__init__(model, start, ground, friction, fineness=tick_of(model.body) / tick)
        self.radius = _STUD * board.thickness
        self.studs = board.corners + (0, 0, self.radius)
        self._board = self._add_board(board, board_start)
        self._bind(board_start)
        self._planes = [self._add_plane(stud) for stud in _CORNERS]
        self._inputs: list[Callable[[], None]] = []
        self._arms = self.forces = np.zeros((4, 3))  # N that the snow gave in the last step, or will in the next
        self._doubtful = False
        self._read()

    def _add_board(self, board: Board, start: State) -> int:
        # Bullet sees a contact coming from a share of the shape's reach. A stud that it saw late would sink and bounce.
        stalk = (0, 0, -_STALK * board.scale)
        ball = bullet.createCollisionShape(bullet.GEOM_SPHERE, self.radius, collisionFramePosition=stalk, **self._id)
        body: int = bullet.createMultiBody(
            board.mass,
            basePosition=start.position,
            baseOrientation=start.orientations[0],
            linkMasses=[board.mass * 1e-6] * 4,
            linkCollisionShapeIndices=[ball] * 4,
            linkVisualShapeIndices=[-1] * 4,
            linkPositions=(self.studs - stalk).tolist(),
            linkOrientations=[_LEVEL] * 4,
            linkInertialFramePositions=[(0, 0, 0)] * 4,
            linkInertialFrameOrientations=[_LEVEL] * 4,
            linkParentIndices=[0] * 4,
            linkJointTypes=[bullet.JOINT_FIXED] * 4,
            linkJointAxis=[(0, 0, 1)] * 4,
            **self._id,
        )
        bullet.changeDynamics(
            body, -1, localInertiaDiagonal=board.inertia, linearDamping=0, angularDamping=0, **self._id
        )
        return body

    def _bind(self, start: State) -> None:
        """Fix both feet to the board where they now are."""
        bullet.setPhysicsEngineParameter(
            numSolverIterations=_ITERATIONS, erp=_RECOVERY, contactERP=_RECOVERY, **self._id
        )
        inverse = bullet.invertTransform(start.position, start.orientations[0])
        for link in (foot - 1 for foot in FOOT):
            bullet.setCollisionFilterGroupMask(self._character, link, 0, 0, **self._id)
            pose = bullet.getLinkState(self._character, link, computeForwardKinematics=1, **self._id)[:2]
            place, turn = bullet.multiplyTransforms(*inverse, *pose)
            joint = (bullet.JOINT_FIXED, (0, 0, 1), (0, 0, 0), place, _LEVEL, turn)
            binding = bullet.createConstraint(self._character, link, self._board, -1, *joint, **self._id)
            bullet.changeConstraint(binding, maxForce=_BINDING * self.model.body.mass * GRAVITY, **self._id)

    def _add_plane(self, stud: int) -> int:
        plane = self._fixture(bullet.createCollisionShape(bullet.GEOM_PLANE, **self._id))
        for body, link in ((self._board, stud), (plane, -1)):
            bullet.changeDynamics(body, link, lateralFriction=0, **self._id)
            bullet.setCollisionFilterGroupMask(body, link, 0, 0, **self._id)
        bullet.setCollisionFilterPair(self._board, plane, stud, -1, 1, **self._id)
        return plane

    def _read(self) -> None:
        position, orientation = bullet.getBasePositionAndOrientation(self._board, self._client)
        velocity, spin = bullet.getBaseVelocity(self._board, self._client)
        values = np.array([*position, *orientation, *velocity, *spin])
        self.pose, self.velocity, self.spin = values[:7], values[7:10], values[10:]
        self.rotation = from_quaternions(values[None, 3:7])[0]

    def lay_snow(self, points: Array, normals: Array) -> None:
        """Put the ground under each corner through a point (4, 3). Its normal points upwards."""
        for plane, point, (x, y, z) in zip(self._planes, points.tolist(), normals.tolist(), strict=True):
            scale = (2 + 2 * z) ** 0.5
            bullet.resetBasePositionAndOrientation(plane, point, (-y / scale, x / scale, 0, scale / 2), self._client)

    def loads(self) -> Array:
        """N (4,) with which the ground held up each corner, at the end of the last tick."""
        loads = np.zeros(4)
        for point in bullet.getContactPoints(self._board, physicsClientId=self._client):
            loads[point[3]] += point[9] * SUBSTEPS
        return loads

    def drive(self, torques: Array) -> None:
        self._inputs.append(partial(super().drive, torques))

    def push(self, segment: int, force: Array, point: Array) -> None:
        self._inputs.append(partial(super().push, segment, force, point))

    def resist(self, forces: Array, arms: Array, doubtful: bool) -> None:
        """The snow's forces (4, 3) for the next tick, at these offsets (4, 3) from the board's origin.

        They are `doubtful` unless they clearly resist the board. Only then is the state saved, which is slow.
        """
        self.forces, self._arms, self._doubtful = forces, arms, doubtful

    def step(self) -> None:
        """The snow's forces come of a forecast of the slip. Where that was so far out that they drove the board rather
        than resisted it, the step is undone and taken with less of them."""
        forces, origin, own = self.forces, self.pose[:3], self._arms @ self.rotation
        points = origin + self._arms
        saved = bullet.saveState(self._client) if self._doubtful else None
        for share in (1.0, *_SHARES * self._doubtful):
            if share < 1:
                bullet.restoreState(saved, **self._id)
            self.forces = share * forces
            for give in self._inputs:
                give()
            for force, point in zip(self.forces.tolist(), points.tolist(), strict=True):
                if any(force):
                    bullet.applyExternalForce(self._board, -1, force, point, bullet.WORLD_FRAME, self._client)
            super().step()
            self._read()
            if not np.vdot(self.forces, self.pose[:3] + own @ self.rotation.T - points) > 0:
                break
        if saved is not None:
            bullet.removeState(saved, self._client)
        self._inputs = []
