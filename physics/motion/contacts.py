"""When each foot is on the ground, and how far the ground moves under it.

Events come from the foot's fore-aft motion (Zeni 2008), which survives uneven floors and feet that sink or hover.
"""

from dataclasses import dataclass

import numpy as np

from ..body.body import Body
from ..body.segments import FOOT
from ..maths import Array
from ..maths.rotations import apply
from .clips import Cycle

Plant = tuple[float, float]  # the phases at which a foot strikes and lifts

_GRIPPING, _SLIPPING = 0.5, 0.9  # of the ground's speed, at which a foot is carried by it, and no longer is
_LATEST_STRIKE = 0.07  # of the cycle after the heel is furthest forward
_AIRBORNE = 0.06  # of the leg above the foot's usual stance height
_QUICKEST_TRANSFER = 0.085  # s
_LONGEST_TRANSFER = 0.2  # of the cycle, on both feet, in each step
SHORTEST_STEP = 0.43  # of the cycle
_LEAST_DOWN = 1.0  # cycles for which the two feet together are planted


@dataclass(frozen=True)
class Timing:
    """Phases in the cycle, for the left and the right foot."""

    strikes: tuple[float, float]
    lifts: tuple[float, float]

    def transfer(self, side: int) -> float:
        """The share of the cycle on both feet, before this side's foot lifts."""
        return (self.lifts[side] - self.strikes[1 - side]) % 1

    def swing(self, side: int) -> float:
        return (self.strikes[side] - self.lifts[side]) % 1


def sole_edges(body: Body, cycle: Cycle) -> Array:
    """The middles of heel and ball (n, side, edge, 3)."""
    ankles = body.joints(cycle.root, cycle.rotations)[:, FOOT]
    edges = np.array([sole.corners.reshape(2, 2, 3).mean(axis=1) for sole in body.soles])
    return ankles[:, :, None] + apply(cycle.rotations[:, FOOT, None], edges)


def find_plants(body: Body, cycle: Cycle, firm: bool) -> tuple[Plant, Plant]:
    """Each foot's strike and lift as the cycle shows them, even if that leaves a moment with no foot down.

    A `firm` plant ends when the ball starts to slip; any other, when it has plainly left.
    """
    edges = sole_edges(body, cycle)
    count, plants = len(edges), []
    for side in (0, 1):
        first = int(np.argmax(edges[:, side, 0, 0]))
        heel, ball = np.roll(edges[:, side], -first, axis=0).swapaxes(0, 1)
        last = max(int(np.argmin(ball[:, 0])), count // 4)
        heel_speed, ball_speed = (edge[:, 0] - np.roll(edge[:, 0], -1) for edge in (heel, ball))
        ground = np.median(ball_speed[:last])
        height = np.minimum(heel[:, 2], ball[:, 2])
        low = height < np.quantile(height[:last], 0.3) + _AIRBORNE * body.leg
        strike = min(int(np.argmax(low & (heel_speed > _GRIPPING * ground))), round(_LATEST_STRIKE * count))
        lift = last - int(np.argmax((low & (ball_speed > (_SLIPPING if firm else _GRIPPING) * ground))[last - 1 :: -1]))
        plants.append(((first + strike) / count % 1, (first + lift) / count % 1))
    return plants[0], plants[1]


def shortest_transfer(body: Body, period: float) -> float:
    """The least share of the cycle in which weight can pass from one foot to the other."""
    return float(np.clip(_QUICKEST_TRANSFER * body.size**0.5 / period, 0.05, 0.075))


def walkable_timing(plants: tuple[Plant, Plant], shortest: float) -> Timing:
    """The nearest timing in which each step has time on both feet."""
    left, right = plants[0][0], plants[1][0]
    step = (right - left) % 1
    shift = (float(np.clip(step, SHORTEST_STEP, 1 - SHORTEST_STEP)) - step) / 2
    strikes = ((left - shift) % 1, (right + shift) % 1)
    lifts = []
    for side in (0, 1):
        overlap = (plants[side][1] - strikes[1 - side] + 0.5) % 1 - 0.5
        lifts.append((strikes[1 - side] + float(np.clip(overlap, shortest, _LONGEST_TRANSFER))) % 1)
    return Timing(strikes, (lifts[0], lifts[1]))


def _edge_moves(body: Body, cycle: Cycle) -> Array:
    """(n, side) how far the lower edge of each sole moves back from one sample to the next."""
    edges = sole_edges(body, cycle)
    lower = np.argmin(edges[..., 2], axis=2)[..., None]
    return np.take_along_axis(edges[..., 0] - np.roll(edges[..., 0], -1, axis=0), lower, axis=2)[..., 0]


def ground_travel(body: Body, cycle: Cycle, plants: tuple[Plant, Plant]) -> float:
    """Metres in one period: the clip's own, or else the rate at which the planted edges of the soles move back."""
    if cycle.travel is not None:
        return cycle.travel
    moves = _edge_moves(body, cycle)
    count = len(moves)
    planted = np.array([(np.arange(count) / count - strike) % 1 < (lift - strike) % 1 for strike, lift in plants]).T
    return float(np.median(moves[planted]) * count)


def swept_stride(body: Body, cycle: Cycle, plants: tuple[Plant, Plant]) -> float:
    """The longest stride in which the feet, of which one is always down, go no further to and fro than they do.

    Hand-keyed legs whip back and then wait, so their speed alone would give a stride that they cannot span.
    """
    return float(_edge_moves(body, cycle).clip(0).sum() / _LEAST_DOWN)


def flight_share(plants: tuple[Plant, Plant]) -> float:
    """The share of the cycle with no foot planted; negative where the plants overlap."""
    return 1 - sum((lift - strike) % 1 for strike, lift in plants)
