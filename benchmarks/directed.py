"""Directed walks: paths, targets, standing, pace and terrain. Exits with 1 if a target is missed."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import measures
import numpy as np
import rigs
import sets
import table
from command import quiet, run
from measures import Array, Recording
from recording import mesh_ground, metres_per_unit, record_take, world_points
from scipy.spatial import KDTree
from table import Row
from trial import Case, Figures, in_own_process, peak_mb, resident_mb

RIGS = [Case("mannequin"), Case("quaternius_mannequin"), Case("cmu_02_01_walk")]
STEADY = 9.0  # s of a straight walk, of which the first two are left out
LIMB = 0.09  # legs: the thickness of a shin, so bones that are nearer than this touch
REST = 0.25  # s at the end over which stillness is measured
MIDWAY = (1.8, 3.5)  # m ahead of the start, which lie on a flight of stairs
SHORT = 20.0  # m of path, against ten times that

UP = Row("Stays up", "upright", low=1)
ON_PATH = [
    UP,
    Row("Hips from the path", "astray", "m", high=0.2),
    Row("Foot slide, mean step", "slide", "cm", 100, high=1.5),
]
AT_END = [Row("Hips from the end", "short", "m", high=0.1), Row("Hips' speed at the end", "drift", "cm/s", 100, high=3)]
TURNING = [UP, Row("Gap between the legs", "gap", "cm", 100, low=0), *AT_END]
TERRAIN = [
    UP,
    Row("Penetration", "penetration", "cm", 100, high=1),
    Row("Foot slide, mean step", "slide", "cm", 100),
    *AT_END,
]
STAIRS = [*TERRAIN, Row("Speed, of that on the level", "climbing", "%", 100, low=60)]
GROWTH = [
    UP,
    Row("Set-up, a million triangles", "set_up", "s", high=5),
    Row("CPU a second of take, long ÷ short", "time", "×", high=1.15),
    Row("Memory ÷ take, long ÷ short", "memory", "×", high=1),
]


@dataclass(frozen=True)
class Walked:
    take: Recording
    ground: measures.Ground
    figures: Figures = field(default_factory=dict)


def walk(name: str, scenery: Callable[[], dict[str, Any]] = dict, **keywords: Any) -> Walked:
    """Walk a fresh rig. `scenery` builds objects in metres, for a character at the origin who faces -Y."""
    from surefoot import api

    with quiet():
        character = rigs.load(name)
    unit, objects = metres_per_unit(character), scenery()
    for each in objects.values():
        each.scale, each.location = each.scale / unit, each.location / unit
    result = api.walk(character.rig, cycle=character.action, frames=character.frames, **objects, **keywords)
    take = record_take(character, result.action, unit)
    ground: measures.Ground = result.report["floor"] * unit if take.soles else measures.bare_floor(take)
    if "ground" in objects:
        ground = mesh_ground(objects["ground"], unit)
    fell = result.fell or measures.fell(take, ground)
    return Walked(take, ground, {"upright": float(not fell), "warnings": result.warnings})


def arrival(take: Recording, goal: Array) -> Figures:
    hips = take.hips[-1 - round(REST * take.rate) :, :2]
    return {"short": np.linalg.norm(hips[-1] - goal), "drift": np.linalg.norm(hips[-1] - hips[0]) / REST}


def leg_gap(take: Recording) -> float:
    """The least distance between the two legs' bones, from mid-thigh to toe, less a limb's thickness."""
    shares, legs = np.linspace(0, 1, 12)[:, None, None], []
    for side in measures.SIDES:
        hip, knee, ankle, toe = (take.joints[role + side] for role in ("thigh", "shin", "foot", "toe"))
        bones = (((hip + knee) / 2, knee), (knee, ankle), (ankle, toe))
        legs.append(np.concatenate([start + shares * (end - start) for start, end in bones]))
    least = min(np.linalg.norm(legs[1] - point, axis=-1).min() for point in legs[0])
    return float(least - LIMB * measures.leg_length(take))


def along(name: str, points: Any, cyclic: bool = False, ground: Callable[[], Any] | None = None) -> Figures:
    walked = walk(name, lambda: {"path": sets.curve(points, cyclic=cyclic)} | ({"ground": ground()} if ground else {}))
    take, line = walked.take, np.array([*points, *points[: int(cyclic)]], float)
    fine = np.linspace(line[:-1], line[1:], 200).reshape(-1, 2)
    footing = measures.footing(take, walked.ground)
    return walked.figures | arrival(take, line[-1]) | {
        "astray": KDTree(fine).query(take.hips[:, :2])[0].max(),
        "slide": footing.slides.mean() if len(footing.slides) else np.nan,
        "penetration": footing.penetration,
        "gap": leg_gap(take),
        "midway": np.ptp(MIDWAY) * take.rate / max(np.histogram(-take.hips[:, 1], MIDWAY)[0].item(), 1),
    }  # fmt: skip


def over(ground: Callable[[], Any], length: float) -> Callable[[str], Figures]:
    return partial(along, points=[(0, 0), (0, -length)], ground=ground)


def on_stairs(name: str, rise: float) -> Figures:
    figures = over(partial(sets.stairs, rise), 5.5)(name)
    return figures | {"climbing": figures["midway"] / plain(name)["speed"]}


def ramp(degrees: float) -> Any:
    rise = 4 * np.tan(np.radians(degrees))
    return sets.profile([(-2, 0), (1.5, 0), (5.5, rise), (9, rise)])


def bumps() -> Any:
    """Hummocks of ± 5 cm, about a metre apart, that are out of step with any stride."""
    xs, ys = np.arange(-2, 2, 0.05), np.arange(-9, 2, 0.05)
    return sets.land(lambda x, y: 0.05 * np.sin(5.3 * y) * np.cos(3.1 * x + 0.9 * y), xs, ys)


def to_target(name: str) -> Figures:
    goal = np.array([3.0, -4.0])
    walked = walk(name, lambda: {"target": sets.link("Target", location=(*goal, 0))})
    return walked.figures | arrival(walked.take, goal)


def standing(name: str) -> Figures:
    walked = walk(name, seconds=60, speed=0)
    feet = np.array([walked.take.joints[role + side] for role in ("foot", "toe") for side in measures.SIDES])
    return walked.figures | {"moved": np.linalg.norm(feet - feet[:, :1], axis=-1).max()}


def paced(name: str, **keywords: Any) -> Figures:
    """Speed (m/s), stride (m), and the standing knee's bend (degrees) as the other foot passes it."""
    walked = walk(name, seconds=STEADY, mid_stride=True, **keywords)
    take = walked.take[round(2 * walked.take.rate) :]
    if not walked.figures["upright"] or len(marks := measures.cycle_starts(take)) < 3:
        return walked.figures | dict.fromkeys(("speed", "stride", "knee"), np.nan)
    speed, directions = measures.speed(take), take.directions()
    knee = np.interp(marks, np.arange(len(take)), measures.angle(directions["thigh_r"], directions["shin_r"]))
    return walked.figures | {"speed": speed, "stride": speed * np.diff(marks).mean() / take.rate, "knee": knee.mean()}


@cache
def plain(name: str) -> Figures:
    return paced(name)


def at_speed(name: str, factor: float) -> Figures:
    figures = paced(name, speed=factor * plain(name)["speed"])
    return figures | {"error": figures["speed"] / plain(name)["speed"] / factor - 1}


def at_stride(name: str, factor: float) -> Figures:
    figures = paced(name, stride=factor)
    return figures | {"error": figures["stride"] / plain(name)["stride"] / factor - 1}


def crouched(name: str, degrees: float) -> Figures:
    """A cycle that is already bent further than the request stays as it is."""
    figures = paced(name, crouch=degrees)
    return figures | {"error": figures["knee"] - max(degrees, plain(name)["knee"])}


def cost(name: str, length: float) -> Figures:
    """Of a winding walk over a million triangles. It is to be run in a process of its own."""
    from surefoot import api

    with quiet():
        character = rigs.load(name)
    xs, ys = np.linspace(-10, 10, 251), np.linspace(-10 * SHORT - 10, 10, 2001)
    ground = sets.land(lambda x, y: 0.2 * np.sin(x / 2) * np.sin(y / 3), xs, ys)
    path = sets.curve([(np.sin(ahead / 3), -ahead) for ahead in np.arange(0, length + 0.1, 0.25)])
    for each in (ground, path):
        each.scale = each.scale / metres_per_unit(character)
    world_points(ground)  # Blender's own evaluation of the mesh is not Surefoot's cost
    before, started = resident_mb(), time.process_time()
    steps = api.walk_steps(character.rig, cycle=character.action, frames=character.frames, path=path, ground=ground)
    next(steps), next(steps)
    ready = time.process_time()
    try:
        while True:
            next(steps)
    except StopIteration as finished:
        result = finished.value
    seconds = np.ptp(result.action.frame_range) / rigs.scene_fps()
    spent = {"time": (time.process_time() - ready) / seconds, "memory": (peak_mb() - before) / seconds}
    return spent | {"set_up": ready - started, "upright": float(not result.fell), "warnings": result.warnings}


def growth(name: str) -> Figures:
    short, long = (in_own_process(__file__, "--cost", name, str(length)) for length in (SHORT, 10 * SHORT))
    if "time" not in short or "time" not in long:
        return long if "time" in short else short
    return long | {key: long[key] / short[key] for key in ("time", "memory")}


def _trials() -> dict[str, tuple[Callable[[str], Figures], list[Row]]]:
    turns, ahead = np.linspace(0, 2 * np.pi, 120, endpoint=False), np.linspace(0, 14, 141)
    circle = np.column_stack([2 - 2 * np.cos(turns), -2 * np.sin(turns)]).tolist()
    slalom = np.column_stack([np.sin(2 * np.pi * ahead / 7), -ahead]).tolist()
    within = [UP, Row("Against the request", "error", "%", 100, low=-5, high=5)]
    knee = [UP, Row("Knee at mid-stance, off by", "error", "°", low=-5, high=5)]
    return {
        "circle": (partial(along, points=circle, cyclic=True), ON_PATH + AT_END),
        "slalom": (partial(along, points=slalom), ON_PATH + AT_END),
        "target": (to_target, [UP, *AT_END]),
        "corner": (partial(along, points=[(0, 0), (0, -3), (3, -3)]), TURNING),
        "about-turn": (partial(along, points=[(0, 0), (0, -3), (0, 0)]), TURNING),
        "standing": (standing, [UP, Row("Feet move", "moved", "mm", 1000, high=5)]),
        **{f"speed {each}": (partial(at_speed, factor=each), within) for each in (0.4, 0.7, 1.25, 1.5)},
        **{f"stride {each}": (partial(at_stride, factor=each), within) for each in (0.6, 1.2)},
        **{f"crouch {each}": (partial(crouched, degrees=each), knee) for each in (20, 30, 60)},
        "ramp up": (over(partial(ramp, 15), 7), TERRAIN),
        "ramp down": (over(partial(ramp, -15), 7), TERRAIN),
        "bumps": (over(bumps, 7), TERRAIN),
        "stairs up": (partial(on_stairs, rise=0.15), STAIRS),
        "stairs down": (partial(on_stairs, rise=-0.15), STAIRS),
        "growth": (growth, GROWTH),
    }


def main() -> int:
    if sys.argv[1:2] == ["--cost"]:
        name, length, out = sys.argv[2:]
        Path(out).write_text(json.dumps(cost(name, float(length)), default=float))
        return 0
    trials = _trials()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only the rigs whose names contain one of these")
    parser.add_argument("--cases", nargs="+", default=[""], help=f"only those that start so: {', '.join(trials)}")
    parser.add_argument("--verbose", action="store_true", help="also print all warnings")
    given, misses = parser.parse_known_args()[0], 0
    cases = table.chosen(RIGS, given.rigs)
    for case, (title, (trial, rows)) in product(cases, trials.items()):
        # Growth takes minutes, and does not depend on the rig.
        if title.startswith(tuple(given.cases)) and (title != "growth" or case == cases[0]):
            misses += table.show(f"{case}: {title}", rows, trial(case.rig), given.verbose)
    return table.finish(misses)


if __name__ == "__main__":
    run(main)
