"""How fast Surefoot bakes, as ratios to a trained policy's playback and to Bullet alone, taken in alternation."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import bpy
import numpy as np
import rigs
from command import quiet, run
from table import Row, finish, show
from trial import Figures, peak_mb, resident_mb

from surefoot import api
from surefoot.physics.maths.products import numpy_has_blas
from surefoot.physics.world.bullet import World
from surefoot.runtime.background import complete
from surefoot.runtime.workers import usable_cores
from surefoot.shots import walk as shot
from surefoot.shots.prepared import Prepared

PEER = rigs.FOLDER.parent / "peers" / "deepmimic_baseline.py"
BONES = 65
CROWD = 8
# Of a 30 s shot: at the start of its last fifth, which is the worst place, and in the middle of it.
EDITS = {f"{what} at {when} s": (what, when) for what in ("push", "new speed") for when in (24, 27)}
SHARES = ("reading", "gait", "bullet", "control", "baking")
ENABLING = """
import bpy, json, os, sys, time
started = time.perf_counter()
import surefoot
surefoot.register()
seconds, heavy = time.perf_counter() - started, len({"scipy", "pybullet"} & set(sys.modules))
with open(sys.argv[1], "w") as out:
    json.dump({"enabling": seconds, "heavy": heavy}, out)
os._exit(0)
"""
ROWS = {
    "walk": [
        Row("Walking, baking included", "walking", "× real"),
        Row("The peer", "peer", "× real"),
        Row("Bullet alone", "bullet", "× real"),
        Row("Walking against the peer", "against peer", "×", low=1, optional=True),
        Row("Walking against Bullet alone", "against bullet", "×"),
        *(Row(f"  {part.capitalize()}", f"{part} share", "%", 100) for part in SHARES),
    ],
    "click": [
        Row(f"10 s shot, {BONES} bones, first bake", "click", "s"),
        Row("Against the peer's 10 s", "click against peer", "×", high=2, optional=True),
    ],
    "rebake": [Row(f"Of a full bake: {edit}", edit, "×", high=0.35) for edit in EDITS],
    "crowd": [Row(f"{CROWD} characters, 2 cores against 1", "crowd", "×", low=1.7, optional=True)],
    "long": [
        Row("Time, against a tenth as long", "long", "×", high=11),
        Row("Memory that the bake adds", "memory", "MB", high=500),
        Row("Memory with Blender's own", "peak", "MB"),
    ],
    "enable": [Row("Enabling the add-on", "enabling", "s", high=0.1), Row("Heavy libraries loaded", "heavy", high=0)],
}  # fmt: skip


def character(name: str, fresh: bool = True) -> tuple[Any, dict[str, Any]]:
    """A rig with its keywords, given animated fingers until it has `BONES` bones."""
    with quiet():
        loaded = rigs.load(name, fresh=fresh)
    rig, (first, last) = loaded.rig, loaded.frames or (0, 0)
    loaded.play()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    added = []
    for number in range(BONES - len(rig.data.bones)):
        hand, bone = rig.data.edit_bones[loaded.bones["hand_" + "lr"[number % 2]]], rig.data.edit_bones.new("finger")
        bone.parent, bone.head, bone.tail = hand, hand.tail, hand.tail + hand.vector / 3
        added.append(bone.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    for finger in added:
        for frame, curl in ((first, 0.0), ((first + last) / 2, 0.1), (last, 0.0)):
            rig.pose.bones[finger].rotation_quaternion.x = curl
            rig.pose.bones[finger].keyframe_insert("rotation_quaternion", frame=frame)
    return rig, {"cycle": loaded.action, "frames": loaded.frames}


def cpu(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    started = time.process_time()
    result = work(*arguments, **keywords)
    assert not result.fell, "a fall is cheaper than a walk"
    return time.process_time() - started


def first_bake(rig: Any, **keywords: Any) -> float:
    api.clear_cache()
    return cpu(api.walk, rig, **keywords)


def peer() -> float | None:
    """Simulated seconds for each CPU second. It keeps its usual NumPy, whatever PYTHONPATH puts first."""
    if not PEER.exists():
        return None
    answer = subprocess.run(
        [sys.executable, "-E", str(PEER), "--speed-only"], capture_output=True, check=True, text=True
    )
    return float(json.loads(answer.stdout)["sim_s_per_cpu_s"])


@contextmanager
def breakdown() -> Iterator[dict[str, float]]:
    """CPU seconds by part. Control is whatever these leave."""
    spent: Any = Counter()

    def timed(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            started, inner = time.process_time(), spent.total()
            result = work(*arguments, **keywords)
            spent[part] += time.process_time() - started - (spent.total() - inner)
            return result

        return call

    def timed_steps(part: str, steps: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            yield from ()
            return timed(part, complete)(steps(*arguments, **keywords))

        return call

    with ExitStack() as stack:
        for owner, name, part, clock in (
            (shot, "read_walking_steps", "reading", timed_steps),
            (shot, "read_gait", "gait", timed_steps),
            (World, "step", "bullet", timed),
            (Prepared, "fitted", "baking", timed_steps),
            (Prepared, "finish", "baking", timed),
        ):
            stack.enter_context(mock.patch.object(owner, name, clock(part, getattr(owner, name))))
        yield spent


def beside_peer(work: Callable[[], dict[str, float]], rounds: int) -> Iterator[tuple[dict[str, float], float | None]]:
    """Each round's figures, with the mean of the peer's speeds just before and after it."""
    before = peer()
    for _ in range(rounds):
        figures, after = work(), peer()
        yield figures, before and after and (before + after) / 2
        before = after


def walking(options: argparse.Namespace) -> Iterator[dict[str, float]]:
    (rig, keywords), seconds = character(options.rig), options.seconds
    first_bake(rig, seconds=1, **keywords)

    def work() -> dict[str, float]:
        with breakdown() as spent:
            total = first_bake(rig, seconds=seconds, **keywords)
        spent["control"] = total - sum(spent.values())
        speeds = {"walking": seconds / total, "bullet": seconds / spent["bullet"]}
        return (
            speeds | {"against bullet": spent["bullet"] / total} | {f"{p} share": t / total for p, t in spent.items()}
        )

    for figures, theirs in beside_peer(work, options.rounds):
        yield figures | ({"peer": theirs, "against peer": figures["walking"] / theirs} if theirs else {})


def click(options: argparse.Namespace) -> Iterator[dict[str, float]]:
    rig, keywords = character(options.rig)
    first_bake(rig, seconds=1, **keywords)
    for figures, theirs in beside_peer(lambda: {"click": first_bake(rig, seconds=10, **keywords)}, options.rounds):
        yield figures | ({"click against peer": figures["click"] * theirs / 10} if theirs else {})


def rebake(options: argparse.Namespace) -> Iterator[dict[str, float]]:
    rig, keywords = character(options.rig)
    speed = api.walk(rig, seconds=5, **keywords).report["speed"]
    keywords |= {"seconds": 30, "speed": speed}
    for _ in range(options.rounds):
        figures = {}
        for name, (what, when) in EDITS.items():
            edit: dict[str, Any] = {"speed": [(when, speed), (when + 2, 0.8 * speed)]}
            if what == "push":
                edit = {"pushes": [api.Push(when, (1, 0, 0), 0.3)]}
            full = first_bake(rig, **keywords)  # just before, so that a busy spell slows both
            figures[name] = cpu(api.walk, rig, **(keywords | edit)) / full
        yield figures


def crowd(options: argparse.Namespace) -> Iterator[dict[str, float]]:
    """By the clock on the wall, with the workers' start included."""
    if usable_cores() < 2:
        print("Not run: this machine has one core.")
        return
    cast = [character(options.rig, fresh=number == 0) for number in range(CROWD)]
    for number, (rig, _) in enumerate(cast):
        rig.location.x += 2 * number
    api.walk(cast[0][0], seconds=1, **cast[0][1])

    def seconds(cores: int) -> float:
        api.clear_cache()
        started = time.perf_counter()
        api.walk_many(cast, cores=cores, seconds=options.seconds / 2)
        return time.perf_counter() - started

    for _ in range(options.rounds):
        yield {"crowd": seconds(1) / seconds(2)}


def apart(*arguments: str) -> dict[str, float]:
    """The figures that another process writes to the file which is its last argument."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "figures.json"
        subprocess.run([sys.executable, *arguments, str(path)], check=True, capture_output=True)
        return dict(json.loads(path.read_text()))


def long_here(options: argparse.Namespace) -> dict[str, float]:
    rig, keywords = character(options.rig)
    first_bake(rig, seconds=1, **keywords)
    before, short = resident_mb(), first_bake(rig, seconds=options.seconds, **keywords)
    whole, peak = first_bake(rig, seconds=10 * options.seconds, **keywords), peak_mb()
    short = (short + first_bake(rig, seconds=options.seconds, **keywords)) / 2
    return {"long": whole / short, "memory": peak - before, "peak": peak}


def long(options: argparse.Namespace) -> Iterator[dict[str, float]]:
    yield apart(__file__, "--rig", options.rig, "--seconds", str(options.seconds), "--long-into")


def enable(options: argparse.Namespace) -> Iterator[dict[str, float]]:
    for _ in range(options.rounds):
        yield apart("-c", ENABLING)


PARTS = {"walk": walking, "click": click, "rebake": rebake, "crowd": crowd, "long": long, "enable": enable}


def summary(rounds: list[dict[str, float]]) -> Figures:
    """Each figure's median, with its range."""
    figures: Figures = {}
    for row in (row for rows in ROWS.values() for row in rows):
        if values := [each[row.key] for each in rounds if row.key in each]:
            low, high = np.array([min(values), max(values)]) * row.scale
            figures[row.key] = [statistics.median(values), f"{low:.2f} to {high:.2f}" if len(values) > 1 else ""]
    return figures


def main() -> int:
    usual = "quaternius_mannequin" if rigs.available("quaternius_mannequin") else "mannequin"
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rig", default=usual, help=f"it is given fingers until it has {BONES} bones")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--seconds", type=float, default=60, help="of the walk; a crowd's is half, a long take ten times"
    )
    parser.add_argument("--long-into", help=argparse.SUPPRESS)
    options, _ = parser.parse_known_args()  # `make bench` gives every benchmark the same arguments
    if options.long_into:
        Path(options.long_into).write_text(json.dumps(long_here(options)))
        return 0
    if not PEER.exists():
        print(f"Not run: the peer, which is not at {PEER}. Walking is compared with Bullet alone.")
    misses = 0
    print("NumPy", np.__version__, "has BLAS." if numpy_has_blas() else "has no BLAS.")
    for part in options.parts:
        misses += show(f"Speed: {part}, on {options.rig}", ROWS[part], summary(list(PARTS[part](options))), False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
