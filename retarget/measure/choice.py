"""With no cycle chosen, prefer an action that is plainly a walk to an active one that is not."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...errors import CycleError, RigError
from ...physics.motion.cycle import PLAIN
from ...physics.motion.speed import is_run
from ...physics.motion.stepping import oddities
from ...runtime.progress import Steps
from ..blender.provenance import Origin, current_bake
from .spare_actions import playing, spare_actions
from .walk_names import named_as_other, named_as_plain_walk, named_as_walk
from .walks import BUILT_INS, read_other_walk, resolve

USABLE = 1.0  # the oddness up to which an active action is a walk, unless its name says otherwise
RUN = 20.0  # the oddness of a run
MOST_TRIED = 5


def choose_cycle(
    rig: Any, asked: Origin, bones: Mapping[str, str], source_bones: Mapping[str, str]
) -> Steps[tuple[Origin, list[str]]]:
    """`resolve`, and a warning that names the choice if it is not the action that plays."""
    origin = resolve(rig, asked)
    if asked.cycle or origin.source in BUILT_INS:
        return origin, []
    owner, active = origin.source or rig, origin.cycle
    bones = source_bones if origin.source else bones
    baked = current_bake(owner) is not None
    told = [] if baked or playing(owner) else [_told("No action is active", active)]
    if origin.frames:
        return origin, told
    # A take's cycle may have been asked for by name. It stays, as does one named as a walk, if it can be walked at all.
    named = named_as_plain_walk(active.name)
    limit = math.inf if baked or named else PLAIN if named_as_other(active.name) else USABLE
    others = [action for action in spare_actions(owner) if action != active and not named_as_other(action.name)]
    others = [action for action in others if named_as_walk(action.name) or not named]
    if not others:
        return origin, told
    odd, why = yield from _judged(owner, origin, bones)
    for action in others[:MOST_TRIED] if odd >= limit else ():
        other = replace(origin, cycle=action)
        if (yield from _judged(owner, other, bones))[0] < (odd - PLAIN if named_as_walk(action.name) else PLAIN):
            return other, [_told(f"The action '{active.name}' {why}", action)]
    return origin, told


def _told(reason: str, chosen: Any) -> str:
    return f"{reason}, so '{chosen.name}' is walked. To walk another, pick it under Surefoot > Cycle."


def _judged(owner: Any, origin: Origin, bones: Mapping[str, str]) -> Steps[tuple[float, str]]:
    """How far an action is from a plain walk, and in what way."""
    try:
        walk = yield from read_other_walk(replace(origin, source=owner), bones)
    except (CycleError, RigError):
        return math.inf, "is not a forward walk"
    if is_run(walk.measured.body, walk.loop.cycle):
        return RUN, "is a run"
    ways = oddities(walk.measured.body, walk.loop.cycle)
    if walk.loop.cycle.hints.walk:
        del ways["runs"]
    return sum(ways.values()), max(ways, key=ways.__getitem__)
