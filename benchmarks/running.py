"""Runs, changes of gait, running jumps, and cycles that go backwards or sideways. Exits with 1 on a miss."""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import measures
import numpy as np
import rigs
import sets
import trial
from command import quiet, run
from measures import Array, Recording
from recording import metres_per_unit, record_cycle, record_take
from table import Row, finish, show
from trial import Figures

from surefoot import api
from surefoot.physics.scenarios.walk import simulate_walk
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.runtime.background import complete
from surefoot.shots.walk import prepare_walk_steps

OZZ = "Hips|{0}|{0}:BaseAnimation"
RECORDED = {  # the action, its frames, and the frames of one cycle where it holds more
    "accad_run.bvh": ("accad_run", (1, 46), 19.2),
    "mass_run.bvh": ("mass_run", (1, 66), None),
    "ozz_run.fbx": (OZZ.format("run"), (1, 21), None),
    "ozz_jog.fbx": (OZZ.format("jog"), (1, 25), None),
    "deepmimic_run.bvh": ("deepmimic_run", (1, 25), None),
    "deepmimic_jog.bvh": ("deepmimic_jog", (1, 26), None),
    "accad_walk_backwards.bvh": ("accad_walk_backwards", (1, 180), 38),
}
KEYED = {
    "quaternius_mannequin": ("Jog_Fwd_Loop", "Sprint_Loop"),
    "mannequiny": ("run",),
    "kaykit_knight": ("Running_A", "Running_B"),
    "robot_expressive": ("Running",),
    "ik_rig_run": ("Run Anime",),
}
SIDLING = ("Walking_Backwards", "Running_Strafe_Left", "Running_Strafe_Right")  # the knight's
PEOPLE = {2: (156, 0.34), 3: (168, 0.27), 4: (174, 0.24), 5: (193, 0.22)}  # Hamner and Delp (2013)
LIFTED = 0.03  # legs above its lowest, at which an ankle or a toe has left the ground
BLOW = 0.03  # s over which the ground's force is averaged
FINE = 120  # frames a second, to time a contact
CHANGES = [(0, 0), (1, 0), (2, 1.3), (5, 1.3), (7, 4), (11, 4), (13, 1.3), (17, 1.3), (18, 0)]  # s, and m/s
RESOLUTION, STRONGEST = 0.05, 2.0  # N·s/kg

UP = Row("Stays up", "upright", low=1)
SPEED = Row("Speed", "speed", "m/s")


def load(name: str, action: str | None = None) -> rigs.Character:
    with quiet():
        character = rigs.load(name)
    if action:
        found = bpy.data.actions.get(action) or bpy.data.actions[f"{action}_{character.rig.name}"]
        character = replace(character, action=found, frames=tuple(found.frame_range), period=None)
    bones = character.rig.data.bones
    known = {role: name for role, name in character.bones.items() if name in bones}
    for side in measures.SIDES:
        foot = bones[known["foot" + side]]
        known.setdefault("toe" + side, foot.children[0].name if foot.children else foot.name + ">")
    return replace(character, bones=known)


def bake(character: rigs.Character, **keywords: Any) -> tuple[Any, Recording, Figures]:
    start = time.process_time()
    result = api.walk(character.rig, **keywords)
    cost = time.process_time() - start
    take = record_take(character, result.action, metres_per_unit(character))
    return result, take, {"upright": not result.fell, "warnings": result.warnings, "pace": len(take) / take.rate / cost}


def flight(motion: Recording, step: float) -> float:
    """s in a step for which neither foot is down."""
    heights = np.array([motion.joints[role + side][:, 2] for role in ("foot", "toe") for side in measures.SIDES])
    lifted = heights - np.percentile(heights, 3, axis=1, keepdims=True) > LIFTED * measures.leg_length(motion)
    return float(lifted.all(axis=0).mean() * step)


def cadence(motion: Recording) -> float:
    """Steps a minute, from the strongest rhythm in the gap between the feet."""
    gap = motion.joints["foot_l"] - motion.joints["foot_r"]
    power = (np.abs(np.fft.rfft(gap - gap.mean(axis=0), 2**16, axis=0)) ** 2).sum(axis=1)
    return float(120 * np.fft.rfftfreq(2**16, 1 / motion.rate)[power.argmax()])


def like_its_cycle(name: str, action: str | None, seconds: float, path: bool = False) -> Figures:
    """The whole take must stay up. Its middle half is compared with the cycle."""
    character = load(name, action)
    way = {"path": sets.curve([(0, 0), (0, -seconds / metres_per_unit(character))])} if path else {"seconds": seconds}
    result, whole, figures = bake(character, cycle=character.action, frames=character.frames, **way)
    if result.fell:
        return figures
    take, forces = whole[len(whole) // 4 : -len(whole) // 4], result.take.ground_force[:, 2]
    period = (character.period or np.ptp(character.frames or 0)) / character.fps
    floor = result.report["floor"] * metres_per_unit(character) if take.soles else measures.bare_floor(take)
    slides, span = measures.footing(take, floor).slides, round(BLOW / result.take.interval)
    forces = np.convolve(forces[len(forces) // 4 : -len(forces) // 4], np.ones(span) / span, "valid")
    character = load(name, action)
    style = measures.style(take, record_cycle(character, take.rate), character.period and period)
    return figures | {
        "legs": style.mean(measures.LEGS),
        "upper": style.mean(measures.UPPER_BODY),
        "speed": measures.speed(take),
        "speed_error": measures.speed(take) / max(measures.speed(style.source), 1e-9) - 1,
        "cadence": cadence(take) * period / 120 - 1,
        "flight": flight(take, 60 / cadence(take)) - flight(style.source, period / 2),
        "slide": slides.mean() if len(slides) else math.nan,
        "force": forces.max() / result.body.mass / 9.81,
    }


def built_in(speed: float) -> Figures:
    character = load("mannequin")
    rigs.set_fps(FINE)
    result, whole, figures = bake(character, source=api.BUILT_IN_RUN, speed=speed, seconds=5, mid_stride=True)
    take, (steps, contact) = whole[FINE:], PEOPLE[int(speed)]
    down = measures.footing(take, result.report["floor"]).contact * 120 / cadence(take)
    return figures | {
        "speed": measures.speed(take),
        "cadence": cadence(take) / steps - 1,
        "contact": down / contact - 1,
    }


def _jolt(motion: Recording) -> float:
    return float(np.abs(np.diff(np.array(list(motion.joints.values())), 2, axis=1)).max())


def changes(name: str, run_cycle: str | None) -> Figures:
    character = load(name)
    runs = run_cycle and bpy.data.actions[run_cycle]
    _, take, figures = bake(character, cycle=character.action, run_cycle=runs, speed=CHANGES, seconds=21)

    def during(start: float, end: float) -> Recording:
        return take[round(start * take.rate) : round(end * take.rate)]

    held = ((3, 5, 1.3), (8, 11, 4), (14.5, 17, 1.3))
    errors = [abs(measures.speed(during(start, end)) / speed - 1) for start, end, speed in held]
    return figures | {
        "error": max(errors),
        "pop": max(_jolt(during(4, 7)), _jolt(during(11.5, 15))) / _jolt(during(8, 11)),
    }


def circle() -> Figures:
    character, turn = load("mannequin"), np.linspace(0, math.tau, 64, endpoint=False)
    path = sets.curve(np.column_stack([4 - 4 * np.cos(turn), -4 * np.sin(turn)]), cyclic=True)
    _, take, figures = bake(character, source=api.BUILT_IN_RUN, speed=3, path=path)
    middle = take[len(take) // 3 : len(take) // 2]
    return figures | {
        "stray": np.abs(np.hypot(*(take.hips[:, :2] - (4, 0)).T) - 4).max(),
        "speed": measures.speed(middle),
    }


def slope(degrees: float) -> Figures:
    character, rise = load("mannequin"), 15 * math.tan(math.radians(degrees))
    way = {"ground": sets.profile([(-2, 0), (5, 0), (20, rise), (30, rise)]), "path": sets.curve([(0, 0), (0, -27)])}
    _, take, figures = bake(character, source=api.BUILT_IN_RUN, speed=3, **way)
    return figures | {"stray": np.abs(take.hips[:, 0]).max()}


def _push_limit(job: Any, direction: tuple[float, float, float], start: float) -> float:
    body, gait, request = job
    low, high = 0, round(STRONGEST / RESOLUTION)
    while high - low > 1:
        middle = (low + high) // 2
        pushed = replace(request, pushes=(PushForce(start, direction, middle * RESOLUTION),), after_fall=0, lying=0)
        fell = complete(simulate_walk(body, gait, pushed)).fall_time is not None
        low, high = (low, middle) if fell else (middle, high)
    return low * RESOLUTION


def pushes() -> Figures:
    """Physics alone, from four sides at four moments of the cycle."""
    keywords: dict[str, Any] = {"source": api.BUILT_IN_RUN, "speed": 3, "seconds": 4, "mid_stride": True}
    job = complete(prepare_walk_steps(load("mannequin").rig, **keywords)).job
    ways = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0))
    limits = [_push_limit(job, way, 120 / PEOPLE[3][0] * (1 + phase / 4)) for way in ways for phase in range(4)]
    return {"median": np.median(limits), "minimum": min(limits)}


def _cleared(ahead: float, length: float, height: float, strength: float | None) -> bool:
    character, end = load("mannequin"), ahead + length
    ground = sets.profile([(-2, 0), (ahead, 0), (ahead, height), (end, height), (end, 0), (30, 0)])
    jumps = [api.Jump(at=(0, -ahead))]
    keywords = {"speed": 4, "seconds": ahead / 4 + 2.5, "mid_stride": True, "strength": strength}
    result, take, _ = bake(character, source=api.BUILT_IN_RUN, ground=ground, jumps=jumps, **keywords)
    soles: Array = np.concatenate(list(take.soles.values()), axis=1)
    over = (-soles[..., 1] > ahead) & (-soles[..., 1] < end)
    touched = height > 0 and (soles[over][:, 2] < height).any()
    return not (result.fell or touched) and -take.hips[-1, 1] > end + 4


def jumps(length: float, height: float) -> Figures:
    """At five distances from the start, which are a fifth of a step apart."""
    places = 8 + 0.28 * np.arange(5)
    return {str(strength): sum(_cleared(at, length, height, strength) for at in places) for strength in (None, 1)}


def cost(seconds: float) -> Figures:
    """Memory needs a process of its own to mean anything, so this comes first."""
    character, before = load("mannequin"), trial.resident_mb()
    start = time.process_time()
    api.walk(character.rig, source=api.BUILT_IN_RUN, seconds=seconds)
    middle, memory = time.process_time(), trial.peak_mb() - before
    api.walk(load("mannequin").rig, seconds=seconds)
    return {
        "memory": memory,
        "pace": seconds / (middle - start),
        "share": (time.process_time() - middle) / (middle - start),
    }


def cases(seconds: float) -> dict[str, tuple[str, Callable[[], Figures], list[Row]]]:
    """By title: the rig that it needs, what measures it, and the targets."""
    motions = rigs.FOLDER.parent / "motions"
    for file, (action, frames, period) in RECORDED.items():
        bones = rigs.HUMANIK if file.startswith("mass") else rigs.CMU | {"neck": "Neck"}
        rigs.FILES[file.partition(".")[0]] = rigs.Entry(str(motions / file), bones, action, frames, period)
    recorded = [
        UP,
        SPEED,
        Row("Speed error", "speed_error", "%", 100, -5, 5),
        Row("Style error, thighs and shins", "legs", "°", high=8),
        Row("Style error, arms and trunk", "upper", "°", high=8),
        Row("Foot slide, mean step", "slide", "cm", 100, high=2),
        Row("Flight, less the cycle's", "flight", "s", low=-0.04, high=0.04),
        Row("Peak force", "force", "weights", low=2, high=3.3),
    ]
    rhythm = Row("Cadence error", "cadence", "%", 100, -15, 15)
    keyed = [UP, SPEED, Row("Style error, thighs and shins", "legs", "°", high=15), rhythm]
    sidling = [UP, SPEED, Row("Style error, thighs and shins", "legs", "°", high=12)]
    people = [UP, SPEED, rhythm, Row("Contact time error", "contact", "%", 100, -15, 15)]
    changing = [
        UP,
        Row("Speed error, worst", "error", "%", 100, high=10),
        Row("Jolt, over a run's", "pop", "×", high=1.5),
    ]
    on_path = [UP, Row("Hips from the path", "stray", "m", high=0.3)]
    limits = [Row("Push limit, median", "median", "N·s/kg", low=1), Row("Minimum", "minimum", "N·s/kg", low=0.55)]
    cleared = [Row("Cleared, of 5", "None", low=5), Row("The same, at Strength 1", "1", low=5)]
    costs = [
        Row("Pace", "pace", "×"),
        Row("Over the walk's", "share", "×", low=0.5),
        Row("Memory", "memory", "MB", high=300),
    ]
    like, own, knight = partial(like_its_cycle, seconds=seconds), "mannequin", "kaykit_knight"
    back, jogger = "accad_walk_backwards", "quaternius_mannequin"
    runs = ["cmu_09_11_run", *(name for file in RECORDED if (name := file.partition(".")[0]) != back)]
    found: dict[str, tuple[str, Callable[[], Figures], list[Row]]] = {"cost": (own, partial(cost, seconds), costs)}
    found |= {f"recorded {name}": (name, partial(like, name, None), recorded) for name in runs}
    found |= {f"keyed {name} {act}": (name, partial(like, name, act), keyed) for name in KEYED for act in KEYED[name]}
    found |= {f"built-in at {speed} m/s": (own, partial(built_in, speed), people) for speed in PEOPLE}
    found["changes, built-in run"] = own, partial(changes, own, None), changing
    found["changes, own run"] = jogger, partial(changes, jogger, KEYED[jogger][1]), changing
    found["circle"] = own, circle, [*on_path, SPEED]
    found |= {f"slope of {degrees}°": (own, partial(slope, degrees), on_path) for degrees in (10, -10)}
    found["pushes"] = own, pushes, limits
    found["jump, 2 m gap"] = own, partial(jumps, 2, -3), cleared
    found["jump, 0.5 m hurdle"] = own, partial(jumps, 0.1, 0.5), cleared
    found[f"sidling {back}"] = back, partial(like_its_cycle, back, None, 8, True), sidling
    return found | {
        f"sidling {act}": (knight, partial(like_its_cycle, knight, act, 12, True), sidling) for act in SIDLING
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[""], help="only those whose titles contain one of these")
    parser.add_argument("--seconds", type=float, default=60, help="the length of each steady run")
    given, misses = parser.parse_known_args()[0], 0
    for title, (name, measure, rows) in cases(given.seconds).items():
        if not any(word in title for word in given.cases):
            continue
        if not rigs.available(name):
            print(f"Not run: {title}. Its file is not in or beside {rigs.FOLDER}; set SUREFOOT_RIGS.")
            continue
        try:
            figures = measure()
        except api.SurefootError as error:
            figures = {"warnings": [str(error)]}
        misses += show(title, rows, figures, False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
