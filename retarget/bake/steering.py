"""The binding of a control rig: which controls a bake keys, and which part of the body each goes with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...physics.body.segments import CHEST, FOOT, FOREARM, HEAD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array
from ...physics.maths.transforms import invert
from ...runtime.aside import aside
from ...runtime.background import pause
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.actions import Curves
from ..blender.hierarchy import Link
from ..blender.stage import CHANNELS, Stage
from ..blender.understudy import understudy
from ..blender.wiring import Chain, Wiring
from ..measure.measure import Measured
from ..measure.parts import TAIL
from ..measure.reading import Reading
from .aiming import Aim
from .binding import Binding, Seat, seat_strays
from .controls import Control, Response, probe, without_ik
from .evaluating import Evaluation, Evaluator


def bind_controls(
    stage: Stage,
    reading: Reading,
    whole: Mapping[int, Seat],
    cycle: Any,
    links: Sequence[Link],
    wiring: Wiring,
    matter: Array,
) -> Steps[tuple[Binding, Wiring]]:
    """Also gives the wiring with better anchors.

    The stage must be playing the `cycle`, if there is one. `whole` and `matter` are as for `bind_bones`.
    """
    tail = {bone: seat for bone, seat in whole.items() if seat.part == TAIL}  # its own IK, if any, keeps its motion
    body = {bone: seat for bone, seat in whole.items() if bone not in tail}
    names, measured, upstream = reading.skeleton.names, reading.measured, wiring.upstream(body)
    poses, bases = yield from _with_objects(stage, reading, wiring.objects)
    sample = int(measured.planted[:, 0].argmax())
    curves = actions.curves_of(stage.rig, cycle) if cycle else []
    held: Curves = {(c.data_path, c.array_index): np.array([c.evaluate(reading.frames[sample])]) for c in curves}
    keyed = {actions.owner_path(path) for path, _ in held if path.rpartition(".")[2] in CHANNELS}
    chains = [chain for chain in wiring.chains if chain.bones[-1] in upstream]
    candidates = _candidates(stage.rig, names, body, links, wiring, keyed)
    spares = {node for chain in chains for node in (*chain.bones, chain.target, chain.pole)} - candidates - {-1}
    start = Evaluation(np.eye(4), dict(enumerate(poses[sample, :, None])), dict(enumerate(bases[sample, :, None])))
    nudged, leg = sorted(candidates | spares), measured.body.leg / measured.scale
    yield from pause()
    with understudy(stage, {names[node] for node in upstream if node < len(names)}) as lean:
        evaluator = Evaluator(lean, names, wiring.objects, sorted(upstream), held | without_ik(chains))
        response = yield from probe(evaluator, nudged, start, list(body), leg)
    controls = yield from aside(response.controls, body, measured.anatomy.mapped)
    binding = yield from aside(_seat, measured, body, wiring, chains, controls, spares, measured.from_scene @ poses)
    # A tail's or a prop's own target must come along too.
    useful = np.isin(np.arange(len(names)), list(wiring.upstream(np.flatnonzero(matter).tolist())))
    strays = seat_strays(measured, links, upstream | wiring.constrained, (), useful)
    strays |= {bone: seat for bone, seat in tail.items() if bone not in wiring.constrained}
    return replace(binding, seats={**binding.seats, **strays}, body=whole), (
        yield from aside(_anchored, wiring, measured.anatomy.parents, response)
    )


def _anchored(wiring: Wiring, parents: Sequence[int], response: Response) -> Wiring:
    """The better that the mechanism's motion is foreseen, the fewer passes a bake takes."""
    anchors, chained = list(wiring.anchors), {bone for chain in wiring.chains for bone in chain.bones}
    upstream = {node: wiring.upstream([node]) for node in response.nodes}
    for node in wiring.constrained.intersection(response.nodes) - wiring.adopted - chained:
        options = sorted(each for each in upstream[node] if node not in upstream[each])
        if anchors[node] == parents[node] and anchors[node] in options:  # else a constraint has named one
            options.sort(key=lambda each: each != anchors[node])
            anchors[node] = response.anchor(node, options)
    return replace(wiring, anchors=tuple(anchors))


def _with_objects(stage: Stage, reading: Reading, objects: Sequence[Any]) -> Steps[tuple[Array, Array]]:
    """The poses and the bases (samples, nodes, 4, 4) of all nodes."""
    samples = reading.samples
    poses, bases = np.empty((2, len(reading.frames), len(objects), 4, 4))
    for row, frame in enumerate(reading.frames if objects else ()):
        yield from pause()
        back = samples.objects[row] @ invert(np.array(stage.evaluate(frame).matrix_world))  # any carrier is undone
        for place, each in enumerate(subject.evaluated_get(stage.depsgraph) for subject in objects):
            poses[row, place], bases[row, place] = back @ np.array(each.matrix_world), each.matrix_basis
    return np.concatenate([samples.poses, poses], axis=1), np.concatenate([samples.bases, bases], axis=1)


def _candidates(
    rig: Any, names: Sequence[str], body: Collection[int], links: Sequence[Link], wiring: Wiring, keyed: Collection[str]
) -> set[int]:
    """The nodes that an animator may be meant to key. Riggers give those shapes, if they give any."""
    upstream = wiring.upstream(body)
    bones = {node for node in upstream if node < len(names)}
    shaped = {bone for bone in bones if rig.pose.bones[names[bone]].custom_shape}
    animated = {bone for bone in bones if actions.bone_path(names[bone]) in keyed}
    found = {*(shaped or bones), *body, *animated, *(upstream - bones)}
    found |= {wiring.anchors[bone] for bone in body} & upstream - wiring.constrained
    for bone in wiring.free.intersection(body):
        while links[bone].connected and links[bone].parent in wiring.free:  # only its parent can take it anywhere
            found.add(bone := links[bone].parent)
    return found - {bone for bone in bones - wiring.adopted if wiring.anchors[bone] != links[bone].parent}


def _seat(
    measured: Measured,
    body: Mapping[int, Seat],
    wiring: Wiring,
    chains: Sequence[Chain],
    controls: Sequence[Control],
    spares: Collection[int],
    poses: Array,
) -> Binding:
    """Each control keeps its place on the bone that it steers, as in one real pose, so that they all agree.

    `spares` are parts of the mechanism, to be keyed only if no control does their job.
    """
    anatomy, chained = measured.anatomy, {bone for chain in chains for bone in chain.bones}
    joints, feet = anatomy.joints, [anatomy.joints[foot] for foot in FOOT]
    # A control that swings one of these joints about, as a shoulder's does, belongs to the part before the joint.
    before = {joints[limb]: joints[CHEST if joints[CHEST] >= 0 else PELVIS] for limb in UPPER_ARM}
    before |= {joints[limb]: joints[PELVIS] for limb in THIGH} | dict(zip(anatomy.toes, feet, strict=True))
    steers = {
        each.node: before[each.steers] if each.swings and before.get(each.steers, -1) >= 0 else each.steers
        for each in controls
        if each.steers >= 0 and (each.node not in spares or each.node in chained)
    }
    steers |= {bone: bone for bone in body if bone in steers or bone in wiring.free}

    def pose_of(bone: int) -> Array:
        right_leg = anatomy.segments[bone] in (THIGH[1], SHIN[1], FOOT[1])
        pose: Array = poses[measured.planted[:, int(right_leg)].argmax()]
        return pose

    aims, ends = [], dict(zip(FOREARM + SHIN + FOOT, [*anatomy.hands, *feet, *feet], strict=True))
    limbs = {node: -1 if body[bone].part == HEAD else body[bone].limb for node, bone in steers.items()}
    for chain, movers, pole_movers in _handles(chains, controls, limbs, spares):
        guides = [steers[bone] for bone in chain.bones if bone in steers]
        tip = guides[-1]
        end = tip if chain.turns_tip or len(chain.bones) == 1 else ends.get(anatomy.segments[tip], -1)
        steers |= {node: steers.get(node, tip) if end < 0 else end for node in movers if node not in body}
        if end in feet and (toe := anatomy.toes[feet.index(end)]) >= 0:
            # A reverse foot: what aims the toes goes with them, if another control can lift the heel from there.
            flat = wiring.upstream(wiring.inputs[toe] - {toe, anatomy.parents[toe]})
            if any(chain.target in each.carries for each in controls if each.node in set(movers) - flat):
                steers |= dict.fromkeys(flat.intersection(movers).difference(body), toe)
        steers |= dict.fromkeys(pole_movers, guides[0])
        aims.append(Aim.of(chain, movers, pole_movers, pose_of(tip)))
    seats = {
        node: Seat(body[bone].part, body[bone].places @ invert(pose_of(bone)[bone]) @ pose_of(bone)[node])
        for node, bone in steers.items()
    } | {bone: body[bone] for bone in body if bone in steers}

    hidden = frozenset(chained.intersection(seats, spares))
    lifts = [each for each in controls if joints[PELVIS] in each.carries and each.node in seats]
    hips = {joints[thigh] for thigh in THIGH}
    root = min((each.node for each in lifts if hips <= each.carries), default=-1)
    if len(lifts) < 2 or root in body or not 0 <= root < len(anatomy.parents):
        return Binding(seats, body, -1, (), tuple(aims), hidden)
    del seats[root]
    return Binding(seats, body, root, (root,), tuple(aims), hidden)


def _handles(
    chains: Sequence[Chain], controls: Sequence[Control], limbs: Mapping[int, int], spares: Collection[int]
) -> list[tuple[Chain, tuple[int, ...], tuple[int, ...]]]:
    """Each chain that moves the body, with the controls of its target and those of its pole.

    `limbs` has the limb of each node that steers the body. A control serves one chain: as a target before a pole, and
    a long chain before a short one.
    """
    busy = {bone for chain in chains for bone in chain.bones}
    limb_of = {chain: limbs[bone] for chain in chains for bone in chain.bones if bone in limbs}

    def claim(node: int, chain: Chain, limb: int | None) -> tuple[int, ...]:
        # One that also moves the chain itself, or another limb, has another job.
        apart = {each.target for each in limb_of if limb_of[each] != limb_of[chain]}.union(chain.bones[:1]) - {node}
        free = [each for each in controls if each.node not in busy and limbs.get(each.node, limb) == limb]
        free = [each for each in free if node in each.moves and (each.node == node or not each.moves & apart)]
        found = [each for each in free if each.node not in spares]
        if not any(node in each.carries for each in found):
            found += [each for each in free if each.node == node]
        if not any(node in each.carries for each in found):
            return ()
        busy.update(each.node for each in found)
        return tuple(each.node for each in found)

    ranked = sorted(limb_of, key=lambda chain: -len(chain.bones))
    movers = [claim(chain.target, chain, limb_of[chain]) for chain in ranked]
    return [(chain, each, claim(chain.pole, chain, None)) for chain, each in zip(ranked, movers, strict=True)]
