"""One steady cycle cut from a straight walk, with ends that meet."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import SimulationError
from .gait.closing import close, cut, nearest_rotations
from .motion import Take
from .rotations import from_quaternions
from .segments import COUNT, Array

SETTLING = 3  # cycles that are walked before any is steady enough
CANDIDATES = 4  # cycles to choose from
_FINE = 4  # samples for each frame


def steady_loop(take: Take, heading: float, fps: float, in_place: bool) -> Take:
    """The cycle whose ends are nearest, with the gap between them spread over it, and retimed to whole frames.

    It starts where the take does. The report gains "loop_gap", the radians that the worst segment was moved to close it.
    """
    times = np.arange(len(take.root)) * take.interval
    whole = np.arange(np.ceil(take.phase[0]) + SETTLING, take.phase[-1])
    if len(whole) < 2:
        raise SimulationError("The character did not settle into a walk, so there is no loop. Raise its speed.")
    marks = np.interp(whole, np.maximum.accumulate(take.phase), times)
    rotations = from_quaternions(take.orientations.reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    spans = list(zip(marks[:-1].tolist(), np.diff(marks).tolist(), strict=True))
    gaps = [_gap(cut(rotations, take.interval, *span, 1)) for span in spans]
    start, period = spans[int(np.argmin(gaps))]
    frames = max(round(period * fps), 1)
    share = np.linspace(0, 1, frames * _FINE + 1)

    def part(values: Array) -> Array:
        return cut(values, take.interval, start, period, frames * _FINE)

    def closed(values: Array) -> Array:
        loop = close(values)
        return np.concatenate([loop, loop[:1]])

    forward, root = np.array([np.cos(heading), np.sin(heading), 0.0]), part(take.root)
    stride = float((root[-1] - root[0]) @ forward)
    root = closed(root)
    root[:, :2] += take.root[0, :2] - root[:-1, :2].mean(axis=0)
    root += np.outer(share, forward) * (0.0 if in_place else stride)
    turned = nearest_rotations(closed(part(rotations)))
    phase = part(take.phase)
    return replace(
        take,
        interval=1 / (fps * _FINE),
        root=root,
        orientations=Rotation.from_matrix(turned.reshape(-1, 3, 3)).as_quat().reshape(-1, COUNT, 4),
        phase=closed(phase) + share - 0.5,
        floors=np.repeat(take.floors[:1], len(share), axis=0),
        ground_force=part(take.ground_force),
        report=take.report | {"loop_gap": min(gaps), "speed": stride * fps / frames, "steps": 2},
    )


def _gap(ends: Array) -> float:
    first, last = (Rotation.from_matrix(nearest_rotations(each)) for each in ends)
    return float((last * first.inv()).magnitude().max())
