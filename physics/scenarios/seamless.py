"""One steady cycle cut from a simulated walk, with ends that meet."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...errors import SettingError
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..body.body import Body
from ..body.joints import local_rotations, world_rotations
from ..body.segments import COUNT
from ..maths import Array
from ..motion.closing import close_loop, close_rotations, cut
from ..motion.take import Span, Take

_SETTLING, _CHOICE = 2, 4  # cycles that are left out at the start, and that are then simulated to choose from
RUNNING_CYCLES = 12  # for a run, which takes longer to settle
_TRIES = 16  # starts in each cycle
_NOTICEABLE = (0.02, math.radians(3))  # m and rad of gap
_UNSTEADY = (0.1, math.radians(15))


def seconds_for_loop(body: Body, gait: Gait, pace: Pace) -> float:
    """How long a mid-stride take should last for `seamless_loop`."""
    return (_SETTLING + _CHOICE) * gait.period * pace.stride_and_time(body, gait, 0.0)[1]


def seamless_loop(take: Take, fps: float, in_place: bool = False) -> Take:
    """The cycle of a straight, level walk whose ends differ least, stretched to a whole number of frames.

    Its last sample repeats its first, one stride further on unless it is `in_place`, and it starts where the take does.
    What difference there was is spread over the cycle. `report["loop"]` gives it, as `gap` (m at the hips) and
    `gap_degrees` (at the worst joint), with `frames`, `stride` (m) and `stretch` (the factor on time).
    """
    if take.fall_time is not None:
        raise SettingError("The character falls, so there is no steady cycle to loop. Take away what makes it fall.")
    local = local_rotations(Rotation.from_quat(take.orientations.reshape(-1, 4)).as_matrix().reshape(-1, COUNT, 3, 3))
    start, period, travel, gaps = _steadiest(take, local)
    frames = max(round(period * fps), 2)
    samples = frames * math.ceil(period / frames / take.interval)
    window = (take.interval, start, period, samples)
    again, shares = np.arange(samples + 1) % samples, np.linspace(0, 1, samples + 1)

    root = close_loop(take.root, *window)[again]
    root[:, :2] += take.root[0, :2] - root[0, :2]
    if not in_place:
        root += np.outer(shares, travel)
    rotations = world_rotations(close_rotations(local, *window))[again]
    phase = cut(take.phase, *window)
    phase += shares * (phase[0] + 1 - phase[-1])
    nearest = np.round((start + shares * period) / take.interval).astype(int)[again]

    figures = {"frames": frames, "stride": float(np.linalg.norm(travel)), "stretch": frames / fps / period}
    figures |= {"gap": gaps[0], "gap_degrees": math.degrees(gaps[1])}
    stumbles = [time - start for time in take.report["stumbles"] if start <= time < start + period]
    speed, warnings = figures["stride"] * fps / frames, take.warnings
    if np.greater(gaps, _NOTICEABLE).any():
        warnings += (
            f"The walk did not settle into a steady cycle. A gap of {100 * gaps[0]:.1f} cm and "
            f"{math.degrees(gaps[1]):.0f}° was closed to make it loop, so the feet may slide a little.",
        )
    return replace(
        take,
        interval=frames / fps / samples,
        root=root,
        orientations=Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(-1, COUNT, 4),
        phase=phase,
        headings=None,
        floors=take.floors[nearest],
        ground_force=take.ground_force[nearest],
        warnings=warnings,
        report=take.report | {"loop": figures, "steps": 2, "stumbles": stumbles, "speed": speed},
        cues=(),
        spans=(Span(take.spans[0].behaviour, 0.0, frames / fps),),
        events=tuple((0.0, text) for text in dict.fromkeys(text for _, text in take.events)),
        props={},
    )


def _steadiest(take: Take, local: Array) -> tuple[float, float, Array, tuple[float, float]]:
    """The best cycle's start and period (s), its travel (3,), and the gaps (m, rad) between its ends."""
    times = take.interval * np.arange(len(take.phase))
    phases = np.arange(take.phase[0] + _SETTLING, take.phase[-1] - 1, 1 / _TRIES)
    if not len(phases):
        raise SettingError(
            f"A loop is cut from a walk of more than {_SETTLING + 1} cycles, and this has "
            f"{take.phase[-1] - take.phase[0]:.1f}. Make the take longer, with a speed above zero."
        )
    ends = np.interp([phases, phases + 1], take.phase, times)
    index = np.minimum((ends / take.interval).astype(int), len(times) - 2)

    def at_ends(values: Array) -> Array:
        shares = (ends / take.interval - index).reshape(ends.shape + (1,) * (values.ndim - 1))
        blended: Array = values[index] + shares * (values[index + 1] - values[index])
        return blended

    moves, turns = (np.diff(at_ends(values), axis=0)[0] for values in (take.root, local))
    direction = moves.mean(axis=0) * (1, 1, 0)
    direction /= max(float(np.linalg.norm(direction)), 1e-9)
    travels = np.outer(moves @ direction, direction)
    # Two rotations that are a small angle apart differ by √2 times that angle.
    angles = np.linalg.norm(turns, axis=(2, 3)).max(axis=1) / math.sqrt(2)
    gaps = np.column_stack([np.linalg.norm(moves - travels, axis=1), angles])
    best = int(np.argmin((gaps / _NOTICEABLE).sum(axis=1)))
    if (gaps[best] > _UNSTEADY).any():
        raise SettingError(
            "No cycle of this walk ends as it began, so it cannot loop. "
            "A loop needs a straight walk on level ground, at one speed."
        )
    first, last = ends[:, best].tolist()
    return first, last - first, travels[best], (float(gaps[best, 0]), float(gaps[best, 1]))
