"""Find pairs of limbs: list every three joints that could be one, and weigh the evidence for each.

Scores are in points, which add like log odds: one point is about what a telling name is worth.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...physics.maths import Array, stable
from ...physics.maths.transforms import TINY, dot, unit
from .bone_map import ARM, LEG, SIDES
from .figure import SAME_PLACE, Figure
from .names import Hint

MOST_SPLITS = 3  # twist bones in line between two joints
SHORTEST_BONE = 0.02  # of the figure's size
MOST_UNEVEN = 3.0  # one bone of a limb over the other
MOST_NAMED = 6  # bones tried for each part on the strength of their name alone
MOST_LIMBS, MOST_PAIRS = 120, 24

CHOSEN = 20.0  # points for a bone that the user picked
NAMED = 1.0  # for the right name; as much against for another part's, a helper's or a control's
SKINNED = 1.0  # against a bone that no mesh follows, where there is a mesh
LONG = 2.0  # times the log of the length: the whole limb beats a piece of it
UNEVEN = 3.0  # times the squared log of upper over lower length
CROOKED = 1.0  # per squared radian of bend at its straightest
LOOSE = 10.0  # times how far a joint wanders in the frame of the bone before it, over that bone's length
FLEXES = 0.7  # for a middle joint that is seen to bend
CLEAR_FLEX = np.radians(10)
SPLIT, SPLIT_ASIDE, SPLIT_UNEVEN = 0.1, 15.0, 3.0  # against each bone passed over, and its place across and along
FORKS = 1.0  # against passing over a bone with fingers
DETACHED = 1.0
MISSING = 1.3  # against a stand-in for a joint that has no bone
LOPSIDED = 8.0  # times the log of one side's lengths over the other's
MOST_LOPSIDED = 0.35
NARROW = 2.0  # against limbs that start at one point, as hip helpers and collar bones do
LEAST_WIDTH = {LEG: 0.12, ARM: 0.4}  # limb lengths
STEM = 4.0  # per limb length of bones that lead up to the limb along its own direction, beyond what is usual
USUAL_STEM = {LEG: 0.15, ARM: 0.3}
UNLIKE = 0.5  # against two limbs that start at different depths of the hierarchy


@dataclass(frozen=True)
class Pair:
    """Two limbs, not yet told apart as left and right."""

    bones: Array  # (2, 3) upper, middle and end of each
    length: float
    merit: float  # points, without those for length

    @property
    def score(self) -> float:
        return self.merit + LONG * float(stable.log(self.length))


def find_pairs(figure: Figure, kind: tuple[str, ...], chosen: Mapping[str, int], taken: Array) -> list[Pair]:
    """The likeliest pairs of `kind` (LEG or ARM) among the bones that are not `taken`, best first."""
    picks = [{chosen[f"{part}_{side}"] for side in SIDES if f"{part}_{side}" in chosen} for part in kind[:3]]
    free = (figure.flesh | figure.ends) & ~taken
    found = {*_chains(figure, free), *figure.unjointed, *_by_name(figure, kind, chosen)}
    limbs = np.array(sorted(limb for limb in found if not any(taken[bone] for bone in limb)))
    if len(limbs) < 2:
        return []
    lengths = np.linalg.norm(np.diff(figure.heads[:, limbs], axis=-2), axis=-1).mean(axis=0)
    picked = sum(np.isin(limbs[:, slot], list(picks[slot])) for slot in range(3))
    sound = (lengths.min(axis=1) > SAME_PLACE) & (
        (lengths.max(axis=1) < MOST_UNEVEN * lengths.min(axis=1)) | (picked > 0)
    )
    if sound.sum() < 2:
        return []
    limbs, lengths = limbs[sound], lengths[sound]
    merit = _shape(figure, limbs, lengths) + _labels(figure, limbs, kind) + CHOSEN * np.asarray(picked)[sound]
    best = np.argsort(-(merit + LONG * stable.log(lengths.sum(axis=1))), kind="stable")[:MOST_LIMBS]
    return _pair_up(figure, kind, limbs[best], lengths[best], merit[best])


def _chains(figure: Figure, free: Array) -> Iterator[tuple[int, int, int]]:
    """Limbs that the hierarchy offers, and those whose last bone hangs elsewhere, as on an IK foot control."""
    heads = figure.heads[0]
    below: dict[int, list[int]] = {bone: [] for bone in np.flatnonzero(free).tolist()}
    for bone in below:
        for ancestor in figure.lineage(bone)[1 : MOST_SPLITS + 2]:
            if free[ancestor] and np.linalg.norm(heads[bone] - heads[ancestor]) > SHORTEST_BONE:
                below[ancestor].append(bone)
    reach = np.array(
        [np.linalg.norm(heads[row] - head, axis=1).max() for row, head in zip(figure.above, heads, strict=True)]
    )
    to_parent = np.linalg.norm(heads - heads[figure.parents], axis=1)
    on_control = (figure.parents < 0) | (to_parent < SHORTEST_BONE) | (figure.parents[figure.parents] < 0)
    if figure.skin.any():
        on_control |= figure.skin[figure.parents] == 0
    for upper, middles in below.items():
        for middle in (bone for bone in middles if figure.flesh[bone]):
            yield from ((upper, middle, end) for end in below[middle])
            bone = heads[middle] - heads[upper]
            length = np.linalg.norm(bone)
            if reach[middle] > 2 * length or len(below[middle]) > MOST_SPLITS:
                continue
            loose = free & figure.flesh & (on_control | figure.above[figure.parents, upper]) & (reach < length)
            loose &= ~figure.above[upper] & ~figure.above[:, upper]
            miss = np.where(loose, np.linalg.norm(heads - heads[middle] - bone, axis=1), np.inf)
            yield from ((upper, middle, int(end)) for end in np.argsort(miss)[:MOST_NAMED] if miss[end] < 1.5 * length)


def _by_name(figure: Figure, kind: tuple[str, ...], chosen: Mapping[str, int]) -> Iterator[tuple[int, ...]]:
    """Limbs that names and the user's picks offer, however the bones are parented."""
    for side in SIDES:
        options = []
        for part in kind[:3]:
            named = [bone for bone in figure.named(part) if figure.hints[bone].side == side]
            named.sort(key=lambda bone: -figure.skin[bone])
            options.append([chosen[f"{part}_{side}"]] if f"{part}_{side}" in chosen else named[:MOST_NAMED])
        yield from product(*options)


def _shape(figure: Figure, limbs: Array, lengths: Array) -> Array:
    """Points for looking and moving like two rigid bones with a hinge between them."""
    bones = np.diff(figure.heads[:, limbs], axis=-2)
    at_rest = np.diff(figure.rest[None][:, limbs], axis=-2)
    directions = unit(np.concatenate([at_rest, bones]))
    bends = stable.arccos(np.clip(dot(directions[..., 0, :], directions[..., 1, :]), -1, 1))
    local = np.einsum("pnbij,pnbi->pnbj", figure.axes[:, limbs[:, :2]], bones)
    wander = np.linalg.norm(local.std(axis=0), axis=-1) / lengths
    lower = np.einsum("pnij,pni->pnj", figure.axes[:, limbs[:, 1]], directions[1:, :, 0])
    flex = np.minimum(np.linalg.norm(np.ptp(lower, axis=0), axis=-1) / CLEAR_FLEX, 1)
    points = (
        FLEXES * flex
        - UNEVEN * stable.log(lengths[:, 0] / lengths[:, 1]) ** 2
        - CROOKED * bends.min(axis=0) ** 2
        - np.minimum(LOOSE * wander.sum(axis=1), 3 * NAMED)
    )
    links = figure.link_costs
    for row, (upper, middle, end) in enumerate(limbs.tolist()):
        for link in ((upper, middle), (middle, end)):
            if link not in links:
                links[link] = _link_cost(figure, *link)
            points[row] -= links[link]
    return np.asarray(points)


def _link_cost(figure: Figure, start: int, end: int) -> float:
    """Points against two joints being neighbours. Twist bones between them lie on the line, evenly spaced."""
    if start >= figure.real:
        return DETACHED
    if not figure.above[start, end]:
        parent = figure.parents[end]
        # A toe hangs from its foot, which lies on the way to it.
        past = parent >= 0 and SHORTEST_BONE < figure.distance(parent, end) < figure.distance(start, end)
        return DETACHED * (2 if past and not figure.above[parent, start] else 1)
    line = figure.lineage(end)
    between = line[1 : line.index(start)][::-1]
    if not between:
        return 0.0
    span = figure.rest[end] - figure.rest[start]
    offsets = (figure.rest[between] - figure.rest[start]) / max(np.linalg.norm(span), TINY)
    along = offsets @ unit(span)
    aside = np.linalg.norm(offsets - np.outer(along, unit(span)), axis=1)
    inside = along[(along > SHORTEST_BONE) & (along < 1 - SHORTEST_BONE)]
    uneven = np.abs(inside - np.arange(1, len(inside) + 1) / (len(inside) + 1)).sum()
    forks = sum(len(figure.children(bone)) > MOST_SPLITS for bone in between)
    return float(SPLIT * len(between) + SPLIT_ASIDE * aside.sum() + SPLIT_UNEVEN * uneven + FORKS * forks)


def _name_fit(hint: Hint, part: str, kind: tuple[str, ...]) -> float:
    """From -1 to 1. A word with two meanings says less, and some rigs number a limb's bones after the first."""
    if part in hint.parts:
        return 1.0 if len(hint.parts) == 1 else 0.6
    if hint.parts.intersection(kind[:1]):
        return -0.3
    return -1.0 if hint.parts or hint.helper else 0.0


def _labels(figure: Figure, limbs: Array, kind: tuple[str, ...]) -> Array:
    """Points from names and skin."""
    points = np.zeros(len(limbs))
    for slot, part in enumerate(kind[:3]):
        worth = NAMED * np.array([_name_fit(hint, part, kind) - hint.control for hint in figure.hints])
        if figure.skin.any():
            # Some families put a limb's skin on twist bones that hang from it.
            on_leaves = np.zeros(len(worth) + 1)
            np.add.at(on_leaves, figure.parents, figure.skin * (figure.above[:, : figure.real].sum(axis=1) == 1))
            worth -= SKINNED * np.where(figure.skin > 0, 0, np.where(on_leaves[:-1] > 0, 0.5, 1))
        worth[figure.real :] = -MISSING
        points += worth[limbs[:, slot]]
    return points


def _pair_up(figure: Figure, kind: tuple[str, ...], limbs: Array, lengths: Array, merit: Array) -> list[Pair]:
    first, second = np.triu_indices(len(limbs), 1)
    one, other = limbs[first], limbs[second]
    lopsided = np.abs(stable.log(lengths[first] / lengths[second])).mean(axis=1)
    length = (lengths[first] + lengths[second]).sum(axis=1) / 2
    width = figure.distance(one[:, 0], other[:, 0]) / length
    points = (
        (merit[first] + merit[second]) / 2 - LOPSIDED * lopsided - NARROW * np.maximum(1 - width / LEAST_WIDTH[kind], 0)
    )
    shared = (one[:, :, None] == other[:, None]).any(axis=(1, 2))
    nested = figure.above[one[:, 0], other[:, 0]] | figure.above[other[:, 0], one[:, 0]]
    # Twin chains of one side (IK and FK, say) are equally long too, but lie on top of each other.
    apart = np.linalg.norm(figure.rest[one[:, 1]] - figure.rest[other[:, 1]], axis=1) > SHORTEST_BONE / 2
    possible = np.flatnonzero(~shared & ~nested & apart & ((lopsided < MOST_LOPSIDED) | (points > CHOSEN / 4)))
    ranked = possible[np.argsort(-(points + LONG * stable.log(length))[possible], kind="stable")]
    rows, pairs = ranked[: 4 * MOST_PAIRS], []
    both = np.stack([one[rows], other[rows]], axis=1)
    for row, bones, before in zip(rows, both, _stems(figure, both), strict=True):
        stem = max(before / length[row] - USUAL_STEM[kind], 0)
        unlike = len(figure.lineage(bones[0, 0])) != len(figure.lineage(bones[1, 0]))
        pairs.append(Pair(bones, float(length[row]), float(points[row] - STEM * stem - UNLIKE * unlike)))
    return sorted(pairs, key=lambda pair: -pair.score)[:MOST_PAIRS]


def _stems(figure: Figure, pairs: Array) -> Array:
    """For pairs (n, 2, 3), how far the limbs' own ancestors run along them before they start: a shin has a thigh."""
    upper, middle, opposite = pairs[..., 0].ravel(), pairs[..., 1].ravel(), pairs[:, ::-1, 0].ravel()
    top = [
        [bone for bone in figure.lineage(own) if not figure.above[bone, other]][-1]
        for own, other in zip(upper.tolist(), opposite.tolist(), strict=True)
    ]
    posed, resting = (
        dot(heads[:, upper] - heads[:, top], unit(heads[:, middle] - heads[:, upper])).mean(axis=0)
        for heads in (figure.heads, figure.rest[None])
    )
    return np.asarray(np.maximum(posed, resting).reshape(-1, 2).mean(axis=1))
