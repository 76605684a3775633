"""Find the curves that put a rig's bones on the simulation, checking them against Blender's own evaluation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...physics.body.segments import FOREARM, HEAD
from ...physics.maths import Array
from ...physics.maths.rotations import from_vectors
from ...physics.maths.transforms import compose, invert, split
from ...runtime.aside import aside
from ...runtime.background import pause
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.actions import Curves
from ..blender.stage import CHANNELS, Stage
from ..blender.understudy import understudy
from .binding import Seat
from .character import RiggedCharacter
from .evaluating import Evaluator, Poses, bone_curves, rows_of
from .goals import goals_of, misses
from .layers import mixed
from .playback import Playback
from .root_motion import Carrier, object_curves
from .settling import KeyProblem

CHECKED_FRAMES = 12
MOVED = 1e-3  # in any element of a basis
# The most that is better than switching constraints off.
USABLE_MISS = 0.011  # statures
USABLE_TURN = np.radians(25)


@dataclass(frozen=True)
class FittedKeys:
    curves: Curves  # the rig's
    objects: dict[Any, Curves]  # those of each object that is one of its controls
    error: float  # m from the simulation
    worst: str  # in words, the bone that is furthest
    failed: set[int]  # the limbs, as a `Seat` numbers them, that are too far from it to use


def _targets(character: RiggedCharacter, playback: Playback, seats: Mapping[int, Seat]) -> dict[int, Array]:
    """Where the seated bones should be, in the scene."""
    to_scene = np.diag([*[1 / character.measured.scale] * 3, 1.0])
    targets = {}
    for bone, seat in seats.items():
        places = character.motion.loop.play_transforms(seat.places, playback.phase) if character.motion else seat.places
        targets[bone] = to_scene @ playback.parts[:, seat.part] @ places
    return targets


def _other_channels(character: RiggedCharacter, phase: Array) -> tuple[Curves, set[str]]:
    """The curves that the action needs for all but bones' transforms, and the paths of the bones that need keys."""
    rig, walk = character.rig, character.motion
    # Whatever the NLA animates is held still, or it would show through.
    curves: Curves = {
        address: np.array([character.found[address]]) for address in character.layered if address in character.found
    }
    keyed = {actions.bone_path(character.names[bone]) for bone in character.binding.still}
    if walk and character.own_cycle:
        for curve in actions.curves_of(rig, character.own_cycle):
            address, owner = (curve.data_path, curve.array_index), actions.owner_path(curve.data_path)
            if curve.mute or curve.is_empty or address not in character.found:
                continue
            placing = curve.data_path.rpartition(".")[2] in CHANNELS or curve.data_path.startswith("delta_")
            if not placing or (character.acting and not owner):
                curves[address] = walk.loop.play(np.array([curve.evaluate(frame) for frame in walk.frames]), phase)
            elif owner:
                keyed.add(owner)
            else:
                curves[address] = np.array([curve.evaluate(walk.frames[0])])
    return curves, keyed


def _idle_bones(character: RiggedCharacter, needed: set[str]) -> Curves:
    """In a bake with no cycle, fingers and the like hold the first pose of the rig's own, not the latest."""
    own = character.origin
    if character.motion or own.cycle is None or own.source is not None:
        return {}
    first, busy = own.cycle.frame_range[0], {"", *needed}
    return {
        (curve.data_path, curve.array_index): np.array([curve.evaluate(first)])
        for curve in actions.curves_of(character.rig, own.cycle)
        if actions.owner_path(curve.data_path) not in busy and not curve.mute
        if curve.data_path.rpartition(".")[2] in CHANNELS and (curve.data_path, curve.array_index) in character.found
    }


def _overlaid(character: RiggedCharacter, playback: Playback) -> set[int]:
    """The bones that are not simulated, and that another clip moves or that relax."""
    anatomy, hands = character.measured.anatomy, character.measured.hands
    found = {
        bone for side, hand in enumerate(hands) if hand and playback.fingers[:, side, 0].any() for bone in hand.fingers
    }
    ends = np.any([anatomy.below(bone) for bone in (*anatomy.hands, anatomy.skull)], axis=0)
    for layer, _, _ in playback.layers:
        found |= set(
            np.flatnonzero(
                ends & (np.abs(layer.bases - character.standing.bases[0]).max(axis=(0, 2, 3)) > MOVED)
            ).tolist()
        )
    return found - character.wiring.constrained


def _shown(character: RiggedCharacter, playback: Playback, bone: int, basis: Array) -> Array:
    """Its bases under those."""
    if character.measured.anatomy.segments[bone] in (HEAD, *FOREARM):
        for layer, rows, shares in playback.layers:
            basis = mixed(basis, layer.bases[rows, bone], shares)
    for hand, (shares, curls) in zip(character.measured.hands, playback.fingers.transpose(1, 2, 0), strict=True):
        if hand and bone in hand.fingers and shares.any():
            turned, scales = from_vectors(np.outer(curls, hand.fingers[bone])), split(basis)[1]
            basis = mixed(basis, compose(turned * scales[:, None], basis[:, :3, 3]), shares)
    return basis


def _kept_motion(
    character: RiggedCharacter, playback: Playback, kept: Mapping[int, str], needed: list[int]
) -> tuple[dict[int, Array], Curves]:
    """The needed bones' bases as the cycle has them, and the curves of the `kept` bones, which are not simulated.

    `kept` gives their rotation modes.
    """
    bases = {bone: character.standing.bases[:, bone] for bone in needed}
    curves: Curves = {}
    for bone, mode in kept.items():
        basis = character.standing.bases[:, bone]
        if character.motion and character.own_cycle and (character.acting or bone not in character.binding.still):
            basis = character.motion.loop.play_transforms(character.reading.samples.bases[:, bone], playback.phase)
        basis = _shown(character, playback, bone, basis)
        if bone in bases:
            bases[bone] = basis
        curves |= bone_curves(character.names[bone], mode, basis)
    return bases, curves


def fit_curves(
    stage: Stage, character: RiggedCharacter, playback: Playback, frames: Array, carrier: Carrier, switches: Curves
) -> Steps[FittedKeys]:
    binding, wiring, names = character.binding, character.wiring, character.names
    paths = [actions.bone_path(name) for name in names]
    modes = [character.rig.pose.bones[name].rotation_mode for name in names]
    kept, keyed = _other_channels(character, playback.phase)
    wanted = yield from aside(_targets, character, playback, binding.body)
    apart = {node: seat for node, seat in binding.seats.items() if seat is not binding.body.get(node)}
    targets = {bone: wanted[bone] for bone in binding.seats if bone not in apart}
    targets |= yield from aside(_targets, character, playback, apart)
    targets |= carrier.targets
    needed = sorted(wiring.upstream([*targets, *wanted]))
    bones = [node for node in needed if node < len(names)]
    posed = targets.keys() - binding.hidden
    keyed |= {paths[bone] for bone in _overlaid(character, playback)}
    unsimulated = {bone: modes[bone] for bone, path in enumerate(paths) if path in keyed and bone not in posed}
    bases, moving = yield from aside(_kept_motion, character, playback, unsimulated, bones)
    kept |= _idle_bones(character, {paths[bone] for bone in bones}) | moving | carrier.curves | switches
    # Fingers and the like cannot move the body, so a trial need not key them.
    idle = {f"{path}.{channel}" for path in set(paths) - {paths[bone] for bone in bones} for channel in CHANNELS}
    evaluator = Evaluator(stage, names, wiring.objects, needed, {at: kept[at] for at in kept if at[0] not in idle})
    problem = KeyProblem(character, frames, carrier.armature, wanted, targets, bases, goals_of(character))

    start, missed = (yield from evaluator.play({}, np.zeros(1, int), frames[:1])), np.zeros(len(problem.goals))
    if wiring.constrained.isdisjoint(needed):
        solved: Poses = (yield from aside(problem.pose, targets, start, True)).solved
    else:
        with understudy(stage, {names[bone] for bone in bones}) as lean:
            attempt = yield from problem.settle(replace(evaluator, stage=lean), start)
        solved, missed = attempt.bases, attempt.misses
    some = np.unique(np.linspace(0, len(frames) - 1, CHECKED_FRAMES).round().astype(int))
    seen = yield from evaluator.play(rows_of(solved, some), some, frames[some])
    missed = np.maximum(missed, misses(problem.goals, seen.poses, rows_of(wanted, some)))

    scale, counted = (
        character.measured.scale,
        [each for each in zip(problem.goals, missed, strict=True) if each[0].simulated],
    )
    usable = USABLE_MISS * character.body.stature / scale
    failed = {goal.limb for goal, miss in counted if miss > (goal.lever * USABLE_TURN or usable)}
    goal, miss = max(counted, key=lambda each: each[1])
    worst = f"'{names[goal.bone]}'" + (
        f", which is turned {np.degrees(miss / goal.lever):.0f}° off" if goal.lever else ""
    )
    keys = FittedKeys(kept, {}, float(miss) * scale, worst, failed)
    for node, basis in solved.items():
        if node < len(names):
            keys.curves.update(bone_curves(names[node], modes[node], basis))
            yield from pause()
        else:
            subject = wiring.objects[node - len(names)]
            keys.objects[subject] = object_curves(subject, invert(np.array(subject.matrix_basis)) @ basis)
    return keys
