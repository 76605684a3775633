"""Find the pelvis, spine and head, once the limbs are known."""

import numpy as np

from ...physics.maths import Array
from ...physics.maths.transforms import dot, unit
from .figure import SAME_PLACE, Figure
from .limbs import Pair

NEAR_HIPS = 0.45  # legs from the middle of the hips: further, and a bone is a root, not a pelvis
MIDLINE = 0.3  # of the distance between the hips or shoulders
WAIST = 0.25  # of the way from hips to chest top: where the middle trunk starts
SKULL_OVER_NECK, SKULL = 1.4, 0.2  # a last link this many times the one before, or this many legs, spans the skull


def find_trunk(figure: Figure, legs: Pair, arms: Pair | None, limb_bones: Array) -> dict[str, int]:
    """Bones by role. `limb_bones` (bones,) marks the limbs and all that they carry."""
    heads, thighs = figure.heads, legs.bones[:, 0]
    hips = heads[:, thighs].mean(axis=1)
    girdle = thighs if arms is None else arms.bones[:, 0]
    top = heads[:, girdle].mean(axis=1)
    up = unit(hips - heads[:, legs.bones[:, 2]].mean(axis=1) if arms is None else top - hips)
    across = heads[:, girdle[0]] - heads[:, girdle[1]]
    height = dot(heads - hips[:, None], up[:, None]).mean(axis=0)
    aside = np.abs(dot(heads - top[:, None], unit(across)[:, None]).mean(axis=0))
    central = figure.flesh & ~limb_bones & (aside < MIDLINE * np.linalg.norm(across, axis=1).mean())
    from_hips = np.linalg.norm(heads - hips[:, None], axis=-1).mean(axis=0) / legs.length

    central &= figure.above[:, girdle[0]] == figure.above[:, girdle[1]]  # not a collar bone

    carrier = -1 if arms is None else figure.fork(*girdle)
    if carrier >= 0 and (figure.above[carrier, thighs].any() or height[carrier] <= 0):
        carrier = -1  # the arms hang from a root, or from the pelvis
    pelvis = _pelvis(figure, thighs, carrier, from_hips, figure.flesh & ~limb_bones)
    if pelvis < 0:
        return {}
    central &= (height > 0) & ~figure.above[:, pelvis]
    column = [bone for bone in figure.lineage(carrier)[::-1] if not figure.above[bone, pelvis] and height[bone] > 0]
    if not column:  # start from the lowest bone of the best branch, wherever it hangs
        starts = [bone for bone in np.flatnonzero(central).tolist() if not central[figure.lineage(bone)[1:]].any()]
        column = [_best_branch(figure, starts, height)] if starts else []
    while column and (branches := [bone for bone in figure.children(column[-1]) if central[bone]]):
        column.append(_best_branch(figure, branches, height))

    named = [bone for part in ("spine", "neck", "head") for bone in figure.named(part) if central[bone]]
    if len(column) < 2 and len(named) > len(column):  # the spine's bones do not hang from each other
        column = sorted(named, key=height.__getitem__)

    shoulders = None if arms is None else float(height[girdle].mean())
    split = _first_above_chest(figure, column, carrier, height, shoulders)
    found = {"pelvis": pelvis, **_neck_and_head(figure, column[split:], legs)}
    if "head" not in found:  # a head that hangs from a control of its own
        for bone in figure.named("head"):
            if central[bone] and bone not in column:
                found.setdefault("head", bone)
    if split > 0:
        found["chest"] = column[split - 1]
    if split > 1:
        waist = WAIST * (shoulders or height[column[split - 1]])
        found["abdomen"] = min(column[: split - 1], key=lambda bone: abs(height[bone] - waist))
    return found


def _pelvis(figure: Figure, thighs: Array, chest: int, from_hips: Array, free: Array) -> int:
    """The bone near the hips that carries both legs and, if one does, the spine too."""
    fork = figure.fork(*thighs)
    if fork >= 0 and from_hips[fork] < NEAR_HIPS:
        parent = int(figure.parents[fork])
        if parent >= 0 and "spine" in figure.hints[fork].parts and "pelvis" in figure.hints[parent].parts:
            return parent  # 3ds Max's Biped hangs the thighs from the first spine bone
        whole = figure.fork(fork, chest) if chest >= 0 else -1
        skinless = figure.skin[fork] > 0 and figure.skin[whole] == 0 and "pelvis" not in figure.hints[whole].parts
        return whole if whole >= 0 and from_hips[whole] < NEAR_HIPS and not skinless else fork
    near = np.flatnonzero(free & (from_hips < (NEAR_HIPS if fork >= 0 else NEAR_HIPS + from_hips[free].min(initial=9))))
    return min(
        near.tolist(),
        key=lambda bone: ("pelvis" not in figure.hints[bone].parts, not figure.above[bone, chest], from_hips[bone]),
        default=fork,
    )


def _best_branch(figure: Figure, bones: list[int], height: Array) -> int:
    """The branch that leads to the head, and not to a cape, a pack or a jaw."""

    def promise(bone: int) -> tuple[bool, bool, bool, float]:
        branch = np.flatnonzero(figure.above[bone])
        named = any("head" in figure.hints[other].parts for other in branch)
        return named, not figure.hints[bone].helper, bool(figure.skin[branch].any()), float(height[branch].max())

    return max(bones, key=promise)


def _first_above_chest(figure: Figure, column: list[int], carrier: int, height: Array, shoulders: float | None) -> int:
    """Where in the column the neck starts."""
    for index, bone in enumerate(column):
        if figure.hints[bone].parts & {"neck", "head"}:
            return index
    if carrier in column:
        return column.index(carrier) + 1
    if shoulders is not None:
        return sum(height[bone] < shoulders for bone in column)
    return max(len(column) - 2, min(len(column), 2))


def _neck_and_head(figure: Figure, column: list[int], legs: Pair) -> dict[str, int]:
    named = [bone for bone in column if "head" in figure.hints[bone].parts]
    marked = bool(column) and figure.hints[column[-1]].helper
    column = [bone for bone in column if not figure.hints[bone].helper]
    if not column:
        return {}
    branches = {
        bone: len(np.unique((figure.rest[figure.children(bone)] / SAME_PLACE).round(), axis=0)) for bone in column
    }
    if named:
        head = named[0]
    elif "neck" in figure.hints[column[-1]].parts and len(column) == 1:
        return {"neck": column[0]}
    elif max(branches.values()) > 1:  # eyes, jaw, hair
        head = max(column, key=branches.__getitem__)
    else:
        head = column[-2 if len(column) > 1 and not marked and _ends_in_marker(figure, column, legs) else -1]
    head = next(bone for bone in column + [head] if figure.distance(bone, head) < SAME_PLACE)
    return {"head": head} if head == column[0] else {"neck": column[0], "head": head}


def _ends_in_marker(figure: Figure, column: list[int], legs: Pair) -> bool:
    """Whether the last bone only marks the top of the skull, as exporters' leaf bones do."""
    skin = figure.skin[column]
    if skin.any() and (skin[-1] == 0 or skin[-1] > 2 * skin[-2]):
        return bool(skin[-1] == 0)
    foot = legs.bones[0, 2]
    toe_tips = any(figure.children(toe) for toe in figure.children(foot))
    links = figure.distance(np.array(column[1:]), np.array(column[:-1]))
    return toe_tips or bool(links[-1] > (SKULL_OVER_NECK * links[-2] if len(links) > 1 else SKULL * legs.length))
