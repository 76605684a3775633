"""A take at the scene's frames: the world frames of the body's parts, and of the ground that it travels over."""

import math
from dataclasses import dataclass

import numpy as np

from ...errors import SimulationError
from ...physics.body.segments import COUNT, FOOT, FOREARM, PELVIS
from ...physics.maths import Array, stable
from ...physics.maths.curves import look_up
from ...physics.maths.rotations import from_quaternions
from ...physics.maths.transforms import Z, compose, dot, quaternions_between, split, turn, yaw
from ...physics.motion.take import Take
from ..measure.parts import TAIL, TOE, all_parts, bend_toes, held_tips, measure_tips, raise_tail, tail_points
from .character import RiggedCharacter
from .hands import play_hand, shares_of
from .layers import Layer, mixed

ROOT_EASE = 0.15  # s, the time constant of the root's heading and height; the body's own motion is not touched
_MEMORY = 10  # of those


@dataclass(frozen=True)
class Playback:
    """In the character's metres."""

    phase: Array  # (n,)
    parts: Array  # (n, 26, 4, 4)
    travel: Array  # (n, 4, 4) takes what stood at the start to where the character now is
    fingers: Array  # (n, 2, 2) for each hand, the share from 0 to 1 of a relaxed pose, and the rad of its curl
    layers: list[tuple[Layer, Array, Array]]  # each with its sample and its share on every frame


def frame_times(samples: int, interval: float, fps: float) -> Array:
    """The time of each frame that a take covers."""
    return np.arange(int((samples - 1) * interval * fps + 1e-6) + 1) / fps


def play(character: RiggedCharacter, take: Take, fps: float, loop: bool = False) -> Playback:
    """The ground of a `loop` travels straight and evenly, so that what rides on it ends as it began."""
    if not all(np.isfinite(values).all() for values in (take.root, take.orientations, take.phase, take.floors)):
        raise SimulationError("The simulation gave positions that are not numbers. Try a lower Strength.")
    moments = frame_times(len(take.root), take.interval, fps)
    places = np.minimum(moments / take.interval / max(len(take.root) - 1, 1), 1)
    root, phase, floors = (look_up(values, places) for values in (take.root, take.phase, take.floors))
    rotations = from_quaternions(quaternions_between(take.orientations, places).reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    segments = compose(rotations, character.body.joints(root, rotations))

    tips = np.repeat(measure_tips(character.measured)[:1], len(moments), axis=0)
    if walk := character.motion:
        for tip, frames in enumerate(walk.tips.swapaxes(0, 1)):
            tips[:, tip, :3, :3] = split(walk.loop.play_transforms(frames, phase))[0]
    tips = held_tips(character.measured, tips)
    for side, foot in enumerate(FOOT):
        toe = TOE[side] - COUNT
        shape, sole = character.measured.feet[side], character.body.soles[side]
        tips[:, toe] = bend_toes(segments[:, foot], tips[:, toe], shape, sole, floors[:, side])
    layers = [
        (layer, layer.rows(moments - cue.zero, cue.repeats), shares_of(moments, [(cue.time, cue.end)]))
        for cue in take.cues
        if (layer := character.layers.get(cue.name))
    ]
    fingers = _play_hands(character, take, segments, tips, layers, moments)
    if loop:
        travel = compose(np.eye(3), np.linspace(0, root[-1] - root[0], len(root)))
    else:
        heading = yaw(rotations[:, PELVIS]) if take.headings is None else look_up(np.unwrap(take.headings), places)
        travel = _travel(character, root, np.unwrap(heading), floors, fps)
    parts = all_parts(segments, tips, character.body)
    if tail := character.measured.tail:
        points = tail_points(character.measured)
        points = walk.loop.play(points, phase) if walk and len(points) > 1 else points
        parts[:, TAIL] = raise_tail(segments[:, PELVIS], points, tail.radii, floors.mean(axis=1))
    return Playback(phase, parts, travel, fingers, layers)


def _play_hands(
    character: RiggedCharacter,
    take: Take,
    segments: Array,
    tips: Array,
    layers: list[tuple[Layer, Array, Array]],
    moments: Array,
) -> Array:
    """Turn the `tips` of the arms, and give the fingers' poses."""
    fingers = np.zeros((len(moments), 2, 2))
    for layer, rows, shares in layers:
        for tip, shown in enumerate(layer.tips(character.measured).swapaxes(0, 1)):
            tips[:, tip, :3, :3] = mixed(tips[:, tip, :3, :3], shown[rows], shares)
    for side, shape in enumerate(character.measured.hands):
        if shape:
            own = tips[:, side:4:2]
            own[..., :3, :3], fingers[:, side] = play_hand(
                character.body, take, side, shape, segments[:, FOREARM[side]], own, moments
            )
    return fingers


def _travel(character: RiggedCharacter, root: Array, heading: Array, floors: Array, fps: float) -> Array:
    """It eases from each pair of footholds to the next. That looks only back, so no key foretells a push."""
    plane = floors.mean(axis=1)
    height, before = (
        (each[:, 3] - dot(each[:, :2], root[:, :2])) / np.maximum(each[:, 2], 0.1)
        for each in (plane, np.vstack([plane[:1], plane[:-1]]))
    )
    steps, kept = np.cumsum(height - before), math.exp(-1 / (ROOT_EASE * fps))
    ages = np.arange(round(_MEMORY * ROOT_EASE * fps) + 1)
    response = (ages + 1) * stable.power(kept, ages)  # of a critically damped spring
    turned, stepped = (
        np.convolve(each, response / response.sum())[: len(root)] for each in (heading - heading[0], steps)
    )
    start = character.placement
    ground = compose(turn(Z, heading[0] + turned), np.column_stack([root[:, :2], height - steps + stepped]))
    return ground @ np.linalg.inv(compose(turn(Z, start.heading), np.array(start.position)))
