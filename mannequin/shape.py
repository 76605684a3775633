"""The mannequin's surface, in the zero pose: lofted shells with dark ball joints, like an artist's lay figure."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..physics.body.segments import OUTWARD
from ..physics.maths import Array, stable
from .figure import BALL, FINGERS, HEEL, SIDES, Bone, Proportions, X, Y, Z

SHELL, JOINT, ACCENT = 0, 1, 2
COLOURS = {"Shell": (0.80, 0.76, 0.68), "Joint": (0.035, 0.045, 0.06), "Accent": (0.90, 0.27, 0.05)}

# A profile's rows are (place along the part, radius forwards, radius sideways, shift forwards). The place is a share
# of the bone's length, and the rest are thousandths of stature unless the function that uses it says otherwise.
Profile = list[tuple[float, float, float, float]]
THIGH: Profile = [(0.02, 30, 30, 0), (0.1, 43, 41, 1), (0.28, 47, 43, 3), (0.6, 40, 37, 3), (0.86, 31, 30, 1),
                  (0.95, 27, 27, 0)]  # fmt: skip
SHIN: Profile = [(0.05, 25, 25, 0), (0.14, 30, 29, -2), (0.32, 35, 32, -6), (0.6, 26, 24, -3), (0.85, 18, 17, 0),
                 (0.96, 18, 17, 0)]  # fmt: skip
UPPER_ARM: Profile = [(0.07, 23, 22, 0), (0.2, 29, 27, 0), (0.5, 27, 24, 1), (0.8, 22, 20, 0), (0.94, 19, 18, 0)]
FOREARM: Profile = [(0.06, 18, 17, 0), (0.27, 23, 21, 0), (0.6, 19, 16, 0), (0.96, 14, 11, 0)]
PALM: Profile = [(0.08, 12, 8, 0), (0.35, 21, 10, 1), (0.75, 24, 9, 0), (1.0, 24, 7, 0), (1.06, 20, 4, 0)]
NECK: Profile = [(-0.4, 30, 32, -4), (0.2, 24, 24, -2), (1.3, 23, 22, 0)]
# Along the trunk, from the hips to the base of the neck.
HIPS: Profile = [(-0.15, 14, 10, -2), (-0.11, 36, 28, -3), (-0.02, 53, 66, -5), (0.09, 57, 88, -5), (0.2, 52, 83, -2),
                 (0.27, 48, 76, 0)]  # fmt: skip
WAIST: Profile = [(0.18, 46, 73, -1), (0.36, 43, 65, 1), (0.56, 45, 66, 2)]
CHEST: Profile = [(0.42, 47, 69, 2), (0.55, 57, 80, 4), (0.72, 66, 93, 6), (0.86, 58, 98, 2), (0.95, 44, 84, -3),
                  (1.02, 31, 42, -4), (1.035, 24, 28, -4)]  # fmt: skip
# Along the head bone, in thousandths of its length.
HEAD: Profile = [(-0.13, 20, 20, 210), (-0.1, 130, 110, 195), (0.04, 290, 240, 120), (0.28, 430, 335, 50),
                 (0.56, 480, 375, 15), (0.78, 420, 330, 0), (0.93, 255, 205, 0), (0.985, 120, 95, 0),
                 (1.0, 10, 8, 0)]  # fmt: skip
# From heel to tip as a share of the foot: (place, height in ankle heights, width in foot widths, lift of the sole).
FOOT: Profile = [(0, 0.55, 0.36, 0), (0.03, 0.78, 0.58, 0), (0.13, 0.98, 0.72, 0), (0.34, 1.0, 0.8, 0),
                 (0.55, 0.68, 0.94, 0), (HEEL + BALL, 0.48, 1.0, 0), (0.9, 0.4, 0.86, 0), (0.975, 0.3, 0.55, 0),
                 (1, 0.2, 0.3, 0)]  # fmt: skip


@dataclass(frozen=True)
class MeshPart:
    """A tube of rings, closed at both ends."""

    rings: Array  # (rings, around, 3)
    weights: dict[str, Array]  # bone name to each ring's weight
    colours: Array | int  # for each quad (rings - 1, around), or for all

    def faces(self) -> tuple[list[list[int]], list[int]]:
        """Vertex indices, wound outwards, and colours."""
        count, around = self.rings.shape[:2]
        grid = np.arange(count * around).reshape(count, around)
        across = np.cross(self.rings[0] - self.rings[0].mean(axis=0), np.roll(self.rings[0], -1, axis=0)).sum(axis=0)
        beside = np.roll(grid, -1, axis=1)
        quads = np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=2).reshape(-1, 4)
        faces = [*quads.tolist(), grid[0, ::-1].tolist(), grid[-1].tolist()]
        if across @ (self.rings[-1] - self.rings[0]).mean(axis=0) < 0:
            faces = [face[::-1] for face in faces]
        colours = np.broadcast_to(self.colours, (count - 1, around)).ravel().tolist()
        return faces, [*colours, colours[0], colours[-1]]


def parts(p: Proportions) -> list[MeshPart]:
    bones, thickness = p.bones, p.unit * p.girth / 1000
    found = [*_trunk(p), _limb(bones["neck"], NECK, thickness, JOINT), _head(bones["head"])]
    for side, suffix in enumerate(SIDES):
        for name, profile, ball in (
            ("thigh", THIGH, 39), ("shin", SHIN, 28), ("upper_arm", UPPER_ARM, 28), ("forearm", FOREARM, 19),
        ):  # fmt: skip
            bone = bones[name + suffix]
            found += [_limb(bone, profile, thickness, SHELL), _ball(bone, ball * thickness)]
        hand = p.hand / Proportions.hand * p.unit / 1000
        found += [_limb(bones["hand" + suffix], PALM, hand, SHELL), _ball(bones["hand" + suffix], 12 * hand)]
        for finger in ("thumb", *FINGERS):
            radius = (7.0 if finger == "thumb" else 5.6) * hand
            found.append(_finger(bones[f"{finger}.01{suffix}"], bones[f"{finger}.02{suffix}"], radius))
        # The ankle's ball must stay off the floor however thick the limbs are.
        found += [_foot(p, side), _ball(bones["foot" + suffix], min(18.5 * thickness, 0.6 * p.ankle * p.unit))]
    return found


def _sample(profile: Profile, between: int = 2) -> Array:
    """The profile's columns, with smooth rows added between the given ones."""
    rows = np.array(profile, dtype=float)
    places = np.interp(np.arange((len(rows) - 1) * between + 1) / between, np.arange(len(rows)), rows[:, 0])
    return np.vstack([places, PchipInterpolator(rows[:, 0], rows[:, 1:])(places).T])


def _loft(start: Array, end: Array, columns: Array, around: int = 16, squareness: float = 2.0) -> Array:
    """Superelliptic rings along a line that is not the X axis. The radii in `columns` are in metres."""
    place, deep, wide, shift = columns[:, :, None, None]
    sideways = np.cross(end - start, X)
    sideways /= np.linalg.norm(sideways)
    forward = np.cross(sideways, end - start) / np.linalg.norm(end - start)
    angle = 2 * np.pi * np.arange(around)[:, None] / around
    cos, sin = (
        np.sign(wave) * stable.power(np.abs(wave), 2 / squareness) for wave in (stable.cos(angle), stable.sin(angle))
    )
    return start + place * (end - start) + (shift + deep * cos) * forward + wide * sin * sideways


def _sized(profile: Profile, deep: float, wide: float, between: int = 2) -> Array:
    return _sample(profile, between) * np.array([1, deep, wide, deep])[:, None]


def _rigid(bone: Bone, rings: Array, colours: Array | int) -> MeshPart:
    return MeshPart(rings, {bone.name: np.ones(len(rings))}, colours)


def _limb(bone: Bone, profile: Profile, thickness: float, colour: int) -> MeshPart:
    return _rigid(bone, _loft(bone.head, bone.tail, _sized(profile, thickness, thickness)), colour)


def _ball(bone: Bone, radius: float) -> MeshPart:
    angle = np.linspace(0.1, np.pi - 0.1, 9)
    columns = np.array([stable.cos(angle), radius * stable.sin(angle), radius * stable.sin(angle), 0 * angle])
    return _rigid(bone, _loft(bone.head, bone.head + radius * Z, columns), JOINT)


def _finger(first: Bone, second: Bone, radius: float) -> MeshPart:
    profile: Profile = [(-0.12, 0.9, 0.9, 0), (0.1, 1.05, 1.05, 0), (0.5, 1, 1, 0), (0.9, 0.85, 0.8, 0)]
    columns = _sized([*profile, (1, 0.3, 0.3, 0)], radius, radius)
    outer = np.interp(columns[0], [0.35, 0.65], [0, 1])
    return MeshPart(_loft(first.head, second.tail, columns, 8), {first.name: 1 - outer, second.name: outer}, SHELL)


def _trunk(p: Proportions) -> list[MeshPart]:
    bones, deep = p.bones, p.unit * p.girth / 1000
    hips, shoulders = p.hip_width / Proportions.hip_width, p.shoulder_width / Proportions.shoulder_width
    found = []
    for profile, colour in ((HIPS, SHELL), (WAIST, JOINT), (CHEST, SHELL)):
        columns = _sized(profile, deep, p.unit / 1000, 3)
        columns[2] *= np.interp(columns[0], [0.1, 0.36, 0.8], [hips, p.girth * (hips + shoulders) / 2, shoulders])
        pelvis, chest = np.interp(columns[0], [0.15, 0.36], [1, 0]), np.interp(columns[0], [0.36, 0.6], [0, 1])
        weights = {"pelvis": pelvis, "abdomen": 1 - pelvis - chest, "chest": chest}
        found.append(MeshPart(_loft(bones["pelvis"].head, bones["neck"].head, columns, 28, 2.4), weights, colour))
    return found


def _head(bone: Bone) -> MeshPart:
    """With a visor, which shows where it looks."""
    size = float(np.linalg.norm(bone.tail - bone.head)) / 1000
    columns, around = _sized(HEAD, size, size, 3), 28
    level = (columns[0, :-1] > 0.3) & (columns[0, :-1] < 0.55)
    front = stable.cos(2 * np.pi * (np.arange(around) + 0.5) / around) > 0.3
    return _rigid(bone, _loft(bone.head, bone.tail, columns, around), np.where(np.outer(level, front), JOINT, SHELL))


def _foot(p: Proportions, side: int) -> MeshPart:
    """A shoe with a flat sole. It creases just behind the ball, so that the toes lie still as the heel rises."""
    place, height, width, _ = _sample(FOOT)[:, :, None, None]
    arch = np.linspace(0, np.pi, 11)
    across = np.concatenate([[0.94], stable.cos(arch), [-0.94, -0.4, 0.4]])[:, None]
    up = np.concatenate([[0], 0.16 + 0.84 * stable.power(stable.sin(arch), 0.8), [0, 0, 0]])[:, None]
    rings = (place - HEEL) * p.foot * X + OUTWARD[side] * across * width * p.foot_width / 2 * Y
    rings = p.bones["foot" + SIDES[side]].head + (rings + (up * height - 1) * p.ankle * Z) * p.unit
    toe = np.interp(place.ravel(), [HEEL + BALL - 0.09, HEEL + BALL], [0, 1])
    colours = np.where((up * np.roll(up, -1)).ravel() > 0, ACCENT, JOINT)
    return MeshPart(rings, {"foot" + SIDES[side]: 1 - toe, "toe" + SIDES[side]: toe}, colours)
