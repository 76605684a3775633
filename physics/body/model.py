"""The body as it is simulated: its inertias made safe to integrate, with joint ranges and self-collision."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..maths import Array
from ..maths.rotations import apply
from .body import STANDARD_MASS, Body
from .joints import Ranges, joint_ranges, natural_strength, torque_limits
from .segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, PARENTS, PELVIS, SHIN, THIGH, UPPER_ARM

# A true foot is so light that an ankle torque meant for the ground flings it when contact is lost for one step.
_LEAST_FOOT_INERTIA = 0.02  # kg·m²
_LEAST_INERTIA = 0.006  # kg·m²
_GAP = 0.012  # m left between capsules in the character's own poses, so that small errors make no contact
_RUNNING_GAP = 0.05  # m, the same for a runner, who strays further from its poses
_ANKLE_ROOM = 0.2  # of a shin that is left bare, so that a bent ankle does not put it on the ground
_PLAY = 0.003  # rad, of a rigid joint
_BERTH = 0.15  # m between the hands and the ground, and between the lower legs and all above the legs
_GROUND_GAP = 0.04  # m
_SLIMMEST = 0.6  # of a capsule's radius; a pair that needs more than this does not collide
_SLIMMEST_LEG = 0.25  # legs must always stop each other
# Joint ranges keep these apart, or they share flesh.
_NEVER = {(PELVIS, CHEST), (PELVIS, HEAD), (ABDOMEN, HEAD), *((ABDOMEN, thigh) for thigh in THIGH)} | {
    *zip(THIGH, FOOT, strict=True),
    UPPER_ARM,
}
_TRUNK = [PELVIS, ABDOMEN, CHEST, HEAD]
_TRUNK_DEPTH = 0.08  # m from its middle to its back, at least
_FLESH = 0.7  # of its radius, if that is more
_LEGS = set(THIGH + SHIN + FOOT)


@dataclass(frozen=True)
class Model:
    body: Body
    ranges: Ranges
    torque_limits: Array  # (14,) N·m at strength 1
    colliding: frozenset[tuple[int, int]]  # pairs of segments, the lower index first


def shift_mass(body: Body, share: float) -> Body:
    """Where the mass of trunk and head lies is a guess, which a gait can correct. At 1 it is at the flesh's front."""
    centres = body.centres.copy()
    centres[_TRUNK, 0] += share * np.maximum(_TRUNK_DEPTH * body.size, _FLESH * body.radii[_TRUNK])
    return replace(body, centres=centres)


def lighten_legs(body: Body, kept: float) -> Body:
    """Leave the legs a share of their mass, and give the rest to the pelvis. Heavy legs twist a body as they swing."""
    factors, legs = np.ones(COUNT), sorted(_LEGS)
    factors[legs], factors[PELVIS] = kept, 1 + (1 - kept) * body.masses[legs].sum() / body.masses[PELVIS]
    centres = body.centres.copy()
    centres[PELVIS] /= factors[PELVIS]  # it is put between the hips
    return replace(body, masses=body.masses * factors, centres=centres, inertias=body.inertias * factors[:, None])


def trunk_shift(body: Body, share: float) -> float:
    """The metres by which that moves their centre of mass forwards."""
    moves = (shift_mass(body, share).centres - body.centres)[_TRUNK, 0]
    return float(np.average(moves, weights=body.masses[_TRUNK]))


def build_model(body: Body, poses: Array, gap: float = _GAP, on_feet: bool = True) -> Model:
    """Fit the model around the character's own poses (n, 14, 3, 3), so that it is free to take each of them."""
    floors = np.full((COUNT, 1), _LEAST_INERTIA)
    floors[list(FOOT)] = _LEAST_FOOT_INERTIA * max(max(body.footprint) ** 2, min(natural_strength(body), 2))
    inertias = np.maximum(body.inertias, floors * body.mass / STANDARD_MASS * body.size**2)
    body = _off_the_ground(body, poses) if on_feet else body
    radii, colliding = _fit_capsules(body, poses, gap)
    ranges = joint_ranges(poses)
    ranges.middles[list(body.rigid)], ranges.spans[list(body.rigid)] = 0, _PLAY
    return Model(replace(body, inertias=inertias, radii=radii), ranges, torque_limits(body), colliding)


def with_ranges_for(model: Model, poses: Array) -> Model:
    """With joints that are free to take these poses too."""
    spans = np.maximum(model.ranges.spans, joint_ranges(poses).spans)
    spans[list(model.body.rigid)] = _PLAY
    return replace(model, ranges=replace(model.ranges, spans=spans))


def with_room_for(model: Model, poses: Array) -> Model:
    """Free to take a clip's poses too: in its joints, and with no collision of limbs that the clip brings close."""
    body, pairs, some = (
        model.body,
        np.array(sorted(model.colliding), int).reshape(-1, 2),
        poses[:: 1 + len(poses) // 600],
    )
    room = axis_distances(body, some, pairs).min(axis=0) - body.radii[pairs].sum(axis=1)
    apart = room > body.size * np.where(pairs[:, 0] >= THIGH[0], 0, _RUNNING_GAP)
    return replace(
        with_ranges_for(model, some), colliding=frozenset((a, b) for a, b in pairs[apart].tolist()) - {THIGH}
    )


def running_model(body: Body, poses: Array) -> Model:
    """A runner's thighs rub, and flesh gives where capsules would catch."""
    model = build_model(body, poses, _RUNNING_GAP)
    return replace(model, colliding=model.colliding - {THIGH})


def acting_model(body: Body, poses: Array) -> Model:
    """Any part may rest on the ground, so none is slimmed. Only limbs that the poses keep well apart collide."""
    capsules = body.capsules.copy()
    capsules[list(SHIN), 1] += _ANKLE_ROOM * (capsules[list(SHIN), 0] - capsules[list(SHIN), 1])
    body = replace(body, capsules=capsules)
    model = build_model(body, poses, _RUNNING_GAP, on_feet=False)
    pairs = np.array(sorted(model.colliding), int).reshape(-1, 2)
    room = axis_distances(body, poses, pairs).min(axis=0) - body.radii[pairs].sum(axis=1)
    apart = frozenset((a, b) for a, b in pairs[room > _RUNNING_GAP * body.size].tolist()) - {THIGH}
    return replace(model, body=replace(model.body, radii=body.radii), colliding=apart)


def _off_the_ground(body: Body, poses: Array) -> Body:
    """Capsules drawn back from the ground: an ankle may lie at sole level, and long arms may brush the floor."""
    joints = body.joints(np.zeros(3), poses)[..., 2]
    soles = np.array([sole.corners for sole in body.soles])
    floor = (joints[:, FOOT, None] + apply(poses[:, FOOT, None], soles)[..., 2]).min(axis=(1, 2))
    ends = joints[:, :, None] + apply(poses[:, :, None], body.capsules)[..., 2] - floor[:, None, None]
    gaps = np.where(np.isin(range(COUNT), FOREARM), _BERTH, _GROUND_GAP)
    spare = ends - (body.radii + gaps * body.size)[:, None]
    # The share of the way to its other end that each end must go.
    shares = (np.maximum(-spare, 0) / np.maximum(spare[..., ::-1] - spare, 0.1 * body.size)).max(axis=0)
    shares = np.minimum(shares, 0.9)
    # One that is as fat as it is long must be slimmed too.
    short = np.minimum((spare + shares * (spare[..., ::-1] - spare)).min(axis=(0, 2)), 0) * (gaps == _GROUND_GAP)
    short[list(FOOT)] = 0
    capsules = body.capsules + shares[..., None] * (body.capsules[:, ::-1] - body.capsules)
    return replace(body, capsules=capsules, radii=np.maximum(body.radii + short, _SLIMMEST_LEG * body.radii))


def axis_distances(body: Body, poses: Array, pairs: Array) -> Array:
    """The distance (n, pairs) between the axes of each pair of capsules, in each pose (n, 14, 3, 3)."""
    ends = body.joints(np.zeros(3), poses)[:, :, None] + apply(poses[:, :, None], body.capsules)
    return segment_distances(ends[:, pairs[:, 0]], ends[:, pairs[:, 1]])


def segment_distances(a: Array, b: Array) -> Array:
    """Between straight lines that are given by their ends (..., 2, 3)."""
    u, v, w = a[..., 1, :] - a[..., 0, :], b[..., 1, :] - b[..., 0, :], a[..., 0, :] - b[..., 0, :]
    uu, uv, vv, uw, vw = ((x * y).sum(axis=-1) for x, y in ((u, u), (u, v), (v, v), (u, w), (v, w)))
    tiny = 1e-12
    s = np.clip((uv * vw - vv * uw) / (uu * vv - uv * uv + tiny), 0, 1)
    t = np.clip((uv * s + vw) / (vv + tiny), 0, 1)
    s = np.clip((uv * t - uw) / (uu + tiny), 0, 1)
    return np.linalg.norm(w + s[..., None] * u - t[..., None] * v, axis=-1)


def _fit_capsules(body: Body, poses: Array, gap: float) -> tuple[Array, frozenset[tuple[int, int]]]:
    """Slim the capsules that would touch in the poses, and give up only the pairs that overlap deeply."""
    pairs = [(a, b) for a, b in itertools.combinations(range(COUNT), 2) if PARENTS[b] != a and (a, b) not in _NEVER]
    room = axis_distances(body, poses, np.array(pairs)).min(axis=0) - gap * body.size
    factors, colliding = np.ones(COUNT), set()
    for (a, b), distance in zip(pairs, room, strict=True):
        factor = distance / (body.radii[a] + body.radii[b])
        if a not in _LEGS and b in SHIN + FOOT and distance - body.radii[a] - body.radii[b] < _BERTH * body.size:
            continue  # on a squat body, a step that differs a little from the cycle's would be tripped
        if factor >= (_SLIMMEST_LEG if {a, b} <= _LEGS else _SLIMMEST):
            colliding.add((a, b))
            factors[[a, b]] = np.minimum(factors[[a, b]], factor)
    return body.radii * factors, frozenset(colliding)
