"""Lists of beats, characters that touch, and ground that moves."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import bpy
import measures
import numpy as np
import rigs
import sets
import trial
from command import quiet, run
from demo_track import talk
from falls import FPS, PEOPLE
from life import Subject
from mathutils.bvhtree import BVHTree
from measures import Array
from recording import go_to, meshes_of, record, record_take, world_points
from table import Row, finish, show
from trial import Figures

from surefoot import api

LURCHES = {  # a driver on the ground, which is as large as a deck
    "lift": ("location", 2, "-0.1 + 2 * (1 - cos(min(frame - 1, 120) / 38.2))"),
    "rolling deck": ("rotation_euler", 1, "0.1745 * sin((frame - 1) / 24)"),
    "pitching deck": ("rotation_euler", 0, "0.1745 * sin((frame - 1) / 24)"),
    "braking floor": ("location", 1, "-8 * min(frame / 24, 6) + max(min(frame / 24, 6) - 2, 0) ** 2"),
}


def _spot(subject: Subject, ahead: float, left: float) -> Array:
    return ((subject.start + ahead * subject.ahead + left * subject.left) / subject.unit)[:2]


def _clips(subject: Subject, name: str) -> tuple[Any, Any]:
    """One to play, and a run."""
    if name == "quaternius_mannequin":
        return bpy.data.actions["Idle_Talking_Loop"], bpy.data.actions["Jog_Fwd_Loop"]
    if name == "mannequin":
        return talk(subject.rig, 73), None
    with quiet():
        rigs._import(rigs.FOLDER.parent / "motions" / "accad_sway.bvh")
    rigs.set_fps(FPS)
    return bpy.context.object.animation_data.action, None


def _pop(motion: measures.Recording, frames: list[int]) -> float:
    """The largest change of any joint's velocity at a seam, over the largest in the second on either side."""
    changes, worst = np.linalg.norm(np.diff(list(motion.joints.values()), 2, axis=1), axis=-1).max(axis=0), 0.0
    for frame in (each for each in frames if FPS < each < len(changes) - 3):
        around = np.append(changes[frame - FPS : frame - 2], changes[frame + 2 : frame + FPS])
        worst = max(worst, changes[frame - 2 : frame + 2].max() / around.max())
    return worst


def guard(name: str) -> Figures:
    """It walks in, stops, idles, is shoved, turns and runs away."""
    subject = Subject(name)
    (idle, jog), door, away = _clips(subject, name), _spot(subject, 3, 0), _spot(subject, -12, 1)
    beats = [api.Walk(to=door), api.Play(idle, seconds=4), api.Turn(away), api.Run(to=away, speed=3.5), api.Wait(1)]
    result = api.shot(
        subject.rig, beats=beats, run_cycle=jog, pushes=[api.Push(6.8, (-subject.ahead).tolist(), 0.8)], **subject.cycle
    )
    motion = record_take(subject.character, result.action, subject.unit)
    starts = [each["frame"] - 1 for each in result.report["beats"]]
    gaps = [
        np.linalg.norm(motion.joints["pelvis"][starts[n], :2] - place * subject.unit)
        for n, place in ((1, door), (4, away))
    ]
    footing = measures.footing(motion, lambda points: np.full(points.shape[:-1], subject.start[2]))
    pop = _pop(motion, [round(span.start * FPS) for span in result.take.spans])
    return {"falls": int(result.fell), "place": max(gaps), "pop": pop, "slide": footing.slides.mean()}


def random_shots(count: int) -> Figures:
    finished = 0
    for index, name in enumerate(PEOPLE):
        subject = Subject(name)
        clip, jog = _clips(subject, name)
        for seed in range(index, count, len(PEOPLE)):
            random, place, beats = np.random.default_rng(seed), np.zeros(2), list[Any]()
            for kind in random.integers(6, size=5):
                if kind < 2:
                    way = random.uniform(-np.pi, np.pi)
                    place = place + random.uniform(*((1.5, 4), (7, 12))[kind]) * np.array([np.cos(way), np.sin(way)])
                    speed = None if kind == 0 else random.uniform(2.8, 4)
                    beats.append((api.Walk, api.Run)[kind](to=_spot(subject, *place), speed=speed))
                else:
                    jump, turn = api.Jump(distance=random.uniform(0, 1)), api.Turn(degrees=random.uniform(-180, 180))
                    beats.append([api.Play(clip, seconds=2), jump, turn, api.Wait(1)][kind - 2])
            result = api.shot(subject.rig, beats=beats, run_cycle=jog, **subject.cycle)
            finished += (good := not result.fell and all(each["done"] for each in result.report["beats"]))
            if not good:
                print(
                    f"  {name}, seed {seed}:", [type(each).__name__ for each in beats], result.warnings[-1:], flush=True
                )
    return {"finished": finished / count}


def arrivals() -> Figures:
    errors = []
    for name in PEOPLE:
        subject = Subject(name)
        for kind, far, frame in ((api.Walk, (4, 1), 125), (api.Walk, (3, -2), 170), (api.Run, (16, 2), 210)):
            place = _spot(subject, *far)
            hips = subject.seen(api.shot(subject.rig, beats=[kind(to=place, by=frame)], **subject.cycle)).joints[
                "pelvis"
            ]
            errors.append(abs(1 + np.argmax(np.linalg.norm(hips[:, :2] - place * subject.unit, axis=1) < 0.15) - frame))
    return {"late": max(errors), "usually": np.median(errors)}


def _pair(offset: float, apart: float) -> tuple[Any, Any]:
    with quiet():
        first = rigs.load("mannequin").rig
    second = api.add_mannequin(location=(offset, -apart, 0))
    second.rotation_euler.z = np.pi
    return first, second


def _overlap(first: Any, second: Any, frames: range) -> float:
    """The deepest that a vertex of one is inside the other."""
    deepest = 0.0
    for frame in frames:
        go_to(frame)
        (mesh,), points = meshes_of(first), world_points(meshes_of(second)[0])
        own = world_points(mesh)
        tree = BVHTree.FromPolygons(own.tolist(), [face.vertices[:] for face in mesh.data.polygons])
        for point in points[((points > own.min(axis=0)) & (points < own.max(axis=0))).all(axis=1)].tolist():
            place, normal, _, distance = tree.find_nearest(point)
            leaving = tree.ray_cast(point, (0.6, 0, 0.8))[1]
            if np.subtract(place, point) @ normal > 0 and leaving and leaving.dot((0.6, 0, 0.8)) > 0:
                deepest = max(deepest, distance)
    return deepest


def bumps() -> Figures:
    on, overlaps, turns = 0, [], []
    for number in range(12):
        apart = 4.2 + number * 5 % 12 / 12 * 1.4
        pair = _pair((0.28 + 0.016 * number) * (-1) ** number, apart)
        results = api.walk_many(pair, seconds=7, collide=True, cores=1)
        on += all(
            not each.fell and abs(each.take.root[-1, 1] - each.take.root[0, 1]) > apart / 2 + 0.8 for each in results
        )
        met = round(results[0].take.blows[0][0] * FPS)
        overlaps.append(_overlap(*pair, range(met, met + FPS, 2)))
        for rig in pair:
            chest = record(
                rigs.Character(rig, rigs.MANNEQUIN, None, None, FPS), range(met, met + FPS), FPS, 1
            ).rotations["chest"]
            turns.append(np.degrees(np.arccos((np.einsum("ij,nij->n", chest[0], chest) - 1).clip(-2, 2) / 2)).max())
    return {"on": on, "overlap": max(overlaps), "turn": min(turns)}


def bystander() -> Figures:
    runner, other = _pair(0.15, 9)
    keywords = [(runner, {"speed": [(0, 4), (3.5, 4), (4, 0)], "mid_stride": True}), (other, {"speed": 0})]
    results = api.walk_many(keywords, seconds=20, collide=True, get_up=True, cores=1)
    fastest = max(
        np.linalg.norm(np.diff(each.take.root, axis=0), axis=1).max() / each.take.interval for each in results
    )
    down = sum(any(fall["up_frame"] is None for fall in each.report["falls"]) for each in results)
    return {"moved": np.ptp(results[1].take.root[:, 1]), "down": down, "fastest": fastest}


def _aboard(deck: Any, points: Array) -> Array:
    """Points (frames, ..., 3) in the deck's frame."""
    own = []
    for frame, each in enumerate(points, 1):
        go_to(frame)
        own.append((each - deck.matrix_world.translation) @ np.array(deck.matrix_world.normalized().to_3x3()))
    return np.array(own)


def rides(name: str) -> Figures:
    """Standing, and then walking."""
    falls, slides = 0, []
    for speed in (0, None):
        with quiet():
            character = rigs.load("mannequin")
        deck, (path, index, expression) = sets.box((0, 0, -0.1), (30, 30, 0.2)), LURCHES[name]
        deck.driver_add(path, index).driver.expression = expression
        result = api.walk(character.rig, ground=deck, speed=speed, seconds=8)
        motion, falls = record_take(character, result.action, 1.0), falls + result.fell
        joints, soles = (
            {key: _aboard(deck, each) for key, each in own.items()} for own in (motion.joints, motion.soles)
        )
        own = measures.Recording(motion.rate, joints, motion.rotations, soles)
        slides.append(measures.footing(own, lambda points: np.full(points.shape[:-1], 0.1), True).slides.mean())
    return {"falls": falls, "slide": float(np.nanmax(slides))}


def _square(count: int) -> list[tuple[Any, dict[str, Any]]]:
    """From all sides of a square whose area grows with their number, each to a place across it."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    random, radius, crowd = np.random.default_rng(0), 9 * (count / 12) ** 0.5, []
    places = np.empty((0, 2))
    while len(places) < count:
        if np.linalg.norm(places - (place := random.uniform(-radius, radius, 2)), axis=1).min(initial=9) > 1.5:
            places = np.vstack([places, place])
    for place in places:
        rig, way = (
            api.add_mannequin(location=(place[0], place[1], 0)),
            np.arctan2(*-place[::-1]) + random.uniform(-0.5, 0.5),
        )
        rig.rotation_euler.z = way + np.pi / 2
        crowd.append((rig, dict[str, Any]()))
    return crowd


def crowd(counts: list[int]) -> Figures:
    costs, before, figures = [], trial.resident_mb(), dict[str, Any]()
    for count, collide in ((12, False), *((each, True) for each in counts)):
        cast, start = _square(count), time.process_time()
        api.clear_cache()
        results = api.walk_many(cast, seconds=20, collide=collide, cores=1)
        costs.append(time.process_time() - start)
        if count == 12:
            figures |= {"memory": trial.peak_mb() - before, "touched": sum(bool(each.take.blows) for each in results)}
            figures["fell"] = sum(each.fell for each in results)
    return figures | {"cost": costs[1] / costs[0]} | ({"growth": costs[2] / costs[1]} if len(costs) > 2 else {})


def cases(count: int, crowds: list[int]) -> dict[str, tuple[Callable[..., Figures], tuple[Any, ...], list[Row]]]:
    falls, slide = Row("Falls", "falls", high=0), Row("Slide", "slide", "cm", 100, high=2)
    whole = [falls, Row("From its places", "place", "m", high=0.15), Row("Pop", "pop", "×", high=1.5), slide]
    bumping = [Row("Pairs that walk on, of 12", "on", low=11), Row("Overlap", "overlap", "cm", 100, high=3)]
    hit = [Row("The bystander is moved", "moved", "m", low=0.3), Row("Left lying", "down", high=0)]
    costs = [
        Row("Those who touch", "touched"),
        Row("Those who fall", "fell"),
        Row("Of the CPU time apart", "cost", "×", high=2),
    ]
    costs += [Row("Memory", "memory", "MB", high=800), Row("Ten times as many", "growth", "×", high=12, optional=True)]
    return {
        "crowd": (crowd, (crowds,), costs),
        **{f"guard: {name}": (guard, (name,), whole) for name in PEOPLE[:2]},
        "random": (random_shots, (count,), [Row("Finish with no fall", "finished", "%", 100, low=94)]),
        "arrive": (arrivals, (), [Row("Frames from its time, worst", "late", high=3), Row("Median", "usually")]),
        "bumps": (bumps, (), [*bumping, Row("The chest turns, least", "turn", "°", low=10)]),
        "bystander": (bystander, (), [*hit, Row("Fastest hips", "fastest", "m/s", high=6)]),
        **{f"ride: {name}": (rides, (name,), [falls, slide]) for name in LURCHES},
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[""], help="only those whose titles contain one of these")
    parser.add_argument("--count", type=int, default=50, help="random shots")
    parser.add_argument(
        "--crowds", type=int, nargs="+", default=[12, 120], help="their sizes, of which the first is 12"
    )
    given, misses = parser.parse_known_args()[0], 0
    if not all(map(rigs.available, PEOPLE)):
        print(f"Not run: the files are not in {rigs.FOLDER}; set SUREFOOT_RIGS.")
        return 0
    for title, (measure, arguments, rows) in cases(given.count, given.crowds).items():
        if any(word in title for word in given.cases):
            misses += show(title, rows, measure(*arguments), False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
