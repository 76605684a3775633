"""The one place that talks to PyBullet.

Bodies are placed once, when added. After that only joint torques, gravity, contacts and `push` move the character.
"""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass
from types import TracebackType
from typing import Self

import numpy as np
import pybullet as bullet
from scipy.spatial.transform import Rotation

from ...runtime.scratch import scratch_file
from ..body.body import Body
from ..body.joints import Y_FIRST, local_rotations
from ..body.model import Model
from ..body.segments import COUNT, FOOT, GRAVITY, HINGES, PARENTS
from ..maths import Array
from ..maths.rotations import apply, from_quaternions
from .ground import Floor, Ground
from .urdf import FLOOR, urdf

TICK = 1 / 80  # s between control decisions, for the standard body
SUBSTEPS, _CALM_SUBSTEPS = 3, 2
_ITERATIONS, _HOLDING_ITERATIONS = 20, 60  # motors add many more rows to solve
_LINKS = list(range(COUNT - 1))  # a segment's link is its index less one; the pelvis is the base, −1
_KINDS = [(segment in HINGES, segment in Y_FIRST) for segment in range(1, COUNT)]
_FORESIGHT = 0.08  # of a shape's size at which a contact is seen coming; less lets a slapping sole sink in
_MESH_FORESIGHT = 0.02  # more fills a stud's few contacts with triangles that it is only near
_STOP_RECOVERY = 0.6  # how briskly a joint is brought back within its range; ball joints get a fifth of it
_ANCHOR_PULL = 1e-4  # an anchor is set when a contact is first foreseen; any more would drag a landed foot back to it
_FASTEST = 45.0  # rad/s; a joint that is any faster jumps its stop within one substep
_TOUCH = 0.001  # m
_MOST_TRIANGLES = 2500  # in one shape: PyBullet's limit on vertices is 8192 on some platforms
_BOUND_ITERATIONS = 50  # bindings close a loop through the legs, which takes long to settle
_BINDING = 1e3  # body weights that a binding holds: in effect, any
_STALK = 4.0  # m from a stud to the origin of its link
_BOUND_RECOVERY = 0.25  # how briskly bindings and joint stops are mended; they fight each other if it is more
_LEVEL = (0, 0, 0, 1)
_CORNERS = range(4)
# Collision groups. Bullet's own are 1 for what moves and 2 for what does not.
_MOVING, _GUIDED, _EVERYTHING = 1, 4, -1


@dataclass(frozen=True)
class State:
    """In the world's axes."""

    position: Array  # (3,) of the pelvis's centre of mass
    velocity: Array  # (3,) of that point
    orientations: Array  # (14, 4) as x, y, z, w
    angular_velocities: Array  # (14, 3) angular velocities


@dataclass(frozen=True)
class Contacts:
    force: tuple[float, float, float]  # N from the ground, normal forces and friction
    feet: tuple[bool, bool]  # whether each foot touches the ground or a prop
    fallen: bool  # whether anything else touches the ground
    props: frozenset[int] = frozenset()  # those that the character touches


@dataclass(frozen=True)
class WorldState:
    state: int | bytes  # Bullet's number for it, or the content, which outlives the world
    patches: tuple[Hashable, ...]
    contacts: Contacts


def tick_of(body: Body) -> float:
    """A small body moves sooner, so it is stepped more finely."""
    return TICK * min(1.0, math.sqrt(body.size))


def _divisible(tick: float) -> float:
    """Rounded up to exactly three substeps. Bullet would carry a remainder over, and saves it in no state."""
    fraction, exponent = math.frexp(tick / SUBSTEPS)
    return SUBSTEPS * math.ldexp(math.ceil(fraction * 2**48), exponent - 48)


class World:
    """A Bullet simulation of one character, with a client of its own."""

    def __init__(
        self, model: Model, start: State, ground: Ground, friction: float, fineness: float = 1, bare: bool = False
    ) -> None:
        """`bare` promises that there will be no props, which saves work on a level floor."""
        self.model, self.ground, self._friction = model, ground, friction
        self.tick = _divisible(tick_of(model.body) / fineness)
        self._client = bullet.connect(bullet.DIRECT)
        self._id = {"physicsClientId": self._client}
        bullet.configureDebugVisualizer(bullet.COV_ENABLE_TINY_RENDERER, 0, **self._id)  # it would mesh every shape
        bullet.setGravity(0, 0, -GRAVITY, **self._id)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=self.tick,
            numSubSteps=SUBSTEPS,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            erp=_STOP_RECOVERY,
            frictionERP=_ANCHOR_PULL,
            useSplitImpulse=0,  # with it, a hinge that is driven past its stop is never brought back
            contactBreakingThreshold=_FORESIGHT if isinstance(ground, Floor) else _MESH_FORESIGHT,
            **self._id,
        )
        self._substeps = SUBSTEPS
        self._character = self._load(urdf(model, bare and isinstance(ground, Floor)))
        self._place(start)
        self.release()
        self._checkpoints = 0
        self._restored: Contacts | None = None  # until the next step, as Bullet does not restore them faithfully
        self._ground: set[int] = set()
        self._shapes: dict[Hashable, int] = {}
        self._patches: dict[Hashable, int] = {}
        if isinstance(ground, Floor):
            self._ground.add(self._floor(ground.height))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        bullet.disconnect(**self._id)

    def _load(self, document: str) -> int:
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_SELF_COLLISION | bullet.URDF_MAINTAIN_LINK_ORDER
        with scratch_file("character.urdf") as path:
            path.write_text(document, encoding="ascii")
            character: int = bullet.loadURDF(str(path), flags=flags, **self._id)
        bullet.changeDynamics(character, -1, linearDamping=0, angularDamping=0, maxJointVelocity=_FASTEST, **self._id)
        for segment in range(COUNT):
            bullet.changeDynamics(character, segment - 1, lateralFriction=1, frictionAnchor=1, **self._id)
        for a, b in itertools.combinations(range(COUNT), 2):
            if (a, b) not in self.model.colliding:
                bullet.setCollisionFilterPair(character, character, a - 1, b - 1, 0, **self._id)
        return character

    def _place(self, start: State) -> None:
        rotations = from_quaternions(start.orientations)
        rates = apply(
            rotations[1:].swapaxes(1, 2), start.angular_velocities[1:] - start.angular_velocities[list(PARENTS[1:])]
        )
        bullet.resetBasePositionAndOrientation(self._character, start.position, start.orientations[0], **self._id)
        bullet.resetBaseVelocity(self._character, start.velocity, start.angular_velocities[0], **self._id)
        positions = self._joint_positions(local_rotations(rotations))
        bullet.resetJointStatesMultiDof(self._character, _LINKS, positions, _per_joint(rates), **self._id)

    def _joint_positions(self, local: Array) -> list[list[float]]:
        """Joint rotations (14, 3, 3) in Bullet's coordinates."""
        middles = self.model.ranges.middles[1:]
        turns = Rotation.from_rotvec(middles).inv() * Rotation.from_matrix(local[1:])
        angles, quaternions = (turns.as_rotvec() + middles)[:, 1].tolist(), turns.as_quat().tolist()
        return [
            [angle] if hinge else [y, -x, z, w] if turned else [x, y, z, w]
            for (hinge, turned), angle, (x, y, z, w) in zip(_KINDS, angles, quaternions, strict=True)
        ]

    # The character.

    def state(self) -> State:
        position, orientation = bullet.getBasePositionAndOrientation(self._character, self._client)
        velocity, spin = bullet.getBaseVelocity(self._character, self._client)
        flat = [*position, *velocity, *orientation, *spin]
        for link in bullet.getLinkStates(self._character, _LINKS, 1, 1, self._client):
            flat += link[5]
            flat += link[7]
        values = np.array(flat)
        segments = values[6:].reshape(COUNT, 7)
        return State(values[:3], values[3:6], segments[:, :4], segments[:, 4:])

    def contacts(self) -> Contacts:
        if self._restored:
            return self._restored
        x = y = z = 0.0
        touching, fallen, props = set(), False, set()
        for point in bullet.getContactPoints(self._character, physicsClientId=self._client):
            if point[2] == self._character or (point[9] <= 0 and point[8] > _TOUCH):
                continue
            touching.add(segment := point[3] + 1)
            if point[2] not in self._ground:
                props.add(point[2])
                continue
            fallen = fallen or segment not in FOOT
            normal, _, load, slip, along, drift, across = point[7:14]
            x += load * normal[0] + slip * along[0] + drift * across[0]
            y += load * normal[1] + slip * along[1] + drift * across[1]
            z += load * normal[2] + slip * along[2] + drift * across[2]
        # Bullet divides the last substep's impulse by the whole tick.
        force = (x * self._substeps, y * self._substeps, z * self._substeps)
        return Contacts(force, (FOOT[0] in touching, FOOT[1] in touching), fallen, frozenset(props))

    def drive(self, torques: Array) -> None:
        """Joint torques (14, 3) for the next tick, each in its segment's frame. The pelvis's row is ignored."""
        bullet.setJointMotorControlMultiDofArray(
            self._character, _LINKS, bullet.TORQUE_CONTROL, forces=_per_joint(torques[1:]), physicsClientId=self._client
        )

    def hold(self, local: Array, limits: Array, rate: float) -> None:
        """Until `release`, servo the joints to rotations (14, 3, 3) at `rate` (1/s), with torques up to `limits` (14,).

        Bullet solves these motors together with the contacts, so they stay calm wherever the body touches the ground.
        """
        iterations = _HOLDING_ITERATIONS if limits.any() else _ITERATIONS
        bullet.setPhysicsEngineParameter(numSolverIterations=iterations, **self._id)
        for link, position in enumerate(self._joint_positions(local)):
            # Bullet would allow a whole tick's impulse in each substep.
            gain, limit = rate * self.tick / SUBSTEPS, limits[link + 1] / SUBSTEPS
            target: float | list[float]
            if link + 1 in HINGES:
                motor, target, force = bullet.setJointMotorControl2, position[0], limit
            else:
                motor, target, force = bullet.setJointMotorControlMultiDof, position, [limit / 3**0.5] * 3
            motor(self._character, link, bullet.POSITION_CONTROL, target, force=force, positionGain=gain, **self._id)

    def release(self) -> None:
        self.hold(np.tile(np.eye(3), (COUNT, 1, 1)), np.zeros(COUNT), 0.0)

    def push(self, segment: int, force: Array, point: Array) -> None:
        """An outside force on the character for the next tick, at a point, both in the world."""
        bullet.applyExternalForce(self._character, segment - 1, force, point, bullet.WORLD_FRAME, self._client)

    def divide(self, calm: bool) -> None:
        """Set how finely the next ticks are stepped. A `calm` one has no impact in it, though a mesh may surprise."""
        substeps = _CALM_SUBSTEPS if calm and isinstance(self.ground, Floor) else SUBSTEPS
        if substeps != self._substeps:
            self._substeps = substeps
            bullet.setPhysicsEngineParameter(numSubSteps=substeps, physicsClientId=self._client)

    def step(self) -> None:
        self._restored = None
        bullet.stepSimulation(self._client)

    # The ground, and props.

    def _floor(self, height: float) -> int:
        """From a file, because a client's first `createMultiBody` takes as long as 40 ticks."""
        with scratch_file("floor.urdf") as path:
            path.write_text(FLOOR, encoding="ascii")
            return self._rough(bullet.loadURDF(str(path), (0, 0, height), useMaximalCoordinates=True, **self._id))

    def _fixture(self, shape: int) -> int:
        return self._rough(bullet.createMultiBody(0, shape, useMaximalCoordinates=True, **self._id))

    def _rough(self, body: int) -> int:
        # Bullet multiplies the two frictions; the character's is 1.
        bullet.changeDynamics(body, -1, lateralFriction=self._friction, **self._id)
        return body

    def _mesh(self, vertices: Array, triangles: Array) -> int:
        used, indices = np.unique(triangles, return_inverse=True)
        shape: int = bullet.createCollisionShape(
            bullet.GEOM_MESH, vertices=vertices[used].tolist(), indices=indices.ravel().tolist(), **self._id
        )
        return shape

    def load_ground(self, point: Array, radius: float) -> None:
        """Keep the ground within `radius` of a point in the simulation, and drop what is twice as far."""
        # Bullet restores bodies by their order, which a removal would change.
        kept = set(self._patches if self._checkpoints else self.ground.patches_near(point, 2 * radius))
        near = self.ground.patches_near(point, radius)
        self._show_patches((*(key for key in self._patches if key in kept), *near))

    def _show_patches(self, keys: tuple[Hashable, ...]) -> None:
        for key in [key for key in reversed(self._patches) if key not in keys]:
            self._ground.remove(self._patches[key])
            bullet.removeBody(self._patches.pop(key), **self._id)
        for key in keys:
            if key not in self._patches:
                if key not in self._shapes:
                    self._shapes[key] = self._mesh(*self.ground.patch(key))
                self._patches[key] = self._fixture(self._shapes[key])
                self._ground.add(self._patches[key])

    def add_scenery(self, vertices: Array, triangles: Array) -> list[int]:
        """A mesh that never moves, in the world's axes, as one or more props."""
        pieces = np.array_split(triangles, -(-len(triangles) // _MOST_TRIANGLES))
        return [self._fixture(self._mesh(vertices, piece)) for piece in pieces]

    def add_prop(self, hull: Array, mass: float, inertia: Array, start: State, guided: bool) -> int:
        """A convex body about its centre of mass. A `guided` one passes through all that does not move freely."""
        shape = bullet.createCollisionShape(bullet.GEOM_MESH, vertices=hull.tolist(), **self._id)
        prop: int = bullet.createMultiBody(mass, shape, -1, start.position, start.orientations[0], **self._id)
        bullet.changeDynamics(
            prop, -1, localInertiaDiagonal=inertia, lateralFriction=0.7, linearDamping=0, angularDamping=0, **self._id
        )
        bullet.resetBaseVelocity(prop, start.velocity, start.angular_velocities[0], **self._id)
        if guided:
            bullet.setCollisionFilterGroupMask(prop, -1, _GUIDED, _MOVING, **self._id)
        return prop

    def prop_state(self, prop: int) -> State:
        position, orientation = bullet.getBasePositionAndOrientation(prop, self._client)
        velocity, spin = bullet.getBaseVelocity(prop, self._client)
        return State(np.array(position), np.array(velocity), np.array([orientation]), np.array([spin]))

    def push_prop(self, prop: int, force: Array, torque: Array, centre: Array) -> None:
        bullet.applyExternalForce(prop, -1, force, centre, bullet.WORLD_FRAME, self._client)
        bullet.applyExternalTorque(prop, -1, torque, bullet.WORLD_FRAME, self._client)

    def overlaps(self, prop: int, depth: float) -> bool:
        """Whether a prop is more than `depth` inside the character."""
        return any(point[8] < -depth for point in bullet.getClosestPoints(self._character, prop, 0.0, **self._id))

    def make_solid(self, prop: int, solid: bool) -> None:
        """Set whether a prop and the character collide."""
        for segment in range(COUNT):
            bullet.setCollisionFilterPair(self._character, prop, segment - 1, -1, solid, **self._id)

    # Rewinding.

    def save(self) -> WorldState:
        self._checkpoints += 1
        return WorldState(bullet.saveState(**self._id), tuple(self._patches), self.contacts())

    def restore(self, checkpoint: WorldState) -> None:
        if isinstance(checkpoint.state, bytes):
            self._show_patches(())
            with scratch_file("state.bullet") as path:
                path.write_bytes(checkpoint.state)
                bullet.restoreState(fileName=str(path), **self._id)
            self._meet_afresh(checkpoint.patches)
        else:
            self._show_patches(checkpoint.patches)
            bullet.restoreState(checkpoint.state, **self._id)
        self._restored = checkpoint.contacts

    def settle(self, keep: bool) -> WorldState:
        """Forget the contacts, as a restored world must. That moves nothing. The world must have no props.

        With `keep`, a new world that restores the result goes on exactly as this one will.
        """
        patches, contacts, content = tuple(self._patches), self.contacts(), b""
        if patches and self._checkpoints:
            # A saved state names its patches by their ids, which would change. So this waits for it to go.
            return WorldState(content, patches, contacts)
        self._show_patches(())
        if keep:
            with scratch_file("state.bullet") as path:
                bullet.saveBullet(str(path), **self._id)
                content = path.read_bytes()
        self._meet_afresh(patches)
        self._restored = contacts
        return WorldState(content, patches, contacts)

    def _meet_afresh(self, patches: tuple[Hashable, ...]) -> None:
        """Have the next step find the contacts anew. Bullet restores neither their order nor which stud has which."""
        self._show_patches(patches)
        for segment in range(COUNT):
            # Setting a filter, even to what it was, drops the segment's contacts.
            bullet.setCollisionFilterGroupMask(self._character, segment - 1, _MOVING, _EVERYTHING, **self._id)

    def forget(self, checkpoint: WorldState) -> None:
        self._checkpoints -= 1
        bullet.removeState(checkpoint.state, **self._id)


class BoardWorld(World):
    """A character with a board bound to both feet.

    Each corner is a round stud that touches only a frictionless plane of its own, which `lay_snow` keeps along the
    ground. At speed it would trip on a mesh's seams.
    """

    def mount(self, mass: float, inertia: Array, studs: Array, radius: float, scale: float, start: State) -> None:
        self.radius, self.studs = radius, studs
        self._board = self._add_board(mass, inertia, scale, start)
        self._bind(start)
        self._planes = [self._add_plane(stud) for stud in _CORNERS]
        self._read()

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

    def _bind(self, start: State) -> None:
        """Fix both feet to the board where they now are."""
        bullet.setPhysicsEngineParameter(
            numSolverIterations=_BOUND_ITERATIONS, erp=_BOUND_RECOVERY, contactERP=_BOUND_RECOVERY, **self._id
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

    def _push_board(self, force: list[float], point: list[float]) -> None:
        bullet.applyExternalForce(self._board, -1, force, point, bullet.WORLD_FRAME, self._client)

    def _mark(self) -> int:
        """Bullet's state alone, for taking one step again."""
        return int(bullet.saveState(self._client))

    def _return_to(self, mark: int | None) -> None:
        bullet.restoreState(mark, **self._id)

    def _unmark(self, mark: int) -> None:
        bullet.removeState(mark, self._client)


def _per_joint(vectors: Array) -> list[list[float]]:
    """Rows (13, 3) as Bullet wants them: a hinge has only its Y, and some joints' axes are a quarter turn round."""
    return [
        [y] if hinge else [y, -x, z] if turned else [x, y, z]
        for (hinge, turned), (x, y, z) in zip(_KINDS, vectors.tolist(), strict=True)
    ]
