"""A character's body in Bullet."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pybullet as bullet
from scipy.spatial.transform import Rotation

from ...runtime.scratch import scratch_file
from ..body.joints import Y_FIRST, local_rotations
from ..body.model import Model
from ..body.segments import COUNT, FOREARM, HINGES, PARENTS
from ..maths import Array
from ..maths.rotations import apply, from_quaternions
from .options import SUBSTEPS, TICK, tick_of
from .state import Contacts, Servo, State
from .urdf import urdf

if TYPE_CHECKING:
    from .bullet import World

_LINKS = list(range(COUNT - 1))  # a segment's link is its index less one; the pelvis is the base, −1
_FLESH_LINKS = range(COUNT - 1, 2 * COUNT - 1)  # each is fixed to a segment, and has no mass
_ALL_LINKS = range(-1, 2 * COUNT - 1)
_FIST_LINKS = (2 * COUNT - 1, 2 * COUNT)
_SEGMENTS = (*range(COUNT), *range(COUNT), *FOREARM)  # by link, from the base
_KINDS = [(segment in HINGES, segment in Y_FIRST) for segment in range(1, COUNT)]
# A joint that is any faster jumps its stop within one substep. Bullet caps the speed before it solves the contacts, so
# this also caps the torque that a light foot passes to the ground.
_FASTEST = 45.0  # rad/s, for the standard body
_CLOTH = 0.4  # squared, the friction between two who are on their feet
_TOUCH = 0.001  # m
# Collision groups. Bullet's own are 1 for what moves, which here is a character's capsules, and 2 for what does not.
CAPSULES, FIXED, GUIDED, FLESH, LOOSE, EVERYTHING = 1, 2, 4, 8, 16, -1


class Articulation:
    """A character's body in a world. It is placed once, here."""

    def __init__(self, world: "World", model: Model, start: State) -> None:
        self.world, self.model, self._client = world, model, world.client
        self._id = {"physicsClientId": world.client}
        self.restored: Contacts | None = None  # until the next step, as Bullet does not restore them faithfully
        self.bound = frozenset[int]()  # segments that are fixed to a board, and touch nothing themselves
        self._driven: tuple[Array | None, Callable[[], None]] = None, lambda: None
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_SELF_COLLISION | bullet.URDF_MAINTAIN_LINK_ORDER
        with scratch_file("character.urdf") as path:
            path.write_text(urdf(model, world.options.raised_plates, world.options.fists), encoding="ascii")
            self.id: int = bullet.loadURDF(str(path), flags=flags, **self._id)
        fastest = _FASTEST * TICK / tick_of(model.body)
        bullet.changeDynamics(self.id, -1, linearDamping=0, angularDamping=0, maxJointVelocity=fastest, **self._id)
        for link in _ALL_LINKS:
            bullet.changeDynamics(self.id, link, lateralFriction=1, frictionAnchor=1, **self._id)
        for a, b in itertools.combinations(range(COUNT), 2):
            if (a, b) not in model.colliding:
                bullet.setCollisionFilterPair(self.id, self.id, a - 1, b - 1, 0, **self._id)
        self._soft = [*_FLESH_LINKS, *_FIST_LINKS * world.options.fists]
        for link in _FIST_LINKS * world.options.fists:
            # It meets capsules too, as it is small enough to slip between two balls of flesh.
            bullet.setCollisionFilterGroupMask(self.id, link, FLESH | CAPSULES, FLESH | CAPSULES, **self._id)
            for segment in range(COUNT):
                bullet.setCollisionFilterPair(self.id, self.id, link, segment - 1, 0, **self._id)
        for a, b in itertools.combinations(self._soft, 2):
            bullet.setCollisionFilterPair(self.id, self.id, a, b, 0, **self._id)
        self.sprawling = False
        self._show_flesh()
        self._place(start)
        self.hold(None)

    def sprawl(self, sprawling: bool) -> None:
        """Whether its flesh meets the ground and props. Otherwise only its slimmer capsules do, which is quicker."""
        if sprawling != self.sprawling:
            self.sprawling = sprawling
            self._show_flesh()

    def _show_flesh(self) -> None:
        mask = EVERYTHING if self.sprawling else FLESH * (len(self.world.articulations) > 1)
        for segment, link in enumerate(_FLESH_LINKS):
            bullet.changeDynamics(
                self.id,
                link,
                lateralFriction=1 if self.sprawling else _CLOTH,
                frictionAnchor=self.sprawling,
                **self._id,
            )
            bullet.setCollisionFilterGroupMask(self.id, link, FLESH, mask * (segment not in self.bound), **self._id)

    def drop_contacts(self) -> None:
        """Setting a filter, even to what it was, drops a link's contacts."""
        for segment in set(range(COUNT)) - self.bound:
            bullet.setCollisionFilterGroupMask(self.id, segment - 1, CAPSULES, ~FLESH, **self._id)
        if self.sprawling or len(self.world.articulations) > 1:
            self._show_flesh()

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
        jolt, aboard, platforms = 0j, set(), self.world.platforms
        ground, others, substeps, grounds = set(), set(), self.world.substeps, self.world.grounds
        for point in bullet.getContactPoints(self.id, physicsClientId=self._client):
            if point[2] == self.id or (point[9] <= 0 and point[8] > _TOUCH):
                continue
            if point[2] not in grounds:
                others.add((_SEGMENTS[point[3] + 1], point[2]))
                jolt += point[9] * complex(*point[7][:2])
                continue
            if platforms and point[2] in platforms:
                aboard.add((_SEGMENTS[point[3] + 1], platforms[point[2]]))
            ground.add(_SEGMENTS[point[3] + 1])
            normal, _, load, slip, along, drift, across = point[7:14]
            x += load * normal[0] + slip * along[0] + drift * across[0]
            y += load * normal[1] + slip * along[1] + drift * across[1]
            z += load * normal[2] + slip * along[2] + drift * across[2]
        crowded = bool(others) and any(other in self.world.characters for _, other in others)
        # Bullet divides the last substep's impulse by the whole tick.
        return Contacts(
            frozenset(ground),
            frozenset(others),
            (x * substeps, y * substeps, z * substeps),
            jolt * substeps,
            crowded,
            frozenset(aboard),
        )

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
        points = bullet.getClosestPoints(self.id, prop, 0.0, **self._id)
        return any(point[8] < -depth and (self.sprawling or point[3] < _FLESH_LINKS.start) for point in points)

    def meets(self, other: "Articulation", depth: float) -> bool:
        """Whether another character is more than `depth` inside it."""
        return any(point[8] < -depth for point in bullet.getClosestPoints(self.id, other.id, 0.0, **self._id))

    def pass_through(self, other: "Articulation", passing: bool) -> None:
        for links in (range(-1, COUNT - 1), self._soft):
            for a, b in itertools.product(links, links):
                bullet.setCollisionFilterPair(self.id, other.id, a, b, not passing, **self._id)

    def collide_with(self, prop: int, solid: bool) -> None:
        for segment in range(COUNT):
            bullet.setCollisionFilterPair(self.id, prop, segment - 1, -1, solid, **self._id)
        # A pair's own filter would override the groups, and make the flesh solid for good.
        group, mask = self.world.filters.get(prop, (FIXED, ~FIXED))
        bullet.setCollisionFilterGroupMask(prop, -1, group, mask if solid else mask & ~FLESH, **self._id)


def _per_joint(vectors: Array) -> list[list[float]]:
    """Rows (13, 3) as Bullet wants them: a hinge has only its Y, and some joints' axes are a quarter turn round."""
    return [
        [y] if hinge else [y, -x, z] if turned else [x, y, z]
        for (hinge, turned), (x, y, z) in zip(_KINDS, vectors.tolist(), strict=True)
    ]
