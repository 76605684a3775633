"""How much stylised characters have to spare: on seeded mixes of path, terrain and pace, and under pushes."""

import argparse
import math
from typing import Any

import bpy
import numpy as np
import rigs
import sets
import table
from command import quiet, run
from measures import Array
from pushes import DIRECTIONS, PHASES, RESOLUTION, summary, survives
from table import Row
from trial import Case, Figures

from surefoot.physics.behaviours.walk.gait import Gait
from surefoot.physics.body.body import Body
from surefoot.physics.scenarios.walk import simulate_walk
from surefoot.runtime.background import complete
from surefoot.scene.pushes import shove
from surefoot.shots.prepared import Prepared
from surefoot.shots.walk import prepare_walk_steps

CASES = [Case(name) for name in ("cesium_man", "mannequiny", "robot_expressive", "kaykit_knight")]
# Lengths are in legs.
BENDS, BEND_LENGTH, BEND = 3, (2.5, 4.5), np.radians(70)
WAVES, WAVELENGTH, STEEPEST = 3, (4, 14), np.radians(8)
CELL, BORDER = 0.25, 4.0
SPEED, STRIDE, TURN_RATE = (0.6, 1.2), (0.7, 1.1), (60, 360)  # of the cycle's; degrees a second
HARDEST = 2.0  # N·s/kg, for a 0.85 m leg
MIXES = [Row("Mixes that arrive with no fall", "arrived", "%", 100, low=95)]
PUSHES = [
    Row("Push limit, scaled, median", "median", "N·s/kg", low=0.8),
    Row("Push limit, scaled, minimum", "minimum", "N·s/kg"),
    Row("Falls from the panel's default push", "felled", high=0),
]


def prepared(character: rigs.Character, **keywords: Any) -> Prepared:
    return complete(prepare_walk_steps(character.rig, cycle=character.action, frames=character.frames, **keywords))


def mix(seed: int, plain: Prepared) -> dict[str, Any]:
    """A drawn path over rolling ground, and a pace, as keywords of `api.walk`."""
    (body, gait, _), random = plain.job, np.random.default_rng(seed)
    leg = body.leg / plain.character.measured.scale
    headings = np.cumsum(random.uniform(-BEND, BEND, BENDS))
    points = np.cumsum([0, *(leg * random.uniform(*BEND_LENGTH, BENDS) * np.exp(1j * headings))])
    waves = 2 * np.pi / leg / random.uniform(*WAVELENGTH, WAVES) * np.exp(2j * np.pi * random.random(WAVES))
    slopes, phases = random.dirichlet(np.ones(WAVES)) * np.tan(STEEPEST), 2 * np.pi * random.random(WAVES)

    def height(x: Array, y: Array) -> Array:
        return np.sin(x[..., None] * waves.real + y[..., None] * waves.imag + phases) @ (slopes / np.abs(waves))

    xs, ys = (np.arange(e.min() - BORDER * leg, e.max() + BORDER * leg, CELL * leg) for e in (points.real, points.imag))
    return {
        "path": sets.curve(np.column_stack([points.real, points.imag]), "BEZIER"),
        "ground": sets.land(height, xs, ys),
        "speed": gait.speed * random.uniform(*SPEED),
        "stride": random.uniform(*STRIDE) if random.random() < 0.5 else None,
        "turn_rate": random.uniform(*TURN_RATE),
    }


def mixes(character: rigs.Character, plain: Prepared, count: int) -> Figures:
    failed = []
    for seed in range(count):
        keywords = mix(seed, plain)
        take = complete(simulate_walk(*prepared(character, **keywords).job))
        if take.fall_time is not None or not take.report["arrived"]:
            failed.append(seed)
        for key in ("path", "ground"):
            bpy.data.objects.remove(keywords[key])
    return {"arrived": [1 - len(failed) / count, f"not seeds {failed}" * bool(failed)]}


def push_limits(body: Body, gait: Gait) -> Figures:
    scale = math.sqrt(body.size)

    def limit(way: str, phase: float) -> float:
        low, high = 0, round(HARDEST / RESOLUTION)
        while high - low > 1:
            middle = (low + high) // 2
            stood = survives(body, gait, way, phase, middle * RESOLUTION * scale, False)
            low, high = (middle, high) if stood else (low, middle)
        return low * RESOLUTION

    felled = sum(not survives(body, gait, way, phase, shove(body.leg), False) for way in DIRECTIONS for phase in PHASES)
    return summary({way: [limit(way, phase) for phase in PHASES] for way in DIRECTIONS}) | {"felled": felled}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only the rigs whose names contain one of these")
    parser.add_argument("--mixes", type=int, default=25)
    given, misses = parser.parse_args(), 0
    for case in table.chosen(CASES, given.rigs):
        with quiet():
            character = rigs.load(case.rig)
        plain = prepared(character, seconds=5)
        misses += table.show(case, MIXES, mixes(character, plain, given.mixes), False)
        misses += table.show(f"{case}, pushes", PUSHES, push_limits(*plain.job[:2]), False)
    return table.finish(misses)


if __name__ == "__main__":
    run(main)
