"""Motion of the simulated segments: a clip, the cycle that is cut from it, and where it starts."""

from dataclasses import dataclass

import numpy as np

from ..maths import Array

_FEWEST, _CLOSED = 6, 0.15  # samples; about the rad within which a clip ends as it began


@dataclass(frozen=True)
class Clip:
    """The user's animation, evenly sampled, in metres with Z up. It may face any way and its floor is anywhere."""

    interval: float  # s between samples
    root: Array  # (n, 3) the pelvis's origin
    rotations: Array  # (n, 14, 3, 3) segment to world


@dataclass(frozen=True)
class Hints:
    """What is known of a clip besides its poses."""

    walk: bool = False  # its author calls it a forward walk
    run: bool = False  # its author calls it a run
    whole: bool = False  # it is all that was keyed, so no wider range would show more


@dataclass(frozen=True)
class Cycle:
    """One closed period of a clip, walking on the spot and facing +X. Sample i is at phase i / n."""

    start: float  # s into the clip at which phase 0 lies
    period: float  # s
    heading: float  # rad about Z from +X: the way that the clip walks
    travel: float | None  # m that the clip advances in one period; None if it walks on the spot
    root: Array  # (n, 3) with steady travel taken out, and a mean X and Y of zero
    rotations: Array  # (n, 14, 3, 3) segment to world
    skipped: tuple[int, ...] = ()  # samples of the clip that lie in the period, but are no part of the motion
    gap: float = 0.0  # rad: the most that a thigh or a shin lacked of ending as it began
    hints: Hints = Hints()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Placement:
    """Where a character starts."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m, the point of the floor under the pelvis
    heading: float = 0.0  # rad about Z from +X


def repeated(clip: Clip, seconds: float) -> Clip:
    """For so long. One that ends as it began goes round again from where it got to, and any other holds its end."""
    last, rows = len(clip.root) - 1, np.arange(max(round(seconds / clip.interval), _FEWEST) + 1)
    if np.abs(clip.rotations[-1] - clip.rotations[0]).max() > _CLOSED:
        return Clip(clip.interval, clip.root[np.minimum(rows, last)], clip.rotations[np.minimum(rows, last)])
    travel = np.outer(rows // last, (clip.root[-1] - clip.root[0]) * (1, 1, 0))
    return Clip(clip.interval, clip.root[rows % last] + travel, clip.rotations[rows % last])
