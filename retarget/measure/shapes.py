"""Give measured segments their masses and collision capsules, from the mesh where there is one."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ...physics.body import anthropometry as human
from ...physics.body.body import Body, Sole
from ...physics.body.segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, NAMES, PELVIS, SHIN, THIGH, UPPER_ARM
from ...physics.maths import Array, stable
from ...physics.maths.transforms import X, Y, Z

FEWEST_POINTS = 8
SLIM = 0.8  # of the mesh's radius: a fat capsule would collide where the animation does not
OUTLIERS = 3  # % of vertices at each extreme that a box leaves out
# Hulls and skin weights give rough volumes, so a share within this factor of the human one is taken as human.
HUMAN_SPREAD = 1.6
# Times the human share, or its reciprocal: as a mesh suggests, and as simulated. A big head is drawn, not weighed.
MOST_DRAWN, MOST_STYLISED = 6.0, 1.5
NOTICEABLE = 0.1  # of the whole mass
SOLE_GAP = 0.025  # legs between a foot's capsule and its sole
COLLAR = 0.03  # legs over the shoulders at which the trunk ends, at least: some skeletons start the neck mid-chest
TRUNK = (PELVIS, ABDOMEN, CHEST)


def build_body(
    offsets: Array, forearms: Array, soles: tuple[Sole, Sole], clouds: Sequence[Array], stature: float
) -> tuple[Body, list[str]]:
    """The body, and any warning. `forearms` are their lengths, and `clouds` each segment's vertices in its frame."""
    leg = float(np.linalg.norm(offsets[list(SHIN + FOOT)], axis=1).sum() / 2)
    spans, capsules = np.zeros((2, COUNT, 2, 3))
    radii = np.array([part.girth * leg for part in human.PARTS])
    origins = np.cumsum(offsets[: HEAD + 1], axis=0)
    trunk = np.concatenate([clouds[segment] + origins[segment] for segment in TRUNK])
    collar = Z * max(offsets[list(UPPER_ARM), 2].mean() + COLLAR * leg - offsets[HEAD, 2], 0)
    for segment in TRUNK:
        span = np.outer(human.TRUNK_LEVELS[segment : segment + 2], origins[HEAD] + collar)
        half_width = radii[segment] * 1.3
        layer = trunk[(trunk[:, 2] >= span[0, 2]) & (trunk[:, 2] <= span[1, 2])]
        if len(layer) >= FEWEST_POINTS:
            middle, half = _box(layer)
            span[:, 0], radii[segment], half_width = middle[0], SLIM * half[:2].min(), SLIM * half[1]
        spans[segment] = span - origins[segment]
        capsules[segment] = spans[segment].mean(axis=0) + np.outer((-1, 1), Y) * (half_width - radii[segment])
    spans[HEAD] = collar, collar + Z * human.HEAD_LENGTH * leg
    if len(clouds[HEAD]) >= FEWEST_POINTS:
        middle, half = _box(clouds[HEAD])
        spans[HEAD] = middle * X
        spans[HEAD, 1, 2] = max(clouds[HEAD][:, 2].max(), half[2])
        radii[HEAD] = SLIM * half.min()
    capsules[HEAD] = spans[HEAD, 1] - Z * radii[HEAD] / SLIM
    for side, sole in enumerate(soles):
        for segment in (UPPER_ARM[side], FOREARM[side], THIGH[side], SHIN[side]):
            spans[segment, 1] = -Z * forearms[side] if segment in FOREARM else offsets[segment + 1]
            length = -spans[segment, 1, 2]
            shaft = clouds[segment][np.abs(clouds[segment][:, 2] / length + 0.5) < 0.45]
            if len(shaft) >= FEWEST_POINTS:
                radii[segment] = SLIM * _box(shaft)[1][:2].min()
            radii[segment] = np.clip(radii[segment], length / 50, length / 2)
            capsules[segment] = np.outer((radii[segment], length - radii[segment] * (segment not in FOREARM)), -Z)
        foot = FOOT[side]
        spans[foot] = [(x, sole.middle, -sole.depth / 2) for x in (sole.heel, sole.tip)]
        radius = radii[foot] = SLIM * min(sole.half_width, (sole.ball - sole.heel) / 2)
        # Clear of the ground even when the foot rocks on either edge.
        height = radius + SOLE_GAP * leg - sole.depth
        ends = np.sort([sole.heel + radius, max(sole.ball - 1.5 * radius, sole.heel + radius)])
        capsules[foot] = [(x, sole.middle, height) for x in ends]
    drawn, shares = (_shares(trunk, clouds, most) for most in (MOST_DRAWN, MOST_STYLISED))
    masses, warnings = shares * human.body_mass(stature), []
    if (drawn - shares).max() > NOTICEABLE:
        part = int((drawn - shares).argmax())
        warnings.append(
            f"By its size, the {NAMES[part].removesuffix('_l').removesuffix('_r').replace('_', ' ')} would hold "
            f"{drawn[part]:.0%} of the mass. It is given {shares[part]:.0%}, so that the character can balance."
        )
    centres, inertias = np.stack([human.distribute(p, *span) for p, span in zip(human.PARTS, spans, strict=True)], 1)
    # A stout segment is no easier to turn than the ball inside its capsule.
    inertias = np.maximum(inertias, 0.4 * radii[:, None] ** 2)
    return Body(offsets, masses, centres, inertias * masses[:, None], capsules, radii, soles, stature), warnings


def _box(points: Array) -> tuple[Array, Array]:
    """Middle and half sizes."""
    low, high = np.percentile(points, (OUTLIERS, 100 - OUTLIERS), axis=0)
    return (low + high) / 2, np.maximum(high - low, 1e-3 * np.linalg.norm(high - low) + 1e-6) / 2


def _volume(points: Array) -> float:
    try:
        return float(ConvexHull(points).volume) if len(points) >= FEWEST_POINTS else 0.0
    except QhullError:  # a flat cloud
        return 0.0


def _shares(trunk: Array, clouds: Sequence[Array], most: float) -> Array:
    """Each segment's share of the mass: a human's, unless the mesh is clearly built otherwise."""
    volumes = np.array([0.0 if segment in TRUNK else _volume(cloud) for segment, cloud in enumerate(clouds)])
    volumes[list(TRUNK)] = _volume(trunk) * human.SHARES[list(TRUNK)] / human.SHARES[list(TRUNK)].sum()
    seen = volumes > 0
    shares = human.SHARES.copy()
    if seen.any():
        bulk = stable.log(volumes[seen] / shares[seen] * shares[seen].sum() / volumes.sum())
        excess = np.clip(np.abs(bulk) - stable.log(HUMAN_SPREAD), 0, stable.log(most))
        shares[seen] *= stable.exp(np.sign(bulk) * excess)
    return shares / shares.sum()
