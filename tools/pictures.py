"""Render the README's pictures from the demo's bakes, each with the character at several moments of one take."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import filming
import numpy as np
from command import quiet, run
from demo import SHOTS, TILE
from mathutils import Matrix, Vector
from PIL import Image
from recording import go_to

from surefoot.mannequin import add_mannequin

SIZE = (1200, 520)  # pixels
LENS = 85  # mm
SKY, SUN = (0.30, 0.42, 0.62), (1.0, 0.93, 0.82)
GROUND = ((0.085, 0.10, 0.125), (0.11, 0.128, 0.155))  # darker than the films', to set the figure off


@dataclass(frozen=True)
class Picture:
    shot: str
    seconds: tuple[float, ...]  # into the take: the moments that are shown
    bearing: float  # degrees about Z from +X, at which the camera stands
    tilt: float  # degrees
    width: float  # m that the picture spans
    spread: float = 0.0  # m by which each moment is moved to the right of the last, where they would overlap
    above: float = 0.0  # m over the hips' middle, at which the camera aims
    alone: bool = False  # whether to leave the props out


PICTURES = {
    "path": Picture("terrain", (0, 1.9, 2.9, 3.9, 4.9, 5.9, 6.9, 7.9, 8.9), 200, 7, 9.4, above=-0.1),
    "push": Picture("stumble", (1.9, 2.2, 2.35, 2.5, 2.75, 3.6), -90, 6, 6.6, spread=1.0),
    "fall": Picture("fall", (2.12, 2.33, 2.55, 3.2), 180, 6, 7.4, spread=1.9, above=0.3),
    "get-up": Picture("fall", (5.3, 7.0, 8.1, 9.9, 10.7, 11.4), 180, 6, 9.4, spread=1.5, above=0.3, alone=True),
    "bump": Picture("bump", (1.7, 1.92, 2.05, 2.3), -104, 6, 6.8, spread=1.6),
    "jump": Picture("jump", (0.3, 1.08, 1.33, 1.6, 1.85, 2.15), 180, 6, 6.8, spread=0.75, above=0.15),
    "snowboard": Picture("snowboard", (4.9, 5.2, 5.5, 5.8, 6.1), -135, -8, 9.2, above=-0.3),
}


def bake(picture: Picture) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    next(shot for shot in SHOTS if shot.name == picture.shot).bake(add_mannequin())


def freeze(picture: Picture) -> np.ndarray:
    """Leave a still copy of everything that moves at each moment, and return where the hips were."""
    context: Any = bpy.context
    scene, rig = context.scene, bpy.data.objects["Mannequin"]
    moving = [each for each in scene.objects if each.type == "MESH" and (each.parent or each.animation_data)]
    bearing, hips = np.radians(picture.bearing), []
    near, right = Vector((np.cos(bearing), np.sin(bearing), 0)), Vector((-np.sin(bearing), np.cos(bearing), 0))
    for number, second in enumerate(picture.seconds):
        go_to(scene.frame_start + round(second * scene.render.fps))
        place = rig.matrix_world @ rig.pose.bones["pelvis"].head
        shift = right * number * picture.spread - place.project(near) if picture.spread else Vector()
        hips.append(place + shift)
        for each in (each for each in moving if each.parent or not picture.alone):
            posed = each.evaluated_get(context.evaluated_depsgraph_get())
            still = bpy.data.objects.new(each.name, bpy.data.meshes.new_from_object(posed))
            still.matrix_world = Matrix.Translation(shift) @ posed.matrix_world
            scene.collection.objects.link(still)
    bpy.data.batch_remove(moving)
    return np.array(hips)


def light(bearing: float) -> None:
    """A low sun over the camera's shoulder, and a plain sky."""
    scene: Any = bpy.context.scene
    sun: Any = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.color, sun.data.angle = 3.6, SUN, np.radians(5)
    sun.rotation_euler = np.radians((50, 0, bearing + 45))
    scene.collection.objects.link(sun)
    scene.world.use_nodes = True
    colour, strength = scene.world.node_tree.nodes["Background"].inputs[:2]
    colour.default_value, strength.default_value = (*SKY, 1), 0.9


def render(picture: Picture, path: Path, samples: int, percent: int) -> None:
    scene: Any = bpy.context.scene
    hips = freeze(picture)
    camera = filming.set_up(*SIZE)
    camera.data.lens = LENS
    middle = (hips.min(axis=0) + hips.max(axis=0)) / 2 + (0, 0, picture.above)
    distance = picture.width * camera.data.lens / camera.data.sensor_width
    filming.aim(camera, middle, np.radians(picture.bearing), np.radians(picture.tilt), distance)
    if next(shot for shot in SHOTS if shot.name == picture.shot).floor:
        filming.add_floor(hips, 0.0, TILE, margin=120)
    for material in bpy.data.materials:
        for tile, darker in zip(filming.TILES, GROUND, strict=True):
            if np.allclose(material.diffuse_color[:3], tile):
                material.diffuse_color, material.specular_intensity = (*darker, 1), 0
    light(picture.bearing)
    scene.render.engine, scene.render.resolution_percentage, scene.view_settings.exposure = "CYCLES", percent, 0
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = samples, 2, False
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "picture.png")
        bpy.ops.render.render(write_still=True)
        with Image.open(scene.render.filepath) as image:
            image.convert("RGB").save(path, quality=88, optimize=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", nargs="+", choices=PICTURES, default=list(PICTURES), help="default: all")
    parser.add_argument("--draft", action="store_true", help="small and grainy, to try a view")
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for name in given.pictures:
        with quiet():
            bake(PICTURES[name])
            render(PICTURES[name], given.out / f"{name}.jpg", *((4, 50) if given.draft else (24, 100)))
        print(f"Wrote {given.out / name}.jpg")
    return 0


if __name__ == "__main__":
    run(main)
