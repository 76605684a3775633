"""Whether real hand-made rigs hold their own walks. Exits with 1 if too few do.

`--folder` names a folder of rigs with an index.json. A file with no walk gets the built-in one.
"""

import argparse
import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import measures
import numpy as np
import rigs
import table
from command import quiet, run
from recording import go_to, meshes_of, record, record_take
from table import Row
from trial import ENDS, Figures, in_own_process, peak_mb, resident_mb

SECONDS, FIRST_BAKE = 15.0, 8.0
LEAST_HELD = 0.9
STANDARD_LEG = 0.85  # m
LONG_CLIP = 1.2  # cycles, from which a clip holds more than its cycle
FINE = 4  # samples of the source for each frame of the take
HOLDS = [
    Row("Falls", "falls", high=0),
    Row("Stumbles", "stumbles", high=0),
    Row("Style error, thighs and shins", "legs", "°", high=12),
    Row("Cycle time against the source's", "cycle", "%", 100, low=-15, high=15),
    Row("Bones from simulated joints", "joints", "cm", 100, high=2),
    Row("Constraints switched off", "switched", high=0),
]
OTHERS = [
    Row("Foot slide, for a 0.85 m leg", "slide", "cm", 100),
    Row("Foot on the ground", "contact", "%", 100),
    Row("Speed", "speed", "m/s"),
]
COSTS = [Row("First bake of 8 s", "cpu", "CPU s", high=10), Row("Memory", "memory", "MB", high=300)]


def constraints_on(rig: Any) -> set[tuple[str, str]]:
    bones = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
    return {(bone.name, each.name) for bone in bones for each in bone.constraints if each.enabled and each.influence}


def walked(name: str, seconds: float) -> tuple[rigs.Character, Any, Figures]:
    with quiet():
        character = rigs.load(name)
        if character.action:
            character.play()
        go_to(character.frames[0] if character.frames else 1)
    constraints, before = constraints_on(character.rig), resident_mb()
    from surefoot import api  # here, so that scipy and PyBullet count as Surefoot's memory

    cycle = {"cycle": character.action, "frames": character.frames}
    started = time.process_time()
    result = api.walk(character.rig, seconds=seconds, **(cycle if character.action else {"source": api.BUILT_IN_WALK}))
    figures = {"cpu": time.process_time() - started, "memory": peak_mb() - before}
    go_to(result.action.frame_range[0])
    return character, result, figures | {"switched": len(constraints - constraints_on(character.rig))}


def measure(name: str) -> Figures:
    character, result, figures = walked(name, SECONDS)
    rig, unit = character.rig, result.report["metres_per_unit"]
    if bpy.context.mode == "EDIT_MESH":  # as it was saved; such a mesh gives no vertices
        bpy.ops.object.mode_set(mode="OBJECT")
    figures |= {"falls": int(result.fell), "stumbles": len(result.report["stumbles"])}
    figures["warnings"] = [result.headline, *result.warnings]
    if not meshes_of(rig):  # its floor is that of its toe joints
        feet = {side: rig.data.bones.get(character.bones["foot" + side]) for side in measures.SIDES}
        toes = {"toe" + side: foot.children[0].name for side, foot in feet.items() if foot and foot.children}
        character = replace(character, bones=character.bones | toes)
    whole = record_take(character, result.action, unit)
    named = record_take(replace(character, bones={name: name for name in result.joints}), result.action, unit)
    figures["joints"] = measures.joint_error(named, {name: path * unit for name, path in result.joints.items()})
    if result.fell:
        return figures
    take = whole[round(ENDS * whole.rate) : -round(ENDS * whole.rate)]
    footing = measures.footing(take, result.report["floor"] * unit if take.soles else measures.bare_floor(take))
    figures |= {"contact": footing.contact, "speed": measures.speed(take)}
    if len(footing.slides):
        figures["slide"] = footing.slides.mean() * STANDARD_LEG / measures.leg_length(take)
    if not character.action:
        with quiet():
            character, rig = rigs.load("mannequin"), None
    assert character.frames
    character.play()
    first, last = character.frames
    if rig and last - first > LONG_CLIP * np.ptp(result.report["cycle_frames"]):
        first, last = result.report["cycle_frames"]  # were that not one cycle, the style error would show it
    rate, starts = FINE * take.rate, measures.cycle_starts(take)
    source = record(character, np.arange(first, last + 1e-3, character.fps / rate), rate, unit if rig else 1)
    if len(starts) > 1:
        figures["legs"] = measures.style(take, source).mean(measures.LEGS)
        figures["cycle"] = np.median(np.diff(starts)) / take.rate * character.fps / (last - first) - 1
    return figures


def main() -> int:
    if sys.argv[1:2] == ["--one"]:
        folder, name, kind, out = sys.argv[2:]
        rigs.add_folder(Path(folder))
        figures = measure(name) if kind == "holds" else walked(name, FIRST_BAKE)[2]
        Path(out).write_text(json.dumps(figures, default=float))
        return 0
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=rigs.FOLDER.with_name("handmade"))
    parser.add_argument("--rigs", nargs="+", default=[""], help="only the files whose names contain one of these")
    parser.add_argument("--costs", action="store_true", help="also time a first bake of each")
    parser.add_argument("--verbose", action="store_true", help="also print all warnings")
    given = parser.parse_known_args()[0]
    if not (given.folder / "index.json").exists():
        print(f"Not run: {given.folder} has no index.json.")
        return 0
    names = [name for name in rigs.add_folder(given.folder) if any(word in name for word in given.rigs)]
    failed, misses = [], 0
    for name in names:
        figures = in_own_process(__file__, "--one", str(given.folder), name, "holds")
        failed += [name] * bool(table.show(name, HOLDS + OTHERS, figures, given.verbose))
        if given.costs:
            figures = in_own_process(__file__, "--one", str(given.folder), name, "cost")
            misses += sum(not row.show(figures) for row in COSTS)
    print(f"\n{len(names) - len(failed)} of {len(names)} hold. Those that do not: {', '.join(failed) or 'none'}")
    return table.finish(misses + (len(failed) > (1 - LEAST_HELD) * len(names)))


if __name__ == "__main__":
    run(main)
