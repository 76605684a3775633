"""Draw side and front strips of a walk into one PNG.

    contact_sheet.py cmu_02_01_walk                  bake a benchmark rig, and draw one cycle beside its source
    contact_sheet.py rigify_ik --source mannequin    the same, retargeted
    contact_sheet.py shot.blend --frames 40 90       draw what a saved scene plays, with its terrain and props

From a script, on the open scene: save(strips(rig, frames), "sheet.png").
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import filming
import measures
import numpy as np
import rigs
from command import quiet, run
from measures import Array
from PIL import Image, ImageDraw
from recording import go_to, meshes_of, metres_per_unit, record_cycle
from trial import Case, bake

TILE = (200, 300)  # pixels
VIEWS = {"side": np.pi / 2, "front": 0.0, "quarter": np.pi / 4, "back": np.pi}  # rad from the heading
TILT = np.radians(7)  # just enough to show the floor's grid

Strips = dict[str, list[Image.Image]]


def strips(
    rig: Any,
    frames: Sequence[float] | Array,
    *,
    label: str = "baked",
    views: Sequence[str] = ("side", "front"),
    heading: float | None = None,
    floor: float | None = 0.0,
    zoom: float = 1.0,
    tile: tuple[int, int] = TILE,
) -> Strips:
    """One strip for each view. `heading` defaults to the way that the rig travels. Pass `floor=None` on terrain.

    The scene is left with the render settings changed, and nothing added.
    """
    scene: Any = bpy.context.scene
    before = set(bpy.data.objects)
    if not meshes_of(rig):
        filming.add_sticks(rig)
    camera = filming.set_up(round(tile[0] * max(zoom, 1)), tile[1])  # wider, so that a whole stride still fits
    camera.data.sensor_fit = "VERTICAL"
    boxes = []
    for frame in frames:
        go_to(frame)
        points = filming.body_points(rig)
        boxes.append([np.median(filming.bone_heads(rig), axis=0), points.min(axis=0), points.max(axis=0)])
    centres, lows, highs = np.array(boxes).swapaxes(0, 1)
    height = float((highs - lows)[:, 2].max())
    centres += ((lows + highs) / 2 - centres).mean(axis=0)
    centres[:, 2] = (lows[:, 2] if floor is None else floor) + height / 2 / max(zoom, 1)
    if heading is None:
        x, y, _ = centres[-1] - centres[0]
        heading = float(np.arctan2(y, x)) if np.hypot(x, y) > 0.2 * height else -np.pi / 2
    if floor is not None:
        filming.add_floor(centres, floor, height / 4)
    camera.data.type, camera.data.ortho_scale = "ORTHO", 1.25 * height / zoom
    drawn: Strips = {}
    with tempfile.TemporaryDirectory() as folder, quiet():
        scene.render.image_settings.file_format, scene.render.filepath = "PNG", f"{folder}/tile.png"
        for view in views:
            for frame, centre in zip(frames, centres, strict=True):
                go_to(frame)
                filming.aim(camera, centre, heading + VIEWS[view], TILT, 2 * height)
                bpy.ops.render.render(write_still=True)
                image = Image.open(scene.render.filepath).convert("RGB")
                ImageDraw.Draw(image).text((4, 2), f"{label} {frame:.1f}", fill="black")
                drawn.setdefault(f"{view} {label}", []).append(image)
    for added in set(bpy.data.objects) - before:
        bpy.data.objects.remove(added)
    return drawn


def save(rows: Strips, path: str | Path) -> None:
    """Strips of one view are put next to each other, the side views first."""
    ordered = [rows[name] for name in sorted(rows, reverse=True)]
    width, height = ordered[0][0].size
    sheet = Image.new("RGB", (width * max(map(len, ordered)), height * len(ordered)))
    for row, images in enumerate(ordered):
        for column, image in enumerate(images):
            sheet.paste(image, (column * width, row * height))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path)


def _cycle_strips(
    character: rigs.Character, motion: measures.Recording, frames: Array, label: str, **options: Any
) -> Strips:
    x, y, _ = measures.heading(motion)
    toes = min(motion.joints["toe" + side][:, 2].min() for side in measures.SIDES) / metres_per_unit(character)
    floor = 0.0 if meshes_of(character.rig) else toes
    return strips(character.rig, frames, label=label, heading=np.arctan2(y, x), floor=floor, **options)


def compare(case: Case, start: float, count: int, **options: Any) -> Strips:
    """The source's cycle and the first baked cycle after `start` seconds, both from the left foot's passing."""
    phase = np.arange(count) / count
    source = rigs.load(case.source or case.rig)
    assert source.frames
    cycle = record_cycle(source, source.fps)
    first, last = source.frames
    period = source.period or last - first
    # A cycle that starts just as the foot passes shows no passing.
    passing = next(iter(measures.cycle_starts(cycle)), 0) * source.fps / cycle.rate + phase * period
    frames = first + np.where(passing > last - first, passing - period, passing)
    rows = _cycle_strips(source, cycle, frames, "source", **options)
    baked = bake(case, start + 6)
    print(*baked.result.warnings, sep="\n")
    starts = measures.cycle_starts(baked.take)
    starts = starts[starts >= start * baked.take.rate]
    begin, end = starts[:2] if len(starts) > 1 and not baked.result.fell else (0, len(baked.take) - 1)
    frames = baked.result.action.frame_range[0] + begin + phase * (end - begin)
    motion = baked.take[int(begin) : int(end) + 1]
    return rows | _cycle_strips(baked.character, motion, frames, "baked", **options)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subject", help="a benchmark rig's name, or a .blend file")
    parser.add_argument("--source", help="the benchmark rig whose cycle is retargeted")
    parser.add_argument("--start", type=float, default=3, help="seconds into the take")
    parser.add_argument("--frames", type=float, nargs=2, help="first and last frame of a .blend")
    parser.add_argument("--no-floor", action="store_true", help="the .blend has its own ground")
    parser.add_argument("--count", type=int, default=8, help="pictures in a strip")
    parser.add_argument("--views", nargs="+", choices=VIEWS, default=["side", "front"])
    parser.add_argument("--zoom", type=float, default=1, help="above 1 closes in on the feet")
    parser.add_argument("--out", default="out/contact_sheet.png")
    given = parser.parse_args()
    options = {"views": given.views, "zoom": given.zoom}
    if given.subject.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=given.subject)
        scene: Any = bpy.context.scene
        rig = next(each for each in scene.objects if each.type == "ARMATURE")
        first, last = given.frames or (scene.frame_start, scene.frame_end)
        frames = np.linspace(first, last, given.count)
        rows = strips(rig, frames, floor=None if given.no_floor else 0.0, **options)
    else:
        rows = compare(Case(given.subject, given.source), given.start, given.count, **options)
    save(rows, given.out)
    print(given.out)
    return 0


if __name__ == "__main__":
    run(main)
