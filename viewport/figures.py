"""What is drawn for a rig, as plain arrays: the live ghost, the preview, and the takes' overlays."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..physics.body.segments import PELVIS
from ..physics.maths import Array
from ..retarget.blender.provenance import current_bake
from ..runtime.aside import watched
from ..scene import previews
from ..scene.snow_settings import gates_of
from ..takes import record
from . import shapes

Colour = tuple[float, float, float, float]

GHOST, BODY, OTHER_TAKE = (0.25, 0.8, 1.0, 0.75), (0.25, 0.8, 1.0, 0.4), (1.0, 0.45, 0.9, 0.55)
CENTRE, FORCE = (1.0, 0.85, 0.1, 1.0), (0.2, 1.0, 0.35, 1.0)
FEET = ((1.0, 0.45, 0.2, 0.75), (0.25, 0.6, 1.0, 0.75))  # left and right
CENTRE_SIZE = 0.45  # of the pelvis's radius
WEIGHT = 0.7  # of the height of the standing centre of mass, that an arrow of one body weight is long
LIFT = 0.03  # of a footprint's length, by which it floats, so that the ground does not hide it
SHADOW = 0.45  # the brightness of an unlit side


class Drawing(NamedTuple):
    corners: Array  # (n, 3, 3) of triangles, or (n, 2, 3) of lines
    colour: Colour
    in_front: bool = False  # of the scene's own objects
    brightness: Array | None = None  # (n, 3) of a solid's corners


def _solid(ends: Array, radii: Array, colour: Colour, in_front: bool) -> Drawing:
    triangles, lit = shapes.capsules(ends, radii)
    return Drawing(triangles, colour, in_front, SHADOW + (1 - SHADOW) * lit)


def ghost() -> Iterator[Drawing]:
    """The simulation that is running."""
    if watch := watched():
        ends, radii, trail = (each / watch[1] for each in watch[0])
        if np.isfinite(ends).all():
            yield _solid(ends, radii, GHOST, True)
            yield Drawing(shapes.strip(trail), GHOST)


def preview(rig: Any) -> Iterator[Drawing]:
    """The planned footsteps, route or order of gates, and until there is a take, the physics body on the rig's pose."""
    seen = previews.of(rig).preview
    if seen is None or not rig.surefoot.show_preview:
        return
    if len(seen.footsteps):
        lift = (0, 0, LIFT * np.linalg.norm(seen.footsteps[0, 1] - seen.footsteps[0, 0]))
        for side, colour in enumerate(FEET):
            yield Drawing(shapes.split_quads(seen.footsteps[seen.sides == side] + lift), colour)
    if len(seen.route) > 1:
        yield Drawing(shapes.strip(seen.route), FEET[1], True)
    if rig.surefoot.scenario == "SNOWBOARD" and (gates := gates_of(rig)):
        yield Drawing(shapes.strip(np.array([each.matrix_world.translation for each in (rig, *gates)])), FEET[1], True)
    bones = [rig.pose.bones.get(name) for name, _, _ in seen.capsules]
    if all(bones) and current_bake(rig) is None:
        poses = np.array([rig.matrix_world @ bone.matrix for bone in bones])
        _, own, radii = (np.array(column) for column in zip(*seen.capsules, strict=True))
        yield _solid(own @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3], radii, BODY, True)


def overlay(rig: Any, frame: int) -> Iterator[Drawing]:
    """The playing take's centre of mass, with its path and the ground's force, and the take it is compared with."""
    action, compared = current_bake(rig), rig.surefoot.compared
    other = record.simulated(compared) if compared and compared != action else None
    if other and (row := other.row(frame)) is not None:
        yield _solid(other.capsules[row], other.radii, OTHER_TAKE, False)
    take = record.simulated(action) if action and rig.surefoot.show_forces else None
    if take and (row := take.row(frame)) is not None:
        yield Drawing(shapes.strip(take.centre), (*CENTRE[:3], 0.5))
        yield _solid(take.centre[None, [row, row]], CENTRE_SIZE * take.radii[[PELVIS]], CENTRE, True)
        pivot, weight = take.pivot[row], WEIGHT * np.linalg.norm(take.centre[0] - take.pivot[0])
        if take.force[row].any():
            yield Drawing(shapes.arrow(pivot, pivot + weight * take.force[row]), FORCE, True)
