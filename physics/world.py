"""The one place that talks to PyBullet.

The character is placed once, by the constructor. After that only joint torques, gravity, contacts and `push` move it.
"""

import itertools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
import pybullet as bullet
from scipy.spatial.transform import Rotation

from .ground import Floor
from .joints import local_rotations
from .model import Model
from .rotations import apply, from_quaternions
from .segments import COUNT, FOOT, GRAVITY, HINGES, PARENTS, Array
from .urdf import urdf

TICK = 1 / 120  # s between control decisions, for the standard body
_SUBSTEPS = 2
_ITERATIONS = 20
_LINKS = list(range(COUNT - 1))  # a segment's link is its index less one; the pelvis is the base, −1
_IS_HINGE = [segment in HINGES for segment in range(1, COUNT)]
_TOUCH = 0.001  # m


@dataclass(frozen=True)
class State:
    """In the world's axes."""

    position: Array  # (3,) of the pelvis's centre of mass
    velocity: Array  # (3,) of that point
    orientations: Array  # (14, 4) as x, y, z, w
    spins: Array  # (14, 3) angular velocities


@dataclass(frozen=True)
class Contacts:
    """The character against the ground."""

    force: tuple[float, float, float]  # N, normal forces and friction
    feet: tuple[bool, bool]  # whether each foot touches
    fallen: bool  # whether anything else does


class World:
    """A Bullet simulation of one character, with a client of its own."""

    def __init__(self, model: Model, start: State, ground: Floor, friction: float) -> None:
        self.model = model
        self.tick = TICK * min(1.0, model.body.size**0.5)
        self._client = bullet.connect(bullet.DIRECT)
        self._id = {"physicsClientId": self._client}
        bullet.setGravity(0, 0, -GRAVITY, **self._id)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=self.tick,
            numSubSteps=_SUBSTEPS,
            numSolverIterations=_ITERATIONS,
            deterministicOverlappingPairs=1,
            **self._id,
        )
        plane = bullet.createCollisionShape(bullet.GEOM_PLANE, **self._id)
        floor = bullet.createMultiBody(0, plane, basePosition=(0, 0, ground.height), **self._id)
        # Bullet multiplies the two frictions; the character's is 1.
        bullet.changeDynamics(floor, -1, lateralFriction=friction, **self._id)
        self._ground = {floor}
        self._character = self._load(model)
        self._place(start)
        self.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        bullet.disconnect(**self._id)

    def _load(self, model: Model) -> int:
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_SELF_COLLISION | bullet.URDF_MAINTAIN_LINK_ORDER
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "character.urdf"
            path.write_text(urdf(model), encoding="ascii")
            character: int = bullet.loadURDF(str(path), flags=flags, **self._id)
        bullet.changeDynamics(character, -1, linearDamping=0, angularDamping=0, **self._id)
        for segment in range(COUNT):
            bullet.changeDynamics(character, segment - 1, lateralFriction=1, frictionAnchor=segment in FOOT, **self._id)
        for a, b in itertools.combinations(range(COUNT), 2):
            if (a, b) not in model.colliding:
                bullet.setCollisionFilterPair(character, character, a - 1, b - 1, 0, **self._id)
        return character

    def _place(self, start: State) -> None:
        rotations = from_quaternions(start.orientations)
        rates = apply(rotations[1:].swapaxes(1, 2), start.spins[1:] - start.spins[list(PARENTS[1:])])
        bullet.resetBasePositionAndOrientation(self._character, start.position, start.orientations[0], **self._id)
        bullet.resetBaseVelocity(self._character, start.velocity, start.spins[0], **self._id)
        positions = self._joint_positions(local_rotations(rotations))
        bullet.resetJointStatesMultiDof(self._character, _LINKS, positions, _per_joint(rates), **self._id)

    def _joint_positions(self, local: Array) -> list[list[float]]:
        """Joint rotations (14, 3, 3) in Bullet's coordinates."""
        middles = self.model.ranges.middles[1:]
        turns = Rotation.from_rotvec(middles).inv() * Rotation.from_matrix(local[1:])
        angles, quaternions = (turns.as_rotvec() + middles)[:, 1].tolist(), turns.as_quat().tolist()
        return [[angle] if hinge else q for hinge, angle, q in zip(_IS_HINGE, angles, quaternions, strict=True)]

    def state(self) -> State:
        position, orientation = bullet.getBasePositionAndOrientation(self._character, self._client)
        velocity, spin = bullet.getBaseVelocity(self._character, self._client)
        flat = [*position, *velocity, *orientation, *spin]
        for link in bullet.getLinkStates(self._character, _LINKS, 1, 1, self._client):
            flat += link[1]
            flat += link[7]
        values = np.array(flat)
        segments = values[6:].reshape(COUNT, 7)
        return State(values[:3], values[3:6], segments[:, :4], segments[:, 4:])

    def contacts(self) -> Contacts:
        x = y = z = 0.0
        touching = set()
        for point in bullet.getContactPoints(self._character, physicsClientId=self._client):
            if point[2] in self._ground and (point[9] > 0 or point[8] < _TOUCH):
                touching.add(point[3] + 1)
                normal, load, slip, along, drift, across = point[7], *point[9:14]
                x += load * normal[0] + slip * along[0] + drift * across[0]
                y += load * normal[1] + slip * along[1] + drift * across[1]
                z += load * normal[2] + slip * along[2] + drift * across[2]
        # Bullet divides the last substep's impulse by the whole tick.
        force = (x * _SUBSTEPS, y * _SUBSTEPS, z * _SUBSTEPS)
        return Contacts(force, (FOOT[0] in touching, FOOT[1] in touching), not touching.issubset(FOOT))

    def drive(self, torques: Array) -> None:
        """Joint torques (14, 3) for the next tick, each in its segment's frame. The pelvis's row is ignored."""
        bullet.setJointMotorControlMultiDofArray(
            self._character, _LINKS, bullet.TORQUE_CONTROL, forces=_per_joint(torques[1:]), physicsClientId=self._client
        )

    def hold(self, local: Array, limits: Array, rate: float) -> None:
        """Until `release`, servo the joints to rotations (14, 3, 3) at `rate` (1/s), with torques up to `limits` (14,).

        Bullet solves these motors together with the contacts, so they stay calm wherever the body touches the ground.
        """
        for link, position in enumerate(self._joint_positions(local)):
            gain, limit = rate * self.tick / _SUBSTEPS, limits[link + 1] / _SUBSTEPS
            if _IS_HINGE[link]:
                motor, target, force = bullet.setJointMotorControl2, position[0], limit
            else:
                motor, target, force = bullet.setJointMotorControlMultiDof, position, [limit / 3**0.5] * 3
            motor(self._character, link, bullet.POSITION_CONTROL, target, force=force, positionGain=gain, **self._id)

    def release(self) -> None:
        self.hold(np.tile(np.eye(3), (COUNT, 1, 1)), np.zeros(COUNT), 0.0)

    def push(self, segment: int, force: Array, point: Array) -> None:
        """An outside force for the next tick, at a point, both in the world."""
        bullet.applyExternalForce(self._character, segment - 1, force, point, bullet.WORLD_FRAME, self._client)

    def step(self) -> None:
        bullet.stepSimulation(self._client)


def _per_joint(vectors: Array) -> list[list[float]]:
    """Rows (13, 3) as Bullet wants them: a hinge has only its Y."""
    return [row[1:2] if hinge else row for hinge, row in zip(_IS_HINGE, vectors.tolist(), strict=True)]
