"""Seeded falls from all directions, how the body comes to rest, and getting up. All is read from the baked rig."""

import argparse
import itertools
import time
from typing import Any

import numpy as np
import rigs
import sets
import trial
from command import quiet, run
from measures import SIDES, Array, Recording, heading, leg_length
from recording import go_to, meshes_of, metres_per_unit, record, world_points
from table import Row, finish, show

from surefoot import api

PEOPLE = ("mannequin", "quaternius_mannequin", "cmu_02_01_walk")
STYLISED = ("cesium_man", "mannequiny", "robot_expressive", "kaykit_knight")
GOLDEN, SLOPE, FPS = np.pi * (3 - 5**0.5), np.tan(np.radians(10)), 24
# Lengths are in legs.
STILL, SOON, STAYS = 0.1, 8.0, 2.0  # legs a second of every joint at rest; s to be up in; s to stay so
DOWN = {"hand": 0.12, "shin": 0.16, "pelvis": 0.26, "head": 0.2}  # under which a joint has landed
ALOFT, LEANS = 0.26, 0.3  # a hand or a foot over the ground, and from another part that it might rest on
PLANTED, RISING = 0.012, 4.5  # over its lowest, for a support; s before it is up in which its supports are watched
LIMBS = [(a + side, b + side) for side in SIDES for a, b in (("forearm", "hand"), ("thigh", "shin"), ("shin", "foot"))]
ALONG = np.linspace(0, 1, 9)[:, None, None]


def rows(least: float) -> list[Row]:
    return [
        Row("Falls", "falls"),
        Row("Up within 8 s of rest, and walks on", "up", "%", 100, low=least),
        Row("Up at all", "ever", "%", 100),
        Row("Stays down without saying why", "silent", high=0),
    ]


LEVEL = [
    Row("Supports' slide, median of the worst", "slide", "cm", 100, high=5),
    Row("Nearest that two limbs' axes come", "apart", "cm", 100, low=2),
    Row("Hands and feet held up at rest", "aloft", high=0),
    Row("Penetration at rest, worst", "sunk", "cm", 100, high=2, optional=True),
    Row("Something lands before the head", "guarded", "%", 100, low=95),
    Row("The dearest bake", "cpu", "CPU s", high=20),
    Row("Memory", "memory", "MB", high=500),
]


def _points(motion: Recording, limb: tuple[str, str]) -> Array:
    """(9, frames, 3) along it."""
    return motion.joints[limb[0]] + ALONG * (motion.joints[limb[1]] - motion.joints[limb[0]])


def _apart(motion: Recording) -> float:
    trunk = "pelvis", "neck" if "neck" in motion.joints else "head"
    pairs = [(a, b) for a, b in itertools.combinations([*LIMBS, trunk], 2) if len({*a, *b}) == 4]
    pairs = [(a, b) for a, b in pairs if not (a[0].startswith("thigh") and b[0] == "pelvis")]
    return min(float(np.linalg.norm(_points(motion, a)[:, None] - _points(motion, b), axis=-1).min()) for a, b in pairs)


def _aloft(motion: Recording, frame: int, floor: float, leg: float) -> int:
    count = 0
    for end in (part + side for part in ("hand", "foot") for side in SIDES):
        place = motion.joints[end][frame]
        others = [limb for limb in (*LIMBS, ("pelvis", "head")) if end not in limb]
        under = np.concatenate([_points(motion, limb)[:, frame] for limb in others])
        rests = (np.linalg.norm(under - place, axis=1) < LEANS * leg) & (under[:, 2] < place[2])
        count += place[2] - floor > ALOFT * leg and not rests.any()
    return count


def _slide(motion: Recording, leg: float) -> float:
    """The furthest that a hand, a knee or a toe travels while it is down."""
    worst = 0.0
    for track in (motion.joints[part + side] for part in ("hand", "shin", "toe") for side in SIDES):
        low = np.flatnonzero(track[:, 2] < track[:, 2].min() + PLANTED * leg)
        for run_of in np.split(low, np.flatnonzero(np.diff(low) > 1) + 1):
            held = track[run_of[2:-2], :2]  # less its landing and its lifting
            worst = max(worst, float(np.linalg.norm(held - held[:1], axis=1).max(initial=0)))
    return worst


def _stage(character: rigs.Character, seed: int, kind: str) -> tuple[dict[str, Any], Any]:
    """The keywords that bring a fall about, and the ground's height over its level at points."""
    random, unit = np.random.default_rng(seed), metres_per_unit(character)
    character.play()
    assert character.frames
    own = record(character, np.linspace(*character.frames, 20), 1, unit)
    ahead, start, size = heading(own), own.joints["pelvis"][0] * (1, 1, 0), leg_length(own) / 0.85
    floor = api.preview(character.rig, cycle=character.action).footsteps[0, 0, 2] * unit if kind != "level" else 0.0
    if kind == "crate":
        height, place = random.uniform(0.35, 0.55), start + ahead * random.uniform(1.6, 2.2)
        place[:2] += random.uniform(-0.2, 0.2, 2)
        crate = sets.box((place + (0, 0, floor + height / 2)) / unit, np.array([0.55, 0.55, height]) / unit)
        return {"colliders": [crate]}, lambda points: 0.0
    way = np.cos(GOLDEN * seed), np.sin(GOLDEN * seed), 0
    keywords: dict[str, Any] = {"pushes": [api.Push(1.5 + random.random(), way, random.uniform(2.4, 3) * size**0.5)]}
    if kind == "level":
        return keywords, lambda points: 0.0
    turn = random.uniform(0, 2 * np.pi)

    def rise(points: Array) -> Any:
        return (points[..., :2] - start[:2]) @ (np.cos(turn), np.sin(turn)) * SLOPE

    xs, ys = (start[:2, None] + np.linspace(-25, 25, 3)) / unit
    ground = sets.land(lambda x, y: (floor + rise(np.stack([x, y], axis=-1) * unit)) / unit, xs, ys)
    return keywords | {"ground": ground}, rise


def fall(name: str, seed: int, kind: str) -> dict[str, Any] | None:
    """None if it stays on its feet."""
    with quiet():
        character = rigs.load(name)
    keywords, rise = _stage(character, seed, kind)
    rigs.set_fps(FPS)
    unit, start = metres_per_unit(character), time.process_time()
    seconds = 23 if kind == "crate" else 20  # with time to turn round, walk on and stop
    result = api.walk(
        character.rig, cycle=character.action, source_fps=character.fps, seconds=seconds, get_up=True, **keywords
    )
    if not result.fell:
        return None
    found: dict[str, Any] = {"cpu": time.process_time() - start}
    first, last = result.action.frame_range
    motion, floor = record(character, np.arange(first, last + 0.5), FPS, unit), result.report["floor"] * unit
    leg, fell = leg_length(motion), int(result.fall_frame - first)
    heights = {role: joint[:, 2] - floor - rise(joint) for role, joint in motion.joints.items()}
    speeds = np.linalg.norm(np.diff(list(motion.joints.values()), axis=1), axis=-1).max(axis=0) * FPS
    tries = [round(span.start * FPS) for span in result.take.spans if span.behaviour == "GetUp"] or [len(speeds) - 1]
    rest = fell + int(next(iter(np.flatnonzero(speeds[fell:] < STILL * leg)), tries[0] - fell))
    upright = heights["pelvis"] > 0.9 * heights["pelvis"][0]
    span = round(STAYS * FPS)
    up = next((each for each in range(fell + FPS, len(upright) - span) if upright[each : each + span].all()), None)
    found["ever"] = up is not None and result.report["falls"][-1]["up_frame"] is not None
    walks = np.ptp(motion.joints["pelvis"][up or 0 :, :2], axis=0).max() > leg / 2
    found["up"] = bool(found["ever"] and up and up - rest <= SOON * FPS and walks)
    busy = result.take.spans[-1].start > seconds - SOON
    found["silent"] = not (found["ever"] or busy or any("stays down" in each for each in result.warnings))
    if kind == "level":
        landed = {
            role: np.argmax(heights[role] < DOWN[part] * leg) or np.inf
            for role in heights
            if (part := role.split("_")[0]) in DOWN
        }
        found["guarded"] = landed.pop("head") >= min(landed.values())
        found["aloft"], found["apart"] = _aloft(motion, tries[0], floor, leg), _apart(motion[fell : up or len(upright)])
        if up:
            found["slide"] = _slide(motion[max(up - round(RISING * FPS), tries[-1]) : up], leg)
        if meshes := meshes_of(character.rig):
            go_to(first + tries[0])
            found["sunk"] = floor - min(world_points(mesh)[:, 2].min() for mesh in meshes) * unit
    return found


def summary(name: str, kind: str, count: int, verbose: bool) -> trial.Figures:
    found = []
    for seed in range(count):
        if one := fall(name, seed, kind):
            found.append(one)
        if verbose:
            print("  seed", seed, one and {key: round(float(value), 3) for key, value in one.items()}, flush=True)
    ways: dict[str, Any] = dict.fromkeys(("up", "ever", "guarded"), np.mean) | dict.fromkeys(("sunk", "cpu"), max)
    ways |= {"silent": sum, "aloft": sum, "apart": min, "slide": np.median}
    figures = {key: float(way(own)) for key, way in ways.items() if (own := [one[key] for one in found if key in one])}
    return figures | {"falls": len(found)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[""], help="only those whose titles contain one of these")
    parser.add_argument("--count", type=int, default=24, help="falls in each")
    parser.add_argument("--verbose", action="store_true", help="also print each fall")
    given, misses, before = parser.parse_known_args()[0], 0, trial.resident_mb()
    cases = [(name, "level", [*rows(90), *LEVEL]) for name in PEOPLE]
    cases += [(name, kind, rows(70)) for kind in ("slope", "crate") for name in PEOPLE]
    for name, kind, wanted in (*cases, *((name, "level", rows(50)) for name in STYLISED)):
        if any(word in f"{kind}: {name}" for word in given.cases) and rigs.available(name):
            figures = summary(name, kind, given.count, given.verbose) | {"memory": trial.peak_mb() - before}
            misses += show(f"{kind}: {name}", wanted, figures, False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
