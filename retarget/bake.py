"""Bake a take to a new action on the character's rig."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..physics.motion import Take
from ..physics.segments import FOOT, Array
from . import actions
from .binding import Seat, bind_bones
from .character import Character
from .keys import Curves, transform_curves, write_action
from .playback import Playback, play
from .posing import Evaluation, solve_bases
from .provenance import Provenance, recall, remember
from .reading import scene_fps, uncover
from .root_motion import Carrier, carry, choose_carrier
from .sample import sample_frames
from .stage import CHANNELS, PLAIN_PLAYBACK, Stage, staged
from .transforms import split

SETTLED = 0.001  # legs between the rig's joints and the simulated ones, at which a control rig needs no further pass
FAITHFUL = 0.012  # legs: the most that is not worth a warning
MOST_PASSES = 8
CHECKED_FRAMES = 12
LEVER = 0.2  # legs at which a bone's error of rotation is counted as a distance


@dataclass(frozen=True)
class Baked:
    action: Any
    joints: dict[str, Array]  # for the bone at each simulated joint: (frames, 3) that joint in the scene
    error: float  # m, the furthest that the evaluated rig was seen from the simulation
    root_motion: str
    warnings: tuple[str, ...]


def bake(character: Character, take: Take, name: str, root_motion: str = "AUTO") -> Baked:
    """The action is assigned to the rig, and starts at the scene's first frame."""
    rig, measured = character.rig, character.measured
    playback = play(character, take, scene_fps())
    frames = bpy.context.scene.frame_start + np.arange(len(playback.phase), dtype=float)
    with staged(rig) as stage:
        uncover(stage)
        mode, warnings = choose_carrier(character, root_motion)
        carrier = carry(stage, character, playback.travel, frames, mode)
        curves, error = _fit(stage, character, playback, frames, carrier, {})
        tolerance = FAITHFUL * character.body.leg
        if error > tolerance and (release := _release(stage, character)):
            freed, switches = release
            mode, _ = choose_carrier(freed, root_motion)
            carrier = carry(stage, freed, playback.travel, frames, mode)
            direct, direct_error = _fit(stage, freed, playback, frames, carrier, switches)
            if direct_error < error / 2:
                curves, error = direct, direct_error
                character = replace(character, found={**character.found, **dict.fromkeys(switches, 1.0)})
                warnings.append(
                    "The rig's controls cannot give the simulated pose, so the action keys the body's own bones and "
                    "switches their constraints off. Switch them on again to play an action made for the controls."
                )
    if error > tolerance:
        warnings.append(
            f"The baked rig is up to {error * 100:.1f} cm from the simulation. Look for uneven scale on the armature "
            "or its bones, and for drivers on the body's bones."
        )
    action = write_action(f"{rig.name} {name}", rig, frames, curves)
    covered = {address: character.found[address] for address in curves if address in character.found}
    remember(action, Provenance(character.origin, covered))
    warnings += _install(rig, action)
    joints = {
        character.names[bone]: playback.parts[:, segment, :3, 3] / measured.scale
        for segment, bone in enumerate(measured.anatomy.joints)
        if bone >= 0 and segment > 0
    }
    return Baked(action, joints, error, mode, tuple(warnings))


def _targets(character: Character, playback: Playback, seats: Mapping[int, Seat]) -> dict[int, Array]:
    """Where the seated bones should be, in the scene."""
    to_scene = np.diag([*[1 / character.measured.scale] * 3, 1.0])
    targets = {}
    for bone, seat in seats.items():
        places = character.walk.loop.play_transforms(seat.places, playback.phase) if character.walk else seat.places
        targets[bone] = to_scene @ playback.parts[:, seat.part] @ places
    return targets


def _kept_motion(character: Character, phase: Array, replaced: set[int]) -> tuple[dict[int, Array], Curves]:
    """Every bone's basis as the cycle has it, and the curves that the action needs besides the simulation's."""
    rig, walk, binding = character.rig, character.walk, character.binding
    bases = {bone: character.standing.bases[:, bone] for bone in range(len(character.names))}
    # Whatever the NLA animates is held still, or it would show through.
    curves: Curves = {
        address: np.array([character.found[address]])
        for action in {strip.action: None for strip in actions.strips_of(rig)}
        for curve in actions.curves_of(rig, action)
        if (address := (curve.data_path, curve.array_index)) in character.found
    }
    keyed = {actions.bone_path(character.names[bone]) for bone in binding.still}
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
    for bone, name in enumerate(character.names):
        if actions.bone_path(name) in keyed and bone not in replaced:
            if walk and character.own_cycle and bone not in binding.still:
                bases[bone] = walk.loop.play_transforms(character.reading.samples.bases[:, bone], phase)
            curves |= _bone_curves(rig, name, bases[bone])
    return bases, curves


def _bone_curves(rig: Any, name: str, bases: Array) -> Curves:
    return transform_curves(actions.bone_path(name) + ".", bases, rig.pose.bones[name].rotation_mode)


def _fit(
    stage: Stage, character: Character, playback: Playback, frames: Array, carrier: Carrier, switches: Curves
) -> tuple[Curves, float]:
    """The curves, and how far in metres they leave the evaluated rig from the simulation."""
    rig, binding, wiring, names = character.rig, character.binding, character.wiring, character.names
    targets = _targets(character, playback, binding.seats) | carrier.targets
    wanted = _targets(character, playback, binding.body)
    bases, kept = _kept_motion(character, playback.phase, set(targets))
    kept |= carrier.curves | switches
    needed = sorted(wiring.upstream([*targets, *wanted]))
    direct = not wiring.constrained.intersection(needed)
    checked = np.unique(np.linspace(0, len(frames) - 1, CHECKED_FRAMES if direct else len(frames)).round().astype(int))

    samples = character.reading.samples
    seen = Evaluation(
        samples.objects[:1], *({b: each[:1, b] for b in needed} for each in (samples.poses, samples.bases))
    )
    best: tuple[Curves, float] = ({}, np.inf)
    for _ in range(1 if direct else MOST_PASSES):
        curves = dict(kept)
        for bone, basis in solve_bases(character.links, wiring, carrier.armature, targets, bases, seen).items():
            curves |= _bone_curves(rig, names[bone], basis)
        action = write_action("Surefoot trial", rig, frames, curves)
        try:
            stage.play(action)
            samples = sample_frames(stage, frames[checked], [names[bone] for bone in needed])
        finally:
            stage.play(None)
            bpy.data.actions.remove(action)
        seen = Evaluation(
            samples.objects,
            *(dict(zip(needed, each.swapaxes(0, 1), strict=True)) for each in (samples.poses, samples.bases)),
        )
        error = _distance(character, {bone: pose[checked] for bone, pose in wanted.items()}, seen)
        stalled = abs(error - best[1]) < SETTLED * character.body.leg / 2
        best = min(best, (curves, error), key=lambda fit: fit[1]) if best[0] else (curves, error)
        if stalled or error < SETTLED * character.body.leg:
            break
    return best


def _distance(character: Character, wanted: Mapping[int, Array], seen: Evaluation) -> float:
    measured = character.measured
    anatomy = measured.anatomy
    joints = [bone for bone in (*anatomy.joints, *anatomy.hands, *anatomy.toes) if bone >= 0]
    apart = [
        np.linalg.norm((wanted[bone] - seen.poses[bone])[:, :3, 3], axis=1).max() * measured.scale for bone in joints
    ]
    # No joint lies beyond the head, nor beyond a foot that has no toe.
    for bone in {anatomy.skull, *(anatomy.joints[foot] for foot in FOOT)} - {-1}:
        turned = np.linalg.norm(split(wanted[bone])[0] - split(seen.poses[bone])[0], axis=(1, 2)).max() / np.sqrt(2)
        apart.append(turned * LEVER * character.body.leg)
    return float(max(apart))


def _release(stage: Stage, character: Character) -> tuple[Character, Curves] | None:
    """The character with its body's bones freed from their constraints, and the curves that free them."""
    skeleton, wiring = character.reading.skeleton, character.wiring
    binding = bind_bones(character.measured, character.links, skeleton.skin > 0)
    freed = {*binding.seats, *binding.still}
    switches = {
        (constraint.path_from_id("enabled"), 0): np.zeros(1)
        for bone in freed
        for constraint in stage.rig.pose.bones[skeleton.names[bone]].constraints
        if constraint.enabled
    }
    inputs = tuple(
        frozenset({parent} - {-1}) if bone in freed else wiring.inputs[bone]
        for bone, parent in enumerate(skeleton.parents)
    )
    wiring = replace(wiring, inputs=inputs, constrained=wiring.constrained - freed)
    return (replace(character, binding=binding, wiring=wiring), switches) if switches else None


def _install(rig: Any, action: Any) -> list[str]:
    """Make the action the one that the scene plays."""
    warnings = []
    data = rig.animation_data or rig.animation_data_create()
    data.use_tweak_mode = False
    if data.action and data.action.users == 1 and not data.action.library and not recall(data.action):
        data.action.use_fake_user = True  # or saving would discard it once the bake is deleted
    for track in data.nla_tracks:
        if track.is_solo:
            track.is_solo = False
            warnings.append(f"The NLA track '{track.name}' is no longer solo, as that would hide the bake.")
    for name, value in PLAIN_PLAYBACK.items():
        if getattr(data, name) != value:
            setattr(data, name, value)
            warnings.append(f"The rig's {name.replace('_', ' ')} was set to {value}, so that the bake plays in full.")
    if rig.data.pose_position == "REST":
        warnings.append("The armature shows its Rest Position. Switch it to Pose Position to see the bake.")
    actions.assign(rig, action)
    bpy.context.view_layer.update()
    return warnings
