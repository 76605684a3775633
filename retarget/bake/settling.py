"""Solve for the keys of a rig, evaluate them, and solve again until its bones are on the simulation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...physics.maths import Array
from ...runtime.aside import aside
from ...runtime.progress import Steps
from ..blender.wiring import RotationCopy
from .aiming import Aim, copied
from .binding import LEGS
from .character import RiggedCharacter
from .evaluating import Evaluation, Evaluator, Poses
from .goals import LEVER, BoneGoal, misses
from .posing import Posing
from .refining import ControlGroup, Refinement

SETTLED = 0.001  # legs between the rig's joints and the simulated ones, at which no further pass is needed
SETTLED_ABOVE = 0.003  # legs, for the parts that do not meet the ground
ROUGH = 0.005  # legs, from which a slower way is worth trying
HOPELESS = 0.05  # legs by which the trunk may miss before the limbs are not worth refining
MOST_PASSES = 8
PATIENCE = 2  # passes in a row that may be no better


@dataclass(frozen=True)
class Attempt:
    bases: Poses
    seen: Evaluation
    misses: Array  # for each goal


@dataclass(frozen=True)
class KeyProblem:
    """In the scene's world and units."""

    character: RiggedCharacter
    frames: Array
    armature: Array
    wanted: Poses  # of the body
    targets: Poses  # of the nodes to key
    bases: Poses  # of the other bones that those depend on
    goals: Sequence[BoneGoal]

    @property
    def leg(self) -> float:
        return self.character.body.leg / self.character.measured.scale

    def pose(self, targets: Poses, seen: Evaluation, first: bool) -> Posing:
        links, wiring = self.character.links, self.character.wiring
        return Posing(links, wiring, self.armature, targets, self.bases, seen, self.wanted, first)

    def settle(self, evaluator: Evaluator, start: Evaluation) -> Steps[Attempt]:
        """The best keys for a rig with constraints. `start` is any pose of it."""
        binding = self.character.binding
        best = yield from self._passes(evaluator, start, binding.hidden)
        rough = self._rough(best)
        if needed := {bone for bone in binding.hidden if binding.seats[bone].limb in rough}:
            hidden = binding.hidden - needed
            other = yield from self._passes(evaluator, start, hidden)
            if other.misses.sum() < best.misses.sum() - ROUGH * self.leg:
                best = other
        if -1 in self._rough(best):  # the trunk first, as it carries the limbs
            trunk = yield from self._refined(evaluator, best, {-1}, thorough=True)
            if trunk.misses.sum() < best.misses.sum() or -1 not in self._rough(trunk):
                fixed = {node: trunk.bases[node] for node in self._controls(trunk, -1, thorough=True)}
                rest = {node: target for node, target in self.targets.items() if node not in fixed}
                problem = replace(self, targets=rest, bases={**self.bases, **fixed})
                best = yield from problem._passes(evaluator, trunk.seen, binding.hidden.difference(best.bases), fixed)
        if -1 in self._rough(best, least=HOPELESS):
            return best
        for thorough in (False, True):
            if rough := self._rough(best, simulated=thorough) - {-1}:
                best = yield from self._refined(evaluator, best, rough, thorough)
        return best

    def _rough(self, attempt: Attempt, simulated: bool = True, least: float = ROUGH) -> set[int]:
        """The limbs that miss a goal, or only a `simulated` one."""
        missed = [goal for goal, miss in zip(self.goals, attempt.misses, strict=True) if miss > least * self.leg]
        return {goal.limb for goal in missed if goal.simulated or not simulated}

    def _controls(self, attempt: Attempt, limb: int, thorough: bool) -> dict[int, int]:
        """As in a `ControlGroup`. IK is slow and touchy on a straight limb, so only a `thorough` search disturbs it."""
        binding, links = self.character.binding, self.character.links
        upstream = self.character.wiring.upstream(goal.bone for goal in self.goals if goal.limb == limb)
        nodes = sorted(upstream.intersection(attempt.bases, binding.seats))
        ways = {
            node: 3
            if binding.seats[node].limb >= 0 and node in binding.body or node < len(links) and links[node].connected
            else 6
            for node in nodes
        }
        for aim in binding.aims:
            if thorough:
                ways |= dict.fromkeys(aim.movers, 6)
            else:
                ways |= dict.fromkeys((*aim.chain.bones, *aim.movers, *aim.pole_movers), 0)
                ways[aim.chain.target] = 3
        return {node: ways[node] for node in nodes if ways[node] and binding.seats[node].limb == limb}

    def _attempt(self, evaluator: Evaluator, bases: Poses) -> Steps[Attempt]:
        seen = yield from evaluator.play(bases, np.arange(len(self.frames)), self.frames)
        return Attempt(bases, seen, (yield from aside(misses, self.goals, seen.poses, self.wanted)))

    def _refined(
        self, evaluator: Evaluator, attempt: Attempt, limbs: Collection[int], thorough: bool
    ) -> Steps[Attempt]:
        body = self.character.binding.body
        groups = [
            ControlGroup(
                self._controls(attempt, limb, thorough), [g for g in self.goals if limb in (g.limb, body[g.bone].limb)]
            )
            for limb in sorted(limbs)
        ]
        refinement = Refinement(evaluator, self.frames, self.wanted, LEVER * self.leg, SETTLED * self.leg)
        return (yield from self._attempt(evaluator, (yield from refinement.run(groups, attempt.bases, attempt.seen))))

    def _passes(
        self, evaluator: Evaluator, seen: Evaluation, hidden: Collection[int], fixed: Poses | None = None
    ) -> Steps[Attempt]:
        """`hidden` nodes get no keys, and `fixed` ones get those bases."""
        aims = [aim for aim in self.character.binding.aims if self.targets.keys() >= {*aim.movers, *aim.pole_movers}]
        swivels = {aim: np.zeros(len(self.frames)) for aim in aims}
        best, worse, last = None, 0, np.array(np.inf)
        settled = self.leg * np.array([SETTLED if goal.limb in LEGS else SETTLED_ABOVE for goal in self.goals])
        for count in range(MOST_PASSES):
            solved, keyed = yield from aside(self._solve, seen, count == 0, swivels)
            bases = {node: basis for node, basis in solved.items() if node not in hidden} | dict(fixed or {})
            attempt = yield from self._attempt(evaluator, bases)
            seen, change, last = attempt.seen, np.abs(attempt.misses - last), attempt.misses
            best, worse = (attempt, 0) if best is None or last.sum() < best.misses.sum() else (best, worse + 1)
            if worse == PATIENCE or ((last < settled) | (change < SETTLED * self.leg / 2)).all():
                break
            if count:  # the first pass may have put a whole limb in the wrong place
                swivels = {aim: swivel + aim.error(keyed, seen.poses) for aim, swivel in swivels.items()}
        assert best
        return best

    def _serves(self, copy: RotationCopy) -> bool:
        """Whether the target is a control of the owner's own limb, and so is free to be turned for it."""
        binding = self.character.binding
        owner, target = (binding.seats.get(bone) for bone in (copy.owner, copy.target))
        return bool(owner and target and owner.limb == target.limb and copy.target not in binding.body)

    def _solve(self, seen: Evaluation, first: bool, swivels: dict[Aim, Array]) -> tuple[Poses, Poses]:
        """The bases, and the poses that the IK chains should have."""
        targets, posing = dict(self.targets), self.pose(self.targets, seen, first)
        # A target that two bones copy can serve one: the first, which is nearer to the pelvis.
        for copy in reversed(self.character.wiring.copies):
            if self._serves(copy) and {copy.owner, copy.target} <= posing.solved.keys():
                targets[copy.target] = copied(copy, posing)
        if any(targets[node] is not pose for node, pose in self.targets.items()):
            posing = self.pose(targets, seen, first)
        if not swivels:
            return posing.solved, {}
        placed: dict[int, Array] = {}
        for aim, swivel in swivels.items():
            chain = aim.chain
            posing.pose(chain.bones[-1])
            expected = {node: targets.get(node, posing.pose(node)) for node in (chain.target, chain.pole)}
            placed |= aim.place(posing.keyed, expected, targets, swivel)
            if chain.pole < 0 and swivel.any():
                placed |= {bone: pose for bone, pose in aim.swing(posing.keyed, swivel).items() if bone in targets}
        return self.pose(targets | placed, seen, first).solved, posing.keyed
