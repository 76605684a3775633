"""Correct controls numerically, where a rig passes their motion on in a way that the algebra does not know.

A foot that copies a control's local rotation is one such way, and a constraint at half influence another. This is
damped Gauss-Newton on Blender's own evaluation. Each control moves in its own axes and each goal is seen in its bone's,
in which the Jacobian changes little. So it is measured in a few poses and blended between them, and all limbs are
nudged at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.maths import Array, stable
from ...physics.maths.transforms import compose, invert, split, transpose, turn, unit
from ...runtime.aside import aside
from ...runtime.progress import Steps
from .evaluating import Evaluation, Evaluator, Poses, rows_of
from .goals import BoneGoal

POSES = 8  # in which the Jacobian is measured
NUDGE = 0.02  # rad, or levers
DAMPING = 0.05  # a control whose effect is less than this share of its own motion is hardly used
MOST_STEPS = 6
LEAST_GAIN = 0.1  # of the error, for another step to be worth its time
SHORTEST_STEP = 0.2  # of a full one


@dataclass(frozen=True)
class ControlGroup:
    """Controls, and goals that no other group's controls affect."""

    controls: Mapping[int, int]  # how many ways each may move: 3 to turn, or 6 to shift too
    goals: Sequence[BoneGoal]

    @property
    def ways(self) -> int:
        return sum(self.controls.values())

    def gaps(self, seen: Poses, wanted: Poses) -> Array:
        """(rows, 3 × goals)."""
        return np.hstack([goal.gap(seen[goal.bone], wanted[goal.bone]) for goal in self.goals])

    def error(self, seen: Poses, wanted: Poses) -> float:
        """The worst frame counts as much as all the others."""
        apart = np.linalg.norm(self.gaps(seen, wanted), axis=1)
        return float(apart.max() + apart.mean()) / 2


@dataclass(frozen=True)
class Refinement:
    evaluator: Evaluator
    frames: Array
    wanted: Poses
    lever: float  # scene units at which a control's turn counts as a shift
    settled: float  # scene units

    def run(self, groups: Sequence[ControlGroup], bases: Poses, seen: Evaluation) -> Steps[dict[int, Array]]:
        """Better bases than those that were `seen`. A group's step is taken on all frames or none, so none jumps."""
        rows, best, poses = np.arange(len(self.frames)), dict(bases), dict(seen.poses)
        some, blend = yield from aside(_typical, self.wanted)
        sizes = {node: np.abs(split(poses[node][0] @ invert(seen.bases[node][0]))[1]).mean() or 1 for node in bases}
        active = [(group, 1.0) for group in groups if group.controls]
        for _ in range(MOST_STEPS):
            if not active:
                break
            slopes, trial = (yield from self._slopes([group for group, _ in active], best, sizes, some)), dict(best)
            for (group, share), slope in zip(active, slopes, strict=True):
                steps = share * (yield from aside(_steps, slope, blend, group.gaps(poses, self.wanted)))
                trial |= self._moved(group, best, sizes, steps)
            tried, going = (yield from self.evaluator.play(trial, rows, self.frames)).poses, []
            for group, share in active:
                old, new = (group.error(each, self.wanted) for each in (poses, tried))
                gain = 1 - new / max(old, 1e-12)
                if gain > 0:
                    best |= {node: trial[node] for node in group.controls}
                    poses |= {goal.bone: tried[goal.bone] for goal in group.goals}
                if gain > LEAST_GAIN and new > self.settled:
                    going.append((group, share))
                elif gain < -LEAST_GAIN and share / 2 > SHORTEST_STEP:
                    going.append((group, share / 2))
            active = going
        return best

    def _moved(self, group: ControlGroup, bases: Poses, sizes: Mapping[int, float], steps: Array) -> dict[int, Array]:
        """`steps` (rows, ways) are each control's turn and shift, as distances in the scene."""
        moved, parts = {}, np.split(steps, np.cumsum(list(group.controls.values())), axis=1)
        for node, part in zip(group.controls, parts, strict=False):
            step = np.pad(part, ((0, 0), (0, 6 - part.shape[1])))
            (rotations, scales), spin = split(bases[node]), step[:, :3] / self.lever
            turned = rotations @ turn(unit(spin), np.linalg.norm(spin, axis=1))
            shift = (rotations @ step[:, 3:, None])[..., 0] / sizes[node]
            moved[node] = compose(turned * scales[:, None], bases[node][:, :3, 3] + shift)
        return moved

    def _slopes(
        self, groups: Sequence[ControlGroup], bases: Poses, sizes: Mapping[int, float], some: Array
    ) -> Steps[list[Array]]:
        """For each group, (poses, 3 × goals, ways)."""
        width, nudge = max(group.ways for group in groups), NUDGE * self.lever
        rows = np.tile(some, 1 + width)
        nudged = rows_of(bases, rows)
        for group in groups:
            steps = np.repeat(np.eye(1 + width, group.ways, -1), len(some), axis=0)
            nudged |= self._moved(group, nudged, sizes, nudge * steps)
        seen = (yield from self.evaluator.play(nudged, rows, np.arange(len(rows), dtype=float))).poses
        still, slopes = rows_of(seen, np.arange(len(rows)) % len(some)), []
        for group in groups:
            effects = group.gaps(still, seen).reshape(1 + width, len(some), -1)[1 : 1 + group.ways]
            slopes.append(effects.transpose(1, 2, 0) / nudge)
        return slopes


def _typical(wanted: Poses) -> tuple[Array, Array]:
    """The rows of a few poses that are far apart, and (rows, poses) weights that blend smoothly between them."""
    first = invert(next(iter(wanted.values())))
    shapes = np.hstack([(first @ pose)[:, :3, :3].reshape(len(first), -1) for pose in wanted.values()])
    some, apart = [0], list[Array]()
    while len(apart) < POSES:
        apart.append(np.square(shapes - shapes[some[-1]]).sum(axis=1))
        some.append(int(np.min(apart, axis=0).argmax()))
    weights = 1 / stable.power(np.array(apart).T + 1e-9, 2)
    return np.array(some[:-1]), weights / weights.sum(axis=1, keepdims=True)


def _steps(slopes: Array, blend: Array, gaps: Array) -> Array:
    inverses = transpose(slopes) @ np.linalg.inv(slopes @ transpose(slopes) + DAMPING**2 * np.eye(slopes.shape[1]))
    steps: Array = np.einsum("rp,pcg,rg->rc", blend, inverses, gaps)
    return steps
