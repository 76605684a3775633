"""The simulator: only this and `board.py` talk to PyBullet.

Bodies are placed once, when added. After that only joint torques, gravity, contacts and `push` move a character.
"""

import itertools
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pybullet as bullet
from scipy.spatial.transform import Rotation

from ...runtime.scratch import scratch_file
from ..body.joints import Y_FIRST, local_rotations
from ..body.model import Model
from ..body.segments import COUNT, FOOT, GRAVITY, HINGES, PARENTS
from ..maths import Array
from ..maths.rotations import apply, from_quaternions
from .ground import Floor, Ground
from .options import SUBSTEPS, TICK, SimulationOptions, tick_of
from .urdf import FLOOR, urdf

_ITERATIONS, _HOLDING_ITERATIONS = 20, 60  # motors add many more rows to solve
_LINKS = list(range(COUNT - 1))  # a segment's link is its index less one; the pelvis is the base, −1
_KINDS = [(segment in HINGES, segment in Y_FIRST) for segment in range(1, COUNT)]
_FORESIGHT = 0.08  # of a shape's size at which a contact is seen coming; less lets a slapping sole sink in
_MESH_FORESIGHT = 0.02  # more fills a stud's few contacts with triangles that it is only near
_STOP_RECOVERY = 0.6  # how briskly a joint is brought back within its range; ball joints get a fifth of it
_ANCHOR_PULL = 1e-4  # an anchor is set when a contact is first foreseen; any more would drag a landed foot back to it
# A joint that is any faster jumps its stop within one substep. Bullet caps the speed before it solves the contacts, so
# this also caps the torque that a light foot passes to the ground.
_FASTEST = 45.0  # rad/s, for the standard body
_TOUCH = 0.001  # m
_MOST_TRIANGLES = 2500  # in one shape: PyBullet's limit on vertices is 8192 on some platforms
_FEET = frozenset(FOOT)
_PROP_FRICTION = 0.7
_SUBSTEP_BITS = 48
# Collision groups. Bullet's own are 1 for what moves and 2 for what does not.
_MOVING, _GUIDED, _EVERYTHING = 1, 4, -1


@dataclass(frozen=True)
class State:
    """In the world's axes."""

    position: Array  # (3,) of the pelvis's centre of mass
    velocity: Array  # (3,) of that point
    orientations: Array  # (14, 4) as x, y, z, w
    angular_velocities: Array  # (14, 3) angular velocities


class Contacts(NamedTuple):
    """What a character senses. Whether that is a fall is for its behaviour to say."""

    ground: frozenset[int]  # its segments that touch the ground
    others: frozenset[tuple[int, int]]  # a segment, and the id of the prop or the character that it touches
    force: tuple[float, float, float]  # N from the ground, normal forces and friction

    @property
    def feet(self) -> tuple[bool, bool]:
        """Whether each touches anything."""
        touching = self.ground.union(segment for segment, _ in self.others) if self.others else self.ground
        return FOOT[0] in touching, FOOT[1] in touching

    @property
    def beyond_feet(self) -> bool:
        return not self.ground <= _FEET


class Servo(NamedTuple):
    """Joint motors. Bullet solves them with the contacts, so they stay calm wherever the body touches the ground."""

    pose: Array  # (14, 3, 3) joint rotations
    limits: Array  # (14,) N·m
    rate: float  # 1/s at which the joints close on the pose


class WorldState(NamedTuple):
    state: int | bytes  # Bullet's number for it, or the content, which outlives the world
    patches: tuple[Hashable, ...]
    articulations: tuple[tuple[Contacts, Servo | None], ...]


def _divisible(tick: float) -> float:
    """Rounded up to exactly three substeps. Bullet would carry a remainder over, and saves it in no state."""
    fraction, exponent = math.frexp(tick / SUBSTEPS)
    return SUBSTEPS * math.ldexp(math.ceil(fraction * 2**_SUBSTEP_BITS), exponent - _SUBSTEP_BITS)


class World:
    """A Bullet simulation with a client of its own: the ground, props, and any number of characters."""

    def __init__(self, ground: Ground, friction: float, options: SimulationOptions) -> None:
        self.ground, self._friction, self.options, self.tick = ground, friction, options, _divisible(options.tick)
        self.client = bullet.connect(bullet.DIRECT)
        self._id = {"physicsClientId": self.client}
        bullet.configureDebugVisualizer(bullet.COV_ENABLE_TINY_RENDERER, 0, **self._id)  # it would mesh every shape
        bullet.setGravity(0, 0, -GRAVITY, **self._id)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=self.tick,
            numSubSteps=SUBSTEPS,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            collisionFilterMode=0,  # two bodies collide only if each one's mask has the other's group
            erp=_STOP_RECOVERY,
            frictionERP=_ANCHOR_PULL,
            useSplitImpulse=0,  # with it, a hinge that is driven past its stop is never brought back
            contactBreakingThreshold=_FORESIGHT if isinstance(ground, Floor) else _MESH_FORESIGHT,
            **self._id,
        )
        self.substeps, self._iterations, self.saved = SUBSTEPS, _ITERATIONS, 0  # `saved` counts the states it holds
        self.articulations: list[Articulation] = []
        self.inputs: list[Callable[[], None]] = []  # torques and forces, which Bullet forgets after each step
        self.grounds: set[int] = set()
        self._shapes: dict[Hashable, int] = {}
        self._patches: dict[Hashable, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        bullet.disconnect(**self._id)

    def add(self, model: Model, start: State) -> "Articulation":
        self.articulations.append(Articulation(self, model, start))
        self.count_iterations()
        if isinstance(self.ground, Floor) and not self.grounds:  # Bullet solves contacts in the order of their bodies
            self.grounds.add(self._floor(self.ground.height))
        return self.articulations[-1]

    def count_iterations(self) -> None:
        holding = any(each.servo for each in self.articulations)
        iterations = _HOLDING_ITERATIONS if holding else self._iterations
        bullet.setPhysicsEngineParameter(numSolverIterations=iterations, **self._id)

    def divide(self, calm: bool) -> None:
        """Set how finely the next ticks are stepped. A `calm` one has no impact in it."""
        if (substeps := self.options.calm_substeps if calm else SUBSTEPS) != self.substeps:
            self.substeps = substeps
            bullet.setPhysicsEngineParameter(numSubSteps=substeps, physicsClientId=self.client)

    def step(self) -> None:
        for give in self.inputs:
            give()
        self.inputs = []
        for articulation in self.articulations:
            articulation.restored = None
        bullet.stepSimulation(self.client)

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

    def load_ground(self, reaches: list[tuple[Array, float]]) -> None:
        """Keep the ground within each radius of its point in the simulation, and drop what is twice as far."""
        kept, near = (
            [key for point, radius in reaches for key in self.ground.patches_near(point, times * radius)]
            for times in (2, 1)
        )
        # Bullet restores bodies by their order, which a removal would change.
        self._show_patches((*(key for key in self._patches if self.saved or key in kept), *near))

    def _show_patches(self, keys: tuple[Hashable, ...]) -> None:
        for key in [key for key in reversed(self._patches) if key not in keys]:
            self.grounds.remove(self._patches[key])
            bullet.removeBody(self._patches.pop(key), **self._id)
        for key in keys:
            if key not in self._patches:
                if key not in self._shapes:
                    self._shapes[key] = self._mesh(*self.ground.patch(key))
                self._patches[key] = self._fixture(self._shapes[key])
                self.grounds.add(self._patches[key])

    def add_scenery(self, vertices: Array, triangles: Array) -> list[int]:
        """A mesh that never moves, in the world's axes, as one or more props."""
        pieces = np.array_split(triangles, -(-len(triangles) // _MOST_TRIANGLES))
        # Not fixtures: Bullet restores one by a number that `collide_with` changes.
        return [self._rough(bullet.createMultiBody(0, self._mesh(vertices, piece), **self._id)) for piece in pieces]

    def add_prop(self, hull: Array, mass: float, inertia: Array, start: State, guided: bool) -> int:
        """A convex body about its centre of mass. A `guided` one passes through all that does not move freely."""
        shape = bullet.createCollisionShape(bullet.GEOM_MESH, vertices=hull.tolist(), **self._id)
        prop: int = bullet.createMultiBody(mass, shape, -1, start.position, start.orientations[0], **self._id)
        bullet.changeDynamics(
            prop,
            -1,
            localInertiaDiagonal=inertia,
            lateralFriction=_PROP_FRICTION,
            linearDamping=0,
            angularDamping=0,
            **self._id,
        )
        bullet.resetBaseVelocity(prop, start.velocity, start.angular_velocities[0], **self._id)
        if guided:
            bullet.setCollisionFilterGroupMask(prop, -1, _GUIDED, _MOVING, **self._id)
        return prop

    def prop_state(self, prop: int) -> State:
        position, orientation = bullet.getBasePositionAndOrientation(prop, self.client)
        velocity, spin = bullet.getBaseVelocity(prop, self.client)
        return State(np.array(position), np.array(velocity), np.array([orientation]), np.array([spin]))

    def place_prop(self, prop: int, state: State) -> None:
        bullet.resetBasePositionAndOrientation(prop, state.position, state.orientations[0], **self._id)
        bullet.resetBaseVelocity(prop, state.velocity, state.angular_velocities[0], **self._id)

    def push_prop(self, prop: int, force: Array, torque: Array, centre: Array) -> None:
        self.inputs.append(partial(bullet.applyExternalForce, prop, -1, force, centre, bullet.WORLD_FRAME, self.client))
        self.inputs.append(partial(bullet.applyExternalTorque, prop, -1, torque, bullet.WORLD_FRAME, self.client))

    # Rewinding.

    def _state(self, state: int | bytes) -> WorldState:
        own = tuple((each.contacts(), each.servo) for each in self.articulations)
        return WorldState(state, tuple(self._patches), own)

    def save(self) -> WorldState:
        self.saved += 1
        return self._state(bullet.saveState(**self._id))

    def restore(self, saved: WorldState) -> None:
        if isinstance(saved.state, bytes):
            self._show_patches(())
            with scratch_file("state.bullet") as path:
                path.write_bytes(saved.state)
                bullet.restoreState(fileName=str(path), **self._id)
            self._show_patches(saved.patches)
        else:
            self._show_patches(saved.patches)
            bullet.restoreState(saved.state, **self._id)
        self.forget_contacts(saved)
        for articulation, (_, servo) in zip(self.articulations, saved.articulations, strict=True):
            if articulation.servo is not servo:
                articulation.hold(servo)

    def settle(self, keep: bool) -> WorldState:
        """Forget the contacts, as a restored world must. That moves nothing.

        With `keep`, a new world that restores the result goes on exactly as this one will, if it has no props.
        """
        saved = self._state(b"")
        if not self.saved:  # a saved state names its patches by their ids, which would change
            self._show_patches(())
        if keep:
            with scratch_file("state.bullet") as path:
                bullet.saveBullet(str(path), **self._id)
                saved = saved._replace(state=path.read_bytes())
        self._show_patches(saved.patches)
        self.forget_contacts(saved)
        return saved

    def forget_contacts(self, sensed: WorldState | None = None) -> None:
        """Have the next step find the contacts anew. Bullet restores neither their order nor which stud has which."""
        for articulation, (contacts, _) in zip(
            self.articulations, (sensed or self._state(b"")).articulations, strict=True
        ):
            articulation.restored = contacts
            for segment in set(range(COUNT)) - articulation.bound:
                # Setting a filter, even to what it was, drops the segment's contacts.
                bullet.setCollisionFilterGroupMask(articulation.id, segment - 1, _MOVING, _EVERYTHING, **self._id)

    def forget(self, saved: WorldState) -> None:
        self.saved -= 1
        bullet.removeState(saved.state, **self._id)


class Articulation:
    """A character's body in a world. It is placed once, here."""

    def __init__(self, world: World, model: Model, start: State) -> None:
        self.world, self.model, self._client = world, model, world.client
        self._id = {"physicsClientId": world.client}
        self.restored: Contacts | None = None  # until the next step, as Bullet does not restore them faithfully
        self.bound = frozenset[int]()  # segments that are fixed to a board, and touch nothing themselves
        self._driven: tuple[Array | None, Callable[[], None]] = None, lambda: None
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_SELF_COLLISION | bullet.URDF_MAINTAIN_LINK_ORDER
        with scratch_file("character.urdf") as path:
            path.write_text(urdf(model, world.options.raised_plates), encoding="ascii")
            self.id: int = bullet.loadURDF(str(path), flags=flags, **self._id)
        fastest = _FASTEST * TICK / tick_of(model.body)
        bullet.changeDynamics(self.id, -1, linearDamping=0, angularDamping=0, maxJointVelocity=fastest, **self._id)
        for segment in range(COUNT):
            bullet.changeDynamics(self.id, segment - 1, lateralFriction=1, frictionAnchor=1, **self._id)
        for a, b in itertools.combinations(range(COUNT), 2):
            if (a, b) not in model.colliding:
                bullet.setCollisionFilterPair(self.id, self.id, a - 1, b - 1, 0, **self._id)
        self._place(start)
        self.hold(None)

    def _place(self, start: State) -> None:
        rotations = from_quaternions(start.orientations)
        rates = apply(
            rotations[1:].swapaxes(1, 2), start.angular_velocities[1:] - start.angular_velocities[list(PARENTS[1:])]
        )
        bullet.resetBasePositionAndOrientation(self.id, start.position, start.orientations[0], **self._id)
        bullet.resetBaseVelocity(self.id, start.velocity, start.angular_velocities[0], **self._id)
        positions = self._joint_positions(local_rotations(rotations))
        bullet.resetJointStatesMultiDof(self.id, _LINKS, positions, _per_joint(rates), **self._id)

    def _joint_positions(self, local: Array) -> list[list[float]]:
        """Joint rotations (14, 3, 3) in Bullet's coordinates."""
        middles = self.model.ranges.middles[1:]
        turns = Rotation.from_rotvec(middles).inv() * Rotation.from_matrix(local[1:])
        angles, quaternions = (turns.as_rotvec() + middles)[:, 1].tolist(), turns.as_quat().tolist()
        return [
            [angle] if hinge else [y, -x, z, w] if turned else [x, y, z, w]
            for (hinge, turned), angle, (x, y, z, w) in zip(_KINDS, angles, quaternions, strict=True)
        ]

    def state(self) -> State:
        position, orientation = bullet.getBasePositionAndOrientation(self.id, self._client)
        velocity, spin = bullet.getBaseVelocity(self.id, self._client)
        flat = [*position, *velocity, *orientation, *spin]
        for link in bullet.getLinkStates(self.id, _LINKS, 1, 1, self._client):
            flat += link[5]
            flat += link[7]
        values = np.array(flat)
        segments = values[6:].reshape(COUNT, 7)
        return State(values[:3], values[3:6], segments[:, :4], segments[:, 4:])

    def contacts(self) -> Contacts:
        if self.restored:
            return self.restored
        x = y = z = 0.0
        ground, others, substeps, grounds = set(), set(), self.world.substeps, self.world.grounds
        for point in bullet.getContactPoints(self.id, physicsClientId=self._client):
            if point[2] == self.id or (point[9] <= 0 and point[8] > _TOUCH):
                continue
            if point[2] not in grounds:
                others.add((point[3] + 1, point[2]))
                continue
            ground.add(point[3] + 1)
            normal, _, load, slip, along, drift, across = point[7:14]
            x += load * normal[0] + slip * along[0] + drift * across[0]
            y += load * normal[1] + slip * along[1] + drift * across[1]
            z += load * normal[2] + slip * along[2] + drift * across[2]
        # Bullet divides the last substep's impulse by the whole tick.
        return Contacts(frozenset(ground), frozenset(others), (x * substeps, y * substeps, z * substeps))

    def drive(self, torques: Array) -> None:
        """Joint torques (14, 3) for the next tick, each in its segment's frame. They must not change later."""
        if torques is not self._driven[0]:
            motors, joints = bullet.setJointMotorControlMultiDofArray, (self.id, _LINKS, bullet.TORQUE_CONTROL)
            self._driven = torques, partial(motors, *joints, forces=_per_joint(torques[1:]), **self._id)
        self.world.inputs.append(self._driven[1])

    def hold(self, servo: Servo | None) -> None:
        """Run the joints' motors until further notice. None lets them go."""
        self.servo = servo
        self.world.count_iterations()
        local, limits, rate = servo or Servo(np.tile(np.eye(3), (COUNT, 1, 1)), np.zeros(COUNT), 0.0)
        for link, position in enumerate(self._joint_positions(local)):
            # Bullet would allow a whole tick's impulse in each substep.
            gain, limit = rate * self.world.tick / SUBSTEPS, limits[link + 1] / SUBSTEPS
            target: float | list[float]
            if link + 1 in HINGES:
                motor, target, force = bullet.setJointMotorControl2, position[0], limit
            else:
                motor, target, force = bullet.setJointMotorControlMultiDof, position, [limit / 3**0.5] * 3
            motor(self.id, link, bullet.POSITION_CONTROL, target, force=force, positionGain=gain, **self._id)

    def push(self, segment: int, force: Array, point: Array) -> None:
        """An outside force for the next tick, at a point, both in the world."""
        arguments = self.id, segment - 1, force, point, bullet.WORLD_FRAME, self._client
        self.world.inputs.append(partial(bullet.applyExternalForce, *arguments))

    def overlaps(self, prop: int, depth: float) -> bool:
        """Whether a prop is more than `depth` inside it."""
        return any(point[8] < -depth for point in bullet.getClosestPoints(self.id, prop, 0.0, **self._id))

    def collide_with(self, prop: int, solid: bool) -> None:
        for segment in range(COUNT):
            bullet.setCollisionFilterPair(self.id, prop, segment - 1, -1, solid, **self._id)


def _per_joint(vectors: Array) -> list[list[float]]:
    """Rows (13, 3) as Bullet wants them: a hinge has only its Y, and some joints' axes are a quarter turn round."""
    return [
        [y] if hinge else [y, -x, z] if turned else [x, y, z]
        for (hinge, turned), (x, y, z) in zip(_KINDS, vectors.tolist(), strict=True)
    ]
