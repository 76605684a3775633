"""Put the targets of constraints where they leave them nothing to do.

Blender's IK starts from the chain's keyed pose. It first swings the chain about the line from its root to its target,
until the root bone's X axis, turned by the pole angle towards its Z, points to the pole's side. Then it bends the chain
until its tip is at the target. So a pose that is keyed on the chain stays, if the target is at its tip and the pole in
that plane. That holds for any number of bones, with or without stretch, and on a straight leg.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...physics.maths import Array, stable
from ...physics.maths.transforms import across, compose, dot, invert, move, rotate, split, transpose, turn, unit
from ..blender.keys import to_eulers
from ..blender.wiring import Chain, RotationCopy
from .evaluating import Poses
from .posing import Posing

NEAREST_POLE = 0.25  # of the chain's span, from its line
STRAIGHT = 0.01  # of the chain's span: a joint this near to its line points no way in particular


@dataclass(frozen=True)
class Aim:
    """A chain with its controls. Lengths are in spans, a span being the way along the chain's bones."""

    chain: Chain
    movers: tuple[int, ...]  # the controls that move its target, all together
    pole_movers: tuple[int, ...]
    reach: float  # of the target along the last bone, in that bone's lengths
    pole_along: float
    pole_out: float

    @classmethod
    def of(cls, chain: Chain, movers: tuple[int, ...], pole_movers: tuple[int, ...], pose: Array) -> "Aim":
        """`pose` (nodes, 4, 4) is any that the rig has had. The controls keep their distances from the chain."""
        joints = _joints(chain, {bone: pose[bone][None] for bone in chain.bones})[:, 0]
        span, axis = max(float(_span(joints)), 1e-9), unit(joints[-1] - joints[0])
        target, pole = (pose[node, :3, 3] - joints[0] for node in (chain.target, chain.pole))
        reach = max(float(np.linalg.norm(target) / span), 1.0) if len(chain.bones) == 1 else 1.0
        out = max(float(np.linalg.norm(across(pole, axis)) / span), NEAREST_POLE)
        return cls(chain, movers, pole_movers, reach, float(pole @ axis / span), out)

    def place(self, keyed: Poses, expected: Poses, targets: Poses, swivel: Array) -> dict[int, Array]:
        """The controls' `targets`, corrected for a chain whose bones are `keyed` so.

        `expected` is where those targets would take the IK's own target and pole. The pole is swung by `swivel` more.
        """
        chain, joints = self.chain, _joints(self.chain, keyed)
        root, axis, placed = joints[0], unit(joints[-1] - joints[0]), dict[int, Array]()
        if self.movers:
            now = expected[chain.target]
            turning: Array = np.eye(3)
            if chain.turns_tip:
                turning = split(keyed[chain.bones[-1]])[0] @ transpose(split(now)[0])
            goal = joints[-2] + self.reach * (joints[-1] - joints[-2])
            change = compose(turning, goal - rotate(turning, now[:, :3, 3]))
            placed |= {node: change @ targets[node] for node in self.movers}
        if self.pole_movers:
            side = np.array([stable.cos(chain.pole_angle), 0, stable.sin(chain.pole_angle)])
            out = rotate(turn(axis, swivel), unit(across(split(keyed[chain.bones[0]])[0] @ side, axis)))
            goal = root + _span(joints)[:, None] * (self.pole_along * axis + self.pole_out * out)
            change = compose(np.eye(3), goal - expected[chain.pole][:, :3, 3])
            placed |= {node: change @ targets[node] for node in self.pole_movers}
        return placed

    def swing(self, keyed: Poses, swivel: Array) -> dict[int, Array]:
        """The chain turned about its line, which is how one with no pole is aimed."""
        joints = _joints(self.chain, keyed)
        turning = turn(unit(joints[-1] - joints[0]), swivel)
        change = compose(turning, joints[0] - rotate(turning, joints[0]))
        return {bone: change @ keyed[bone] for bone in self.chain.bones}

    def error(self, keyed: Poses, seen: Poses) -> Array:
        """The angle by which the knee or elbow was seen to point the wrong way, as it may with locks and limits."""
        goal, got = (_joints(self.chain, each) for each in (keyed, seen))
        axis, straight = unit(goal[-1] - goal[0]), (STRAIGHT * _span(goal)) ** 2
        goal, got = (across(each[1:-1] - each[0], axis) for each in (goal, got))
        return stable.arctan2(dot(np.cross(got, goal), axis).sum(axis=0), dot(got, goal).sum(axis=0) + straight)


def copied(copy: RotationCopy, posing: Posing) -> Array:
    """The target, turned about its head until the owner copies the rotation that it should have."""

    def rotation(bone: int, space: str) -> Array:
        if space == "LOCAL":
            return split(posing.solved[bone])[0]
        frames = {"POSE": posing.armature, "LOCAL_WITH_PARENT": posing.armature @ posing.links[bone].rest}
        return split(invert(frames.get(space, np.eye(4))) @ posing.targets[bone])[0]

    own, given = map(rotation, (copy.owner, copy.target), copy.spaces)
    angles, wanted = to_eulers(own, copy.order) * copy.signs, np.eye(3)
    for axis in map("XYZ".index, copy.order):
        wanted = turn(np.eye(3)[axis], angles[:, axis]) @ wanted
    turned: Array = posing.targets[copy.target] @ compose(transpose(given) @ wanted, np.zeros(3))
    return turned


def _joints(chain: Chain, poses: Mapping[int, Array]) -> Array:
    """(bones + 1, rows, 3) each bone's head, and the tip."""
    tip = move(poses[chain.bones[-1]], np.array([0, chain.length, 0]))
    return np.stack(np.broadcast_arrays(*(poses[bone][:, :3, 3] for bone in chain.bones), tip))


def _span(joints: Array) -> Array:
    span: Array = np.linalg.norm(np.diff(joints, axis=0), axis=-1).sum(axis=0)
    return span
