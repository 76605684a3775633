"""Bake one case through the public API and measure it. Run as a script, it does so in a process of its own."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import measures
import numpy as np
import rigs
from command import quiet, run
from recording import PERSON, metres_per_unit, record_cycle, record_take
from rigs import Character

ENDS = 2.5  # s of starting and of stopping that are left out, or a third of a shorter take
Figures = dict[str, Any]


@dataclass(frozen=True)
class Case:
    rig: str
    source: str | None = None  # the rig whose cycle is retargeted
    change: str | None = None  # a key of CHANGES

    def __str__(self) -> str:
        return self.rig + (f" from {self.source}" if self.source else "") + (f", {self.change}" if self.change else "")


@dataclass(frozen=True)
class Baked:
    character: Character
    result: Any
    take: measures.Recording  # every frame
    unit: float  # m for a scene unit
    cpu: float  # s
    memory: float  # MB


def _scaled(character: Character, factor: float) -> Character:
    character.rig.scale *= factor
    return replace(character, stature=PERSON * factor)


def _rotated(character: Character) -> Character:
    character.rig.rotation_euler.z += 2.2
    return character


def _parented(character: Character) -> Character:
    scene: Any = bpy.context.scene
    parent: Any = bpy.data.objects.new("Parent", None)
    scene.collection.objects.link(parent)
    parent.location, parent.rotation_euler, parent.scale = (3, -2, 0), (np.pi / 2, 0, 0.7), (0.01,) * 3
    character.rig.parent, character.rig.rotation_euler, character.rig.scale = parent, (-np.pi / 2, 0, 0), (100,) * 3
    return character


def _renamed(character: Character) -> Character:
    bones = list(character.rig.data.bones)
    numbers = np.random.default_rng(0).permutation(len(bones))
    names = {bone.name: f"joint {number}" for bone, number in zip(bones, numbers, strict=True)}
    for old, new in names.items():
        character.rig.data.bones[old].name = new
    return replace(character, bones={role: names[name] for role, name in character.bones.items()})


def _at_60_fps(character: Character) -> Character:
    rigs.set_fps(60)
    return character


CHANGES: dict[str, Callable[[Character], Character]] = {
    "scaled by 0.01": lambda character: _scaled(character, 0.01),
    "scaled by 100": lambda character: _scaled(character, 100),
    "rotated": _rotated,
    "parented": _parented,
    "renamed": _renamed,
    "at 60 fps": _at_60_fps,
}


def _status_mb(field: str) -> float:
    """Not a number outside Linux."""
    status = Path("/proc/self/status")
    return int(status.read_text().partition(field)[2].split()[0]) * 1024 / 1e6 if status.exists() else np.nan


def resident_mb() -> float:
    return _status_mb("VmRSS:")


def peak_mb() -> float:
    return _status_mb("VmHWM:")


def bake(case: Case, seconds: float, **keywords: Any) -> Baked:
    """Load the case into an empty file and walk it. `keywords` go to `api.walk`."""
    with quiet():
        character = giver = rigs.load(case.rig)
        if case.change:
            character = giver = CHANGES[case.change](character)
        if case.source:
            fps = rigs.scene_fps()
            giver = rigs.load(case.source, fresh=False)
            rigs.set_fps(fps)
            keywords["source"] = giver.rig
    if abs(giver.fps - rigs.scene_fps()) > 1e-3:
        keywords["source_fps"] = giver.fps
    if case.change and character.stature:
        keywords["stature"] = PERSON
    before = resident_mb()
    from surefoot import api  # here, so that scipy and PyBullet count as Surefoot's memory

    started = time.process_time()
    result = api.walk(character.rig, cycle=giver.action, frames=giver.frames, seconds=seconds, **keywords)
    cpu, memory = time.process_time() - started, peak_mb() - before
    unit = metres_per_unit(character)
    return Baked(character, result, record_take(character, result.action, unit), unit, cpu, memory)


def measure(case: Case, seconds: float) -> Figures:
    """Figures that cannot be taken, as after a fall, are left out."""
    baked = bake(case, seconds)
    whole, result = baked.take, baked.result
    duration = (len(whole) - 1) / whole.rate
    margin = round(min(ENDS, duration / 3) * whole.rate)
    take = whole[margin : len(whole) - margin]
    floor = result.report["floor"] * baked.unit if take.soles else measures.bare_floor(take)
    roles = {name: role for role, name in baked.character.bones.items()}
    simulated = {roles[name]: path * baked.unit for name, path in result.joints.items() if name in roles}
    fell = result.fell or measures.fell(whole, floor)
    figures = {
        "warnings": result.warnings,
        "walked": 0.0 if fell else duration,
        "pace": duration / baked.cpu,
        "memory": baked.memory,
        "joints": measures.joint_error(whole, simulated),
        "leg": measures.leg_length(take),
    }
    if fell:
        return figures
    with quiet():
        giver = rigs.load(case.source or case.rig)
    source = record_cycle(giver, take.rate)
    return figures | _style(take, source, giver.period and giver.period / giver.fps) | _feet(take, floor)


def _style(take: measures.Recording, source: measures.Recording, period: float | None) -> Figures:
    style = measures.style(take, source, period)
    lively = style.liveliness
    figures = {
        "errors": style.errors,
        "legs": style.mean(measures.LEGS),
        "upper": style.mean(measures.UPPER_BODY),
        "segment": max((error, name) for name, error in style.errors.items()),
        "least_lively": min((share, name) for name, share in lively.items()),
        "most_lively": max((share, name) for name, share in lively.items()),
        "jitter": measures.jitter(take, source),
        "knee": measures.straightest_knee(take) - measures.straightest_knee(style.source),
        "speed": measures.speed(take),
    }
    if measures.travels(source):
        figures["speed_error"] = measures.speed(take) / measures.speed(style.source) - 1
    return figures


def _feet(take: measures.Recording, floor: float) -> Figures:
    footing = measures.footing(take, floor)
    figures = {"penetration": footing.penetration, "contact": footing.contact, "floor": floor}
    if len(footing.slides):
        figures |= {"slide": footing.slides.mean(), "worst_slide": footing.slides.max(), "turn": footing.turns.max()}
    return figures


def in_own_process(script: str, *arguments: str) -> Figures:
    """Run a script that writes JSON to the file named by its last argument. Memory is then that script's alone."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "figures.json"
        done = subprocess.run([sys.executable, script, *arguments, out], capture_output=True, text=True, check=False)
        if done.returncode:
            return {"warnings": done.stderr.strip().splitlines()[-6:]}
        return json.loads(out.read_text())


def measure_apart(case: Case, seconds: float) -> Figures:
    return in_own_process(__file__, json.dumps(asdict(case)), str(seconds))


def main() -> int:
    case, seconds, out = sys.argv[1:]
    Path(out).write_text(json.dumps(measure(Case(**json.loads(case)), float(seconds)), default=float))
    return 0


if __name__ == "__main__":
    run(main)
