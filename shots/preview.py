"""`api.preview`: what Surefoot makes of a character, before anything is simulated."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..physics.body.body import STANDARD_LEG
from ..physics.body.segments import COUNT, HEAD, PARENTS
from ..physics.maths import Array
from ..physics.maths.transforms import invert, move
from ..physics.scenarios.director import ShotRequest
from ..physics.scenarios.footprints import plan_footprints
from ..physics.scenarios.legs import plan_route
from ..retarget.bake.character import RiggedCharacter
from ..runtime.aside import aside
from ..runtime.background import drained
from ..runtime.progress import Steps
from .characters import read_standing_steps
from .shot import prepare_shot_steps
from .walk import prepare_walk_steps


@dataclass(frozen=True)
class Preview:
    """Places are in the scene's units. It holds nothing of Blender's, so it may be kept."""

    bones: dict[str, str]  # by role
    stature: float  # m
    mass: float  # kg
    warnings: list[str]
    capsules: list[tuple[str, Array, float]]  # the body's parts: a bone, both ends (2, 3) in its space, and the radius
    cycle_frames: tuple[float, float] | None = None  # the one period of the action that is used
    period: float | None = None  # s
    speed: float | None = None  # m/s, the cycle's own
    footsteps: Array = field(default_factory=lambda: np.empty((0, 4, 3)))  # the corners of each planned sole, in turn
    sides: Array = field(default_factory=lambda: np.empty(0, int))  # of each footstep: 0 is left
    cycle: str | None = None  # the name of the action that is walked
    leg: float = STANDARD_LEG  # m
    route: Array = field(default_factory=lambda: np.empty((0, 3)))  # the points of a shot's way


def preview_steps(rig: Any, *, walking: bool = True, **keywords: Any) -> Steps[Preview]:
    """Read the rig as `walk` would with these keywords, and plan its footsteps. The scene is left as found.

    With `beats` they are the keywords of `shot`, and it plans the route.
    Without `walking` it is read as for a jump or a snowboard run, and takes only `stature` and `bones`.
    """
    if not check.flag("walking", walking):
        if unknown := keywords.keys() - {"stature", "bones"}:
            raise SettingError(f"Without walking, a preview takes only stature and bones, not {min(unknown)}.")
        character = yield from read_standing_steps(rig, keywords.get("stature"), keywords.get("bones"))
        return _of_body(character)
    prepared = yield from (prepare_shot_steps if "beats" in keywords else prepare_walk_steps)(rig, **keywords)
    character, (body, _, request) = prepared.character, prepared.job
    seen = replace(
        _of_body(character),
        warnings=list(dict.fromkeys([*character.warnings, *prepared.warnings])),
        cycle=character.origin.cycle and character.origin.cycle.name,
    )
    if isinstance(request, ShotRequest):
        route = yield from aside(plan_route, request.beats, request.placement, request.ground, body.leg)
        return replace(seen, route=route / character.measured.scale)
    period, (footsteps, sides) = prepared.figures["period"], (yield from aside(plan_footprints, *prepared.job))
    return replace(
        seen,
        cycle_frames=prepared.figures["cycle_frames"],
        period=period,
        speed=prepared.figures["stride"] / period,
        footsteps=footsteps / character.measured.scale,
        sides=sides,
    )


preview = drained(preview_steps)


def _of_body(character: RiggedCharacter) -> Preview:
    measured, body, capsules = character.measured, character.body, []
    anatomy = measured.anatomy
    bones = [anatomy.skull if segment == HEAD else bone for segment, bone in enumerate(anatomy.joints)]
    for segment in range(COUNT):
        carrier, ends = segment, body.capsules[segment]
        while bones[carrier] < 0:
            carrier, ends = PARENTS[carrier], ends + body.offsets[carrier]
        own = move(invert(measured.seat(bones[carrier], carrier)), ends)
        capsules.append((character.names[bones[carrier]], own, float(body.radii[segment] / measured.scale)))
    return Preview(
        dict(character.reading.bones), body.stature, body.mass, list(character.warnings), capsules, leg=body.leg
    )
