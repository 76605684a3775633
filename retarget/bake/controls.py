"""Find a control rig's controls, and what each is for.

An IK constraint names its chain, its target and its pole. With the IK off, the rest of the rig only passes motion on,
so a nudge of each control shows what it moves: bones of the body, targets or poles.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import Z, compose, invert, rotate, split, transpose, turn, unit
from ...runtime.aside import aside
from ...runtime.progress import Steps
from ..blender.wiring import Chain
from .evaluating import Evaluation, Evaluator

NUDGE_AXIS = unit(np.array([0.7, 0.45, 0.55]))  # askew, so that no lock or limit on one axis hides the nudge
NUDGE_WAYS = np.array([NUDGE_AXIS, unit(np.cross(NUDGE_AXIS, Z))])  # two, as an aim ignores a shift along its line
NUDGES = 1 + len(NUDGE_WAYS)
NUDGE_ANGLE = 0.1  # rad
NUDGE_REACH = 0.02  # legs
ALIKE = 0.25  # of a nudge: a bone that follows this closely moves with the control
SWUNG = 0.1  # of a nudge: a clear effect
FAINT = 0.02  # of a nudge: less is no effect


@dataclass(frozen=True)
class Control:
    node: int
    steers: int  # the bone of the body that it should move with, or -1 if it moves none except through IK
    swings: bool  # turning the control moves that bone's head
    carries: frozenset[int]  # the nodes that a shift of it takes along
    moves: frozenset[int]  # the nodes whose place it changes in any way


def without_ik(chains: Sequence[Chain]) -> dict[tuple[str, int], Array]:
    """Both switches, as a driver may hold either."""
    return {(f"{chain.path}.{switch}", 0): np.zeros(1) for chain in chains for switch in ("enabled", "influence")}


@dataclass(frozen=True)
class Response:
    """How nodes answered the nudges. Effects are in nudges, and have a row for each after one for the still pose."""

    nodes: Sequence[int]  # the body's bones come first, from the pelvis out
    nudged: Sequence[int]
    turns: Array  # (rows, nodes, 3, 3) each change of rotation, less the identity
    shifts: Array  # (rows, nodes, 3)
    still: Array  # (nodes, 4, 4)
    reach: float  # of a shift, in scene units

    def controls(self, body: Collection[int], joints: Collection[int]) -> list[Control]:
        """`joints` are the bones of the body that must land exactly."""
        nodes, shifts, turns = self.nodes, self.shifts, self.turns.reshape(*self.shifts.shape[:2], 9) / np.sqrt(2)

        def chosen(mask: Array) -> frozenset[int]:
            return frozenset(nodes[i] for i in np.flatnonzero(mask))

        controls, landing, flesh = [], np.isin(nodes, list(joints)), np.arange(len(nodes)) < len(body)
        lengthwise = unit(self.still[:, :3, 1])
        for i, node in enumerate(self.nudged):
            turning = 1 + NUDGES * i
            own, every = nodes.index(node), slice(turning, turning + NUDGES)
            turned = _follows(turns[turning], turns[turning, own]) & flesh
            carried = _follows(shifts[turning + 1], shifts[turning + 1, own])
            swung = np.linalg.norm(turns[every], axis=2).max(axis=0) * flesh
            shifted = np.linalg.norm(shifts[every], axis=2).max(axis=0) > FAINT
            steers, swings = -1, np.linalg.norm(shifts[turning], axis=1) > SWUNG
            if (landing & (turned | shifted | (swung > SWUNG))).any():
                # An aim or a foot roll moves nothing rigidly: it belongs to what it turns most.
                most = flesh & (swung >= (1 - ALIKE) * swung.max())
                steers = int(next(m for m in (turned & carried, carried & flesh, turned, most) if m.any()).argmax())
                # A bone before that may turn about the same point, and only leave out some of the twist.
                pointed = _follows(*(rotate(self.turns[turning, each], lengthwise) for each in (slice(None), own)))
                pivoted = np.linalg.norm(self.still[:, :3, 3] - self.still[own, :3, 3], axis=1) < self.reach
                steers = min([steers, *np.flatnonzero(pointed & pivoted)])
            moved = chosen(carried), chosen(shifted)
            controls.append(Control(node, nodes[steers] if steers >= 0 else -1, bool(swings[steers]), *moved))
        return controls

    def anchor(self, node: int, options: Sequence[int]) -> int:
        """Of the options, the one that the node moved with most nearly."""
        own, others = self.nodes.index(node), [self.nodes.index(each) for each in options]
        arms = (self.still[own, :3, 3] - self.still[others, :3, 3]) * NUDGE_ANGLE / self.reach
        slid = self.shifts[:, others] + rotate(self.turns[:, others], arms) - self.shifts[:, [own]]
        apart = np.linalg.norm(slid, axis=2) + np.linalg.norm(self.turns[:, others] - self.turns[:, [own]], axis=(2, 3))
        return options[int(apart.sum(axis=0).argmin())]


def probe(
    evaluator: Evaluator, candidates: Sequence[int], start: Evaluation, body: Sequence[int], leg: float
) -> Steps[Response]:
    """Nudge the candidates from the pose `start`."""
    count, reach = 1 + NUDGES * len(candidates), NUDGE_REACH * leg
    nudged: dict[int, Array] = {}
    for i, node in enumerate(candidates):
        basis, turning = start.bases[node][0], 1 + NUDGES * i
        size = np.abs(split(start.poses[node][0] @ invert(basis))[1]).mean()
        nudged[node] = np.tile(basis, (count, 1, 1))
        nudged[node][turning] = basis @ compose(turn(NUDGE_AXIS, NUDGE_ANGLE), np.zeros(3))
        nudged[node][turning + 1 : turning + NUDGES, :3, 3] += NUDGE_WAYS * reach / (size or 1)
    seen = yield from evaluator.play(nudged, np.zeros(count, int), np.arange(count, dtype=float))
    return (yield from aside(_response, seen, candidates, body, reach))


def _response(seen: Evaluation, candidates: Sequence[int], body: Sequence[int], reach: float) -> Response:
    nodes = [*body, *(node for node in seen.poses if node not in body)]
    poses = (seen.armature[0] @ invert(seen.armature))[:, None] @ np.stack([seen.poses[node] for node in nodes], axis=1)
    rotations = split(poses)[0]
    turns = (rotations @ transpose(rotations[0]) - np.eye(3)) / NUDGE_ANGLE
    return Response(nodes, candidates, turns, (poses[..., :3, 3] - poses[0, :, :3, 3]) / reach, poses[0], reach)


def _follows(effects: Array, nudge: Array) -> Array:
    size = np.linalg.norm(nudge, axis=-1)
    follows: Array = (np.linalg.norm(effects - nudge, axis=1) < ALIKE * size) & (size > FAINT)
    return follows
