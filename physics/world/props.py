"""Colliders in the simulation: fixed, guided along their keys, or free."""

import bisect
import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..body.body import Body
from ..body.segments import GRAVITY
from ..maths import Array
from ..maths.rotations import from_quaternions
from ..maths.transforms import compose
from .bullet import World, pieces_of
from .clutter import cluttered
from .ground import Ground
from .platforms import Deck, MovingGround, Platform
from .state import Contacts, State

_UNSTOPPABLE = 1e4  # times the character's mass, for an object that keeps to its keys
_OVERLAP = 0.003  # m
_SUNK = 0.02  # m in the ground, from which a free object is seen to jump out
_MOST_CORNERS = 400  # of a hull
_AT_REST = 0.6  # m/s
_CLOSED = 0.01  # of a hull's area, that a closed mesh may lack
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
    cuts: tuple[int, ...] = ()  # the poses that it jumps to, without passing through the places between


class PropsState(NamedTuple):
    ghosts: frozenset[tuple[int, int]] = frozenset()  # a prop and a character that it appeared inside, until clear
    released: frozenset[int] = frozenset()
    met: frozenset[int] = frozenset()  # the props that have touched a character
    overlaps: tuple[tuple[float, str], ...] = ()  # a warning for each ghost or sunken prop, and its time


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

    def shot(self, time: float) -> int:
        """The number of cuts so far."""
        return bisect.bisect_right(self.collider.cuts, time / self.collider.interval + 1e-9)

    def state(self, time: float, tick: float) -> State:
        (position, turn), (later, turned) = (self.keyed(each, self.shot(time)) for each in (time, time + tick))
        spin = (turned * turn.inv()).as_rotvec() / tick
        return State(position, (later - position) / tick, turn.as_quat()[None], spin[None])

    def keyed(self, time: float, shot: int) -> tuple[Array, Rotation]:
        """Where its keys put its centre of mass, and how they turn it, held at either end of a shot."""
        collider = self.collider
        bounds = (0, *collider.cuts, len(collider.positions))
        place = min(max(time / collider.interval, bounds[shot]), bounds[shot + 1] - 1)
        pair = [int(place), min(int(place) + 1, len(collider.positions) - 1)]
        first, second = collider.orientations[pair]
        turn = Rotation.from_quat(first + place % 1 * (math.copysign(1, first @ second) * second - first))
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


def _convex(vertices: Array, triangles: Array) -> bool:
    """Whether a small mesh is its own hull."""
    if not 4 <= len(vertices) <= _MOST_CORNERS:
        return False
    hull, (a, b, c) = ConvexHull(vertices, qhull_options="QJ"), vertices[triangles.T]
    depths = -(hull.equations[:, :3] @ (a + b + c).T / 3 + hull.equations[:, 3:]).max(axis=0)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    return bool(depths.max() < _OVERLAP and abs(area / hull.area - 1) < _CLOSED)


class Props:
    """A guided one is driven along its keys by a force, so it pushes a character as a real object would."""

    def __init__(self, world: World, colliders: tuple[Prop, ...]) -> None:
        self._world, self._moving, self.state = world, list[_Moving](), PropsState()
        self.titles: dict[int, str] = {}  # by id
        self._fixed: dict[
            int, tuple[Array, Array]
        ] = {}  # likewise, the vertices and triangles of each that never moves
        self._hidden = self._passing = frozenset[tuple[int, int]]()
        for collider in colliders:
            if collider.mass is None and len(collider.positions) == 1:
                placed = Rotation.from_quat(collider.orientations[0]).apply(collider.vertices) + collider.positions[0]
                convex = _convex(placed, collider.triangles)
                props = [world.add_solid(placed)] if convex else world.add_scenery(placed, collider.triangles)
                self._fixed |= dict.fromkeys(props, (placed, collider.triangles))
            else:
                self._moving.append(self._add(collider))
                props = [self._moving[-1].prop]
            self.titles |= dict.fromkeys(props, f"the collider '{collider.name}'")
            self._appear(collider, props, 0.0)
        self._decks: list[_Moving] = []  # one for each platform
        for number, platform in enumerate(world.ground.platforms if isinstance(world.ground, MovingGround) else ()):
            self._add_platform(platform, number)
        self._free = [moving for moving in self._moving if moving.collider.mass is not None]

    def _add(self, collider: Prop) -> _Moving:
        hull, centre, spread = _solid(collider.vertices)
        mass = collider.mass or _UNSTOPPABLE * max(each.model.body.mass for each in self._world.articulations)
        moving = _Moving(collider, -1, mass, mass * (spread if collider.mass else np.full(3, spread.max())), centre)
        start = moving.state(0.0, self._world.tick)
        if collider.mass is not None:
            self._check_depth(collider, Rotation.from_quat(start.orientations[0]).apply(hull) + start.position)
        return replace(moving, prop=self._world.add_prop(hull, mass, moving.inertia, start, collider.mass is None))

    def _add_platform(self, platform: Platform, number: int) -> None:
        moves, vertices, triangles = platform.moves, platform.vertices, platform.triangles
        turns, centre = (
            Rotation.from_matrix(moves[:, :3, :3]).as_quat(),
            (vertices.min(axis=0) + vertices.max(axis=0)) / 2,
        )
        keys = Prop(platform.name, vertices, triangles, platform.interval, moves[:, :3, 3], turns)
        mass = _UNSTOPPABLE * max(each.model.body.mass for each in self._world.articulations)
        moving = _Moving(keys, -1, mass, np.full(3, mass * np.ptp(vertices, axis=0).max() ** 2), centre)
        for piece in [None] if _convex(vertices, triangles) else pieces_of(triangles):
            start = moving.state(0.0, self._world.tick)
            prop = self._world.add_platform(vertices - centre, piece, mass, moving.inertia, start, number)
            self._moving.append(replace(moving, prop=prop))
        self._decks.append(self._moving[-1])

    def rides(self) -> list[Deck]:
        """Of each platform."""
        found = []
        for deck in self._decks:
            state = self._world.prop_state(deck.prop)
            turn, spin = from_quaternions(state.orientations)[0], state.angular_velocities[0]
            found.append(
                Deck(
                    compose(turn, state.position - turn @ deck.centre),
                    state.velocity - np.cross(spin, state.position),
                    spin,
                )
            )
        return found

    def _check_depth(self, collider: Prop, corners: Array) -> None:
        depths = self._world.ground.heights(corners[:, :2], corners[:, 2].min()) - corners[:, 2]
        if (depth := np.nan_to_num(depths).max()) > _SUNK:
            said = (
                f"The collider '{collider.name}' has a mass and starts {depth * 100:.0f} cm deep in the ground, "
                "which throws it out. Raise it, or give it no mass."
            )
            self.state = self.state._replace(overlaps=(*self.state.overlaps, (0.0, said)))

    def _appear(self, collider: Prop, props: list[int], time: float) -> None:
        bodies, state = enumerate(self._world.articulations), self.state
        if inside := [index for index, body in bodies if any(body.overlaps(prop, _OVERLAP) for prop in props)]:
            when = "where it cuts to" if time else "at the start"
            said = (
                f"The collider '{collider.name}' overlaps the character {when}. "
                "They pass through each other until they have come apart."
            )
            ghosts = state.ghosts.union(itertools.product(props, inside))
            self.restore(state._replace(ghosts=ghosts, overlaps=(*state.overlaps, (time, said))))

    @property
    def unmet(self) -> bool:
        return len(self.state.met) < len(self.titles)

    def felt_ground(self, contacts: Contacts, place: Array, body: Body) -> Ground:
        """The ground, with the props near a place that are at rest, and that have touched or are touching."""
        known = self.state.met.union(other for _, other in contacts.others)
        faces = [vertices[triangles] for prop, (vertices, triangles) in self._fixed.items() if prop in known]
        for moving in (each for each in self._moving if each.prop in known):
            if np.linalg.norm((state := self._world.prop_state(moving.prop)).velocity) < _AT_REST * body.size**0.5:
                points = Rotation.from_quat(state.orientations[0]).apply(moving.collider.vertices - moving.centre)
                faces.append((points + state.position)[moving.collider.triangles])
        return cluttered(self._world.ground, faces, place, body.leg)

    def hide(self, hidden: bool) -> None:
        """Have the characters pass through every prop that has not touched one, or no longer."""
        props = self.titles.keys() - self.state.met if hidden else ()
        self._hidden = frozenset(itertools.product(props, range(len(self._world.articulations))))
        self.restore(self.state)

    def restore(self, state: PropsState) -> None:
        passing = state.ghosts | self._hidden
        for prop, index in sorted(passing ^ self._passing):
            self._world.articulations[index].collide_with(prop, (prop, index) not in passing)
        self.state, self._passing = state, passing

    def guide(self, time: float, contacts: list[Contacts]) -> None:
        """Apply, for the next tick, the forces that keep each object on its keys."""
        world, tick = self._world, self._world.tick
        if not (self.titles or self._moving):
            return
        touching = {other for each in contacts for _, other in each.others if other in self.titles}
        ghosts = frozenset(each for each in self.state.ghosts if world.articulations[each[1]].overlaps(each[0], 0))
        if ghosts != self.state.ghosts or not touching <= self.state.met:
            self.restore(self.state._replace(ghosts=ghosts, met=self.state.met | touching))
        for moving in self._moving:
            free, shot = moving.prop in self.state.released, moving.shot(time)
            if not free and shot != moving.shot(time - tick):
                world.place_prop(moving.prop, moving.state(time, tick))
                self._appear(moving.collider, [moving.prop], time)
            over = time + tick > moving.end and shot == len(moving.collider.cuts)
            if not free and moving.collider.mass is not None and (over or moving.prop in touching):
                free, self.state = True, self.state._replace(released=self.state.released | {moving.prop})
            state = world.prop_state(moving.prop)
            turn = Rotation.from_quat(state.orientations[0])
            if free:
                force, spin_rate = np.zeros(3), -_ROLLING * state.angular_velocities[0]
            else:
                (here, turned), (there, turning) = moving.keyed(time, shot), moving.keyed(time + tick, shot)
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
