"""The start of a plan, as what the whole-body solver should do at each of the next few ticks."""

from typing import NamedTuple

import numpy as np

from ...body.joints import local_rotations
from ...body.segments import FOOT
from ...control.dynamics import CENTRE, JOINTS, Snapshot, joint_rates
from ...control.kinematics import Knots, Pads
from ...control.tasks import AIMED, Posture
from ...maths import Array
from ...maths.rotations import apply, from_vectors, logarithms


def _integrated(velocity: Array, steps: Array, interval: float, ticks: int) -> Array:
    """(ticks, 3, ...) the move, the velocity and the acceleration. Each knot's acts for half an interval either way."""
    accelerations = np.diff(steps / interval, axis=0, prepend=velocity[None]) / interval
    accelerations[0] *= 2
    accelerations, tick = accelerations.repeat(ticks, axis=0)[ticks // 2 :], interval / ticks
    velocities = velocity + tick * (accelerations.cumsum(axis=0) - accelerations)
    moves = tick * (velocities + tick * accelerations / 2)
    return np.stack([moves.cumsum(axis=0) - moves, velocities, accelerations], axis=1)


class Cues(NamedTuple):
    rotations: Array  # (ticks, TURNS, 3, 3)
    turns: Array  # (ticks, 3, TURNS, 3)
    points: Array  # (ticks, 3, points, 3): the centre of mass, the ankles, and the middle of each pad
    spins: Array  # (ticks, 2, 3) the angular momentum for each kilogram, and its rate

    @classmethod
    def of(cls, now: Snapshot, spin: Array, knots: Knots, pads: Pads, interval: float, ticks: int) -> "Cues":
        """The first of the `knots` is the body as it is `now`, and there are so many `ticks` to each."""
        aimed, ankles = list(AIMED), [JOINTS.start + foot for foot in FOOT]
        rotations = np.concatenate([knots.local, knots.rotations[:, aimed]], axis=1)
        rates = np.vstack([joint_rates(now), apply(now.rotations[aimed].swapaxes(1, 2), now.angular_velocities[aimed])])
        turns = _integrated(rates, logarithms(rotations[:-1].swapaxes(-1, -2) @ rotations[1:]), interval, ticks)
        middles = pads.lowest(knots.joints, knots.rotations) + pads.radii[:, None] * (0, 0, 1)
        places = np.concatenate([knots.centre[:, None], knots.joints[:, FOOT], middles], axis=1)
        arms = middles[0] - now.positions[pads.segments]
        moving = now.velocities[pads.segments] + np.cross(now.angular_velocities[pads.segments], arms)
        points = _integrated(
            np.vstack([now.velocities[[CENTRE, *ankles]], moving]), np.diff(places, axis=0), interval, ticks
        )
        points[:, 0] += places[0]
        spins = _integrated(spin, knots.momenta(interval)[0][:, 3:] * interval, interval, ticks)[:, 1:]
        own = np.concatenate([local_rotations(now.rotations), now.rotations[aimed]])
        return cls(own @ from_vectors(turns[:, 0]), turns, points, spins)

    def posture(self, tick: int) -> Posture:
        return Posture(self.rotations[tick], self.turns[tick, 1], self.turns[tick, 2])
