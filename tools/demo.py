"""Bake a demo shot, and write it as a .blend and an .mp4."""

import argparse
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import filming
import numpy as np
from command import quiet, run
from recording import go_to
from scipy.ndimage import gaussian_filter1d
from shot import Shot

from surefoot.mannequin import add_mannequin

STEADY = 0.4  # s over which the camera averages where the character is, so that it does not bob with each step
TILE = 0.5  # m
SHOTS: list[Shot] = [
    shot for file in sorted(Path(__file__).parent.glob("demo_*.py")) for shot in import_module(file.stem).SHOTS
]


def film(shot: Shot, folder: Path, size: tuple[int, int]) -> Any:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene: Any = bpy.context.scene
    rig = add_mannequin()
    result = shot.bake(rig)
    scene.frame_end = int(result.action.frame_range[1])
    _follow(rig, shot, filming.set_up(*size))
    go_to(scene.frame_start)
    render = scene.render
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format, render.ffmpeg.format, render.ffmpeg.codec = "FFMPEG", "MPEG4", "H264"
    render.filepath = f"//{shot.name}.mp4"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{shot.name}.blend"))
    bpy.ops.render.render(animation=True)
    return result


def _follow(rig: Any, shot: Shot, camera: Any) -> None:
    scene: Any = bpy.context.scene
    frames, centres = range(scene.frame_start, scene.frame_end + 1), []
    for frame in frames:
        go_to(frame)
        centres.append(rig.matrix_world @ rig.pose.bones["pelvis"].head)
    path = gaussian_filter1d(np.array(centres), STEADY * scene.render.fps, axis=0, mode="nearest")
    for frame, target, bearing in zip(frames, path, np.linspace(*shot.bearings, len(frames)), strict=True):
        filming.aim(camera, target, np.radians(bearing), np.radians(shot.tilt), shot.distance)
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    if shot.floor:
        filming.add_floor(path, 0.0, TILE, margin=40)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", nargs="+", choices=[shot.name for shot in SHOTS], default=["guard"])
    parser.add_argument("--all", action="store_true", help="make every shot")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 400), help="width and height in pixels")
    parser.add_argument("--out", type=Path, default=Path("out"))
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for shot in SHOTS:
        if given.all or shot.name in given.shots:
            print(f"Baking and rendering '{shot.name}'...")
            with quiet():
                result = film(shot, given.out.resolve(), given.size)
            print(*result.warnings, f"Wrote {given.out / shot.name}.blend and .mp4", sep="\n")
    return 0


if __name__ == "__main__":
    run(main)
