"""Snowboard runs: gates, carving, braking, bindings, energy, balance and speed, each beside its target."""

import argparse
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
import rigs
import sets
from command import quiet, run
from measures import Array
from recording import go_to
from table import Row, finish, show

from surefoot import api
from surefoot.physics.behaviours.snowboard.surface import SNOWS, Slope
from surefoot.physics.scenarios.snowboard import RunRequest, simulate_run
from surefoot.runtime.background import complete
from surefoot.shots.characters import read_standing

MAIN = ("mannequin", "quaternius_mannequin")
SLOPES = (12, 20, 28)  # degrees
COURSE = np.array([(2.5, -12), (-3, -24), (2, -36), (-2.5, -48), (3, -60), (-3, -72)])
BRAKING_SPEED = 8.0  # m/s
FAR_FORWARD = 60  # degrees
LIMITS = (4.5, 6.5, 9.0)  # m/s
# Heights at Y on a slope of 15°.
TERRAINS: dict[str, Callable[[Array], Array]] = {
    "a drop of 0.4 m": lambda y: -0.4 * (y < -16),
    "a drop of 0.8 m": lambda y: -0.8 * (y < -21),
    "a kicker 0.6 m high": lambda y: 0.3 * np.clip(-y - 15, 0, 2) * (y > -17.1),
    "rollers 0.2 m high": lambda y: 0.1 * np.sin(y * math.tau / 6) * (y < -6),
}


def random_course(seed: int) -> Array:
    chance = np.random.default_rng(seed)
    sides = chance.choice([-1, 1]) * (-1) ** np.arange(6)
    return np.column_stack([sides * chance.uniform(2, 3, 6), -np.cumsum(chance.uniform(11, 13, 6))])


def bake(name: str, **keywords: Any) -> tuple[rigs.Character, Any]:
    with quiet():
        character = rigs.load(name, fresh=True)
    return character, api.snowboard(character.rig, **keywords)


def baked_motion(character: rigs.Character, result: Any) -> tuple[Array, Array]:
    """From the scene as Blender plays it, in metres: the board's places (n, 3), and the feet's on it (n, 2, 3)."""
    rig, (first, last), boards, feet = character.rig, result.action.frame_range, [], []
    for frame in range(int(first), int(last) + 1):
        go_to(frame)
        onto = result.board.matrix_world.inverted() @ rig.matrix_world
        boards.append(result.board.matrix_world.translation.copy())
        feet.append([onto @ rig.pose.bones[character.bones[role]].head for role in ("foot_l", "foot_r")])
    scale = result.report["metres_per_unit"]
    return np.array(boards) * scale, np.array(feet) * scale


def gates(name: str) -> int:
    misses = 0
    for slope in SLOPES:
        character, result = bake(name, slope=slope, gates=COURSE.tolist())
        boards, feet = baked_motion(character, result)
        distances = np.linalg.norm(boards[:, None, :2] - COURSE, axis=2)
        first, last = distances.argmin(axis=0)[[0, -1]]
        steps = np.linalg.norm(np.diff(boards[first : max(last, first + 1) + 1], axis=0), axis=1)
        edges = np.sign([result.trace.rolls[round(g["time"] / result.take.interval)] for g in result.report["gates"]])
        figures = result.report | {
            "falls": result.fell,
            "furthest": distances.min(axis=0).max(),
            "mean": steps.mean() * bpy.context.scene.render.fps,
            "feet": np.linalg.norm(feet - feet[0], axis=2).max(),
            "changes": np.count_nonzero(edges[1:] * edges[:-1] < 0),
            "warnings": result.warnings,
        }
        rows = [
            Row("Falls", "falls", high=0),
            Row("Comes to rest", "stopped", low=1),
            Row("Top speed", "top_speed", "m/s"),
            Row("Furthest from a gate", "furthest", "m", high=1),
            Row("Speed after the first gate", "mean", "m/s", low=5),
            Row("Edge changes between gates", "changes", low=5 if slope == SLOPES[0] else -math.inf),
            Row("Median slip angle", "slip_angle", "°", high=20 if slope == SLOPES[0] else math.inf),
            Row("Feet move on the board", "feet", "cm", 100, high=1),
            Row("Most work by the snow in a step", "most_snow_work", "mJ", 1000, high=0),
        ]
        misses += show(f"{name}, six gates on {slope}°", rows, figures, False)
    return misses


def courses(name: str, count: int) -> int:
    """Physics alone, on each of the slopes in turn. A clean run passes every gate, and ends upright and at rest."""
    with quiet():
        body = read_standing(rigs.load(name, fresh=True).rig, None, None).body
    start, seconds, failed = time.process_time(), 0.0, []
    for seed in range(count):
        slope = SLOPES[seed % len(SLOPES)]
        request = RunRequest(ground=Slope(math.radians(slope)), gates=tuple(map(tuple, random_course(seed).tolist())))
        take = complete(simulate_run(body, request)).take
        seconds += len(take.root) * take.interval
        if not take.report["stopped"] or not all(gate["passed"] for gate in take.report["gates"]):
            failed.append(f"{seed} ({slope}°)")
    figures = {"clean": [count - len(failed), " ".join(failed)], "speed": seconds / (time.process_time() - start)}
    rows = [Row("Clean", "clean", low=round(count * 28 / 30)), Row("Simulated over CPU time", "speed", "×", low=3)]
    return show(f"{name}, {count} random courses", rows, figures, False)


def braking(name: str) -> int:
    """From the last moment at which the rider, on a fast run, has the speed in question."""
    result = bake(name, slope=20, speed=BRAKING_SPEED + 1)[1]
    speeds, figures = np.linalg.norm(result.trace.centre_velocities, axis=1), {"falls": result.fell}
    if result.report["stopped"] and result.report["braking_speed"] >= BRAKING_SPEED:
        figures["distance"] = speeds[np.flatnonzero(speeds >= BRAKING_SPEED)[-1] :].sum() * result.take.interval
    rows = [
        Row("Falls", "falls", high=0),
        Row(f"From {BRAKING_SPEED:g} m/s to rest", "distance", "m", high=15),
        Row("Speed when told to brake", "braking_speed", "m/s"),
        Row("From then to rest", "braking_distance", "m"),
    ]
    return show(f"{name}, braking on 20°", rows, figures | {k: v for k, v in result.report.items() if v}, False)


def limit(name: str) -> int:
    """From the end of the first turn until the stop."""
    figures, rows = {}, []
    for speed in LIMITS:
        result = bake(name, slope=20, speed=speed, seconds=12, stop=False)[1]
        speeds = np.linalg.norm(result.trace.centre_velocities, axis=1)[round(4 / result.take.interval) :]
        figures[str(speed)] = [speeds.mean(), f"at most {speeds.max():.1f}" + ", fell" * result.fell]
        rows.append(Row(f"Mean speed under a limit of {speed:g}", str(speed), "m/s", high=1.15 * speed))
    return show(f"{name}, no gates on 20°", rows, figures, False)


def snows(name: str) -> int:
    figures = {}
    for snow in (snow for snow in SNOWS if snow != "GROOMED"):
        report = bake(name, slope=20, snow=snow, gates=COURSE.tolist())[1].report
        passed = sum(gate["passed"] for gate in report["gates"]) * report["stopped"]
        figures[snow] = [passed, f"{report['speed']:.1f} m/s, slip {report['slip_angle']:.0f}°"]
    rows = [Row(f"Gates passed before a stop, on {snow}", snow, low=len(COURSE)) for snow in figures]
    return show(f"{name}, other snows on 20°", rows, figures, False)


def terrain(name: str) -> int:
    figures = {}
    for title, feature in TERRAINS.items():
        with quiet():
            rig = rigs.load(name, fresh=True).rig
        x, y = np.meshgrid(np.arange(-20, 20.1, 0.5), np.arange(-60, 5, 0.25), indexing="ij")
        ground = sets.sheet(np.stack([x, y, 0.27 * y + feature(y)], axis=-1))
        result = api.snowboard(rig, ground=ground, seconds=7.5, stop=False)
        figures[title] = [result.fell, f"{result.report['air_time']:.2f} s in the air"]
    return show(f"{name}, terrain", [Row(f"Falls at {title}", title, high=0) for title in figures], figures, False)


def glide(name: str) -> int:
    result = bake(name, slope=20, drag=0, balance="OFF", seconds=3)[1]
    speeds = np.linalg.norm(result.trace.velocities, axis=1)
    gain = np.polyfit(np.arange(len(speeds)) * result.take.interval, speeds, 1)[0] / 9.81 / math.sin(math.radians(20))
    row = Row("Acceleration over g·sin(slope)", "gain", "%", 100, low=98, high=102)
    return show(f"{name}, a flat board with no drag", [row], {"gain": gain}, False)


def balance(name: str) -> int:
    figures = {}
    for mode in ("EDGE", "LEGS", "OFF"):
        figures[mode] = bake(name, slope=12, lean=FAR_FORWARD, balance=mode, seconds=8, stop=False)[1].fell
        report = bake(name, slope=12, gates=COURSE.tolist(), balance=mode)[1].report
        figures["gates " + mode] = [sum(gate["passed"] for gate in report["gates"]), "fell" * bool(report["fall_time"])]
    rows = [
        Row("Leaning, falls with EDGE", "EDGE", high=0),
        Row("Leaning, falls with LEGS", "LEGS"),
        Row("Leaning, falls with OFF", "OFF", low=1),
        *(Row(f"Gates passed with {mode}", "gates " + mode) for mode in ("EDGE", "LEGS", "OFF")),
    ]
    return show(f"{name}, balance on 12°", rows, figures, False)


def others(name: str) -> int:
    """The course is scaled by the length of the legs."""
    with quiet():
        character = read_standing(rigs.load(name, fresh=True).rig, None, None)
    places = (COURSE * character.body.size + character.placement.position[:2]) / character.measured.scale
    result = api.snowboard(character.rig, slope=20, gates=places.tolist())
    figures = {"falls": result.fell, "passed": sum(gate["passed"] for gate in result.report["gates"])}
    rows = [Row("Falls", "falls", high=0), Row("Comes to rest", "stopped", low=1), Row("Gates passed", "passed", low=5)]
    return show(f"{name}, six gates on 20°", rows, result.report | figures, False)


def memory(name: str) -> int:
    """Needs a process of its own to mean anything, so it comes first."""
    if sys.platform != "linux":
        return 0
    import resource

    with quiet():
        rig = rigs.load(name, fresh=True).rig
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    api.snowboard(rig, gates=COURSE.tolist())
    figures = {"memory": (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024}
    return show(f"{name}, memory", [Row("Added to the peak by a run", "memory", "MB", high=300)], figures, False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only the rigs whose names contain one of these")
    parser.add_argument(
        "--cases", nargs="+", help="memory, gates, courses, braking, limit, snows, terrain, glide, balance or others"
    )
    parser.add_argument("--courses", type=int, default=30, help="how many random courses")
    given = parser.parse_known_args()[0]
    cases: dict[str, Callable[[str], int]] = {
        case.__name__: case for case in (memory, gates, braking, limit, snows, terrain, glide, balance, others)
    }
    cases["courses"] = lambda name: courses(name, given.courses)
    misses, rest = 0, [name for name, entry in rigs.FILES.items() if name not in MAIN and entry.bones]
    for title in given.cases or cases:
        for name in rest if title == "others" else MAIN:
            if not any(word == name if word in MAIN else word in name for word in given.rigs):
                continue
            if rigs.available(name):
                misses += cases[title](name)
            else:
                print(f"Not run: {name}. Its file is not in {rigs.FOLDER}; set SUREFOOT_RIGS.")
    return finish(misses)


if __name__ == "__main__":
    run(main)
