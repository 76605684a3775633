"""The board and the slope as objects in the scene. A later run of the same rig uses the same two again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import SettingError
from ..host import bpy
from ..physics.behaviours.snowboard.board import Board
from ..physics.behaviours.snowboard.surface import Slope
from ..physics.maths import Array, stable
from ..physics.maths.transforms import split
from ..physics.scenarios.snowboard import Ride
from ..physics.world.ground import Ground
from ..retarget.bake.character import RiggedCharacter
from ..takes.playing import records_of, show
from ..takes.record import MADE, owned, owner
from .scenery import require_scenery, seen, surface

VERSION = 1
COLOURS = {"Board": (0.75, 0.08, 0.05, 1.0), "Slope": (0.82, 0.87, 0.95, 1.0)}
MARGIN = 10.0  # board lengths of slope around the run
STATIONS = 33  # along the board
TIP_RISE = 0.04  # of its length


@dataclass(frozen=True)
class Mount:
    """The user's own board."""

    subject: Any
    turn: Array  # (3, 3) from the object's axes to the board's
    origin: Array  # (3,) m, of the object in the board's frame


def read_board(character: RiggedCharacter, subject: Any) -> Mount:
    """Its longest side is its length, and the middle of its underside goes on the snow."""
    require_scenery(character, "board", subject)
    if subject.library:
        raise SettingError(
            f"The board '{subject.name}' is linked from another file. Use Object > Library Override > Make."
        )
    if subject in _ancestors(character.rig) or character.rig in _ancestors(subject):
        raise SettingError(f"The board '{subject.name}' and the rig are parent and child. Clear that parent.")
    with seen(character, subject, moved=True) as view:
        vertices, matrix = surface(view, f"The board '{subject.name}'")[0], view.track(1)[0]
    own = (vertices - matrix[:3, 3]) @ split(matrix)[0] * character.measured.scale
    up, _, along = np.eye(3)[np.argsort(np.ptp(own, axis=0))]
    turn = np.array([along, np.cross(up, along), up])
    low, high = (own @ turn.T).min(axis=0), (own @ turn.T).max(axis=0)
    return Mount(subject, turn, -np.append((low + high)[:2] / 2, low[2]))


def _ancestors(subject: Any) -> list[Any]:
    return [subject.parent, *_ancestors(subject.parent)] if subject.parent else []


def board_for(rig: Any, ride: Ride, scale: float, mount: Mount | None) -> tuple[Any, Array]:
    """The object to bake, and its poses (n, 7)."""
    poses = ride.trace.poses
    if mount is None:
        return _part(rig, "Board", _board_shape(ride.board) / scale, closed=True), poses
    turns = Rotation.from_quat(poses[:, 3:])
    places = poses[:, :3] + turns.apply(mount.origin)
    return mount.subject, np.hstack([places, (turns * Rotation.from_matrix(mount.turn)).as_quat()])


def slope_for(rig: Any, ride: Ride, scale: float, ground: Ground) -> Any:
    """A plane under the whole run, unless the ground is the user's."""
    if not isinstance(ground, Slope):
        return None
    places, margin = np.vstack([ride.trace.poses[:, :2], ride.gates[:, :2]]), MARGIN * ride.board.length
    corners = np.stack(
        np.meshgrid(*zip(places.min(axis=0) - margin, places.max(axis=0) + margin, strict=True), indexing="ij"), -1
    )
    return _part(rig, "Slope", np.dstack([corners, ground.heights(corners, 0.0)]) / scale, closed=False)


def _board_shape(board: Board) -> Array:
    """(stations, 4, 3) rings around a plank with a waist, and round tips that curl up."""
    along = stable.sin(np.linspace(-np.pi / 2, np.pi / 2, STATIONS))
    x, corner = along * board.length / 2, board.corners[0, 0]
    tip = np.clip((np.abs(x) - corner) / (board.length / 2 - corner), 0, 1)
    half = (board.width / 2 - np.maximum(corner**2 - x**2, 0) / (4 * board.sidecut)) * np.sqrt(
        1.001 - stable.power(tip, 2.5)
    )
    base = TIP_RISE * board.length * tip**2
    top = base + board.thickness * (1 - tip / 2)
    return np.stack(
        [np.column_stack([x, y, z]) for y, z in ((-half, top), (half, top), (half, base), (-half, base))], 1
    )


def _made(rig: Any, part: str) -> Any:
    """What an earlier run of this rig made, unless another rig's take was ridden on it."""
    others = [action for action in bpy.data.actions if owner(action) not in (None, rig)]
    taken = {block for action in others if records_of(owner(action), [action]) for block in owned(action)}
    for each in bpy.context.scene.objects:
        record = each.get(MADE)
        if each.type == "MESH" and hasattr(record, "get") and (record.get("rig"), record.get("part")) == (rig, part):
            if each not in taken:
                return each
    return None


def _part(rig: Any, part: str, grid: Array, closed: bool) -> Any:
    """An object whose faces lie between the rows and columns of `grid`."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    if closed:
        index = np.hstack([index, index[:, :1]])
    faces = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4)
    name, made = f"{rig.name} {part}", _made(rig, part)
    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(grid.reshape(-1, 3).tolist(), [], faces.tolist())
    if made is None:
        made = bpy.data.objects.new(name, mesh)
        made[MADE] = {"version": VERSION, "rig": rig, "part": part}
        bpy.context.scene.collection.objects.link(made)
        material: Any = bpy.data.materials.new(name)
        material.diffuse_color, material[MADE] = COLOURS[part], {"version": VERSION}
        mesh.materials.append(material)
        return made
    for material in made.data.materials:
        mesh.materials.append(material)
    show(made, mesh)
    if part == "Slope":
        made.matrix_world = np.eye(4).tolist()
    return made
