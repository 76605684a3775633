"""A board under a character's feet, in PyBullet."""

from functools import partial

import numpy as np
import pybullet as bullet
from scipy.spatial.transform import Rotation

from ..body.segments import FOOT, GRAVITY
from ..maths import Array
from ..maths.rotations import from_quaternions, skew
from .articulation import Articulation
from .bullet import World, WorldState
from .options import SUBSTEPS
from .state import State

_BOUND_ITERATIONS = 50  # bindings close a loop through the legs, which takes long to settle
_BINDING = 1e3  # body weights that a binding holds: in effect, any
_STALK = 4.0  # m from a stud to the origin of its link
_BOUND_RECOVERY = 0.25  # how briskly bindings and joint stops are mended; they fight each other if it is more
_LEVEL = (0, 0, 0, 1)
_CORNERS = range(4)


class BoardWorld(World):
    """A world in which one character has a board bound to both feet.

    Each corner is a round stud that touches only a plane of its own, which `lay_snow` keeps along the ground. At
    speed it would trip on a mesh's seams. The planes have no friction unless they are roughened.
    """

    def mount(
        self, rider: Articulation, mass: float, inertia: Array, studs: Array, radius: float, scale: float, start: State
    ) -> None:
        self.radius, self.studs = radius, studs
        # Bullet's friction cone gives the wrong force when one direction is far more slippery than the other.
        bullet.setPhysicsEngineParameter(enableConeFriction=0, **self._id)
        self._board = self._add_board(mass, inertia, scale, start)
        self._bind(rider, start)
        self._planes = [self._add_plane(stud) for stud in _CORNERS]
        self.forces = np.zeros((4, 3))  # N along the snow at each corner, in the last step
        self._felt: dict[int | bytes, tuple[Array, Array]] = {}  # the loads and forces of each saved state
        self._read()
        self._read_loads()

    def _add_board(self, mass: float, inertia: Array, scale: float, start: State) -> int:
        # Bullet sees a contact coming from a share of the shape's reach. A stud that it saw late would sink and bounce.
        stalk = (0, 0, -_STALK * scale)
        ball = bullet.createCollisionShape(bullet.GEOM_SPHERE, self.radius, collisionFramePosition=stalk, **self._id)
        body: int = bullet.createMultiBody(
            mass,
            basePosition=start.position,
            baseOrientation=start.orientations[0],
            linkMasses=[mass * 1e-6] * 4,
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
        bullet.changeDynamics(body, -1, localInertiaDiagonal=inertia, linearDamping=0, angularDamping=0, **self._id)
        return body

    def _bind(self, rider: Articulation, start: State) -> None:
        """Fix both feet to the board where they now are."""
        bullet.setPhysicsEngineParameter(erp=_BOUND_RECOVERY, contactERP=_BOUND_RECOVERY, **self._id)
        self._iterations, rider.bound = _BOUND_ITERATIONS, frozenset(FOOT)
        self.count_iterations()
        inverse = bullet.invertTransform(start.position, start.orientations[0])
        for link in (foot - 1 for foot in FOOT):
            bullet.setCollisionFilterGroupMask(rider.id, link, 0, 0, **self._id)
            pose = bullet.getLinkState(rider.id, link, computeForwardKinematics=1, **self._id)[:2]
            place, turn = bullet.multiplyTransforms(*inverse, *pose)
            joint = (bullet.JOINT_FIXED, (0, 0, 1), (0, 0, 0), place, _LEVEL, turn)
            binding = bullet.createConstraint(rider.id, link, self._board, -1, *joint, **self._id)
            bullet.changeConstraint(binding, maxForce=_BINDING * rider.model.body.mass * GRAVITY, **self._id)

    def _add_plane(self, stud: int) -> int:
        plane = self._fixture(bullet.createCollisionShape(bullet.GEOM_PLANE, **self._id))
        for body, link, friction in ((self._board, stud, 1), (plane, -1, 0)):
            bullet.changeDynamics(body, link, lateralFriction=friction, **self._id)
            bullet.setCollisionFilterGroupMask(body, link, 0, 0, **self._id)
        bullet.setCollisionFilterPair(self._board, plane, stud, -1, 1, **self._id)
        return plane

    def _read(self) -> None:
        position, orientation = bullet.getBasePositionAndOrientation(self._board, self.client)
        velocity, spin = bullet.getBaseVelocity(self._board, self.client)
        values = np.array([*position, *orientation, *velocity, *spin])
        self.pose, self.velocity, self.spin = values[:7], values[7:10], values[10:]
        self.rotation = from_quaternions(values[None, 3:7])[0]

    def lay_snow(self, points: Array, normals: Array) -> None:
        """Put the ground under each corner through a point (4, 3). Its normal points upwards."""
        for plane, point, (x, y, z) in zip(self._planes, points.tolist(), normals.tolist(), strict=True):
            scale = (2 + 2 * z) ** 0.5
            bullet.resetBasePositionAndOrientation(plane, point, (-y / scale, x / scale, 0, scale / 2), self.client)

    def roughen(self, points: Array, frames: Array, across: Array, along: float) -> None:
        """Give the planes Coulomb friction with these limits. Their `frames` (4, 3, 3) have X along and Z up.

        Bullet limits friction on two axes of its own, of which the first is square to the world's X. A force between
        them may be larger than either, so the limits are lowered by that much.
        """
        sides = np.abs(frames[:, 0, :2])
        limits = across * np.sqrt((sides * sides).sum(axis=1)) / sides.sum(axis=1)
        turns = Rotation.from_matrix(frames).as_quat()
        for plane, point, turn, limit, most in zip(self._planes, points, turns, limits, across, strict=True):
            bullet.resetBasePositionAndOrientation(plane, point, turn, self.client)
            friction = {"lateralFriction": limit, "anisotropicFriction": (along / most, 1, 1)}
            bullet.changeDynamics(plane, -1, **friction, **self._id)

    def polish(self) -> None:
        for plane in self._planes:
            bullet.changeDynamics(plane, -1, lateralFriction=0, anisotropicFriction=(1, 1, 1), **self._id)

    def frictions(self) -> tuple[Array, Array]:
        """In the last substep: N (4, 3) along the ground at each corner, and the m/s (4, 3) at which it slid."""
        forces, slips, origin = np.zeros((4, 3)), np.zeros((4, 3)), self.pose[:3] - self.velocity * self.tick / SUBSTEPS
        for point in bullet.getContactPoints(self._board, physicsClientId=self.client):
            forces[point[3]] += SUBSTEPS * np.dot(point[10:13:2], point[11:14:2])
            slips[point[3]] = self.velocity + skew(self.spin).dot(point[5] - origin)
        return forces, slips

    def _read_loads(self) -> None:
        self.loads = np.zeros(4)  # N with which the ground held up each corner, at the end of the last tick
        for point in bullet.getContactPoints(self._board, physicsClientId=self.client):
            self.loads[point[3]] += point[9] * SUBSTEPS

    def push_board(self, force: list[float], point: list[float]) -> None:
        arguments = self._board, -1, force, point, bullet.WORLD_FRAME, self.client
        self.inputs.append(partial(bullet.applyExternalForce, *arguments))

    def step(self) -> None:
        super().step()
        self._read()
        self._read_loads()

    def save(self) -> WorldState:
        saved = super().save()
        self._felt[saved.state] = self.loads, self.forces
        return saved

    def restore(self, saved: WorldState) -> None:
        """Bullet would keep the studs' contacts from the attempt that is given up, so they are dropped."""
        super().restore(saved)
        for stud in _CORNERS:
            bullet.setCollisionFilterGroupMask(self._board, stud, 0, 0, **self._id)
        self._read()
        self.loads, self.forces = self._felt[saved.state]
