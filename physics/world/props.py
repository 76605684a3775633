"""Colliders in the simulation: fixed, guided along their keys, or free."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation, Slerp

from ..body.segments import GRAVITY
from ..maths import Array
from .bullet import Contacts, State, World

_UNSTOPPABLE = 1e4  # times the character's mass, for an object that keeps to its keys
_OVERLAP = 0.003  # m
_MOST_CORNERS = 400  # of a hull
_ROLLING = 1.0  # 1/s at which a free object's spin dies away, so that a ball comes to rest


@dataclass(frozen=True)
class Prop:
    """A rigid object. It follows its poses; one with a mass is let go when they end or when the character meets it."""

    name: str
    vertices: Array  # (n, 3) in its own frame, in metres
    triangles: Array  # (m, 3); an object that moves collides as its convex hull
    interval: float  # s between poses, from time zero
    positions: Array  # (k, 3); one row if it is not animated
    orientations: Array  # (k, 4) as x, y, z, w
    mass: float | None = None  # kg


@dataclass(frozen=True)
class _Moving:
    collider: Prop
    prop: int
    mass: float
    inertia: Array
    centre: Array  # of mass, in the collider's frame

    @property
    def end(self) -> float:
        return self.collider.interval * (len(self.collider.positions) - 1)

    def keyed(self, time: float) -> tuple[Array, Rotation]:
        """Where its keys put its centre of mass, and how they turn it."""
        collider = self.collider
        place = min(time, self.end) / collider.interval
        pair = [int(place), min(int(place) + 1, len(collider.positions) - 1)]
        turn = Slerp((0, 1), Rotation.from_quat(collider.orientations[pair]))(place % 1)
        return np.array([1 - place % 1, place % 1]) @ collider.positions[pair] + turn.apply(self.centre), turn


def _solid(vertices: Array) -> tuple[Array, Array, Array]:
    """The corners of the convex hull, its centre, and its inertia for each kilogram along its axes."""
    # Joggling gives a flat object, such as a plane, a hull too.
    hull = ConvexHull(np.tile(vertices, (4 if len(vertices) < 4 else 1, 1)), qhull_options="QJ")
    corners, faces = hull.points[hull.vertices], hull.points[hull.simplices]
    inside = corners.mean(axis=0)
    faces = faces - inside
    volumes = np.abs(np.linalg.det(faces)) + 1e-18
    centre = np.average(faces.sum(axis=1) / 4, axis=0, weights=volumes)
    squares = np.average(((faces**2).sum(axis=1) + faces.sum(axis=1) ** 2) / 20, axis=0, weights=volumes) - centre**2
    if len(corners) > _MOST_CORNERS:
        directions = np.random.default_rng(0).normal(size=(3, _MOST_CORNERS))
        corners = corners[
            np.unique(((corners - inside) / (np.ptp(corners, axis=0) + 1e-9) @ directions).argmax(axis=0))
        ]
    return corners - inside - centre, inside + centre, np.maximum(squares.sum() - squares, 1e-5)


class Props:
    """A guided one is driven along its keys by a force, so it pushes a character as a real object would."""

    def __init__(self, world: World, colliders: tuple[Prop, ...]) -> None:
        self._world, self._moving, self.warnings = world, list[_Moving](), list[str]()
        self.ghosts: frozenset[tuple[int, int]] = (
            frozenset()
        )  # a prop and a character that it started inside, until clear
        self.released: frozenset[int] = frozenset()
        for collider in colliders:
            if collider.mass is None and len(collider.positions) == 1:
                placed = Rotation.from_quat(collider.orientations[0]).apply(collider.vertices) + collider.positions[0]
                props = world.add_scenery(placed, collider.triangles)
            else:
                self._moving.append(self._add(collider))
                props = [self._moving[-1].prop]
            bodies = enumerate(world.articulations)
            if inside := [index for index, body in bodies if any(body.overlaps(prop, _OVERLAP) for prop in props)]:
                self.warnings.append(
                    f"The collider '{collider.name}' overlaps the character at the start. "
                    "They pass through each other until they have come apart."
                )
                self.pass_through(self.ghosts.union(itertools.product(props, inside)))
        self._free = [moving for moving in self._moving if moving.collider.mass is not None]

    def _add(self, collider: Prop) -> _Moving:
        hull, centre, spread = _solid(collider.vertices)
        mass = collider.mass or _UNSTOPPABLE * max(each.model.body.mass for each in self._world.articulations)
        moving = _Moving(collider, -1, mass, mass * (spread if collider.mass else np.full(3, spread.max())), centre)
        (position, turn), tick = moving.keyed(0.0), self._world.tick
        later, turned = moving.keyed(tick)
        start = State(
            position, (later - position) / tick, turn.as_quat()[None], (turned * turn.inv()).as_rotvec()[None] / tick
        )
        return replace(moving, prop=self._world.add_prop(hull, mass, moving.inertia, start, collider.mass is None))

    def pass_through(self, ghosts: frozenset[tuple[int, int]]) -> None:
        for prop, index in ghosts ^ self.ghosts:
            self._world.articulations[index].collide_with(prop, (prop, index) not in ghosts)
        self.ghosts = ghosts

    def guide(self, time: float, contacts: list[Contacts]) -> None:
        """Apply, for the next tick, the forces that keep each object on its keys."""
        world, tick = self._world, self._world.tick
        if self.ghosts:
            self.pass_through(
                frozenset(each for each in self.ghosts if world.articulations[each[1]].overlaps(each[0], 0))
            )
        for moving in self._moving:
            state = world.prop_state(moving.prop)
            turn = Rotation.from_quat(state.orientations[0])
            touched = any(other == moving.prop for each in contacts for _, other in each.others)
            if moving.collider.mass is not None and (time + tick > moving.end or touched):
                self.released |= {moving.prop}
            if moving.prop in self.released:
                force, spin_rate = np.zeros(3), -_ROLLING * state.angular_velocities[0]
            else:
                (here, turned), (there, turning) = moving.keyed(time), moving.keyed(time + tick)
                velocity = (there - here + (here - state.position) / 2) / tick
                spin = ((turning * turned.inv()).as_rotvec() + (turned * turn.inv()).as_rotvec() / 2) / tick
                force = moving.mass * ((velocity - state.velocity) / tick + (0, 0, GRAVITY))
                spin_rate = (spin - state.angular_velocities[0]) / tick
            world.push_prop(
                moving.prop, force, turn.apply(moving.inertia * turn.inv().apply(spin_rate)), state.position
            )

    @property
    def names(self) -> list[str]:
        """Of the objects that are simulated, and so baked."""
        return [moving.collider.name for moving in self._free]

    def poses(self) -> list[float]:
        """For each of `names`, the position of its origin and its orientation."""
        numbers: list[float] = []
        for moving in self._free:
            state = self._world.prop_state(moving.prop)
            origin = state.position - Rotation.from_quat(state.orientations[0]).apply(moving.centre)
            numbers += [*origin, *state.orientations[0]]
        return numbers
