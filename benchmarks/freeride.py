"""Snowboarding on natural slopes, over kickers, with spins and along paths, each beside its target."""

import argparse
import math
import sys
import time
from typing import Any

import bpy
import mountains
import numpy as np
import rigs
import sets
from command import quiet, run
from snowboard import MAIN, bake, baked_motion
from table import Row, finish, show

from surefoot import api
from surefoot.physics.behaviours.snowboard.surface import SNOWS
from surefoot.physics.scenarios.snowboard import RunRequest, simulate_run
from surefoot.runtime.background import complete
from surefoot.shots.characters import read_standing

JUMPS = ((0.5, 0), (1.0, 0), (1.5, 0), (1.0, 180), (1.0, -180), (1.5, 360), (1.5, -360))  # s of air, and ° of spin
PATHS = ((12, 2.0, 24.0), (20, 3.0, 28.0), (25, 4.0, 36.0))  # ° of slope, m to either side, and m for two turns


def over(name: str, mountain: mountains.Mountain, **keywords: Any) -> Any:
    with quiet():
        rig = rigs.load(name, fresh=True).rig
    return api.snowboard(
        rig, ground=sets.sheet(mountain.grid), gates=mountain.gates, speed=mountain.speed, snow=mountain.snow,
        stance="GOOFY" if mountain.goofy else "REGULAR", **keywords,
    )  # fmt: skip


def slopes(name: str, seeds: range) -> int:
    """Physics alone, with rehearsal. A clean run passes every gate, and ends upright and at rest."""
    with quiet():
        body = read_standing(rigs.load(name, fresh=True).rig, None, None).body
    seconds, costs, failed = [], [], []
    for seed in seeds:
        hill, start = mountains.natural(seed), time.process_time()
        request = RunRequest(ground=hill.terrain(), gates=hill.gates, snow=SNOWS[hill.snow], goofy=hill.goofy)
        take = complete(simulate_run(body, request)).take
        seconds.append(len(take.root) * take.interval)
        costs.append(time.process_time() - start)
        if not take.report["stopped"] or not all(gate["passed"] for gate in take.report["gates"]):
            failed.append(f"{seed} ({hill.title}{', fell' * (take.fall_time is not None)})")
    figures = {
        "clean": [len(seeds) - len(failed), "; ".join(failed)],
        "speed": sum(seconds) / sum(costs),
        "median": float(np.median(np.divide(seconds, costs))),
        "longest": max(costs),
    }
    rows = [
        Row("Clean", "clean", low=round(len(seeds) * 28 / 30)),
        Row("Simulated over CPU time", "speed", "×", low=3),
        Row("The same, of the median run", "median", "×"),
        Row("The longest run", "longest", "CPU s"),
    ]
    return show(f"{name}, {len(seeds)} natural slopes", rows, figures, False)


def jumps(name: str) -> int:
    misses = 0
    for seconds, spin in JUMPS:
        hill, start = mountains.kicker(seconds), time.process_time()
        result = over(name, hill, spins=[(hill.lip, spin)] * bool(spin))
        flight: dict[str, float] = max(result.report["flights"], key=lambda each: each["seconds"], default={})
        figures = result.report | flight | {"falls": result.fell, "warnings": result.warnings}
        figures |= {"passed": result.report["gates"][0]["passed"], "cost": time.process_time() - start}
        rows = [
            Row("Falls", "falls", high=0),
            Row("Passes the gate beyond", "passed", low=1),
            Row("Comes to rest", "stopped", low=1),
            Row("In the air", "seconds", "s", low=round(0.9 * seconds, 2)),
            Row("Spin", "spin", "°", low=spin - 20, high=spin + 20),
            Row("Board from the slope at landing", "landing_angle", "°", high=20),
            Row("Strength for the landing", "strength"),
            Row("Cost", "cost", "CPU s"),
        ]
        misses += show(f"{name}, {seconds:g} s of air with a spin of {spin}°", rows, figures, False)
    return misses


def paths(name: str) -> int:
    """From the board as Blender plays it, until it passes the end of the path."""
    figures, rows = {}, []
    for slope, width, length in PATHS:
        ys = np.arange(0, 2.5 * length, 0.05)
        line = np.column_stack([width * np.sin(math.tau * ys / length) * np.minimum(4 * ys / length, 1), -ys])
        with quiet():
            character = rigs.load(name, fresh=True)
        result = api.snowboard(character.rig, slope=slope, path=sets.curve(line[::10]))
        boards = baked_motion(character, result)[0][:, :2]
        gaps = np.linalg.norm(boards[boards[:, 1] > line[-10, 1], None] - line, axis=2).min(axis=1)
        figures[str(slope)] = [gaps.max() if result.report["stopped"] else math.inf, "fell" * result.fell]
        rows.append(Row(f"Furthest from the path, on {slope}°", str(slope), "m", high=1))
    return show(f"{name}, drawn paths", rows, figures, False)


def liveliness(name: str) -> int:
    """The range that each covers between the first gate and the last."""
    character, result = bake(name, slope=20, gates=mountains.natural(0).gates)
    bones, found = {role: character.rig.pose.bones[bone] for role, bone in character.bones.items()}, []
    for frame in range(result.report["gates"][0]["frame"], result.report["gates"][-1]["frame"]):
        bpy.context.scene.frame_set(frame)
        joints = [("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot")]
        limbs = [[bones[f"{role}_{side}"].head for role in limb] for limb in joints for side in "lr"]
        found.append([math.degrees((b - a).angle(c - b)) for a, b, c in limbs])
    ranges = np.ptp(found, axis=0)
    rows = [Row("The elbow that moves less", "elbow", "°"), Row("The knee that moves less", "knee", "°")]
    return show(f"{name}, through turns", rows, {"elbow": ranges[:2].min(), "knee": ranges[2:].min()}, False)


def memory(name: str) -> int:
    """Needs a process of its own to mean anything, so it comes first."""
    if sys.platform != "linux":
        return 0
    import resource

    with quiet():
        rigs.load(name, fresh=True)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    over(name, max(map(mountains.natural, range(4)), key=lambda hill: hill.grid.size))
    figures = {"memory": (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024}
    return show(f"{name}, memory", [Row("Added to the peak by a run", "memory", "MB", high=300)], figures, False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=MAIN)
    parser.add_argument("--cases", nargs="+", help="memory, jumps, paths, liveliness or slopes")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 30), help="the range of natural slopes")
    given = parser.parse_known_args()[0]
    cases: dict[str, Any] = {case.__name__: case for case in (memory, jumps, paths, liveliness)}
    cases["slopes"] = lambda name: slopes(name, range(*given.seeds))
    names = [name for name in given.rigs if rigs.available(name)]
    for name in set(given.rigs) - set(names):
        print(f"Not run: {name}. Its file is not in {rigs.FOLDER}; set SUREFOOT_RIGS.")
    return finish(sum(cases[title](name) for title in given.cases or cases for name in names))


if __name__ == "__main__":
    run(main)
