"""A simulated stretch set into its clip, and how far the two are apart."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..body.segments import ABDOMEN, CHEST, COUNT, FOREARM, SHIN, THIGH, UPPER_ARM
from ..maths import Array, stable
from ..maths.curves import ease, look_up
from ..maths.rotations import from_quaternions, from_vectors, logarithms
from ..maths.transforms import dot, quaternions_between
from .clips import Clip
from .take import Take

LIMBS = [ABDOMEN, CHEST, *UPPER_ARM, *FOREARM, *THIGH, *SHIN]
NEAR, ALIGNED = 0.03, np.radians(5)  # m at the hips, and rad on average, within which a blend may begin
LONGEST_BLEND, _SHORTEST_BLEND = 0.5, 0.15  # s
_FAR_BELOW = 0.2  # m, of a floor that leaves the clip's toes as they are
_CUT = (0.5, 12.0, 3.0, 4.0)  # legs, and legs a second; rad/√s on average; times the frames beside it


class HandBack(NamedTuple):
    start: int  # the frame of the stretch at which the blend begins
    offset: Array  # (3,) m by which the clip is moved from then on
    gap: float  # m
    angle: float  # rad


@dataclass(frozen=True)
class Passage:
    """A take on a clip's frames, beside the clip."""

    own: Clip
    clip: Clip  # from the same frame; it may be longer
    travel: Array  # (n, 3) that the clip's feet imply

    @classmethod
    def of(cls, take: Take, travel: Array, clip: Clip, first: int) -> "Passage":
        places = np.arange(int((len(take.root) - 1) * take.interval / clip.interval + 1e-6) + 1) * clip.interval
        places = np.minimum(places[: len(clip.root) - first] / take.interval / (len(take.root) - 1), 1)
        rotations = from_quaternions(quaternions_between(take.orientations, places).reshape(-1, 4))
        own = Clip(clip.interval, look_up(take.root, places), rotations.reshape(-1, COUNT, 3, 3))
        return cls(own, Clip(clip.interval, clip.root[first:], clip.rotations[first:]), look_up(travel, places))

    @property
    def angles(self) -> Array:
        """(n, limbs) rad between each of `LIMBS` and the clip's."""
        own, theirs = (each.rotations[..., 2][: len(self.travel), LIMBS] for each in (self.own, self.clip))
        return np.asarray(stable.arccos(dot(own, theirs).clip(-1, 1)))

    @property
    def gaps(self) -> Array:
        """(n, 3) from the clip's hips."""
        return np.asarray(self.own.root - self.clip.root[: len(self.travel)])

    def hand_back(self, last: int, moved: bool) -> HandBack | None:
        """One that ends at the frame `last`. The clip goes on from where the body is only if it may be `moved`."""
        gaps, angles, interval = self.gaps[: last + 1], self.angles[: last + 1].mean(axis=1), self.clip.interval
        first, least = max(last - int(LONGEST_BLEND / interval + 1e-6), 0), max(round(_SHORTEST_BLEND / interval), 1)
        for offset in (self.travel[last], gaps[last] * (1, 1, 0))[: 1 + moved]:
            sizes = np.linalg.norm(gaps - offset - (self.travel[: last + 1] - self.travel[last]), axis=1)
            for start in range(first, last - least + 1):
                # It must be near as the blend begins, and the blend must never move it further than that.
                shares = np.append(1.0, _blended(start, last + 1)[start + 1 :])
                gap, angle = (float((shares * each[start:]).max()) for each in (sizes, angles))
                if gap <= NEAR and angle <= ALIGNED:
                    return HandBack(start, offset, gap, angle)
        return None


def _blended(start: int, count: int) -> Array:
    """The clip's share of each frame."""
    return ease((np.arange(count) - start) / (count - 1 - start))


def cuts_in(clip: Clip, leg: float) -> Array:
    """The frames on which the body is suddenly somewhere else, or in another pose."""
    far, fast, turned, sudden = _CUT
    moves = np.linalg.norm(np.diff(clip.root, axis=0), axis=1) / leg / max(far, fast * clip.interval)
    turns = (
        np.linalg.norm(np.diff(clip.rotations, axis=0), axis=(2, 3)).mean(axis=1) / np.sqrt(2 * clip.interval) / turned
    )
    steps = np.pad(np.maximum(moves, turns), 1)
    return np.flatnonzero((steps[1:-1] > 1) & (steps[1:-1] > sudden * np.minimum(steps[2:], steps[:-2]))) + 1


def spliced(
    take: Take, stretch: Passage, whole: Clip, first: int, count: int, back: HandBack | None, more: bool
) -> Take:
    """A sample for each frame: the clip, then `count` frames of the take, and if there is `more`, the clip again."""
    end, rows = len(whole.root) if more else first + count, slice(first, first + count)
    root, rotations = whole.root[:end].copy(), whole.rotations[:end].copy()
    shares = np.zeros(count)  # of the clip
    if back:
        shares = _blended(back.start, count)
    root[first + count :] += back.offset if back else stretch.travel[count - 1]
    aim = root[rows] + stretch.travel[:count] + (back.offset - stretch.travel[count - 1] if back else 0)
    own = stretch.own.rotations[:count]
    root[rows] = stretch.own.root[:count] + shares[:, None] * (aim - stretch.own.root[:count])
    rotations[rows] = own @ from_vectors(shares[:, None, None] * logarithms(own.swapaxes(-1, -2) @ rotations[rows]))
    ticks = (np.arange(end) - first) * whole.interval / take.interval
    floors = take.floors.take(ticks.round().astype(int), 0, mode="clip")
    outside = np.ones(end)
    outside[rows] = np.maximum(shares, ease(1 - np.arange(count) * whole.interval / _SHORTEST_BLEND) * bool(first))
    floors[..., 3] -= _FAR_BELOW * outside[:, None] ** 2
    orientations = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(end, COUNT, 4)
    return replace(
        take,
        interval=whole.interval,
        root=root,
        orientations=orientations,
        phase=np.arange(end, dtype=float),
        floors=floors,
        headings=None,
        palms=None
        if take.palms is None
        else take.palms.take(ticks.round().astype(int), 0, mode="clip") * (ticks >= 0)[:, None, None],
        spans=tuple(
            each._replace(start=each.start + first * whole.interval, end=each.end + first * whole.interval)
            for each in take.spans
        ),
    )
