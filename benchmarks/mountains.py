"""Seeded natural slopes and jumps for a snowboarder, as plain arrays. Each falls along -Y from the origin."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.physics.behaviours.snowboard.surface import SNOWS
from surefoot.physics.maths import Array
from surefoot.physics.world.terrain import Terrain

ROUGHEST = 0.35  # m RMS
SHORTEST, LONGEST = 4.0, 25.0  # m, the wavelengths of the rolls
FADING = 0.45  # of the height of the rolls, for each halving of their length
STARTS = (10.0, 30.0)  # degrees down the course, between which the ground under the start must lie

Heights = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Mountain:
    title: str
    grid: Array  # (n, m, 3)
    gates: tuple[tuple[float, float], ...] = ()
    snow: str = "GROOMED"
    goofy: bool = False
    speed: float | None = None
    lip: tuple[float, float] = (0.0, 0.0)

    def terrain(self) -> Terrain:
        index = np.arange(self.grid[..., 0].size).reshape(self.grid.shape[:2])
        a, b, c, d = (each.ravel() for each in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]))
        return Terrain(self.grid, np.vstack([np.c_[a, b, c], np.c_[a, c, d]]))


def grid_of(heights: Heights, xs: Array, ys: Array) -> Array:
    x, y = np.meshgrid(xs, ys, indexing="ij")
    return np.stack([x, y, heights(x, y)], axis=-1)


def rolls(chance: np.random.Generator, rms: float) -> Heights:
    """Three octaves of four waves each, in any direction."""
    octaves = np.repeat(np.arange(3), 4)
    lengths = np.clip(chance.uniform(16, LONGEST) / 2**octaves * chance.uniform(0.75, 1.3, 12), SHORTEST, LONGEST)
    ways, phases = chance.uniform(0, math.tau, (2, 12))
    sizes = FADING**octaves * rms / math.sqrt((FADING ** (2 * octaves)).sum() / 2)

    def heights(x: Array, y: Array) -> Array:
        along = np.multiply.outer(x, np.cos(ways)) + np.multiply.outer(y, np.sin(ways))
        return np.asarray((np.sin(math.tau * along / lengths + phases) - np.sin(phases)) @ sizes)

    return heights


def natural(seed: int, count: int = 6) -> Mountain:
    """Rolling ground with `count` gates. The rolls are drawn again until a rider could set off from the origin."""
    chance = np.random.default_rng(seed)
    degrees, cross, rms = chance.uniform(12, 28), chance.uniform(-5, 5), chance.uniform(0.05, ROUGHEST)
    face, snow, goofy = chance.choice([0.5, 1.0, 2.0]), list(SNOWS)[seed % 4], bool(seed // 4 % 2)
    sides = chance.choice([-1, 1]) * (-1) ** np.arange(count)
    gates = np.column_stack([sides * chance.uniform(1.5, 3, count), -np.cumsum(chance.uniform(12, 14, count))])
    while True:
        bumps = rolls(chance, rms)

        def heights(x: Array, y: Array, bumps: Heights = bumps) -> Array:
            return y * math.tan(math.radians(degrees)) + x * math.tan(math.radians(cross)) + bumps(x, y)

        first = np.degrees(np.arctan(-np.diff(heights(np.zeros(4), 1 - 2.0 * np.arange(4))) / 2))
        if STARTS[0] < first.min() and first.max() < STARTS[1]:
            break
    grid = grid_of(heights, np.arange(-30, 30.1, face), np.arange(-14 * count - 50, 8, face))
    title = f"{degrees:.0f}°, {cross:+.0f}° across, {100 * rms:.0f} cm RMS, {face:g} m faces, {snow}"
    return Mountain(title, grid, tuple(map(tuple, gates.tolist())), snow, goofy)


class Kicker(NamedTuple):
    limit: float  # m/s to ride at
    lip: float  # m from the start
    ramp: float  # m long
    kick: float  # degrees by which it curves up
    speed: float  # m/s at the lip, that the landing is shaped for
    landing: float  # degrees


IN_RUN, RUN_OUT = 16.0, 11.0  # degrees
LANDING, EASING = 2.5, 9.0  # m of full steepness past the place that it is shaped for, and in which that eases
# By the seconds of air that each is shaped for.
KICKERS = {
    0.5: Kicker(6.5, 22.0, 3.0, 18.0, 9.0, 20.0),
    1.0: Kicker(8.8, 34.0, 5.5, 29.0, 9.0, 28.0),
    1.5: Kicker(10.0, 46.0, 9.0, 40.0, 9.0, 36.0),
}


def jump(seconds: float) -> Callable[[Array], Array]:
    """Heights over the in-run's plane, by the metres past the lip: a curved ramp, a table, and a steeper landing."""
    _, _, ramp, degrees, speed, landing = KICKERS[seconds]
    base, angle = math.tan(math.radians(IN_RUN)), math.radians(degrees - IN_RUN)
    kick, steeper = base + math.tan(angle), math.tan(math.radians(landing)) - base
    gentler = base - math.tan(math.radians(RUN_OUT))
    top, reach = kick * ramp / 2, speed * math.cos(angle) * seconds
    down = top + kick * reach - 9.81 / 2 * seconds**2

    def heights(past: Array) -> Array:
        along = past - reach
        eased = np.clip(along - LANDING, 0, EASING)
        slope = down - steeper * along + (steeper + gentler) * eased * (along - LANDING - eased / 2) / EASING
        return np.where(past <= 0, kick / 2 / ramp * np.maximum(past + ramp, 0) ** 2, np.minimum(0.9 * top, slope))

    return heights


def kicker(seconds: float) -> Mountain:
    """With one gate past the landing."""
    limit, lip, *_ = KICKERS[seconds]
    shape, base = jump(seconds), math.tan(math.radians(IN_RUN))
    grid = grid_of(lambda x, y: base * y + shape(-y - lip), np.arange(-30, 30.1, 3), np.arange(-lip - 110, 8, 0.25))
    return Mountain(f"{seconds:g} s of air", grid, ((1.0, -lip - 25 - 24 * seconds),), speed=limit, lip=(0.0, -lip))
