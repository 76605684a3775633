"""Jumps and the single-leg model, beside their targets. Feet, knees and travel are read from the baked rig."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from unittest.mock import patch

import bpy
import numpy as np
import rigs
import sets
from command import quiet, run
from measures import SIDES, TOUCH, Array, Ground, Recording, angle, bare_floor, unit, with_bare_soles
from recording import metres_per_unit, record_take
from table import Row, finish, show
from trial import Figures, peak_mb, resident_mb

MAIN = ("mannequin", "quaternius_mannequin")
OTHERS = (
    "cmu_02_01_walk", "cmu_08_02_fast_walk", "cmu_69_01_slow_walk", "cmu_09_11_run", "cmu_13_41_jump",
    "humanik_walk_cycle", "cesium_man", "mannequiny", "robot_expressive", "kaykit_knight", "cryptovoxels", "ik_rig_run",
)  # fmt: skip
FPS = 60
BOX = (1.0, 0.6, 0.4)  # m
STILL = 0.1  # m/s of every joint
GRAVITY = 9.81
UNAIDED_DIP = 0.25  # m, a person's, from which a search with no model starts


@dataclass(frozen=True)
class Case:
    name: str
    keywords: dict[str, Any] = field(default_factory=dict)
    box: str = ""  # "onto" or "off"
    rows: tuple[Row, ...] = ()


CASES = (
    Case("0.15 m", {"height": 0.15}),
    Case("0.3 m", {"height": 0.3}, rows=(Row("Peak force of the thrust", "force", "×", low=2, high=3),)),
    Case("0.5 m", {"height": 0.5}),
    Case("0.75 m ahead", {"height": 0.3, "distance": 0.75}),
    Case("1.5 m ahead", {"height": 0.3, "distance": 1.5}),
    Case("turn", {"height": 0.3, "turn": 90}),
    Case("onto a box", box="onto"),
    Case("off a box", {"distance": 0.8}, box="off"),
)
LANDS = [
    Row("Lands", "landed", low=1),
    Row("Rise, from that asked", "rise", "cm", 100, high=3, optional=True),
    Row("Both feet off the ground", "flight", "s", low=0.15),
]
ROWS = [
    *LANDS,
    Row("Landing, from that asked", "place", "cm", 100, high=10),
    Row("Level of the feet, from that asked", "level", "cm", 100, high=1),
    Row("Turn, from that asked", "turn", "°", high=10),
    Row("Standing still after", "settling", "s", high=2),
    Row("Foot slide on landing", "slide", "cm", 100, high=2),
    Row("Knees bend on landing by", "absorbed", "°", low=20),
    Row("Centre of mass from a parabola", "parabola", "mm", 1000, high=5),
    Row("Angular momentum drift", "drift", "‰", 1000, high=5),
    Row("Trials", "trials"),
    Row("Search and bake", "cpu", "s", high=15),
]


def flight_of(result: Any) -> tuple[float, float]:
    """How far the centre of mass strays from a parabola, and angular momentum from its first value, in the air."""
    from scipy.spatial.transform import Rotation

    from surefoot.physics.behaviours.jump.graph import STANDING_JUMP
    from surefoot.physics.scenarios.jump import jumping_model

    take, jump, body = result.take, result.report["jumps"][0], jumping_model(result.body, [STANDING_JUMP]).body
    first = round(jump["lift_off"] / take.interval) + 4
    air = slice(first, first + round(jump["flight_time"] / take.interval) - 6)
    turns = Rotation.from_quat(take.orientations[air].reshape(-1, 4)).as_matrix().reshape(-1, len(body.masses), 3, 3)
    points = body.joints(take.root[air], turns) + np.einsum("nsij,sj->nsi", turns, body.centres)
    centre, times = body.masses @ points / body.mass, take.interval * np.arange(len(points))
    straight = centre + np.outer(times**2 / 2, (0, 0, GRAVITY))
    line = np.polynomial.polynomial.polyval(times, np.polynomial.polynomial.polyfit(times, straight, 1)).T
    arms = points - centre[:, None]
    angular_velocities = Rotation.from_matrix((turns[:-1].swapaxes(2, 3) @ turns[1:]).reshape(-1, 3, 3)).as_rotvec()
    own = np.einsum("nsij,nsj->ni", turns[1:], body.inertias * angular_velocities.reshape(len(turns) - 1, -1, 3))
    momentum = (body.masses @ np.cross(arms[:-1], arms[1:]) + own) / take.interval
    drift = np.linalg.norm(momentum - momentum[0], axis=1).max() / (body.mass * body.leg * (GRAVITY * body.leg) ** 0.5)
    return float(np.linalg.norm(straight - line, axis=1).max()), float(drift)


def landing_of(motion: Recording, ground: Ground) -> Figures:
    soles = motion.soles or with_bare_soles(motion, ground).soles
    heights = [points[..., 2] - (ground(points) if callable(ground) else ground) for points in soles.values()]
    down = [each <= TOUCH for each in heights]
    airborne = np.flatnonzero(~(down[0].any(axis=1) | down[1].any(axis=1)))
    if not len(airborne):
        return {"flight": 0.0}
    on, slides = min(airborne[-1] + 1, len(motion) - 2), []
    for points, touching in zip(soles.values(), down, strict=True):
        moves = np.linalg.norm(np.diff(points[on:, :, :2], axis=0), axis=2)
        slowest = np.where(touching[on + 1 :] & touching[on:-1], moves, np.inf).min(axis=1)
        slides.append(slowest[np.isfinite(slowest)].sum())
    speeds = np.max([np.linalg.norm(np.diff(path, axis=0), axis=1) for path in motion.joints.values()], axis=0)
    limbs = motion.directions()
    knees = np.mean([angle(limbs["thigh" + side], limbs["shin" + side]) for side in SIDES], axis=0)
    return {
        "flight": len(airborne) / motion.rate,
        "slide": max(slides),
        "settling": (np.flatnonzero(speeds * motion.rate > STILL)[-1] - on) / motion.rate,
        "absorbed": knees[on:].max() - knees[on],
    }


def _boxed(centre: float) -> Callable[[Array], Array]:
    return lambda at: BOX[2] * (np.abs(at[..., :2] - (0, centre)) < np.array(BOX[:2]) / 2).all(axis=-1)


def load(name: str) -> rigs.Character:
    with quiet():
        character = rigs.load(name)
    rigs.set_fps(FPS)
    return character


def jump(name: str, case: Case) -> Figures:
    from surefoot import api

    character, keywords, ground = load(name), dict(case.keywords), None
    scale, climb = metres_per_unit(character), {"onto": BOX[2], "off": -BOX[2], "": 0}[case.box]
    if case.box == "onto":
        keywords["target"], ground = sets.box((0, -0.8, BOX[2] / 2), BOX), _boxed(-0.8)
    if case.box == "off":
        keywords["ground"] = [sets.box((0, 0, BOX[2] / 2), BOX), sets.profile([(-3, 0), (3, 0)])]
        character.rig.location.z, ground = character.rig.location.z + BOX[2], _boxed(0)
    bpy.context.view_layer.update()
    if case.name == "a third":
        leg = api.single_leg(character.rig)
        keywords["height"] = (leg.thigh + leg.shank) / 3
    started = time.process_time()
    result = api.jump(character.rig, **keywords)
    cpu, report = time.process_time() - started, result.report["jumps"][0]
    motion = record_take(character, result.action, scale)
    floor = result.report["floor"] * scale if motion.soles else bare_floor(motion[:10])
    feet = (motion.joints["foot_l"] + motion.joints["foot_r"]) / 2
    across = unit((motion.joints["thigh_l"] - motion.joints["thigh_r"])[[0, -1]] * (1, 1, 0))
    place = abs(np.linalg.norm((feet[-1] - feet[0])[:2]) - keywords.get("distance", 0))
    if case.box == "onto":
        middle = np.mean([motion.joints[part + side][-1] for part in ("foot", "toe") for side in SIDES], axis=0)
        place = np.linalg.norm(middle[:2] - (0, -0.8))
    figures = {
        "landed": float(report["landed"] and not result.fell),
        "place": place,
        "level": abs(feet[-1, 2] - feet[0, 2] - climb),
        "turn": abs(angle(*across) - keywords.get("turn", 0)),
        "force": report["peak_force"],
        "trials": report["trials"],
        "cpu": cpu,
        "warnings": result.warnings,
        **dict(zip(("parabola", "drift"), flight_of(result), strict=True)),
        **landing_of(motion, ground or floor),
    }
    return figures | ({"rise": abs(report["height"] - keywords["height"])} if "height" in keywords else {})


def reach(name: str) -> Figures:
    """The prediction, what it saves the search, and whether the Strength that a warning names is enough."""
    from surefoot import api
    from surefoot.physics.scenarios import jump as scenario

    rig, predict = load(name).rig, scenario.reach_of
    asked: tuple[dict[str, Any], ...] = ({"height": 0.15}, {"height": 0.5}, {"distance": 1.5}, {"height": 1.0})

    def unaided(*arguments: Any) -> Any:
        known = predict(*arguments)
        return replace(known, dips=np.full_like(known.dips, UNAIDED_DIP), highest=np.inf)

    aided = [api.jump(rig, **keywords) for keywords in asked]
    with patch.object(scenario, "reach_of", unaided):
        plain = [api.jump(rig, **keywords).report["jumps"][0] for keywords in asked]
    best, predicted = aided[-1].report["jumps"][0]["height"], api.jump_reach(rig)
    strength = float(aided[-1].warnings[-1].split("Strength of ")[1].split()[0])
    return {
        "best": best,
        "predicted": predicted,
        "error": abs(predicted / best - 1),
        "aided": sum(result.report["jumps"][0]["trials"] for result in aided),
        "unaided": sum(each["trials"] for each in plain),
        "stronger": [api.jump(rig, height=1.0, strength=strength).report["jumps"][0]["height"], f"at {strength}"],
    }


REACH_ROWS = [
    Row("Best simulated jump", "best", "m"),
    Row("Predicted", "predicted", "m"),
    Row("Prediction, from the best", "error", "%", 100, high=20),
    Row("Trials for four jumps", "aided"),
    Row("The same with no single leg", "unaided"),
    Row("1 m at the Strength advised", "stronger", "m", low=0.97),
]


def open_loop(name: str) -> Figures:
    from surefoot import api

    rig, started = load(name).rig, time.process_time()
    results = [api.jump(rig, height=0.3, balance=False, seed=seed) for seed in range(3)]
    return {
        "rise": np.mean([abs(result.report["jumps"][0]["height"] - 0.3) for result in results]),
        "flight": min(result.report["jumps"][0]["flight_time"] for result in results),
        "stood": sum(not result.fell for result in results),
        "cpu": (time.process_time() - started) / len(results),
    }


OPEN_ROWS = [
    Row("Mean rise, from 0.3 m", "rise", "cm", 100),
    Row("Shortest flight", "flight", "s"),
    Row("Still standing, of three seeds", "stood"),
    Row("Search and bake", "cpu", "s", high=15),
]


def leg_speed() -> Figures:
    """Legs dropped in every posture, so that they pass through all the contact modes."""
    from surefoot.physics.behaviours.jump.single_leg.leg import SingleLeg
    from surefoot.physics.behaviours.jump.single_leg.motion import simulate

    leg, figures = SingleLeg(), {}
    for key, count in (("one", 1), ("batch", 2000)):
        start = np.random.default_rng(0).uniform(-3, 3, (3, count))
        start[0] += 0.1 - leg.heights(start).min(axis=0)
        started = time.process_time()
        simulate(leg, start, np.zeros_like(start), 1.0, step=0.002)
        figures[key] = count / (time.process_time() - started)
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only those whose names contain one of these")
    parser.add_argument("--cases", nargs="+", default=[""], help="only those whose names contain one of these")
    parser.add_argument("--verbose", action="store_true", help="also print all warnings")
    options, misses, before = parser.parse_known_args()[0], 0, resident_mb()

    def wanted(title: str) -> bool:
        return any(word in title for word in options.cases)

    names = (*MAIN, *OTHERS)
    for name in (n for n in names if any(word == n if word in names else word in n for word in options.rigs)):
        if not rigs.available(name):
            print(f"Not run: {name}. Its file is not in {rigs.FOLDER}; set SUREFOOT_RIGS.")
            continue
        for case in filter(lambda case: wanted(case.name), CASES if name in MAIN else [Case("a third")]):
            rows = [*ROWS, *case.rows] if name in MAIN else [*LANDS, ROWS[-1]]
            misses += show(f"{name}: {case.name}", rows, jump(name, case), options.verbose)
        for title, measure, rows in (("reach", reach, REACH_ROWS), ("open loop", open_loop, OPEN_ROWS)):
            if name in MAIN and wanted(title):
                misses += show(f"{name}: {title}", rows, measure(name), options.verbose)
    memory = [Row("Memory above Blender's own", "memory", "MB", high=500)]
    misses += show("All of the above", memory, {"memory": peak_mb() - before}, False)
    if wanted("single leg"):
        speeds = [Row("One leg, times real time", "one", "×"), Row("2,000 legs, in total", "batch", "×", low=1000)]
        misses += show("single leg", speeds, leg_speed(), False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
