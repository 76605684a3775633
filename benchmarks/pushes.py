"""The largest pushes that a walking character survives, and how it takes the others."""

import argparse
import time
from typing import Any

import measures
import numpy as np
import rigs
import table
import trial
from command import quiet, run
from recording import record_cycle
from table import Row

from surefoot.physics.behaviours.walk.gait import Gait
from surefoot.physics.body.body import Body
from surefoot.physics.body.segments import CHEST
from surefoot.physics.maths.rotations import from_quaternions
from surefoot.physics.motion.take import Take
from surefoot.physics.scenarios.gait_fitting import build_gait
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.world.props import Prop
from surefoot.retarget.bake.character import read_character_steps
from surefoot.retarget.blender.provenance import Origin
from surefoot.runtime.background import complete

CASES = [trial.Case(name) for name in ("mannequin", "quaternius_mannequin", "cmu_02_01_walk")]
DIRECTIONS = {"ahead": (1, 0, 0), "back": (-1, 0, 0), "left": (0, 1, 0), "right": (0, -1, 0)}
PHASES = (0.0, 0.25, 0.5, 0.75)  # of the cycle after a left heel strike, at which a push starts
RESOLUTION, STRONGEST = 0.05, 3.2  # N·s/kg
REHEARSED_PUSHES = (1.6, 1.25)
BALL_SHARE, BALL_RADIUS, BALL_SPEEDS = 0.25, 0.15, np.arange(0, 16, 0.5)  # of the body's mass; m; m/s towards it
CONTACT = 0.3  # s over which a blow's impulse is summed
WALKS_ON = 5.0  # s
LIMITS = [
    Row("Push limit, median", "median", "N·s/kg", low=1.2),
    Row("Push limit, minimum", "minimum", "N·s/kg", low=0.6),
]
BLOWS = [Row("Blow limit, median", "median", "N·s/kg"), Row("Blow limit, minimum", "minimum", "N·s/kg")]
REHEARSED = [
    Row("Rehearsed limit, median", "median", "N·s/kg", low=1.6),
    Row("Rehearsed limit, minimum", "minimum", "N·s/kg", low=0.85),
    Row("Longest rescue, failed ones too", "rescue", "s", high=20),
    Row("Memory", "memory", "MB", high=500),
]
OTHERS = [
    Row("Style 5 s after a push, change", "style", "°", low=-1, high=1),
    Row("Twenty pushes of 0.5, falls", "falls", high=0),
    Row("A push of 6, falls", "felled", low=1),
    Row("4 s later, fastest joint", "twitch", "cm/s", 100, high=2),
]


def walker(case: trial.Case) -> tuple[Body, Gait]:
    """The body and gait that `api.walk` would simulate. A limit needs hundreds of takes, and none of them baked."""
    with quiet():
        loaded = rigs.load(case.rig)
    character = complete(read_character_steps(loaded.rig, Origin(loaded.action, loaded.frames, None, loaded.fps)))
    assert character.cycle
    return character.body, build_gait(character.body, character.cycle)


def survives(body: Body, gait: Gait, way: str, phase: float, impulse: float, rehearse: bool) -> bool:
    start = (1 + phase) * gait.period
    push = PushForce(start, DIRECTIONS[way], impulse)
    seconds = start + push.duration + WALKS_ON
    request = WalkRequest(seconds=seconds, pushes=(push,), mid_stride=True, rehearse=rehearse)
    return walks_on(gait, complete(simulate_walk(body, gait, request)))


def walks_on(gait: Gait, take: Take) -> bool:
    """Whether it stays up, and regains at least half its speed."""
    last = take.root[-1, :2] - take.root[-1 - round(gait.period / take.interval), :2]
    return take.fall_time is None and bool(np.linalg.norm(last) > gait.stride / 2)


def limit(body: Body, gait: Gait, way: str, phase: float) -> float:
    low, high = 0, round(STRONGEST / RESOLUTION)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if survives(body, gait, way, phase, middle * RESOLUTION, False) else (low, middle)
    return low * RESOLUTION


def blow_limit(body: Body, gait: Gait, way: str, phase: float) -> float:
    """The N·s/kg that the fastest ball which it survives gives it. Unlike a push, the controller is not told of it."""
    start, direction = (1 + phase) * gait.period, np.array(DIRECTIONS[way])
    calm = complete(simulate_walk(body, gait, WalkRequest(seconds=start, mid_stride=True)))
    turns = from_quaternions(calm.orientations[-1].copy())
    chest = body.joints(calm.root[-1], turns)[CHEST] + turns[CHEST] @ body.centres[CHEST]
    meets = chest - direction * (BALL_RADIUS + body.radii[CHEST])
    corners = np.random.default_rng(0).normal(size=(200, 3))
    corners *= BALL_RADIUS / np.linalg.norm(corners, axis=1, keepdims=True)
    low, high, given = 0, len(BALL_SPEEDS), 0.0
    while high - low > 1:
        middle = (low + high) // 2
        velocity = BALL_SPEEDS[middle] * direction + (gait.speed, 0, 0)
        places, level = meets + np.outer((-start, 0, start), velocity), np.tile([0, 0, 0, 1.0], (3, 1))
        ball = Prop("Ball", corners, np.empty((0, 3), int), start, places, level, BALL_SHARE * body.mass)
        request = WalkRequest(seconds=start + WALKS_ON, colliders=(ball,), mid_stride=True)
        if walks_on(gait, take := complete(simulate_walk(body, gait, request))):
            after = round((take.blows[0][0] + CONTACT) / take.interval)
            left = (take.props["Ball"][after + 1, :3] - take.props["Ball"][after, :3]) / take.interval
            low, given = middle, BALL_SHARE * float((velocity - left) @ direction)
        else:
            high = middle
    return given


def rehearsed_limit(body: Body, gait: Gait, way: str, phase: float, plain: float, times: list[float]) -> float:
    """A lower bound, as a search that fails is slow: a few pushes above the plain limit are tried, hardest first."""
    for impulse in REHEARSED_PUSHES:
        started = time.process_time()
        rescued = impulse > plain and survives(body, gait, way, phase, impulse, True)
        times.append(time.process_time() - started)
        if rescued:
            return impulse
    return plain


def summary(limits: dict[str, list[float]]) -> trial.Figures:
    for way, values in limits.items():
        print(f"  {way:<6}", " ".join(f"{value:.2f}" for value in values), flush=True)
    return {"median": round(float(np.median([*limits.values()])), 3), "minimum": round(np.min([*limits.values()]), 3)}


def others(case: trial.Case) -> trial.Figures:
    from surefoot import api

    def bake(seconds: float, pushes: list[Any]) -> trial.Baked:
        return trial.bake(case, seconds, pushes=pushes, mid_stride=True)

    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 20)
    many = bake(64, [api.Push(2 + 3 * i, (np.cos(a), np.sin(a), 0), 0.5) for i, a in enumerate(angles)])
    felled = bake(6.25, [api.Push(2, (1, 0, 0), 6)])
    last = np.array([*felled.take[-round(felled.take.rate / 4) :].joints.values()])
    takes = [bake(11, pushes).take for pushes in ([], [api.Push(2, (1, 0, 0), 0.7)])]
    with quiet():
        giver = rigs.load(case.rig)
    source, period = record_cycle(giver, takes[0].rate), giver.period and giver.period / giver.fps
    calm, pushed = (measures.style(take[round(7.2 * take.rate) :], source, period) for take in takes)
    return {
        "style": pushed.mean(list(pushed.errors)) - calm.mean(list(calm.errors)),
        "falls": many.result.fell,
        "felled": felled.result.fell,
        "twitch": np.linalg.norm(np.diff(last, axis=1), axis=2).max() * felled.take.rate,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only the rigs whose names contain one of these")
    parser.add_argument("--rehearse", action="store_true", help="also the rehearsed limits: a few minutes for each rig")
    given, misses = parser.parse_args(), 0
    for case in table.chosen(CASES, given.rigs):
        misses += table.show(case, OTHERS, others(case), False)
        body, gait = walker(case)
        limits = {way: [limit(body, gait, way, phase) for phase in PHASES] for way in DIRECTIONS}
        misses += table.show(f"{case}, limits", LIMITS, summary(limits), False)
        blows = {way: [blow_limit(body, gait, way, phase) for phase in PHASES] for way in DIRECTIONS}
        misses += table.show(f"{case}, blows", BLOWS, summary(blows), False)
        if given.rehearse:
            times, before = [0.0], trial.resident_mb()
            rehearsed = {
                way: [rehearsed_limit(body, gait, way, *each, times) for each in zip(PHASES, plain, strict=True)]
                for way, plain in limits.items()
            }
            started = time.process_time()
            survives(body, gait, "ahead", 0.0, STRONGEST, True)  # so that one search spends its whole budget
            times.append(time.process_time() - started)
            figures = summary(rehearsed) | {"rescue": max(times), "memory": trial.peak_mb() - before}
            misses += table.show(f"{case}, rehearsed", REHEARSED, figures, False)
    return table.finish(misses)


if __name__ == "__main__":
    run(main)
