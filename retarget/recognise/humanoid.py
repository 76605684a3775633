"""Find the humanoid in a skeleton, by its structure and motion. Names only add evidence."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from ...errors import RigError
from ...physics.maths import Array, stable
from ...physics.maths.transforms import Z, dot, unit
from ..blender.skeleton import Skeleton
from .bone_map import ARM, LEG, REQUIRED, ROLES, SIDES, BoneMap, check_choices, label
from .figure import SAME_PLACE, SHORTEST_LIMB, Figure, read_figure
from .limbs import CHOSEN, LONG, MISSING, NARROW, Pair, find_pairs
from .trunk import find_trunk

WHERE = "under Surefoot > Bones"
LEAST_MERIT = -3.5  # points: below this, two chains are not limbs
SPREAD = 5.0  # points against legs that point opposite ways, as arms do
HANGS_BELOW = 1.5  # points against the squared count of spine bones that lie beside the supposed legs
STANDS = 2.0  # points for legs that point down, reach lowest, and have a body above them
LEAST_TRUNK = 0.65  # legs; the shoulders have less above them
HAS_ARMS = 3.0  # points for legs that have a pair of arms above them
LEGS_TRIED = 4
LOWEST_SHOULDER = 0.2  # legs above the hips
LEVEL_BACK = np.radians(55)  # between the legs and the spine of an animal on all fours
ON_FLOOR = 0.3  # legs between the heights of two things that stand on one floor
UPRIGHT = 0.55  # the cosine of the angle from vertical up to which legs are standing
LEAST_TOE = 0.03  # legs ahead of the ankle
# Votes on which way the body faces, and the offset, in legs, that earns the whole vote.
TOE_VOTE, KNEE_VOTE, ELBOW_VOTE = (2.0, 0.08), (2.5, 0.05), (0.5, 0.05)
STEP_VOTE = (2.0, 0.03)
NAME_VOTE, TAIL_VOTE, CUSTOM_VOTE = 1.0, 0.4, 0.1


def recognise(skeleton: Skeleton, chosen: Mapping[str, str] = MappingProxyType({})) -> tuple[BoneMap, list[str]]:
    """The bone map, and a warning for each guess. `chosen` holds the user's picks; "" means that a role has no bone."""
    check_choices(chosen, skeleton.names)
    picks = {role: skeleton.names.index(name) for role, name in chosen.items() if name}
    if len(skeleton.names) < len(REQUIRED):
        raise _no_legs(len(skeleton.names))
    at_rest = replace(skeleton, poses=skeleton.poses[:0])  # for an action that pulls the legs out of shape
    for seen, every_bone in (skeleton, False), (at_rest, False), (skeleton, True):
        figure = read_figure(seen, list(picks.values()), every_bone)
        _require_lengths(figure, _plainly_named_legs(figure) | picks)
        legs, arms = _find_limbs(figure, picks)
        if legs is not None:
            break
    else:
        raise _no_legs(len(skeleton.names))
    if not any(role.startswith(LEG) for role in picks):
        _require_biped(figure, legs)

    legs, warnings = _left_first(figure, legs, arms, picks)
    found = _limb_roles(LEG, legs) | _toes(figure, legs)
    if arms is not None:
        found |= _limb_roles(ARM, _match_sides(figure, legs, arms, picks))
    found |= find_trunk(figure, legs, arms, _carried(figure, legs, arms))
    found = {role: bone for role, bone in found.items() if bone < figure.real and bone not in picks.values()}
    found = {role: bone for role, bone in found.items() if role not in chosen} | picks
    for role in REQUIRED:
        if role not in found:
            raise RigError(f"No bone was found for the {label(role).lower()}. Pick it {WHERE} > {label(role)}.")
    _require_lengths(figure, found)
    bone_map = BoneMap({role: skeleton.names[found[role]] for role in ROLES if role in found})
    return bone_map, warnings + _guesses(figure, found, chosen)


def _no_legs(count: int) -> RigError:
    return RigError(
        f"No legs were found among the armature's {count} bones. Surefoot needs a bone for the body, and at least "
        f"one for each of two legs. If the rig has them, pick the pelvis and the thighs {WHERE}."
    )


def _plainly_named_legs(figure: Figure) -> dict[str, int]:
    """The leg roles for which exactly one bone has a name that can mean nothing else."""
    found: dict[str, int] = {}
    for side in SIDES:
        for part in LEG[:3]:
            bones = [bone for bone in figure.named(part) if figure.hints[bone].side == side]
            plain = [bone for bone in bones if len(figure.hints[bone].parts) == 1] or bones
            if len(plain) == 1 and plain[0] not in found.values():
                found[f"{part}_{side}"] = plain[0]
    return found


def _require_lengths(figure: Figure, found: Mapping[str, int]) -> None:
    for side in SIDES:
        for first, second in zip(LEG[:2], LEG[1:3], strict=True):
            start, end = found.get(f"{first}_{side}"), found.get(f"{second}_{side}")
            if start is not None and end is not None and start != end and figure.distance(start, end) < SAME_PLACE:
                raise RigError(
                    f"The {label(f'{first}_{side}').lower()} has no length: '{figure.names[start]}' and "
                    f"'{figure.names[end]}' start at the same point. Move them apart in Edit Mode, or pick other "
                    f"bones {WHERE}."
                )


def _carried(figure: Figure, *pairs: Pair | None) -> Array:
    """(bones,) bool: the limbs, and everything that hangs from them."""
    bones = [bone for pair in pairs if pair is not None for bone in pair.bones.flat]
    return np.asarray(figure.above[bones].any(axis=0))


def _frame(heads: Array, legs: Pair) -> tuple[Array, Array, Array]:
    """For each pose: the middle of the hips, the way up the legs, and the way from the second leg to the first."""
    joints = heads[:, legs.bones]
    hips = joints[:, :, 0].mean(axis=1)
    across = (joints[:, 0] - joints[:, 1]).sum(axis=1).mean(axis=0)
    hip_line = joints[:, 0, 0] - joints[:, 1, 0]
    across = np.where(np.linalg.norm(hip_line, axis=-1, keepdims=True) > SAME_PLACE, hip_line, across)
    return hips, unit(hips - joints[:, :, 2].mean(axis=1)), unit(across)


def _find_limbs(figure: Figure, picks: Mapping[str, int]) -> tuple[Pair | None, Pair | None]:
    """The legs and arms that together make the likeliest body."""
    options = [_as_legs(figure, pair) for pair in find_pairs(figure, LEG, picks, np.zeros_like(figure.flesh))]
    options = [pair for pair in options if pair.merit > LEAST_MERIT and pair.length > SHORTEST_LIMB]
    best: tuple[float, Pair | None, Pair | None] = (-np.inf, None, None)
    tried: list[Pair] = []
    for legs in sorted(options, key=lambda pair: -pair.score):
        if len(tried) == LEGS_TRIED or legs.score + HAS_ARMS <= best[0]:
            break
        if any(np.isin(legs.bones, other.bones).any() for other in tried):
            continue
        tried.append(legs)
        arms = _arms_above(figure, legs, picks)
        score = legs.score
        if arms is not None:
            # Raised arms have a pair of limbs "above" them too, but a hierarchy starts at the hips.
            hips, shoulders = figure.fork(*legs.bones[:, 0]), figure.fork(*arms.bones[:, 0])
            inverted = shoulders in figure.lineage(hips)[1:] and figure.distance(hips, shoulders) > legs.length / 4
            score += HAS_ARMS / (2 if inverted else 1)
        if score > best[0]:
            best = score, legs, arms
    return best[1:]


def _as_legs(figure: Figure, pair: Pair) -> Pair:
    """Legs start side by side and point the same way, away from the spine."""
    joints = figure.heads[:, pair.bones]
    together = np.linalg.norm(unit(joints[:, :, 1:] - joints[:, :, :1]).mean(axis=1), axis=-1).mean(axis=1).max()
    hips, up, across = _frame(figure.heads, pair)
    stacked = np.abs(dot(up, across)).min()  # one starts above the other, as an arm does above a leg
    spine = [bone for bone in figure.lineage(figure.fork(*pair.bones[:, 0])) if figure.parents[bone] >= 0]
    depth = dot(hips[:, None] - figure.heads[:, spine], up[:, None]).mean(axis=0) / pair.length
    beside = np.count_nonzero((depth > 0.35) & (depth < 0.85))
    heights = figure.heads[..., 2].mean(axis=0)
    floor, sole = heights[figure.parents >= 0].min(initial=np.inf), heights[_carried(figure, pair)].min()
    carries = heights.max() - hips[:, 2].mean() > LEAST_TRUNK * pair.length and not beside
    stands = carries and up[:, 2].mean() > UPRIGHT and sole - floor < ON_FLOOR * pair.length
    points = STANDS if stands else -MISSING * np.count_nonzero(pair.bones[0] >= figure.real)
    if stands and (pair.bones[:, 1:] >= figure.real).all() and figure.distance(*pair.bones[:, 0]) < SAME_PLACE:
        points += NARROW  # a stick figure's legs
    points -= SPREAD * (1 - together + stacked) + HANGS_BELOW * beside**2
    return Pair(pair.bones, pair.length, float(pair.merit + points))


def _arms_above(figure: Figure, legs: Pair, picks: Mapping[str, int]) -> Pair | None:
    hips, up, across = _frame(figure.heads, legs)
    taken = _carried(figure, legs) | figure.above[:, legs.bones[:, 0]].any(axis=1)
    best, best_score = None, -np.inf
    for pair in find_pairs(figure, ARM, picks, taken):
        shoulders = figure.heads[:, pair.bones[:, 0]]
        height = dot(shoulders.mean(axis=1) - hips, up).max() / legs.length
        sides = dot(shoulders - shoulders.mean(axis=1, keepdims=True), across[:, None]).mean(axis=0)
        side_by_side = 2 * abs(sides[0]) > 0.5 * figure.distance(*pair.bones[:, 0])
        # An arm much longer than a leg is no likelier for it: that is a wing, or hair.
        score = pair.merit + LONG * stable.log(min(pair.length, 1.5 * legs.length))
        fits = height > LOWEST_SHOULDER and side_by_side and pair.length > SHORTEST_LIMB and pair.merit > LEAST_MERIT
        if (fits or pair.merit > CHOSEN / 4) and score > best_score:
            best, best_score = pair, score
    return best


def _require_biped(figure: Figure, legs: Pair) -> None:
    """Refuse a body with a level back and a second pair of limbs on the floor, both at rest and in motion."""
    heads = np.concatenate([figure.rest[None], figure.heads])
    taken = _carried(figure, legs) | figure.above[:, legs.bones[:, 0]].any(axis=1)

    def girdle_and_paws(pair: Pair) -> tuple[Array, Array]:
        paws = []
        for limb in pair.bones:
            below = np.flatnonzero(figure.above[limb].any(axis=0))
            paws.append(below[figure.distance(limb[:1], below).argmax()])
        return heads[:, pair.bones[:, 0]].mean(axis=1), heads[:, paws].mean(axis=1)

    hips, feet = girdle_and_paws(legs)
    leg = np.linalg.norm(hips - feet, axis=-1)
    for pair in find_pairs(figure, ARM, {}, taken) + find_pairs(figure, LEG, {}, taken):
        if pair.merit + STANDS * (legs.bones >= figure.real).any() < LEAST_MERIT or pair.length < legs.length / 2:
            continue
        shoulders, paws = girdle_and_paws(pair)
        up, back = unit(hips - feet + shoulders - paws), shoulders - hips
        if (unit(hips - feet)[:, 2] > UPRIGHT).all():  # a creature that leans over its short arms tilts that estimate
            up = np.broadcast_to(Z, up.shape)
        level = np.abs(dot(unit(back), up)) < stable.cos(LEVEL_BACK)
        long = np.linalg.norm(np.cross(back, _frame(heads, legs)[2]), axis=-1) > leg / 2
        standing = (
            level & long & (np.abs(dot(paws - feet, up)) < ON_FLOOR * leg) & (dot(shoulders - paws, up) > leg / 2)
        )
        if standing[0] and standing[1:].mean() >= 0.5:
            first, second = (figure.names[limbs.bones[0, 0]] for limbs in (legs, pair))
            raise RigError(
                f"This rig stands on four legs: its back is level, and both '{first}' and '{second}' reach the floor. "
                f"Surefoot walks two-legged characters only. If this is one, pick its thighs {WHERE}."
            )


def _swapped(pair: Pair) -> Pair:
    return Pair(pair.bones[::-1], pair.length, pair.merit)


def _picked_order(kind: tuple[str, ...], pair: Pair, picks: Mapping[str, int]) -> int:
    """Positive if the user's picks say that the first limb is the left, negative if the right."""
    return sum(
        (1 if row == column else -1) * (picks.get(f"{part}_{side}") in pair.bones[row].tolist())
        for part in kind
        for column, side in enumerate(SIDES)
        for row in range(2)
    )


def _left_first(figure: Figure, legs: Pair, arms: Pair | None, picks: Mapping[str, int]) -> tuple[Pair, list[str]]:
    """Toes and knees point forward and elbows back, which tells left from right whatever the names say."""
    if order := _picked_order(LEG, legs, picks):
        return legs if order > 0 else _swapped(legs), []
    _, up, across = _frame(figure.heads, legs)
    forward = unit(np.cross(across, up))[:, None]

    def vote(offsets: Array, weight: float, clear: float) -> float:
        return weight * float(np.clip(dot(offsets, forward).mean() / legs.length / clear, -1, 1))

    def bulge(pair: Pair) -> Array:
        upper, middle, end = np.moveaxis(figure.heads[:, pair.bones], -2, 0)
        line = unit(end - upper)
        return np.asarray(middle - upper - dot(middle - upper, line)[..., None] * line)

    shape = vote(bulge(legs), *KNEE_VOTE) - (0 if arms is None else vote(bulge(arms), *ELBOW_VOTE))
    for foot in legs.bones[:, 2]:
        if toes := _toe_options(figure, foot) or np.flatnonzero(figure.ends & (figure.parents == foot)).tolist():
            shape += vote(figure.heads[:, toes] - figure.heads[:, [foot]], *TOE_VOTE) / 2
    # A foot is higher than the other while it overtakes it.
    first, second = legs.bones[:, 2]
    higher = dot(figure.heads[:, first] - figure.heads[:, second], up.mean(axis=0))
    gaining = unit(figure.moves[:, first] - figure.moves[:, second])
    shape += vote(((higher - higher.mean())[:, None] * gaining)[:, None], *STEP_VOTE)
    named = np.mean([{"l": 1, "r": -1, "": 0}[figure.hints[bone].side] for bone in legs.bones[0]])
    tails = (dot(figure.axes[..., 1][:, legs.bones[:, 2]], forward) * figure.flesh[legs.bones[:, 2]]).mean()
    custom = -forward[..., 1].mean()  # Blender's characters face -Y
    total = shape + NAME_VOTE * named + TAIL_VOTE * tails + CUSTOM_VOTE * custom
    legs = legs if total >= 0 else _swapped(legs)
    thigh = figure.names[legs.bones[0, 0]]
    if named * total < 0:
        return legs, [f"'{thigh}' is named as a right leg but is on the character's left, so the sides were swapped."]
    if abs(total) < TAIL_VOTE + CUSTOM_VOTE:
        return legs, [f"Little shows which way the rig faces. '{thigh}' was taken as the left thigh: check it {WHERE}."]
    return legs, []


def _match_sides(figure: Figure, legs: Pair, arms: Pair, picks: Mapping[str, int]) -> Pair:
    across = _frame(figure.heads, legs)[2]
    same = dot(figure.heads[:, arms.bones[0, 0]] - figure.heads[:, arms.bones[1, 0]], across).mean()
    return arms if (_picked_order(ARM, arms, picks) or same) > 0 else _swapped(arms)


def _limb_roles(kind: tuple[str, ...], pair: Pair) -> dict[str, int]:
    return {
        f"{part}_{side}": int(bone)
        for side, limb in zip(SIDES, pair.bones, strict=True)
        for part, bone in zip(kind, limb, strict=False)
    }


def _toe_options(figure: Figure, foot: int) -> list[int]:
    bones = np.flatnonzero(figure.above[foot] & figure.flesh).tolist()
    return [bone for bone in bones if bone != foot and not figure.hints[bone].helper]


def _toes(figure: Figure, legs: Pair) -> dict[str, int]:
    heads = np.concatenate([figure.rest[None], figure.heads])
    _, up, across = _frame(heads, legs)
    forward = unit(np.cross(across, up))
    found = {}
    for side, foot in zip(SIDES, legs.bones[:, 2], strict=True):
        offsets = dot(heads - heads[:, [foot]], forward[:, None]) / legs.length
        ahead = np.maximum(offsets[0], offsets[1:].mean(axis=0))
        toes = [
            bone
            for bone in _toe_options(figure, foot)
            if "toe" in figure.hints[bone].parts
            or (ahead[bone] > LEAST_TOE and (figure.skin[figure.above[bone]].any() or figure.skin[foot] == 0))
        ]
        # A toe that hangs from a control of its own is known only by its name.
        toes = toes or [
            bone for bone in figure.named("toe") if figure.hints[bone].side == figure.hints[foot].side != ""
        ]
        if toes:
            found[f"toe_{side}"] = min(
                toes, key=lambda bone: ("toe" not in figure.hints[bone].parts, len(figure.lineage(bone)), -ahead[bone])
            )
    return found


def _guesses(figure: Figure, found: Mapping[str, int], chosen: Mapping[str, str]) -> list[str]:
    warnings = []
    unnamed = [
        f"'{figure.names[found[role]]}' as the {label(role).lower()}"
        for role in (f"{part}_{side}" for side in SIDES for part in LEG[:3])
        if role in found and role not in chosen and role[:-2] not in figure.hints[found[role]].parts
    ]
    if unnamed:
        warnings.append(f"The legs were found by their shape, with {unnamed[0]}. Check them {WHERE}.")
    missing = [
        label(role).lower()
        for role in ("chest", "head", "upper_arm_l", "upper_arm_r")
        if role not in found and role not in chosen
    ]
    if missing:
        warnings.append(f"No bone was found for: {', '.join(missing)}. If the rig has them, pick them {WHERE}.")
    return warnings
