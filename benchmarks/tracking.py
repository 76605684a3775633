"""Physics over any clip: recorded, keyed, on the hands and the floor, and under a push. Exits with 1 on a miss."""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy
import measures
import numpy as np
import rigs
import sets
import trial
from command import quiet, run
from measures import Array, Recording
from recording import metres_per_unit, record
from table import Row, finish, show
from trial import Figures

from surefoot import api

MOTIONS = rigs.FOLDER.parent / "motions"
_ACCAD = "sway pick_up sidestep walk_backwards turn_around walk_to_run run_to_walk stand_to_run"
_ACCAD += " run_to_stand run_jump run_turn"
RECORDED = [
    *("accad_" + name for name in _ACCAD.split()),
    *("mass_kick", "mass_dance", "mass_balance", "cmu_135_02_karate", "deepmimic_punch"),
]
PEER = {"deepmimic_jump": 13.5, "deepmimic_spinkick": 17.8, "deepmimic_backflip": 14.2}  # degrees (Peng 2018)
GAME = "quaternius_mannequin"
FLOOR = ["mass_cart", "cmu_49_08_cartwheel", "accad_crouch_to_lie"]
FLOOR += [f"{GAME}:{action}" for action in ("Roll", "Fixing_Kneeling", "Sitting_Idle_Loop")]
OFF_THE_FEET = ("Swim", "Sitting", "Driving", "Death", "Roll", "Kneel", "Jump_Loop", "Jump_Start", "air_jump", "dash")
FAST_ARMS = [f"{GAME}:{action}" for action in ("Punch_Cross", "Punch_Jab", "Sword_Attack")] + ["mannequiny:fight_punch"]
LIMBS = [*measures.LEGS, *measures.UPPER_BODY]
JOINTS = {"chest": "pelvis", "head": "chest"} | {
    child + side: parent + side * (parent not in ("pelvis", "chest"))
    for child, parent in (
        ("thigh", "pelvis"),
        ("shin", "thigh"),
        ("foot", "shin"),
        ("upper_arm", "chest"),
        ("forearm", "upper_arm"),
    )
    for side in measures.SIDES
}
ASTRAY, ON_MARK = 0.3, 0.03  # m
SEAT = (0.5, 0.5)  # m across and along, of a box that is put under a sitting clip


def load(name: str) -> rigs.Character:
    """A file of `MOTIONS`, or 'rig:action'."""
    file, _, action = name.partition(":")
    if not action:
        rows = json.loads((MOTIONS / "index.json").read_text(encoding="utf-8"))
        row = next(row for row in rows if row["file"].startswith(file + "."))
        rigs.FILES[file] = rigs.Entry(str(MOTIONS / row["file"]), rigs.CMU, row["action"], tuple(row["frames"]))
    with quiet():
        character = rigs.load(file)
    bones = character.rig.data.bones
    if action:
        found = bpy.data.actions.get(action) or bpy.data.actions[f"{action}_{character.rig.name}"]
        first, last = found.frame_range
        character = replace(character, action=found, frames=(np.ceil(first), np.floor(last + 1e-3)))
    else:
        rigs.set_fps(row["fps"])
        wanted = rigs.CMU | {"neck": "Neck"}
        known = {role: next((each for each in bones.keys() if each.endswith(end)), "") for role, end in wanted.items()}
        for side in measures.SIDES:
            foot = bones[known["foot" + side]]
            known["toe" + side] = foot.children[0].name if foot.children else foot.name + ">"
        character = replace(character, bones={role: bone for role, bone in known.items() if bone})
    character.play()
    return character


def _recorded(character: rigs.Character, frames: Array, unit: float) -> Recording:
    return record(character, frames, rigs.scene_fps(), unit, soles=True)


def _slide(motion: Recording, floor: float) -> float:
    slides = measures.footing(motion, floor if motion.soles else measures.bare_floor(motion), True).slides
    return float(slides.mean()) if len(slides) else 0.0


def _joint_error(take: Recording, source: Recording) -> float:
    """The mean angle between the two's rotations at twelve joints, as the peer is measured."""
    own, theirs = (
        np.array([each.rotations[parent].swapaxes(1, 2) @ each.rotations[child] for child, parent in JOINTS.items()])
        for each in (take, source)
    )
    return float(np.degrees(np.arccos((((own * theirs).sum(axis=(2, 3)) - 1) / 2).clip(-1, 1))).mean())


def _reaches(motion: Recording) -> Array:
    """(side, frames) how far each hand has gone from where it began, against the hips."""
    hands = np.array([motion.joints["hand" + side] - motion.hips for side in measures.SIDES])
    return np.asarray(np.linalg.norm(hands - hands[:, :1], axis=2))


def _seat(source: Recording, unit: float) -> Any:
    x, y, z = source.hips[0] / unit
    return sets.box((x, y + 0.05, (z - 0.11) / 2), (*SEAT, z - 0.11))


def tracked(name: str, assist: float | str = 0.0, rehearse: bool = True) -> Figures:
    character = load(name)
    assert character.frames
    unit, frames = metres_per_unit(character), np.arange(character.frames[0], character.frames[1] + 1)
    source = _recorded(character, frames, unit)
    seats, start = [_seat(source, unit)] if "Sitting" in name else [], time.process_time()
    result = api.track(
        character.rig, frames=character.frames, hand_back="NONE", assist=assist, rehearse=rehearse, colliders=seats
    )
    cost, take = (time.process_time() - start) / (len(frames) / source.rate), _recorded(character, frames, unit)
    own, theirs, floor = take.directions(), source.directions(), result.report["floor"] * unit
    astray = np.linalg.norm(take.hips - source.hips, axis=1).max()
    if any("on the spot" in warning for warning in result.warnings):  # it may travel as its feet imply
        astray = result.report["hips_error"]
    side, (reach, wanted) = int(_reaches(source).max(axis=1).argmax()), (_reaches(take), _reaches(source))
    arrivals = [int((each[side] > 0.9 * each[side].max()).argmax()) for each in (reach, wanted)]
    return {
        "complete": not result.fell and astray <= ASTRAY,
        "fell": result.fell,
        "error": np.mean([measures.angle(own[limb], theirs[limb]).mean() for limb in LIMBS if limb in own]),
        "slide": _slide(take, floor) - _slide(source, floor),
        "joints": _joint_error(take, source) if name in PEER else np.nan,
        "reach": reach[side].max() / max(wanted[side].max(), 1e-9),
        "late": abs(arrivals[0] - arrivals[1]),
        "help": result.report["assist_impulse"] / result.body.mass,
        "cost": cost,
    }


def keyed_clips() -> list[str]:
    names = []
    for file in (GAME, "mannequiny"):
        with quiet():
            rig = rigs.load(file).rig
        actions = [each.name.removesuffix("_" + rig.name) for each in bpy.data.actions if np.ptp(each.frame_range) >= 3]
        names += [f"{file}:{name}" for name in actions if not any(word in name for word in OFF_THE_FEET)]
    return names


def _each(names: list[str]) -> dict[str, Figures]:
    """A clip that does not complete is baked again with help."""
    found = {}
    for name in names:
        figures = found[name] = tracked(name)
        helped = tracked(name, "AUTO")
        figures |= {"helped": helped["complete"], "help": helped["help"], "cost": max(figures["cost"], helped["cost"])}
        said = "completes" if figures["complete"] else "falls" if figures["fell"] else "strays"
        said += f", {figures['error']:.1f}°" + f" (joints {figures['joints']:.1f}°)" * (name in PEER)
        said += f", slide {100 * figures['slide']:+.1f} cm, {figures['cost']:.1f} CPU s a second"
        print(
            f"  {name}: {said}"
            + f"; with {helped['help']:.1f} N·s/kg of help, completes: {helped['complete']}" * (not figures["complete"])
        )
    return found


def group(names: list[str]) -> Figures:
    found = _each(names)
    done = [figures for figures in found.values() if figures["complete"]]
    arms = [found[name] for name in FAST_ARMS if name in found]
    return {name: found[name]["joints"] for name in PEER if name in found and found[name]["complete"]} | {
        "beaten": sum(
            found[name]["complete"] and found[name]["joints"] < PEER[name] for name in list(PEER)[1:] if name in found
        ),
        "share": len(done) / len(found),
        "median": np.median([figures["error"] for figures in found.values()]),
        "worst": max((figures["error"] for figures in done), default=np.nan),
        "slide": max((figures["slide"] for figures in done), default=np.nan),
        "reach": min((figures["reach"] for figures in arms), default=np.nan),
        "late": max((figures["late"] for figures in arms), default=np.nan),
        "helped": np.mean([figures["helped"] for figures in found.values()]),
        "needless": sum(figures["help"] > 0 for figures in done),
        "cost": max(figures["cost"] for figures in found.values()),
    }


def _talking(seconds: float) -> rigs.Character:
    """The game character's idle, repeated in the NLA."""
    character = load(f"{GAME}:Idle_Talking_Loop")
    data = character.rig.animation_data
    strip = data.nla_tracks.new().strips.new("Talking", 0, character.action)
    strip.repeat, data.action = seconds * rigs.scene_fps() / np.ptp(character.action.frame_range), None
    return character


def pop(motion: Recording, seam: int) -> float:
    """The largest change in a joint's velocity at a seam, over the largest in the second on either side."""
    jolts = np.linalg.norm(np.diff(np.array(list(motion.joints.values())), 2, axis=1), axis=2).max(axis=0)
    near, second = np.abs(np.arange(1, len(jolts) + 1) - seam), motion.rate
    return float(jolts[near <= 1].max() / jolts[(near > 1) & (near <= second)].max())


def pushes() -> Figures:
    found, (first, last), frames = [], (30, 170), np.arange(200)
    for angle in np.arange(8) * np.pi / 4:
        character = _talking(9)
        source = _recorded(character, frames, 1.0)
        push = api.Push(1.25, (np.cos(angle), np.sin(angle), 0), 0.9)
        result = api.track(character.rig, frames=(first, last), pushes=[push], hand_back="RETURN")
        take = _recorded(character, frames, 1.0)
        away = np.flatnonzero(np.linalg.norm(take.hips - source.hips, axis=1) > ON_MARK)
        gaps = np.array([np.linalg.norm(take.joints[role] - source.joints[role], axis=1) for role in take.joints])
        back = (away.max(initial=0) + 1 - first) / take.rate - push.time
        outside = gaps[:, (frames < first) | (frames > last)].max()
        found.append((result.fell, back, max(pop(take, first), pop(take, last)), outside))
    return dict(
        zip(
            ("falls", "back", "pop", "outside"),
            [sum(each[0] for each in found), *np.max(found, axis=0)[1:]],
            strict=True,
        )
    )


def cost(seconds: float) -> Figures:
    """Memory needs a process of its own to mean anything, so this comes first."""
    paces, before = [], 0.0
    for length in (seconds / 10, seconds):
        character = _talking(length)
        before, start = before or trial.resident_mb(), time.process_time()
        api.track(character.rig, rehearse=False)
        paces.append(length / (time.process_time() - start))
    return {"pace": paces[0], "growth": paces[0] / paces[1], "memory": trial.peak_mb() - before}


def cases(seconds: float) -> dict[str, tuple[Callable[[], Figures], list[Row]]]:
    def share(least: float) -> Row:
        return Row("Complete", "share", "%", 100, low=least)

    every = [
        Row("Complete with Auto Assist", "helped", "%", 100, low=100),
        Row("Helped, though they need none", "needless", high=0),
        Row("The dearest, for each second", "cost", "CPU s", high=20),
    ]
    recorded = [share(93.7), Row("Clip error, median", "median", "°", high=6), Row("Worst", "worst", "°", high=10)]
    recorded.append(Row("Slide beyond the clip's, worst", "slide", "cm", 100, high=2))
    keyed = [share(85), Row("Clip error, median", "median", "°", high=10)]
    keyed += [Row("Fast arms' reach", "reach", "%", 100, low=85), Row("Their lateness", "late", "frames", high=2)]
    pushed = [
        Row("Falls", "falls", high=0),
        Row("Back on its mark", "back", "s", high=4),
        Row("Pop", "pop", "×", high=1.5),
    ]
    peer = [Row("The jump", "deepmimic_jump", "°", high=PEER["deepmimic_jump"])]
    peer.append(Row("Of the spin kick and the backflip, those that beat it", "beaten", low=1))
    costs = [Row("Pace", "pace", "×", low=2), Row("Cost of a second, ten times as long", "growth", "×", high=1.15)]
    return {
        "cost": (lambda: cost(seconds), [*costs, Row("Memory", "memory", "MB", high=400)]),
        "recorded": (lambda: group(RECORDED), recorded + every),
        "keyed": (lambda: group(keyed_clips()), keyed + every),
        "peer": (lambda: group(list(PEER)), peer + every),
        "floor": (lambda: group(FLOOR), [share(50), *every]),
        "pushes": (pushes, [*pushed, Row("From the source, outside the range", "outside", "mm", 1000, high=0.1)]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[""], help="only those whose titles contain one of these")
    parser.add_argument("--longest", type=float, default=300, help="seconds of the long clip")
    given, misses = parser.parse_known_args()[0], 0
    if not (rigs.available(GAME) and MOTIONS.exists()):
        print(f"Not run: the files are not in or beside {rigs.FOLDER}; set SUREFOOT_RIGS.")
        return 0
    for title, (measure, rows) in cases(given.longest).items():
        if any(word in title for word in given.cases):
            misses += show(title, rows, measure(), False)
    return finish(misses)


if __name__ == "__main__":
    run(main)
