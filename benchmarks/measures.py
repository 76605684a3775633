"""Figures of a recorded walk. docs/benchmarks.md defines each. Lengths are in metres and angles in degrees."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ground = float | Callable[[Array], Array]  # a level floor's height, or the height under each point

SIDES = ("_l", "_r")
UP = np.array([0.0, 0.0, 1.0])
PHASES = 100  # samples of one cycle
TOUCH = 0.003  # m: a point this near the ground is on it
SHORTEST_SWING = 0.12  # s off the ground that separate two steps
LIVELY = 10.0  # degrees that a limb must swing for its range to be compared
HEEL, TOES = 0.065, 0.07  # legs behind the ankle and ahead of the ball, for a rig with no mesh
LIMBS = {"thigh": "shin", "shin": "foot", "foot": "toe", "upper_arm": "forearm", "forearm": "hand"}
SEGMENTS = {limb + side: (limb + side, end + side) for limb, end in LIMBS.items() for side in SIDES} | {
    "waist": ("pelvis", "chest"),
    "chest": ("chest", "neck"),
    "head": ("neck", "head"),
}
LEGS = [limb + side for limb in ("thigh", "shin") for side in SIDES]
UPPER_BODY = [limb + side for limb in ("upper_arm", "forearm") for side in SIDES] + ["waist", "chest"]


@dataclass(frozen=True)
class Recording:
    """Evenly sampled motion in the world, by role: 'pelvis', 'thigh_l' and so on."""

    rate: float  # Hz
    joints: dict[str, Array]  # (n, 3) bone heads
    rotations: dict[str, Array]  # (n, 3, 3) bone to world
    soles: dict[str, Array] = field(default_factory=dict)  # (n, points, 3) by side; empty with no mesh

    def __getitem__(self, part: slice) -> "Recording":
        joints, rotations, soles = (
            {key: values[part] for key, values in each.items()} for each in (self.joints, self.rotations, self.soles)
        )
        return Recording(self.rate / (part.step or 1), joints, rotations, soles)

    def __len__(self) -> int:
        return len(self.hips)

    @property
    def hips(self) -> Array:
        return (self.joints["thigh_l"] + self.joints["thigh_r"]) / 2

    def directions(self) -> dict[str, Array]:
        """Each segment's unit vectors, from its bone's head to the next bone's."""
        segments = SEGMENTS if "neck" in self.joints else SEGMENTS | {"chest": ("chest", "head")}
        return {
            name: unit(self.joints[end] - self.joints[start])
            for name, (start, end) in segments.items()
            if start in self.joints and end in self.joints
            if not np.array_equal(self.joints[start], self.joints[end])  # as on a leg with no knee
        }


@dataclass(frozen=True)
class Style:
    errors: dict[str, float]  # for each segment
    liveliness: dict[str, float]  # the take's range over the source's, for each limb that swings
    source: Recording  # the one cycle of the source that matched best

    def mean(self, segments: list[str]) -> float:
        return float(np.mean([self.errors[name] for name in segments if name in self.errors]))


@dataclass(frozen=True)
class Footing:
    slides: Array  # for each step
    turns: Array  # for each step
    penetration: float
    contact: float  # the share of the time that a foot is on the ground; a hovering foot would show no slide


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def angle(first: Array, second: Array) -> Array:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), (first * second).sum(axis=-1)))


def leg_length(motion: Recording) -> float:
    bones = [motion.joints[SEGMENTS[name][1]] - motion.joints[name] for name in LEGS]
    return float(np.linalg.norm(bones, axis=2).mean(axis=1).sum() / 2)


def travels(motion: Recording) -> bool:
    return bool(np.linalg.norm((motion.hips[-1] - motion.hips[0])[:2]) > 0.3 * leg_length(motion))


def _leftwards(motion: Recording) -> Array:
    """From hip to hip. Where the thighs start at one point, from knee to knee on average."""
    hips, knees = (motion.joints[part + "_l"] - motion.joints[part + "_r"] for part in ("thigh", "shin"))
    return hips if np.abs(hips).max() > 0.01 * leg_length(motion) else np.broadcast_to(knees.mean(axis=0), hips.shape)


def heading(motion: Recording) -> Array:
    """The level unit vector of its travel. On the spot, the line that the feet swing along, from back to front."""
    if travels(motion):
        return unit((motion.hips[-1] - motion.hips[0]) * [1, 1, 0])
    gap = (motion.joints["foot_l"] - motion.joints["foot_r"]) * [1, 1, 0]
    line = np.linalg.svd(gap - gap.mean(axis=0), full_matrices=False)[2][0]
    return line * np.sign(line @ np.cross(_leftwards(motion).mean(axis=0), UP))


def cycle_starts(motion: Recording) -> Array:
    """The fractional samples at which the left foot passes the right."""
    leftwards = _leftwards(motion) * [1, 1, 0]
    lead = ((motion.joints["foot_l"] - motion.joints["foot_r"]) * unit(np.cross(leftwards, UP))).sum(axis=1)
    lead -= lead.mean()
    starts, armed = [], False
    for i in range(len(lead) - 1):
        armed |= lead[i] < -lead.std() / 2
        if armed and lead[i] <= 0 < lead[i + 1]:
            starts.append(i + lead[i] / (lead[i] - lead[i + 1]))
            armed = False
    return np.array(starts)


def _one_cycle(directions: Array, forward: Array, start: float, end: float) -> Array:
    """(phases, segments, 3) in the heading's frame: forward, left, up."""
    times = np.linspace(start, end, PHASES, endpoint=False)
    before = np.minimum(times.astype(int), len(directions) - 2)
    blend = (times - before)[:, None, None]
    resampled = unit(directions[before] * (1 - blend) + directions[before + 1] * blend)
    return resampled @ np.column_stack([forward, np.cross(UP, forward), UP])


def _ranges(cycle: Array) -> Array:
    """The widest angle between any two of each segment's directions."""
    return np.degrees(np.arccos(np.einsum("isk,jsk->sij", cycle, cycle).min(axis=(1, 2)).clip(-1, 1)))


def style(take: Recording, source: Recording, period: float | None = None) -> Style:
    """Every cycle of the take against the source, under one phase shift that is shared by all segments and cycles.

    `period` is in seconds, for a source that holds more than one cycle. The closest of its cycles is used.
    """
    baked, given = take.directions(), source.directions()
    names = [name for name in baked if name in given]
    ours, theirs = (np.stack([each[name] for name in names], axis=1) for each in (baked, given))
    starts = cycle_starts(take)
    if len(starts) < 2:
        raise ValueError("The take holds no whole walk cycle.")
    spans = zip(starts[:-1], starts[1:], strict=True)
    cycles = np.array([_one_cycle(ours, heading(take[round(a) : round(b) + 1]), a, b) for a, b in spans])
    length = len(source) - 1 if period is None else round(period * source.rate)
    shifts = (np.arange(PHASES)[:, None] + np.arange(PHASES)) % PHASES
    typical = unit(cycles.mean(axis=0))
    candidates = []
    for start in range(0, len(source) - length, max(length // 16, 1)):
        window = source[start : start + length + 1]
        shifted = _one_cycle(theirs, heading(window), start, start + length)[shifts]
        misfits = angle(shifted, typical).mean(axis=(1, 2))
        candidates.append((misfits.min(), shifted[misfits.argmin()], window))
    _, wanted, window = min(candidates, key=lambda candidate: candidate[0])
    errors = angle(cycles, wanted).mean(axis=(0, 1))
    ranges = zip(names, np.mean([_ranges(cycle) for cycle in cycles], axis=0), _ranges(wanted), strict=True)
    lively = {name: float(kept / full) for name, kept, full in ranges if full >= LIVELY and name.endswith(SIDES)}
    return Style(dict(zip(names, errors.tolist(), strict=True)), lively, window)


def jitter(take: Recording, source: Recording) -> float:
    """The segments' RMS angular acceleration over the source's, both sampled at the take's rate."""
    names = take.directions().keys() & source.directions().keys()

    def roughness(motion: Recording) -> float:
        vectors = np.array([values for name, values in motion.directions().items() if name in names])
        spin = np.cross(vectors[:, :-1], vectors[:, 1:]) * motion.rate
        return float(np.sqrt((np.diff(spin, axis=1) ** 2).mean()) * motion.rate)

    return roughness(take) / roughness(source[:: round(source.rate / take.rate)])


def straightest_knee(motion: Recording) -> float:
    """The least bend of each knee in a typical cycle, averaged over the two."""
    directions = motion.directions()
    bends = np.column_stack([angle(directions["thigh" + side], directions["shin" + side]) for side in SIDES])
    starts = cycle_starts(motion).astype(int)
    cycles = np.split(bends, starts)[1:-1] if len(starts) > 2 else [bends]
    return float(np.median([cycle.min(axis=0) for cycle in cycles], axis=0).mean())


def speed(motion: Recording) -> float:
    """Level speed in m/s, over whole cycles so that sway does not count."""
    marks = cycle_starts(motion)
    marks = marks if len(marks) > 2 else np.array([0, len(motion) - 1])
    path = np.column_stack([np.interp(marks, np.arange(len(motion)), axis) for axis in motion.hips.T[:2]])
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum() * motion.rate / (marks[-1] - marks[0]))


def _above(points: Array, ground: Ground) -> Array:
    return points[..., 2] - (ground(points) if callable(ground) else ground)


def fell(motion: Recording, ground: Ground) -> bool:
    """Whether a knee, the hips or the head came within a limb's thickness of the ground."""
    points = [motion.hips, *(motion.joints[role] for role in ("shin_l", "shin_r", "head") if role in motion.joints)]
    return bool(_above(np.array(points), ground).min() < 0.1 * leg_length(motion))


def _flat_samples(motion: Recording, side: str) -> Array:
    """The tenth of the samples in which the foot moves least."""
    ends = np.stack([motion.joints["foot" + side], motion.joints["toe" + side]])
    moves = np.linalg.norm(ends[:, 2:] - ends[:, :-2], axis=2).sum(axis=0)
    return 1 + np.argsort(moves)[: max(len(moves) // 10, 1)]


def bare_floor(motion: Recording) -> float:
    """The floor of a rig with no mesh: the height of its toe joints when its feet are still."""
    return float(np.mean([np.median(motion.joints["toe" + side][_flat_samples(motion, side), 2]) for side in SIDES]))


def with_bare_soles(motion: Recording, ground: Ground) -> Recording:
    """Give a rig with no mesh a heel, a ball and a toe tip that lie on the ground when the foot is still."""
    soles, leg = {}, leg_length(motion)
    for side in SIDES:
        flat = _flat_samples(motion, side)
        ankle, toe = motion.joints["foot" + side][flat], motion.joints["toe" + side][flat]
        forward = unit((toe - ankle) * [1, 1, 0])
        points = []
        for role, place in (("foot", ankle - HEEL * leg * forward), ("foot", toe), ("toe", toe + TOES * leg * forward)):
            role = role + side if role + side in motion.rotations else "foot" + side
            origin, rotation = motion.joints[role], motion.rotations[role]
            offset = place - np.outer(_above(place, ground), UP) - origin[flat]
            points.append(origin + rotation @ np.median(np.einsum("nij,ni->nj", rotation[flat], offset), axis=0))
        soles[side] = np.stack(points, axis=1)
    return replace(motion, soles=soles)


def footing(motion: Recording, ground: Ground, every: bool = False) -> Footing:
    """With `every`, a contact at either end of the recording counts too, as one that lasts throughout must."""
    soles = motion.soles or with_bare_soles(motion, ground).soles
    slides, turns, lowest, contact = [], [], [], []
    for side, points in soles.items():
        heights = _above(points, ground)
        down = heights <= TOUCH
        moves = np.linalg.norm(np.diff(points[..., :2], axis=0), axis=2)
        slowest = np.where(down[1:] & down[:-1], moves, np.inf).min(axis=1)
        slowest[np.isinf(slowest)] = 0
        touching = np.flatnonzero(down.any(axis=1))
        for step in np.split(touching, np.flatnonzero(np.diff(touching) > 1 + SHORTEST_SWING * motion.rate) + 1):
            # A step that the recording cuts short would flatter the mean.
            if len(step) > 1 and (every or (step[0] > 0 and step[-1] < len(points) - 1)):
                slides.append(slowest[step[0] : step[-1]].sum())
                turns.append(_twist(motion.rotations["foot" + side][step]))
        lowest.append(heights.min())
        contact.append(len(touching) / len(points))
    return Footing(np.array(slides), np.array(turns), max(0.0, -float(min(lowest))), float(min(contact)))


def _twist(rotations: Array) -> float:
    """The range of turning about the vertical. Rocking about any level axis adds nothing to it."""
    turned = rotations @ rotations[len(rotations) // 2].T
    return float(np.degrees(np.ptp(np.arctan2(turned[:, 1, 0] - turned[:, 0, 1], turned[:, 0, 0] + turned[:, 1, 1]))))


def joint_error(take: Recording, simulated: dict[str, Array]) -> float:
    """The furthest that any bone's head is from its simulated joint, by role, on any frame."""
    return float(max(np.linalg.norm(take.joints[role] - path, axis=1).max() for role, path in simulated.items()))
