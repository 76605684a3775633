"""Motion of the simulated segments: what goes in (a clip, cut to a cycle) and what comes out (a take)."""

from dataclasses import dataclass, field
from typing import Any

from .body import Body
from .segments import Array


@dataclass(frozen=True)
class Clip:
    """The user's animation, evenly sampled, in metres with Z up. It may face any way and its floor is anywhere."""

    interval: float  # s between samples
    root: Array  # (n, 3) the pelvis's origin
    rotations: Array  # (n, 14, 3, 3) segment to world


@dataclass(frozen=True)
class Cycle:
    """One closed period of a clip, walking on the spot and facing +X. Sample i is at phase i / n."""

    start: float  # s into the clip at which phase 0 lies
    period: float  # s
    heading: float  # rad about Z from +X: the way that the clip walks
    travel: float | None  # m that the clip advances in one period; None if it walks on the spot
    root: Array  # (n, 3) with steady travel taken out, and a mean X and Y of zero
    rotations: Array  # (n, 14, 3, 3) segment to world


@dataclass(frozen=True)
class Placement:
    """Where a character starts."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m, the point of the floor under the pelvis
    heading: float = 0.0  # rad about Z from +X


@dataclass(frozen=True)
class Take:
    """One continuous simulation, evenly sampled from time zero, in the world's axes and the character's metres."""

    interval: float  # s between samples
    root: Array  # (n, 3) the pelvis's origin
    orientations: Array  # (n, 14, 4) segment to world, as x, y, z, w
    phase: Array  # (n,) the cycle's phase, unwrapped; it pauses while the character stands
    floors: Array  # (n, 2, 4) the ground under each foot's toes, as a plane: normal · point = the fourth number
    ground_force: Array  # (n, 3) N, summed over the body
    fall_time: float | None = None  # s
    warnings: tuple[str, ...] = ()
    events: tuple[tuple[float, str], ...] = ()  # warnings about one moment, with its time in s
    report: dict[str, Any] = field(default_factory=dict)
    props: dict[str, Array] = field(
        default_factory=dict
    )  # by name, (n, 7): each simulated object's position and x, y, z, w


def capsules_of(body: Body, root: Array, rotations: Array) -> Array:
    """The ends (..., 14, 2, 3) of each segment's capsule in the world, for the arguments of `Body.joints`."""
    ends: Array = body.joints(root, rotations)[..., None, :] + body.capsules @ rotations.swapaxes(-1, -2)
    return ends
