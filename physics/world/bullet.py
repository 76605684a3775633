"""The simulator: only this, `articulation.py` and `board.py` talk to PyBullet.

Bodies are placed once, when added. After that only joint torques, gravity, contacts and `push` move a character.
"""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pybullet as bullet

from ...runtime.scratch import scratch_file
from ..body.model import Model
from ..body.segments import GRAVITY
from ..maths import Array
from .articulation import CAPSULES, EVERYTHING, FLESH, GUIDED, LOOSE, Articulation
from .ground import Floor, Ground
from .options import SUBSTEPS, SimulationOptions
from .state import Contacts, Servo, State
from .urdf import FLOOR

_ITERATIONS, _HOLDING_ITERATIONS = 20, 60  # motors add many more rows to solve
_FORESIGHT = 0.08  # of a shape's size at which a contact is seen coming; less lets a slapping sole sink in
_MESH_FORESIGHT = 0.02  # more fills a stud's few contacts with triangles that it is only near
_STOP_RECOVERY = 0.6  # how briskly a joint is brought back within its range; ball joints get a fifth of it
_ANCHOR_PULL = 1e-4  # an anchor is set when a contact is first foreseen; any more would drag a landed foot back to it
_MOST_TRIANGLES = 2500  # in one shape: PyBullet's limit on vertices is 8192 on some platforms
_PROP_FRICTION = 0.7
_SUBSTEP_BITS = 48


class WorldState(NamedTuple):
    state: int | bytes  # Bullet's number for it, or the content, which outlives the world
    patches: tuple[Hashable, ...]
    articulations: tuple[tuple[Contacts, Servo | None, bool], ...]


def _divisible(tick: float) -> float:
    """Rounded up to exactly three substeps. Bullet would carry a remainder over, and saves it in no state."""
    fraction, exponent = math.frexp(tick / SUBSTEPS)
    return SUBSTEPS * math.ldexp(math.ceil(fraction * 2**_SUBSTEP_BITS), exponent - _SUBSTEP_BITS)


def pieces_of(triangles: Array) -> list[Array]:
    """Each few enough for one shape."""
    return list(np.array_split(triangles, -(-len(triangles) // _MOST_TRIANGLES)))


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
        self.grounds, self.characters = set[int](), set[int]()  # ids
        self.platforms: dict[int, int] = {}  # by id, the number of each of those that moves
        self.filters: dict[int, tuple[int, int]] = {}  # the collision group and mask of each prop that moves
        self._shapes: dict[Hashable, int] = {}
        self._patches: dict[Hashable, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        bullet.disconnect(**self._id)

    def add(self, model: Model, start: State) -> Articulation:
        self.articulations.append(Articulation(self, model, start))
        self.characters.add(self.articulations[-1].id)
        self.count_iterations()
        for articulation in self.articulations[-2:]:  # their flesh is there once there is someone to meet
            articulation.drop_contacts()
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
        # Not fixtures: Bullet restores one by a number that `collide_with` changes.
        return [
            self._rough(bullet.createMultiBody(0, self._mesh(vertices, piece), **self._id))
            for piece in pieces_of(triangles)
        ]

    def add_solid(self, corners: Array) -> int:
        """A convex one. Unlike a mesh it has an inside, so a foot that is driven into it comes out again."""
        return self._rough(bullet.createMultiBody(0, self._hull(corners), **self._id))

    def _hull(self, corners: Array) -> int:
        shape: int = bullet.createCollisionShape(bullet.GEOM_MESH, vertices=corners.tolist(), **self._id)
        return shape

    def add_platform(
        self, vertices: Array, triangles: Array | None, mass: float, inertia: Array, start: State, number: int
    ) -> int:
        """A guided prop that is ground. With `triangles` it need not be convex."""
        prop = self.add_prop(vertices, mass, inertia, start, True, triangles)
        self.grounds.add(self._rough(prop))
        self.platforms[prop] = number
        return prop

    def add_prop(
        self, hull: Array, mass: float, inertia: Array, start: State, guided: bool, triangles: Array | None = None
    ) -> int:
        """A convex body about its centre of mass. A `guided` one passes through all that does not move freely."""
        shape = self._hull(hull) if triangles is None else self._mesh(hull, triangles)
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
        group, mask = self.filters[prop] = (GUIDED, CAPSULES | FLESH | LOOSE) if guided else (LOOSE, EVERYTHING)
        bullet.setCollisionFilterGroupMask(prop, -1, group, mask, **self._id)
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
        own = tuple((each.contacts(), each.servo, each.sprawling) for each in self.articulations)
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
        for articulation, (_, servo, sprawling) in zip(self.articulations, saved.articulations, strict=True):
            articulation.sprawl(sprawling)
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
        for articulation, (contacts, *_) in zip(
            self.articulations, (sensed or self._state(b"")).articulations, strict=True
        ):
            articulation.restored = contacts
            articulation.drop_contacts()

    def forget(self, saved: WorldState) -> None:
        self.saved -= 1
        bullet.removeState(saved.state, **self._id)
