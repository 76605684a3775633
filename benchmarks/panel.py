"""How long a bake from a click keeps the window waiting, and what 100 bakes leave in memory.

A turn is one call of the modal operator, timed by the clock. So run this on an idle machine.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
import rigs
import sets
from clicking import RUNNING, Click
from command import quiet, run
from trial import resident_mb

import surefoot

FREEZE, GROWTH = 0.2, 50.0  # s and MB, the most allowed


def _push(rig: Any) -> None:
    bpy.ops.surefoot.add_path()
    bpy.ops.surefoot.add_push()


def _minute(rig: Any) -> None:
    bpy.context.scene.frame_end = round(60 * rigs.scene_fps())


def _hills(rig: Any) -> None:
    along = np.linspace(-20, 20, 300)
    rig.surefoot.ground = sets.land(lambda x, y: 0.1 * np.sin(x) * np.sin(y), along, along)


def _jump(rig: Any) -> None:
    rig.surefoot.scenario, rig.surefoot_jump.distance = "JUMP", 0.6


def _run(rig: Any) -> None:
    rig.surefoot.scenario = "SNOWBOARD"
    for _ in range(2):
        bpy.ops.surefoot.add_gate()


def _animation(rig: Any) -> None:
    rig.surefoot.scenario = "ANIMATION"


def _beats(rig: Any) -> None:
    for kind in ("WALK", "TURN", "RUN"):
        bpy.ops.surefoot.add_beat(kind=kind)


# The first also imports SciPy and PyBullet, and each starts with nothing remembered.
CASES: list[tuple[str, str, Callable[[Any], None] | None]] = [
    ("first walk", "mannequin", None),
    ("push on a path", "mannequin", _push),
    ("jump", "mannequin", _jump),
    ("snowboard", "mannequin", _run),
    ("animation", "mannequin", _animation),
    ("beats", "mannequin", _beats),
    ("60 s walk", "mannequin", _minute),
    ("180,000 triangles", "mannequin", _hills),
    ("walk", "cmu_02_01_walk", None),
    ("walk", "kaykit_knight", None),
    ("walk", "rigify_ik", None),
]


def _fresh_start(name: str) -> rigs.Character:
    """For the first case, the mannequin comes from a file, as making it imports SciPy."""
    if "scipy" in sys.modules:
        return rigs.load(name)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, __file__, "--save", f"{folder}/rig.blend"], check=True, capture_output=True)
        bpy.ops.wm.open_mainfile(filepath=f"{folder}/rig.blend")
    return rigs.Character(bpy.context.view_layer.objects.active, {}, None, None, rigs.scene_fps())


def turns(click: Click) -> list[tuple[float, float]]:
    """The clock's time and this process's CPU time, of each."""
    taken, outcome = [], RUNNING
    while outcome == RUNNING:
        started = time.perf_counter(), time.process_time()
        outcome = click.send()
        taken.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    if outcome != {"FINISHED"}:
        raise RuntimeError(click.reports)
    return taken


def _show(title: str, taken: list[tuple[float, float]]) -> int:
    clock, cpu = np.max(taken, axis=0)
    print(f"  {title:<42}{clock:6.2f} s {cpu:6.2f} s {len(taken):6}  {'MISS' * bool(clock > FREEZE)}", flush=True)
    return int(clock > FREEZE)


def freezes(words: list[str]) -> int:
    from surefoot.runtime.aside import clear_cache

    print(f"{f'Longest turn, at most {FREEZE} s':<44}   clock      CPU  turns")
    misses = 0
    for what, name, arrange in CASES:
        if not any(word in f"{name}, {what}" for word in words) or not rigs.available(name):
            continue
        with quiet():
            character = _fresh_start(name)
        rig = bpy.context.view_layer.objects.active = character.rig
        rig.surefoot.cycle, bpy.context.scene.frame_end = character.action, round(10 * rigs.scene_fps())
        if arrange:
            arrange(rig)
        clear_cache()
        misses += _show(f"{name}, {what}", turns(Click()))
        if what == "push on a path":
            from surefoot import api

            misses += _show(f"{name}, reducing its keys", turns(Click(api.reduce_keys_steps)))
    return misses


def growth(bakes: int) -> int:
    """Every bake differs, so that each leaves what it can for the next. One in five is cancelled first."""
    from surefoot import api

    rig = bpy.context.view_layer.objects.active = rigs.load("mannequin").rig
    settings, bpy.context.scene.frame_end = rig.surefoot, 120
    settings.use_speed, rig.surefoot_snow.use_seconds, rig.surefoot_snow.seconds = True, True, 1.5
    rig.surefoot_jump.use_height, rig.surefoot_jump.height = True, 0.15
    bpy.ops.surefoot.add_push(frame=30, impulse=0.4)

    def bake(number: int) -> None:
        settings.scenario = {1: "JUMP", 2: "SNOWBOARD"}.get(number % 20, "PUSH" if number % 2 else "WALK")
        settings.speed = 1 + number / 500
        if number % 5 == 0:
            click = Click()
            for _ in range(3):
                click.send()
            click.send("ESC")
        turns(Click())
        api.delete_take(rig)

    for number in range(4):
        bake(number)
    gc.collect()
    before = resident_mb()
    for number in range(4, 4 + bakes):
        bake(number)
    gc.collect()
    grown = resident_mb() - before
    print(f"Growth after {bakes} bakes, at most {GROWTH:g} MB: {grown:.0f} MB  {'MISS' * (grown > GROWTH)}")
    return int(grown > GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="*", default=[""], help="only those whose titles contain one of these")
    parser.add_argument("--bakes", type=int, default=100, help="how many for the memory figure; 0 skips it")
    parser.add_argument("--save", help=argparse.SUPPRESS)
    options, _ = parser.parse_known_args()
    if options.save:
        rigs.load("mannequin")
        bpy.ops.wm.save_as_mainfile(filepath=options.save)
        return 0
    surefoot.register()
    misses = freezes(options.cases) + (growth(options.bakes) if options.bakes else 0)
    print(f"\n{misses} figures missed their targets")
    return int(misses > 0)


if __name__ == "__main__":
    run(main)
