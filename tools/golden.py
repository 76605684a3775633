"""Digests of every scenario's keys, to show that a change to the source changes no motion.

Record them before the change, and compare after it. They hold on one machine only.
"""

import argparse
import hashlib
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import filming  # noqa: F401  (it puts the benchmarks on the path)
import numpy as np
import rigs
import sets
from command import quiet, run
from demo import SHOTS

from surefoot import api
from surefoot.mannequin import Proportions

SIDEWAYS, FORWARDS = (1, 0, 0), (0, -1, 0)
GATES = [(2.5, -12), (-3, -24)]
TAKE_ARRAYS = ("root", "orientations", "phase", "ground_force")


def resumed(rig: Any) -> Any:
    api.walk(rig, seconds=6)
    return api.walk(rig, seconds=6, pushes=[api.Push(4.5, SIDEWAYS, 0.7)])


def through_a_worker(rig: Any) -> Any:
    others = [api.add_mannequin(location=(2 * number, 0, 0)) for number in (1, 2, 3)]
    return api.walk_many([rig, *others], cores=2, seconds=10, pushes=[api.Push(3, SIDEWAYS, 1.3)])[-1]


def stylised(_: Any) -> Any:
    if not rigs.available("kaykit_knight"):
        return api.walk(api.add_mannequin(proportions=Proportions(stature=1.0)), seconds=5)
    knight = rigs.load("kaykit_knight")
    return api.walk(knight.rig, cycle=knight.action, seconds=5)


def study_trial(rig: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        api.push_study(rig, trials=2, out=folder, energy=False, cores=1)
        return api.bake_trial(rig, trial=2, study=folder)


def pushed(impulse: float, direction: Any = SIDEWAYS, **keywords: Any) -> Callable[[Any], Any]:
    pushes = [api.Push(1, direction, impulse, phase=0.1)]
    return lambda rig: api.walk(rig, seconds=5, mid_stride=True, pushes=pushes, **keywords)


SCENARIOS: dict[str, Callable[[Any], Any]] = {f"demo {shot.name}": shot.bake for shot in SHOTS} | {
    "stairs": lambda rig: api.walk(rig, path=sets.curve([(0, 0), (0, -5)]), ground=sets.stairs(0.15)),
    "target": lambda rig: api.walk(rig, target=sets.link("Goal", None, (2, -3, 0)), speed=[(0, 1.3), (3, 0.7)]),
    "push": pushed(0.7, reaction=0.1),
    "standing push": lambda rig: api.walk(rig, seconds=4, speed=0, pushes=[api.Push(1, FORWARDS, 0.7)]),
    "fall": pushed(4),
    "hopeless push": pushed(1.6, rehearse=True),
    "rescued push": pushed(1.2, rehearse=True),
    "assist": pushed(2.2, FORWARDS, assist=1),
    "keyed collider": lambda rig: api.walk(
        rig, seconds=3, colliders=[sets.ball(0.3, {1: (2, -1, 1), 48: (-1, -1, 1)})]
    ),
    "stylised gait": stylised,
    "loop": lambda rig: api.walk(rig, loop="ROOT_MOTION"),
    "resumed": resumed,
    "worker": through_a_worker,
    "turning hops": lambda rig: api.jump(rig, height=0.25, turn=60, hops=2),
    "pushed jump": lambda rig: api.jump(rig, pushes=[api.Push(1.3, SIDEWAYS, 2)]),
    "open-loop jump": lambda rig: api.jump(rig, balance=False),
    "timed jump in a walk": lambda rig: api.walk(rig, seconds=9, jumps=[api.Jump(time=3)], assist=0.1),
    "snowboard on a plane": lambda rig: api.snowboard(rig, gates=GATES),
    "snowboard by the legs": lambda rig: api.snowboard(rig, gates=GATES, balance="LEGS"),
    "snowboard with no balance": lambda rig: api.snowboard(rig, slope=15, balance="OFF", seconds=5, lean=40),
    "snowboard fall": lambda rig: api.snowboard(rig, pushes=[api.Push(2, SIDEWAYS, 3)]),
    "study trial": study_trial,
}


def keys_of(action: Any) -> list[Any]:
    curves = action.layers[0].strips[0].channelbags[0].fcurves if bpy.app.version >= (4, 4) else action.fcurves
    return [(each.data_path, each.array_index, [tuple(key.co) for key in each.keyframe_points]) for each in curves]


def digests(result: Any) -> dict[str, str]:
    contents = {
        "keys": repr([keys_of(each) for each in (result.action, *result.collider_actions.values())]).encode(),
        "take": b"".join(np.ascontiguousarray(getattr(result.take, name)).tobytes() for name in TAKE_ARRAYS),
        "report": json.dumps(result.report, sort_keys=True, default=float).encode(),
        "words": repr((result.headline, result.details, result.warnings)).encode(),
    }
    return {name: hashlib.sha256(content).hexdigest()[:16] for name, content in contents.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("record", "compare"))
    parser.add_argument("--file", type=Path, default=Path("out/golden.json"))
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), metavar="SCENARIO")
    given = parser.parse_args()
    recorded = json.loads(given.file.read_text(encoding="utf-8")) if given.file.exists() else {}
    changes = 0
    for name in given.only:
        with quiet():
            bpy.ops.wm.read_factory_settings(use_empty=True)
            api.clear_cache()
            result = SCENARIOS[name](api.add_mannequin())
        found = digests(result)
        if given.action == "record":
            recorded[name] = found
        differing = [part for part, digest in found.items() if recorded.get(name, {}).get(part) != digest]
        print(f"{name:28} {result.headline:36} {'DIFFERENT ' + ', '.join(differing) if differing else 'equal'}")
        changes += bool(differing)
    if given.action == "record":
        given.file.parent.mkdir(parents=True, exist_ok=True)
        given.file.write_text(json.dumps(recorded, indent=1), encoding="utf-8")
    return int(changes > 0)


if __name__ == "__main__":
    run(main)
