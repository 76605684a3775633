"""Find the curves that put a rig's bones on the simulation, checking them against Blender's own evaluation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...physics.body.segments import FOOT
from ...physics.maths import Array, stable
from ...physics.maths.transforms import across, compose, dot, rotate, split, turn, unit
from ...runtime.background import aside
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.keys import Curves, key_count, transform_curves
from ..blender.sample import Samples, sample_curves
from ..blender.stage import CHANNELS, Stage
from ..blender.understudy import understudy
from ..measure.parts import FIRST_LIMB, LIMBS
from .binding import Seat, bind_bones
from .character import RiggedCharacter
from .playback import Playback
from .posing import Evaluation, solve_bases
from .root_motion import Carrier

SETTLED = 0.001  # legs between the rig's joints and the simulated ones, at which a control rig needs no further pass
MOST_PASSES = 8
CHECKED_FRAMES = 12
STRAIGHT = 0.01  # legs: a knee or elbow this near to its limb's line points no way in particular
LEVER = 0.2  # legs at which a bone's error of rotation is counted as a distance


def _targets(character: RiggedCharacter, playback: Playback, seats: Mapping[int, Seat]) -> dict[int, Array]:
    """Where the seated bones should be, in the scene."""
    to_scene = np.diag([*[1 / character.measured.scale] * 3, 1.0])
    targets = {}
    for bone, seat in seats.items():
        places = character.walk.loop.play_transforms(seat.places, playback.phase) if character.walk else seat.places
        targets[bone] = to_scene @ playback.parts[:, seat.part] @ places
    return targets


def _other_channels(character: RiggedCharacter, phase: Array) -> tuple[Curves, set[str]]:
    """The curves that the action needs for all but bones' transforms, and the paths of the bones that need keys."""
    rig, walk = character.rig, character.walk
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
            if curve.data_path.rpartition(".")[2] not in CHANNELS and not curve.data_path.startswith("delta_"):
                curves[address] = walk.loop.play(np.array([curve.evaluate(frame) for frame in walk.frames]), phase)
            elif owner:
                keyed.add(owner)
            else:
                curves[address] = np.array([curve.evaluate(walk.frames[0])])
    return curves, keyed


def _idle_bones(character: RiggedCharacter, needed: set[str]) -> Curves:
    """In a bake with no cycle, fingers and the like hold the first pose of the rig's own, not the latest."""
    own = character.origin
    if character.walk or own.cycle is None or own.source is not None:
        return {}
    first, busy = own.cycle.frame_range[0], {"", *needed}
    return {
        (curve.data_path, curve.array_index): np.array([curve.evaluate(first)])
        for curve in actions.curves_of(character.rig, own.cycle)
        if actions.owner_path(curve.data_path) not in busy and not curve.mute
        if curve.data_path.rpartition(".")[2] in CHANNELS and (curve.data_path, curve.array_index) in character.found
    }


class _Channels(NamedTuple):
    """Where a bone's keys go."""

    path: str
    rotation_mode: str

    def curves(self, bases: Array) -> Curves:
        curves = transform_curves(self.path + ".", bases, self.rotation_mode)
        # Copies as precise as Blender's keys, since a column would keep a whole take of matrices in memory.
        return {address: values[: key_count(values)].astype(np.float32) for address, values in curves.items()}


def _kept_motion(
    character: RiggedCharacter, phase: Array, kept: Mapping[int, _Channels], needed: list[int]
) -> tuple[dict[int, Array], Curves]:
    """The needed bones' bases as the cycle has them, and the curves of the `kept` bones, which are not simulated."""
    bases = {bone: character.standing.bases[:, bone] for bone in needed}
    curves: Curves = {}
    for bone, channels in kept.items():
        basis = character.standing.bases[:, bone]
        if character.walk and character.own_cycle and bone not in character.binding.still:
            basis = character.walk.loop.play_transforms(character.reading.samples.bases[:, bone], phase)
        if bone in bases:
            bases[bone] = basis
        curves |= channels.curves(basis)
    return bases, curves


def fit_curves(
    stage: Stage, character: RiggedCharacter, playback: Playback, frames: Array, carrier: Carrier, switches: Curves
) -> Steps[tuple[Curves, float]]:
    """The curves, and how far in metres they leave the evaluated rig from the simulation."""
    rig, binding, wiring, names = character.rig, character.binding, character.wiring, character.names
    channels = [_Channels(actions.bone_path(name), rig.pose.bones[name].rotation_mode) for name in names]
    kept, keyed = _other_channels(character, playback.phase)
    wanted = yield from aside(_targets, character, playback, binding.body)
    apart = {bone: seat for bone, seat in binding.seats.items() if seat is not binding.body.get(bone)}
    targets = {bone: wanted[bone] for bone in binding.seats if bone not in apart}
    targets |= yield from aside(_targets, character, playback, apart)
    targets |= carrier.targets
    needed = sorted(wiring.upstream([*targets, *wanted]))
    unsimulated = {bone: each for bone, each in enumerate(channels) if each.path in keyed and bone not in targets}
    bases, moving = yield from aside(_kept_motion, character, playback.phase, unsimulated, needed)
    kept |= moving | _idle_bones(character, {channels[bone].path for bone in needed}) | carrier.curves | switches
    needed_names, settled = [names[bone] for bone in needed], SETTLED * character.body.leg
    constrained = wiring.constrained.intersection(needed)
    # With no constraint on the body, fingers and the like cannot move it, so a check need not key them.
    others = () if constrained else set(names).difference(needed_names)
    idle = {f"{actions.bone_path(name)}.{channel}" for name in others for channel in CHANNELS}
    first = character.reading.samples
    seen = _by_bone(Samples(first.objects[:1], first.poses[:1, needed], first.bases[:1, needed]), needed, aimed=False)

    def solve(seen: Evaluation) -> Curves:
        curves = dict(kept)
        for bone, basis in solve_bases(character.links, wiring, carrier.armature, targets, bases, seen).items():
            curves |= channels[bone].curves(basis)
        return curves

    def check(stage: Stage, curves: Curves, count: int) -> Steps[tuple[Evaluation, float]]:
        some = np.unique(np.linspace(0, len(frames) - 1, count).round().astype(int))
        keys = {
            (path, index): values[some] if len(values) > 1 else values
            for (path, index), values in curves.items()
            if path not in idle
        }
        samples = yield from sample_curves(stage, frames[some], keys, frames[some], needed_names)
        seen, goals = _by_bone(samples, needed, aimed=True), {bone: pose[some] for bone, pose in wanted.items()}
        return seen, (yield from aside(_distance, character, goals, seen))

    curves, errors = (yield from aside(solve, seen)), [0.0]
    if constrained:
        with understudy(stage, set(needed_names)) as lean:
            trial, errors = curves, []
            for _ in range(MOST_PASSES):
                seen, error = yield from check(lean, trial, len(frames))
                stalled = bool(errors) and abs(error - errors[-1]) < settled / 2
                errors.append(error)
                curves = trial if error == min(errors) else curves
                if stalled or error < settled:
                    break
                targets |= _aim_poles(character, targets, wanted, seen)
                trial = yield from aside(solve, seen)
    return curves, max(min(errors), (yield from check(stage, curves, CHECKED_FRAMES))[1])


def _aim_poles(
    character: RiggedCharacter, targets: Mapping[int, Array], wanted: Mapping[int, Array], seen: Evaluation
) -> dict[int, Array]:
    """Swing each pole about its limb by as much as the knee or elbow was seen to point the wrong way."""
    anatomy, aimed = character.measured.anatomy, {}
    ends = (*anatomy.hands, *(anatomy.joints[foot] for foot in FOOT))
    straight = (STRAIGHT * character.body.leg / character.measured.scale) ** 2
    for pole, seat in character.binding.seats.items():
        if seat.part < FIRST_LIMB:
            continue
        limb = [*(anatomy.joints[half] for half in LIMBS[seat.part - FIRST_LIMB]), ends[seat.part - FIRST_LIMB]]
        if min(limb) < 0:
            continue
        (root, middle, end), (top, got, _) = ([each[bone][:, :3, 3] for bone in limb] for each in (wanted, seen.poses))
        axis = unit(end - root)
        goal, got = across(middle - root, axis), across(got - top, axis)
        swing = turn(axis, stable.arctan2(dot(np.cross(got, goal), axis), dot(got, goal) + straight))
        aimed[pole] = compose(swing, root - rotate(swing, root)) @ targets[pole]
    return aimed


def _by_bone(samples: Samples, bones: list[int], aimed: bool) -> Evaluation:
    poses, bases = (dict(zip(bones, each.swapaxes(0, 1), strict=True)) for each in (samples.poses, samples.bases))
    return Evaluation(samples.objects, poses, bases, aimed)


def _distance(character: RiggedCharacter, wanted: Mapping[int, Array], seen: Evaluation) -> float:
    measured = character.measured
    anatomy = measured.anatomy
    apart = [
        np.linalg.norm((wanted[bone] - seen.poses[bone])[:, :3, 3], axis=1).max() * measured.scale
        for bone in anatomy.mapped
    ]
    # No joint lies beyond the head, nor beyond a foot that has no toe.
    for bone in {anatomy.skull, *(anatomy.joints[foot] for foot in FOOT)} - {-1}:
        turned = np.linalg.norm(split(wanted[bone])[0] - split(seen.poses[bone])[0], axis=(1, 2)).max() / np.sqrt(2)
        apart.append(turned * LEVER * character.body.leg)
    return float(max(apart))


def release_constraints(character: RiggedCharacter) -> tuple[RiggedCharacter, Curves] | None:
    """The character with its body's bones freed from their constraints, and the curves that free them."""
    skeleton, wiring = character.reading.skeleton, character.wiring
    binding = bind_bones(character.measured, character.binding.body, character.links, skeleton.skin > 0)
    freed = {*binding.seats, *binding.still}
    switches = {
        (constraint.path_from_id("enabled"), 0): np.zeros(1)
        for bone in freed
        for constraint in character.rig.pose.bones[skeleton.names[bone]].constraints
        if constraint.enabled
    }
    inputs = tuple(
        frozenset({parent} - {-1}) if bone in freed else wiring.inputs[bone]
        for bone, parent in enumerate(skeleton.parents)
    )
    wiring = replace(wiring, inputs=inputs, constrained=wiring.constrained - freed)
    return (replace(character, binding=binding, wiring=wiring), switches) if switches else None
